"""Files and functions that are too large, too complex or over-engineered."""

from collections import Counter
from collections.abc import Callable, Iterator

from ...graph.model import Node
from ..measures import Measures, measured_files
from ..model import Finding, Location, Severity
from ..options import Thresholds
from ..survey import Survey

RULES = ("low-maintainability", "complex-function", "long-function", "over-engineering", "oversized-file")
_CRITICAL_MAINTAINABILITY = 40
_HIGH_COMPLEXITY = 20


def oversized_code(survey: Survey, wanted: Callable[[str], bool]) -> Iterator[Finding]:
    for node, measures in measured_files(survey, wanted):
        limits = survey.policy(node.repository).findings
        yield from _of_file(node, measures, limits)
        yield from _of_functions(node, measures, limits)


def _of_file(node: Node, measures: Measures, limits: Thresholds) -> Iterator[Finding]:
    path, count, score = node.path or "", len(measures.functions), measures.maintainability
    where = (node.id,), Location(node.repository or "", path)
    figures = f"{measures.lines:,} lines of code, {count:,} functions, complexity {measures.complexity:,}."
    if score < limits.min_maintainability:
        severity = Severity.CRITICAL if score < _CRITICAL_MAINTAINABILITY else Severity.HIGH
        message = f"{path} has a maintainability of {score:g}, under {limits.min_maintainability:g}."
        fix = "Simplify its most complex functions, then split it."
        yield Finding("low-maintainability", severity, message, *where, (figures,), fix)
    if measures.lines > limits.max_file_lines or count > limits.max_methods:
        message = f"{path} is over {limits.max_file_lines:,} lines or {limits.max_methods:,} functions."
        yield Finding("oversized-file", Severity.MEDIUM, message, *where, (figures,), "Split it, one job to a file.")
    signs = measures.over_engineering
    if (points := sum(points for points, _ in signs)) > limits.max_over_engineering:
        message = f"{path} has an over-engineering score of {points}, over {limits.max_over_engineering:g}."
        evidence = tuple(f"{words} (+{points})." for points, words in signs)
        fix = "Merge what repeats, shorten the names, and drop layers and comments that add nothing."
        yield Finding("over-engineering", Severity.MEDIUM, message, *where, evidence, fix)


def _of_functions(node: Node, measures: Measures, limits: Thresholds) -> Iterator[Finding]:
    seen: Counter[str] = Counter()
    for name, line, lines, complexity in measures.functions:
        seen[name] += 1
        where = (node.id,), Location(node.repository or "", node.path or "", line)
        evidence, subject = (f"{lines:,} lines of code, cyclomatic complexity {complexity}.",), f"{name} {seen[name]}"
        if complexity > limits.max_complexity:
            severity = Severity.HIGH if complexity > _HIGH_COMPLEXITY else Severity.MEDIUM
            message = f"{name} in {node.path} has a complexity of {complexity}, over {limits.max_complexity}."
            fix = "Return early, and move each branch's work into a function."
            yield Finding("complex-function", severity, message, *where, evidence, fix, subject)
        if lines > limits.max_function_lines:
            message = f"{name} in {node.path} has {lines:,} lines, over {limits.max_function_lines}."
            yield Finding("long-function", Severity.MEDIUM, message, *where, evidence, "Split it into steps.", subject)
