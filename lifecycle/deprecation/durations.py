"""How long the phases of a new deprecation last."""

from collections.abc import Sequence
from enum import StrEnum

from ...graph.access import Caller, Role
from ...graph.errors import Code, ExciseError
from ..options import MAX_DAYS, LifecycleOptions
from .records import PHASES


class Preset(StrEnum):
    """STANDARD follows the settings. THIRTY_DAYS is 7, 7, 9 and 7 days."""

    STANDARD = "STANDARD"
    THIRTY_DAYS = "THIRTY_DAYS"


_THIRTY_DAYS = (7, 7, 9, 7)


def phase_days(
    options: LifecycleOptions, caller: Caller, preset: Preset, given: Sequence[float | None] = (None,) * 4
) -> tuple[float, ...]:
    """The settings are the least notice that people can count on, so only an admin goes below them."""
    standard = options.announcement_days, options.warning_days, options.migration_days, options.grace_days
    base = _THIRTY_DAYS if preset is Preset.THIRTY_DAYS else standard
    chosen = tuple(default if days is None else days for days, default in zip(given, base, strict=True))
    for phase, days, least in zip(PHASES, chosen, standard, strict=False):
        if not 0 <= days <= max(MAX_DAYS, least):
            raise ExciseError(Code.INVALID_INPUT, f"The phase {phase} has {days:g} days, and needs 0 to {MAX_DAYS:,}.")
        if days < least:
            caller.require(Role.ADMIN, f"make the phase {phase} shorter than {least:g} days")
    return chosen
