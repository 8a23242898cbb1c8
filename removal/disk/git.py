"""Runs git so that nothing in the repository's own settings can make it run a program."""

import os
import subprocess
from pathlib import Path

from ...graph.errors import Code, ExciseError
from ...scan.secrets import mask_secrets

_SAFE_SETTINGS = {
    "core.hooksPath": os.devnull,
    "core.fsmonitor": "false",
    "commit.gpgSign": "false",
    "log.showSignature": "false",
    "protocol.allow": "never",  # A partial clone would fetch through a command of its choosing.
    "submodule.recurse": "false",
    "gc.auto": "0",
    "maintenance.auto": "false",
}
# These read no file of a working tree, so no filter can run and none has to be looked up.
_WITHOUT_FILTERS = frozenset({"rev-parse", "symbolic-ref", "check-ref-format", "ls-tree", "fast-import", "var"})
_KEPT_VARIABLES = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_GLOBAL", "GIT_CONFIG_NOSYSTEM")
_TIMEOUT = 600


def git(root: Path, *arguments: str, data: bytes | None = None) -> bytes:
    """What the command prints. Give `git diff` and `git log -p` --no-ext-diff and --no-textconv yourself."""
    done = _run(root, arguments, data, _settings(root, arguments[0]))
    if done.returncode:
        cause = mask_secrets("", " ".join(done.stderr.decode(errors="replace").split()))[:500]
        raise ExciseError(Code.UNAVAILABLE, f"git {arguments[0]} failed in {root}: {cause}")
    return done.stdout


def git_or_none(root: Path, *arguments: str) -> str | None:
    """For a question: the answer without its line break, or None if git has none or is not installed."""
    try:
        return os.fsdecode(git(root, *arguments)).removesuffix("\n")
    except ExciseError:
        return None


def head_of(root: Path) -> str | None:
    """The commit and the branch that are checked out, as in "1a2b... refs/heads/main"."""
    if not any(os.path.lexists(folder / ".git") for folder in (root, *root.parents)):
        return None
    answer = git_or_none(root, "rev-parse", "HEAD", "--symbolic-full-name", "HEAD")
    return answer and " ".join(answer.split())


def _settings(root: Path, command: str) -> dict[str, str]:
    settings = dict(_SAFE_SETTINGS)
    if command not in _WITHOUT_FILTERS:
        names = _run(root, ("config", "-z", "--name-only", "--get-regexp", r"^filter\."), None, settings).stdout
        for driver in {name.rpartition(".")[0] for name in os.fsdecode(names).split("\0") if name}:
            settings |= {f"{driver}.{key}": "" for key in ("clean", "smudge", "process")}
            settings[f"{driver}.required"] = "false"
    return settings


def _run(
    root: Path, arguments: tuple[str, ...], data: bytes | None, settings: dict[str, str]
) -> "subprocess.CompletedProcess[bytes]":
    # Inside a git hook the other GIT_ variables describe another repository.
    environment = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k.startswith(_KEPT_VARIABLES)}
    environment |= {"GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "GIT_CONFIG_COUNT": str(len(settings))}
    # Unlike -c, these take a name with "=" in it.
    for number, (name, value) in enumerate(settings.items()):
        environment |= {f"GIT_CONFIG_KEY_{number}": name, f"GIT_CONFIG_VALUE_{number}": value}
    command = ["git", *arguments]
    try:
        return subprocess.run(
            command, cwd=root, env=environment, input=data or b"", capture_output=True, timeout=_TIMEOUT, check=False
        )
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise ExciseError(Code.UNAVAILABLE, f"git {arguments[0]} cannot be run in {root}: {error}") from error
