"""Markdown blocks. Each escapes all the text that it is given, so no caller can forget to."""

import re
from collections.abc import Iterable, Sequence
from datetime import date
from enum import Enum

# What could start markup, a link or a formula. "_" inside a word and "&" before a space cannot.
_MARKUP = re.compile(r"[\\`*\[\]<>|~$]|&(?! )|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|#(?= *$)", re.IGNORECASE)
_BLOCK_START = re.compile(r"^(\d*)([-+#=]|(?<=\d)[.)](?= |$))")
# Control characters, and those that turn the direction of the text round.
_UNSEEN = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def words(value: object) -> str:
    """None is a fact that nobody supplied."""
    match value:
        case None:
            return "unknown"
        case Enum():
            return str(value.value).replace("_", " ").lower()
        case date():
            return f"{value:%Y-%m-%d}"
        case int() | float():
            return f"{value:,.2f}".rstrip("0").rstrip(".")
        case list():
            return ", ".join(map(words, value)) or "none"
    return str(value)


def text(value: object) -> str:
    line = _UNSEEN.sub("\ufffd", " ".join(words(value).split()))
    return _MARKUP.sub(r"\\\g<0>", line)


def paragraph(value: object, label: str = "") -> str:
    return f"**{text(label)}** {text(value)}" if label else _BLOCK_START.sub(r"\1\\\2", text(value))


def heading(level: int, value: object) -> str:
    return f"{'#' * level} {text(value)}"


def bullets(items: Iterable[object], *, numbered: bool = False) -> str:
    return "\n".join(f"{f'{n}.' if numbered else '-'} {paragraph(item)}" for n, item in enumerate(items, 1))


def code(command: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", command))])
    return f"{fence}sh\n{_UNSEEN.sub(chr(0xFFFD), command)}\n{fence}"


def table(header: Sequence[str], rows: Sequence[Sequence[object]], total: int = 0) -> str:
    """Empty without rows. `total` is the length of the list that `rows` were cut from."""
    if not rows:
        return ""
    lines = [f"| {' | '.join(map(text, row))} |" for row in (header, *rows)]
    lines.insert(1, "|---" * len(header) + "|")
    return "\n".join(lines) + (f"\n\nAnd {total - len(rows):,} more." if total > len(rows) else "")
