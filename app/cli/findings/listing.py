"""Findings, hotspots, and the reports of other tools."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....findings.model import Category, Severity
from ....graph.errors import Code, ExciseError
from ....graph.model import NodeKind
from ....scan.text import decode
from ..commands import command
from ..impact import STYLES, Limit
from ..session import Session, printable
from . import local
from .local import Paths

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()
app.add_typer(local.app)

_FINDINGS = """query (
  $limit: Int!, $rules: [String!], $categories: [FindingCategory!], $severities: [FindingSeverity!], $paths: [String!]
) {
  findings(first: $limit, rules: $rules, categories: $categories, severities: $severities, paths: $paths) {
    pageInfo { hasNextPage }
    nodes { id rule category severity message location { repository path line } evidence fix nodes(first: 50) { id } }
  }
}"""
_COUNTS = """query ($rules: [String!], $paths: [String!]) {
  findingCounts(rules: $rules, paths: $paths) { rule category severity count }
}"""
_HOTSPOTS = (
    "query ($limit: Int!, $kind: NodeKind) { hotspots(first: $limit, kind: $kind) { breaks node { id fanIn } } }"
)
_IMPORT = """mutation ($content: String!, $repository: String, $tool: String) {
  importAnalyserReport(content: $content, repository: $repository, tool: $tool) { revision tools placed unknownPaths }
}"""


@command(app)
def findings(
    session: Session,
    paths: Paths = None,
    rule: Annotated[list[str] | None, typer.Option(help="Only this rule, or this tool's rules.")] = None,
    category: Annotated[list[Category] | None, typer.Option(case_sensitive=False)] = None,
    severity: Annotated[list[Severity] | None, typer.Option(case_sensitive=False)] = None,
    count: Annotated[bool, typer.Option("--count", help="Only count them, by rule.")] = False,
    limit: Limit = 50,
) -> None:
    """List what should be mended or removed, worst first."""
    session.bring_up_to_date()
    if count:
        counts = session.graphql(_COUNTS, rules=rule, paths=paths)["findingCounts"]
        wanted = [c for c in counts if c["category"] in (category or Category.__members__)]
        session.show([c for c in wanted if c["severity"] in (severity or Severity.__members__)], _print_counts)
        return
    data = session.graphql(_FINDINGS, limit=limit, rules=rule, categories=category, severities=severity, paths=paths)
    session.show(data["findings"], _print_page)


@command(app)
def hotspots(
    session: Session, kind: Annotated[NodeKind | None, typer.Option(case_sensitive=False)] = None, limit: Limit = 20
) -> None:
    """Rank nodes by how many others would break without them."""

    def render(console: "Console", rows: list[dict[str, Any]]) -> None:
        console.print("   Breaks    Direct  Node" if rows else "No removal would break another node.", style="bold")
        for row in rows:
            console.print(printable(f"{row['breaks']:>9,} {row['node']['fanIn']:>9,}  {row['node']['id']}"))

    session.bring_up_to_date()
    session.show(
        [row for row in session.graphql(_HOTSPOTS, limit=limit, kind=kind)["hotspots"] if row["breaks"]], render
    )


@command(app)
def import_findings(
    session: Session,
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    repository: Annotated[str | None, typer.Option(help="Needed if the workspace has several.")] = None,
    tool: Annotated[str | None, typer.Option(help="By default, the report tells.")] = None,
) -> None:
    """Add SARIF, or a JSON report of knip, dependency-cruiser, ESLint or ruff, to the findings."""

    def render(console: "Console", done: dict[str, Any]) -> None:
        console.print(printable(f"Findings from {', '.join(done['tools'])}: {done['placed']:,}."))
        for path in done["unknownPaths"]:
            console.print(printable(f"Left out, as it is no scanned file: {path or '(no location)'}"))

    try:
        content = decode(file.read_bytes()).text.encode(errors="replace").decode()
    except (OSError, UnicodeDecodeError) as error:
        raise ExciseError(Code.INVALID_INPUT, f"{file} cannot be read: {error}") from error
    session.bring_up_to_date()
    session.show(
        session.graphql(_IMPORT, content=content, repository=repository, tool=tool)["importAnalyserReport"], render
    )


def print_finding(console: "Console", finding: dict[str, Any]) -> None:
    from rich.text import Text

    place = finding["location"]
    at = f"  {place['path']}{':' + str(place['line']) if place['line'] else ''}" if place else ""
    severity = str(finding["severity"])
    console.print(
        Text.assemble((severity, STYLES[severity]), (printable(f" {finding['rule']}"), "bold"), printable(at))
    )
    console.print(printable(f"  {finding['message']}"))
    for line in finding["evidence"]:
        console.print(printable(f"    {line}"), style="dim")
    console.print(printable(f"  Fix: {finding['fix']}"))


def _print_page(console: "Console", page: dict[str, Any]) -> None:
    for finding in page["nodes"]:
        print_finding(console, finding)
    if page["pageInfo"]["hasNextPage"]:
        console.print("... and more. Raise --limit, or see --count.", style="dim")
    elif not page["nodes"]:
        console.print("No findings.")


def _print_counts(console: "Console", counts: list[dict[str, Any]]) -> None:
    for row in counts:
        console.print(printable(f"{row['count']:>8,}  {row['severity']:<8}  {row['rule']}"))
    console.print(f"{sum(row['count'] for row in counts):>8,}  in all", style="bold")
