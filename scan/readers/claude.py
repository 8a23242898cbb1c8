"""Claude Code's skills, agents and commands, and the frameworks that copy their layout."""

import re

from ...graph.model import NodeKind
from ..facts import Component, Facts, Reader, SourceFile
from .shared import as_launcher_if_one, declared, last_part, names, stem_of

_HOME = re.compile(r"(?:^|/)(agents|subagents|commands|command|agent|workflows)/((?:[^/]+/)*)[^/]+$")
_NOT_A_COMPONENT = re.compile(r"(?:readme|index|changelog|license|contributing|claude|agents)\b[.\w-]*\.md", re.I)
_STANDING_ORDERS = ("CLAUDE.md", "CLAUDE.local.md", "AGENTS.md", "GEMINI.md", "copilot-instructions.md", ".cursorrules")
_DOCS = re.compile(r"(?:^|/)(?:docs?|website|wiki|references?)/(?:.*/)?(?:agents?|commands?|workflows)/", re.IGNORECASE)


def _wants(source: SourceFile) -> bool:
    return source.suffix in (".md", ".mdc") or source.name == ".cursorrules"


def _read(source: SourceFile) -> Facts:
    if source.name in _STANDING_ORDERS or re.search(r"(?:^|/)\.(?:claude|cursor|windsurf)/rules/", source.path):
        return Facts([Component(NodeKind.FILE, "instructions", source.name, entry_point=True, searched=False)])
    if last_part(source.folder) == "output-styles":
        stem = stem_of(source.name)
        aliases = names(source.layout.value("name"))
        return Facts([Component(NodeKind.WORKFLOW, "output-style", stem, aliases, entry_point=True, searched=False)])
    component = _skill(source) if source.name.lower() == "skill.md" else _agent_or_command(source)
    return Facts([declared(source, component)] if component else [])


def _skill(source: SourceFile) -> Component | None:
    if source.name != "SKILL.md" and not source.layout.value("name"):
        return None
    known = names(last_part(source.folder), source.layout.value("name")) or (last_part(source.folder) or "skill",)
    return Component(NodeKind.CAPSULE, "skill", known[0], known, folder=source.folder, entry_point=True)


def _agent_or_command(source: SourceFile) -> Component | None:
    home = _HOME.search(source.path)
    if not home or _DOCS.search(source.path) or (_NOT_A_COMPONENT.fullmatch(source.name) and _is_page(source)):
        return None
    stem, written = stem_of(source.name), source.layout.value("name")
    folders = home[2].split("/")[:-1]
    if home[1].startswith("command"):
        # An installer may put it under a prefix that only its own heading or usage line shows.
        shown = re.findall(rf"^(?:# )?/([\w-]+:{re.escape(stem)})(?![\w:-])", source.text[:3000], re.MULTILINE)[:1]
        aliases = names(":".join([*folders, stem]), "-".join([*folders, stem]), written.lstrip("/"), *shown)
        command = Component(NodeKind.WORKFLOW, "command", stem, aliases, entry_point=True)
        return as_launcher_if_one(source, command)
    if home[1] == "workflows":
        return None if folders else Component(NodeKind.WORKFLOW, "workflow", stem, names(written))
    if not source.layout.frontmatter and (folders or not re.search(r"\bYou are\b", source.text[:2000])):
        return None
    name = written if re.fullmatch(r"[\w-]+", written) and written.lower() == written else stem
    return as_launcher_if_one(source, Component(NodeKind.AGENT, "agent", name, names(stem, written), entry_point=True))


def _is_page(source: SourceFile) -> bool:
    """A command may be called "changelog" or "index". A page about the folder is in capitals or has no frontmatter."""
    return source.name[:5].isupper() or (source.name.lower() == "readme.md" and not source.layout.frontmatter)


READER = Reader("claude", _wants, _read)
