"""Keeps track of who reports usage, and up to when. Without that, dead telemetry would look like disuse."""

import hashlib
import time
from collections.abc import Collection, Generator, Sequence
from contextlib import contextmanager
from itertools import pairwise

from ...graph.access import Caller, Role
from ...graph.errors import Code, ExciseError
from ...graph.model import Change
from ...graph.workspace import Workspace
from ...removal.consequences.feeds import FEEDS, Feed, feeds
from ..leases import lease
from ..options import LifecycleOptions
from ..times import days_between

_REMEMBERED_BATCHES = 100
_MOST_FEEDS = 500
_WAITS, _WAIT_SECONDS = 600, 0.05


def feed_name(caller: Caller, label: str | None) -> str:
    """It starts with the token's name, so that nobody can keep another's feed looking alive."""
    return f"{caller.name}/{label}" if label else caller.name


@contextmanager
def admission(workspace: Workspace, name: str, receipt: str | None) -> Generator[bool]:
    """Yields False for a batch that the feed has sent before. A retry cannot overtake the batch that it repeats."""
    if receipt is None:
        yield _accepts(workspace, name, None)
        return
    for _ in range(_WAITS):
        with lease(workspace, f"usage {name}") as is_held:
            if is_held():
                yield _accepts(workspace, name, receipt)
                return
        time.sleep(_WAIT_SECONDS)
    raise ExciseError(Code.CONFLICT, f"Another batch of the feed {name} is still being recorded. Try again.")


def receipt_of(key: str, batch: Sequence[object]) -> str:
    """What a feed remembers of a batch: a digest of its content, then its idempotency key."""
    return f"{hashlib.sha256(repr(batch).encode()).hexdigest()[:16]} {key}"


def _accepts(workspace: Workspace, name: str, receipt: str | None) -> bool:
    stored = workspace.store.value(workspace.name, FEEDS, name)
    if stored is None and len(feeds(workspace)) >= _MOST_FEEDS:
        message = f"There are already {_MOST_FEEDS} usage feeds. Give a feed the same name in every batch."
        raise ExciseError(Code.LIMIT_EXCEEDED, message)
    if stored is None or receipt is None:
        return True
    key, earlier = receipt.partition(" ")[2], stored.value["batches"]
    if any(other != receipt and other.partition(" ")[2] == key for other in earlier):
        raise ExciseError(Code.CONFLICT, f"The idempotency key {key!r} was already used for another batch.")
    return receipt not in earlier


def note_report(
    workspace: Workspace, options: LifecycleOptions, name: str, moments: Collection[str], receipt: str | None
) -> None:
    """`moments` are the times that a batch reports on. An old file thus says nothing about today."""
    while True:
        stored = workspace.store.value(workspace.name, FEEDS, name)
        feed = Feed(**stored.value) if stored else Feed(name, min(moments), min(moments), options.feed_silence_days)
        later = [feed.until, *sorted(moment for moment in moments if moment > feed.until)]
        silences = [end for start, end in pairwise(later) if days_between(start, end) > options.feed_silence_days]
        batches = [*feed.batches, receipt][-_REMEMBERED_BATCHES:] if receipt else feed.batches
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
