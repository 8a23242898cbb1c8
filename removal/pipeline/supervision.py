"""Takes a run through its stages, in this thread or another, and stores how it ended."""

import logging
import threading
from collections.abc import Callable
from contextlib import suppress

from ...graph.errors import Code, ExciseError
from ...scan.sync import scan_workspace
from ..disk.journal import InDoubtError, file_work
from ..planning.plan import Plan, plan_removal
from ..records import Removal, Status, find_removal, save_removal
from .application import Also, apply_plan, run_hooks
from .branches import apply_to_branch, branch_warnings, drop_branches, prepare_commits
from .outcome import save_result
from .run import CancelledError, Claim, Run, at_work
from .verification import OutdatedError, require_marks_kept, require_unblocked, still_current, verify_plan

_ATTEMPTS = 3
logger = logging.getLogger("excise")


def stale_plan() -> ExciseError:
    message = "The input, the graph or a file has changed since the plan was made, so nothing was changed."
    return ExciseError(Code.STALE_PLAN, f"{message} Preview it again.")


def carry_out(run: Run, plan: Plan, also: Also | None) -> None:
    """Without a plan id, a change that somebody makes meanwhile means a new plan and another try."""
    workspace, removal = run.workspace, run.removal
    for _ in range(_ATTEMPTS):
        try:
            plan, findings = verify_plan(run, plan)
            with file_work(workspace) as roots:
                if roots:
                    scan_workspace(workspace, removal.actor)
                plan = still_current(plan, removal.actor)
                if not removal.by_admin:
                    require_marks_kept(plan)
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
    raise stale_plan()


def launch(run: Run, claim: Claim, work: Callable[[Run], None], wait: bool) -> Removal:
    """Stores the run and does its work. The claim passes to that work."""
    claim.is_settled = False
    save_removal(run.workspace, run.removal)
    ticket, own = at_work(), claim.passed_on()

    def supervise() -> None:
        with ticket, own:
            own.is_settled, error = _outcome(run, work)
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
    if isinstance(error, InDoubtError):
        return False, error
    with suppress(ExciseError):
        if error and removal.is_applying and not removal.is_committed:
            removal.is_committed = workspace.store.committed(workspace.name, removal.id) is not None
            if removal.branch and not removal.is_committed:
                drop_branches(workspace, removal.branch, removal.id)
        if error and error.code is Code.UNAVAILABLE and removal.is_committed:
            message = f"{error.message} The change is committed; the next start finishes the rest."
            return False, ExciseError(Code.UNAVAILABLE, message, removalId=removal.id)
        run.finish(status, error)
        return True, error
    return False, error
