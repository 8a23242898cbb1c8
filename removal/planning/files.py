"""What a plan does on disk: its deletions, and the edits of the files that refer to them."""

import os
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from weakref import WeakKeyDictionary

from ...graph.errors import Code, ExciseError
from ...graph.model import Node, NodeKind, Reference
from ...graph.stores.port import NodeFilter
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...scan.forms import Form
from ..disk.backup import read_backup
from ..disk.changes import Entry, FileChange, hard_link_warnings, read_entry, require_all_inside, same_content, shown
from ..edits.actions import Cleanup, CleanupAction, EditedFile, Request, default_action
from ..edits.counts import stale_counts
from ..edits.files import edit_file
from ..edits.links import edit_link
from ..manual import text_of
from ..options import RemovalOptions
from ..pipeline.isolation import scan_with
from ..request import Mode
from .deletions import is_whole_file, list_deletions
from .folders import placeholders
from .subject import Subject
from .substitutes import missing_names

_Place = tuple[str, str]  # A repository and a path.
_Edited = dict[_Place, tuple[object, EditedFile]]  # Each with all that the edit was made from.
# A removal usually follows its preview, and need not work the same edits out again.
_last_edits: WeakKeyDictionary[Workspace, _Edited] = WeakKeyDictionary()


@dataclass
class FilePlan:
    references: list[Reference]  # Into the set.
    changes: list[FileChange] = field(default_factory=list)
    quarantined: list[FileChange] = field(default_factory=list)  # Already off the disk.
    cleanups: list[Cleanup] = field(default_factory=list)
    kept: list[str] = field(default_factory=list)
    roots: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


def plan_files(workspace: Workspace, options: RemovalOptions, subject: Subject) -> FilePlan:
    request = subject.request
    plan = FilePlan(workspace.references_into(subject.nodes))
    if request.takes_away:
        deletions = list_deletions(subject, options)
        plan.roots = deletions.roots
        if request.mode is Mode.HARD or request.quarantine:
            plan.changes, plan.kept = deletions.changes, deletions.kept
    fragments: defaultdict[_Place, list[Node]] = defaultdict(list)
    for node in subject.nodes.values() if plan.roots == [] and not request.migrate else ():
        is_fragment = node.repository and node.path and not is_whole_file(node)
        if is_fragment and f"{node.repository}:{node.path}" not in subject.nodes and node.lines:
            fragments[str(node.repository), str(node.path)].append(node)
    if request.mode is Mode.HARD:
        _add_quarantined(workspace, subject, plan)
        _add_edits(workspace, subject, plan, fragments)
    elif request.quarantine and fragments:
        names = listed([node.name for nodes in fragments.values() for node in nodes])
        raise ExciseError(Code.INVALID_INPUT, f"{names} has no file of its own, so it cannot be quarantined.")
    plan.changes += placeholders(workspace, subject, plan.changes)
    plan.changes.sort(key=lambda change: change.key)
    roots = {name: repository.root for name, repository in subject.view.repositories.items()}
    require_all_inside(roots, plan.changes)
    if unread := [shown(change.path) for change in plan.changes if change.private and not change.is_folder]:
        plan.warnings.append(f"Ignored files go with their folder, and into the backup: {listed(unread, 10)}.")
    plan.warnings += hard_link_warnings(roots, plan.changes)
    return plan


def _add_quarantined(workspace: Workspace, subject: Subject, plan: FilePlan) -> None:
    """No reference resolves to a file that is away, so they are taken from a scan with the files put back."""
    held = [change for soft in subject.soft if soft.quarantine for change in read_backup(Path(soft.quarantine)).changes]
    on_disk = {change.key: change.before for change in plan.changes}
    if taken := [shown(c.path) for c in held if not same_content(on_disk.get(c.key, c.before), c.before)]:
        # A backup holds one file for each path, so one of the two would be lost.
        message = f"Something different has taken the path of the quarantined {listed(taken)}."
        raise ExciseError(Code.CONFLICT, f"{message} Move that away first.")
    plan.quarantined = [change for change in held if change.key not in on_disk]
    if plan.quarantined:
        rows = scan_with(workspace, [change.reversed() for change in plan.quarantined]).rows
        found = [r for r in rows.references if r.target in subject.nodes and r.source not in subject.nodes]
        plan.references = sorted(found, key=lambda r: (r.repository, r.path, r.line, r.column, r.id))


def _add_edits(workspace: Workspace, subject: Subject, plan: FilePlan, fragments: Mapping[_Place, list[Node]]) -> None:
    """A link that is deleted leaves its own referrers dangling, so those are taken in and all is edited again."""
    references, targets = list(plan.references), dict(subject.nodes)
    while True:
        edited = _edit_all(workspace, subject, _requests(workspace, subject, references, targets), fragments)
        links = {f"{c.repository}:{c.path}" for c in edited.changes if c.after is None} - targets.keys()
        further = [r for r in workspace.references_into(links) if r.source not in subject.nodes] if links else []
        if not further:
            break
        references, targets = references + further, targets | dict.fromkeys(links) | workspace.nodes(links)
    known = {reference.id for reference in references}
    if unknown := [o.reference for o in subject.request.overrides if o.reference and o.reference not in known]:
        raise ExciseError(Code.INVALID_INPUT, f"The reference {unknown[0][:200]!r} is not one of this plan's.")
    plan.changes += edited.changes
    plan.cleanups, plan.warnings = edited.cleanups, plan.warnings + edited.warnings


def _requests(
    workspace: Workspace, subject: Subject, references: Sequence[Reference], targets: Mapping[str, Node | None]
) -> dict[_Place, list[Request]]:
    overrides, replacement = subject.request.overrides, subject.replacement
    by_reference = {o.reference: o.action for o in overrides}
    by_severity = {o.severity: o.action for o in overrides}
    counterparts = _counterparts(workspace, subject)
    requests = defaultdict(list)
    for reference in references:
        if (target := targets[reference.target or ""]) is None:
            continue
        action = default_action(reference, replacement is not None)
        # A whole severity never reaches history, generated files or mere guesses.
        if action not in (CleanupAction.LEAVE, CleanupAction.MANUAL):
            action = by_severity.get(reference.severity, action)
        action = by_reference.get(reference.id, action)
        request = Request(reference, action, target, counterparts.get(target.id, replacement))
        requests[reference.repository, reference.path].append(request)
    return requests


def _counterparts(workspace: Workspace, subject: Subject) -> dict[str, Node]:
    """For a file in a removed folder, the one at the same place in the replacement's."""
    replacement = subject.replacement
    if replacement is None or replacement.folder is None:
        return {}
    base = f"{replacement.repository}:{replacement.folder}/" if replacement.folder else f"{replacement.repository}:"
    wanted = {
        id_: base + id_.removeprefix(prefix)
        for prefix in {f"{target.repository}:{target.folder}/" for target in subject.targets if target.folder}
        for id_ in subject.nodes.keys() - set(subject.request.targets)
        if id_.startswith(prefix)
    }
    found = workspace.nodes(set(wanted.values()) - subject.nodes.keys())
    return {id_: found[other] for id_, other in wanted.items() if other in found}


def _edit_all(
    workspace: Workspace,
    subject: Subject,
    requests: Mapping[_Place, list[Request]],
    fragments: Mapping[_Place, list[Node]],
) -> FilePlan:
    edited, earlier, made = FilePlan([]), _last_edits.get(workspace, {}), {}
    roots = {name: repository.root for name, repository in subject.view.repositories.items()}
    text_at = cache(lambda name, path: text_of(read_entry(roots[name], path)) if name in roots and path else "")
    for place in sorted({*requests, *fragments}):
        repository, path = place
        asked, entry = requests.get(place, []), read_entry(subject.view.repositories[repository].root, path)
        if entry is None or entry.is_folder:
            reason = "The file cannot be found now."
            edited.cleanups += [Cleanup(request.reference, CleanupAction.MANUAL, reason) for request in asked]
            continue
        if entry.is_link:
            link, cleanups = edit_link(path, os.fsdecode(entry.data), asked)
            after = None if link is None else entry.edited(os.fsencode(link))
        else:
            unfit = _unfit_imports(asked, entry, text_at)
            asked = [r._replace(action=CleanupAction.MANUAL) if r.reference.id in unfit else r for r in asked]
            given = (path, entry.data, asked, fragments.get(place, ()))
            is_known = place in earlier and earlier[place][0] == given
            made[place] = earlier[place] if is_known else (given, edit_file(*given))
            data, cleanups, warnings = made[place][1]
            cleanups = [
                cleanup._replace(reason=unfit.get(cleanup.reference.id, cleanup.reason)) for cleanup in cleanups
            ]
            after = entry.edited(data)
            edited.warnings += warnings
        edited.cleanups += cleanups
        if after is None or after.data != entry.data:
            edited.changes.append(FileChange(repository, path, entry, after))
    _last_edits[workspace] = made
    return edited


def _unfit_imports(
    requests: Sequence[Request], importer: Entry, text_at: Callable[[str | None, str | None], str]
) -> dict[str, str]:
    """By reference, why an import cannot be redirected."""
    reasons = {}
    for reference, action, target, replacement in requests:
        if action is CleanupAction.REDIRECT and reference.form == Form.IMPORT and replacement:
            modules = (text_at(node.repository, node.path) for node in (target, replacement))
            if missing := missing_names(reference, text_of(importer), *modules):
                reasons[reference.id] = f"{replacement.name} does not define {listed(missing)}, which this file uses."
    return reasons


def stale_totals(workspace: Workspace, subject: Subject, changes: Sequence[FileChange]) -> list[str]:
    """Warnings for the edited files that still say how many such components there were."""
    kinds = {node.kind for node in subject.targets if node.repository and node.kind is not NodeKind.FILE}
    nouns = {node.subkind for node in subject.targets if node.subkind}
    edited = [(c.path, c.after.data) for c in changes if c.after and any(n.encode() in c.after.data for n in nouns)]
    if not edited or subject.request.migrate:
        return []
    peers = [n for kind in kinds for n in workspace.store.search(workspace.name, NodeFilter(kind), "", 5000)]
    totals = Counter(node.subkind for node in peers if node.subkind and node.subkind in nouns)
    return [warning for path, data in edited for warning in stale_counts(path, data, totals)]
