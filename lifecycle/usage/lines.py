"""Reads usage from JSON Lines, where each line holds the fields of one `UsageInput`."""

import gzip
import zlib
from collections.abc import Iterator
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from ...graph.errors import Code, ExciseError
from .recording import EARLIEST, MAX_COUNT, Access, Use


class _Line(BaseModel):
    # An unknown key is refused: a misspelt `caller` or `at` would silently hide a dependency or misdate a use.
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, str_strip_whitespace=True)

    target: Annotated[str, Field(min_length=1)]
    caller: str | None = None
    user: str | None = None
    organisation: str | None = Field(default=None, validation_alias=AliasChoices("organisation", "organization"))
    feature: str | None = None
    access: Access | None = None
    operation: str | None = None
    count: Annotated[int, Field(ge=0, le=MAX_COUNT)] | None = None
    at: datetime | None = None

    @field_validator("access", mode="before")
    @classmethod
    def _in_any_case(cls, value: Any) -> Any:
        return value.upper() if isinstance(value, str) else value

    @field_validator("count", mode="before")
    @classmethod
    def _plainly_a_number(cls, value: Any) -> Any:
        if isinstance(value, bool) or (isinstance(value, str) and not value.strip().isdecimal()):
            raise ValueError("write it as a whole number, without separators")
        return value

    @field_validator("at")
    @classmethod
    def _plausible(cls, value: datetime | None) -> datetime | None:
        if value and value.year < int(EARLIEST):
            raise ValueError(f"it reads as a time in {value.year}; write it like 2026-03-31T09:30:00Z")
        return value


def read_uses(path: Path) -> Iterator[Use]:
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    is_empty = True
    try:
        with opener(path, "rt", encoding="utf-8-sig") as lines:
            for number, line in enumerate(lines, 1):
                if line.strip():
                    is_empty = False
                    yield _use(line, path, number)
    except UnicodeDecodeError:
        raise ExciseError(Code.INVALID_INPUT, f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    except (OSError, EOFError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or error
        raise ExciseError(Code.INVALID_INPUT, f"{path} cannot be read: {cause}.") from None
    if is_empty:
        # A failed export leaves one, and it must not pass for a report that nothing was used.
        message = f"{path} is empty. If there really was no use, say so with `excise usage heartbeat`."
        raise ExciseError(Code.INVALID_INPUT, message)


def _use(text: str, path: Path, number: int) -> Use:
    try:
        line = _Line.model_validate_json(text)
    except ValidationError as error:
        raise ExciseError(Code.INVALID_INPUT, f"{path}, line {number}: {_problem(error)}") from None
    return Use(
        line.target,
        line.caller or "",
        line.user or "",
        line.organisation or "",
        line.feature or "",
        line.access or Access.CALL,
        line.operation or "",
        1 if line.count is None else line.count,
        line.at,
    )


def _problem(error: ValidationError) -> str:
    first = error.errors()[0]
    if not first["loc"]:
        return "it is not one JSON object. JSON Lines has one whole object on each line."
    key = first["loc"][0]
    if first["type"] == "extra_forbidden":
        return f"the key {key!r} is unknown. The keys are {', '.join(_Line.model_fields)}."
    if first["type"] == "missing":
        return f"the key {key!r} is missing."
    hint = " Write it like 2026-03-31T09:30:00Z." if first["type"].startswith("datetime") else ""
    return f"{key} is {first['input']!r:.80}: {first['msg'].removeprefix('Value error, ')}.{hint}"
