"""Gathers the facts about a removal. Counts come from the index's arrays; only a bounded number of rows is read."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ...graph.model import (
    Dependency,
    DependencyType,
    Effect,
    FileRole,
    Node,
    NodeKind,
    Reference,
    RiskLevel,
    Rows,
    Stage,
    Strength,
    UsageTotal,
)
from ...graph.topology.impact import EFFECT_LEVEL, Impact
from ...graph.topology.index import KIND_CODE, LEVEL, STAGE_CODE, TYPE_BIT
from ...graph.topology.risk import Risk, listed
from ...graph.topology.walks import CONTAINS_BIT, Array
from ...graph.workspace import View, Workspace
from ..owners import owners_of
from .records import UseStatus, UseSummary
from .use import feeds_are_alive, summarise_use

MOST_READ = 2000
_EFFECT_OF = {level: effect for effect, level in EFFECT_LEVEL.items()}


class Links(NamedTuple):
    """The dependencies that lead from outside into the removed set, as columns."""

    edges: Array
    dependents: Array
    levels: Array
    type_bits: Array


class Supplied(NamedTuple):
    """A fact that somebody supplied about a node that goes, breaks or degrades."""

    node: Node
    effect: Effect | None  # None for a removed node.
    value: Any

    @property
    def stops(self) -> bool:
        return self.effect is not Effect.DEGRADES

    @property
    def fate(self) -> str:
        return self.effect.lower() if self.effect else "is removed"


def label_of(node: Node) -> str:
    """A component by its name; a file by its path, as many files share a name."""
    return node.path if node.kind is NodeKind.FILE and node.path else node.name


class Survey:
    """Each fact is worked out when it is first asked for."""

    def __init__(
        self,
        workspace: Workspace,
        view: View,
        impact: Impact,
        references: Sequence[Reference],
        replacement: Node | None = None,
        most_read: int = MOST_READ,
    ) -> None:
        self.workspace, self.view, self.impact, self.index = workspace, view, impact, impact.index
        self.references, self.replacement, self.most_read = references, replacement, most_read

    @cached_property
    def risk(self) -> Risk:
        return self.workspace.risk(self.impact, self.view)

    @cached_property
    def is_removed(self) -> Array:
        """By position."""
        inside = np.zeros(len(self.index.nodes.kind), np.bool_)
        inside[self.impact.removed] = True
        return inside

    @cached_property
    def links(self) -> Links:
        edges, count = self.index.edges, self.index.edge_count
        inside = self.is_removed[edges.ends[: 2 * count]]
        crossing = np.flatnonzero(inside[0::2] != inside[1::2])
        backwards = inside[2 * crossing]
        keep = (edges.type_bits[crossing] & ~np.uint8(CONTAINS_BIT) > 0) & (~backwards | edges.bidirectional[crossing])
        found = crossing[keep]
        dependents = edges.ends[2 * found + backwards[keep]].astype(np.int32)
        return Links(found, dependents, edges.levels[found], edges.type_bits[found])

    def dependents(self, weakest: Strength = Strength.DEVELOPMENTAL, type_: DependencyType | None = None) -> Array:
        """The direct dependents, through a dependency of at least this strength."""
        links = self.links
        keep = links.levels >= LEVEL[weakest]
        return np.unique(links.dependents[keep & (links.type_bits == TYPE_BIT[type_]) if type_ else keep])

    @cached_property
    def dependencies(self) -> dict[int, Dependency]:
        """The strongest `links` with their facts, by their places in `links`."""
        links, workspace = self.links, self.workspace
        order = np.lexsort((self.index.id_ranks[links.dependents], -links.levels.astype(np.int8)))[: self.most_read]
        wanted = {link: self.index.dependency(links.edges.item(link)) for link in order.tolist()}
        found = workspace.store.stored(workspace.name, Rows(dependencies=list(wanted.values()))).dependencies
        stored = {row.key: row for row in found}
        return {link: stored.get(row.key, row) for link, row in wanted.items()}

    def hit(self, effect: Effect, among: Array | None = None) -> Array:
        """The nodes with this effect, of those for which `among` is true."""
        reached = self.impact.reached
        nodes = reached.nodes[reached.levels == EFFECT_LEVEL[effect]]
        return nodes if among is None else nodes[among[nodes]]

    def is_kind(self, kind: NodeKind) -> Array:
        return self.index.nodes.kind == KIND_CODE[kind]

    @cached_property
    def fan_in(self) -> Array:
        """By position, how many edges lead to the node. Of many equals, those that most others need are named."""
        edges, count = self.index.edges, self.index.edge_count
        needed = edges.ends[1 : 2 * count : 2][edges.type_bits[:count] & ~np.uint8(CONTAINS_BIT) > 0]
        return np.bincount(needed, minlength=len(self.index.nodes.kind))

    @cached_property
    def effects(self) -> dict[str, Effect]:
        """Of the affected nodes that are read: direct dependents first, then the worst, components before files."""
        reached = self.impact.reached
        order = (reached.depths > 1).astype(np.int64) << 3 | (4 - reached.levels.astype(np.int64))
        order = order << 1 | self.is_kind(NodeKind.FILE)[reached.nodes]
        order = (order << 16) - np.minimum(self.fan_in[reached.nodes], 2**16 - 1)
        order = order << 32 | self.index.id_ranks[reached.nodes]
        chosen = np.argpartition(order, min(self.most_read, len(order) - 1))[: self.most_read]
        chosen = chosen[np.argsort(order[chosen])]
        levels = reached.levels[chosen].tolist()
        return {
            id_: _EFFECT_OF[level] for id_, level in zip(self.index.names(reached.nodes[chosen]), levels, strict=True)
        }

    @cached_property
    def _removed_read(self) -> list[str]:
        removed = self.impact.removed
        later = self.is_kind(NodeKind.FILE)[removed]
        later[: len(self.impact.targets)] = False
        return self.index.names(removed[np.argsort(later, kind="stable")[: self.most_read]])

    @cached_property
    def rows(self) -> dict[str, Node]:
        return self.workspace.nodes([*self._removed_read, *self.effects])

    @cached_property
    def removed(self) -> list[Node]:
        """Those that are read: the targets, then components, then files."""
        return [self.rows[id_] for id_ in self._removed_read if id_ in self.rows]

    @cached_property
    def targets(self) -> list[Node]:
        return [self.rows[id_] for id_ in self.impact.targets if id_ in self.rows]

    @cached_property
    def owners(self) -> dict[str, tuple[str, ...]]:
        return owners_of(self.workspace, self.view, self.rows.values())

    @cached_property
    def unowned(self) -> int:
        return sum(not self.owners.get(id_) for id_ in self.effects)

    @cached_property
    def data_assets(self) -> list[Node]:
        return [node for node in self.removed if node.kind is NodeKind.RESOURCE and node.subkind != "endpoint"]

    @cached_property
    def live_references(self) -> list[Reference]:
        """All but history and lists of retired names, which stay true."""
        return [r for r in self.references if r.role not in (FileRole.HISTORY, FileRole.TOMBSTONE)]

    @property
    def is_deployed(self) -> bool:
        return bool((self.index.nodes.stage[self.impact.removed] == STAGE_CODE[Stage.DEPLOYED]).any())

    @cached_property
    def reasons_for_notice(self) -> list[str]:
        """Why it should be retired over time and not at once."""
        reasons = {
            "it is deployed": self.is_deployed,
            "it is in use": self.usage.status is UseStatus.USED,
            "the risk is critical": self.risk.level is RiskLevel.CRITICAL,
        }
        return [reason for reason, holds in reasons.items() if holds]

    @cached_property
    def _harmed_with_facts(self) -> list[tuple[Node, Effect | None]]:
        fates = dict.fromkeys(self._removed_read) | self.effects
        harmed = (id_ for id_, fate in fates.items() if fate in (None, Effect.BREAKS, Effect.DEGRADES))
        return [(node, fates[id_]) for id_ in harmed if (node := self.rows.get(id_)) and node.facts]

    def supplied(self, fact: str) -> list[Supplied]:
        return [Supplied(node, fate, node.facts[fact]) for node, fate in self._harmed_with_facts if fact in node.facts]

    @cached_property
    def alternative_refs(self) -> list[str]:
        """As people wrote them, on the targets, on their features and on the dependencies."""
        refs = [
            ref for row in (*self.targets, *self.dependencies.values()) for ref in row.facts.get("alternatives", ())
        ]
        refs += [feature.get("alternative") for node in self.targets for feature in node.facts.get("features", ())]
        return list(dict.fromkeys(filter(None, refs)))

    @cached_property
    def totals(self) -> list[UsageTotal]:
        if not self.view.head.usage_stamp:
            return []
        return self.workspace.store.usage(self.workspace.name, self.impact.removed_ids)

    @cached_property
    def recent_totals(self) -> list[UsageTotal]:
        first_day = self.workspace.first_recent_day()
        return [total for total in self.totals if total.day >= first_day]

    @cached_property
    def downstream_totals(self) -> list[UsageTotal]:
        """The recent use of the nodes that break or degrade."""
        workspace, reached = self.workspace, self.impact.reached
        used = self.index.positions(workspace.recent_uses(self.view))
        hurt = used[np.isin(used, reached.nodes[reached.levels >= EFFECT_LEVEL[Effect.DEGRADES]])]
        if not len(hurt):
            return []
        return workspace.store.usage(workspace.name, self.index.names(hurt), workspace.first_recent_day())

    @cached_property
    def feeds_are_alive(self) -> bool:
        return feeds_are_alive(self.workspace)

    @cached_property
    def usage(self) -> UseSummary:
        return summarise_use(self.workspace, self.view, self.impact.targets, self.totals, self.feeds_are_alive)

    @property
    def unread(self) -> int:
        """How many removed or affected nodes were only counted."""
        return len(self.impact.removed) - len(self._removed_read) + len(self.impact.reached.nodes) - len(self.effects)

    def label(self, id_: str) -> str:
        return label_of(self.rows[id_]) if id_ in self.rows else id_

    def some(self, positions: Array, most: int = 3) -> str:
        """Names a few of these nodes, preferring those that were read."""
        read = self._read_positions[np.isin(self._read_positions, positions)][:most]
        shown = [self.label(id_) for id_ in self.index.names(read if len(read) else positions[:most])]
        return listed(shown, most) + (
            f" and {len(positions) - len(shown):,} more" if len(positions) > len(shown) else ""
        )

    @cached_property
    def _read_positions(self) -> Array:
        return self.index.positions([*self._removed_read, *self.effects])
