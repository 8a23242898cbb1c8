"""One pass over everything that may be due. The service runs it on a timer, and `excise tick` from cron."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, partial
from typing import NamedTuple

from ...graph.access import Caller, Role
from ...graph.errors import ExciseError
from ...graph.topology.risk import counted, listed
from ...graph.workspace import Workspace
from ...removal.consequences.feeds import silences
from ...removal.disk.journal import file_work
from ...removal.records import SoftRemoval
from ...removal.undo.recovery import recover
from ...removal.undo.retention import expire_backups
from ...scan.sync import scan_workspace
from ..deprecation.checkpoints import expire_checkpoints
from ..deprecation.phases import enter_next_phase
from ..deprecation.records import Phase, deprecations, find_deprecation
from ..leases import lease
from ..notifications.outbox import deliver
from ..options import LifecycleOptions
from ..phase_out.records import find_phase_out, phase_outs
from ..phase_out.steps import take_step
from ..postponements import Hold, Postponement, forget_postponements, holds_in, postpone, postponements
from ..process import Process
from ..times import now_of
from ..usage.dependencies import lapse_dependencies
from .removals import remove_due
from .timers import due_removals, send_final_warnings

# An editor, so that nothing it does can be forced.
SCHEDULER = Caller("scheduler", Role.EDITOR)
_LAST_LAPSE = ("cursor", "lapse")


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
        """Hourly, since it reads every recent total."""
        store, name, hour = self.workspace.store, self.workspace.name, {"hour": now_of(self.workspace)[:13]}
        last = store.value(name, *_LAST_LAPSE)
        if not store.head(name).usage_stamp or (last and last.value == hour):
            return
        lapsed = lapse_dependencies(self.workspace, self.options, SCHEDULER.name)
        store.put_value(name, *_LAST_LAPSE, hour)
        if lapsed:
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
        what = f"The {process.collection} of {process.name}"
        if earlier := self.standing_postponement(process.id):
            self.postponed[process.id] = earlier.line(what)
            return False
        situation = self.situation()
        try:
            step(self.workspace, self.options, process, SCHEDULER)
        except ExciseError as error:
            line = postpone(
                self.workspace, process.id, [process.node], what, holds_in(error), SCHEDULER.name, situation
            )
            self.postponed[process.id] = line
            return False
        return True

    def complete_removals(self) -> Iterator[str]:
        workspace, due = self.workspace, due_removals(self.workspace, self.options)
        if not due:
            return
        nodes = workspace.nodes({id_ for soft in due for id_ in soft.targets})
        names = {soft.id: listed(sorted(nodes[id_].name for id_ in soft.targets if id_ in nodes)) for soft in due}
        standing = {soft.id: earlier for soft in due if (earlier := self.standing_postponement(soft.id))}
        if len(standing) < len(due):
            # One that has just fallen due may be what the others were waiting for.
            standing = {id_: earlier for id_, earlier in standing.items() if earlier.situation is None}
        self.postponed |= {id_: earlier.line(f"The removal of {names[id_]}") for id_, earlier in standing.items()}
        situation = self.situation()

        def put_off(soft: SoftRemoval, holds: Sequence[Hold]) -> None:
            what = f"The removal of {names[soft.id]}"
            self.postponed[soft.id] = postpone(workspace, soft.id, soft.targets, what, holds, SCHEDULER.name, situation)

        left = [soft for soft in due if soft.id not in standing]
        yield from remove_due(workspace, self.options, left, SCHEDULER, put_off)

    def standing_postponement(self, id_: str) -> Postponement | None:
        """Something can be postponed for months, and planning it again at every tick would be waste."""
        earlier = self.earlier.get(id_)
        return earlier if earlier and earlier.still_stands(now_of(self.workspace), self.situation()) else None

    @cached_property
    def earlier(self) -> dict[str, Postponement]:
        found = postponements(self.workspace)
        if found and self.workspace.repositories():
            # A change in the files must count as a new situation. If the scan fails, so does a plan, and says why.
            with suppress(ExciseError), file_work(self.workspace):
                scan_workspace(self.workspace, SCHEDULER.name)
        return found

    def situation(self) -> str:
        """All that can lift a hold, apart from the passing of time."""
        return f"{self.workspace.revision()} {len(silences(self.workspace))}"

    def expire(self) -> Iterator[str]:
        expire_checkpoints(self.workspace, self.options, SCHEDULER.name)
        if expired := expire_backups(self.workspace, self.options):
            yield f"Deleted {counted(len(expired), 'expired backup')}."
