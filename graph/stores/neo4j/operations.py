"""The records that need no revision: operational values and usage totals."""

import hashlib
from collections.abc import Collection, Sequence
from typing import Any

import orjson

from ...model import Json, UsageTotal
from ..port import Value
from .connection import Connection, Run
from .layout import LOCK_HEAD, seek

_VALUE = "(n:ExciseValue {workspace: $workspace, collection: $collection, name: $name}) "
_STAMP_USAGE = LOCK_HEAD + "SET head.usage_stamp = head.usage_stamp + 1"
_ALL_USAGE = seek("n", "ExciseUsage", "node", "IS NOT NULL")
_USAGE_OF_NODES = seek("n", "ExciseUsage", "node", "IN $nodes")
_USAGE_BATCH = 10_000


class _VersionMismatchError(Exception):
    """Raised to roll the write back."""


class OperationalRecords:
    _connection: Connection

    def _values(self, match: str, **parameters: Any) -> list[Value]:
        (found,) = self._connection.run(match + "RETURN collect([n.name, n.value, n.version])", **parameters)
        return [Value(name, orjson.loads(value), version) for name, value, version in sorted(found)]

    def value(self, workspace: str, collection: str, name: str) -> Value | None:
        return next(iter(self._values(f"MATCH {_VALUE}", workspace=workspace, collection=collection, name=name)), None)

    def values(self, workspace: str, collection: str) -> list[Value]:
        match = seek("n", "ExciseValue", "collection", "= $collection")
        return self._values(match, workspace=workspace, collection=collection)

    def collections(self, workspace: str) -> list[str]:
        cypher = seek("n", "ExciseValue", "collection", "IS NOT NULL") + "RETURN collect(DISTINCT n.collection)"
        return sorted(self._connection.run(cypher, workspace=workspace)[0])

    def put_value(self, workspace: str, collection: str, name: str, value: Json, version: int | None = None) -> bool:
        cypher = f"MERGE {_VALUE} SET n.value = $value SET n.version = coalesce(n.version, 0) + 1 RETURN n.version"

        def write(run: Run) -> None:
            encoded = orjson.dumps(value).decode()
            (written,) = run(cypher, workspace=workspace, collection=collection, name=name, value=encoded)
            if version not in (None, written - 1):
                raise _VersionMismatchError

        try:
            self._connection.transact(write)
        except _VersionMismatchError:
            return False
        return True

    def drop_value(self, workspace: str, collection: str, name: str) -> None:
        self._connection.run(f"MATCH {_VALUE} DELETE n", workspace=workspace, collection=collection, name=name)

    def add_usage(self, workspace: str, totals: Sequence[UsageTotal]) -> None:
        cypher = """
        UNWIND $totals AS total
        MERGE (n:ExciseUsage {workspace: $workspace, key: total[0]})
        ON CREATE SET n += total[1]
        ON MATCH SET n.uses = n.uses + total[1].uses,
            n.last_at = CASE WHEN n.last_at > total[1].last_at THEN n.last_at ELSE total[1].last_at END
        """
        keyed = [(hashlib.sha256(orjson.dumps(total[:6])).hexdigest()[:32], total._asdict()) for total in totals]

        def write(run: Run) -> None:
            run(_STAMP_USAGE, workspace=workspace)
            for start in range(0, len(keyed), _USAGE_BATCH):
                run(cypher, workspace=workspace, totals=keyed[start : start + _USAGE_BATCH])

        self._connection.transact(write)

    def usage(self, workspace: str, nodes: Collection[str] | None = None, since: str = "") -> list[UsageTotal]:
        cypher = _ALL_USAGE if nodes is None else _USAGE_OF_NODES
        cypher += f"AND n.day >= $since RETURN collect([n.{', n.'.join(UsageTotal._fields)}])"
        (found,) = self._connection.run(cypher, workspace=workspace, nodes=list(nodes or ()), since=since)
        return [UsageTotal(*total) for total in found]

    def uses_by_node(self, workspace: str, since: str) -> dict[str, int]:
        cypher = (
            _ALL_USAGE + "AND n.day >= $since WITH n.node AS node, sum(n.uses) AS uses RETURN collect([node, uses])"
        )
        return dict(self._connection.run(cypher, workspace=workspace, since=since)[0])

    def drop_usage(self, workspace: str, nodes: Collection[str]) -> None:
        def write(run: Run) -> None:
            run(_STAMP_USAGE, workspace=workspace)
            run(_USAGE_OF_NODES + "DELETE n", workspace=workspace, nodes=list(nodes))

        self._connection.transact(write)
