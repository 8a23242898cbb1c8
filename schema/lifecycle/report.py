"""The impact report. Its parts are derived from the domain's records."""

from datetime import datetime
from typing import TYPE_CHECKING, Any

import strawberry

from ...lifecycle.report import records
from ..context import Context
from ..derived import derived_from, describe_enums
from ..graph import described
from ..removal.consequences import Consequences
from ..removal.plan import RemovalPlan, plan_of

if TYPE_CHECKING:
    from ...lifecycle.report.build import Report

describe_enums(records.Advice, records.Sufficiency)


@derived_from(records.Recommendation)
class Recommendation: ...


@derived_from(records.TechnicalImpact)
class TechnicalImpact: ...


@derived_from(records.BusinessImpact)
class BusinessImpact: ...


@derived_from(records.UserImpact)
class UserImpact: ...


@derived_from(records.DataImpact)
class DataImpact: ...


@derived_from(records.Alternative)
class Alternative: ...


@derived_from(records.MitigationPlan)
class MitigationPlan: ...


@derived_from(records.RemovalTimeline)
class RemovalTimeline: ...


@strawberry.type(description="All that is needed to decide on a removal. docs/report.md gives each formula.")
class ImpactReport:
    report: strawberry.Private[Any]
    generated_at: datetime
    recommendation: Recommendation
    plan: RemovalPlan = described("The hard removal that it rests on, with the risk, the blockers and each chain.")
    consequences: Consequences
    technical: TechnicalImpact
    business: BusinessImpact
    users: UserImpact
    data: DataImpact
    alternatives: list[Alternative] = described("The replacement first, then the best.")
    mitigation: MitigationPlan
    timeline: RemovalTimeline

    @strawberry.field(description="The whole report as a document. Users' text in it is escaped.")
    def markdown(self) -> str:
        from ...lifecycle.report.markdown import as_markdown

        return as_markdown(self.report)


def report_of(context: Context, report: "Report") -> ImpactReport:
    parts: dict[str, Any] = report._asdict() | {"plan": plan_of(context, report.plan)}
    del parts["survey"]
    return ImpactReport(report=report, **parts)
