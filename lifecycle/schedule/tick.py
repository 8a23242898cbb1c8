"""One pass over everything that may be due. The service runs it on a timer, and `excise tick` from cron."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from ...graph.access import Caller, Role
from ...graph.errors import ExciseError
from ...graph.risk import counted, listed
from ...graph.workspace import Workspace
from ...removal.records import SoftRemoval
from ...removal.undo.recovery import recover
from ...removal.undo.retention import expire_backups
from ..deprecation.checkpoints import expire_checkpoints
from ..deprecation.phases import enter_next_phase
from ..deprecation.records import Phase, deprecations, find_deprecation
from ..leases import lease
from ..notifications.outbox import deliver
from ..options import LifecycleOptions
from ..phase_out.records import find_phase_out, phase_outs
from ..phase_out.steps import take_step
from ..postponements import Hold, forget_postponements, holds_in, postpone, postponements
from ..process import Process
from ..times import now_of
from ..usage.dependencies import lapse_dependencies
from .removals import remove_due
from .timers import due_removals, send_final_warnings

# An editor, so that nothing it does can be forced.
SCHEDULER = Caller("scheduler", Role.EDITOR)


class Tick(NamedTuple):
    ran: bool  # False if another process was at it.
    done: list[str]
    postponed: list[str]
    problems: list[str]
    sent: int = 0


def tick(workspace: Workspace, options: LifecycleOptions, *, send: bool = True) -> Tick:
    """Safe to call at any time, from any number of processes."""
    if workspace.revision() == 0:
        return Tick(True, [], [], [])
    with lease(workspace, "tick") as is_held:
        result = _Pass(workspace, options).run(is_held) if is_held() else Tick(False, [], [], [])
    return result._replace(sent=deliver(workspace, options)) if send else result


class _Pass:
    def __init__(self, workspace: Workspace, options: LifecycleOptions) -> None:
        self.workspace, self.options = workspace, options
        self.postponed: dict[str, str] = {}

    def run(self, is_held: Callable[[], bool]) -> Tick:
        workspace, options = self.workspace, self.options
        done, problems = [], []
        for job in (
            partial(recover, workspace, options),
            self.lapse,
            self.advance_deprecations,
            self.advance_phase_outs,
            partial(send_final_warnings, workspace, options, SCHEDULER),
            self.complete_removals,
            self.expire,
        ):
            try:
                for line in job():
                    done.append(line)
                    if not is_held():
                        return Tick(True, done, list(self.postponed.values()), problems)
            except ExciseError as error:  # One job's trouble must not starve the others.
                problems.append(error.message)
        if not problems:
            forget_postponements(workspace, keep=self.postponed)
        return Tick(True, done, list(self.postponed.values()), problems)

    def lapse(self) -> Iterator[str]:
        if lapsed := lapse_dependencies(self.workspace, self.options, SCHEDULER.name):
            yield f"Lapsed for want of use: {listed([f'{d.source} on {d.target}' for d in lapsed])}."

    def advance_deprecations(self) -> Iterator[str]:
        for deprecation in deprecations(self.workspace):
            while deprecation.is_due(now_of(self.workspace)) and deprecation.phase is not Phase.SOFT_REMOVAL:
                if not self.attempt(deprecation, enter_next_phase):
                    break
                deprecation = find_deprecation(self.workspace, deprecation.id)
                yield f"The deprecation of {deprecation.name} has entered the phase {deprecation.phase}."

    def advance_phase_outs(self) -> Iterator[str]:
        for phase_out in phase_outs(self.workspace):
            while phase_out.is_due(now_of(self.workspace)):
                step = phase_out.next_step
                if not self.attempt(phase_out, take_step):
                    break
                phase_out = find_phase_out(self.workspace, phase_out.id)
                outcome = "failed, which paused it" if phase_out.next_step == step else "is done"
                yield f"In the phase-out of {phase_out.name}, {step and step.label} {outcome}."

    def attempt(self, process: Process, step: Callable[..., object]) -> bool:
        try:
            step(self.workspace, self.options, process, SCHEDULER)
        except ExciseError as error:
            self.postpone(process.id, [process.node], f"The {process.collection} of {process.name}", holds_in(error))
            return False
        return True

    def complete_removals(self) -> Iterator[str]:
        workspace, due, now = self.workspace, [], now_of(self.workspace)
        earlier = postponements(workspace)
        for soft in due_removals(workspace, self.options):
            if soft.id in earlier and earlier[soft.id].retry > now:
                self.postponed[soft.id] = f"The removal {soft.id} failed, and waits until {earlier[soft.id].retry}."
            else:
                due.append(soft)
        if due:
            yield from remove_due(workspace, self.options, due, SCHEDULER, self.postpone_removal)

    def postpone_removal(self, soft: SoftRemoval, holds: Sequence[Hold]) -> None:
        names = listed(sorted(node.name for node in self.workspace.nodes(soft.targets).values()))
        self.postpone(soft.id, soft.targets, f"The removal of {names}", holds)

    def postpone(self, id_: str, nodes: Sequence[str], what: str, holds: Sequence[Hold]) -> None:
        self.postponed[id_] = postpone(self.workspace, id_, nodes, what, holds, SCHEDULER.name)

    def expire(self) -> Iterator[str]:
        expire_checkpoints(self.workspace, self.options, SCHEDULER.name)
        if expired := expire_backups(self.workspace, self.options):
            yield f"Deleted {counted(len(expired), 'expired backup')}."
