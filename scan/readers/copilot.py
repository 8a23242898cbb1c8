"""GitHub Copilot's agents, chat modes, prompts and instructions."""

import re

from ...graph.model import NodeKind
from ..facts import Component, Facts, Reader, SourceFile
from .shared import as_launcher_if_one, declared, names, stem_of

_FAMILY = re.compile(r"\.(agent|chatmode|prompt|instructions)\.md$|(?:^|/)\.github/(agent)s/(?!README)[^/]+\.md$")
_KINDS = {
    "agent": NodeKind.AGENT,
    "chatmode": NodeKind.AGENT,
    "prompt": NodeKind.WORKFLOW,
    "instructions": NodeKind.FILE,
}


def _read(source: SourceFile) -> Facts:
    family = _FAMILY.search(source.path)
    if not family:
        return Facts()
    subkind = family[1] or family[2]
    component = Component(
        _KINDS[subkind],
        subkind,
        stem_of(source.name),
        names(source.layout.value("name")),
        entry_point=True,
        # Instructions are named for their subject ("python"), and nothing calls them by that name.
        searched=subkind != "instructions",
    )
    return Facts([declared(source, as_launcher_if_one(source, component))])


READER = Reader("copilot", lambda source: source.suffix == ".md", _read)
