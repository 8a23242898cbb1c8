"""What needs the focus and what it needs, and the same for each node that was expanded."""

from typing import NamedTuple

import numpy as np

from ..model import DependencyType, Strength
from ..topology.index import LEVEL
from ..topology.walks import CONTAINS_BIT, Array
from .model import Link, Picture
from .sketch import STRENGTH_OF, Sketch

_CONTAINED = 0  # In place of a level, so that contents come after every dependency.


class _Side(NamedTuple):
    anchor: int
    incoming: bool

    def describe(self, level: int) -> str:
        if level == _CONTAINED:
            return "containers" if self.incoming else "contents"
        return f"{STRENGTH_OF[level].lower()} {'dependents' if self.incoming else 'dependencies'}"


def neighbourhood(sketch: Sketch) -> Picture:
    sketch.colour_by_impact()
    sketch.show(sketch.focus)
    expanded = sketch.units[sketch.index.positions(sketch.request.expand)].tolist()
    popularity = np.bincount(sketch.edges.targets, minlength=sketch.size)
    opened: set[int] = set()
    waiting: list[tuple[_Side, int, Array]] = []
    for anchor in dict.fromkeys([*sketch.focus.tolist(), *expanded]):
        if anchor not in sketch.shown:
            continue
        opened.add(anchor)
        room = max(1, sketch.request.limit // (2 * len(sketch.focus) if anchor in sketch.focus else 4))
        for side in (_Side(anchor, True), _Side(anchor, False)):
            waiting += _show_side(sketch, side, room, popularity)
    # Last, because a later expansion may have brought out some of the members.
    is_shown = sketch.marked(list(sketch.shown))
    for side, level, units in waiting:
        _group(sketch, side, level, units[~is_shown[units]])
    return sketch.finished(lambda pair: not opened.isdisjoint(pair))


def _show_side(sketch: Sketch, side: _Side, room: int, popularity: Array) -> list[tuple[_Side, int, Array]]:
    """Shows the strongest and most needed neighbours, and returns the others by strength."""
    edges = sketch.edges
    edges = edges.where(np.flatnonzero((edges.targets if side.incoming else edges.sources) == side.anchor))
    others = edges.sources if side.incoming else edges.targets
    levels = np.where(edges.type_bits == CONTAINS_BIT, _CONTAINED, edges.levels).astype(np.int8)
    order = np.lexsort((sketch.index.id_ranks[others], -popularity[others], -levels))
    order = order[np.sort(np.unique(others[order], return_index=True)[1])]
    order = order[(sketch.of_wanted_kind & ~sketch.marked(list(sketch.shown)))[others[order]]]
    others, levels = others[order], levels[order]
    waiting = []
    for level in np.unique(levels)[::-1].tolist():
        units = others[levels == level]
        count = min(room, len(units))
        room -= count
        count += sketch.brought_out(side.anchor, side.describe(level))
        count += len(units) == count + 1  # A group of one would take as much room as its member.
        sketch.show(units[:count])
        waiting.append((side, level, units))
    return waiting


def _group(sketch: Sketch, side: _Side, level: int, units: Array) -> None:
    if not len(units):
        return
    ends = sketch.add_group(side.anchor, side.describe(level), units), sketch.index.ids[side.anchor]
    source, target = ends if side.incoming else ends[::-1]
    type_ = DependencyType.CONTAINS if level == _CONTAINED else DependencyType.DIRECT
    sketch.add_link(Link(source, target, type_, STRENGTH_OF[level or LEVEL[Strength.IMPORTANT]], len(units)))
