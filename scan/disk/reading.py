"""One file's bytes to everything that can be known without looking at another file."""

import hashlib
import logging
import os
import re
import stat
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ...graph.model import FileRole, NodeKind
from ..config import ScanConfig
from ..facts import By, Component, Mention, SourceFile
from ..forms import Form
from ..readers import all_readers
from ..resolve.roles import role_of
from ..syntax.path_words import PathWord, path_words
from ..text import decode, is_binary, printable
from .listing import is_read_by_hosts

MAX_TEXT_BYTES = 16 * 2**20
_UNMARKED_UTF16 = re.compile(rb"(?:[\t\n\r -~]\0){8}|(?:\0[\t\n\r -~]){8}")
_NOT_UTF8 = re.compile("[\udc80-\udcff]")

log = logging.getLogger(__name__)


@dataclass(slots=True, eq=False)
class ReadFile:
    source: SourceFile  # Its text is empty for a link, a binary file and a gap.
    digest: str | None
    role: FileRole  # Going by its path and text alone.
    gap: str | None = None
    components: list[Component] = field(default_factory=list)
    mentions: list[tuple[str, Mention]] = field(default_factory=list)  # Each with the name of its reader.
    shared: dict[str, Any] = field(default_factory=dict)
    words: list[PathWord] = field(default_factory=list)

    def defines_the_same_as(self, other: "ReadFile") -> bool:
        return (self.components, self.shared, self.role) == (other.components, other.shared, other.role)


def read_file(
    root: Path, path: str, mode: int, config: ScanConfig, earlier: Sequence[ReadFile], given: bytes | None = None
) -> ReadFile:
    """Gives one of `earlier` if its content is the same. `given` stands in for the disk. Never follows a link."""
    try:
        if stat.S_ISLNK(mode):
            # Not Path.readlink, which would tidy the spelling.
            written = os.readlink(f"{root}/{path}") if given is None else os.fsdecode(given)  # noqa: PTH115
            fresh = _read_link(root, path, written, config)
            return next((file for file in earlier if (file.digest, file.shared) == (fresh.digest, fresh.shared)), fresh)
        data, digest = _content(f"{root}/{path}") if given is None else (given, hashlib.sha256(given).hexdigest())
    except OSError as error:
        return _without_text(path, config, None, f"it cannot be read: {error.strerror}")
    same = next((file for file in earlier if file.digest == digest and "link" not in file.shared), None)
    return same or _read_data(path, data, digest, config)


def _read_data(path: str, data: bytes, digest: str, config: ScanConfig) -> ReadFile:
    if is_binary(data) and not _has_stray_zero(data):
        unmarked = _UNMARKED_UTF16.match(data)
        return _without_text(
            path, config, digest, "it seems to be UTF-16 with no byte-order mark" if unmarked else None
        )
    if len(data) > MAX_TEXT_BYTES:
        return _without_text(path, config, digest, f"it is text of more than {MAX_TEXT_BYTES // 2**20} MB")
    try:
        text = decode(data).text
    except UnicodeDecodeError as error:
        return _without_text(path, config, digest, f"it is marked as {error.encoding}, but is not: {error.reason}")
    # One character for one, so that offsets hold, because parsers refuse lone surrogates.
    return _read_text(SourceFile(path, text if text.isascii() else _NOT_UTF8.sub("\ufffd", text), config), digest)


def _content(file: str) -> tuple[bytes, str]:
    """At most one byte past the limit, and the digest of the whole."""
    flags = os.O_RDONLY | getattr(os, "O_NOFOLLOW", 0) | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
    with os.fdopen(os.open(file, flags), "rb") as stream:
        data = stream.read(min(os.fstat(stream.fileno()).st_size, MAX_TEXT_BYTES) + 1)
        digest = hashlib.sha256(data)
        while len(data) > MAX_TEXT_BYTES and (more := stream.read(2**20)):
            digest.update(more)
    return data, digest.hexdigest()


def _has_stray_zero(data: bytes) -> bool:
    """Source code may hold a zero byte in a string. It is still text if nothing else in it says otherwise."""
    head = data[:8000]
    return head.count(0) <= 2 + len(head) // 100 and not re.search(rb"[\x01-\x08\x0e-\x1a]", head)


def _without_text(path: str, config: ScanConfig, digest: str | None, gap: str | None) -> ReadFile:
    source = SourceFile(path, "", config)
    return ReadFile(source, digest, role_of(source), gap)


def _read_link(root: Path, path: str, written: str, config: ScanConfig) -> ReadFile:
    file = _without_text(path, config, hashlib.sha256(os.fsencode(written)).hexdigest(), None)
    if file.role is FileRole.DOCS:
        file.role = FileRole.LIVE  # Wherever it lies, a link is nothing without its target.
    target = Path(os.path.normpath((root / path).parent / written))
    file.components.append(Component(NodeKind.FILE, "symlink", file.source.name, searched=False))
    file.shared["link"] = printable(target.relative_to(root).as_posix()) if target.is_relative_to(root) else None
    if file.shared["link"] is None and is_read_by_hosts(path):
        file.gap = "a host reads it, and it links out of the repository; list it under `ignore` to go on without it"
    file.mentions.append(("", Mention(0, printable(written), Form.SYMLINK, By.PATH, required=True)))
    return file


def _read_text(source: SourceFile, digest: str) -> ReadFile:
    file = ReadFile(source, digest, role_of(source), words=path_words(source.text, source.is_code))
    for reader in all_readers():
        try:
            if not reader.wants(source):
                continue
            facts = reader.read(source)
        except Exception:  # A reader's failure must not hide the file: the plain search still covers it.
            log.debug("The %s reader failed on %s", reader.name, source.path, exc_info=True)
            continue
        file.components += facts.components
        file.mentions += [(reader.name, mention) for mention in facts.mentions]
        file.shared.update(facts.shared)
        file.gap = file.gap or "; ".join(facts.problems) or None
    vars(source).pop("data", None)
    return file
