"""Picks the part of the graph that a request asks for."""

from ..errors import Code, ExciseError
from ..topology.index import Index
from .capsules import capsule_map
from .model import MAX_NODES, Picture, Request, SubgraphView
from .neighbours import neighbourhood
from .reach import impact_tree
from .sketch import Sketch

MAX_NAMED = 100
_VIEWS = {SubgraphView.NEIGHBOURS: neighbourhood, SubgraphView.IMPACT: impact_tree, SubgraphView.CAPSULES: capsule_map}


def select_picture(index: Index, request: Request) -> Picture:
    _require_sound(request)
    return _VIEWS[request.view](Sketch(index, request))


def _require_sound(request: Request) -> None:
    if bool(request.focus) == (request.view is SubgraphView.CAPSULES):
        problem = "takes no" if request.focus else "needs a"
        raise ExciseError(Code.INVALID_INPUT, f"The view {request.view} {problem} `focus`.")
    for name, values in (("kinds", request.kinds), ("types", request.types)):
        if values is not None and not values:
            raise ExciseError(Code.INVALID_INPUT, f"`{name}` is an empty list.")
    for name, value in (("limit", request.limit), ("maxDepth", request.max_depth)):
        if value is not None and value < 1:
            raise ExciseError(Code.INVALID_INPUT, f"`{name}` is {value}, and must be at least 1.")
    if request.limit > MAX_NODES:
        raise ExciseError(Code.LIMIT_EXCEEDED, f"`limit` is {request.limit}, and a picture holds {MAX_NODES} nodes.")
    for name, ids in (("focus", request.focus), ("expand", request.expand)):
        if len(ids) > MAX_NAMED:
            raise ExciseError(Code.LIMIT_EXCEEDED, f"`{name}` has {len(ids):,} items, and the limit is {MAX_NAMED}.")
