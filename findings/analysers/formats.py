"""Reads SARIF and the JSON reports of knip, dependency-cruiser, ESLint and ruff. The shape tells which it is."""

from collections.abc import Iterator
from typing import Any, NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

import orjson

from ...graph.errors import Code, ExciseError
from ..model import Category, Severity

_LEVELS = {"error": Severity.HIGH, "warning": Severity.MEDIUM, "warn": Severity.MEDIUM}
_CATEGORIES = (
    (Category.DEAD_CODE, ("no-unused", "no-unreachable", "F401", "F841", "ARG0", "ERA0")),
    (
        Category.LEGACY,
        ("no-var", "max-nested-callbacks", "prefer-await", "no-floating-promises", "prefer-const", "UP0"),
    ),
    (Category.COMPLEXITY, ("complexity", "cognitive-complexity", "max-depth", "max-lines", "C901", "PLR09")),
)
_KNIP_PROBLEMS = {
    "unlisted": "Unlisted dependency",
    "binaries": "Unlisted binary",
    "unresolved": "Unresolved import",
    "duplicates": "Duplicate export",
}


class Issue(NamedTuple):
    rule: str
    category: Category
    severity: Severity
    message: str
    paths: list[str]  # As the tool wrote them. The first is where it is.
    line: int | None = None
    fix: str | None = None


def read_report(text: str) -> dict[str, list[Issue]]:
    """By tool. An empty list, which is what a clean ESLint or ruff run prints, names no tool."""
    try:
        report = orjson.loads(text.removeprefix("\ufeff"))
        if isinstance(report, list):
            if not report:
                return {}
            is_eslint = "messages" in report[0]
            return {"eslint": list(_eslint(report))} if is_eslint else {"ruff": list(map(_ruff, report))}
        if "runs" in report:
            tools: dict[str, list[Issue]] = {}
            for run in report["runs"]:
                name = run["tool"]["driver"]["name"].lower().replace("/", "-").replace(" ", "-")
                tools.setdefault(name, []).extend(_sarif(run))
            return tools
        if "summary" in report:
            return {"dependency-cruiser": list(_dependency_cruiser(report))}
        return {"knip": list(_knip(report))}
    except orjson.JSONDecodeError as error:
        cause = f"it is not JSON ({error})"
    except (KeyError, TypeError, AttributeError, IndexError, ValueError) as error:
        cause = f"it has another shape ({type(error).__name__}: {error})"
    message = f"This is not SARIF, nor a JSON report of knip, dependency-cruiser, ESLint or ruff: {cause}."
    raise ExciseError(Code.INVALID_INPUT, message)


def _issue(rule: str, severity: Severity, message: str, path: str, line: Any, fix: str | None = None) -> Issue:
    bare = rule.rpartition("/")[2]
    category = next((category for category, starts in _CATEGORIES if bare.startswith(starts)), Category.CODE_SMELL)
    number = None if line is None else min(max(int(line), 1), 2**31 - 1)
    return Issue(rule, category, severity, message.strip(), [path.replace("\\", "/")], number, fix and str(fix))


def _eslint(report: list[Any]) -> Iterator[Issue]:
    for file in report:
        for found in file["messages"]:
            severity = Severity.HIGH if found["severity"] == 2 else Severity.MEDIUM
            fix = "eslint --fix" if "fix" in found else next((s["desc"] for s in found.get("suggestions", ())), None)
            rule = found.get("ruleId") or "parsing"
            yield _issue(rule, severity, found["message"], file["filePath"], found.get("line"), fix)


def _ruff(found: Any) -> Issue:
    fix, line = (found.get("fix") or {}).get("message"), (found["location"] or {}).get("row")
    return _issue(found["code"] or "syntax", Severity.MEDIUM, found["message"], found["filename"], line, fix)


def _sarif(run: Any) -> Iterator[Issue]:
    rules = run["tool"]["driver"].get("rules") or []
    by_id = {rule["id"]: rule for rule in rules}
    for result in run.get("results") or ():
        is_accepted = any(s.get("status", "accepted") == "accepted" for s in result.get("suppressions") or ())
        if is_accepted or result.get("kind", "fail") != "fail" or result.get("baselineState") == "absent":
            continue
        named = result.get("ruleId") or result.get("rule", {}).get("id")
        number = result.get("ruleIndex", -1)
        rule = by_id.get(named) or (rules[number] if not named and number >= 0 else {})
        physical = next(iter(result.get("locations") or ()), {}).get("physicalLocation", {})
        artifact = physical.get("artifactLocation", {})
        if "uri" not in artifact and "index" in artifact:
            artifact = run["artifacts"][artifact["index"]]["location"]
        base = run.get("originalUriBaseIds", {}).get(artifact.get("uriBaseId"), {}).get("uri", "")
        path = unquote(urlsplit(urljoin(base, artifact.get("uri", ""))).path)
        level = result.get("level") or rule.get("defaultConfiguration", {}).get("level", "warning")
        message = result["message"]
        text = message.get("text") or rule.get("messageStrings", {}).get(message.get("id"), {}).get("text", "")
        for at, argument in enumerate(message.get("arguments", ())):
            text = text.replace(f"{{{at}}}", argument)
        fix = next((fix.get("description", {}).get("text") for fix in result.get("fixes") or ()), None)
        line, name = physical.get("region", {}).get("startLine"), named or rule.get("id", "result")
        yield _issue(name, _LEVELS.get(level, Severity.LOW), text or name, path, line, fix)


def _dependency_cruiser(report: Any) -> Iterator[Issue]:
    for found in report["summary"]["violations"]:
        rule, cycle = (
            found["rule"],
            [step if isinstance(step, str) else step["name"] for step in found.get("cycle", ())],
        )
        if rule["severity"] != "ignore":
            paths = list(dict.fromkeys([found["from"], found["to"], *cycle]))
            severity = Severity.CRITICAL if cycle else Severity.HIGH
            yield Issue(rule["name"], Category.ARCHITECTURE, severity, f"{rule['name']}: {' -> '.join(paths)}.", paths)


def _knip(report: Any) -> Iterator[Issue]:
    for path in report.get("files", ()):
        yield Issue("files", Category.DEAD_CODE, Severity.HIGH, f"Unused file {path}", [path])
    for file in report["issues"]:
        for kind, entries in file.items():
            if kind not in ("file", "owners"):
                for entry in _flattened(entries):
                    what = _KNIP_PROBLEMS.get(kind) or ("Unused file" if kind == "files" else f"Unused, in {kind}:")
                    category = Category.ARCHITECTURE if kind in _KNIP_PROBLEMS else Category.DEAD_CODE
                    issue = _issue(kind, Severity.HIGH, f"{what} {entry['name']}", file["file"], entry.get("line"))
                    yield issue._replace(category=category, fix=None if kind in _KNIP_PROBLEMS else "knip --fix")


def _flattened(entries: Any) -> Iterator[Any]:
    """Members are grouped under their enum or class, and duplicates in lists of their own."""
    if isinstance(entries, dict) and isinstance(entries.get("name"), str):
        yield entries
    elif isinstance(entries, dict | list):
        for entry in entries.values() if isinstance(entries, dict) else entries:
            yield from _flattened(entry)
