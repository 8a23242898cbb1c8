"""Calls by name that say what they call, in any text: subagent dispatch, skill calls, MCP tools, install lines."""

import re
from typing import NamedTuple

from ...graph.model import Strength
from ..facts import By, Facts, Mention, Reader, SourceFile
from ..forms import Form
from .typed_fields import AGENTS, CALLABLE

_NAME = r"(\w[\w-]*+(?:::?[\w-]++)*+)(?![{<$*.]\w)"
_BUILT_IN = {"general-purpose", "explore", "plan", "bash", "statusline-setup", "claude-code-guide", "general", "fork"}
_PLACEHOLDER = re.compile(r"(?:^|[:_-])(?:my|your|name|type|example|foo|string|str|x+|some)(?:$|[:_-])|[:-]$", re.I)


class _Call(NamedTuple):
    hint: str  # A quick test for whether the pattern is worth running.
    pattern: str
    form: Form
    subkinds: tuple[str, ...]
    severity: Strength = Strength.CRITICAL
    required: bool = False


_CALLS = (
    _Call("subagent_type", rf"""subagent_type["'`]?\s*[:=]\s*\\?["'`]?{_NAME}""", Form.DISPATCH, AGENTS, required=True),
    _Call("Task", rf"Task {_NAME}\(", Form.DISPATCH, AGENTS),
    _Call("Task", rf"""Task(?: tool \(|\(\s*["']?){_NAME}["']?[),]""", Form.DISPATCH, AGENTS),
    _Call("Skill(", rf"""Skill\(\s*(?:\w+\s*[=:]\s*)?["']?/?{_NAME}""", Form.DISPATCH, CALLABLE),
    _Call("skill:", rf"""skill:(?<=["'`]skill:) ?{_NAME}""", Form.DISPATCH, CALLABLE),
    _Call("mcp__", r"mcp__([A-Za-z0-9-]+(?:_[A-Za-z0-9-]+)*)", Form.MCP_TOOL, ("mcp-server",), Strength.IMPORTANT),
    _Call("plugin ", rf"plugin (?:install|add|enable|update) {_NAME}", Form.INSTALL, ("plugin",), Strength.OPTIONAL),
    _Call("--agent", rf"""--agent[ =]["']?{_NAME}""", Form.INSTALL, AGENTS, Strength.IMPORTANT),
)


def _read(source: SourceFile) -> Facts:
    facts = Facts()
    for call in _CALLS:
        for found in re.finditer(call.pattern, source.text) if call.hint in source.text else ():
            name = found[1]
            required = call.required and source.is_prose and name.lower() not in _BUILT_IN
            mention = Mention(
                found.start(1),
                name,
                call.form,
                By.NAME,
                # A plugin's server is called "plugin_PLUGIN_SERVER" in tool names.
                key=name.rpartition("_")[2] if call.form is Form.MCP_TOOL and name.startswith("plugin_") else "",
                severity=call.severity,
                subkinds=call.subkinds,
                required=required and not _PLACEHOLDER.search(name),
            )
            facts.mentions.append(mention)
    return facts


READER = Reader("prompts", lambda source: source.suffix != ".po", _read)
