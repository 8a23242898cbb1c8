"""What a person can do to a deprecation that is under way. Only an admin can bring anything forward."""

from collections.abc import Callable
from datetime import datetime

from ...graph.access import Caller, Role
from ...graph.changes.sources import with_state
from ...graph.errors import Code, ExciseError
from ...graph.model import Rows, State
from ...graph.workspace import Workspace
from ...removal.records import SoftRemoval, soft_removals
from ...removal.request import Mode, RemovalRequest
from ...removal.undo.restore import restore
from ..notifications.final_warning import warned
from ..options import LifecycleOptions
from ..process import Progress, commit_step
from ..times import day_of, now_of
from .notice import take_notice_out
from .phases import enter_next_phase
from .progress import advice
from .records import Deprecation, Phase, find_deprecation


def pause(workspace: Workspace, ref: str, caller: Caller, reason: str | None) -> Deprecation:
    return _retime(workspace, ref, caller, reason, "paused", lambda d, now: d.paused(now, reason))


def resume(workspace: Workspace, ref: str, caller: Caller, reason: str | None) -> Deprecation:
    return _retime(workspace, ref, caller, reason, "resumed", Deprecation.resumed)


def extend(workspace: Workspace, ref: str, days: float, caller: Caller, reason: str | None) -> Deprecation:
    return _retime(workspace, ref, caller, reason, "extended", lambda d, now: d.extended(now, days))


def advance(
    workspace: Workspace, options: LifecycleOptions, ref: str, caller: Caller, reason: str | None, force: bool
) -> Deprecation:
    """Ends the current phase. The hard removal is still the scheduler's, under all its conditions."""
    deprecation = find_deprecation(workspace, ref)
    deprecation.require(Progress.RUNNING)
    if force or deprecation.phase is Phase.SOFT_REMOVAL:
        caller.require(Role.ADMIN, "force a removal" if force else "end a grace period")
    if not deprecation.is_due(now_of(workspace)):
        caller.require(Role.ADMIN, f"end the phase {deprecation.phase} before {day_of(deprecation.due)}")
    if deprecation.phase is Phase.SOFT_REMOVAL:
        if force:
            raise ExciseError(Code.INVALID_INPUT, "A scheduled hard removal is never forced. Use `remove` for that.")
        return _retime(workspace, deprecation.id, caller, reason, "advanced", _due_now, is_final=True)
    enter_next_phase(workspace, options, deprecation, caller, reason, force)
    return find_deprecation(workspace, deprecation.id)


def _due_now(deprecation: Deprecation, now: str) -> Deprecation:
    deprecation.require(Progress.RUNNING)
    return deprecation.but(due=min(now, deprecation.due))


def _retime(
    workspace: Workspace,
    ref: str,
    caller: Caller,
    reason: str | None,
    step: str,
    change: Callable[[Deprecation, str], Deprecation],
    *,
    is_final: bool = False,
) -> Deprecation:
    def attempt(revision: int) -> Deprecation:
        now, rows = now_of(workspace), Rows()
        changed = change(find_deprecation(workspace, ref), now)
        title = f"The deprecation of {changed.name} has been {step}"
        if soft := _soft_removal(workspace, changed):
            soft = soft._replace(due=datetime.fromisoformat(changed.due))
            rows.records.append(soft.record())
            if is_final:
                _require_alone(soft, changed)
                rows.records.append(warned(soft, now, revision + 1))
                title = f"Final warning: {changed.name} is about to be removed"
        lines = advice(workspace, changed) if changed.status is Progress.RUNNING else []
        return commit_step(workspace, revision, changed, caller.name, step, title, *lines, reason=reason, rows=rows)

    return workspace.write(attempt)


def _soft_removal(workspace: Workspace, deprecation: Deprecation) -> SoftRemoval | None:
    return next((soft for soft in soft_removals(workspace) if soft.id == deprecation.removal), None)


def _require_alone(soft: SoftRemoval, deprecation: Deprecation) -> None:
    if soft.targets != [deprecation.node]:
        message = f"{deprecation.name} is one part of the soft removal {soft.id}. Restore that first."
        raise ExciseError(Code.CONFLICT, message)


def cancel(
    workspace: Workspace, options: LifecycleOptions, ref: str, caller: Caller, reason: str | None
) -> Deprecation:
    """Undoes the soft removal, then the notice, then the mark. If a step fails, cancelling again goes on from there."""
    deprecation = find_deprecation(workspace, ref)
    deprecation.require(Progress.RUNNING, Progress.PAUSED)
    if soft := _soft_removal(workspace, deprecation):
        _require_alone(soft, deprecation)
        restore(workspace, options, soft.id, caller, reason=reason)
    take_notice_out(workspace, options, find_deprecation(workspace, deprecation.id), caller)

    def attempt(revision: int) -> Deprecation:
        current = find_deprecation(workspace, deprecation.id)
        current.require(Progress.RUNNING, Progress.PAUSED)
        if current.phase is Phase.SOFT_REMOVAL:
            raise ExciseError(Code.CONFLICT, f"{current.name} has just been softly removed. Try again.")
        rows = with_state(workspace, current.node, State.ACTIVE)
        title = f"{current.name} is no longer deprecated"
        ended = current.cancelled(now_of(workspace), reason)
        return commit_step(workspace, revision, ended, caller.name, "cancelled", title, reason=reason, rows=rows)

    return workspace.write(attempt)


def migration_request(deprecation: Deprecation, branch: str | None, reason: str | None = None) -> RemovalRequest:
    """Redirects the dependents through the removal pipeline, and removes nothing."""
    deprecation.require(Progress.RUNNING, Progress.PAUSED)
    if deprecation.replacement is None:
        raise ExciseError(Code.INVALID_INPUT, f"The deprecation of {deprecation.name} names no replacement.")
    return RemovalRequest((deprecation.node,), Mode.HARD, deprecation.replacement, reason, branch=branch, migrate=True)
