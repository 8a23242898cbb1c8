"""What could take the removed nodes' place, and what each would leave uncovered. Only people name alternatives."""

from collections import Counter
from collections.abc import Mapping

from ...graph.errors import Code, ExciseError
from ...graph.model import Effect, Node, State
from ...removal.consequences.records import UseStatus
from ...removal.consequences.survey import Survey
from .records import Alternative, Sufficiency

MOST_ALTERNATIVES = 20


def resolve_alternatives(survey: Survey) -> dict[str, Node | None]:
    """By the ref that somebody wrote; None if it names no one node."""
    found: dict[str, Node | None] = {survey.replacement.id: survey.replacement} if survey.replacement else {}
    for ref in survey.alternative_refs[:MOST_ALTERNATIVES]:
        try:
            found[ref] = survey.workspace.find(ref)
        except ExciseError as error:
            if error.code is not Code.AMBIGUOUS:
                raise
            found[ref] = None
    return found


def feature_names(survey: Survey) -> list[str]:
    """Those that the removed nodes declare, then those that only usage shows."""
    declared = [feature["name"] for node in survey.removed for feature in node.facts.get("features", ())]
    return list(dict.fromkeys(declared + sorted({total.feature for total in survey.recent_totals} - {""})))


def compare_alternatives(survey: Survey, resolved: Mapping[str, Node | None]) -> list[Alternative]:
    """The replacement first, then the best."""
    distinct = {node.id if node else ref: node for ref, node in resolved.items()}
    harm = {row.id: row.effect for row in survey.impact.affected(among=distinct)}
    compared = [_compared(survey, resolved, ref, node, harm.get(ref)) for ref, node in distinct.items()]
    order = list(Sufficiency)
    return sorted(compared, key=lambda a: (not a.is_replacement, order.index(a.sufficiency), -len(a.covered), a.name))


def _compared(
    survey: Survey, resolved: Mapping[str, Node | None], ref: str, node: Node | None, harm: Effect | None
) -> Alternative:
    unusable = _why_unusable(survey, node, harm)
    wanted = feature_names(survey)
    offered = _offered(survey, resolved, node) if node and not unusable else set()
    uncovered = [name for name in wanted if name not in offered] if wanted and offered is not None else None
    duties = [duty for target in survey.targets for duty in _duties(target) if not node or duty not in _duties(node)]
    if unusable or (uncovered and uncovered == wanted):
        sufficiency = Sufficiency.NONE
    elif uncovered is None:
        sufficiency = Sufficiency.UNKNOWN
    else:
        sufficiency = Sufficiency.PARTIAL if uncovered or duties else Sufficiency.FULL
    uses: Counter[str] = Counter()
    for total in survey.recent_totals:
        uses[total.feature] += total.uses
    # Uses that name no feature could belong to any.
    countable = uncovered is not None and survey.usage.status is not UseStatus.NO_DATA and not (uncovered and uses[""])
    return Alternative(
        name=node.name if node else ref,
        id=node.id if node else None,
        is_replacement=node is not None and node == survey.replacement,
        sufficiency=sufficiency,
        problem=unusable or ("It would itself degrade." if harm is Effect.DEGRADES else None),
        covered=[name for name in wanted if name in (offered or ())],
        uncovered=uncovered,
        uncovered_uses=sum(uses[name] for name in uncovered or ()) if countable else None,
        uncovered_duties=list(dict.fromkeys(duties)),
        uncovered_dependents=_users_of(survey, set(uncovered or ())),
    )


def _why_unusable(survey: Survey, node: Node | None, harm: Effect | None) -> str | None:
    if node is None:
        return "No one node goes by this name."
    if survey.is_removed[survey.index.positions([node.id])].any():
        return "It is removed too."
    if harm is Effect.BREAKS:
        return "It would itself break."
    return None if node.state is State.ACTIVE else "It is being retired itself."


def _offered(survey: Survey, resolved: Mapping[str, Node | None], node: Node) -> set[str] | None:
    """None if nobody said what it offers."""
    pointed = {
        feature["name"]
        for removed in survey.removed
        for feature in removed.facts.get("features", ())
        if (named := resolved.get(feature.get("alternative") or "")) and named.id == node.id
    }
    own = {feature["name"] for feature in node.facts.get("features", ())}
    return own | pointed if pointed or "features" in node.facts else None


def _duties(node: Node) -> list[str]:
    return [*node.facts.get("compliance", ()), *(process["name"] for process in node.facts.get("processes", ()))]


def _users_of(survey: Survey, features: set[str]) -> list[str]:
    callers = {total.caller for total in survey.recent_totals if total.feature in features} - {""}
    callers |= {
        row.source for row in survey.dependencies.values() if features.intersection(row.facts.get("access_pattern", ()))
    }
    return sorted({survey.label(caller) for caller in callers})
