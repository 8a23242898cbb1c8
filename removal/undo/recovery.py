"""Ends what a dead process left half done, so that each operation is wholly before or wholly after."""

from pathlib import Path

from ...graph.errors import Code, ExciseError
from ...graph.workspace import Workspace
from ..disk.backup import read_backup
from ..disk.journal import journals, settle_journals
from ..options import RemovalOptions
from ..pipeline.isolation import discard_copy
from ..pipeline.run import Run, claimed_ids, drain, try_claim
from ..records import RUNS, UNMERGED, Removal, Status, find_removal, records_of

__all__ = ["drain", "recover", "settle_run"]


def recover(workspace: Workspace, options: RemovalOptions, *, keep_edits: bool = False) -> list[str]:
    """Call it before the scan, at each start and now and then. Returns what a person should be told.

    A journal whose files or branch have changed since is left alone, and stops all other file work. With `keep_edits`
    the files that nobody has touched are rolled back all the same.
    """
    notes = settle_journals(workspace, keep_edits=keep_edits)
    for id_ in claimed_ids(workspace):
        if claim := try_claim(workspace, id_):
            with claim:
                try:
                    notes += _settled_note(workspace, options, id_)
                    claim.is_settled = True
                except ExciseError as error:
                    notes += [] if error.message in notes else [error.message]
    if workspace.records(UNMERGED):
        from ..pipeline.branches import follow_merges

        try:
            follow_merges(workspace, options)
        except ExciseError as error:
            notes.append(f"The graph cannot follow a merged removal yet. {error.message}")
    return notes


def _settled_note(workspace: Workspace, options: RemovalOptions, id_: str) -> list[str]:
    stored = workspace.store.value(workspace.name, RUNS, id_)
    if stored is None or stored.value["status"] != Status.RUNNING:
        discard_copy(options.home, id_)
        return []
    removal = settle_run(workspace, options, id_)
    return [removal.error["message"] if removal.error else f"The interrupted removal {id_} has been finished."]


def settle_run(workspace: Workspace, options: RemovalOptions, id_: str) -> Removal:
    """Stores the end of a run if its process has died. The caller holds its claim."""
    removal = find_removal(workspace, id_)
    if removal.status is not Status.RUNNING:
        return removal
    from ..pipeline.application import run_hooks, verify_end_state
    from ..pipeline.branches import drop_branches

    stuck = settle_journals(workspace)
    if any(journal.operation == id_ for journal in journals(workspace).values()):
        raise ExciseError(Code.CONFLICT, stuck[0])
    discard_copy(options.home, id_)
    run = Run(workspace, removal)
    removal.is_committed = workspace.store.committed(workspace.name, id_) is not None
    if not removal.is_committed:
        if removal.branch and removal.is_applying:
            drop_branches(workspace, removal.branch, id_)
        message = (
            f"The removal {id_} was interrupted, and nothing is changed. `excise resume-removal {id_}` runs it again."
        )
        run.finish(Status.FAILED, ExciseError(Code.UNAVAILABLE, message))
        return removal
    run.end()
    try:
        if not removal.branch and records_of(workspace, [id_]):
            nodes = read_backup(Path(str(removal.backup))).graph.before.nodes
            # The files were all in place before the commit, and may have been edited since.
            verify_end_state(run, {}, (), nodes)
            run_hooks(run, options, nodes)
    except ExciseError as error:
        run.finish(Status.FAILED, error)
    else:
        run.finish(Status.DONE)
    return find_removal(workspace, id_)
