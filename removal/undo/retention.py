"""Keeps backups for as long as anything needs them, and checks that they are whole."""

from datetime import timedelta
from pathlib import Path

from ...graph.errors import ExciseError
from ...graph.workspace import Workspace
from ..disk.backup import SUFFIX, backups_of, read_backup, time_of
from ..disk.journal import journals
from ..options import RemovalOptions
from ..records import RUNS, UNMERGED, Status, all_soft_removals, list_removals
from .checkpoints import decisions_since, list_checkpoints
from .rows import read_waiting


def needed_backups(workspace: Workspace) -> set[str]:
    """Those that never expire: of a quarantine, a journal, an unmerged branch, or anything after a checkpoint."""
    checkpoints = list_checkpoints(workspace)
    # Going back to a checkpoint can bring back a quarantine that has ended since.
    paths = [soft.quarantine for soft in all_soft_removals(workspace) if soft.targets or checkpoints]
    paths += [journal.backup for journal in journals(workspace).values()]
    paths += [waiting["backup"] for waiting in workspace.records(UNMERGED).values()]
    paths += [path for path, *_ in read_waiting(workspace).edits]
    if checkpoints:
        events = decisions_since(workspace, checkpoints[-1].revision)
        undone = {event.details.get("removal") for event in events}
        paths += [event.details.get("backup") for event in events]
        paths += [removal.backup for removal in list_removals(workspace) if removal.id in undone]
    return {Path(path).name for path in paths if path}


def expire_backups(workspace: Workspace, options: RemovalOptions) -> list[Path]:
    """Deletes those that are past their time, and returns them. No backup goes before the day that was promised."""
    now = workspace.now()
    old = [p for p in backups_of(options.home, workspace.name) if time_of(p) + timedelta(options.backup_days) < now]
    if old:
        kept = needed_backups(workspace)
        for removal in list_removals(workspace):
            if removal.backup and (removal.status is Status.RUNNING or (removal.backup_expires or now) > now):
                kept.add(Path(removal.backup).name)
        # A folder that another store shares may hold a quarantine of which this one knows nothing.
        old = [path for path in old if path.name not in kept and _is_of_this_store(workspace, path)]
    unfinished = backups_of(options.home, workspace.name, f"{SUFFIX}.partial")
    for path in old + [path for path in unfinished if time_of(path) + timedelta(days=1) < now]:
        path.unlink(missing_ok=True)
    return old


def _is_of_this_store(workspace: Workspace, backup: Path) -> bool:
    operation, store, name = backup.name.removesuffix(SUFFIX).rpartition("-")[2], workspace.store, workspace.name
    return store.value(name, RUNS, operation) is not None or store.committed(name, operation) is not None


def verify_backups(workspace: Workspace, options: RemovalOptions) -> list[str]:
    """A sentence for each backup that is damaged, or missing while it is still needed or promised."""
    now, present = workspace.now(), backups_of(options.home, workspace.name)
    expected = needed_backups(workspace) | {
        Path(removal.backup).name
        for removal in list_removals(workspace)
        if removal.backup and removal.status is Status.DONE and (removal.backup_expires or now) > now
    }
    problems = [f"The backup {name} is missing." for name in sorted(expected - {path.name for path in present})]
    for path in present:
        try:
            read_backup(path)
        except ExciseError as error:
            problems.append(error.message.removesuffix(" Nothing was changed."))
    return problems
