"""One small reader for each ecosystem. To add one, write a `Reader` and list it here."""

from functools import cache

from ..facts import Reader


@cache
def all_readers() -> tuple[Reader, ...]:
    """Where two say what a file is, the earlier one wins."""
    from .. import code, services
    from . import actions, bmad4, bmad6, claude, copilot, crewai, hosts, prompts, typed_fields

    return (
        copilot.READER,
        bmad4.READER,
        bmad6.READER,
        claude.READER,
        hosts.READER,
        crewai.READER,
        actions.READER,
        typed_fields.READER,
        prompts.READER,
        *services.READERS,
        *code.READERS,
    )
