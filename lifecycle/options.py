"""The operator's settings for usage, retirement and notifications."""

from typing import Annotated, Any

from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr

from ..removal.options import Command
from .report.options import ReportOptions

MAX_DAYS = 3650
Days = Annotated[float, Field(ge=0, le=MAX_DAYS)]


def _split_on_spaces(value: Any) -> Any:
    return value.split() if isinstance(value, str) else value


# Text is allowed in the type so that a variable may hold bare URLs, and not only JSON. It is always split into a list.
Urls = Annotated[list[SecretStr] | SecretStr, BeforeValidator(_split_on_spaces)]


class LifecycleOptions(ReportOptions):
    important_uses: PositiveInt = Field(default=100, description="Recent uses that make a dependency IMPORTANT.")
    feed_silence_days: PositiveFloat = Field(default=7, description="A usage feed is silent after this many days.")
    announcement_days: Days = Field(default=30, description="A deprecation's first phase.")
    warning_days: Days = Field(default=60, description="A deprecation's second phase.")
    migration_days: Days = Field(default=90, description="A deprecation's third phase. The fourth is `grace_days`.")
    final_warning_days: Days = Field(default=7, description="From the final warning to a scheduled hard removal.")
    phase_out_days: tuple[Days, Days, Days, Days] = Field(
        default=(7, 14, 30, 60), description="How long a phase-out gives LOW, MEDIUM, HIGH and CRITICAL features."
    )
    feature_hook: Command | None = Field(default=None, description="Carries out each action of a phase-out.")
    tick_seconds: PositiveFloat = Field(default=60, description="How often the service looks for what is due.")
    notify: Urls = Field(default=[], description="Apprise URLs that get every notification.")
    notify_admins: Urls = Field(default=[], description="Apprise URLs that get alerts, failures and postponements.")
    notify_owners: dict[str, Urls] = Field(default={}, description="Apprise URLs by owner or user.")
    outbox_days: Days = Field(default=90, description="How long a sent or unaddressed notification is kept.")
