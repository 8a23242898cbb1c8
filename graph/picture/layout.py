"""Places boxes with Graphviz. It is given only numbers and sizes, so no name can be read as its syntax."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from .model import Link, Picture, SubgraphView

Point = tuple[float, float]

BOX_HEIGHT = 44
_POINTS_PER_INCH = 72
_MOST_ROUTED = 400  # Routing is what makes Graphviz slow, so further links are drawn as plain curves.
_MOST_ROWS = 11  # An impact with more leaves is spread to both sides of its targets.
_graphviz = threading.Lock()  # Graphviz keeps its state in globals.


class Layout(NamedTuple):
    width: float
    height: float
    centres: dict[str, Point]
    curves: list[list[Point]]  # For each link, the points of a Bézier path from its source to its target.


def lay_out(picture: Picture, widths: Mapping[str, float]) -> Layout:
    numbers = {box.id: number for number, box in enumerate(picture.boxes)}
    routed = [link for link in picture.links if link.is_main][:_MOST_ROUTED]
    on_right = _right_half(picture) if picture.view is SubgraphView.IMPACT else set()
    arrows = [(k.target, k.source) if k.source in on_right else (k.source, k.target) for k in routed]
    size, centres, curves = _run_dot([widths[id_] for id_ in numbers], [(numbers[a], numbers[b]) for a, b in arrows])
    placed = dict(zip(numbers, centres, strict=True))
    paths = []
    for number, link in enumerate(picture.links):
        curve = curves[number] if number < len(curves) else []
        # One span between neighbouring columns looks calmer as a plain curve than as Graphviz routes it.
        if len(curve) <= 4 or picture.view is SubgraphView.IMPACT:
            paths.append(_plain_curve(link, placed, widths))
        else:
            paths.append(curve[::-1] if link.source in on_right else curve)
    return Layout(*size, placed, paths)


def _right_half(picture: Picture) -> set[str]:
    """The boxes to the right of the targets: all of them, or in a large tree the branches with half of the leaves."""
    children = defaultdict(list)
    for link in picture.links:
        if link.is_main:
            children[link.target].append(link.source)
    branches = [[top] for box in picture.boxes if box.is_focus for top in children[box.id]]
    for branch in branches:
        for id_ in branch:
            branch.extend(children[id_])
    leaves = [sum(not children[id_] for id_ in branch) for branch in branches]
    right, balance = set(), 0
    for count, branch in zip(leaves, branches, strict=True):
        goes_right = balance <= 0 or sum(leaves) <= _MOST_ROWS
        balance += count if goes_right else -count
        right.update(branch if goes_right else ())
    return right


def _run_dot(
    widths: Sequence[float], arrows: Sequence[tuple[int, int]]
) -> tuple[Point, list[Point], list[list[Point]]]:
    import pygraphviz

    with _graphviz:
        graph = pygraphviz.AGraph(directed=True, strict=False, rankdir="LR", nodesep=0.14, ranksep=0.9)
        graph.graph_attr.update(nslimit=4, nslimit1=4, mclimit=0.5)
        height = BOX_HEIGHT / _POINTS_PER_INCH
        for number, width in enumerate(widths):
            graph.add_node(
                number, shape="box", label=" ", fixedsize=True, width=width / _POINTS_PER_INCH, height=height
            )
        for number, (tail, head) in enumerate(arrows):
            graph.add_edge(tail, head, key=number, dir="none")
        graph.layout("dot")
        _, _, width, top = map(float, str(graph.graph_attr["bb"]).split(","))
        nodes = [graph.get_node(number).attr["pos"] for number in range(len(widths))]
        edges = [graph.get_edge(tail, head, number).attr["pos"] for number, (tail, head) in enumerate(arrows)]
        # Freed under the lock too, and not whenever the garbage collector gets to it.
        graph.close()

    def points(text: str | None) -> list[Point]:
        return [(float(x), top - float(y)) for x, y in (pair.split(",") for pair in (text or "").split())]

    return (width, top), [points(text)[0] for text in nodes], [points(text) for text in edges]


def _plain_curve(link: Link, centres: Mapping[str, Point], widths: Mapping[str, float]) -> list[Point]:
    (x1, y1), (x2, y2) = centres[link.source], centres[link.target]
    same_column = abs(x2 - x1) < 1
    leaves = 1 if x2 > x1 or same_column else -1
    enters = leaves if same_column else -leaves
    start, end = x1 + leaves * widths[link.source] / 2, x2 + enters * widths[link.target] / 2
    bend = max(abs(end - start) / 2, 30)
    return [(start, y1), (start + leaves * bend, y1), (end + enters * bend, y2), (end, y2)]
