"""Whether a replacement module offers what an importer takes from the removed one."""

import re
import symtable
import warnings
from functools import lru_cache

from ...graph.model import Reference
from ...scan.text import offset_of
from ..edits.syntax import SCRIPT_LANGUAGES, enclosing, language_of, node_at, parse, source_of

_WORD = re.compile(r"[\w$]+")
_STATEMENTS = ("import_statement", "import_from_statement", "export_statement", "variable_declarator")
# A module that passes on all of another's names, or makes them up, may offer anything.
_OPEN_ENDED = re.compile(
    r"^\s*(?:from \S+ import \*|def __getattr__|export \* from)|exports\s*=\s*[^{\s]|\.\.\.require", re.M
)
_DEFAULT_IMPORT = re.compile(r"import\s+(?!type\b)[\w$]+\s*(?:,|from\b)")


def missing_names(reference: Reference, importer: str, removed: str, replacement: str) -> list[str]:
    """The last three are the texts of the files."""
    language = language_of(reference.path, importer)
    if language not in ("python", *SCRIPT_LANGUAGES) or _OPEN_ENDED.search(replacement):
        return []
    lacking = _offered(language, removed) - _offered(language, replacement)
    if not lacking or reference.line > importer.count("\n") + 1:
        return []
    start = offset_of(importer, reference.line, reference.column)
    statement = enclosing(node_at(language, importer, start, start + len(reference.token)), *_STATEMENTS)
    written = source_of(importer, statement)
    named = set(_WORD.findall(written))
    taken = set(_WORD.findall(written.replace(reference.token, "", 1)))
    taken |= {
        member
        for owner, member in re.findall(r"(?<![\w$])(?=([\w$]+)\.([\w$]+))", importer.replace(written, ""))
        if owner in named
    }
    if _DEFAULT_IMPORT.match(written):
        taken.add("default")
    if language == "python" and written.endswith("*"):
        taken |= set(_WORD.findall(importer))
    return sorted(taken & lacking)


@lru_cache(maxsize=8)
def _offered(language: str, text: str) -> frozenset[str]:
    if language == "python":
        try:
            with warnings.catch_warnings(action="ignore"):
                symbols = symtable.symtable(text, "<module>", "exec").get_symbols()
        except (SyntaxError, ValueError):
            return frozenset()
        return frozenset(symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported())
    names = set(re.findall(r"\bexports\.([\w$]+)\s*=", text))
    for statement in parse(language, text).named_children:
        written = source_of(text, statement)
        if re.match(r"export\s+default\b", written):
            names.add("default")
        elif (
            declaration := statement.child_by_field_name("declaration")
            if statement.type == "export_statement"
            else None
        ):
            for part in (declaration, *declaration.named_children):
                if part is declaration or part.type == "variable_declarator":
                    names.update(_WORD.findall(source_of(text, part.child_by_field_name("name"))))
        elif statement.type == "export_statement" or re.match(r"module\.exports\s*=", written):
            names.update(re.findall(r"([\w$]+)\s*(?=[,:(}]|from\b)", written))
    return frozenset(names)
