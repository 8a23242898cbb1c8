"""What each direct dependent must do, how long that takes, and how likely it is to go well."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...graph.model import Confidence, DependencyType, Node, NodeKind, Strength
from ...graph.topology.index import LEVEL, TYPE_BIT
from ...graph.topology.risk import counted
from ...graph.topology.walks import Array
from ...removal.consequences.records import MOST_LISTED, Rating, UseStatus
from ...removal.consequences.survey import Survey, label_of
from ...removal.edits.actions import Cleanup, CleanupAction
from ...removal.owners import owners_of
from .options import ReportOptions
from .records import Alternative, Estimate, MigrationPath, Sufficiency

# A path's grade indexes these. Grade 0 is a path that the removal's own edits take care of.
_GRADES = ("automatic", "low", "medium", "high")
_EASE = (1.0, 0.95, 0.8, 0.6)
_COVER = {Sufficiency.FULL: 1.0, Sufficiency.PARTIAL: 0.75, Sufficiency.UNKNOWN: 0.75, Sufficiency.NONE: 0.5}
_BLIND_SPOT = 0.9
_STRENGTH_OF = {level: strength for strength, level in LEVEL.items()}


class Migration(NamedTuple):
    dependents: int
    by_hand: int
    paths: list[MigrationPath]
    effort: Estimate
    downtime: Estimate
    likelihood: Estimate
    busiest_hours: tuple[float, float]  # The least and the most that the owner with the most to do may have.


class _Paths(NamedTuple):
    """One entry for each dependent to migrate, but for `of_link`, which gives each link's entry."""

    of_link: Array
    positions: Array
    levels: Array
    type_bits: Array
    grades: Array
    supplied: Array
    broken: Array


def plan_migration(
    survey: Survey,
    cleanups: Sequence[Cleanup],
    alternatives: Sequence[Alternative],
    resolved: Mapping[str, Node | None],
    options: ReportOptions,
) -> Migration:
    paths, index, workspace = _paths(survey, cleanups), survey.index, survey.workspace
    positions, levels, grades = paths.positions, paths.levels, paths.grades
    rates = (0, *options.migration_hours)
    hours = np.array(rates, np.float64)[grades]
    read = np.lexsort((index.id_ranks[positions], -survey.fan_in[positions], -grades, -levels))[: survey.most_read]
    ids = dict(zip(read.tolist(), index.names(positions[read]), strict=True))
    further = workspace.nodes([id_ for id_ in ids.values() if id_ not in survey.rows])
    rows, owners = survey.rows | further, survey.owners | owners_of(workspace, survey.view, further.values())
    teams = {at: owners[id_] for at, id_ in ids.items() if owners.get(id_)}
    destinations = _destinations(survey, paths, alternatives, resolved)
    places = _places(survey, positions[read[:MOST_LISTED]])

    def described(at: int) -> MigrationPath:
        id_, to = ids[at], destinations[at]
        return MigrationPath(
            dependent=label_of(rows[id_]) if id_ in rows else id_,
            id=id_,
            owners=list(teams.get(at, ())),
            strength=_STRENGTH_OF[levels.item(at)],
            types=[type_ for type_, bit in TYPE_BIT.items() if paths.type_bits[at] & bit],
            to=to.name if to and to.id != id_ and (grades[at] or to.is_replacement) else None,
            automatic=not grades[at],
            complexity=Rating(_GRADES[max(1, grades.item(at))].upper()),
            complexity_supplied=bool(paths.supplied[at]),
            hours=hours.item(at),
            places=places[id_],
        )

    return Migration(
        len(positions),
        int(np.count_nonzero(grades)),
        [described(at) for at in read[:MOST_LISTED].tolist()],
        _effort(grades, rates),
        _downtime(int(paths.broken.sum()), *_busiest(hours * paths.broken, teams)),
        _likelihood(survey, paths, destinations),
        _busiest(hours, teams),
    )


def _paths(survey: Survey, cleanups: Sequence[Cleanup]) -> _Paths:
    links = survey.links
    positions, of_link = np.unique(_units(survey, links.dependents), return_inverse=True)

    def combined(values: Array, combine: np.ufunc = np.maximum) -> Array:
        result = np.zeros(len(positions), np.int64)
        combine.at(result, of_link, values)
        return result

    link_grades, link_supplied = _grades(survey, cleanups)
    grades = combined(link_grades)
    return _Paths(
        of_link,
        positions,
        combined(links.levels),
        combined(links.type_bits, np.bitwise_or),
        grades,
        combined(link_supplied & (link_grades == grades[of_link])),
        combined((links.levels == LEVEL[Strength.CRITICAL]) & (link_grades > 0)),
    )


def _destinations(
    survey: Survey, paths: _Paths, alternatives: Sequence[Alternative], resolved: Mapping[str, Node | None]
) -> list[Alternative | None]:
    """For each path the replacement; else the alternative that its strongest dependency names; else the best."""
    usable = {each.id: each for each in alternatives if each.sufficiency is not Sufficiency.NONE}
    destinations: list[Alternative | None] = [next(iter(usable.values()), None)] * len(paths.positions)
    for link, row in () if survey.replacement else reversed(survey.dependencies.items()):
        named = (usable.get(node.id) for ref in row.facts.get("alternatives", ()) if (node := resolved.get(ref)))
        if own := next(filter(None, named), None):
            destinations[paths.of_link.item(link)] = own
    return destinations


def _busiest(hours: Array, teams: Mapping[int, tuple[str, ...]]) -> tuple[float, float]:
    """The busiest owner's hours: if the unknown owners are all different, and if they are all that one."""
    work: Counter[tuple[str, ...]] = Counter()
    for at, team in teams.items():
        work[team] += hours.item(at)
    known = max(work.values(), default=0)
    return float(max(known, hours.max(initial=0))), float(known + np.delete(hours, list(teams)).sum())


def _units(survey: Survey, positions: Array) -> Array:
    """Each node's nearest agent, workflow or capsule; the node itself if there is none that is clear of the targets."""
    is_unit = ~(survey.is_kind(NodeKind.FILE) | survey.is_kind(NodeKind.RESOURCE))
    above = survey.index.positions(survey.impact.targets)
    while len(above := np.unique(above[above >= 0])):
        is_unit[above] = False
        above = survey.index.nodes.parent[above]
    nearest = survey.index.nearest(positions, is_unit)
    return np.where(nearest >= 0, nearest, positions)


def _grades(survey: Survey, cleanups: Sequence[Cleanup]) -> tuple[Array, Array]:
    """For each link its grade, and whether somebody supplied it."""
    links = survey.links
    grades = np.ones(len(links.edges), np.int64)
    grades[(links.levels == LEVEL[Strength.CRITICAL]) | (links.type_bits == TYPE_BIT[DependencyType.RUNTIME])] = 2
    grades[(links.levels >= LEVEL[Strength.IMPORTANT]) & (links.type_bits == TYPE_BIT[DependencyType.DATA])] = 3
    supplied = np.zeros(len(grades), np.bool_)
    handled = _handled(cleanups)
    for link, row in survey.dependencies.items():
        if complexity := row.facts.get("migration_complexity"):
            grades[link], supplied[link] = _GRADES.index(complexity.lower()), True
        elif handled.get(row.key):
            grades[link] = 0
    return grades, supplied


def _handled(cleanups: Sequence[Cleanup]) -> dict[tuple[str | None, ...], bool]:
    """By the key of a dependency, whether the edits leave nothing to do for it. A stub still has to be replaced."""
    handled: dict[tuple[str | None, ...], bool] = {}
    for reference, action, _ in cleanups:
        if reference.confidence is not Confidence.POSSIBLE and action is not CleanupAction.LEAVE:
            harmless = action is not CleanupAction.MANUAL and reference.severity is not Strength.CRITICAL
            key = reference.source, reference.target, reference.type, reference.origin
            handled[key] = handled.get(key, True) and (harmless or action is CleanupAction.REDIRECT)
    return handled


def _places(survey: Survey, units: Array) -> defaultdict[str, list[str]]:
    index, places = survey.index, defaultdict(list)
    sure = [r for r in survey.live_references if r.confidence is not Confidence.POSSIBLE and r.source in index]
    sources = index.positions(r.source for r in sure)
    unit_of = dict(zip(index.names(sources), index.names(_units(survey, sources)), strict=True))
    wanted = set(index.names(units))
    for r in sorted(sure, key=lambda r: -LEVEL[r.severity]):
        if (unit := unit_of[r.source]) in wanted and len(places[unit]) < 3 and f"{r.path}:{r.line}" not in places[unit]:
            places[unit].append(f"{r.path}:{r.line}")
    return places


def _effort(grades: Array, rates: Sequence[float]) -> Estimate:
    counts = np.bincount(grades, minlength=len(rates)).tolist()
    terms = [(count, grade, rate) for count, grade, rate in zip(counts, _GRADES, rates, strict=True) if count]
    formula = " + ".join(f"{count:,} {grade} × {rate:g} h" for count, grade, rate in reversed(terms))
    return Estimate(value=sum(count * rate for count, _, rate in terms), formula=formula or "no dependent to migrate")


def _downtime(broken: int, hours: float, most: float) -> Estimate:
    if not broken:
        return Estimate(value=0, formula="no known dependent is left broken")
    formula = f"{counted(broken, 'dependent')} left broken; the hours of the busiest owner, as owners work side by side"
    if most > hours:
        return Estimate(value=hours, at_most=most, formula=f"{formula}; a range, as owners are unknown")
    return Estimate(value=hours, formula=formula)


def _likelihood(survey: Survey, paths: _Paths, destinations: Sequence[Alternative | None]) -> Estimate:
    covers = np.array([_COVER[to.sufficiency if to else Sufficiency.NONE] for to in destinations])
    # What goes on without it needs nowhere to go.
    covers[(paths.grades == 0) & (paths.levels < LEVEL[Strength.CRITICAL])] = 1
    matter = paths.levels >= LEVEL[Strength.IMPORTANT]
    eases, covers = np.array(_EASE)[paths.grades[matter]], covers[matter]
    mean, working = 1.0, "1 (nothing known needs it)"
    if len(eases):
        mean, groups = float((eases * covers).mean()), Counter(zip(eases.tolist(), covers.tolist(), strict=True))
        terms = (
            f"{counted(n, 'path')} × ease {ease:g} × cover {cover:g}" for (ease, cover), n in sorted(groups.items())
        )
        working = f"({' + '.join(terms)}) ÷ {len(eases):,}"
    blind_spots = {
        "no usage data": survey.usage.status is UseStatus.NO_DATA,
        "a gap in the scan": bool(survey.view.gaps),
        "possible references": any(reference.is_doubt for reference in survey.references),
    }
    held = [name for name, holds in blind_spots.items() if holds]
    formula = " × ".join([working, *(f"{_BLIND_SPOT} ({name})" for name in held)])
    return Estimate(value=round(mean * _BLIND_SPOT ** len(held), 2), formula=formula)
