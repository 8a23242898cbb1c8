"""Makes a workspace match its repositories."""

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
    if not new_roots and not workspace.repositories():
        return
    from ..scan.sync import bind_repository, scan_workspace

    for root in new_roots:
        bind_repository(workspace, root, actor)
    scan_workspace(workspace, actor, progress)
