"""Rescans a workspace whenever one of its checkouts changes."""

import logging
import threading
import time
from pathlib import Path

from ..graph.errors import ExciseError
from ..graph.workspace import Workspace
from .disk.listing import CACHES, NEVER_SCANNED
from .sync import scan_workspace

_CHECK_SECONDS = 2  # How often to look for newly bound repositories, and to retry after a failure.
_UNWATCHED = NEVER_SCANNED | CACHES

log = logging.getLogger("excise")


def watch(workspace: Workspace, stop: threading.Event) -> None:
    """Returns once `stop` is set. A failure is logged once, and the scan is tried again."""
    last_failure = ""
    while not stop.is_set():
        try:
            _watch_while_roots_stay(workspace, stop)
            last_failure = ""
        except Exception as error:  # The server must outlive a database outage or a half-written excise.toml.
            if str(error) != last_failure:
                log.warning("Cannot rescan %s: %s", workspace.name, error, exc_info=not isinstance(error, ExciseError))
            last_failure = str(error)
            stop.wait(_CHECK_SECONDS)


def _present_roots(workspace: Workspace) -> list[Path]:
    return [repository.root for repository in workspace.repositories() if repository.root.is_dir()]


def _watch_while_roots_stay(workspace: Workspace, stop: threading.Event) -> None:
    roots, home = _present_roots(workspace), workspace.options.home.resolve()
    if not roots:
        scan_workspace(workspace, "watcher")
        while not stop.wait(_CHECK_SECONDS) and not _present_roots(workspace):
            pass
        return
    import watchfiles

    def matters(_: object, written: str) -> bool:
        path = Path(written)
        inside = [path.relative_to(root).parts for root in roots if path.is_relative_to(root)]
        return not path.is_relative_to(home) and any(_UNWATCHED.isdisjoint(parts) for parts in inside)

    checked = None
    for changes in watchfiles.watch(
        *roots,
        watch_filter=matters,
        stop_event=stop,
        debounce=500,
        rust_timeout=200,
        yield_on_timeout=True,
        raise_interrupt=False,
        ignore_permission_denied=True,
    ):
        # The first round catches what changed before the watch began.
        if changes or checked is None:
            scan_workspace(workspace, "watcher")
        if checked is None or time.monotonic() - checked > _CHECK_SECONDS:
            checked = time.monotonic()
            if _present_roots(workspace) != roots:
                return
