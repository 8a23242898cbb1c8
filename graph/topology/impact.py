"""What a removal reaches, how hard, and by which chain. Only the rows asked for become Python objects."""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..model import Dependency, DependencyType, Effect, NodeKind
from .index import ALL_TYPES, KIND_CODE, TYPE_BIT, Index
from .walks import CONTAINS_BIT, Array, breadth_first, spread

EFFECT_LEVEL = {effect: 4 - rank for rank, effect in enumerate(Effect)}
_EFFECT_OF = {level: effect for effect, level in EFFECT_LEVEL.items()}
_UNLIMITED = 2**31 - 1


class Reached(NamedTuple):
    """One entry for each affected node."""

    nodes: Array
    levels: Array
    costs: Array
    depths: Array


class Affected(NamedTuple):
    id: str
    effect: Effect
    score: float
    depth: int
    badness: int  # Effect and score as one number that sorts worst first.


class Chain(NamedTuple):
    edges: list[int]  # From the dependent's end. `Index.dependency` turns each into a Dependency.
    length: int  # Before any cut.


class CapsuleImpact(NamedTuple):
    capsule: str | None  # None gathers the nodes that are in no capsule.
    counts: dict[Effect, int]


def _counts(by_level: Sequence[int]) -> dict[Effect, int]:
    return {effect: by_level[level] for effect, level in EFFECT_LEVEL.items()}


def _smallest(limit: int, major: Array, minor: Array) -> Array:
    """The indices of the `limit` smallest pairs, in order, without sorting the rest."""
    chosen = np.arange(len(major))
    if limit < len(major):
        bound = np.partition(major, limit)[limit]
        below, tied = np.flatnonzero(major < bound), np.flatnonzero(major == bound)
        room = limit - len(below)
        chosen = np.concatenate([below, tied[np.argpartition(minor[tied], room)[:room]]])
    return chosen[np.lexsort((minor[chosen], major[chosen]))]


class Impact:
    """The effect of removing `targets` and all they contain. With `reverse`, what they need instead."""

    def __init__(
        self,
        index: Index,
        targets: Iterable[str],
        types: Collection[DependencyType] | None = None,
        max_depth: int | None = None,
        *,
        reverse: bool = False,
    ) -> None:
        self.index = index
        self.targets = tuple(dict.fromkeys(targets))
        self.removed = index.with_contents(index.positions(self.targets))
        self.is_filtered = types is not None or max_depth is not None
        self.needs_scores = True  # A caller that wants only `counts` clears this, for a quicker walk.
        self._reverse = reverse
        self._links = index.needs if reverse else index.dependents
        self._types = ALL_TYPES if types is None else sum(TYPE_BIT[type_] for type_ in set(types))
        self._max_depth = _UNLIMITED if max_depth is None else max_depth

    def _spread(self, with_costs: bool) -> Reached:
        index, limits = self.index, (self._types, self._max_depth, with_costs)
        return Reached(*index.runnable(spread)(*index.arrays(self._links), index.edges.costs, self.removed, *limits))

    @cached_property
    def reached(self) -> Reached:
        return self._spread(with_costs=True)

    @cached_property
    def removed_ids(self) -> list[str]:
        return self.index.names(self.removed)

    @cached_property
    def counts(self) -> dict[Effect, int]:
        levels = (self.reached if self.needs_scores else self._spread(with_costs=False)).levels
        return {effect: int(np.count_nonzero(levels == level)) for effect, level in EFFECT_LEVEL.items()}

    def total(self, effect: Effect | None = None) -> int:
        return self.counts[effect] if effect else sum(self.counts.values())

    def affected(
        self,
        effect: Effect | None = None,
        limit: int | None = None,
        after: tuple[int, int, str] | None = None,
        among: Iterable[str] | None = None,
    ) -> list[Affected]:
        """Worst first. `after` is the badness, depth and id of the last row of the page before."""
        reached = self.reached
        if effect is not None:
            reached = _subset(reached, reached.levels == EFFECT_LEVEL[effect])
        if among is not None:
            reached = _subset(reached, np.isin(reached.nodes, self.index.positions(among)))
        # Rounded to nine places, so that floating-point noise does not reorder equal scores.
        badness = (4 - reached.levels.astype(np.int64)) << 60 | np.rint(reached.costs * 1e9).astype(np.int64)
        ties = reached.depths.astype(np.int64) << 32 | self.index.id_ranks[reached.nodes]
        if after is not None:
            position = self.index.position(after[2])
            # If that row's node has gone since, repeating its equals is better than skipping them.
            last = (after[1] << 32) + (-1 if position is None else self.index.id_ranks.item(position))
            later = (badness > after[0]) | ((badness == after[0]) & (ties > last))
            reached, badness, ties = _subset(reached, later), badness[later], ties[later]
        page = _smallest(len(badness) if limit is None else limit, badness, ties)
        return [
            Affected(self.index.ids[node], _EFFECT_OF[level], float(f"{math.exp(-cost):.12g}"), depth, bad)
            for node, level, cost, depth, bad in zip(*(c[page].tolist() for c in (*reached, badness)), strict=True)
        ]

    def chains(self, rows: Sequence[Affected], most: int = _UNLIMITED) -> list[Chain]:
        """For each row, the shortest chain that has its effect, cut to the `most` hops nearest that row's node."""
        index, ends = self.index, self.index.edges.ends
        found: dict[Effect, tuple[Array, Array, Array]] = {}
        for effect in {row.effect for row in rows}:
            wanted = index.positions(row.id for row in rows if row.effect is effect)
            filters = (self._types & ~CONTAINS_BIT, self._types, EFFECT_LEVEL[effect])
            found[effect] = index.runnable(breadth_first)(*index.arrays(self._links), self.removed, *filters, wanted)
        chains = []
        for row, node in zip(rows, index.positions(row.id for row in rows).tolist(), strict=True):
            (_, via, hops), edges = found[row.effect], []
            length = hops.item(node)
            for _ in range(min(length, most)):
                arc = via.item(node)
                edges.append(arc >> 1)
                node = ends.item(arc ^ 1)
            chains.append(Chain(edges[::-1] if self._reverse else edges, length))
        return chains

    def chain(self, row: Affected) -> list[Dependency]:
        return [self.index.dependency(edge) for edge in self.chains([row])[0].edges]

    def by_capsule(self) -> list[CapsuleImpact]:
        """Each affected node counted under itself if it is a capsule, else under its nearest one. Worst first."""
        index, reached = self.index, self.reached
        nearest = index.nearest(reached.nodes, index.nodes.kind == KIND_CODE[NodeKind.CAPSULE])
        capsules, groups = np.unique(nearest, return_inverse=True)
        table = np.bincount(groups * 5 + reached.levels, minlength=5 * len(capsules)).reshape(-1, 5)
        order = np.lexsort((index.id_ranks[capsules], *-table.T))
        return [
            CapsuleImpact(index.ids[capsule] if capsule >= 0 else None, _counts(counts))
            for capsule, counts in zip(capsules[order].tolist(), table[order].tolist(), strict=True)
        ]


def _subset(reached: Reached, keep: Array) -> Reached:
    return Reached(*(column[keep] for column in reached))
