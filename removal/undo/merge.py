"""A three-way merge. Unlike git's it takes changes to neighbouring lines, as when two rows of one table come back."""

import re
from collections.abc import Sequence

from ..disk.diff import Hunk, hunks_between, lines_of

_WORD = re.compile(rb'"[^"\s]*"|[\w\x80-\xff./:-]+|\r?\n|[ \t]+|.', re.DOTALL)
_JSON_TOKEN = re.compile(rb'(\s*)("(?:\\.|[^"\\])*"|[^\s",:\[\]{}]+|\S)')


def merge(base: bytes, ours: bytes, theirs: bytes, *, by_words: bool = False, is_lenient: bool = False) -> bytes | None:
    """None if both sides changed the same line, or with `by_words` the same word, in different ways.

    With `is_lenient` one side may add something in the midst of what the other deleted.
    """
    for old, new in ((b"\n", b"\r\n"), (b"\r\n", b"\n")):
        if _line_end(ours) == new and _line_end(base) == _line_end(theirs) == old:
            base, theirs = base.replace(old, new), theirs.replace(old, new)
    split = _WORD.findall if by_words else lines_of
    units = split(base)
    own = hunks_between(units, split(ours))
    others = [hunk for hunk in hunks_between(units, split(theirs)) if not any(_holds(mine, hunk) for mine in own)]
    merged: list[bytes] = []
    done, last = 0, None
    for hunk in sorted(others + own, key=lambda hunk: hunk[:2]):
        if hunk.start < done and not (is_lenient and hunk.start == hunk.stop and last and not last.lines):
            return None
        merged += (*units[done : hunk.start], *hunk.lines)
        done, last = max(done, hunk.stop), hunk
    merged += units[done:]
    if not by_words and not all(line.endswith(b"\n") for line in merged[:-1]):
        return None  # A last line without its break would run into the next.
    return b"".join(merged)


def with_commas_mended(data: bytes) -> bytes:
    """JSON with one comma between each two items and none elsewhere, however a merge has left them."""
    mended, is_after_value = [], False
    for space, token in _JSON_TOKEN.findall(data):
        if token != b",":
            mended += (b"," * (is_after_value and token not in (b":", b"]", b"}")), space, token)
            is_after_value = token not in (b":", b"[", b"{")
    return b"".join(mended) + data[len(data.rstrip()) :]


def _line_end(data: bytes) -> bytes | None:
    """The one that all of its lines have."""
    feeds, pairs = data.count(b"\n"), data.count(b"\r\n")
    return {feeds: b"\r\n", 0: b"\n"}.get(pairs) if feeds else None


def _holds(mine: Hunk, other: Hunk) -> bool:
    """Somebody has already made the other side's change by hand, alone or as part of a larger one."""
    if not other.lines:
        return mine == other or (not mine.lines and mine.start <= other.start and other.stop <= mine.stop)
    return mine.start <= other.start and other.stop <= mine.stop and _contains(mine.lines, other.lines)


def _contains(whole: Sequence[bytes], part: Sequence[bytes]) -> bool:
    return any(whole[start : start + len(part)] == part for start in range(len(whole) - len(part) + 1))
