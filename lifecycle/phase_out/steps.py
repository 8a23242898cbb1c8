"""Takes a phase-out's next step, through the operator's hook. A crash can run a hook twice, and never skips one."""

from collections.abc import Collection, Generator, Iterator
from contextlib import contextmanager

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import USAGE_ORIGIN, Strength
from ...graph.topology.risk import counted, listed
from ...graph.workspace import Workspace
from ...removal.consequences.feeds import silences
from ...removal.hooks import CommandResult, hook_payload, run_command
from ..deprecation.records import usable_replacement
from ..leases import lease
from ..options import LifecycleOptions
from ..postponements import Hold, blocked
from ..process import Progress, commit_step, require_unchanged
from ..times import day_of, days_after, now_of
from ..usage.summary import contents, usage_of
from .records import FeatureAction, PhaseOut, Step


@contextmanager
def sole_control(workspace: Workspace, phase_out: PhaseOut) -> Generator[None]:
    """A hook acts outside the store, where a commit that lost a race could not take it back."""
    with lease(workspace, phase_out.id) as is_held:
        if not is_held():
            raise ExciseError(Code.CONFLICT, f"A step of the phase-out of {phase_out.name} is under way. Try again.")
        require_unchanged(workspace, phase_out)
        yield


def take_step(
    workspace: Workspace,
    options: LifecycleOptions,
    phase_out: PhaseOut,
    caller: Caller,
    reason: str | None = None,
    force: bool = False,
) -> PhaseOut:
    """Raises BLOCKED if it would take away something in use. A hook that fails pauses the plan."""
    step = phase_out.next_step
    assert step is not None
    with sole_control(workspace, phase_out):
        if not force and (holds := list(_holds(workspace, phase_out, step))):
            raise blocked(holds)
        result = run_hook(workspace, options, phase_out, step.action, step.features)
        now, failed = now_of(workspace), result is not None and not result.ok
        if result and failed:
            changed = phase_out.paused(now, f"{step.label} failed. {result.output}")
            kind, title = "failed", f"The phase-out of {phase_out.name} is paused"
            lines = [changed.note, f"To try again: excise phase-out resume {phase_out.id}"]
        else:
            changed = _after(workspace, phase_out, step, now, hook_ran=result is not None)
            kind, title = "advanced", f"Phase-out of {phase_out.name}: {step.label}"
            lines = list(_news(changed, step, hook_ran=result is not None))
        return workspace.write(
            lambda revision: commit_step(
                workspace, revision, changed, caller.name, kind, title, *lines, reason=reason, for_admins=failed
            )
        )


def run_hook(
    workspace: Workspace, options: LifecycleOptions, phase_out: PhaseOut, action: str, names: Collection[str]
) -> CommandResult | None:
    """None without a hook: running systems then follow the features' states by themselves."""
    if options.feature_hook is None:
        return None
    features = [{"name": f.name, "alternative": f.alternative} for f in phase_out.features if f.name in names]
    payload = {**hook_payload("feature", workspace.name, phase_out.id, [phase_out.last_known_node()])}
    payload |= {"phase_out": payload.pop("removal"), "action": action, "features": features}
    return run_command(options.feature_hook, timeout=options.hook_seconds, payload=payload)


def _after(workspace: Workspace, phase_out: PhaseOut, step: Step, now: str, *, hook_ran: bool) -> PhaseOut:
    usage = usage_of(workspace, phase_out.node)
    users = {total.user for total in usage.recent if total.user and total.feature in step.features}
    counted_users = None if usage.summary.active_users is None else len(users)
    taken = step.model_copy(update={"done": now, "hook_ran": hook_ran, "users": counted_users})
    changed = phase_out.but(steps=[taken if each is step else each for each in phase_out.steps])
    if following := changed.next_step:
        return changed.but(due=days_after(now, following.wait_days))
    return changed.but(status=Progress.DONE, due=now)


def _news(phase_out: PhaseOut, step: Step, *, hook_ran: bool) -> Iterator[str]:
    for feature in phase_out.features:
        if feature.name in step.features and feature.alternative:
            yield f"For {feature.name}, use {feature.alternative} instead."
    if step.action is FeatureAction.ARCHIVE and not hook_ran:
        yield "No feature hook is set, so archiving their data is left to a person."
    following = phase_out.next_step
    yield f"Next, on {day_of(phase_out.due)}: {following.label}." if following else "That was the last step."


def _holds(workspace: Workspace, phase_out: PhaseOut, step: Step) -> Iterator[Hold]:
    if step.action is FeatureAction.REDIRECT:
        alternatives = {feature.alternative for feature in phase_out.features if feature.name in step.features}
        if gone := sorted(id_ for id_ in alternatives if id_ and not usable_replacement(workspace, id_)):
            yield "NO_ALTERNATIVE", f"The alternative {listed(gone)} has been removed. Restore it, or cancel."
    if step.action is not FeatureAction.DISABLE:
        return
    usage, lift = usage_of(workspace, phase_out.node), "or have an admin force the step."
    # A use that names no feature may be of any.
    if uses := sum(total.uses for total in usage.recent if total.feature in ("", *step.features)):
        cause = f"{counted(uses, 'use')} in the last {usage.summary.days} days named it, or named no feature."
        yield "RECENT_USE", f"{cause} Wait, {lift}"
    yield from (("FEED_SILENT", silence) for silence in silences(workspace))
    if needing := _needing(workspace, phase_out, step, {total.caller for total in usage.recent}):
        yield "STILL_NEEDED", f"It may still be needed by {listed(needing)}. Migrate those, {lift}"


def _needing(workspace: Workspace, phase_out: PhaseOut, step: Step, callers: Collection[str]) -> list[str]:
    """The dependents that name one of the features, and those of which nothing tells what they use."""
    inside, needing = set(contents(workspace.view(), phase_out.node)), set()
    for d in workspace.store.dependencies_on(workspace.name, inside):
        pattern = d.facts.get("access_pattern")
        is_named = not set(pattern).isdisjoint(step.features) if pattern else d.source not in callers
        if is_named and d.origin != USAGE_ORIGIN and d.strength in (Strength.CRITICAL, Strength.IMPORTANT):
            needing.add(d.source)
    return sorted(needing - inside)
