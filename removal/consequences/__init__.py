"""What a removal would mean and for whom: ten ratings, the targets' facts, owners and recent users."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, datetime

import numpy as np

from ...graph.model import Effect, Json, Node, Reference, UsageTotal
from ...graph.stores.port import EventFilter
from ...graph.topology.impact import Impact
from ...graph.topology.risk import counted
from ...graph.workspace import View, Workspace
from .ratings import rate
from .records import MOST_LISTED, Consequences, Dimension, OwnerToTell, TargetFacts
from .survey import MOST_READ, Survey
from .use import shares, summarise_use

_MOST_OWNERS = 500
_MOST_HISTORIES = 3  # Each costs a query.


def assess_consequences(
    workspace: Workspace,
    view: View,
    impact: Impact,
    references: Sequence[Reference],
    replacement: Node | None = None,
    *,
    most_read: int = MOST_READ,
) -> Json:
    """A `records.Consequences` as plain JSON. `references` are those into the removed set.

    Owners and supplied facts are read for `most_read` removed nodes and as many affected ones, direct dependents first.
    """
    return consequences_in(Survey(workspace, view, impact, references, replacement, most_read)).model_dump(mode="json")


def consequences_in(survey: Survey) -> Consequences:
    owners = _owners_to_tell(survey)
    beyond = {
        "target": len(survey.impact.targets) - MOST_LISTED,
        "owner": len(owners) - _MOST_OWNERS,
        "recent user": (survey.usage.active_users or 0) - MOST_LISTED,
    }
    omitted = [f"The list leaves out {counted(count, noun)}." for noun, count in beyond.items() if count > 0]
    if survey.unread:
        omitted.append(f"The owners and supplied facts of {counted(survey.unread, 'more distant node')} were not read.")
    return Consequences(
        ratings=[rate(dimension, survey) for dimension in Dimension],
        targets=_target_facts(survey),
        usage=survey.usage,
        owners=owners[:_MOST_OWNERS],
        unowned=survey.unowned,
        recent_users=shares(survey.recent_totals, lambda total: total.user, MOST_LISTED),
        omitted=omitted,
    )


def _owners_to_tell(survey: Survey) -> list[OwnerToTell]:
    owned: defaultdict[str, list[str]] = defaultdict(list)
    for id_ in (*(node.id for node in survey.removed), *survey.effects):
        for owner in survey.owners.get(id_, ()):
            owned[owner].append(id_)
    owners = []
    for name, ids in owned.items():
        effects = [survey.effects[id_] for id_ in ids if id_ in survey.effects]
        counts = {"removed": len(ids) - len(effects), "affected": len(effects), "breaks": effects.count(Effect.BREAKS)}
        owners.append(OwnerToTell(name=name, examples=ids[:5], **counts))
    return sorted(owners, key=lambda owner: (-owner.removed, -owner.breaks, -owner.affected, owner.name))


def _target_facts(survey: Survey) -> list[TargetFacts]:
    return [
        TargetFacts(
            **{field: getattr(node, field) for field in ("id", "name", "kind", "subkind", "stage", "state", "core")},
            role=node.facts.get("description"),
            owners=list(survey.owners[node.id]),
            created_at=datetime.fromisoformat(node.created) if node.created else None,
            modified_at=_modified(survey, node, ask_log=number < _MOST_HISTORIES),
            usage=summarise_use(
                survey.workspace, survey.view, [node.id], _totals_within(survey, node), survey.feeds_are_alive
            ),
        )
        for number, node in enumerate(survey.targets[:MOST_LISTED])
    ]


def _totals_within(survey: Survey, node: Node) -> list[UsageTotal]:
    if len(survey.impact.targets) == 1 or not survey.totals:
        return survey.totals
    index = survey.index
    used = index.positions(total.node for total in survey.totals)
    inside = set(index.names(used[np.isin(used, index.with_contents(index.positions([node.id])))]))
    return [total for total in survey.totals if total.node in inside]


def _modified(survey: Survey, node: Node, ask_log: bool) -> datetime | None:
    if node.path and (repository := survey.view.repositories.get(node.repository or "")):
        try:
            return datetime.fromtimestamp((repository.root / node.path).lstat().st_mtime, UTC)
        except OSError:
            return None
    workspace = survey.workspace
    events = workspace.store.events(workspace.name, EventFilter(node=node.id), 1) if ask_log else []
    return datetime.fromisoformat(events[0].at) if events else None
