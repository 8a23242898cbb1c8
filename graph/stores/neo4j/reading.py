"""Reads the graph. Each query returns one record of collected rows, which is many times quicker than a record a row."""

from collections.abc import Callable, Collection, Iterator
from typing import Any

import orjson

from ...model import Dependency, Node, Outcome, Record, Reference, Rows
from ..port import Head, NodeFilter, T, Topology
from .connection import Connection
from .layout import (
    ANY_DEPENDENCY,
    CURRENT,
    DEPENDENCY_COLUMNS,
    LOCK_HEAD,
    dependency_from,
    node_from,
    reference_from,
    seek,
    seek_node,
)

_PAGE = 25_000
_BY_TEXT = "MATCH (n:ExciseNode) USING TEXT INDEX n:ExciseNode(search) WHERE n.search CONTAINS $search "
_NODE_PAGE = seek_node("a", "> $after", "$generation") + f"WITH a ORDER BY a.workspace, a.id LIMIT {_PAGE} "
_OUTGOING = f"MATCH (a)-[r:{ANY_DEPENDENCY}]->(b) "
MATCH_DEPENDENCY = (
    seek_node("a", "= key[0]")
    + "WITH * "
    + seek_node("b", "= key[1]")
    + "WITH * MATCH (a)-[r]->(b) WHERE type(r) = key[2] AND r.origin = key[3] "
)
MATCH_RECORD = seek("n", "ExciseRecord", "name", "= key[1]") + "AND n.collection = key[0] "


def match_references(key: str, test: str) -> str:
    return seek("n", "ExciseReference", key, test) + "AND n.generation = generation "


class GraphReader:
    _connection: Connection

    def _list(self, cypher: str, **parameters: Any) -> list[Any]:
        return self._connection.run(cypher, **parameters)[0]

    def _for_each(self, cypher: str, workspace: str, keys: Collection[Any]) -> list[Any]:
        """Runs `cypher` with `key` and `generation` bound."""
        keys, statement = list(dict.fromkeys(keys)), f"{CURRENT} UNWIND $keys AS key {cypher}"
        pages = (keys[start : start + _PAGE] for start in range(0, len(keys), _PAGE))
        return [row for page in pages for row in self._list(statement, workspace=workspace, keys=page)]

    def workspaces(self) -> list[str]:
        return sorted(self._list("MATCH (head:ExciseHead) RETURN collect(head.workspace)"))

    def head(self, workspace: str) -> Head:
        cypher = "MATCH (h:ExciseHead {workspace: $workspace}) RETURN h.revision, h.generation, h.usage_stamp"
        return Head(*self._connection.run(cypher, workspace=workspace))

    def _unchanging(self, workspace: str, read: Callable[[Head], T]) -> tuple[Head, T]:
        """A transaction is no snapshot here. If a commit spoils the first try, the second keeps writers waiting."""
        head = self.head(workspace)
        try:
            result = read(head)
            if self.head(workspace)[:2] == head[:2]:
                return head, result
            del result
        except Exception:
            if self.head(workspace)[:2] == head[:2]:
                raise

        def locked(run: Callable[..., Any]) -> tuple[Head, T]:
            head = Head(
                *run(LOCK_HEAD + "RETURN head.revision, head.generation, head.usage_stamp", workspace=workspace)
            )
            return head, read(head)

        return self._connection.transact(locked)

    def _node_pages(self, workspace: str, head: Head, rest: str, **parameters: Any) -> Iterator[list[Any]]:
        """Runs `rest`, which returns columns, on each page of nodes `a`."""
        cypher = f"{_NODE_PAGE} WITH collect(a) AS page CALL (page) {{ UNWIND page AS a {rest} }} "
        cypher += "RETURN page[-1].id, size(page), columns"
        after, size = "", _PAGE
        while size == _PAGE:
            after, size, columns = self._connection.run(
                cypher, workspace=workspace, generation=head.generation, after=after, **parameters
            )
            yield columns

    def read_topology(self, workspace: str, build: Callable[[Iterator[Topology]], T]) -> tuple[Head, T]:
        def columns(*expressions: str) -> str:
            return f"RETURN [{', '.join(f'collect({expression})' for expression in expressions)}] AS columns"

        def parts(head: Head) -> Iterator[Topology]:
            optional = (f"coalesce(a.{name}, '')" for name in ("subkind", "parent", "stage"))
            for page in self._node_pages(workspace, head, columns("a.id", "a.kind", *optional, "a.core")):
                yield Topology(nodes=page)
            edges = columns(
                "a.id", "b.id", "type(r)", "r.origin", "r.strength", "r.weight", "coalesce(r.bidirectional, false)"
            )
            for page in self._node_pages(workspace, head, _OUTGOING + edges):
                yield Topology(dependencies=page)
            doubts = (
                match_references("target", "IS NOT NULL") + "AND n.doubt " + columns("n.id", "n.source", "n.target")
            )
            yield Topology(doubts=self._list(CURRENT + doubts, workspace=workspace))

        return self._unchanging(workspace, lambda head: build(parts(head)))

    def nodes(self, workspace: str, ids: Collection[str]) -> list[Node]:
        cypher = seek_node("n", "= key") + "RETURN collect(properties(n))"
        return [node_from(found) for found in self._for_each(cypher, workspace, ids)]

    def nodes_called(self, workspace: str, label: str) -> list[Node]:
        cypher = f"{CURRENT} {_BY_TEXT} AND n.workspace = $workspace AND n.generation = generation "
        search = f"\n{label.casefold()[:2000]}\n"
        return [
            node_from(n)
            for n in self._list(cypher + "RETURN collect(properties(n))", workspace=workspace, search=search)
        ]

    def _filtered(self, workspace: str, where: NodeFilter, after: str, rest: str, limit: int = 0) -> Any:
        cypher = seek_node("n", "> $after", "$generation")
        if where.search is not None:
            cypher = f"{_BY_TEXT} AND n.workspace = $workspace AND n.generation = $generation AND n.id > $after "
            where = where._replace(search=where.search.casefold()[:2000])
        given = {name: value for name, value in where._asdict().items() if value is not None}
        cypher += "".join(f"AND n.{name} = ${name} " for name in given if name != "search")
        generation = self.head(workspace).generation
        return self._list(cypher + rest, workspace=workspace, generation=generation, after=after, limit=limit, **given)

    def search(self, workspace: str, where: NodeFilter, after: str, limit: int) -> list[Node]:
        rest = "WITH n ORDER BY n.workspace, n.id LIMIT $limit RETURN collect(properties(n))"
        return [node_from(found) for found in self._filtered(workspace, where, after, rest, limit)]

    def count(self, workspace: str, where: NodeFilter) -> int:
        return self._filtered(workspace, where, "", "RETURN count(n)")

    def _dependencies(self, match: str, workspace: str, keys: Collection[Any]) -> list[Dependency]:
        return [dependency_from(row) for row in self._for_each(f"{match} RETURN {DEPENDENCY_COLUMNS}", workspace, keys)]

    def dependencies_from(self, workspace: str, sources: Collection[str]) -> list[Dependency]:
        return self._dependencies(seek_node("a", "= key") + "WITH a " + _OUTGOING, workspace, sources)

    def dependencies_on(self, workspace: str, targets: Collection[str]) -> list[Dependency]:
        return self._dependencies(seek_node("b", "= key") + "WITH b " + _OUTGOING, workspace, targets)

    def _references(self, match: str, workspace: str, keys: Collection[Any]) -> list[Reference]:
        return [reference_from(row) for row in self._for_each(match + "RETURN collect(properties(n))", workspace, keys)]

    def references_from(self, workspace: str, sources: Collection[str]) -> list[Reference]:
        return self._references(match_references("source", "= key"), workspace, sources)

    def references_to(self, workspace: str, targets: Collection[str]) -> list[Reference]:
        return self._references(match_references("target", "= key"), workspace, targets)

    def references_with(self, workspace: str, outcome: Outcome) -> list[Reference]:
        return self._references(match_references("id", "IS NOT NULL") + "AND n.outcome = key ", workspace, [outcome])

    def _records(self, match: str, workspace: str, keys: Collection[Any]) -> list[Record]:
        found = self._for_each(match + "RETURN collect([n.collection, n.name, n.value])", workspace, keys)
        return [Record(collection, name, orjson.loads(value)) for collection, name, value in sorted(found)]

    def records(self, workspace: str, collection: str) -> list[Record]:
        return self._records(seek("n", "ExciseRecord", "collection", "= key"), workspace, [collection])

    def stored(self, workspace: str, like: Rows) -> Rows:
        node_ids, dependency_keys, reference_ids, record_keys = ([row.key for row in rows] for rows in like.tables())
        return Rows(
            self.nodes(workspace, node_ids),
            self._dependencies(MATCH_DEPENDENCY, workspace, dependency_keys),
            self._references(match_references("id", "= key"), workspace, reference_ids),
            self._records(MATCH_RECORD, workspace, record_keys),
        )

    def rows(self, workspace: str, origin: str | None = None) -> Rows:
        def read(head: Head) -> Rows:
            nodes = "WITH a WHERE $origin IS NULL OR a.origin = $origin RETURN collect(properties(a)) AS columns"
            edges = f"{_OUTGOING} WHERE $origin IS NULL OR r.origin = $origin RETURN {DEPENDENCY_COLUMNS} AS columns"
            references = match_references("id", "IS NOT NULL") + "AND (key IS NULL OR n.origin = key) "
            return Rows(
                [node_from(n) for page in self._node_pages(workspace, head, nodes, origin=origin) for n in page],
                [dependency_from(d) for page in self._node_pages(workspace, head, edges, origin=origin) for d in page],
                self._references(references, workspace, [origin]),
                self._records(seek("n", "ExciseRecord", "name", "IS NOT NULL"), workspace, [] if origin else [None]),
            )

        return self._unchanging(workspace, read)[1]
