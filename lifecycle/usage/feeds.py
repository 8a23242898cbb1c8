"""Keeps track of who reports usage, and up to when. Without that, dead telemetry would look like disuse."""

from collections.abc import Collection
from itertools import pairwise

from ...graph.access import Caller, Role
from ...graph.errors import Code, ExciseError
from ...graph.model import Change
from ...graph.workspace import Workspace
from ...removal.consequences.feeds import FEEDS, Feed, feeds
from ..options import LifecycleOptions
from ..times import days_between

_REMEMBERED_BATCHES = 100
_MOST_FEEDS = 500


def feed_name(caller: Caller, label: str | None) -> str:
    """It starts with the token's name, so that nobody can keep another's feed looking alive."""
    return f"{caller.name}/{label}" if label else caller.name


def accepts(workspace: Workspace, name: str, key: str | None) -> bool:
    """False for a batch that the feed has sent before."""
    stored = workspace.store.value(workspace.name, FEEDS, name)
    if stored is None and len(feeds(workspace)) >= _MOST_FEEDS:
        message = f"There are already {_MOST_FEEDS} usage feeds. Give a feed the same name in every batch."
        raise ExciseError(Code.LIMIT_EXCEEDED, message)
    return stored is None or key not in stored.value["batches"]


def note_report(
    workspace: Workspace, options: LifecycleOptions, name: str, moments: Collection[str], key: str | None
) -> None:
    """`moments` are the times that a batch reports on. An old file thus says nothing about today."""
    while True:
        stored = workspace.store.value(workspace.name, FEEDS, name)
        feed = Feed(**stored.value) if stored else Feed(name, min(moments), min(moments), options.feed_silence_days)
        later = [feed.until, *sorted(moment for moment in moments if moment > feed.until)]
        silences = [end for start, end in pairwise(later) if days_between(start, end) > options.feed_silence_days]
        batches = [*feed.batches, key][-_REMEMBERED_BATCHES:] if key else feed.batches
        resumed = silences[-1] if silences else feed.resumed
        feed = Feed(name, min(feed.since, *moments), later[-1], options.feed_silence_days, resumed, batches)
        if workspace.store.put_value(workspace.name, FEEDS, name, feed._asdict(), stored.version if stored else 0):
            return


def retire_feed(workspace: Workspace, name: str, caller: Caller, reason: str | None) -> int:
    """Stops expecting reports from it. Its totals stay."""
    caller.require(Role.ADMIN, "retire a usage feed")
    if workspace.store.value(workspace.name, FEEDS, name) is None:
        known = ", ".join(feed.name for feed in feeds(workspace)) or "none"
        raise ExciseError(Code.NOT_FOUND, f"No usage feed is called {name[:200]!r}. The feeds are: {known}.")
    event = workspace.write(
        lambda revision: workspace.commit(
            Change(), revision, kind="usage-feed-retired", actor=caller.name, reason=reason, details={"feed": name}
        )
    )
    workspace.store.drop_value(workspace.name, FEEDS, name)
    return event.revision
