"""Nodes and dependencies as callers write them."""

from datetime import datetime
from typing import Annotated

import strawberry

from ..graph import model
from ..graph.changes.authoring import NodeEdit
from ..graph.model import DEFAULT_WEIGHT, DependencyType, NodeKind, Stage, Strength
from ..graph.workspace import stamp
from .facts import DependencyFactsInput, NodeFactsInput, stored_facts

Reason = Annotated[str | None, strawberry.argument(description="Why, for the audit log.")]
IdempotencyKey = Annotated[str | None, strawberry.argument(description="A retry with the same key acts only once.")]


@strawberry.input(description="Fields that are left out keep their values. Null clears `parent`, `stage` and `owner`.")
class NodeInput:
    id: strawberry.ID
    kind: NodeKind
    name: str | None = strawberry.UNSET
    parent: strawberry.ID | None = strawberry.UNSET
    stage: Stage | None = strawberry.UNSET
    core: bool | None = strawberry.UNSET
    subkind: str | None = strawberry.UNSET
    owner: str | None = strawberry.UNSET
    facts: NodeFactsInput | None = strawberry.UNSET

    def edit(self) -> NodeEdit:
        clearable = {name: getattr(self, name) for name in ("parent", "stage", "subkind", "owner")}
        given = clearable | {name: value for name in ("name", "core") if (value := getattr(self, name)) is not None}
        fields = {name: value for name, value in given.items() if value is not strawberry.UNSET}
        return NodeEdit(self.id, self.kind, fields, stored_facts(self.facts or None))


@strawberry.input(description="`source` needs `target`. The API holds one dependency for each source, target and type.")
class DependencyInput:
    source: strawberry.ID
    target: strawberry.ID
    type: DependencyType | None = DependencyType.DIRECT
    strength: Strength | None = Strength.CRITICAL
    weight: float | None = strawberry.field(default=strawberry.UNSET, description="By default, that of the strength.")
    bidirectional: bool | None = False
    created_at: datetime | None = strawberry.UNSET
    facts: DependencyFactsInput | None = strawberry.UNSET

    def row(self) -> model.Dependency:
        strength = self.strength or Strength.CRITICAL
        return model.Dependency(
            self.source,
            self.target,
            self.type or DependencyType.DIRECT,
            strength=strength,
            weight=self.weight if isinstance(self.weight, int | float) else DEFAULT_WEIGHT[strength],
            bidirectional=bool(self.bidirectional),
            facts=stored_facts(self.facts or None),
            created=stamp(self.created_at) if self.created_at else None,
        )


@strawberry.input(description="Names the dependencies of `source` on `target`, by refs.")
class DependencyKeyInput:
    source: str
    target: str
    type: DependencyType | None = strawberry.field(default=None, description="Left out, every type.")
