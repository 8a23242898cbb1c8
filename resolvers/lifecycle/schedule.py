"""What is due, and running the scheduler by hand."""

import strawberry

from ...graph.access import Role
from ...lifecycle.notifications.final_warning import earliest_removals
from ...lifecycle.schedule.timers import running_timers
from ...removal.records import SoftRemoval, soft_removals
from ...schema.context import Info
from ...schema.graph import moment, node_at
from ...schema.lifecycle.schedule import ScheduledRemoval, Tick, postponement_at
from ...schema.paging import After, Connection, First, page
from ..operations import Operations

operations = Operations()


@operations.query()
def scheduled_removals(info: Info, first: First = 50, after: After = None) -> Connection[ScheduledRemoval]:
    """The soft removals that are to become hard ones, the soonest first."""
    context, workspace = info.context, info.context.workspace
    rows = sorted(soft_removals(workspace), key=lambda soft: (soft.due, soft.id))
    earliest = earliest_removals(workspace, context.options, rows)
    running = {soft.id for soft in running_timers(workspace)}

    def shown(soft: SoftRemoval) -> ScheduledRemoval:
        is_due = soft.id in running and soft.due <= workspace.now()
        return ScheduledRemoval(
            id=strawberry.ID(soft.id),
            targets=[node_at(context, id_) for id_ in soft.targets if id_ in context.view.index],
            reason=soft.reason,
            due_at=soft.due,
            not_before=moment(earliest[soft.id]),
            paused=soft.id not in running and not soft.branch_pending,
            on_branch=soft.branch_pending,
            postponement=postponement_at(context, soft.id) if is_due else None,
        )

    return page(context, rows, first, after, shown)


@operations.mutation(Role.ADMIN, destructive=True)
def tick(info: Info) -> Tick:
    """Does what is due now, exactly as the scheduler would."""
    from ...lifecycle.schedule import tick as ticking

    return Tick(**ticking.tick(info.context.workspace, info.context.options)._asdict())
