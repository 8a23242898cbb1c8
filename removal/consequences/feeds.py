"""Who reports usage, and whether they still do. Without that, dead telemetry would look like disuse."""

from datetime import datetime, timedelta
from typing import NamedTuple

from ...graph.workspace import Workspace

FEEDS = "usage-feed"


class Feed(NamedTuple):
    name: str
    since: str
    until: str  # The latest moment that it has reported on.
    silence_days: float  # It is silent when it has not reported for longer.
    resumed: str | None = None  # When its last silence ended.
    batches: list[str] = []  # The latest idempotency keys.


def feeds(workspace: Workspace) -> list[Feed]:
    return [Feed(**stored.value) for stored in workspace.store.values(workspace.name, FEEDS)]


def silence_of(feed: Feed, workspace: Workspace) -> str | None:
    """Why this feed may have missed a recent use, if it may."""
    if workspace.now() - datetime.fromisoformat(feed.until) > timedelta(days=feed.silence_days):
        return f"The usage feed {feed.name} has been silent since {feed.until[:10]}."
    if feed.resumed and feed.resumed[:10] > workspace.first_recent_day():
        return (
            f"The usage feed {feed.name} was silent until {feed.resumed[:10]}, "
            f"so it does not cover the last {workspace.options.usage_days} days."
        )
    return None


def silences(workspace: Workspace) -> list[str]:
    found = (silence_of(feed, workspace) for feed in feeds(workspace))
    return [f"{silence} If it has ended for good, an admin can retire it." for silence in found if silence]
