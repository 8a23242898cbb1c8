"""Reconciles what a source asserts now with what is stored, keeping everything that people have set."""

from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from ..model import Change, Dependency, Node, Outcome, Record, Rows, Stage, State
from ..stores.encoding import dump_rows, load_rows
from ..workspace import Workspace

# The settings of nodes and dependencies that are absent for now, as on another branch, wait in this record.
_PARKED = ("parked", "rows")
_PARKED_PARENTS = ("parked", "parents")
_MOVES = "move"
# Starts a pin that an import put on a scanned node. It holds against a rescan, but not against the next import.
# It starts like the pin of a fact, because any other pin is the name of a field.
_IMPORTED = "facts.imported."
_Row = TypeVar("_Row", Node, Dependency)


def source_change(
    workspace: Workspace,
    origins: Collection[str],
    asserted: Rows,
    *,
    prune: bool,
    moves: Mapping[str, str] = {},
    removed: Collection[str] = (),
    stored: Rows | None = None,
) -> Change:
    """The least change that makes the store say what `origins` now assert. Call it inside `Workspace.write`.

    `prune` also drops what they no longer list. `moves` maps the old ids of moved files to the new ones; call
    `move_usage` after the commit. `removed` are nodes that a hard removal takes: they go for good, whatever their
    origin, state or settings. `stored` spares reading the origins' rows, for a caller that knows them.
    """
    store, name = workspace.store, workspace.name
    if stored is None:
        stored = sum((store.rows(name, origin) for origin in origins), Rows())
    parked = load_rows(workspace.record(*_PARKED) or {})
    current = {node.id: node for node in stored.nodes}
    current |= workspace.nodes([node.id for node in asserted.nodes if node.id not in current] + list(removed))
    if not current and not stored and not parked:
        return Change(put=asserted)

    def moved(d: Dependency) -> Dependency:
        return d._replace(source=moves.get(d.source, d.source), target=moves.get(d.target, d.target)) if moves else d

    earlier = current | {node.id: _unparked(node, current.get(node.id)) for node in parked.nodes}
    earlier |= {new: current[old] for old, new in moves.items() if old in current and new not in current}
    nodes = [_merged_node(node, earlier.get(node.id), origins, prune) for node in asserted.nodes]
    earlier_dependencies = {d.key: d for d in map(moved, parked.dependencies + stored.dependencies)}
    dependencies = [_with_settings(d, earlier_dependencies.get(d.key)) for d in asserted.dependencies]
    wanted = Rows(nodes, dependencies, asserted.references, asserted.records)

    unlisted = stored.without(wanted) if prune else Rows()
    absent = [node for node in unlisted.nodes if node.id not in removed]
    foreign = _foreign_dependencies(workspace, [node.id for node in absent], origins)
    wanted += _held(absent, unlisted, wanted, current, foreign, moves, removed)
    drop = (unlisted + Rows([current[id_] for id_ in removed if id_ in current])).without(wanted)
    gone = {node.id for node in drop.nodes}
    files = {node.id for node in drop.nodes if node.repository is not None}.difference(removed)
    wanted += _following_children(workspace, files, gone, wanted, moves)
    wanted.nodes = [node._replace(parent=None) if node.parent in gone else node for node in wanted.nodes]

    waiting = Rows(
        parked.nodes + [n for n in drop.nodes if (n.pinned or n.state is not State.ACTIVE) and n.id not in moves],
        [moved(d) for d in parked.dependencies + [d for d in drop.dependencies if d.pinned]]
        + [moved(d) for d in foreign if d.source in gone or d.target in gone],
    )
    wanted += _parking(workspace, parked, waiting, wanted, gone, origins, removed)
    wanted.records += [
        Record(_MOVES, old, {"to": new})
        for old, new in moves.items()
        if old in current and current[old].state is not State.ACTIVE
    ]
    known = Rows(list(current.values()), stored.dependencies, stored.references)
    known.records = store.stored(name, Rows(records=wanted.records)).records
    return Change(put=_differing(wanted, known), drop=drop)


def _unparked(parked: Node, made_since: Node | None) -> Node:
    """Writing a node under the id of an absent file must not cost that file its settings, least of all its guards."""
    if made_since is None:
        return parked
    node = _with_settings(_with_settings(made_since, parked), made_since)
    return node._replace(
        core=parked.core or node.core,
        stage=parked.stage if parked.stage is Stage.DEPLOYED else node.stage,
        state=parked.state if node.state is State.ACTIVE else node.state,
        pinned=tuple(sorted({*parked.pinned, *made_since.pinned})),
    )


def _following_children(
    workspace: Workspace, files: set[str], gone: set[str], wanted: Rows, moves: Mapping[str, str]
) -> Rows:
    """What other sources have put inside these vanished files follows a move, or waits until the file is back."""
    parked = workspace.record(*_PARKED_PARENTS) or {}
    if not files and not parked:
        return Rows()
    index, listed = workspace.view().index, {node.id for node in wanted.nodes}
    parents = {**parked, **{c: moves.get(id_, id_) for id_ in files if id_ in index for c in index.children(id_)}}
    children = [c for c in workspace.nodes(parents.keys() - gone - listed).values() if not c.parent or c.parent in gone]
    back = [child._replace(parent=parents[child.id]) for child in children if parents[child.id] in listed]
    still = {child.id: parents[child.id] for child in children if parents[child.id] not in listed}
    return Rows(back, records=[Record(*_PARKED_PARENTS, still)] if still != parked else [])


def with_state(workspace: Workspace, id_: str, state: State) -> Rows:
    """The rows that give a node this state, also while its file is absent."""
    parked = load_rows(workspace.record(*_PARKED) or {})
    rows = Rows([node._replace(state=state) for node in workspace.nodes([id_]).values()])
    if any(node.id == id_ for node in parked.nodes):
        parked.nodes = [node._replace(state=state) if node.id == id_ else node for node in parked.nodes]
        rows.records.append(Record(*_PARKED, dump_rows(parked)))
    return rows


def pinned_fields(row: Node | Dependency) -> dict[str, Any]:
    """The values, other than facts, that no rescan overwrites."""
    return {field: getattr(row, field) for field in _pins(row) if not field.startswith("facts.")}


def _pins(row: Node | Dependency) -> set[str]:
    return {pin.removeprefix(_IMPORTED) for pin in row.pinned}


def _differing(wanted: Rows, known: Rows) -> Rows:
    tables = []
    for rows, old_rows in zip(wanted.tables(), known.tables(), strict=True):
        old = {row.key: row for row in old_rows}
        tables.append([row for row in rows if old.get(row.key) != row] if old else rows)
    return Rows(*tables)


def _with_settings(row: _Row, old: _Row | None) -> _Row:
    if old is None:
        return row
    if old[:-1] == row[:-1]:
        return old
    pins, fields = _pins(old), pinned_fields(old)
    facts = {key: value for key, value in old.facts.items() if f"facts.{key}" in pins}
    return row._replace(**fields, facts={**row.facts, **facts}, pinned=old.pinned, created=old.created)


def _merged_node(node: Node, old: Node | None, origins: Collection[str], replace: bool) -> Node:
    if old is None or old[:-1] == node[:-1]:
        return old or node
    listed_by = {*old.listed_by, old.origin}.difference(origins)
    if node.repository is None and (old.origin not in origins or not replace):
        node = _updated(old, node)
        listed_by = listed_by.union(origins) - {old.origin}
        old = old._replace(pinned=tuple(pin for pin in old.pinned if not pin.startswith(_IMPORTED)))
    settled = _with_settings(node, old)
    return settled._replace(
        state=old.state, listed_by=tuple(sorted(listed_by)), pinned=tuple(sorted({*old.pinned, *node.pinned}))
    )


def _updated(old: Node, listing: Node) -> Node:
    """An import that adds to a node changes what it states, and leaves the rest."""
    stated = {field: value for field in ("stage", "core", "owner") if (value := getattr(listing, field))}
    facts = {**old.facts, **listing.facts}
    if old.repository is not None:
        # Pinned, or the next scan would undo it.
        pins = [_IMPORTED + field for field in (*stated, *(f"facts.{name}" for name in listing.facts))]
        return old._replace(**stated, facts=facts, pinned=(*old.pinned, *pins))
    stated |= {field: value for field in ("kind", "subkind", "parent", "aliases") if (value := getattr(listing, field))}
    return old._replace(**stated, name=old.name if listing.name == listing.id else listing.name, facts=facts)


def _foreign_dependencies(workspace: Workspace, ids: list[str], origins: Collection[str]) -> list[Dependency]:
    store, name = workspace.store, workspace.name
    attached = store.dependencies_on(name, ids) + store.dependencies_from(name, ids) if ids else []
    return list({d.key: d for d in attached if d.origin not in origins}.values())


def _held(
    absent: list[Node],
    unlisted: Rows,
    wanted: Rows,
    current: Mapping[str, Node],
    foreign: list[Dependency],
    moves: Mapping[str, str],
    removed: Collection[str],
) -> Rows:
    """What stays although its source no longer lists it."""
    needed = {end for d in foreign for end in d[:2]}
    nodes = []
    for node in absent:
        if node.repository is None and node.listed_by:
            nodes.append(node._replace(origin=node.listed_by[0], listed_by=node.listed_by[1:]))
        elif node.repository is None and (node.core or node.id in needed):
            nodes.append(node)
        elif node.state is State.SOFT_REMOVED and node.id not in moves:
            nodes.append(node)  # Its files may be in quarantine, and only a restore or a hard removal ends that.
    quarantined = {node.id for node in nodes if node.state is State.SOFT_REMOVED and node.repository is not None}
    if not quarantined:
        return Rows(nodes)
    present = {node.id for node in wanted.nodes + nodes}.difference(removed)
    # A referrer that was edited and now has no broken reference has been mended.
    unmended = {node.id for node in wanted.nodes if node.id in current and node.digest == current[node.id].digest}
    unmended |= quarantined | {r.source for r in wanted.references if r.outcome is Outcome.BROKEN}
    dependencies = [
        d
        for d in unlisted.dependencies
        if quarantined.intersection(d[:2]) and present.issuperset(d[:2]) and d.source in unmended
    ]
    return Rows(nodes, dependencies)


def _parking(
    workspace: Workspace,
    parked: Rows,
    waiting: Rows,
    wanted: Rows,
    gone: set[str],
    origins: Collection[str],
    removed: Collection[str],
) -> Rows:
    """Other sources' dependencies whose ends are both back, and the record of all that still waits."""
    if not waiting:
        return Rows()
    nodes = list({n.id: n for n in waiting.nodes if n.id not in removed}.values())
    dependencies = list({d.key: d for d in waiting.dependencies if not any(e in removed for e in d[:2])}.values())
    ends = {end for d in dependencies for end in d[:2]}
    present = {node.id for node in wanted.nodes} | (workspace.nodes(ends).keys() - gone)
    back = Rows(dependencies=[d for d in dependencies if d.origin not in origins and present.issuperset(d[:2])])
    still = Rows(nodes, dependencies).without(wanted + back)
    return back + Rows(records=[Record(*_PARKED, dump_rows(still))] if still != parked else [])


def move_usage(workspace: Workspace, moves: Mapping[str, str]) -> None:
    if totals := workspace.store.usage(workspace.name, moves.keys()) if moves else []:
        # Added before it is dropped: a crash in between counts too much, which is the safe side.
        workspace.store.add_usage(workspace.name, [total._replace(node=moves[total.node]) for total in totals])
        workspace.store.drop_usage(workspace.name, moves.keys())


def current_ids(workspace: Workspace, ids: Collection[str]) -> dict[str, str]:
    """Where nodes that were deprecated or softly removed under these ids are now, since their files may have moved."""
    moves = {old: move["to"] for old, move in workspace.records(_MOVES).items()}
    present = workspace.nodes({*moves, *moves.values()})
    found = {}
    for id_ in ids:
        now, seen = id_, set()
        while now not in present and now in moves and now not in seen:
            seen.add(now)
            now = moves[now]
        found[id_] = now
    return found
