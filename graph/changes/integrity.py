"""Turns a change into the images of a commit, and refuses one that would leave the graph inconsistent."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np

from ..errors import Code, ExciseError
from ..model import Change, Dependency, DependencyType, Images, Node, Outcome, Rows
from ..stores.port import Store
from ..topology.index import Index

# Neo4j refuses an index key near 8 kB, and a character can take four bytes.
MAX_LABEL_LENGTH = 1500
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_Stamped = TypeVar("_Stamped", Node, Dependency)


def require_label(text: str, what: str) -> str:
    """An id or a name that both stores can hold."""
    if not text.strip() or _UNSTORABLE.search(text):
        raise ExciseError(Code.INVALID_INPUT, f"{what} {text!r} is empty or holds a character that is not text.")
    if len(text) > MAX_LABEL_LENGTH:
        raise ExciseError(Code.LIMIT_EXCEEDED, f"{what} {text[:40]!r}... is over {MAX_LABEL_LENGTH} characters long.")
    return text


def images_of(store: Store, workspace: str, index: Callable[[], Index], change: Change, now: str) -> Images:
    """Dropping a node also drops its dependencies and references, and frees its children."""
    put, drop = change.put, change.drop.without(change.put)
    _require_valid_rows(put)
    old_nodes = store.nodes(workspace, [node.id for node in put.nodes + drop.nodes]) if put.nodes or drop.nodes else []
    brand_new = {node.id for node in put.nodes}.difference(node.id for node in old_nodes)
    # Nothing stored can start or end at a node that is new, which spares a big import millions of look-ups.
    maybe_stored = Rows(
        [],
        [d for d in put.dependencies if d.source not in brand_new and d.target not in brand_new],
        [r for r in put.references if r.source not in brand_new],
        put.records,
    )
    before = Rows(old_nodes) + store.stored(workspace, maybe_stored + Rows([], *drop.tables()[1:]))
    gone = {node.id for node in drop.nodes}.intersection(node.id for node in old_nodes)
    if gone:
        attached = _attached(store, workspace, index(), gone).without(before)
        before, put = before + attached, put + _detached(attached, gone)
    _require_known_ends(put, gone, index)
    _require_no_containment_cycle(put.nodes, index)
    nodes, dependencies = _stamped(put.nodes, before.nodes, now), _stamped(put.dependencies, before.dependencies, now)
    return Images(before, Rows(nodes, dependencies, put.references, put.records))


def _stamped(rows: list[_Stamped], before: list[_Stamped], now: str) -> list[_Stamped]:
    created = {row.key: row.created for row in before}
    # `created` is the last field; building the tuple directly is several times quicker than `_replace`.
    return [
        row if row.created else tuple.__new__(type(row), (*row[:-1], (created and created.get(row.key)) or now))
        for row in rows
    ]


def _attached(store: Store, workspace: str, index: Index, gone: set[str]) -> Rows:
    children = np.flatnonzero(np.isin(index.nodes.parent, index.positions(gone)) & (index.nodes.kind > 0))
    dependencies = store.dependencies_from(workspace, gone) + store.dependencies_on(workspace, gone)
    references = store.references_from(workspace, gone) + store.references_to(workspace, gone)
    return Rows(
        store.nodes(workspace, set(index.names(children)) - gone),
        list({d.key: d for d in dependencies}.values()),
        list({r.key: r for r in references}.values()),
    )


def _detached(attached: Rows, gone: set[str]) -> Rows:
    return Rows(
        nodes=[node._replace(parent=None) for node in attached.nodes],
        references=[
            r._replace(target=None, outcome=Outcome.BROKEN)
            for r in attached.references
            if r.source not in gone and r.outcome is Outcome.RESOLVED
        ],
    )


def _require_valid_rows(put: Rows) -> None:
    for rows in put.tables():
        if len(rows) > 1 and len({row.key for row in rows}) < len(rows):
            key = Counter(row.key for row in rows).most_common(1)[0][0]
            raise ExciseError(Code.INVALID_INPUT, f"{key!r} is given more than once.")
    for node in put.nodes:
        require_label(node.id, "The id")
        if node.name is not node.id:
            require_label(node.name, "The name")
    for d in put.dependencies:
        if d.type is DependencyType.CONTAINS or not 0 < d.weight <= 1:
            cause = f"its weight {d.weight} is not above 0 and at most 1"
            if d.type is DependencyType.CONTAINS:
                cause = "CONTAINS cannot be written, as it follows from a node's parent"
            raise ExciseError(Code.INVALID_INPUT, f"The dependency of {d.source!r} on {d.target!r}: {cause}.")


def _require_known_ends(put: Rows, gone: set[str], index: Callable[[], Index]) -> None:
    named = {d.source for d in put.dependencies} | {d.target for d in put.dependencies}
    named.update(node.parent for node in put.nodes if node.parent is not None)
    named.difference_update(node.id for node in put.nodes)
    if named:
        known = index()
        if missing := sorted(id_ for id_ in named if id_ in gone or id_ not in known):
            raise ExciseError(Code.NOT_FOUND, f"No node has the id {missing[0]!r}.", missing=missing[:20])


def _require_no_containment_cycle(nodes: Iterable[Node], index: Callable[[], Index]) -> None:
    parents = {node.id: node.parent for node in nodes}
    known = index() if any(parent is not None and parent not in parents for parent in parents.values()) else None

    def parent_of(id_: str) -> str | None:
        if id_ in parents or known is None:
            return parents.get(id_)
        position = known.nodes.parent[known.positions([id_])].item()
        return known.ids[position] if position >= 0 else None

    rooted: set[str] = set()
    for id_ in (id_ for id_, parent in parents.items() if parent is not None):
        climbed: set[str] = set()
        while id_ is not None and id_ not in rooted:
            if id_ in climbed:
                raise ExciseError(
                    Code.INVALID_INPUT, f"{id_!r} would contain itself: its parents form a cycle.", node=id_
                )
            climbed.add(id_)
            id_ = parent_of(id_)
        rooted |= climbed
