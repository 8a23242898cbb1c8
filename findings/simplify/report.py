"""What a run of simplify found and did, as JSON and Markdown."""

import re
import shlex
from collections import Counter
from datetime import datetime
from typing import Any, NamedTuple

import orjson

from ...graph import markdown as blocks
from ..model import Category, Finding, Severity
from .fixes import Fix
from .worktree import Worktree

_MOST_FINDINGS = 200
PATCH_FILE = "simplify.patch"


class Figures(NamedTuple):
    files: int
    lines: int
    complexity: int | None  # The sum over all functions. None if not all were measured.
    cycles: int


class Report(NamedTuple):
    at: datetime
    scope: tuple[str, ...]
    fast: bool
    worktree: Worktree
    findings: list[Finding]  # Before any fix, worst first.
    fixes: list[Fix]
    before: Figures
    after: Figures
    changed: list[str]
    diff: str
    notes: list[str]

    @property
    def recommendations(self) -> list[str]:
        patch = shlex.quote(str(self.worktree.folder / PATCH_FILE))
        steps = (
            [f"Read the diff. To take it, run at the top of your checkout: git apply {patch}"] if self.changed else []
        )
        changed = set(self.changed)
        left = [f for f in self.findings if not (f.location and f.location.path in changed)]
        worst = {finding.rule: finding for finding in reversed(left)}
        counts = list(Counter(finding.rule for finding in left).items())[:5]
        return steps + [f"{rule} ({count:,}). First: {worst[rule].message} {worst[rule].fix}" for rule, count in counts]


def as_plain(report: Report) -> dict[str, Any]:
    severities, categories = (Counter(getattr(f, key) for f in report.findings) for key in ("severity", "category"))
    return {
        "at": report.at.isoformat(),
        "scope": report.scope,
        "fast": report.fast,
        "worktree": str(report.worktree.root),
        "patch": str(report.worktree.folder / PATCH_FILE),
        "bySeverity": {severity.value: severities[severity] for severity in Severity},
        "byCategory": {category.value: categories[category] for category in Category},
        "before": report.before._asdict(),
        "after": report.after._asdict(),
        "changed": report.changed,
        "linesAdded": len(re.findall(r"^\+(?!\+\+ )", report.diff, re.MULTILINE)),
        "linesRemoved": len(re.findall(r"^-(?!-- )", report.diff, re.MULTILINE)),
        "fixes": [
            {key: getattr(fix, key) for key in ("rule", "title", "status", "reason", "patch")} for fix in report.fixes
        ],
        "findings": [finding.plain() for finding in report.findings],
        "recommendations": report.recommendations,
        "notes": report.notes,
        "diff": report.diff,
    }


def as_markdown(report: Report) -> str:
    counts = Counter((finding.category, finding.severity) for finding in report.findings)
    totals = [(category, *(counts[category, severity] for severity in Severity)) for category in Category]
    figures = [
        (name, *("not measured" if value is None else value for value in values))
        for name, *values in zip(Figures._fields, report.before, report.after, strict=True)
    ]
    rows = [(f.severity, f.rule, str(f.location or ""), f.message, f.fix) for f in report.findings[:_MOST_FINDINGS]]
    parts = [
        blocks.heading(1, "Simplify"),
        blocks.paragraph(f"{report.at:%Y-%m-%d %H:%M} UTC, {', '.join(report.scope) or 'the whole repository'}."),
        blocks.paragraph(str(report.worktree.root), "Worktree"),
        blocks.bullets(report.notes),
        blocks.table(("Measure", "Before", "After"), figures),
        blocks.heading(2, "Recommendations"),
        blocks.bullets(report.recommendations or ["Nothing to do."], numbered=True),
        blocks.heading(2, "Findings"),
        blocks.table(("Category", *(severity.title() for severity in Severity)), totals),
        blocks.table(("Severity", "Rule", "Where", "What", "Fix"), rows, len(report.findings)),
        blocks.heading(2, "Fixes") if report.fixes else "",
    ]
    for fix in report.fixes:
        parts += [blocks.heading(3, fix.title), blocks.paragraph(fix.reason, f"{fix.status.capitalize()}.")]
        parts.append(_fenced(fix.patch))
    parts += [blocks.heading(2, "Diff"), _fenced(report.diff) or "Nothing was changed."]
    return "\n\n".join(filter(None, parts)) + "\n"


def _fenced(patch: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", patch))])
    return patch and f"{fence}diff\n{patch}{fence}"


def write_report(report: Report, patch: bytes) -> None:
    folder = report.worktree.folder
    (folder / PATCH_FILE).write_bytes(patch)
    (folder / "report.json").write_bytes(orjson.dumps(as_plain(report), option=orjson.OPT_INDENT_2))
    (folder / "report.md").write_text(as_markdown(report), "utf-8")
