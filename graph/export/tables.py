"""JSON and CSV: the two formats that `excise import` reads back."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from itertools import repeat
from typing import Any

import orjson

from .columns import FORMAT_NAME, FORMAT_VERSION, LIST_SEPARATORS, guard_cell
from .excerpt import Columns, Excerpt

_NOT_PLAIN = re.compile(rf"[{LIST_SEPARATORS}]|^[\[\s]|\s$|^$")


def as_json(excerpt: Excerpt) -> str:
    """A row a line, so that two exports can be compared with diff."""
    nodes, dependencies = _json_rows(excerpt.node_columns()), _json_rows(excerpt.dependency_columns())
    head = f'"format": "{FORMAT_NAME}", "version": {FORMAT_VERSION}'
    return f'{{{head},\n"nodes": [\n{nodes}\n],\n"dependencies": [\n{dependencies}\n]}}\n'


def _json_rows(columns: Columns) -> str:
    rows = (
        {name: value for name, value in zip(columns, row, strict=False) if value is not None}
        for row in zip(*columns.values(), strict=True)
    )
    text = io.BytesIO()
    # Joining them would hold every one of orjson's oversized buffers at once.
    text.writelines(orjson.dumps(row) + b",\n" for row in rows)
    return text.getvalue()[:-2].decode()


def as_csv(excerpt: Excerpt) -> str:
    """One table: first the nodes, which have an id, then the dependencies, which have a source and a target."""
    tables = excerpt.node_columns(), excerpt.dependency_columns()
    header = list(dict.fromkeys(("id", "kind", *tables[0], *tables[1])))
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(header)
    for table in filter(None, tables):
        cells = [rendered(table[name], _cell) if name in table else repeat("") for name in header]
        writer.writerows(zip(*cells, strict=False))
    return text.getvalue()


def rendered(column: Sequence[Any], render: Callable[[Any], str]) -> Iterable[str]:
    """Renders each distinct value once, unless the values are lists."""
    try:
        return map({value: render(value) for value in set(column)}.__getitem__, column)
    except TypeError:
        return map(render, column)


def plain_text(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    if (
        isinstance(value, list | tuple)
        and value
        and all(isinstance(each, str) and not _NOT_PLAIN.search(each) for each in value)
    ):
        return " | ".join(value)
    return orjson.dumps(value).decode()


def _cell(value: Any) -> str:
    text = plain_text(value)
    if isinstance(value, float) and value >= 1 and text[-4:-3] == ".":
        return f"{text}0"  # In much of the world, 1.234 is more than a thousand.
    return guard_cell(text)
