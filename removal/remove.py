"""The one way to remove something. Every door and the scheduler come through here."""

import hashlib
import logging
import threading
import time
import uuid
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta

from ..graph.access import Caller
from ..graph.errors import Code, ExciseError
from ..graph.model import Change, Event, Node, Rows
from ..graph.workspace import Workspace
from ..scan.sync import scan_workspace
from .disk.backup import Backup
from .disk.changes import FileChange
from .disk.journal import InDoubtError, file_work
from .options import RemovalOptions
from .pipeline.application import (
    Also,
    apply_and_commit,
    apply_plan,
    back_up,
    event_details,
    run_hooks,
    verify_end_state,
)
from .pipeline.branches import apply_to_branch, branch_warnings, drop_branches, prepare_commits
from .pipeline.graph_changes import applied_record, joined
from .pipeline.outcome import save_result
from .pipeline.run import CancelledError, Claim, Run, at_work, fresh_stages, try_claim, wait_for_claim
from .pipeline.verification import OutdatedError, require_unblocked, still_current, verify_plan
from .planning.plan import Plan, plan_removal
from .records import RUNS, Kind, Removal, Status, find_removal, save_removal
from .request import Mode, RemovalRequest, request_of, require_allowed
from .undo.recovery import settle_run

_ATTEMPTS = 3
logger = logging.getLogger("excise")


def require_confirmation(targets: Sequence[Node], confirm: Sequence[str]) -> None:
    if len(confirm) != len(targets):
        message = f"It takes one confirmation for each target: {len(targets)}, and not {len(confirm)}."
        raise ExciseError(Code.CONFIRMATION_MISMATCH, message)
    for node, typed in zip(targets, confirm, strict=True):
        if typed not in (node.name, node.id):
            message = f"{typed[:200]!r} is not the exact name {node.name!r}, so nothing was changed."
            raise ExciseError(Code.CONFIRMATION_MISMATCH, message)


def remove(
    workspace: Workspace,
    options: RemovalOptions,
    request: RemovalRequest,
    caller: Caller,
    confirm: Sequence[str],
    *,
    plan_id: str | None = None,
    wait: bool = True,
    key: str | None = None,
    due: datetime | None = None,
    also: Also | None = None,
) -> Removal:
    """Raises the failure of a run that it waits for. A refusal before the run starts leaves no trace.

    A retry with the same `key` gives the first removal, or resumes it if it changed nothing.
    """
    require_allowed(request, caller)
    id_ = hashlib.sha256(key.encode()).hexdigest()[:16] if key else _new_id()
    fingerprint = hashlib.sha256(ascii((request, list(confirm))).encode()).hexdigest()

    def earlier_try() -> Removal | None:
        if not key or workspace.store.value(workspace.name, RUNS, id_) is None:
            return None
        if (found := find_removal(workspace, id_)).fingerprint != fingerprint:
            raise ExciseError(Code.CONFLICT, f"The idempotency key {key[:100]!r} was already used for another request.")
        return found

    while (claim := try_claim(workspace, id_)) is None:
        if not wait and (running := earlier_try()):
            return running
        time.sleep(0.02)
    with _released_on_error(claim):
        done = earlier_try() and settle_run(workspace, options, id_)
        if not done or not (done.is_committed or done.status is Status.CANCELLED):
            plan = _accepted_plan(workspace, options, request, caller, plan_id, confirm)
            done = None if also else _same_soft_removal(plan)
            if done is None:
                removal = _new_removal(plan, id_, caller, plan_id, due)
                removal.fingerprint = fingerprint
                save_removal(workspace, removal)
    if done:
        claim.release()
        return done
    return _launch(Run(workspace, removal), claim, lambda run: _carry_out(run, plan, also), wait)


def resume(workspace: Workspace, options: RemovalOptions, id_: str, caller: Caller, *, wait: bool = True) -> Removal:
    """Runs a removal that failed, was interrupted or was cancelled again, from its first stage and under its own id."""
    find_removal(workspace, id_)
    if (claim := try_claim(workspace, id_)) is None:
        raise ExciseError(Code.CONFLICT, f"The removal {id_} is still running.")
    with _released_on_error(claim):
        earlier = settle_run(workspace, options, id_)
        if earlier is None or earlier.is_committed or earlier.request is None:
            raise ExciseError(Code.CONFLICT, f"The removal {id_} has nothing left to resume.")
        request = request_of(earlier.request)
        require_allowed(request, caller)
        plan = _accepted_plan(workspace, options, request, caller, earlier.plan_id, request.targets)
        removal = _new_removal(plan, id_, caller, earlier.plan_id, None)
        removal.fingerprint = earlier.fingerprint
        save_removal(workspace, removal)
    return _launch(Run(workspace, removal), claim, lambda run: _carry_out(run, plan, None), wait)


def apply_edits(
    workspace: Workspace,
    options: RemovalOptions,
    changes: Sequence[FileChange],
    caller: Caller,
    *,
    kind: str,
    reason: str | None = None,
    subjects: Sequence[str] = (),
    also: Also | None = None,
) -> Removal:
    """Applies edits that were previewed elsewhere, with a backup and a journal. `restore` undoes them."""
    known = workspace.nodes(subjects)
    removal = Removal(
        id=_new_id(),
        mode=Mode.HARD,
        kind=Kind.EDIT,
        targets=list(subjects),
        names=[known[id_].name if id_ in known else id_ for id_ in subjects],
        actor=caller.name,
        reason=reason,
        started=workspace.now(),
        stages=fresh_stages(),
    )

    def commit(revision: int) -> Event:
        own = Change(put=Rows(records=[applied_record(removal.id, removal.backup, ())]))
        change = joined(own, also(removal) if also else Change())
        about = {"actor": caller.name, "reason": reason, "subjects": subjects, "details": event_details(removal)}
        return workspace.commit(change, revision, kind=kind, operation_id=removal.id, **about)

    def work(run: Run) -> None:
        with file_work(workspace) as roots:
            backup = back_up(run, options, roots, Backup({}, changes))
            apply_and_commit(run, roots, backup, lambda: workspace.write(commit))
            scan_workspace(workspace, caller.name)
            verify_end_state(run, roots, changes, ())

    return _launch(Run(workspace, removal), wait_for_claim(workspace, removal.id), work, wait=True)


def _new_id() -> str:
    return uuid.uuid4().hex[:16]


@contextmanager
def _released_on_error(claim: Claim) -> Generator[None]:
    try:
        yield
    except BaseException:
        claim.release()
        raise


def _accepted_plan(
    workspace: Workspace,
    options: RemovalOptions,
    request: RemovalRequest,
    caller: Caller,
    plan_id: str | None,
    confirm: Sequence[str],
) -> Plan:
    if request.disable and not options.disable_hook:
        raise ExciseError(Code.INVALID_INPUT, "The operator has set no disable_hook, so nothing can be disabled.")
    try:
        plan = plan_removal(workspace, options, request, caller.name)
    except ExciseError as error:
        if plan_id is not None and error.code in (Code.NOT_FOUND, Code.AMBIGUOUS):
            raise ExciseError(Code.STALE_PLAN, f"The plan no longer holds. {error.message}") from error
        raise
    require_confirmation(plan.targets, confirm)
    if plan_id not in (None, plan.id):
        raise _stale()
    require_unblocked(plan)
    if request.branch is not None and plan.changes:
        prepare_commits(plan)
    return plan


def _stale() -> ExciseError:
    message = "The input, the graph or a file has changed since the plan was made, so nothing was changed."
    return ExciseError(Code.STALE_PLAN, f"{message} Preview it again.")


def _same_soft_removal(plan: Plan) -> Removal | None:
    """Asking twice starts no second timer."""
    request = plan.request
    if request.mode is Mode.SOFT and not request.takes_away:
        for soft in plan.subject.soft:
            if set(soft.targets) == set(plan.impact.targets) and request.replacement in (None, soft.replacement):
                return find_removal(plan.workspace, soft.id)
    return None


def _new_removal(plan: Plan, id_: str, caller: Caller, plan_id: str | None, due: datetime | None) -> Removal:
    request, now = plan.request, plan.workspace.now()
    return Removal(
        id=id_,
        mode=request.mode,
        kind=Kind.MIGRATION if request.migrate else Kind.REMOVAL,
        targets=list(plan.impact.targets),
        names=[plan.nodes[id_].name for id_ in plan.impact.targets],
        replacement=request.replacement,
        actor=caller.name,
        reason=request.reason,
        forced=request.force,
        started=now,
        due=(due or now + timedelta(days=plan.options.grace_days)) if request.mode is Mode.SOFT else None,
        branch=request.branch if plan.changes else None,
        stages=fresh_stages(),
        request=request.stored(),
        plan_id=plan_id,
    )


def _carry_out(run: Run, plan: Plan, also: Also | None) -> None:
    """Without a plan id, a change that somebody makes meanwhile means a new plan and another try."""
    workspace, removal = run.workspace, run.removal
    for _ in range(_ATTEMPTS):
        try:
            plan, findings = verify_plan(run, plan)
            with file_work(workspace) as roots:
                if roots:
                    scan_workspace(workspace, removal.actor)
                plan = still_current(plan, removal.actor)
                commits = prepare_commits(plan) if removal.branch else {}
                save_result(run, plan, findings, branch_warnings(commits))
                if commits:
                    return apply_to_branch(run, plan, roots, commits, also)
                apply_plan(run, plan, roots, also)
            return run_hooks(run, plan.options, [] if plan.request.migrate else list(plan.nodes.values()))
        except OutdatedError:
            if removal.plan_id is not None or removal.branch:
                break
            run.end()
            plan = plan_removal(workspace, plan.options, plan.request, removal.actor)
            require_unblocked(plan)
    raise _stale()


def _launch(run: Run, claim: Claim, work: Callable[[Run], None], wait: bool) -> Removal:
    ticket = at_work()

    def supervise() -> None:
        is_settled = False
        try:
            is_settled, error = _outcome(run, work)
        finally:
            claim.release(is_settled=is_settled)
            ticket.close()
        if error and wait:
            raise error

    if wait:
        supervise()
        return run.removal
    started = run.removal.model_copy(deep=True)
    threading.Thread(target=supervise, name=f"removal-{started.id}").start()
    return started


def _outcome(run: Run, work: Callable[[Run], None]) -> tuple[bool, ExciseError | None]:
    """Whether the end has been stored, and the failure if there was one. Recovery stores what this cannot."""
    workspace, removal = run.workspace, run.removal
    status, error = Status.DONE, None
    try:
        work(run)
    except CancelledError:
        status, removal.notes = Status.CANCELLED, find_removal(workspace, removal.id).notes
    except ExciseError as expected:
        status, error = Status.FAILED, expected
    except Exception:
        logger.exception("The removal %s failed", removal.id)
        message = "The removal failed on an internal error. The details are in the service's log."
        status, error = Status.FAILED, ExciseError(Code.UNAVAILABLE, message)
    if error:
        error.extensions["removalId"] = removal.id
    if isinstance(error, InDoubtError) or (error and error.code is Code.UNAVAILABLE and removal.is_committed):
        message = f"{error.message} The change is committed; the next start finishes the rest."
        return False, ExciseError(Code.UNAVAILABLE, message, removalId=removal.id) if removal.is_committed else error
    with suppress(ExciseError):
        if error and removal.branch and removal.is_applying:
            removal.is_committed = workspace.store.committed(workspace.name, removal.id) is not None
            if not removal.is_committed:
                drop_branches(workspace, removal.branch, removal.id)
        run.finish(status, error)
        return True, error
    return False, error
