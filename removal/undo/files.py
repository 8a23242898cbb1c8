"""Works out how to take earlier changes back out of the files as they are now, keeping what was edited since."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property

from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...scan.text import is_binary
from ..disk.backup import backups_of, read_backup
from ..disk.changes import (
    Entry,
    FileChange,
    Roots,
    folders_above,
    read_entry,
    require_all_inside,
    same_content,
    shown,
)
from ..edits.parsing import new_parse_problem
from .merge import merge, with_commas_mended

_NEW_FOLDER = Entry(0o040755)
_WAYS = ((False, False), (False, True), (True, True))
_BACKUPS_CONSULTED = 50
_Key = tuple[str, str]


class FileUndo:
    """Give `undo` the changes newest first. Nothing is written: `changes` tells what to apply."""

    def __init__(self, workspace: Workspace, roots: Roots) -> None:
        self._workspace, self._roots = workspace, roots
        self._found: dict[_Key, Entry | None] = {}
        self._wanted: dict[_Key, Entry | None] = {}
        self._conflicts: list[str] = []
        self.merged: list[str] = []
        self.missing: list[FileChange] = []  # Edits of files that have been deleted since.

    def undo(self, changes: Iterable[FileChange]) -> None:
        changes = list(changes)
        if unknown := {change.repository for change in changes} - self._roots.keys():
            raise ExciseError(Code.CONFLICT, f"The repository {min(unknown)} is not part of this workspace.")
        require_all_inside(self._roots, changes)
        for change in changes:
            self._wanted[change.key] = self._undone(change, self._now(change.key))

    def changes(self) -> list[FileChange]:
        """Raises CONFLICT, with every file's name, if any cannot be undone."""
        for repository in self._roots:
            paths = [path for (name, path), entry in self._wanted.items() if name == repository and entry]
            for folder in folders_above(paths):
                if (entry := self._now((repository, folder))) is None:
                    self._wanted[repository, folder] = self._found[repository, folder] or _NEW_FOLDER
                elif not entry.is_folder:
                    self._conflicts.append(f"{shown(folder)} (it is no longer a folder)")
        if self._conflicts:
            message = f"Nothing was changed, because of a conflict in {listed(self._conflicts, 5)}."
            raise ExciseError(Code.CONFLICT, message, files=self._conflicts[:100])
        pairs = ((key, self._found[key], entry) for key, entry in sorted(self._wanted.items()))
        return [FileChange(*key, found, wanted) for key, found, wanted in pairs if not same_content(found, wanted)]

    def _now(self, key: _Key) -> Entry | None:
        if key not in self._found:
            self._found[key] = read_entry(self._roots[key[0]], key[1])
        return self._wanted.get(key, self._found[key])

    def _undone(self, change: FileChange, now: Entry | None) -> Entry | None:
        before, after = change.before, change.after
        if same_content(now, before):
            return now
        if same_content(now, after):
            # A mode that somebody has changed since is an edit of theirs too.
            return before._replace(mode=now.mode) if before and now and after and now.mode != after.mode else before
        if now is None:
            self.missing.append(change)
            return None
        if before is None or after is None:
            cause = "something else has taken its path" if before else "it has been edited since, and would be deleted"
        elif (data := self._merged(change, before, after, now)) is None:
            cause = "the same lines have changed since; if a later removal did that, restore it first"
        else:
            self.merged.append(shown(change.path))
            return now.edited(data)
        self._conflicts.append(f"{shown(change.path)} ({cause})")
        return now

    def _merged(self, change: FileChange, before: Entry, after: Entry, now: Entry) -> bytes | None:
        if any(entry.is_link or entry.is_folder or is_binary(entry.data) for entry in (before, after, now)):
            return None
        versions = self._earlier_versions(change.key, now.data)
        # Only Excise's own edits are sure not to depend on each other when they lie close together.
        for by_words, is_lenient in _WAYS if after.data in versions else _WAYS[:1]:
            merged = merge(after.data, now.data, before.data, by_words=by_words, is_lenient=is_lenient)
            if merged is not None:
                if by_words and change.path.endswith(".json") and b"//" not in merged.replace(b"://", b""):
                    merged = with_commas_mended(merged)
                # A merge has to guess the order of things that come back at one place. An earlier version knows it.
                data = next((version for version in versions if _words(version) == _words(merged)), merged)
                if not all(new_parse_problem(change.path, side.data, data) for side in (now, before)):
                    return data
        return None

    def _earlier_versions(self, key: _Key, data: bytes) -> list[bytes]:
        """The contents from which Excise alone, by removals and restores, has led to this one."""
        versions = [data]
        for version in versions:
            versions += [old for old, new in self._edits[key] if new == version and old not in versions]
        return versions[1:]

    @cached_property
    def _edits(self) -> defaultdict[_Key, list[tuple[bytes, bytes]]]:
        edits = defaultdict(list)
        for path in backups_of(self._workspace.options.home, self._workspace.name)[-_BACKUPS_CONSULTED:]:
            with suppress(ExciseError):  # These only improve a merge, so a damaged one is no reason to stop.
                for change in read_backup(path).changes:
                    if change.before and change.after:
                        edits[change.key].append((change.before.data, change.after.data))
        return edits


def _words(data: bytes) -> list[bytes]:
    return sorted(re.findall(rb"[\w\x80-\xff]+", data))
