"""The impact report."""

import sys
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..commands import command
from ..removal.consequences import CONSEQUENCES
from ..session import Session

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()

_FIGURES = """
generatedAt
recommendation { advice reasons command unknowns }
plan {
  impact { revision counts { breaks degrades minor devOnly } risk { level score reasons } }
  residualRisk { level score reasons } blockers { code message }
}
consequences { ...Consequences }
technical {
  directDependents criticalDependents affectedCapsules integrationPoints providedServices
  downtimeHours { value atMost formula } rollbackComplexity rollbackReasons alternativesSufficiency
}
business {
  affectedUsers affectedOrganisations criticalProcesses continuityRisk complianceRisk customerRisk
  revenueStopped revenueDegraded revenues { node effect revenue }
  processes { name node effect criticality } duties { name node effect }
}
users {
  organisations { name uses } callers { name uses } features { name uses } dependentsInUse { name uses }
}
data {
  rating assets foreignKeys linkCount links { dependent asset type strength shared frequency lastAccess accessPattern }
}
alternatives {
  name id isReplacement sufficiency problem covered uncovered uncoveredUses uncoveredDuties uncoveredDependents
}
mitigation {
  pathCount paths { dependent id owners strength types to automatic complexity complexitySupplied hours places }
  effortHours { value formula } successLikelihood { value formula } steps contingencies { event response }
}
timeline { totalDays criticalPath deprecationDays phases { name start end days after slackDays basis activities } }
"""


@command(app)
def report(
    session: Session,
    targets: Annotated[list[str], typer.Argument(help="Ids, paths or names.")],
    replacement: Annotated[str | None, typer.Option(help="What would take over.")] = None,
) -> None:
    """Write the full impact report as Markdown: consequences, owners, a plan, a timeline and a recommendation."""
    fields, fragments = (_FIGURES, CONSEQUENCES) if session.json else ("markdown", "")
    query = f"""query ($targets: [String!]!, $replacement: String) {{
      impactReport(targets: $targets, replacement: $replacement) {{ {fields} }}
    }}{fragments}"""
    session.bring_up_to_date()
    session.show(session.graphql(query, targets=targets, replacement=replacement)["impactReport"], _print_report)


def _print_report(console: "Console", answer: dict[str, Any]) -> None:
    if not sys.stdout.isatty():
        sys.stdout.buffer.write(answer["markdown"].encode())
        return
    from rich.markdown import Markdown

    console.print(Markdown(answer["markdown"], hyperlinks=False))
