"""What stands in for an imported JavaScript or TypeScript name, chosen by how the module uses it."""

import re

from tree_sitter import Node

from ..splices import Site
from ..syntax import ancestors, enclosing, parse, parts_of, source_of

_FUNCTIONS = ("function_declaration", "function_expression", "arrow_function", "method_definition")
_DEFERRED = {*_FUNCTIONS, "generator_function_declaration", "generator_function"}
_IDENTIFIERS = {"identifier", "shorthand_property_identifier", "type_identifier"}
_CALLS = {"call_expression", "new_expression", "jsx_opening_element", "jsx_closing_element", "jsx_self_closing_element"}
_HOLDS = {"export_specifier", "export_statement", "object", "pair", "array", "assignment_expression"}
_TESTS = {
    "unary_expression",
    "ternary_expression",
    "switch_case",
    "if_statement",
    "while_statement",
    "switch_statement",
}


def uses_of(language: str, text: str, name: str, declaration: Node | None = None) -> list[Node]:
    """Every identifier that may mean the name, outside its declaration."""
    root, uses = parse(language, text), []
    for match in re.finditer(rf"(?<![\w$]){re.escape(name)}(?![\w$])", text):
        node = root.descendant_for_byte_range(*match.span())
        is_declared_here = declaration and declaration.start_byte <= match.start() < declaration.end_byte
        is_member = node is not None and node.prev_sibling is not None and node.prev_sibling.type == "."
        if node and node.type in _IDENTIFIERS and not is_declared_here and not is_member:
            uses.append(node)
    return uses


def role_of(use: Node) -> str:
    parent = use.parent
    while parent is not None and parent.type == "parenthesized_expression":
        use, parent = parent, parent.parent
    if parent is None:
        return "value"
    if use.type == "type_identifier":
        return "type"
    if qualified := enclosing(use, "nested_type_identifier"):
        return "namespace" if qualified == parent else "nested namespace"
    if enclosing(use, "type_query", "interface_declaration", "type_alias_declaration", "type_annotation"):
        return "queried"
    if parent.type in _CALLS:
        return "call"
    if parent.type in ("class_heritage", "extends_clause"):
        return "base"
    operator = parent.child_by_field_name("operator") if parent.type == "binary_expression" else None
    if parent.type in _TESTS or (operator and operator.type in ("===", "!==", "&&", "||", "??")):
        is_result = parent.type == "ternary_expression" and use != parent.child_by_field_name("condition")
        return "held" if is_result else "test"
    is_aliased = parent.type == "variable_declarator" and parent.named_children[0].type == "identifier"
    return "held" if parent.type in _HOLDS or is_aliased else "value"


def runs_on_import(text: str, node: Node) -> bool:
    for outer in ancestors(node):
        if outer.type in _DEFERRED:
            caller = outer.parent and outer.parent.type == "parenthesized_expression" and outer.parent.parent
            if not (caller and caller.type == "call_expression"):
                return False
        if outer.type.endswith("field_definition") and outer.children[0].type != "static":
            return False
        condition = source_of(text, outer.child_by_field_name("condition")) if outer.type == "if_statement" else ""
        if re.search(r"require\.main|import\.meta\.(?:main|url)", condition):
            return False
    return True


def use_on_import(language: str, text: str, name: str, declaration: Node) -> Node | None:
    """A use that would set a stub off while the module loads, directly or through the module's own functions."""
    is_library = re.search(r"^export\b|\bexports\b", text, re.M)  # A script's load is its run.
    names = [name]
    for current in names:
        for use in uses_of(language, text, current, declaration):
            if runs_on_import(text, use):
                if role_of(use) == "call" or (role_of(use) == "value" and current == name):
                    return use
            elif is_library and (function := _top_function(text, use)) and function not in names:
                names.append(function)
    return None


def _top_function(text: str, use: Node) -> str:
    functions = [node for node in ancestors(use) if node.type in _FUNCTIONS]
    if not functions:
        return ""
    holder = functions[-1]
    if holder.type == "method_definition":
        is_constructor = source_of(text, holder.child_by_field_name("name")) == "constructor"
        holder = enclosing(holder, "class_declaration") if is_constructor else None
    elif holder.type != "function_declaration":
        holder = holder.parent if holder.parent and holder.parent.type == "variable_declarator" else None
    return source_of(text, holder and holder.child_by_field_name("name"))


def failure(site: Site, name: str) -> str:
    quote = site.text[site.start - 1] if site.text[site.start - 1] in "\"'" else '"'
    return f"new Error({quote}{name} is unavailable: {site.name} was removed{quote})"


def _type_lines(site: Site, name: str, uses: list[Node], is_type: bool) -> list[str]:
    """Types cannot fail at run time, so they become `any`."""
    own = [use for use in uses if role_of(use) == "type"]
    lines = [f"{_alias(name, own)} /* {site.name} was removed. */"] if own or (is_type and not uses) else []
    members: dict[str, list[Node]] = {}
    for use in uses:
        if role_of(use) == "namespace" and use.parent:
            members.setdefault(source_of(site.text, use.parent.named_children[-1]), []).append(use.parent)
    if members:
        aliases = [f"  {_alias(member, nodes)}" for member, nodes in members.items()]
        lines += [f"// {site.name} was removed.", f"declare namespace {name} {{", *aliases, "}"]
    return lines


def _alias(name: str, uses: list[Node]) -> str:
    following = (use.next_sibling for use in uses)
    count = max((len(parts_of(node)) for node in following if node and node.type == "type_arguments"), default=0)
    parameters = ", ".join(f"_T{at} = any" for at in range(count))
    return f"type {name}<{parameters}> = any;" if count else f"type {name} = any;"


def stub_lines(site: Site, language: str, name: str, uses: list[Node], is_type: bool) -> list[str]:
    """A function for a name that is only called or extended; otherwise a proxy that refuses whatever is asked of it."""
    roles = {role_of(use) for use in uses}
    annotation = "" if language == "javascript" else ": any"
    lines = _type_lines(site, name, uses, is_type)
    if is_type or (roles and roles <= {"type", "namespace", "queried"}):
        return lines + [f"declare const {name}: any;"] * ("queried" in roles)
    refusal = f"throw {failure(site, name)};"
    if roles and roles <= {"call", "base", "type"}:
        if annotation:
            return [*lines, f"const {name}: any = function () {{", f"  {refusal}", "};"]
        return [f"function {name}() {{", f"  {refusal}", "}"]
    return [
        *lines,
        f"const {name}{annotation} = new Proxy(",
        "  function () {",
        f"    {refusal}",
        "  },",
        "  { get: (fail, key) => (key === 'prototype' ? fail.prototype : fail()), ownKeys: (fail) => fail() },",
        ");",
    ]
