"""The operator's settings for removals."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, NonNegativeFloat, PositiveFloat, PositiveInt

from ..graph.options import GraphOptions

Command = Annotated[list[str], Field(min_length=1)]  # A program and its arguments. No shell reads it.


class Check(BaseModel):
    """A command, such as the tests, that must still pass in an isolated copy that holds the change."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    command: Command
    from_risk: Literal["LOW", "MEDIUM", "HIGH"] = "LOW"  # It is skipped below this risk.
    repository: str | None = None  # By default, each one that the change touches.


class RemovalOptions(GraphOptions):
    grace_days: NonNegativeFloat = Field(default=30, le=36_500, description="Days from a soft to a hard removal.")
    backup_days: NonNegativeFloat = Field(default=365, le=36_500, description="Days for which a backup is kept.")
    max_removal_bytes: PositiveInt = Field(default=512 * 2**20, description="The most that one removal may delete.")
    checks: list[Check] = Field(default=[], description="Commands that must still pass after a removal's edits.")
    check_seconds: PositiveFloat = Field(default=900, description="How long one check may run.")
    disable_hook: Command | None = Field(default=None, description="Stops a service that is softly removed.")
    enable_hook: Command | None = Field(default=None, description="Starts it again on restore.")
    purge_hook: Command | None = Field(default=None, description="Deletes tables, embeddings and search entries.")
    hook_seconds: PositiveFloat = Field(default=120, description="How long one hook may run.")
