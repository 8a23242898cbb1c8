"""The stages before anything is changed: build, inspect, review and fix."""

from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.model import Node, RiskLevel, Stage, State
from ...graph.topology.index import STAGE_CODE
from ...graph.topology.risk import FLOOR, counted, listed
from ...scan.config import CONFIG_FILE
from ..disk.journal import file_work
from ..edits.actions import CleanupAction, default_action
from ..planning.plan import Plan, plan_removal
from ..records import Category, StageStatus
from ..request import Mode, Override
from .isolation import scan_with
from .outcome import save_result
from .review import Finding, inspect_files, review, run_checks
from .run import Run

_FIX_ROUNDS = 3


class Verified(NamedTuple):
    plan: Plan  # After any fixes.
    findings: list[Finding]  # Those that stand, none of which stops it.


class OutdatedError(Exception):
    """The graph or a file changed during the run, so that the request now means something else."""


def require_unblocked(plan: Plan) -> None:
    if plan.blockers:
        blockers = [{"code": blocker.code, "message": blocker.message} for blocker in plan.blockers]
        raise ExciseError(Code.BLOCKED, " ".join(blocker.message for blocker in plan.blockers), blockers=blockers)


def require_marks_kept(plan: Plan) -> None:
    """Only an admin may take `core` or DEPLOYED from a node, and deleting the file that declares it would do that."""
    if any(change.path == CONFIG_FILE and change.after is None for change in plan.changes):
        raise ExciseError(Code.FORBIDDEN, f"It takes the role ADMIN to remove {CONFIG_FILE}, which holds the rules.")
    nodes = plan.view.index.nodes
    is_marked = (nodes.core | (nodes.stage == STAGE_CODE[Stage.DEPLOYED])) & (nodes.kind > 0)
    if not plan.changes or not is_marked.any():
        return
    marked = plan.workspace.nodes(set(plan.view.index.names(is_marked.nonzero()[0])) - plan.nodes.keys())
    after = {node.id: node for node in scan_with(plan.workspace, plan.changes).rows.nodes if node.id in marked}
    if unmarked := sorted(id_ for id_, node in marked.items() if _loses_mark(node, after.get(id_))):
        message = f"It takes the role ADMIN to do this, as {listed(unmarked)} would no longer be core or DEPLOYED."
        raise ExciseError(Code.FORBIDDEN, message)


def _loses_mark(node: Node, scanned: Node | None) -> bool:
    if scanned is None:
        # No scan finds a node that has no file or is in quarantine. Any other would vanish along with its mark.
        return node.repository is not None and node.state is not State.SOFT_REMOVED
    loses_core = node.core and not scanned.core and "core" not in node.pinned
    loses_stage = node.stage is Stage.DEPLOYED and scanned.stage is not Stage.DEPLOYED and "stage" not in node.pinned
    return loses_core or loses_stage


def still_current(plan: Plan, actor: str) -> Plan:
    """The same plan against the graph as it is now. Call it in `file_work`."""
    if plan.workspace.view().head == plan.view.head:
        return plan
    current = plan_removal(plan.workspace, plan.options, plan.request, actor)
    if current.id != plan.id:
        raise OutdatedError
    require_unblocked(current)
    return current


def verify_plan(run: Run, plan: Plan) -> Verified:
    if plan.request.mode is Mode.SOFT or not plan.changes:
        run.skip("No file is edited.", "build", "inspect", "review", "fix")
        return Verified(plan, [])
    run.skip("No critical or high finding needed a fix.", "fix")
    fixed: list[str] = []
    while True:
        plan, findings = _examine(run, plan)
        serious = [f for f in findings if f.is_serious and not (f.forceable and plan.request.force)]
        overrides = _fixes(plan, [finding for finding in findings if finding.is_serious])
        is_fixable = bool(overrides) and len(fixed) < _FIX_ROUNDS
        # A forced run keeps to its preview rather than stop for a fix.
        if not serious and not (is_fixable and run.removal.plan_id is None):
            return Verified(plan, findings)
        save_result(run, plan, findings)
        with run.stage("fix") as evidence:
            evidence += fixed
            if not is_fixable:
                evidence.append("No further cleanup can mend these findings.")
                raise _failure(serious)
            named = {override.reference for override in overrides}
            kept = [override for override in plan.request.overrides if override.reference not in named]
            request = plan.request._replace(overrides=(*kept, *overrides))
            plan = plan_removal(run.workspace, plan.options, request, run.removal.actor)
            fixed.append(f"Chose another action for {counted(len(overrides), 'reference')}, and built it again.")
            evidence.append(fixed[-1])
            if run.removal.plan_id is not None:
                raise _offer(plan, serious)
            require_unblocked(plan)


def _examine(run: Run, plan: Plan) -> tuple[Plan, list[Finding]]:
    with file_work(run.workspace):
        with run.stage("build") as evidence:
            plan = still_current(plan, run.removal.actor)
            files = [change for change in plan.changes if not change.is_folder]
            deleted = sum(change.after is None for change in files)
            evidence.append(f"In isolation: {counted(deleted, 'file')} deleted, {len(files) - deleted:,} edited.")
        evidence = run.begin("inspect")
        snapshot = scan_with(run.workspace, plan.changes)
    findings = list(inspect_files(plan, snapshot))
    evidence.append(f"Scanned {counted(len(snapshot.rows.nodes), 'node')}, and parsed each edited file.")
    if not findings:
        findings += run_checks(plan, run.removal.id, evidence, run.require_wanted)
    _report(run, evidence, findings)
    if any(finding.is_serious for finding in findings):
        run.skip("The inspection failed.", "review")
    elif plan.risk.level is RiskLevel.LOW:
        run.skip("The risk is LOW.", "review")
    else:
        evidence = run.begin("review")
        reviewed = list(review(plan, snapshot))
        evidence.append(
            f"Looked for broken references, undefined names, cycles and lost guards: {len(reviewed):,} new."
        )
        _report(run, evidence, reviewed)
        findings += reviewed
    return plan, sorted(findings, key=lambda finding: -FLOOR[finding.severity])


def _report(run: Run, evidence: list[str], findings: list[Finding]) -> None:
    evidence += map(str, findings)
    forced = run.removal.forced
    stops = any(finding.is_serious and not (finding.forceable and forced) for finding in findings)
    run.end(StageStatus.FAILED if stops else StageStatus.PASSED)


def _fixes(plan: Plan, findings: list[Finding]) -> list[Override]:
    """A redirect that leads nowhere gets its severity's action instead. Any other faulty edit is left to a person."""
    by_file: dict[tuple[str | None, str | None], list[Finding]] = {}
    for finding in findings:
        if finding.category is Category.LOGIC:
            by_file.setdefault((finding.repository, finding.path), []).append(finding)
    overrides = []
    for reference, action, _ in plan.cleanups:
        faults = by_file.get((reference.repository, reference.path))
        if not faults or action in (CleanupAction.MANUAL, CleanupAction.LEAVE):
            continue
        if action is CleanupAction.REDIRECT:
            overrides.append(Override(default_action(reference, False), reference=reference.id))
        elif any(fault.broken is None or fault.broken.token == reference.token for fault in faults):
            overrides.append(Override(CleanupAction.MANUAL, reference=reference.id))
    return [override for override in overrides if override not in plan.request.overrides]


def _failure(findings: list[Finding]) -> ExciseError:
    more = f" There {'is' if len(findings) == 2 else 'are'} {len(findings) - 1:,} more." if findings[1:] else ""
    way_out = " An admin can force it." if all(finding.forceable for finding in findings) else ""
    message = f"Nothing was changed, because of this finding. {findings[0]}{more}{way_out}"
    return ExciseError(Code.VERIFICATION_FAILED, message, findings=[str(finding) for finding in findings[:50]])


def _offer(plan: Plan, findings: list[Finding]) -> ExciseError:
    overrides = [{key: value for key, value in o._asdict().items() if value} for o in plan.request.overrides]
    message = f"Nothing was changed, because mending this takes an edit that was not previewed. {findings[0]}"
    offer = f"The same input with the overrides of this error gives the plan {plan.id}."
    return ExciseError(Code.STALE_PLAN, f"{message} {offer}", planId=plan.id, overrides=overrides)
