"""BMAD version 4: agents defined in a fenced YAML block, their resources, teams and packs."""

import re

from ...graph.model import NodeKind, Strength
from ..facts import By, Component, Facts, Mention, Reader, SourceFile
from ..forms import Form
from ..syntax.fields import ITEM, Field
from ..syntax.layout import value_at
from .shared import described, last_part, names, stem_of

_RESOURCES = {
    "tasks": (NodeKind.WORKFLOW, "task"),
    "workflows": (NodeKind.WORKFLOW, "workflow"),
    "templates": (NodeKind.FILE, "template"),
    "checklists": (NodeKind.FILE, "checklist"),
    "data": (NodeKind.FILE, "data"),
    "utils": (NodeKind.FILE, "utility"),
    "agent-teams": (NodeKind.FILE, "team"),
}
_RESOURCE = re.compile(
    rf"(?:^|/)(?:[\w.-]*bmad-[\w-]+|common|expansion-packs/[^/]+)/({'|'.join(_RESOURCES)})/[^/]+\.(?:md|ya?ml)$"
)
_COMMAND = re.compile(r"[\w-]+")


def _read(source: SourceFile) -> Facts:
    folder = last_part(source.folder)
    is_pack = source.name == "config.yaml" and ("expansion-packs/" in source.folder or folder.startswith(".bmad-"))
    if is_pack or source.name == "core-config.yaml":
        known = names(source.layout.value("name"), folder.lstrip(".")) or ("core",)
        facts = described(source.layout.value("description"))
        return Facts([Component(NodeKind.CAPSULE, "pack", known[0], known[1:], folder=source.folder, facts=facts)])
    if resource := _RESOURCE.search(source.path):
        kind, subkind = _RESOURCES[resource[1]]
        return Facts([Component(kind, subkind, stem_of(source.name), entry_point=subkind == "team")])
    if folder == "agents" and source.suffix == ".md":
        for fence in source.layout.fences:
            fields = source.layout.fenced_fields(fence)
            if value_at(fields, "agent", "id"):
                return _agent(source, fields)
    return Facts()


def _agent(source: SourceFile, fields: list[Field]) -> Facts:
    stem = stem_of(source.name)
    agent = Component(
        NodeKind.AGENT,
        "agent",
        stem,
        tuple(set(names(value_at(fields, "agent", "id"))) - {stem}),
        titles=names(value_at(fields, "agent", "name"), value_at(fields, "agent", "title")),
        entry_point=True,
        facts=described(value_at(fields, "agent", "whenToUse")),
    )
    facts, labels = Facts([agent]), {}
    for field in fields:
        if field.is_key or not field.value:
            continue
        if len(field.keys) == 3 and field.keys[0] == "dependencies" and field.keys[2] == ITEM:
            token = field.value.split()[0]
            key = f"{{root}}/{field.keys[1]}/{token}"
            facts.mentions.append(
                Mention(field.start, token, Form.ITEM, By.PATH, key, Strength.IMPORTANT, required=True)
            )
        elif field.keys[0] == "commands" and (label := _COMMAND.match(field.key)):
            labels[f"*{label[0]}"] = re.findall(r"\w+(?:-\w+)+", field.value)[:4]
    facts.shared["labels"] = {label: words for label, words in labels.items() if words}
    return facts


READER = Reader("bmad4", lambda source: source.suffix in (".md", ".yaml", ".yml"), _read)
