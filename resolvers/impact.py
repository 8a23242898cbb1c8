"""What breaks, what a node needs, and why."""

from typing import Annotated

import strawberry

from ..graph.errors import Code, ExciseError
from ..graph.model import DependencyType, Effect
from ..graph.topology import impact as domain
from ..schema.context import Context, Info
from ..schema.impact import Affected, Impact, affected_of, affected_page, selected
from ..schema.paging import After, Connection, First
from .operations import Operations

operations = Operations()

Types = Annotated[
    list[DependencyType] | None, strawberry.argument(description="Follow only these types, at every hop.")
]
MaxDepth = Annotated[int | None, strawberry.argument(description="Follow only chains of at most this many hops.")]


def walk(
    context: Context,
    refs: list[str],
    types: list[DependencyType] | None = None,
    max_depth: int | None = None,
    *,
    reverse: bool = False,
) -> domain.Impact:
    # Either of these would give an empty answer that reads as "safe".
    if not refs or types == []:
        raise ExciseError(Code.INVALID_INPUT, f"`{'types' if refs else 'targets'}` is an empty list.")
    if max_depth is not None and max_depth < 1:
        raise ExciseError(Code.INVALID_INPUT, f"`maxDepth` is {max_depth}, and must be at least 1.")
    context.spend(context.WALK_COST)
    ids = context.workspace.resolve_ids(refs, context.view)
    return domain.Impact(context.view.index, ids, types, max_depth, reverse=reverse)


@operations.query()
def impact(info: Info, targets: list[str], types: Types = None, max_depth: MaxDepth = None) -> Impact:
    """What happens if all the targets, and all they contain, go at once."""
    walked = walk(info.context, targets, types, max_depth)
    walked.needs_scores = not selected(info).isdisjoint({"risk", "affected", "capsules"})
    return Impact(context=info.context, impact=walked, view=info.context.view)


@operations.query()
def needs(
    info: Info,
    ref: str,
    types: Types = None,
    max_depth: MaxDepth = None,
    effect: Effect | None = None,
    first: First = 50,
    after: After = None,
) -> Connection[Affected]:
    """All that a node and its contents need. `effect` is what losing each does to it, and chains start from it."""
    return affected_page(info, walk(info.context, [ref], types, max_depth, reverse=True), effect, first, after)


@operations.query()
def why(info: Info, source: str, target: str) -> Affected | None:
    """How removing `target` would reach `source`. Null if it would not."""
    context = info.context
    walked = walk(context, [target])
    rows = walked.affected(among=context.workspace.resolve_ids([source], context.view))
    return next(iter(affected_of(context, walked, rows, chains=True)), None)
