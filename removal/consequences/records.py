"""What a removal would mean, in the form that plans show and the audit log keeps."""

from datetime import datetime
from enum import StrEnum

from pydantic import BaseModel, Field

from ...graph.model import NodeKind, Stage, State

MOST_LISTED = 50


class Dimension(StrEnum):
    """One side of a removal's consequences."""

    SCOPE = "SCOPE"
    DATA = "DATA"
    CODE = "CODE"
    TEAM = "TEAM"
    CLIENTS = "CLIENTS"
    LEGAL = "LEGAL"
    OPERATIONS = "OPERATIONS"
    DEPENDENCIES = "DEPENDENCIES"
    TIME = "TIME"
    ALTERNATIVES = "ALTERNATIVES"


class Rating(StrEnum):
    """How much something weighs. UNKNOWN means that the facts to tell are missing, and never that it is low."""

    LOW = "LOW"
    UNKNOWN = "UNKNOWN"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"


class UseStatus(StrEnum):
    """NOT_USED needs every usage feed alive, and a report on the node or on its kind. Else it is NO_DATA."""

    USED = "USED"
    NOT_USED = "NOT_USED"
    NO_DATA = "NO_DATA"


class Consequence(BaseModel):
    """One dimension, rated by the worst of its evidence."""

    dimension: Dimension
    rating: Rating
    evidence: list[str] = Field(description="Worst first.")


class UseSummary(BaseModel):
    """The recorded use of some nodes. A null figure is one that nobody reported."""

    status: UseStatus
    days: int = Field(description="How many days count as recent.")
    last_used_at: datetime | None
    total_uses: int | None
    recent_uses: int | None
    active_users: int | None = Field(description="Different users in the recent days.")
    active_organisations: int | None


class TargetFacts(BaseModel):
    """A node that is to go. It is a copy, so it outlives the node."""

    id: str
    name: str
    kind: NodeKind
    subkind: str | None
    role: str | None = Field(description="What it is for, as its description says.")
    stage: Stage | None
    state: State
    core: bool
    owners: list[str]
    created_at: datetime | None = Field(description="When Excise first stored it.")
    modified_at: datetime | None = Field(description="When its file changed; without one, its last write.")
    usage: UseSummary = Field(description="Of it and all that it contains.")


class OwnerToTell(BaseModel):
    """Somebody who owns a removed or an affected node."""

    name: str
    removed: int = Field(description="How many of the removed nodes are theirs.")
    affected: int = Field(description="How many of the affected nodes are theirs.")
    breaks: int = Field(description="How many of those break.")
    examples: list[str] = Field(description="The ids of up to five of their nodes.")


class UseShare(BaseModel):
    """The recent uses by one user, organisation or caller, or of one feature."""

    name: str
    uses: int
    last_used_at: datetime | None


class Consequences(BaseModel):
    """What a removal would mean, and for whom."""

    ratings: list[Consequence] = Field(description="All ten dimensions.")
    targets: list[TargetFacts] = Field(description=f"The first {MOST_LISTED}.")
    usage: UseSummary = Field(description="Of all the removed nodes together.")
    owners: list[OwnerToTell] = Field(description="Those of the removed nodes first, then the hardest hit.")
    unowned: int = Field(description="Affected nodes that were read and have no owner.")
    recent_users: list[UseShare] = Field(description=f"The {MOST_LISTED} heaviest.")
    omitted: list[str] = Field(description="What a limit left out. Empty when this record is complete.")
