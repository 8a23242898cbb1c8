"""Removing several things at once: in which order, and what comes out from behind them."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

import numpy as np

from ...graph.model import Dependency, Node, NodeKind
from ...graph.topology.index import Index
from ...graph.workspace import Workspace

_MOST_NAMES_LOOKED_UP = 100  # Each costs a query.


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
