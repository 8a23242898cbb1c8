"""Completes the soft removals whose grace period is over. It never forces, and asks more than a person is asked."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence

import rustworkx

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Confidence, FileRole, Rows, Strength
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.consequences.feeds import silences
from ...removal.disk.git import head_of
from ...removal.edits.actions import CleanupAction
from ...removal.planning.plan import Plan, plan_removal
from ...removal.records import SoftRemoval
from ...removal.remove import remove
from ...removal.request import Mode, RemovalRequest
from ..deprecation.checkpoints import end_of_phase
from ..deprecation.records import deprecations, usable_replacement
from ..options import LifecycleOptions
from ..postponements import Hold, blocked, holds_in
from .timers import due_removals

Group = Sequence[SoftRemoval]
Postpone = Callable[[SoftRemoval, Sequence[Hold]], None]

_UNCLEANED = (CleanupAction.MANUAL, CleanupAction.LEAVE)


def remove_due(
    workspace: Workspace, options: LifecycleOptions, due: Group, caller: Caller, postpone: Postpone
) -> Iterator[str]:
    """Those that can go in one removal do. Each round may free others, so reasons are given only after the last."""
    held: dict[str, Sequence[Hold]] = {}
    failed: dict[str, Sequence[Hold]] = {}
    left = list(due)
    while batch := _next_batch(workspace, options, left, caller, held):
        group, plan = batch
        try:
            yield _carry_out(workspace, options, group, plan, caller)
        except ExciseError as error:
            failed |= {soft.id: holds_in(error) for soft in group}
        left = [soft for soft in left if soft not in group]
    reasons = {soft.id: held[soft.id] for soft in left} | failed
    for soft in due:
        if soft.id in reasons:
            postpone(soft, reasons[soft.id])


def _next_batch(
    workspace: Workspace, options: LifecycleOptions, due: Group, caller: Caller, held: dict[str, Sequence[Hold]]
) -> tuple[Group, Plan] | None:
    """The first that can go, with all that can join it. A plan has one replacement, and one branch or none."""
    ways: defaultdict[tuple[str | None, bool], list[Group]] = defaultdict(list)
    for cycle in _dependents_first(workspace, due) if due else ():
        ways[_way(workspace, cycle)].append(cycle)
    batch: tuple[Group, Plan] | None = None
    for cycles in ways.values():
        # Mostly they can all go, which takes one plan. Halving finds those that cannot.
        pending = [cycles]
        while pending:
            part = pending.pop()
            group = [*(batch[0] if batch else ()), *(soft for cycle in part for soft in cycle)]
            try:
                batch = group, _allowed_plan(workspace, options, group, caller)
            except ExciseError as error:
                if half := len(part) // 2:
                    pending += [part[half:], part[:half]]
                else:
                    held |= {soft.id: holds_in(error) for soft in part[0]}
        if batch:
            break
    return batch


def _dependents_first(workspace: Workspace, due: Group) -> list[Group]:
    """Removals whose nodes need each other form one group."""
    graph = rustworkx.PyDiGraph()
    graph.add_nodes_from(due)
    holder = {id_: at for at, soft in enumerate(due) for id_ in soft.earlier}
    store, name = workspace.store, workspace.name
    needs = {(r.source, r.target) for r in store.references_to(name, holder) if r.is_doubt}
    for d in store.dependencies_on(name, holder):
        needs |= {d[:2], (d.target, d.source)} if d.bidirectional else {d[:2]}
    graph.add_edges_from_no_data([(holder[a], holder[b]) for a, b in needs if a in holder and b in holder])
    # The groups come in reverse topological order.
    return [[due[at] for at in sorted(cycle)] for cycle in reversed(rustworkx.strongly_connected_components(graph))]


def _way(workspace: Workspace, group: Group) -> tuple[str | None, bool]:
    """The replacement that they share, if it is not going too, and whether any of them has files."""
    named, ids = {soft.replacement for soft in group}, {id_ for soft in group for id_ in soft.earlier}
    replacement = usable_replacement(workspace, named.pop()) if len(named) == 1 else None
    has_files = any(node.repository for node in workspace.nodes(ids).values())
    return replacement and replacement.id, has_files


def _allowed_plan(workspace: Workspace, options: LifecycleOptions, group: Group, caller: Caller) -> Plan:
    """Raises BLOCKED with every reason to wait."""
    targets = tuple(dict.fromkeys(id_ for soft in group for id_ in soft.targets))
    reasons = "; ".join(dict.fromkeys(soft.reason for soft in group if soft.reason))
    reason = f"The grace period is over: {reasons}" if reasons else "The grace period is over."
    request = RemovalRequest(targets, Mode.HARD, _way(workspace, group)[0], reason)
    plan = plan_removal(workspace, options, request, caller.name)
    holds = [(blocker.code, blocker.message) for blocker in plan.blockers]
    holds += [*_still_needed(plan), *(("FEED_SILENT", silence) for silence in silences(workspace))]
    if holds := holds or list(_beyond_a_branch(plan, group)):
        raise blocked(holds)
    if not plan.changes:
        return plan
    branch = f"excise/remove-{group[0].id}-{workspace.revision()}"
    return plan_removal(workspace, options, request._replace(branch=branch), caller.name)


def _still_needed(plan: Plan) -> Iterator[Hold]:
    """Only what the plan cleans up whole, such as a menu entry or a mention in the docs, is no reason to wait."""
    backed = {(r.source, r.target, r.type, r.origin) for r in plan.files.references}
    needing = {
        dependent
        for d in plan.subject.dependencies
        if (dependent := plan.subject.dependent_of(d))
        and (d.strength in (Strength.CRITICAL, Strength.IMPORTANT) or d.key not in backed)
    }
    if needing:
        yield "STILL_NEEDED", f"It is still needed by {listed(sorted(needing))}. Migrate or remove those."
    places = [
        f"{r.path}:{r.line}"
        for cleanup in plan.cleanups
        if (r := cleanup.reference).role is FileRole.LIVE
        and cleanup.action in _UNCLEANED
        and (r.confidence is Confidence.POSSIBLE or r.source not in needing)
    ]
    if places:
        cause = f"A live file may still refer to it, at {listed(list(dict.fromkeys(places)))}."
        yield "POSSIBLE_REFERENCE", f"{cause} Change that, or remove it by hand."


def _beyond_a_branch(plan: Plan, group: Group) -> Iterator[Hold]:
    touched = sorted({change.repository for change in plan.changes})
    if outside := [name for name in touched if not head_of(plan.view.repositories[name].root)]:
        cause = f"{listed(outside)} has no commit to branch from"
    elif touched and any(soft.quarantine for soft in group):
        cause = "its own files are in quarantine, which no branch can hold"
    else:
        return
    yield "NEEDS_PERSON", f"Unattended, files change only on a git branch, and {cause}. Use `excise remove --hard`."


def _carry_out(workspace: Workspace, options: LifecycleOptions, group: Group, plan: Plan, caller: Caller) -> str:
    ids = {soft.id for soft in group}

    def also(_removal: object) -> Change:
        if not ids <= {soft.id for soft in due_removals(workspace, options)}:
            raise ExciseError(Code.CONFLICT, "It was restored, paused or extended while it was being removed.")
        ending = [d for d in deprecations(workspace) if d.is_open and d.removal in ids]
        return Change(put=Rows(records=[end_of_phase(workspace, d, caller.name) for d in ending]))

    request = plan.request
    removal = remove(workspace, options, request, caller, request.targets, plan_id=plan.id, also=also)
    where = f" on the branch {removal.branch}" if removal.branch else ""
    return f"Removed {listed(removal.names)}{where} ({removal.id})."
