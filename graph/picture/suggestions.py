"""The nodes that somebody most likely means by the first letters they type."""

import numpy as np

from ..model import Node, NodeKind
from ..stores.port import NodeFilter
from ..topology.index import KIND_CODE
from ..workspace import View, Workspace

_CANDIDATES = 200


def suggest(workspace: Workspace, view: View, text: str, limit: int) -> list[Node]:
    """Whole names first, then those that start with `text`; components before files, and short names before long."""
    store, name, wanted = workspace.store, workspace.name, text.casefold()
    found = store.nodes_called(name, text)
    # The store answers in the order of ids, so in a large graph one page would miss the best matches.
    found += store.search(name, NodeFilter(search=text), "", _CANDIDATES)
    if len(found) >= _CANDIDATES:
        found += store.search(name, NodeFilter(search=text), text, _CANDIDATES)
        present = [kind for kind, code in KIND_CODE.items() if np.any(view.index.nodes.kind == code)]
        for kind in present if len(present) > 1 else ():
            found += store.search(name, NodeFilter(kind, text), "", _CANDIDATES)

    def rank(node: Node) -> tuple[object, ...]:
        names = [label.casefold() for label in (node.name, node.id, *node.aliases)]
        starts = any(label.startswith(wanted) for label in (names[0], *names[2:]))
        is_file = node.kind is NodeKind.FILE
        return wanted not in names, not starts, wanted not in names[0], is_file, len(node.name), node.id

    return sorted({node.id: node for node in found}.values(), key=rank)[:limit]
