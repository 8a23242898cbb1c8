"""GitHub Actions: workflows and local actions."""

from ...graph.model import NodeKind
from ..facts import By, Component, Facts, Mention, Reader, SourceFile
from ..forms import Form
from .shared import last_part, names, stem_of


def _is_action(source: SourceFile) -> bool:
    return source.name in ("action.yml", "action.yaml")


def _wants(source: SourceFile) -> bool:
    return _is_action(source) or (source.suffix in (".yml", ".yaml") and source.folder.endswith(".github/workflows"))


def _read(source: SourceFile) -> Facts:
    # A CI name such as "test" or "Release" is only ever used in a trigger, so it is not searched for.
    title = source.layout.value("name")
    if _is_action(source):
        name, folder = last_part(source.folder) or "action", source.folder or None
        component = Component(NodeKind.WORKFLOW, "action", name, names(title), folder=folder, entry_point=not folder)
    else:
        aliases = (title,) if title else ()
        component = Component(NodeKind.WORKFLOW, "ci-workflow", stem_of(source.name), aliases, entry_point=True)
    facts = Facts([component._replace(searched=False)])
    for field in source.layout.fields:
        if field.is_key:
            continue
        if field.key == "uses" and field.value.startswith("./"):
            key = f"{{repository}}/{field.value[2:]}"
            facts.mentions.append(Mention(field.start, field.value, Form.STEP, By.PATH, key, required=True))
        elif field.keys[:3] == ("on", "workflow_run", "workflows") and "*" not in field.value:
            trigger = Mention(field.start, field.value, Form.TRIGGER, By.NAME, subkinds=("ci-workflow",), required=True)
            facts.mentions.append(trigger)
    return facts


READER = Reader("actions", _wants, _read)
