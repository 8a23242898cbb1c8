"""An impact as a tree: each affected node hangs on the chain that gives it its effect.

Every affected node is in exactly one box, so the boxes add up to the impact's counts.
"""

from collections import deque

import numpy as np

from ..model import DependencyType, NodeKind
from ..topology.impact import Impact
from ..topology.index import KIND_CODE, LEVEL, NO_NODES
from ..topology.walks import CONTAINS_BIT, Array, breadth_first
from .model import Link, Picture
from .sketch import STRENGTH_OF, Sketch, climbed

# Unless all of the tree fits: the branches drawn at a node other than a target, and the columns that they may fill.
_BRANCHES, _DEPTH = 4, 3
_GROUPS = {4: "that break", 3: "that degrade", 2: "with a minor effect", 1: "for development only", 0: "behind it"}


def impact_tree(sketch: Sketch) -> Picture:
    impact = sketch.colour_by_impact()
    is_target, is_removed = sketch.marked(sketch.focus), sketch.marked(impact.removed)
    sketch.units = np.where(is_removed, climbed(sketch.index.nodes.parent, is_target), sketch.units)
    sketch.counted = is_removed | (sketch.levels >= LEVEL[sketch.request.min_strength])
    order, parents, levels = _unit_tree(sketch, impact)
    # What a filter on kinds hides is skipped over, and counted in a group.
    parents[order] = climbed(parents, sketch.of_wanted_kind)[parents[order]]
    is_file = sketch.index.nodes.kind[order] == KIND_CODE[NodeKind.FILE]
    order = order[np.lexsort((sketch.index.id_ranks[order], -_sizes(order, parents)[order], is_file, ~levels[order]))]
    _show_branches(sketch, order[sketch.of_wanted_kind[order]], parents, levels)
    is_shown = sketch.marked(list(sketch.shown))
    hidden = order[~is_shown[order]]
    _group(sketch, hidden, climbed(parents, is_shown)[hidden], levels[hidden])
    for unit in order[is_shown[order]].tolist():
        sketch.link_unless_direct(unit, parents.item(unit), levels.item(unit))
    return sketch.finished(lambda pair: parents.item(pair[0]) == pair[1])


def _unit_tree(sketch: Sketch, impact: Impact) -> tuple[Array, Array, Array]:
    """The affected units, each after its parent; and by unit, that parent and the worst effect."""
    index, found, next_hops = sketch.index, [NO_NODES], [NO_NODES]
    for level in range(4, LEVEL[sketch.request.min_strength] - 1, -1):
        wanted = np.flatnonzero(sketch.levels == level).astype(np.int32)
        if len(wanted):
            filters = (sketch.types & ~CONTAINS_BIT, sketch.types, level, wanted)
            nodes, via, _ = index.runnable(breadth_first)(*index.arrays(index.dependents), impact.removed, *filters)
            found.append(nodes[sketch.levels[nodes] == level])
            next_hops.append(index.edges.ends[via[found[-1]] ^ 1])
    nodes, hops = np.concatenate(found), np.concatenate(next_hops)
    # A unit goes by the first of its members, whose next hop came earlier and so lies outside it.
    first = np.sort(np.unique(sketch.units[nodes], return_index=True)[1])
    order = sketch.units[nodes[first]]
    parents, levels = np.full(sketch.size, -1, np.int32), np.zeros(sketch.size, np.uint8)
    parents[order], levels[order] = sketch.units[hops[first]], sketch.levels[nodes[first]]
    return order, parents, levels


def _sizes(order: Array, parents: Array) -> Array:
    sizes = [1] * len(parents)
    for unit, parent in zip(order[::-1].tolist(), parents[order[::-1]].tolist(), strict=True):
        sizes[parent] += sizes[unit]
    return np.array(sizes)


def _show_branches(sketch: Sketch, order: Array, parents: Array, levels: Array) -> None:
    """Nearest the targets first. `order` decides between the children of one parent."""
    sketch.show(sketch.focus)
    room, parent_of = sketch.request.limit, parents[order]
    all_fits = len(order) <= room
    # Many direct dependents fill both sides, and further columns would shrink the picture past reading.
    deepest = 1 if np.isin(parent_of, sketch.focus).sum() > room // 2 else _DEPTH
    queue = deque((unit, 0) for unit in sketch.shown)
    while queue:
        anchor, depth = queue.popleft()
        children, at_target = order[parent_of == anchor], anchor in sketch.focus
        share = max(1, sketch.request.limit // len(sketch.focus)) if at_target else _BRANCHES * (depth < deepest)
        count = len(children) if all_fits else min(room, share, len(children))
        room -= count
        chosen, rest = [children[:count]], children[count:]
        for level, what in _GROUPS.items():
            members = rest[levels[rest] * at_target == level]
            extra = sketch.brought_out(anchor, what)
            # A group of one leaf would take as much room as the leaf.
            chosen.append(members[: extra + (len(members) == extra + 1 and members[-1] not in parent_of)])
        units = np.concatenate(chosen)
        queue += [(unit, depth + 1) for unit in units[: len(units) - len(sketch.show(units))].tolist()]


def _group(sketch: Sketch, hidden: Array, anchors: Array, levels: Array) -> None:
    """At a target the rest is grouped by effect; further out, one group is enough."""
    keys = anchors.astype(np.int64) * 5 + 4 - levels * np.isin(anchors, sketch.focus)
    for key in np.unique(keys).tolist():
        anchor, chosen = key // 5, keys == key
        group = sketch.add_group(anchor, _GROUPS[4 - key % 5], hidden[chosen])
        strength, size = STRENGTH_OF[int(levels[chosen].max())], int(chosen.sum())
        sketch.add_link(Link(group, sketch.index.ids[anchor], DependencyType.TRANSITIVE, strength, size))
