"""Decides whether a checkout, or its change since a base revision, may be merged."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from ...graph.model import Node, Outcome, RiskLevel, Rows, State
from ...graph.repositories import Gap
from ...graph.topology.impact import Impact
from ...graph.topology.risk import FLOOR, Risk, assess_risk, listed
from ...removal.disk.changes import read_entry
from ...removal.edits.actions import plain_name
from ...scan.config import CONFIG_FILE, ScanConfig, load_config, parse_config
from ...scan.snapshot import Snapshot, scan_roots
from ...scan.sync import repository_name
from ..catalog import is_wanted
from ..config import policy_of
from ..model import SEVERITY_RANK, Finding, Location, Severity
from ..options import FindingsOptions
from ..rules.cycles import cycles
from ..rules.layers import rule_violations
from ..rules.references import broken_findings, retired_dependencies
from ..survey import Survey
from .base import Base, file_at, read_base
from .baseline import BASELINE_FILE, accepted_ids
from .leftovers import is_certain, leftover_references, vanished

_NOTICE = re.compile(r"\(DEPRECATED ([^()\n]+?) will be removed on ")


@dataclass
class Verdict:
    survey: Survey  # Of the base, if there is one.
    failures: list[Finding]
    warnings: list[Finding]
    accepted: list[Finding]  # By the baseline.
    gaps: list[Gap]
    base: str | None = None
    changed: list[str] = field(default_factory=list)
    deleted: list[str] = field(default_factory=list)
    impact: Impact | None = None  # Of all that changed, on the graph as it was.
    risk: Risk | None = None  # Of the deletions.


def check(
    root: Path,
    options: FindingsOptions,
    base: str | None = None,
    max_risk: RiskLevel | None = None,
    stored: Collection[Node] = (),
    uses: Mapping[str, int] = {},
) -> Verdict:
    """`stored` and `uses` are what a workspace knows beyond the files, if there is one."""
    root = root.resolve()
    if base is not None:
        return _check_change(root, options, read_base(root, base), max_risk, stored, uses)
    name = repository_name(root)
    snapshot = scan_roots({name: root}, configs={name: load_config(root)}, skip=[options.home])
    survey = _survey(snapshot, options, [*_with_notices(snapshot), *stored])
    baseline = read_entry(root, BASELINE_FILE)
    broken = survey.references(Outcome.BROKEN)
    failures = [*broken_findings(filter(is_certain, broken)), *_rule_findings(survey), *_unread(snapshot.gaps)]
    warnings = broken_findings(r for r in broken if not is_certain(r))
    return _verdict(survey, failures, warnings, accepted_ids(baseline and baseline.data), snapshot.gaps)


def _check_change(
    root: Path,
    options: FindingsOptions,
    base: Base,
    max_risk: RiskLevel | None,
    stored: Collection[Node],
    uses: Mapping[str, int],
) -> Verdict:
    # The change must not be able to hide its own faults, so settings and baseline are the base's.
    settings = file_at(root, base.commit, CONFIG_FILE)
    config = parse_config(settings, f"{CONFIG_FILE} of {base.commit[:12]}") if settings else ScanConfig()
    policy_of(load_config(root), options)  # Once merged, a wrong table would stop every later check.
    name = config.name or repository_name(root)
    shared = {"roots": {name: root}, "configs": {name: config}, "skip": [options.home]}
    after = scan_roots(**shared)
    before = scan_roots(**shared, previous=after, overlay={name: base.earlier}) if base.earlier else after
    marked = [*_with_notices(before), *stored]
    old, new = (_survey(snapshot, options, marked) for snapshot in (before, after))
    gone = vanished(before, after)

    def fresh(then: Iterable[Finding], now: Iterable[Finding]) -> list[Finding]:
        known = {_key(finding, base.moves) for finding in then}
        return [finding for finding in now if _key(finding, {}) not in known]

    broken = new.references(Outcome.BROKEN)
    spots = {(r.path, r.line, r.column) for r in broken}
    broken += [r for r in leftover_references(base, gone, before, after) if (r.path, r.line, r.column) not in spots]
    was_broken = list(broken_findings(old.references(Outcome.BROKEN)))
    failures = fresh(was_broken, broken_findings(filter(is_certain, broken)))
    warnings = fresh([*was_broken, *failures], broken_findings(r for r in broken if not is_certain(r)))
    failures += fresh(_rule_findings(old), _rule_findings(new))
    failures += _unread(gap for gap in after.gaps if gap.path in base.earlier)
    looped = {id_ for finding in cycles(old) for id_ in finding.nodes} | {f"{name}:{p}" for p in base.moves.values()}
    warnings += [finding for finding in cycles(new) if not looped.issuperset(finding.nodes)]

    deleted = [node.id for node in gone if node.id not in new.nodes and node.path not in base.moves]
    risk = assess_risk(Impact(old.index, deleted), uses, before.gaps, options) if deleted else None
    limit = max_risk or old.policy(name).findings.max_risk
    if risk and limit and FLOOR[risk.level] > FLOOR[limit]:
        failures.append(_too_risky(old, deleted, risk, limit))
    verdict = _verdict(old, failures, warnings, accepted_ids(file_at(root, base.commit, BASELINE_FILE)), after.gaps)
    # Editing a package's manifest does not change all that the package contains.
    touched = [node.id for node in old.nodes.values() if node.path in base.earlier and node.subkind != "package"]
    verdict.base, verdict.changed, verdict.deleted = base.commit, sorted(base.earlier), deleted
    verdict.impact, verdict.risk = Impact(old.index, [*deleted, *touched]), risk
    return verdict


def _survey(snapshot: Snapshot, options: FindingsOptions, marked: Iterable[Node]) -> Survey:
    rows, marks = snapshot.rows, {}
    for node in marked:
        settings = {"core": node.core, "stage": node.stage, "state": node.state}
        marks.setdefault(node.id, {}).update({key: v for key, v in settings.items() if v and v is not State.ACTIVE})
    nodes = [node._replace(**marks[node.id]) if node.id in marks else node for node in rows.nodes]
    roots = {name: scanned.root for name, scanned in snapshot.roots.items()}
    return Survey(Rows(nodes, rows.dependencies, rows.references), roots, snapshot.configs, snapshot.gaps, options)


def _with_notices(snapshot: Snapshot) -> list[Node]:
    """A deprecation that wrote its notice into the node's file needs no store to be known."""
    (files,) = (scanned.files for scanned in snapshot.roots.values())
    return [
        node._replace(state=State.DEPRECATED)
        for node in snapshot.rows.nodes
        if node.path in files and plain_name(node) in _NOTICE.findall(files[node.path].source.text)
    ]


def _rule_findings(survey: Survey) -> list[Finding]:
    return [*retired_dependencies(survey), *rule_violations(survey)]


def _key(finding: Finding, moves: Mapping[str, str]) -> tuple[str, str, str]:
    path = finding.location.path if finding.location else ""
    return finding.rule, moves.get(path, path), moves.get(finding.subject, finding.subject)


def _unread(gaps: Iterable[Gap]) -> list[Finding]:
    fix = f"Make it readable, or list it under ignore in {CONFIG_FILE}."
    return [
        Finding("unread-file", Severity.HIGH, f"{g.path} was not checked.", (), Location(*g[:2]), (g.reason,), fix)
        for g in gaps
    ]


def _too_risky(survey: Survey, deleted: list[str], risk: Risk, limit: RiskLevel) -> Finding:
    names = listed([survey.label(id_) for id_ in deleted])
    return Finding(
        "risky-deletion",
        Severity(risk.level.value),
        f"Deleting {names} has {risk.level} risk, above {limit}.",
        tuple(deleted),
        survey.location(deleted[0]),
        tuple(risk.reasons),
        "Deprecate it first, and delete it once nothing needs it.",
    )


def _verdict(
    survey: Survey, failures: Iterable[Finding], warnings: Iterable[Finding], accepted: set[str], gaps: list[Gap]
) -> Verdict:
    def ordered(findings: Iterable[Finding]) -> list[Finding]:
        wanted = (finding for finding in findings if is_wanted(survey, finding))
        return sorted(wanted, key=lambda f: (SEVERITY_RANK[f.severity], str(f.location), f.subject))

    failures, warnings = ordered(failures), ordered(warnings)
    # Deleting the last file of a layer is no fault of the change.
    warnings += [finding for finding in failures if finding.rule == "stale-rule"]
    failures = [finding for finding in failures if finding.rule != "stale-rule"]
    return Verdict(
        survey,
        [finding for finding in failures if finding.id not in accepted],
        [finding for finding in warnings if finding.id not in accepted],
        [finding for finding in failures + warnings if finding.id in accepted],
        gaps,
    )
