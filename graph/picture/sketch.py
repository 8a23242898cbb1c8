"""A picture while its view fills it. Folding turns nodes into units: a capsule with all it contains, or one node."""

import hashlib
from collections import Counter
from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model import DependencyType, NodeKind
from ..topology.impact import EFFECT_LEVEL, Impact
from ..topology.index import ALL_TYPES, KIND_CODE, LEVEL, TYPE_BIT, Index
from ..topology.walks import CONTAINS_BIT, Array
from .model import MAX_LINKS, MAX_NODES, MORE_STEP, Box, Link, Picture, Request

STRENGTH_OF = {level: strength for strength, level in LEVEL.items()}
_TYPE_OF = {bit: type_ for type_, bit in TYPE_BIT.items()}

Pair = tuple[int, int]


class UnitEdges(NamedTuple):
    sources: Array
    targets: Array
    levels: Array
    type_bits: Array

    def where(self, keep: Array) -> "UnitEdges":
        return UnitEdges(*(column[keep] for column in self))


def climbed(parents: Array, stops: Array) -> Array:
    """For each node of a forest, itself or its nearest ancestor that `stops`; its root if none does."""
    above = np.where(stops | (parents < 0), np.arange(len(parents), dtype=np.int32), parents)
    while not np.array_equal(higher := above[above], above):
        above = higher
    return above


class Sketch:
    def __init__(self, index: Index, request: Request) -> None:
        self.index, self.request = index, request
        self.size = len(index.nodes.kind)
        self.focus = index.positions(request.focus)
        self.is_capsule = index.nodes.kind == KIND_CODE[NodeKind.CAPSULE]
        self.units = self._folded_units()
        self.counted = index.nodes.kind > 0  # The nodes that a box counts as its members.
        self.levels = np.zeros(self.size, np.uint8)  # The effect on each node.
        self.shown: dict[int, None] = {}  # Units, as an ordered set.
        self._more = Counter(request.more)
        self._groups: list[Box] = []
        self._group_links: list[Link] = []

    def marked(self, positions: Array | list[int]) -> Array:
        marks = np.zeros(self.size, np.bool_)
        marks[positions] = True
        return marks

    def _folded_units(self) -> Array:
        index, request, parents = self.index, self.request, self.index.nodes.parent
        # A capsule that holds other capsules stays open, or a repository's own package would swallow the picture.
        folds = self.is_capsule & request.fold_capsules & ~self._ancestors(np.flatnonzero(self.is_capsule))
        folds[index.positions(request.fold)] = True
        folds[index.positions(request.unfold)] = False
        folds &= ~self._ancestors(self.focus)
        units = np.arange(self.size, dtype=np.int32)
        if folds.any():
            outermost = folds & ~((parents >= 0) & folds[climbed(parents, folds)[parents]])
            tops = climbed(parents, outermost)
            units = np.where(outermost[tops], tops, units)
        return units

    def _ancestors(self, positions: Array) -> Array:
        marks = self.marked([])
        while len(positions):
            positions = self.index.nodes.parent[positions]
            positions = np.unique(positions[(positions >= 0) & ~marks[positions]])
            marks[positions] = True
        return marks

    def colour_by_impact(self) -> Impact:
        impact = Impact(self.index, self.request.focus, self.request.types, self.request.max_depth)
        self.levels[impact.reached.nodes] = impact.reached.levels
        return impact

    @cached_property
    def types(self) -> int:
        wanted = self.request.types
        return ALL_TYPES if wanted is None else sum(TYPE_BIT[type_] for type_ in set(wanted))

    @cached_property
    def of_wanted_kind(self) -> Array:
        kinds = NodeKind if self.request.kinds is None else self.request.kinds
        return np.isin(self.index.nodes.kind, [KIND_CODE[kind] for kind in kinds]) | self.marked(self.focus)

    @cached_property
    def edges(self) -> UnitEdges:
        """Those that pass the filters and join two units. One that goes both ways is here twice."""
        all_edges, live = self.index.edges, self.index.live_edges(self.types)
        live = live[all_edges.levels[live] >= LEVEL[self.request.min_strength]]
        arcs = np.concatenate([2 * live, 2 * live[all_edges.bidirectional[live]] + 1])
        sources, targets = self.units[all_edges.ends[arcs]], self.units[all_edges.ends[arcs ^ 1]]
        edges = UnitEdges(sources, targets, all_edges.levels[arcs >> 1], all_edges.type_bits[arcs >> 1])
        return edges.where(sources != targets)

    def show(self, units: Array) -> Array:
        """Returns those that there is no room for."""
        room = max(0, MAX_NODES - len(self.shown))
        self.shown |= dict.fromkeys(units[:room].tolist())
        return units[room:]

    def group_id(self, anchor: int | None, what: str) -> str:
        """The same in every picture that has this group, so that `more` can name it."""
        name = "" if anchor is None else self.index.ids[anchor]
        return "group-" + hashlib.sha256(f"{what}\n{name}".encode()).hexdigest()[:10]

    def brought_out(self, anchor: int | None, what: str) -> int:
        return MORE_STEP * self._more[self.group_id(anchor, what)]

    def add_group(self, anchor: int | None, what: str, units: Array) -> str:
        """`units` are in the order of their importance."""
        places = np.full(self.size, -1, np.int32)
        places[units] = np.arange(len(units))
        members = np.flatnonzero((places[self.units] >= 0) & self.counted)
        members = members[np.argsort(places[self.units[members]], kind="stable")]
        self._groups.append(self._box(self.group_id(anchor, what), members)._replace(group=what))
        return self._groups[-1].id

    def add_link(self, link: Link) -> None:
        self._group_links.append(link)

    def _box(self, id_: str, members: Array) -> Box:
        by_level = np.bincount(self.levels[members], minlength=5).tolist()
        return Box(id_, members, {effect: by_level[level] for effect, level in EFFECT_LEVEL.items() if by_level[level]})

    @cached_property
    def links_between_shown(self) -> dict[Pair, Link]:
        """Read it only once every unit is shown."""
        is_shown = self.marked(list(self.shown))
        edges = self.edges.where(is_shown[self.edges.sources] & is_shown[self.edges.targets])
        edges = edges.where(np.lexsort((edges.type_bits, ~edges.levels, edges.type_bits == CONTAINS_BIT)))
        pairs = edges.sources.astype(np.int64) << 32 | edges.targets
        _, strongest, sizes = np.unique(pairs, return_index=True, return_counts=True)
        ids = self.index.ids
        return {
            (source, target): Link(ids[source], ids[target], _TYPE_OF[bit], STRENGTH_OF[level], size)
            for source, target, level, bit, size in zip(
                *(c.tolist() for c in (*edges.where(strongest), sizes)), strict=True
            )
        }

    def link_unless_direct(self, source: int, target: int, level: int) -> None:
        """Stands for a chain whose middle a filter hides."""
        if (source, target) not in self.links_between_shown:
            ids = self.index.ids
            self.add_link(Link(ids[source], ids[target], DependencyType.TRANSITIVE, STRENGTH_OF[level]))

    def finished(self, is_main: Callable[[Pair], bool]) -> Picture:
        inside = np.flatnonzero(self.marked(list(self.shown))[self.units] & self.counted)
        inside = inside[np.lexsort((~self.levels[inside], self.units[inside] != inside))]
        owners, focus = self.units[inside], set(self.focus.tolist())
        boxes = [
            self._box(self.index.ids[unit], inside[owners == unit])._replace(is_focus=unit in focus)
            for unit in self.shown
        ]
        links = [link._replace(is_main=is_main(pair)) for pair, link in self.links_between_shown.items()]
        links = sorted(links + self._group_links, key=lambda link: not link.is_main)
        drawn = [link for link in links if link.is_main or self.request.all_links][:MAX_LINKS]
        return Picture(self.request.view, boxes + self._groups, drawn, len(links) - len(drawn))
