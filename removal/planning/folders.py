"""Keeps a folder that a removal empties, if a link or a reference still needs it."""

import os
import stat
from collections.abc import Iterator, Sequence

from ...graph.model import Outcome
from ...graph.workspace import Workspace
from ..disk.changes import Entry, FileChange, by_repository, folders_above
from ..pipeline.isolation import scan_with
from .subject import Subject

_PLACEHOLDER = ".gitkeep"


def placeholders(workspace: Workspace, subject: Subject, changes: Sequence[FileChange]) -> list[FileChange]:
    """An emptied folder stays on the disk, but neither a clone nor a scan has it unless it holds a file."""

    def broken_with(added: Sequence[FileChange]) -> int:
        return sum(r.outcome is Outcome.BROKEN for r in scan_with(workspace, [*changes, *added]).rows.references)

    needed = list(_for_emptied_folders(subject, changes))
    if not needed or not (without := broken_with([])) or (fewest := broken_with(needed)) >= without:
        return []
    for candidate in needed[::-1]:
        others = [each for each in needed if each is not candidate]
        if others and broken_with(others) <= fewest:
            needed = others
    return needed


def _for_emptied_folders(subject: Subject, changes: Sequence[FileChange]) -> Iterator[FileChange]:
    for name, group in by_repository(changes).items():
        root, gone = subject.view.repositories[name].root, {change.path for change in group if change.after is None}
        for folder in (folder for folder in folders_above(gone) if folder not in gone):
            files = (os.path.relpath(f"{at}/{file}", root) for at, _, names in os.walk(root / folder) for file in names)
            is_held = any(path not in gone and f"{name}:{path}" in subject.view.index for path in files)
            if not is_held and not os.path.lexists(root / folder / _PLACEHOLDER):
                yield FileChange(name, f"{folder}/{_PLACEHOLDER}", None, Entry(stat.S_IFREG | 0o644))
