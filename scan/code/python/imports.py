"""Import statements, and `import_module` with a literal name."""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING

from ....graph.model import Confidence, DependencyType, Strength
from ...facts import By, Mention, SourceFile
from ...forms import Form
from ..syntax import descents, next_boundary, parse_parts, text_of
from .dotted import dotted_mention

if TYPE_CHECKING:
    from tree_sitter import Node

_WORD = re.compile(rb"import(?:\b|_module\(|__\(|orskip\()")
_TOP_LEVEL = re.compile(rb"\n(?:def |class |async def |@)")
_CATCHES = re.compile(r"\b(?:ImportError|ModuleNotFoundError|Exception|BaseException)\b")
_LOADERS = ("import_module", "__import__", "importorskip")
_TYPE_CHECKING = re.compile(r"(?:\w+\.)?(?:TYPE_CHECKING|MYPY)(?:\s+and\s.*)?")


def import_mentions(file: SourceFile) -> Iterator[Mention]:
    data = file.data
    offsets = [word.start() for word in _WORD.finditer(data) if _may_be_code(data, word)]
    if not offsets:
        return
    root = parse_parts("python", data, _spans(data, offsets))
    for nodes in descents(root, offsets):
        if nodes[-1].type == "import":
            yield from _statement_mentions(file, nodes[-2], _severity(file, nodes))
        elif nodes[-1].type == "identifier" and text_of(nodes[-1]) in _LOADERS:
            yield from _call_mentions(file, nodes)


def _spans(data: bytes, offsets: list[int]) -> list[tuple[int, int]]:
    """The top-level definitions that hold the offsets."""
    spans: list[tuple[int, int]] = []
    for offset in offsets:
        done = spans[-1][1] if spans else 0
        if offset < done:
            continue
        start = max(done, *(data.rfind(word, done, offset) + 1 for word in (b"\ndef ", b"\nclass ")))
        # A definition inside a long string, such as a template of code, is none.
        if any(data.count(quotes, done, start) % 2 for quotes in (b'"""', b"'''")):
            start = done
        if spans and start == done:
            start = spans.pop()[0]
        spans.append((start, next_boundary(_TOP_LEVEL, data, offset)))
    return spans


def _may_be_code(data: bytes, word: re.Match[bytes]) -> bool:
    """Rules out most of the prose that says "import", which would make the parser read far down the file."""
    if word[0] != b"import":
        return True
    start = data.rfind(b"\n", max(0, word.start() - 500), word.start()) + 1
    before = data[max(start, word.start() - 500) : word.start()].strip()
    if before.startswith(b"#"):
        return False
    return (
        not before
        or b"from" in before
        or before.endswith((b";", b":"))
        or data[max(0, start - 3) : start].rstrip().endswith(b"\\")
    )


def _statement_mentions(file: SourceFile, statement: "Node", severity: Strength) -> Iterator[Mention]:
    def mention(node: "Node", key: str, *detail: str) -> Mention:
        return Mention(
            file.char_offset(node.start_byte), text_of(node), Form.IMPORT, By.LINKER, key, severity, detail=detail
        )

    named = [node.child_by_field_name("name") or node for node in statement.children_by_field_name("name")]
    names = [_dotted(node) for node in named]
    if statement.type == "import_statement":
        yield from (mention(node, name, "import") for node, name in zip(named, names, strict=True))
    elif statement.type == "import_from_statement" and (module := statement.child_by_field_name("module_name")):
        package = _dotted(module)
        yield mention(module, package, "from", *names)
        yield from (mention(node, package, "member", name) for node, name in zip(named, names, strict=True))


def _dotted(node: "Node") -> str:
    return "".join(text_of(node).replace("\\", "").split())


def _call_mentions(file: SourceFile, nodes: list["Node"]) -> Iterator[Mention]:
    """`nodes` lead down to the function's name."""
    function, call = nodes[-1], nodes[-3 if nodes[-2].type == "attribute" else -2]
    arguments = call.child_by_field_name("arguments") if call.type == "call" else None
    given = [node for node in arguments.named_children if node.type != "comment"] if arguments else []
    values = [node.child_by_field_name("value") or node for node in given]
    if not values or values[0].type != "string" or values[0].named_child_count != 3:
        return
    content = values[0].named_children[1]
    key = name = text_of(content)
    if not re.fullmatch(r"\.*\w[\w.]*", name):
        return
    start = file.char_offset(content.start_byte)
    if name.startswith(".") and len(values) > 1 and text_of(values[1]) not in ("__package__", "__name__"):
        if values[1].type != "string":
            yield dotted_mention(
                start, name, Form.COMPUTED, Confidence.POSSIBLE, "pattern", key=f"*.{name.lstrip('.')}"
            )
            return
        dots = len(name) - len(name.lstrip("."))
        key = text_of(values[1]).strip("\"'").rsplit(".", dots - 1)[0] + name[dots - 1 :]
    severity = Strength.IMPORTANT if text_of(function) == "importorskip" else _severity(file, nodes)
    yield Mention(start, name, Form.IMPORT, By.LINKER, key, severity, DependencyType.RUNTIME, detail=("import",))


def _severity(file: SourceFile, nodes: list["Node"]) -> Strength:
    if file.suffix == ".pyi":
        return Strength.DEVELOPMENTAL
    severity, runs_later = Strength.CRITICAL, False
    for child, outer in pairwise(reversed(nodes)):
        if child.type != "block":
            continue
        if outer.type == "function_definition":
            runs_later = True  # When the function is called, a `try` round its definition is long over.
        elif outer.type in ("if_statement", "elif_clause"):
            if _TYPE_CHECKING.fullmatch(text_of(outer.child_by_field_name("condition"))):
                return Strength.DEVELOPMENTAL
        elif not runs_later and _survives_failure(outer):
            severity = Strength.IMPORTANT
    return severity


def _survives_failure(statement: "Node") -> bool:
    if statement.type == "with_statement":
        manager = text_of(statement.named_children[0])
        return "suppress(" in manager and bool(_CATCHES.search(manager))
    for clause in statement.named_children if statement.type == "try_statement" else ():
        if clause.type == "except_clause":
            *heading, body = (part for part in clause.named_children if part.type != "comment")
            if not heading or _CATCHES.search(text_of(heading[0])):
                # A handler that raises again, or exits, only rewords the failure.
                return not any(
                    text_of(line).startswith(("raise", "sys.exit(", "exit(")) for line in body.named_children
                )
    return False
