"""Asking what breaks, what a node needs, and why."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ...graph.model import DependencyType
from .commands import command
from .session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console
    from rich.text import Text

app = typer.Typer()

STYLES = {"BREAKS": "bold red", "DEGRADES": "yellow", "MINOR": "cyan", "DEV_ONLY": "dim"}
STYLES |= {"CRITICAL": "bold white on red", "HIGH": "bold red", "MEDIUM": "yellow", "LOW": "green"}

Types = Annotated[list[DependencyType] | None, typer.Option("--type", case_sensitive=False, help="Follow only these.")]
Depth = Annotated[int | None, typer.Option(help="Follow at most this many hops.")]
Limit = Annotated[int, typer.Option(help="How many to list.")]

_AFFECTED = """
fragment Row on Affected {
  node { id name kind subkind } effect score depth chainLength
  chain {
    source { id } target { id } type strength weight
    references(first: 1) { totalCount nodes { path line text } }
  }
}"""
_IMPACT = """query ($targets: [String!]!, $types: [DependencyType!], $depth: Int, $limit: Int!) {
  impact(targets: $targets, types: $types, maxDepth: $depth) {
    targets { id name kind subkind } removed(first: 0) { totalCount }
    counts { breaks degrades minor devOnly } risk { level score reasons } gaps { repository path reason }
    affected(first: $limit) { totalCount nodes { ...Row } }
    references(first: $limit) { totalCount nodes { repository path line text severity confidence role } }
  }
}"""
_NEEDS = """query ($ref: String!, $types: [DependencyType!], $depth: Int, $limit: Int!) {
  needs(ref: $ref, types: $types, maxDepth: $depth, first: $limit) { totalCount nodes { ...Row } }
}"""
_WHY = "query ($source: String!, $target: String!) { why(source: $source, target: $target) { ...Row } }"


@command(app)
def impact(
    session: Session,
    targets: Annotated[list[str], typer.Argument(help="Ids, paths or names.")],
    types: Types = None,
    depth: Depth = None,
    limit: Limit = 50,
) -> None:
    """Show what breaks if the targets are removed."""
    session.bring_up_to_date()
    data = session.graphql(_IMPACT + _AFFECTED, targets=targets, types=types or None, depth=depth, limit=limit)
    session.show(data["impact"], _print_impact)


@command(app)
def needs(session: Session, ref: str, types: Types = None, depth: Depth = None, limit: Limit = 50) -> None:
    """Show everything that a node needs."""
    session.bring_up_to_date()
    data = session.graphql(_NEEDS + _AFFECTED, ref=ref, types=types or None, depth=depth, limit=limit)
    session.show(data["needs"], lambda console, needed: _print_tree(console, printable(f"{ref} needs"), needed, -1))


@command(app)
def why(session: Session, source: str, target: str) -> None:
    """Show why SOURCE needs TARGET."""

    def render(console: "Console", row: dict[str, Any] | None) -> None:
        if row is None:
            console.print(printable(f"{source} does not need {target}."))
            return
        console.print(_label(row["node"], row["effect"]))
        for hop in row["chain"]:
            ends = f"{hop['source']['id']} {'contains' if hop['type'] == 'CONTAINS' else 'needs'} {hop['target']['id']}"
            console.print(printable(f"  {ends} ({hop['strength'].lower()})"))
            for reference in hop["references"]["nodes"]:
                console.print(
                    printable(f"    {reference['path']}:{reference['line']}  {reference['text']}"), style="dim"
                )
        _print_rest(console, row["chainLength"] - len(row["chain"]), "hops")

    session.bring_up_to_date()
    session.show(session.graphql(_WHY + _AFFECTED, source=source, target=target)["why"], render)


def print_risk(console: "Console", risk: dict[str, Any]) -> None:
    from rich.text import Text

    console.print(Text.assemble("Risk: ", (risk["level"], STYLES[risk["level"]]), f" ({risk['score']:.0f}/100)"))
    for reason in risk["reasons"]:
        console.print(printable(f"  - {reason}"))


def _label(node: dict[str, Any], effect: str | None = None) -> "Text":
    from rich.text import Text

    about = f" ({node['subkind'] or node['kind'].lower()})"
    label = Text.assemble((printable(node["name"]), "bold"), (printable(about), "dim"))
    return Text.assemble((f"{effect.replace('_', ' ').lower()} ", STYLES[effect]), label) if effect else label


def _print_impact(console: "Console", answer: dict[str, Any]) -> None:
    from rich.text import Text

    title = Text.assemble("Removing ", Text(", ").join(_label(node) for node in answer["targets"]))
    if contained := answer["removed"]["totalCount"] - len(answer["targets"]):
        title.append(f" and {contained:,} within")
    counts = "{breaks:,} break, {degrades:,} degrade, {minor:,} minor, {devOnly:,} in development only"
    _print_tree(console, title.append(f": {counts.format(**answer['counts'])}"), answer["affected"], 0)
    references = answer["references"]
    if references["nodes"]:
        console.print("\nReferences", style="bold")
    for r in references["nodes"]:
        about = r["role"] if r["role"] in ("HISTORY", "TOMBSTONE", "GENERATED") else r["severity"]
        place = printable(f"  {r['path']}:{r['line']}  {about.lower()}, {r['confidence'].lower()}  ")
        console.print(Text.assemble(place, (printable(r["text"].strip()), "dim")), no_wrap=True, overflow="ellipsis")
    _print_rest(console, references["totalCount"] - len(references["nodes"]), "references; raise --limit")
    console.print()
    print_risk(console, answer["risk"])


def _print_tree(console: "Console", title: "Text | str", rows: dict[str, Any], own_hop: int) -> None:
    """Each node hangs under the next one of its chain, if that is listed. `own_hop` is the chain's end at the node."""
    from rich.tree import Tree

    tree = Tree(title, guide_style="dim")
    branches: dict[str, Tree] = {}
    for row in sorted(rows["nodes"], key=lambda row: row["chainLength"]):
        hop, id_ = row["chain"][own_hop], row["node"]["id"]
        through = hop["target" if hop["source"]["id"] == id_ else "source"]["id"]
        label = _label(row["node"], row["effect"])
        for reference in hop["references"]["nodes"]:
            label.append(printable(f"  {reference['path']}:{reference['line']}"))
        if through not in branches and row["chainLength"] > 1:
            label.append(printable(f"  through {through}"), "dim")
        branches[id_] = branches.get(through, tree).add(label)
    console.print(tree)
    _print_rest(console, rows["totalCount"] - len(rows["nodes"]), "nodes; raise --limit")


def _print_rest(console: "Console", count: int, what: str) -> None:
    if count:
        console.print(f"  ... and {count:,} more {what}", style="dim")
