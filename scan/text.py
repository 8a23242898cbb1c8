"""Bytes to text and back. A reference's line, column and token index the text that `decode` gives."""

import codecs
from typing import NamedTuple

# UTF-32 comes first, because its little-endian mark starts with UTF-16's.
_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    (b"", "utf-8"),
)


class Decoded(NamedTuple):
    """Line endings are as in the file, and `encode(text)` gives back every byte, also those that are not UTF-8."""

    text: str
    encoding: str = "utf-8"
    mark: bytes = b""  # The byte-order mark, which is not part of `text`.

    def encode(self, text: str) -> bytes:
        return self.mark + text.encode(self.encoding, "surrogateescape")


def decode(data: bytes) -> Decoded:
    """Raises UnicodeDecodeError only for a file that is marked as UTF-16 or UTF-32 and is not."""
    mark, encoding = next(pair for pair in _MARKS if data.startswith(pair[0]))
    errors = "surrogateescape" if encoding == "utf-8" else "strict"
    return Decoded(data[len(mark) :].decode(encoding, errors), encoding, mark)


def is_binary(data: bytes) -> bool:
    """Git's test, except that the zero bytes of a file marked as UTF-16 or UTF-32 do not count."""
    return b"\0" in data[:8000] and not data.startswith(tuple(mark for mark, _ in _MARKS[:4]))


def printable(text: str) -> str:
    """Text that can be stored and shown: each byte that was not UTF-8 becomes U+FFFD."""
    return text if text.isascii() else text.encode("utf-8", "surrogateescape").decode("utf-8", "replace")


def offset_of(text: str, line: int, column: int) -> int:
    """Where a reference starts in `text`. Raises ValueError if the text has fewer lines."""
    start = 0
    for _ in range(line - 1):
        start = text.index("\n", start) + 1
    return start + column
