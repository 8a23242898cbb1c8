"""One isolated graph: what every higher layer reads from and commits to."""

import logging
import random
import threading
import time
import uuid
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypeVar

from .changes.integrity import images_of
from .errors import Code, ExciseError, StaleRevisionError
from .lookup import find_node, not_found
from .memory import release_memory
from .model import Change, Event, Images, Json, Node, Record, Reference, Rows
from .options import GraphOptions
from .repositories import REPOSITORIES, Gap, Repository, repository_of
from .stores.port import Head, Store
from .topology.impact import Impact
from .topology.index import Index
from .topology.risk import Risk, assess_risk

logger = logging.getLogger("excise")

T = TypeVar("T")
Clock = Callable[[], datetime]

# A commit of more rows keeps only a summary, so it cannot be undone and other processes reload after it.
MAX_IMAGE_ROWS = 100_000
_MAX_CATCH_UP = 2000
_WRITE_ATTEMPTS = 40


def system_clock() -> datetime:
    return datetime.now(UTC)


def stamp(moment: datetime) -> str:
    """The stored form of a time. One without a zone is taken as UTC."""
    try:
        return moment.replace(tzinfo=moment.tzinfo or UTC).astimezone(UTC).isoformat(timespec="milliseconds")
    except OverflowError:
        raise ExciseError(Code.INVALID_INPUT, f"The time {moment.isoformat()} is outside the calendar.") from None


@dataclass(frozen=True, slots=True)
class View:
    """The graph's shape at one revision. It never changes, so everything worked out from one view agrees."""

    head: Head
    index: Index
    repositories: Mapping[str, Repository]

    @property
    def gaps(self) -> list[Gap]:
        return [gap for repository in self.repositories.values() for gap in repository.gaps]


class Workspace:
    """Safe to share between threads. Rows that the index does not hold are read from `store`, under `name`."""

    def __init__(
        self, store: Store, name: str, options: GraphOptions, clock: Clock = system_clock, *, long_lived: bool = False
    ) -> None:
        self.store, self.name, self.options, self.now = store, name, options, clock
        self._long_lived = long_lived
        self._view: View | None = None
        self._uses: tuple[tuple[str, int, str], Mapping[str, int]] | None = None
        self._catching_up = threading.Lock()
        self._writing = threading.RLock()

    def revision(self) -> int:
        return self.store.head(self.name).revision

    def view(self) -> View:
        """Checks the head first, so it holds every write acknowledged so far, by any process."""
        head = self.store.head(self.name)
        view = self._view
        if view is None or view.head[:2] != head[:2]:
            with self._catching_up:
                view = self._view = self._caught_up(head)
        usage_stamp = max(head.usage_stamp, view.head.usage_stamp)
        return View(view.head._replace(usage_stamp=usage_stamp), view.index, view.repositories)

    def _caught_up(self, head: Head) -> View:
        view = self._view
        if view is None or view.head.generation != head.generation:
            # Another thread may have loaded a newer generation while this one waited.
            return view if view and view.head[:2] == self.store.head(self.name)[:2] else self._loaded()
        if view.head.revision >= head.revision:
            return view
        if view.index.is_worn or head.revision - view.head.revision > _MAX_CATCH_UP:
            return self._loaded()
        missed = self.store.images(self.name, view.head.revision, head.revision)
        for revision in range(view.head.revision + 1, head.revision + 1):
            if (images := missed.get(revision)) is None:
                return self._loaded()
            view = self._view = _advanced(view, images)
        return view

    def _loaded(self) -> View:
        self._view = None  # Frees the old arrays before the new ones are built.
        head, index = self.store.read_topology(self.name, lambda parts: Index(parts, always_compile=self._long_lived))
        release_memory()
        return View(head, index, {repository.name: repository for repository in self.repositories()})

    def find(self, ref: str) -> Node | None:
        return find_node(self.store, self.name, ref)

    def resolve(self, ref: str) -> Node:
        """The node with this id, path or name. Raises NOT_FOUND with near names, or AMBIGUOUS with candidates."""
        if (node := self.find(ref)) is None:
            raise not_found(self.store, self.name, ref)
        return node

    def resolve_ids(self, refs: Iterable[str], view: View) -> list[str]:
        """Asks the store only about the refs that are not ids."""
        ids = [ref if ref in view.index else self.resolve(ref).id for ref in refs]
        if not all(id_ in view.index for id_ in ids):
            raise StaleRevisionError
        return ids

    def nodes(self, ids: Collection[str]) -> dict[str, Node]:
        return {node.id: node for node in self.store.nodes(self.name, ids)} if ids else {}

    def record(self, collection: str, name: str) -> Json | None:
        found = self.store.stored(self.name, Rows(records=[Record(collection, name, {})])).records
        return found[0].value if found else None

    def records(self, collection: str) -> dict[str, Json]:
        return {record.name: record.value for record in self.store.records(self.name, collection)}

    def repositories(self) -> list[Repository]:
        return [repository_of(record) for record in self.store.records(self.name, REPOSITORIES)]

    def references_into(self, ids: Collection[str]) -> list[Reference]:
        """Every place outside these nodes that refers to one of them, in the order of files and lines."""
        inside = set(ids)
        found = [r for r in self.store.references_to(self.name, inside) if r.source not in inside]
        return sorted(found, key=lambda r: (r.repository, r.path, r.line, r.column, r.id))

    def first_recent_day(self) -> str:
        return (self.now().astimezone(UTC) - timedelta(days=self.options.usage_days)).date().isoformat()

    def recent_uses(self, view: View) -> Mapping[str, int]:
        """By node. A node without recent use is absent."""
        if not view.head.usage_stamp:
            return {}
        key, cached = (view.head.generation, view.head.usage_stamp, self.first_recent_day()), self._uses
        if cached is None or cached[0] != key:
            cached = self._uses = key, self.store.uses_by_node(self.name, key[2])
        return cached[1]

    def risk(self, impact: Impact, view: View) -> Risk:
        return assess_risk(impact, self.recent_uses(view), view.gaps, self.options)

    def preview(self, change: Change) -> Images:
        """What committing `change` now would replace and write. `Index.what_if` takes the result."""
        return images_of(self.store, self.name, lambda: self.view().index, change, stamp(self.now()))

    def commit(
        self,
        change: Change,
        revision: int,
        *,
        kind: str,
        actor: str,
        reason: str | None = None,
        subjects: Sequence[str] = (),
        details: Json | None = None,
        operation_id: str | None = None,
        reversible: bool = True,
    ) -> Event:
        """Applies `change` if the graph is still at `revision`, else raises StaleRevisionError. Use it in `write`.

        After UNAVAILABLE the commit may have landed all the same: `store.committed(name, operation_id)` tells.
        """
        try:
            images = images_of(self.store, self.name, lambda: self._view_at(revision).index, change, stamp(self.now()))
        except ExciseError as error:
            if error.code is not Code.UNAVAILABLE and self.revision() != revision:
                raise StaleRevisionError from error
            raise
        keep_images = len(images.before) + len(images.after) <= MAX_IMAGE_ROWS
        event = Event(
            revision + 1,
            operation_id or uuid.uuid4().hex,
            stamp(self.now()),
            actor,
            kind,
            reason,
            tuple(subjects),
            {**_summary(images), **(details or {})},
            reversible and keep_images,
        )
        self.store.commit(self.name, images, event, keep_images=keep_images)
        fields = {"workspace": self.name, "revision": event.revision, "kind": kind, "actor": actor}
        logger.info("commit", extra={"fields": fields})
        # Saves reading back what was just written. If another thread is catching up, it or the next will do so.
        if keep_images and self._catching_up.acquire(blocking=False):
            try:
                view = self._view
                if view and view.head.generation and view.head.revision == revision and not view.index.is_worn:
                    self._view = _advanced(view, images)
            finally:
                self._catching_up.release()
        return event

    def _view_at(self, revision: int) -> View:
        view = self._view
        return view if view and view.head.revision == revision else self.view()

    def write(self, attempt: Callable[[int], T]) -> T:
        """Calls `attempt` with the current revision, and again whenever its commit loses to another writer.

        So `attempt` reads, decides and commits, and does nothing else that would be wrong to repeat.
        """
        for tries in range(_WRITE_ATTEMPTS):
            try:
                with self._writing:
                    return attempt(self.revision())
            except StaleRevisionError:
                time.sleep(random.uniform(0, 0.005 * tries))
        raise StaleRevisionError


def _advanced(view: View, images: Images) -> View:
    dropped = {record.name for record in images.before.records if record.collection == REPOSITORIES}
    repositories = {name: repository for name, repository in view.repositories.items() if name not in dropped}
    repositories |= {r.name: repository_of(r) for r in images.after.records if r.collection == REPOSITORIES}
    return View(view.head._replace(revision=view.head.revision + 1), view.index.successor(images), repositories)


def _summary(images: Images) -> Json:
    sides = {"written": images.after, "dropped": images.before.without(images.after)}
    tables = ("nodes", "dependencies", "references")
    return {
        side: {table: len(getattr(rows, table)) for table in tables if getattr(rows, table)}
        for side, rows in sides.items()
        if rows.nodes or rows.dependencies or rows.references
    }
