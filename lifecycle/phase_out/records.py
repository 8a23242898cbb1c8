"""A phase-out, and the state that it gives each feature."""

from enum import StrEnum
from typing import ClassVar, NamedTuple

from pydantic import BaseModel, ConfigDict

from ...graph.model import Strength
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.records import removed_nodes
from ..process import Process, Progress, held_after_revert, last_revert, pick, stored_processes
from ..times import days_after


class Importance(StrEnum):
    """The higher of what a feature's criticality and its recent use say. LOW goes first."""

    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    CRITICAL = "CRITICAL"


class FeatureAction(StrEnum):
    """What a step of a phase-out does."""

    NOTICE = "NOTICE"
    REDUCE = "REDUCE"
    REDIRECT = "REDIRECT"
    DISABLE = "DISABLE"
    ARCHIVE = "ARCHIVE"


class FeatureState(StrEnum):
    """How a running system should treat a feature."""

    ACTIVE = "ACTIVE"
    NOTICE = "NOTICE"
    REDUCED = "REDUCED"
    REDIRECTED = "REDIRECTED"
    DISABLED = "DISABLED"


_STATE_AFTER = {
    FeatureAction.NOTICE: FeatureState.NOTICE,
    FeatureAction.REDUCE: FeatureState.REDUCED,
    FeatureAction.REDIRECT: FeatureState.REDIRECTED,
    FeatureAction.DISABLE: FeatureState.DISABLED,
}


class RatedFeature(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    criticality: Strength
    recent_uses: int | None  # None without usage data.
    importance: Importance
    alternative: str | None


class Step(BaseModel):
    model_config = ConfigDict(frozen=True)

    importance: Importance
    action: FeatureAction
    features: list[str]
    wait_days: float  # After the step before.
    done: str | None = None
    hook_ran: bool = False
    users: int | None = None  # Recent users of its features when it was taken.

    @property
    def label(self) -> str:
        return f"{self.action} of {listed(self.features)}"


class PhaseOut(Process):
    collection: ClassVar[str] = "phase-out"

    features: list[RatedFeature]
    steps: list[Step]

    @property
    def next_step(self) -> Step | None:
        return next((step for step in self.steps if not step.done), None)

    def times(self, now: str) -> list[str]:
        """When each step was taken, or is expected."""
        times: list[str] = []
        for step in self.steps:
            expected = max(now, self.next_due(now)) if step is self.next_step else None
            times.append(step.done or expected or days_after(times[-1], step.wait_days))
        return times


class FeatureStanding(NamedTuple):
    name: str
    state: FeatureState = FeatureState.ACTIVE
    alternative: str | None = None
    archived: bool = False
    ends: str | None = None  # When it was, or is expected to be, redirected or disabled.


def phase_outs(workspace: Workspace) -> list[PhaseOut]:
    """Newest first."""
    stored = stored_processes(workspace, PhaseOut)
    nodes = {phase_out.node for phase_out in stored if phase_out.is_open}
    if not nodes:
        return stored
    gone, revert = (nodes - workspace.nodes(nodes).keys()) & removed_nodes(workspace).keys(), last_revert(workspace)
    return [
        p.but(status=Progress.DONE, note="The node has been removed.")
        if p.is_open and p.node in gone
        else held_after_revert(p, revert)
        for p in stored
    ]


def find_phase_out(workspace: Workspace, ref: str) -> PhaseOut:
    return pick(workspace, phase_outs(workspace), ref, "phase-out")


def standings(workspace: Workspace, node: str, now: str) -> dict[str, FeatureStanding]:
    """Of the node's features that a phase-out covers. Any other is active."""
    found = {}
    for phase_out in reversed(phase_outs(workspace)):
        if phase_out.node != node or phase_out.status is Progress.CANCELLED:
            continue
        found |= {f.name: FeatureStanding(f.name, alternative=f.alternative) for f in phase_out.features}
        for step, time in zip(phase_out.steps, phase_out.times(now), strict=True):
            for name in step.features:
                found[name] = _after(found[name], step, time)
    return found


def _after(standing: FeatureStanding, step: Step, time: str) -> FeatureStanding:
    if step.action in (FeatureAction.REDIRECT, FeatureAction.DISABLE):
        standing = standing._replace(ends=time)
    if step.action is FeatureAction.ARCHIVE:
        return standing._replace(archived=step.hook_ran)  # Only the operator's hook can archive anything.
    return standing._replace(state=_STATE_AFTER[step.action]) if step.done else standing
