"""Cuts out something that is defined inside a file: a CrewAI key, an MCP server, a table."""

import re

from ....graph.model import Node
from ....scan.text import offset_of
from ..splices import Edit, cut_lines, line_end, manual, removal
from ..syntax import language_of, parse
from .entries import drop_entry, entry_at

_SQL_FILLER = re.compile(r"--[^\n]*|/\*.*?\*/|'[^']*'", re.S)


def cut_fragment(path: str, text: str, node: Node) -> Edit:
    """MANUAL, with the reason, if it cannot be cut."""
    if not node.lines:
        return manual("It shares its lines with something else.")
    try:
        start, end = offset_of(text, node.lines[0], 0), line_end(text, offset_of(text, node.lines[-1], 0))
    except ValueError:
        return manual("The file has changed since it was scanned.")
    language = language_of(path, text)
    if language in ("yaml", "json", "toml") and not parse(language, text).has_error:
        return _cut_entry(language, text, start, end, node)
    if node.name.rpartition(".")[2].lower() not in text[start:end].lower():
        return manual("Its name is no longer on its lines.")
    if path.endswith(".sql") and ";" in _SQL_FILLER.sub("", text[start:end]).strip().rstrip(";"):
        return manual("Other statements share its lines.")
    return removal(cut_lines(text, start, end))


def _cut_entry(language: str, text: str, start: int, end: int, node: Node) -> Edit:
    """By its key, since in JSON it may share its lines and always shares a comma. `GET /users` has the key `get`."""
    fragment = node.id.partition("#")[2]
    for name in dict.fromkeys((fragment, node.name, node.name.partition(" ")[0].lower())):
        matches = re.compile(re.escape(name)).finditer(text, start, end) if name else ()
        entries = [entry for match in matches if (entry := entry_at(language, text, *match.span()))]
        keyed = [entry for entry in entries if entry.key == name and entry.start >= start]
        if keyed:
            return drop_entry(min(keyed, key=lambda entry: len(entry.keys)))
    first = start + len(text[start:end]) - len(text[start:end].lstrip())
    entry = entry_at(language, text, first, start + len(text[start:end].rstrip(", \t\r\n")))
    if entry is None or entry.start < start or entry.end > end:
        return manual("Its lines are not one entry.")
    return drop_entry(entry)
