"""The failures that Excise expects and shows to its callers. Anything else is masked and logged."""

from enum import StrEnum
from typing import Any


class Code(StrEnum):
    NOT_FOUND = "NOT_FOUND"
    AMBIGUOUS = "AMBIGUOUS"
    INVALID_INPUT = "INVALID_INPUT"
    CONFIRMATION_MISMATCH = "CONFIRMATION_MISMATCH"
    BLOCKED = "BLOCKED"
    STALE_PLAN = "STALE_PLAN"
    CONFLICT = "CONFLICT"
    VERIFICATION_FAILED = "VERIFICATION_FAILED"
    FORBIDDEN = "FORBIDDEN"
    LIMIT_EXCEEDED = "LIMIT_EXCEEDED"
    UNAVAILABLE = "UNAVAILABLE"


class ExciseError(Exception):
    """A refusal whose message names the cause. `details` must be plain JSON: it reaches the client."""

    def __init__(self, code: Code, message: str, **details: Any) -> None:
        super().__init__(message)
        self.code = code
        self.message = message
        # graphql-core copies an attribute of this name into the error that it sends.
        self.extensions = {"code": code.value, **details}


class StaleRevisionError(ExciseError):
    """Another writer committed first. Nothing was written."""

    def __init__(self) -> None:
        super().__init__(Code.CONFLICT, "The graph changed while this was being prepared. Try again.")
