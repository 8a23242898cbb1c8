"""Shows a plan and the result of a removal in a terminal."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from ..impact import print_risk
from ..session import printable
from .consequences import CONSEQUENCES, print_consequences

if TYPE_CHECKING:
    from rich.console import Console

MANUAL = "fragment Manual on ManualItem { id kind message node path line text }"
PLAN = f"""query ($input: RemovalInput!) {{
  removalPlan(input: $input) {{
    id targets {{ id name }} warnings residualRisk {{ level score reasons }}
    impact {{
      removed(first: 0) {{ totalCount }} counts {{ breaks degrades minor devOnly }} risk {{ level }}
      affected(first: 10) {{ totalCount nodes {{ effect node {{ id }} }} }}
      references(first: 20) {{ totalCount nodes {{ path line severity }} }}
    }}
    blockers {{ code message }} overruled {{ code cause }} consequences {{ ...Consequences }}
    cleanups {{ action reason reference {{ id path line }} }} diffs {{ repository patch }}
    manual(first: 1000) {{ totalCount nodes {{ ...Manual }} }}
    cascade(first: 20) {{ totalCount nodes {{ id }} }} order(first: 20) {{ totalCount nodes {{ nodes {{ name }} }} }}
  }}
}}{MANUAL}{CONSEQUENCES}"""
RESULT = f"""fragment Result on Removal {{
  id mode kind status targets names nodeCount branch dueAt backupPath backupExpiresAt restoreCommand
  notify kept warnings error {{ code message }} stages {{ name status seconds evidence }}
  files(first: 1000) {{ totalCount nodes {{ repository path deleted }} }}
  manual(first: 1000) {{ totalCount nodes {{ ...Manual }} }} findings {{ nodes {{ category severity message }} }}
}}{MANUAL}"""

_MOST_LISTED = 20
_MOST_DIFF_LINES = 400
_DIFF_STYLES = {"+++": "bold", "---": "bold", "diff ": "bold", "@@": "cyan", "+": "green", "-": "red"}


def print_plan(console: "Console", plan: dict[str, Any], given: dict[str, Any], *, is_whole: bool) -> None:
    impact, names = plan["impact"], ", ".join(target["name"] for target in plan["targets"])
    others = impact["removed"]["totalCount"] - len(plan["targets"])
    more = f" and {others:,} more" if others > 0 else ""
    console.print(printable(f"{given['mode'].capitalize()} removal of {names}{more}"), style="bold")
    counts = "{breaks:,} break, {degrades:,} degrade, {minor:,} minor, {devOnly:,} in development only"
    console.print(f"Without cleanup: {counts.format(**impact['counts'])}; risk {impact['risk']['level']}\n")
    print_consequences(console, plan["consequences"])
    affected, references = impact["affected"], impact["references"]
    rows = [f"{row['effect'].lower().replace('_', ' ')}  {row['node']['id']}" for row in affected["nodes"]]
    print_list(console, "Affected, worst first", rows, affected["totalCount"])
    if not plan["diffs"]:
        rows = [f"{row['path']}:{row['line']}  {row['severity'].lower()}" for row in references["nodes"]]
        print_list(console, "References", rows, references["totalCount"])
    for diff in plan["diffs"]:
        print_diff(console, diff["patch"], None if is_whole else _MOST_DIFF_LINES)
    if actions := Counter(cleanup["action"].lower().replace("_", " ") for cleanup in plan["cleanups"]):
        console.print(f"\nReferences: {', '.join(f'{count:,} {action}' for action, count in actions.most_common())}")
    if plan["order"]["totalCount"] > 1:
        groups = [" + ".join(node["name"] for node in group["nodes"]) for group in plan["order"]["nodes"]]
        print_list(console, "Safe order", groups, plan["order"]["totalCount"])
    title = "The cascade takes" if given["cascade"] else "--cascade would also take"
    print_list(console, title, [node["id"] for node in plan["cascade"]["nodes"]], plan["cascade"]["totalCount"])
    print_manual(console, plan["manual"], is_whole=is_whole)
    print_list(console, "Warnings", plan["warnings"], is_whole=is_whole)
    print_list(console, "Forced past", [blocker["cause"] for blocker in plan["overruled"]])
    console.print()
    print_risk(console, plan["residualRisk"])
    if plan["residualRisk"]["level"] in ("HIGH", "CRITICAL"):
        console.print("`excise report` shows a way to retire it, and `excise deprecate` gives its users time to move.")
    print_list(console, "Blocked", [blocker["message"] for blocker in plan["blockers"]], style="bold red")
    console.print(f"Plan {plan['id']}", style="dim")


def print_diff(console: "Console", patch: str, most: int | None = None) -> None:
    """A deleted file takes one line, so that the edits can be seen."""
    from rich.text import Text

    lines = []
    for part in f"\n{patch}".split("\ndiff --git ")[1:]:
        head, *rest = part.rstrip("\n").split("\n")
        name = head[: len(head) // 2].replace("a/", "", 1)
        if rest[0].startswith("deleted file"):
            lines.append(f"--- {name} (deleted)")
        elif rest[0].startswith("new file") and len(rest) == 2:
            lines.append(f"+++ {name} (new and empty)")
        elif "GIT binary patch" in rest[:3]:
            lines.append(f"+++ {name} (edited; it is secret or not UTF-8, so it is not shown)")
        else:
            lines += rest[1:]
    text = Text("\n")
    for line in lines[:most]:
        style = next((style for start, style in _DIFF_STYLES.items() if line.startswith(start)), "")
        text.append(f"{printable(line)}\n", style)
    console.print(text, soft_wrap=True, end="")
    if most is not None and lines[most:]:
        console.print(f"... and {len(lines) - most:,} more lines; see them with --dry-run", style="dim")


def print_list(
    console: "Console",
    title: str,
    items: Sequence[str],
    total: int | None = None,
    *,
    style: str = "bold",
    is_whole: bool = False,
) -> None:
    if not items:
        return
    shown = items if is_whole else items[:_MOST_LISTED]
    console.print(f"\n{title}", style=style)
    console.print(printable("\n".join(f"  {item}" for item in shown)), soft_wrap=True)
    if (more := (total or len(items)) - len(shown)) > 0:
        console.print(f"  ... and {more:,} more", style="dim")


def print_manual(console: "Console", items: dict[str, Any], *, is_whole: bool = False) -> None:
    def describe(item: dict[str, Any]) -> str:
        place = f"{item['path']}:{item['line']}" if item["path"] else item["node"]
        return f"{place}  {item['message']}" + (f"  [{item['id']}]" if item["id"] else "")

    print_list(
        console, "Left for a person", list(map(describe, items["nodes"])), items["totalCount"], is_whole=is_whole
    )


def print_result(console: "Console", removal: dict[str, Any]) -> None:
    names, files = ", ".join(removal["names"][:_MOST_LISTED]), removal["files"]["nodes"]
    is_soft = removal["mode"] == "SOFT"
    done = "Softly removed" if is_soft else "Removed"
    done = {"MIGRATION": "Migrated the dependents of", "EDIT": "Edited the files of"}.get(removal["kind"], done)
    if removal["branch"]:
        done = f"On the branch {removal['branch']}: {done.lower()}"
    outcome = {"DONE": done, "RESTORED": "Restored", "CANCELLED": "Cancelled the removal of", "RUNNING": "Removing"}
    console.print(printable(f"{outcome.get(removal['status'], 'Could not remove')} {names}."), style="bold")
    if removal["status"] == "DONE":
        print_list(console, "Quarantined" if is_soft else "Deleted", [f["path"] for f in files if f["deleted"]])
        print_list(console, "Edited", [f["path"] for f in files if not f["deleted"]])
        if removal["files"]["totalCount"] > len(files):
            console.print(f"  {removal['files']['totalCount']:,} files in all", style="dim")
        print_list(console, "Kept", removal["kept"])
        print_list(console, "Findings", [f"{f['severity']}: {f['message']}" for f in removal["findings"]["nodes"]])
        print_manual(console, removal["manual"])
        print_list(console, "Whom to tell", removal["notify"])
    print_list(console, "Warnings", removal["warnings"])
    if removal["dueAt"]:
        console.print(f"\nIts hard removal falls due on {removal['dueAt'][:10]}.")
    if removal["restoreCommand"]:
        backup = f"\nBackup, kept until {removal['backupExpiresAt'][:10]}: {removal['backupPath']}"
        record = f"Its record: excise removals {removal['id']}, and excise log"
        console.print(printable(f"{backup}\n{record}\nTo undo it: {removal['restoreCommand']}"), soft_wrap=True)
    elif removal["status"] == "RUNNING":
        console.print(f"Follow it with: excise removals {removal['id']}")
