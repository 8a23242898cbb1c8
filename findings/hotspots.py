"""The nodes whose removal breaks the most others, with exact counts.

Counting for every node takes quadratic time. So cycle groups are condensed, each group gets a lower and an upper bound
in linear time, and only the groups that could still make the ranking are counted, 63 to a pass.
"""

from typing import NamedTuple

import numpy as np

from ..graph.model import NodeKind, Strength
from ..graph.topology.index import ALL_TYPES, KIND_CODE, LEVEL, Index
from ..graph.topology.walks import CONTAINS_BIT, Array
from .walks import LANES, count_reach, cycle_groups, sparse_rows, subtree_sizes, tighten

_MOST_PER_ROUND = 64 * LANES


class Hotspot(NamedTuple):
    id: str
    breaks: int


class _Condensed(NamedTuple):
    """How breakage spreads between cycle groups."""

    starts: Array
    heads: Array
    weights: Array  # The nodes in each group.
    entries: Array  # By node, the group from which its removal spreads.
    removed: Array  # By node, how many nodes its removal takes. They are reached, but do not count as broken.


def hotspots(index: Index, first: int, kind: NodeKind | None = None) -> list[Hotspot]:
    """Most breaks first, then by id. Each count equals `Impact(index, [id]).counts[BREAKS]`."""
    nodes = index.live_nodes() if kind is None else np.flatnonzero(index.nodes.kind == KIND_CODE[kind])
    if not (first := min(first, len(nodes))):
        return []
    graph, size = _condense(index), len(index.nodes.kind)
    arcs = (graph.starts, graph.heads, graph.weights)
    least, most = np.zeros(len(graph.weights), np.int64), np.full(len(graph.weights), size, np.int64)
    np.maximum.at(least, graph.entries[nodes], graph.removed[nodes])
    batch = LANES
    while True:
        index.runnable(tighten)(*arcs, least, most)
        # The count and the place in the order of ids as one number, so that no two nodes tie.
        groups, offsets = graph.entries[nodes], graph.removed[nodes] * size + index.id_ranks[nodes]
        worst, best = least[groups] * size - offsets, most[groups] * size - offsets
        contends = best >= np.partition(worst, -first)[-first]
        nodes, groups, worst, best = nodes[contends], groups[contends], worst[contends], best[contends]
        if not len(unsure := np.flatnonzero(worst < best)):
            break
        if len(unsure) > batch:
            unsure = unsure[np.argpartition(best[unsure], -batch)[-batch:]]
        counted = np.unique(groups[unsure])
        least[counted] = most[counted] = index.runnable(count_reach)(*arcs, counted)
        batch = min(2 * batch, _MOST_PER_ROUND)
    ranked = nodes[np.argsort(-best)]
    return list(map(Hotspot, index.names(ranked), (least[graph.entries[ranked]] - graph.removed[ranked]).tolist()))


def _condense(index: Index) -> _Condensed:
    size, edges, count = len(index.nodes.kind), index.edges, index.edge_count
    breaking = np.flatnonzero(
        (edges.type_bits[:count] & (ALL_TYPES & ~CONTAINS_BIT) > 0) & (edges.levels[:count] == LEVEL[Strength.CRITICAL])
    )
    arcs = np.concatenate([2 * breaking, 2 * breaking[edges.bidirectional[breaking]] + 1])
    # Removing a container takes its contents, but breaking it does not: so its removal starts at a weightless stand-in.
    parents = np.where(index.nodes.kind > 0, index.nodes.parent, -1)
    children = np.flatnonzero(parents >= 0)
    containers = np.unique(parents[children])
    entries = np.arange(size, dtype=np.int32)
    entries[containers] = size + np.arange(len(containers))
    tails = np.concatenate([edges.ends[arcs ^ 1], entries[containers], entries[parents[children]]], dtype=np.int32)
    heads = np.concatenate([edges.ends[arcs], containers, entries[children]], dtype=np.int32)
    group = index.runnable(cycle_groups)(*index.runnable(sparse_rows)(size + len(containers), tails, heads))
    groups = int(group.max()) + 1
    return _Condensed(
        *index.runnable(sparse_rows)(groups, group[tails], group[heads]),
        np.bincount(group[:size], minlength=groups),
        group[entries],
        index.runnable(subtree_sizes)(parents),
    )
