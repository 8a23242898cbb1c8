"""Serving coding agents."""

from pathlib import Path
from typing import Annotated

import typer

from ...graph.access import Caller, Role
from .commands import command
from .session import Session

app = typer.Typer()


@command(app)
def mcp(
    session: Session,
    path: Annotated[
        Path | None, typer.Argument(exists=True, file_okay=False, help="The repository; by default the one you are in.")
    ] = None,
    allow_removal: Annotated[bool, typer.Option("--allow-removal", help="Also offer `remove` and `restore`.")] = False,
) -> None:
    """Serve search, impact, why, findings and removal plans to a coding agent, over MCP on standard input."""
    from ..mcp import build_server

    session.caller = Caller(f"{session.caller.name} (mcp)", Role.EDITOR)
    if path:
        session.root = path.resolve()
    build_server(session, allow_removal=allow_removal).run()
