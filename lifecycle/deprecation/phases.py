"""Starts a deprecation, and takes it from each phase to the next."""

from collections.abc import Sequence
from datetime import datetime

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Node, Rows, State
from ...graph.workspace import Workspace
from ...removal.planning.subject import read_subject
from ...removal.records import Removal
from ...removal.remove import remove, require_confirmation
from ...removal.request import RemovalRequest
from ..options import LifecycleOptions
from ..process import commit_step, require_unchanged
from ..times import days_after, now_of
from ..usage.summary import usage_of
from .checkpoints import end_of_phase
from .progress import advice, dependents_left
from .records import PHASES, Deprecation, Phase, deprecations, usable_replacement


def deprecate(
    workspace: Workspace,
    ref: str,
    confirm: str,
    days: Sequence[float],
    caller: Caller,
    replacement: str | None = None,
    reason: str | None = None,
) -> Deprecation:
    def attempt(revision: int) -> Deprecation:
        subject = read_subject(workspace, RemovalRequest((ref,), replacement=replacement))
        node, now = subject.targets[0], now_of(workspace)
        require_confirmation([node], [confirm])
        earlier = [d for d in deprecations(workspace) if d.node == node.id]
        _require_active(node, earlier)
        deprecation = Deprecation(
            **Deprecation.fields_for(workspace, node, caller, reason),
            replacement=subject.request.replacement,
            days=(days[0], days[1], days[2], days[3]),
            dependents_at_start=len(dependents_left(subject.view, node.id)),
            users_at_start=usage_of(workspace, node.id).summary.active_users,
            starts={Phase.ANNOUNCEMENT: now},
            due=days_after(now, days[0]),
        )
        # An earlier node with this id may have been removed. Its deprecation must not mistake this node for that one.
        rows = Rows([node._replace(state=State.DEPRECATED)], records=[d.record(d.revision) for d in earlier])
        title, lines = f"{node.name} is deprecated", advice(workspace, deprecation)
        return commit_step(
            workspace, revision, deprecation, caller.name, "started", title, *lines, reason=reason, rows=rows
        )

    return workspace.write(attempt)


def _require_active(node: Node, earlier: Sequence[Deprecation]) -> None:
    if running := [deprecation.id for deprecation in earlier if deprecation.is_open]:
        raise ExciseError(Code.CONFLICT, f"{node.name} is already deprecated, by {running[0]}.")
    if node.state is State.SOFT_REMOVED:
        raise ExciseError(Code.CONFLICT, f"{node.name} has been softly removed. Restore it first.")


def enter_next_phase(
    workspace: Workspace,
    options: LifecycleOptions,
    deprecation: Deprecation,
    caller: Caller,
    reason: str | None = None,
    force: bool = False,
) -> None:
    """From one of the first three. Raises BLOCKED if the fourth, a soft removal, is not allowed."""
    phase = PHASES[PHASES.index(deprecation.phase) + 1]
    if phase is Phase.SOFT_REMOVAL:
        _remove_softly(workspace, options, deprecation, caller, reason, force)
        return

    def attempt(revision: int) -> None:
        require_unchanged(workspace, deprecation)
        entered = deprecation.entering(phase, now_of(workspace))
        title = f"The deprecation of {entered.name} has entered its {phase.lower()} phase"
        lines = advice(workspace, entered)
        if phase is Phase.MIGRATION and entered.replacement:
            lines.append(f"To redirect the dependents: excise deprecation migrate {entered.id}")
        rows = Rows(records=[end_of_phase(workspace, deprecation, caller.name)])
        commit_step(workspace, revision, entered, caller.name, "advanced", title, *lines, reason=reason, rows=rows)

    workspace.write(attempt)


def _remove_softly(
    workspace: Workspace,
    options: LifecycleOptions,
    deprecation: Deprecation,
    caller: Caller,
    reason: str | None,
    force: bool,
) -> None:
    replacement = usable_replacement(workspace, deprecation.replacement)
    # A forced step needs a reason of its own.
    why = reason if force else reason or deprecation.reason
    request = RemovalRequest((deprecation.node,), replacement=replacement and replacement.id, reason=why, force=force)
    entered = deprecation.entering(Phase.SOFT_REMOVAL, now_of(workspace))

    def also(removal: Removal) -> Change:
        require_unchanged(workspace, deprecation)
        record = entered.but(removal=removal.id).record(workspace.revision() + 1)
        return Change(put=Rows(records=[record, end_of_phase(workspace, deprecation, caller.name)]))

    remove(workspace, options, request, caller, [deprecation.node], due=datetime.fromisoformat(entered.due), also=also)
