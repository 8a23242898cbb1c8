"""The formats of an export, and the part of the graph that goes into one."""

from collections.abc import Collection, Sequence
from enum import StrEnum

from ..errors import StaleRevisionError
from ..impact import Impact
from ..memory import paused_gc
from ..model import DependencyType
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
    targets: Sequence[str] | None = None,
    types: Collection[DependencyType] | None = None,
    max_depth: int | None = None,
) -> str:
    """The whole graph; with `targets`, what their removal takes and affects. It is all from one revision."""
    with paused_gc():
        for _ in range(_READ_ATTEMPTS):
            revision = workspace.revision()
            excerpt = _whole(workspace) if targets is None else _impact(workspace, targets, types, max_depth)
            if workspace.revision() == revision:
                if types is not None:
                    excerpt.dependencies[:] = [each for each in excerpt.dependencies if each.type in types]
                excerpt.nodes.sort()
                excerpt.dependencies.sort()
                return _WRITERS[format](excerpt)
    raise StaleRevisionError


def _whole(workspace: Workspace) -> Excerpt:
    rows = workspace.store.rows(workspace.name)
    return Excerpt(rows.nodes, rows.dependencies)


def _impact(
    workspace: Workspace, targets: Sequence[str], types: Collection[DependencyType] | None, max_depth: int | None
) -> Excerpt:
    view = workspace.view()
    impact = Impact(view.index, workspace.resolve_ids(targets, view), types, max_depth)
    measures = dict.fromkeys(impact.removed_ids, ("REMOVED", 1.0, 0))
    measures |= {row.id: (row.effect.value, row.score, row.depth) for row in impact.affected()}
    nodes = [
        node if node.parent is None or node.parent in measures else node._replace(parent=None)
        for node in workspace.nodes(measures).values()
    ]
    dependencies = [
        each for each in workspace.store.dependencies_on(workspace.name, measures) if each.source in measures
    ]
    return Excerpt(nodes, dependencies, measures)
