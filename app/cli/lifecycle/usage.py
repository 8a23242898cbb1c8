"""Recording and reading usage."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ..commands import command
from ..session import Session, printable
from .common import Limit, Reason, day, print_table, words

if TYPE_CHECKING:
    from rich.console import Console

    from ....lifecycle.usage.recording import Use

app = typer.Typer(help="Record and show who uses what.", no_args_is_help=True)

Feed = Annotated[str | None, typer.Option(help="Tells apart the feeds that share a token.")]

USAGE = "status days recentUses totalUses activeUsers lastUsedAt trend daily(days: 28) { day uses }"
_SHARES = ("features", "callers", "users", "organisations")
_RECORD = """mutation ($events: [UsageInput!]!, $feed: String, $skip: Boolean!) {
  recordUsage(events: $events, feed: $feed, skipUnknown: $skip) { revision }
}"""
_BARS = " ▁▂▃▄▅▆▇█"


@command(app)
def record(
    session: Session,
    files: Annotated[list[Path], typer.Argument(help="JSON Lines, also gzipped: one UsageInput on each line.")],
    feed: Feed = None,
    skip_unknown: Annotated[
        bool, typer.Option("--skip-unknown", help="Only warn of a target that is no node.")
    ] = False,
) -> None:
    """Add the uses in these files to the daily totals: all or nothing."""
    from ....graph.workspace import system_clock
    from ....lifecycle.usage.lines import read_uses
    from ....lifecycle.usage.recording import by_day, record_usage

    session.bring_up_to_date()
    uses = (use for file in files for use in read_uses(file))
    if session.server:
        events = [_as_input(use, at) for use, at in by_day(uses, system_clock())]
        revision = session.graphql(_RECORD, events=events, feed=feed, skip=skip_unknown)["recordUsage"]["revision"]
    else:
        recorded = record_usage(
            session.workspace, session.settings, uses, session.caller, feed=feed, skip_unknown=skip_unknown
        )
        revision = recorded.revision
        session.data_of({"data": None, "extensions": {"warnings": recorded.warnings()}})
    session.show({"revision": revision}, lambda console, _: console.print("Recorded."))


@command(app)
def heartbeat(session: Session, feed: Feed = None) -> None:
    """Report that a feed is alive and has seen no use."""
    data = session.graphql(_RECORD, events=[], feed=feed, skip=False)["recordUsage"]
    session.show(data, lambda console, _: console.print("Recorded."))


def _as_input(use: "Use", at: str) -> dict[str, Any]:
    return use._asdict() | {"at": at if use.at else None}


@command(app)
def show(session: Session, ref: str, limit: Limit = 10) -> None:
    """Show how a node and its contents are used."""
    session.bring_up_to_date()
    shares = " ".join(f"{field}(first: $limit) {{ nodes {{ name uses lastUsedAt }} }}" for field in _SHARES)
    query = f"query ($ref: String!, $limit: Int!) {{ usage(ref: $ref) {{ {USAGE} {shares} }} }}"
    session.show(session.graphql(query, ref=ref, limit=limit)["usage"], _print_usage)


def usage_line(usage: Any) -> str:
    last = f" Last used on {day(usage['lastUsedAt'])}." if usage["lastUsedAt"] else ""
    if usage["status"] == "NO_DATA":
        return f"No usage data.{last}"
    if usage["status"] == "NOT_USED":
        return f"Not used in the last {usage['days']} days.{last}"
    most = max(each["uses"] for each in usage["daily"]) or 1
    bars = "".join(_BARS[int(-(-each["uses"] * 8 // most))] for each in usage["daily"])
    return f"Uses in the last {usage['days']} days: {usage['recentUses']:,.0f}, {words(usage['trend'])} |{bars}|{last}"


def _print_usage(console: "Console", usage: Any) -> None:
    console.print(usage_line(usage))
    for field in _SHARES:
        if rows := [(row["name"], f"{row['uses']:,.0f}", day(row["lastUsedAt"])) for row in usage[field]["nodes"]]:
            console.print()
            print_table(console, (field.capitalize(), "Uses", "Last"), rows, "")


@command(app)
def feeds(session: Session) -> None:
    """List what reports usage, and whether it has gone silent."""
    found = session.graphql("{ usageFeeds { name since until silence } }")["usageFeeds"]
    rows = [(feed["name"], day(feed["since"]), day(feed["until"]), feed["silence"] or "alive") for feed in found]
    header = ("Feed", "Since", "Until", "State")
    session.show(found, lambda console, _: print_table(console, header, rows, "Nothing has reported usage."))


@command(app)
def retire_feed(session: Session, name: str, reason: Reason = None) -> None:
    """Stop expecting reports from a feed, so that its silence postpones nothing."""
    query = "mutation ($name: String!, $reason: String) { retireUsageFeed(name: $name, reason: $reason) { revision } }"
    data = session.graphql(query, name=name, reason=reason)["retireUsageFeed"]
    session.show(data, lambda console, _: console.print(printable(f"Retired {name}.")))
