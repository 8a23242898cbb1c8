"""The facts that people supply about nodes and dependencies, checked the same way at every door."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

from .model import Strength


class _Facts(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)

    def stored(self) -> dict[str, Any]:
        """The form kept in a row's `facts`. What nobody supplied is absent, and reads "unknown" in reports."""
        return self.model_dump(mode="json", exclude_none=True)


class Feature(_Facts):
    name: str
    criticality: Strength = Strength.IMPORTANT
    alternative: str | None = None  # A ref of the node that offers the same.


class BusinessProcess(_Facts):
    name: str
    criticality: Strength = Strength.IMPORTANT


class NodeFacts(_Facts):
    description: str | None = None  # Its role, in a sentence.
    features: list[Feature] | None = None
    alternatives: list[str] | None = None  # Refs.
    revenue: Annotated[float, Field(ge=0)] | None = None  # Per year.
    compliance: list[str] | None = None
    processes: list[BusinessProcess] | None = None


class DependencyFacts(_Facts):
    frequency: Annotated[float, Field(ge=0)] | None = None  # Uses in 30 days.
    last_access: datetime | None = None
    access_pattern: list[str] | None = None
    alternatives: list[str] | None = None  # Refs.
    migration_complexity: Literal["LOW", "MEDIUM", "HIGH"] | None = None
