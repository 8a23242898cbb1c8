"""The ten dimensions. Each yields its evidence with a rating, and the worst counts. docs/report.md has the table."""

from collections.abc import Callable, Iterable, Iterator

from ...graph.model import Confidence, DependencyType, Effect, NodeKind, Stage, Strength
from ...graph.topology.index import STAGE_CODE
from ...graph.topology.risk import counted, listed
from ...graph.topology.walks import Array
from .records import Consequence, Dimension, Rating, UseStatus
from .survey import Survey

LOW, UNKNOWN, MEDIUM, HIGH = Rating
Evidence = Iterator[tuple[Rating, str]]

WIDE_SCOPE = 25
MANY_OWNERS = 3
MANY_USERS = 10
_MOST_EVIDENCE = 6
_RANK = {rating: rank for rank, rating in enumerate(Rating)}
_HARM = ((Effect.BREAKS, HIGH, "would break"), (Effect.DEGRADES, MEDIUM, "would degrade"))


def worst(ratings: Iterable[Rating]) -> Rating:
    return max(ratings, key=_RANK.__getitem__, default=LOW)


def rate(dimension: Dimension, survey: Survey) -> Consequence:
    evidence = sorted(_EVIDENCE[dimension](survey), key=lambda item: -_RANK[item[0]])
    texts = [text for _, text in evidence]
    if len(texts) > _MOST_EVIDENCE:
        texts[_MOST_EVIDENCE - 1 :] = [f"And {len(texts) - _MOST_EVIDENCE + 1:,} more."]
    return Consequence(dimension=dimension, rating=evidence[0][0], evidence=texts)


def _nodes(survey: Survey, rating: Rating, positions: Array, noun: str, predicate: str) -> Evidence:
    if len(positions):
        yield rating, f"{counted(len(positions), noun)} {predicate}: {survey.some(positions)}."


def _harm(survey: Survey, noun: str, among: Array | None = None) -> Evidence:
    for effect, rating, predicate in _HARM:
        yield from _nodes(survey, rating, survey.hit(effect, among), noun, predicate)


def _no_usage_data(survey: Survey) -> Evidence:
    if survey.usage.status is UseStatus.NO_DATA:
        yield UNKNOWN, "There is no usage data."
    elif survey.usage.status is UseStatus.NOT_USED:
        yield LOW, f"Not used in the last {survey.usage.days} days."


def _gaps(survey: Survey) -> Evidence:
    if gaps := survey.view.gaps:
        yield UNKNOWN, f"The scan could not read {listed([gap.path for gap in gaps])}."


def _is_deployed(survey: Survey) -> Array:
    return survey.index.nodes.stage == STAGE_CODE[Stage.DEPLOYED]


def _scope(survey: Survey) -> Evidence:
    removed = survey.impact.removed
    rating = HIGH if len(removed) >= WIDE_SCOPE else MEDIUM if len(removed) > 1 else LOW
    yield from _nodes(survey, rating, removed, "node", "would go")
    if len(core := removed[survey.index.nodes.core[removed]]):
        yield HIGH, f"Marked core: {survey.some(core)}."


def _data(survey: Survey) -> Evidence:
    stores = survey.index.positions(node.id for node in survey.data_assets)
    sharers = survey.dependents(Strength.IMPORTANT, DependencyType.DATA)
    readers = survey.dependents(Strength.IMPORTANT, DependencyType.KNOWLEDGE)
    loose = survey.dependents(type_=DependencyType.DATA)
    evidence = [
        *_nodes(survey, HIGH, sharers, "node", "would lose data that it holds or shares"),
        *_nodes(survey, MEDIUM, stores, "data asset", "would go"),
        *_nodes(survey, MEDIUM, readers, "node", "would lose knowledge that it holds"),
        *(() if len(sharers) else _nodes(survey, MEDIUM, loose, "node", "would lose optional data")),
    ]
    yield from evidence or [(LOW, "It holds no known data asset, and no data dependency leads to it.")]


def _code(survey: Survey) -> Evidence:
    live = survey.live_references
    sure = [r for r in live if r.confidence is not Confidence.POSSIBLE]
    groups = (
        (HIGH, "critical reference", [r for r in sure if r.severity is Strength.CRITICAL]),
        (MEDIUM, "non-critical reference", [r for r in sure if r.severity is not Strength.CRITICAL]),
        (MEDIUM, "possible reference", [r for r in live if r.confidence is Confidence.POSSIBLE]),
    )
    for rating, noun, references in groups:
        if files := [path for _, path in dict.fromkeys((r.repository, r.path) for r in references)]:
            yield rating, f"{counted(len(references), noun)} in {counted(len(files), 'file')}: {listed(files)}."
    yield from _gaps(survey)
    if not live:
        scanned = survey.view.repositories
        yield (LOW, "No file in use refers to it.") if scanned else (UNKNOWN, "No repository was scanned.")


def _team(survey: Survey) -> Evidence:
    own = sorted({owner for node in survey.removed for owner in survey.owners[node.id]})
    others = sorted({owner for id_ in survey.effects for owner in survey.owners.get(id_, ())} - set(own))
    if others:
        yield (
            HIGH if len(others) >= MANY_OWNERS else MEDIUM,
            f"{counted(len(others), 'other owner')} to tell: {listed(others)}.",
        )
    if users := survey.usage.active_users:
        yield HIGH if users >= MANY_USERS else MEDIUM, f"{counted(users, 'active user')} to tell."
    if survey.unowned:
        yield UNKNOWN, f"No owner is known for {counted(survey.unowned, 'affected node')}."
    yield from _unread(survey)
    yield (LOW, f"Owned by {listed(own)}.") if own else (UNKNOWN, "Its own owner is unknown.")


def _unread(survey: Survey) -> Evidence:
    if survey.unread:
        yield UNKNOWN, f"The facts of {counted(survey.unread, 'more distant node')} were not read."


def _clients(survey: Survey) -> Evidence:
    yield from _harm(survey, "workflow", survey.is_kind(NodeKind.WORKFLOW))
    usage = survey.usage
    if usage.active_organisations:
        yield HIGH, f"{counted(usage.active_organisations, 'organisation')} used it in the last {usage.days} days."
    elif usage.status is UseStatus.USED:
        yield MEDIUM, "It is in use, and the usage data names no organisation."
    if uses := sum(total.uses for total in survey.downstream_totals):
        yield MEDIUM, f"What breaks or degrades was used {counted(uses, 'time')} in the last {usage.days} days."
    yield from _no_usage_data(survey)


def _legal(survey: Survey) -> Evidence:
    for fact in survey.supplied("compliance"):
        if fact.value:
            yield HIGH if fact.stops else MEDIUM, f"{fact.node.name} {fact.fate}, and has duties: {listed(fact.value)}."
    if silent := [node.name for node in survey.targets if "compliance" not in node.facts]:
        yield UNKNOWN, f"Nobody supplied the compliance duties of {listed(silent)}."
    elif not any(node.facts["compliance"] for node in survey.targets):
        yield LOW, "It is declared to have no compliance duty."
    yield from _unread(survey)


def _operations(survey: Survey) -> Evidence:
    usage, deployed, removed = survey.usage, _is_deployed(survey), survey.impact.removed
    if usage.recent_uses:
        heavy = usage.recent_uses >= survey.workspace.options.critical_uses
        yield HIGH if heavy else MEDIUM, f"Used {counted(usage.recent_uses, 'time')} in the last {usage.days} days."
    yield from _nodes(survey, MEDIUM, removed[deployed[removed]], "deployed node", "would go")
    yield from _harm(survey, "deployed node", deployed)
    for fact in survey.supplied("processes"):
        if fact.value:
            critical = fact.stops and any(process["criticality"] == Strength.CRITICAL for process in fact.value)
            served = listed([process["name"] for process in fact.value])
            yield HIGH if critical else MEDIUM, f"{fact.node.name} {fact.fate}, and serves {served}."
    yield from _no_usage_data(survey)


def _dependencies(survey: Survey) -> Evidence:
    yield from _harm(survey, "node")
    yield from _nodes(survey, LOW, survey.hit(Effect.MINOR), "node", "would be affected slightly")
    yield from _nodes(survey, LOW, survey.hit(Effect.DEV_ONLY), "node", "would be affected in development")
    yield from _gaps(survey)
    if not survey.impact.total():
        yield LOW, "Nothing known depends on it."


def _time(survey: Survey) -> Evidence:
    if reasons := survey.reasons_for_notice:
        yield HIGH, f"It needs a period of notice, as {' and '.join(reasons)}."
    if needy := len(survey.dependents(Strength.IMPORTANT)):
        yield MEDIUM, f"{counted(needy, 'direct dependent')} must change first, or with it."
    if not reasons and not needy:
        yield LOW, "Nothing known has to change first."
    yield LOW, "One restore brings its nodes and files back."


def _alternatives(survey: Survey) -> Evidence:
    if replacement := survey.replacement:
        harm = survey.impact.affected(among=[replacement.id])
        if replacement.id in survey.impact.removed_ids or (harm and harm[0].effect is Effect.BREAKS):
            yield HIGH, f"The replacement {replacement.name} would itself go or break."
        else:
            yield LOW, f"{replacement.name} is named as the replacement."
    elif not len(survey.dependents(Strength.IMPORTANT)) and survey.usage.status is not UseStatus.USED:
        yield LOW, "Nothing known needs a replacement."
    elif survey.alternative_refs:
        yield MEDIUM, f"No replacement is named. Declared alternatives: {listed(survey.alternative_refs)}."
    else:
        yield HIGH, "It is needed, and nobody has named a replacement or declared an alternative."


_EVIDENCE: dict[Dimension, Callable[[Survey], Evidence]] = dict(
    zip(
        Dimension,
        (_scope, _data, _code, _team, _clients, _legal, _operations, _dependencies, _time, _alternatives),
        strict=True,
    )
)
