"""Works out how to put a backup's nodes and dependencies back into the graph as it is now."""

from collections.abc import Collection
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Dependency, Images, Json, Node, Record, Rows
from ...graph.stores.encoding import dump_rows, load_rows
from ...graph.workspace import Workspace
from ..records import removed_nodes

# What a restore could not put back because another removal still stands. That one's restore then does it.
_WAITING = ("restore-waiting", "all")


class Waiting(NamedTuple):
    dependencies: list[Dependency]
    parents: dict[str, str]  # By child.
    edits: list[list[str]]  # A backup, and the repository and path of an edit in it that is not undone yet.

    def record(self) -> Record:
        rows = dump_rows(Rows([], self.dependencies))
        return Record(*_WAITING, {"rows": rows, "parents": self.parents, "edits": self.edits})


def read_waiting(workspace: Workspace) -> Waiting:
    value: Json = workspace.record(*_WAITING) or {"rows": {}, "parents": {}, "edits": []}
    return Waiting(load_rows(value["rows"]).dependencies, value["parents"], value["edits"])


def rows_back(workspace: Workspace, graph: Images, edits: list[list[str]], notes: list[str]) -> Change:
    """`edits` are those that still wait afterwards. Adds to `notes` what could not be put back."""
    waiting, index = read_waiting(workspace), workspace.view().index
    nodes = {node.id: node for node in graph.before.nodes}
    for taken in workspace.nodes(nodes).values():
        _require_same(nodes[taken.id], taken)
        nodes[taken.id] = _with_later_settings(nodes[taken.id], taken)
    restorable = removed_nodes(workspace).keys() - nodes.keys()

    def exists(id_: str) -> bool:
        return id_ in nodes or id_ in index

    orphans = {id_: node.parent for id_, node in nodes.items() if node.parent and not exists(node.parent)}
    notes += (f"{id_} is back without its parent {parent}, which is gone." for id_, parent in orphans.items())
    nodes |= {id_: nodes[id_]._replace(parent=None) for id_ in orphans}
    adopted = workspace.nodes([child for child, parent in waiting.parents.items() if parent in nodes])
    nodes |= {id_: n._replace(parent=waiting.parents[id_]) for id_, n in adopted.items() if n.parent is None}

    wanted = Rows([], graph.before.dependencies + graph.after.dependencies + waiting.dependencies)
    stored = {d.key: d for d in workspace.store.stored(workspace.name, wanted).dependencies}.values()
    as_left = {d[:7] for d in graph.after.dependencies}
    moved_back = [d for d in stored if d[:7] in as_left]
    # What has been written since the removal is newer than the backup, and stays.
    newer = Rows([], [d for d in stored if d[:7] not in as_left])
    own = Rows([], graph.before.dependencies).without(newer).dependencies
    back, loose = {}, []
    for d in Rows([], waiting.dependencies).without(newer).dependencies + own:
        if exists(d.source) and exists(d.target):
            back[d.key] = d
        elif all(exists(end) or end in restorable for end in d[:2]):
            loose.append(d)
    notes += (_lost(d, exists(d.source)) for d in own if d.key not in back)
    parents = {child: parent for child, parent in (waiting.parents | orphans).items() if parent in restorable}
    still = Waiting(loose, parents, edits)
    records = [still.record()] if still != waiting else []
    return Change(put=Rows(list(nodes.values()), list(back.values()), [], records), drop=Rows([], moved_back))


def _lost(dependency: Dependency, has_source: bool) -> str:
    gone = dependency.target if has_source else dependency.source
    return f"The dependency of {dependency.source} on {dependency.target} is not back, because {gone} is gone."


def _require_same(archived: Node, taken: Node) -> None:
    """A scanned node is what its file says, and the files are compared by themselves."""
    fields: Collection[str] = ("kind", "name", "subkind", "repository", "path")
    if archived.repository is None:
        fields = (*fields, "stage", "core", "owner", "facts")
    if any(getattr(archived, field) != getattr(taken, field) for field in fields):
        message = f"Nothing was changed, because the id {taken.id!r} is taken by something different."
        raise ExciseError(Code.CONFLICT, message, node=taken.id)


def _with_later_settings(archived: Node, taken: Node) -> Node:
    """The node came back by itself. What people have set on it since is newer than the backup."""
    fields = {field: getattr(taken, field) for field in taken.pinned if not field.startswith("facts.")}
    pinned = tuple(sorted({*archived.pinned, *taken.pinned}))
    return archived._replace(**fields, facts={**archived.facts, **taken.facts}, pinned=pinned, state=taken.state)
