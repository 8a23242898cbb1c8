"""Removing several things at once: what else could go, in which order, and what comes out from behind them."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence

import numpy as np

from ...graph.index import STAGE_CODE, Index
from ...graph.model import Dependency, DependencyType, Node, NodeKind, Stage, Strength
from ...graph.workspace import View, Workspace

_MOST_NAMES_LOOKED_UP = 100  # Each costs a query.


def cascade_of(workspace: Workspace, view: View, targets: Sequence[str], replacement: str | None) -> list[str]:
    """The targets' launchers, then whatever no survivor uses once the whole set is gone."""
    index = view.index
    gone = _with_contents(index, targets)
    callers = {d.source for d in _dependencies(index, gone, incoming=True) if d.strength is Strength.CRITICAL}
    launchers = [
        node.id
        for node in workspace.nodes(callers - gone).values()
        if node.subkind == "launcher" and node.id != replacement and not node.core
    ]
    gone |= _with_contents(index, launchers)
    return sorted(launchers) + _leftovers(workspace, view, gone, replacement)


def _leftovers(workspace: Workspace, view: View, gone: set[str], replacement: str | None) -> list[str]:
    """Starts from all that the set needs, and takes out what a survivor uses. So a cycle that nothing uses goes too."""
    index, uses = view.index, workspace.recent_uses(view)
    needed: set[str] = set()
    frontier = gone
    while frontier:
        needs = _dependencies(index, frontier, incoming=False)
        found = {d.target for d in needs if d.strength in (Strength.CRITICAL, Strength.IMPORTANT)} - gone - needed
        needed |= found
        frontier = _with_contents(index, found)
    spared = set()
    users: dict[str, set[str]] = {}
    contents = {id_: _with_contents(index, [id_]) for id_ in needed}
    for id_, node in workspace.nodes(needed).items():
        inside = contents[id_]
        positions = index.positions(inside)
        is_guarded = index.nodes.core[positions].any() or STAGE_CODE[Stage.DEPLOYED] in index.nodes.stage[positions]
        # People start an entry point, and a skill that stays may use its own files in ways that nothing shows.
        is_owned = node.parent is not None and index.nearest(index.positions([id_]), index.nodes.owns_files)[0] not in (
            -1,
            index.position(id_),
        )
        is_used = replacement in inside or any(each in uses for each in inside)
        if node.entry_point or node.folder == "" or is_guarded or is_owned or is_used or not gone.isdisjoint(inside):
            spared.add(id_)
        users[id_] = {d.source for d in _dependencies(index, inside, incoming=True) if not _is_listing(d)}
        users[id_] |= {source for each in inside for source in index.doubts.get(each, {}).values()}
    leftovers = users.keys() - spared
    while True:
        doomed = gone.union(*(contents[id_] for id_ in leftovers))
        # One that only a spared node needed has a user outside, so it stays as well.
        unused = {id_ for id_ in leftovers if users[id_] <= doomed}
        if unused == leftovers:
            return sorted(leftovers)
        leftovers = unused


def _is_listing(dependency: Dependency) -> bool:
    return dependency.type is DependencyType.CONFIGURATION and dependency.strength is Strength.OPTIONAL


def _with_contents(index: Index, ids: Collection[str]) -> set[str]:
    positions = index.positions(ids)
    return set(index.names(index.with_contents(positions))) if len(positions) else set()


def _dependencies(index: Index, ids: Collection[str], *, incoming: bool) -> list[Dependency]:
    """A bidirectional one is turned round where that puts the node at the asked end."""
    found = []
    for id_ in ids:
        for d in map(index.dependency, index.direct_edges(id_, incoming=incoming)):
            is_turned = (d.target if incoming else d.source) != id_
            found.append(d._replace(source=d.target, target=d.source) if is_turned else d)
    return found


def safe_order(index: Index, targets: Sequence[str], dependencies: Sequence[Dependency]) -> list[list[str]]:
    """Dependents before what they need. The targets of one group need each other, so they can only go together."""
    if len(targets) == 1:
        return [list(targets)]
    import rustworkx

    is_target = np.zeros(len(index.nodes.kind), np.bool_)
    is_target[index.positions(targets)] = True
    ends = list({end for d in dependencies for end in d[:2]})
    number = {id_: at for at, id_ in enumerate(targets)}
    nearest = index.nearest(index.positions(ends), is_target).tolist()
    holder = {end: number[index.ids[at]] for end, at in zip(ends, nearest, strict=True) if at >= 0}
    inner = [d for d in dependencies if d.source in holder and d.target in holder]
    arcs = {(holder[d.source], holder[d.target]) for d in inner}
    arcs |= {(holder[d.target], holder[d.source]) for d in inner if d.bidirectional}
    graph = rustworkx.PyDiGraph()
    graph.add_nodes_from(targets)
    graph.add_edges_from_no_data(sorted(arcs))
    groups = [sorted(targets[at] for at in group) for group in rustworkx.strongly_connected_components(graph)]
    group_of = {number[id_]: at for at, group in enumerate(groups) for id_ in group}
    condensed = rustworkx.PyDiGraph()
    condensed.add_nodes_from(groups)
    condensed.add_edges_from_no_data(
        sorted({(group_of[a], group_of[b]) for a, b in arcs if group_of[a] != group_of[b]})
    )
    return rustworkx.lexicographical_topological_sort(condensed, key=lambda group: group[0])


def exposed_namesakes(workspace: Workspace, nodes: Mapping[str, Node]) -> list[str]:
    """A warning for each survivor that calls by name will reach from now on."""
    kinds: defaultdict[str, set[NodeKind]] = defaultdict(set)
    for node in nodes.values():
        if node.kind is not NodeKind.FILE and node.repository is not None:
            kinds[node.name].add(node.kind)
    warnings = [
        f"{other.id} is also called {name}, so whatever still asks for that name will get it instead."
        for name in list(kinds)[:_MOST_NAMES_LOOKED_UP]
        for other in sorted(workspace.store.nodes_called(workspace.name, name), key=lambda node: node.id)
        if other.id not in nodes and other.kind in kinds[name] and name in (other.name, *other.aliases)
    ]
    if len(kinds) > _MOST_NAMES_LOOKED_UP:
        warnings.append(f"Only the first {_MOST_NAMES_LOOKED_UP} of {len(kinds):,} names were checked for namesakes.")
    return warnings
