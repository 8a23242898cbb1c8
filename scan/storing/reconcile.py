"""The change that makes the store say what a snapshot says. Unreadable is not absent, and a move is not a removal."""

from collections import Counter
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import NamedTuple

from ...graph.changes.sources import source_change
from ...graph.model import Change, Node, NodeKind, Rows, State
from ...graph.repositories import Gap
from ...graph.stores.port import NodeFilter
from ...graph.workspace import Workspace
from ..code.folders import upwards
from ..resolve.rows import origin_of
from ..snapshot import Snapshot, joined


class Reconciled(NamedTuple):
    change: Change
    moves: Mapping[str, str]  # New ids by old ones.


def reconcile(workspace: Workspace, snapshot: Snapshot, removed: Collection[str], held: Snapshot | None) -> Reconciled:
    """`held` is a snapshot that the store is known to match, which spares reading all of its rows."""
    origins = [origin_of(name) for name in snapshot.roots]
    if held and not removed and _differs_only_in_edits(workspace, snapshot, held):
        pairs = [
            (held.roots[name].rows[path], rows)
            for name, root in snapshot.roots.items()
            for path, rows in root.rows.items()
            if rows is not held.roots[name].rows[path]
        ]
        if not pairs:
            return Reconciled(Change(), {})
        before, after = (joined(side) for side in zip(*pairs, strict=True))
        stored = workspace.store.stored(workspace.name, before)
        return Reconciled(source_change(workspace, origins, after, prune=True, stored=stored), {})
    stored = joined([workspace.store.rows(workspace.name, origin) for origin in origins])
    gaps = snapshot.gaps + _emptied_roots(snapshot, stored, removed)
    asserted = _with_unreadable(snapshot, stored, gaps, removed)
    moves = _moves([node for node in stored.nodes if node.id not in removed], asserted.nodes)
    change = source_change(workspace, origins, asserted, prune=True, moves=moves, removed=removed, stored=stored)
    now = [
        (old, old._replace(gaps=tuple(g for g in gaps if g.repository == old.name))) for old in workspace.repositories()
    ]
    records = [new.record() for old, new in now if new != old and old.name in snapshot.roots]
    return Reconciled(Change(change.put + Rows(records=records), change.drop), moves)


def _differs_only_in_edits(workspace: Workspace, snapshot: Snapshot, held: Snapshot) -> bool:
    if snapshot.linking is not held.linking or snapshot.gaps or held.gaps:
        return False
    # The store keeps dependencies on quarantined files, which no snapshot holds.
    return not workspace.store.search(workspace.name, NodeFilter(state=State.SOFT_REMOVED), "", 1)


def _emptied_roots(snapshot: Snapshot, stored: Rows, removed: Collection[str]) -> list[Gap]:
    """A volume that is not mounted looks like an empty folder."""
    had_files = {
        node.repository for node in stored.nodes if node.id not in removed and node.state is not State.SOFT_REMOVED
    }
    return [
        Gap(name, "", "the folder is empty, so it may not be mounted")
        for name, root in snapshot.roots.items()
        if name in had_files and not root.files and not root.gaps and not any(root.root.iterdir())
    ]


def _with_unreadable(snapshot: Snapshot, stored: Rows, gaps: list[Gap], removed: Collection[str]) -> Rows:
    """The snapshot's rows, with what was last known of the files that could not be read."""
    if not gaps:
        return snapshot.rows
    unread = {gap[:2] for gap in gaps}
    unread -= {(name, path) for name, root in snapshot.roots.items() for path in root.gaps if root.has_text(path)}
    nodes = [
        node
        for node in stored.nodes
        if node.id not in removed and any((node.repository, above) in unread for above in upwards(node.path or ""))
    ]
    kept = {node.id for node in nodes}
    present = kept | {node.id for node in snapshot.rows.nodes}
    digests = {node.id: node.digest for node in snapshot.rows.nodes}
    unchanged = kept | {node.id for node in stored.nodes if digests.get(node.id) == node.digest}

    def holds(source: str, target: str | None) -> bool:
        return (source in kept and (target is None or target in present)) or (target in kept and source in unchanged)

    last_known = Rows(
        nodes,
        [dependency for dependency in stored.dependencies if holds(dependency.source, dependency.target)],
        [reference for reference in stored.references if holds(reference.source, reference.target)],
    )
    rows = snapshot.rows.without(last_known)
    places = {(r.source, r.line, r.column) for r in last_known.references}
    rows.references = [r for r in rows.references if r.target or (r.source, r.line, r.column) not in places]
    return rows + last_known


def _moves(before: list[Node], after: list[Node]) -> dict[str, str]:
    """A node moved if just one went and just one came with the same content, or else with the same kind and name."""
    old_ids, new_ids = {node.id for node in before}, {node.id for node in after}
    went, came = [n for n in before if n.id not in new_ids], [n for n in after if n.id not in old_ids]
    moves: dict[str, str] = {}
    identities: tuple[Callable[[Node], Hashable], ...] = (
        lambda node: (node.digest, node.id[len(f"{node.repository}:{node.path}") :]),
        lambda node: (node.digest, node.name),
        lambda node: (
            node.repository,
            node.kind,
            node.subkind,
            node.name if node.kind is not NodeKind.FILE else node.id,
        ),
    )
    for identity in identities if went and came else ():
        counts = Counter(map(identity, went + came))
        arrivals = {identity(node): node.id for node in came}
        departures = Counter(map(identity, went))
        for node in went:
            key = identity(node)
            if counts[key] == 2 and departures[key] == 1:
                moves[node.id] = arrivals[key]
        taken = set(moves.values())
        went, came = [n for n in went if n.id not in moves], [n for n in came if n.id not in taken]
    return moves
