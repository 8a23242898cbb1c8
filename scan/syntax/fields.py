"""The scalars of YAML, JSON, TOML and CSV, each with its place in the text. A faulty document gives what it can."""

import json
import re
from dataclasses import dataclass, field
from functools import cache
from typing import Any, NamedTuple

ITEM = "-"  # Stands for a list in `keys`.
MAX_DEPTH = 60


@dataclass(slots=True, eq=False)
class Group:
    """A mapping, a list or a CSV record."""

    keys: tuple[str, ...]
    start: int
    end: int = 0
    is_list: bool = False
    values: dict[str, str] = field(default_factory=dict)  # A mapping's own scalars.
    parent: "Group | None" = None


class Field(NamedTuple):
    start: int  # Inside any quotes.
    end: int
    value: str
    keys: tuple[str, ...]  # The way down to it, such as ("agent", "menu", "-", "exec"). A key's own ends with itself.
    group: Group
    is_key: bool = False

    @property
    def key(self) -> str:
        """The nearest key above it."""
        return next((key for key in reversed(self.keys) if key != ITEM), "")

    @property
    def is_item(self) -> bool:
        return self.group.is_list


class _TooDeepError(Exception):
    pass


class _Builder:
    """Turns a stream of openings, scalars and closings into fields."""

    def __init__(self) -> None:
        self.fields: list[Field] = []
        self.group: Group | None = None
        self.key: str | None = None  # Of the value that comes next.

    def _next_keys(self) -> tuple[str, ...]:
        key, self.key = self.key, None
        return (*self.group.keys, ITEM if self.group.is_list else key or "") if self.group else ()

    def open(self, start: int, is_list: bool) -> None:
        self.group = Group(self._next_keys(), start, start, is_list, parent=self.group)
        if len(self.group.keys) > MAX_DEPTH:
            raise _TooDeepError

    def close(self, end: int) -> None:
        if self.group:
            self.group.end = end
            self.group, self.key = self.group.parent, None

    def scalar(self, start: int, end: int, value: str) -> None:
        group = self.group
        if group is None:
            return
        if not group.is_list and self.key is None:
            self.key = value
            self.fields.append(Field(start, end, value, (*group.keys, value), group, True))
            return
        keys = self._next_keys()
        if not group.is_list:
            group.values[keys[-1]] = value
        self.fields.append(Field(start, end, value, keys, group))


def yaml_fields(text: str, start: int, end: int) -> list[Field]:
    fields, is_whole = _yaml_part(text, start, end)
    if is_whole:
        return fields
    # Hosts accept frontmatter that YAML does not, mostly for a colon in a description. The other keys still count.
    starts = [found.start() for found in _TOP_KEY.finditer(text, start, end)]
    if not starts:
        return fields
    parts = [_yaml_part(text, a, b)[0] for a, b in zip(starts, [*starts[1:], end], strict=True)]
    return [found for part in parts for found in part]


_TOP_KEY = re.compile(r"^[\w-]+:", re.MULTILINE)


def _yaml_part(text: str, start: int, end: int) -> tuple[list[Field], bool]:
    import yaml

    builder = _Builder()
    try:
        # Events, not a tree: aliases stay unexpanded and nothing recurses.
        for event in yaml.parse(text[start:end], Loader=getattr(yaml, "CSafeLoader", yaml.SafeLoader)):
            first, last = start + event.start_mark.index, start + event.end_mark.index
            if isinstance(event, yaml.ScalarEvent):
                quoted = event.style in ("'", '"')
                builder.scalar(first + quoted, last - quoted, event.value)
            elif isinstance(event, yaml.CollectionStartEvent):
                builder.open(first, isinstance(event, yaml.SequenceStartEvent))
            elif isinstance(event, yaml.CollectionEndEvent):
                builder.close(last)
            elif isinstance(event, yaml.AliasEvent):
                builder.scalar(first, last, "")
    except yaml.YAMLError:
        return builder.fields, False
    except _TooDeepError:
        pass
    return builder.fields, True


_JSON_TOKEN = re.compile(r'"((?:[^"\\\n]++|\\.)*+)"?|//[^\n]*|/\*(?:.*?\*/|.*)|[][{}]|[\w.+-]+', re.DOTALL)


def json_fields(text: str, start: int, end: int) -> list[Field]:
    """Comments and trailing commas are allowed, as editors' settings files have them."""
    builder = _Builder()
    try:
        for token in _JSON_TOKEN.finditer(text, start, end):
            first = token[0][0]
            if first == '"':
                builder.scalar(*token.span(1), _unescaped(token[1]))
            elif first in "[{":
                builder.open(token.start(), first == "[")
            elif first in "]}":
                builder.close(token.end())
            elif first != "/":
                builder.scalar(*token.span(), token[0])
    except _TooDeepError:
        pass
    return builder.fields


def _unescaped(raw: str) -> str:
    try:
        return json.loads(f'"{raw}"').encode("utf-8", "replace").decode() if "\\" in raw else raw
    except ValueError:
        return raw


@cache
def _toml_language() -> Any:
    import tree_sitter
    import tree_sitter_toml

    return tree_sitter.Language(tree_sitter_toml.language())


def toml_fields(text: str, start: int, end: int) -> list[Field]:
    import tree_sitter

    # With one byte for each character, the parser's offsets are the text's.
    tree = tree_sitter.Parser(_toml_language()).parse(text[start:end].encode("ascii", "replace"))
    fields: list[Field] = []
    pending = [(tree.root_node, (), Group((), start, end))]
    while pending:
        node, keys, group = pending.pop()
        first, last, children = start + node.start_byte, start + node.end_byte, node.named_children
        if node.type in ("pair", "table", "table_array_element") and children:
            name, children = children[0], children[1:]
            written = text[start + name.start_byte : start + name.end_byte]
            keys = (*keys, *(part.strip("\"' ") for part in written.split(".")))
            at = start + name.start_byte + written.rfind(keys[-1])
            fields.append(Field(at, at + len(keys[-1]), keys[-1], keys, group, True))
            keys += (ITEM,) * (node.type == "table_array_element")
        if node.type in ("table", "table_array_element", "inline_table", "array"):
            group = Group(keys, first, last, node.type == "array", parent=group)
            keys += (ITEM,) * group.is_list
        if node.type == "string" and keys:
            quotes = 3 if text.startswith(('"""', "'''"), first) else 1
            fields.append(Field(first + quotes, last - quotes, text[first + quotes : last - quotes], keys, group))
            group.values[keys[-1]] = fields[-1].value
        elif len(keys) <= MAX_DEPTH:
            pending += [(child, keys, group) for child in reversed(children)]
    return fields


_HEADER = re.compile(r'^(?:"[^"\n]*"|[^,;\t|"\n]*)([,;\t|]) *"? *[\w-]+(?: [\w-]+)? *"? *(?:\1|\r?$)', re.MULTILINE)


def csv_fields(text: str, start: int, end: int) -> list[Field]:
    """The cells below the header, keyed by their column. The `csv` module gives no offsets."""
    # The header is the first row of several cells: a spreadsheet may put a title or a "sep=" line above it.
    head = _HEADER.search(text, start, end)
    start, separator = (head.start(), head[1]) if head else (start, ",")
    cell = re.compile(rf'(?:"((?:[^"]++|"")*+)"|([^{separator}\r\n]*+))([{separator}]|\r\n?|\n|)')
    header: list[str] = []
    fields: list[Field] = []
    cells: list[tuple[int, int, str]] = []
    for found in cell.finditer(text, start, end):
        part = 2 if found[1] is None else 1
        first = found.end(part) - len(found[part].lstrip())
        cells.append((first, first + len(found[part].strip()), found[part].replace('""', '"').strip()))
        if found[3] == separator:
            continue
        if header:
            record = Group((ITEM,), cells[0][0], found.end())
            for column, (first, last, value) in zip(header, cells, strict=False):
                record.values[column] = value
                fields.append(Field(first, last, value, (ITEM, column), record))
        elif any(value for _, _, value in cells):
            header = [value.lower() for _, _, value in cells]
        cells = []
    return fields
