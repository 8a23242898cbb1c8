"""capsule.yaml: makes its folder a capsule, and declares what it needs and what people know about it."""

import json
import re
import unicodedata
from collections.abc import Iterator, Sequence
from typing import Any

from ...graph.export.columns import DEPENDENCY_FACTS, NODE_FACTS
from ...graph.facts import DependencyFacts, NodeFacts
from ...graph.model import Confidence, DependencyType, NodeKind, Outcome, Strength
from ..facts import By, Component, Facts, Link, Linker, Mention, Reader, SourceFile, Tree
from ..forms import Form
from ..imports.tables import field_called, misspelling
from ..imports.values import CONVERTERS, checked_facts
from .shared import all_defined, by_label, nearest, one_or_ambiguous

MANIFESTS = ("capsule.yaml", "capsule.yml", "capsule.json")
_CAPSULE_FIELDS = ("name", "aliases", "owner", "stage", "core", *NODE_FACTS)
_EDGE_FIELDS = ("weight", "bidirectional", "created")
_DEPENDENCY_FIELDS = ("name", "type", "strength", *_EDGE_FIELDS, *DEPENDENCY_FACTS)
_KIND = re.compile(r"(capsule|package|plugin|skill|agent|workflow|table|view|endpoint|knowledge-asset|embedding):(.+)")
# With no kind given, a name means the first of these that it matches.
_PREFERRED = ("capsule", "CAPSULE", "AGENT", "WORKFLOW", "RESOURCE")


def _read(file: SourceFile) -> Facts:
    """A faulty field is reported and the others still count, so that one slip never costs a capsule its `core`."""
    from ..imports.yaml_text import yaml_documents

    facts = Facts()
    try:
        documents = [json.loads(file.text)] if file.suffix == ".json" else yaml_documents(file.text)
    except (ValueError, RecursionError) as error:
        facts.problems.append(f"The capsule manifest cannot be read: {error}")
        return facts
    if len(documents) != 1 or not isinstance(documents[0], dict) or "apiVersion" in documents[0]:
        return facts  # Some other tool's file.
    manifest = {str(key).lower() if str(key).lower() == "dependencies" else key: v for key, v in documents[0].items()}
    needs = manifest.pop("dependencies", None) or []
    values = _checked(manifest, _CAPSULE_FIELDS, NodeFacts, "", facts.problems, also=("dependencies",))
    name = values.pop("name", None) or file.folder.rpartition("/")[2] or "capsule"
    facts.components.append(Component(NodeKind.CAPSULE, "capsule", name, folder=file.folder, **values))
    if isinstance(needs, list):
        facts.mentions += _dependencies(file, needs, facts.problems)
    else:
        facts.problems.append("dependencies must be a list")
    facts.mentions += _alternatives(file)
    return facts


def _checked(
    written: dict[Any, Any],
    fields: Sequence[str],
    model: type[NodeFacts | DependencyFacts],
    prefix: str,
    problems: list[str],
    also: Sequence[str] = (),
) -> dict[str, Any]:
    """The valid values by field, with the supplied facts gathered under `facts`."""
    values: dict[str, Any] = {"facts": {}}
    for key, value in written.items():
        field = field_called(str(key))
        if field is None or field not in fields:
            problems += [prefix + cause for cause in [misspelling(str(key), (*fields, *also))] if cause]
        elif value not in (None, ""):
            try:
                converted = CONVERTERS[field](value)
                if field in model.model_fields:
                    values["facts"] |= checked_facts(model, {field: converted})
                else:
                    values[field] = converted
            except ValueError as error:
                problems.append(f"{prefix}{field} {str(error).removeprefix(field).lstrip(': ')}")
    return values


def _dependencies(file: SourceFile, needs: list[Any], problems: list[str]) -> Iterator[Mention]:
    places = [
        field
        for field in file.layout.fields
        if not field.is_key
        and tuple(map(str.lower, field.keys)) in (("dependencies", "-"), ("dependencies", "-", "name"))
    ]
    for number, need in enumerate(needs, 1):
        prefix = f"dependency {number}: "
        entry = need if isinstance(need, dict) else {"name": need}
        values = _checked(entry, _DEPENDENCY_FIELDS, DependencyFacts, prefix, problems)
        place = next((field for field in places if field.value == values.get("name")), None)
        if place is None:
            problems.append(f"{prefix}it has no name of its own")
            continue
        places.remove(place)
        mention = name_mention(file, place.start, place.end, Form.ITEM if place.is_item else Form.ENTRY)
        yield mention._replace(
            severity=values.get("strength", mention.severity),
            type=values.get("type", mention.type),
            required=True,
            dependency={field: values[field] for field in (*_EDGE_FIELDS, "facts") if values.get(field)},
        )


def _alternatives(file: SourceFile) -> Iterator[Mention]:
    """Naming an alternative is no use of it, but the name should go when the alternative does."""
    for field in file.layout.fields:
        if not field.is_key and field.key.lower() in ("alternative", "alternatives"):
            mention = name_mention(file, field.start, field.end, Form.ITEM if field.is_item else Form.FIELD)
            yield mention._replace(severity=Strength.OPTIONAL, type=DependencyType.CONFIGURATION)


def name_mention(file: SourceFile, start: int, end: int, form: Form) -> Mention:
    """Of a name such as `tax`, or `table:employees`."""
    if kind := _KIND.fullmatch(token := file.text[start:end]):
        subkind = kind[1].upper() if kind[1] in ("agent", "workflow") else kind[1]
        return Mention(start + kind.start(2), kind[2], form, By.LINKER, subkinds=(subkind,))
    return Mention(start, token, form, By.LINKER)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).strip().casefold()


def name_linker(tree: Tree, others: Sequence[Tree]) -> Linker:
    named = by_label(all_defined(tree, others), lambda component: (component.name, *component.aliases))
    loosely = by_label(all_defined(tree, others), lambda component: (_folded(component.name),))

    def link(path: str, mention: Mention) -> list[Link]:
        name = mention.key or mention.token
        if mention.form is Form.COMPUTED:
            pattern = re.compile(".+".join(map(re.escape, name.split("*"))))
            found = [each for label in filter(pattern.fullmatch, named) for each in named[label]]
            dynamic = ("computed lookup", Confidence.POSSIBLE, Outcome.DYNAMIC)
            return sorted({each.link(*dynamic) for each in found if each.component.kind is not NodeKind.FILE})
        # A manifest's "HR" still needs the capsule "hr".
        candidates = named.get(name) or (loosely.get(_folded(name), ()) if mention.required else ())
        for wanted in mention.subkinds or _PREFERRED:
            if found := [each for each in candidates if wanted in each.component[:2]]:
                return one_or_ambiguous(nearest(found, tree, path), "capsule name")
        return [Link(None, "capsule name", Outcome.BROKEN)] if mention.required else []

    return link


READER = Reader("capsules", lambda file: file.name in MANIFESTS, _read, name_linker)
