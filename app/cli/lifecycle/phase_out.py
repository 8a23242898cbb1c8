"""Phasing a node out by feature."""

from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..commands import command
from ..session import Session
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

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer(help="Retire a node's features, the least important first.", no_args_is_help=True)

Features = Annotated[list[str] | None, typer.Option("--feature", help="Only this one. By default, all.")]

_FIELDS = f"{RETIREMENT} steps {{ importance action features at done }}"
_PLAN = f"query ($ref: String!, $only: [String!]) {{ it: phaseOutPlan(ref: $ref, features: $only) {{ {_FIELDS} }} }}"
_START = f"""mutation ($ref: String!, $only: [String!], $confirm: String!, $reason: String) {{
  it: startPhaseOut(ref: $ref, features: $only, confirm: $confirm, reason: $reason) {{ {_FIELDS} }}
}}"""
_FEATURES = """query ($ref: String!, $limit: Int!) {
  it: features(ref: $ref, first: $limit) { totalCount nodes { name state alternative archived endsAt } }
}"""


@command(app)
def plan(session: Session, ref: str, only: Features = None) -> None:
    """Show the steps that a phase-out would take."""
    session.bring_up_to_date()
    session.show(session.graphql(_PLAN, ref=ref, only=only or None)["it"], _print_steps)


@command(app)
def start(session: Session, ref: str, only: Features = None, confirm: Confirm = None, reason: Reason = None) -> None:
    """Start a phase-out."""
    session.bring_up_to_date()
    planned = session.graphql(_PLAN, ref=ref, only=only or None)["it"]
    confirm = confirmation(session, confirm, planned["node"]["name"], lambda console: _print_steps(console, planned))
    started = session.graphql(_START, ref=planned["node"]["id"], only=only or None, confirm=confirm, reason=reason)
    session.show(started["it"], _print_phase_out)
    send_notifications(session)


@command(app)
def show(session: Session, ref: Ref) -> None:
    """Show one phase-out."""
    found = session.graphql(f"query ($ref: String!) {{ it: phaseOut(ref: $ref) {{ {_FIELDS} }} }}", ref=ref)
    session.show(found["it"], _print_phase_out)


@command(app, "list")
def list_phase_outs(session: Session, limit: Limit = 50) -> None:
    """List phase-outs, newest first."""

    def row(each: Any) -> tuple[str, ...]:
        return each["id"], each["node"]["name"], words(each["status"]), day(each["dueAt"])

    query = f"query ($limit: Int!) {{ it: phaseOuts(first: $limit) {{ totalCount nodes {{ {_FIELDS} }} }} }}"
    found, header = session.graphql(query, limit=limit)["it"], ("Id", "Node", "Status", "Next step")
    session.show(found, lambda console, page: print_page(console, page, header, row, "No phase-outs."))


@command(app)
def features(session: Session, ref: str, limit: Limit = 50) -> None:
    """Show the state of each of a node's features."""

    def row(each: Any) -> tuple[str, ...]:
        return each["name"], words(each["state"]), day(each["endsAt"]), each["alternative"] or ""

    found, header = session.graphql(_FEATURES, ref=ref, limit=limit)["it"], ("Feature", "State", "Ends", "Alternative")
    session.show(found, lambda console, page: print_page(console, page, header, row, "It has no features."))


def _print_steps(console: "Console", phase_out: Any) -> None:
    rows = [
        (day(step["at"]), words(step["importance"]), words(step["action"]), ", ".join(step["features"]), done)
        for step in phase_out["steps"]
        for done in ["done" if step["done"] else ""]
    ]
    print_table(console, ("When", "Importance", "Action", "Features", ""), rows, "")


def _print_phase_out(console: "Console", phase_out: Any) -> None:
    print_status(console, phase_out)
    if phase_out["status"] != "CANCELLED":
        _print_steps(console, phase_out)


add_controls(app, "PhaseOut", _FIELDS, _print_phase_out)
