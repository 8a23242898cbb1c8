"""Foreign keys. Only the database can drop one, so Excise offers the statement and edits nothing."""

import re

from ..actions import CleanupAction
from ..splices import Edit, Site, manual

_NAME = r"(?:\"[^\"]+\"|`[^`]+`|\[[^\]]+\]|\w+)"
_TABLE = re.compile(
    rf"\b(?:CREATE|ALTER)\s+(?:\w+\s+)?TABLE\s+(?:IF\s+(?:NOT\s+)?EXISTS\s+|ONLY\s+)*({_NAME}(?:\.{_NAME})*)", re.I
)


def plan_foreign_key(site: Site) -> Edit:
    tables = list(_TABLE.finditer(site.text, 0, site.start))
    if not tables:
        return manual(f"Drop this foreign key to {site.name} in a migration of your own.")
    table, clause = tables[-1][1], _clause(site.text[tables[-1].end() : site.start])
    listed = re.search(r"FOREIGN\s+KEY[^(]*\(([^)]*)\)", clause, re.I)
    first = re.match(rf"\s*(?:ADD\s+(?:COLUMN\s+)?(?:IF\s+NOT\s+EXISTS\s+)?)?({_NAME})", clause, re.I)
    columns = listed[1].strip() if listed else first[1] if first else ""
    named = re.search(rf"CONSTRAINT\s+({_NAME})", clause, re.I)
    constraint = named[1] if named else "_".join([*re.findall(r"\w+", f"{table.rpartition('.')[2]} {columns}"), "fkey"])
    statements = f"ALTER TABLE {table} DROP CONSTRAINT {constraint};"
    replacement = site.request.replacement
    if replacement and site.request.action is CleanupAction.REDIRECT:
        name = replacement.name if re.fullmatch(r"[\w.]+", replacement.name) else _quoted(replacement.name)
        statements += f" ALTER TABLE {table} ADD FOREIGN KEY ({columns}) REFERENCES {name};"
    note = "" if named else " (The key is unnamed; this is the name that PostgreSQL gives it.)"
    return manual(f"Excise runs no SQL. To release this foreign key, run: {statements}{note}")


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _clause(definition: str) -> str:
    """The column or constraint that a table's definition has reached."""
    definition = re.sub(r"--[^\n]*|/\*.*?\*/|'[^']*'", "", definition, flags=re.S)
    definition = re.sub(r"^\s*\(", "", definition)
    depth = start = 0
    for mark in re.finditer(r"[(),]", definition):
        depth += {"(": 1, ")": -1}.get(mark[0], 0)
        if mark[0] == "," and depth == 0:
            start = mark.end()
    return definition[start:]
