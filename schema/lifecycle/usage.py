"""Usage as callers report it and read it."""

from datetime import date, datetime
from typing import Annotated

import strawberry

from ...graph.errors import Code, ExciseError
from ...lifecycle.options import MAX_DAYS
from ...lifecycle.usage import summary
from ...lifecycle.usage.recording import Access, Use
from ...lifecycle.usage.summary import Trend
from ...removal.consequences.records import UseStatus
from ..context import Context
from ..paging import After, Connection, First, page
from ..removal.consequences import describe_enums

describe_enums(Access, Trend)


@strawberry.input(description="Some uses of one node. They are added to that day's total.")
class UsageInput:
    target: str = strawberry.field(description="The ref of the node that was used.")
    caller: str | None = strawberry.field(default=None, description="If it is a node's ref, it makes a dependency.")
    count: int | None = 1
    user: str | None = None
    organisation: str | None = None
    feature: str | None = None
    access: Access = Access.CALL
    operation: str | None = strawberry.field(default=None, description="Such as SELECT. It joins the access pattern.")
    at: datetime | None = strawberry.field(default=None, description="Now by default; UTC unless it has a zone.")

    def use(self) -> Use:
        who = (text or "" for text in (self.caller, self.user, self.organisation, self.feature))
        caller, user, organisation, feature = who
        count = 1 if self.count is None else self.count
        return Use(self.target, caller, user, organisation, feature, self.access, self.operation or "", count, self.at)


@strawberry.type(description="The uses on one day, in UTC.")
class DailyUses:
    day: date
    uses: float


@strawberry.type(description="The recent uses of one feature, or by one caller, user or organisation.")
class UsageShare:
    name: str
    uses: float
    last_used_at: datetime | None


@strawberry.type(description="The use of a node and all it contains. A null figure is one that nobody reported.")
class Usage:
    context: strawberry.Private[Context]
    found: strawberry.Private[summary.Usage]
    status: UseStatus
    days: int = strawberry.field(description="How many days count as recent.")
    last_used_at: datetime | None
    total_uses: float | None
    recent_uses: float | None
    active_users: int | None
    active_organisations: int | None

    @strawberry.field(description="Whether its use is growing or shrinking.")
    def trend(self) -> Trend:
        return self.found.trend()

    @strawberry.field(description="Oldest first and ending today, with the quiet days too.")
    def daily(self, days: Annotated[int, strawberry.argument(description="How many.")] = 30) -> list[DailyUses]:
        if not 0 <= days <= MAX_DAYS:
            raise ExciseError(Code.INVALID_INPUT, f"`days` is {days}, and must be from 0 to {MAX_DAYS}.")
        self.context.spend(days)
        return [DailyUses(day=day, uses=uses) for day, uses in self.found.daily(days)]

    @strawberry.field(description="Recent uses by feature, the heaviest first.")
    def features(self, first: First = 50, after: After = None) -> Connection[UsageShare]:
        return self._shares("feature", first, after)

    @strawberry.field(description="Recent uses by caller, the heaviest first.")
    def callers(self, first: First = 50, after: After = None) -> Connection[UsageShare]:
        return self._shares("caller", first, after)

    @strawberry.field(description="Recent uses by user, the heaviest first.")
    def users(self, first: First = 50, after: After = None) -> Connection[UsageShare]:
        return self._shares("user", first, after)

    @strawberry.field(description="Recent uses by organisation, the heaviest first.")
    def organisations(self, first: First = 50, after: After = None) -> Connection[UsageShare]:
        return self._shares("organisation", first, after)

    def _shares(self, field: str, first: int, after: str | None) -> Connection[UsageShare]:
        return page(self.context, self.found.by(field), first, after, lambda share: UsageShare(**dict(share)))


def usage_at(context: Context, id_: str) -> Usage:
    """Fetched along with that of every other node in the answer so far."""
    found = context.loader(summary.usage_by_node).get(id_, context.node_ids)
    assert found is not None
    return Usage(context=context, found=found, **dict(found.summary))


@strawberry.type(description="Something that reports usage. While one is silent, nothing is removed unattended.")
class UsageFeed:
    name: str = strawberry.field(description="The token's name, and the label that it gave.")
    since: datetime
    until: datetime = strawberry.field(description="The latest moment that it has reported on.")
    silence: str | None = strawberry.field(description="Why it may have missed a recent use, if it may.")
