"""Recording and reading usage."""

from datetime import datetime
from typing import Annotated

import strawberry

from ...graph.access import Role
from ...lifecycle.usage import recording
from ...lifecycle.usage.feeds import retire_feed
from ...removal.consequences.feeds import feeds, silence_of
from ...schema.context import Info
from ...schema.graph import Change
from ...schema.inputs import IdempotencyKey, Reason
from ...schema.lifecycle.usage import Usage, UsageFeed, UsageInput, usage_at
from ..operations import Operations

operations = Operations()


@operations.query()
def usage(info: Info, ref: str) -> Usage:
    """How a node is used."""
    return usage_at(info.context, info.context.workspace.resolve(ref).id)


@operations.query()
def usage_feeds(info: Info) -> list[UsageFeed]:
    """Everything that reports usage."""
    workspace = info.context.workspace
    return [
        UsageFeed(
            name=feed.name,
            since=datetime.fromisoformat(feed.since),
            until=datetime.fromisoformat(feed.until),
            silence=silence_of(feed, workspace),
        )
        for feed in feeds(workspace)
    ]


@operations.mutation()
def record_usage(
    info: Info,
    events: list[UsageInput],
    feed: Annotated[str | None, strawberry.argument(description="Tells apart the feeds that share a token.")] = None,
    skip_unknown: Annotated[bool, strawberry.argument(description="Only warn of a target that is no node.")] = False,
    idempotency_key: IdempotencyKey = None,
) -> Change:
    """Adds to the daily totals: all or nothing. An empty list says that the feed is alive and has seen no use."""
    context = info.context
    recorded = recording.record_usage(
        context.workspace,
        context.options,
        (event.use() for event in events),
        context.caller,
        feed=feed,
        skip_unknown=skip_unknown,
        idempotency_key=idempotency_key,
    )
    context.warnings |= dict.fromkeys(recorded.warnings())
    return Change(revision=recorded.revision)


@operations.mutation(Role.ADMIN)
def retire_usage_feed(info: Info, name: str, reason: Reason = None) -> Change:
    """Stops expecting reports from a feed, so that its silence postpones nothing. Its totals stay."""
    return Change(revision=retire_feed(info.context.workspace, name, info.context.caller, reason))
