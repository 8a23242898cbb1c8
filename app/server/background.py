"""The server's work between requests: the scheduler, and watching the workspaces that it is asked about."""

import logging
import threading
from collections.abc import Callable

from ...graph.errors import Code, ExciseError
from ...graph.workspace import Workspace
from ...lifecycle.scheduler import start_scheduler
from ...removal.undo.recovery import drain
from ...scan.watch import watch
from ..service import Service
from ..upkeep import bring_up_to_date

logger = logging.getLogger("excise")


class Background:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._stop = threading.Event()
        self._stop_scheduler: Callable[[], None] | None = None
        self._watchers: dict[str, threading.Thread] = {}
        self._starting: dict[str, threading.Lock] = {}

    def start_scheduler(self) -> None:
        """It serves every workspace in the store, since things fall due whether or not anybody asks."""
        service = self._service
        self._stop_scheduler = start_scheduler(
            lambda: map(service.workspace, service.store.workspaces()), service.settings
        )

    def attend(self, workspace: Workspace, *, is_fresh: bool = False) -> None:
        """The first time, recovers and scans the workspace and begins to watch it."""
        if workspace.name in self._watchers:
            return
        with self._starting.setdefault(workspace.name, threading.Lock()):
            if workspace.name in self._watchers:
                return
            try:
                if not is_fresh:
                    bring_up_to_date(workspace, self._service.settings, [], "watcher")
            except ExciseError as error:
                if error.code is Code.UNAVAILABLE:
                    raise
                logger.warning("Could not bring %s up to date: %s", workspace.name, error)
            watcher = threading.Thread(target=watch, args=(workspace, self._stop), name="watcher", daemon=True)
            watcher.start()
            self._watchers[workspace.name] = watcher

    def stop(self) -> None:
        """Returns once no file work is under way."""
        self._stop.set()
        if self._stop_scheduler:
            self._stop_scheduler()
        drain()
        for watcher in list(self._watchers.values()):
            watcher.join()
