"""References to what is missing, softly removed or deprecated."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from ...graph.model import STRENGTH_RANK, Confidence, FileRole, Node, Outcome, Reference, State, Strength
from ...graph.topology.index import ALL_TYPES
from ...graph.topology.walks import CONTAINS_BIT
from ...scan.config import path_matcher
from ..model import Finding, Location, Severity
from ..survey import Survey

SEVERITY_OF = dict(zip(Strength, Severity, strict=True))
# These name missing things on purpose.
RECORD_ROLES = (FileRole.HISTORY, FileRole.TOMBSTONE)


def place(reference: Reference) -> Location:
    return Location(reference.repository, reference.path, reference.line)


def quoted(references: Iterable[Reference], most: int = 5) -> tuple[str, ...]:
    lines = list(dict.fromkeys(f"{place(reference)}: {reference.text.strip()}" for reference in references))
    return (*lines[:most], f"and {len(lines) - most:,} more") if len(lines) > most else tuple(lines)


def strongest(references: Iterable[Reference]) -> Strength:
    return min((reference.severity for reference in references), key=STRENGTH_RANK.__getitem__)


def broken_references(survey: Survey) -> Iterator[Finding]:
    return broken_findings(survey.references(Outcome.BROKEN))


def broken_findings(references: Iterable[Reference]) -> Iterator[Finding]:
    """One for each name in each file."""
    groups = defaultdict(list)
    for reference in sorted(references, key=lambda r: (r.line, r.column)):
        if reference.role not in RECORD_ROLES:
            groups[reference.repository, reference.path, reference.token].append(reference)
    for (_, path, token), group in groups.items():
        first = group[0]
        is_generated = first.role is FileRole.GENERATED
        # The gate also passes references whose target a change took away.
        is_guess = all(r.target and r.confidence is Confidence.POSSIBLE for r in group)
        yield Finding(
            "broken-reference",
            Severity.LOW if is_generated or is_guess else SEVERITY_OF[strongest(group)],
            f"{path} names {token}, which may mean {first.target}, now gone or renamed."
            if is_guess
            else f"{path} refers to {token}, which does not exist.",
            (first.source,),
            place(first),
            quoted(group),
            "Generate the file again." if is_generated else f"Correct it, take it out, or bring {token} back.",
            token,
        )


def retired_dependencies(survey: Survey) -> Iterator[Finding]:
    index, retired = survey.index, _retired(survey)
    # What goes with a retired node is retired too, and may need the rest.
    going = {id_: node for node in retired for id_ in index.names(index.with_contents(index.positions([node.id])))}
    going |= {node.id: node for node in retired}
    for target, node in going.items():
        strengths: dict[str, Strength] = {}
        for position in index.positions([target]).tolist():
            edges = index.edges_at(index.dependents, position)
            for edge in edges[index.edges.type_bits[edges] & (ALL_TYPES & ~CONTAINS_BIT) > 0].tolist():
                d = index.dependency(edge)
                source = d.source if d.target == target else d.target
                strengths[source] = min(d.strength, strengths.get(source, d.strength), key=STRENGTH_RANK.__getitem__)
        for source in sorted(strengths.keys() - going.keys()):
            yield _retired_use(survey, source, target, node, strengths[source])


def _retired(survey: Survey) -> list[Node]:
    declared = [
        node._replace(state=State.DEPRECATED)
        for name, policy in survey.policies.items()
        if policy.findings.deprecated
        for (repository, path), node in survey.files.items()
        if repository == name and path_matcher(policy.findings.deprecated).match(path)
    ]
    return declared + survey.retired()


def _retired_use(survey: Survey, source: str, target: str, retired: Node, strength: Strength) -> Finding:
    references = survey.links.get((source, target), [])
    is_removed = retired.state is State.SOFT_REMOVED
    state = "softly removed" if is_removed else "deprecated"
    within = "" if target == retired.id else f"in {survey.label(retired.id)}, which is "
    # A deprecated node still works, so needing it is one step less severe.
    rank = min(STRENGTH_RANK[strength] + (not is_removed), len(Severity) - 1)
    return Finding(
        "removed-dependency" if is_removed else "deprecated-dependency",
        list(Severity)[rank],
        f"{survey.label(source)} needs {survey.label(target)}, which is {within}{state}.",
        (source, target),
        place(references[0]) if references else survey.location(source),
        quoted(references) or (f"The dependency is {strength}.",),
        f"Move to a replacement for {retired.name}, or drop the dependency.",
        survey.label(target),
    )
