"""The impact report."""

from typing import Annotated

import strawberry

from ...schema.context import Info
from ...schema.lifecycle.report import ImpactReport, report_of
from ..operations import Operations

operations = Operations()


@operations.query()
def impact_report(
    info: Info,
    targets: list[str],
    replacement: Annotated[str | None, strawberry.argument(description="The ref of what would take over.")] = None,
) -> ImpactReport:
    """All that is needed to decide on a removal: impact, consequences, alternatives, a plan and a recommendation."""
    from ...lifecycle.report.build import build_report

    context = info.context
    context.spend(10 * context.WALK_COST)
    report = build_report(context.workspace, context.options, targets, replacement, context.caller.name)
    return report_of(context, report)
