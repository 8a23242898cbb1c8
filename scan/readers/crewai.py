"""CrewAI: agents and tasks are the top-level keys of two YAML files, and their names hold within one crew."""

import re
from collections.abc import Iterator, Sequence

from ...graph.model import Confidence, NodeKind, Outcome
from ..facts import By, Component, Facts, Link, Linker, Mention, Reader, SourceFile, Tree
from ..forms import Form
from .shared import described

_CONFIG = re.compile(r"(?:\w+_)?(agent|task)s\.ya?ml")
_REQUIRED_KEYS = {"agent": ("role", "goal", "backstory"), "task": ("expected_output",)}
_KINDS = {"agent": NodeKind.AGENT, "task": NodeKind.WORKFLOW}
_IN_PYTHON = re.compile(
    r"""(?P<kind>agent|task)s_config(?:\[|\.get\()\s*["'](?P<key>[\w-]+)|self\.(?P<call>\w+)\(\)"""
    r"|@(?:agent|task)\s+def (?P<method>\w+)|@(?:listen|router)\((?P<event>\w+)\)"
)
_CONFIG_PATH = re.compile(r"""["']((?:[\w.-]+/)*\w*(?:agent|task)s\.ya?ml)["']""")


def _wants(source: SourceFile) -> bool:
    return "crewai" in source.text if source.suffix == ".py" else bool(_CONFIG.fullmatch(source.name))


def _read(source: SourceFile) -> Facts:
    config = _CONFIG.fullmatch(source.name)
    return _read_config(source, config[1]) if config else _read_python(source)


def _read_config(source: SourceFile, subkind: str) -> Facts:
    fields, facts = source.layout.fields, Facts()
    defined = {f.keys[0]: f.group for f in fields if len(f.keys) == 2 and f.keys[1] in _REQUIRED_KEYS[subkind]}
    tops = [field for field in fields if field.is_key and len(field.keys) == 1]
    for field, end in zip(tops, [*(top.start for top in tops[1:]), len(source.text)], strict=False):
        if group := defined.get(field.value):
            component = Component(
                _KINDS[subkind],
                f"crew-{subkind}",
                field.value,
                fragment=field.value,
                lines=source.layout.lines_of(
                    field.start, source.text.rfind("\n", 0, end) if end < len(source.text) else end
                ),
                searched="_" in field.value,
                facts=described(group.values.get("role") or group.values.get("description", "")),
            )
            facts.components.append(component)
    for field in fields:
        if not field.is_key and field.value and field.keys[0] in defined and field.key in ("agent", "context"):
            wanted, form = ("crew-agent", Form.FIELD) if field.key == "agent" else ("crew-task", Form.ITEM)
            facts.mentions.append(Mention(field.start, field.value, form, By.LINKER, subkinds=(wanted,)))
    return facts


def _read_python(source: SourceFile) -> Facts:
    facts, files = Facts(), tuple(_CONFIG_PATH.findall(source.text))
    for found in _IN_PYTHON.finditer(source.text):
        part = found.lastgroup or ""
        if source.text[source.text.rfind("\n", 0, found.start()) + 1 : found.start()].lstrip().startswith("#"):
            continue
        subkinds = (f"crew-{found['kind']}",) if part == "key" else ("crew-agent", "crew-task")
        mention = Mention(found.start(part), found[part], Form.CODE_NAME, By.LINKER, subkinds=subkinds, detail=files)
        facts.mentions.append(mention._replace(required=part == "key"))
    # A task may name an agent that only a decorated method defines.
    facts.shared["crew_methods"] = re.findall(r"@(?:agent|task)\s+def (\w+)", source.text)
    return facts


def _link(tree: Tree, others: Sequence[Tree]) -> Linker:
    crews: dict[str, list[tuple[str, Component]]] = {}
    for path, components in tree.components.items():
        for component in components:
            if component.subkind.startswith("crew-"):
                crews.setdefault(_crew_of(path), []).append((path, component))
    methods = {
        (_crew_of(path), name): path for path, shared in tree.shared.items() for name in shared.get("crew_methods", ())
    }

    def link(path: str, mention: Mention) -> Iterator[Link]:
        crew, is_config = _crew_of(path), not path.endswith(".py")
        while crew and crew not in crews and not is_config:
            crew = crew.rpartition("/")[0]
        members = [member for member in crews.get(crew, ()) if member[1].subkind in mention.subkinds]
        named = [(file, part) for file, part in members if part.name == mention.token]
        named = [member for member in named if member[0].endswith(mention.detail)] or named
        for file, part in named:
            is_sure = len(named) == 1
            outcome, confidence = (
                (Outcome.RESOLVED, Confidence.EXACT) if is_sure else (Outcome.AMBIGUOUS, Confidence.POSSIBLE)
            )
            yield Link(tree.id(file, part.fragment), "crew", outcome, confidence)
        if not named and is_config and (method := methods.get((crew, mention.token))):
            yield Link(tree.id(method), "crew")
        elif not named and (is_config or (mention.required and crew in crews)):
            yield Link(None, "crew", Outcome.BROKEN)

    return link


def _crew_of(path: str) -> str:
    return re.sub(r"(?:^|/)config$", "", path.rpartition("/")[0])


READER = Reader("crewai", _wants, _read, _link)
