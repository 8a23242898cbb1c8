"""One lock for each real root. It covers scans, removals, restores and recovery."""

import hashlib
import os
from collections.abc import Generator, Iterable
from contextlib import ExitStack, contextmanager
from functools import cache
from pathlib import Path
from threading import Lock

from filelock import FileLock, Timeout

from ..graph.errors import Code, ExciseError

_creating = Lock()


@cache
def _lock(file: Path) -> FileLock:
    # A FileLock counts its holds for each thread, so sharing one object is what makes it re-entrant.
    return FileLock(file, mode=0o600)


@contextmanager
def root_locks(home: Path, roots: Iterable[Path], timeout: float = 600) -> Generator[None]:
    """Excludes other threads and processes; the thread that holds a root may take it again.

    Raises CONFLICT after `timeout` seconds. Roots are taken in one order, so two callers cannot wait for each other.
    """
    home.mkdir(mode=0o700, parents=True, exist_ok=True)
    folder = home.resolve() / "locks"
    folder.mkdir(mode=0o700, exist_ok=True)
    with ExitStack() as held:
        for root in sorted({root.resolve() for root in roots}):
            with _creating:
                lock = _lock(folder / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:32]}.lock")
            try:
                held.enter_context(lock.acquire(timeout=timeout, poll_interval=0.01))
            except Timeout:
                raise ExciseError(Code.CONFLICT, f"Another scan, removal or restore is at work in {root}.") from None
        yield
