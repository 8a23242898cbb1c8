"""Each node's arcs as one run in a shared array: sparse rows that can be written to without being rebuilt.

Edge `e` has two arcs: `2e` leads to its source and `2e + 1` to its target, and `ends[arc]` is that node.
"""

from typing import NamedTuple

import numpy as np

from .walks import Array

# Unsigned, so that compiled walks need not check for negative indices.
SLOT = np.uint32


class Links(NamedTuple):
    first: Array  # By node, where its run starts in `runs`.
    runs: Array  # A run is its length, then its arcs. The empty one at 0 serves every node that has no arc.
    used: int

    def arcs(self, node: int) -> Array:
        start = self.first.item(node)
        return self.runs[start + 1 : start + 1 + self.runs.item(start)]


def no_links(size: int) -> Links:
    return Links(np.zeros(size, SLOT), np.zeros(1, SLOT), 1)


def with_arcs(links: Links, ends: Array, arcs: Array) -> Links:
    """Writes the changed nodes' runs anew behind all others, so `links` stays as it was."""
    owners = ends[arcs ^ 1]
    changed = np.unique(owners)
    old = arcs_of(links, changed)
    if links.used + len(changed) + len(old) + len(arcs) > len(links.runs):
        # Out of room: all runs move to a new array, which also leaves the outdated ones behind.
        old = arcs_of(links, np.flatnonzero(links.first))
        room = len(links.first) + len(old) + len(arcs)
        links = no_links(len(links.first))._replace(runs=np.zeros(room + room // 4 + 1024, SLOT))
    arcs, owners = np.concatenate([old, arcs]), np.concatenate([ends[old ^ 1], owners])
    order = np.argsort(owners, kind="stable")
    nodes, starts, lengths = np.unique(owners[order], return_index=True, return_counts=True)
    written = np.insert(arcs[order], starts, lengths)
    links.runs[links.used : links.used + len(written)] = written
    first = links.first.copy()
    first[nodes] = links.used + starts + np.arange(len(nodes))
    return Links(first, links.runs, links.used + len(written))


def arcs_of(links: Links, nodes: Array) -> Array:
    starts = links.first[nodes].astype(np.int64)
    lengths = links.runs[starts].astype(np.int64)
    return links.runs[np.repeat(starts + 1 - (np.cumsum(lengths) - lengths), lengths) + np.arange(lengths.sum())]
