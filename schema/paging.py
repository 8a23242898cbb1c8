"""Every long list is a connection."""

import base64
from collections.abc import Callable, Sequence
from typing import Annotated, Any, Generic, TypeVar

import orjson
import strawberry

from ..graph.errors import Code, ExciseError
from .context import Context

T = TypeVar("T")
Row = TypeVar("Row")

First = Annotated[int, strawberry.argument(description="How many to return.", graphql_type=int | None)]
After = Annotated[str | None, strawberry.argument(description="The `endCursor` of the page before.")]


@strawberry.type(description="Where a page ends.")
class PageInfo:
    has_next_page: bool
    end_cursor: str | None


@strawberry.type(description="One page of a list.")
class Connection(Generic[T]):
    nodes: list[T]
    page_info: PageInfo
    count: strawberry.Private[Callable[[], int]]

    @strawberry.field(description="The length of the whole list.")
    def total_count(self) -> int:
        return self.count()


def page_size(context: Context, first: int | None, name: str = "first") -> int:
    if first is None:
        return 50
    if first < 0:
        raise ExciseError(Code.INVALID_INPUT, f"`{name}` is {first}, and cannot be negative.")
    if first > context.options.max_page:
        raise ExciseError(Code.LIMIT_EXCEEDED, f"`{name}` is {first}, and the limit is {context.options.max_page}.")
    return first


def read_cursor(cursor: str | None, *types: type) -> tuple[Any, ...] | None:
    if cursor is None:
        return None
    try:
        key = tuple(orjson.loads(base64.urlsafe_b64decode(cursor)))
    except (ValueError, TypeError):
        key = ()
    if tuple(map(type, key)) != types or any(type(part) is int and not 0 <= part < 2**63 for part in key):
        raise ExciseError(Code.INVALID_INPUT, "`after` is not a cursor of this list.")
    return key


def keyset_page(
    context: Context,
    rows: Sequence[Row],
    first: int,
    key: Callable[[Row], tuple[Any, ...]],
    convert: Callable[[Sequence[Row]], list[T]],
    count: Callable[[], int],
) -> Connection[T]:
    """`rows` follow the cursor. Fetch one more than `first`, which tells whether another page follows."""
    first = page_size(context, first)
    shown = rows[:first]
    context.spend(1 + len(shown))
    cursor = base64.urlsafe_b64encode(orjson.dumps(key(shown[-1]))).decode() if shown else None
    return Connection(
        nodes=convert(shown), page_info=PageInfo(has_next_page=len(rows) > first, end_cursor=cursor), count=count
    )


def page(
    context: Context, rows: Sequence[Row], first: int, after: str | None, convert: Callable[[Row], T]
) -> Connection[T]:
    """A page of a list that is already in memory."""
    (start,) = read_cursor(after, int) or (0,)
    numbers = range(start, min(len(rows), start + page_size(context, first) + 1))
    return keyset_page(
        context, numbers, first, lambda n: (n + 1,), lambda shown: [convert(rows[n]) for n in shown], lambda: len(rows)
    )
