"""What a dashboard needs beyond the graph itself: subgraphs, search as you type, and the lines round a reference."""

import hashlib

import strawberry

from ..graph.access import Role
from ..graph.errors import Code, ExciseError
from ..graph.picture.model import Request
from ..graph.picture.suggestions import suggest
from ..graph.picture.views import select_picture
from ..scan.secrets import mask_secrets
from ..scan.text import decode, printable
from ..schema.context import Info
from ..schema.graph import Node, node_of
from ..schema.paging import First, page_size
from ..schema.picture import SourceLine, Subgraph, SubgraphInput
from .operations import Operations

operations = Operations()

_LINES_AROUND, _LINE_LENGTH = 3, 300


@operations.query()
def subgraph(info: Info, input: SubgraphInput) -> Subgraph:
    """A part of the graph to draw. What does not fit is gathered into groups, which say how much they hold."""
    context = info.context
    context.spend(context.WALK_COST)
    request = Request(
        view=input.view,
        focus=context.workspace.resolve_ids(input.focus or (), context.view),
        expand=input.expand or (),
        more=input.more or (),
        fold_capsules=input.fold_capsules,
        fold=input.fold or (),
        unfold=input.unfold or (),
        kinds=input.kinds,
        types=input.types,
        min_strength=input.min_strength,
        max_depth=input.max_depth,
        limit=input.limit,
        all_links=input.all_edges,
    )
    return Subgraph(context=context, picture=select_picture(context.view.index, request))


@operations.query()
def suggestions(info: Info, text: str, first: First = 10) -> list[Node]:
    """The nodes most likely meant by part of a name, alias or id, best first. `nodes` lists every match."""
    context = info.context
    context.spend(context.WALK_COST)
    return [node_of(context, row) for row in suggest(context.workspace, context.view, text, page_size(context, first))]


@operations.query(Role.EDITOR)
def reference_context(info: Info, source: strawberry.ID, id: strawberry.ID) -> list[SourceLine]:
    """The lines round the reference `id`, which the node `source` holds. Like diffs, they are not for viewers."""
    workspace = info.context.workspace
    info.context.spend(info.context.WALK_COST)
    reference = next((r for r in workspace.store.references_from(workspace.name, [source]) if r.id == id), None)
    if reference is None or (repository := info.context.view.repositories.get(reference.repository)) is None:
        raise ExciseError(Code.NOT_FOUND, f"{source[:200]!r} holds no such reference in a scanned repository.")
    path = (repository.root / reference.path).resolve()
    try:
        data = path.read_bytes() if path.is_relative_to(repository.root) and path.is_file() else b""
    except OSError as error:
        raise ExciseError(Code.UNAVAILABLE, f"{reference.path} cannot be read: {error.strerror}.") from None
    # Only what was scanned is shown, whatever has taken the file's place since.
    if hashlib.sha256(data).hexdigest() != workspace.resolve(f"{reference.repository}:{reference.path}").digest:
        raise ExciseError(Code.CONFLICT, f"{reference.path} has changed since it was scanned. Scan again.")
    start = max(0, reference.line - 1 - _LINES_AROUND)
    lines = decode(data).text.removesuffix("\n").split("\n")[start : reference.line + _LINES_AROUND]
    return [
        SourceLine(number=number, text=mask_secrets(reference.path, printable(line.rstrip())[:5000])[:_LINE_LENGTH])
        for number, line in enumerate(lines, start + 1)
    ]
