"""Whether a file parses. Data is checked by other parsers than those that the edits are worked out with."""

import ast
import csv
import io
import json
import re
import tomllib
import warnings
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any
from xml.parsers import expat

import yaml

from ...scan.text import decode, is_binary, printable
from .syntax import SCRIPT_LANGUAGES, blocks_of, descendants, language_of, parse

_Check = Callable[[str], str | None]
# A part of a file that has a syntax: what to call it, its checks from strict to lenient, and its text.
_Part = tuple[str, tuple[_Check, ...], str]

_JSON_EXTRAS = re.compile(r'("(?:[^"\\\n]|\\.)*")|//[^\n]*|/\*.*?\*/', re.S)
_TRAILING_COMMA = re.compile(r'("(?:[^"\\\n]|\\.)*")|,(?=\s*[\]}])')


def parse_problem(path: str, data: bytes) -> str | None:
    """Why the file, or a block of data in it, does not parse; None when it does, or when it has no syntax."""
    return new_parse_problem(path, None, data)


def new_parse_problem(path: str, before: bytes | None, after: bytes) -> str | None:
    """A problem that a change brought in. What did not parse before neither counts nor hides a new one."""
    if is_binary(after):
        return None
    try:
        return new_problem(path, None if before is None else decode(before).text, decode(after).text)
    except UnicodeDecodeError as error:
        return f"it is not the {error.encoding} that its byte-order mark says"


def new_problem(path: str, before: str | None, after: str) -> str | None:
    old, new = Counter(() if before is None else _parts(path, before)), Counter(_parts(path, after))
    problems = _problems(new - old)
    excused = _problems(old - new) if problems else {}
    for key, found in problems.items():
        if len(found) > len(excused.get(key, ())):
            return f"{key[0]}{found[-1]}"
    return None


def _problems(parts: Counter[_Part]) -> dict[tuple[str, _Check], list[str]]:
    problems: dict[tuple[str, _Check], list[str]] = {}
    for label, checks, text in parts.elements():
        for check in checks:
            try:
                problem = check(printable(text))
            except (SyntaxError, ValueError, RecursionError, yaml.YAMLError, expat.ExpatError, csv.Error) as error:
                problem = _describe(error)
            if not problem:
                break
            problems.setdefault((label, check), []).append(problem)
    return problems


def _describe(error: Exception) -> str:
    if isinstance(error, yaml.MarkedYAMLError) and error.problem_mark:
        return f"{error.problem}: line {error.problem_mark.line + 1}"
    return str(error)


def _parts(path: str, text: str) -> Iterator[_Part]:
    language = language_of(path, text)
    if language == "markdown":
        for block in blocks_of(text):
            label = f"a fenced {block.language} block: " if block.fenced else "the frontmatter: "
            if block.language in _DATA_CHECKS:
                yield label, _DATA_CHECKS[block.language], text[block.start : block.end]
        return
    checks = _DATA_CHECKS.get(language) or _FILE_CHECKS.get(language, ())
    if re.search(r"\.json[c5]$|(^|/)([jt]sconfig[^/]*|\.vscode/[^/]*|\.?devcontainer)\.json$", path):
        checks = (_check_commented_json,)
    yield "", checks, text


def _check_yaml(text: str) -> str | None:
    """Walks events, not a composed document: that is iterative, takes any tag, and sees repeated keys."""
    anchors: set[str] = set()
    open_nodes: list[list[str | None] | None] = []  # For each open mapping its keys and values in turn.
    for event in yaml.parse(text, yaml.CSafeLoader):
        if isinstance(event, yaml.CollectionEndEvent):
            keys = [key for key in (open_nodes.pop() or ())[::2] if key not in (None, "<<")]
            if len(keys) != len(set(keys)):
                return f"the key {Counter(keys).most_common(1)[0][0]!r} is repeated"
        elif isinstance(event, yaml.NodeEvent):
            if isinstance(event, yaml.AliasEvent) and event.anchor not in anchors:
                return f"the alias {event.anchor!r} has no anchor"
            anchors.add(event.anchor or "")
            if open_nodes and open_nodes[-1] is not None:
                open_nodes[-1].append(getattr(event, "value", None))
            if isinstance(event, yaml.CollectionStartEvent):
                open_nodes.append([] if isinstance(event, yaml.MappingStartEvent) else None)
    return None


def _unique_keys(pairs: list[tuple[str, Any]]) -> None:
    if len(dict(pairs)) == len(pairs):
        return
    keys = Counter(key for key, _ in pairs if key != "//")  # package.json repeats this key for comments.
    if keys and max(keys.values()) > 1:
        raise ValueError(f"the key {keys.most_common(1)[0][0]!r} is repeated")


def _check_json(text: str) -> None:
    json.loads(text, object_pairs_hook=_unique_keys)


def without_json_comments(text: str) -> str:
    return _TRAILING_COMMA.sub(r"\1", _JSON_EXTRAS.sub(r"\1", text))


def _check_commented_json(text: str) -> None:
    _check_json(without_json_comments(text))


def _check_toml(text: str) -> None:
    tomllib.loads(text)


def _check_xml(text: str) -> None:
    """Prompts often have several top-level elements, so they get a root."""
    has_prolog = re.match(r"\s*<(\?xml|!DOCTYPE)", text)
    expat.ParserCreate().Parse(text.lstrip() if has_prolog else f"<root>{text}</root>", True)


def delimiter_of(text: str) -> str:
    """The one on most of the first lines, so that a title above the header does not mislead."""
    lines = re.sub(r'"[^"]*"', "", text[:20_000]).split("\n")[:20]
    return max(",\t;", key=lambda mark: (sum(mark in line for line in lines), "".join(lines[:3]).count(mark)))


def _check_csv(text: str) -> str | None:
    rows = [row for row in csv.reader(io.StringIO(text, newline=""), delimiter=delimiter_of(text), strict=True) if row]
    long_rows = (number for number, row in enumerate(rows, 1) if any(row[len(rows[0]) :]))
    return next((f"record {number} has more fields than the header" for number in long_rows), None)


def _check_python(text: str) -> None:
    with warnings.catch_warnings(action="ignore"):
        ast.parse(text)


def _tree_check(language: str) -> _Check:
    def check(text: str) -> str | None:
        root = parse(language, text)
        if not root.has_error:
            return None
        innermost = [node for node in descendants(root) if node.has_error][-1]
        return f"invalid syntax: line {text.count(chr(10), 0, innermost.start_byte) + 1}"

    return check


# A second, more lenient check still guards a file that the first never took: JSON with comments, or newer Python.
_DATA_CHECKS: dict[str, tuple[_Check, ...]] = {
    "yaml": (_check_yaml,),
    "json": (_check_json, _check_commented_json),
    "toml": (_check_toml,),
    "xml": (_check_xml,),
}
_FILE_CHECKS: dict[str, tuple[_Check, ...]] = {
    "csv": (_check_csv,),
    "python": (_check_python, _tree_check("python")),
    **{language: (_tree_check(language),) for language in ("shell", *SCRIPT_LANGUAGES)},
}
