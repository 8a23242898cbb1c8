"""Works out which repository, and so which workspace, a command run in some folder is about."""

import hashlib
import os
import re
from collections.abc import Collection
from pathlib import Path

_ROOT_MARKS = (".git", "excise.toml")
# An unpacked release has no .git, but one of these.
_PROJECT_MARKS = ("package.json", "pyproject.toml", ".claude", ".claude-plugin", ".github", "AGENTS.md", "CLAUDE.md")


def workspace_of(root: Path) -> str:
    label = re.sub(r"[^A-Za-z0-9_]+", "-", root.name).strip("-")[:60] or "root"
    return f"{label}-{hashlib.sha256(os.fsencode(root)).hexdigest()[:8]}"


def find_root(folder: Path, workspaces: Collection[str]) -> Path | None:
    """The nearest folder, at or above this one, that was scanned before or is the top of a project."""
    folder = folder.resolve()
    above = [folder, *folder.parents]
    # A home folder often has .claude or .git, but nobody means it as their repository.
    marked = [path for path in above if path not in (Path.home(), Path(folder.anchor))]
    for path in above:
        if workspace_of(path) in workspaces or (path in marked and _has(path, _ROOT_MARKS)):
            return path
    return next((path for path in marked if _has(path, _PROJECT_MARKS)), None)


def _has(folder: Path, marks: Collection[str]) -> bool:
    return any(os.path.lexists(folder / mark) for mark in marks)
