"""Rows as plain JSON, for the stores, event images, backups and dumps.

A row is an object that leaves out its default values, so adding a field with a default needs no migration.
"""

import zlib
from collections.abc import Callable, Mapping
from enum import StrEnum
from typing import Any, Generic, TypeVar, get_args, get_origin, get_type_hints

import orjson

from ..model import Dependency, Event, Images, Node, Record, Reference, Rows, UsageTotal

R = TypeVar("R", Node, Dependency, Reference, Record, Event, UsageTotal)
_REQUIRED = object()


def _reviver(hint: Any) -> Callable[[Any], Any] | None:
    if get_origin(hint) is tuple:
        return tuple
    for option in (hint, *get_args(hint)):
        if isinstance(option, type) and issubclass(option, StrEnum):
            return {member.value: member for member in option}.__getitem__
    return None


class Codec(Generic[R]):
    def __init__(self, row_type: type[R]) -> None:
        self._type = row_type
        self._defaults = [(name, row_type._field_defaults.get(name, _REQUIRED)) for name in row_type._fields]
        self._revivers = {name: revive for name, hint in get_type_hints(row_type).items() if (revive := _reviver(hint))}

    def dump(self, row: R) -> dict[str, Any]:
        return {name: value for (name, default), value in zip(self._defaults, row, strict=True) if value != default}

    def load(self, plain: dict[str, Any]) -> R:
        """Takes over `plain`."""
        for name in self._revivers.keys() & plain.keys():
            plain[name] = self._revivers[name](plain[name])
        return self._type(**plain)


NODE, DEPENDENCY, REFERENCE, RECORD = Codec(Node), Codec(Dependency), Codec(Reference), Codec(Record)
EVENT, USAGE = Codec(Event), Codec(UsageTotal)
_TABLES: dict[str, Codec[Any]] = {"nodes": NODE, "dependencies": DEPENDENCY, "references": REFERENCE, "records": RECORD}


def dump_rows(rows: Rows) -> dict[str, list[dict[str, Any]]]:
    return {name: list(map(codec.dump, getattr(rows, name))) for name, codec in _TABLES.items()}


def load_rows(plain: Mapping[str, Any]) -> Rows:
    return Rows(*([codec.load(dict(row)) for row in plain.get(name, ())] for name, codec in _TABLES.items()))


def pack_images(images: Images) -> bytes:
    return zlib.compress(orjson.dumps([dump_rows(side) for side in images]), 1)


def unpack_images(packed: bytes | None) -> Images | None:
    return Images(*map(load_rows, orjson.loads(zlib.decompress(packed)))) if packed else None


def touched_nodes(event: Event, images: Images | None) -> list[str]:
    """The nodes whose history lists this event."""
    ids = set(event.subjects)
    for side in images or ():
        ids.update(node.id for node in side.nodes)
        ids.update(end for dependency in side.dependencies for end in dependency[:2])
    return list(ids)


def search_text(node: Node) -> str:
    """Every label between line breaks, so that one text index serves both searching and exact look-up."""
    labels = dict.fromkeys((node.name, node.id, node.path or node.id, node.folder or node.id, *node.aliases))
    # Neo4j's text index refuses a value near 32 kB.
    return "\n".join(("", *labels, "")).casefold()[:7000]
