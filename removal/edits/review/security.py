"""Changes that weaken a safeguard: a deny rule, a guard hook or a permission check goes, or an allow-list widens."""

import json
import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from typing import Any

import yaml

from ....scan.secrets import mask_secrets
from ....scan.text import decode, is_binary, printable
from ..parsing import without_json_comments
from ..syntax import SCRIPT_LANGUAGES, blocks_of, language_of

_DENY = re.compile(r"deny|ask|(?:denied|disallowed|blocked|forbidden).*|(?:deny|block)[-_]?list", re.I)
_ALLOW = re.compile(r"allow|allowed.*|tools|(?:allow|white)[-_]?list|auto[-_]?approve|alwaysAllow", re.I)
# A host grants everything where one of these is missing.
_OPEN_WHEN_MISSING = re.compile(r"tools|(?:allow|white)[-_]?list|allowed(?![-_]?tools).+", re.I)
# The hook events that can refuse what the agent is about to do.
_GUARD_EVENT = re.compile(r"PreToolUse|PermissionRequest|UserPromptSubmit(?:ted)?|before[A-Z]\w+", re.I)
_CHECK_WORD = re.compile(
    r"permission|authori[sz]|authenticat|(?<![a-z])(?:auth|acl|rbac|csrf|guard)(?![a-z])|login_?required|"
    r"require_?(?:auth|role|admin|login)|(?:check|has|verify)_?(?:auth|access|role|perm|token|signature)|is_?admin",
    re.I,
)
_Leaf = tuple[tuple[str, ...], str]


def security_findings(path: str, before: bytes, after: bytes) -> list[str]:
    if is_binary(before) or is_binary(after):
        return []
    old, new = printable(decode(before).text), printable(decode(after).text)
    language = language_of(path, old)
    if language in ("python", "shell", *SCRIPT_LANGUAGES):
        findings = _lost_checks(language, old, new)
    elif path.endswith("CODEOWNERS") or not re.search(
        r"(?i)deny|denied|ask|allow|block|forbid|tools|list|approve|hook", old
    ):
        return []
    else:
        findings = _weakened_settings(Counter(_leaves(language, old)), Counter(_leaves(language, new)))
    return [mask_secrets(path, finding) for finding in dict.fromkeys(findings)]


def _weakened_settings(old: Counter[_Leaf], new: Counter[_Leaf]) -> Iterator[str]:
    remaining = {keys[:length] for keys, _ in new for length in range(1, len(keys) + 1)}
    # A guard that now runs another command is still a guard.
    fewer = Counter(keys for keys, _ in old.elements()) - Counter(keys for keys, _ in new.elements())
    for keys, value in old - new:
        event = next(filter(_GUARD_EVENT.fullmatch, keys), None)
        is_owner_left = len(keys) == 1 or keys[:-1] in remaining
        if value and _DENY.fullmatch(keys[-1]):
            yield f"The rule `{value}` is no longer in `{keys[-1]}`."
        elif event and keys[-1] in ("command", "bash", "prompt", "url") and fewer[keys]:
            yield f"The {event} hook `{value}` no longer guards anything."
        elif _OPEN_WHEN_MISSING.fullmatch(keys[-1]) and keys not in remaining and is_owner_left:
            yield f"The allow-list `{keys[-1]}` is gone, which may allow everything."
    for keys, value in new - old:
        if value and _ALLOW.fullmatch(keys[-1]) and (keys, value) not in old:
            yield f"The allow-list `{keys[-1]}` now also has `{value}`."


def _leaves(language: str, text: str) -> Iterator[_Leaf]:
    """Each value with the keys that lead to it. An empty list has the value ""; a null has none."""
    stack: list[tuple[tuple[str, ...], Any]] = [((), document) for document in _documents(language, text)]
    seen = set()
    while stack:
        keys, value = stack.pop()
        if isinstance(value, dict | list) and value:
            if id(value) not in seen:  # YAML aliases can repeat a value without end.
                seen.add(id(value))
                pairs = value.items() if isinstance(value, dict) else ((None, item) for item in value)
                stack += ((keys if key is None else (*keys, str(key)), item) for key, item in pairs)
        elif keys and value is not None:
            is_list = isinstance(value, str) and (_ALLOW.fullmatch(keys[-1]) or _DENY.fullmatch(keys[-1]))
            items = re.findall(r"[^\s,()]+(?:\([^()]*\))?", str(value)) if is_list else [str(value or "")]
            yield from ((keys, item) for item in items or [""])


def _documents(language: str, text: str) -> list[Any]:
    if language == "markdown":
        front = [text[block.start : block.end] for block in blocks_of(text) if not block.fenced]
        # One key at a time, since hosts take frontmatter that is not all YAML.
        return [
            each for part in front for key in re.split(r"(?m)^(?=[\w-]+:)", part) for each in _documents("yaml", key)
        ]
    try:
        if language == "yaml":
            return list(yaml.load_all(text, yaml.CSafeLoader))
        if language == "json":
            return [json.loads(without_json_comments(text))]
        return [tomllib.loads(text)] if language == "toml" else []
    except (ValueError, yaml.YAMLError):
        return []


def _lost_checks(language: str, old: str, new: str) -> Iterator[str]:
    """By what a line calls its work. A check that now calls a stub still fails closed, and its line is still there."""
    comment = "//" if language in SCRIPT_LANGUAGES else "#"
    old_lines, new_lines = (Counter(line.strip() for line in text.split("\n")) for text in (old, new))
    still_named = {
        word.lower()
        for line in new_lines - old_lines
        if not line.startswith(comment)
        for word in _CHECK_WORD.findall(line)
    }
    for line in old_lines - new_lines:
        is_import_of_names = re.match(r"from \S+ import |import (?![\"'])|(?:const|let|var) .*= require\(", line)
        words = {word.lower() for word in _CHECK_WORD.findall(line)}
        if (
            words - still_named
            and not line.startswith(comment)
            and not is_import_of_names
            and not re.fullmatch(r"[\w ]+,?", line)
        ):
            yield f"A permission check may be gone: `{line[:160]}`."
