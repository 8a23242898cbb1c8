"""Deprecating a node, and steering its deprecation."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....graph.errors import Code, ExciseError
from ..commands import command
from ..removal.consequences import CONSEQUENCES, print_consequences
from ..removal.output import RESULT, print_diff, print_list, print_result
from ..session import Session, printable
from .common import (
    RETIREMENT,
    Confirm,
    Limit,
    Reason,
    Ref,
    add_controls,
    confirmation,
    day,
    print_page,
    print_status,
    print_table,
    send_notifications,
    words,
)
from .usage import USAGE, usage_line

if TYPE_CHECKING:
    from rich.console import Console

top = typer.Typer()
app = typer.Typer(help="Follow and steer deprecations.", no_args_is_help=True)

DryRun = Annotated[bool, typer.Option("--dry-run", help="Only show the edits.")]
Days = Annotated[tuple[float, float, float, float] | None, typer.Option(help="The length of each of the four phases.")]

_PHASES = ("announcement", "warning", "migration", "softRemoval")
_BRIEF = f"{RETIREMENT} phase deadline dependentsLeft(first: 0) {{ totalCount }}"
_FIELDS = f"""{_BRIEF} replacement {{ id name }} removalId dependentsAtStart noticeDeadline usage {{ {USAGE} }}
  phases {{ name startsAt finished checkpoint }}"""
_CONSEQUENCES = """query ($ref: String!, $replacement: String) {
  removalPlan(input: {targets: [$ref], replacement: $replacement}) { consequences { ...Consequences } }
}"""
_DEPRECATE = f"""mutation (
  $ref: String!, $confirm: String!, $replacement: String, $reason: String, $preset: Preset!, $days: PhaseDaysInput
) {{
  it: deprecate(ref: $ref, confirm: $confirm, replacement: $replacement, reason: $reason, preset: $preset, days: $days)
  {{ {_FIELDS} }}
}}"""
_NOTICE_PLAN = "query ($ref: String!) { it: deprecationNoticePlan(ref: $ref) { id diffs { repository patch } } }"
_WRITE_NOTICE = f"""mutation ($ref: String!, $plan: ID) {{
  it: writeDeprecationNotice(ref: $ref, planId: $plan) {{ {_FIELDS} }}
}}"""
_MIGRATION_PLAN = """query ($ref: String!, $branch: String) { it: migrationPlan(ref: $ref, branch: $branch) {
  id targets { name } diffs { repository patch } cleanups { action reason reference { path line } }
} }"""
_MIGRATE = """mutation ($ref: String!, $plan: ID, $branch: String, $reason: String) {
  it: migrateDependents(ref: $ref, planId: $plan, branch: $branch, reason: $reason) { ...Result }
}"""


@command(top)
def deprecate(
    session: Session,
    ref: Annotated[str, typer.Argument(help="An id, path or name.")],
    replacement: Annotated[str | None, typer.Option(help="What to use instead.")] = None,
    reason: Reason = None,
    confirm: Confirm = None,
    thirty_days: Annotated[bool, typer.Option("--thirty-days", help="Phases of 7, 7, 9 and 7 days.")] = False,
    days: Days = None,
) -> None:
    """Start to retire a node: announcement, warning, migration, soft removal, and then hard removal."""

    def preview(console: "Console") -> None:
        plan = session.graphql(_CONSEQUENCES + CONSEQUENCES, ref=ref, replacement=replacement)["removalPlan"]
        print_consequences(console, plan["consequences"])

    session.bring_up_to_date()
    name = session.graphql("query ($ref: String!) { node(ref: $ref) { name } }", ref=ref)["node"]["name"]
    started = session.graphql(
        _DEPRECATE,
        ref=ref,
        confirm=confirmation(session, confirm, name, preview),
        replacement=replacement,
        reason=reason,
        preset="THIRTY_DAYS" if thirty_days else "STANDARD",
        days=days and dict(zip(_PHASES, days, strict=True)),
    )
    session.show(started["it"], _print_started)
    send_notifications(session)


@command(app, "list")
def list_deprecations(session: Session, limit: Limit = 50) -> None:
    """List deprecations, newest first."""

    def row(each: Any) -> tuple[object, ...]:
        status = "postponed" if each["postponement"] else words(each["status"])
        left = each["dependentsLeft"]["totalCount"]
        return each["id"], each["node"]["name"], status, words(each["phase"]), day(each["deadline"]), left

    query = f"query ($limit: Int!) {{ it: deprecations(first: $limit) {{ totalCount nodes {{ {_BRIEF} }} }} }}"
    found, header = session.graphql(query, limit=limit)["it"], ("Id", "Node", "Status", "Phase", "Removal", "Needed by")
    session.show(found, lambda console, page: print_page(console, page, header, row, "No deprecations."))


@command(app)
def show(session: Session, ref: Ref) -> None:
    """Show a deprecation's phases and progress."""
    session.show(_found(session, ref, _FIELDS), _print_deprecation)


@command(app)
def guide(session: Session, ref: Ref) -> None:
    """Print the migration guide, in Markdown."""
    session.show(_found(session, ref, "guide"), lambda _, found: print(found["guide"], end=""))


def _found(session: Session, ref: str, fields: str) -> Any:
    session.bring_up_to_date()
    return session.graphql(f"query ($ref: String!) {{ it: deprecation(ref: $ref) {{ {fields} }} }}", ref=ref)["it"]


@command(app)
def notice(session: Session, ref: Ref, dry_run: DryRun = False, confirm: Confirm = None) -> None:
    """Write the deadline and the replacement into the node's own file and its registry entries."""
    node = _found(session, ref, "node { id name }")["node"]
    plan = session.graphql(_NOTICE_PLAN, ref=ref)["it"]
    if _is_agreed(session, plan, node, dry_run, confirm):
        session.show(session.graphql(_WRITE_NOTICE, ref=ref, plan=plan["id"])["it"], _print_deprecation)


@command(app)
def migrate(
    session: Session,
    ref: Ref,
    dry_run: DryRun = False,
    confirm: Confirm = None,
    branch: Annotated[str | None, typer.Option(help="Commit the edits on this new git branch.")] = None,
    reason: Reason = None,
) -> None:
    """Redirect the dependents to the replacement, and remove nothing."""
    node = _found(session, ref, "node { id name }")["node"]
    plan = session.graphql(_MIGRATION_PLAN, ref=ref, branch=branch)["it"]
    if _is_agreed(session, plan, node, dry_run, confirm):
        done = session.graphql(_MIGRATE + RESULT, ref=ref, plan=plan["id"], branch=branch, reason=reason)
        session.show(done["it"], print_result)
        send_notifications(session)


def _is_agreed(session: Session, plan: Any, node: Any, dry_run: bool, confirm: str | None) -> bool:
    if dry_run:
        session.show(plan, _print_edits)
        return False
    if confirmation(session, confirm, node["name"], lambda console: _print_edits(console, plan)) not in node.values():
        message = f"That is not the exact name {node['name']!r}, so nothing was changed."
        raise ExciseError(Code.CONFIRMATION_MISMATCH, message)
    return True


def _print_edits(console: "Console", plan: Any) -> None:
    for diff in plan["diffs"]:
        print_diff(console, diff["patch"])
    if not plan["diffs"]:
        console.print("No file changes.")
    manual = [cleanup for cleanup in plan.get("cleanups", ()) if cleanup["action"] == "MANUAL"]
    lines = [f"{c['reference']['path']}:{c['reference']['line']}  {c['reason']}" for c in manual]
    print_list(console, "Left for a person", lines)


def _print_started(console: "Console", deprecation: Any) -> None:
    _print_deprecation(console, deprecation)
    steps = {"guide": "list what has to change"}
    steps |= {"notice": "write the deadline into its file"} if deprecation["node"]["path"] else {}
    steps |= {"migrate": "redirect its dependents"} if deprecation["replacement"] else {}
    console.print()
    for verb, purpose in steps.items():
        console.print(f"To {purpose}: excise deprecation {verb} {deprecation['id']}")


def _print_deprecation(console: "Console", deprecation: Any) -> None:
    print_status(console, deprecation)
    if deprecation["status"] == "CANCELLED":
        return
    rows = [
        (words(phase["name"]), day(phase["startsAt"]), "now" if is_current else phase["checkpoint"] or "")
        for phase in deprecation["phases"]
        for is_current in [phase["name"] == deprecation["phase"] and not phase["finished"]]
    ]
    print_table(console, ("Phase", "From", "Checkpoint"), rows, "")
    if replacement := deprecation["replacement"]:
        console.print(printable(f"Replacement: {replacement['name']}"))
    left = deprecation["dependentsLeft"]["totalCount"]
    console.print(f"Dependents: {left:,} now, {deprecation['dependentsAtStart']:,} at the start")
    console.print(usage_line(deprecation["usage"]))
    written = deprecation["noticeDeadline"]
    if written and written != day(deprecation["deadline"]) and deprecation["status"] != "DONE":
        console.print(f"Its files say {written}. To update them: excise deprecation notice {deprecation['id']}")


add_controls(app, "Deprecation", _FIELDS, _print_deprecation)
