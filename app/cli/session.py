"""What one command works with: the settings, the API, the workspace and the terminal."""

import getpass
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

import orjson

from ...graph.access import Caller, Role
from ...graph.errors import Code, ExciseError
from ..locate import find_root, workspace_of

if TYPE_CHECKING:
    from rich.console import Console

    from ...graph.workspace import Workspace
    from ..service import Service
    from ..settings import Settings

# 1 is for a check that found something, or an internal error. 2 is also what a wrong option gives.
EXIT_CODES = {
    Code.INVALID_INPUT: 2,
    Code.LIMIT_EXCEEDED: 2,
    Code.NOT_FOUND: 3,
    Code.AMBIGUOUS: 3,
    Code.BLOCKED: 4,
    Code.CONFIRMATION_MISMATCH: 5,
    Code.STALE_PLAN: 6,
    Code.CONFLICT: 6,
    Code.VERIFICATION_FAILED: 7,
    Code.FORBIDDEN: 8,
    Code.UNAVAILABLE: 9,
}
# Names and lines come from scanned files, and must not be able to steer the terminal.
_CONTROLS = {code: "\ufffd" for code in (*range(32), *range(127, 160)) if chr(code) not in "\n\t"} | {13: ""}


def printable(text: object) -> str:
    return str(text).translate(_CONTROLS)


class InternalError(Exception):
    """The API masked an error, and logged its details."""


class Session:
    def __init__(self, json: bool, workspace: str | None, server: str | None) -> None:
        self.json, self.server = json, server
        self.long_lived = False  # A server sets this before it uses `service`.
        self._given_workspace = workspace
        self._warned: set[str] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, _type: object, error: BaseException | None, _traceback: object) -> None:
        if "service" in self.__dict__:
            self.service.close()
        if isinstance(error, ExciseError | InternalError):
            extensions = error.extensions if isinstance(error, ExciseError) else {"code": "INTERNAL"}
            if self.json:
                self.print_json({"errors": [{"message": str(error), "extensions": extensions}]})
            self.note(f"error: {error}")
            sys.exit(EXIT_CODES[error.code] if isinstance(error, ExciseError) else 1)

    @cached_property
    def settings(self) -> "Settings":
        from ..settings import load_settings

        return load_settings()

    @cached_property
    def service(self) -> "Service":
        if self.server:
            raise ExciseError(Code.INVALID_INPUT, "This command works on local files, so it cannot take --server.")
        from ..service import Service

        return Service(self.settings, long_lived=self.long_lived)

    @cached_property
    def caller(self) -> Caller:
        """Whoever can open the store directly can do anything to it, so a local command runs as an admin."""
        return Caller(getpass.getuser(), Role.ADMIN)

    @cached_property
    def root(self) -> Path | None:
        """The repository that the command is about. One that takes a path sets this before using `workspace`."""
        return find_root(Path.cwd(), self.service.store.workspaces())

    @property
    def chosen_workspace(self) -> str | None:
        return self._given_workspace or self.settings.workspace

    @cached_property
    def workspace(self) -> "Workspace":
        from ..service import DEFAULT_WORKSPACE

        name = self.chosen_workspace or (workspace_of(self.root) if self.root else DEFAULT_WORKSPACE)
        return self.service.workspace(name)

    def bring_up_to_date(self) -> None:
        """Finishes any interrupted file work, then rescans. A server does both by itself."""
        if self.server:
            return
        from ..upkeep import bring_up_to_date

        # A workspace that somebody chose and filled is not given the current folder as a further repository.
        joins = not self.chosen_workspace or self.workspace.revision() == 0
        with self.progress("Scanning") as progress:
            roots = [self.root] if joins and self.root else []
            bring_up_to_date(self.workspace, self.settings, roots, self.caller.name, progress)

    def respond(self, query: str, variables: dict[str, Any]) -> dict[str, Any]:
        """The whole GraphQL response."""
        if self.server:
            from .remote import post

            return post(self.server, self.settings, self.chosen_workspace, query, variables)
        return self.service.execute(self.workspace.name, self.caller, query, variables)

    def graphql(self, query: str, /, **variables: Any) -> dict[str, Any]:
        """The response's `data`. Its first error is raised."""
        return self.data_of(self.respond(query, variables))

    def data_of(self, response: dict[str, Any]) -> dict[str, Any]:
        for warning in response.get("extensions", {}).get("warnings", ())[:5]:
            if warning not in self._warned:
                self._warned.add(warning)
                self.note(f"warning: {warning}")
        for error in response.get("errors", ()):
            details = dict(error.get("extensions", {}))
            if (code := details.pop("code", None)) not in EXIT_CODES:
                raise InternalError(error["message"])
            raise ExciseError(Code(code), error["message"], **details)
        return response["data"]

    @cached_property
    def console(self) -> "Console":
        """It reads no markup: style with `rich.text.Text`, and pass users' text through `printable`."""
        from rich.console import Console

        # Wide when piped, so that no path is broken over two lines.
        return Console(markup=False, emoji=False, highlight=False, width=None if sys.stdout.isatty() else 400)

    def print_json(self, data: Any) -> None:
        print(orjson.dumps(data, option=orjson.OPT_INDENT_2).decode(), flush=True)

    def show(self, data: Any, render: Callable[["Console", Any], object]) -> None:
        """Prints the result: `data` itself with --json, else whatever `render` prints."""
        if self.json:
            self.print_json(data)
        else:
            render(self.console, data)

    def note(self, text: str) -> None:
        """For a person, on standard error, so that it never mixes with a result."""
        print(printable(text), file=sys.stderr, flush=True)

    @contextmanager
    def progress(self, text: str) -> Iterator[Callable[..., None]]:
        """A spinner on a terminal. Yields a function that changes its text."""
        if not sys.stderr.isatty():
            yield lambda *_: None
            return
        from rich.console import Console
        from rich.text import Text

        with Console(stderr=True).status(Text(text)) as status:
            yield lambda *parts: status.update(Text(printable(" ".join(map(str, parts)))))
