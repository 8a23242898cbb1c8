"""The rules of what may be removed. Every door and the scheduler get their answer here."""

from collections.abc import Iterator
from typing import NamedTuple

from ...graph.model import RiskLevel, Stage
from ...graph.topology.risk import Risk, counted, listed
from ...graph.workspace import Workspace
from ..request import Mode
from .files import FilePlan
from .residue import Residue
from .subject import Subject


class Blocker(NamedTuple):
    code: str
    cause: str
    lifted_by: str
    forceable: bool = False

    @property
    def message(self) -> str:
        return f"{self.cause} {self.lifted_by}"


_MEND = "Fix the dependents, redirect them to a replacement, remove them too, or force it."
_WAIT = "Deprecate it or remove it softly first, and wait until the grace period is over."


def blockers_of(workspace: Workspace, subject: Subject, files: FilePlan, residue: Residue, risk: Risk) -> list[Blocker]:
    """All that hold, those that `force` lifts included. `risk` is the residual one."""
    request, found = subject.request, []
    if request.takes_away:
        found += _against_stopping(workspace, subject, files, residue)
    if request.mode is Mode.HARD and not request.migrate:
        found += _against_deleting(workspace, subject, risk)
    if request.mode is Mode.SOFT and risk.level is RiskLevel.CRITICAL:
        found.append(
            Blocker("CRITICAL_RISK", _critical(risk), "Migrate its dependents and users first, or force it.", True)
        )
    return found


def _against_stopping(workspace: Workspace, subject: Subject, files: FilePlan, residue: Residue) -> Iterator[Blocker]:
    if ids := residue.breaking:
        yield Blocker("DEPENDENT_BREAKS", f"{counted(len(ids), 'dependent')} would break: {listed(ids)}.", _MEND, True)
    if ids := residue.degrading:
        cause = f"{counted(len(ids), 'dependent')} would degrade where no edit can say so: {listed(ids)}."
        yield Blocker("DEPENDENT_DEGRADES", cause, _MEND, True)
    uses, days = workspace.recent_uses(subject.view), workspace.options.usage_days
    if total := sum(uses.get(id_, 0) for id_ in subject.nodes):
        cause = f"It was used {counted(total, 'time')} in the last {days} days."
        yield Blocker("RECENT_USE", cause, f"Wait until it has been unused for {days} days, or force it.", True)
    if gaps := [f"{gap.repository}:{gap.path}" for gap in subject.view.gaps]:
        cause = f"The scan could not read {listed(gaps)}, which may refer to it."
        yield Blocker("SCAN_GAP", cause, "Make that readable, ignore it in excise.toml, or force it.", True)
    if files.roots:
        cause = f"It holds a repository, or Excise's own data: {listed(files.roots)}."
        yield Blocker("REPOSITORY_ROOT", cause, "Nothing lifts this: Excise never deletes a repository.")


def _against_deleting(workspace: Workspace, subject: Subject, risk: Risk) -> Iterator[Blocker]:
    nodes, now = subject.nodes.values(), workspace.now()
    waited = {id_ for soft in subject.soft if soft.due <= now for id_ in soft.earlier}
    dues = [soft.due for soft in subject.soft if soft.due > now]
    wait = f"Wait until its grace period is over, at {max(dues):%Y-%m-%d %H:%M} UTC." if dues else _WAIT
    if deployed := [node.id for node in nodes if node.stage is Stage.DEPLOYED and node.id not in waited]:
        yield Blocker("DEPLOYED", f"It is DEPLOYED: {listed(deployed)}.", wait)
    if risk.level is RiskLevel.CRITICAL and not waited.issuperset(subject.impact.targets):
        first = f"{_WAIT} At this risk a soft removal takes force, unless its dependents are migrated first."
        yield Blocker("CRITICAL_RISK", _critical(risk), wait if dues else first)
    if core := [node.id for node in nodes if node.core]:
        yield Blocker("CORE", f"It is marked core: {listed(core)}.", "An admin must unmark it first.")


def _critical(risk: Risk) -> str:
    return f"The risk is CRITICAL. {risk.reasons[0]}"
