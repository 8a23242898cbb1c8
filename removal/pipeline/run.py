"""One run's stored progress, and the claim that shows that its process is alive."""

import fcntl
import os
import threading
import time
from collections.abc import Generator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from ...graph.errors import Code, ExciseError
from ...graph.workspace import Workspace
from ..disk.changes import disk_error
from ..disk.writing import private_folder
from ..records import RUNS, Removal, Stage, StageStatus, Status, find_removal, save_removal

STAGES = ("build", "inspect", "review", "fix", "backup", "apply", "reconcile", "verify", "hooks")
_MOST_EVIDENCE = 50
_work: set[ExitStack] = set()
_work_changed = threading.Condition()


class CancelledError(Exception):
    """Somebody cancelled the run before it applied anything."""


class Claim:
    """A locked file. The system lifts the lock when the process dies, so a free one marks an interrupted run."""

    def __init__(self, file: Path, descriptor: int | None) -> None:
        self._file, self._descriptor = file, descriptor
        self.is_settled = False  # Unless this is set, the file stays for a recovery to find.

    def passed_on(self) -> "Claim":
        heir, self._descriptor = Claim(self._file, self._descriptor), None
        return heir

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._descriptor is not None:
            if self.is_settled:
                with suppress(OSError):
                    self._file.unlink()
            os.close(self._descriptor)


def claimed_ids(workspace: Workspace) -> list[str]:
    return sorted(file.name for file in (workspace.options.home / "running" / workspace.name).glob("*"))


def try_claim(workspace: Workspace, id_: str) -> Claim | None:
    file = private_folder(workspace.options.home, "running", workspace.name) / id_
    try:
        descriptor = os.open(file, os.O_RDWR | os.O_CREAT, 0o600)
    except OSError as error:
        raise disk_error(file, "written", error) from error
    with suppress(BlockingIOError, FileNotFoundError):
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        # The last holder may have deleted the file after it was opened here.
        if os.path.samestat(os.fstat(descriptor), file.stat()):
            return Claim(file, descriptor)
    os.close(descriptor)
    return None


def wait_for_claim(workspace: Workspace, id_: str) -> Claim:
    while (claim := try_claim(workspace, id_)) is None:
        time.sleep(0.02)
    return claim


def at_work() -> ExitStack:
    """Counts as file work that `drain` waits for, until it is closed."""
    ticket = ExitStack()
    with _work_changed:
        _work.add(ticket)
    ticket.callback(_leave, ticket)
    return ticket


def _leave(ticket: ExitStack) -> None:
    with _work_changed:
        _work.discard(ticket)
        _work_changed.notify_all()


def drain(timeout: float | None = None) -> bool:
    """Waits until this process runs no removal, restore or revert. False if the time ran out."""
    with _work_changed:
        return _work_changed.wait_for(lambda: not _work, timeout)


class Run:
    def __init__(self, workspace: Workspace, removal: Removal) -> None:
        self.workspace, self.removal = workspace, removal
        self._stages = {stage.name: stage for stage in removal.stages}
        self._began = time.monotonic()

    def require_wanted(self) -> int:
        """Raises CancelledError if it has been cancelled. Returns the stored version."""
        stored = self.workspace.store.value(self.workspace.name, RUNS, self.removal.id)
        if stored and stored.value["status"] == Status.CANCELLED:
            raise CancelledError
        return stored.version if stored else 0

    def save(self) -> None:
        while not save_removal(self.workspace, self.removal, self.require_wanted()):
            pass

    def begin(self, name: str) -> list[str]:
        """Starts a stage, and gives the list for its evidence."""
        stage = self._stages[name]
        stage.status, stage.started, stage.evidence = StageStatus.RUNNING, self.workspace.now(), []
        self._began = time.monotonic()
        self.save()
        return stage.evidence

    def end(self, status: StageStatus = StageStatus.PASSED) -> None:
        """Ends the stage that is running, if one is. The next save stores that."""
        for stage in self._stages.values():
            if stage.status is StageStatus.RUNNING:
                stage.status = status
                stage.seconds = (stage.seconds or 0) + time.monotonic() - self._began
                if (more := len(stage.evidence) - _MOST_EVIDENCE) > 0:
                    stage.evidence[_MOST_EVIDENCE:] = [f"... and {more:,} more."]

    @contextmanager
    def stage(self, name: str) -> Generator[list[str]]:
        yield self.begin(name)
        self.end()

    def skip(self, why: str, *names: str) -> None:
        for name in names:
            self._stages[name].status, self._stages[name].evidence = StageStatus.SKIPPED, [why]

    def finish(self, status: Status, error: ExciseError | None = None) -> None:
        self.end(StageStatus.SKIPPED if status is Status.CANCELLED else StageStatus.FAILED)
        removal = self.removal
        removal.status, removal.ended = status, self.workspace.now()
        removal.error = error and {"message": error.message, **error.extensions}
        if not removal.is_committed:
            removal.due = None
        for stage in removal.stages:
            if stage.status is StageStatus.PENDING:
                stage.status = StageStatus.SKIPPED
        save_removal(self.workspace, removal)


def fresh_stages() -> list[Stage]:
    return [Stage(name=name) for name in STAGES]


def cancel_removal(workspace: Workspace, id_: str, actor: str) -> Removal:
    find_removal(workspace, id_)
    while stored := workspace.store.value(workspace.name, RUNS, id_):
        removal = Removal.model_validate(stored.value)
        if removal.status is Status.CANCELLED:
            break
        if removal.status is not Status.RUNNING or removal.is_applying:
            raise ExciseError(Code.CONFLICT, f"The removal {id_} has applied its change or ended. Restore it instead.")
        removal.status, removal.ended, removal.notes = Status.CANCELLED, workspace.now(), [f"Cancelled by {actor}."]
        if save_removal(workspace, removal, stored.version):
            break
    return find_removal(workspace, id_)
