"""The layer and forbidden-dependency rules of excise.toml."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache

from ...graph.model import DependencyType, FileRole, Outcome, Reference, Strength
from ...scan.config import CONFIG_FILE, path_matcher
from ...scan.forms import Form
from ..config import Forbidden, Policy
from ..model import Finding, Location, Severity
from ..survey import Survey
from .references import place, quoted

# A file that uses something, that thing's id and path, and the lines that do it.
_Use = tuple[str, str, str, list[Reference]]


def rule_violations(survey: Survey) -> Iterator[Finding]:
    for repository, policy in survey.policies.items():
        if policy.layers or policy.forbidden:
            uses = list(_uses(survey, repository))
            yield from _upward_uses(policy, uses)
            for rule in policy.forbidden:
                yield from _forbidden_uses(survey, repository, rule, uses)
            yield from _stale_patterns(survey, repository, policy)


def _is_use(reference: Reference) -> bool:
    """Docs, tests, comments and lists of contents may name anything."""
    if reference.role is not FileRole.LIVE:
        return False
    is_needed = reference.severity in (Strength.CRITICAL, Strength.IMPORTANT)
    return reference.form == Form.IMPORT or (is_needed and reference.type is not DependencyType.KNOWLEDGE)


def _uses(survey: Survey, repository: str) -> Iterator[_Use]:
    for (_, target), references in survey.links.items():
        node = survey.nodes.get(target)
        used = [r for r in references if r.repository == repository and _is_use(r)]
        if used and node and node.repository == repository:
            yield used[0].path, target, node.path or node.folder or "", used


def _upward_uses(policy: Policy, uses: list[_Use]) -> Iterator[Finding]:
    @cache
    def layer_of(path: str) -> int | None:
        """That of the pattern that matches most of the path, so a subfolder can be in another layer than its folder."""
        matches = [
            (found.end(), len(pattern), number)
            for number, layer in enumerate(policy.layers)
            for pattern in layer
            if (found := path_matcher([_anchored(pattern)]).match(path))
        ]
        return max(matches)[2] if matches else None

    for path, target, target_path, references in uses:
        low, high = layer_of(path), layer_of(target_path)
        if low is not None and high is not None and high < low:
            lower, higher = (", ".join(policy.layers[number]) for number in (low, high))
            yield Finding(
                "layer-violation",
                Severity.HIGH,
                f"{path} needs {target_path}, but {lower} is below {higher}.",
                (references[0].source, target),
                place(references[0]),
                quoted(references),
                f"Move what it needs down to {lower}, or have the caller pass it in.",
                target_path,
            )


def _anchored(pattern: str) -> str:
    """In a rule "graph" is the top-level folder, and not any folder of that name as it is in `ignore`."""
    return f"/{pattern.removeprefix('./').lstrip('/')}"


def _matches(patterns: tuple[str, ...], path: str) -> bool:
    return path_matcher(map(_anchored, patterns)).match(path) is not None


def _forbidden_uses(survey: Survey, repository: str, rule: Forbidden, uses: list[_Use]) -> Iterator[Finding]:
    found = [use for use in uses if _matches(rule.to, use[2]) and not _matches(rule.to, use[0])] if rule.to else []
    imports = defaultdict(list)
    for reference in survey.references(Outcome.EXTERNAL) if rule.packages else ():
        if reference.repository == repository and reference.form == Form.IMPORT and _is_use(reference):
            for package in rule.packages:
                if reference.token == package or reference.token.startswith((f"{package}.", f"{package}/")):
                    imports[reference.path, package].append(reference)
    found += [(path, "", package, sorted(group, key=lambda r: r.line)) for (path, package), group in imports.items()]
    for path, target, name, references in found:
        if _matches(rule.sources, path) and not _matches(rule.exempt, path):
            yield Finding(
                "forbidden-dependency",
                Severity.HIGH,
                f"{path} needs {name}, which {CONFIG_FILE} forbids. {rule.reason}".strip(),
                tuple(filter(None, (references[0].source, target))),
                place(references[0]),
                quoted(references),
                f"Reach it through {' or '.join(rule.exempt)}." if rule.exempt else "Drop the dependency.",
                name,
            )


def _stale_patterns(survey: Survey, repository: str, policy: Policy) -> Iterator[Finding]:
    """A pattern that matches no file makes a rule that cannot fail."""
    paths = [path for name, path in survey.files if name == repository]
    groups = [*policy.layers, *(group for rule in policy.forbidden for group in (rule.sources, rule.exempt, rule.to))]
    config = survey.files.get((repository, CONFIG_FILE))
    for pattern in dict.fromkeys(pattern for group in groups for pattern in group):
        if not any(map(path_matcher([_anchored(pattern)]).match, paths)):
            yield Finding(
                "stale-rule",
                Severity.MEDIUM,
                f"The pattern {pattern} in {CONFIG_FILE} matches no file.",
                (config.id,) if config else (),
                Location(repository, CONFIG_FILE),
                (f"It was tried on {len(paths):,} files, from the repository's root.",),
                "Correct the pattern or take it out.",
                pattern,
            )
