"""Phase-outs, and the states of features."""

from datetime import datetime

import strawberry

from ...graph.model import Strength
from ...lifecycle.phase_out import records
from ...lifecycle.phase_out.records import FeatureAction, FeatureState, Importance
from ...lifecycle.times import now_of
from ..context import Context
from ..graph import described, moment
from ..paging import After, Connection, First, page
from ..removal.consequences import describe_enums
from .deprecation import Retirement, current_postponement, retirement_fields
from .schedule import Postponement

describe_enums(Importance, FeatureAction, FeatureState)


@strawberry.type(description="A feature as it was rated when its phase-out began.")
class RatedFeature:
    name: str
    criticality: Strength
    recent_uses: float | None = described("Null without usage data.")
    importance: Importance
    alternative: str | None = described("The id of the node that it is redirected to.")


@strawberry.type(description="One action on one group of features.")
class PhaseOutStep:
    importance: Importance
    action: FeatureAction
    features: list[str]
    at: datetime = described("When it was taken, or is expected.")
    done: bool
    hook_ran: bool
    users: int | None = described("Its features' recent users when it was taken. Null if nobody reports users.")


@strawberry.type(description="A plan that retires a node's features, the least important first.")
class PhaseOut(Retirement):
    row: strawberry.Private[records.PhaseOut]

    @strawberry.field(description="The least important first.")
    def features(self, first: First = 50, after: After = None) -> Connection[RatedFeature]:
        return page(self.context, self.row.features, first, after, lambda feature: RatedFeature(**dict(feature)))

    @strawberry.field(description="In order; at most twenty.")
    def steps(self) -> list[PhaseOutStep]:
        times = self.row.times(now_of(self.context.workspace))
        return [
            PhaseOutStep(
                **step.model_dump(exclude={"wait_days", "done"}), at=datetime.fromisoformat(at), done=bool(step.done)
            )
            for step, at in zip(self.row.steps, times, strict=True)
        ]

    @strawberry.field(description="Why its next step has not been taken, although it is due.")
    def postponement(self) -> Postponement | None:
        return current_postponement(self.context, self.row, self.row.id)


def phase_out_of(context: Context, row: records.PhaseOut) -> PhaseOut:
    return PhaseOut(**retirement_fields(context, row), row=row)


@strawberry.type(description="What a running system needs to know about a feature.")
class FeatureStatus:
    name: str
    state: FeatureState
    alternative: str | None = described("The id of the node to use instead.")
    archived: bool = described("The operator's hook has archived its data.")
    ends_at: datetime | None = described("When it was, or is expected to be, redirected or disabled.")


def feature_status_of(row: records.FeatureStanding) -> FeatureStatus:
    return FeatureStatus(
        name=row.name, state=row.state, alternative=row.alternative, archived=row.archived, ends_at=moment(row.ends)
    )
