"""The last warning before a soft removal becomes a hard one. If it goes out late, the removal waits."""

from collections.abc import Sequence

from ...graph.model import Change, Event, Json, Record, Rows
from ...graph.stores.port import EventFilter
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace, stamp
from ...removal.records import SoftRemoval, soft_removals
from ..options import LifecycleOptions
from ..times import day_of, days_after, days_between, now_of
from .messages import message_about

_WARNINGS = "final-warning"


def warned(soft: SoftRemoval, until: str, revision: int) -> Record:
    return Record(_WARNINGS, soft.id, {"due": stamp(soft.due), "until": until, "revision": revision})


def earliest_removals(
    workspace: Workspace, options: LifecycleOptions, removals: Sequence[SoftRemoval]
) -> dict[str, str | None]:
    """By soft removal, when the scheduler may complete it. None while its warning has yet to go out."""
    if not removals:
        return {}
    warnings, now = workspace.records(_WARNINGS), now_of(workspace)
    since = min(stamp(soft.due) for soft in removals)
    undos = [
        event
        for kind in ("revert", "restore")
        for event in (
            workspace.store.events(workspace.name, EventFilter(kind=kind, since=since)) if since <= now else ()
        )
    ]

    def earliest(soft: SoftRemoval) -> str | None:
        due, warning = stamp(soft.due), warnings.get(soft.id)
        if any(_brought_back(soft, event, warning) for event in undos):
            return None
        if warning:
            return max(due, warning["until"]) if warning["due"] == due else None
        return due if due <= now and _is_short(soft, options) else None

    return {soft.id: earliest(soft) for soft in removals}


def _brought_back(soft: SoftRemoval, undo: Event, warning: Json | None) -> bool:
    """What a revert or a withdrawn branch leaves overdue must not vanish again unannounced."""
    concerns_it = undo.kind == "revert" or not set(undo.subjects).isdisjoint(soft.targets)
    is_later = undo.revision > warning["revision"] if warning else undo.at > stamp(soft.started)
    return concerns_it and is_later and undo.at >= stamp(soft.due)


def _is_short(soft: SoftRemoval, options: LifecycleOptions) -> bool:
    """Its first message already came no earlier than a final warning would, so a missed warning delays nothing."""
    return days_between(stamp(soft.started), stamp(soft.due)) <= options.final_warning_days


def warn(workspace: Workspace, options: LifecycleOptions, soft: SoftRemoval, actor: str) -> str | None:
    """Sends the warning if its time has come, and returns its title."""
    now, due = now_of(workspace), stamp(soft.due)
    until = due if now < due and _is_short(soft, options) else days_after(now, options.final_warning_days)

    def attempt(revision: int) -> str | None:
        if soft not in soft_removals(workspace) or earliest_removals(workspace, options, [soft])[soft.id]:
            return None
        names = listed([node.name for node in workspace.nodes(soft.targets).values()])
        message = message_about(
            workspace,
            soft.targets,
            f"Final warning: {names} will be removed on {day_of(until)}",
            soft.replacement and f"Use {soft.replacement} instead.",
            f"To keep it: excise restore {soft.id}",
        )
        change = Change(put=Rows(records=[warned(soft, until, revision + 1)]))
        details = {"removal": soft.id, **message.details()}
        workspace.commit(change, revision, kind="final-warning", actor=actor, subjects=soft.targets, details=details)
        return message.title

    return workspace.write(attempt) if until >= due else None
