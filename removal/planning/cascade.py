"""What else could go with some targets: their launchers, and whatever no survivor uses once they are gone."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from ...graph.model import DependencyType, NodeKind, Stage, Strength
from ...graph.topology.impact import Impact
from ...graph.topology.index import KIND_CODE, LEVEL, STAGE_CODE, TYPE_BIT, Index
from ...graph.topology.walks import CONTAINS_BIT, Array
from ...graph.workspace import View, Workspace


def cascade_of(workspace: Workspace, view: View, targets: Sequence[str], replacement: str | None) -> list[str]:
    launchers = _launchers(workspace, view.index, targets, replacement)
    return launchers + _leftovers(workspace, view, [*targets, *launchers], replacement)


def _launchers(workspace: Workspace, index: Index, targets: Sequence[str], replacement: str | None) -> list[str]:
    impact = Impact(index, targets, max_depth=1)
    broken = impact.reached.nodes[impact.reached.levels == LEVEL[Strength.CRITICAL]]
    nodes = workspace.nodes(index.names(broken[index.nodes.kind[broken] != KIND_CODE[NodeKind.FILE]])).values()
    return sorted(node.id for node in nodes if node.subkind == "launcher" and node.id != replacement and not node.core)


def _leftovers(workspace: Workspace, view: View, targets: Sequence[str], replacement: str | None) -> list[str]:
    """Starts from all that the set needs, and takes out what a survivor uses. So a cycle that nothing uses goes too."""
    index = view.index
    needs = Impact(index, targets, reverse=True)
    needed = needs.reached.nodes[needs.reached.levels >= LEVEL[Strength.IMPORTANT]]
    if not len(needed):
        return []
    is_gone, is_left = np.zeros((2, len(index.nodes.kind)), np.bool_)
    is_gone[needs.removed] = True
    is_left[index.with_contents(needed)] = True
    is_left &= ~is_gone
    users, used = _uses(index, is_left)
    keeps = defaultdict(list)
    for user, target in zip(users[is_left[users]].tolist(), used[is_left[users]].tolist(), strict=True):
        keeps[user].append(target)

    def spare(positions: Iterable[int]) -> None:
        pending = list(positions)
        while pending:
            if is_left[position := pending.pop()]:
                is_left[position] = False
                pending += keeps.get(position, ())

    spare(np.unique(used[~is_left[users] & ~is_gone[users]]).tolist())
    spare(np.flatnonzero(is_left & (index.nodes.core | (index.nodes.stage == STAGE_CODE[Stage.DEPLOYED]))).tolist())
    spare(index.positions([*workspace.recent_uses(view), replacement or ""]).tolist())
    # What holds a target was not asked to go, and a skill that stays may use its files in ways that nothing shows.
    spare(parent for parent in index.nodes.parent[needs.removed].tolist() if parent >= 0)
    left = np.flatnonzero(is_left)
    owners = index.nearest(left, index.nodes.owns_files)
    spare(left[(owners >= 0) & ~is_left[owners]].tolist())
    rows = workspace.nodes(index.names(np.flatnonzero(is_left))).values()
    spare(index.positions(node.id for node in rows if node.entry_point or node.folder == "").tolist())
    left = np.flatnonzero(is_left)
    parents = index.nodes.parent[left]
    return sorted(index.names(left[(parents < 0) | ~is_left[parents]]))


def _uses(index: Index, is_candidate: Array) -> tuple[Array, Array]:
    """Pairs in which a candidate, the second, must stay if the first does. A registry that lists it is no use of it."""
    edges, live = index.edges, index.live_edges()
    is_listing = (edges.type_bits[live] == TYPE_BIT[DependencyType.CONFIGURATION]) & (
        edges.levels[live] == LEVEL[Strength.OPTIONAL]
    )
    live = live[~is_listing]
    pairs, is_containment = edges.ends.reshape(-1, 2)[live], edges.type_bits[live] == CONTAINS_BIT
    doubts = [(source, target) for target, held in index.doubts.items() for source in held.values()]
    doubted = [ends for pair in doubts if None not in (ends := tuple(map(index.position, pair)))]
    pairs = np.concatenate(
        [
            # A plugin that stays does not keep all of its files. A candidate that stays does, and keeps its parent.
            pairs[~is_containment | is_candidate[pairs[:, 0]]],
            pairs[is_containment | edges.bidirectional[live]][:, ::-1],
            np.array(doubted, np.int32).reshape(-1, 2),
        ]
    )
    pairs = pairs[is_candidate[pairs[:, 1]]]
    return pairs[:, 0], pairs[:, 1]
