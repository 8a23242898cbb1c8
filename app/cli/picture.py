"""Pictures of the graph."""

from pathlib import Path
from typing import Annotated

import typer

from ...graph.errors import Code, ExciseError
from ...graph.model import NodeKind, Strength
from .commands import command
from .impact import Depth, Types
from .session import Session

app = typer.Typer()

_SUBGRAPH = """query ($input: SubgraphInput!) {
  subgraph(input: $input) {
    svg note nodes { id title subtitle kind effect size } edges { source target type strength size }
  }
}"""


@command(app)
def graph(
    session: Session,
    focus: Annotated[list[str] | None, typer.Argument(help="Ids, paths or names. None maps the capsules.")] = None,
    impact: Annotated[bool, typer.Option("--impact", help="Draw what removing them reaches.")] = False,
    output: Annotated[Path | None, typer.Option("--output", "-o", help="Write this file, not standard output.")] = None,
    fold: Annotated[bool, typer.Option("--fold", help="Draw each capsule as one node.")] = False,
    kinds: Annotated[
        list[NodeKind] | None, typer.Option("--kind", case_sensitive=False, help="Draw only these.")
    ] = None,
    types: Types = None,
    min_strength: Annotated[
        Strength, typer.Option(case_sensitive=False, help="Leave out weaker dependencies.")
    ] = Strength.DEVELOPMENTAL,
    depth: Depth = None,
    limit: Annotated[int | None, typer.Option(help="About how many nodes to draw; the rest are grouped.")] = None,
    all_edges: Annotated[bool, typer.Option("--all-edges", help="Draw every edge between the drawn nodes.")] = False,
) -> None:
    """Draw nodes with their neighbours, their impact, or the map of the capsules, as SVG."""
    session.bring_up_to_date()
    given = {
        "view": "IMPACT" if impact else "NEIGHBOURS" if focus else "CAPSULES",
        "focus": focus,
        "foldCapsules": fold,
        "kinds": kinds,
        "types": types,
        "minStrength": min_strength,
        "maxDepth": depth,
        "limit": limit,
        "allEdges": all_edges,
    }
    subgraph = session.graphql(_SUBGRAPH, input={k: v for k, v in given.items() if v not in (None, [])})["subgraph"]
    if output:
        try:
            output.write_text(subgraph["svg"], encoding="utf-8")
        except OSError as error:
            raise ExciseError(Code.INVALID_INPUT, f"{output} cannot be written: {error.strerror}.") from None
    session.show(subgraph, lambda *_: output or typer.echo(subgraph["svg"].encode()))
    if subgraph["note"] and not session.json:
        session.note(subgraph["note"])
