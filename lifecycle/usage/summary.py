"""What the daily totals say about a node and all that it contains."""

from collections import Counter, defaultdict
from collections.abc import Collection
from datetime import date, timedelta
from enum import StrEnum
from typing import NamedTuple

from ...graph.model import UsageTotal
from ...graph.workspace import View, Workspace
from ...removal.consequences.records import UseShare, UseSummary
from ...removal.consequences.use import feeds_are_alive, shares, summarise_use
from ..times import day_of, now_of


class Trend(StrEnum):
    """The last two weeks against the two before. A change within a tenth is steady."""

    RISING = "RISING"
    STEADY = "STEADY"
    FALLING = "FALLING"


class Usage(NamedTuple):
    summary: UseSummary
    totals: list[UsageTotal]
    recent: list[UsageTotal]
    today: date

    def by(self, field: str) -> list[UseShare]:
        """Recent uses by feature, caller, user or organisation, the heaviest first."""
        return shares(self.recent, lambda total: getattr(total, field), len(self.recent))

    def daily(self, days: int) -> list[tuple[date, int]]:
        """Oldest first and ending today, with the quiet days too."""
        uses: Counter[str] = Counter()
        for total in self.totals:
            uses[total.day] += total.uses
        dates = (self.today - timedelta(days=back) for back in reversed(range(days)))
        return [(day, uses[day.isoformat()]) for day in dates]

    def trend(self) -> Trend:
        uses = [count for _, count in self.daily(28)]
        before, since = sum(uses[:14]), sum(uses[14:])
        if abs(since - before) <= before / 10:
            return Trend.STEADY
        return Trend.RISING if since > before else Trend.FALLING


def contents(view: View, id_: str) -> list[str]:
    """The node and all that it contains; only the id, if the node has gone."""
    index = view.index
    return index.names(index.with_contents(index.positions([id_]))) if id_ in index else [id_]


def usage_by_node(workspace: Workspace, ids: Collection[str]) -> dict[str, Usage]:
    view = workspace.view()
    within = {id_: contents(view, id_) for id_ in ids}
    stored = defaultdict(list)
    for total in workspace.store.usage(workspace.name, {part for parts in within.values() for part in parts}):
        stored[total.node].append(total)
    first_day, today = workspace.first_recent_day(), date.fromisoformat(day_of(now_of(workspace)))
    found, alive = {}, feeds_are_alive(workspace)
    for id_, parts in within.items():
        totals = [total for part in parts for total in stored.get(part, ())]
        summary = summarise_use(workspace, view, [id_] if id_ in view.index else [], totals, alive)
        found[id_] = Usage(summary, totals, [total for total in totals if total.day >= first_day], today)
    return found


def usage_of(workspace: Workspace, id_: str) -> Usage:
    return usage_by_node(workspace, [id_])[id_]
