"""Findings and hotspots."""

from collections import Counter
from typing import Annotated

import strawberry

from ..findings import model
from .context import Context
from .graph import Node, described, node_at

Severity = strawberry.enum(model.Severity, name="FindingSeverity", description="How urgent a finding is.")
Category = strawberry.enum(
    model.Category, name="FindingCategory", description="What a finding is about. It orders those of one severity."
)


@strawberry.type(description="A node, and how many others would break without it.")
class Hotspot:
    node: Node
    breaks: int = described("The same as `impact.counts.breaks` for this node alone.")


@strawberry.type(description="A file, and a line if one is to blame.")
class Location:
    repository: str
    path: str
    line: int | None


@strawberry.type(description="Something that should be mended or removed.")
class Finding:
    context: strawberry.Private[Context]
    node_ids: strawberry.Private[tuple[str, ...]]
    id: strawberry.ID = described("Stays the same while lines move, so a baseline can name it.")
    rule: str = described("Such as broken-reference, cycle, dead, orphan or layer-violation; `tool/rule` if imported.")
    category: model.Category
    severity: model.Severity
    message: str
    location: Location | None = described("Null for nodes that are in no repository.")
    evidence: list[str] = described("The lines or figures that show it, and what was checked.")
    fix: str = described("What to do about it.")
    node_count: int = described("How many nodes it involves.")

    @strawberry.field(description="The nodes involved. Only a cycle of over 100,000 is cut short.")
    def nodes(
        self, first: Annotated[int, strawberry.argument(description="How many to return.")] = 100_000
    ) -> list[Node]:
        shown = self.node_ids[: max(first, 0)]
        self.context.spend(len(shown))
        return [node_at(self.context, id_) for id_ in shown]


def finding_of(context: Context, row: model.Finding) -> Finding:
    context.nodes.wanted.update(row.nodes[:20])
    return Finding(
        context=context,
        node_ids=row.nodes,
        id=strawberry.ID(row.id),
        rule=row.rule,
        category=row.category,
        severity=row.severity,
        message=row.message,
        location=Location(**row.location._asdict()) if row.location else None,
        evidence=list(row.evidence),
        fix=row.fix,
        node_count=len(row.nodes),
    )


@strawberry.type(description="How many findings one rule has at one severity.")
class FindingCount:
    rule: str
    category: model.Category
    severity: model.Severity
    count: int


def counts_of(rows: list[model.Finding]) -> list[FindingCount]:
    counts = Counter((row.rule, row.category, row.severity) for row in rows)
    return [FindingCount(rule=r, category=c, severity=s, count=count) for (r, c, s), count in counts.items()]


@strawberry.type(description="What became of another tool's report.")
class ImportedReport:
    revision: int
    tools: list[str]
    placed: int = described("How many of its findings are now on nodes.")
    unknown_paths: list[str] = described(
        "Up to 100 of its paths that name no scanned file. Their findings are left out."
    )
