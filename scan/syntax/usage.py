"""What it means that a path or name stands in a certain field."""

import re
from typing import NamedTuple

from ...graph.model import DependencyType, Strength
from ..facts import SourceFile
from ..forms import Form
from .fields import ITEM, Field


class Usage(NamedTuple):
    form: Form
    severity: Strength
    type: DependencyType = DependencyType.DIRECT


def registered(form: Form) -> Usage:
    return Usage(form, Strength.OPTIONAL, DependencyType.CONFIGURATION)


_REGISTRY = re.compile(
    r"plugin\.json|marketplace|manifest|registry|catalog|collection|roster|inventory|team|party|index\.|module\.yaml"
    r"|package\.json|pyproject\.toml|config\.json|extension\.json|rc\.|^\.",
    re.IGNORECASE,
)
_MENUS = {"menu", "handoffs", "commands", "menu_items"}
_SCRIPT_KEYS = {"run", "script", "scripts", "before_script", "after_script", "command", "cmd", "entry", "entrypoint"}
_LISTS_OF_MEMBERS = {"agents", "skills", "workflows", "commands", "plugins", "items", "members", "files", "prompts"}
_POINTERS = {"see", "see_also", "doc", "docs", "documentation", "readme", "href", "link", "related"}
_IDENTITY_COLUMN = re.compile(r"name|id|skill|command|code|.*(?:path|file).*|canonical.?id|display.?name")


def field_usage(source: SourceFile, field: Field, is_whole: bool) -> Usage | None:
    """None where the field is only running text. `is_whole`: the path or name is all of the value."""
    keys, top = field.keys, field.keys[0]
    if source.suffix in (".csv", ".tsv"):
        is_identity = _IDENTITY_COLUMN.fullmatch(field.key) or field.key == next(iter(field.group.values))
        if is_whole and (is_identity or not any(map(_IDENTITY_COLUMN.fullmatch, field.group.values))):
            return registered(Form.ROW)
        is_sentence = not is_whole and field.value.count(" ") > 3
        return Usage(Form.CELL, Strength.OPTIONAL if is_sentence else Strength.IMPORTANT, DependencyType.CONFIGURATION)
    if field.is_key:
        return registered(Form.KEY) if is_whole else None
    if field.key in ("description", "notes", "title"):
        return None
    if top in ("mcpServers", "servers", "statusLine") or (top == "hooks" and len(keys) > 2):
        return Usage(Form.HOOK, Strength.CRITICAL, DependencyType.RUNTIME)
    if top == "permissions" or field.key in ("paths", "paths-ignore", "ignore", "ignores", "exclude", "include"):
        return registered(Form.ITEM)
    is_data_file = source.layout.frontmatter is None
    is_named_command = is_whole and not re.search(r"[./]", field.value)
    if field.key in _SCRIPT_KEYS and source.suffix in (".yml", ".yaml") and "menu" not in keys and not is_named_command:
        return Usage(Form.SHELL, Strength.CRITICAL)
    if is_data_file and _REGISTRY.search(source.name) and "dependencies" not in keys and "scripts" not in keys:
        return _registry_usage(field) if is_whole else None
    if _MENUS.intersection(keys[:-1]) and not (field.is_item and is_whole):
        return Usage(Form.FIELD if field.key in ("data", "tmpl") else Form.ENTRY, Strength.IMPORTANT)
    if not is_whole:
        is_script = field.key in _SCRIPT_KEYS or top == "scripts" or field.key == "allowed-tools"
        return Usage(Form.SHELL, Strength.CRITICAL) if is_script else None
    return _value_usage(field, is_data_file)


def _registry_usage(field: Field) -> Usage:
    if field.is_item:
        return registered(Form.ITEM)
    return registered(Form.ENTRY if ITEM in field.keys else Form.FIELD)


def _value_usage(field: Field, is_data_file: bool) -> Usage:
    keys, key = field.keys, field.key.lower()
    if key in _POINTERS or "nav" in keys or "sidebar" in keys:
        return Usage(Form.ITEM if field.is_item else Form.FIELD, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
    if key in ("requires", "depends-on", "depends_on") or (key == "dependencies" and is_data_file):
        return Usage(Form.ITEM if field.is_item else Form.FIELD, Strength.CRITICAL)
    if {"sequence", "steps", "jobs"}.intersection(keys) and key in ("agent", "uses", "task", "workflow", "skill"):
        return Usage(Form.ITEM if field.is_item else Form.STEP, Strength.CRITICAL)
    if is_data_file and keys[0] in _LISTS_OF_MEMBERS and len(keys) <= 3:
        return _registry_usage(field)
    if field.is_item:
        return Usage(Form.ITEM, Strength.IMPORTANT)
    is_main_path = is_data_file or key == "agent" or "step" in key or key.startswith("next")
    return Usage(Form.FIELD, Strength.CRITICAL if is_main_path else Strength.IMPORTANT)
