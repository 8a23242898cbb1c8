"""Written values to stored ones, for import files and capsule manifests. Each raises ValueError with the cause."""

import math
import re
import reprlib
from collections.abc import Callable, Mapping
from contextlib import suppress
from datetime import UTC, date, datetime
from enum import StrEnum
from typing import Any

import orjson
from pydantic import ValidationError

from ...graph.export.columns import LIST_SEPARATORS
from ...graph.facts import DependencyFacts, NodeFacts
from ...graph.model import DependencyType, NodeKind, Stage, Strength

MAX_LABEL = 1000
_FLAGS = {"true": True, "yes": True, "y": True, "1": True, "false": False, "no": False, "n": False, "0": False}
_AMBIGUOUS_NUMBER = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_GROUPED_NUMBER = re.compile(r"[1-9]\d{0,2}([.,'\s])\d{3}(?:\1\d{3})*(?:(?!\1)[.,]\d+)?")


def text(value: Any) -> str:
    if isinstance(value, str):
        if "\0" in value:
            raise ValueError("holds a NUL character")
        return value
    if isinstance(value, int) and not isinstance(value, bool):
        return str(value)
    raise ValueError(f"must be text, not {reprlib.repr(value)}")


def label(value: Any) -> str:
    written = text(value)
    if len(written) > MAX_LABEL:
        raise ValueError(f"is longer than {MAX_LABEL} characters")
    if not written.strip():
        raise ValueError("is blank")
    return written


def flag(value: Any) -> bool:
    if isinstance(value, str | int) and (answer := _FLAGS.get(str(value).lower())) is not None:
        return answer
    raise ValueError(f"must be true or false, not {reprlib.repr(value)}")


def number(value: Any) -> float:
    written = value
    if isinstance(value, str):
        if _AMBIGUOUS_NUMBER.fullmatch(value):
            whole, decimal = re.sub(r"\D", "", value), value.replace(",", ".")
            raise ValueError(f"{value!r} is ambiguous: write {whole} or {decimal}0")
        if grouped := _GROUPED_NUMBER.fullmatch(value):
            written = value.replace(grouped[1], "")
        written = written.replace(",", ".")
    try:
        if not isinstance(written, bool) and math.isfinite(result := float(written)):
            return result
    except (TypeError, ValueError):
        pass
    raise ValueError(f"must be a number, not {reprlib.repr(value)}")


def weight(value: Any) -> float:
    result = number(value[:-1].strip()) / 100 if isinstance(value, str) and value.endswith("%") else number(value)
    if not 0 < result <= 1:
        raise ValueError(f"must be above 0 and at most 1, not {value}")
    return result


def moment(value: Any, timespec: str = "auto") -> str:
    days = _days_meant(value) if isinstance(value, str) and "-" not in value else []
    if len(days) > 1:
        raise ValueError(f"{value!r} is ambiguous: write {' or '.join(days)}")
    try:
        parsed = datetime.fromisoformat(days[0] if days else value.isoformat() if isinstance(value, date) else value)
        parsed = parsed.astimezone(UTC) if parsed.tzinfo else parsed.replace(tzinfo=UTC)
        return parsed.isoformat(timespec=timespec)
    except (TypeError, ValueError, OverflowError):
        raise ValueError(f"must be a time such as 2025-01-31 or 2025-01-31T09:30Z, not {reprlib.repr(value)}") from None


def _days_meant(written: str) -> list[str]:
    """A spreadsheet saves dates in its country's order."""
    days = set()
    for form in ("%d/%m/%Y", "%m/%d/%Y", "%Y/%m/%d", "%d.%m.%Y", "%d %b %Y"):
        with suppress(ValueError):
            days.add(datetime.strptime(written, form).date().isoformat())
    return sorted(days)


def one_of(*members: StrEnum) -> Callable[[Any], Any]:
    by_name = {member.value: member for member in members}

    def convert(value: Any) -> StrEnum:
        if isinstance(value, str) and (member := by_name.get(value.strip().upper())):
            return member
        raise ValueError(f"must be one of {', '.join(by_name)}, not {reprlib.repr(value)}")

    return convert


def items(value: Any) -> list[Any]:
    """A list; in a cell, a JSON array or values between semicolons or bars."""
    if isinstance(value, list):
        return value
    if not isinstance(value, str):
        return [value]
    if not value.startswith("["):
        return [part.strip() for part in re.split(f"[{LIST_SEPARATORS}]", value) if part.strip()]
    try:
        return orjson.loads(value)
    except orjson.JSONDecodeError:
        raise ValueError(f"starts like a JSON array but is none: {reprlib.repr(value)}") from None


def texts(value: Any) -> list[str]:
    return list(map(text, items(value)))


def named(value: Any) -> list[dict[str, Any]]:
    """Features and processes: a name alone, or an object with a name and a criticality."""
    entries = [dict(item) if isinstance(item, dict) else {"name": text(item)} for item in items(value)]
    for entry in entries:
        if "criticality" in entry:
            entry["criticality"] = CONVERTERS["strength"](entry["criticality"])
    return entries


CONVERTERS: dict[str, Callable[[Any], Any]] = {
    **dict.fromkeys(("id", "name", "subkind", "parent", "owner", "source", "target"), label),
    **dict.fromkeys(("core", "entry_point", "bidirectional"), flag),
    **dict.fromkeys(("revenue", "frequency"), number),
    **dict.fromkeys(("alternatives", "compliance", "access_pattern"), texts),
    **dict.fromkeys(("features", "processes"), named),
    "aliases": lambda value: tuple(map(label, items(value))),
    "created": lambda value: moment(value, "milliseconds"),  # As a commit stamps it, so that times sort as text.
    "description": text,
    "kind": one_of(*NodeKind),
    "last_access": moment,
    "migration_complexity": lambda value: text(value).upper(),
    "stage": one_of(*Stage),
    "strength": one_of(*Strength),
    "type": one_of(*(member for member in DependencyType if member is not DependencyType.CONTAINS)),
    "weight": weight,
}


def checked_facts(model: type[NodeFacts | DependencyFacts], values: Mapping[str, Any]) -> dict[str, Any]:
    try:
        return model.model_validate(values).stored()
    except ValidationError as error:
        first = error.errors(include_input=False)[0]
        raise ValueError(f"{'.'.join(map(str, first['loc']))}: {first['msg']}") from None
