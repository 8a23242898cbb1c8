"""Nodes, dependencies and references. Build them with `node_at`, `node_of`, `dependency_of` and `reference_of`."""

from collections.abc import Collection, Mapping
from datetime import datetime
from typing import TYPE_CHECKING, Annotated, Any

import strawberry

from ..graph import facts, model
from ..graph.errors import StaleRevisionError
from ..graph.model import Confidence, DependencyType, FileRole, NodeKind, Outcome, Stage, State, Strength
from ..graph.stores.port import NodeFilter
from ..graph.workspace import Workspace
from .context import Context, grouped
from .facts import DependencyFacts, NodeFacts, shown_facts
from .lifecycle.usage import Usage, usage_at
from .paging import After, Connection, First, keyset_page, page, page_size, read_cursor

if TYPE_CHECKING:
    from .lifecycle.deprecation import Deprecation


def moment(stored: str | None) -> datetime | None:
    return datetime.fromisoformat(stored) if stored else None


def described(description: str) -> Any:
    return strawberry.field(description=description)


@strawberry.type(description="An agent, capsule, file, workflow or resource.")
class Node:
    context: strawberry.Private[Context]
    row: strawberry.Private[model.Node]
    id: strawberry.ID = described("For a scanned node `repository:path`, with `#fragment` if it is inside a file.")
    kind: NodeKind
    subkind: str | None = described("What its own ecosystem calls it: skill, plugin, command, table...")
    name: str
    aliases: list[str] = described("Other names that it goes by.")
    repository: str | None
    path: str | None = described("The defining file, relative to its repository, with forward slashes.")
    stage: Stage | None
    state: State
    core: bool = described("A core node cannot be removed for good.")
    owner: str | None
    origin: str = described("The source that created it: `api`, `usage`, `repository:NAME` or `import:NAME`.")
    entry_point: bool = described("A host finds it by convention, or the repository declares it.")

    @strawberry.field(description="The node that contains it.")
    def parent(self) -> "Node | None":
        return node_at(self.context, self.row.parent) if self.row.parent else None

    @strawberry.field(description="When Excise first stored it.")
    def created_at(self) -> datetime | None:
        return moment(self.row.created)

    @strawberry.field(description="What people have said about it.")
    def facts(self) -> NodeFacts:
        return shown_facts(facts.NodeFacts, self.row.facts)

    @strawberry.field(description="How much it is used, as far as usage has been reported.")
    def usage(self) -> Usage:
        return usage_at(self.context, self.id)

    @strawberry.field(description="Its running or paused deprecation.")
    def deprecation(self) -> Annotated["Deprecation", strawberry.lazy(".lifecycle.deprecation")] | None:
        from .lifecycle.deprecation import deprecation_at

        return deprecation_at(self.context, self.id)

    @strawberry.field(description="The nodes whose parent it is, by id.")
    def children(self, first: First = 50, after: After = None) -> Connection["Node"]:
        index = self.context.view.index
        return page(self.context, index.children(self.id), first, after, lambda id_: node_at(self.context, id_))

    @strawberry.field(description="What it needs directly, strongest first.")
    def dependencies(self, first: First = 50, after: After = None) -> Connection["Dependency"]:
        return _neighbours(self, "dependencies", first, after)

    @strawberry.field(description="What needs it directly, strongest first.")
    def dependents(self, first: First = 50, after: After = None) -> Connection["Dependency"]:
        return _neighbours(self, "dependents", first, after)

    @strawberry.field(description="How many other nodes need it directly.")
    def fan_in(self) -> int:
        return self.context.view.index.fan(self.id)[0]

    @strawberry.field(description="How many other nodes it needs directly.")
    def fan_out(self) -> int:
        return self.context.view.index.fan(self.id)[1]

    @strawberry.field(description="fanOut / (fanIn + fanOut): 0 if it needs nothing, 1 if nothing needs it.")
    def instability(self) -> float:
        fan_in, fan_out = self.context.view.index.fan(self.id)
        return fan_out / (fan_in + fan_out) if fan_out else 0.0


class _LazyNode(Node):
    """Fetches its row, along with all others wanted so far, only if a field needs more than the id.

    Fields are plain attributes because Strawberry resolves those several times faster than methods.
    """

    def __init__(self, context: Context, id_: str) -> None:
        self.context, self.id = context, strawberry.ID(id_)

    def __getattr__(self, name: str) -> Any:
        if name != "row":
            return getattr(self.row, name)
        row = self.context.nodes.get(self.id)
        if row is None:
            raise StaleRevisionError
        if row.state is not State.ACTIVE:
            from .lifecycle.deprecation import deprecation_warning

            self.context.warnings[deprecation_warning(self.context, row)] = None
        if row.parent:
            self.context.nodes.wanted.add(row.parent)
        self.row = row
        return row


def node_at(context: Context, id_: str) -> Node:
    context.nodes.wanted.add(id_)
    context.node_ids.add(id_)
    return _LazyNode(context, id_)


def node_of(context: Context, row: model.Node) -> Node:
    """For a row in hand, which may be that of a node that no longer exists."""
    context.nodes.prime(row.id, row)
    return node_at(context, row.id)


def search_nodes(context: Context, where: NodeFilter, first: int, after: str | None) -> Connection[Node]:
    store, name = context.workspace.store, context.workspace.name
    (last,) = read_cursor(after, str) or ("",)
    rows = store.search(name, where, last, page_size(context, first) + 1)
    return keyset_page(
        context,
        rows,
        first,
        lambda row: (row.id,),
        lambda shown: [node_of(context, row) for row in shown],
        lambda: store.count(name, where),
    )


def _neighbours(node: Node, side: str, first: int, after: str | None) -> Connection["Dependency"]:
    context = node.context
    index = context.view.index
    edges = index.direct_edges(node.id, incoming=side == "dependents")
    return page(context, edges, first, after, lambda edge: dependency_of(context, index.dependency(edge)))


@strawberry.type(description="A place in a file that names a node.")
class Reference:
    id: strawberry.ID
    source: Node = described("The node whose text holds it.")
    target: Node
    repository: str
    path: str
    line: int
    column: int = described("Characters from the start of the line, from 0.")
    text: str = described("The line, shortened, with secrets masked.")
    severity: Strength
    confidence: Confidence
    type: DependencyType
    role: FileRole
    form: str = described("How it is written.")
    rule: str = described("The rule that resolved it.")
    outcome: Outcome


def reference_of(context: Context, row: model.Reference) -> Reference:
    """For a reference that has a target."""
    fields = row._asdict()
    fields.update(source=node_at(context, row.source), target=node_at(context, row.target or ""))
    del fields["origin"], fields["token"]
    return Reference(**fields)


def _stored_dependencies(workspace: Workspace, rows: Collection[tuple[Any, ...]]) -> Mapping[Any, model.Dependency]:
    like = model.Rows(dependencies=[model.Dependency(*key) for key in rows])
    return {d.key: d for d in workspace.store.stored(workspace.name, like).dependencies}


def _references_by_source(workspace: Workspace, sources: Collection[str]) -> Mapping[str, list[model.Reference]]:
    found = sorted(workspace.store.references_from(workspace.name, sources), key=lambda r: (r.line, r.column))
    return grouped(found, lambda reference: reference.source)


@strawberry.type(description="`source` needs `target`.")
class Dependency:
    source: Node
    target: Node
    type: DependencyType
    strength: Strength
    weight: float = described("Above 0 and at most 1.")
    bidirectional: bool = described("Each end needs the other.")
    origin: str = described("The source that asserts it; empty for CONTAINS.")

    def _stored(self) -> model.Dependency | None:
        key = (self.source.id, self.target.id, self.type, self.origin)
        return self.source.context.loader(_stored_dependencies).get(key)

    @strawberry.field(description="Its target has been softly removed.")
    def orphaned(self) -> bool:
        return self.target.state is State.SOFT_REMOVED

    @strawberry.field(description="When Excise first stored it, unless somebody gave another time.")
    def created_at(self) -> datetime | None:
        return moment(stored.created) if (stored := self._stored()) else None

    @strawberry.field(description="What people or usage data have said about it.")
    def facts(self) -> DependencyFacts:
        return shown_facts(facts.DependencyFacts, stored.facts if (stored := self._stored()) else {})

    @strawberry.field(description="Where the source's text names the target.")
    def references(self, first: First = 50, after: After = None) -> Connection[Reference]:
        context = self.source.context
        held = context.loader(_references_by_source).get(self.source.id) or []
        rows = [r for r in held if (r.target, r.type, r.origin) == (self.target.id, self.type, self.origin)]
        return page(context, rows, first, after, lambda row: reference_of(context, row))


def dependency_of(context: Context, row: model.Dependency) -> Dependency:
    context.loader(_stored_dependencies).wanted.add(row.key)
    context.loader(_references_by_source).wanted.add(row.source)
    return Dependency(
        source=node_at(context, row.source),
        target=node_at(context, row.target),
        type=row.type,
        strength=row.strength,
        weight=row.weight,
        bidirectional=row.bidirectional,
        origin=row.origin,
    )


@strawberry.type(description="The result of a write.")
class Change:
    revision: int = described("The workspace's revision afterwards.")
