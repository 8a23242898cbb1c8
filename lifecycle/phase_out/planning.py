"""Groups a node's features by use and criticality, and lays out the steps that retire the least important first."""

from collections.abc import Collection, Iterator, Sequence

from ...graph.errors import Code, ExciseError
from ...graph.facts import Feature, NodeFacts
from ...graph.model import Node, State, Strength
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ..options import LifecycleOptions
from ..times import now_of
from ..usage.summary import Usage, contents, usage_of
from .records import FeatureAction, FeatureStanding, Importance, RatedFeature, Step, standings

_LEVELS = list(Importance)
_BY_CRITICALITY = {Strength.CRITICAL: Importance.CRITICAL, Strength.IMPORTANT: Importance.MEDIUM}


def known_features(node: Node, usage: Usage) -> dict[str, Feature]:
    """Those that are declared, and those that usage has named."""
    declared = {feature.name: feature for feature in NodeFacts.model_validate(node.facts).features or ()}
    return {name: Feature(name=name) for name in sorted({total.feature for total in usage.totals} - {""})} | declared


def feature_standings(workspace: Workspace, ref: str) -> dict[str, FeatureStanding]:
    node = workspace.resolve(ref)
    active = {name: FeatureStanding(name) for name in known_features(node, usage_of(workspace, node.id))}
    return active | standings(workspace, node.id, now_of(workspace))


def feature_standing(workspace: Workspace, ref: str, name: str) -> FeatureStanding:
    """Running systems ask this often, so the usage totals are read only for a feature that nothing else knows."""
    node = workspace.resolve(ref)
    if standing := standings(workspace, node.id, now_of(workspace)).get(name):
        return standing
    is_declared = any(feature["name"] == name for feature in node.facts.get("features", ()))
    if not is_declared and name not in known_features(node, usage_of(workspace, node.id)):
        raise ExciseError(Code.NOT_FOUND, f"{node.name} has no feature called {name[:200]!r}.")
    return FeatureStanding(name)


def rate_features(
    workspace: Workspace, options: LifecycleOptions, node: Node, only: Collection[str] | None
) -> list[RatedFeature]:
    """The least important first, and without those that an earlier phase-out has taken."""
    usage = usage_of(workspace, node.id)
    known, taken = known_features(node, usage), standings(workspace, node.id, now_of(workspace))
    if unknown := sorted(set(only or ()) - known.keys()):
        message = f"{node.name} has no feature called {listed(unknown)}. It has: {listed(sorted(known)) or 'none'}."
        raise ExciseError(Code.NOT_FOUND, message)
    uses = {share.name: share.uses for share in usage.by("feature")}
    has_data = usage.summary.recent_uses is not None
    rated = [
        RatedFeature(
            name=name,
            criticality=feature.criticality,
            recent_uses=uses.get(name, 0) if has_data else None,
            importance=_importance(feature.criticality, uses.get(name, 0), options),
            alternative=feature.alternative and _alternative(workspace, node, feature.alternative),
        )
        for name, feature in known.items()
        if name not in taken and (only is None or name in only)
    ]
    if not rated:
        message = f"{node.name} has no feature left to phase out. Declare its features, or name them in its usage."
        raise ExciseError(Code.INVALID_INPUT, message)
    return sorted(rated, key=lambda feature: (_LEVELS.index(feature.importance), feature.name))


def _importance(criticality: Strength, uses: int, options: LifecycleOptions) -> Importance:
    by_use = sum(uses >= least for least in (1, options.important_uses, options.critical_uses))
    return _LEVELS[max(by_use, _LEVELS.index(_BY_CRITICALITY.get(criticality, Importance.LOW)))]


def _alternative(workspace: Workspace, node: Node, ref: str) -> str:
    alternative = workspace.resolve(ref)
    if alternative.state is State.SOFT_REMOVED or alternative.id in contents(workspace.view(), node.id):
        message = f"The alternative {alternative.name} is softly removed, or is part of {node.name}."
        raise ExciseError(Code.INVALID_INPUT, message)
    return alternative.id


def steps_for(features: Sequence[RatedFeature], options: LifecycleOptions) -> Iterator[Step]:
    """Each group gets its notice, is reduced halfway unless it is LOW, and ends when its days are over."""
    for importance, days in zip(_LEVELS, options.phase_out_days, strict=True):
        group = [feature for feature in features if feature.importance is importance]
        plan = (
            (FeatureAction.NOTICE, 0, group),
            (FeatureAction.REDUCE, days / 2, [] if importance is Importance.LOW else group),
            (FeatureAction.REDIRECT, days, [feature for feature in group if feature.alternative]),
            (FeatureAction.DISABLE, days, [feature for feature in group if not feature.alternative]),
            (FeatureAction.ARCHIVE, days, group),
        )
        elapsed = 0.0
        for action, day, members in plan:
            if members:
                names = [feature.name for feature in members]
                yield Step(importance=importance, action=action, features=names, wait_days=day - elapsed)
                elapsed = day
