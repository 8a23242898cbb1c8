"""Starts and steers a phase-out. Only an admin can bring a step forward, or take one that is held."""

from collections.abc import Callable, Collection

from ...graph.access import Caller, Role
from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.remove import require_confirmation
from ..options import LifecycleOptions
from ..process import Progress, commit_step
from ..times import day_of, now_of
from .planning import rate_features, steps_for
from .records import PhaseOut, find_phase_out, phase_outs
from .steps import run_hook, sole_control, take_step


def plan_phase_out(
    workspace: Workspace,
    options: LifecycleOptions,
    ref: str,
    only: Collection[str] | None,
    caller: Caller,
    reason: str | None = None,
) -> PhaseOut:
    """Stores nothing."""
    node = workspace.resolve(ref)
    if running := [each.id for each in phase_outs(workspace) if each.node == node.id and each.is_open]:
        raise ExciseError(Code.CONFLICT, f"{node.name} is already being phased out, by {running[0]}.")
    features = rate_features(workspace, options, node, only)
    fields = PhaseOut.fields_for(workspace, node, caller, reason)
    return PhaseOut(**fields, features=features, steps=list(steps_for(features, options)), due=fields["started"])


def start(
    workspace: Workspace,
    options: LifecycleOptions,
    ref: str,
    confirm: str,
    only: Collection[str] | None,
    caller: Caller,
    reason: str | None,
) -> PhaseOut:
    """Takes the first step too, which is the first group's notice."""

    def attempt(revision: int) -> PhaseOut:
        plan = plan_phase_out(workspace, options, ref, only, caller, reason)
        node = plan.last_known_node()
        require_confirmation([node], [confirm])
        if node.core:
            caller.require(Role.ADMIN, f"phase out the features of {node.name}, which is core")
        title = f"Features of {node.name} are being phased out"
        lines = [f"In this order: {listed([feature.name for feature in plan.features])}."]
        lines.append(f"The last step is due on {day_of(plan.times(plan.started)[-1])}.")
        return commit_step(workspace, revision, plan, caller.name, "started", title, *lines, reason=reason)

    started = find_phase_out(workspace, workspace.write(attempt).id)
    try:
        return take_step(workspace, options, started, caller) if started.is_due(now_of(workspace)) else started
    except ExciseError as error:
        if error.code is not Code.CONFLICT:
            raise
        return find_phase_out(workspace, started.id)  # The scheduler was quicker.


def advance(
    workspace: Workspace, options: LifecycleOptions, ref: str, caller: Caller, reason: str | None, force: bool
) -> PhaseOut:
    phase_out = find_phase_out(workspace, ref)
    phase_out.require(Progress.RUNNING)
    if not phase_out.is_due(now_of(workspace)):
        caller.require(Role.ADMIN, f"take the next step before {day_of(phase_out.due)}")
    if force:
        caller.require(Role.ADMIN, "force a step")
        if not (reason or "").strip():
            raise ExciseError(Code.INVALID_INPUT, "`force` needs a reason.")
    return take_step(workspace, options, phase_out, caller, reason, force)


def pause(workspace: Workspace, ref: str, caller: Caller, reason: str | None) -> PhaseOut:
    return _change(workspace, ref, caller, reason, "paused", lambda p, now: p.paused(now, reason))


def resume(workspace: Workspace, ref: str, caller: Caller, reason: str | None) -> PhaseOut:
    return _change(workspace, ref, caller, reason, "resumed", PhaseOut.resumed)


def extend(workspace: Workspace, ref: str, days: float, caller: Caller, reason: str | None) -> PhaseOut:
    return _change(workspace, ref, caller, reason, "extended", lambda p, now: p.extended(now, days))


def cancel(workspace: Workspace, options: LifecycleOptions, ref: str, caller: Caller, reason: str | None) -> PhaseOut:
    """Makes its features active again, also after the last step."""

    def enabled(phase_out: PhaseOut, now: str) -> PhaseOut:
        phase_out.require(Progress.RUNNING, Progress.PAUSED, Progress.DONE)
        # The next step's too, since its hook may have failed halfway.
        touched = {name for s in phase_out.steps if s.done or s is phase_out.next_step for name in s.features}
        if (result := run_hook(workspace, options, phase_out, "ENABLE", touched)) and not result.ok:
            raise ExciseError(Code.UNAVAILABLE, f"The feature hook failed, so nothing is cancelled. {result.output}")
        return phase_out.cancelled(now, reason)

    return _change(workspace, ref, caller, reason, "cancelled", enabled)


def _change(
    workspace: Workspace,
    ref: str,
    caller: Caller,
    reason: str | None,
    step: str,
    change: Callable[[PhaseOut, str], PhaseOut],
) -> PhaseOut:
    phase_out = find_phase_out(workspace, ref)
    with sole_control(workspace, phase_out):
        changed = change(phase_out, now_of(workspace))
        title = f"The phase-out of {changed.name} has been {step}"
        line = f"The next step is due on {day_of(changed.due)}." if changed.status is Progress.RUNNING else None
        return workspace.write(
            lambda revision: commit_step(workspace, revision, changed, caller.name, step, title, line, reason=reason)
        )
