"""Changes as the unified diff that `git apply` accepts."""

import base64
import difflib
import hashlib
import os
import re
import zlib
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from ...scan.secrets import is_secret_file
from .changes import Entry, FileChange, by_repository

_CONTEXT = 3
_LINE = re.compile(rb"[^\n]*\n|[^\n]+")
_NEEDS_QUOTING = re.compile(rb'[^ -~]|["\\]')
_BINARY_LINE_LENGTHS = " ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"


class Hunk(NamedTuple):
    """`lines` take the place of the old ones from `start` up to `stop`."""

    start: int
    stop: int
    lines: Sequence[bytes]


def lines_of(data: bytes) -> list[bytes]:
    """With their ends. As in git, only a line feed ends one."""
    return _LINE.findall(data)


def hunks_between(old: Sequence[bytes], new: Sequence[bytes]) -> list[Hunk]:
    # The matcher is slow on long files, and most edits leave both ends as they were.
    most = min(len(old), len(new))
    head = next((n for n in range(most) if old[n] != new[n]), most)
    tail = next((n for n in range(most - head) if old[-1 - n] != new[-1 - n]), most - head)
    matcher = difflib.SequenceMatcher(None, old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        Hunk(head + start, head + stop, new[head + new_start : head + new_stop])
        for tag, start, stop, new_start, new_stop in matcher.get_opcodes()
        if tag != "equal"
    ]


def diffs_of(changes: Iterable[FileChange]) -> dict[str, str]:
    """By repository."""
    patches = {repository: "".join(map(patch_of, group)) for repository, group in by_repository(changes).items()}
    return {repository: patch for repository, patch in sorted(patches.items()) if patch}


def patch_of(change: FileChange) -> str:
    """Empty for a folder. A secret file goes as a binary one, whose deletion shows only its hash."""
    if change.is_folder:
        return ""
    before, after = change.before, change.after
    old_name, new_name = quoted(f"a/{change.path}"), quoted(f"b/{change.path}")
    patch = f"diff --git {old_name} {new_name}\n"
    index = f"index {blob_id(before)}..{blob_id(after)}"
    if before and after:
        patch += f"{index} {git_mode(before)}\n"
    elif entry := before or after:
        patch += f"{'deleted' if before else 'new'} file mode {git_mode(entry)}\n{index}\n"
    old, new = (entry.data if entry else b"" for entry in (before, after))
    if old == new:
        return patch
    if change.private or is_secret_file(change.path) or not (_is_text(old) and _is_text(new)):
        return patch + _binary_patch(new)
    end = "\t\n" if " " in change.path else "\n"
    patch += f"--- {old_name}{end}" if before else "--- /dev/null\n"
    patch += f"+++ {new_name}{end}" if after else "+++ /dev/null\n"
    return patch + b"".join(_text_patch(lines_of(old), lines_of(new))).decode()


def quoted(path: str) -> str:
    raw = os.fsencode(path)
    escaped = _NEEDS_QUOTING.sub(lambda match: b"\\%03o" % match[0][0], raw)
    return path if escaped == raw else f'"{escaped.decode()}"'


def blob_id(entry: Entry | None, algorithm: str = "sha1") -> str:
    if entry is None:
        return "0" * 40
    return hashlib.new(algorithm, b"blob %d\0%b" % (len(entry.data), entry.data), usedforsecurity=False).hexdigest()


def git_mode(entry: Entry) -> str:
    if entry.is_link:
        return "120000"
    return "100755" if entry.mode & 0o100 else "100644"


def _is_text(data: bytes) -> bool:
    try:
        return "\0" not in data.decode()
    except UnicodeDecodeError:
        return False


def _binary_patch(new: bytes) -> str:
    packed = zlib.compress(new)
    pieces = (packed[start : start + 52] for start in range(0, len(packed), 52))
    body = "".join(f"{_BINARY_LINE_LENGTHS[len(p)]}{base64.b85encode(p, pad=True).decode()}\n" for p in pieces)
    return f"GIT binary patch\nliteral {len(new)}\n{body}\n"


def _text_patch(old: list[bytes], new: list[bytes]) -> Iterator[bytes]:
    groups: list[list[Hunk]] = []
    for hunk in hunks_between(old, new):
        if not groups or hunk.start - groups[-1][-1].stop > 2 * _CONTEXT:
            groups.append([])
        groups[-1].append(hunk)
    shift = 0
    for group in groups:
        first, last = max(0, group[0].start - _CONTEXT), min(len(old), group[-1].stop + _CONTEXT)
        growth = sum(len(hunk.lines) - (hunk.stop - hunk.start) for hunk in group)
        yield b"@@ -%b +%b @@\n" % (_span(first, last - first), _span(first + shift, last - first + growth))
        shift += growth
        for hunk in group:
            yield from _marked(b" ", old[first : hunk.start])
            yield from _marked(b"-", old[hunk.start : hunk.stop])
            yield from _marked(b"+", hunk.lines)
            first = hunk.stop
        yield from _marked(b" ", old[first:last])


def _span(start: int, length: int) -> bytes:
    return b"%d,%d" % (start + bool(length), length)


def _marked(mark: bytes, lines: Sequence[bytes]) -> Iterator[bytes]:
    for line in lines:
        yield mark + line if line.endswith(b"\n") else mark + line + b"\n\\ No newline at end of file\n"
