"""What one request knows: its workspace, its caller, and the loaders that batch its reads.

Queries and mutations run synchronously, in a worker thread, so resolvers call the domain directly.
"""

from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, Generic, Protocol, TypeVar

import strawberry

from ..graph import model
from ..graph.access import Caller, Role, TokenInfo
from ..graph.errors import Code, ExciseError
from ..graph.workspace import View, Workspace
from . import enums  # noqa: F401  # They must be described before any type meets them.
from .options import Options

K = TypeVar("K", bound=Hashable)
V = TypeVar("V")


class TokenKeeper(Protocol):
    def create(self, name: str, role: Role, workspaces: Sequence[str] | None, by: Caller) -> str: ...

    def revoke(self, name: str, by: Caller) -> None: ...

    def visible_to(self, caller: Caller) -> list[TokenInfo]: ...


class Loader(Generic[K, V]):
    """The first `get` that misses fetches every key wanted so far, so a page costs one query and not one a row."""

    def __init__(self, fetch: Callable[[Collection[K]], Mapping[K, V]]) -> None:
        self._fetch = fetch
        self._loaded: dict[K, V | None] = {}
        self.wanted: set[K] = set()

    def prime(self, key: K, value: V) -> None:
        self._loaded[key] = value

    def get(self, key: K, also: Iterable[K] = ()) -> V | None:
        if key not in self._loaded:
            keys = {key, *self.wanted, *also} - self._loaded.keys()
            self.wanted.clear()
            self._loaded |= dict.fromkeys(keys) | dict(self._fetch(keys))
        return self._loaded[key]


def grouped(rows: Iterable[V], key: Callable[[V], K]) -> dict[K, list[V]]:
    groups = defaultdict(list)
    for row in rows:
        groups[key(row)].append(row)
    return groups


class Context:
    WALK_COST = 2000

    def __init__(self, workspace: Workspace, options: Options, caller: Caller, tokens: TokenKeeper) -> None:
        self.workspace, self.options, self.caller, self.tokens = workspace, options, caller, tokens
        self.warnings: dict[str, None] = {}  # An ordered set. It is sent as `extensions.warnings`.
        self._spent = 0
        self.forget()

    def forget(self) -> None:
        """Drops all that was read, as each mutation must."""
        self._view: View | None = None
        self._loaders: dict[Callable[..., Any], Loader[Any, Any]] = {}
        self.nodes: Loader[str, model.Node] = Loader(self.workspace.nodes)
        self.node_ids: set[str] = set()  # Every node in the answer so far, for loaders that are keyed by node.

    @property
    def view(self) -> View:
        if self._view is None:
            self._view = self.workspace.view()
        return self._view

    def loader(self, fetch: Callable[[Workspace, Collection[K]], Mapping[K, V]]) -> Loader[K, V]:
        """This request's loader for a module-level `fetch` function."""
        if fetch not in self._loaders:
            self._loaders[fetch] = Loader(lambda keys: fetch(self.workspace, keys))
        return self._loaders[fetch]

    def spend(self, cost: int) -> None:
        self._spent += cost
        if self._spent > self.options.max_cost:
            message = f"This request costs more than {self.options.max_cost:,}. Ask for smaller pages or fewer walks."
            raise ExciseError(Code.LIMIT_EXCEEDED, message)


Info = strawberry.Info[Context, None]
