"""Notifications wait here until every endpoint has taken them, so a dead one loses nothing and holds nothing up.

Messages are made from the event log, behind a stored cursor. A crash can repeat a delivery, and never drop one.
"""

import hashlib
from collections.abc import Iterator
from enum import StrEnum
from typing import NamedTuple

from pydantic import SecretStr

from ...graph.errors import Code, ExciseError
from ...graph.model import Json
from ...graph.stores.port import EventFilter
from ...graph.workspace import Workspace
from ..options import LifecycleOptions
from ..times import days_after, days_between, now_of
from .messages import Message, message_for

OUTBOX = "outbox"
_CURSOR = ("cursor", "outbox")
_EVENTS_AT_ONCE = 1000
_MINUTE = 1 / 1440
_SEND_SECONDS = 20
_LONGEST_WAIT_MINUTES = 60


class Delivery(StrEnum):
    """UNADDRESSED waits until the settings name an endpoint for it."""

    PENDING = "PENDING"
    SENT = "SENT"
    UNADDRESSED = "UNADDRESSED"


class Notification(NamedTuple):
    id: str
    revision: int
    kind: str
    created: str
    message: Message
    next_attempt: str
    sent: str | None = None
    attempts: int = 0
    reached: list[str] = []  # Digests, since a URL is a secret.
    error: str | None = None

    def stored(self) -> Json:
        return self._asdict() | {"message": self.message._asdict()}

    def status(self, options: LifecycleOptions) -> Delivery:
        if self.sent:
            return Delivery.SENT
        return Delivery.PENDING if _endpoints(self.message, options) else Delivery.UNADDRESSED


def _notification(value: Json) -> Notification:
    return Notification(**{**value, "message": Message(**value["message"])})


def notifications(workspace: Workspace) -> list[Notification]:
    """Newest first."""
    collect(workspace)
    return [_notification(stored.value) for stored in reversed(workspace.store.values(workspace.name, OUTBOX))]


def collect(workspace: Workspace) -> None:
    """Makes the messages of all events past the cursor. Each is named after its event, so none is made twice."""
    store, name = workspace.store, workspace.name
    cursor, head = store.value(name, *_CURSOR), workspace.revision()
    done = cursor.value["revision"] if cursor else 0
    if done >= head:
        return
    for start in range(done, head, _EVENTS_AT_ONCE):
        window = EventFilter(after_revision=start, before_revision=min(start + _EVENTS_AT_ONCE, head) + 1)
        for event in store.events(name, window):
            if message := message_for(event):
                waiting = Notification(f"{event.revision:012}", event.revision, event.kind, event.at, message, event.at)
                store.put_value(name, OUTBOX, waiting.id, waiting.stored(), 0)
    store.put_value(name, *_CURSOR, {"revision": head}, cursor.version if cursor else 0)


def deliver(workspace: Workspace, options: LifecycleOptions) -> int:
    """Sends what is due, oldest first, and returns how many messages reached all their endpoints."""
    collect(workspace)
    store, sent = workspace.store, 0
    failures: dict[str, str] = {}
    for stored in store.values(workspace.name, OUTBOX):
        waiting, now = _notification(stored.value), now_of(workspace)
        endpoints = _endpoints(waiting.message, options)
        if waiting.sent or not endpoints:
            # One that has been tried has an endpoint in another process's settings, so it stays.
            is_owed = waiting.attempts and not waiting.sent
            if not is_owed and days_between(waiting.sent or waiting.created, now) > options.outbox_days:
                store.drop_value(workspace.name, OUTBOX, waiting.id)
        elif waiting.next_attempt <= now:
            # Whoever moves the next attempt on has claimed the message. If it dies, that time comes, and another tries.
            claimed = waiting._replace(next_attempt=days_after(now, (1 + len(endpoints)) * _MINUTE))
            if store.put_value(workspace.name, OUTBOX, waiting.id, claimed.stored(), stored.version):
                tried = _attempt(workspace, waiting, endpoints, failures)
                store.put_value(workspace.name, OUTBOX, waiting.id, tried.stored())
                sent += tried.sent is not None
    return sent


def retry_now(workspace: Workspace, id_: str) -> Notification:
    stored = workspace.store.value(workspace.name, OUTBOX, id_)
    if stored is None:
        raise ExciseError(Code.NOT_FOUND, f"No notification has the id {id_[:100]!r}.")
    waiting = _notification(stored.value)._replace(next_attempt=now_of(workspace))
    if waiting.sent or not workspace.store.put_value(workspace.name, OUTBOX, id_, waiting.stored(), stored.version):
        raise ExciseError(Code.CONFLICT, f"The notification {id_} has been sent, or is being sent.")
    return waiting


def _attempt(
    workspace: Workspace, waiting: Notification, endpoints: dict[str, str], failures: dict[str, str]
) -> Notification:
    """An endpoint in `failures` is not tried again in this round, or each message would wait out its timeout."""
    reached = list(waiting.reached)
    for digest, url in endpoints.items():
        if digest in reached or digest in failures:
            continue
        if problem := _send(url, waiting.message, workspace.name):
            failures[digest] = problem
        else:
            reached.append(digest)
    now, tried = now_of(workspace), waiting._replace(attempts=waiting.attempts + 1, reached=reached)
    if missed := [failures[digest] for digest in endpoints if digest not in reached]:
        minutes = min(2 ** min(waiting.attempts, 10), _LONGEST_WAIT_MINUTES)
        return tried._replace(error=" ".join(missed), next_attempt=days_after(now, minutes * _MINUTE))
    return tried._replace(sent=now, error=None)


def _send(url: str, message: Message, workspace: str) -> str | None:
    """The problem, if there is one, without the URL."""
    import apprise

    sender = apprise.Apprise()
    if not sender.add(url):
        return "A notification URL in the settings is not one that Apprise knows."
    result = sender.notify(
        message.body,
        f"[{workspace}] {message.title}",
        apprise.NotifyType.WARNING if message.for_admins else apprise.NotifyType.INFO,
        apprise.NotifyFormat.TEXT,
        timeout=_SEND_SECONDS,
    )
    return None if result else f"A {sender[0].service_name} endpoint did not take it."


def _endpoints(message: Message, options: LifecycleOptions) -> dict[str, str]:
    """Worked out at each attempt, so a corrected URL gets what the wrong one missed."""
    return {hashlib.sha256(url.encode()).hexdigest()[:16]: url for url in _urls(message, options)}


def _urls(message: Message, options: LifecycleOptions) -> Iterator[str]:
    groups = [options.notify, options.notify_admins if message.for_admins else []]
    groups += [options.notify_owners.get(name, []) for name in (*message.owners, *message.users)]
    for group in groups:
        for url in [group] if isinstance(group, SecretStr) else group:
            yield url.get_secret_value()
