"""What still depends on the removed set after the redirects that a plan really makes."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ...graph.model import (
    DEFAULT_WEIGHT,
    STRENGTH_RANK,
    Confidence,
    Dependency,
    FileRole,
    Images,
    Reference,
    Rows,
    Strength,
)
from ...graph.topology.impact import Impact
from ...graph.workspace import Workspace
from ..edits.actions import Cleanup, CleanupAction
from ..request import Mode
from .files import FilePlan
from .subject import Subject

_UNCLEANED = (CleanupAction.MANUAL, CleanupAction.LEAVE)


class Residue(NamedTuple):
    impact: Impact
    repointed: Images  # The stored rows that the commit writes, and those that they overwrite.
    breaking: list[str]  # The direct dependents that break.
    degrading: list[str]  # Those that degrade with nothing in their files to say so.
    unreached: list[Dependency]  # No edit can reach these, since no file holds them.


def residue_of(workspace: Workspace, subject: Subject, files: FilePlan) -> Residue:
    request = subject.request
    cleanups = files.cleanups or [Cleanup(reference, CleanupAction.MANUAL) for reference in files.references]
    backing: defaultdict[tuple[str | None, ...], list[Cleanup]] = defaultdict(list)
    for cleanup in cleanups:
        if _makes_dependency(r := cleanup.reference):
            backing[r.source, r.target, r.type, r.origin].append(cleanup)
    has_files = any(node.repository is not None for node in subject.nodes.values())
    # What runs outside the graph goes on calling the files, wherever its dependency is said to point.
    repoints = subject.replacement is not None and request.mode is Mode.HARD and not (has_files and request.migrate)

    lifted, weakened, redirected, to_repoint, unreached = [], [], [], [], []
    breaking, degrading = set(), set()
    for d in subject.dependencies:
        if (dependent := subject.dependent_of(d)) is None:
            continue
        held = backing.get(d.key, [])
        left = [cleanup for cleanup in held if cleanup.action is not CleanupAction.REDIRECT]
        is_repointed = repoints and not held and not d.origin.startswith("repository:")
        if is_repointed:
            to_repoint.append(d)
        if len(left) < len(held) or (is_repointed and not has_files):
            lifted.append(d)
            redirected.append(d)
            if not left:
                continue
            weakened.append(d := _backed_only_by(d, left))
        if not held:
            unreached.append(d)
        if d.strength is Strength.CRITICAL:
            breaking.add(dependent)
        elif d.strength is Strength.IMPORTANT and (not held or any(_degrades_unmarked(c, d) for c in left)):
            degrading.add(dependent)

    impact = subject.impact
    if lifted:
        done = {cleanup.reference.id for cleanup in cleanups if cleanup.action is CleanupAction.REDIRECT}
        before = Rows([], lifted, [reference for reference in files.references if reference.id in done])
        after = Rows([], weakened + _pointed_at_replacement(subject, redirected))
        impact = Impact(subject.view.index.what_if(Images(before, after)), impact.targets)
    repointed = _repointed(workspace, subject, to_repoint)
    return Residue(impact, repointed, sorted(breaking), sorted(degrading - breaking), unreached)


def _makes_dependency(reference: Reference) -> bool:
    is_inert = reference.role in (FileRole.HISTORY, FileRole.TOMBSTONE)
    return not is_inert and reference.confidence is not Confidence.POSSIBLE


def _backed_only_by(dependency: Dependency, cleanups: Sequence[Cleanup]) -> Dependency:
    strength = min((cleanup.reference.severity for cleanup in cleanups), key=STRENGTH_RANK.__getitem__)
    if "strength" in dependency.pinned or strength is dependency.strength:
        return dependency
    return dependency._replace(strength=strength, weight=DEFAULT_WEIGHT[strength])


def _degrades_unmarked(cleanup: Cleanup, dependency: Dependency) -> bool:
    reference = cleanup.reference
    matters = "strength" in dependency.pinned or reference.severity in (Strength.CRITICAL, Strength.IMPORTANT)
    return matters and cleanup.action in _UNCLEANED and reference.confidence is Confidence.EXACT


def _pointed_at_replacement(subject: Subject, dependencies: Sequence[Dependency]) -> list[Dependency]:
    """Of those that come to have the same key, the strongest."""
    new, moved = subject.request.replacement, {}
    for d in dependencies:
        d = d._replace(**{"target" if d.target in subject.nodes else "source": new})
        if d.source != d.target:
            moved[d.key] = _strongest(moved.get(d.key, d), d)
    return list(moved.values())


def _strongest(kept: Dependency, other: Dependency) -> Dependency:
    if kept is other:
        return kept
    strength = min(kept.strength, other.strength, key=STRENGTH_RANK.__getitem__)
    bidirectional = kept.bidirectional or other.bidirectional
    return kept._replace(strength=strength, weight=max(kept.weight, other.weight), bidirectional=bidirectional)


def _repointed(workspace: Workspace, subject: Subject, dependencies: list[Dependency]) -> Images:
    moved = _pointed_at_replacement(subject, dependencies)
    existing = {d.key: d for d in workspace.store.stored(workspace.name, Rows([], moved)).dependencies} if moved else {}
    after = [_strongest(existing.get(d.key, d), d) for d in moved]
    return Images(Rows([], dependencies + list(existing.values())), Rows([], after))
