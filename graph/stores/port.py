"""What a store must do. `tests/graph/test_store_contract.py` holds both adapters to it.

Every method is safe to call from any thread, and raises UNAVAILABLE when the database cannot be reached.
"""

from collections.abc import Callable, Collection, Iterator, Sequence
from typing import Any, NamedTuple, Protocol, TypeVar

from ..errors import Code, ExciseError
from ..model import Dependency, Event, Images, Json, Node, NodeKind, Outcome, Record, Reference, Rows, State, UsageTotal

FORMAT_VERSION = 1
T = TypeVar("T")


def require_known_format(version: int, what: str) -> None:
    if version > FORMAT_VERSION:
        raise ExciseError(
            Code.UNAVAILABLE,
            f"{what} has format version {version}, and this Excise reads up to {FORMAT_VERSION}. Upgrade Excise.",
        )


class Head(NamedTuple):
    revision: int = 0
    generation: str = ""  # Changes when the graph is swapped whole, so that no index tries to catch up across it.
    usage_stamp: int = 0  # Rises with every batch of usage.


class Topology(NamedTuple):
    """What the index needs, as columns, because a million small objects cost too much. Stores yield it in parts."""

    # id, kind, subkind, parent, stage, core; "" stands for none.
    nodes: Sequence[Sequence[Any]] = ((),) * 6
    # source, target, type, origin, strength, weight, bidirectional; only after every part that holds nodes.
    dependencies: Sequence[Sequence[Any]] = ((),) * 7
    # id, source and target of each reference that `is_doubt`.
    doubts: Sequence[Sequence[Any]] = ((),) * 3


class NodeFilter(NamedTuple):
    kind: NodeKind | None = None
    search: str | None = None  # Part of the name, an alias or the id, in any case.
    state: State | None = None
    parent: str | None = None


class EventFilter(NamedTuple):
    node: str | None = None
    actor: str | None = None
    kind: str | None = None
    operation_id: str | None = None
    since: str | None = None
    until: str | None = None
    after_revision: int | None = None
    before_revision: int | None = None


class Value(NamedTuple):
    """An operational document: it changes without a revision or an event."""

    name: str
    value: Json
    version: int


class GraphPort(Protocol):
    def workspaces(self) -> list[str]: ...

    def head(self, workspace: str) -> Head: ...

    def read_topology(self, workspace: str, build: Callable[[Iterator[Topology]], T]) -> tuple[Head, T]:
        """What `build` makes of the topology exactly as it is at the returned head."""
        ...

    def nodes(self, workspace: str, ids: Collection[str]) -> list[Node]: ...

    def nodes_called(self, workspace: str, label: str) -> list[Node]:
        """The nodes whose id, path, folder, name or alias is `label`, in any case."""
        ...

    def search(self, workspace: str, where: NodeFilter, after: str, limit: int) -> list[Node]:
        """In the order of their ids, from the first above `after`."""
        ...

    def count(self, workspace: str, where: NodeFilter) -> int: ...

    def dependencies_from(self, workspace: str, sources: Collection[str]) -> list[Dependency]: ...

    def dependencies_on(self, workspace: str, targets: Collection[str]) -> list[Dependency]: ...

    def references_from(self, workspace: str, sources: Collection[str]) -> list[Reference]: ...

    def references_to(self, workspace: str, targets: Collection[str]) -> list[Reference]: ...

    def references_with(self, workspace: str, outcome: Outcome) -> list[Reference]: ...

    def records(self, workspace: str, collection: str) -> list[Record]:
        """In the order of their names."""
        ...

    def stored(self, workspace: str, like: Rows) -> Rows:
        """The stored rows that have the keys of `like`."""
        ...

    def rows(self, workspace: str, origin: str | None = None) -> Rows:
        """All that one source asserted; with no origin, the whole graph and its records."""
        ...

    def commit(self, workspace: str, images: Images, event: Event, *, keep_images: bool) -> None:
        """In one transaction: replace `images.before` by `images.after`, append the event and bump the revision.

        Raises StaleRevisionError unless the head is at `event.revision - 1`.
        """
        ...

    def drop_workspace(self, workspace: str) -> None: ...


class EventLogPort(Protocol):
    def events(self, workspace: str, where: EventFilter, limit: int | None = None) -> list[Event]:
        """Newest first."""
        ...

    def count_events(self, workspace: str, where: EventFilter) -> int: ...

    def images(self, workspace: str, after: int, upto: int) -> dict[int, Images | None]:
        """By revision. None for a load that was too big to keep."""
        ...

    def committed(self, workspace: str, operation_id: str) -> Event | None:
        """Waits for any commit in flight, so it settles whether one whose reply was lost took effect."""
        ...

    def load(self, workspace: str, rows: Rows, history: Sequence[tuple[Event, Images | None]]) -> None:
        """Fills a workspace that has no commit yet with a graph and its history, all or nothing."""
        ...


class OperationsPort(Protocol):
    def value(self, workspace: str, collection: str, name: str) -> Value | None: ...

    def values(self, workspace: str, collection: str) -> list[Value]:
        """In the order of their names."""
        ...

    def collections(self, workspace: str) -> list[str]: ...

    def put_value(self, workspace: str, collection: str, name: str, value: Json, version: int | None = None) -> bool:
        """With `version`, writes only if that is the stored one (0: only if absent), and says whether it did."""
        ...

    def drop_value(self, workspace: str, collection: str, name: str) -> None: ...

    def add_usage(self, workspace: str, totals: Sequence[UsageTotal]) -> None:
        """Adds to the stored totals, all or nothing."""
        ...

    def usage(self, workspace: str, nodes: Collection[str] | None = None, since: str = "") -> list[UsageTotal]: ...

    def uses_by_node(self, workspace: str, since: str) -> dict[str, int]: ...

    def drop_usage(self, workspace: str, nodes: Collection[str]) -> None: ...


class Store(GraphPort, EventLogPort, OperationsPort, Protocol):
    def close(self) -> None: ...
