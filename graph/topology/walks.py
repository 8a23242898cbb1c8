"""The inner loops of the index. They are plain Python over arrays, so the same code runs with and without numba.

The arrays are those of `index.Edges` and `links.Links`.
"""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Walk = TypeVar("Walk", bound=Callable[..., Any])

# A level is 4 minus a strength's rank, so that higher is stronger and 0 can mean "not reached".
START_LEVEL = 5
CONTAINS_BIT = 1 << 6
# Sums of the same costs in another order differ by rounding, which must not count as an improvement.
_NOISE = 1e-12
_CACHED_NODES = 150_000  # A smaller graph stays in the processor's cache, whatever the order of reading.
_ONE = np.uint32(1)  # A plain 1 would make the shifted index signed.


@cache
def compiled(walk: Walk) -> Walk:
    import numba

    return cast(Walk, numba.njit(cache=True, nogil=True)(walk))


def spread(
    first: Array,
    runs: Array,
    ends: Array,
    type_bits: Array,
    levels: Array,
    costs: Array,
    starts: Array,
    types: int,
    max_depth: int,
    with_costs: bool,
) -> tuple[Array, Array, Array, Array]:
    """The nodes beyond `starts`, each with its best level, least cost and fewest hops over all chains.

    Round n settles the chains of n hops. That gives all three measures in one walk, and makes a depth limit exact.
    """
    size = len(first)
    level, queued = np.zeros(size, np.uint8), np.zeros(size, np.bool_)
    cost, offered_cost, offered_level = np.empty(size), np.empty(size), np.empty(size, np.uint8)
    reached, depth = np.empty(size + 1, np.int32), np.empty(size + 1, np.int32)
    frontier, upcoming = np.empty(size + 1, np.uint32), np.empty(size + 1, np.uint32)
    count, width, hops = 0, len(starts), 0
    for i in range(width):
        frontier[i] = starts[i]
        level[starts[i]] = START_LEVEL
        cost[starts[i]] = 0.0
    while width and hops < max_depth:
        hops += 1
        # What goes along with its parent does not affect that parent.
        allowed = types & ~CONTAINS_BIT if hops == 1 else types
        # Copied, or an improvement made in this round would travel a second hop within it.
        for i in range(width):
            node = frontier[i]
            queued[node] = False
            offered_level[i] = level[node]
            offered_cost[i] = cost[node] if with_costs else 0.0
        next_width = 0
        for i in range(width):
            start, own_level, own_cost = first[frontier[i]], offered_level[i], offered_cost[i]
            for arc in runs[start + 1 : start + 1 + runs[start]]:
                edge, node = arc >> _ONE, ends[arc]
                known, offer = level[node], min(own_level, levels[edge])
                is_cheaper = with_costs and (known == 0 or own_cost + costs[edge] < cost[node] - _NOISE)
                if not (offer > known or is_cheaper) or not type_bits[edge] & allowed:
                    continue
                level[node] = max(offer, known)
                if is_cheaper:
                    cost[node] = own_cost + costs[edge]
                # Written always and kept only if counted, because the processor cannot predict these two tests.
                reached[count], depth[count] = node, hops
                count += known == 0
                upcoming[next_width] = node
                next_width += (not queued[node]) & (first[node] != 0)
                queued[node] = True
        if size > _CACHED_NODES and next_width > size // 200:
            # In the order of positions, the next round reads the edges in sequence and not all over memory.
            upcoming[:next_width] = np.flatnonzero(queued & (first != 0))
        frontier, upcoming, width = upcoming, frontier, next_width
    nodes = reached[:count].copy()
    return nodes, level[nodes], cost[nodes] if with_costs else np.empty(0), depth[:count].copy()


def breadth_first(
    first: Array,
    runs: Array,
    ends: Array,
    type_bits: Array,
    levels: Array,
    starts: Array,
    first_types: int,
    types: int,
    min_level: int,
    wanted: Array,
) -> tuple[Array, Array, Array]:
    """The nodes in the order reached, `starts` first; and by node, the arc that reached it and its hops.

    It ends early once it has reached every node of `wanted`, if there are any.
    """
    size = len(first)
    unseen, sought, seen = 0, 1, 2
    mark, order, via = np.zeros(size, np.uint8), np.empty(size, np.int32), np.empty(size, np.int32)
    hops = np.empty(size, np.int32)
    mark[wanted] = sought
    mark[starts] = seen
    hops[starts] = 0
    count, done, missing = len(starts), 0, len(wanted) if len(wanted) else -1
    order[:count] = starts
    while done < count and missing != 0:
        allowed = first_types if done < len(starts) else types
        start = first[order[done]]
        done += 1
        for arc in runs[start + 1 : start + 1 + runs[start]]:
            node = ends[arc]
            if mark[node] != seen and type_bits[arc >> _ONE] & allowed and levels[arc >> _ONE] >= min_level:
                if mark[node] != unseen:
                    missing -= 1
                mark[node], via[node], order[count] = seen, arc, node
                hops[node] = hops[order[done - 1]] + 1
                count += 1
    return order[:count].copy(), via, hops
