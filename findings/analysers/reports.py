"""Keeps each tool's latest report, and turns it into findings."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Node, Record, Rows
from ...graph.workspace import Workspace
from ...scan.secrets import mask_secrets
from ..model import Category, Finding, Location, Severity
from ..options import FindingsOptions
from ..survey import REPORTS, StoredSurvey, Survey
from .formats import Issue, read_report


class Imported(NamedTuple):
    revision: int
    tools: list[str]
    placed: int
    unknown_paths: list[str]


def _node_at(survey: Survey, repository: str, written: str) -> Node | None:
    """An absolute path may be from another machine, so its longest ending that names a file wins."""
    parts = written.removeprefix("./").split("/")
    is_absolute = not parts[0] or parts[0].endswith(":")
    endings = ("/".join(parts[start:]) for start in range(len(parts) if is_absolute else 1))
    if written.startswith(root := f"{survey.roots[repository].as_posix()}/"):
        endings = iter([written.removeprefix(root)])
    return next((node for ending in endings if (node := survey.files.get((repository, ending)))), None)


def placed_reports(survey: Survey, repository: str, tools: Mapping[str, list[Issue]]) -> tuple[list[Record], list[str]]:
    """A record for each tool, and the paths that name no scanned file."""
    records, unknown = [], set()
    for tool, issues in tools.items():
        rows = []
        for issue in issues:
            own, *others = (_node_at(survey, repository, path) for path in issue.paths)
            if own is None:
                unknown.add(issue.paths[0])
                continue
            paths = [node.path for node in (own, *others) if node]
            message = mask_secrets(own.path or "", issue.message)
            rows.append(issue._replace(paths=paths, message=message)._asdict() | {"digest": own.digest})
        records.append(
            Record(REPORTS, f"{repository}:{tool}", {"repository": repository, "tool": tool, "issues": rows})
        )
    return records, sorted(unknown)


def import_report(
    workspace: Workspace, options: FindingsOptions, text: str, repository: str | None, tool: str | None, actor: str
) -> Imported:
    """Replaces what the same tool reported before."""
    tools = read_report(text)
    if not tools and not tool:
        raise ExciseError(Code.INVALID_INPUT, "The report is empty, so it does not tell its tool. Name the tool.")
    if tool:
        tools = {tool.replace("/", "-"): [issue for issues in tools.values() for issue in issues]}

    def attempt(revision: int) -> Imported:
        survey = StoredSurvey(workspace, workspace.view(), options)
        name = repository or (next(iter(survey.roots)) if len(survey.roots) == 1 else "")
        if name not in survey.roots:
            known = ", ".join(survey.roots) or "none, so scan one first"
            raise ExciseError(Code.INVALID_INPUT, f"Name the report's repository. This workspace has: {known}.")
        records, unknown = placed_reports(survey, name, tools)
        placed = sum(len(record.value["issues"]) for record in records)
        if not placed and any(unknown):
            message = (
                f"None of the report's paths, such as {unknown[-1]}, is a file of {name}. Run the tool at its root."
            )
            raise ExciseError(Code.INVALID_INPUT, message)
        change = Change(put=Rows(records=records))
        event = workspace.commit(change, revision, kind="analyser-report", actor=actor, details={"tools": list(tools)})
        return Imported(event.revision, list(tools), placed, unknown)

    return workspace.write(attempt)


def reported_findings(survey: Survey) -> Iterator[Finding]:
    for report in survey.reports():
        repository, tool, seen = report["repository"], report["tool"], Counter()
        for issue in report["issues"]:
            own, *others = (survey.files.get((repository, path)) for path in issue["paths"])
            if own is None:
                continue
            seen[key := (own.id, issue["rule"], issue["message"])] += 1
            aged = "" if own.digest == issue["digest"] else " The file has changed since."
            yield Finding(
                f"{tool}/{issue['rule']}",
                Severity(issue["severity"]),
                issue["message"],
                tuple(node.id for node in (own, *others) if node),
                Location(repository, issue["paths"][0], issue["line"]),
                (f"Reported by {tool}.{aged}",),
                issue["fix"] or f"See {issue['rule']} in the documentation of {tool}.",
                f"{issue['message']} {seen[key]}",
                Category(issue["category"]),
            )
