"""Looking up and writing nodes and dependencies."""

from typing import Annotated

import strawberry

from ..graph.changes import authoring
from ..graph.changes.authoring import Author, DependencyKey
from ..graph.model import NodeKind, State, Strength
from ..graph.stores.port import NodeFilter
from ..schema.context import Info
from ..schema.facts import DependencyFactsInput, stored_facts
from ..schema.graph import Change, Node, node_of, search_nodes
from ..schema.inputs import DependencyInput, DependencyKeyInput, IdempotencyKey, NodeInput, Reason
from ..schema.paging import After, Connection, First
from .operations import Operations

operations = Operations()


@operations.query()
def node(info: Info, ref: str) -> Node | None:
    """The node with this id, path or name (alone or as "agent:name"), tried in that order."""
    return node_of(info.context, info.context.workspace.resolve(ref))


@operations.query()
def nodes(
    info: Info,
    kind: NodeKind | None = None,
    search: Annotated[str | None, strawberry.argument(description="Part of a name, alias or id, in any case.")] = None,
    state: State | None = None,
    first: First = 50,
    after: After = None,
) -> Connection[Node]:
    """Nodes in the order of their ids."""
    return search_nodes(info.context, NodeFilter(kind, search or None, state), first, after)


@operations.mutation()
def upsert(
    info: Info,
    nodes: list[NodeInput] | None = None,
    dependencies: list[DependencyInput] | None = None,
    reason: Reason = None,
    idempotency_key: IdempotencyKey = None,
) -> Change:
    """Creates or updates nodes, then dependencies: all or nothing."""
    edits, rows = [node.edit() for node in nodes or ()], [dependency.row() for dependency in dependencies or ()]
    author = Author(info.context.caller, reason, idempotency_key)
    return Change(revision=authoring.upsert(info.context.workspace, edits, rows, author))


@operations.mutation()
def delete_dependencies(
    info: Info, dependencies: list[DependencyKeyInput], reason: Reason = None, idempotency_key: IdempotencyKey = None
) -> Change:
    """Deletes dependencies that no file asserts: all or nothing. CRITICAL and IMPORTANT ones take an admin."""
    keys = [DependencyKey(key.source, key.target, key.type) for key in dependencies]
    author = Author(info.context.caller, reason, idempotency_key)
    return Change(revision=authoring.delete_dependencies(info.context.workspace, keys, author))


@operations.mutation()
def override_dependency(
    info: Info,
    dependency: DependencyKeyInput,
    strength: Strength | None = None,
    weight: float | None = None,
    facts: DependencyFactsInput | None = None,
    reason: Reason = None,
    idempotency_key: IdempotencyKey = None,
) -> Change:
    """Sets values on a scanned or imported dependency, which then survive rescans. Weakening one takes an admin."""
    key = DependencyKey(dependency.source, dependency.target, dependency.type)
    author = Author(info.context.caller, reason, idempotency_key)
    workspace = info.context.workspace
    return Change(revision=authoring.override_dependency(workspace, key, strength, weight, stored_facts(facts), author))
