"""The files and folders that go with a set of nodes, listed from the disk, which holds more than a scan sees."""

import os
import stat
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.model import Node
from ...scan.disk.listing import NEVER_SCANNED
from ..disk.changes import FileChange, disk_error, folders_above, read_entry, require_inside, shown
from ..disk.git import git_or_none
from ..options import RemovalOptions
from .subject import Subject


class Deletions(NamedTuple):
    changes: list[FileChange]
    kept: list[str]  # What stays in a removed folder, and why.
    roots: list[str]  # Repositories, and Excise's own home, that the set holds.


def is_whole_file(node: Node) -> bool:
    return node.repository is not None and node.id == f"{node.repository}:{node.path}"


def list_deletions(subject: Subject, options: RemovalOptions) -> Deletions:
    found = Deletions([], [], [])
    scanned = [node for node in subject.nodes.values() if node.repository in subject.view.repositories]
    foreign = {repository.root for repository in subject.view.repositories.values()} | {options.home.resolve()}
    found.roots.extend(f"the root of {node.repository}" for node in scanned if node.folder == "")
    if found.roots:
        return found
    room = options.max_removal_bytes
    for name in sorted({node.repository for node in scanned if node.repository}):
        root, own = subject.view.repositories[name].root, [node for node in scanned if node.repository == name]
        files = {node.path for node in own if node.path and is_whole_file(node)}
        folders = {node.folder for node in own if node.folder}
        require_inside(root, files | folders)
        statuses = _statuses(root, files, folders, foreign, found.roots)
        kept = {path: why for path, status in statuses.items() if (why := _why_kept(subject, name, path, status))}
        found.kept.extend(f"{shown(path)}: {why}" for path, why in sorted(kept.items()))
        going = sorted(statuses.keys() - kept.keys() - set(folders_above(kept)))
        room -= sum(statuses[path].st_size for path in going if stat.S_ISREG(statuses[path].st_mode))
        if room < 0:
            message = (
                f"Its files hold more than max_removal_bytes ({options.max_removal_bytes:,}), and all are backed up."
            )
            raise ExciseError(Code.LIMIT_EXCEEDED, f"{message} Delete build output first, or raise that setting.")
        own_files = {node.path for node in subject.targets if node.repository == name}
        hidden = (set(going) - files) | (_ignored(root, folders, going) - own_files)
        entries = ((path, read_entry(root, path)) for path in going)
        found.changes.extend(FileChange(name, path, entry, None, path in hidden) for path, entry in entries if entry)
    return found


def _ignored(root: Path, folders: Collection[str], paths: Collection[str]) -> set[str]:
    """Those of `paths` in `folders` that a .gitignore names. The hosts' own folders are scanned even then."""
    if not folders:
        return set()
    places = (f":(literal){folder}" for folder in folders)
    ignored = git_or_none(root, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--", *places)
    if ignored is not None:
        return set(ignored.split("\0"))
    import rignore

    # It is no checkout, or git cannot be asked. What the walk fails to reach counts as ignored.
    inside = {root / path: path for path in paths if not set(folders_above([path])).isdisjoint(folders)}
    on_the_way = inside.keys() | {root / folder for folder in folders_above(inside.values())}
    with suppress(OSError):
        for path in rignore.walk(
            root,
            ignore_hidden=False,
            read_ignore_files=False,
            read_parents_ignores=False,
            require_git=False,
            should_exclude_entry=lambda path: path not in on_the_way,
        ):
            inside.pop(path, None)
    return set(inside.values())


def _why_kept(subject: Subject, repository: str, path: str, status: os.stat_result) -> str | None:
    if stat.S_IFMT(status.st_mode) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
        return "no backup can hold a pipe, socket or device"
    id_ = f"{repository}:{path}"
    return "it belongs to a node that stays" if id_ in subject.view.index and id_ not in subject.nodes else None


def _statuses(
    root: Path, files: set[str], folders: set[str], foreign: set[Path], nested: list[str]
) -> dict[str, os.stat_result]:
    statuses = {}
    for path in sorted(files | folders):
        if path not in statuses:
            statuses.update(_walk(root, path, path in folders, foreign, nested))
    return statuses


def _walk(
    root: Path, top: str, is_folder: bool, foreign: set[Path], nested: list[str]
) -> Iterator[tuple[str, os.stat_result]]:
    pending = [top]
    while pending:
        path = pending.pop()
        try:
            status = os.lstat(f"{root}/{path}")
            if stat.S_ISDIR(status.st_mode):
                if not is_folder:
                    continue  # A folder has taken the file's place since the scan.
                names = os.listdir(f"{root}/{path}")  # noqa: PTH208 - only the names are needed.
                if root / path in foreign or not NEVER_SCANNED.isdisjoint(names):
                    nested.append(shown(path))
                    continue
                pending += (f"{path}/{name}" for name in names)
        except (FileNotFoundError, NotADirectoryError):
            continue
        except OSError as error:
            raise disk_error(path, "read", error) from error
        yield path, status
