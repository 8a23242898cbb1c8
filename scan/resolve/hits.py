"""A reference before it becomes a row."""

from typing import NamedTuple

from ..facts import By, Link, Mention
from ..syntax.usage import Usage
from .spot import Spot


class Hit(NamedTuple):
    spot: Spot
    usage: Usage  # As in a live file.
    link: Link
    mention: Mention | None = None  # If a reader found it.

    @property
    def is_linked(self) -> bool:
        """A language's own rules found it, so it is real even in a generated file."""
        return self.mention is not None and self.mention.by is By.LINKER
