"""A deprecation's migration guide, in Markdown. It is made from the graph each time, so it lists what is left now."""

from collections import defaultdict
from collections.abc import Iterator

from ...graph.markdown import bullets, code, heading, paragraph, table
from ...graph.model import FileRole, Node
from ...graph.workspace import Workspace
from ...removal.owners import owners_of
from ..phase_out.planning import known_features
from ..times import day_of, now_of
from ..usage.summary import contents, usage_of
from .progress import dependents_left, progress_line, suggestion
from .records import Deprecation, Phase, usable_replacement

_MOST_ROWS = 200
_MEANING = {
    Phase.ANNOUNCEMENT: "It works as before. Owners and users are told, and API answers warn.",
    Phase.WARNING: "It works as before. Plan your move.",
    Phase.MIGRATION: "It works as before. Move now.",
    Phase.SOFT_REMOVAL: "It still runs for those who use it. New dependencies are refused.",
    Phase.HARD_REMOVAL: "It is backed up and deleted, once nothing needs or uses it.",
}


def notice_text(workspace: Workspace, deprecation: Deprecation) -> str:
    if not deprecation.is_open:
        return f"The deprecation of {deprecation.name} is {deprecation.status.lower()}."
    deadline = day_of(deprecation.deadline(now_of(workspace)))
    instead = f" Use {deprecation.replacement} instead." if deprecation.replacement else ""
    return f"{deprecation.node} is deprecated, and is due for removal on {deadline}.{instead}"


def migration_guide(workspace: Workspace, deprecation: Deprecation) -> str:
    replacement = usable_replacement(workspace, deprecation.replacement)
    spans = deprecation.timeline(now_of(workspace))
    blocks = [
        heading(1, f"Moving off {deprecation.name}"),
        paragraph(notice_text(workspace, deprecation)),
        paragraph(deprecation.reason, "Why:") if deprecation.reason else "",
        table(("Phase", "From", "What it means"), [(s.phase, day_of(s.start), _MEANING[s.phase]) for s in spans]),
        *_what_to_change(workspace, deprecation),
        *_features(workspace, deprecation, replacement),
        *_how(workspace, deprecation, replacement),
    ]
    return "\n\n".join(filter(None, blocks)) + "\n"


def _what_to_change(workspace: Workspace, deprecation: Deprecation) -> Iterator[str]:
    view = workspace.view()
    left = dependents_left(view, deprecation.node)
    nodes = workspace.nodes(list(left)[:_MOST_ROWS])
    owners = owners_of(workspace, view, nodes.values())
    places, doubts = defaultdict(dict), []
    for r in workspace.references_into(contents(view, deprecation.node)):
        if r.is_doubt:
            doubts.append((f"{r.path}:{r.line}", r.text))
        elif r.role not in (FileRole.HISTORY, FileRole.TOMBSTONE):
            places[r.source][f"{r.path}:{r.line}"] = None
    yield heading(2, "What is left to change")
    yield paragraph(progress_line(workspace, deprecation))
    rows = [
        (nodes[id_].name, d.strength, list(owners[id_]) or None, [*places[id_]][:5] or f"no file ({d.origin})")
        for id_, d in left.items()
        if id_ in nodes
    ]
    yield table(("Dependent", "Strength", "Owner", "Where"), rows, len(left))
    yield table(("May also refer to it", "Line"), doubts[:_MOST_ROWS], len(doubts))


def _features(workspace: Workspace, deprecation: Deprecation, replacement: Node | None) -> Iterator[str]:
    node = workspace.nodes([deprecation.node]).get(deprecation.node) or deprecation.last_known_node()
    features = known_features(node, usage_of(workspace, node.id))
    offered = known_features(replacement, usage_of(workspace, replacement.id)) if replacement else {}
    rows = [
        (name, feature.alternative or (replacement.name if replacement and name in offered else None))
        for name, feature in features.items()
    ]
    if rows:
        yield heading(2, "Features")
        yield table(("Feature", "Now offered by"), rows[:_MOST_ROWS], len(rows))


def _how(workspace: Workspace, deprecation: Deprecation, replacement: Node | None) -> Iterator[str]:
    yield heading(2, "How")
    if replacement is None:
        yield paragraph(suggestion(workspace, deprecation) or "No replacement is named.")
        yield paragraph("Take out each use above, or ask for more time:")
        yield code(f"excise deprecation extend {deprecation.id} 30")
        return
    steps = (
        f"Check that {replacement.name} does what you need.",
        "Run the command below. It shows its edits first, and removes nothing.",
        "Change by hand what it lists as manual, and every caller that has no file here.",
    )
    yield bullets(steps, numbered=True)
    yield code(f"excise deprecation migrate {deprecation.id}")
