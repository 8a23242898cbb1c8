"""What several readers need."""

import re

from ...graph.facts import NodeFacts
from ...graph.model import Json, Stage
from ..facts import Component, SourceFile
from ..secrets import mask_secrets

_PLAIN_NAME = re.compile(r"\w[\w .:&/+#'()-]{0,79}")
_LOADS = re.compile(r"(?:\b(?:load|read|follow|execute)\b.*?|@\S*?)([\w./-]+\.(?:md|yaml|xml))\b", re.IGNORECASE)


def stem_of(name: str) -> str:
    """A file's name without its extension, and without a second one that only tells its kind."""
    return re.sub(r"(?<=.)(?:\.(?:agent|prompt|instructions|chatmode))?\.\w+$", "", name)


def last_part(path: str) -> str:
    return path.rpartition("/")[2]


def names(*candidates: str) -> tuple[str, ...]:
    """Those that can be names, once each. Templates hold placeholders where a name would be."""
    return tuple(dict.fromkeys(name for name in candidates if _PLAIN_NAME.fullmatch(name)))


def described(description: str) -> Json:
    sentence = mask_secrets("", " ".join(description[:600].split())[:300])
    return NodeFacts(description=sentence).stored() if sentence else {}


def declared(source: SourceFile, component: Component) -> Component:
    """With what the file's own top-level keys, or those under `metadata`, say of it."""

    def value(key: str) -> str:
        return source.layout.value(key) or source.layout.value("metadata", key)

    return component._replace(
        aliases=tuple(alias for alias in component.aliases if alias != component.name),
        facts=component.facts or described(value("description")),
        owner=value("owner") or None,
        stage=Stage.__members__.get(value("stage").upper()),
        core=value("core").lower() == "true",
    )


def as_launcher_if_one(source: SourceFile, component: Component) -> Component:
    """A launcher is a tiny host file that only says to load a file of its own name."""
    body = source.text[source.layout.frontmatter[1] if source.layout.frontmatter else 0 :]
    if len(body) > 1200 or re.search(r"^## ", body, re.MULTILINE):
        return component
    for path in _LOADS.findall(body):
        for part in path.split("/")[-2:] if "/" in path else ():
            if f"-{stem_of(source.name)}".endswith(f"-{stem_of(part)}"):
                return component._replace(subkind="launcher")
    return component
