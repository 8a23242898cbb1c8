"""The technical, business, user and data impact."""

from collections.abc import Mapping, Sequence

import numpy as np

from ...graph.model import DependencyType, Effect, NodeKind, Strength
from ...graph.topology.index import LEVEL, TYPE_BIT
from ...graph.topology.risk import counted, listed
from ...removal.consequences.ratings import worst
from ...removal.consequences.records import MOST_LISTED, Dimension, Rating, UseStatus
from ...removal.consequences.survey import Supplied, Survey
from ...removal.consequences.use import shares
from ...removal.edits.actions import Cleanup, CleanupAction
from ...scan.forms import Form
from .alternatives import feature_names
from .migration import Migration
from .records import Alternative, BusinessImpact, DataImpact, DataLink, Stake, Sufficiency, TechnicalImpact, UserImpact

_INTEGRATIONS = [
    TYPE_BIT[type_] for type_ in (DependencyType.RUNTIME, DependencyType.DATA, DependencyType.CONFIGURATION)
]


def bounded(names: Sequence[str]) -> list[str]:
    """A list that is cut says so in its last item."""
    return [*names[:MOST_LISTED], f"and {len(names) - MOST_LISTED:,} more"] if len(names) > MOST_LISTED else list(names)


def technical_impact(
    survey: Survey, cleanups: Sequence[Cleanup], migration: Migration, alternatives: Sequence[Alternative]
) -> TechnicalImpact:
    rollback, links = _rollback(survey, cleanups), survey.links
    return TechnicalImpact(
        direct_dependents=len(survey.dependents()),
        critical_dependents=len(survey.dependents(Strength.CRITICAL)),
        affected_capsules=int(survey.is_kind(NodeKind.CAPSULE)[survey.impact.reached.nodes].sum()),
        integration_points=int(
            (np.isin(links.type_bits, _INTEGRATIONS) & (links.levels >= LEVEL[Strength.IMPORTANT])).sum()
        ),
        provided_services=bounded(feature_names(survey) + [n.name for n in survey.removed if n.subkind == "endpoint"]),
        downtime_hours=migration.downtime,
        rollback_complexity=worst(rating for rating, _ in rollback),
        rollback_reasons=[reason for _, reason in rollback],
        alternatives_sufficiency=next(
            (grade for grade in Sufficiency if any(a.sufficiency is grade for a in alternatives)), Sufficiency.NONE
        ),
    )


def _rollback(survey: Survey, cleanups: Sequence[Cleanup]) -> list[tuple[Rating, str]]:
    manual = sum(cleanup.action is CleanupAction.MANUAL for cleanup in cleanups)
    edited = {c.reference.repository for c in cleanups if c.action not in (CleanupAction.MANUAL, CleanupAction.LEAVE)}
    repositories = edited | {node.repository for node in survey.removed if node.repository}
    stores = [node.name for node in survey.data_assets if node.subkind != "knowledge-asset"]
    sharing = len(survey.dependents(Strength.IMPORTANT, DependencyType.DATA))
    conditions = (
        (stores, Rating.HIGH, f"A restore brings back the definition of {listed(stores)}, but no purged data."),
        (sharing, Rating.HIGH, f"The data of {counted(sharing, 'dependent')} may drift while it is gone."),
        (survey.is_deployed, Rating.MEDIUM, "It is deployed, so it must be deployed again."),
        (len(repositories) > 1, Rating.MEDIUM, f"The change spans {len(repositories)} repositories."),
        (manual, Rating.MEDIUM, f"A restore does not undo what people do about {counted(manual, 'reference')}."),
    )
    held = [(rating, reason) for holds, rating, reason in conditions if holds]
    return held or [(Rating.LOW, "One restore undoes all of it.")]


def business_impact(survey: Survey, ratings: Mapping[Dimension, Rating]) -> BusinessImpact:
    def stake(fact: Supplied, name: str, **more: object) -> Stake:
        return Stake.model_validate({"name": name, "node": fact.node.name, "effect": fact.effect, **more})

    def revenue(stops: bool) -> float | None:
        amounts = [fact.value for fact in revenues if fact.stops is stops]
        return sum(amounts) if amounts else None

    def people(field: str) -> int | None:
        names = {getattr(total, field) for total in (*survey.recent_totals, *survey.downstream_totals)} - {""}
        return len(names) or (0 if survey.usage.status is UseStatus.NOT_USED and not survey.downstream_totals else None)

    revenues = sorted(survey.supplied("revenue"), key=lambda fact: -fact.value)
    serving, bound = survey.supplied("processes"), survey.supplied("compliance")
    processes = [stake(fact, p["name"], criticality=p["criticality"]) for fact in serving for p in fact.value]
    processes.sort(key=lambda process: process.criticality is not Strength.CRITICAL)
    critical = [process for process in processes if process.criticality is Strength.CRITICAL]
    if processes:
        continuity = Rating.HIGH if any(p.effect is not Effect.DEGRADES for p in critical) else Rating.MEDIUM
    else:
        continuity = Rating.LOW if all("processes" in node.facts for node in survey.targets) else Rating.UNKNOWN
    return BusinessImpact(
        affected_users=people("user"),
        affected_organisations=people("organisation"),
        processes=processes[:MOST_LISTED] if serving else None,
        critical_processes=len({process.name for process in critical}) if serving else None,
        continuity_risk=continuity,
        revenue_stopped=revenue(stops=True),
        revenue_degraded=revenue(stops=False) if survey.impact.counts[Effect.DEGRADES] else 0,
        revenues=[stake(fact, "revenue", revenue=fact.value) for fact in revenues[:MOST_LISTED]],
        duties=[stake(fact, duty) for fact in bound for duty in fact.value][:MOST_LISTED] if bound else None,
        compliance_risk=ratings[Dimension.LEGAL],
        customer_risk=ratings[Dimension.CLIENTS],
    )


def user_impact(survey: Survey) -> UserImpact:
    recent = survey.recent_totals
    return UserImpact(
        organisations=shares(recent, lambda total: total.organisation, MOST_LISTED),
        callers=shares(recent, lambda total: total.caller and survey.label(total.caller), MOST_LISTED),
        features=shares(recent, lambda total: total.feature, MOST_LISTED),
        dependents_in_use=shares(survey.downstream_totals, lambda total: survey.label(total.node), MOST_LISTED),
    )


def data_impact(survey: Survey, ratings: Mapping[Dimension, Rating]) -> DataImpact:
    types, strong = survey.links.type_bits, survey.links.levels >= LEVEL[Strength.IMPORTANT]
    is_data = (types == TYPE_BIT[DependencyType.DATA]) | (strong & (types == TYPE_BIT[DependencyType.KNOWLEDGE]))

    def data_link(link: int) -> DataLink:
        row, dependent = survey.dependencies[link], survey.index.ids[survey.links.dependents.item(link)]
        return DataLink(
            dependent=survey.label(dependent),
            asset=survey.label(row.target if row.source == dependent else row.source),
            type=row.type,
            strength=row.strength,
            shared=row.bidirectional,
            **{fact: row.facts.get(fact) for fact in ("frequency", "last_access", "access_pattern")},
        )

    return DataImpact(
        rating=ratings[Dimension.DATA],
        assets=bounded([f"{node.name} ({node.subkind or 'resource'})" for node in survey.data_assets]),
        link_count=int(is_data.sum()),
        links=list(map(data_link, [link for link in survey.dependencies if is_data[link]][:MOST_LISTED])),
        foreign_keys=bounded([f"{r.path}:{r.line}" for r in survey.references if r.form == Form.FOREIGN_KEY]),
    )
