"""Scanning, the audit log, and raw GraphQL."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import orjson
import typer

from ...graph.errors import Code, ExciseError
from .commands import command
from .session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()

_HISTORY = """query ($node: String, $actor: String, $kind: String, $since: DateTime, $until: DateTime, $limit: Int!) {
  history(node: $node, actor: $actor, kind: $kind, since: $since, until: $until, first: $limit) {
    totalCount nodes { revision operationId at actor kind reason subjects details reversible }
  }
}"""
Time = Annotated[str | None, typer.Option(help="A date or time in ISO 8601; UTC unless it has a zone.")]


def folders(paths: list[Path]) -> list[Path]:
    for path in paths:
        if not path.is_dir():
            raise ExciseError(Code.NOT_FOUND, f"{path} is not a folder.")
    return [path.resolve() for path in paths]


@command(app)
def scan(
    session: Session,
    paths: Annotated[
        list[Path] | None, typer.Argument(help="Repositories to add. By default, the one you are in.")
    ] = None,
) -> None:
    """Read the workspace's repositories."""
    if session.server and not paths:
        revision = session.graphql("mutation { scan { revision } }")["scan"]
        session.show(revision, lambda console, _: console.print(f"Scanned. The revision is {revision['revision']}."))
        return
    from ...graph.topology.census import take_census
    from ..upkeep import bring_up_to_date

    roots = folders(paths or [])
    if roots:
        session.root = roots[0]
    elif not session.workspace.repositories():
        session.root = session.root or Path.cwd().resolve()
        roots = [session.root]
        del session.workspace
    with session.progress("Scanning") as progress:
        bring_up_to_date(session.workspace, session.settings, roots, session.caller.name, progress)
    view = session.workspace.view()
    summary = {
        "workspace": session.workspace.name,
        "revision": view.head.revision,
        "gaps": [gap._asdict() for gap in view.gaps],
    }
    kinds, dependencies = take_census(view.index)
    session.show(
        summary | {"nodes": {kind.value: n for kind, n in kinds.items()}, "dependencies": dependencies}, _print_scan
    )


def _print_scan(console: "Console", summary: dict[str, Any]) -> None:
    kinds = ", ".join(f"{count:,} {kind.lower()}" for kind, count in summary["nodes"].items() if count)
    sizes = f"{sum(summary['nodes'].values()):,} nodes ({kinds}) and {summary['dependencies']:,} dependencies"
    console.print(f"Workspace {summary['workspace']} has {sizes}.")
    for gap in summary["gaps"]:
        console.print(printable("gap: {repository}:{path}: {reason}".format(**gap)), style="yellow")


@command(app)
def log(
    session: Session,
    node: Annotated[str | None, typer.Argument(help="Only the events that touched this node.")] = None,
    actor: str | None = None,
    kind: str | None = None,
    since: Time = None,
    until: Time = None,
    limit: int = 20,
) -> None:
    """Show the audit log, newest first."""

    def render(console: "Console", history: dict[str, Any]) -> None:
        from rich.table import Table

        table = Table("Rev", "When (UTC)", "Who", "What", "Nodes", "Why", "Operation", box=None)
        for event in history["nodes"]:
            when, nodes = event["at"][:19].replace("T", " "), "\n".join(event["subjects"][:3])
            cells = event["revision"], when, event["actor"], event["kind"], nodes, event["reason"] or ""
            table.add_row(*map(printable, (*cells, event["operationId"])))
        console.print(table if history["nodes"] else "No events.")

    variables = {"node": node, "actor": actor, "kind": kind, "since": since, "until": until, "limit": limit}
    session.show(session.graphql(_HISTORY, **variables)["history"], render)


@command(app)
def query(
    session: Session,
    document: Annotated[str, typer.Argument(help="A GraphQL query or mutation, or - to read it from standard input.")],
    variables: Annotated[str, typer.Option(help="A JSON object.")] = "{}",
) -> None:
    """Run any GraphQL operation, and print the response."""
    try:
        given = dict(orjson.loads(variables))
    except (ValueError, TypeError) as error:
        raise ExciseError(Code.INVALID_INPUT, f"--variables is not a JSON object: {error}.") from None
    session.bring_up_to_date()
    response = session.respond(sys.stdin.read() if document == "-" else document, given)
    session.print_json(response)
    session.json = False  # The errors are in what was just printed.
    session.data_of(response)


@app.command()
def schema() -> None:
    """Print the GraphQL schema."""
    from ...resolvers.root import build_schema

    print(build_schema())
