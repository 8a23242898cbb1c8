"""The embedded store: one SQLite file that several processes can share."""

import sqlite3
import threading
import uuid
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from ..errors import Code, ExciseError, StaleRevisionError
from ..model import Dependency, Event, Images, Json, Node, Outcome, Record, Reference, Rows, UsageTotal
from .encoding import (
    DEPENDENCY,
    EVENT,
    NODE,
    RECORD,
    REFERENCE,
    Codec,
    R,
    pack_images,
    search_text,
    touched_nodes,
    unpack_images,
)
from .port import FORMAT_VERSION, EventFilter, Head, NodeFilter, T, Topology, Value, require_known_format

# A `body` holds the whole row as JSON. The other columns repeat what queries and the index need from it.
_TABLES = {
    "head": "revision INTEGER DEFAULT 0, generation, usage_stamp INTEGER DEFAULT 0, PRIMARY KEY (workspace)",
    "node": "id, origin, kind, subkind, parent, stage, core, state, search, body, PRIMARY KEY (workspace, id)",
    "dependency": "source, target, type, origin, strength, weight, bidirectional, body,"
    " PRIMARY KEY (workspace, source, target, type, origin)",
    "reference": "id, origin, source, target, outcome, doubt, body, PRIMARY KEY (workspace, id)",
    "record": "collection, name, body, PRIMARY KEY (workspace, collection, name)",
    "event": "revision, operation_id, at, actor, kind, body, touched, images, PRIMARY KEY (workspace, revision)",
    "value": "collection, name, version, body, PRIMARY KEY (workspace, collection, name)",
    "usage": "node, day, feature, caller, user, organisation, uses, last_at,"
    " PRIMARY KEY (workspace, node, day, feature, caller, user, organisation)",
}
_INDEXES = [("dependency", "target"), ("reference", "source"), ("reference", "target"), ("event", "operation_id")]
_KEYS = {"node": "id", "dependency": "source, target, type, origin", "reference": "id", "record": "collection, name"}
_CODECS: dict[str, Codec[Any]] = {"node": NODE, "dependency": DEPENDENCY, "reference": REFERENCE, "record": RECORD}
_AMONG = "IN (SELECT value FROM json_each(?))"
_NODE_TESTS = {"kind": "kind = ?", "search": "instr(search, ?)", "state": "state = ?", "parent": "parent = ?"}
_EVENT_TESTS = {
    "node": "? IN (SELECT value FROM json_each(touched))",
    "actor": "actor = ?",
    "kind": "kind = ?",
    "operation_id": "operation_id = ?",
    "since": "at >= ?",
    "until": "at <= ?",
    "after_revision": "revision > ?",
    "before_revision": "revision < ?",
}
_TOPOLOGY = {
    "nodes": "SELECT id, kind, subkind, parent, stage, core FROM node WHERE workspace = ?",
    "dependencies": "SELECT source, target, type, origin, strength, weight, bidirectional"
    " FROM dependency WHERE workspace = ?",
    "doubts": "SELECT id, source, target FROM reference WHERE workspace = ? AND doubt",
}
_PART = 50_000


def _json(value: Any) -> str:
    return orjson.dumps(value).decode()


def _among(ids: Collection[str]) -> str:
    """The argument of `_AMONG`. SQLite would cut an id at a NUL and find another row, and no stored id has one."""
    return _json([id_ for id_ in ids if "\0" not in id_])


def _where(tests: dict[str, str], given: NodeFilter | EventFilter) -> tuple[str, list[Any]]:
    used = {name: value for name, value in given._asdict().items() if value is not None}
    if "search" in used:
        used["search"] = used["search"].casefold()
    return " AND ".join(["1", *(tests[name] for name in used)]), list(used.values())


def _with_keys(table: str, rows: list[Any]) -> tuple[str, str]:
    """A test for these rows' keys that can use the primary key, and its argument."""
    width = _KEYS[table].count(",") + 1
    parts = ", ".join(f"json_extract(value, '$[{i}]')" for i in range(width))
    return f"({_KEYS[table]}) IN (SELECT {parts} FROM json_each(?))", _json([row[:width] for row in rows])


class SqliteStore:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._idle: list[sqlite3.Connection] = []
        self._writer = threading.Lock()  # Threads queue here rather than in SQLite's sleep-and-retry loop.
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not path.exists():
            path.touch(mode=0o600)
        version = self._all("PRAGMA user_version")[0][0]
        require_known_format(version, "The embedded store")
        if version == 0:
            self._create()

    def _create(self) -> None:
        from filelock import FileLock

        # Switching the journal mode does not wait for other connections, so first starts take turns.
        with FileLock(f"{self._path}.lock"):
            self._all("PRAGMA journal_mode = WAL")
        with self._transaction() as db:
            for table, columns in _TABLES.items():
                db.execute(f"CREATE TABLE IF NOT EXISTS {table} (workspace, {columns})")
            for table, column in _INDEXES:
                db.execute(f"CREATE INDEX IF NOT EXISTS {table}_{column} ON {table} (workspace, {column})")
            db.execute(f"PRAGMA user_version = {FORMAT_VERSION}")

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        try:
            try:
                db = self._idle.pop()
            except IndexError:
                db = sqlite3.connect(self._path, timeout=120, isolation_level=None, check_same_thread=False)
                db.execute("PRAGMA cache_size = -65536")
            try:
                yield db
            finally:
                db.rollback()
                self._idle.append(db)
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            raise ExciseError(Code.UNAVAILABLE, f"The embedded store failed: {error}.") from error

    @contextmanager
    def _transaction(self) -> Iterator[sqlite3.Connection]:
        with self._writer, self._connection() as db:
            db.execute("BEGIN IMMEDIATE")
            yield db
            db.commit()

    def _all(self, sql: str, *arguments: Any) -> list[Any]:
        with self._connection() as db:
            return db.execute(sql, arguments).fetchall()

    def _select(self, codec: Codec[R], table: str, workspace: str, test: str, *arguments: Any) -> list[R]:
        found = self._all(f"SELECT body FROM {table} WHERE workspace = ? AND {test}", workspace, *arguments)
        return [codec.load(orjson.loads(body)) for (body,) in found]

    def close(self) -> None:
        while self._idle:
            self._idle.pop().close()

    def workspaces(self) -> list[str]:
        return [name for (name,) in self._all("SELECT workspace FROM head ORDER BY 1")]

    def head(self, workspace: str) -> Head:
        with self._connection() as db:
            return _head(db, workspace)

    def read_topology(self, workspace: str, build: Callable[[Iterator[Topology]], T]) -> tuple[Head, T]:
        def parts(db: sqlite3.Connection) -> Iterator[Topology]:
            for part, sql in _TOPOLOGY.items():
                cursor = db.execute(sql, (workspace,))
                while found := cursor.fetchmany(_PART):
                    yield Topology(**{part: list(zip(*found, strict=True))})

        with self._connection() as db:
            db.execute("BEGIN")
            return _head(db, workspace), build(parts(db))

    def nodes(self, workspace: str, ids: Collection[str]) -> list[Node]:
        return self._select(NODE, "node", workspace, f"id {_AMONG}", _among(ids))

    def nodes_called(self, workspace: str, label: str) -> list[Node]:
        return self._select(NODE, "node", workspace, "instr(search, ?)", f"\n{label.casefold()}\n")

    def search(self, workspace: str, where: NodeFilter, after: str, limit: int) -> list[Node]:
        test, arguments = _where(_NODE_TESTS, where)
        return self._select(NODE, "node", workspace, f"{test} AND id > ? ORDER BY id LIMIT ?", *arguments, after, limit)

    def count(self, workspace: str, where: NodeFilter) -> int:
        test, arguments = _where(_NODE_TESTS, where)
        return self._all(f"SELECT count(*) FROM node WHERE workspace = ? AND {test}", workspace, *arguments)[0][0]

    def dependencies_from(self, workspace: str, sources: Collection[str]) -> list[Dependency]:
        return self._select(DEPENDENCY, "dependency", workspace, f"source {_AMONG}", _among(sources))

    def dependencies_on(self, workspace: str, targets: Collection[str]) -> list[Dependency]:
        return self._select(DEPENDENCY, "dependency", workspace, f"target {_AMONG}", _among(targets))

    def references_from(self, workspace: str, sources: Collection[str]) -> list[Reference]:
        return self._select(REFERENCE, "reference", workspace, f"source {_AMONG}", _among(sources))

    def references_to(self, workspace: str, targets: Collection[str]) -> list[Reference]:
        return self._select(REFERENCE, "reference", workspace, f"target {_AMONG}", _among(targets))

    def references_with(self, workspace: str, outcome: Outcome) -> list[Reference]:
        return self._select(REFERENCE, "reference", workspace, "outcome = ?", outcome)

    def records(self, workspace: str, collection: str) -> list[Record]:
        return self._select(RECORD, "record", workspace, "collection = ? ORDER BY name", collection)

    def stored(self, workspace: str, like: Rows) -> Rows:
        return Rows(
            *(
                self._select(_CODECS[table], table, workspace, *_with_keys(table, rows)) if rows else []
                for table, rows in zip(_KEYS, like.tables(), strict=True)
            )
        )

    def rows(self, workspace: str, origin: str | None = None) -> Rows:
        if origin is None:
            return Rows(*(self._select(codec, table, workspace, "1") for table, codec in _CODECS.items()))
        tables = ("node", "dependency", "reference")
        return Rows(*(self._select(_CODECS[table], table, workspace, "origin = ?", origin) for table in tables))

    def commit(self, workspace: str, images: Images, event: Event, *, keep_images: bool) -> None:
        with self._transaction() as db:
            _advance(db, workspace, event.revision - 1, event.revision)
            for table, rows in zip(_KEYS, images.before.without(images.after).tables(), strict=True):
                if rows:
                    test, keys = _with_keys(table, rows)
                    db.execute(f"DELETE FROM {table} WHERE workspace = ? AND {test}", (workspace, keys))
            _put(db, workspace, images.after)
            _append(db, workspace, event, images if keep_images else None)

    def load(self, workspace: str, rows: Rows, history: Sequence[tuple[Event, Images | None]]) -> None:
        with self._transaction() as db:
            _advance(db, workspace, 0, len(history))
            _put(db, workspace, rows)
            for event, images in history:
                _append(db, workspace, event, images)

    def drop_workspace(self, workspace: str) -> None:
        with self._transaction() as db:
            for table in _TABLES:
                db.execute(f"DELETE FROM {table} WHERE workspace = ?", (workspace,))

    def events(self, workspace: str, where: EventFilter, limit: int | None = None) -> list[Event]:
        test, arguments = _where(_EVENT_TESTS, where)
        test += " ORDER BY revision DESC LIMIT ?"
        return self._select(EVENT, "event", workspace, test, *arguments, -1 if limit is None else limit)

    def count_events(self, workspace: str, where: EventFilter) -> int:
        test, arguments = _where(_EVENT_TESTS, where)
        return self._all(f"SELECT count(*) FROM event WHERE workspace = ? AND {test}", workspace, *arguments)[0][0]

    def images(self, workspace: str, after: int, upto: int) -> dict[int, Images | None]:
        sql = "SELECT revision, images FROM event WHERE workspace = ? AND revision > ? AND revision <= ? ORDER BY 1"
        return {revision: unpack_images(packed) for revision, packed in self._all(sql, workspace, after, upto)}

    def committed(self, workspace: str, operation_id: str) -> Event | None:
        with self._transaction():
            return next(iter(self.events(workspace, EventFilter(operation_id=operation_id), 1)), None)

    def _values(self, test: str, *arguments: str) -> list[Value]:
        found = self._all(f"SELECT name, body, version FROM value WHERE workspace = ? AND {test}", *arguments)
        return [Value(name, orjson.loads(body), version) for name, body, version in found]

    def value(self, workspace: str, collection: str, name: str) -> Value | None:
        return next(iter(self._values("collection = ? AND name = ?", workspace, collection, name)), None)

    def values(self, workspace: str, collection: str) -> list[Value]:
        return self._values("collection = ? ORDER BY name", workspace, collection)

    def collections(self, workspace: str) -> list[str]:
        sql = "SELECT DISTINCT collection FROM value WHERE workspace = ? ORDER BY 1"
        return [name for (name,) in self._all(sql, workspace)]

    def put_value(self, workspace: str, collection: str, name: str, value: Json, version: int | None = None) -> bool:
        with self._transaction() as db:
            current = stored.version if (stored := self.value(workspace, collection, name)) else 0
            if version not in (None, current):
                return False
            row = (workspace, collection, name, current + 1, orjson.dumps(value))
            db.execute("REPLACE INTO value VALUES (?, ?, ?, ?, ?)", row)
            return True

    def drop_value(self, workspace: str, collection: str, name: str) -> None:
        with self._transaction() as db:
            sql = "DELETE FROM value WHERE workspace = ? AND collection = ? AND name = ?"
            db.execute(sql, (workspace, collection, name))

    def add_usage(self, workspace: str, totals: Sequence[UsageTotal]) -> None:
        with self._transaction() as db:
            _stamp_usage(db, workspace)
            db.executemany(
                "INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE"
                " SET uses = uses + excluded.uses, last_at = max(last_at, excluded.last_at)",
                ((workspace, *total) for total in totals),
            )

    def usage(self, workspace: str, nodes: Collection[str] | None = None, since: str = "") -> list[UsageTotal]:
        sql = "SELECT * FROM usage WHERE workspace = ? AND day >= ?"
        if nodes is None:
            found = self._all(sql, workspace, since)
        else:
            found = self._all(f"{sql} AND node {_AMONG}", workspace, since, _among(nodes))
        return [UsageTotal(*row[1:]) for row in found]

    def uses_by_node(self, workspace: str, since: str) -> dict[str, int]:
        sql = "SELECT node, sum(uses) FROM usage WHERE workspace = ? AND day >= ? GROUP BY node"
        return dict(self._all(sql, workspace, since))

    def drop_usage(self, workspace: str, nodes: Collection[str]) -> None:
        with self._transaction() as db:
            _stamp_usage(db, workspace)
            db.execute(f"DELETE FROM usage WHERE workspace = ? AND node {_AMONG}", (workspace, _among(nodes)))


def _head(db: sqlite3.Connection, workspace: str) -> Head:
    found = db.execute(
        "SELECT revision, generation, usage_stamp FROM head WHERE workspace = ?", (workspace,)
    ).fetchall()
    return Head(*found[0]) if found else Head()


def _ensure_head(db: sqlite3.Connection, workspace: str) -> None:
    db.execute("INSERT OR IGNORE INTO head (workspace, generation) VALUES (?, ?)", (workspace, uuid.uuid4().hex))


def _advance(db: sqlite3.Connection, workspace: str, expected: int, revision: int) -> None:
    _ensure_head(db, workspace)
    sql = "UPDATE head SET revision = ? WHERE workspace = ? AND revision = ?"
    if not db.execute(sql, (revision, workspace, expected)).rowcount:
        raise StaleRevisionError


def _stamp_usage(db: sqlite3.Connection, workspace: str) -> None:
    _ensure_head(db, workspace)
    db.execute("UPDATE head SET usage_stamp = usage_stamp + 1 WHERE workspace = ?", (workspace,))


def _put(db: sqlite3.Connection, workspace: str, rows: Rows) -> None:
    def node_columns(n: Node) -> tuple[Any, ...]:
        return n.id, n.origin, n.kind, n.subkind or "", n.parent or "", n.stage or "", n.core, n.state, search_text(n)

    columns = {
        "node": (9, node_columns),
        "dependency": (7, lambda d: d[:7]),
        "reference": (6, lambda r: (r.id, r.origin, r.source, r.target, r.outcome, r.is_doubt)),
        "record": (2, lambda r: r.key),
    }
    for (table, (width, repeated)), table_rows in zip(columns.items(), rows.tables(), strict=True):
        dump = _CODECS[table].dump
        db.executemany(
            f"REPLACE INTO {table} VALUES (?, {'?, ' * width}?)",
            ((workspace, *repeated(row), orjson.dumps(dump(row))) for row in table_rows),
        )


def _append(db: sqlite3.Connection, workspace: str, event: Event, images: Images | None) -> None:
    body, touched = orjson.dumps(EVENT.dump(event)), _json(touched_nodes(event, images))
    row = (workspace, *event[:5], body, touched, images and pack_images(images))
    db.execute("INSERT INTO event VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)", row)
