"""The report as a document: the decision first, then its evidence, then the plan."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from ...graph.markdown import bullets, code, heading, paragraph, table, words
from ...graph.model import DependencyType, Effect
from ...graph.topology.impact import EFFECT_LEVEL
from ...graph.topology.risk import Risk, counted, listed
from ...removal.consequences.records import MOST_LISTED, TargetFacts, UseShare, UseStatus, UseSummary
from ...removal.consequences.survey import label_of
from .build import Report
from .records import Advice, Estimate, MigrationPath, Stake

_ROWS = 15
_MOST_HOPS = 6
_ADVICE = {
    Advice.REMOVE: "As far as is known, it can be removed now.",
    Advice.FIX_FIRST: "These must be settled before it can go:",
    Advice.DEPRECATE: "Retire it over time. These stand in the way of removing it today:",
}


def as_markdown(report: Report) -> str:
    sections = (_decision, _targets, _consequences, _technical, _business, _users, _data, _owners)
    sections += (_alternatives, _mitigation, _timeline)
    return "\n\n".join(block for section in sections for block in section(report) if block) + "\n"


def _cut(header: Sequence[str], rows: Sequence[Sequence[object]], total: int = 0) -> str:
    return table(header, rows[:_ROWS], max(total, len(rows)))


def _risk(risk: Risk) -> str:
    return f"{words(risk.level)} ({risk.score:.0f} of 100)"


def _decision(report: Report) -> Iterator[str]:
    plan, advice, business = report.plan, report.recommendation, report.business
    instead = f", in favour of {plan.replacement.name}" if plan.replacement else ""
    yield heading(1, f"Impact of removing {listed([label_of(node) for node in plan.targets])}{instead}")
    yield paragraph(f"As of {report.generated_at:%Y-%m-%d %H:%M} UTC, revision {plan.view.head.revision}.")
    yield heading(2, f"Recommendation: {words(advice.advice)}")
    yield paragraph(_ADVICE[advice.advice])
    yield bullets(advice.reasons)
    yield code(advice.command)
    counts, best = plan.impact.counts, next(iter(report.alternatives), None)
    end = report.timeline.phases[-1].end
    rows: list[tuple[str, object]] = [
        ("Risk", _risk(plan.risk)),
        *([("Risk after the redirects", _risk(plan.residual_risk))] if plan.replacement else []),
        ("Nodes that break", counts[Effect.BREAKS]),
        ("Nodes that degrade", counts[Effect.DEGRADES]),
        ("Nodes slightly affected", counts[Effect.MINOR] + counts[Effect.DEV_ONLY]),
        ("Affected users", business.affected_users),
        ("Yearly revenue that stops", business.revenue_stopped),
        ("Best alternative", f"{best.name} (cover: {words(best.sufficiency)})" if best else "none declared"),
        ("Migration effort", f"{words(report.mitigation.effort_hours.value)} h"),
        ("Could be gone by", "today" if advice.advice is Advice.REMOVE else f"{end} at the earliest"),
    ]
    yield table(("In brief", ""), rows)
    if unknowns := [*advice.unknowns, *report.consequences.omitted]:
        yield paragraph("What this report does not know:")
        yield bullets(unknowns)


def _targets(report: Report) -> Iterator[str]:
    def row(node: TargetFacts) -> tuple[object, ...]:
        marks = [node.subkind or node.kind, *(["core"] if node.core else []), node.state]
        times = node.created_at, node.modified_at, node.usage.last_used_at
        return f"{node.name} ({words(marks)})", node.role, node.stage, node.owners or None, *times

    impact = report.plan.impact
    yield heading(2, "What goes")
    header = ("Node", "Role", "Stage", "Owner", "Known since", "Modified", "Last used")
    yield _cut(header, [row(node) for node in report.consequences.targets], len(impact.targets))
    if within := len(impact.removed) - len(impact.targets):
        yield paragraph(f"{counted(within, 'node')} within would go too.")


def _consequences(report: Report) -> Iterator[str]:
    yield heading(2, "Consequences")
    if report.plan.replacement:
        yield paragraph("These, and the impact below, are what happens to whatever has not moved to the replacement.")
    rows = [(words(c.dimension).capitalize(), c.rating, " ".join(c.evidence)) for c in report.consequences.ratings]
    yield table(("Dimension", "Rating", "Evidence"), rows)


def _hours(estimate: Estimate) -> str:
    most = f" to {words(estimate.at_most)}" if estimate.at_most else ""
    return f"{words(estimate.value)}{most} h ({estimate.formula})"


def _technical(report: Report) -> Iterator[str]:
    technical, plan = report.technical, report.plan
    yield heading(2, "Technical impact")
    rows = [
        ("Risk", f"{_risk(plan.risk)}. {' '.join(plan.risk.reasons)}"),
        ("Direct dependents", f"{technical.direct_dependents:,}, of which {technical.critical_dependents:,} critical"),
        ("Affected capsules", technical.affected_capsules),
        ("Integration points", technical.integration_points),
        ("Services it provides", technical.provided_services or "none declared"),
        ("Downtime if it went today", _hours(technical.downtime_hours)),
        ("Rollback complexity", f"{words(technical.rollback_complexity)}. {' '.join(technical.rollback_reasons)}"),
    ]
    yield table(("Measure", ""), rows)
    yield table(("Affected", "Effect", "Why"), _affected(report), plan.impact.total())


def _affected(report: Report) -> list[tuple[object, ...]]:
    survey, impact = report.survey, report.plan.impact
    foremost = sorted(survey.effects, key=lambda id_: -EFFECT_LEVEL[survey.effects[id_]])[:_ROWS]
    rows = sorted(impact.affected(among=foremost), key=lambda row: foremost.index(row.id))
    table_rows = []
    for row, chain in zip(rows, impact.chains(rows, _MOST_HOPS), strict=True):
        at, hops = row.id, []
        for hop in map(impact.index.dependency, chain.edges):
            at = hop.target if hop.source == at else hop.source
            hops.append(f"{'holds' if hop.type is DependencyType.CONTAINS else 'needs'} {survey.label(at)}")
        rest = f", and {counted(chain.length - len(hops), 'more hop')}" if chain.length > len(hops) else ""
        table_rows.append((survey.label(row.id), row.effect, ", which ".join(hops) + rest))
    return table_rows


def _fate(stake: Stake) -> str:
    return f"{stake.node} {words(stake.effect) if stake.effect else 'goes'}"


def _business(report: Report) -> Iterator[str]:
    business = report.business
    yield heading(2, "Business impact")
    rows = [
        ("Affected organisations", business.affected_organisations),
        ("Affected users", business.affected_users),
        ("Yearly revenue that stops", business.revenue_stopped),
        ("Yearly revenue that is impaired", business.revenue_degraded),
        ("Critical processes", business.critical_processes),
        ("Risk to business continuity", business.continuity_risk),
        ("Risk to compliance", business.compliance_risk),
        ("Risk to customers", business.customer_risk),
    ]
    yield table(("Measure", ""), rows)
    stakes = [(s.name, f"{words(s.criticality)} process", _fate(s)) for s in business.processes or ()]
    stakes += [(s.name, "compliance duty", _fate(s)) for s in business.duties or ()]
    stakes += [(f"{words(s.revenue)} a year", "revenue", _fate(s)) for s in business.revenues]
    yield table(("At stake", "Sort", "Because"), stakes)
    if stakes:
        yield paragraph("Only what somebody supplied is counted, so these are lower bounds.")


def _use(usage: UseSummary) -> str:
    ever = f" It was last used on {words(usage.last_used_at)}; total uses: {words(usage.total_uses)}."
    if usage.status is UseStatus.USED:
        people = f"active users: {words(usage.active_users)}; organisations: {words(usage.active_organisations)}"
        return f"Uses in the last {usage.days} days: {words(usage.recent_uses)}; {people}.{ever}"
    if usage.status is UseStatus.NOT_USED:
        return f"It was not used in the last {usage.days} days.{ever if usage.last_used_at else ''}"
    return f"There is no usage data for the last {usage.days} days.{ever if usage.last_used_at else ''}"


def _users(report: Report) -> Iterator[str]:
    def heaviest(shares: Sequence[UseShare]) -> str:
        more = ", and others" if len(shares) > 8 else ""
        return ", ".join(f"{share.name} ({share.uses:,})" for share in shares[:8]) + more

    users = report.users
    yield heading(2, "User impact")
    yield paragraph(_use(report.consequences.usage))
    groups = {
        "Organisations": users.organisations,
        "Users": report.consequences.recent_users,
        "Callers": users.callers,
        "Features": users.features,
        "Dependents that break or degrade": users.dependents_in_use,
    }
    yield table(("Recent uses", "Heaviest first"), [(name, heaviest(rows)) for name, rows in groups.items() if rows])


def _data(report: Report) -> Iterator[str]:
    data = report.data
    yield heading(2, "Data impact")
    yield paragraph(data.assets or "none known", "Data assets that go:")
    if data.foreign_keys:
        yield paragraph(data.foreign_keys, "Foreign keys into them:")
    rows = [
        (
            d.dependent,
            d.asset,
            [d.strength, d.type, *(["shared"] if d.shared else [])],
            d.frequency,
            d.last_access,
            d.access_pattern,
        )
        for d in data.links
    ]
    yield _cut(("Dependent", "Needs", "How", "Uses in 30 days", "Last access", "Access pattern"), rows, data.link_count)


def _owners(report: Report) -> Iterator[str]:
    consequences, label = report.consequences, report.survey.label
    yield heading(2, "Owners to tell")
    rows = [
        (o.name, o.removed, o.affected, o.breaks, [label(id_) for id_ in o.examples[:3]]) for o in consequences.owners
    ]
    yield table(("Owner", "Removed", "Affected", "Break", "Such as"), rows[:MOST_LISTED], len(rows))
    if not rows:
        yield paragraph("Unknown: no owner is declared, and no CODEOWNERS line matches.")
    elif consequences.unowned:
        yield paragraph(f"No owner is known for {counted(consequences.unowned, 'affected node')}.")


def _alternatives(report: Report) -> Iterator[str]:
    yield heading(2, "Alternatives")
    if not report.alternatives:
        yield paragraph("Nobody has named a replacement or declared an alternative.")
    for each in report.alternatives:
        role = " (the replacement)" if each.is_replacement else ""
        yield heading(3, f"{each.name}{role}")
        uses = f" (recent uses: {words(each.uncovered_uses)})" if each.uncovered else ""
        lines = {
            "Cover": each.sufficiency,
            "Problem": each.problem,
            "Offers too": each.covered,
            "Leaves uncovered": words(each.uncovered) + uses,
            "Dependents that need those": each.uncovered_dependents,
            "Duties and processes that it does not declare": each.uncovered_duties,
        }
        yield bullets(f"{label}: {words(value)}" for label, value in lines.items() if value)


def _path(path: MigrationPath) -> tuple[object, ...]:
    work = f"{words(path.hours)} h, {words(path.complexity)}{'' if path.complexity_supplied else ' (derived)'}"
    needs = f"{words(path.strength)}: {words(path.types)}"
    return (
        path.dependent,
        path.owners or None,
        needs,
        path.to or "-",
        "none: Excise edits it" if path.automatic else work,
        path.places or "-",
    )


def _mitigation(report: Report) -> Iterator[str]:
    plan = report.mitigation
    yield heading(2, "Mitigation plan")
    yield paragraph(_hours(plan.effort_hours), "Migration effort:")
    likelihood = plan.success_likelihood
    yield paragraph(f"{likelihood.value:.0%} = {likelihood.formula}", "Likelihood of success:")
    yield paragraph("Hours use the planning rates in the settings, and the likelihood is a score. Neither is measured.")
    parts = {
        "Migration paths": _cut(
            ("Dependent", "Owner", "Dependency", "Move to", "Work", "Where"),
            list(map(_path, plan.paths)),
            plan.path_count,
        ),
        "Steps that lower the risk": bullets(plan.steps, numbered=True),
        "Contingencies": table(("If", "Then"), [(case.event, case.response) for case in plan.contingencies]),
    }
    for title, block in parts.items():
        yield from (heading(3, title), block) if block else ()


def _timeline(report: Report) -> Iterator[str]:
    timeline = report.timeline
    yield heading(2, "Timeline")
    if report.recommendation.advice is Advice.REMOVE:
        yield paragraph("Nothing requires a wait. This is the timeline if you choose to give notice all the same.")
    rows = [
        (p.name, p.start, p.end, p.days if p.basis == "fixed" else f"{p.days} ({p.basis})", p.slack_days, p.activities)
        for p in timeline.phases
    ]
    yield table(("Phase", "Start", "End", "Days", "Slack", "Work"), rows)
    yield paragraph(f"{' → '.join(timeline.critical_path)}: {timeline.total_days:,} days.", "Critical path:")
    end = timeline.phases[0].start + timedelta(days=timeline.deprecation_days)
    yield paragraph(
        f"A deprecation started today would end on {end}, after {words(timeline.deprecation_days)} days, "
        "as it keeps to the notice periods in the settings unless an admin shortens them."
    )
