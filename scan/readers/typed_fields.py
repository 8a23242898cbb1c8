"""Keys that say what their value names, in frontmatter and in any data file: `agent:`, `skills:`, `requires:`."""

import re
from collections.abc import Iterator

from ...graph.model import Confidence, DependencyType, Strength
from ..facts import By, Facts, Mention, Reader, SourceFile
from ..forms import Form
from ..syntax.fields import Field
from ..syntax.layout import DATA, MARKDOWN
from ..syntax.usage import field_usage
from .shared import stem_of

AGENTS = ("AGENT", "agent-skill")
CALLABLE = ("skill", "command", "prompt", "workflow", "task", "launcher")
_ANY = (*CALLABLE, "AGENT", "plugin", "template", "checklist")
_ALWAYS = {
    **dict.fromkeys(("agent", "agents", "subagent", "subagents", "subagenttype", "persona", "personas"), AGENTS),
    **dict.fromkeys(("skill", "skills", "requiredskills", "relatedskills"), ("skill",)),
    **dict.fromkeys(("workflow", "workflows"), ("workflow", "skill")),
    **dict.fromkeys(("precededby", "followedby"), CALLABLE),
    "mcpservers": ("mcp-server",),
}
# These mean other things in other tools' files, so they count only in frontmatter, CSV and files about agents.
_AMONG_AGENTS = {
    **dict.fromkeys(("requires", "dependencies", "dependson", "uses"), _ANY),
    **dict.fromkeys(("command", "commands", "after", "before", "next"), CALLABLE),
    **dict.fromkeys(("task", "tasks"), ("task",)),
    "mode": ("AGENT",),
    **dict.fromkeys(("plugin", "plugins"), ("plugin",)),
    **dict.fromkeys(("template", "checklist"), ("template", "checklist")),
}
_ABOUT_AGENTS = re.compile(r"agent|marketplace|workflows/|team|skill|plugin\.json|module\.yaml|customize")
_NAME = re.compile(r"\w[\w-]*(?::[\w-]+)*")
_NAMES = re.compile(rf"{_NAME.pattern}(?:\s*[,/|]\s*{_NAME.pattern})*")
# What hosts provide, and what people write in place of a name.
_NOT_COMPONENTS = {"agent", "ask", "edit", "plan", "various", "all", "any", "none", "null", "true", "false", "user"}
_NOT_COMPONENTS |= {"explore", "general-purpose", "bash", "copilot", "default"}


def _wants(source: SourceFile) -> bool:
    return (source.suffix in DATA or source.suffix in MARKDOWN) and "lock" not in source.name


def _read(source: SourceFile) -> Facts:
    is_table = source.suffix in (".csv", ".tsv")
    about_agents = source.suffix in MARKDOWN or is_table or _ABOUT_AGENTS.search(source.path)
    table = _ALWAYS | _AMONG_AGENTS if about_agents and ".github/workflows/" not in source.path else _ALWAYS
    facts = Facts()
    for field in source.layout.fields:
        if field.is_key:
            facts.mentions += _key_mentions(field)
        elif subkinds := _subkinds(source, field, table):
            facts.mentions += _value_mentions(source, field, subkinds)
    facts.mentions += _data_flow(source)
    if source.name in ("package.json", "plugin.json", "marketplace.json", "pyproject.toml"):
        # A link to one of these addresses leads into this repository.
        urls = [f.value for f in source.layout.fields if "repository" in map(str.lower, f.keys[:3]) and len(f.keys) < 4]
        facts.shared["homes"] = re.findall(r"github\.com[/:]([\w.-]+/[\w.-]+?)(?:\.git)?(?:/|\s|$)", " ".join(urls))
    return facts


def _subkinds(source: SourceFile, field: Field, table: dict[str, tuple[str, ...]]) -> tuple[str, ...]:
    keys = [key.lower().replace("-", "").replace("_", "") for key in field.keys[-3:]]
    if keys[-1] in ("name", "code", "id") and len(keys) == 3 and field.keys[-2] == "-":
        return table.get(keys[0], ()) if keys[0] != "commands" else ()  # `agents: [{code: pilot}]`
    if field.keys == ("-", "name") and "persona" not in keys and "displayname" in field.group.values:
        return AGENTS  # A roster.
    key = field.key.lower().replace("-", "").replace("_", "")
    return ("plugin",) if source.name == "plugin.json" and key == "dependencies" else table.get(key, ())


def _value_mentions(source: SourceFile, field: Field, subkinds: tuple[str, ...]) -> Iterator[Mention]:
    raw = source.text[field.start : field.end]
    usage = field_usage(source, field, is_whole=True)
    if len(raw) > 300 or usage is None:
        return
    mention = Mention(field.start, raw, usage.form, By.NAME, "", usage.severity, usage.type, subkinds=subkinds)
    if subkinds == AGENTS and re.fullmatch(r"\w[\w .&()-]* [\w .&()-]+", raw):
        yield mention  # Copilot's agents go by names with spaces.
    elif _NAMES.fullmatch(raw) and ("/" not in raw or (subkinds == AGENTS and "agents/" not in raw)):
        # Only where a host or an installer acts on the name is a missing one an error.
        is_binding = "handoffs" in field.keys or "menu" in field.keys or ("teams/" in source.path and field.is_item)
        is_binding |= field.keys == ("-", "agent") and not {"command", "skill"}.isdisjoint(field.group.values)
        is_binding |= field.keys == ("skills", "-") and source.suffix in MARKDOWN
        is_binding |= field.keys == ("-", "skill") or field.keys == ("workflow", "sequence", "-", "agent")
        for name in _NAME.finditer(raw):
            required = is_binding and name[0].lower() not in _NOT_COMPONENTS and name[0][0] != "_"
            yield mention._replace(start=field.start + name.start(), token=name[0], required=required)
    elif "agent-teams/" in source.path and field.key == "workflows":
        yield mention._replace(key=stem_of(raw), required=True)


def _key_mentions(field: Field) -> Iterator[Mention]:
    if field.keys[0] == "enabledPlugins" and len(field.keys) == 2:
        name, subkinds = field.value.partition("@")[0], ("plugin",)
    elif field.keys[-2:-1] in (("agents",), ("skills",)):
        name, subkinds = field.value, _ALWAYS[field.keys[-2]]
    else:
        return
    yield Mention(
        field.start, name, Form.KEY, By.NAME, "", Strength.OPTIONAL, DependencyType.CONFIGURATION, subkinds=subkinds
    )


def _data_flow(source: SourceFile) -> Iterator[Mention]:
    """A step that requires what another creates leans on that step's agent."""
    steps = [f for f in source.layout.fields if f.key in ("creates", "requires") and not f.is_key]
    makers = {f.value: f.group.values.get("agent") for f in steps if f.key == "creates"}
    for field in steps:
        if field.key == "requires" and (maker := makers.get(field.value)):
            weak = (Strength.OPTIONAL, DependencyType.DATA, Confidence.LIKELY, AGENTS)
            yield Mention(field.start, source.text[field.start : field.end], Form.DATA_FLOW, By.NAME, maker, *weak)


READER = Reader("typed-fields", _wants, _read)
