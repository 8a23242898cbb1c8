"""Backstage catalog entities: https://backstage.io/docs/features/software-catalog/descriptor-format"""

import re
from collections.abc import Iterator
from typing import Any

from .tables import Table, invalid, list_at, object_at, table_of

_KINDS = {"component": "CAPSULE", "system": "CAPSULE", "domain": "CAPSULE", "api": "RESOURCE", "resource": "RESOURCE"}
_NOT_SOFTWARE = ("user", "group", "location")
_STAGES = {"experimental": "DRAFT", "production": "DEPLOYED", "deprecated": "DEPLOYED"}

# The nearest container first, each with the kind that its reference has by default.
_CONTAINERS = {"subcomponentOf": "component", "system": "system", "subdomainOf": "domain", "domain": "domain"}
# The default kind, the dependency's type, and whether the entity is the needed end. An API needs its provider.
_RELATIONS = {
    "dependsOn": (None, "DIRECT", False),
    "dependencyOf": (None, "DIRECT", True),
    "consumesApis": ("api", "RUNTIME", False),
    "providesApis": ("api", "RUNTIME", True),
}


def is_backstage(document: Any) -> bool:
    return isinstance(document, dict) and "backstage.io/" in str(document.get("apiVersion"))


def backstage_tables(name: str, documents: list[Any]) -> Iterator[Table]:
    for number, entity in enumerate(documents, 1):
        place = f"{name}, entity {number}"
        if not isinstance(entity, dict) or not isinstance(entity.get("kind"), str):
            raise invalid(place, "kind is missing")
        if not re.fullmatch(r"[A-Za-z][A-Za-z0-9]*", entity["kind"]):
            raise invalid(place, f"kind must be letters and digits, not {entity['kind']!r}")
        if entity["kind"].lower() not in _NOT_SOFTWARE:
            yield from _entity_tables(place, entity)


def _entity_tables(place: str, entity: dict[str, Any]) -> Iterator[Table]:
    metadata, spec = object_at(entity, "metadata", place), object_at(entity, "spec", place)
    name, namespace = metadata.get("name"), metadata.get("namespace") or "default"
    if not isinstance(name, str) or not isinstance(namespace, str):
        raise invalid(place, "metadata.name is missing")
    others = []

    def refer(field: str, written: Any, default_kind: str | None) -> str:
        if not isinstance(written, str):
            raise invalid(place, f"spec.{field} must hold entity references")
        kind, _, rest = written.strip().rpartition(":")
        if not (kind := kind or default_kind):
            raise invalid(place, f"spec.{field} must say what {written!r} is, as in component:{written}")
        space, _, other = rest.rpartition("/")
        others.append(_node(kind, space or namespace, other))
        return others[-1]["id"]

    node = _node(entity["kind"], namespace, name) | {
        "parent": next((refer(key, spec[key], kind) for key, kind in _CONTAINERS.items() if spec.get(key)), None),
        "owner": spec.get("owner"),
        "stage": _STAGES.get(str(spec.get("lifecycle")).lower()),
        "aliases": [metadata["title"]] if metadata.get("title") else None,
        "description": metadata.get("description"),
    }
    dependencies = []
    for field, (default_kind, type_, needed) in _RELATIONS.items():
        for written in list_at(spec, field, place):
            other = refer(field, written, default_kind)
            source, target = (other, node["id"]) if needed else (node["id"], other)
            is_data = target.startswith("resource:")
            dependencies.append({"source": source, "target": target, "type": "DATA" if is_data else type_})
    yield from table_of("nodes", [node], lambda _: place)
    yield from table_of("nodes", others, lambda _: place, implied=True)
    yield from table_of("dependencies", dependencies, lambda _: place)


def _node(kind: str, namespace: str, name: str) -> dict[str, Any]:
    """Backstage compares references without regard to case."""
    kind = kind.lower()
    return {
        "id": f"{kind}:{namespace}/{name}".lower(),
        "kind": _KINDS.get(kind, "RESOURCE"),
        "subkind": kind,
        "name": name,
    }
