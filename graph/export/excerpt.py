"""What is exported, as the columns that the writers share."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from ..model import Dependency, Node
from . import columns

Columns = dict[str, Sequence[Any]]


class Excerpt(NamedTuple):
    """Every parent and every end of a dependency is among `nodes`, so an export can be imported on its own."""

    nodes: list[Node]
    dependencies: list[Dependency]
    measures: Mapping[str, tuple[str, float, int]] = {}  # For an impact: effect, score and depth by node.

    def node_columns(self) -> Columns:
        found = _columns(
            self.nodes, Node._fields, (*columns.NODE_FIELDS, *columns.SHOWN_NODE_FIELDS), columns.NODE_FACTS
        )
        if self.measures:
            measured = zip(*(self.measures[node.id] for node in self.nodes), strict=True)
            found |= dict(zip(columns.IMPACT_FIELDS, measured, strict=True))
        return found

    def dependency_columns(self) -> Columns:
        return _columns(self.dependencies, Dependency._fields, columns.DEPENDENCY_FIELDS, columns.DEPENDENCY_FACTS)


def _columns(rows: Sequence[Any], layout: Sequence[str], fields: Sequence[str], facts: Sequence[str]) -> Columns:
    """Without the columns that no row fills. In the others, None is a value that is not set."""
    if not rows:
        return {}
    stored = dict(zip(layout, zip(*rows, strict=True), strict=True))
    found: Columns = {field: [value or None for value in stored[field]] for field in fields if any(stored[field])}
    supplied = set().union(*filter(None, stored["facts"]))
    return found | {name: [each.get(name) for each in stored["facts"]] for name in facts if name in supplied}
