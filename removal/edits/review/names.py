"""Names that code uses and no longer defines."""

import builtins
import symtable
import warnings

from tree_sitter import Node

from ....scan.text import decode, is_binary, printable
from ..syntax import SCRIPT_LANGUAGES, descendants, language_of, parse, source_of

_READS = {"identifier", "shorthand_property_identifier", "type_identifier"}
_PATTERNS = {"array_pattern", "object_pattern", "rest_pattern", "formal_parameters"}
_IMPORTS = {"import_clause", "namespace_import", "import_require_clause"}
# For each node that declares a name, the field that holds it.
_DECLARING_FIELD = {
    "pair_pattern": "value",
    "assignment_pattern": "left",
    "for_in_statement": "left",
    "arrow_function": "parameter",
    "catch_clause": "parameter",
    "required_parameter": "pattern",
    "optional_parameter": "pattern",
}
_DECLARATIONS = (
    "_declaration",
    "_declarator",
    "function_expression",
    "class",
    "type_parameter",
    "module",
    "_signature",
)


def undefined_names(path: str, before: bytes, after: bytes) -> list[str]:
    """Sorted names that the change left without a definition, in Python, JavaScript or TypeScript."""
    if is_binary(before) or is_binary(after):
        return []
    old, new = printable(decode(before).text), printable(decode(after).text)
    language = language_of(path, new)
    if language == "python":
        try:
            (old_bound, old_read), (bound, read) = _python_names(old), _python_names(new)
        except (SyntaxError, ValueError):
            return []  # The parse check reports it.
        return sorted(read - bound - (old_read - old_bound) - (set(dir(builtins)) - old_bound))
    if language in SCRIPT_LANGUAGES:
        # Any name may be a global of the runtime, so only one that the file used to define counts.
        (old_bound, _), (bound, read) = _script_names(language, old), _script_names(language, new)
        return sorted((read - bound) & old_bound)
    return []


def _python_names(text: str) -> tuple[set[str], set[str]]:
    """The names that the module binds anywhere, less the globals that it reads and never binds; and those globals."""
    with warnings.catch_warnings(action="ignore"):
        tables = [symtable.symtable(text, "<file>", "exec")]
    bound, read = set(), set()
    for table in tables:
        tables += table.get_children()
        for symbol in table.get_symbols():
            if table is tables[0] or symbol.is_global():
                if symbol.is_assigned() or symbol.is_imported():
                    bound.add(symbol.get_name())
                if symbol.is_referenced():
                    read.add(symbol.get_name())
    return bound, read


def _script_names(language: str, text: str) -> tuple[set[str], set[str]]:
    """The names that the module declares at its top level, and those that it reads with no nearer declaration."""
    declared: dict[int, set[str]] = {}
    reads = []
    root = parse(language, text)
    for node in descendants(root):
        if node.type == "shorthand_property_identifier_pattern" or (node.type in _READS and _declares(node)):
            declared.setdefault(_scope_of(node).id, set()).add(source_of(text, node))
        elif node.type in _READS and not _is_foreign(node):
            reads.append(node)
    everywhere = set().union(*declared.values())
    unresolved = {source_of(text, node) for node in reads if not _is_in_scope(source_of(text, node), node, declared)}
    return everywhere - unresolved, unresolved


def _is_in_scope(name: str, node: Node | None, declared: dict[int, set[str]]) -> bool:
    while node is not None and name not in declared.get(node.id, ()):
        node = node.parent
    return node is not None


def _scope_of(node: Node) -> Node:
    """The nearest function or the module. Blocks are not told apart, which can hide a finding but not invent one."""
    names_parent = node.parent is not None and node.parent.type.endswith("function_declaration")
    scope = (node.parent and node.parent.parent if names_parent else node.parent) or node
    while scope.parent is not None and not ("function" in scope.type or scope.type == "method_definition"):
        scope = scope.parent
    return scope


def _declares(node: Node) -> bool:
    parent = node.parent
    if parent is None:
        return False
    if parent.type == "import_specifier":
        return node == parent.named_children[-1]
    if parent.type in _PATTERNS or parent.type in _IMPORTS:
        return True
    field = "name" if parent.type.endswith(_DECLARATIONS) else _DECLARING_FIELD.get(parent.type)
    return field is not None and node == parent.child_by_field_name(field)


def _is_foreign(node: Node) -> bool:
    """A name in another module: `a` in `import { a as b }` and in `export { a } from`, `b` in `export { a as b }`."""
    parent = node.parent
    if parent is None or parent.type not in ("import_specifier", "export_specifier"):
        return False
    statement = parent.parent and parent.parent.parent
    is_passed_on = statement is not None and statement.child_by_field_name("source") is not None
    return parent.type == "import_specifier" or is_passed_on or node != parent.named_children[0]
