"""Wires the settings to a store and its workspaces. Every door goes through one Service."""

import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ..graph.access import Caller
from ..graph.errors import Code, ExciseError
from ..graph.stores.port import Store
from ..graph.workspace import Clock, Workspace, system_clock
from .settings import Settings
from .tokens import Tokens

if TYPE_CHECKING:
    from ..schema.context import Context

DEFAULT_WORKSPACE = "default"


def open_store(settings: Settings) -> Store:
    settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    if settings.neo4j_uri is None:
        from ..graph.stores.sqlite import SqliteStore

        return SqliteStore(settings.home / "excise.sqlite")
    from ..graph.stores.neo4j.store import Neo4jStore

    password = settings.neo4j_password.get_secret_value() if settings.neo4j_password else None
    return Neo4jStore(settings.neo4j_uri, settings.neo4j_user, password, settings.neo4j_database)


class Service:
    def __init__(self, settings: Settings, clock: Clock = system_clock, *, long_lived: bool = False) -> None:
        self.settings, self.now = settings, clock
        self.store = open_store(settings)
        self.tokens = Tokens(self.store, settings, clock)
        self._long_lived = long_lived
        self._workspaces: dict[str, Workspace] = {}

    def workspace(self, name: str) -> Workspace:
        if name not in self._workspaces:
            if not re.fullmatch(r"[A-Za-z0-9_][A-Za-z0-9_.-]{0,99}", name):
                message = f"{name[:120]!r} cannot name a workspace. Use up to 100 letters, digits and _.-"
                raise ExciseError(Code.INVALID_INPUT, message)
            workspace = Workspace(self.store, name, self.settings, self.now, long_lived=self._long_lived)
            self._workspaces.setdefault(name, workspace)
        return self._workspaces[name]

    def context(self, workspace: str, caller: Caller) -> "Context":
        from ..schema.context import Context

        if not caller.may_enter(workspace):
            raise ExciseError(Code.FORBIDDEN, f"The token {caller.name} is not for the workspace {workspace[:120]!r}.")
        return Context(self.workspace(workspace), self.settings, caller, self.tokens)

    def execute(
        self,
        workspace: str,
        caller: Caller,
        query: str,
        variables: Mapping[str, Any] | None = None,
        operation_name: str | None = None,
    ) -> dict[str, Any]:
        from ..resolvers.root import execute

        return execute(self.context(workspace, caller), query, variables, operation_name)

    def close(self) -> None:
        self.store.close()
