"""The operator's settings for removals."""

from pydantic import Field, NonNegativeFloat

from ..graph.options import GraphOptions


class RemovalOptions(GraphOptions):
    grace_days: NonNegativeFloat = Field(default=30, description="Days from a soft removal to its hard removal.")
