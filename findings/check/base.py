"""The revision that a change is judged against, read from git without a checkout."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...removal.disk.git import git, git_or_none

_ABSENT, _SUBMODULE = 0, 0o160000


class Base(NamedTuple):
    commit: str
    earlier: dict[str, tuple[int, bytes] | None]  # The mode and bytes that each changed path had; None if it is new.
    deleted: list[str]  # Moved files too.
    moves: dict[str, str]


def read_base(root: Path, revision: str) -> Base:
    """Compares the working tree with the commit where its branch left `revision`, as a pull request does."""
    named = git_or_none(root, "rev-parse", "--verify", "--quiet", "--end-of-options", f"{revision}^{{commit}}")
    if not named:
        message = f"{revision!r} is no commit of a git repository at {root}. A shallow clone may have to fetch it."
        raise ExciseError(Code.NOT_FOUND, message)
    commit = git_or_none(root, "merge-base", named, "HEAD") or named
    options = ("--raw", "-z", "--no-abbrev", "--relative", "--find-renames", "--no-ext-diff", "--no-textconv")
    fields = iter(_fields(git(root, "diff", *options, commit, "--")))
    base = Base(commit, dict.fromkeys(_fields(git(root, "ls-files", "-z", "--others", "--exclude-standard"))), [], {})
    blobs: dict[str, tuple[int, str]] = {}
    for header in fields:
        (mode, _, blob, _, status), path = header.lstrip(":").split(), next(fields)
        if status.startswith("R"):
            base.moves[path] = next(fields)
            base.earlier[base.moves[path]] = None
        if int(mode, 8) == _ABSENT:
            base.earlier[path] = None
        elif int(mode, 8) != _SUBMODULE:
            blobs[path] = int(mode, 8), blob
            if status[0] in "DR" and not os.path.lexists(root / path):
                base.deleted.append(path)
    contents = _contents(root, [blob for _, blob in blobs.values()])
    base.earlier.update({path: (mode, data) for (path, (mode, _)), data in zip(blobs.items(), contents, strict=True)})
    return base


def file_at(root: Path, commit: str, path: str) -> bytes | None:
    """A link inside the repository is followed."""
    prefix = git_or_none(root, "rev-parse", "--show-prefix") or ""
    printed = git(root, "cat-file", "--batch", "--follow-symlinks", data=os.fsencode(f"{commit}:{prefix}{path}\n"))
    header, _, rest = printed.partition(b"\n")
    return rest[:-1] if header.split()[1:2] == [b"blob"] else None


def _fields(printed: bytes) -> list[str]:
    return os.fsdecode(printed).split("\0")[:-1]


def _contents(root: Path, blobs: list[str]) -> Iterator[bytes]:
    printed, at = git(root, "cat-file", "--batch", data="".join(f"{blob}\n" for blob in blobs).encode()), 0
    for blob in blobs:
        start = printed.index(b"\n", at) + 1
        size = printed[at:start].split()[-1]
        if not size.isdigit():
            raise ExciseError(Code.UNAVAILABLE, f"This clone lacks the base's file {blob}. Fetch it without a filter.")
        at = start + int(size) + 1
        yield printed[start : at - 1]
