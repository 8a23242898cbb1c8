"""How far a deprecation has come."""

from ...graph.model import STRENGTH_RANK, Dependency
from ...graph.topology.risk import counted, listed
from ...graph.workspace import View, Workspace
from ..times import day_of, now_of
from ..usage.summary import contents, usage_of
from .records import Deprecation, usable_replacement


def dependents_left(view: View, id_: str) -> dict[str, Dependency]:
    """The nodes that directly need it or its contents, each with its strongest dependency, the strongest first."""
    index = view.index
    inside = set(contents(view, id_)) if id_ in index else set()
    edges = (index.dependency(edge) for part in inside for edge in index.direct_edges(part, incoming=True))
    found: dict[str, Dependency] = {}
    for d in sorted(edges, key=lambda d: (STRENGTH_RANK[d.strength], d.key)):
        for dependent in set(d[:2]) - inside:
            found.setdefault(dependent, d)
    return found


def progress_line(workspace: Workspace, deprecation: Deprecation) -> str:
    left = counted(len(dependents_left(workspace.view(), deprecation.node)), "dependent")
    usage = usage_of(workspace, deprecation.node)
    if (uses := usage.summary.recent_uses) is None:
        return f"It has {left} left. There is no usage data."
    return f"It has {left} left, and had {counted(uses, 'use')} in the last {usage.summary.days} days."


def suggestion(workspace: Workspace, deprecation: Deprecation) -> str | None:
    """The replacement, or else the alternatives that somebody has declared."""
    if replacement := usable_replacement(workspace, deprecation.replacement):
        return f"Use {replacement.name} instead."
    node = workspace.nodes([deprecation.node]).get(deprecation.node)
    alternatives = node.facts.get("alternatives") if node else None
    return f"Its declared alternatives: {listed(alternatives, 10)}." if alternatives else None


def advice(workspace: Workspace, deprecation: Deprecation) -> list[str | None]:
    """The lines that every message about a running deprecation has."""
    return [
        f"It is due for removal on {day_of(deprecation.deadline(now_of(workspace)))}.",
        suggestion(workspace, deprecation),
        progress_line(workspace, deprecation),
        f"The migration guide: excise deprecation guide {deprecation.id}",
    ]
