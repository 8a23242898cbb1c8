"""BMAD version 6: modules, agents as written and as compiled, workflows and tasks."""

import re

from ...graph.model import NodeKind
from ..facts import Component, Facts, Reader, SourceFile
from .shared import declared, described, last_part, names, stem_of

_WORKFLOW = re.compile(r"workflow\.(?:ya?ml|md|xml)|workflow-([\w-]+)\.md|([\w-]+)-workflow\.md")
_COMPILED_AGENT = re.compile(r"^<agent\s[^>]*\bid=[^>]*>", re.MULTILINE)
_TASK = re.compile(r"<(?:task|tool|workflow)\s[^>]*>")
_SKILL_SIDECARS = ("customize.toml", "bmad-skill-manifest.yaml")


def _wants(source: SourceFile) -> bool:
    return source.suffix in (".md", ".yaml", ".yml", ".xml") or source.name in _SKILL_SIDECARS


def _read(source: SourceFile) -> Facts:
    if source.name in _SKILL_SIDECARS:
        return _sidecar(source)
    if source.name.endswith(".agent.yaml"):
        return _agent(source)
    component = _module(source) or _compiled_agent(source) or _task(source) or _workflow(source)
    if component is None:
        return Facts()
    # A workflow's steps use the variables that its entry file sets.
    shared = {"variables": path_variables(source)} if component.subkind == "workflow" else {}
    return Facts([declared(source, component)], shared=shared)


def path_variables(source: SourceFile) -> dict[str, str]:
    """The keys whose value is a path, from the top-level fields and from lines such as "- `base` = `a/b`"."""
    written = re.findall(r"^[-*] +`?\{?([\w-]+)\}?`? *[=:] *`([^`\s]+)`", source.text, re.MULTILINE)
    fields = [(f.key, f.value) for f in source.layout.fields if len(f.keys) == 1 and not f.is_key]
    return {key: value for key, value in [*written, *fields] if re.fullmatch(r"\.|[^\s]*[/}][^\s]*", value)}


def _attribute(tag: str, name: str) -> str:
    found = re.search(rf'\s{name}="([^"]*)"', tag)
    return found[1] if found else ""


def _module(source: SourceFile) -> Component | None:
    if source.name != "module.yaml" or not names(code := source.layout.value("code")):
        return None
    return Component(NodeKind.CAPSULE, "module", code, folder=source.folder, entry_point=True)


def _agent(source: SourceFile) -> Facts:
    def value(key: str) -> str:
        return source.layout.value("agent", "metadata", key)

    stem = stem_of(source.name)
    agent = Component(
        NodeKind.AGENT,
        "agent",
        stem,
        titles=names(value("name"), value("title")),
        folder=source.folder if last_part(source.folder) == stem else f"{source.folder}/{stem}-sidecar".lstrip("/"),
        entry_point=True,
        facts=described(source.layout.value("agent", "persona", "role")),
    )
    return Facts([agent], shared={"labels": _menu_codes(source, "trigger")})


def _menu_codes(source: SourceFile, code_key: str) -> dict[str, list[str]]:
    """From each menu code to the names that its target may have."""
    codes = {}
    for field in source.layout.fields:
        code = re.match(r"[A-Z]{2,3}\b", field.group.values.get(code_key, ""))
        if code and field.key in ("workflow", "exec", "skill") and not field.is_key:
            parts = [stem_of(part).removeprefix("workflow-") for part in reversed(field.value.split("/")[-2:])]
            codes[code[0]] = [part for part in parts if part != "workflow"]
    return codes


def _sidecar(source: SourceFile) -> Facts:
    """An agent packaged as a skill keeps its persona beside SKILL.md."""
    value = source.layout.value
    titles = names(value("agent", "name"), value("agent", "title"), value("displayName"), value("title"))
    sidecar = Component(NodeKind.FILE, "settings", source.name, entry_point=True, searched=False)
    return Facts([sidecar], shared={"titles": list(titles), "labels": _menu_codes(source, "code")})


def _compiled_agent(source: SourceFile) -> Component | None:
    tag = _COMPILED_AGENT.search(source.text) if "agents/" in source.path and source.suffix == ".md" else None
    if not tag:
        return None
    titles = names(_attribute(tag[0], "name"), _attribute(tag[0], "title"))
    return Component(NodeKind.AGENT, "agent", stem_of(source.name), titles=titles, entry_point=True)


def _task(source: SourceFile) -> Component | None:
    if last_part(source.folder) != "tasks":
        return None
    tag = _TASK.search(source.text, 0, 2000) if source.suffix == ".xml" else None
    if not tag and not (source.suffix == ".md" and source.layout.value("name")):
        return None
    titles = names(_attribute(tag[0], "name")) if tag else ()
    return Component(NodeKind.WORKFLOW, "task", stem_of(source.name), names(source.layout.value("name")), titles)


def _workflow(source: SourceFile) -> Component | None:
    entry = _WORKFLOW.fullmatch(source.name)
    if not entry or re.search(r"(?:^|/)(?:docs|\.github|commands|agents)/", source.path):
        return None
    written, own = source.layout.value("name"), entry[1] or entry[2]
    if not written and (own or "workflows/" not in source.path):
        return None
    is_slug = bool(re.fullmatch(r"[a-z0-9_-]+", written))
    known = names(written if is_slug else "", own or last_part(source.folder)) or ("workflow",)
    tag = _TASK.search(source.text, 0, 2000) if source.suffix == ".xml" else None
    titles = names(_attribute(tag[0], "name") if tag else "" if is_slug else written)
    # Removing it removes its folder, so that takes more than a file name which other tools use too.
    is_framework = re.search(r"(?:^|/)workflows/", source.path) or "{project-root}" in source.text
    is_named_for_it = not own or own == last_part(source.folder)
    folder = (
        source.folder
        if is_framework and is_named_for_it and last_part(source.folder) not in ("workflows", "")
        else None
    )
    return Component(NodeKind.WORKFLOW, "workflow", known[0], known, titles, folder=folder)


READER = Reader("bmad6", _wants, _read)
