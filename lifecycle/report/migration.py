"""What each direct dependent must do, how long that takes, and how likely it is to go well."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ...graph.index import LEVEL, TYPE_BIT
from ...graph.model import Confidence, DependencyType, Node, NodeKind, Strength
from ...graph.risk import counted
from ...graph.walks import Array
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


def plan_migration(
    survey: Survey,
    cleanups: Sequence[Cleanup],
    alternatives: Sequence[Alternative],
    resolved: Mapping[str, Node | None],
    options: ReportOptions,
) -> Migration:
    links, index = survey.links, survey.index
    units, unit_of_link = np.unique(_units(survey, links.dependents), return_inverse=True)
    link_grades, link_supplied = _grades(survey, cleanups)

    def by_unit(values: Array, combine: np.ufunc = np.maximum) -> Array:
        combined = np.zeros(len(units), np.int64)
        combine.at(combined, unit_of_link, values)
        return combined

    levels, grades = by_unit(links.levels), by_unit(link_grades)
    supplied = by_unit(link_supplied & (link_grades == grades[unit_of_link]))
    types = by_unit(links.type_bits, np.bitwise_or)
    rates = (0, *options.migration_hours)
    hours = np.array(rates, np.float64)[grades]
    read = np.lexsort((index.id_ranks[units], -survey.fan_in[units], -grades, -levels))[: survey.most_read].tolist()
    ids = dict(zip(read, index.names(units[read]), strict=True))
    rows = survey.rows | survey.workspace.nodes([id_ for id_ in ids.values() if id_ not in survey.rows])
    owners = survey.owners | owners_of(
        survey.workspace, survey.view, (n for n in rows.values() if n.id not in survey.rows)
    )

    usable = {a.id: a for a in alternatives if a.sufficiency is not Sufficiency.NONE}
    best = next(iter(usable.values()), None)
    chosen: dict[int, Alternative] = {}
    for link, row in survey.dependencies.items():
        named = (usable.get(node.id) for ref in row.facts.get("alternatives", ()) if (node := resolved.get(ref)))
        if not survey.replacement and (own := next(filter(None, named), None)):
            chosen.setdefault(unit_of_link.item(link), own)
    covers = np.full(len(units), _COVER[best.sufficiency if best else Sufficiency.NONE])
    covers[list(chosen)] = [_COVER[alternative.sufficiency] for alternative in chosen.values()]
    covers[(grades == 0) & (levels < LEVEL[Strength.CRITICAL])] = 1  # It goes on without, so it needs nowhere to go.
    places = _places(survey, units[read[:MOST_LISTED]])

    def path(unit: int) -> MigrationPath:
        id_, to = ids[unit], chosen.get(unit, best)
        return MigrationPath(
            dependent=label_of(rows[id_]) if id_ in rows else id_,
            id=id_,
            owners=list(owners.get(id_, ())),
            strength=_STRENGTH_OF[levels.item(unit)],
            types=[type_ for type_, bit in TYPE_BIT.items() if types[unit] & bit],
            to=to.name if to and to.id != id_ and (grades[unit] or to.is_replacement) else None,
            automatic=not grades[unit],
            complexity=Rating(_GRADES[max(1, grades.item(unit))].upper()),
            complexity_supplied=bool(supplied[unit]),
            hours=hours.item(unit),
            places=places[id_][:3],
        )

    def busiest(work: Array) -> tuple[float, float]:
        """The busiest owner's hours, if the unknown owners are all different, and if they are all that one."""
        teams: Counter[tuple[str, ...]] = Counter()
        for unit, id_ in ids.items():
            if team := owners.get(id_):
                teams[team] += work.item(unit)
        known = max(teams.values(), default=0)
        return float(max(known, work.max(initial=0))), float(known + work.sum() - teams.total())

    matter = levels >= LEVEL[Strength.IMPORTANT]
    broken = by_unit((links.levels == LEVEL[Strength.CRITICAL]) & (link_grades > 0)) > 0
    return Migration(
        len(units),
        int(np.count_nonzero(grades)),
        [path(unit) for unit in read[:MOST_LISTED]],
        _effort(grades, rates),
        _downtime(int(broken.sum()), *busiest(hours * broken)),
        _likelihood(survey, np.array(_EASE)[grades[matter]], covers[matter]),
        busiest(hours),
    )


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


def _likelihood(survey: Survey, eases: Array, covers: Array) -> Estimate:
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
