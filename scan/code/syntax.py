"""Parsing just enough of a source file, and finding where a manifest writes a value."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, Any

from ..facts import Facts, SourceFile
from .folders import is_visible

if TYPE_CHECKING:
    from tree_sitter import Language, Node

# A guard further out than this is not looked for, so that a very deep tree stays quick.
_MAX_ANCESTORS = 50
_GRAMMARS = {
    "python": ("tree_sitter_python", "language"),
    "javascript": ("tree_sitter_javascript", "language"),
    "typescript": ("tree_sitter_typescript", "language_typescript"),
    "tsx": ("tree_sitter_typescript", "language_tsx"),
}


@cache
def _language(grammar: str) -> "Language":
    from tree_sitter import Language

    module, function = _GRAMMARS[grammar]
    return Language(getattr(import_module(module), function)())


def parse_parts(grammar: str, data: bytes, spans: Sequence[tuple[int, int]]) -> "Node":
    """The syntax tree of just these spans, in order. Few statements import anything, so that spares most of the work.

    A cut inside a string, a comment or a statement leaves a syntax error, and then the whole file is parsed.
    """
    from tree_sitter import Parser, Range

    # Only byte offsets are ever read from the tree, so the rows and columns need not be true.
    ranges = [Range((start, 0), (end, 0), start, end) for start, end in spans]
    root = Parser(_language(grammar), included_ranges=ranges).parse(data).root_node
    if root.has_error and list(spans) != [(0, len(data))]:
        return Parser(_language(grammar)).parse(data).root_node
    return root


def next_boundary(boundary: re.Pattern[bytes], data: bytes, offset: int) -> int:
    """The start of the next line that begins a top-level statement. `boundary` starts with the line break."""
    return found.start() + 1 if (found := boundary.search(data, offset)) else len(data)


def descents(root: "Node", offsets: Sequence[int]) -> Iterator[list["Node"]]:
    """For each offset, the last nodes on the way down to it. Each way starts from the one before it.

    tree-sitter itself finds a parent by walking down from the root, which in a deep tree takes quadratic time.
    """
    nodes = [root]
    for offset in offsets:
        while len(nodes) > 1 and not nodes[-1].start_byte <= offset < nodes[-1].end_byte:
            nodes.pop()
        leaf = nodes[-1].descendant_for_byte_range(offset, offset + 1)
        while leaf and nodes[-1] != leaf and (child := nodes[-1].child_with_descendant(leaf)):
            nodes.append(child)
        yield nodes[-_MAX_ANCESTORS:]


def text_of(node: "Node | None") -> str:
    return (node.text or b"").decode("utf-8", "surrogateescape") if node else ""


def unreadable_manifest(file: SourceFile, error: ValueError) -> Facts:
    """What it declares is unknown, which is a gap. A sample or a template need not parse."""
    is_real = (
        is_visible(file.folder, None) and file.text.strip() and not re.search(r"\{\{|\{%|<%", file.path + file.text)
    )
    return Facts(problems=[f"it does not parse: {error}"] if is_real else [])


def string_offset(file: SourceFile, value: str, after: int = 0, *, value_only: bool = False) -> int | None:
    """Where a JSON or TOML file writes this string, preferably from `after` on. None if it is written with escapes."""
    pattern = re.compile(f"""(["']){re.escape(value)}\\1""" + (r"(?!\s*:)" if value_only else ""))
    for start in (after, 0):
        for found in pattern.finditer(file.text, start):
            line = file.text[file.text.rfind("\n", 0, found.start()) + 1 : found.start()]
            if not line.lstrip().startswith(("#", "//")):
                return found.start() + 1
    return None


def strings_in(value: Any) -> list[str]:
    """Every string in a parsed value, at any depth."""
    if isinstance(value, dict | list):
        return [each for item in (value.values() if isinstance(value, dict) else value) for each in strings_in(item)]
    return [value] if isinstance(value, str) else []
