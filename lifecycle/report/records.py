"""The parts of the report. A null is a fact that nobody supplied."""

from datetime import date, datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from ...graph.model import DependencyType, Effect, Strength
from ...removal.consequences.records import MOST_LISTED, Rating, UseShare

_FIRST = f"The first {MOST_LISTED}."
_FATE = "What happens to the node. Null if it is itself removed."


class Advice(StrEnum):
    """What to do next."""

    REMOVE = "REMOVE"
    FIX_FIRST = "FIX_FIRST"
    DEPRECATE = "DEPRECATE"


class Sufficiency(StrEnum):
    """How much of what goes an alternative offers."""

    FULL = "FULL"
    PARTIAL = "PARTIAL"
    UNKNOWN = "UNKNOWN"
    NONE = "NONE"


class Estimate(BaseModel):
    """A figure that was worked out, not measured."""

    value: float
    at_most: float | None = Field(default=None, description="If missing facts leave a range, `value` is its least.")
    formula: str = Field(description="The working, with this report's numbers in it.")


class Recommendation(BaseModel):
    """REMOVE is given only when a hard removal has no blocker."""

    advice: Advice
    reasons: list[str]
    command: str = Field(description="The command to run next.")
    unknowns: list[str] = Field(description="Missing facts that could change the advice.")


class TechnicalImpact(BaseModel):
    """What it means for the system."""

    direct_dependents: int
    critical_dependents: int = Field(description="Direct dependents with a CRITICAL dependency.")
    affected_capsules: int = Field(description="Capsules that are affected, at any depth.")
    integration_points: int = Field(description="RUNTIME, DATA and CONFIGURATION dependencies, IMPORTANT or more.")
    provided_services: list[str] = Field(description=f"Its features and endpoints. {_FIRST}")
    downtime_hours: Estimate = Field(description="Working hours until all that breaks runs again, if it went today.")
    rollback_complexity: Rating
    rollback_reasons: list[str]
    alternatives_sufficiency: Sufficiency = Field(description="That of the best alternative.")


class Stake(BaseModel):
    """A business process, compliance duty or revenue of a node that goes, breaks or degrades."""

    name: str
    node: str = Field(description="The node's name.")
    effect: Effect | None = Field(description=_FATE)
    criticality: Strength | None = None
    revenue: float | None = None


class BusinessImpact(BaseModel):
    """What it means for the business, over the nodes that go, break or degrade."""

    affected_users: int | None
    affected_organisations: int | None
    processes: list[Stake] | None = Field(description=_FIRST)
    critical_processes: int | None
    continuity_risk: Rating
    revenue_stopped: float | None = Field(description="Per year, of the nodes that go or break.")
    revenue_degraded: float | None = Field(description="Per year, of the nodes that degrade.")
    revenues: list[Stake] = Field(description=f"What those sums are made of. {_FIRST}")
    duties: list[Stake] | None = Field(description=_FIRST)
    compliance_risk: Rating
    customer_risk: Rating


class UserImpact(BaseModel):
    """Who has used it recently, heaviest first. The totals and the users are in `consequences`."""

    organisations: list[UseShare]
    callers: list[UseShare]
    features: list[UseShare]
    dependents_in_use: list[UseShare] = Field(description="The recent uses of the nodes that break or degrade.")


class DataLink(BaseModel):
    """A DATA dependency on it, or a KNOWLEDGE one that is IMPORTANT or more."""

    dependent: str
    asset: str
    type: DependencyType
    strength: Strength
    shared: bool = Field(description="It goes both ways.")
    frequency: float | None
    last_access: datetime | None
    access_pattern: list[str] | None


class DataImpact(BaseModel):
    """What it means for data. Excise deletes definitions; rows in other systems are left to hooks or people."""

    rating: Rating
    assets: list[str] = Field(description=f"The tables, views and knowledge assets that go. {_FIRST}")
    link_count: int
    links: list[DataLink] = Field(description=_FIRST)
    foreign_keys: list[str] = Field(description=f"Each as path:line. {_FIRST}")


class Alternative(BaseModel):
    """The replacement, or a node that somebody declared as an alternative."""

    name: str
    id: str | None = Field(description="Null if no one node goes by that name.")
    is_replacement: bool
    sufficiency: Sufficiency
    problem: str | None = Field(description="What speaks against it.")
    covered: list[str] = Field(description="The features that it offers too.")
    uncovered: list[str] | None = Field(description="The features that it lacks.")
    uncovered_uses: float | None = Field(description="The recent uses of those.")
    uncovered_duties: list[str] = Field(description="Compliance duties and processes that it does not declare.")
    uncovered_dependents: list[str] = Field(description="Dependents that are known to use a feature that it lacks.")


class MigrationPath(BaseModel):
    """What one direct dependent must do. Files are counted under their agent, workflow or capsule."""

    dependent: str
    id: str
    owners: list[str]
    strength: Strength = Field(description="Of its strongest dependency.")
    types: list[DependencyType]
    to: str | None = Field(description="The alternative to move to.")
    automatic: bool = Field(description="The removal's own edits are all that it needs.")
    complexity: Rating
    complexity_supplied: bool = Field(description="If false, it was derived from the type and strength.")
    hours: float
    places: list[str] = Field(description="Up to three references, as path:line.")


class Contingency(BaseModel):
    """What to do if something goes wrong."""

    event: str
    response: str


class MitigationPlan(BaseModel):
    """How to make it safe."""

    path_count: int
    paths: list[MigrationPath] = Field(description=f"Strongest, then costliest. {_FIRST}")
    effort_hours: Estimate
    steps: list[str] = Field(description="What would lower the risk, in the order to do it.")
    contingencies: list[Contingency]
    success_likelihood: Estimate = Field(description="From 0 to 1. It compares plans; it is no measured probability.")


class TimelinePhase(BaseModel):
    """A stretch of the timeline. It ends on the day that the next may start."""

    name: str
    start: date
    end: date
    days: int
    after: list[str] = Field(description="The phases that must end first.")
    slack_days: int = Field(description="How late it may end without moving the last day.")
    basis: str = Field(description="Where its length comes from.")
    activities: list[str]


class RemovalTimeline(BaseModel):
    """A retirement that starts today."""

    phases: list[TimelinePhase]
    total_days: int
    critical_path: list[str] = Field(description="The phases without slack.")
    deprecation_days: float = Field(description="How long `deprecate` would take with its default phases.")
