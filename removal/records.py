"""What is stored about removals.

A run's progress is an operational value. What it did to the graph is a record, written by the same commit as the
graph, and dropped by the commit that undoes it.
"""

from collections.abc import Collection
from datetime import datetime
from enum import StrEnum
from typing import Any, NamedTuple

from pydantic import BaseModel

from ..graph.changes.sources import current_ids
from ..graph.errors import Code, ExciseError
from ..graph.model import Json, Record, Rows, State
from ..graph.workspace import Workspace
from .request import Mode

RUNS, RESULTS = "removal-run", "removal-result"  # Values.
SOFT, APPLIED, UNMERGED = "soft-removal", "applied-removal", "unmerged-removal"  # Records.


class Status(StrEnum):
    RUNNING = "RUNNING"
    DONE = "DONE"
    FAILED = "FAILED"
    CANCELLED = "CANCELLED"
    RESTORED = "RESTORED"


class Kind(StrEnum):
    REMOVAL = "REMOVAL"
    MIGRATION = "MIGRATION"
    EDIT = "EDIT"


class StageStatus(StrEnum):
    PENDING = "PENDING"
    RUNNING = "RUNNING"
    PASSED = "PASSED"
    FAILED = "FAILED"
    SKIPPED = "SKIPPED"


class Category(StrEnum):
    LOGIC = "LOGIC"
    SECURITY = "SECURITY"
    PERFORMANCE = "PERFORMANCE"


class Stage(BaseModel):
    name: str
    status: StageStatus = StageStatus.PENDING
    started: datetime | None = None
    seconds: float | None = None
    evidence: list[str] = []


class Removal(BaseModel):
    id: str
    mode: Mode
    kind: Kind = Kind.REMOVAL
    status: Status = Status.RUNNING
    targets: list[str]
    names: list[str]
    replacement: str | None = None
    actor: str
    reason: str | None = None
    forced: bool = False
    by_admin: bool = False
    started: datetime
    ended: datetime | None = None
    due: datetime | None = None
    backup: str | None = None
    backup_expires: datetime | None = None
    branch: str | None = None
    stages: list[Stage] = []
    error: dict[str, Any] | None = None  # Its message, and what a GraphQL error has as extensions.
    notes: list[str] = []  # What a person should know about a restore.
    request: dict[str, Any] | None = None
    fingerprint: str | None = None  # Of the request as it was sent, to know a retry by.
    plan_id: str | None = None  # Only if the caller gave one.
    is_applying: bool = False  # Too late to cancel.
    is_committed: bool = False


class SoftRemoval(NamedTuple):
    """One that has not been restored. A hard removal takes its nodes out of it, and is then listed in `ended_by`."""

    id: str
    targets: list[str]
    earlier: dict[str, State]  # Its nodes, with the state that each had before any removal.
    started: datetime
    due: datetime
    replacement: str | None = None
    reason: str | None = None
    quarantine: str | None = None  # The backup that holds the only copy of its files.
    disabled: bool = False
    ended_by: tuple[str, ...] = ()
    branch_pending: bool = False  # Its hard removal waits on a branch.

    def record(self) -> Record:
        """Commit `_replace(due=...).record()` to move its timer."""
        times = {"started": self.started.isoformat(), "due": self.due.isoformat()}
        value = self._asdict() | times | {"ended_by": list(self.ended_by)}
        return Record(SOFT, self.id, {k: v for k, v in value.items() if k not in ("id", "branch_pending")})


def all_soft_removals(workspace: Workspace) -> list[SoftRemoval]:
    """Those that a hard removal has completed too. A node whose file has moved goes by its new id."""
    records = workspace.records(SOFT)
    if not records:
        return []
    named = {id_ for value in records.values() for id_ in (*value["earlier"], value["replacement"]) if id_}
    now = current_ids(workspace, named)
    on_branches = {id_ for value in workspace.records(UNMERGED).values() for id_ in value["nodes"]}
    found = []
    for id_, value in records.items():
        targets = [now[target] for target in value["targets"]]
        revived = {
            "targets": targets,
            "earlier": {now[node]: State(state) for node, state in value["earlier"].items()},
            "started": datetime.fromisoformat(value["started"]),
            "due": datetime.fromisoformat(value["due"]),
            "replacement": now.get(value["replacement"]),
            "ended_by": tuple(value["ended_by"]),
            "branch_pending": bool(targets) and on_branches.issuperset(targets),
        }
        found.append(SoftRemoval(id_, **{**value, **revived}))
    return sorted(found, key=lambda soft: (soft.started, soft.id))


def soft_removals(workspace: Workspace) -> list[SoftRemoval]:
    """Those whose timer runs, oldest first."""
    return [soft for soft in all_soft_removals(workspace) if soft.targets]


def due_soft_removals(workspace: Workspace) -> list[SoftRemoval]:
    return [soft for soft in soft_removals(workspace) if soft.due <= workspace.now()]


def removed_nodes(workspace: Workspace) -> dict[str, Json]:
    """By id, what hard removals have taken and nobody has restored: its name, its path and the removal's id."""
    return {
        id_: {"name": name, "path": path, "removal": removal}
        for removal, value in workspace.records(APPLIED).items()
        for id_, (name, path) in value["nodes"].items()
    }


def records_of(workspace: Workspace, ids: Collection[str]) -> dict[str, Record]:
    """By removal. One that was never committed, or has been undone, has none."""
    like = Rows(records=[Record(collection, id_, {}) for id_ in ids for collection in (SOFT, APPLIED, UNMERGED)])
    return {record.name: record for record in workspace.store.stored(workspace.name, like).records}


def find_removal(workspace: Workspace, id_: str) -> Removal:
    value = workspace.store.value(workspace.name, RUNS, id_)
    if value is None:
        raise ExciseError(Code.NOT_FOUND, f"No removal has the id {id_[:100]!r}.")
    return _current(workspace, [Removal.model_validate(value.value)])[0]


def list_removals(workspace: Workspace) -> list[Removal]:
    """Newest first."""
    removals = [Removal.model_validate(value.value) for value in workspace.store.values(workspace.name, RUNS)]
    return sorted(_current(workspace, removals), key=lambda removal: (removal.started, removal.id), reverse=True)


def save_removal(workspace: Workspace, removal: Removal, version: int | None = None) -> bool:
    return workspace.store.put_value(workspace.name, RUNS, removal.id, removal.model_dump(mode="json"), version)


def result_of(workspace: Workspace, id_: str) -> Json:
    """What the pipeline found and did: see `pipeline.outcome.save_result`. Empty before the first stage ends."""
    value = workspace.store.value(workspace.name, RESULTS, id_)
    return value.value if value else {}


def _current(workspace: Workspace, removals: list[Removal]) -> list[Removal]:
    records = records_of(workspace, [removal.id for removal in removals if removal.is_committed])
    for removal in removals:
        record = records.get(removal.id)
        if removal.is_committed and record is None:
            removal.status, removal.due = Status.RESTORED, None
        elif record and record.collection == SOFT:
            removal.due = datetime.fromisoformat(record.value["due"]) if record.value["targets"] else None
    return removals
