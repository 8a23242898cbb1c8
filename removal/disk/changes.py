"""What is at a path, and a change to it. No link is ever followed."""

import hashlib
import os
import stat
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed

Roots = Mapping[str, Path]  # By repository.


class Entry(NamedTuple):
    """A file, a symbolic link or a folder."""

    mode: int  # With the bits that tell which.
    data: bytes = b""  # For a link, where it points.
    modified: int | None = None  # In nanoseconds. None is the time of writing.
    owner: tuple[int, int] | None = None

    @property
    def is_folder(self) -> bool:
        return stat.S_ISDIR(self.mode)

    @property
    def is_link(self) -> bool:
        return stat.S_ISLNK(self.mode)

    @property
    def digest(self) -> str:
        return hashlib.sha256(self.data).hexdigest()

    def edited(self, data: bytes) -> "Entry":
        return Entry(self.mode, data, None, self.owner)


class FileChange(NamedTuple):
    repository: str
    path: str
    before: Entry | None
    after: Entry | None
    private: bool = False  # Git or the scan ignores it, as with a .env, so no diff shows its content.

    @property
    def key(self) -> tuple[str, str]:
        return self[:2]

    @property
    def is_folder(self) -> bool:
        entry = self.before or self.after
        return entry is not None and entry.is_folder

    def reversed(self) -> "FileChange":
        return self._replace(before=self.after, after=self.before)


def same_content(one: Entry | None, other: Entry | None) -> bool:
    if one is None or other is None:
        return one is other
    return stat.S_IFMT(one.mode) == stat.S_IFMT(other.mode) and one.data == other.data


def read_entry(root: Path, path: str) -> Entry | None:
    """None if nothing is there."""
    file = f"{root}/{path}"
    try:
        status = os.lstat(file)
        data = b""
        if stat.S_ISLNK(status.st_mode):
            data = os.readlink(os.fsencode(file))  # noqa: PTH115 - a Path would tidy the spelling.
        elif stat.S_ISREG(status.st_mode):
            with os.fdopen(os.open(file, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb", 0) as stream:
                data = stream.readall()
        elif not stat.S_ISDIR(status.st_mode):
            raise ExciseError(Code.CONFLICT, f"{shown(path)} is a pipe, socket or device, which no backup can hold.")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise disk_error(path, "read", error) from error
    return Entry(status.st_mode, data, status.st_mtime_ns, (status.st_uid, status.st_gid))


def shown(path: str) -> str:
    """A name that is not UTF-8 cannot be stored or sent as it is."""
    return os.fsencode(path).decode(errors="replace")


def disk_error(path: object, verb: str, error: OSError) -> ExciseError:
    return ExciseError(Code.UNAVAILABLE, f"{shown(str(path))} cannot be {verb}: {error.strerror or error}.")


def folders_above(paths: Iterable[str]) -> list[str]:
    """Outermost first."""
    found: set[str] = set()
    for path in paths:
        while (path := path.rpartition("/")[0]) and path not in found:
            found.add(path)
    return sorted(found)


def require_inside(root: Path, paths: Iterable[str]) -> None:
    """Refuses a path that would lead out of the repository or into git's own data, by its spelling or by a link."""
    paths = list(paths)
    for path in paths:
        if "\0" in path or not {"", ".", "..", ".git"}.isdisjoint(path.casefold().split("/")):
            raise ExciseError(Code.INVALID_INPUT, f"{shown(path)!r} is not a path inside the repository.")
    if not root.is_dir() or root.resolve() != root:
        raise ExciseError(Code.UNAVAILABLE, f"The repository is no longer at {root}.")
    for folder in folders_above(paths):
        if (root / folder).is_symlink():
            raise ExciseError(Code.CONFLICT, f"{shown(folder)} is now a link, and Excise writes through none.")


def by_repository(changes: Iterable[FileChange]) -> dict[str, list[FileChange]]:
    groups: dict[str, list[FileChange]] = {}
    for change in changes:
        groups.setdefault(change.repository, []).append(change)
    return groups


def require_all_inside(roots: Roots, changes: Iterable[FileChange]) -> None:
    for repository, group in by_repository(changes).items():
        require_inside(roots[repository], (change.path for change in group))


def hard_link_warnings(roots: Roots, changes: Iterable[FileChange]) -> list[str]:
    """A file is replaced by a rename, which parts it from its other names."""
    shared = []
    for change in (change for change in changes if not change.is_folder):
        with suppress(OSError):
            if os.lstat(f"{roots[change.repository]}/{change.path}").st_nlink > 1:
                shared.append(shown(change.path))
    outcome = "Their other names keep the old content, and a restore does not join them again."
    return [f"Files with several hard links are split off: {listed(shared, 10)}. {outcome}"] if shared else []
