"""Undoes a removal, a migration or an edit: by its id, or from its backup alone."""

import uuid
from collections.abc import Callable, Generator, Iterable, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Json, Record, Rows, State, UsageTotal
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace, stamp
from ...scan.sync import scan_workspace
from ..disk.backup import Backup, backup_path, read_backup, write_backup
from ..disk.changes import FileChange, Roots, shown
from ..disk.journal import file_work, transact
from ..hooks import hook_payload, run_command
from ..manual import nodes_with_data
from ..options import RemovalOptions
from ..pipeline.application import Also
from ..pipeline.branches import drop_branches, follow_merges
from ..pipeline.graph_changes import joined
from ..pipeline.outcome import people_of
from ..pipeline.run import at_work, try_claim, wait_for_claim
from ..records import (
    APPLIED,
    SOFT,
    UNMERGED,
    Removal,
    SoftRemoval,
    Status,
    all_soft_removals,
    find_removal,
    records_of,
    result_of,
    save_removal,
)
from .files import FileUndo
from .recovery import settle_run
from .rows import read_waiting, rows_back

_MOST_NOTES = 200


class Act(NamedTuple):
    """Who undoes what, for the audit log."""

    kind: str
    actor: str
    reason: str | None
    subjects: Sequence[str]
    details: Json
    operation: str | None = None


def commit_undo(
    workspace: Workspace, roots: Roots, act: Act, changes: Sequence[FileChange], change_of: Callable[[], Change]
) -> None:
    """Files and graph as one, then a scan for what follows from the files. It has a backup of its own."""
    operation, at, path = act.operation or uuid.uuid4().hex[:16], stamp(workspace.now()), None
    about = {"id": operation, "kind": act.kind.upper(), "at": at, "actor": act.actor, "reason": act.reason}
    used = {change.repository: str(roots[change.repository]) for change in changes}
    backup = Backup(about | {"targets": list(act.subjects), "names": [], "roots": used}, changes)
    if changes:
        path = backup_path(workspace.options.home, workspace.name, act.kind, at, operation)
        write_backup(path, backup)

    def attempt(revision: int) -> None:
        details = {**act.details, "backup": path and str(path)}
        who = {"actor": act.actor, "reason": act.reason, "subjects": act.subjects}
        workspace.commit(change_of(), revision, kind=act.kind, details=details, operation_id=operation, **who)

    transact(workspace, roots, path or Path(), backup, lambda: workspace.write(attempt))
    with _once_done(act.kind, "the scan after it failed"):
        scan_workspace(workspace, act.actor)


@contextmanager
def _once_done(kind: str, failure: str) -> Generator[None]:
    """An error after the commit must not read as if nothing had changed."""
    try:
        yield
    except ExciseError as error:
        raise ExciseError(error.code, f"The {kind} is done, but {failure}. {error}") from error


def restore(
    workspace: Workspace,
    options: RemovalOptions,
    removal_id: str,
    caller: Caller,
    *,
    reason: str | None = None,
    also: Also | None = None,
    backup: Backup | None = None,
) -> Removal:
    """All or nothing. Repeating it changes nothing. `backup` stands in for the removal's own file."""
    is_running = find_removal(workspace, removal_id).status is Status.RUNNING
    claim = try_claim(workspace, removal_id) if is_running else wait_for_claim(workspace, removal_id)
    if claim is None:
        raise ExciseError(Code.CONFLICT, f"The removal {removal_id} is still running. Cancel it, or wait.")
    with at_work(), claim:
        removal = settle_run(workspace, options, removal_id)
        claim.is_settled = True
        if not removal.is_committed:
            raise ExciseError(Code.CONFLICT, f"The removal {removal_id} changed nothing, so nothing is to restore.")
        follow_merges(workspace, options)
        if record := records_of(workspace, [removal_id]).get(removal_id):
            removal.notes = _restore(workspace, options, removal, record, caller, reason, also, backup)
            with _once_done("restore", "its notes could not be stored"):
                save_removal(workspace, removal)
    return find_removal(workspace, removal_id)


def _restore(
    workspace: Workspace,
    options: RemovalOptions,
    removal: Removal,
    record: Record,
    caller: Caller,
    reason: str | None,
    also: Also | None,
    backup: Backup | None,
) -> list[str]:
    consequences = result_of(workspace, removal.id).get("consequences", {})
    details = {"removal": removal.id, "mode": removal.mode, "names": removal.names, "of": removal.kind}
    act = Act("restore", caller.name, reason, removal.targets, details | people_of(consequences))

    def closing() -> Change:
        if workspace.record(*record.key) is None:
            raise ExciseError(Code.CONFLICT, f"The removal {removal.id} has just been undone by somebody else.")
        return joined(Change(drop=Rows(records=[record])), also(removal) if also else Change())

    if record.collection == UNMERGED:
        with file_work(workspace) as roots:
            commit_undo(workspace, roots, act, [], closing)
            return drop_branches(workspace, record.value["branch"], removal.id)
    if record.collection == APPLIED:
        return restore_backup(workspace, options, backup or read_backup(Path(record.value["backup"])), act, closing)
    if not record.value["targets"]:
        # It has run its course, so it is the hard removals that are to be undone.
        first, *later = record.value["ended_by"]
        notes = [note for id_ in later[::-1] for note in restore(workspace, options, id_, caller, reason=reason).notes]
        own = also and (lambda _: also(removal))
        return notes + restore(workspace, options, first, caller, reason=reason, also=own).notes
    # A hard removal that waits on a branch would delete what is restored here.
    held = record.value["earlier"].keys()
    waiting = [id_ for id_, value in workspace.records(UNMERGED).items() if not held.isdisjoint(value["nodes"])]
    notes = [note for id_ in waiting for note in restore(workspace, options, id_, caller, reason=reason).notes]
    return notes + _restore_soft(workspace, options, removal, act, closing, backup)


def _restore_soft(
    workspace: Workspace,
    options: RemovalOptions,
    removal: Removal,
    act: Act,
    closing: Callable[[], Change],
    backup: Backup | None,
) -> list[str]:
    notes: list[str] = []

    def change_of() -> Change:
        closed, every = closing(), all_soft_removals(workspace)
        earlier = next(soft.earlier for soft in every if soft.id == removal.id)
        others = [soft for soft in every if soft.id != removal.id and not earlier.keys().isdisjoint(soft.earlier)]
        notes[:] = [
            f"The removal {soft.id} still holds {listed(sorted(soft.earlier.keys() & earlier))}." for soft in others
        ]
        freed = workspace.nodes(earlier.keys() - {id_ for soft in others for id_ in soft.earlier}).values()
        nodes = [node._replace(state=earlier[node.id]) for node in freed if node.state is State.SOFT_REMOVED]
        return joined(Change(put=Rows(nodes)), closed)

    with file_work(workspace) as roots:
        soft = next(soft for soft in all_soft_removals(workspace) if soft.id == removal.id)
        files = FileUndo(workspace, roots)
        if soft.quarantine:
            files.undo((backup or read_backup(Path(soft.quarantine))).changes)
        commit_undo(workspace, roots, act, files.changes(), change_of)
    return notes + (run_switch_hook(workspace, options, "enable", soft.id, soft.earlier) if soft.disabled else [])


def restore_backup(
    workspace: Workspace, options: RemovalOptions, backup: Backup, act: Act, closing: Callable[[], Change]
) -> list[str]:
    """Returns what a person should know."""
    id_, notes = backup.about["id"], []
    ended = [soft for soft in all_soft_removals(workspace) if id_ in soft.ended_by]

    def change_of() -> Change:
        notes.clear()
        over = [Record(SOFT, s.id, {}) for s in all_soft_removals(workspace) if id_ in s.ended_by and is_over(s)]
        return joined(rows_back(workspace, backup.graph, waiting, notes), Change(drop=Rows(records=over)), closing())

    def is_over(soft: SoftRemoval) -> bool:
        return not soft.targets and records_of(workspace, soft.ended_by).keys() <= {id_}

    with file_work(workspace) as roots:
        files = FileUndo(workspace, roots)
        own = [*backup.changes, *backup.quarantined]
        files.undo(own)
        missing = [change.key for change in files.missing]
        waiting = _undo_waiting_edits(workspace, files, {change.key for change in own if change.after is None})
        if stored := workspace.record(APPLIED, id_):
            waiting += [[stored["backup"], *key] for key in missing]
        changes = files.changes()
        change_of()  # So that a taken id is refused before any file is touched.
        _add_missing_usage(workspace, backup.usage)
        commit_undo(workspace, roots, act, changes, change_of)
    notes += (f"{shown(path)} has been deleted since, so it stays deleted." for _, path in missing)
    notes += (f"{path} has been edited since, and those edits are kept." for path in files.merged)
    for soft in (soft for soft in ended if soft.disabled):
        notes += run_switch_hook(workspace, options, "enable", soft.id, [n.id for n in backup.graph.before.nodes])
    if options.purge_hook and nodes_with_data(backup.graph.before.nodes):
        notes.append("What the purge hook deleted in other systems is not in the backup.")
    return notes[:_MOST_NOTES] + ([f"... and {len(notes) - _MOST_NOTES:,} more."] if notes[_MOST_NOTES:] else [])


def _undo_waiting_edits(workspace: Workspace, files: FileUndo, returning: set[tuple[str, str]]) -> list[list[str]]:
    """A file may come back holding the edit of a removal that was restored while it was away. Returns those left."""
    edits = read_waiting(workspace).edits
    due = [edit for edit in edits if (edit[1], edit[2]) in returning]
    for path in sorted({path for path, *_ in due}, reverse=True):
        files.undo(change for change in read_backup(Path(path)).changes if [path, *change.key] in due)
    return [edit for edit in edits if edit not in due]


def _add_missing_usage(workspace: Workspace, totals: Sequence[UsageTotal]) -> None:
    """A removal leaves usage in the store, so this adds something only on another store."""
    if totals:
        stored = {t[:6]: t.uses for t in workspace.store.usage(workspace.name, {total.node for total in totals})}
        short = [t._replace(uses=t.uses - stored.get(t[:6], 0)) for t in totals if t.uses > stored.get(t[:6], 0)]
        if short:
            workspace.store.add_usage(workspace.name, short)


def run_switch_hook(
    workspace: Workspace, options: RemovalOptions, name: str, removal: str, ids: Iterable[str]
) -> list[str]:
    """Runs the hook "enable" or "disable", and says so if that is left for a person."""
    command = options.enable_hook if name == "enable" else options.disable_hook
    if not command:
        return [f"The operator has set no {name}_hook, so {name} the service of removal {removal} by hand."]
    payload = hook_payload(name, workspace.name, removal, workspace.nodes(list(ids)).values())
    result = run_command(command, timeout=options.hook_seconds, payload=payload)
    return [] if result.ok else [f"The {name} hook failed, so do its work by hand. {result.output}"]
