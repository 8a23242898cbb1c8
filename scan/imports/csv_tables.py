"""CSV as scripts and spreadsheets write it. One file holds nodes, dependencies, or rows of both."""

import csv
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, compress, islice
from typing import NamedTuple, TextIO

from ...graph.export.columns import cell_text
from .tables import FIELDS, Holds, Table, field_called, invalid, refuse_misspelling, too_big

MAX_LINE = 1_000_000
_HEADER_WITHIN = 20
_BATCH = 20_000
_KEYS: dict[Holds, tuple[str, ...]] = {"nodes": ("id", "kind"), "dependencies": ("source", "target")}


class _Header(NamedTuple):
    delimiter: str
    row: int
    fields: dict[str, int]  # By position.
    ignored: list[str]
    width: int  # Up to the last heading; spreadsheets pad rows with empty cells.


def csv_tables(name: str, stream: TextIO) -> Iterator[Table]:
    lines = _bounded_lines(name, stream)
    opening = list(islice(lines, _HEADER_WITHIN))
    header = _find_header(name, opening)
    reader = csv.reader(
        chain(opening[header.row :], lines), delimiter=header.delimiter, strict=True, skipinitialspace=True
    )
    first = header.row + 1
    while True:
        rows: list[list[str]] = []
        try:
            rows.extend(islice(reader, _BATCH))
        except csv.Error as error:
            raise invalid(
                f"{name}, row {first + len(rows)}", f"this is not valid CSV ({error}); check its quotes"
            ) from None
        if not rows:
            return
        yield from _batch_tables(name, header, rows, range(first, first + len(rows)))
        first += len(rows)


def _bounded_lines(name: str, stream: TextIO) -> Iterator[str]:
    read = stream.readline
    while line := read(MAX_LINE):
        if len(line) == MAX_LINE:
            raise too_big(name, f"a line is longer than {MAX_LINE:,} characters")
        yield line


def _find_header(name: str, opening: Sequence[str]) -> _Header:
    """The header tells the delimiter, and whatever stands above it is a title."""
    for row, line in enumerate(opening, 1):
        for delimiter in ",;\t|":
            try:
                headings = [
                    cell.strip() for cell in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))
                ]
            except csv.Error:
                continue
            names = set(map(field_called, headings))
            if any(names.issuperset(keys) for keys in _KEYS.values()):
                return _read_header(f"{name}, row {row}", delimiter, row, headings)
    raise invalid(name, "found no header row: nodes need the columns id and kind, dependencies source and target")


def _read_header(place: str, delimiter: str, row: int, headings: list[str]) -> _Header:
    fields: dict[str, int] = {}
    ignored = []
    for position, heading in enumerate(headings):
        if (field := field_called(heading)) in fields:
            raise invalid(place, f"the column {field} is there twice")
        if field:
            fields[field] = position
        elif heading:
            refuse_misspelling(heading, place)
            ignored.append(heading)
    return _Header(delimiter, row, fields, ignored, max(index for index, heading in enumerate(headings, 1) if heading))


def _batch_tables(name: str, header: _Header, rows: list[list[str]], numbers: Sequence[int]) -> Iterator[Table]:
    if set(map(len, rows)) != {header.width}:
        rows = [_fitted(f"{name}, row {number}", row, header.width) for number, row in zip(numbers, rows, strict=True)]
    cells = list(zip(*rows, strict=True))
    columns = {field: _cleaned(cells[position]) for field, position in header.fields.items()}
    kinds: list[Holds] = [holds for holds, keys in _KEYS.items() if columns.keys() >= set(keys)]
    chosen: Mapping[Holds, list[bool] | None]
    if len(kinds) == 1 and None not in columns[_KEYS[kinds[0]][0]]:
        chosen = {kinds[0]: None}
    else:
        chosen = _sorted_rows(kinds, columns)
    for holds, mask in chosen.items():
        kept = {field: column for field, column in columns.items() if field in FIELDS[holds]}
        rows_of = numbers
        if mask is not None:
            kept = {field: list(compress(column, mask)) for field, column in kept.items()}
            rows_of = list(compress(numbers, mask))
        if rows_of:
            yield Table(holds, kept, lambda index, rows=rows_of: f"{name}, row {rows[index]}", ignored=header.ignored)


def _sorted_rows(kinds: list[Holds], columns: dict[str, list[str | None]]) -> dict[Holds, list[bool]]:
    """Which rows are nodes and which dependencies. A blank row is neither."""
    filled = list(map(any, zip(*columns.values(), strict=True)))
    if len(kinds) == 1:
        return {kinds[0]: filled}
    linked = list(map(any, zip(columns["source"], columns["target"], strict=True)))
    return {"nodes": [row and not link for row, link in zip(filled, linked, strict=True)], "dependencies": linked}


def _fitted(place: str, row: list[str], width: int) -> list[str]:
    if any(cell.strip() for cell in row[width:]):
        raise invalid(place, f"it has more cells than the header's {width}; put quotes round a value with a separator")
    return row[:width] + [""] * (width - len(row))


def _cleaned(cells: Sequence[str]) -> list[str | None]:
    clean = {cell: cell_text(cell) or None for cell in set(cells)}
    return list(map(clean.__getitem__, cells))
