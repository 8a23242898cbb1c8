"""Puts the report together around the plan of a hard removal, so that it never disagrees with one."""

from collections.abc import Sequence
from datetime import UTC, datetime
from typing import NamedTuple

from ...graph.workspace import Workspace
from ...removal.consequences import consequences_in
from ...removal.consequences.records import MOST_LISTED, Consequences
from ...removal.consequences.survey import Survey
from ...removal.planning.plan import Plan, plan_removal
from ...removal.request import Mode, RemovalRequest
from ..options import LifecycleOptions
from . import records
from .advice import contingencies, recommend, risk_steps
from .alternatives import MOST_ALTERNATIVES, compare_alternatives, resolve_alternatives
from .impacts import business_impact, data_impact, technical_impact, user_impact
from .migration import plan_migration
from .timeline import plan_timeline

_MOST_READ = 10_000


class Report(NamedTuple):
    generated_at: datetime
    survey: Survey
    plan: Plan
    recommendation: records.Recommendation
    consequences: Consequences
    technical: records.TechnicalImpact
    business: records.BusinessImpact
    users: records.UserImpact
    data: records.DataImpact
    alternatives: list[records.Alternative]
    mitigation: records.MitigationPlan
    timeline: records.RemovalTimeline


def build_report(
    workspace: Workspace, options: LifecycleOptions, targets: Sequence[str], replacement: str | None, actor: str
) -> Report:
    plan = plan_removal(workspace, options, RemovalRequest(tuple(targets), Mode.HARD, replacement), actor)
    survey = Survey(workspace, plan.view, plan.impact, plan.files.references, plan.replacement, _MOST_READ)
    consequences = consequences_in(survey)
    ratings = {row.dimension: row.rating for row in consequences.ratings}
    resolved = resolve_alternatives(survey)
    alternatives = compare_alternatives(survey, resolved)
    migration = plan_migration(survey, plan.cleanups, alternatives, resolved, options)
    business = business_impact(survey, ratings)
    consequences.omitted += _cuts(survey)
    now = workspace.now().astimezone(UTC)
    return Report(
        now,
        survey,
        plan,
        recommend(survey, plan, alternatives),
        consequences,
        technical_impact(survey, plan.cleanups, migration, alternatives),
        business,
        user_impact(survey),
        data_impact(survey, ratings),
        alternatives,
        records.MitigationPlan(
            path_count=migration.dependents,
            paths=migration.paths,
            effort_hours=migration.effort,
            steps=risk_steps(survey, plan, consequences, alternatives, migration),
            contingencies=contingencies(survey, plan, migration),
            success_likelihood=migration.likelihood,
        ),
        plan_timeline(now.date(), business.affected_users, migration.busiest_hours, options),
    )


def _cuts(survey: Survey) -> list[str]:
    lengths = {
        "alternatives": (len(survey.alternative_refs), MOST_ALTERNATIVES),
        "revenues": (len(survey.supplied("revenue")), MOST_LISTED),
        "processes": (sum(len(fact.value) for fact in survey.supplied("processes")), MOST_LISTED),
        "compliance duties": (sum(len(fact.value) for fact in survey.supplied("compliance")), MOST_LISTED),
    }
    return [f"Only {most} of {total:,} {noun} are listed." for noun, (total, most) in lengths.items() if total > most]
