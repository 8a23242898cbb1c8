"""Keeps Python's cycle collector out of big loads."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def paused_gc() -> Iterator[None]:
    """Rows hold no cycles, yet the collector walks them again and again, which doubles the time to build a million.

    Only the caller that turned it off turns it on again, so it nests, and threads that overlap leave it on.
    """
    was_on = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_on:
            gc.enable()
