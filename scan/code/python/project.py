"""pyproject.toml: a package, what it needs, where its modules lie, and the modules that it exposes."""

import re
import tomllib
from collections.abc import Iterator
from typing import Any

from ....graph.model import Confidence, NodeKind, Strength
from ...facts import By, Component, Facts, Mention, SourceFile
from ...forms import Form
from ..declared import canonical
from ..folders import join
from ..syntax import string_offset, strings_in, unreadable_manifest
from .dotted import dotted_mention, settings_mentions

_NAME = re.compile(r"[A-Za-z0-9][\w.-]*")


def _at(table: Any, *keys: str) -> Any:
    for key in keys:
        table = table.get(key) if isinstance(table, dict) else None
    return table


def read_pyproject(file: SourceFile) -> Facts:
    try:
        document = tomllib.loads(file.text)
    except ValueError as error:
        return unreadable_manifest(file, error)
    project = _at(document, "project") or _at(document, "tool", "poetry")
    name, description = _at(project, "name"), _at(project, "description")
    declared = list(_declarations(file, document))
    mentions = {mention.start: mention for mention in (*settings_mentions(file), *_exposed(file, project), *declared)}
    layout = {
        "name": canonical(name) if isinstance(name, str) else "",
        "roots": [join(file.folder, root) for root in _roots(document)],
        "prefixes": {prefix: join(file.folder, folder) for prefix, folder in _package_dirs(document).items() if prefix},
        "needs": sorted({mention.key for mention in declared}),
    }
    facts = Facts(mentions=list(mentions.values()), shared={"python_project": layout})
    if isinstance(name, str) and name.strip():
        about = {"description": description} if isinstance(description, str) and description else {}
        facts.components.append(
            Component(
                NodeKind.CAPSULE, "package", name, folder=file.folder, entry_point=True, searched=False, facts=about
            )
        )
    return facts


def _package_dirs(document: dict[str, Any]) -> dict[str, str]:
    table = _at(document, "tool", "setuptools", "package-dir")
    return {key: value for key, value in table.items() if isinstance(value, str)} if isinstance(table, dict) else {}


def _roots(document: dict[str, Any]) -> list[str]:
    tool = _at(document, "tool")
    poetry = _at(tool, "poetry", "packages")
    return strings_in(
        [
            _package_dirs(document).get(""),
            _at(tool, "setuptools", "packages", "find", "where"),
            [_at(entry, "from") for entry in poetry] if isinstance(poetry, list) else [],
            [join(path, "..") for path in strings_in(_at(tool, "hatch", "build", "targets", "wheel", "packages"))],
            _at(tool, "pdm", "build", "package-dir"),
            _at(tool, "maturin", "python-source"),
            _at(tool, "uv", "build-backend", "module-root"),
            _at(tool, "pytest", "ini_options", "pythonpath"),
            _at(tool, "pytest", "pythonpath"),
            ["src", "."],
        ]
    )


def _exposed(file: SourceFile, project: Any) -> Iterator[Mention]:
    start = 0
    for target in strings_in([_at(project, key) for key in ("scripts", "gui-scripts", "entry-points", "plugins")]):
        if (module := re.match(r"\w[\w.]*(?=:|$)", target)) and (start := string_offset(file, target, start or 0)):
            yield dotted_mention(start, module[0], Form.FIELD, Confidence.EXACT, "import")


def _declarations(file: SourceFile, document: dict[str, Any]) -> Iterator[Mention]:
    requirements = {
        "dependencies": (_at(document, "project", "dependencies"), Strength.CRITICAL),
        "optional-dependencies": (_at(document, "project", "optional-dependencies"), Strength.OPTIONAL),
        "dependency-groups": (_at(document, "dependency-groups"), Strength.DEVELOPMENTAL),
        "dev-dependencies": (_at(document, "tool", "uv", "dev-dependencies"), Strength.DEVELOPMENTAL),
    }
    for section, (listed, severity) in requirements.items():
        heading = re.search(rf"^(?:\[[\w.]*)?{section}\b", file.text, re.MULTILINE)
        cursor = heading.end() if heading else 0
        groups = listed.values() if isinstance(listed, dict) else [listed]
        for requirement in (item for group in groups if isinstance(group, list) for item in group):
            if not isinstance(requirement, str) or not (name := _NAME.match(requirement)):
                continue
            # A marker may hold escaped quotes, so only the part before it is sure to be written as it reads.
            written = re.compile(f"""["']({re.escape(name[0])})(?![\\w.-])""")
            start = string_offset(file, requirement, cursor) or (
                (found := written.search(file.text, cursor)) and found.start(1)
            )
            if start:
                cursor = start
                yield _declaration(document, start, name[0], section, severity)
    yield from _poetry_declarations(file, document)


def _poetry_declarations(file: SourceFile, document: dict[str, Any]) -> Iterator[Mention]:
    for table in re.finditer(
        r"^\[tool\.poetry\.((?:group\.[\w-]+\.|dev-)?dependencies)\](.*?)(?=^\[|\Z)", file.text, re.M | re.S
    ):
        severity = Strength.CRITICAL if table[1] == "dependencies" else Strength.DEVELOPMENTAL
        names = _at(document, "tool", "poetry", *table[1].split(".")) or {}
        for key in re.finditer(r"""^[ \t]*["']?([\w.-]+)["']?\s*=""", table[2], re.MULTILINE):
            if key[1] in names and key[1] != "python":
                optional = _at(names, key[1], "optional") is True
                yield _declaration(
                    document,
                    table.start(2) + key.start(1),
                    key[1],
                    table[1],
                    Strength.OPTIONAL if optional else severity,
                )


def _declaration(document: dict[str, Any], start: int, name: str, section: str, severity: Strength) -> Mention:
    named = "named" if _at(document, "tool", name.lower()) is not None else ""
    source = _at(document, "tool", "uv", "sources", name)
    local = "local" if _at(source, "workspace") is True else ""
    return Mention(
        start, name, Form.PACKAGE, By.LINKER, canonical(name), severity, detail=("declared", section, named, local)
    )
