"""What a deprecation and a phase-out share: a node, a timer, and the ways to stop and start that timer."""

import secrets
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ConfigDict

from ..graph.access import Caller
from ..graph.changes.sources import current_ids
from ..graph.errors import Code, ExciseError
from ..graph.model import Change, Node, Record, Rows
from ..graph.stores.encoding import dump_rows, load_rows
from ..graph.stores.port import EventFilter
from ..graph.workspace import Workspace
from .notifications.messages import message_about
from .options import MAX_DAYS
from .times import days_after, days_between, now_of


class Progress(StrEnum):
    """Where a deprecation or a phase-out stands."""

    RUNNING = "RUNNING"
    PAUSED = "PAUSED"
    CANCELLED = "CANCELLED"
    DONE = "DONE"


class Process(BaseModel):
    """Stored as a record, so it changes in the same commit as the graph, and a revert takes it back too."""

    model_config = ConfigDict(frozen=True)
    collection: ClassVar[str]

    id: str
    node: str
    name: str
    snapshot: dict[str, Any]  # The node's row, to show once it has gone.
    actor: str
    reason: str | None
    started: str
    due: str  # Of the next step; once it is over, when it ended.
    status: Progress = Progress.RUNNING
    paused_at: str | None = None
    note: str | None = None  # Why it is paused or was cancelled.
    revision: int = 0  # Of the commit that last wrote it.

    @classmethod
    def fields_for(cls, workspace: Workspace, node: Node, caller: Caller, reason: str | None) -> dict[str, Any]:
        return {
            "id": f"{cls.collection}-{secrets.token_hex(4)}",
            "node": node.id,
            "name": node.name,
            "snapshot": dump_rows(Rows([node])),
            "actor": caller.name,
            "reason": reason,
            "started": now_of(workspace),
        }

    @property
    def is_open(self) -> bool:
        return self.status in (Progress.RUNNING, Progress.PAUSED)

    def is_due(self, now: str) -> bool:
        return self.status is Progress.RUNNING and self.due <= now

    def last_known_node(self) -> Node:
        return load_rows(self.snapshot).nodes[0]._replace(id=self.node)

    def but(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)

    def record(self, revision: int) -> Record:
        return Record(self.collection, self.id, self.but(revision=revision).model_dump(mode="json"))

    def require(self, *statuses: Progress) -> None:
        if self.status not in statuses:
            raise ExciseError(Code.CONFLICT, f"The {self.collection} of {self.name} is {self.status.lower()}.")

    def next_due(self, now: str) -> str:
        """While it is paused, as if it were resumed now."""
        return days_after(self.due, max(0, days_between(self.paused_at, now))) if self.paused_at else self.due

    def paused(self, now: str, note: str | None) -> Self:
        self.require(Progress.RUNNING)
        return self.but(status=Progress.PAUSED, paused_at=now, note=note)

    def resumed(self, now: str) -> Self:
        self.require(Progress.PAUSED)
        return self.but(status=Progress.RUNNING, due=self.next_due(now), paused_at=None, note=None)

    def extended(self, now: str, days: float) -> Self:
        """The days count from now if it is overdue."""
        self.require(Progress.RUNNING, Progress.PAUSED)
        start = max(self.due, self.paused_at or now)
        if not 0 < days <= MAX_DAYS - days_between(self.paused_at or now, start):
            message = f"`days` is {days:g}. It must be above 0, and leave at most {MAX_DAYS:,} days to run."
            raise ExciseError(Code.INVALID_INPUT, message)
        return self.but(due=days_after(start, days))

    def cancelled(self, now: str, note: str | None) -> Self:
        return self.but(status=Progress.CANCELLED, due=now, paused_at=None, note=note)


P = TypeVar("P", bound=Process)


def stored_processes(workspace: Workspace, kind: type[P]) -> list[P]:
    """Newest first. One whose file has moved goes by the new id."""
    found = [kind.model_validate(value) for value in workspace.records(kind.collection).values()]
    ids = current_ids(workspace, {process.node for process in found}) if found else {}
    found.sort(key=lambda process: (process.started, process.revision), reverse=True)
    return [process.but(node=ids[process.node]) for process in found]


def last_revert(workspace: Workspace) -> tuple[int, str]:
    """Its revision and its time."""
    reverts = workspace.store.events(workspace.name, EventFilter(kind="revert"), 1)
    return (reverts[0].revision, reverts[0].at) if reverts else (0, "")


def held_after_revert(process: P, revert: tuple[int, str]) -> P:
    """A revert leaves it overdue, and the scheduler would at once redo what a person has just undone."""
    revision, at = revert
    if revision > process.revision and process.is_due(at):
        return process.paused(process.due, "The workspace was reverted to a checkpoint.")
    return process


def pick(workspace: Workspace, processes: Sequence[P], ref: str, what: str) -> P:
    """By its own id, or the latest one of the node with this ref."""
    if by_id := [process for process in processes if process.id == ref]:
        return by_id[0]
    node = workspace.find(ref)
    theirs = [p for p in processes if (p.node == node.id if node else ref in (p.node, p.name))]
    if not theirs:
        raise ExciseError(Code.NOT_FOUND, f"{ref[:200]!r} names no {what}, and no node that has one.")
    return max(theirs, key=lambda process: process.is_open)


def commit_step(
    workspace: Workspace,
    revision: int,
    process: P,
    actor: str,
    step: str,
    title: str,
    *lines: str | None,
    reason: str | None = None,
    rows: Rows | None = None,
    for_admins: bool = False,
) -> P:
    """Stores the process along with `rows`, and tells everybody concerned."""
    why = f"By {actor}: {reason}" if reason else None
    message = message_about(workspace, [process.node], title, *lines, why, for_admins=for_admins)
    event = workspace.commit(
        Change(put=Rows(records=[process.record(revision + 1)]) + (rows or Rows())),
        revision,
        kind=f"{process.collection}-{step}",
        actor=actor,
        reason=reason,
        subjects=[process.node],
        details={process.collection: process.id, **message.details()},
    )
    return process.but(revision=event.revision)


def require_unchanged(workspace: Workspace, process: Process) -> None:
    stored = workspace.record(process.collection, process.id)
    if stored is None or stored["revision"] != process.revision:
        raise ExciseError(Code.CONFLICT, f"The {process.collection} of {process.name} has just changed. Try again.")
