"""What every import format is turned into: columns of values that have not been checked yet."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Literal, NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.export import columns

Holds = Literal["nodes", "dependencies"]

FIELDS: dict[Holds, tuple[str, ...]] = {
    "nodes": (*columns.NODE_FIELDS, *columns.NODE_FACTS),
    "dependencies": (*columns.DEPENDENCY_FIELDS, *columns.DEPENDENCY_FACTS),
}
READ_ONLY_FIELDS = (*columns.SHOWN_NODE_FIELDS, *columns.IMPACT_FIELDS)
_BY_LETTERS = {name.replace("_", ""): name for names in (*FIELDS.values(), READ_ONLY_FIELDS) for name in names}
_BY_LETTERS |= {"createdat": "created", "usagefrequency": "frequency", "lastaccessed": "last_access"}


class Table(NamedTuple):
    """Columns let a big file be checked once per distinct value. None stands for a value that was left out."""

    holds: Holds
    columns: Mapping[str, Sequence[Any]]
    place: Callable[[int], str]  # Names a row for a person: "edges.csv, row 12".
    implied: bool = False  # Nodes that the file only refers to. They are made if nothing else lists them.
    shared: bool = False  # Other files may list the same nodes in their own words, and the first counts.
    ignored: Sequence[str] = ()  # Columns that mean nothing to Excise.


def invalid(place: str, cause: str) -> ExciseError:
    return ExciseError(Code.INVALID_INPUT, f"{place}: {cause}. Nothing was imported.")


def too_big(place: str, cause: str) -> ExciseError:
    return ExciseError(Code.LIMIT_EXCEEDED, f"{place}: {cause}. Nothing was imported.")


def _letters(written: str) -> str:
    return "".join(filter(str.isalnum, written.casefold()))


@lru_cache(maxsize=1024)
def field_called(written: str) -> str | None:
    """`Last Access`, `lastAccess` and `last_access` are one field."""
    return _BY_LETTERS.get(_letters(written))


def misspelling(written: str, names: Iterable[str]) -> str | None:
    """Ignoring a field called `strenght` would quietly give the default strength."""
    by_letters = {_letters(name): name for name in names}
    near = get_close_matches(_letters(written), by_letters, n=1, cutoff=0.85)
    return f"there is no field {written!r}; the nearest is {by_letters[near[0]]!r}" if near else None


def refuse_misspelling(written: str, place: str) -> None:
    if cause := misspelling(written, _BY_LETTERS.values()):
        raise invalid(place, cause)


def table_of(
    holds: Holds, items: Sequence[Any], place: Callable[[int], str], *, implied: bool = False, shared: bool = False
) -> Iterator[Table]:
    """From a list of objects."""
    keys: dict[Any, int] = {}
    for index, item in enumerate(items):
        if not isinstance(item, dict):
            raise invalid(place(index), "expected an object with named fields")
        if not keys.keys() >= item.keys():
            keys = dict.fromkeys(item, index) | keys
    found: dict[str, list[Any]] = {}
    ignored = []
    for key, index in keys.items():
        name = field_called(str(key))
        if name is None:
            refuse_misspelling(str(key), place(index))
        if name not in FIELDS[holds]:
            ignored += [] if name in READ_ONLY_FIELDS else [str(key)]
            continue
        values = [item.get(key) for item in items]
        if name in found:
            values = [first if first is not None else second for first, second in zip(found[name], values, strict=True)]
        found[name] = values
    if items:
        found.setdefault(FIELDS[holds][0], [None] * len(items))
        yield Table(holds, found, place, implied, shared, ignored)


def object_at(holder: dict[str, Any], key: str, place: str) -> dict[str, Any]:
    if not isinstance(value := holder.get(key) or {}, dict):
        raise invalid(place, f"{key} must be an object")
    return value


def list_at(holder: dict[str, Any], key: str, place: str) -> list[Any]:
    if not isinstance(value := holder.get(key) or [], list):
        raise invalid(place, f"{key} must be a list")
    return value
