"""Nodes that too much rests on, and names that more than one node answers to."""

from collections import defaultdict
from collections.abc import Iterator

from ...graph.model import FileRole, Node, NodeKind
from ...graph.topology.risk import counted, listed
from ..hotspots import hotspots
from ..model import Finding, Severity
from ..survey import Survey


def single_points_of_failure(survey: Survey) -> Iterator[Finding]:
    index, options = survey.index, survey.options
    top = [spot for spot in hotspots(index, options.single_points) if spot.breaks >= options.critical_breaks]
    rows = survey.look_up([spot.id for spot in top])
    for id_, breaks in top:
        if id_ in rows and not rows[id_].facts.get("alternatives"):
            yield Finding(
                "single-point-of-failure",
                Severity.MEDIUM,
                f"{counted(breaks, 'node')} would break without {survey.label(id_)}.",
                (id_,),
                survey.location(id_),
                (f"{counted(index.fan(id_)[0], 'node')} depend on it directly.", "No alternative is recorded."),
                "Record an alternative, weaken the dependencies that can do without it, or mark it core.",
            )


def name_collisions(survey: Survey) -> Iterator[Finding]:
    capsules = [node for node in survey.nodes.values() if node.kind is NodeKind.CAPSULE]
    groups: dict[tuple[str, str], list[Node]] = defaultdict(list)
    for node in (*survey.of_kind(NodeKind.AGENT), *survey.of_kind(NodeKind.WORKFLOW), *capsules):
        if node.role in (None, FileRole.LIVE):
            groups[node.subkind or node.kind.lower(), node.name.casefold()].append(node)
    for (what, name), nodes in sorted(groups.items()):
        if len(nodes) > 1:
            ids = sorted(node.id for node in nodes)
            scopes = {(node.repository, node.parent) for node in nodes}
            shares_scope = len(scopes) < len(nodes)
            yield Finding(
                "name-collision",
                Severity.MEDIUM if shares_scope else Severity.LOW,
                f"{len(nodes):,} nodes are the {what} {nodes[0].name}: {listed([survey.label(i) for i in ids])}.",
                tuple(ids),
                survey.location(ids[0]),
                (
                    "Two of them are in the same container, so one may hide the other."
                    if shares_scope
                    else "Each is in another container, so only the bare name is ambiguous.",
                ),
                "Rename all but one, or merge them.",
                f"{what} {name}",
            )
