"""A use of a removed node revives nothing. It raises an alert, once a day for each node."""

from collections.abc import Collection, Sequence

from ...graph.model import Change, State, UsageTotal
from ...graph.stores.port import EventFilter
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.records import removed_nodes
from ..notifications.messages import message_about
from ..times import day_of, now_of

ALERT = "removed-node-used"


def hard_removed_ids(workspace: Workspace, refs: Collection[str]) -> dict[str, str]:
    """The ids that these refs had, for those that name a node which was removed for good."""
    removed = removed_nodes(workspace) if refs else {}
    ids = {label: id_ for field in ("name", "path") for id_, node in removed.items() if (label := node[field])}
    ids |= {id_: id_ for id_ in removed}
    # A ref may also be "agent:name".
    return {ref: id_ for ref in refs if (id_ := ids.get(ref) or ids.get(ref.partition(":")[2]))}


def alert_on_removed(workspace: Workspace, totals: Sequence[UsageTotal], actor: str) -> list[str]:
    """Returns the removed nodes among those used."""
    used = {total.node for total in totals}
    present = workspace.nodes(used)
    removed = sorted(id_ for id_ in used if id_ not in present or present[id_].state is State.SOFT_REMOVED)

    def attempt(revision: int) -> None:
        earlier = workspace.store.events(workspace.name, EventFilter(kind=ALERT, since=day_of(now_of(workspace))))
        news = set(removed).difference(*(event.subjects for event in earlier))
        if not (ids := sorted(news)):
            return
        theirs = [total for total in totals if total.node in news]
        callers = sorted({total.caller or total.user for total in theirs} - {""})
        message = message_about(
            workspace,
            ids,
            f"Used although removed: {listed(ids)}",
            f"The latest use was at {max(total.last_at for total in theirs)}.",
            f"Used by: {listed(callers, 20)}" if callers else None,
            "It stays removed. Restore it, or move whatever still calls it.",
            for_admins=True,
        )
        workspace.commit(Change(), revision, kind=ALERT, actor=actor, subjects=ids, details=message.details())

    if removed:
        workspace.write(attempt)
    return removed
