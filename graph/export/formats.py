"""The formats of an export, and the part of the graph that goes into one."""

from collections.abc import Collection
from enum import StrEnum

from ..errors import StaleRevisionError
from ..memory import paused_gc
from ..model import DependencyType
from ..topology.impact import Impact
from ..workspace import Workspace
from .diagrams import as_dot, as_graphml, as_mermaid
from .excerpt import Excerpt
from .tables import as_csv, as_json

_READ_ATTEMPTS = 5


class ExportFormat(StrEnum):
    JSON = "JSON"
    CSV = "CSV"
    GRAPHML = "GRAPHML"
    DOT = "DOT"
    MERMAID = "MERMAID"


_WRITERS = {
    ExportFormat.JSON: as_json,
    ExportFormat.CSV: as_csv,
    ExportFormat.GRAPHML: as_graphml,
    ExportFormat.DOT: as_dot,
    ExportFormat.MERMAID: as_mermaid,
}


def export(
    workspace: Workspace,
    format: ExportFormat,
    impact: Impact | None = None,
    types: Collection[DependencyType] | None = None,
) -> str:
    """The whole graph, or the nodes that `impact` removes and affects; with the dependencies of `types` among them."""
    with paused_gc():
        excerpt = _whole(workspace) if impact is None else _reached(workspace, impact)
        dependencies = [each for each in excerpt.dependencies if types is None or each.type in types]
        return _WRITERS[format](Excerpt(sorted(excerpt.nodes), sorted(dependencies), excerpt.measures))


def _whole(workspace: Workspace) -> Excerpt:
    # Reading is no snapshot, so it counts only if no commit came in between.
    for _ in range(_READ_ATTEMPTS):
        revision = workspace.revision()
        rows = workspace.store.rows(workspace.name)
        if workspace.revision() == revision:
            return Excerpt(rows.nodes, rows.dependencies)
    raise StaleRevisionError


def _reached(workspace: Workspace, impact: Impact) -> Excerpt:
    measures = dict.fromkeys(impact.removed_ids, ("REMOVED", 1.0, 0))
    measures |= {row.id: (row.effect.value, row.score, row.depth) for row in impact.affected()}
    found = workspace.nodes(measures)
    if len(found) < len(measures):
        raise StaleRevisionError
    nodes = [
        node._replace(parent=None) if node.parent and node.parent not in found else node for node in found.values()
    ]
    dependencies = workspace.store.dependencies_on(workspace.name, found)
    return Excerpt(nodes, [each for each in dependencies if each.source in found], measures)
