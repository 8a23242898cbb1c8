"""Which files belong to a scan: those that git tracks or would track, and the agent hosts' own."""

import os
import stat
import subprocess
import time
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..config import ScanConfig, path_matcher

HOST_FOLDERS = frozenset(
    {".claude", ".claude-plugin", ".cursor", ".cursor-plugin", ".codex", ".codex-plugin", ".github", ".agents"}
    | {".gemini", ".windsurf", ".opencode", ".roo", ".kiro", ".augment", ".clinerules", "_bmad", ".bmad", ".bmad-core"}
)
_HOST_FILES = frozenset({"CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", ".mcp.json", ".cursorrules"})
NEVER_SCANNED = frozenset({".git", ".hg", ".svn"})
# Left out even where no .gitignore says so, unless git tracks them.
CACHES = frozenset({"node_modules", "__pycache__", ".venv", ".tox", ".mypy_cache", ".ruff_cache", ".pytest_cache"})

# Mode, size, times and inode. A file with the same stamp is taken to be unchanged.
Stamp = tuple[int, int, int, int, int]


@dataclass(slots=True)
class Listing:
    files: dict[str, Stamp] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)  # Reasons by path; "" is the root.
    started: int = field(default_factory=time.time_ns)
    # Asking git and reading ignore files costs more than the walk, so the answers are kept while `rules` stay the same.
    verdicts: dict[str, bool] = field(default_factory=dict)
    rules: dict[str, Stamp | None] = field(default_factory=dict)
    sparse: tuple[str, ...] = ()

    def vouches_for(self, path: str, stamp: Stamp) -> bool:
        return self.files.get(path) == stamp and self.is_settled(stamp)

    def is_settled(self, stamp: Stamp) -> bool:
        """False if the file changed so near the walk that a second write could leave the same stamp."""
        changed = max(stamp[2], stamp[3])
        tick = 2_000_000_000 if changed % 1_000_000_000 == 0 else 20_000_000
        return changed < self.started - tick


def list_files(root: Path, config: ScanConfig, skip: Collection[Path], previous: Listing | None = None) -> Listing:
    """`skip` holds folders that are not this repository's, such as another root or Excise's own data."""
    if previous is not None:
        listing = _Walk(root, config, skip, previous).run()
        if listing.rules == previous.rules and all(previous.is_settled(s) for s in listing.rules.values() if s):
            return listing
    return _Walk(root, config, skip, None).run()


def _stamp(status: os.stat_result) -> Stamp:
    return status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def _stamp_if_there(path: Path) -> Stamp | None:
    try:
        return _stamp(path.lstat())
    except OSError:
        return None


class _Walk:
    def __init__(self, root: Path, config: ScanConfig, skip: Collection[Path], previous: Listing | None) -> None:
        self.root = root
        self.ignored = path_matcher(config.ignore).match if config.ignore else None
        self.skip = {
            folder.relative_to(root).as_posix() for folder in map(Path.resolve, skip) if folder.is_relative_to(root)
        }
        self.previous = previous
        self.listing = Listing()
        self.git_folder = _git_folder(root)

    def run(self) -> Listing:
        listing = self.listing
        if self.git_folder:
            listing.rules = {name: _stamp_if_there(self.git_folder / name) for name in ("index", "info/exclude")}
        pending = [("", False)]
        while pending:
            folder, in_host = pending.pop()
            try:
                with os.scandir(f"{self.root}/{folder}") as found:
                    pending += self._take(folder, list(found), in_host)
            except OSError as error:
                listing.gaps[folder.rstrip("/")] = f"the folder cannot be read: {error.strerror}"
        listing.sparse = self.previous.sparse if self.previous else self.index[1]
        for path in listing.sparse:
            is_there = path in listing.files or (self.root / path / ".git").exists() or path in self.skip
            if not is_there and not (self.ignored and self.ignored(path)):
                listing.gaps[self._first_absent(path)] = "git tracks it, but it is not checked out"
        return listing

    def _first_absent(self, path: str) -> str:
        while "/" in path and not (self.root / path).parent.exists():
            path = path.rpartition("/")[0]
        return path

    def _take(self, folder: str, entries: list[os.DirEntry[str]], in_host: bool) -> list[tuple[str, bool]]:
        """Lists the files among `entries`, and gives the folders to go into."""
        listing, known, below = self.listing, self.previous.verdicts if self.previous else {}, []
        names = {entry.name for entry in entries}
        if ".gitignore" in names:
            listing.rules[folder + ".gitignore"] = _stamp_if_there(self.root / folder / ".gitignore")
        # A virtual environment, or a work tree that a host keeps in its folder, is a copy of other things.
        is_copy = bool(folder) and ("pyvenv.cfg" in names or (in_host and ".git" in names and "/worktrees/" in folder))
        for entry in entries:
            name, path = entry.name, folder + entry.name
            if name in NEVER_SCANNED or path in self.skip or (self.ignored and self.ignored(path)):
                continue
            is_host = in_host or name in HOST_FOLDERS or name in _HOST_FILES
            wanted = known.get(path)
            if wanted is None:
                wanted = self._is_wanted(path, is_copy or name in CACHES, is_host)
            listing.verdicts[path] = wanted
            if not wanted:
                continue
            if entry.is_dir(follow_symlinks=False):
                below.append((path + "/", is_host))
            else:
                self._take_file(path, entry)
        return below

    def _take_file(self, path: str, entry: os.DirEntry[str]) -> None:
        try:
            status = entry.stat(follow_symlinks=False)
        except FileNotFoundError:
            return
        except OSError as error:
            self.listing.gaps[path] = f"it cannot be read: {error.strerror}"
            return
        # Pipes, sockets and devices hold no text, and opening one may never return.
        if stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode):
            self.listing.files[path] = _stamp(status)

    def _is_wanted(self, path: str, is_cache: bool, is_host: bool) -> bool:
        if path in self.index[0]:
            return True
        return not is_cache and (is_host or not any(self.listing.rules.values()) or path in self.unignored)

    @cached_property
    def unignored(self) -> set[str]:
        import rignore

        walker = rignore.walk(
            self.root,
            ignore_hidden=False,
            read_ignore_files=False,
            read_parents_ignores=False,
            read_global_git_ignore=False,
            read_git_ignore=True,
            read_git_exclude=True,
            require_git=False,
            follow_links=False,
            should_exclude_entry=lambda path: path.name in NEVER_SCANNED or path.name in CACHES,
        )
        start, found = len(str(self.root).rstrip("/")) + 1, set()
        while True:
            try:
                found.add(str(next(walker))[start:].replace(os.sep, "/"))
            except StopIteration:
                return found
            except OSError:
                continue  # The main walk meets the same folder, and reports it.

    @cached_property
    def index(self) -> tuple[set[str], tuple[str, ...]]:
        """The tracked files with their folders, and those that may not be checked out: sparse ones and submodules."""
        tracked, sparse = set(), []
        for line in self._git_files():
            details, _, path = line.partition("\t")
            if details[0] == "S" or details[2:8] == "160000":
                sparse.append(path)
            while path and path not in tracked:
                tracked.add(path)
                path = path.rpartition("/")[0]
        return tracked, tuple(sparse)

    def _git_files(self) -> list[str]:
        if not self.git_folder:
            return []
        # The repository's own settings could name a file-system monitor, which git would run.
        command = ["git", "-c", "core.fsmonitor=false", "-c", "safe.directory=*", "ls-files", "-zts"]
        # Inside a git hook these variables describe another repository.
        environment = {name: value for name, value in os.environ.items() if not name.startswith("GIT_")}
        try:
            done = subprocess.run(command, cwd=self.root, env=environment, capture_output=True, check=True, timeout=60)
        except (OSError, subprocess.SubprocessError):
            self.listing.gaps[".git"] = "git cannot list the tracked files, so ignored ones among them are unread"
            self.listing.rules["failed"] = (0, 0, self.listing.started, 0, 0)  # So that the next walk asks again.
            return []
        return os.fsdecode(done.stdout).split("\0")[:-1]


def _git_folder(root: Path) -> Path | None:
    """Where the index of the checkout that holds `root` lies."""
    for folder in (root, *root.parents):
        marker = folder / ".git"
        try:
            if marker.is_file():
                marker = folder / os.fsdecode(marker.read_bytes()).removeprefix("gitdir:").strip()
            if (marker / "HEAD").is_file():
                return marker
        except (OSError, ValueError):
            return None
    return None


def is_read_by_hosts(path: str) -> bool:
    *folders, name = path.split("/")
    return name in _HOST_FILES or not HOST_FOLDERS.isdisjoint((*folders, name))
