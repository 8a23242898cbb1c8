"""The facts that people supply. Null means that nobody did."""

import dataclasses
from datetime import datetime
from enum import StrEnum
from typing import Any

import strawberry
from pydantic import ValidationError

from ..graph import facts
from ..graph.errors import Code, ExciseError
from ..graph.model import Json, Strength


@strawberry.enum(description="How hard it is to move a dependent to something else.")
class MigrationComplexity(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"


@strawberry.type(description="Something a capsule offers, which can be phased out alone.")
class Feature:
    name: str
    criticality: Strength
    alternative: str | None


@strawberry.type(description="A business process that a node serves.")
class BusinessProcess:
    name: str
    criticality: Strength


@strawberry.type(description="What people have said about a node. Null means unknown.")
class NodeFacts:
    description: str | None
    features: list[Feature] | None
    alternatives: list[str] | None = strawberry.field(description="Refs of nodes that could take its place.")
    revenue: float | None = strawberry.field(description="Per year.")
    compliance: list[str] | None = strawberry.field(description="Its compliance duties.")
    processes: list[BusinessProcess] | None


@strawberry.type(description="What people or usage data have said about a dependency. Null means unknown.")
class DependencyFacts:
    frequency: float | None = strawberry.field(description="Uses in 30 days.")
    last_access: datetime | None
    access_pattern: list[str] | None
    alternatives: list[str] | None
    migration_complexity: MigrationComplexity | None


@strawberry.input(description="Something a capsule offers.")
class FeatureInput:
    name: str
    criticality: Strength = Strength.IMPORTANT
    alternative: str | None = None


@strawberry.input(description="A business process that a node serves.")
class BusinessProcessInput:
    name: str
    criticality: Strength = Strength.IMPORTANT


@strawberry.input(description="Facts that are left out keep their values.")
class NodeFactsInput:
    description: str | None = None
    features: list[FeatureInput] | None = None
    alternatives: list[str] | None = None
    revenue: float | None = None
    compliance: list[str] | None = None
    processes: list[BusinessProcessInput] | None = None


@strawberry.input(description="Facts that are left out keep their values.")
class DependencyFactsInput:
    frequency: float | None = None
    last_access: datetime | None = None
    access_pattern: list[str] | None = None
    alternatives: list[str] | None = None
    migration_complexity: MigrationComplexity | None = None


def stored_facts(given: NodeFactsInput | DependencyFactsInput | None) -> Json:
    if given is None:
        return {}
    model = facts.NodeFacts if isinstance(given, NodeFactsInput) else facts.DependencyFacts
    try:
        return model.model_validate(dataclasses.asdict(given)).stored()
    except ValidationError as error:
        problem = error.errors()[0]
        raise ExciseError(Code.INVALID_INPUT, f"The fact `{problem['loc'][0]}`: {problem['msg']}.") from None


def shown_facts(model: type[facts.NodeFacts | facts.DependencyFacts], stored: Json) -> Any:
    """The pydantic models have the attributes of the types above, so they can be returned as they are."""
    return model.model_validate({name: value for name, value in stored.items() if name in model.model_fields})
