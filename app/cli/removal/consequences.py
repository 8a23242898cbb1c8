"""A removal's consequences in brief, for the moment before somebody confirms it."""

from typing import TYPE_CHECKING, Any

from ..impact import STYLES
from ..session import printable

if TYPE_CHECKING:
    from rich.console import Console

# Select it as `consequences { ...Consequences }`.
CONSEQUENCES = """
fragment Consequences on Consequences {
  ratings { dimension rating evidence }
  targets {
    id name kind subkind role stage state core owners createdAt modifiedAt
    usage { status days lastUsedAt totalUses recentUses activeUsers activeOrganisations }
  }
  owners { name removed affected breaks } unowned recentUsers { name uses lastUsedAt } omitted
}"""
_MOST_TARGETS = 5


def print_consequences(console: "Console", consequences: dict[str, Any]) -> None:
    from rich.table import Table
    from rich.text import Text

    from ....graph.topology.risk import listed

    targets = consequences["targets"]
    for target in targets[:_MOST_TARGETS]:
        role = " ".join((target["role"] or "role unknown").split())
        about = f" ({target['subkind'] or target['kind'].lower()}): {role}"
        console.print(
            Text.assemble((printable(target["name"]), "bold"), printable(about)), no_wrap=True, overflow="ellipsis"
        )
        times = f"known since {_day(target['createdAt'])}, modified {_day(target['modifiedAt'])}"
        console.print(f"  Stage {(target['stage'] or 'unknown').lower()}; {times}; {_use(target['usage'])}")
    if len(targets) > _MOST_TARGETS:
        console.print("  ... and more; see --json", style="dim")
    table = Table.grid(padding=(0, 2))
    for row in consequences["ratings"]:
        rating = Text(row["rating"].lower(), STYLES.get(row["rating"], "dim"))
        table.add_row(f"  {row['dimension'].capitalize()}", rating, Text(printable(row["evidence"][0])))
    console.print(table)
    for title, key in (("Owners to tell", "owners"), ("Recent users", "recentUsers")):
        if consequences[key]:
            console.print(printable(f"{title}: {listed([row['name'] for row in consequences[key]], 8)}"))
    for note in consequences["omitted"]:
        console.print(note, style="dim")


def _day(moment: str | None) -> str:
    return moment[:10] if moment else "unknown"


def _use(usage: dict[str, Any]) -> str:
    ever = f"; last used {_day(usage['lastUsedAt'])}, {usage['totalUses']:,.0f} in all" if usage["lastUsedAt"] else ""
    if usage["status"] == "NO_DATA":
        return f"no {'recent ' if ever else ''}usage data{ever}"
    if usage["status"] == "NOT_USED":
        return f"not used in {usage['days']} days{ever}"
    users = "unknown" if usage["activeUsers"] is None else f"{usage['activeUsers']:,}"
    return f"uses in {usage['days']} days: {usage['recentUses']:,.0f}, active users: {users}{ever}"
