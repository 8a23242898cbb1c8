"""The planning rates behind the report's estimates."""

from pydantic import Field, PositiveFloat, PositiveInt

from ...removal.options import RemovalOptions


class ReportOptions(RemovalOptions):
    migration_hours: tuple[PositiveFloat, PositiveFloat, PositiveFloat] = Field(
        default=(2, 8, 24), description="The work to migrate one dependent of LOW, MEDIUM and HIGH complexity."
    )
    users_per_day: PositiveInt = Field(default=10, description="How many users the report expects to migrate a day.")
