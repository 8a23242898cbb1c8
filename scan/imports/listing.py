"""Checks the tables of one import and gathers them into rows."""

from collections.abc import Callable, Sequence
from itertools import repeat
from typing import Any

from ...graph.export.columns import DEPENDENCY_FACTS, NODE_FACTS
from ...graph.facts import DependencyFacts, NodeFacts
from ...graph.model import DEFAULT_WEIGHT, STRENGTH_RANK, Dependency, Node
from .tables import Table, invalid, too_big
from .values import CONVERTERS, checked_facts

MAX_ROWS = 20_000_000
_ID_FIELDS = ("id", "parent", "source", "target")


class Listing:
    """What one source lists. Rows are built only from `tables.FIELDS`, so none can name a repository or a path."""

    def __init__(self, origin: str) -> None:
        self.origin = origin
        self.nodes: dict[str, Node] = {}
        self.implied: dict[str, Node] = {}
        self.dependencies: dict[tuple[str, ...], Dependency] = {}
        self.ignored: dict[str, None] = {}
        self.ids: dict[Any, Any] = {}  # Every id that was named, so that all its rows share one string.
        self._batches: list[tuple[Sequence[Any], Callable[[int], str]]] = []
        self._count = 0

    def add(self, table: Table) -> None:
        self.ignored.update(dict.fromkeys(table.ignored))
        self._count += len(next(iter(table.columns.values())))
        if self._count > MAX_ROWS:
            raise too_big(table.place(0), f"one import holds at most {MAX_ROWS:,} rows")
        columns = {field: self._converted(table, field) for field in table.columns}
        if table.holds == "nodes":
            self._add_nodes(table, columns)
        else:
            self._add_dependencies(table, columns)

    def place_of(self, wanted: Callable[[Node | Dependency], bool]) -> str:
        """Where the first such row was written."""
        return next(place(index) for rows, place in self._batches for index, row in enumerate(rows) if wanted(row))

    def _converted(self, table: Table, field: str) -> list[Any]:
        column, convert = table.columns[field], CONVERTERS[field]
        value = None
        try:
            if not set(map(type, column)) <= {str, type(None)}:
                return [None if (value := each) in (None, "") else convert(value) for each in column]
            known = self.ids if field in _ID_FIELDS else {}
            for value in dict.fromkeys(column):
                if value not in known:
                    known[value] = convert(value) if value else None
            return list(map(known.__getitem__, column))
        except ValueError as error:
            index = next(index for index, each in enumerate(column) if each is value)
            raise invalid(table.place(index), f"{field} {error}") from None

    def _add_nodes(self, table: Table, columns: dict[str, list[Any]]) -> None:
        _require(table, columns, "id", "kind")
        ids = columns["id"]
        columns["name"] = (
            [name or id for name, id in zip(columns["name"], ids, strict=True)] if "name" in columns else ids
        )
        _gather_facts(table, columns, NodeFacts, NODE_FACTS)
        nodes = self._rows(Node, table, columns)
        listed = self.implied if table.implied else self.nodes
        for index, node in enumerate(nodes):
            if listed.setdefault(node.id, node) != node and not (table.implied or table.shared):
                first = self.place_of(lambda row, node=node: row is listed[node.id])
                raise invalid(table.place(index), f"{node.id!r} is also listed, with other values, at {first}")

    def _add_dependencies(self, table: Table, columns: dict[str, list[Any]]) -> None:
        _require(table, columns, "source", "target")
        if strengths := columns.get("strength"):
            weights = columns.get("weight") or repeat(None)
            columns["weight"] = [
                own or DEFAULT_WEIGHT.get(strength) for own, strength in zip(weights, strengths, strict=False)
            ]
        _gather_facts(table, columns, DependencyFacts, DEPENDENCY_FACTS)
        first_with = self.dependencies.setdefault
        for dependency in self._rows(Dependency, table, columns):
            if first_with(dependency[:3], dependency) is not dependency:
                self._merge(dependency)

    def _merge(self, new: Dependency) -> None:
        """A source asserts one dependency per ends and type, so parallel rows become one that has the same impact."""
        old = self.dependencies.setdefault(new[:3], new)
        strongest = min(old, new, key=lambda each: STRENGTH_RANK[each.strength])
        self.dependencies[new[:3]] = strongest._replace(
            weight=max(old.weight, new.weight),
            bidirectional=old.bidirectional and new.bidirectional,
            facts={**old.facts, **new.facts},
        )
        if old.bidirectional != new.bidirectional:
            mutual = old if old.bidirectional else new
            self._merge(mutual._replace(source=mutual.target, target=mutual.source, bidirectional=False))

    def _rows(self, row_type: Any, table: Table, columns: dict[str, list[Any]]) -> list[Any]:
        defaults = {**row_type._field_defaults, "origin": self.origin}
        ordered = [_filled(columns.get(field), defaults.get(field)) for field in row_type._fields]
        rows = list(map(tuple.__new__, repeat(row_type), zip(*ordered, strict=False)))
        self._batches.append((rows, table.place))
        return rows


def _filled(column: list[Any] | None, default: Any) -> Any:
    if column is None:
        return repeat(default)
    return column if default is None else [default if value is None else value for value in column]


def _require(table: Table, columns: dict[str, list[Any]], *fields: str) -> None:
    for field in fields:
        if not all(column := columns.get(field, [None])):
            raise invalid(table.place(column.index(None)), f"{field} is missing")


def _gather_facts(
    table: Table, columns: dict[str, list[Any]], model: type[NodeFacts | DependencyFacts], names: Sequence[str]
) -> None:
    given = [name for name in names if name in columns]
    if not given:
        return
    columns["facts"] = gathered = []
    for index, values in enumerate(zip(*(columns[name] for name in given), strict=True)):
        supplied = {name: value for name, value in zip(given, values, strict=True) if value is not None}
        try:
            gathered.append(checked_facts(model, supplied) if supplied else None)
        except ValueError as error:
            raise invalid(table.place(index), str(error)) from None
