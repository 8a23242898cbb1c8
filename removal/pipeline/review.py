"""Finds what a change would break. It judges the files as they would be, and counts only what is new."""

from collections import Counter
from collections.abc import Callable, Iterator
from typing import NamedTuple

from ...graph.model import Dependency, FileRole, Outcome, Reference, RiskLevel, Rows, Strength
from ...graph.topology.risk import FLOOR, listed
from ...scan.secrets import mask_secrets
from ...scan.snapshot import Snapshot
from ..disk.changes import by_repository, shown
from ..edits.actions import CleanupAction
from ..edits.parsing import new_parse_problem
from ..edits.review import security_findings, undefined_names
from ..hooks import run_command
from ..options import Check
from ..planning.plan import Plan
from ..records import Category
from .isolation import copy_with


class Finding(NamedTuple):
    category: Category
    severity: RiskLevel
    message: str
    repository: str | None = None
    path: str | None = None
    broken: Reference | None = None
    forceable: bool = False

    @property
    def is_serious(self) -> bool:
        return self.severity in (RiskLevel.CRITICAL, RiskLevel.HIGH)

    def __str__(self) -> str:
        return f"{self.severity} {self.category.lower()}: {self.message}"


_SEVERITY_OF = {Strength.CRITICAL: RiskLevel.CRITICAL, Strength.IMPORTANT: RiskLevel.HIGH}


def inspect_files(plan: Plan, snapshot: Snapshot) -> Iterator[Finding]:
    """Every edited file still parses and can be read, and no removed node is left."""
    for c in plan.changes:
        is_edit = c.before and c.after and not c.after.is_link
        if is_edit and c.before and c.after and (problem := new_parse_problem(c.path, c.before.data, c.after.data)):
            yield Finding(Category.LOGIC, RiskLevel.CRITICAL, f"{c.path} would not parse: {problem}", *c.key)
    for gap in sorted(set(snapshot.gaps) - set(plan.view.gaps)):
        yield Finding(Category.LOGIC, RiskLevel.CRITICAL, f"{gap.path} could not be scanned: {gap.reason}", *gap[:2])
    if plan.deletes_nodes and (left := [node.id for node in snapshot.rows.nodes if node.id in plan.nodes]):
        yield Finding(Category.LOGIC, RiskLevel.CRITICAL, f"A scan would still find {listed(left)}.")


def run_checks(plan: Plan, operation: str, evidence: list[str], tick: Callable[[], object]) -> Iterator[Finding]:
    """A check that fails is run again without the change, to see whether the change is to blame."""
    options = plan.options
    for repository, changes in by_repository(plan.changes).items():
        root, checks = plan.view.repositories[repository].root, _checks_for(plan, repository, evidence)
        failures = {}
        for held in (changes, []):
            if not checks:
                break
            with copy_with(options.home, operation, root, held) as copy:
                results = [run_command(c.command, timeout=options.check_seconds, cwd=copy, tick=tick) for c in checks]
            for check, result in zip(checks, results, strict=True):
                outcome = f"{'passed' if result.ok else 'failed'} {'with' if held else 'without'} the change"
                evidence.append(f"The check {check.name} {outcome} in {repository}, in {result.seconds:.1f} s.")
                if held and not result.ok:
                    failures[check.name] = result.output
                elif not held:
                    yield _check_finding(check, failures[check.name], result.ok, result.seconds > 0)
            checks = [check for check, result in zip(checks, results, strict=True) if not result.ok]


def _checks_for(plan: Plan, repository: str, evidence: list[str]) -> list[Check]:
    checks = [check for check in plan.options.checks if check.repository in (None, repository)]
    due = [check for check in checks if FLOOR[RiskLevel(check.from_risk)] <= FLOOR[plan.risk.level]]
    evidence += (f"The check {c.name} runs only from risk {c.from_risk}." for c in checks if c not in due)
    return due


def _check_finding(check: Check, output: str, passed_before: bool, could_start: bool) -> Finding:
    if passed_before or not could_start:
        return Finding(Category.PERFORMANCE, RiskLevel.CRITICAL, f"The check {check.name} fails. {output}")
    message = f"The check {check.name} fails without this change too, so it shows nothing about it. {output}"
    return Finding(Category.PERFORMANCE, RiskLevel.MEDIUM, message)


def review(plan: Plan, snapshot: Snapshot) -> Iterator[Finding]:
    for r in _newly_broken(plan, snapshot.rows):
        message = f"{r.path}:{r.line} would refer to something that is not there: {r.text.strip()}"
        severity = _SEVERITY_OF.get(r.severity, RiskLevel.MEDIUM)
        yield Finding(Category.LOGIC, severity, message, r.repository, r.path, r, forceable=True)
    for c in plan.changes:
        if not c.before or not c.after or c.after.is_link:
            continue
        sides = (c.path, c.before.data, c.after.data)
        for message in undefined_names(*sides):
            yield Finding(Category.LOGIC, RiskLevel.HIGH, _about(c.path, message), *c.key)
        for message in security_findings(*sides):
            yield Finding(Category.SECURITY, RiskLevel.HIGH, _about(c.path, message), *c.key, forceable=True)
    yield from _new_cycles(plan, snapshot.rows)


def _about(path: str, message: str) -> str:
    return mask_secrets("", message if path in message else f"{shown(path)}: {message}")


def _newly_broken(plan: Plan, rows: Rows) -> Iterator[Reference]:
    """Lines move, so a reference is known by its file and its token. One that the plan lists is not new."""
    broken = [r for r in rows.references if r.outcome is Outcome.BROKEN]
    if not broken:
        return
    workspace = plan.workspace
    listed_ones = [c.reference for c in plan.cleanups if c.action in (CleanupAction.MANUAL, CleanupAction.LEAVE)]
    held = {(c.reference.repository, c.reference.path, c.reference.token) for c in plan.cleanups}
    # What a quarantine broke is for this plan to clean.
    earlier = [r for r in workspace.store.references_with(workspace.name, Outcome.BROKEN) if _key(r) not in held]
    known = Counter(map(_key, earlier + listed_ones))
    listed_lines = {(r.repository, r.path, r.text) for r in listed_ones}
    for r in broken:
        known[_key(r)] -= 1
        is_inert = r.role in (FileRole.HISTORY, FileRole.TOMBSTONE)
        if known[_key(r)] < 0 and not is_inert and (r.repository, r.path, r.text) not in listed_lines:
            yield r


def _key(reference: Reference) -> tuple[str, str, str]:
    return reference.repository, reference.path, reference.token


def _new_cycles(plan: Plan, rows: Rows) -> Iterator[Finding]:
    """Only a redirect adds dependencies, so a new cycle passes through the replacement or something in it."""
    redirected = {c.reference.source for c in plan.cleanups if c.action is CleanupAction.REDIRECT}
    if not redirected or plan.replacement is None:
        return
    earlier = plan.workspace.store.dependencies_from(plan.workspace.name, redirected)
    known = {d[:2] for d in earlier}
    needs: dict[str, list[str]] = {}
    for d in filter(_is_needed, rows.dependencies):
        needs.setdefault(d.source, []).append(d.target)
    reached: dict[str, set[str]] = {}
    for source in sorted(redirected):
        for target in (target for target in needs.get(source, ()) if (source, target) not in known):
            if target not in reached:
                reached[target] = _reachable(needs, target)
            if source in reached[target]:
                yield Finding(Category.LOGIC, RiskLevel.MEDIUM, f"{source} and {target} would now need each other.")


def _is_needed(dependency: Dependency) -> bool:
    return dependency.strength in _SEVERITY_OF


def _reachable(needs: dict[str, list[str]], start: str) -> set[str]:
    seen, frontier = {start}, {start}
    while frontier := {target for source in frontier for target in needs.get(source, ())} - seen:
        seen |= frontier
    return seen
