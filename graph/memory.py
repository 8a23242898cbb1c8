"""Keeps big loads from costing more time and memory than they must."""

import ctypes
import gc
import os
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


def release_memory() -> None:
    """After a big load, glibc would keep the freed arrays' hundreds of megabytes for itself."""
    if trim := os.name == "posix" and getattr(ctypes.CDLL(None), "malloc_trim", None):
        trim(0)
