"""The recommendation, the steps that lower the risk, and the contingencies. They rest on a real plan's blockers."""

import shlex
from collections.abc import Iterator, Sequence

from ...graph.model import Confidence, Effect, FileRole, State, Strength
from ...graph.topology.risk import counted, listed
from ...removal.consequences.records import Consequences, UseStatus
from ...removal.consequences.survey import Survey
from ...removal.edits.actions import CleanupAction
from ...removal.planning.blockers import Blocker
from ...removal.planning.plan import Plan
from .migration import Migration
from .records import Advice, Alternative, Contingency, Recommendation, Sufficiency

_LIFTED_BY_TIME = {"RECENT_USE", "DEPLOYED", "CRITICAL_RISK"}
_STOP_A_DEPRECATION_TOO = {"CORE", "REPOSITORY_ROOT"}


def recommend(survey: Survey, plan: Plan, alternatives: Sequence[Alternative]) -> Recommendation:
    """`plan` is that of a hard removal without force."""
    codes = {blocker.code for blocker in plan.blockers}
    reasons = [_cause(survey, plan, blocker) for blocker in plan.blockers]
    reasons += [*_open_references(plan, codes), *_open_duties(survey, alternatives)]
    if codes & _LIFTED_BY_TIME and not codes & _STOP_A_DEPRECATION_TOO:
        advice = Advice.DEPRECATE
    elif reasons:
        advice = Advice.FIX_FIRST
    else:
        advice, reasons = Advice.REMOVE, list(_what_removing_does(plan))
    command = _command(plan, advice)
    if advice is Advice.DEPRECATE and all(node.state is not State.ACTIVE for node in plan.targets):
        reasons, command = ["It is already being retired.", *reasons], _command(plan, Advice.FIX_FIRST)
    return Recommendation(advice=advice, reasons=reasons, command=command, unknowns=list(_unknowns(survey)))


def _cause(survey: Survey, plan: Plan, blocker: Blocker) -> str:
    """With names where the blocker has ids, as this is read aloud."""
    if blocker.code == "DEPENDENT_BREAKS":
        breaking = survey.index.positions(plan.residue.breaking)
        return f"{counted(len(breaking), 'direct dependent')} would break: {survey.some(breaking)}."
    return "It is deployed." if blocker.code == "DEPLOYED" else blocker.cause


def _command(plan: Plan, advice: Advice) -> str:
    def line(verb: str, ids: Sequence[str], *options: str) -> str:
        options += (f"--replacement={plan.replacement.id}",) if plan.replacement else ()
        arguments = (*options, "--", *ids) if any(id_.startswith("-") for id_ in ids) else (*ids, *options)
        return shlex.join(["excise", verb, *arguments])

    if advice is Advice.DEPRECATE:
        return " && ".join(line("deprecate", [node.id]) for node in plan.targets if node.state is State.ACTIVE)
    return line("remove", plan.request.targets, "--hard", *(() if advice is Advice.REMOVE else ("--dry-run",)))


def _open_references(plan: Plan, codes: set[str]) -> Iterator[str]:
    """A LIKELY reference blocks no removal, but one that matters and cannot be edited must be looked at first."""
    places = [
        f"{r.path}:{r.line}"
        for r, action, _ in plan.cleanups
        if action is CleanupAction.MANUAL
        and (r.role, r.confidence) == (FileRole.LIVE, Confidence.LIKELY)
        and r.severity in (Strength.CRITICAL, Strength.IMPORTANT)
    ]
    if places and not codes & {"DEPENDENT_BREAKS", "DEPENDENT_DEGRADES"}:
        yield f"Excise cannot edit {counted(len(places), 'important reference')}: {listed(places)}."


def _open_duties(survey: Survey, alternatives: Sequence[Alternative]) -> Iterator[str]:
    """What no blocker knows of, and somebody must still settle."""
    replacement = next((alternative for alternative in alternatives if alternative.is_replacement), None)
    if replacement and (lacking := [*(replacement.uncovered or ()), *replacement.uncovered_duties]):
        yield f"The replacement {replacement.name} does not cover {listed(lacking)}."
    if replacement:
        return
    for node in survey.removed:
        critical = [p["name"] for p in node.facts.get("processes", ()) if p["criticality"] == Strength.CRITICAL]
        if duties := [*node.facts.get("compliance", ()), *critical]:
            yield f"Nothing is named to take over from {node.name}: {listed(duties)}."
            return
        if node.facts.get("revenue"):
            yield f"{node.name} earns revenue, and nothing is named to take over."
            return


def _what_removing_does(plan: Plan) -> Iterator[str]:
    yield "Nothing blocks a hard removal, and nothing known would be left broken."
    if degrading := plan.residue.impact.counts[Effect.DEGRADES]:
        yield f"{counted(degrading, 'node')} would degrade."
    manual = _left_by_hand(plan)
    if edited := sum(cleanup.action is not CleanupAction.LEAVE for cleanup in plan.cleanups) - len(manual):
        yield f"Excise would clean up {counted(edited, 'reference')}."
    if manual:
        yield f"{counted(len(manual), 'reference')} would be left for a person."


def _left_by_hand(plan: Plan) -> list[str]:
    return [f"{c.reference.path}:{c.reference.line}" for c in plan.cleanups if c.action is CleanupAction.MANUAL]


def _unknowns(survey: Survey) -> Iterator[str]:
    if survey.usage.status is UseStatus.NO_DATA:
        yield "There is no usage data for it, so it may be in use."
    facts = {"revenue": "revenue", "compliance": "compliance duties", "processes": "business processes"}
    if missing := [words for fact, words in facts.items() if any(fact not in node.facts for node in survey.targets)]:
        yield f"Nobody supplied its {', '.join(missing[:-1])}{' or ' if missing[1:] else ''}{missing[-1]}."
    if doubts := sum(reference.is_doubt for reference in survey.references):
        yield f"Files in use hold {counted(doubts, 'reference')} that may or may not mean it."
    if survey.view.gaps:
        yield f"The scan could not read {listed([gap.path for gap in survey.view.gaps])}."


def risk_steps(
    survey: Survey, plan: Plan, consequences: Consequences, alternatives: Sequence[Alternative], migration: Migration
) -> list[str]:
    codes = {blocker.code for blocker in plan.blockers}
    steps = [blocker.message for blocker in plan.blockers if blocker.code in {"SCAN_GAP", *_STOP_A_DEPRECATION_TOO}]
    if survey.usage.status is UseStatus.NO_DATA:
        steps.append(f"Record its usage for {survey.usage.days} days, to learn who relies on it.")
    if owners := [owner.name for owner in consequences.owners]:
        steps.append(f"Tell the owners: {listed(owners, 8)}.")
    if consequences.unowned:
        steps.append("Find owners for the affected nodes that have none.")
    if duties := list(dict.fromkeys(duty for fact in survey.supplied("compliance") for duty in fact.value)):
        steps.append(f"Have the compliance duties reviewed: {listed(duties, 5)}.")
    steps += _replacement_steps(survey, alternatives, needed=bool(codes & {"DEPENDENT_BREAKS", "RECENT_USE"}))
    if survey.data_assets:
        steps.append(f"Export or move its data: {listed([node.name for node in survey.data_assets], 5)}.")
    if migration.by_hand:
        first = listed([path.dependent for path in migration.paths if not path.automatic][:3])
        order = ", starting with" if migration.by_hand > 3 else ":"
        steps.append(f"Migrate {counted(migration.by_hand, 'dependent')}{order} {first}.")
    if manual := _left_by_hand(plan):
        steps.append(f"Check the references that Excise will not edit: {listed(list(dict.fromkeys(manual)))}.")
    if codes & _LIFTED_BY_TIME:
        steps.append("Let the soft removal's grace period run out with no use, before anything is deleted.")
    return steps


def _replacement_steps(survey: Survey, alternatives: Sequence[Alternative], needed: bool) -> Iterator[str]:
    best = next((a for a in alternatives if a.is_replacement or a.sufficiency is not Sufficiency.NONE), None)
    if best is None:
        if needed:
            yield "Choose or build a replacement: no usable alternative is declared."
        return
    if lacking := [*(best.uncovered or ()), *best.uncovered_duties]:
        yield f"Extend {best.name}, or agree to do without: {listed(lacking, 5)}."
    elif best.sufficiency is Sufficiency.UNKNOWN:
        yield f"Check that {best.name} offers all that is needed: the features of one or both are not declared."
    if not survey.replacement:
        yield f"Name {best.name} as the replacement, so that Excise redirects the references that it can."


def contingencies(survey: Survey, plan: Plan, migration: Migration) -> list[Contingency]:
    retires = any(blocker.code in _LIFTED_BY_TIME for blocker in plan.blockers)
    cases = (
        (True, "Something fails after the removal", "Restore it: nodes, files and edits come back from the backup."),
        (plan.changes, "A check fails during the removal", "The removal stops, and the files stay as they were."),
        (retires and migration.by_hand, "A dependent is not ready in time", "Extend or pause the deprecation."),
        (retires, "It is still in use when it falls due", "The scheduler postpones the hard removal and says why."),
        (
            retires and (survey.replacement or survey.alternative_refs),
            "The alternative falls short",
            "Cancel the deprecation, or go back to one of its checkpoints.",
        ),
        (survey.data_assets, "Purged data is needed again", "Load your own export: Excise backs up no other system."),
    )
    return [Contingency(event=event, response=response) for applies, event, response in cases if applies]
