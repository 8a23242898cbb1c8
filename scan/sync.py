"""Keeps a workspace in step with its checkouts."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

from ..graph.changes.sources import move_usage
from ..graph.errors import Code, ExciseError
from ..graph.model import Change, Rows
from ..graph.repositories import Repository
from ..graph.workspace import Workspace
from .config import load_config
from .disk.listing import list_files
from .locks import root_locks
from .storing.fingerprint import fingerprint
from .text import printable

# The readers are imported only when there is something to read: a command on an unchanged checkout never needs them.
if TYPE_CHECKING:
    from .snapshot import Overlay, Progress, Snapshot

_LAST_SCAN = ("scan", "last")


@dataclass(slots=True)
class _Memory:
    """What this process has scanned for a workspace."""

    latest: "Snapshot | None" = None
    imagined: "Snapshot | None" = None  # The last one with an overlay, which the disk is often about to match.
    stored: "tuple[Snapshot, tuple[int, str]] | None" = None  # With the head at which the store matched it.


_memories: WeakKeyDictionary[Workspace, _Memory] = WeakKeyDictionary()


def bind_repository(workspace: Workspace, root: Path, actor: str) -> Repository:
    """Adds a checkout to the workspace, unless it is there already. It is named by its excise.toml, else its folder."""
    root = root.resolve()
    if printable(str(root)) != str(root):
        raise ExciseError(Code.INVALID_INPUT, f"The path {printable(str(root))} is not UTF-8.")

    def attempt(revision: int) -> Repository:
        known = workspace.repositories()
        if bound := next((repository for repository in known if repository.root == root), None):
            return bound
        if not root.is_dir():
            raise ExciseError(Code.NOT_FOUND, f"{root} is not a folder.")
        repository = Repository(repository_name(root), root)
        rival = next((other for other in known if other.name == repository.name), None)
        if rival and rival.root.exists():
            raise ExciseError(
                Code.CONFLICT,
                f"This workspace's repository {rival.name} is the checkout at {rival.root}. "
                f"Give {root} another `name` in its excise.toml, or use another workspace.",
            )
        workspace.commit(
            Change(Rows(records=[repository.record()])), revision, kind="bind", actor=actor, reversible=False
        )
        return repository

    return workspace.write(attempt)


def repository_name(root: Path) -> str:
    return load_config(root).name or re.sub(r"[:#]", "-", root.resolve().name) or "root"


def take_snapshot(
    workspace: Workspace, overlay: "Mapping[str, Overlay] | None" = None, progress: "Progress | None" = None
) -> "Snapshot":
    """Scans the workspace's checkouts, reading only what changed since this process last did. It stores nothing."""
    from .snapshot import scan_roots

    memory = _memories.setdefault(workspace, _Memory())
    snapshot = scan_roots(
        {repository.name: repository.root for repository in workspace.repositories()},
        previous=memory.latest,
        spare=memory.imagined,
        overlay=overlay,
        skip=[workspace.options.home],
        progress=progress,
    )
    if overlay is None:
        memory.latest = snapshot
    else:
        memory.imagined = snapshot
    return snapshot


def snapshot_change(workspace: Workspace, snapshot: "Snapshot", removed: Collection[str] = ()) -> Change:
    """Call it inside `Workspace.write`. `removed` are the nodes that a hard removal takes."""
    from .storing.reconcile import reconcile

    return reconcile(workspace, snapshot, removed, None).change


def scan_workspace(workspace: Workspace, actor: str, progress: "Progress | None" = None) -> int:
    """Brings the graph up to date and gives its revision. If nothing changed, nothing is committed."""
    roots = [repository.root for repository in sorted(workspace.repositories())]
    if not roots:
        return workspace.revision()
    with root_locks(workspace.options.home, roots):
        memory = _memories.setdefault(workspace, _Memory())
        is_first = memory.latest is None
        if is_first and (revision := _revision_if_current(workspace, roots)):
            return revision
        snapshot = take_snapshot(workspace, progress=progress)
        revision = workspace.write(lambda revision: _store(workspace, snapshot, memory, revision, actor))
        if is_first and not snapshot.gaps and (files := fingerprint(root.listing for root in snapshot.roots.values())):
            workspace.store.put_value(workspace.name, *_LAST_SCAN, {"revision": revision, "files": files})
        return revision


def _revision_if_current(workspace: Workspace, roots: list[Path]) -> int | None:
    last = workspace.store.value(workspace.name, *_LAST_SCAN)
    if last is None or last.value["revision"] != workspace.revision():
        return None
    listings = (list_files(root, load_config(root), [*roots, workspace.options.home]) for root in roots)
    return last.value["revision"] if fingerprint(listings) == last.value["files"] else None


def _store(workspace: Workspace, snapshot: "Snapshot", memory: _Memory, revision: int, actor: str) -> int:
    from .storing.reconcile import reconcile

    generation = workspace.store.head(workspace.name).generation
    held = memory.stored[0] if memory.stored and memory.stored[1] == (revision, generation) else None
    change, moves = reconcile(workspace, snapshot, (), held)
    if change:
        revision = workspace.commit(change, revision, kind="scan", actor=actor, reversible=False).revision
        move_usage(workspace, moves)
    memory.stored = snapshot, (revision, workspace.store.head(workspace.name).generation)
    return revision
