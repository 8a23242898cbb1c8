"""Named points in the history, and going back to one: all or nothing, files included."""

import hashlib
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple

from ...graph.access import Caller, Role
from ...graph.changes.integrity import require_label
from ...graph.errors import Code, ExciseError, StaleRevisionError
from ...graph.model import Change, Event, Record, Rows
from ...graph.repositories import REPOSITORIES
from ...graph.stores.port import EventFilter
from ...graph.topology.risk import counted
from ...graph.workspace import Workspace, stamp
from ..disk.backup import read_backup
from ..disk.changes import shown
from ..disk.journal import file_work
from ..options import RemovalOptions
from ..pipeline.branches import drop_branches
from ..pipeline.run import at_work
from ..records import UNMERGED, all_soft_removals
from .files import FileUndo
from .restore import Act, commit_undo, run_switch_hook

CHECKPOINTS = "checkpoint"
# These events say what is so, rather than what somebody decided. A scan is done again instead of being reversed.
_OBSERVATIONS = ("scan", "bind", "usage", "checkpoint", "delete-checkpoint")
_UNREVERTED_RECORDS = (CHECKPOINTS, REPOSITORIES, "parked", "move")


class Checkpoint(NamedTuple):
    name: str
    revision: int  # The last one that a revert keeps.
    actor: str
    at: datetime

    def record(self) -> Record:
        """For a caller that puts a checkpoint into a commit of its own."""
        return Record(CHECKPOINTS, self.name, {"revision": self.revision, "actor": self.actor, "at": stamp(self.at)})


class Reverted(NamedTuple):
    revision: int
    events: int
    files: int
    notes: list[str]


def list_checkpoints(workspace: Workspace) -> list[Checkpoint]:
    """Newest first."""
    found = [
        Checkpoint(name, value["revision"], value["actor"], datetime.fromisoformat(value["at"]))
        for name, value in workspace.records(CHECKPOINTS).items()
    ]
    return sorted(found, key=lambda checkpoint: -checkpoint.revision)


def find_checkpoint(workspace: Workspace, name: str) -> Checkpoint:
    for checkpoint in list_checkpoints(workspace):
        if checkpoint.name == name:
            return checkpoint
    raise ExciseError(Code.NOT_FOUND, f"No checkpoint is called {name[:100]!r}.")


def create_checkpoint(workspace: Workspace, name: str, caller: Caller) -> Checkpoint:
    require_label(name, "The checkpoint's name")

    def attempt(revision: int) -> Checkpoint:
        if (existing := workspace.record(CHECKPOINTS, name)) is not None:
            if existing["revision"] == revision - 1:
                return find_checkpoint(workspace, name)  # A retry.
            raise ExciseError(Code.CONFLICT, f"There is already a checkpoint called {name!r}.")
        checkpoint = Checkpoint(name, revision, caller.name, workspace.now())
        change = Change(put=Rows(records=[checkpoint.record()]))
        workspace.commit(change, revision, kind="checkpoint", actor=caller.name, details={"checkpoint": name})
        return checkpoint

    return workspace.write(attempt)


def delete_checkpoint(workspace: Workspace, name: str, actor: str = "excise") -> int:
    """The backups that only it needed can then expire."""

    def attempt(revision: int) -> int:
        change = Change(drop=Rows(records=[find_checkpoint(workspace, name).record()]))
        details = {"checkpoint": name}
        return workspace.commit(change, revision, kind="delete-checkpoint", actor=actor, details=details).revision

    return workspace.write(attempt)


def decisions_since(workspace: Workspace, revision: int) -> list[Event]:
    """The events that a revert undoes, newest first."""
    events = workspace.store.events(workspace.name, EventFilter(after_revision=revision))
    return [event for event in events if event.kind not in _OBSERVATIONS]


def revert(
    workspace: Workspace,
    options: RemovalOptions,
    name: str,
    caller: Caller,
    reason: str | None = None,
    *,
    key: str | None = None,
) -> Reverted:
    """Undoes all that was done through Excise since the checkpoint. What people did to the files themselves stays."""
    caller.require(Role.ADMIN, "revert to a checkpoint")
    operation = key and hashlib.sha256(f"revert {key}".encode()).hexdigest()[:16]
    with at_work(), file_work(workspace) as roots:
        if operation and (done := workspace.store.committed(workspace.name, operation)):
            if done.details["checkpoint"] != name:
                raise ExciseError(Code.CONFLICT, f"The idempotency key {key!r} was already used for another request.")
            return Reverted(done.revision, done.details["events"], done.details["files"], [])
        checkpoint = find_checkpoint(workspace, name)
        events = decisions_since(workspace, checkpoint.revision)
        if not events:
            return Reverted(workspace.revision(), 0, 0, [])
        wanted = _rows_before(workspace, events)
        files = FileUndo(workspace, roots)
        for event in events:
            if event.details.get("backup") and event.kind != "branch-removal":
                files.undo(_changes_of(event))
        changes, notes = files.changes(), []

        def change_of() -> Change:
            if decisions_since(workspace, events[0].revision):
                raise ExciseError(Code.CONFLICT, StaleRevisionError().message)
            return _attachable(workspace, wanted, notes)

        disabled, unmerged = _disabled(workspace), workspace.records(UNMERGED)
        counts = {"events": len(events), "files": sum(not change.is_folder for change in changes)}
        act = Act("revert", caller.name, reason, (), {"checkpoint": name, **counts}, operation)
        commit_undo(workspace, roots, act, changes, change_of)
        for id_ in unmerged.keys() - workspace.records(UNMERGED).keys():
            notes += drop_branches(workspace, unmerged[id_]["branch"], id_)
    notes += (f"{shown(change.path)} has been deleted since, so it stays deleted." for change in files.missing)
    now_disabled = _disabled(workspace)
    for hook, these, others in (("enable", disabled, now_disabled), ("disable", now_disabled, disabled)):
        for id_ in sorted(these.keys() - others.keys()):
            notes += run_switch_hook(workspace, options, hook, id_, these[id_])
    return Reverted(workspace.revision(), counts["events"], counts["files"], notes)


def _changes_of(event: Event) -> list[Any]:
    is_only_a_snapshot = event.kind == "soft-removal" and not event.details.get("quarantine")
    return [] if is_only_a_snapshot else list(read_backup(Path(event.details["backup"])).changes)


def _disabled(workspace: Workspace) -> dict[str, list[str]]:
    return {soft.id: [*soft.earlier] or soft.targets for soft in all_soft_removals(workspace) if soft.disabled}


def _rows_before(workspace: Workspace, events: list[Event]) -> Change:
    """Each row that the events touched, as the oldest of them found it. The scan redoes the references."""
    for event in (event for event in events if not event.reversible):
        message = f"The {event.kind} of revision {event.revision} cannot be reversed, so nothing was changed."
        raise ExciseError(Code.CONFLICT, message)
    images = workspace.store.images(workspace.name, events[-1].revision - 1, events[0].revision)
    tables: list[dict[Any, tuple[bool, Any]]] = [{}, {}, {}, {}]
    for sides in (images.get(event.revision) for event in events):
        for existed, rows in ((False, sides.after), (True, sides.before)) if sides else ():
            records = [record for record in rows.records if record.collection not in _UNREVERTED_RECORDS]
            for table, some in zip(tables, (rows.nodes, rows.dependencies, (), records), strict=True):
                table.update((row.key, (existed, row)) for row in some)
    put, drop = (Rows(*([row for was, row in t.values() if was is kept] for t in tables)) for kept in (True, False))
    return Change(put, drop)


def _attachable(workspace: Workspace, wanted: Change, notes: list[str]) -> Change:
    """A file may have gone from the disk since, and taken an end of a dependency with it."""
    index = workspace.view().index
    back, gone = {node.id for node in wanted.put.nodes}, {node.id for node in wanted.drop.nodes}

    def exists(id_: str) -> bool:
        return id_ in back or (id_ in index and id_ not in gone)

    nodes = [
        node if node.parent is None or exists(node.parent) else node._replace(parent=None) for node in wanted.put.nodes
    ]
    dependencies = [d for d in wanted.put.dependencies if exists(d.source) and exists(d.target)]
    lost = len(wanted.put.dependencies) - len(dependencies)
    notes[:] = [f"{counted(lost, 'link')} between nodes could not come back, as one end is gone."] if lost else []
    return Change(Rows(nodes, dependencies, [], wanted.put.records), wanted.drop)
