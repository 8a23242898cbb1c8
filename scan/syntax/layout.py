"""What surrounds an offset in a file: its line, field, fence and heading. Each part is worked out when first needed."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from .fields import Field, csv_fields, json_fields, toml_fields, yaml_fields

MARKDOWN = frozenset({".md", ".mdc", ".mdx", ".markdown"})
_PARSERS = {
    ".yaml": yaml_fields,
    ".yml": yaml_fields,
    ".json": json_fields,
    ".jsonc": json_fields,
    ".toml": toml_fields,
    ".csv": csv_fields,
    ".tsv": csv_fields,
}
DATA = frozenset(_PARSERS)
# Larger files are searched as plain text.
MAX_PARSED_CHARACTERS = 2_000_000

_FRONTMATTER = re.compile(r"\s*---[ \t]*(?:\r\n?+|\n)(.*?)(?<=[\r\n])---[ \t]*(?:\r|$)", re.DOTALL | re.MULTILINE)
_BLOCK_LINE = re.compile(r"^(?:[ \t]*+(`{3,}+|~{3,}+)[ \t]*+([^\s`]*+)[^`\n]*+$|(#{1,6})[ \t]+(.*))", re.MULTILINE)
_TABLE_HEADER = re.compile(r"^[ \t]*+(\|.*)\n[ \t]*+\|[ :]*+-", re.MULTILINE)


class Fence(NamedTuple):
    start: int  # Of its content.
    end: int
    language: str


class Layout:
    def __init__(self, text: str, suffix: str) -> None:
        self.text = text
        self.suffix = suffix
        self._fenced: dict[Fence, list[Field]] = {}

    @cached_property
    def frontmatter(self) -> tuple[int, int] | None:
        found = _FRONTMATTER.match(self.text) if self.suffix in MARKDOWN else None
        return found.span(1) if found else None

    @cached_property
    def fields(self) -> list[Field]:
        """Of a data file, or of a Markdown file's frontmatter; in the order of the text."""
        if self.frontmatter:
            return self._parse(".yaml", *self.frontmatter)
        return self._parse(self.suffix, 0, len(self.text))

    def fenced_fields(self, fence: Fence) -> list[Field]:
        if fence not in self._fenced:
            self._fenced[fence] = self._parse(f".{fence.language}", fence.start, fence.end)
        return self._fenced[fence]

    def _parse(self, suffix: str, start: int, end: int) -> list[Field]:
        parser = _PARSERS.get(suffix)
        return parser(self.text, start, end) if parser and end - start <= MAX_PARSED_CHARACTERS else []

    def value(self, *keys: str) -> str:
        """The scalar at these keys, or ""."""
        return value_at(self.fields, *keys)

    @cached_property
    def _blocks(self) -> tuple[list[Fence], list[tuple[int, str]]]:
        fences: list[Fence] = []
        headings: list[tuple[int, str]] = []
        if self.suffix not in MARKDOWN:
            return fences, headings
        opening, above = None, [""] * 6
        for line in _BLOCK_LINE.finditer(self.text, self.frontmatter[1] if self.frontmatter else 0):
            if opening:
                if line[1] and line[1].startswith(opening[1]) and not line[2]:
                    fences.append(Fence(opening.end() + 1, line.start(), opening[2].lower()))
                    opening = None
            elif line[1]:
                opening = line
            else:
                above[len(line[3]) - 1 :] = [line[4].strip()[:200], *[""] * (6 - len(line[3]))]
                headings.append((line.start(), "\n".join(filter(None, reversed(above[1:]))) or above[0]))
        if opening:
            fences.append(Fence(opening.end() + 1, len(self.text), opening[2].lower()))
        return fences, headings

    @property
    def fences(self) -> list[Fence]:
        return self._blocks[0]

    def fence_at(self, offset: int) -> Fence | None:
        at = bisect_right(self.fences, offset, key=lambda fence: fence.start)
        return self.fences[at - 1] if at and offset < self.fences[at - 1].end else None

    def headings_at(self, offset: int) -> str:
        """The headings of the sections that hold it, a line each, innermost first. The title counts only when alone."""
        headings = self._blocks[1]
        at = bisect_right(headings, offset, key=lambda heading: heading[0])
        return headings[at - 1][1] if at else ""

    @cached_property
    def _table_headers(self) -> list[re.Match[str]]:
        return list(_TABLE_HEADER.finditer(self.text))

    def table_header_at(self, offset: int) -> list[str]:
        """The head of the last Markdown table that starts before it, split at its bars."""
        at = bisect_right(self._table_headers, offset, key=lambda header: header.end())
        return self._table_headers[at - 1][1].split("|") if at else []

    def field_at(self, offset: int) -> Field | None:
        fence = self.fence_at(offset)
        fields = self.fenced_fields(fence) if fence else self.fields
        at = bisect_right(fields, offset, key=lambda found: found.start)
        return fields[at - 1] if at and offset < fields[at - 1].end else None

    @cached_property
    def _line_starts(self) -> list[int]:
        return [0, *(found.end() for found in re.finditer("\n", self.text))]

    def line_at(self, offset: int) -> tuple[int, int, int]:
        """Its number, start and end."""
        starts = self._line_starts
        number = bisect_right(starts, offset)
        return number, starts[number - 1], starts[number] - 1 if number < len(starts) else len(self.text)

    def lines_of(self, start: int, end: int) -> tuple[int, int]:
        """The first and last line of a span, without the blank lines and comments that trail it."""
        body = self.text[start:end].rstrip()
        while "\n" in body and body[body.rfind("\n") :].lstrip().startswith("#"):
            body = body[: body.rfind("\n")].rstrip()
        return self.line_at(start)[0], self.line_at(start + max(len(body) - 1, 0))[0]


def value_at(fields: list[Field], *keys: str) -> str:
    return next((found.value.strip() for found in fields if found.keys == keys and not found.is_key), "")
