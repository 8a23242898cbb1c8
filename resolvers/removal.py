"""Planning, removing, restoring and checkpoints. The domain is imported on first use, as it loads the scanner."""

from typing import Annotated

import strawberry

from ..graph.access import Role
from ..removal.manual import close_item
from ..removal.pipeline import run
from ..removal.records import Status, find_removal, list_removals
from ..removal.request import Mode, require_allowed
from ..schema.context import Info
from ..schema.graph import Change
from ..schema.paging import After, Connection, First, page
from ..schema.removal.plan import ManualItem, RemovalInput, RemovalPlan, plan_of, request_from
from ..schema.removal.result import Checkpoint, Reappeared, Removal, Reverted, manual_page, reappeared_page, removal_of
from .operations import Operations

operations = Operations()

Key = Annotated[str | None, strawberry.argument(description="A retry with the same key acts only once.")]
_PLAN_WALKS = 5  # What a plan costs: it scans, walks twice and edits.


@operations.query()
def removal_plan(info: Info, input: RemovalInput) -> RemovalPlan:
    """Changes nothing. A blocked plan is still returned whole, with its blockers."""
    from ..removal.planning.plan import plan_removal

    context, request = info.context, request_from(input)
    require_allowed(request, context.caller)
    context.spend(_PLAN_WALKS * context.WALK_COST)
    return plan_of(context, plan_removal(context.workspace, context.options, request, context.caller.name))


@operations.query()
def removal(info: Info, id: strawberry.ID) -> Removal:
    """One removal. Ask again and again to follow one that runs."""
    return removal_of(info.context, find_removal(info.context.workspace, id))


@operations.query()
def removals(
    info: Info,
    status: Status | None = None,
    mode: Mode | None = None,
    target: Annotated[str | None, strawberry.argument(description="The id or name of a target.")] = None,
    first: First = 50,
    after: After = None,
) -> Connection[Removal]:
    """Newest first."""
    rows = [
        row
        for row in list_removals(info.context.workspace)
        if status in (None, row.status) and mode in (None, row.mode) and target in (None, *row.targets, *row.names)
    ]
    return page(info.context, rows, first, after, lambda row: removal_of(info.context, row))


@operations.query()
def manual_items(info: Info, first: First = 50, after: After = None) -> Connection[ManualItem]:
    """What removals have left for a person, and is not done yet."""
    return manual_page(info.context, None, first, after)


@operations.query()
def reappeared(info: Info, first: First = 50, after: After = None) -> Connection[Reappeared]:
    """Hard-removed nodes that an installer, a merge or an import has brought back."""
    return reappeared_page(info.context, first, after)


@operations.query()
def checkpoints(info: Info, first: First = 50, after: After = None) -> Connection[Checkpoint]:
    """Newest first."""
    from ..removal.undo.checkpoints import list_checkpoints

    rows = list_checkpoints(info.context.workspace)
    return page(info.context, rows, first, after, lambda row: Checkpoint(**row._asdict()))


@operations.mutation(destructive=True)
def remove(
    info: Info,
    input: RemovalInput,
    confirm: list[str],
    plan_id: strawberry.ID | None = None,
    wait: bool | None = True,
    idempotency_key: Key = None,
) -> Removal:
    """`confirm` holds, for each target in order, its exact name or id.
    With `planId`, applies exactly that plan or fails with STALE_PLAN.
    Answers when the removal has ended, unless `wait` is false.
    """
    from ..removal import remove as domain

    context = info.context
    how = {"plan_id": plan_id, "wait": wait is not False, "key": idempotency_key}
    done = domain.remove(context.workspace, context.options, request_from(input), context.caller, confirm, **how)
    return removal_of(context, done)


@operations.mutation(destructive=True)
def restore(info: Info, removal_id: strawberry.ID, reason: str | None = None) -> Removal:
    """Undoes a soft or a hard removal."""
    from ..removal.undo import restore as domain

    context = info.context
    return removal_of(
        context, domain.restore(context.workspace, context.options, removal_id, context.caller, reason=reason)
    )


@operations.mutation()
def cancel_removal(info: Info, removal_id: strawberry.ID) -> Removal:
    """Stops a removal that has not begun to apply its change."""
    return removal_of(info.context, run.cancel_removal(info.context.workspace, removal_id, info.context.caller.name))


@operations.mutation(destructive=True)
def resume_removal(info: Info, removal_id: strawberry.ID, wait: bool = True) -> Removal:
    """Runs an interrupted, failed or cancelled removal again. All is judged afresh."""
    from ..removal.remove import resume

    context = info.context
    return removal_of(context, resume(context.workspace, context.options, removal_id, context.caller, wait=wait))


@operations.mutation()
def close_manual_item(info: Info, id: strawberry.ID) -> bool:
    """Says that an item has been seen to, where no scan can show that."""
    close_item(info.context.workspace, id, info.context.caller.name)
    return True


@operations.mutation()
def create_checkpoint(info: Info, name: str) -> Checkpoint:
    """Names the present state. The backups of all that follows are kept until the checkpoint is deleted."""
    from ..removal.undo import checkpoints as domain

    return Checkpoint(**domain.create_checkpoint(info.context.workspace, name, info.context.caller)._asdict())


@operations.mutation(Role.ADMIN)
def delete_checkpoint(info: Info, name: str) -> Change:
    """Forgets a checkpoint."""
    from ..removal.undo import checkpoints as domain

    return Change(revision=domain.delete_checkpoint(info.context.workspace, name, info.context.caller.name))


@operations.mutation(Role.ADMIN, destructive=True)
def revert(info: Info, checkpoint: str, reason: str | None = None, idempotency_key: Key = None) -> Reverted:
    """Undoes all that was done through Excise since the checkpoint, files included: all or nothing."""
    from ..removal.undo import checkpoints as domain

    context = info.context
    done = domain.revert(context.workspace, context.options, checkpoint, context.caller, reason, key=idempotency_key)
    return Reverted(**done._asdict())
