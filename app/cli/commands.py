"""Declares commands, each with the options that all of them share."""

import functools
import inspect
from collections.abc import Callable
from typing import Annotated, Any

import typer

from .session import Session

_SHARED_OPTIONS = {
    "json": (Annotated[bool, typer.Option("--json", help="Print JSON, for scripts.")], False),
    "workspace": (Annotated[str | None, typer.Option(help="By default, that of the repository you are in.")], None),
    "server": (Annotated[str | None, typer.Option(envvar="EXCISE_SERVER", help="Ask the service at this URL.")], None),
}


def command(app: typer.Typer, name: str | None = None) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """For a function whose first parameter is `session: Session`.

    Command modules are all loaded at every start, so they import the domain inside their functions.
    """

    def declare(function: Callable[..., None]) -> Callable[..., None]:
        @functools.wraps(function)
        def run(*, json: bool, workspace: str | None, server: str | None, **arguments: Any) -> None:
            with Session(json, workspace, server) as session:
                function(session, **arguments)

        own = list(inspect.signature(function).parameters.values())[1:]
        shared = [
            inspect.Parameter(option, inspect.Parameter.KEYWORD_ONLY, default=default, annotation=annotation)
            for option, (annotation, default) in _SHARED_OPTIONS.items()
        ]
        run.__dict__["__signature__"] = inspect.Signature(own + shared)
        run.__annotations__ = {parameter.name: parameter.annotation for parameter in own + shared}
        app.command(name)(run)
        return function

    return declare
