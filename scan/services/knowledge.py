"""knowledge.yaml: the documents that a capsule knows, and the embeddings that are built from them."""

import re
from collections.abc import Iterator

from ...graph.model import DependencyType, NodeKind, Strength
from ..facts import By, Component, Facts, Mention, Reader, SourceFile
from ..forms import Form
from ..readers.shared import described
from ..syntax.fields import Field, Group
from .capsules import name_linker, name_mention
from .shared import own_lines

_MANIFEST = re.compile(r"(?:.+\.)?(?:knowledge|embeddings)\.(?:ya?ml|json)")
_SUBKINDS: dict[tuple[str, ...], str] = {("assets", "-"): "knowledge-asset", ("embeddings", "-"): "embedding"}


def _name(entry: Group) -> str:
    return entry.values.get("name") or entry.values.get("id", "")


def _read(file: SourceFile) -> Facts:
    facts = Facts()
    fragments: dict[Group, str] = {}
    for field in file.layout.fields:
        entry = field.group.parent if field.is_item else field.group
        if field.is_key or entry is None or entry.keys not in _SUBKINDS or not _name(entry):
            continue
        if entry not in fragments:
            component = _component(file, entry)
            if component.fragment in fragments.values():
                facts.problems.append(f"{component.name!r} is listed twice")
            else:
                facts.components.append(component)
            fragments[entry] = component.fragment
        facts.mentions += (mention._replace(fragment=fragments[entry]) for mention in _mentions(file, field))
    return facts


def _component(file: SourceFile, entry: Group) -> Component:
    name, subkind = _name(entry), _SUBKINDS[entry.keys]
    return Component(
        NodeKind.RESOURCE,
        subkind,
        name,
        fragment=f"{subkind}:{name}",
        lines=own_lines(file, entry.start, entry.end),
        searched=bool(re.search(r"[-_]", name)),  # A single word would be found everywhere.
        facts=described(entry.values.get("description", "")),
        owner=entry.values.get("owner") or None,
    )


def _mentions(file: SourceFile, field: Field) -> Iterator[Mention]:
    form = Form.ITEM if field.is_item else Form.FIELD
    if field.key in ("name", "id") and field.group.keys in _SUBKINDS:
        # It leads to itself, and so keeps the search for names from taking the definition for a use.
        yield name_mention(file, field.start, field.end, form)._replace(subkinds=(_SUBKINDS[field.group.keys],))
    elif field.key == "path" and "*" not in field.value and "://" not in field.value:
        token = file.text[field.start : field.end]
        yield Mention(field.start, token, form, By.PATH, type=DependencyType.KNOWLEDGE, required=True)
    elif field.key in ("source", "sources") and field.keys[0] == "embeddings" and "/" not in field.value:
        mention = name_mention(file, field.start, field.end, form)
        # An index that loses one source still answers, but worse.
        yield mention._replace(
            severity=Strength.IMPORTANT,
            type=DependencyType.DATA,
            subkinds=mention.subkinds or ("knowledge-asset", "table", "view"),
            required="." not in field.value,
        )


READER = Reader("knowledge", lambda file: bool(_MANIFEST.fullmatch(file.name)), _read, name_linker)
