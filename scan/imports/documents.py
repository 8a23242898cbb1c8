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
MAX_DEPTH = 100


def json_tables(name: str, stream: TextIO) -> Iterator[Table]:
    try:
        document = orjson.loads(_read(name, stream, MAX_JSON))
    except orjson.JSONDecodeError as error:
        raise invalid(f"{name}, line {error.lineno}", f"this is not valid JSON ({error.msg})") from None
    # Backstage's catalog API answers with an array of entities.
    return _tables(name, document if isinstance(document, list) else [document])


def yaml_tables(name: str, stream: TextIO) -> Iterator[Table]:
    import yaml

    class Loader(yaml.CSafeLoader):
        """Leaves `no`, `1.10` and `007` as written: each field knows its own type."""

        yaml_implicit_resolvers = {  # noqa: RUF012
            first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
            for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
        }

        def construct_mapping(self, node: Any, deep: bool = False) -> Any:
            seen = set()
            for key, _ in node.value:
                if isinstance(key.value, str):
                    if key.value in seen:
                        raise invalid(f"{name}, line {key.start_mark.line + 1}", f"{key.value!r} is there twice")
                    seen.add(key.value)
            return super().construct_mapping(node, deep)

    text = _read(name, stream, MAX_YAML)
    try:
        _require_shallow(name, text)
        documents = [document for document in yaml.load_all(text, Loader) if document is not None]
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise invalid(
            f"{name}, line {mark.line + 1}" if mark else name, f"this is not valid YAML ({problem})"
        ) from None
    return _tables(name, documents)


def _require_shallow(name: str, text: str) -> None:
    """libyaml builds a document by recursion in C, so very deep nesting would end the process."""
    import yaml

    depth = 0
    for event in yaml.parse(text, yaml.CSafeLoader):
        depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
        if depth > MAX_DEPTH:
            raise too_big(name, f"it is nested more than {MAX_DEPTH} deep")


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
