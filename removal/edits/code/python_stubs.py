"""What stands in for an imported Python name, chosen by how the module uses it."""

from tree_sitter import Node

from ..splices import Site
from ..syntax import ancestors, descendants, enclosing, parse, parts_of, source_of

IMPORTS = ("import_statement", "import_from_statement")
# Where a name can stand while the module loads without anything being asked of it.
_HOLDS = {"assignment", "list", "tuple", "pair", "default_parameter", "typed_default_parameter", "expression_list"}
_OPERATIONS = "call getitem contains iter len bool str format fspath int float index enter add radd sub rsub mul rmul"


def uses_of(text: str, name: str) -> list[Node]:
    """Every identifier that may mean the name, outside import statements."""
    root, uses, start = parse("python", text), [], text.find(name)
    while start >= 0:
        node = root.descendant_for_byte_range(start, start + len(name))
        if node and node.type == "identifier" and node.byte_range == (start, start + len(name)) and _is_use(node):
            uses.append(node)
        start = text.find(name, start + 1)
    return uses


def _is_use(node: Node) -> bool:
    parent = node.parent
    if parent is None or enclosing(node, *IMPORTS):
        return False
    is_named = parent.type in ("keyword_argument", "function_definition", "class_definition")
    return node != parent.child_by_field_name("name" if is_named else "attribute")


def _role(use: Node) -> str:
    parent = use.parent
    if parent is None:
        return "value"
    if parent.type == "call":
        return "call"
    if parent.type == "argument_list" and parent.parent and parent.parent.type == "class_definition":
        return "base" if len(parts_of(parent)) == 1 else "value"
    if enclosing(use, "type") and parent.type != "attribute" and not _is_subscripted(use):
        return "annotation"
    return "held" if parent.type in _HOLDS and use != parent.child_by_field_name("key") else "value"


def _is_subscripted(use: Node) -> bool:
    return use.parent is not None and use.parent.type in ("subscript", "generic_type") and use.prev_sibling is None


def _runs_on_import(text: str, node: Node) -> bool:
    for inner in ancestors(node):
        outer = inner.parent
        if outer is None:
            break
        if outer.type in ("function_definition", "lambda") and inner == outer.child_by_field_name("body"):
            return False
        if outer.type == "if_statement" and inner == outer.child_by_field_name("consequence"):
            condition = source_of(text, outer.child_by_field_name("condition"))
            if "__main__" in condition or condition.endswith("TYPE_CHECKING"):
                return False
        if inner.type == "type" and "from __future__ import annotations" in text:
            return False
    return True


def use_on_import(text: str, name: str) -> Node | None:
    """A use that would set a stub off while the module loads, directly or through the module's own functions."""
    seen, names = {name}, [name]
    for current in names:
        for use in uses_of(text, current):
            role = _role(use)
            if _runs_on_import(text, use):
                is_decorator = use.parent is not None and use.parent.type == "decorator"
                if role == "call" or is_decorator or (role == "value" and current == name):
                    return use
            elif (function := _top_function(text, use)) and function not in seen:
                seen.add(function)
                names.append(function)
    return None


def _top_function(text: str, use: Node) -> str | None:
    outermost = [node for node in ancestors(use) if node.type in ("function_definition", "class_definition")][-1:]
    method = enclosing(use, "function_definition")
    if not outermost or method is None:
        return None
    is_constructor = source_of(text, method.child_by_field_name("name")) in ("__init__", "__new__", "__post_init__")
    runs_when_called = outermost[0].type == "function_definition" or is_constructor
    return source_of(text, outermost[0].child_by_field_name("name")) if runs_when_called else None


def stub_lines(site: Site, names: list[str], gap: list[str]) -> list[str]:
    """A function for a name that is only called; otherwise a class that refuses whatever is asked of it."""
    text, step = site.text, _indent_step(site.text)
    roles = {name: {_role(use) for use in uses_of(text, name)} for name in names}
    functions = [name for name in names if roles[name] == {"call"}]
    classes = [name for name in names if name not in functions]
    blocks = [
        [
            f"def {name}(*args, **kwargs):",
            f'{step}raise RuntimeError("{name} is unavailable: {site.name} was removed")',
        ]
        for name in functions
    ]
    if classes:
        metaclass = next(name for n in range(1, len(text) + 2) if (name := f"_Removed{n if n > 1 else ''}") not in text)
        # typing compares its arguments, so a name that is used as a type must stay comparable.
        compares = not any(roles[name] & {"annotation", "base"} for name in classes)
        blocks.append([line.replace("\t", step) for line in _metaclass(metaclass, site.name, compares)])
        blocks += ([f"class {name}{_bases(text, name)}metaclass={metaclass}):", f"{step}pass"] for name in classes)
    return [line for block in blocks for line in (*gap, *block)]


def _bases(text: str, name: str) -> str:
    is_caught = any(enclosing(use, "except_clause", "block") != enclosing(use, "block") for use in uses_of(text, name))
    return "(Exception, " if is_caught else "("


def _metaclass(name: str, removed: str, compares: bool) -> list[str]:
    operations = [f"__{operation}__" for operation in f"{_OPERATIONS} truediv rtruediv lt le gt ge".split()]
    operations += ["__eq__", "__hash__"] * compares
    return [
        f"class {name}(type):",
        "\tdef _fail(cls, *args, **kwargs):",
        f'\t\traise RuntimeError(f"{{cls.__name__}} is unavailable: {removed} was removed")',
        "",
        "\tdef __getattr__(cls, name):",
        '\t\tif name.startswith("_"):',
        "\t\t\traise AttributeError(name)",
        "\t\tcls._fail()",
        "",
        *(f"\t{' = '.join(operations[at : at + 5])} = _fail" for at in range(0, len(operations), 5)),
    ]


def _indent_step(text: str) -> str:
    block = next((node for node in descendants(parse("python", text)) if node.type == "block"), None)
    step = text[text.rfind("\n", 0, block.start_byte) + 1 : block.start_byte] if block else ""
    return step if step.isspace() else "    "
