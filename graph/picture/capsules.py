"""The map of the capsules: each stands for all that it holds, and links sum the dependencies between them."""

from collections import Counter

import numpy as np

from ..model import STRENGTH_RANK
from ..topology.walks import CONTAINS_BIT
from .model import Picture
from .sketch import Sketch, climbed

_MAIN_LINKS = 2  # From each capsule, once there are too many links to draw them all.


def capsule_map(sketch: Sketch) -> Picture:
    tops = climbed(sketch.index.nodes.parent, sketch.is_capsule)
    # With no capsules at all, the nodes at the top of the graph make the map.
    on_map = sketch.is_capsule if sketch.is_capsule.any() else sketch.counted & (sketch.index.nodes.parent < 0)
    sketch.units = tops
    needed = sketch.edges.where(sketch.edges.type_bits != CONTAINS_BIT).targets
    weight = np.bincount(needed, minlength=sketch.size) + np.bincount(tops, minlength=sketch.size)
    units = np.flatnonzero(sketch.counted & (tops == np.arange(sketch.size)))
    units = units[np.lexsort((sketch.index.id_ranks[units], -weight[units]))]
    for what, members, room in (
        ("less needed", units[on_map[units]], sketch.request.limit),
        ("in no capsule", units[~on_map[units]], 0),
    ):
        count = room + sketch.brought_out(None, what)
        rest = np.concatenate([sketch.show(members[:count]), members[count:]])
        if len(rest):
            sketch.add_group(None, what, rest)
    links = sketch.links_between_shown
    if len(links) <= sketch.request.limit:
        return sketch.finished(lambda _: True)
    # Nearly everything needs the most needed capsule, so a link to a less needed one says more.
    ranked = sorted(links, key=lambda p: (STRENGTH_RANK[links[p].strength], -links[p].size, weight.item(p[1])))
    drawn, main = Counter[int](), set()
    for pair in ranked:
        drawn[pair[0]] += 1
        if drawn[pair[0]] <= _MAIN_LINKS:
            main.add(pair)
    return sketch.finished(main.__contains__)
