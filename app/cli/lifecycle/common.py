"""What the commands for deprecations and phase-outs share."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..commands import command
from ..removal.run import ask_for
from ..session import Session, printable

if TYPE_CHECKING:
    from rich.console import Console

Render = Callable[["Console", Any], None]
Ref = Annotated[str, typer.Argument(help="Its id, or the id, path or name of its node.")]
Reason = Annotated[str | None, typer.Option(help="Why, for the audit log and the notifications.")]
Confirm = Annotated[str | None, typer.Option(help="The node's exact name. Without it, you are asked.")]
Force = Annotated[bool, typer.Option("--force", help="Go on despite a blocker. It needs a reason.")]
Limit = Annotated[int, typer.Option(help="How many to list.")]

RETIREMENT = "id status note reason dueAt node { id name path } postponement { reasons { code message } }"


def day(moment: str | None) -> str:
    return (moment or "")[:10]


def words(name: str) -> str:
    return name.replace("_", " ").lower()


def print_table(console: "Console", header: Sequence[str], rows: Iterable[Sequence[object]], if_empty: str) -> None:
    from rich.table import Table

    table = Table(*header, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(printable, row))
    console.print(table if table.rows else if_empty)


def print_page(
    console: "Console", page: Any, header: Sequence[str], row: Callable[[Any], Sequence[object]], if_empty: str
) -> None:
    print_table(console, header, map(row, page["nodes"]), if_empty)
    if more := page["totalCount"] - len(page["nodes"]):
        console.print(f"And {more:,} more; raise --limit to see them.")


def print_status(console: "Console", retirement: Any) -> None:
    console.print(printable(f"{retirement['node']['name']}: {words(retirement['status'])}"), style="bold")
    if retirement["note"]:
        console.print(printable(retirement["note"]))
    for reason in (retirement["postponement"] or {}).get("reasons", ()):
        console.print(printable(f"Postponed: {reason['message']}"), style="yellow")


def confirmation(session: Session, given: str | None, name: str, preview: Callable[["Console"], None]) -> str:
    if given is not None:
        return given
    if not session.json:
        preview(session.console)
    return ask_for(session, name)


def send_notifications(session: Session) -> None:
    """Without a service, they would wait for the next `excise tick`."""
    if not session.server:
        from ....lifecycle.notifications.outbox import deliver

        deliver(session.workspace, session.settings)
    for latest in session.graphql("{ notifications(first: 1) { nodes { status error } } }")["notifications"]["nodes"]:
        if latest["status"] == "UNADDRESSED":
            session.note("warning: Nobody has been told, as no endpoint is set for this. Set EXCISE_NOTIFY.")
        elif latest["error"]:
            session.note(f"warning: The message waits in the outbox. {latest['error']}")


def add_controls(app: typer.Typer, type_name: str, fields: str, render: Render) -> None:
    """Declares pause, resume, extend, advance and cancel, for the mutations that end in `type_name`."""

    def run(session: Session, verb: str, **given: Any) -> None:
        types = {"ref": "String!", "reason": "String", "days": "Float!", "force": "Boolean!"}
        declared = ", ".join(f"${name}: {types[name]}" for name in given)
        passed = ", ".join(f"{name}: ${name}" for name in given)
        session.bring_up_to_date()
        data = session.graphql(f"mutation ({declared}) {{ it: {verb}{type_name}({passed}) {{ {fields} }} }}", **given)
        session.show(data["it"], render)
        send_notifications(session)

    @command(app)
    def pause(session: Session, ref: Ref, reason: Reason = None) -> None:
        """Stop its clock."""
        run(session, "pause", ref=ref, reason=reason)

    @command(app)
    def resume(session: Session, ref: Ref, reason: Reason = None) -> None:
        """Start its clock again."""
        run(session, "resume", ref=ref, reason=reason)

    @command(app)
    def extend(session: Session, ref: Ref, days: float, reason: Reason = None) -> None:
        """Put off what comes next by DAYS."""
        run(session, "extend", ref=ref, days=days, reason=reason)

    @command(app)
    def advance(session: Session, ref: Ref, reason: Reason = None, force: Force = False) -> None:
        """Go on to what comes next, now. Before it is due, that takes an admin."""
        run(session, "advance", ref=ref, reason=reason, force=force)

    @command(app)
    def cancel(session: Session, ref: Ref, reason: Reason = None) -> None:
        """Call it off, and undo what it has done."""
        run(session, "cancel", ref=ref, reason=reason)
