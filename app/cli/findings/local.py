"""The commands that work on a git checkout: check and simplify."""

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from ....graph.errors import Code, ExciseError
from ....graph.model import RiskLevel
from ...locate import find_root
from ..commands import command
from ..session import Session, printable

if TYPE_CHECKING:
    from ....findings.check.gate import Verdict

app = typer.Typer()

Paths = Annotated[list[str] | None, typer.Argument(help="Only these files or folders, from the repository's root.")]


class Format(StrEnum):
    TERMINAL = "terminal"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"
    MARKDOWN = "markdown"


@command(app)
def check(
    session: Session,
    path: Annotated[Path | None, typer.Argument(exists=True, file_okay=False, help="The repository's root.")] = None,
    base: Annotated[str | None, typer.Option(help="Fail only on what is new since this revision.")] = None,
    max_risk: Annotated[
        RiskLevel | None, typer.Option(case_sensitive=False, help="Of deletions. Needs --base.")
    ] = None,
    format_: Annotated[Format, typer.Option("--format", case_sensitive=False)] = Format.TERMINAL,
    sarif: Annotated[Path | None, typer.Option(help="Also write SARIF to this file.")] = None,
    markdown: Annotated[Path | None, typer.Option(help="Also write a comment to this file.")] = None,
    write_baseline: Annotated[bool, typer.Option("--write-baseline", help="Accept all present findings.")] = False,
) -> None:
    """Fail on broken references, uses of what is deprecated, and violations of excise.toml's rules."""
    from ....findings.check import baseline, gate, outputs
    from ....removal.disk.git import git_or_none

    if (max_risk and base is None) or (write_baseline and base is not None):
        raise ExciseError(Code.INVALID_INPUT, "--max-risk needs --base, and --write-baseline cannot take it.")
    root = session.root = (path or find_root(Path.cwd(), session.service.store.workspaces()) or Path.cwd()).resolve()
    if base == "HEAD" and git_or_none(root, "symbolic-ref", "HEAD") and not git_or_none(root, "rev-parse", "HEAD"):
        base = None  # The hook of a first commit.
    workspace = session.workspace
    stored = [n for r in workspace.repositories() for n in workspace.store.rows(workspace.name, r.origin).nodes]
    uses = workspace.recent_uses(workspace.view()) if stored else {}
    marked = [node for node in stored if node.pinned or node.state != "ACTIVE"]
    verdict = gate.check(root, session.settings, base, max_risk, marked, uses)
    if write_baseline:
        findings = verdict.failures + verdict.warnings + verdict.accepted
        _write(root / baseline.BASELINE_FILE, baseline.baseline_of(findings))
        session.show({"accepted": len(findings)}, lambda out, _: out.print(f"Accepted {len(findings):,} findings."))
        return
    prefix = git_or_none(root, "rev-parse", "--show-prefix") or ""
    texts = {
        Format.SARIF: lambda: outputs.as_sarif(verdict, prefix),
        Format.GITHUB: lambda: outputs.as_annotations(verdict, prefix),
        Format.MARKDOWN: lambda: outputs.as_markdown(verdict),
    }
    for file, kind in ((sarif, Format.SARIF), (markdown, Format.MARKDOWN)):
        if file:
            _write(file, f"{texts[kind]()}\n".encode())
    if session.json or format_ is Format.JSON:
        session.print_json(outputs.as_plain(verdict))
    elif format_ is Format.TERMINAL:
        _print_verdict(session, verdict)
    else:
        print(printable(texts[format_]()))
    if verdict.failures:
        raise typer.Exit(1)


def _write(file: Path, data: bytes) -> None:
    try:
        if file.is_symlink() and file.is_file():
            file.unlink()  # A checked branch could point it at any file.
        file.write_bytes(data)
    except OSError as error:
        raise ExciseError(Code.UNAVAILABLE, f"{file} cannot be written: {error.strerror}.") from error


def _print_verdict(session: Session, verdict: "Verdict") -> None:
    from ....findings.check.outputs import about_the_change, headline
    from .listing import print_finding

    console = session.console
    for title, findings in (("Warnings", verdict.warnings), ("Failures", verdict.failures)):
        if findings:
            console.print(title, style="bold underline")
        for finding in findings:
            print_finding(console, finding.plain())
    for line in about_the_change(verdict):
        console.print(printable(line))
    for row in verdict.impact.affected(limit=10) if verdict.impact else ():
        console.print(printable(f"  {row.effect.lower():<9} {verdict.survey.label(row.id)}"), style="dim")
    console.print(headline(verdict), style="bold red" if verdict.failures else "bold green")


@command(app)
def simplify(
    session: Session,
    paths: Paths = None,
    fast: Annotated[bool, typer.Option("--fast", help="Leave out measures, and slow analysers and checks.")] = False,
    seconds: Annotated[float | None, typer.Option(min=0, help="The time limit. By default, five minutes.")] = None,
) -> None:
    """Apply the safe fixes in a git worktree of their own, and report on them. Your checkout is not touched."""
    from ....findings.simplify import report, run

    if session.root is None:
        raise ExciseError(Code.INVALID_INPUT, "Run this inside a repository.")
    session.bring_up_to_date()
    options = session.settings.model_copy(update={} if seconds is None else {"simplify_seconds": seconds})
    with session.progress("Simplifying"):
        done = run.simplify(session.workspace, options, session.root, session.caller, paths or (), fast=fast)
    lines = [
        *done.notes,
        *(f"{fix.status:<12}{fix.title}. {fix.reason.splitlines()[0]}" for fix in done.fixes),
        f"Findings: {len(done.findings):,}. Lines: {done.before.lines:,} before, {done.after.lines:,} after.",
        f"Worktree: {done.worktree.root}",
        f"Report: {done.worktree.folder / 'report.md'} (and report.json)",
        *(done.recommendations[:1] if done.changed else ["Nothing was changed."]),
    ]
    session.show(report.as_plain(done), lambda console, _: console.print(printable("\n".join(lines))))
