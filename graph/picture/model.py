"""What a picture is asked to show, and the boxes and links that it then holds."""

from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import NamedTuple

import numpy as np

from ..model import DependencyType, Effect, NodeKind, Strength
from ..topology.walks import Array

MAX_NODES = 300
MAX_LINKS = 1500
MORE_STEP = 12  # How many members of a group each `more` brings out.


class SubgraphView(StrEnum):
    NEIGHBOURS = "NEIGHBOURS"
    IMPACT = "IMPACT"
    CAPSULES = "CAPSULES"


class Request(NamedTuple):
    """Nodes are given by id. Those that the graph does not hold are ignored."""

    view: SubgraphView
    focus: Sequence[str] = ()
    expand: Sequence[str] = ()
    more: Sequence[str] = ()
    fold_capsules: bool = False
    fold: Sequence[str] = ()
    unfold: Sequence[str] = ()
    kinds: Collection[NodeKind] | None = None
    types: Collection[DependencyType] | None = None
    min_strength: Strength = Strength.DEVELOPMENTAL
    max_depth: int | None = None
    limit: int = 16
    all_links: bool = False


class Box(NamedTuple):
    """A node with whatever is folded into it, or a group of nodes that there is no room for."""

    id: str  # The node's, unless this is a group.
    members: Array  # Positions of the nodes that it stands for, the most important first.
    effects: dict[Effect, int]  # How many of the members suffer each effect, worst first.
    group: str | None = None  # What a group's members are, such as "critical dependents".
    is_focus: bool = False

    @property
    def effect(self) -> Effect | None:
        return next(iter(self.effects), None)


class Link(NamedTuple):
    """`source` needs `target`. It has the type and strength of the strongest dependency that it stands for."""

    source: str
    target: str
    type: DependencyType
    strength: Strength
    size: int = 1
    is_main: bool = True  # Only these decide the layout.


class Picture(NamedTuple):
    view: SubgraphView
    boxes: list[Box]
    links: list[Link]
    links_left_out: int

    @property
    def grouped(self) -> int:
        """A node that neighbours two others can be in two groups, and counts once."""
        return len(np.unique(np.concatenate([[], *(box.members for box in self.boxes if box.group)])))

    @property
    def folded(self) -> int:
        return sum(len(box.members) - 1 for box in self.boxes if not box.group and len(box.members))
