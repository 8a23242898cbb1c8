"""Import and export."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...graph.errors import Code, ExciseError
from .commands import command
from .impact import Depth, Types
from .session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()

_EXPORT = """query ($format: ExportFormat!, $targets: [String!], $types: [DependencyType!], $depth: Int) {
  export(format: $format, targets: $targets, types: $types, maxDepth: $depth)
}"""
_FORMATS = {name: name.upper() for name in ("json", "csv", "graphml", "dot", "mermaid")} | {
    "gv": "DOT",
    "mmd": "MERMAID",
}


@command(app, "import")
def import_(
    session: Session,
    files: Annotated[list[Path], typer.Argument(help="CSV, JSON or YAML, also gzipped; Backstage; CycloneDX.")],
    source: Annotated[str | None, typer.Option(help="Who owns these rows. By default, this set of files.")] = None,
    replace: Annotated[bool, typer.Option("--replace", help="Also drop what the source no longer lists.")] = False,
) -> None:
    """Add and update nodes and dependencies from files, all or nothing."""
    from ...scan.imports import import_files

    workspace = session.workspace
    # Rows may name scanned nodes. But an empty workspace that was chosen for this import gets only the import.
    if not session.chosen_workspace or workspace.repositories():
        session.bring_up_to_date()
    with session.progress("Importing") as progress:
        imported = import_files(workspace, files, source, replace, session.caller.name, progress)
    if imported.ignored_fields:
        session.note(f"warning: these fields mean nothing to Excise: {', '.join(imported.ignored_fields[:20])}")
    summary = {
        "workspace": workspace.name,
        "revision": imported.revision,
        "source": imported.source,
        "changed": imported.changed,
        "listed": {"nodes": imported.nodes, "dependencies": imported.dependencies},
        "dropped": {"nodes": imported.dropped_nodes, "dependencies": imported.dropped_dependencies},
        "ignoredFields": imported.ignored_fields,
    }
    session.show(summary, _print_import)


def _print_import(console: "Console", summary: dict[str, Any]) -> None:
    sizes = "{nodes:,} nodes and {dependencies:,} dependencies"
    line = f"Imported {sizes.format(**summary['listed'])} into {summary['workspace']}, as source {summary['source']}."
    if any(summary["dropped"].values()):
        line += f" Dropped {sizes.format(**summary['dropped'])}."
    console.print(printable(line if summary["changed"] else f"{line} Nothing changed."))


@command(app)
def export(
    session: Session,
    targets: Annotated[list[str] | None, typer.Argument(help="Only the impact of removing these.")] = None,
    format: Annotated[
        str | None, typer.Option(help="json, csv, graphml, dot or mermaid. By default, the output's suffix, or json.")
    ] = None,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="By default, standard output.")] = None,
    types: Types = None,
    depth: Depth = None,
) -> None:
    """Write out the workspace's graph, or one impact."""
    name = (format or (output.suffix[1:] if output else "") or "json").lower()
    if name not in _FORMATS:
        raise ExciseError(
            Code.INVALID_INPUT, f"{name!r} is no format. Give --format json, csv, graphml, dot or mermaid."
        )
    session.bring_up_to_date()
    variables = {"format": _FORMATS[name], "targets": targets or None, "types": types or None, "depth": depth}
    text = session.graphql(_EXPORT, **variables)["export"]
    if output is None:
        # An export keeps every character, but a terminal must not be steered by a name.
        sys.stdout.buffer.write((printable(text) if sys.stdout.isatty() else text).encode())
        return
    try:
        # Without the mark, Excel reads a CSV file in the system's own code page.
        output.write_bytes(text.encode("utf-8-sig" if name == "csv" and not text.isascii() else "utf-8"))
    except OSError as error:
        raise ExciseError(Code.INVALID_INPUT, f"{output} cannot be written: {error.strerror}.") from None
    session.show({"path": str(output)}, lambda console, _: console.print(printable(f"Wrote {output}.")))
