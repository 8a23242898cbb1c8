"""The part of the graph that a plan rests on."""

from collections.abc import Collection
from typing import NamedTuple

from ...graph.errors import Code, ExciseError, StaleRevisionError
from ...graph.model import Dependency, Effect, Node, State
from ...graph.topology.impact import Impact
from ...graph.topology.risk import listed
from ...graph.workspace import View, Workspace
from ..records import SoftRemoval, soft_removals
from ..request import Mode, RemovalRequest
from .cascade import cascade_of


class Subject(NamedTuple):
    request: RemovalRequest  # With ids in place of refs.
    view: View
    impact: Impact  # Its targets include a cascade.
    nodes: dict[str, Node]  # The removed set.
    replacement: Node | None
    dependencies: list[Dependency]  # All that have an end in the set.
    soft: list[SoftRemoval]  # Those that cover a part of the set.

    @property
    def targets(self) -> list[Node]:
        """One for each ref that the caller gave."""
        return [self.nodes[id_] for id_ in self.request.targets]

    def dependent_of(self, dependency: Dependency) -> str | None:
        """The end outside the set, if it needs the end inside."""
        if dependency.source not in self.nodes:
            return dependency.source
        return dependency.target if dependency.bidirectional and dependency.target not in self.nodes else None


def read_subject(workspace: Workspace, request: RemovalRequest) -> Subject:
    replacement = None if request.replacement is None else workspace.resolve(request.replacement)
    view = workspace.view()
    ids = workspace.resolve_ids(request.targets, view)
    request = request._replace(targets=tuple(ids), replacement=replacement and replacement.id)
    if request.cascade:
        ids += cascade_of(workspace, view, ids, request.replacement)
    impact = Impact(view.index, ids)
    nodes = workspace.nodes(impact.removed_ids)
    if len(nodes) < len(impact.removed_ids):
        raise StaleRevisionError
    if replacement:
        _require_fit(replacement, impact, nodes)
    store, name = workspace.store, workspace.name
    attached = {d.key: d for d in store.dependencies_on(name, nodes) + store.dependencies_from(name, nodes)}
    # One that was written after the view was taken is met by the check before the commit.
    dependencies = [d for _, d in sorted(attached.items()) if d.source in view.index and d.target in view.index]
    soft = [each for each in soft_removals(workspace) if not nodes.keys().isdisjoint(each.earlier)]
    if request.mode is Mode.HARD or request.quarantine:
        _require_whole_quarantines(soft, nodes, request)
    ordered = {id_: nodes[id_] for id_ in impact.removed_ids}
    return Subject(request, view, impact, ordered, replacement, dependencies, soft)


def _require_fit(replacement: Node, impact: Impact, nodes: Collection[str]) -> None:
    if replacement.id in nodes:
        cause = "is among the nodes that go"
    elif replacement.state is State.SOFT_REMOVED:
        cause = "has been softly removed itself"
    elif impact.affected(Effect.BREAKS, among=[replacement.id]):
        cause = "would break with this removal"
    else:
        return
    raise ExciseError(Code.INVALID_INPUT, f"The replacement {replacement.name} {cause}.")


def _require_whole_quarantines(soft: list[SoftRemoval], nodes: Collection[str], request: RemovalRequest) -> None:
    for each in (each for each in soft if each.quarantine):
        if request.quarantine or request.migrate or request.branch is not None:
            cause = "Restore that first"
        elif others := [id_ for id_ in each.targets if id_ not in nodes]:
            cause = f"Remove {listed(others)} along with it, or restore that first"
        else:
            continue
        raise ExciseError(Code.CONFLICT, f"The removal {each.id} holds files of this in quarantine. {cause}.")
