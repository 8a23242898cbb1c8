"""The operator's settings that the graph needs. Each higher layer extends these, and `app.settings` fills them in."""

from pathlib import Path

from platformdirs import user_data_path
from pydantic import BaseModel, Field, PositiveInt


class GraphOptions(BaseModel):
    home: Path = Field(
        default_factory=lambda: user_data_path("excise"), description="Embedded data, backups and the token."
    )
    critical_breaks: PositiveInt = Field(default=10, description="Risk is CRITICAL when this many nodes break.")
    critical_uses: PositiveInt = Field(default=1000, description="Risk is CRITICAL at this many recent uses.")
    usage_days: PositiveInt = Field(default=30, description="How many days of usage count as recent.")
