"""References that a change leaves pointing at nothing.

A name in a sentence is a reference only while something has that name, so a plain scan cannot see it break. The changed
tree is therefore scanned once more with what was deleted or renamed put back.
"""

from collections import defaultdict
from collections.abc import Iterator

from ...graph.model import Confidence, FileRole, Node, Outcome, Reference, Strength
from ...scan.forms import Form
from ...scan.snapshot import Snapshot, scan_roots
from .base import Base

# These lose nothing but one of their matches.
_OPEN_FORMS = (Form.GLOB, Form.COMPUTED, Form.DATA_FLOW)


def vanished(before: Snapshot, after: Snapshot) -> list[Node]:
    """The nodes that have gone, or go by another name now."""
    names = {node.id: {node.name, *node.aliases} for node in after.rows.nodes}
    return [node for node in before.rows.nodes if node.name not in names.get(node.id, ())]


def leftover_references(base: Base, gone: list[Node], before: Snapshot, after: Snapshot) -> Iterator[Reference]:
    """One that now leads to an older node of the same name is only POSSIBLE, since it may have meant that one."""
    ((name, scanned),) = after.roots.items()
    restored = {node.path: base.earlier[node.path] for node in gone if node.path and base.earlier.get(node.path)}
    if not restored:
        return
    undone = scan_roots({name: scanned.root}, configs=after.configs, previous=after, overlay={name: restored})
    by_line = defaultdict(list)
    for r in after.rows.references:
        if r.target and (r.confidence is not Confidence.POSSIBLE or r.outcome is not Outcome.DYNAMIC):
            by_line[r.path, r.line].append(r)
    ids = {node.id for node in gone}
    older = {node.id for node in before.rows.nodes} - ids
    for r in undone.rows.references:
        if r.target in ids and r.path not in restored and r.form not in _OPEN_FORMS:
            now = [other for other in by_line[r.path, r.line] if _overlap(r, other)]
            is_guess = r.confidence is Confidence.POSSIBLE
            if not is_guess and not any(
                o.confidence is not Confidence.POSSIBLE or o.outcome is Outcome.AMBIGUOUS for o in now
            ):
                yield r
            elif older.issuperset(other.target for other in now) and _is_worth_a_look(r):
                yield r._replace(confidence=Confidence.POSSIBLE)


def _overlap(one: Reference, other: Reference) -> bool:
    return other.column < one.column + len(one.token) and one.column < other.column + len(other.token)


def _is_worth_a_look(reference: Reference) -> bool:
    """A persona, or a name that is no common word."""
    is_distinct = reference.form == Form.PERSONA or not reference.token.isalpha()
    return is_distinct and reference.role in (FileRole.LIVE, FileRole.DOCS)


def is_certain(reference: Reference) -> bool:
    """Whether it should stop a merge. A name in the docs or a comment may only tell of what used to be."""
    if reference.role is FileRole.GENERATED or (reference.target and reference.confidence is Confidence.POSSIBLE):
        return False
    if reference.role is FileRole.TEST and reference.outcome is Outcome.BROKEN:
        return reference.form == Form.IMPORT  # Tests name missing things on purpose.
    is_needed = reference.severity in (Strength.CRITICAL, Strength.IMPORTANT)
    return reference.outcome is Outcome.BROKEN or reference.confidence is Confidence.EXACT or is_needed
