"""The notice in a deprecated component's own file and in its registry entries. It is an ordinary previewed edit."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Confidence, DependencyType, FileRole, Node, Reference, Rows, Strength
from ...graph.workspace import Workspace
from ...removal.disk.changes import FileChange, hard_link_warnings, read_entry, require_inside
from ...removal.disk.journal import file_work
from ...removal.edits.notices import add_notice, notice_message, remove_notice
from ...removal.remove import apply_edits
from ...scan.forms import Form
from ...scan.sync import scan_workspace
from ..options import LifecycleOptions
from ..process import Progress, require_unchanged
from ..times import day_of, now_of
from .records import Deprecation, find_deprecation, usable_replacement

_ENTRY_FORMS = (Form.ENTRY, Form.ROW, Form.KEY)


class NoticePlan(NamedTuple):
    deprecation: Deprecation
    deadline: str | None  # None takes the notice out.
    changes: list[FileChange]
    warnings: list[str]

    @property
    def id(self) -> str:
        files = [(c.key, *(entry and entry.digest for entry in (c.before, c.after))) for c in self.changes]
        return hashlib.sha256(ascii((self.deprecation.id, files)).encode()).hexdigest()[:32]


def plan_notice(workspace: Workspace, ref: str, caller: Caller, *, wanted: bool = True) -> NoticePlan:
    """Writing it again brings its date up to date."""
    with file_work(workspace) as roots:
        if roots:
            scan_workspace(workspace, caller.name)
        deprecation = find_deprecation(workspace, ref)
        deprecation.require(Progress.RUNNING, Progress.PAUSED)
        node = workspace.nodes([deprecation.node]).get(deprecation.node) or deprecation.last_known_node()
        deadline = day_of(deprecation.deadline(now_of(workspace))) if wanted else None
        changes = list(_changes(workspace, deprecation, node, deadline))
        return NoticePlan(deprecation, deadline, changes, hard_link_warnings(roots, changes))


def _changes(workspace: Workspace, deprecation: Deprecation, node: Node, deadline: str | None) -> Iterator[FileChange]:
    places: defaultdict[tuple[str, str], dict[int | None, None]] = defaultdict(dict)
    for reference in filter(_is_registry_entry, workspace.references_into([node.id])):
        places[reference.repository, reference.path][reference.line] = None
    if node.repository and node.path:
        places[node.repository, node.path][None] = None  # Last, since only this one adds lines.
    replacement = usable_replacement(workspace, deprecation.replacement)
    message = deadline and notice_message(date.fromisoformat(deadline), replacement)
    repositories = workspace.view().repositories
    for repository, path in sorted({*places, *deprecation.notice_files}):
        if repository not in repositories:
            continue
        require_inside(root := repositories[repository].root, [path])
        before = read_entry(root, path)
        if before is None or before.is_link or before.is_folder:
            continue
        data = remove_notice(path, before.data, node)
        for line in places[repository, path] if message else ():
            data = add_notice(path, data, node, message or "", line)
        if data != before.data:
            yield FileChange(repository, path, before, before.edited(data))


def _is_registry_entry(reference: Reference) -> bool:
    """An entry about the node itself. A cell or a step belongs to an entry about something else."""
    is_registry = (reference.type, reference.severity) == (DependencyType.CONFIGURATION, Strength.OPTIONAL)
    is_listing = reference.form in _ENTRY_FORMS or (is_registry and reference.form not in (Form.CELL, Form.STEP))
    return is_listing and reference.role is FileRole.LIVE and reference.confidence is Confidence.EXACT


def write_notice(
    workspace: Workspace, options: LifecycleOptions, ref: str, caller: Caller, plan_id: str | None
) -> Deprecation:
    with file_work(workspace):
        plan = plan_notice(workspace, ref, caller)
        if plan_id not in (None, plan.id):
            raise ExciseError(Code.STALE_PLAN, "The files or the deadline changed after the preview. Preview it again.")
        if not plan.changes and not plan.deprecation.notice_files:
            message = f"{plan.deprecation.name} has no file or registry entry that can hold a notice."
            raise ExciseError(Code.INVALID_INPUT, message)
        _apply(workspace, options, plan, caller)
    return find_deprecation(workspace, plan.deprecation.id)


def take_notice_out(workspace: Workspace, options: LifecycleOptions, deprecation: Deprecation, caller: Caller) -> None:
    if deprecation.notice_files:
        with file_work(workspace):
            _apply(workspace, options, plan_notice(workspace, deprecation.id, caller, wanted=False), caller)


def _apply(workspace: Workspace, options: LifecycleOptions, plan: NoticePlan, caller: Caller) -> None:
    deprecation = plan.deprecation
    files = sorted({*deprecation.notice_files, *(change.key for change in plan.changes)})
    noted = deprecation.but(notice_files=files, notice_deadline=plan.deadline)

    def also(_removal: object) -> Change:
        require_unchanged(workspace, deprecation)
        return Change(put=Rows(records=[noted.record(workspace.revision() + 1)]))

    if plan.changes:
        kind = "deprecation-notice-written" if plan.deadline else "deprecation-notice-removed"
        subjects = [deprecation.node]
        apply_edits(workspace, options, plan.changes, caller, kind=kind, reason=None, subjects=subjects, also=also)
