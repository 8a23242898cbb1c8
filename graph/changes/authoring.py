"""What people write through the API: nodes, dependencies, and their own settings on scanned ones."""

import hashlib
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

from ..access import Caller, Role
from ..errors import Code, ExciseError
from ..model import (
    DEFAULT_WEIGHT,
    STRENGTH_RANK,
    Change,
    Dependency,
    DependencyType,
    Json,
    Node,
    NodeKind,
    Rows,
    Stage,
    State,
    Strength,
)
from ..stores.port import EventFilter
from ..workspace import Workspace
from .integrity import require_label


class NodeEdit(NamedTuple):
    id: str
    kind: NodeKind
    fields: Mapping[str, Any]  # Only those that the caller gave.
    facts: Json


class DependencyKey(NamedTuple):
    source: str
    target: str
    type: DependencyType | None  # None is every type.


class Author(NamedTuple):
    caller: Caller
    reason: str | None = None
    idempotency_key: str | None = None


def upsert(workspace: Workspace, edits: Sequence[NodeEdit], dependencies: Sequence[Dependency], author: Author) -> int:
    def change() -> Change:
        named = {edit.id for edit in edits} | {end for d in dependencies for end in d[:2]}
        known = workspace.nodes(named | {parent for edit in edits if (parent := edit.fields.get("parent"))})
        nodes: dict[str, Node] = {}
        for edit in edits:
            nodes[edit.id] = _edited(nodes.get(edit.id) or known.get(edit.id), edit)
        _guard_nodes(workspace, nodes, known, author.caller)
        # An end that is no id may still be a path or a name.
        ends = {ref: workspace.resolve(ref) for ref in sorted(named - known.keys() - nodes.keys())} | known | nodes
        rows = {
            (d := row._replace(source=ends[row.source].id, target=ends[row.target].id)).key: d for row in dependencies
        }
        old = {d.key: d for d in workspace.store.stored(workspace.name, Rows([], list(rows.values()))).dependencies}
        removed = {node.id for node in ends.values() if node.state is State.SOFT_REMOVED}
        for key, new in rows.items():
            if key in old:
                _guard_weakening(old[key], new, author.caller)
                rows[key] = new._replace(facts={**old[key].facts, **new.facts})
            elif needed := removed.intersection(new[:2] if new.bidirectional else [new.target]):
                raise _refused_as_removed(min(needed), "a new dependency on it")
        return Change(put=Rows(list(nodes.values()), list(rows.values())))

    return _write(workspace, "upsert", (edits, dependencies), change, author)


def delete_dependencies(workspace: Workspace, keys: Sequence[DependencyKey], author: Author) -> int:
    def change() -> Change:
        found = _matching(workspace, keys)
        for d in found:
            _guard_weakening(d, None, author.caller)
        deletable = [d for d in found if not d.origin.startswith("repository:")]
        if scanned := {d[:2] for d in found} - {d[:2] for d in deletable}:
            source, target = min(scanned)
            message = f"{source!r} refers to {target!r} in a file. Edit that file, or override the strength."
            raise ExciseError(Code.INVALID_INPUT, message)
        return Change(drop=Rows(dependencies=deletable))

    return _write(workspace, "delete-dependencies", keys, change, author)


def override_dependency(
    workspace: Workspace,
    key: DependencyKey,
    strength: Strength | None,
    weight: float | None,
    facts: Json,
    author: Author,
) -> int:
    """Sets these on the dependency, whichever source asserts it. They survive rescans and imports."""
    fields: dict[str, Any] = {"strength": strength, "weight": DEFAULT_WEIGHT[strength]} if strength else {}
    fields |= {} if weight is None else {"weight": weight}

    def change() -> Change:
        rows = []
        for old in _matching(workspace, [key]):
            rows.append(old._replace(**fields, facts={**old.facts, **facts}, pinned=_pinned(old, fields, facts)))
            _guard_weakening(old, rows[-1], author.caller)
        return Change(put=Rows(dependencies=rows))

    return _write(workspace, "override-dependency", (key, fields, facts), change, author)


def _write(workspace: Workspace, kind: str, request: object, change: Callable[[], Change], author: Author) -> int:
    key = author.idempotency_key
    # Recovery looks a removal up by its operation id, so a caller's key must never be able to equal one.
    operation = f"key:{require_label(key, 'The idempotency key')}" if key else None
    details = {"request": hashlib.sha256(repr((kind, request)).encode()).hexdigest()} if key else {}

    def attempt(revision: int) -> int:
        for done in workspace.store.events(workspace.name, EventFilter(operation_id=operation), 1) if key else ():
            if done.details.get("request") != details["request"]:
                raise ExciseError(Code.CONFLICT, f"The idempotency key {key!r} was already used for another request.")
            return done.revision
        if not (wanted := change()):
            return revision
        rows = wanted.put + wanted.drop
        subjects = dict.fromkeys([node.id for node in rows.nodes] + [d.source for d in rows.dependencies])
        return workspace.commit(
            wanted,
            revision,
            kind=kind,
            actor=author.caller.name,
            reason=author.reason,
            subjects=list(subjects)[:20],
            details=details,
            operation_id=operation,
        ).revision

    return workspace.write(attempt)


def _pinned(row: Node | Dependency, fields: Mapping[str, Any], facts: Json) -> tuple[str, ...]:
    return tuple(sorted({*row.pinned, *fields, *(f"facts.{name}" for name in facts)} - {"parent"}))


def _edited(old: Node | None, edit: NodeEdit) -> Node:
    node = old or Node(edit.id, edit.kind, edit.id)
    fields = {**edit.fields} | ({} if edit.kind is node.kind else {"kind": edit.kind})
    if node.repository is not None and fields.get("parent", node.parent) != node.parent:
        raise ExciseError(Code.INVALID_INPUT, f"The parent of {node.id!r} follows from where its file is.")
    # Scripts send `core: false` as a matter of course, which must not outvote a repository that declares it later.
    settings = {name: value for name, value in fields.items() if name != "core" or value or node.core}
    if old is None:
        settings = {name: value for name in ("stage", "core", "owner") if (value := fields.get(name))}
    pinned = _pinned(node, settings, edit.facts)
    return node._replace(**fields, facts={**node.facts, **edit.facts}, pinned=pinned)


def _guard_nodes(workspace: Workspace, nodes: Mapping[str, Node], known: Mapping[str, Node], caller: Caller) -> None:
    reshaped = []
    for new in nodes.values():
        old = known.get(new.id)
        parent = known.get(new.parent or "")
        if parent and parent.state is State.SOFT_REMOVED and (old is None or old.parent != parent.id):
            raise _refused_as_removed(parent.id, "a new node in it")
        if old is None:
            continue
        if old.core and not new.core:
            caller.require(Role.ADMIN, f"unmark {old.id!r} as core")
        if old.stage is Stage.DEPLOYED and new.stage is not Stage.DEPLOYED:
            caller.require(Role.ADMIN, f"take {old.id!r} out of the stage DEPLOYED")
        if (old.kind, old.subkind, old.parent) != (new.kind, new.subkind, new.parent):
            reshaped.append(old.id)
    if reshaped and not caller.has(Role.ADMIN):
        _guard_reshaping(workspace, reshaped, caller)


def _guard_reshaping(workspace: Workspace, ids: Sequence[str], caller: Caller) -> None:
    """Kind and parent decide what a removal takes along, and how many of the nodes inside count when they break."""
    view = workspace.view()
    inside = view.index.names(view.index.with_contents(view.index.positions(workspace.resolve_ids(ids, view))))
    store, name = workspace.store, workspace.name
    needs = [d[:2] for d in store.dependencies_from(name, inside) if _can_block(d)]
    needs += [(d.target, d.source) for d in store.dependencies_on(name, inside) if d.bidirectional and _can_block(d)]
    if needs:
        source, target = min(needs)
        caller.require(Role.ADMIN, f"change the kind or parent of {source!r} or what holds it, as it needs {target!r}")


def _can_block(dependency: Dependency) -> bool:
    return dependency.strength in (Strength.CRITICAL, Strength.IMPORTANT)


def _guard_weakening(old: Dependency, new: Dependency | None, caller: Caller) -> None:
    weaker = (
        new is None
        or STRENGTH_RANK[new.strength] > STRENGTH_RANK[old.strength]
        or (old.bidirectional and not new.bidirectional)
    )
    if weaker and _can_block(old):
        caller.require(
            Role.ADMIN, f"delete or weaken the {old.strength} dependency of {old.source!r} on {old.target!r}"
        )


def _refused_as_removed(id_: str, what: str) -> ExciseError:
    message = f"{id_!r} has been softly removed, so {what} is refused. Restore it first."
    return ExciseError(Code.BLOCKED, message, blockers=[{"code": "SOFT_REMOVED", "message": message}])


def _matching(workspace: Workspace, keys: Sequence[DependencyKey]) -> list[Dependency]:
    refs = list(dict.fromkeys(ref for key in keys for ref in key[:2]))
    ids = dict(zip(refs, workspace.resolve_ids(refs, workspace.view()), strict=True))
    between: dict[tuple[str, str], list[Dependency]] = {}
    for d in workspace.store.dependencies_from(workspace.name, {ids[key.source] for key in keys}):
        between.setdefault(d[:2], []).append(d)
    found = {}
    for key in keys:
        matches = [d for d in between.get((ids[key.source], ids[key.target]), []) if key.type in (None, d.type)]
        if not matches:
            raise ExciseError(Code.NOT_FOUND, f"{key.source!r} has no such dependency on {key.target!r}.")
        found |= {d.key: d for d in matches}
    return list(found.values())
