"""Settles interrupted file work, then makes a workspace match its repositories."""

import logging
from collections.abc import Callable, Sequence
from pathlib import Path

from ..graph.workspace import Workspace
from .settings import Settings


def bring_up_to_date(
    workspace: Workspace,
    settings: Settings,
    new_roots: Sequence[Path],
    actor: str,
    progress: Callable[..., None] | None = None,
) -> None:
    from ..removal.undo.recovery import recover
    from ..scan.sync import bind_repository, scan_workspace

    for note in recover(workspace, settings):
        logging.getLogger("excise").warning("%s", note)
    for root in new_roots:
        bind_repository(workspace, root, actor)
    scan_workspace(workspace, actor, progress)
