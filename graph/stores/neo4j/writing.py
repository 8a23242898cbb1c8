"""The statements of a commit. They run in one transaction, or one by one while a new generation is staged."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby
from typing import Any, TypeVar

import orjson

from ...model import Dependency, Event, Images, Node, Record, Reference, Rows
from ..encoding import pack_images, touched_nodes
from .connection import Run
from .layout import (
    KIND_LABEL,
    dependency_properties,
    event_properties,
    node_properties,
    reference_properties,
    seek_node,
)
from .reading import MATCH_DEPENDENCY, MATCH_RECORD, match_references

Row = TypeVar("Row")
_BATCH = 10_000
_EACH = "WITH $generation AS generation UNWIND $keys AS key "
_STAMP = "n.workspace = $workspace, n.generation = generation "
_ENDS_BY_ID = seek_node("a", "= key[0]") + "WITH * " + seek_node("b", "= key[1]")
_ENDS_BY_ELEMENT = "MATCH (a) WHERE elementId(a) = key[0] WITH * MATCH (b) WHERE elementId(b) = key[1] "


def _batches(rows: Sequence[Row]) -> Iterator[Sequence[Row]]:
    return (rows[start : start + _BATCH] for start in range(0, len(rows), _BATCH))


def _batches_by(rows: Iterable[Row], group: Callable[[Row], Any]) -> Iterator[Sequence[Row]]:
    """Labels and relationship types cannot be parameters of a quick query, so each gets its own statements."""
    for _, members in groupby(sorted(rows, key=group), group):
        yield from _batches(list(members))


class Writer:
    def __init__(
        self, run: Run, workspace: str, generation: str, map_batches: Callable[..., Iterable[Any]] = map
    ) -> None:
        """`map_batches` may run batches side by side, if `run` gives each its own transaction."""
        self._run, self._workspace, self._generation, self._map = run, workspace, generation, map_batches
        # Element ids find a node several times quicker than the index. They hold while nothing can delete the node,
        # and nothing can delete those that this writer made.
        self._made: dict[str, str] = {}
        self._created: dict[str, str | None] = {}

    def _each(self, cypher: str, keys: Sequence[Any], **parameters: Any) -> list[Any]:
        known = {"workspace": self._workspace, "generation": self._generation, **parameters}
        return [self._run(_EACH + cypher, keys=batch, **known) for batch in _batches(keys)]

    def replace(self, before: Rows, after: Rows) -> None:
        self._each(MATCH_DEPENDENCY + "DELETE r", [d.key for d in before.dependencies])
        self._each(match_references("id", "= key") + "DELETE n", [r.id for r in before.references])
        self._each(MATCH_RECORD + "DELETE n", [record.key for record in before.records])
        old = {node.id: node for node in before.nodes}
        self._each(seek_node("n", "= key") + "DETACH DELETE n", list(old.keys() - {node.id for node in after.nodes}))
        self._created = {node.id: node.created for node in after.nodes}
        self._create_nodes([node for node in after.nodes if node.id not in old])
        self._update_nodes([node for node in after.nodes if node.id in old])
        adopted = [node for node in after.nodes if node.parent != (old[node.id].parent if node.id in old else None)]
        unlink = seek_node("n", "= key") + "WITH n MATCH (n)-[r:PART_OF]->() DELETE r"
        self._each(unlink, [node.id for node in adopted if node.id in old])
        for batch in _batches([(node.id, node.parent, 0) for node in adopted if node.parent]):
            self._connect("PART_OF", batch, [{}])
        list(self._map(self._create_dependencies, _batches_by(after.dependencies, lambda d: d.type)))
        self._create_references(after.references)
        self._create_records(after.records)

    def _create_nodes(self, nodes: list[Node]) -> None:
        def create(batch: Sequence[Node]) -> None:
            label = KIND_LABEL[batch[0].kind]
            cypher = f"CREATE (n:ExciseNode:{label}) SET n = key, {_STAMP} RETURN collect(elementId(n))"
            [[elements]] = self._each(cypher, [node_properties(node) for node in batch])
            self._made.update(zip((node.id for node in batch), elements, strict=True))

        list(self._map(create, _batches_by(nodes, lambda node: node.kind)))

    def _update_nodes(self, nodes: list[Node]) -> None:
        for batch in _batches_by(nodes, lambda node: node.kind):
            kind = batch[0].kind
            others = ":".join(label for other, label in KIND_LABEL.items() if other is not kind)
            cypher = seek_node("n", "= key.id") + f"REMOVE n:{others} SET n:{KIND_LABEL[kind]}, n = key, {_STAMP}"
            self._each(cypher, [node_properties(node) for node in batch])

    def _create_dependencies(self, batch: Sequence[Dependency]) -> None:
        # Most dependencies have the same few sets of properties, so each set is sent once.
        places: dict[Any, int] = {}
        shapes, links = [], []
        for d in batch:
            created = None if d.created == self._created.get(d.source) else d.created
            place = places.setdefault(d.key if d.facts else (d[3:7], d.pinned, created), len(shapes))
            if place == len(shapes):
                shapes.append(dependency_properties(d._replace(created=created)))
            links.append((d.source, d.target, place))
        self._connect(batch[0].type, links, shapes)

    def _connect(self, type_: str, links: Sequence[tuple[str, str, int]], shapes: list[dict[str, Any]]) -> None:
        made, create = self._made, f"CREATE (a)-[r:{type_}]->(b) SET r = $shapes[key[2]]"
        fresh = [(made[a], made[b], place) for a, b, place in links if a in made and b in made]
        self._each(_ENDS_BY_ELEMENT + create, fresh, shapes=shapes)
        if len(fresh) < len(links):
            self._each(_ENDS_BY_ID + create, [k for k in links if k[0] not in made or k[1] not in made], shapes=shapes)

    def _create_references(self, references: list[Reference]) -> None:
        for batch in _batches(references):
            self._each(f"CREATE (n:ExciseReference) SET n = key, {_STAMP}", list(map(reference_properties, batch)))

    def _create_records(self, records: list[Record]) -> None:
        cypher = "CREATE (:ExciseRecord {workspace: $workspace, collection: key[0], name: key[1], value: key[2]})"
        self._each(cypher, [(*record.key, orjson.dumps(record.value).decode()) for record in records])


def stored_event(workspace: str, event: Event, images: Images | None) -> dict[str, Any]:
    extra = {"workspace": workspace, "touched": touched_nodes(event, images), "images": images and pack_images(images)}
    return event_properties(event) | extra
