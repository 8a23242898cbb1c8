"""CycloneDX bills of materials in JSON: https://cyclonedx.org/docs/1.6/json/"""

from collections.abc import Iterator
from typing import Any, NamedTuple

from .tables import Table, invalid, list_at, object_at, table_of

_KINDS = {"file": "FILE", "data": "RESOURCE", "machine-learning-model": "RESOURCE", "cryptographic-asset": "RESOURCE"}
_STRENGTHS = {"optional": "OPTIONAL", "excluded": "DEVELOPMENTAL"}


class _Part(NamedTuple):
    node: dict[str, Any]
    reference: str
    strength: str  # Of every dependency on it.


def cyclonedx_tables(name: str, bom: dict[str, Any]) -> Iterator[Table]:
    parts = list(_parts(name, bom))
    by_reference = {part.reference: part for part in parts}
    dependencies = []
    for number, entry in enumerate(list_at(bom, "dependencies", name), 1):
        place = f"{name}, item {number} of dependencies"
        if not isinstance(entry, dict):
            raise invalid(place, "expected an object")
        source = _part_called(by_reference, entry.get("ref"), place)
        pairs = [(source, _part_called(by_reference, each, place)) for each in list_at(entry, "dependsOn", place)]
        pairs += [(_part_called(by_reference, each, place), source) for each in list_at(entry, "provides", place)]
        dependencies += [_dependency(*pair) for pair in pairs if pair[0].node["id"] != pair[1].node["id"]]
    if object_at(bom, "metadata", name).get("component"):
        dependencies += _unexplained(parts[0], parts[1:], dependencies)
    # A package that is installed in two places is one node, and belongs to neither place.
    nodes: dict[str, dict[str, Any]] = {}
    for part in parts:
        if nodes.setdefault(part.node["id"], part.node)["parent"] != part.node["parent"]:
            nodes[part.node["id"]]["parent"] = None
    listed = list(nodes.values())
    yield from table_of("nodes", listed, lambda index: f"{name}, component {listed[index]['id']}", shared=True)
    yield from table_of("dependencies", dependencies, lambda _: name)


def _parts(name: str, bom: dict[str, Any]) -> Iterator[_Part]:
    """The subject of the bill comes first."""
    subject = object_at(bom, "metadata", name).get("component")
    pending: list[tuple[Any, str | None, str]] = [(subject, None, "application")] if subject else []
    pending += _children(bom, None, name)
    for item, parent, default_type in pending:
        if not isinstance(item, dict) or not isinstance(item.get("name"), str) or not item["name"].strip():
            raise invalid(name, "a component or service has no name")
        full_name = f"{item['group']}/{item['name']}" if item.get("group") else item["name"]
        versioned = f"{full_name}@{item['version']}" if item.get("version") else full_name
        # A bom-ref means something only inside its own file, so it cannot be the id that joins several bills.
        id = str(item.get("purl") or versioned)
        subkind = str(item.get("type", default_type)).strip().lower()
        node = {
            "id": id,
            "kind": _KINDS.get(subkind, "CAPSULE"),
            "subkind": subkind,
            "name": full_name,
            "parent": parent if parent != id else None,
            "aliases": [versioned] if versioned not in (id, full_name) else None,
            "description": item.get("description"),
        }
        strength = _STRENGTHS.get(str(item.get("scope")).strip().lower(), "CRITICAL")
        yield _Part(node, str(item.get("bom-ref", id)), strength)
        pending += _children(item, id, name)


def _children(item: dict[str, Any], parent: str | None, name: str) -> list[tuple[Any, str | None, str]]:
    kinds = {"components": "library", "services": "service"}
    return [(child, parent, kind) for key, kind in kinds.items() for child in list_at(item, key, name)]


def _part_called(by_reference: dict[str, _Part], reference: Any, place: str) -> _Part:
    if not isinstance(reference, str) or reference not in by_reference:
        raise invalid(place, f"no component or service has the bom-ref {reference!r}")
    return by_reference[reference]


def _dependency(source: _Part, target: _Part) -> dict[str, str]:
    type_ = "RUNTIME" if target.node["subkind"] == "service" else "DIRECT"
    return {"source": source.node["id"], "target": target.node["id"], "type": type_, "strength": target.strength}


def _unexplained(subject: _Part, parts: list[_Part], dependencies: list[dict[str, str]]) -> list[dict[str, str]]:
    """A bill lists what its subject is made of, so the subject needs even the parts that its graph leaves out."""
    needed = {subject.node["id"], *(dependency["target"] for dependency in dependencies)}
    loose = [part for part in parts if part.node["id"] not in needed and not part.node["parent"]]
    return [_dependency(subject, part) | {"type": "TRANSITIVE"} for part in loose]
