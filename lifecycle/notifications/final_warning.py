"""The last warning before a soft removal becomes a hard one. If it goes out late, the removal waits."""

from collections.abc import Sequence

from ...graph.model import Change, Json, Record, Rows
from ...graph.risk import listed
from ...graph.workspace import Workspace, stamp
from ...removal.records import SoftRemoval, soft_removals
from ..options import LifecycleOptions
from ..process import last_revert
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
    warnings, revert = workspace.records(_WARNINGS), last_revert(workspace)
    return {soft.id: _earliest(soft, warnings.get(soft.id), revert, options) for soft in removals}


def _earliest(
    soft: SoftRemoval, warning: Json | None, revert: tuple[int, str], options: LifecycleOptions
) -> str | None:
    due, (revision, reverted_at) = stamp(soft.due), revert
    # What a revert brought back is overdue, and must not vanish again unannounced.
    if reverted_at >= due and revision > (warning["revision"] if warning else 0):
        return None
    if warning:
        return max(due, warning["until"]) if warning["due"] == due else None
    # With so short a grace period, the message about the soft removal was the final warning.
    return due if days_between(stamp(soft.started), due) <= options.final_warning_days else None


def warn(workspace: Workspace, options: LifecycleOptions, soft: SoftRemoval, actor: str) -> str | None:
    """Sends the warning if its time has come, and returns its title."""
    until = days_after(now_of(workspace), options.final_warning_days)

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

    return workspace.write(attempt) if until >= stamp(soft.due) else None
