"""The workspace as a whole: its size, its scan and its audit log."""

from datetime import datetime

from ..graph.stores.port import EventFilter
from ..graph.topology.census import take_census
from ..graph.workspace import stamp
from ..schema.context import Info
from ..schema.graph import Change
from ..schema.impact import gaps_of
from ..schema.paging import After, Connection, First, keyset_page, page_size, read_cursor
from ..schema.workspace import Event, KindCount, Repository, Workspace, event_of
from .operations import Operations

operations = Operations()


@operations.query()
def workspace(info: Info) -> Workspace:
    """The workspace that this request is about. Over HTTP, the header X-Excise-Workspace chooses it."""
    view = info.context.view
    kinds, dependencies = take_census(view.index)
    return Workspace(
        name=info.context.workspace.name,
        revision=view.head.revision,
        node_count=sum(kinds.values()),
        dependency_count=dependencies,
        kinds=[KindCount(kind=kind, count=count) for kind, count in kinds.items()],
        repositories=[Repository(name=name, gaps=gaps_of(r.gaps)) for name, r in sorted(view.repositories.items())],
    )


@operations.query()
def history(
    info: Info,
    node: str | None = None,
    actor: str | None = None,
    kind: str | None = None,
    since: datetime | None = None,
    until: datetime | None = None,
    first: First = 50,
    after: After = None,
) -> Connection[Event]:
    """The audit log, newest first. `node` is a ref, or the id of a node that has been removed."""
    context = info.context
    store, name = context.workspace.store, context.workspace.name
    if node is not None and not store.events(name, EventFilter(node=node), 1):
        node = context.workspace.resolve(node).id
    where = EventFilter(node, actor, kind, since=since and stamp(since), until=until and stamp(until))
    (before,) = read_cursor(after, int) or (None,)
    return keyset_page(
        context,
        store.events(name, where._replace(before_revision=before), page_size(context, first) + 1),
        first,
        lambda event: (event.revision,),
        lambda shown: [event_of(event) for event in shown],
        lambda: store.count_events(name, where),
    )


@operations.mutation()
def scan(info: Info) -> Change:
    """Reads the workspace's repositories again."""
    from ..scan.sync import scan_workspace

    return Change(revision=scan_workspace(info.context.workspace, info.context.caller.name))
