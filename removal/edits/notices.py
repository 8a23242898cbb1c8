"""Deprecation notices in a component's own file and in its registry entry.

A notice goes where whoever invokes the component will see it: at the front of its description, and at the top of a
prompt. Adding one only inserts text of a fixed shape, so taking it out needs no record and survives other edits.
"""

import re
from collections.abc import Iterator
from datetime import date

from ...graph.model import Node
from ...scan.text import decode, is_binary, offset_of
from .actions import plain_name
from .formats.delimited import records_of, unquoted
from .formats.entries import Entry, entry_at
from .formats.tables import cells_of
from .parsing import delimiter_of, new_problem
from .splices import Splice, apply_splices, indent_of, line_end, line_start, newline_at, next_line
from .syntax import SCRIPT_LANGUAGES, blocks_of, language_of, parse, parts_of

_DESCRIPTIONS = ("description", "whenToUse", "summary", "role", "title")
# What stands before and after a notice that has a line to itself.
_LINES = {
    "markdown": ("> **", "**"),
    "text": ("", ""),
    "xml": ("<critical>", "</critical>"),
    "yaml": ("# ", ""),
    "toml": ("# ", ""),
    "shell": ('echo "', '" >&2'),
    "python": ('__import__("warnings").warn("', '", FutureWarning, stacklevel=2)'),
    **dict.fromkeys(SCRIPT_LANGUAGES, ('console.warn("', '");')),
}


def notice_message(deadline: date, replacement: Node | None) -> str:
    """It has no colon, comma or quote, so that it can stand in any value."""
    advice = f"; switch to {plain_name(replacement)}" if replacement else ""
    return f"will be removed on {deadline:%Y-%m-%d}{advice}"


def add_notice(path: str, data: bytes, node: Node, message: str, line: int | None = None) -> bytes:
    """Marks the node's own file, or with `line` the registry entry there. Unchanged if that has no place for one."""
    if is_binary(data):
        return data
    decoded = decode(data)
    text, language = decoded.text, language_of(path, decoded.text)
    notice = "(DEPRECATED {} {})".format(plain_name(node), re.sub(r"[^\w .;-]", "", message))
    line = line or (node.lines[0] if node.lines and node.path == path else None)
    if line is None:
        text = _without_notices(text, node)
        splices = [*_in_own_description(text, language, notice), *_on_own_line(text, language, notice)]
    elif line > text.count("\n") + 1:
        return data
    else:
        splices = list(_in_entry(text, language, offset_of(text, line, 0), notice))
    safe = [splice for splice in splices if not new_problem(path, text, apply_splices(text, [splice]))]
    return decoded.encode(apply_splices(text, safe))


def remove_notice(path: str, data: bytes, node: Node) -> bytes:
    if is_binary(data):
        return data
    decoded = decode(data)
    return decoded.encode(_without_notices(decoded.text, node))


def _without_notices(text: str, node: Node) -> str:
    notice = rf"\(DEPRECATED {re.escape(plain_name(node))} [^()\n]*\)"
    lines = "|".join(f"{re.escape(before)}{notice}{re.escape(after)}" for before, after in set(_LINES.values()))
    return re.sub(rf"^> \*\*{notice}\*\*(?:\r?\n){{2}}|^[ \t]*(?:{lines})\r?\n|{notice} ", "", text, flags=re.M)


def _in_own_description(text: str, language: str, notice: str) -> Iterator[Splice]:
    start, end = 0, len(text)
    if language == "markdown":
        front = [block for block in blocks_of(text) if not block.fenced]
        language, start, end = front[0][:3] if front else ("", 0, 0)
    if language in ("yaml", "json", "toml"):
        region = text[start:end]
        keys = re.finditer(rf"\b(?:{'|'.join(_DESCRIPTIONS)})\b(?=\"?\s*[:=])", region)
        entries = [entry for key in keys if (entry := entry_at(language, region, *key.span())) and entry.key == key[0]]
        own = [entry for entry in entries if not any(outer.is_item for outer in entry.outer())]
        if not own and (key := re.search(r"^description: +[\"']?(?=[^\s|>\"'])", region, re.M)):
            yield from _prefix(text, start + key.end(), notice)  # Frontmatter that is not quite YAML.
        for offset in _description_offset(sorted(own, key=lambda entry: len(entry.keys))[:3]):
            yield from _prefix(text, start + offset, notice)
    elif language == "xml" and (attribute := re.match(r'(?:<[?!][^>]*>|\s)*<[^<>]*?\sdescription="', text)):
        yield from _prefix(text, attribute.end(), notice)


def _description_offset(entries: list[Entry]) -> list[int]:
    scalars = [
        (_DESCRIPTIONS.index(entry.key), scalar, entry.text)
        for entry in entries
        if entry.key in _DESCRIPTIONS and (scalar := entry.scalar)
    ]
    return [
        start + len(text[start:end]) - len(text[start:end].lstrip()) for _, (start, end), text in sorted(scalars)[:1]
    ]


def _prefix(text: str, offset: int, notice: str) -> Iterator[Splice]:
    if not text.startswith(notice, offset):
        yield Splice(offset, offset, f"{notice} ")


def _on_own_line(text: str, language: str, notice: str) -> Iterator[Splice]:
    if language not in _LINES:
        return
    offset = _first_free_line(text, language)
    if offset is None or (offset == len(text) and text[-1:] not in ("", "\n")):
        return
    before, after = _LINES[language]
    indent = indent_of(text[offset : line_end(text, offset)]) if language == "xml" else ""
    ending = newline_at(text, 0) * (2 if language == "markdown" else 1)
    yield Splice(offset, offset, f"{indent}{before}{notice}{after}{ending}")


def _first_free_line(text: str, language: str) -> int | None:
    """Below whatever must come first: frontmatter, a shebang, a docstring, directives or the root tag."""
    if language == "markdown":
        front = [block for block in blocks_of(text) if not block.fenced]
        offset = next_line(text, front[0].end) if front else 0
        title = re.compile(r"(?:\s*<!--.*?-->)*\s*# .*\n").match(text, offset)  # It may be what names the component.
        offset = title.end() if title else offset
        return offset + len(blank[0]) if (blank := re.compile(r"\r?\n").match(text, offset)) else offset
    if language == "xml":
        root = re.match(r"(?:<[?!][^>]*>|\s)*<\w[^<>]*(?<!/)>[ \t]*\r?\n", text)
        return root and root.end()
    if language == "python" or language in SCRIPT_LANGUAGES:
        leading = r"(?:[rbu]?[\"']|from __future__|#!" + ("|import " if language == "python" else "") + "|from )"
        parts = parts_of(parse(language, text))
        first = next(
            (part for part in parts if not re.match(leading, text[part.start_byte : part.start_byte + 20])), None
        )
        return line_start(text, first.start_byte) if first else len(text)
    return next_line(text, 0) if text.startswith("#!") else 0


def _in_entry(text: str, language: str, offset: int, notice: str) -> Iterator[Splice]:
    start = 0
    region = text
    if language == "markdown":
        block = next((block for block in blocks_of(text) if block.start <= offset < block.end), None)
        if block:
            language, start, region = block.language, block.start, text[block.start : block.end]
    for found in _entry_description(region, language, offset - start):
        yield from _prefix(text, start + found, notice)


def _entry_description(text: str, language: str, offset: int) -> list[int]:
    """Where the description of the entry on the line at `offset` starts, if it has one."""
    end = line_end(text, offset)
    line = text[offset:end]
    if language in ("yaml", "json", "toml"):
        first = offset + len(line) - len(line.lstrip(" \t-[{"))
        entry = entry_at(language, text, first, first + 1)
        if entry is None or (entry.is_item and entry.scalar):
            return []
        in_record = entry.parent and entry.parent.is_item
        return _description_offset(entry.children() or ([entry, *entry.siblings()] if in_record else []))
    if language == "csv":
        header, *records = records_of(text)
        column = next((at for at, field in enumerate(header) if "description" in text[slice(*field)].lower()), None)
        record = next((record for record in records if record[0][0] <= offset < record[-1][1]), [])
        if column is None or column >= len(record):
            return []
        field = unquoted(text, record[column])
        return [] if field == record[column] and delimiter_of(text) == ";" else [field[0]]  # A notice may hold one.
    if element := re.search(r"<item\s[^<>]*(?<!/)>|\sdescription=\"", line):
        return [offset + element.end()]
    if line.lstrip().startswith("|"):
        cells = cells_of(text, (offset, end))[1:]
        return [max(cells, key=lambda cell: text.count(" ", *cell))[0]] if cells else []
    bullet = re.match(r"\s*[-*+] .*?(?: [-—–]|:\**) +(?=\S)", line)
    return [offset + bullet.end()] if bullet else []
