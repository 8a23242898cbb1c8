"""Checks of a change that know nothing of how it was made: they see only a file before and after."""

from .names import undefined_names
from .security import security_findings

__all__ = ["security_findings", "undefined_names"]
