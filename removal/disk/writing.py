"""Makes the disk hold the `after` of each change. Every file is replaced in one step, so none is ever half written."""

import errno
import hashlib
import os
import stat
from collections.abc import Callable, Generator, Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from ...graph.errors import Code, ExciseError
from .changes import Entry, FileChange, Roots, disk_error, read_entry, require_all_inside, same_content, shown

_Step = Callable[[FileChange, Path], object]
_THREADS = 8  # A file system joins the flushes that wait at the same time into one.


def apply_changes(roots: Roots, changes: Sequence[FileChange], operation: str) -> None:
    """Raises STALE_PLAN at a file that is not its `before`. After any failure the caller must roll back.

    All new content is written first, so a full disk stops it before a single file has changed.
    """
    require_all_inside(roots, changes)
    folders = sorted((change for change in changes if change.is_folder), key=lambda change: change.key)
    files = [change for change in changes if not change.is_folder]
    _each(roots, lambda _, path: path.mkdir(0o700, exist_ok=True), [change for change in folders if change.after])
    _side_by_side(roots, lambda c, path: _write(_spare(path, operation), c.after), [c for c in files if c.after])
    require_all_inside(roots, changes)
    _side_by_side(roots, lambda change, path: _swap(roots[change.repository], change, path, operation), files)
    _each(roots, _finish_folder, folders[::-1])
    in_each_folder = {(change.repository, change.path.rpartition("/")[0]): change for change in changes}
    _side_by_side(roots, lambda _, path: _flush(path.parent), list(in_each_folder.values()))


def discard_spares(roots: Roots, changes: Iterable[FileChange], operation: str) -> None:
    for change in changes:
        discard(_spare(roots[change.repository] / change.path, operation))


def discard(file: Path) -> None:
    """For tidying up, which must not turn what has succeeded into a failure."""
    with suppress(OSError):
        file.unlink()


def _side_by_side(roots: Roots, step: _Step, changes: Sequence[FileChange]) -> None:
    """For steps that wait for the disk. It returns or raises only when all threads have ended."""
    if len(changes) <= _THREADS:
        _each(roots, step, changes)
        return
    with ThreadPoolExecutor(_THREADS) as pool:
        list(pool.map(lambda start: _each(roots, step, changes[start::_THREADS]), range(_THREADS)))


def _each(roots: Roots, step: _Step, changes: Sequence[FileChange]) -> None:
    for change in changes:
        try:
            step(change, roots[change.repository] / change.path)
        except OSError as error:
            raise disk_error(change.path, "written" if change.after else "deleted", error) from error


def _spare(path: Path, operation: str) -> Path:
    """Beside the file, so that a rename can put it in place, and with a name that a recovery can work out."""
    return path.with_name(f".excise-{hashlib.sha256(os.fsencode(operation + path.name)).hexdigest()[:24]}.tmp")


def _write(path: Path, entry: Entry | None) -> None:
    assert entry is not None
    if entry.is_link:
        os.symlink(entry.data, os.fsencode(path))  # noqa: PTH211 - a Path would tidy the spelling.
    else:
        with os.fdopen(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            stream.write(entry.data)
            stream.flush()
            os.fsync(stream.fileno())
    _set_attributes(path, entry)


def _set_attributes(path: Path, entry: Entry) -> None:
    if entry.owner:
        with suppress(PermissionError):  # Only root may give a file away.
            os.chown(path, *entry.owner, follow_symlinks=False)
    if not entry.is_link:
        path.chmod(stat.S_IMODE(entry.mode))
    if entry.modified is not None:
        os.utime(path, ns=(entry.modified, entry.modified), follow_symlinks=False)


def _swap(root: Path, change: FileChange, path: Path, operation: str) -> None:
    if not same_content(read_entry(root, change.path), change.before):
        raise ExciseError(Code.STALE_PLAN, f"{shown(change.path)} has changed since it was read. Try again.")
    if change.after:
        _spare(path, operation).replace(path)
    else:
        path.unlink()


def _finish_folder(change: FileChange, path: Path) -> None:
    if change.after:
        _set_attributes(path, change.after)
        return
    try:
        path.rmdir()
    except OSError as error:
        # What has been put into it since is in no backup, so it stays.
        if error.errno not in (errno.ENOTEMPTY, errno.EEXIST, errno.ENOENT):
            raise


def _flush(path: Path) -> None:
    try:
        descriptor = os.open(path, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        # A folder that has gone, or one on a file system that cannot flush folders.
        if error.errno not in (errno.ENOENT, errno.EINVAL):
            raise disk_error(path, "written", error) from error


def private_folder(home: Path, *parts: str) -> Path:
    """A folder in Excise's home that only its owner can enter."""
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        for part in parts:
            home = home / part
            home.mkdir(mode=0o700, exist_ok=True)
    except OSError as error:
        raise disk_error(home, "made", error) from error
    return home


@contextmanager
def private_file(path: Path) -> Generator[BinaryIO]:
    """A file that only its owner can read. It appears whole and durable, or not at all."""
    partial = path.with_name(f"{path.name}.partial")
    try:
        with os.fdopen(os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "wb") as stream:
            yield stream
        _flush(partial)
        partial.replace(path)
        _flush(path.parent)
    except OSError as error:
        raise disk_error(path, "written", error) from error
    finally:
        discard(partial)
