"""How risky a removal is, and why."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from ..model import Effect, NodeKind, RiskLevel, Stage
from ..options import GraphOptions
from ..repositories import Gap
from .impact import EFFECT_LEVEL, Impact
from .index import KIND_CODE, STAGE_CODE

FLOOR = {RiskLevel.LOW: 0, RiskLevel.MEDIUM: 25, RiskLevel.HIGH: 50, RiskLevel.CRITICAL: 75}


class Risk(NamedTuple):
    level: RiskLevel
    score: float
    reasons: list[str]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int = 3) -> str:
    shown = ", ".join(names[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def assess_risk(impact: Impact, uses: Mapping[str, int], gaps: Sequence[Gap], options: GraphOptions) -> Risk:
    """`uses` holds each node's recent uses."""
    reached = impact.reached
    held = [
        *_own_conditions(impact),
        *_dependent_conditions(impact, options),
        *_usage_conditions(impact, uses, options),
        *_uncertain_conditions(impact, gaps),
    ]
    held.sort(key=lambda condition: -FLOOR[condition[0]])
    level = held[0][0] if held else RiskLevel.LOW
    weighs = (reached.levels >= EFFECT_LEVEL[Effect.DEGRADES]) | (reached.depths == 1)
    weight = float((np.exp(-reached.costs) * weighs).sum())
    reasons = [reason for _, reason in held] or ["Nothing known depends on it."]
    if impact.is_filtered:
        reasons.append("Only the dependencies within the filters were followed.")
    return Risk(level, FLOOR[level] + 25 * weight / (weight + 10), reasons)


def _own_conditions(impact: Impact) -> list[tuple[RiskLevel, str]]:
    index, removed = impact.index, impact.removed
    stages = index.nodes.stage[removed]
    marks = (
        (RiskLevel.CRITICAL, "Marked core", index.nodes.core[removed]),
        (RiskLevel.HIGH, "DEPLOYED", stages == STAGE_CODE[Stage.DEPLOYED]),
        (RiskLevel.MEDIUM, "VALIDATED", stages == STAGE_CODE[Stage.VALIDATED]),
    )
    return [(level, f"{mark}: {listed(index.names(removed[has]))}.") for level, mark, has in marks if has.any()]


def _dependent_conditions(impact: Impact, options: GraphOptions) -> list[tuple[RiskLevel, str]]:
    counts, held = impact.counts, []
    if breaks := counts[Effect.BREAKS]:
        many = breaks >= options.critical_breaks and _separate_breaks(impact) >= options.critical_breaks
        limit = f"; {options.critical_breaks} or more is critical" if many else ""
        held.append((RiskLevel.CRITICAL if many else RiskLevel.HIGH, f"{counted(breaks, 'node')} would break{limit}."))
    if counts[Effect.DEGRADES]:
        held.append((RiskLevel.HIGH, f"{counted(counts[Effect.DEGRADES], 'node')} would degrade."))
    if slight := counts[Effect.MINOR] + counts[Effect.DEV_ONLY]:
        held.append((RiskLevel.MEDIUM, f"{counted(slight, 'node')} would be affected slightly or only in development."))
    return held


def _separate_breaks(impact: Impact) -> int:
    """The nodes that break, with a skill or workflow and its own files counted once."""
    nodes = impact.index.nodes
    if not nodes.owns_files.any():
        return impact.counts[Effect.BREAKS]
    broken = impact.reached.nodes[impact.reached.levels == EFFECT_LEVEL[Effect.BREAKS]]
    files = broken[(nodes.kind[broken] == KIND_CODE[NodeKind.FILE]) & (nodes.parent[broken] >= 0)]
    owners = impact.index.nearest(nodes.parent[files], nodes.owns_files)
    owners = owners[owners >= 0]
    return len(broken) - len(owners) + len(np.setdiff1d(owners, broken))


def _usage_conditions(impact: Impact, uses: Mapping[str, int], options: GraphOptions) -> list[tuple[RiskLevel, str]]:
    total = sum(uses.get(id_, 0) for id_ in impact.removed_ids) if uses else 0
    level = RiskLevel.CRITICAL if total >= options.critical_uses else RiskLevel.HIGH
    return [(level, f"Used {counted(total, 'time')} in the last {options.usage_days} days.")] if total else []


def _uncertain_conditions(impact: Impact, gaps: Sequence[Gap]) -> list[tuple[RiskLevel, str]]:
    doubts, held = impact.index.doubts, []
    referrers = {source for id_ in impact.removed_ids for source in doubts.get(id_, {}).values()} if doubts else set()
    if outside := sorted(referrers.difference(impact.removed_ids)):
        held.append((RiskLevel.MEDIUM, f"A possible or computed reference to it is in {listed(outside)}."))
    if gaps:
        paths = [f"{gap.repository}:{gap.path}" for gap in gaps]
        held.append((RiskLevel.MEDIUM, f"The scan has a gap, as it could not read {listed(paths)}."))
    return held
