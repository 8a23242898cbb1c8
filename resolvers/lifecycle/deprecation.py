"""Deprecating a node, and steering its deprecation. What writes is imported on first use, as it loads the scanner."""

from dataclasses import astuple
from typing import Annotated

import strawberry

from ...graph.access import Role
from ...lifecycle.deprecation import records
from ...lifecycle.deprecation.durations import Preset, phase_days
from ...lifecycle.process import Progress
from ...removal.disk.diff import diffs_of
from ...schema.context import Context, Info
from ...schema.inputs import Reason
from ...schema.lifecycle.deprecation import Deprecation, NoticePlan, PhaseDaysInput, deprecation_of
from ...schema.paging import After, Connection, First, page
from ...schema.removal.plan import Diff, RemovalPlan, plan_of
from ...schema.removal.result import Removal, removal_of
from ..operations import Operations

operations = Operations()

Ref = Annotated[str, strawberry.argument(description="Its own id, or the ref of its node.")]
Force = Annotated[bool, strawberry.argument(description="Admins only, and only with a reason.")]
Branch = Annotated[str | None, strawberry.argument(description="Commit the edits on this new git branch.")]
PlanId = Annotated[strawberry.ID | None, strawberry.argument(description="Applies exactly this preview, or fails.")]


@operations.query()
def deprecation(info: Info, ref: Ref) -> Deprecation:
    """One deprecation; of a node, the latest."""
    return deprecation_of(info.context, records.find_deprecation(info.context.workspace, ref))


@operations.query()
def deprecations(
    info: Info, status: Progress | None = None, first: First = 50, after: After = None
) -> Connection[Deprecation]:
    """Newest first."""
    rows = [row for row in records.deprecations(info.context.workspace) if status in (None, row.status)]
    return page(info.context, rows, first, after, lambda row: deprecation_of(info.context, row))


@operations.query(Role.EDITOR)
def deprecation_notice_plan(info: Info, ref: Ref) -> NoticePlan:
    """Previews `writeDeprecationNotice`, and changes no file."""
    from ...lifecycle.deprecation import notice

    info.context.spend(Context.WALK_COST)
    plan = notice.plan_notice(info.context.workspace, ref, info.context.caller)
    info.context.warnings |= dict.fromkeys(plan.warnings)
    diffs = [Diff(repository=repository, patch=patch) for repository, patch in diffs_of(plan.changes).items()]
    return NoticePlan(id=strawberry.ID(plan.id), diffs=diffs)


@operations.mutation(destructive=True)
def deprecate(
    info: Info,
    ref: str,
    confirm: Annotated[str, strawberry.argument(description="The node's exact name or id.")],
    replacement: str | None = None,
    reason: Reason = None,
    preset: Preset = Preset.STANDARD,
    days: PhaseDaysInput | None = None,
) -> Deprecation:
    """Starts the phases that end in the node's hard removal, and tells its owners and users."""
    from ...lifecycle.deprecation import phases

    context = info.context
    chosen = phase_days(context.options, context.caller, preset, astuple(days or PhaseDaysInput()))
    started = phases.deprecate(context.workspace, ref, confirm, chosen, context.caller, replacement, reason)
    if started.last_known_node().core:
        context.warnings[f"{started.node} is core, so it will not be removed until an admin unmarks it."] = None
    return deprecation_of(context, started)


@operations.mutation()
def pause_deprecation(info: Info, ref: Ref, reason: Reason = None) -> Deprecation:
    """Stops its clock."""
    from ...lifecycle.deprecation import controls

    return deprecation_of(info.context, controls.pause(info.context.workspace, ref, info.context.caller, reason))


@operations.mutation()
def resume_deprecation(info: Info, ref: Ref, reason: Reason = None) -> Deprecation:
    """Starts its clock again, with the time that the phase had left."""
    from ...lifecycle.deprecation import controls

    return deprecation_of(info.context, controls.resume(info.context.workspace, ref, info.context.caller, reason))


@operations.mutation()
def extend_deprecation(info: Info, ref: Ref, days: float, reason: Reason = None) -> Deprecation:
    """Makes its current phase longer."""
    from ...lifecycle.deprecation import controls

    context = info.context
    return deprecation_of(context, controls.extend(context.workspace, ref, days, context.caller, reason))


@operations.mutation(destructive=True)
def advance_deprecation(info: Info, ref: Ref, reason: Reason = None, force: Force = False) -> Deprecation:
    """Ends its current phase. Before that is due, it takes an admin. The hard removal is left to the scheduler."""
    from ...lifecycle.deprecation import controls

    context = info.context
    return deprecation_of(
        context, controls.advance(context.workspace, context.options, ref, context.caller, reason, force)
    )


@operations.mutation(destructive=True)
def cancel_deprecation(info: Info, ref: Ref, reason: Reason = None) -> Deprecation:
    """Makes the node active again, and takes the notice out of its files."""
    from ...lifecycle.deprecation import controls

    context = info.context
    return deprecation_of(context, controls.cancel(context.workspace, context.options, ref, context.caller, reason))


@operations.mutation(destructive=True)
def write_deprecation_notice(info: Info, ref: Ref, plan_id: PlanId = None) -> Deprecation:
    """Writes the deadline and the replacement into the node's own file and registry entries, or updates them."""
    from ...lifecycle.deprecation import notice

    context = info.context
    return deprecation_of(
        context, notice.write_notice(context.workspace, context.options, ref, context.caller, plan_id)
    )


@operations.query()
def migration_plan(info: Info, ref: Ref, branch: Branch = None) -> RemovalPlan:
    """Previews `migrateDependents`, and changes no file."""
    from ...lifecycle.deprecation import controls
    from ...removal.planning.plan import plan_removal

    context = info.context
    context.spend(5 * Context.WALK_COST)
    request = controls.migration_request(records.find_deprecation(context.workspace, ref), branch)
    return plan_of(context, plan_removal(context.workspace, context.options, request, context.caller.name))


@operations.mutation(destructive=True)
def migrate_dependents(
    info: Info, ref: Ref, plan_id: PlanId = None, branch: Branch = None, reason: Reason = None
) -> Removal:
    """Redirects a deprecated node's dependents to its replacement, and removes nothing. `restore` undoes it."""
    from ...lifecycle.deprecation import controls
    from ...removal.remove import remove

    context = info.context
    request = controls.migration_request(records.find_deprecation(context.workspace, ref), branch, reason)
    done = remove(context.workspace, context.options, request, context.caller, request.targets, plan_id=plan_id)
    return removal_of(context, done)
