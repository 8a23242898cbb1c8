"""The scheduler and the outbox."""

import sys
from typing import TYPE_CHECKING, Any

import typer

from ..commands import command
from ..session import Session, printable
from .common import Limit, day, print_page, send_notifications, words

if TYPE_CHECKING:
    from rich.console import Console

top = typer.Typer()
outbox = typer.Typer(help="See and retry notifications.", no_args_is_help=True)

_TICK = "mutation { tick { ran done postponed problems sent } }"
_SCHEDULED = """query ($limit: Int!) { scheduledRemovals(first: $limit) { totalCount nodes {
  id targets { id name } dueAt notBefore paused onBranch postponement { reasons { code message } }
} } }"""
_NOTIFICATION = "id kind createdAt title body owners users status attempts error nextAttemptAt"


@command(top)
def tick(session: Session) -> None:
    """Do what is due, as the service's scheduler does: in every workspace, unless one is chosen. For cron."""
    if session.server or session.chosen_workspace:
        ticks = [{"workspace": session.chosen_workspace, **session.graphql(_TICK)["tick"]}]
    else:
        ticks = [_tick_in(session, name) for name in session.service.store.workspaces()]
    session.show(ticks, _print_ticks)
    if any(each["problems"] for each in ticks):
        sys.exit(1)


def _tick_in(session: Session, workspace: str) -> dict[str, Any]:
    response = session.service.execute(workspace, session.caller, _TICK)
    # Trouble in one workspace must not keep the others waiting.
    failed = {"ran": False, "done": [], "postponed": [], "sent": 0}
    failed["problems"] = [error["message"] for error in response.get("errors", ())]
    return {"workspace": workspace, **(response["data"]["tick"] if response["data"] else failed)}


def _print_ticks(console: "Console", ticks: Any) -> None:
    lines = []
    for each in ticks:
        own = [*each["done"], *each["postponed"], *(f"error: {problem}" for problem in each["problems"])]
        own += [] if each["ran"] or each["problems"] else ["Another process is doing what is due."]
        own += [f"Notifications sent: {each['sent']}."] if each["sent"] else []
        lines += [f"{each['workspace']}: {line}" if len(ticks) > 1 else line for line in own]
    console.print(printable("\n".join(lines)) or "Nothing is due.", soft_wrap=True)


@command(top)
def schedule(session: Session, limit: Limit = 50) -> None:
    """List the soft removals that are to become hard ones, and why any is postponed."""

    def row(removal: Any) -> tuple[str, ...]:
        reasons = " ".join(reason["message"] for reason in (removal["postponement"] or {}).get("reasons", ()))
        state = "paused" if removal["paused"] else "waits for its branch to be merged" if removal["onBranch"] else ""
        names = ", ".join(node["name"] for node in removal["targets"])
        return removal["id"], names, day(removal["notBefore"] or removal["dueAt"]), state or reasons

    found, header = session.graphql(_SCHEDULED, limit=limit)["scheduledRemovals"], ("Removal", "Of", "Due", "")
    session.show(found, lambda console, page: print_page(console, page, header, row, "No removal is scheduled."))


@command(outbox, "list")
def list_notifications(session: Session, limit: Limit = 50) -> None:
    """List notifications, newest first."""

    def row(each: Any) -> tuple[str, ...]:
        return each["id"], day(each["createdAt"]), words(each["status"]), each["title"], each["error"] or ""

    query = f"query ($limit: Int!) {{ notifications(first: $limit) {{ totalCount nodes {{ {_NOTIFICATION} }} }} }}"
    found, header = session.graphql(query, limit=limit)["notifications"], ("Id", "Made", "Status", "Title", "")
    session.show(found, lambda console, page: print_page(console, page, header, row, "The outbox is empty."))


@command(outbox)
def retry(session: Session, id: str) -> None:
    """Make a waiting notification due now."""
    data = session.graphql(f"mutation ($id: ID!) {{ retryNotification(id: $id) {{ {_NOTIFICATION} }} }}", id=id)
    session.show(data["retryNotification"], lambda console, _: console.print("It is due now."))
    send_notifications(session)
