"""JSON and YAML import files: parsed within limits, then told apart by their content."""

from collections.abc import Iterator
from typing import Any, TextIO

import orjson

from ...graph.export.columns import FORMAT_VERSION
from .backstage import backstage_tables, is_backstage
from .cyclonedx import cyclonedx_tables
from .tables import Table, invalid, list_at, table_of, too_big

MAX_JSON = 1_000_000_000
MAX_YAML = 20_000_000


def json_tables(name: str, stream: TextIO) -> Iterator[Table]:
    try:
        document = orjson.loads(_read(name, stream, MAX_JSON))
    except orjson.JSONDecodeError as error:
        raise invalid(f"{name}, line {error.lineno}", f"this is not valid JSON ({error.msg})") from None
    # Backstage's catalog API answers with an array of entities.
    return _tables(name, document if isinstance(document, list) else [document])


def yaml_tables(name: str, stream: TextIO) -> Iterator[Table]:
    from .yaml_text import yaml_documents

    text = _read(name, stream, MAX_YAML)
    try:
        documents = yaml_documents(text)
    except ValueError as error:
        raise invalid(name, str(error)) from None
    return _tables(name, documents)


def _read(name: str, stream: TextIO, limit: int) -> str:
    parts, size = [], 0
    while part := stream.read(1 << 22):
        parts.append(part)
        if (size := size + len(part)) > limit:
            raise too_big(name, f"a file of this format may hold at most {limit:,} characters; CSV may hold more")
    return "".join(parts)


def _tables(name: str, documents: list[Any]) -> Iterator[Table]:
    if not documents:
        raise invalid(name, "it is empty")
    if any(map(is_backstage, documents)):
        yield from backstage_tables(name, documents)
        return
    for document in documents:
        keys = {str(key).lower(): value for key, value in document.items()} if isinstance(document, dict) else {}
        if keys.get("bomformat") == "CycloneDX":
            yield from cyclonedx_tables(name, document)
        elif "nodes" in keys or "dependencies" in keys:
            yield from _own_tables(name, keys)
        else:
            raise invalid(name, "expected an object with nodes or dependencies, Backstage entities or a CycloneDX BOM")


def _own_tables(name: str, document: dict[str, Any]) -> Iterator[Table]:
    if str(document.get("version", FORMAT_VERSION)) != str(FORMAT_VERSION):
        raise invalid(name, f"this Excise reads only version {FORMAT_VERSION} of the format")
    for key, value in document.items():
        # A list under another name, such as `edges`, would be left out without a word.
        if key not in ("nodes", "dependencies") and isinstance(value, list):
            raise invalid(name, f"the list {key!r} is unknown; the lists are nodes and dependencies")
    for holds in ("nodes", "dependencies"):
        items = list_at(document, holds, name)
        yield from table_of(holds, items, lambda index, holds=holds: f"{name}, item {index + 1} of {holds}")
