"""The server's work between requests: it keeps the workspaces that it is asked about up to date."""

import logging
import threading

from ...graph.errors import Code, ExciseError
from ...graph.workspace import Workspace
from ..service import Service
from ..upkeep import bring_up_to_date

logger = logging.getLogger("excise")


class Background:
    def __init__(self, service: Service) -> None:
        self._service = service
        self._stop = threading.Event()
        self._watchers: dict[str, threading.Thread] = {}
        self._starting: dict[str, threading.Lock] = {}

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
            watcher = threading.Thread(target=self._watch, args=(workspace,), name="watcher", daemon=True)
            watcher.start()
            self._watchers[workspace.name] = watcher

    def _watch(self, workspace: Workspace) -> None:
        from ...scan.watch import watch

        watch(workspace, self._stop)

    def stop(self) -> None:
        self._stop.set()
        for watcher in list(self._watchers.values()):
            watcher.join()
