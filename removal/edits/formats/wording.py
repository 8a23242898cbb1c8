"""What a prompt says in the place of something removed. With no colon, comma or quote, it fits in any value.

The scanner makes no reference from a name that these words follow, so a namesake never takes its place.
"""

from ..actions import CleanupAction
from ..splices import Site

NOTE = "(removed; unavailable)"
STOP_NOTE = "(removed; this step is unavailable; stop and say so)"


def stub_sentence(site: Site) -> str:
    """Only a critical step halts the prompt."""
    ending = "; stop and say so." if site.action is CleanupAction.STUB else "."
    return f"This step is unavailable because {site.name} was removed{ending}"


def stand_in(site: Site) -> str:
    """For a value or a line that held nothing but the reference."""
    return stub_sentence(site) if site.action is CleanupAction.STUB else f"{site.name} {NOTE}"
