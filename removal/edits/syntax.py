"""Which language a file or a fenced block is in, and its syntax tree. Offsets count characters."""

import importlib
import re
from collections.abc import Iterator
from functools import cache, lru_cache
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

from ...scan.syntax.layout import Layout

_SUFFIXES = {
    "markdown": "md mdx mdc markdown",
    "yaml": "yaml yml",
    "json": "json jsonc json5",
    "toml": "toml",
    "xml": "xml svg",
    "html": "html htm",
    "csv": "csv tsv",
    "python": "py pyi python",
    "javascript": "js jsx mjs cjs javascript",
    "typescript": "ts mts cts typescript",
    "tsx": "tsx",
    "shell": "sh bash zsh shell console",
    "diagram": "mermaid mmd dot plantuml puml",
    "text": "txt text rst adoc plaintext prompt cursorrules windsurfrules clinerules",
    "listing": "codeowners gitignore npmignore dockerignore prettierignore eslintignore gitattributes",
}
_LANGUAGES = {suffix: language for language, suffixes in _SUFFIXES.items() for suffix in suffixes.split()}
_INTERPRETERS = {"sh": "shell", "bash": "shell", "zsh": "shell", "python": "python", "node": "javascript"}
_GRAMMARS = {
    "yaml": ("yaml", "language"),
    "toml": ("toml", "language"),
    "json": ("javascript", "language"),  # Unlike the JSON grammar, it takes comments and trailing commas.
    "python": ("python", "language"),
    "javascript": ("javascript", "language"),
    "typescript": ("typescript", "language_typescript"),
    "tsx": ("typescript", "language_tsx"),
    "shell": ("bash", "language"),
}
SCRIPT_LANGUAGES = ("javascript", "typescript", "tsx")


class Block(NamedTuple):
    """The frontmatter or a fenced block of a Markdown text."""

    language: str
    start: int
    end: int
    fenced: bool = True


def language_of(path: str, text: str) -> str:
    """ "" when Excise does not know the file's syntax."""
    name = path.rpartition("/")[2].lower()
    if language := _LANGUAGES.get(name.rpartition(".")[2]):
        return language
    if shebang := re.match(r"#!.*?\b(sh|bash|zsh|python|node)[\d.]*\b", text):
        return _INTERPRETERS[shebang[1]]
    return "text" if name in ("readme", "notice", "install", "todo") else ""


@lru_cache(maxsize=4)
def blocks_of(text: str) -> list[Block]:
    """As the scanner sees them."""
    layout = Layout(text, ".md")
    front = [Block("yaml", *layout.frontmatter, fenced=False)] if layout.frontmatter else []
    fences = layout.fences if "```" in text or "~~~" in text else []
    return front + [Block(_LANGUAGES.get(tag, "") if tag else "text", start, end) for start, end, tag in fences]


@cache
def _grammar(language: str) -> Language:
    module, function = _GRAMMARS[language]
    return Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


@lru_cache(maxsize=4)
def parse(language: str, text: str) -> Node:
    """Each other character is parsed as one ASCII letter, so byte offsets index `text`. Read nodes with `source_of`."""
    ascii_text = text if text.isascii() else re.sub(r"[^\x00-\x7f]", "x", text)
    return Parser(_grammar(language)).parse(ascii_text.encode()).root_node


def node_at(language: str, text: str, start: int, end: int) -> Node:
    root = parse(language, text)
    return root.descendant_for_byte_range(start, end) or root


def source_of(text: str, node: Node | None) -> str:
    return text[node.start_byte : node.end_byte] if node else ""


def ancestors(node: Node | None) -> Iterator[Node]:
    """The node itself, then outwards."""
    while node is not None:
        yield node
        node = node.parent


def enclosing(node: Node | None, *types: str) -> Node | None:
    return next((each for each in ancestors(node) if each.type in types), None)


def descendants(node: Node) -> Iterator[Node]:
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(node.named_children)


def parts_of(node: Node) -> list[Node]:
    return [child for child in node.named_children if child.type != "comment"]
