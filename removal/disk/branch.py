"""Puts changes on a new git branch without touching the working tree or the index."""

import os
import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed
from .changes import FileChange, folders_above, shown
from .diff import blob_id, git_mode, quoted
from .git import git, git_or_none, head_of

_TRAILER = "Excise-Removal"


class BranchCommit(NamedTuple):
    base: str  # As `head_of` gives it.
    commands: bytes  # For git fast-import.
    untracked: list[str]  # Changed files that git does not know, and so cannot go on a branch.


def prepare_commit(root: Path, branch: str, changes: Sequence[FileChange]) -> BranchCommit:
    if (base := head_of(root)) is None:
        raise ExciseError(
            Code.INVALID_INPUT, f"{root} is not a git repository with a commit, so it can have no branch."
        )
    if branch.startswith("-") or branch == "HEAD" or git_or_none(root, "check-ref-format", _ref(branch)) is None:
        raise ExciseError(Code.INVALID_INPUT, f"{branch[:100]!r} cannot name a git branch.")
    if tip_of(root, branch):
        raise ExciseError(Code.CONFLICT, f"The branch {branch} already exists in {root}.")
    prefix, tracked = git_or_none(root, "rev-parse", "--show-prefix") or "", tracked_files(root, base.split()[0])
    commands, untracked, dirty = [], [], []
    for change in (change for change in changes if not change.is_folder):
        name = quoted(prefix + change.path).encode()
        if change.before is None and change.after:
            if change.path.rpartition("/")[0] in folders_above(tracked):
                commands.append(_writing(name, git_mode(change.after), change.after.data))
        elif change.path not in tracked:
            untracked += [] if change.private else [shown(change.path)]
        elif change.after is None:
            commands.append(b"D %b\n" % name)
        elif (data := _as_committed(change, tracked[change.path][1])) is None:
            dirty.append(shown(change.path))
        else:
            mode = git_mode(change.after) if change.after.is_link else tracked[change.path][0]
            commands.append(_writing(name, mode, data))
    if dirty:
        message = f"{listed(dirty)} has changes that are not committed, which the branch would take along."
        raise ExciseError(Code.CONFLICT, f"{message} Commit or stash them first.")
    return BranchCommit(base, b"".join(commands), untracked)


def _writing(name: bytes, mode: str, data: bytes) -> bytes:
    return b"M %b inline %b\ndata %d\n%b\n" % (mode.encode(), name, len(data), data)


def tracked_files(root: Path, commit: str) -> dict[str, tuple[str, str]]:
    """The mode and blob of each file below `root`, by its path from there."""
    listing = os.fsdecode(git(root, "ls-tree", "-r", "-z", commit))
    return {path: (mode, blob) for mode, blob, path in re.findall(r"(\d+) blob (\w+)\t([^\0]+)\0", listing)}


def _as_committed(change: FileChange, blob: str) -> bytes | None:
    """The new content in the form that git stores. None if the old content is not what was committed."""
    assert change.before is not None
    assert change.after is not None
    algorithm = "sha1" if len(blob) == 40 else "sha256"
    if blob_id(change.before, algorithm) == blob:
        return change.after.data
    # With core.autocrlf, or eol=crlf, the line endings on disk are not the stored ones.
    is_converted = blob_id(change.before.edited(change.before.data.replace(b"\r\n", b"\n")), algorithm) == blob
    return change.after.data.replace(b"\r\n", b"\n") if is_converted else None


def create_branch(root: Path, branch: str, commit: BranchCommit, message: str, removal: str, seconds: int) -> str:
    """Returns the new commit."""
    identity = git_or_none(root, "var", "GIT_COMMITTER_IDENT") or f"Excise <excise@localhost> {seconds} +0000"
    text = f"{message}\n\n{_TRAILER}: {removal}\n".replace("\0", "").encode()
    header = f"commit {_ref(branch)}\ncommitter {identity}\ndata {len(text)}\n"
    stream = b"%b%bfrom %b\n%bdone\n" % (os.fsencode(header), text, commit.base.split()[0].encode(), commit.commands)
    git(root, "fast-import", "--quiet", "--done", data=stream)
    return git(root, "rev-parse", _ref(branch)).decode().strip()


def tip_of(root: Path, branch: str) -> str | None:
    return git_or_none(root, "rev-parse", "--verify", "--quiet", _ref(branch))


def delete_branch(root: Path, branch: str, removal: str) -> bool:
    """Only while it ends in that removal's own commit and is checked out nowhere. True if it is gone."""
    if (tip := tip_of(root, branch)) is None:
        return True
    is_ours = f"\n{_TRAILER}: {removal}" in (git_or_none(root, "cat-file", "commit", tip) or "")
    return is_ours and git_or_none(root, "branch", "--delete", "--force", branch) is not None


def _ref(branch: str) -> str:
    return f"refs/heads/{branch}"
