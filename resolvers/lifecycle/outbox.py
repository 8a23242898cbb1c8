"""The outbox, and the stream of events."""

import asyncio
from collections.abc import AsyncGenerator
from typing import Annotated

import strawberry

from ...graph.access import Role
from ...graph.errors import Code, ExciseError
from ...graph.stores.port import EventFilter
from ...lifecycle.notifications import outbox
from ...lifecycle.notifications.outbox import Delivery
from ...schema.context import Info
from ...schema.lifecycle.outbox import Notification, notification_of
from ...schema.paging import After, Connection, First, page
from ...schema.workspace import Event, event_of
from ..operations import Operations

operations = Operations()

_POLL_SECONDS = 0.25
_EVENTS_AT_ONCE = 500


@operations.query()
def notifications(
    info: Info, status: Delivery | None = None, first: First = 50, after: After = None
) -> Connection[Notification]:
    """The outbox, newest first."""
    context = info.context
    rows = [row for row in outbox.notifications(context.workspace) if status in (None, row.status(context.options))]
    return page(context, rows, first, after, lambda row: notification_of(context, row))


@operations.mutation(Role.ADMIN)
def retry_notification(info: Info, id: strawberry.ID) -> Notification:
    """Makes a waiting notification due now."""
    return notification_of(info.context, outbox.retry_now(info.context.workspace, id))


@operations.subscription()
async def events(
    info: Info,
    after_revision: Annotated[int | None, strawberry.argument(description="Replay from here. By default, now.")] = None,
    kinds: list[str] | None = None,
) -> AsyncGenerator[Event, None]:
    """Every commit in order, whichever process made it."""
    workspace = info.context.workspace
    if after_revision is not None and after_revision < 0:
        raise ExciseError(Code.INVALID_INPUT, "`afterRevision` cannot be negative.")
    seen = await asyncio.to_thread(workspace.revision) if after_revision is None else after_revision
    # The head in the store is the only thing that all processes share. A listener's leaving cancels this loop.
    while True:
        upto = min(await asyncio.to_thread(workspace.revision), seen + _EVENTS_AT_ONCE)
        if upto <= seen:
            await asyncio.sleep(_POLL_SECONDS)
            continue
        window = EventFilter(after_revision=seen, before_revision=upto + 1)
        for event in reversed(await asyncio.to_thread(workspace.store.events, workspace.name, window)):
            if kinds is None or event.kind in kinds:
                yield event_of(event)
        seen = upto
