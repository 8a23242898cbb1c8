"""Runs the rules, worst findings first. A rule runs only when the part of the list that it adds to is read."""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator
from itertools import chain, islice, product
from typing import NamedTuple
from weakref import WeakKeyDictionary

from ..graph.errors import Code, ExciseError
from ..graph.memory import paused_gc
from ..graph.workspace import View, Workspace
from ..scan.config import path_matcher
from .analysers.reports import reported_findings
from .model import RULE_CATEGORIES, SEVERITY_RANK, Category, Finding, Severity
from .options import FindingsOptions
from .rules import cycles, duplicates, layers, references, size, structure, unused
from .survey import StoredSurvey, Survey


class Where(NamedTuple):
    """A finding must meet every part that is not empty."""

    rules: Collection[str] = ()  # "knip" also takes in "knip/exports".
    categories: Collection[Category] = ()
    severities: Collection[Severity] = ()
    paths: tuple[str, ...] = ()  # Files, folders or patterns, from the repository's root.

    def has_rule(self, rule: str) -> bool:
        return not self.rules or rule in self.rules or rule.partition("/")[0] in self.rules

    def has_path(self, path: str) -> bool:
        return not self.paths or within(self.paths, path)


def within(scope: Iterable[str], path: str) -> bool:
    patterns = (f"/{pattern.removeprefix('./').strip('/') or '.'}" for pattern in scope)
    return path_matcher("**" if pattern == "/." else pattern for pattern in patterns).match(path) is not None


class _Detector(NamedTuple):
    find: Callable[..., Iterable[Finding]]
    rules: tuple[str, ...]  # Empty for other tools' rules.
    worst: Severity
    by_file: bool = False  # It reads each file on its own, so it is also told which paths are wanted.


_DETECTORS = (
    _Detector(references.broken_references, ("broken-reference",), Severity.CRITICAL),
    _Detector(references.retired_dependencies, ("removed-dependency", "deprecated-dependency"), Severity.CRITICAL),
    _Detector(layers.rule_violations, ("layer-violation", "forbidden-dependency", "stale-rule"), Severity.HIGH),
    _Detector(cycles.cycles, ("cycle",), Severity.CRITICAL),
    _Detector(unused.unused_nodes, ("dead", "possibly-dead", "orphan"), Severity.HIGH),
    _Detector(unused.unused_packages, ("unused-package",), Severity.MEDIUM),
    _Detector(structure.single_points_of_failure, ("single-point-of-failure",), Severity.MEDIUM),
    _Detector(structure.name_collisions, ("name-collision",), Severity.MEDIUM),
    _Detector(size.oversized_code, size.RULES, Severity.CRITICAL, by_file=True),
    _Detector(duplicates.duplicates, ("duplicate", "near-duplicate"), Severity.MEDIUM),
    _Detector(reported_findings, (), Severity.CRITICAL),
)
_MOST_KEPT = 64

_Sections = dict[tuple[Severity, Category], list[Finding]]


class Catalog:
    """The findings of one survey. Safe to share between threads."""

    def __init__(self, survey: Survey) -> None:
        self.survey = survey
        self._found: dict[tuple[_Detector, tuple[str, ...]], _Sections] = {}
        self._working = {detector: threading.Lock() for detector in _DETECTORS}

    def select(self, where: Where) -> Iterator[Finding]:
        self._require_known(where.rules)
        for severity, category in product(Severity, Category):
            if severity in (where.severities or Severity) and category in (where.categories or Category):
                for detector in _DETECTORS:
                    if _can_add(detector, severity, category, where):
                        section = self._sections(detector, where).get((severity, category), ())
                        yield from (f for f in section if where.has_rule(f.rule) and self._is_in(f, where))

    def first(self, where: Where, limit: int) -> list[Finding]:
        return list(islice(self.select(where), limit))

    def _require_known(self, rules: Collection[str]) -> None:
        if unknown := [rule for rule in rules if rule not in RULE_CATEGORIES]:
            tools = [report["tool"] for report in self.survey.reports()]
            if unknown := [rule for rule in unknown if rule.partition("/")[0] not in tools]:
                known = ", ".join([*RULE_CATEGORIES, *tools])
                raise ExciseError(Code.INVALID_INPUT, f"There is no rule {unknown[0][:100]!r}. Try one of {known}.")

    def _is_in(self, finding: Finding, where: Where) -> bool:
        if not where.paths:
            return True
        places = chain([finding.location], map(self.survey.location, finding.nodes))
        return any(place and where.has_path(place.path) for place in places)

    def _sections(self, detector: _Detector, where: Where) -> _Sections:
        key = detector, where.paths if detector.by_file else ()
        with self._working[detector]:
            if (sections := self._found.get(key)) is None:
                sections = {}
                with paused_gc():
                    for finding in detector.find(self.survey, *([where.has_path] if detector.by_file else [])):
                        if is_wanted(self.survey, finding):
                            sections.setdefault((finding.severity, finding.category), []).append(finding)
                if not key[1] or len(self._found) < _MOST_KEPT:
                    self._found[key] = sections
            return sections


def _can_add(detector: _Detector, severity: Severity, category: Category, where: Where) -> bool:
    if not detector.rules:
        return not where.rules or any(rule not in RULE_CATEGORIES for rule in where.rules)
    wanted = any(RULE_CATEGORIES[rule] is category and where.has_rule(rule) for rule in detector.rules)
    return wanted and SEVERITY_RANK[severity] >= SEVERITY_RANK[detector.worst]


def is_wanted(survey: Survey, finding: Finding) -> bool:
    """False if the repository's excise.toml turns off the rule, or findings for that path."""
    if (place := finding.location) is None:
        return True
    disabled = survey.policy(place.repository).findings.disable
    return finding.rule not in disabled and not survey.ignores(place.repository, place.path)


_catalogs: WeakKeyDictionary[Workspace, tuple[object, Catalog]] = WeakKeyDictionary()


def catalog_of(workspace: Workspace, view: View, options: FindingsOptions) -> Catalog:
    key = (view.head, workspace.first_recent_day())
    held = _catalogs.get(workspace)
    if held is None or held[0] != key:
        held = _catalogs[workspace] = key, Catalog(StoredSurvey(workspace, view, options))
    return held[1]
