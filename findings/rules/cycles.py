"""Groups of nodes that need each other, and the weakest dependencies whose removal would part them."""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from ...graph.model import DependencyType, Strength
from ...graph.topology.index import ALL_TYPES, LEVEL, TYPE_BIT, Index
from ...graph.topology.risk import counted, listed
from ...graph.topology.walks import CONTAINS_BIT, Array
from ..model import Finding, Severity
from ..survey import Survey
from ..walks import cycle_groups, sparse_rows
from .references import place

# Finding a cut with no needless member takes time quadratic in a group's dependencies.
_MOST_TO_CUT = 5000
_MOST_SHOWN = 10
_LISTING_TYPES = TYPE_BIT[DependencyType.KNOWLEDGE] | TYPE_BIT[DependencyType.CONFIGURATION]


def cycles(survey: Survey) -> Iterator[Finding]:
    index = survey.index
    edges, groups = _looped(index, _needs(survey))
    firm_edges, _ = _looped(index, edges[index.edges.levels[edges] >= LEVEL[Strength.IMPORTANT]])
    firm = set(groups[np.isin(edges, firm_edges)].tolist())
    order = np.argsort(groups, kind="stable")
    numbers, starts = np.unique(groups[order], return_index=True)
    parts = zip(numbers.tolist(), np.split(edges[order], starts[1:]), strict=False)
    for number, members in sorted(parts, key=lambda part: -len(part[1])):
        yield _finding(survey, members, Severity.CRITICAL if number in firm else Severity.MEDIUM)


def _needs(survey: Survey) -> Array:
    """Without the ones that are expected to go round: docs, indexes, and a part naming what contains it."""
    index = survey.index
    edges = index.live_edges(ALL_TYPES & ~CONTAINS_BIT)
    sources, targets = _ends(index, edges)
    is_scanned = np.zeros(len(index.nodes.kind), np.bool_)
    is_scanned[index.positions(survey.nodes)] = True
    is_weak = index.edges.levels[edges] <= LEVEL[Strength.OPTIONAL]
    is_listing = is_weak & (index.edges.type_bits[edges] & _LISTING_TYPES > 0)
    is_own = index.nearest(sources, index.nodes.owns_files) == targets
    return edges[(sources != targets) & ~(is_scanned[sources] & (is_listing | is_own))]


def _ends(index: Index, edges: Array) -> tuple[Array, Array]:
    return index.edges.ends[2 * edges].astype(np.int32), index.edges.ends[2 * edges + 1].astype(np.int32)


def _looped(index: Index, edges: Array) -> tuple[Array, Array]:
    """Those of `edges` that lie on a cycle, and the number of each one's group."""
    sources, targets = _ends(index, edges)
    group = index.runnable(cycle_groups)(*index.runnable(sparse_rows)(len(index.nodes.kind), sources, targets))
    inside = group[sources] == group[targets]
    return edges[inside], group[sources[inside]]


def _weakest_cut(index: Index, edges: Array) -> list[int]:
    """Keeps dependencies, strongest first, unless they close a cycle. So none of the rest can be put back."""
    import rustworkx

    pairs = index.edges.ends.reshape(-1, 2)[edges].tolist()
    # Among equals, those from nodes that mostly need to nodes that are mostly needed go with the grain.
    lean = Counter(source for source, _ in pairs)
    lean.subtract(target for _, target in pairs)
    ranks, levels, weights = index.id_ranks, index.edges.levels, index.edges.weights
    keys = [
        (-levels.item(edge), -weights.item(edge), lean[target] - lean[source], ranks.item(source), ranks.item(target))
        for edge, (source, target) in zip(edges.tolist(), pairs, strict=True)
    ]
    kept = rustworkx.PyDiGraph(check_cycle=True)
    number = dict(zip(lean, kept.add_nodes_from(list(lean)), strict=True))
    cut = []
    for _, edge, (source, target) in sorted(zip(keys, edges.tolist(), pairs, strict=True)):
        try:
            kept.add_edge(number[source], number[target], None)
        except rustworkx.DAGWouldCycle:
            cut.append(edge)
    return cut[::-1]


def _finding(survey: Survey, edges: Array, severity: Severity) -> Finding:
    index = survey.index
    members = np.unique(index.edges.ends[2 * edges])
    ids = index.names(members[np.argsort(index.id_ranks[members])])
    if len(edges) <= _MOST_TO_CUT:
        cut = _weakest_cut(index, edges)
        fix = f"Drop or invert {'that dependency' if len(cut) == 1 else f'those {len(cut):,}'}, and no cycle is left."
    else:
        cut = edges[np.lexsort((index.edges.weights[edges], index.edges.levels[edges]))[:_MOST_SHOWN]].tolist()
        fix = f"Start with those, the weakest of its {len(edges):,} dependencies: too many to work out a whole cut."
    evidence, places = [], []
    for dependency in map(index.dependency, cut[:_MOST_SHOWN]):
        at = [place(reference) for reference in survey.links.get(dependency[:2], [])[:1]]
        source, target = map(survey.label, dependency[:2])
        evidence.append(f"{source} needs {target} ({dependency.strength.lower()}){''.join(f' at {p}' for p in at)}")
        places += at
    if len(cut) > _MOST_SHOWN:
        evidence.append(f"and {len(cut) - _MOST_SHOWN:,} more")
    names = [survey.label(id_) for id_ in ids]
    message = f"{counted(len(ids), 'node')} need each other: {listed(names, 4)}."
    location = places[0] if places else survey.location(ids[0])
    return Finding("cycle", severity, message, tuple(ids), location, tuple(evidence), fix, names[0])
