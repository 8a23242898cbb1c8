"""Inner loops over sparse rows. As in `graph.walks`, the same code runs with and without numba."""

import numpy as np

from ..graph.topology.walks import Array

# One bit of a signed 64-bit word for each start that `count_reach` follows in the same pass.
LANES = 63


def sparse_rows(size: int, tails: Array, heads: Array) -> tuple[Array, Array]:
    """Node n's arcs lead to `heads[starts[n]:starts[n + 1]]`. Loops and repeats are dropped."""
    bounds = np.zeros(size + 2, np.int64)
    for tail in tails:
        bounds[tail + 2] += 1
    bounds = np.cumsum(bounds)
    grouped = np.empty(len(heads), np.int32)
    for arc in range(len(tails)):
        grouped[bounds[tails[arc] + 1]] = heads[arc]
        bounds[tails[arc] + 1] += 1
    starts, last_tail, kept = np.zeros(size + 1, np.int64), np.full(size, -1, np.int32), 0
    for node in range(size):
        for arc in range(bounds[node], bounds[node + 1]):
            head = grouped[arc]
            if head != node and last_tail[head] != node:
                last_tail[head], grouped[kept] = node, head
                kept += 1
        starts[node + 1] = kept
    return starts, grouped[:kept]


def cycle_groups(starts: Array, heads: Array) -> Array:
    """Each node's strongly connected group, by Tarjan's method. Arcs between groups lead to lower numbers."""
    size = len(starts) - 1
    group, found, low = np.full(size, -1, np.int32), np.zeros(size, np.int32), np.zeros(size, np.int32)
    path, waiting, cursor = np.empty(size, np.int32), np.empty(size, np.int32), starts[:size].copy()
    seen = groups = waiting_count = 0
    for root in range(size):
        depth = -1 if found[root] else 0
        path[0] = root
        while depth >= 0:
            node = path[depth]
            if not found[node]:
                seen += 1
                found[node] = low[node] = seen
                waiting[waiting_count] = node
                waiting_count += 1
            if cursor[node] < starts[node + 1]:
                head = heads[cursor[node]]
                if not found[head]:
                    depth += 1
                    path[depth] = head  # The arc is read again once `head` is done.
                    continue
                cursor[node] += 1
                if group[head] < 0:
                    low[node] = min(low[node], low[head])
                continue
            depth -= 1
            if low[node] == found[node]:
                while group[node] < 0:
                    waiting_count -= 1
                    group[waiting[waiting_count]] = groups
                groups += 1
    return group


def reachable(starts: Array, heads: Array, roots: Array) -> Array:
    """`roots` and the result hold one flag for each node."""
    reached, queue = roots.copy(), np.empty(len(roots), np.int32)
    first = np.flatnonzero(roots)
    count = len(first)
    queue[:count] = first
    while count:
        count -= 1
        node = queue[count]
        for arc in range(starts[node], starts[node + 1]):
            if not reached[heads[arc]]:
                reached[heads[arc]], queue[count] = True, heads[arc]
                count += 1
    return reached


def tighten(starts: Array, heads: Array, weights: Array, least: Array, most: Array) -> None:
    """Narrows the bounds on the weight that each node reaches. Every arc must lead to a lower number."""
    for node in range(len(weights)):
        if least[node] < most[node]:
            largest = total = 0
            for arc in range(starts[node], starts[node + 1]):
                largest = max(largest, least[heads[arc]])
                total += most[heads[arc]]
            least[node] = max(least[node], weights[node] + largest)
            most[node] = min(most[node], weights[node] + total)
    for node in range(len(weights) - 1, -1, -1):
        below = most[node] - weights[node]
        for arc in range(starts[node], starts[node + 1]):
            most[heads[arc]] = min(most[heads[arc]], below)


def count_reach(starts: Array, heads: Array, weights: Array, sources: Array) -> Array:
    """The weight that each of `sources` reaches. They are in rising order, and every arc leads to a lower number."""
    counts, reached_by = np.zeros(len(sources), np.int64), np.zeros(len(weights), np.int64)
    for first in range(0, len(sources), LANES):
        lanes = min(LANES, len(sources) - first)
        for lane in range(lanes):
            reached_by[sources[first + lane]] = 1 << lane
        # Word d holds binary digit d of every lane's count, so that one addition serves all lanes.
        digits = np.zeros(40, np.int64)
        run_mask = run_weight = 0  # Neighbours are mostly reached by the same lanes, and are then added as one.
        for node in range(sources[first + lanes - 1], -2, -1):
            mask = reached_by[node] if node >= 0 else -1
            if not mask:
                continue
            if mask != run_mask:
                carry = place = 0
                while run_weight or carry:
                    added, held = run_mask if run_weight & 1 else 0, digits[place]
                    digits[place] = held ^ added ^ carry
                    carry = (held & added) | (carry & (held ^ added))
                    run_weight >>= 1
                    place += 1
                run_mask = mask
            if node >= 0:
                reached_by[node] = 0
                run_weight += weights[node]
                for arc in range(starts[node], starts[node + 1]):
                    reached_by[heads[arc]] |= mask
        for place in range(len(digits)):
            if digits[place]:
                for lane in range(lanes):
                    counts[first + lane] += ((digits[place] >> lane) & 1) << place
    return counts


def subtree_sizes(parents: Array) -> Array:
    """For each node, how many nodes it contains, itself included."""
    sizes, unsettled = np.ones(len(parents), np.int64), np.zeros(len(parents), np.int32)
    for parent in parents:
        if parent >= 0:
            unsettled[parent] += 1
    for leaf in np.flatnonzero(unsettled == 0):
        node = leaf
        while parents[node] >= 0 and not unsettled[node]:
            sizes[parents[node]] += sizes[node]
            node = parents[node]
            unsettled[node] -= 1
    return sizes
