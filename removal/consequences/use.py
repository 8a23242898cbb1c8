"""Sums up the stored daily usage totals."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from datetime import datetime

import numpy as np

from ...graph.model import UsageTotal
from ...graph.workspace import View, Workspace, stamp
from .feeds import feeds, silence_of
from .records import UseShare, UseStatus, UseSummary


def summarise_use(
    workspace: Workspace, view: View, ids: Collection[str], totals: Sequence[UsageTotal], alive: bool | None = None
) -> UseSummary:
    """`totals` are all that is stored for the nodes `ids` and their contents.

    A caller with many summaries to make passes `feeds_are_alive` as `alive`, which saves a query for each.
    """
    first_day = workspace.first_recent_day()
    recent = [total for total in totals if total.day >= first_day]
    if any(total.uses for total in recent):
        status = UseStatus.USED
    else:
        alive = feeds_are_alive(workspace) if alive is None else alive
        watched = alive and (totals or _kinds_are_reported(workspace, view, ids))
        status = UseStatus.NOT_USED if watched else UseStatus.NO_DATA
    known = status is not UseStatus.NO_DATA

    def different(names: set[str]) -> int | None:
        return len(names - {""}) or (0 if status is UseStatus.NOT_USED else None)

    return UseSummary(
        status=status,
        days=workspace.options.usage_days,
        last_used_at=max(map(_last_time, totals), default=None),
        total_uses=sum(total.uses for total in totals) if known or totals else None,
        recent_uses=sum(total.uses for total in recent) if known else None,
        active_users=different({total.user for total in recent}),
        active_organisations=different({total.organisation for total in recent}),
    )


def feeds_are_alive(workspace: Workspace) -> bool:
    known = feeds(workspace)
    return bool(known) and not any(silence_of(feed, workspace) for feed in known)


def _kinds_are_reported(workspace: Workspace, view: View, ids: Collection[str]) -> bool:
    """A feed about agents says nothing of files."""
    others, index = workspace.recent_uses(view), view.index
    return bool(np.isin(index.nodes.kind[index.positions(ids)], index.nodes.kind[index.positions(others)]).all())


def shares(totals: Sequence[UsageTotal], name_of: Callable[[UsageTotal], str], most: int) -> list[UseShare]:
    """The heaviest first."""
    uses: Counter[str] = Counter()
    latest: dict[str, UsageTotal] = {}
    for total in totals:
        if name := name_of(total):
            uses[name] += total.uses
            if name not in latest or (total.day, total.last_at) > (latest[name].day, latest[name].last_at):
                latest[name] = total
    heaviest = sorted(uses, key=lambda name: (-uses[name], name))[:most]
    return [UseShare(name=name, uses=uses[name], last_used_at=_last_time(latest[name])) for name in heaviest]


def _last_time(total: UsageTotal) -> datetime:
    return datetime.fromisoformat(total.last_at or stamp(datetime.fromisoformat(total.day)))
