"""Looking after an installation: checking it, and moving a workspace between stores."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from .commands import command
from .session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()


@command(app)
def doctor(session: Session) -> None:
    """Check the settings, the store, the graph against the disk, and the backups."""
    from ..doctor import examine

    def render(console: "Console", checks: list[dict[str, Any]]) -> None:
        for check in checks:
            verdict, style = ("PROBLEM", "bold red") if check["problems"] else ("ok", "green")
            console.print(f"{verdict:8}{check['name']}", style=style)
            for problem in check["problems"]:
                console.print(printable(f"        {problem}"))

    with session.progress("Checking"):
        checks = examine(session.workspace, session.settings)
    session.show([check._asdict() for check in checks], render)
    if any(check.problems for check in checks):
        sys.exit(1)


@command(app)
def dump(session: Session, file: Annotated[Path, typer.Argument(help="A new file, such as team.jsonl.gz.")]) -> None:
    """Write the whole workspace, with its history and usage, to one file."""
    from ...graph.changes.dump import dump_workspace

    with session.progress("Dumping"):
        revision = dump_workspace(session.workspace, file)
    _show_moved(session, "Dumped", session.workspace.name, revision)


@command(app)
def load(session: Session, file: Annotated[Path, typer.Argument(help="What `excise dump` wrote.")]) -> None:
    """Load a dump into an empty workspace: by default, one of the name that it had."""
    from ...graph.changes.dump import dumped_workspace, load_workspace

    workspace = session.service.workspace(session.chosen_workspace or dumped_workspace(file))
    with session.progress("Loading"):
        revision = load_workspace(workspace, file)
    _show_moved(session, "Loaded", workspace.name, revision)


def _show_moved(session: Session, verb: str, name: str, revision: int) -> None:
    text = f"{verb} the workspace {name} at revision {revision}."
    session.show({"workspace": name, "revision": revision}, lambda console, _: console.print(text))
