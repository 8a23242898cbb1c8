"""Runs the operator's commands: hooks and checks. They come from the settings, never from a request or a repository."""

import os
import signal
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import orjson

from ..graph.model import Json, Node
from ..scan.secrets import mask_secrets

_OUTPUT_BYTES = 4000
_POLL_SECONDS = 0.2


class CommandResult(NamedTuple):
    ok: bool
    output: str  # How it ended and the last of what it printed, with secrets masked.
    seconds: float


def run_command(
    command: Sequence[str],
    *,
    timeout: float,
    cwd: Path | None = None,
    payload: Json | None = None,
    tick: Callable[[], object] = lambda: None,
) -> CommandResult:
    """`payload` arrives as JSON on standard input. `tick` is called while it runs, and ends it by raising."""
    # The command may run a repository's code, which must not learn the token or the database's password.
    environment = {name: value for name, value in os.environ.items() if not name.startswith(("EXCISE_", "GIT_"))}
    started = time.monotonic()
    with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as printed:
        given.write(b"" if payload is None else orjson.dumps(payload))
        given.seek(0)
        try:
            process = subprocess.Popen(
                command, stdin=given, stdout=printed, stderr=printed, cwd=cwd, env=environment, start_new_session=True
            )
        except OSError as error:
            return CommandResult(False, f"It could not be started: {error.strerror}.", 0)
        status = _wait(process, started + timeout, tick)
        size = printed.seek(0, os.SEEK_END)
        printed.seek(max(0, size - _OUTPUT_BYTES))
        # A line that was cut may have lost the word that marks its secret.
        lines = printed.read().decode(errors="replace").replace("\0", "").splitlines()[size > _OUTPUT_BYTES :]
    ending = f"It was stopped after {timeout:g} seconds." if status is None else f"It ended with status {status}."
    output = "\n".join([ending, *(mask_secrets("", line) for line in lines)])
    return CommandResult(status == 0, output, time.monotonic() - started)


def _wait(process: "subprocess.Popen[bytes]", deadline: float, tick: Callable[[], object]) -> int | None:
    try:
        while (left := deadline - time.monotonic()) > 0:
            with suppress(subprocess.TimeoutExpired):
                return process.wait(min(left, _POLL_SECONDS))
            tick()
        return None
    finally:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


def hook_payload(hook: str, workspace: str, removal: str, nodes: Iterable[Node]) -> Json:
    fields = ("id", "kind", "subkind", "name", "repository", "path")
    described = [{field: getattr(node, field) for field in fields} for node in nodes]
    return {"hook": hook, "workspace": workspace, "removal": removal, "nodes": described}
