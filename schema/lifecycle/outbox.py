"""Notifications."""

from datetime import datetime

import strawberry

from ...lifecycle.notifications import outbox
from ...lifecycle.notifications.outbox import Delivery
from ..context import Context
from ..graph import described, moment
from ..removal.consequences import describe_enums

describe_enums(Delivery)


@strawberry.type(description="One message in the outbox.")
class Notification:
    id: strawberry.ID
    revision: int = described("Of the event that it tells of.")
    kind: str = described("That event's kind.")
    created_at: datetime
    title: str
    body: str
    owners: list[str]
    users: list[str]
    for_admins: bool
    status: Delivery
    attempts: int
    error: str | None = described("Why the last attempt failed.")
    next_attempt_at: datetime | None
    sent_at: datetime | None


def notification_of(context: Context, row: outbox.Notification) -> Notification:
    status = row.status(context.options)
    return Notification(
        id=strawberry.ID(row.id),
        revision=row.revision,
        kind=row.kind,
        created_at=datetime.fromisoformat(row.created),
        status=status,
        attempts=row.attempts,
        error=row.error,
        next_attempt_at=moment(row.next_attempt) if status is Delivery.PENDING else None,
        sent_at=moment(row.sent),
        **row.message._asdict(),
    )
