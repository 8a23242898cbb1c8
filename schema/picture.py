"""A bounded part of the graph, as data and as SVG."""

from functools import cached_property
from typing import Any

import strawberry

from ..graph.errors import Code, ExciseError, StaleRevisionError
from ..graph.model import DependencyType, Effect, NodeKind, Strength
from ..graph.picture import model
from ..graph.picture.labels import Label, labels_of, note_of
from ..graph.picture.model import MAX_NODES, MORE_STEP, SubgraphView
from .context import Context
from .graph import Node, described, node_at, node_of
from .impact import EffectCounts, counts_of
from .paging import After, Connection, First, page

strawberry.enum(SubgraphView, description="The focus with its neighbours, its impact, or the map of all capsules.")


def _option(description: str) -> Any:
    return strawberry.field(description=description, default=None)


@strawberry.input(description="What a subgraph shows.")
class SubgraphInput:
    view: SubgraphView = SubgraphView.NEIGHBOURS
    focus: list[str] | None = _option("Refs. The map of the capsules takes none.")
    expand: list[str] | None = _option("Ids of drawn nodes whose neighbours are drawn too, in this order.")
    more: list[str] | None = _option(f"Ids of groups. Each mention brings out {MORE_STEP} more of its members.")
    fold_capsules: bool = strawberry.field(default=False, description="Fold each capsule that holds no other.")
    fold: list[str] | None = _option("Ids of nodes to draw as one with all that they contain.")
    unfold: list[str] | None = _option("Ids of capsules that `foldCapsules` leaves open.")
    kinds: list[NodeKind] | None = _option("Draw only these kinds, and the focus.")
    types: list[DependencyType] | None = _option("Follow only these types, at every hop.")
    min_strength: Strength = Strength.DEVELOPMENTAL
    max_depth: int | None = _option("Follow an impact for at most this many hops.")
    limit: int = strawberry.field(
        default=model.Request._field_defaults["limit"],
        description=f"About how many nodes to draw before the rest is grouped. At most {MAX_NODES}.",
    )
    all_edges: bool = strawberry.field(default=False, description="Every edge between drawn nodes, not only the main.")


@strawberry.type(description="A node with whatever is folded into it, or a group of nodes that there is no room for.")
class SubgraphNode:
    id: strawberry.ID = described("The node's id, or the group's.")
    title: str
    subtitle: str
    node: Node | None = described("Null for a group.")
    kind: NodeKind | None = described("Null for a group.")
    focus: bool
    effect: Effect | None = described("The worst that removing the focus does to any of its members.")
    counts: EffectCounts = described("Its members, by effect.")
    size: int = described("How many nodes it stands for. In an impact, only removed and affected ones count.")
    has_contents: bool = described("It contains other nodes, so it can be folded.")


@strawberry.type(description="`source` needs `target`. It may stand for several dependencies, and shows the strongest.")
class SubgraphEdge:
    id: strawberry.ID
    source: strawberry.ID
    target: strawberry.ID
    type: DependencyType
    strength: Strength
    size: int = described("How many dependencies it stands for; at a group, how many of its members.")


@strawberry.type(description="A part of the graph that is small enough to draw, however large the whole is.")
class Subgraph:
    context: strawberry.Private[Context]
    picture: strawberry.Private[model.Picture]

    @cached_property
    def _labels(self) -> dict[str, Label]:
        ids = [box.id for box in self.picture.boxes if not box.group]
        rows = self.context.workspace.nodes(ids)
        if len(rows) < len(ids):
            raise StaleRevisionError
        return labels_of(self.picture, rows)

    @strawberry.field(description="The focus first, and groups last.")
    def nodes(self) -> list[SubgraphNode]:
        self.context.spend(len(self.picture.boxes))
        parents = self.context.view.index.nodes.parent
        containers = set(self.context.view.index.names(parents[parents >= 0]))
        return [self._node(box, self._labels[box.id], box.id in containers) for box in self.picture.boxes]

    def _node(self, box: model.Box, label: Label, has_contents: bool) -> SubgraphNode:
        return SubgraphNode(
            id=strawberry.ID(box.id),
            title=label.title,
            subtitle=label.subtitle,
            node=label.node and node_of(self.context, label.node),
            kind=label.node and label.node.kind,
            focus=box.is_focus,
            effect=box.effect,
            counts=counts_of(dict.fromkeys(Effect, 0) | box.effects),
            size=len(box.members),
            has_contents=has_contents,
        )

    @strawberry.field(description="Both ends of each are among `nodes`.")
    def edges(self) -> list[SubgraphEdge]:
        self.context.spend(len(self.picture.links))
        return [
            SubgraphEdge(
                id=strawberry.ID(f"edge-{number}"),
                source=strawberry.ID(link.source),
                target=strawberry.ID(link.target),
                type=link.type,
                strength=link.strength,
                size=link.size,
            )
            for number, link in enumerate(self.picture.links)
        ]

    @strawberry.field(description="The nodes that one of `nodes` stands for, the most important first.")
    def members(self, id: strawberry.ID, first: First = 50, after: After = None) -> Connection[Node]:
        box = next((box for box in self.picture.boxes if box.id == id), None)
        if box is None:
            raise ExciseError(Code.NOT_FOUND, f"This subgraph has no node or group {id[:200]!r}.")
        ids = self.context.view.index.ids
        return page(self.context, box.members.tolist(), first, after, lambda at: node_at(self.context, ids[at]))

    @strawberry.field(description="What is grouped, folded or not drawn, in words. Empty if nothing is.")
    def note(self) -> str:
        return note_of(self.picture)

    @strawberry.field(description="The picture, laid out by Graphviz. A standalone one has its legend and note.")
    def svg(self, standalone: bool = True) -> str:
        from ..graph.picture.svg import draw_svg

        self.context.spend(10 * self.context.WALK_COST)
        return draw_svg(self.picture, self._labels, standalone=standalone)


@strawberry.type(description="A line of a file.")
class SourceLine:
    number: int
    text: str = described("Shortened, with secrets masked.")
