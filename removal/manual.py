"""What a removal leaves for a person. An item stays open until its file shows it fixed, or somebody closes it."""

import hashlib
from collections.abc import Iterable, Mapping, Sequence
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from ..graph.errors import Code, ExciseError
from ..graph.model import Dependency, Node, NodeKind, Reference
from ..graph.workspace import Workspace, stamp
from ..scan.text import decode, printable
from .disk.changes import Entry, read_entry
from .edits.actions import CleanupAction
from .options import RemovalOptions
from .records import APPLIED, UNMERGED, records_of, removed_nodes, result_of

if TYPE_CHECKING:
    from .planning.files import FilePlan
    from .planning.subject import Subject

_CLOSED = "manual-item-closed"
# Capsules of these sorts are only files, so they keep no data in another system.
_WITHOUT_DATA = ("skill", "plugin", "module", "package", "expansion-pack")


class ItemKind(StrEnum):
    REFERENCE = "REFERENCE"
    DEPENDENT = "DEPENDENT"
    DATA = "DATA"
    HOOK = "HOOK"


class ManualItem(NamedTuple):
    kind: ItemKind
    message: str
    node: str | None = None
    repository: str | None = None
    path: str | None = None
    line: int | None = None
    text: str | None = None
    # To tell whether a reference is still there: its token, its line's hash, and how often the file holds the token.
    token: str = ""
    mark: str = ""
    occurrences: int = 0

    @property
    def place(self) -> str:
        return f"{self.path}:{self.line}" if self.path and self.line else self.path or self.node or ""


class OpenItem(NamedTuple):
    id: str
    removal: str
    item: ManualItem


def nodes_with_data(nodes: Iterable[Node]) -> list[Node]:
    """Those that may have tables, embeddings or search entries in another system."""
    return [
        node
        for node in nodes
        if node.kind is NodeKind.RESOURCE or (node.kind is NodeKind.CAPSULE and node.subkind not in _WITHOUT_DATA)
    ]


def manual_items(
    options: RemovalOptions, subject: "Subject", files: "FilePlan", unreached: Sequence[Dependency]
) -> list[ManualItem]:
    changes = {change.key: change for change in files.changes}

    @cache
    def texts(repository: str, path: str) -> tuple[str, str]:
        if change := changes.get((repository, path)):
            return text_of(change.before), text_of(change.after)
        text = text_of(read_entry(subject.view.repositories[repository].root, path))
        return text, text

    left = {
        (r.repository, r.path, r.line, why): r for r, action, why in files.cleanups if action is CleanupAction.MANUAL
    }
    items = [reference_item(r, why or "", *texts(r.repository, r.path)) for (*_, why), r in left.items()]
    advice = f"Switch it to {subject.replacement.name}." if subject.replacement else "Change it by hand."
    for d in unreached:
        dependent = subject.dependent_of(d)
        needed = subject.nodes[d.target if dependent == d.source else d.source].name
        message = f"It needs {needed} ({d.strength.lower()}) in a way that no scanned file shows. {advice}"
        items.append(ManualItem(ItemKind.DEPENDENT, message, dependent))
    if not options.purge_hook and not subject.request.migrate:
        message = "Excise reaches into no other system: purge whatever tables, embeddings or search entries it has."
        items += [ManualItem(ItemKind.DATA, message, node.id) for node in nodes_with_data(subject.nodes.values())]
    return items


def reference_item(reference: Reference, message: str, scanned: str, left: str) -> ManualItem:
    """`scanned` is the text that the reference was found in, and `left` what the removal leaves of it."""
    r = reference
    line = "".join(scanned.split("\n", r.line)[r.line - 1 : r.line])
    where = (r.repository, r.path, r.line, r.text)
    return ManualItem(ItemKind.REFERENCE, message, r.source, *where, r.token, _mark(line), left.count(r.token))


def text_of(entry: Entry | None) -> str:
    try:
        return printable(decode(entry.data).text) if entry else ""
    except UnicodeDecodeError:
        return ""


def _mark(line: str) -> str:
    return hashlib.sha256(line.strip().encode()).hexdigest()[:16]


def open_items(workspace: Workspace, removal: str | None = None) -> list[OpenItem]:
    """Of one removal, or of all that stand. A reference has the line that it is on now."""
    ids = (
        list(records_of(workspace, [removal]))
        if removal
        else [*workspace.records(APPLIED), *workspace.records(UNMERGED)]
    )
    closed = {value.name for value in workspace.store.values(workspace.name, _CLOSED)} if ids else set()
    view = workspace.view()
    roots = {name: repository.root for name, repository in view.repositories.items()}
    files = cache(lambda repository, path: _file_now(roots, repository, path))
    found = []
    for id_ in ids:
        for number, stored in enumerate(result_of(workspace, id_).get("manual", ())):
            item, item_id = ManualItem(ItemKind(stored[0]), *stored[1:]), f"{id_}.{number}"
            if item_id in closed or (item.kind is ItemKind.DEPENDENT and str(item.node) not in view.index):
                continue
            if item.kind is ItemKind.REFERENCE and (now := files(item.repository, item.path)) is not None:
                lines = now[1].get(item.mark)
                if not lines and now[0].count(item.token) < max(item.occurrences, 1):
                    continue
                item = item._replace(line=min(lines, key=lambda n: abs(n - (item.line or 0))) if lines else item.line)
            found.append(OpenItem(item_id, id_, item))
    return found


def _file_now(roots: Mapping[str, Path], repository: str, path: str) -> tuple[str, dict[str, list[int]]] | None:
    """Its text, and its lines' numbers by their marks. None if it cannot be read, which shows nothing fixed."""
    if repository not in roots or not roots[repository].is_dir():
        return None
    try:
        text = text_of(read_entry(roots[repository], path))
    except ExciseError:
        return None
    numbers: dict[str, list[int]] = {}
    for number, line in enumerate(text.split("\n"), 1):
        numbers.setdefault(_mark(line), []).append(number)
    return text, numbers


def close_item(workspace: Workspace, id_: str, actor: str) -> None:
    """For what no scan can see, and for a reference that turns out to mean something else."""
    removal, _, number = id_.rpartition(".")
    if not number.isdecimal() or int(number) >= len(result_of(workspace, removal).get("manual", ())):
        raise ExciseError(Code.NOT_FOUND, f"No manual item has the id {id_[:100]!r}.")
    workspace.store.put_value(workspace.name, _CLOSED, id_, {"actor": actor, "at": stamp(workspace.now())})


def reappeared(workspace: Workspace) -> dict[str, str]:
    """The hard-removed nodes that are there again without a restore, each with its removal's id."""
    index = workspace.view().index
    return {id_: about["removal"] for id_, about in removed_nodes(workspace).items() if id_ in index}
