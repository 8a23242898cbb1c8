"""A change tried out away from the repository: laid over it for a scan, or in a copy on disk for commands."""

import os
import shutil
import stat
from collections.abc import Generator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from ...graph.workspace import Workspace
from ...scan.disk.listing import NEVER_SCANNED
from ...scan.snapshot import Snapshot
from ...scan.sync import take_snapshot
from ..disk.changes import FileChange, by_repository, disk_error
from ..disk.writing import apply_changes, private_folder


def scan_with(workspace: Workspace, changes: Sequence[FileChange]) -> Snapshot:
    """What a scan would find after these changes. It is told only the files' bytes, and nothing of the plan."""
    overlay = {
        repository: {c.path: c.after and (c.after.mode, c.after.data) for c in group if not c.is_folder}
        for repository, group in by_repository(changes).items()
    }
    return take_snapshot(workspace, overlay=overlay)


@contextmanager
def copy_with(home: Path, operation: str, root: Path, changes: Sequence[FileChange]) -> Generator[Path]:
    """A copy of one repository, ignored files included, that holds `changes`."""
    copy = private_folder(home.resolve(), "copies", operation) / root.name
    try:
        try:
            _copy_folder(root, copy, home.resolve())
        except OSError as error:
            raise disk_error(error.filename or root, "copied", error) from error
        apply_changes({change.repository: copy for change in changes}, changes, operation)
        _turn_links_inward(root, copy)
        yield copy
    finally:
        discard_copy(home, operation)


def discard_copy(home: Path, operation: str) -> None:
    folder = home / "copies" / operation
    for parent, names, _ in os.walk(folder):
        for below in (Path(parent, name) for name in names):
            if not below.is_symlink():
                with suppress(OSError):
                    below.chmod(0o700)  # Nothing can be deleted from a read-only folder.
    shutil.rmtree(folder, ignore_errors=True)


def _copy_folder(source: Path, destination: Path, home: Path) -> None:
    def left_out(folder: str, names: list[str]) -> list[str]:
        kinds = (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR)
        return [
            name
            for name in names
            if name in NEVER_SCANNED
            or (path := Path(folder, name)) == home
            or stat.S_IFMT(path.lstat().st_mode) not in kinds
        ]

    shutil.copytree(source, destination, symlinks=True, ignore=left_out)


def _turn_links_inward(root: Path, copy: Path) -> None:
    """A link that leads into the original would let a command write there, and hide the change from it."""
    for parent, folders, files in os.walk(copy):
        for link in (Path(parent, name) for name in folders + files):
            if not link.is_symlink():
                continue
            written = link.readlink()
            if not written.is_absolute() and Path(os.path.normpath(link.parent / written)).is_relative_to(copy):
                continue
            meant = Path(os.path.realpath(root / link.parent.relative_to(copy) / written))
            link.unlink()
            link.symlink_to(copy / meant.relative_to(root) if meant.is_relative_to(root) else meant)
