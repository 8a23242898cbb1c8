"""What .gitignore files name. A missing module that git ignores is one that a build writes, so it is not broken."""

from ..config import path_matcher
from ..facts import Facts, Reader, SourceFile, Tree
from .folders import join, parent, upwards


def _read(file: SourceFile) -> Facts:
    lines = (line.strip() for line in file.text.splitlines())
    return Facts(shared={"git_ignores": [line for line in lines if line and not line.startswith("#")]})


def is_git_ignored(tree: Tree, *paths: str) -> bool:
    """Whether any of these paths, which lie in one folder, would be."""
    for folder in upwards(parent(paths[0])):
        patterns = tree.shared.get(join(folder, ".gitignore"), {}).get("git_ignores", ())
        if not patterns:
            continue
        ignored = path_matcher(pattern for pattern in patterns if not pattern.startswith("!"))
        kept = path_matcher(pattern[1:] for pattern in patterns if pattern.startswith("!"))
        inside = (path[len(folder) :].lstrip("/") for path in paths)
        if any(ignored.match(path) and not kept.match(path) for path in inside):
            return True
    return False


READER = Reader("gitignore", lambda file: file.name == ".gitignore", _read)
