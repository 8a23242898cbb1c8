"""Finds the nodes that usage names. Every batch repeats the same names, so answers are kept until the graph changes."""

from weakref import WeakKeyDictionary

from ...graph.errors import Code, ExciseError
from ...graph.workspace import Workspace

_MOST_KEPT = 50_000
_kept: WeakKeyDictionary[Workspace, tuple[object, dict[str, list[str]]]] = WeakKeyDictionary()


class Names:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, head = workspace, workspace.store.head(workspace.name)[:2]
        kept = _kept.get(workspace)
        if kept is None or kept[0] != head or len(kept[1]) > _MOST_KEPT:
            kept = _kept[workspace] = head, {}
        self._ids = kept[1]

    def candidates(self, ref: str) -> list[str]:
        if ref not in self._ids:
            try:
                node = self._workspace.find(ref)
                self._ids[ref] = [node.id] if node else []
            except ExciseError as error:
                if error.code is not Code.AMBIGUOUS:
                    raise
                self._ids[ref] = error.extensions["candidates"]
        return self._ids[ref]

    def ids(self, refs: set[str]) -> dict[str, str]:
        """Of the refs that name a node. Raises AMBIGUOUS for one that names several."""
        self._ids |= {id_: [id_] for id_ in self._workspace.nodes(refs - self._ids.keys())}
        found = {ref: self.candidates(ref) for ref in sorted(refs)}
        return {ref: ids[0] if len(ids) == 1 else self._workspace.resolve(ref).id for ref, ids in found.items() if ids}
