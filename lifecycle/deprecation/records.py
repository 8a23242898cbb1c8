"""A deprecation, and where it stands.

Its last two phases are an ordinary soft and hard removal. They are read from the records of those removals, so there
is one timer, and a removal or a restore by hand shows at once.
"""

from collections.abc import Collection
from enum import StrEnum
from typing import ClassVar, NamedTuple

from ...graph.changes.sources import current_ids
from ...graph.model import Node, State
from ...graph.workspace import Workspace, stamp
from ...removal.records import Removal, SoftRemoval, list_removals, removed_nodes, soft_removals
from ..process import Process, Progress, held_after_revert, last_revert, pick, stored_processes
from ..times import days_after


class Phase(StrEnum):
    ANNOUNCEMENT = "ANNOUNCEMENT"
    WARNING = "WARNING"
    MIGRATION = "MIGRATION"
    SOFT_REMOVAL = "SOFT_REMOVAL"
    HARD_REMOVAL = "HARD_REMOVAL"


PHASES = list(Phase)


class Span(NamedTuple):
    """The times of a phase that has not begun are forecasts."""

    phase: Phase
    start: str
    end: str


class Deprecation(Process):
    collection: ClassVar[str] = "deprecation"

    replacement: str | None
    days: tuple[float, float, float, float]  # Of each phase but the last.
    starts: dict[Phase, str]  # Of those that have begun.
    dependents_at_start: int
    users_at_start: int | None
    removal: str | None = None  # The soft removal, and then the hard one.
    notice_files: list[tuple[str, str]] = []  # Repository and path.
    notice_deadline: str | None = None  # The day that those files name.

    @property
    def phase(self) -> Phase:
        return max(self.starts, key=PHASES.index)

    def checkpoint(self, phase: Phase) -> str:
        """The name of the checkpoint at the end of this phase."""
        return f"{self.id}-{phase.lower().replace('_', '-')}"

    def entering(self, phase: Phase, now: str) -> "Deprecation":
        """A phase runs its full length from the moment that it really begins, however late that is."""
        return self.but(starts=self.starts | {phase: now}, due=days_after(now, self.days[PHASES.index(phase)]))

    def timeline(self, now: str) -> list[Span]:
        current, end = PHASES.index(self.phase), max(self.next_due(now), now) if self.is_open else self.due
        starts = [next(self.starts[p] for p in PHASES[at:] if p in self.starts) for at in range(current + 1)]
        starts.append(starts[-1] if self.phase is Phase.HARD_REMOVAL else end)
        for days in (*self.days, 0)[current + 1 :]:
            starts.append(days_after(starts[-1], days))
        return [Span(*span) for span in zip(PHASES, starts, starts[1:], strict=False)]

    def deadline(self, now: str) -> str:
        return self.timeline(now)[-1].start


def deprecations(workspace: Workspace) -> list[Deprecation]:
    """Newest first."""
    stored = stored_processes(workspace, Deprecation)
    unfinished = [deprecation for deprecation in stored if deprecation.is_open]
    if not unfinished:
        return stored
    nodes = workspace.nodes({deprecation.node for deprecation in unfinished})
    soft = {id_: removal for removal in soft_removals(workspace) for id_ in removal.earlier}
    removed, revert = _hard_removals(workspace, {d.node for d in unfinished}), last_revert(workspace)
    moved = current_ids(workspace, {d.replacement for d in unfinished if d.replacement})

    def current(d: Deprecation) -> Deprecation:
        d = d.but(replacement=moved.get(d.replacement or ""))
        return held_after_revert(_following(d, nodes.get(d.node), soft.get(d.node), removed.get(d.node)), revert)

    return [current(deprecation) if deprecation.is_open else deprecation for deprecation in stored]


def _hard_removals(workspace: Workspace, ids: Collection[str]) -> dict[str, Removal]:
    removed = {id_: node["removal"] for id_, node in removed_nodes(workspace).items() if id_ in ids}
    removals = {removal.id: removal for removal in list_removals(workspace)} if removed else {}
    return {id_: removals[removal] for id_, removal in removed.items() if removal in removals}


def _following(d: Deprecation, node: Node | None, soft: SoftRemoval | None, removal: Removal | None) -> Deprecation:
    # An active node with the same id is a new one.
    if removal and (node is None or node.state is State.ACTIVE):
        starts = d.starts | {Phase.HARD_REMOVAL: (at := stamp(removal.started))}
        return d.but(status=Progress.DONE, starts=starts, due=at, removal=removal.id, paused_at=None, note=None)
    if soft:
        starts = d.starts | {Phase.SOFT_REMOVAL: stamp(soft.started)}
        return d.but(starts=starts, due=stamp(soft.due), removal=soft.id)
    if d.phase is Phase.SOFT_REMOVAL:
        starts = {phase: start for phase, start in d.starts.items() if phase is not Phase.SOFT_REMOVAL}
        back = d.but(starts=starts, due=d.starts[Phase.SOFT_REMOVAL], removal=None, status=Progress.RUNNING)
        return back.paused(back.due, "Its removal was restored.")
    return d


def find_deprecation(workspace: Workspace, ref: str) -> Deprecation:
    return pick(workspace, deprecations(workspace), ref, "deprecation")


def deprecations_by_node(workspace: Workspace, ids: Collection[str]) -> dict[str, Deprecation]:
    """Those that are running or paused."""
    wanted = set(ids)
    return {d.node: d for d in deprecations(workspace) if d.is_open and d.node in wanted}


def usable_replacement(workspace: Workspace, id_: str | None) -> Node | None:
    """Over months, the replacement may be retired in its turn."""
    node = workspace.nodes([id_]).get(id_) if id_ else None
    return node if node and node.state is not State.SOFT_REMOVED else None
