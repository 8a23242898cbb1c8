"""The pairs and list items of YAML, JSON and TOML, and how to take one out."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from tree_sitter import Node

from ..actions import CleanupAction
from ..splices import Edit, Site, Span, Splice, comment_lines, cut_lines, has_own_lines, removal
from ..syntax import ancestors, node_at, parts_of, source_of

_WITH_COMMAS = {"flow_mapping", "flow_sequence", "object", "array", "inline_table"}
_CONTAINERS = {"block_mapping", "block_sequence", *_WITH_COMMAS}
_PAIRS = {"block_mapping_pair", "flow_pair", "pair"}
_TABLES = {"table", "table_array_element"}
_COMMENT = r"\s*(?:(?:#|//).*)?"


@dataclass(frozen=True)
class Entry:
    """A pair, a list item or a TOML table."""

    text: str
    node: Node

    @property
    def start(self) -> int:
        return self.node.start_byte

    @property
    def end(self) -> int:
        """The grammars count the comments and blank lines after a block as part of it. This does not."""
        node = self.node
        if node.type in _TABLES:
            while (below := _sibling(node, 1)) and _header(self.text, below).startswith(f"{self.header}."):
                node = below
        while node.child_count and node.type != "block_scalar":
            node = next(child for child in reversed(node.children) if child.type != "comment")
        return self.start + len(self.text[self.start : node.end_byte].rstrip())

    @property
    def is_item(self) -> bool:
        return self.node.type not in _PAIRS and self.node.type != "table"

    @property
    def header(self) -> str:
        return _header(self.text, self.node)

    @property
    def key_node(self) -> Node | None:
        return self.node.named_children[0] if self.node.type in _PAIRS | _TABLES else None

    @property
    def key(self) -> str:
        """ "" for a list item."""
        if self.node.type in _TABLES:
            return "" if self.is_item else self.header.rpartition(".")[2]
        return source_of(self.text, self.key_node).strip("\"'")

    @property
    def keys(self) -> list[str]:
        """The keys that lead to it, outermost first."""
        chain = [self, *self.outer()][::-1]
        return [key for entry in chain for key in (entry.header.split(".") if entry.header else [entry.key]) if key]

    @property
    def value(self) -> Node | None:
        if self.node.type in _TABLES:
            return self.node
        parts = parts_of(self.node)
        if self.node.type in _PAIRS and len(parts) < 2:
            return None
        node = self.node
        while node.type in (*_PAIRS, "block_sequence_item", "block_node", "flow_node") and parts_of(node):
            node = parts_of(node)[-1]
        return node

    @property
    def scalar(self) -> Span | None:
        """The text of a string value, inside its quotes or under its block indicator."""
        value = self.value
        if value is None or not value.type.endswith(("scalar", "string")):
            return None
        if value.type == "block_scalar":
            return self.text.find("\n", value.start_byte) + 1, self.end
        quote = re.match(r"(?:\"\"\"|'''|[\"'`])?", source_of(self.text, value))
        width = len(quote[0]) if quote else 0
        return value.start_byte + width, value.end_byte - width

    @property
    def parent(self) -> "Entry | None":
        return next(self.outer(), None)

    def outer(self) -> Iterator["Entry"]:
        return (Entry(self.text, node) for node in ancestors(self.node.parent) if _is_entry(node))

    def children(self) -> list["Entry"]:
        value = self.value
        return [Entry(self.text, node) for node in value.named_children if _is_entry(node)] if value else []

    def siblings(self) -> list["Entry"]:
        nodes = self.node.parent.named_children if self.node.parent else []
        entries = (Entry(self.text, node) for node in nodes if node != self.node and _is_entry(node))
        return [entry for entry in entries if self.node.type != "table_array_element" or entry.header == self.header]

    def neighbour(self, step: int) -> "Entry | None":
        node = _sibling(self.node, step)
        return Entry(self.text, node) if node and _is_entry(node) else None

    @property
    def is_alone(self) -> bool:
        return not (self.neighbour(-1) or self.neighbour(1))


def _is_entry(node: Node) -> bool:
    if node.type in _PAIRS or node.type in _TABLES:
        return True
    return node.is_named and node.type != "comment" and node.parent is not None and node.parent.type in _CONTAINERS


def _header(text: str, node: Node) -> str:
    return re.sub(r"[\"'\s]", "", source_of(text, node.named_children[0])) if node.type in _TABLES else ""


def _sibling(node: Node, step: int) -> Node | None:
    other = node.next_named_sibling if step > 0 else node.prev_named_sibling
    while other is not None and other.type == "comment":
        other = other.next_named_sibling if step > 0 else other.prev_named_sibling
    return other


def entry_at(language: str, text: str, start: int, end: int) -> Entry | None:
    """The innermost entry that holds the span."""
    return next((Entry(text, node) for node in ancestors(node_at(language, text, start, end)) if _is_entry(node)), None)


def drop_entry(entry: Entry, commenting: Site | None = None) -> Edit:
    """Takes an entry out, or with `commenting` comments it out where it has its lines to itself."""
    text, container = entry.text, entry.node.parent
    before, after, parent = entry.neighbour(-1), entry.neighbour(1), entry.parent
    has_commas = container is not None and container.type in _WITH_COMMAS
    if entry.is_alone and parent and parent.is_item and not entry.is_item:
        return drop_entry(parent, commenting)
    start, end = entry.start, entry.end
    if has_own_lines(text, start, end, rf"\s*,?{_COMMENT}"):
        splices = [comment_lines(commenting, start, end) if commenting else cut_lines(text, start, end)]
        comma = before and before.node.next_sibling
        has_own_comma = entry.node.next_sibling is not None and entry.node.next_sibling.type == ","
        if has_commas and comma and comma.type == "," and not after and not has_own_comma:
            splices.append(Splice(comma.start_byte, comma.end_byte))
        edit = Edit(CleanupAction.COMMENT_OUT if commenting else CleanupAction.REMOVE, splices)
    elif after:
        following = entry.node.next_named_sibling if has_commas else None  # It may be a comment, which stays.
        is_past_comma = following is not None and "," in text[end : following.start_byte]
        edit = removal(Splice(start, following.start_byte if following and is_past_comma else after.start))
    else:
        edit = removal(Splice(before.end if before else start, end))
    edit = edit._replace(context=(before.start if before else start, after.end if after else end))
    return _keep_emptied(edit, entry) if entry.is_alone else edit


def _keep_emptied(edit: Edit, entry: Entry) -> Edit:
    """An emptied list stays a list: in YAML a bare key would be null, and a missing key may mean "everything"."""
    parent, container = entry.parent, entry.node.parent
    if container is None or parent is None:
        return edit.warning("Nothing is left at the top level.")
    if container.type in _WITH_COMMAS:
        if edit.action is CleanupAction.REMOVE and len(container.named_children) == 1:
            edit = edit._replace(splices=[Splice(container.start_byte + 1, container.end_byte - 1)])
    elif container.type not in _TABLES and parent.key_node:
        # After the colon, or after the anchor or tag if there is one.
        lead = (container.prev_named_sibling or parent.node.children[1]).end_byte
        lead = parent.node.children[1].end_byte if "#" in entry.text[parent.key_node.end_byte : lead] else lead
        edit = edit._replace(splices=[Splice(lead, lead, " []" if entry.is_item else " {}"), *edit.splices])
    return edit.warning(emptied(parent.key or "The list"))


def emptied(key: str) -> str:
    if re.search(r"tools|allow|agents|include|only|paths", key, re.I):
        return f"`{key}` is now empty. Check that an empty list means none here, and not all."
    return f"`{key}` is now empty."
