"""Findings and hotspots."""

from typing import Annotated

import strawberry

from ..findings import hotspots as ranking
from ..findings.analysers import reports
from ..findings.catalog import Catalog, Where, catalog_of
from ..findings.model import Category, Severity
from ..graph.model import NodeKind
from ..schema.context import Context, Info
from ..schema.findings import Finding, FindingCount, Hotspot, ImportedReport, counts_of, finding_of
from ..schema.graph import node_at
from ..schema.paging import After, Connection, First, page, page_size, read_cursor
from .operations import Operations

operations = Operations()

Rules = Annotated[list[str] | None, strawberry.argument(description="Only these rules, or all those of these tools.")]
Paths = Annotated[list[str] | None, strawberry.argument(description="Only in these files, folders or patterns.")]


def _catalog(context: Context) -> Catalog:
    context.spend(context.WALK_COST)
    return catalog_of(context.workspace, context.view, context.options)


@operations.query()
def hotspots(info: Info, first: First = 20, kind: NodeKind | None = None) -> list[Hotspot]:
    """Nodes ranked by how many others would break without them, then by id."""
    context = info.context
    first = page_size(context, first)
    context.spend(10 * context.WALK_COST + first)
    ranked = ranking.hotspots(context.view.index, first, kind)
    return [Hotspot(node=node_at(context, id_), breaks=breaks) for id_, breaks in ranked]


@operations.query()
def findings(
    info: Info,
    first: First = 50,
    after: After = None,
    rules: Rules = None,
    categories: list[Category] | None = None,
    severities: list[Severity] | None = None,
    paths: Paths = None,
) -> Connection[Finding]:
    """What should be mended or removed: by severity, then category. Only the rules that the answer needs are run."""
    context, where = info.context, Where(rules or (), categories or (), severities or (), tuple(paths or ()))
    catalog = _catalog(context)
    (start,) = read_cursor(after, int) or (0,)
    rows = catalog.first(where, min(start + page_size(context, first) + 1, 2**31))
    shown = page(context, rows, first, after, lambda row: finding_of(context, row))
    shown.count = lambda: sum(1 for _ in catalog.select(where))
    return shown


@operations.query()
def finding_counts(info: Info, rules: Rules = None, paths: Paths = None) -> list[FindingCount]:
    """How many findings there are of each rule and severity, worst first."""
    return counts_of(list(_catalog(info.context).select(Where(rules or (), paths=tuple(paths or ())))))


@operations.mutation()
def import_analyser_report(
    info: Info, content: str, repository: str | None = None, tool: str | None = None
) -> ImportedReport:
    """Takes SARIF, or the JSON of knip, dependency-cruiser, ESLint or ruff, in place of that tool's last report."""
    context = info.context
    done = reports.import_report(context.workspace, context.options, content, repository, tool, context.caller.name)
    return ImportedReport(**done._replace(unknown_paths=done.unknown_paths[:100])._asdict())
