"""How big a graph is."""

from typing import NamedTuple

import numpy as np

from ..model import NodeKind
from .index import ALL_TYPES, KIND_CODE, Index
from .walks import CONTAINS_BIT


class Census(NamedTuple):
    kinds: dict[NodeKind, int]
    dependencies: int


def take_census(index: Index) -> Census:
    by_code = np.bincount(index.nodes.kind, minlength=len(KIND_CODE) + 1).tolist()
    kinds = {kind: by_code[code] for kind, code in KIND_CODE.items()}
    return Census(kinds, len(index.live_edges(ALL_TYPES & ~CONTAINS_BIT)))
