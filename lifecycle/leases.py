"""Lets one process of many do a job. The lease lives in the store, and ends by itself if its holder dies."""

import logging
import threading
import uuid
from collections.abc import Callable, Generator
from contextlib import contextmanager

from ..graph.errors import ExciseError
from ..graph.workspace import Workspace
from .times import days_after, now_of

logger = logging.getLogger("excise")

_LEASES = "lease"
LEASE_SECONDS = 120


@contextmanager
def lease(workspace: Workspace, name: str) -> Generator[Callable[[], bool]]:
    """Yields a function that says whether this caller holds the lease. Ask it again before each step."""
    holder, done, writing = uuid.uuid4().hex, threading.Event(), threading.Lock()

    def hold(seconds: float, *, take: bool = False) -> bool:
        with writing:
            stored, now = workspace.store.value(workspace.name, _LEASES, name), now_of(workspace)
            free = take and (stored is None or stored.value["until"] <= now)
            if not free and (stored is None or stored.value["holder"] != holder):
                return False
            value = {"holder": holder, "until": days_after(now, seconds / 86400) if seconds else ""}
            return workspace.store.put_value(workspace.name, _LEASES, name, value, stored.version if stored else 0)

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            try:
                hold(LEASE_SECONDS)
            except ExciseError as error:
                logger.warning("The lease %s could not be renewed: %s", name, error)

    if not hold(LEASE_SECONDS, take=True):
        yield lambda: False
        return
    renewing = threading.Thread(target=renew, name=f"lease-{name}", daemon=True)
    renewing.start()
    try:
        yield lambda: hold(LEASE_SECONDS)
    finally:
        done.set()
        renewing.join()
        hold(0)
