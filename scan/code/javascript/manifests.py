"""package.json and tsconfig.json."""

import json
import re
from collections.abc import Iterator
from typing import Any

from ....graph.model import Confidence, DependencyType, NodeKind, Strength
from ...facts import By, Component, Facts, Mention, SourceFile
from ...forms import Form
from ..syntax import string_offset, strings_in, unreadable_manifest

_SECTIONS = {
    "dependencies": Strength.CRITICAL,
    "peerDependencies": Strength.CRITICAL,
    "optionalDependencies": Strength.IMPORTANT,
    "devDependencies": Strength.DEVELOPMENTAL,
}
ENTRY_FIELDS = ("source", "main", "module", "types", "typings")
_COMMENT_OR_STRING = re.compile(r'("(?:[^"\\]|\\.)*+")|//[^\n]*|/\*.*?\*/', re.DOTALL)
_LAST_COMMA_OR_STRING = re.compile(r'("(?:[^"\\]|\\.)*+")|,(?=\s*[}\]])')
_RUN = re.compile(r'\b(?:node|nodemon|tsx|ts-node|bun) +(?:--?[\w=-]+ +)*((?:\./)?\w[\w/-]*)(?=[ "])')
# Packages whose command has another name.
_COMMANDS = {"typescript": "tsc", "npm-run-all": "run-s", "@changesets/cli": "changeset"}


def _object(holder: dict[str, Any], key: str) -> dict[str, Any]:
    return value if isinstance(value := holder.get(key), dict) else {}


def _key_offset(file: SourceFile, key: str, after: int = 0) -> int | None:
    """Of several keys with this name, the least indented one."""
    found = list(re.compile(f'([ \t]*)"({re.escape(key)})"\\s*:').finditer(file.text, after))
    return (found[0] if after else min(found, key=lambda each: len(each[1]))).start(2) if found else None


def read_package(file: SourceFile) -> Facts:
    try:
        manifest = json.loads(file.text)
    except ValueError as error:
        return unreadable_manifest(file, error)
    name, description = manifest.get("name"), manifest.get("description")
    package = {key: manifest[key] for key in ("name", "exports", "imports", *ENTRY_FIELDS) if key in manifest}
    facts = Facts(
        mentions=[*_entries(file, manifest), *_scripts(file), *_declarations(file, manifest)],
        shared={"npm_package": package},
    )
    if isinstance(name, str) and name.strip():
        about = {"description": description} if isinstance(description, str) and description else {}
        facts.components.append(
            Component(
                NodeKind.CAPSULE, "package", name, folder=file.folder, entry_point=True, searched=False, facts=about
            )
        )
    return facts


def _entries(file: SourceFile, manifest: dict[str, Any]) -> Iterator[Mention]:
    """The files that the package offers. Losing one of many exports leaves the rest working."""
    for field in (*ENTRY_FIELDS, "browser", "bin", "exports"):
        cursor = _key_offset(file, field) or 0
        value = manifest.get(field)
        main = strings_in(value.get(".", value) if isinstance(value, dict) and field == "exports" else value)
        subpaths = isinstance(value, dict) and "." not in value and any(key.startswith(".") for key in value)
        for target in strings_in(value):
            if (start := string_offset(file, target, cursor, value_only=True)) is None or not target:
                continue
            cursor = start + len(target)
            severity = Strength.CRITICAL if target in main and not subpaths else Strength.IMPORTANT
            if ".d." in target or field.startswith("typ"):
                severity = Strength.DEVELOPMENTAL
            if "*" in target:
                yield Mention(
                    start,
                    target,
                    Form.GLOB,
                    By.LINKER,
                    target,
                    severity,
                    confidence=Confidence.POSSIBLE,
                    detail=("entry",),
                )
            else:
                yield Mention(start, target, Form.FIELD, By.LINKER, target, severity, detail=("entry",))


def _scripts(file: SourceFile) -> Iterator[Mention]:
    """`node scripts/seed` leaves out the extension, so the search for paths cannot see it."""
    for found in _RUN.finditer(file.text):
        yield Mention(found.start(1), found[1], Form.SHELL, By.LINKER, f"./{found[1]}", detail=("run",))


def _declarations(file: SourceFile, manifest: dict[str, Any]) -> Iterator[Mention]:
    rest = json.dumps({key: value for key, value in manifest.items() if key not in _SECTIONS and key != "exports"})
    words = set(re.findall(r"[\w@/.-]+", rest))
    for section, severity in _SECTIONS.items():
        cursor = _key_offset(file, section) or 0
        for name, version in _object(manifest, section).items():
            if (start := _key_offset(file, name, cursor)) is None:
                continue
            named = {name, _COMMANDS.get(name), name.partition("/")[0][1:], name.rpartition("/")[2]} & words
            optional = _object(_object(manifest, "peerDependenciesMeta"), name).get("optional") and section.startswith(
                "peer"
            )
            detail = ("declared", section, "named" if named else "", str(version))
            yield Mention(
                start, name, Form.PACKAGE, By.LINKER, name, Strength.OPTIONAL if optional else severity, detail=detail
            )


def read_tsconfig(file: SourceFile) -> Facts:
    plain = _LAST_COMMA_OR_STRING.sub(r"\1", _COMMENT_OR_STRING.sub(r"\1", file.text))
    config = json.loads(plain.strip() or "{}")
    options = _object(config, "compilerOptions")
    settings: dict[str, Any] = {
        key: options[key] for key in ("baseUrl", "outDir", "rootDir") if isinstance(options.get(key), str)
    }
    if "paths" in options:
        settings["paths"] = {alias: strings_in(targets) for alias, targets in _object(options, "paths").items()}
    settings["extends"] = strings_in(config.get("extends"))
    mentions = [
        Mention(start, base, Form.FIELD, By.LINKER, base, type=DependencyType.CONFIGURATION, detail=("import",))
        for base in settings["extends"]
        if (start := string_offset(file, base))
    ]
    component = Component(NodeKind.FILE, "config", file.name, entry_point=True, searched=False)
    return Facts([component], mentions, {"tsconfig": settings})
