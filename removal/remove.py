"""The one way to remove something. Every door and the scheduler come through here."""

import hashlib
import time
import uuid
from collections.abc import Sequence
from datetime import datetime, timedelta

from ..graph.access import Caller, Role
from ..graph.errors import Code, ExciseError
from ..graph.model import Change, Event, Node, Rows
from ..graph.workspace import Workspace
from ..scan.sync import scan_workspace
from .disk.backup import Backup
from .disk.changes import FileChange
from .disk.journal import file_work
from .options import RemovalOptions
from .pipeline.application import (
    Also,
    apply_and_commit,
    back_up,
    event_details,
    verify_end_state,
)
from .pipeline.branches import prepare_commits
from .pipeline.graph_changes import applied_record, joined
from .pipeline.run import Run, fresh_stages, try_claim, wait_for_claim
from .pipeline.supervision import carry_out, launch, stale_plan
from .pipeline.verification import require_unblocked
from .planning.plan import Plan, plan_removal
from .records import RUNS, Kind, Removal, Status, find_removal
from .request import Mode, RemovalRequest, request_of, require_allowed
from .undo.recovery import settle_run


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
    with claim:
        earlier = earlier_try() and settle_run(workspace, options, id_)
        claim.is_settled = True
        if earlier and (earlier.is_committed or earlier.status is Status.CANCELLED):
            return earlier
        plan = _accepted_plan(workspace, options, request, caller, plan_id, confirm)
        if also is None and (same := _same_soft_removal(plan)):
            return same
        removal = _new_removal(plan, id_, caller, plan_id, due)
        removal.fingerprint = fingerprint
        return launch(Run(workspace, removal), claim, lambda run: carry_out(run, plan, also), wait)


def resume(workspace: Workspace, options: RemovalOptions, id_: str, caller: Caller, *, wait: bool = True) -> Removal:
    """Runs a removal that failed, was interrupted or was cancelled again, from its first stage and under its own id."""
    find_removal(workspace, id_)
    if (claim := try_claim(workspace, id_)) is None:
        raise ExciseError(Code.CONFLICT, f"The removal {id_} is still running.")
    with claim:
        earlier = settle_run(workspace, options, id_)
        claim.is_settled = True
        if earlier.is_committed or earlier.request is None:
            raise ExciseError(Code.CONFLICT, f"The removal {id_} has nothing left to resume.")
        request = request_of(earlier.request)
        require_allowed(request, caller)
        plan = _accepted_plan(workspace, options, request, caller, earlier.plan_id, request.targets)
        removal = _new_removal(plan, id_, caller, earlier.plan_id, None)
        removal.fingerprint = earlier.fingerprint
        return launch(Run(workspace, removal), claim, lambda run: carry_out(run, plan, None), wait)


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

    with wait_for_claim(workspace, removal.id) as claim:
        return launch(Run(workspace, removal), claim, work, wait=True)


def _new_id() -> str:
    return uuid.uuid4().hex[:16]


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
        raise stale_plan()
    require_unblocked(plan)
    if request.branch is not None and plan.changes:
        prepare_commits(plan)
    return plan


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
        by_admin=caller.has(Role.ADMIN),
        started=now,
        due=(due or now + timedelta(days=plan.options.grace_days)) if request.mode is Mode.SOFT else None,
        branch=request.branch if plan.changes else None,
        stages=fresh_stages(),
        request=request.stored(),
        plan_id=plan_id,
    )
