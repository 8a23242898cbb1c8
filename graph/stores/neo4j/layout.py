"""How rows become labels and properties, and the Cypher pieces that reading and writing share."""

from typing import Any

import orjson

from ...model import Dependency, DependencyType, Event, Node, NodeKind, Reference
from ..encoding import DEPENDENCY, EVENT, NODE, REFERENCE, search_text
from ..port import FORMAT_VERSION, require_known_format
from .connection import Connection

Properties = dict[str, Any]

KIND_LABEL = {kind: kind.title() for kind in NodeKind}
ANY_DEPENDENCY = "|".join(type_ for type_ in DependencyType if type_ is not DependencyType.CONTAINS)
# Nodes and references of another generation are a big load that is not switched in yet, or not swept away yet.
CURRENT = "MATCH (head:ExciseHead {workspace: $workspace}) WITH head.generation AS generation "
# Writing to the head takes its lock until the transaction ends. Every writer does that first, and reads after.
LOCK_HEAD = """
MERGE (head:ExciseHead {workspace: $workspace})
ON CREATE SET head.revision = 0, head.generation = randomUUID(), head.usage_stamp = 0, head.garbage = []
SET head.lock = true REMOVE head.lock
"""

_UNIQUE = {"ExciseFormat": ("name",), "ExciseHead": ("workspace",), "ExciseValue": ("workspace", "collection", "name")}
_INDEXED = {
    "ExciseNode": ("id",),
    "ExciseReference": ("id", "source", "target"),
    "ExciseRecord": ("name", "collection"),
    "ExciseValue": ("collection",),
    "ExciseEvent": ("revision", "operation_id"),
    "ExciseUsage": ("key", "node"),
}
# For each label, a property that all such nodes have and that is indexed along with the workspace.
LISTING_KEY = {label: keys[0] for label, keys in _INDEXED.items()}


def prepare(connection: Connection) -> None:
    if found := connection.run("MATCH (format:ExciseFormat) RETURN format.version"):
        require_known_format(found[0], "The Neo4j database")
        return
    statements = [
        f"CREATE CONSTRAINT {label}_key IF NOT EXISTS FOR (n:{label}) REQUIRE (n.{', n.'.join(keys)}) IS UNIQUE"
        for label, keys in _UNIQUE.items()
    ] + [
        f"CREATE INDEX {label}_{key} IF NOT EXISTS FOR (n:{label}) ON (n.workspace, n.{key})"
        for label, keys in _INDEXED.items()
        for key in keys
    ]
    statements.append("CREATE TEXT INDEX ExciseNode_search IF NOT EXISTS FOR (n:ExciseNode) ON (n.search)")
    connection.transact(lambda run: [run(statement) for statement in statements])
    connection.run("CALL db.awaitIndexes(300)")
    connection.run("MERGE (format:ExciseFormat {name: 'excise'}) SET format.version = $v", v=FORMAT_VERSION)


def seek(variable: str, label: str, key: str, test: str) -> str:
    """A match through the workspace's index. The hint matters: a plan made on an empty database would scan."""
    return (
        f"MATCH ({variable}:{label}) USING INDEX {variable}:{label}(workspace, {key}) "
        f"WHERE {variable}.workspace = $workspace AND {variable}.{key} {test} "
    )


def seek_node(variable: str, id_test: str, generation: str = "generation") -> str:
    return seek(variable, "ExciseNode", "id", id_test) + f"AND {variable}.generation = {generation} "


def _flat(plain: Properties, nested: str) -> Properties:
    """A property cannot be a map, so that one field goes as JSON."""
    if nested in plain:
        plain[nested] = orjson.dumps(plain[nested]).decode()
    return plain


def _plain(properties: Properties, nested: str, *own: str) -> Properties:
    for name in own:
        properties.pop(name, None)
    if nested in properties:
        properties[nested] = orjson.loads(properties[nested])
    return properties


def node_properties(node: Node) -> Properties:
    always = {"origin": node.origin, "state": node.state, "core": node.core, "search": search_text(node)}
    return _flat(NODE.dump(node), "facts") | always


def node_from(properties: Properties) -> Node:
    return NODE.load(_plain(properties, "facts", "workspace", "generation", "search"))


def dependency_properties(d: Dependency) -> Properties:
    always = {"origin": d.origin, "strength": d.strength, "weight": float(d.weight)}
    rest = {name: value for name, value in DEPENDENCY.dump(d).items() if name not in ("source", "target", "type")}
    return _flat(rest, "facts") | always


DEPENDENCY_COLUMNS = "collect([a.id, b.id, type(r), a.created, properties(r)])"


def dependency_from(columns: list[Any]) -> Dependency:
    """One that was stored along with its source node leaves out `created`, which makes big loads quicker."""
    source, target, type_, created, properties = columns
    properties.setdefault("created", created)
    return DEPENDENCY.load(_plain(properties, "facts") | {"source": source, "target": target, "type": type_})


def reference_properties(reference: Reference) -> Properties:
    return reference._asdict() | {"doubt": reference.is_doubt}


def reference_from(properties: Properties) -> Reference:
    return REFERENCE.load({"target": None} | _plain(properties, "", "workspace", "generation", "doubt"))


def event_properties(event: Event) -> Properties:
    return _flat(event._asdict(), "details")


EVENT_FIELDS = ", ".join(f".{field}" for field in Event._fields)


def event_from(properties: Properties) -> Event:
    return EVENT.load(_plain(properties, "details"))
