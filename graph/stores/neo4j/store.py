"""The store port on Neo4j: commits and the event log here, the rest in its two bases."""

import uuid
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

from ...errors import Code, ExciseError, StaleRevisionError
from ...model import Event, Images, Rows
from ..encoding import unpack_images
from ..port import EventFilter
from .connection import Connection, Run
from .layout import ANY_DEPENDENCY, EVENT_FIELDS, LISTING_KEY, LOCK_HEAD, event_from, prepare, seek
from .operations import OperationalRecords
from .reading import GraphReader
from .writing import Writer, stored_event

_LOADING_THREADS = 2
_EVENT_TESTS = {
    "node": "$node IN n.touched",
    "actor": "n.actor = $actor",
    "kind": "n.kind = $kind",
    "since": "n.at >= $since",
    "until": "n.at <= $until",
    "after_revision": "n.revision > $after_revision",
    "before_revision": "n.revision < $before_revision",
}
_ADVANCE = f"""{LOCK_HEAD}
WITH head, head.revision AS found
SET head.revision = $revision
FOREACH (event IN $events | CREATE (n:ExciseEvent) SET n = event)
RETURN found, head.generation, head.staging
"""
# A generation that is listed as garbage can never become current, so anybody may sweep it at any time.
_START_STAGING = (
    LOCK_HEAD + "SET head.garbage = head.garbage + [g IN [head.staging] WHERE g IS NOT NULL] SET head.staging = $new"
)
_END_STAGING = LOCK_HEAD + (
    "WITH head WHERE head.staging = $new "
    "SET head.garbage = head.garbage + CASE WHEN $switch THEN head.generation ELSE $new END "
    "SET head.generation = CASE WHEN $switch THEN $new ELSE head.generation END REMOVE head.staging"
)


def _match_events(where: EventFilter) -> tuple[str, dict[str, Any]]:
    given = {name: value for name, value in where._asdict().items() if value is not None}
    key, test = ("operation_id", "= $operation_id") if "operation_id" in given else ("revision", "> 0")
    tests = "".join(f"AND {test} " for name, test in _EVENT_TESTS.items() if name in given)
    return seek("n", "ExciseEvent", key, test) + tests, given


class Neo4jStore(GraphReader, OperationalRecords):
    def __init__(self, uri: str, user: str, password: str | None, database: str) -> None:
        self._connection = Connection(uri, user, password, database)
        try:
            prepare(self._connection)
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        self._connection.close()

    def commit(self, workspace: str, images: Images, event: Event, *, keep_images: bool) -> None:
        events = [stored_event(workspace, event, images if keep_images else None)]
        if keep_images:
            self._connection.transact(lambda run: _advance(run, workspace, event.revision - 1, events, images))
            return
        kept = self.rows(workspace).without(images.before) if event.revision > 1 else Rows()
        records = Images(Rows(records=images.before.records), Rows(records=images.after.records))
        self._swap_in(workspace, kept + images.after, event.revision - 1, events, records)

    def load(self, workspace: str, rows: Rows, history: Sequence[tuple[Event, Images | None]]) -> None:
        events = [stored_event(workspace, event, images) for event, images in history]
        self._swap_in(workspace, rows, 0, events, Images(Rows(), Rows(records=rows.records)))

    def _swap_in(self, workspace: str, graph: Rows, expected: int, events: list[Any], records: Images) -> None:
        """Writes a whole graph as an unseen generation, in many transactions, and makes it current in one."""
        connection, new = self._connection, uuid.uuid4().hex

        def run_alone(cypher: str, **parameters: Any) -> list[Any]:
            return connection.transact(lambda run: run(cypher, **parameters))

        def switch(run: Run) -> None:
            if _advance(run, workspace, expected, events, records) != new:
                raise ExciseError(Code.CONFLICT, "Another big load began in this workspace. This one changed nothing.")
            run(_END_STAGING, workspace=workspace, new=new, switch=True)

        run_alone(_START_STAGING, workspace=workspace, new=new)
        try:
            pool = ThreadPoolExecutor(_LOADING_THREADS)
            try:
                Writer(run_alone, workspace, new, pool.map).replace(Rows(), Rows(*graph.tables()[:3]))
            finally:
                pool.shutdown(cancel_futures=True)
            connection.transact(switch)
        finally:
            # What this leaves behind, the next big load sweeps.
            with suppress(ExciseError):
                run_alone(_END_STAGING, workspace=workspace, new=new, switch=False)
                self._sweep(workspace)

    def _sweep(self, workspace: str) -> None:
        run = self._connection.run
        (garbage,) = run("MATCH (head:ExciseHead {workspace: $workspace}) RETURN head.garbage", workspace=workspace)
        for label in ("ExciseNode", "ExciseReference"):
            self._delete(workspace, label, "AND n.generation IN $garbage", garbage=garbage)
        forget = LOCK_HEAD + "SET head.garbage = [g IN head.garbage WHERE NOT g IN $garbage]"
        run(forget, workspace=workspace, garbage=garbage)

    def _delete(self, workspace: str, label: str, test: str = "", **parameters: Any) -> None:
        match = seek("n", label, LISTING_KEY[label], "IS NOT NULL") + test
        # Relationships go first: a batch of hubs along with theirs could outgrow a transaction.
        steps = [f"WITH n MATCH (n)-[x:{ANY_DEPENDENCY}]->()"] if label == "ExciseNode" else []
        for step in (*steps, "WITH n AS x"):
            cypher = f"{match} {step} CALL (x) {{ DETACH DELETE x }} IN TRANSACTIONS OF 20000 ROWS"
            self._connection.run(cypher, workspace=workspace, **parameters)

    def drop_workspace(self, workspace: str) -> None:
        self._connection.run("MATCH (head:ExciseHead {workspace: $workspace}) DELETE head", workspace=workspace)
        for label in LISTING_KEY:
            self._delete(workspace, label)

    def events(self, workspace: str, where: EventFilter, limit: int | None = None) -> list[Event]:
        match, given = _match_events(where)
        cypher = match + "WITH n ORDER BY n.workspace DESC, n.revision DESC "
        cypher += ("" if limit is None else "LIMIT $limit ") + f"RETURN collect(n {{{EVENT_FIELDS}}})"
        return [event_from(found) for found in self._list(cypher, workspace=workspace, limit=limit, **given)]

    def count_events(self, workspace: str, where: EventFilter) -> int:
        match, given = _match_events(where)
        return self._connection.run(match + "RETURN count(n)", workspace=workspace, **given)[0]

    def images(self, workspace: str, after: int, upto: int) -> dict[int, Images | None]:
        cypher = seek("n", "ExciseEvent", "revision", "> $after") + "AND n.revision <= $upto "
        found = self._list(
            cypher + "RETURN collect([n.revision, n.images])", workspace=workspace, after=after, upto=upto
        )
        return {revision: unpack_images(packed) for revision, packed in sorted(found)}

    def committed(self, workspace: str, operation_id: str) -> Event | None:
        self._connection.run(LOCK_HEAD, workspace=workspace)
        return next(iter(self.events(workspace, EventFilter(operation_id=operation_id), 1)), None)


def _advance(run: Run, workspace: str, expected: int, events: list[Any], images: Images) -> str | None:
    """Returns the generation that is being staged, if any."""
    found, generation, staging = run(_ADVANCE, workspace=workspace, revision=expected + len(events), events=events)
    if found != expected:
        raise StaleRevisionError
    Writer(run, workspace, generation).replace(*images)
    return staging
