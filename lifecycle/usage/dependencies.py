"""The dependencies that usage reveals. They follow the totals, and lapse when the calls stop."""

from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ...graph.model import (
    DEFAULT_WEIGHT,
    STRENGTH_RANK,
    USAGE_ORIGIN,
    Change,
    Dependency,
    DependencyType,
    Node,
    Rows,
    Strength,
    UsageTotal,
)
from ...graph.workspace import Workspace
from ..options import LifecycleOptions
from ..times import day_of

_MOST_PATTERNS = 50


class Sighting(NamedTuple):
    """What one batch saw of one dependency."""

    last_at: str
    patterns: set[str]


Sightings = Mapping[tuple[str, str, DependencyType], Sighting]


def note_dependencies(
    workspace: Workspace, options: LifecycleOptions, sightings: Sightings, actor: str, *, exact: bool
) -> int:
    """Without `exact`, a small change of frequency waits, so that a busy stream does not flood the audit log."""

    def attempt(revision: int) -> int:
        seen = [Dependency(*key, USAGE_ORIGIN) for key in sightings]
        stored = {d.key: d for d in workspace.store.stored(workspace.name, Rows(dependencies=seen)).dependencies}
        rows = [_with_sighting(stored.get(d.key, d), sightings[d[:3]]) for d in seen]
        live = _followed(workspace, options, rows)
        changed = [d for d in live if (d != stored.get(d.key) if exact else _has_moved(stored.get(d.key), d))]
        return _commit(workspace, Change(put=Rows(dependencies=changed)), revision, actor)

    return workspace.write(attempt) if sightings else workspace.revision()


def lapse_dependencies(workspace: Workspace, options: LifecycleOptions, actor: str) -> list[Dependency]:
    """Brings frequencies and strengths up to date, and drops and returns the dependencies that have gone quiet."""

    def attempt(revision: int) -> list[Dependency]:
        stored = {d.key: d for d in workspace.store.rows(workspace.name, USAGE_ORIGIN).dependencies}
        live = {d.key: d for d in _followed(workspace, options, stored.values())}
        changed = [d for key, d in live.items() if _has_moved(stored[key], d)]
        lapsed = [d for key, d in stored.items() if key not in live]
        _commit(workspace, Change(Rows(dependencies=changed), Rows(dependencies=lapsed)), revision, actor)
        return lapsed

    return workspace.write(attempt)


def _commit(workspace: Workspace, change: Change, revision: int, actor: str) -> int:
    return workspace.commit(change, revision, kind="usage", actor=actor).revision if change else revision


def _with_sighting(row: Dependency, sighting: Sighting) -> Dependency:
    facts = {
        "last_access": max(row.facts.get("last_access", ""), sighting.last_at),
        "access_pattern": sorted({*row.facts.get("access_pattern", ()), *sighting.patterns})[:_MOST_PATTERNS],
    }
    return _unless_pinned(row, {"bidirectional": row.type is DependencyType.DATA}, facts)


def _followed(workspace: Workspace, options: LifecycleOptions, rows: Collection[Dependency]) -> list[Dependency]:
    """Those that are still in use, with the frequency and strength that the totals give."""
    if not rows:
        return []
    first_day, nodes = workspace.first_recent_day(), workspace.nodes({end for d in rows for end in d[:2]})
    totals = defaultdict(list)
    for total in workspace.store.usage(workspace.name, {d.target for d in rows}, first_day):
        totals[total.caller, total.node].append(total)
    live = []
    for d in rows:
        # Totals do not tell a pair's dependencies of different types apart, but the last access does.
        is_recent = "facts.last_access" in d.pinned or day_of(d.facts.get("last_access", "")) >= first_day
        if is_recent and d.source in nodes and d.target in nodes:
            if not (recent := totals[d[:2]]):
                # The totals name a caller whose file has moved by its old id.
                live += [] if "facts.last_access" in d.pinned else [d]
                continue
            strength = _strength(d.type, recent, nodes[d.target], options)
            fields = {"strength": strength, "weight": DEFAULT_WEIGHT[strength]}
            live.append(_unless_pinned(d, fields, {"frequency": sum(total.uses for total in recent)}))
    return live


def _strength(type_: DependencyType, totals: Sequence[UsageTotal], target: Node, options: LifecycleOptions) -> Strength:
    """That of the most critical feature used, IMPORTANT if nobody rated it, and more when the use is heavy."""
    rated = {feature["name"]: feature.get("criticality") for feature in target.facts.get("features", ())}
    levels = {Strength(rated.get(total.feature) or Strength.IMPORTANT) for total in totals}
    uses = sum(total.uses for total in totals)
    if uses >= options.important_uses:
        levels.add(Strength.IMPORTANT)
    # DATA is walked both ways, and a table does not break because its busiest reader goes.
    if uses >= options.critical_uses and type_ is not DependencyType.DATA:
        levels.add(Strength.CRITICAL)
    return min(levels, key=STRENGTH_RANK.__getitem__)


def _unless_pinned(row: Dependency, fields: Mapping[str, object], facts: Mapping[str, object]) -> Dependency:
    free_facts = {name: value for name, value in facts.items() if f"facts.{name}" not in row.pinned}
    free_fields: dict = {name: value for name, value in fields.items() if name not in row.pinned}
    return row._replace(**free_fields, facts={**row.facts, **free_facts})


def _has_moved(old: Dependency | None, new: Dependency) -> bool:
    def outline(d: Dependency) -> tuple[object, ...]:
        return d.strength, d.facts.get("access_pattern"), day_of(d.facts.get("last_access", ""))

    if old is None or outline(old) != outline(new):
        return True
    before = old.facts.get("frequency", 0)
    return abs(new.facts.get("frequency", 0) - before) > before / 10
