"""Whether a replacement module offers the names that are imported from the one that it replaces."""

import re
from collections.abc import Iterable

from ....scan.text import decode
from ..splices import Edit, Site, manual
from ..syntax import descendants, enclosing, language_of, parse, source_of


def checked_redirect(site: Site, edit: Edit, names: Iterable[str]) -> Edit:
    """MANUAL if the replacement lacks a name; with a warning if its text cannot tell."""
    replacement, data = site.request.replacement, site.request.replacement_data
    wanted = sorted(set(names))
    if replacement is None or not wanted:
        return edit
    offered = None if data is None else _offered(replacement.path or "", decode(data).text)
    if offered is None:
        return edit.warning(f"Check that {replacement.name} defines {', '.join(wanted)}.")
    missing = [name for name in wanted if name not in offered]
    return manual(f"{replacement.name} does not define {', '.join(missing)}.") if missing else edit


def _offered(path: str, text: str) -> set[str] | None:
    language = language_of(path, text)
    if language == "python":
        return None if re.search(r"import \*|^def __getattr__", text, re.M) else _python_names(text)
    if language in ("javascript", "typescript", "tsx"):
        return _script_names(language, text)
    return None


def _python_names(text: str) -> set[str]:
    names = set()
    for node in descendants(parse("python", text)):
        is_definition = node.type in ("function_definition", "class_definition")
        if not (
            is_definition
            or node.type in ("assignment", "import_statement", "import_from_statement", "type_alias_statement")
        ):
            continue
        if not enclosing(node.parent, "function_definition", "class_definition"):
            bound = node.children_by_field_name("name") or node.children_by_field_name("left")
            for part in bound:
                names.update(re.findall(r"\w+", source_of(text, part.child_by_field_name("alias") or part)))
    return names


def _script_names(language: str, text: str) -> set[str] | None:
    exports = [
        source_of(text, node) for node in parse(language, text).named_children if node.type == "export_statement"
    ]
    if not exports:
        # CommonJS builds its exports at run time, so only a name that it never writes is surely missing.
        return None if re.search(r"\.\.\.|exports\s*=\s*require", text) else {"default", *re.findall(r"[\w$]+", text)}
    names = set()
    for statement in exports:
        if re.match(r"export\s*(?:type\s*)?(?:\*\s*from|=)", statement):
            return None
        listed = re.match(r"export\s+(?:type\s+|const\s+|let\s+)?[{\[]([^}\]]*)", statement)
        declared = re.match(
            r"export\s+(?:\*\s*as\s+|(?:(?:declare|abstract|async|const|let|var|function|class|type|interface|enum|namespace)[\s*]+)*)([\w$]+)",
            statement,
        )
        if listed:
            names.update(re.findall(r"([\w$]+)\s*(?:,|$)", listed[1]))
        elif declared:
            names.update([declared[1], *re.findall(r",\s*([\w$]+)\s*=(?![=>])", statement)])
    return names
