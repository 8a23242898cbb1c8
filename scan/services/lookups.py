"""Capsules that code looks up by name, and capsules that configuration turns on or points at."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...graph.model import Confidence, DependencyType, Strength
from ..facts import By, Facts, Mention, Reader, SourceFile
from ..forms import Form
from .capsules import MANIFESTS, name_linker, name_mention
from .shared import is_commented

# A missing capsule is an error only in a call that can mean nothing else.
_SURE_CALLS = tuple(verb + noun for verb in ("get", "load", "require", "use") for noun in ("Capsule", "_capsule"))
_OTHER_CALLS = ("GetCapsule", "capsules", "capsules.get")
_PLACEHOLDER = re.compile(r"[$#]?\{[^}]*\}|%s")
_HOST = re.compile(r"://(?:[^\s/@]{1,100}@)?([A-Za-z][\w-]*)(?=[:/\s\"'`]|$|\.(?:[\w-]+\.)?(?:svc|internal|local)\b)")
_SETTINGS = (".yaml", ".yml", ".json", ".toml")
_PLAIN_SETTINGS = (".env", ".ini", ".conf", ".properties", ".tf")


@lru_cache(maxsize=256)
def _call_pattern(call: str) -> re.Pattern[str]:
    name = re.escape(call)
    return re.compile(
        rf"""{name}(?<!\w{name})(?:<[^(\n]{{1,80}}>)?[(\[]\s*(?:\w+\s*=\s*)?f?(["'`])([^"'`\n]{{1,200}})\1(\s*\+)?"""
    )


def _wants(file: SourceFile) -> bool:
    return not file.is_prose and file.name not in MANIFESTS


def _read(file: SourceFile) -> Facts:
    is_setting = file.suffix in (*_SETTINGS, *_PLAIN_SETTINGS) or file.name.startswith(".env")
    mentions = [*_hosts(file, is_setting), *(_settings(file) if is_setting else _calls(file))]
    return Facts(mentions=[mention for mention in mentions if not is_commented(file, mention.start)])


def _calls(file: SourceFile) -> Iterator[Mention]:
    built_in = (*_SURE_CALLS, *_OTHER_CALLS) if "apsule" in file.text else ()
    for call in dict.fromkeys((*built_in, *file.config.lookups)):
        for found in _call_pattern(call).finditer(file.text):
            mention = Mention(found.start(2), found[2], Form.LOOKUP, By.LINKER, type=DependencyType.RUNTIME)
            pattern = _PLACEHOLDER.sub("*", found[2]) + ("*" if found[3] else "")
            if "*" in pattern:
                yield mention._replace(form=Form.COMPUTED, key=pattern, confidence=Confidence.POSSIBLE)
            else:
                yield mention._replace(required=call in _SURE_CALLS)


def _hosts(file: SourceFile, is_setting: bool) -> Iterator[Mention]:
    """`http://tax:8080`: inside a cluster, a service goes by its name."""
    form, type_ = (Form.FIELD, DependencyType.CONFIGURATION) if is_setting else (Form.CODE_NAME, DependencyType.RUNTIME)
    for found in _HOST.finditer(file.text):
        if found[1] != "localhost":
            kind = Strength.IMPORTANT, type_, Confidence.LIKELY, ("capsule",)
            yield Mention(found.start(1), found[1], form, By.LINKER, "", *kind)


def _settings(file: SourceFile) -> Iterator[Mention]:
    for field in file.layout.fields if "capsule" in file.text and file.suffix in _SETTINGS else ():
        keys = field.keys
        if field.is_key:
            form = Form.KEY if keys[-2:-1] == ("capsules",) else None
        elif keys[-2:] == ("capsules", "-"):
            form = Form.ITEM
        elif keys[-3:-1] == ("capsules", "-") and keys[-1] in ("name", "id"):
            form = Form.ENTRY
        else:
            form = Form.FIELD if keys[-1] in ("capsule", "capsule_id", "capsuleId") else None
        if form:
            # A list of capsules is a registry; a setting that picks one loses its meaning without it.
            severity = Strength.IMPORTANT if form is Form.FIELD else Strength.OPTIONAL
            mention = name_mention(file, field.start, field.end, form)
            yield mention._replace(
                severity=severity, type=DependencyType.CONFIGURATION, subkinds=("capsule", "CAPSULE")
            )


READER = Reader("lookups", _wants, _read, name_linker)
