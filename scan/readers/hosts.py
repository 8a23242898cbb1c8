"""Plugins, marketplaces, hooks and MCP servers: the JSON files that agent hosts read."""

import posixpath
import re

from ...graph.model import NodeKind, Strength
from ..facts import By, Component, Facts, Mention, Reader, SourceFile
from ..forms import Form
from ..syntax.fields import ITEM, Field, Group
from .shared import declared, described, last_part, names, stem_of

_MANIFEST_FOLDER = re.compile(r"(?:^|/)(?:\.[\w-]+-plugin|\.plugin|\.github/plugin|\.agents/plugins)$")
_SETTINGS = re.compile(r"(?:hooks[\w-]*|settings(?:\.local)?|\.?mcp|plugin|marketplace)\.json")
_SCRIPT = re.compile(r"[\w.-]+\.(?:sh|py|js|mjs|cjs|ts|cmd|ps1|rb)\b|(?<=/)[\w.-]+(?=[\"' ]|$)")


def _read(source: SourceFile) -> Facts:
    facts = Facts()
    root = _MANIFEST_FOLDER.sub("", source.folder)
    if source.name == "plugin.json" and (known := names(source.layout.value("name"), last_part(root))):
        plugin = Component(NodeKind.CAPSULE, "plugin", known[0], known, folder=root, entry_point=True)
        facts.components.append(declared(source, plugin))
    else:
        subkind = "marketplace" if source.name == "marketplace.json" else "settings"
        facts.components.append(Component(NodeKind.FILE, subkind, source.name, entry_point=True, searched=False))
    taken: set[str] = set()
    for field in source.layout.fields:
        if field.keys == ("outputStyle",) and not field.is_key and source.text.startswith(field.value, field.start):
            style = Mention(field.start, field.value, Form.FIELD, By.NAME, subkinds=("output-style",))
            facts.mentions.append(style._replace(severity=Strength.IMPORTANT))
        found = None if field.is_key else _hook(field) or _server(field) or _listed_plugin(field, root)
        if not found:
            continue
        component, group = found
        if component.subkind == "hook":
            twins = sum(fragment.partition("~")[0] == component.fragment for fragment in taken)
            component = component._replace(fragment=f"{component.fragment}~{twins + 1}") if twins else component
        if component.fragment not in taken:
            taken.add(component.fragment)
            facts.components.append(component._replace(lines=source.layout.lines_of(group.start, group.end)))
    return facts


def _hook(field: Field) -> tuple[Component, Group] | None:
    if field.keys[0] != "hooks" or field.key not in ("command", "bash") or len(field.keys) < 4:
        return None
    script = _SCRIPT.search(field.value)
    name = f"{field.keys[1]}:{stem_of(script[0]) if script else 'command'}"
    return Component(NodeKind.WORKFLOW, "hook", name, fragment=name, entry_point=True, searched=False), field.group


def _server(field: Field) -> tuple[Component, Group] | None:
    keys = field.keys
    if keys[-1] not in ("command", "url") or not (len(keys) == 2 or keys[:-2] in (("mcpServers",), ("servers",))):
        return None
    if len(keys) == 2 and keys[0] in ("author", "owner", "repository", "statusLine", "fileSuggestion", "bugs"):
        return None
    server = Component(NodeKind.CAPSULE, "mcp-server", keys[-2], fragment=keys[-2], entry_point=True, searched=False)
    return server, field.group


def _listed_plugin(field: Field, root: str) -> tuple[Component, Group] | None:
    """It stands only if its folder has no manifest of its own: see `catalog`."""
    entry = field.group.values
    if field.keys != ("plugins", ITEM, "source") or not names(entry.get("name", "")) or "://" in field.value:
        return None
    folder = posixpath.normpath(posixpath.join(root, field.value))
    plugin = Component(
        NodeKind.CAPSULE,
        "plugin",
        entry["name"],
        fragment=entry["name"],
        folder="" if folder == "." else folder,
        entry_point=True,
        facts=described(entry.get("description", "")),
    )
    return plugin, field.group


READER = Reader("hosts", lambda source: source.suffix == ".json" and bool(_SETTINGS.fullmatch(source.name)), _read)
