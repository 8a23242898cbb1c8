"""The inner loops of the index. They are plain Python over arrays, so the same code runs with and without numba.

Edge `e` has two arcs: `2e` leads to its source and `2e + 1` to its target, and `ends[arc]` is that node. A node's
arcs form a linked list through `first` and `following`. Lists are laid out in order when the index is built, so
walking one reads memory in sequence, and a later write only has to put an arc in front.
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


@cache
def compiled(walk: Walk) -> Walk:
    import numba

    return cast(Walk, numba.njit(cache=True, nogil=True)(walk))


def spread(
    first: Array,
    following: Array,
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
    reached, depth = np.empty(size, np.int32), np.empty(size, np.int32)
    frontier, upcoming = np.empty(size, np.int32), np.empty(size, np.int32)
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
            arc = first[frontier[i]]
            while arc >= 0:
                edge, node = arc >> 1, ends[arc]
                arc = following[arc]
                if not type_bits[edge] & allowed:
                    continue
                known, offer = level[node], min(offered_level[i], levels[edge])
                improved = offer > known
                if improved:
                    level[node] = offer
                if known == 0:
                    reached[count], depth[count] = node, hops
                    count += 1
                if with_costs and (known == 0 or offered_cost[i] + costs[edge] < cost[node] - _NOISE):
                    cost[node] = offered_cost[i] + costs[edge]
                    improved = True
                if improved and not queued[node]:
                    queued[node] = True
                    upcoming[next_width] = node
                    next_width += 1
        frontier, upcoming, width = upcoming, frontier, next_width
    nodes = reached[:count].copy()
    return nodes, level[nodes], cost[nodes] if with_costs else np.empty(0), depth[:count].copy()


def breadth_first(
    first: Array,
    following: Array,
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
        arc = first[order[done]]
        done += 1
        while arc >= 0 and missing != 0:
            node = ends[arc]
            if mark[node] != seen and type_bits[arc >> 1] & allowed and levels[arc >> 1] >= min_level:
                if mark[node] != unseen:
                    missing -= 1
                mark[node], via[node], order[count] = seen, arc, node
                hops[node] = hops[order[done - 1]] + 1
                count += 1
            arc = following[arc]
    return order[:count].copy(), via, hops


def arcs_of(first: Array, following: Array, node: int) -> Array:
    arcs, arc = [], first[node]
    while arc >= 0:
        arcs.append(arc)
        arc = following[arc]
    return np.array(arcs, np.int32)
