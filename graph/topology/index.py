"""The topology in arrays. An Index never changes, so readers need no lock; a commit gives a new one cheaply."""

import copy
import math
import sys
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ..model import DEFAULT_WEIGHT, Dependency, DependencyType, Images, Node, NodeKind, Stage, Strength
from ..stores.port import Topology
from .links import SLOT, Links, arcs_of, no_links, with_arcs
from .walks import CONTAINS_BIT, Array, Walk, breadth_first, compiled

KIND_CODE = {kind: code for code, kind in enumerate(NodeKind, 1)}  # 0 is a node that has gone.
STAGE_CODE = {"": 0} | {stage: code for code, stage in enumerate(Stage, 1)}
TYPE_BIT = {type_: 1 << shift for shift, type_ in enumerate(DependencyType)}  # 0 is an edge that has gone.
LEVEL = {strength: 4 - rank for rank, strength in enumerate(Strength)}
ALL_TYPES = sum(TYPE_BIT.values())
NO_NODES = np.empty(0, np.int32)

_TYPE_OF = {bit: type_ for type_, bit in TYPE_BIT.items()}
_STRENGTH_OF = {level: strength for strength, level in LEVEL.items()}
_CONTAINMENT = (DependencyType.CONTAINS, "", Strength.IMPORTANT, DEFAULT_WEIGHT[Strength.IMPORTANT], False)
# Loading numba takes longer than walking this many edges without it.
_COMPILE_FROM_EDGES = 40_000


class Nodes(NamedTuple):
    kind: Array
    stage: Array
    core: Array
    owns_files: Array  # A skill or workflow: it and its own files count once when they break.
    parent: Array  # -1 for none.


class Edges(NamedTuple):
    """Dependencies, and a CONTAINS edge from each parent to each child."""

    ends: Array  # Source and target in turn.
    type_bits: Array
    levels: Array
    costs: Array  # -log(weight): sums of these neither underflow nor drift as products do.
    weights: Array
    origins: Array
    bidirectional: Array


def _codes(table: dict[Any, int], values: Sequence[Any], dtype: Any) -> Array:
    return np.fromiter(map(table.__getitem__, values), dtype, len(values))


def _grown(array: Array, size: int) -> Array:
    return np.concatenate([array, np.zeros(size - len(array), array.dtype)])


def _identities(edges: Edges, chosen: Array | slice) -> Array:
    """Source, target, type and origin as one comparable value. No two live edges share it."""
    columns = [edges.ends.reshape(-1, 2)[chosen], edges.type_bits[chosen], edges.origins[chosen]]
    return np.column_stack(columns).astype(np.uint32).view("S16").ravel()


def _arcs(edges: Edges, start: int, stop: int, side: int) -> Array:
    """The arcs of these edges that lead to their `side` end (0 source, 1 target), and back if they go both ways."""
    numbers = np.arange(start, stop, dtype=SLOT)
    return np.concatenate([2 * numbers + side, 2 * numbers[edges.bidirectional[start:stop]] + 1 - side])


class Index:
    """Nodes are known by position. `ids`, `edges` and the links' `runs` only grow, so successive indexes share them."""

    def __init__(self, parts: Iterable[Topology] = (), *, always_compile: bool = False) -> None:
        self.always_compile = always_compile
        self.doubts: dict[str, dict[str, str]] = {}  # target -> reference id -> source
        self._origins: dict[str, int] = {}
        node_columns: list[list[Any]] = [[] for _ in range(6)]
        edge_parts: list[Edges] = []
        for part in parts:
            ids, *repetitive, cores = part.nodes
            # Interned, or a million copies of "FILE" would be freed from between the ids and leave only holes.
            for column, values in zip(
                node_columns, (ids, *(map(sys.intern, c) for c in repetitive), cores), strict=True
            ):
                column.extend(values)
            if len(part.dependencies[0]):
                if not edge_parts:
                    edge_parts.append(self._load_nodes(node_columns))
                edge_parts.append(self._encode_edges(part.dependencies))
            for id_, source, target in zip(*part.doubts, strict=True):
                self.doubts.setdefault(target, {})[id_] = source
        self._load_edges(edge_parts or [self._load_nodes(node_columns)])

    def _load_nodes(self, columns: list[list[Any]]) -> Edges:
        ids, parents = columns[0], columns[3]
        self.ids: list[str] = sorted(ids)
        self._positions = dict(zip(self.ids, range(len(ids)), strict=True))
        self._sorted_count = len(ids)
        order = np.argsort(_codes(self._positions, ids, np.int32))
        self.nodes = Nodes(*(column[order] for column in self._encode_nodes(columns)))
        containment = self._encode_rows([(p, id_, *_CONTAINMENT) for id_, p in zip(ids, parents, strict=True) if p])
        for column in columns:
            column.clear()
        return containment

    def _load_edges(self, parts: list[Edges]) -> None:
        ends, *rest = (np.concatenate(column) for column in zip(*parts, strict=True))
        parts.clear()
        pairs = ends.reshape(-1, 2)
        order = np.argsort(pairs[:, 1].astype(np.int64) << 32 | pairs[:, 0], kind="stable")
        self.edges = Edges(pairs[order].ravel(), *(column[order] for column in rest))
        self.edge_count = self._sorted_edge_count = len(order)
        self.dependents = self.needs = no_links(len(self.ids))
        self._link_edges(0)

    def _link_edges(self, start: int) -> None:
        self.dependents, self.needs = (
            with_arcs(links, self.edges.ends, _arcs(self.edges, start, self.edge_count, side))
            for side, links in enumerate((self.dependents, self.needs))
        )

    def _encode_nodes(self, columns: Sequence[Sequence[Any]]) -> Nodes:
        _, kinds, subkinds, parents, stages, cores = columns
        kind = _codes(KIND_CODE, kinds, np.uint8)
        is_skill = np.fromiter((subkind == "skill" for subkind in subkinds), np.bool_, len(subkinds))
        parent = np.fromiter((self._positions[p] if p else -1 for p in parents), np.int32, len(parents))
        owns_files = is_skill | (kind == KIND_CODE[NodeKind.WORKFLOW])
        return Nodes(kind, _codes(STAGE_CODE, stages, np.uint8), np.array(cores, np.bool_), owns_files, parent)

    def _encode_edges(self, columns: Sequence[Sequence[Any]]) -> Edges:
        sources, targets, types, origins, strengths, weights, bidirectional = columns
        for origin in set(origins):
            self._origins.setdefault(origin, len(self._origins))
        ends = np.column_stack([_codes(self._positions, end, SLOT) for end in (sources, targets)]).ravel()
        weight = np.array(weights, np.float64)
        return Edges(
            ends,
            _codes(TYPE_BIT, types, np.uint8),
            _codes(LEVEL, strengths, np.uint8),
            np.abs(np.log(weight)),
            weight,
            _codes(self._origins, origins, np.int32),
            np.array(bidirectional, np.bool_),
        )

    def _encode_rows(self, rows: Sequence[tuple[Any, ...]]) -> Edges:
        return self._encode_edges(list(zip(*rows, strict=True)) or Topology().dependencies)

    def position(self, id_: str) -> int | None:
        found = self._positions.get(id_, math.inf)
        return int(found) if found < len(self.nodes.kind) and self.nodes.kind[int(found)] else None

    def __contains__(self, id_: str) -> bool:
        return self.position(id_) is not None

    def positions(self, ids: Iterable[str]) -> Array:
        """Without repeats, and without the ids that it does not hold."""
        return np.array([p for p in map(self.position, dict.fromkeys(ids)) if p is not None], np.int32)

    def names(self, positions: Array) -> list[str]:
        return [self.ids[position] for position in positions.tolist()]

    def live_nodes(self) -> Array:
        return np.flatnonzero(self.nodes.kind).astype(np.int32)

    def live_edges(self, types: int = ALL_TYPES) -> Array:
        return np.flatnonzero(self.edges.type_bits[: self.edge_count] & types)

    def dependency(self, edge: int) -> Dependency:
        """Without its facts, which only the store holds."""
        edges = self.edges
        return Dependency(
            self.ids[edges.ends.item(2 * edge)],
            self.ids[edges.ends.item(2 * edge + 1)],
            _TYPE_OF[edges.type_bits.item(edge)],
            list(self._origins)[edges.origins.item(edge)],
            _STRENGTH_OF[edges.levels.item(edge)],
            edges.weights.item(edge),
            edges.bidirectional.item(edge),
        )

    def edges_at(self, links: Links, position: int) -> Array:
        """The live edges in one node's list of `dependents` or `needs`."""
        edges = np.unique(links.arcs(position) >> 1)
        return edges[self.edges.type_bits[edges] > 0]

    def children(self, id_: str) -> list[str]:
        edges = self._own_edges(id_, incoming=False, types=CONTAINS_BIT)
        return sorted(self.names(self.edges.ends[2 * edges + 1]))

    def direct_edges(self, id_: str, *, incoming: bool) -> list[int]:
        """The dependencies on the node, or of it: strongest first, then by the id of the other end."""
        edges = self._own_edges(id_, incoming=incoming, types=ALL_TYPES & ~CONTAINS_BIT)
        others = self.edges.ends[2 * edges + (not incoming)]
        return edges[np.lexsort((self.id_ranks[others], -self.edges.levels[edges].astype(np.int8)))].tolist()

    def fan(self, id_: str) -> tuple[int, int]:
        """How many other nodes need it directly, and how many it needs."""
        own, (fan_in, fan_out) = (
            self.position(id_),
            (self._own_edges(id_, incoming=incoming, types=ALL_TYPES & ~CONTAINS_BIT) for incoming in (True, False)),
        )
        pairs = self.edges.ends.reshape(-1, 2)
        return len(set(pairs[fan_in].ravel().tolist()) - {own}), len(set(pairs[fan_out].ravel().tolist()) - {own})

    def _own_edges(self, id_: str, *, incoming: bool, types: int) -> Array:
        position = self.position(id_)
        if position is None:
            return NO_NODES
        edges = self.edges_at(self.dependents if incoming else self.needs, position)
        return edges[self.edges.type_bits[edges] & types > 0]

    def runnable(self, walk: Walk) -> Walk:
        return compiled(walk) if self.always_compile or self.edge_count >= _COMPILE_FROM_EDGES else walk

    def arrays(self, links: Links) -> tuple[Array, Array, Array, Array, Array]:
        """The leading arguments of every walk."""
        return links.first, links.runs, self.edges.ends, self.edges.type_bits, self.edges.levels

    def with_contents(self, positions: Array) -> Array:
        """These nodes first, then all that they contain."""
        walk = self.runnable(breadth_first)
        return walk(*self.arrays(self.needs), positions, CONTAINS_BIT, CONTAINS_BIT, 0, NO_NODES)[0]

    def nearest(self, positions: Array, matches: Array) -> Array:
        """For each node, itself or its nearest ancestor for which `matches` is true; -1 if there is none."""
        found = positions.astype(np.int32)
        climbing = np.flatnonzero(~matches[found])
        while len(climbing):
            found[climbing] = self.nodes.parent[found[climbing]]
            climbing = climbing[(found[climbing] >= 0) & ~matches[found[climbing]]]
        return found

    @cached_property
    def id_ranks(self) -> Array:
        """By position, the node's place in the order of ids."""
        size, base = len(self.nodes.kind), self._sorted_count
        added = sorted(range(base, size), key=self.ids.__getitem__)
        places = [bisect_left(self.ids, self.ids[position], hi=base) for position in added]
        ranks = np.empty(size, np.int32)
        ranks[np.insert(np.arange(base), np.array(places, np.intp), added)] = np.arange(size)
        return ranks

    @property
    def is_worn(self) -> bool:
        """So much was added since it was built that building it again pays."""
        added = self.edge_count - self._sorted_edge_count + len(self.nodes.kind) - self._sorted_count
        return added > 50_000 + self._sorted_edge_count // 2

    def what_if(self, images: Images) -> "Index":
        """The index as this change would leave it. It shares nothing that grows, so any number can be made."""
        fork = copy.copy(self)
        fork.ids = self.ids[: len(self.nodes.kind)]
        fork._positions = dict(zip(fork.ids, range(len(fork.ids)), strict=True))
        fork._origins = dict(self._origins)
        fork._reserve(self.edge_count)
        fork.dependents, fork.needs = (
            links._replace(runs=links.runs.copy()) for links in (self.dependents, self.needs)
        )
        return fork.successor(images)

    def successor(self, images: Images) -> "Index":
        """The index after a commit. Each index may have one successor, since both use the same spare room."""
        before, after = images
        new = copy.copy(self)
        old_parents = {node.id: node.parent for node in before.nodes}
        new_parents = {node.id: node.parent for node in after.nodes}
        if old_parents or new_parents:
            new._replace_nodes(before.nodes, after.nodes)
        old_edges = {d[:7] for d in before.dependencies} | {(p, n, *_CONTAINMENT) for n, p in old_parents.items() if p}
        new_edges = {d[:7] for d in after.dependencies} | {(p, n, *_CONTAINMENT) for n, p in new_parents.items() if p}
        new._drop_edges(old_edges - new_edges)
        new._add_edges(sorted(new_edges - old_edges))
        if before.references or after.references:
            new._replace_doubts(images)
        return new

    def _replace_nodes(self, before: list[Node], after: list[Node]) -> None:
        for node in after:
            if self._positions.setdefault(node.id, len(self.ids)) == len(self.ids):
                self.ids.append(node.id)
                self.__dict__.pop("id_ranks", None)
        size = len(self.ids)
        self.nodes = Nodes(*(_grown(column, size) for column in self.nodes))
        self.dependents, self.needs = (
            links._replace(first=_grown(links.first, size)) for links in (self.dependents, self.needs)
        )
        self.nodes.kind[_codes(self._positions, [node.id for node in before], np.int32)] = 0
        if after:
            columns = list(
                zip(*((n.id, n.kind, n.subkind, n.parent, n.stage or "", n.core) for n in after), strict=True)
            )
            positions = _codes(self._positions, columns[0], np.int32)
            for column, values in zip(self.nodes, self._encode_nodes(columns), strict=True):
                column[positions] = values

    def _drop_edges(self, rows: set[tuple[Any, ...]]) -> None:
        if not rows:
            return
        self.edges = self.edges._replace(type_bits=self.edges.type_bits.copy())
        wanted = self._encode_rows(list(rows))
        near = arcs_of(self.needs, np.unique(wanted.ends[::2])) >> 1
        self.edges.type_bits[near[np.isin(_identities(self.edges, near), _identities(wanted, slice(len(rows))))]] = 0

    def _add_edges(self, rows: list[tuple[Any, ...]]) -> None:
        if not rows:
            return
        start, stop = self.edge_count, self.edge_count + len(rows)
        if stop > len(self.edges.levels):
            self._reserve(stop + stop // 16 + 1024)
        added = self._encode_rows(rows)
        self.edges.ends[2 * start : 2 * stop] = added.ends
        for column, values in zip(self.edges[1:], added[1:], strict=True):
            column[start:stop] = values
        self.edge_count = stop
        self._link_edges(start)

    def _reserve(self, room: int) -> None:
        """Moves the edges into arrays of their own."""
        used = self.edge_count
        ends = _grown(self.edges.ends[: 2 * used], 2 * room)
        self.edges = Edges(ends, *(_grown(column[:used], room) for column in self.edges[1:]))

    def _replace_doubts(self, images: Images) -> None:
        old, new = ([(r.target, r) for r in side.references if r.target and r.is_doubt] for side in images)
        self.doubts = self.doubts | {target: dict(self.doubts.get(target, {})) for target in dict(old + new)}
        for target, reference in old:
            self.doubts[target].pop(reference.id, None)
        for target, reference in new:
            self.doubts[target][reference.id] = reference.source
