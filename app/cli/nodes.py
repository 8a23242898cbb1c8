"""Listing nodes, and marking them."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...graph.model import NodeKind, Stage
from .commands import command
from .session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()

_NODES = """query ($kind: NodeKind, $search: String, $limit: Int!) {
  nodes(kind: $kind, search: $search, first: $limit) {
    totalCount nodes { id name kind subkind stage state core owner fanIn usage { status recentUses } }
  }
}"""
_UPSERT = "mutation ($node: NodeInput!, $reason: String) { upsert(nodes: [$node], reason: $reason) { revision } }"


@command(app)
def nodes(
    session: Session,
    search: Annotated[str | None, typer.Argument(help="Part of a name, alias or id.")] = None,
    kind: Annotated[NodeKind | None, typer.Option(case_sensitive=False)] = None,
    limit: int = 50,
) -> None:
    """List nodes with their stage, dependents and recent use."""

    def render(console: "Console", found: dict[str, Any]) -> None:
        from rich.table import Table

        table = Table("Name", "Kind", "Marks", "Dependents", "Recent uses", "Id", box=None)
        for node in found["nodes"]:
            marks = (node["stage"], node["state"] != "ACTIVE" and node["state"], node["core"] and "core")
            uses = "no data" if node["usage"]["status"] == "NO_DATA" else node["usage"]["recentUses"]
            cells = node["name"], node["subkind"] or node["kind"].lower(), ", ".join(filter(None, marks)).lower()
            table.add_row(*map(printable, (*cells, node["fanIn"], uses, node["id"])))
        console.print(table)
        console.print(f"{len(found['nodes']):,} of {found['totalCount']:,}")

    session.bring_up_to_date()
    session.show(session.graphql(_NODES, kind=kind, search=search, limit=limit)["nodes"], render)


@command(app)
def mark(
    session: Session,
    ref: str,
    stage: Annotated[Stage | None, typer.Option(case_sensitive=False)] = None,
    core: Annotated[bool | None, typer.Option(help="A core node cannot be removed for good.")] = None,
    owner: str | None = None,
    reason: str | None = None,
) -> None:
    """Set a node's stage, core mark or owner. They survive rescans."""
    session.bring_up_to_date()
    node = session.graphql("query ($ref: String!) { node(ref: $ref) { id kind } }", ref=ref)["node"]
    node |= {name: value for name, value in {"stage": stage, "core": core, "owner": owner}.items() if value is not None}
    change = session.graphql(_UPSERT, node=node, reason=reason)["upsert"]
    session.show(change, lambda console, _: console.print(printable(f"Marked {node['id']}.")))
