"""A reference's place in a text, and the splices that clean it up. Offsets count characters."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from .actions import CleanupAction, Request, plain_name

Span = tuple[int, int]


class Splice(NamedTuple):
    start: int
    end: int
    text: str = ""


class Edit(NamedTuple):
    action: CleanupAction
    splices: Sequence[Splice] = ()
    reason: str | None = None
    warnings: Sequence[str] = ()
    # When a whole entry goes: what its neighbours say in the token's place. A redirect must not repeat one of them.
    peers: Sequence[str] = ()
    # The text that the edit was worked out from, beyond its own lines. It is planned again if that changes first.
    context: Span | None = None
    bars_redirect: bool = False  # A MANUAL whose reason holds for a redirect too.

    def shifted(self, offset: int) -> "Edit":
        splices = [Splice(start + offset, end + offset, text) for start, end, text in self.splices]
        context = self.context and (self.context[0] + offset, self.context[1] + offset)
        return self._replace(splices=splices, context=context)

    def warning(self, *warnings: str) -> "Edit":
        return self._replace(warnings=[*self.warnings, *warnings])


class Site(NamedTuple):
    text: str  # The file, or the part of it that is in one language.
    start: int
    end: int
    request: Request
    action: CleanupAction  # STUB, COMMENT_OUT or REMOVE, but for code, which also spells its own redirects.
    in_prompt: bool = False  # A model reads this text, comments and all.

    @property
    def token(self) -> str:
        return self.text[self.start : self.end]

    @property
    def form(self) -> str:
        return self.request.reference.form

    @property
    def name(self) -> str:
        return plain_name(self.request.target)

    @property
    def wants_peers(self) -> bool:
        return self.request.action is CleanupAction.REDIRECT

    @property
    def line(self) -> Span:
        return line_start(self.text, self.start), line_end(self.text, self.end)

    def within(self, start: int, end: int) -> "Site":
        """The site in a slice of its text. Shift the resulting edit by `start`."""
        return self._replace(text=self.text[start:end], start=self.start - start, end=self.end - start)


def manual(reason: str) -> Edit:
    return Edit(CleanupAction.MANUAL, reason=reason)


def removal(*splices: Splice) -> Edit:
    return Edit(CleanupAction.REMOVE, splices)


def apply_splices(text: str, splices: Iterable[Splice]) -> str:
    pieces, position = [], 0
    for start, end, new in sorted(splices):
        pieces += text[position:start], new
        position = end
    return "".join(pieces) + text[position:]


def line_start(text: str, offset: int) -> int:
    return text.rfind("\n", 0, offset) + 1


def line_end(text: str, offset: int) -> int:
    """Where the line's text ends, before its line ending."""
    end = text.find("\n", offset)
    if end < 0:
        return len(text)
    return end - 1 if end > offset and text[end - 1] == "\r" else end


def next_line(text: str, offset: int) -> int:
    return text.find("\n", offset) + 1 or len(text)


def line_before(text: str, offset: int) -> str:
    start = line_start(text, offset)
    return text[line_start(text, start - 1) : start].rstrip() if start else ""


def line_after(text: str, offset: int) -> str:
    start = next_line(text, offset)
    return text[start : line_end(text, start)].rstrip()


def newline_at(text: str, offset: int) -> str:
    end = text.find("\n", offset)
    end = text.rfind("\n") if end < 0 else end
    return "\r\n" if end > 0 and text[end - 1] == "\r" else "\n"


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def indent_at(text: str, offset: int) -> str:
    return indent_of(text[line_start(text, offset) : line_end(text, offset)])


def has_own_lines(text: str, start: int, end: int, trailer: str = r"\s*") -> bool:
    """Whether only space stands before the span on its first line, and only `trailer` after it on its last."""
    before, after = text[line_start(text, start) : start], text[end : line_end(text, end)]
    return not before.strip() and re.fullmatch(trailer, after) is not None


def cut_lines(text: str, start: int, end: int) -> Splice:
    """Deletes the lines that a span touches, and one blank line where two would meet."""
    first, last = line_start(text, start), next_line(text, end)
    blank_before = first > 0 and not line_before(text, start)
    blank_after = not line_after(text, end)
    if blank_before and blank_after:
        first = line_start(text, first - 1)
    elif first == 0 and blank_after:
        last = next_line(text, last)
    if first and last == len(text) and not text.endswith("\n"):
        first = line_end(text, line_start(text, first - 1))  # The file still ends without a line ending.
    return Splice(first, last)


def cut_span(text: str, start: int, end: int) -> Splice:
    """Deletes a span with the space before it, or with its lines if it has them to itself."""
    if has_own_lines(text, start, end):
        return cut_lines(text, start, end)
    before = text[line_start(text, start) : start]
    if before.strip():
        return Splice(start - len(before) + len(before.rstrip()), end)
    return Splice(start, end + len(indent_of(text[end : line_end(text, end)])))


def comment_lines(site: Site, start: int, end: int, mark: str = "#") -> Splice:
    """Comments out the lines that a span touches, under a warning."""
    text = site.text
    first, last, indent = line_start(text, start), line_end(text, end), indent_at(text, start)
    warning = f"{indent}{mark} WARNING: {site.name} was removed, so this is disabled.{newline_at(text, start)}"
    lines = text[first:last].split("\n")
    commented = (f"{indent}{mark} {line.removeprefix(indent)}" if line.strip() else line for line in lines)
    return Splice(first, last, warning + "\n".join(commented))


def replace_lines(text: str, start: int, end: int, lines: Sequence[str]) -> Splice:
    """Puts `lines` in a span's place, indented like its first line."""
    newline, indent = newline_at(text, start), indent_at(text, start)
    rest = (f"{newline}{indent}{line}" if line else newline for line in lines[1:])
    return Splice(start, end, lines[0] + "".join(rest))
