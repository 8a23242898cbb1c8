"""Places boxes in columns with Graphviz. It is given only numbers, so no name can be read as its syntax."""

import threading
from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, cast

import numpy as np

from .model import Picture, SubgraphView

Point = tuple[float, float]

BOX_HEIGHT = 44
_POINTS_PER_INCH = 72
_MOST_ROUTED = 400  # Routing is what makes Graphviz slow, so further links are drawn as plain curves.
_MOST_ROWS = 10  # An impact with more leaves is spread to both sides of its targets, unless that is too wide.
_ROWS_PER_COLUMN = 2.2  # The rows that take as much of a wide screen's height as a column takes of its width.
_BEZIER = np.array([((1 - t) ** 3, 3 * t * (1 - t) ** 2, 3 * t * t * (1 - t), t**3) for t in np.linspace(0, 1, 9)])
_graphviz = threading.Lock()  # Graphviz keeps its state in globals.


class Place(NamedTuple):
    x: float  # Of the centre.
    y: float
    width: float


class Layout(NamedTuple):
    width: float
    height: float
    places: dict[str, Place]
    curves: list[list[Point]]  # For each link, the points of a Bézier path from its source to its target.


def lay_out(picture: Picture, widths: Mapping[str, float]) -> Layout:
    """Each box becomes as wide as the widest in its column."""
    numbers = {box.id: number for number, box in enumerate(picture.boxes)}
    routed = [link for link in picture.links if link.is_main][:_MOST_ROUTED]
    on_right = _right_half(picture) if picture.view is SubgraphView.IMPACT else set()
    arrows = [(k.target, k.source) if k.source in on_right else (k.source, k.target) for k in routed]
    size, centres, routes = _run_dot([widths[id_] for id_ in numbers], [(numbers[a], numbers[b]) for a, b in arrows])
    columns: dict[float, float] = {}
    for id_, (x, _) in zip(numbers, centres, strict=True):
        columns[x] = max(columns.get(x, 0), widths[id_])
    places = {id_: Place(x, y, columns[x]) for id_, (x, y) in zip(numbers, centres, strict=True)}
    curves = []
    for number, link in enumerate(picture.links):
        source, target = places[link.source], places[link.target]
        gaps = _gaps_crossed(source, target, routes[number], columns) if number < len(routes) else []
        curves.append(_curve([source, *gaps, target]))
    return Layout(*size, places, curves)


def _right_half(picture: Picture) -> set[str]:
    """The boxes to the right of the targets: all, or in a large tree the deepest branches, with half of the leaves."""
    children = defaultdict(list)
    for link in picture.links:
        if link.is_main:
            children[link.target].append(link.source)
    branches = [[(top, 1)] for box in picture.boxes if box.is_focus for top in children[box.id]]
    for branch in branches:
        for id_, depth in branch:
            branch.extend((child, depth + 1) for child in children[id_])
    branches.sort(key=lambda branch: -branch[-1][1])
    leaves = [sum(not children[id_] for id_, _ in branch) for branch in branches]
    two_sided_columns = 2 * branches[0][-1][1] + 1 if branches else 0
    is_tall = sum(leaves) > max(_MOST_ROWS, two_sided_columns * _ROWS_PER_COLUMN)
    room, right = sum(leaves) / 2 if is_tall else sum(leaves), set()
    for count, branch in zip(leaves, branches, strict=True):
        if count / 2 <= room:
            room -= count
            right.update(id_ for id_, _ in branch)
    return right


def _dot_source(widths: Sequence[float], arrows: Sequence[tuple[int, int]]) -> str:
    # A star has at most three columns, so it can afford the room that its links need to fan out.
    is_star = all(0 in arrow for arrow in arrows)
    gap = min(2.2, 1 + 0.1 * len(arrows)) if is_star else 0.75
    return "\n".join(
        (
            f"digraph {{ rankdir=LR nodesep=0.14 ranksep={gap:.2f} nslimit=4 nslimit1=4 mclimit=0.5",
            f'node [shape=box label="" fixedsize=true height={BOX_HEIGHT / _POINTS_PER_INCH:.3f}] edge [dir=none]',
            *(f"{number} [width={width / _POINTS_PER_INCH:.3f}]" for number, width in enumerate(widths)),
            *(f"{tail} -> {head} [key={number}]" for number, (tail, head) in enumerate(arrows)),
            "}",
        )
    )


def _run_dot(
    widths: Sequence[float], arrows: Sequence[tuple[int, int]]
) -> tuple[Point, list[Point], list[list[Point]]]:
    import pygraphviz

    with _graphviz:
        # Its nodes and edges get `attr` in a way that a type checker cannot see.
        graph = cast(Any, pygraphviz.AGraph(string=_dot_source(widths, arrows), directed=True, strict=False))
        graph.layout("dot")
        _, _, width, top = map(float, str(graph.graph_attr["bb"]).split(","))
        nodes = [graph.get_node(number).attr["pos"] for number in range(len(widths))]
        edges = [graph.get_edge(tail, head, number).attr["pos"] for number, (tail, head) in enumerate(arrows)]
        graph.close()  # Under the lock too, and not whenever the garbage collector gets to it.

    def points(text: str | None) -> list[Point]:
        return [(float(x), top - float(y)) for x, y in (pair.split(",") for pair in (text or "").split())]

    return (width, top), [points(text)[0] for text in nodes], [points(text) for text in edges]


def _gaps_crossed(source: Place, target: Place, route: list[Point], columns: Mapping[float, float]) -> list[Place]:
    """Where Graphviz's route passes between the boxes of each column on its way."""
    between = sorted(x for x in columns if min(source.x, target.x) < x < max(source.x, target.x))
    if not between or not route:
        return []
    samples = np.concatenate([_BEZIER @ np.array(route[at : at + 4]) for at in range(0, len(route) - 3, 3)])
    xs, ys = samples[np.argsort(samples[:, 0])].T
    gaps = [Place(x, float(np.interp(x, xs, ys)), columns[x]) for x in between]
    return gaps if source.x < target.x else gaps[::-1]


def _curve(stops: list[Place]) -> list[Point]:
    """Level across each column, with one bend from each column to the next."""
    points: list[Point] = []
    for here, there in pairwise(stops):
        leaves = 1 if there.x >= here.x else -1
        enters = leaves if there.x == here.x else -leaves
        start, end = here.x + leaves * here.width / 2, there.x + enters * there.width / 2
        bend = max(abs(end - start) / 2, 24)
        points += [points[-1], (start, here.y)] if points else []
        points += [(start, here.y), (start + leaves * bend, here.y), (end + enters * bend, there.y), (end, there.y)]
    return points
