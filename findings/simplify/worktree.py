"""The worktree in which simplify works. Each state of it is a git tree object: nothing is ever committed."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from pathlib import Path
from typing import NamedTuple

import orjson

from ...graph.errors import Code, ExciseError
from ...removal.disk.changes import read_entry
from ...removal.disk.git import git, git_or_none, head_of
from ...removal.disk.writing import private_folder

_SEAL = "seal.json"
_DIFF = ("--no-ext-diff", "--no-textconv", "--no-color", "--no-renames", "--src-prefix=a/", "--dst-prefix=b/")


class Worktree(NamedTuple):
    folder: Path  # Holds the checkout, the reports and the seal.
    top: Path
    root: Path  # Below `top`, if the repository is a folder of a larger one.

    def save(self) -> str:
        git(self.top, "add", "--all")
        return git(self.top, "write-tree").decode().strip()

    def reset(self, tree: str) -> None:
        git(self.top, "read-tree", "--reset", "-u", tree)
        git(self.top, "clean", "-fdq")

    def patch(self, before: str, after: str) -> bytes:
        return git(self.top, "diff-tree", "-p", "--binary", *_DIFF, before, after)

    def changed(self, before: str, after: str) -> list[str]:
        """From `root`, so a path outside it starts with "../"."""
        printed = git(self.top, "diff-tree", "-r", "-z", "--name-only", "--no-renames", before, after)
        return [os.path.relpath(self.top / path, self.root) for path in os.fsdecode(printed).split("\0")[:-1]]

    def put_back(self, tree: str, paths: list[str]) -> None:
        listed = b"".join(os.fsencode(f":(literal){path}\0") for path in paths)
        git(
            self.root,
            "restore",
            f"--source={tree}",
            "-SW",
            "--pathspec-from-file=-",
            "--pathspec-file-nul",
            data=listed,
        )


def add_worktree(root: Path, home: Path, now: datetime) -> Worktree:
    top = git_or_none(root, "rev-parse", "--show-toplevel")
    if not top or not head_of(root):
        raise ExciseError(Code.INVALID_INPUT, f"{root} is in no git repository with a commit, which a worktree needs.")
    main = Path(top).resolve()
    if home.resolve().is_relative_to(main):
        raise ExciseError(Code.INVALID_INPUT, f"EXCISE_HOME is inside {main}, where simplify must write nothing.")
    parent = private_folder(home.resolve(), "worktrees")
    folder = Path(tempfile.mkdtemp(prefix=f"{now:%Y%m%d-%H%M%S}-", dir=parent))
    # The same name gives nodes the same ids.
    checkout = folder / "tree" / main.name
    git(main, "worktree", "add", "--quiet", "--detach", str(checkout), "HEAD")
    worktree = Worktree(folder, checkout, checkout / root.relative_to(main))
    if (root / "node_modules").is_dir() and not os.path.lexists(checkout.parent / "node_modules"):
        (checkout.parent / "node_modules").symlink_to(root / "node_modules")  # Node looks in the folders above.
    if not worktree.root.is_dir():
        _discard(folder, checkout)
        raise ExciseError(Code.INVALID_INPUT, f"No file of {root} is committed.")
    return worktree


def seal(worktree: Worktree, now: datetime) -> None:
    """Notes how simplify left it, so that any later work of a person shows."""
    mark = {"at": now.isoformat(), "top": os.path.relpath(worktree.top, worktree.folder), "state": _state(worktree.top)}
    (worktree.folder / _SEAL).write_bytes(orjson.dumps(mark))


def prune_worktrees(home: Path, days: float, now: datetime) -> Iterator[str]:
    """Says what became of each one that is due."""
    for file in sorted(home.resolve().glob(f"worktrees/*/{_SEAL}")):
        try:
            mark = orjson.loads(file.read_bytes())
            top = file.parent / mark["top"]
            if now - datetime.fromisoformat(mark["at"]) < timedelta(days=days):
                continue
            if top.exists() and _state(top) != mark["state"]:
                yield f"Kept the old worktree {top}, since it has changed."
                continue
            _discard(file.parent, top)
            yield f"Pruned the old worktree {top}."
        except (ExciseError, OSError, ValueError, KeyError) as error:
            yield f"Kept {file.parent}, which could not be looked at: {error}"


def _state(top: Path) -> str:
    """Of the branch, the commits made there, the index and every file, ignored ones too."""
    digest = hashlib.sha256(ascii((head_of(top), git_or_none(top, "rev-list", "-g", "HEAD"))).encode())
    digest.update(git(top, "ls-files", "-z", "--stage"))
    for folder, folders, files in os.walk(top):
        folders.sort()
        for name in sorted(files + folders):
            path = os.path.relpath(Path(folder, name), top)
            entry = read_entry(top, path)
            digest.update(ascii((path, entry and (entry.mode, entry.digest))).encode())
    return digest.hexdigest()


def _discard(folder: Path, top: Path) -> None:
    if top.exists():
        git(top, "worktree", "remove", "--force", str(top))
    shutil.rmtree(folder)
