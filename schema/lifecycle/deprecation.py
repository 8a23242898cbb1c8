"""Deprecations."""

from collections.abc import Collection, Mapping
from datetime import date, datetime
from typing import Any

import strawberry

from ...graph import model
from ...graph.workspace import Workspace
from ...lifecycle.deprecation import records
from ...lifecycle.deprecation.durations import Preset
from ...lifecycle.deprecation.guide import migration_guide, notice_text
from ...lifecycle.deprecation.progress import dependents_left
from ...lifecycle.process import Process, Progress
from ...lifecycle.times import now_of
from ..context import Context
from ..graph import Dependency, Node, dependency_of, described, node_at, node_of
from ..paging import After, Connection, First, page
from ..removal.consequences import describe_enums
from ..removal.plan import Diff
from .schedule import Postponement, postponement_at
from .usage import Usage, usage_at

describe_enums(Progress, Preset)


@strawberry.interface(description="A node's retirement over time.")
class Retirement:
    context: strawberry.Private[Context]
    id: strawberry.ID
    node: Node = described("As it was at the start, once it has been removed.")
    status: Progress
    note: str | None = described("Why it is paused or was cancelled.")
    actor: str
    reason: str | None
    started_at: datetime
    due_at: datetime | None = described("When the next phase or step begins. Null unless it is running.")


def retirement_fields(context: Context, process: Process) -> dict[str, Any]:
    is_present = process.node in context.view.index
    return {
        "context": context,
        "node": node_at(context, process.node) if is_present else node_of(context, process.last_known_node()),
        "started_at": datetime.fromisoformat(process.started),
        "due_at": datetime.fromisoformat(process.due) if process.status is Progress.RUNNING else None,
        **{field: getattr(process, field) for field in ("id", "status", "note", "actor", "reason")},
    }


def current_postponement(context: Context, process: Process, id_: str) -> Postponement | None:
    """One from before a pause or an extension no longer counts."""
    return postponement_at(context, id_) if process.is_due(now_of(context.workspace)) else None


@strawberry.type(description="One phase of a deprecation. Times that have not come yet are forecasts.")
class DeprecationPhase:
    name: str
    starts_at: datetime
    ends_at: datetime
    finished: bool
    checkpoint: str | None = described("The checkpoint that was made at its end.")


def _checkpoints(workspace: Workspace, _names: Collection[str]) -> Mapping[str, str]:
    from ...removal.undo.checkpoints import list_checkpoints  # It loads the scanner.

    return {checkpoint.name: checkpoint.name for checkpoint in list_checkpoints(workspace)}


@strawberry.type(description="A node's way from announcement to hard removal.")
class Deprecation(Retirement):
    row: strawberry.Private[records.Deprecation]
    phase: str = described("ANNOUNCEMENT, WARNING, MIGRATION, SOFT_REMOVAL or HARD_REMOVAL.")
    replacement: Node | None
    deadline: datetime | None = described("When the hard removal is expected, or took place. Null if cancelled.")
    removal_id: strawberry.ID | None = described("The soft removal, and then the hard one.")
    dependents_at_start: int
    users_at_start: int | None = described("Its active users then. `usage` has those of now.")
    notice_deadline: date | None = described("The day that the notice in its files names, if one was written.")

    @strawberry.field(description="All five.")
    def phases(self) -> list[DeprecationPhase]:
        row, checkpoints = self.row, self.context.loader(_checkpoints)
        reached = records.PHASES.index(row.phase) + (row.status is Progress.DONE)
        return [
            DeprecationPhase(
                name=span.phase,
                starts_at=datetime.fromisoformat(span.start),
                ends_at=datetime.fromisoformat(span.end),
                finished=at < reached,
                checkpoint=checkpoints.get(row.checkpoint(span.phase)) if at < reached else None,
            )
            for at, span in enumerate(row.timeline(now_of(self.context.workspace)))
        ]

    @strawberry.field(description="The deadline and the replacement, in a sentence.")
    def notice(self) -> str:
        return notice_text(self.context.workspace, self.row)

    @strawberry.field(description="The migration guide, in Markdown.")
    def guide(self) -> str:
        self.context.spend(Context.WALK_COST)
        return migration_guide(self.context.workspace, self.row)

    @strawberry.field(description="For each node that still needs it directly, the strongest dependency.")
    def dependents_left(self, first: First = 50, after: After = None) -> Connection[Dependency]:
        rows = list(dependents_left(self.context.view, self.row.node).values())
        return page(self.context, rows, first, after, lambda row: dependency_of(self.context, row))

    @strawberry.field(description="Its use, with the trend.")
    def usage(self) -> Usage:
        return usage_at(self.context, self.row.node)

    @strawberry.field(description="Why it has not moved on, although it is due.")
    def postponement(self) -> Postponement | None:
        return current_postponement(self.context, self.row, self.row.removal or self.row.id)


def deprecation_of(context: Context, row: records.Deprecation) -> Deprecation:
    deadline = datetime.fromisoformat(row.deadline(now_of(context.workspace)))
    replacement = row.replacement
    return Deprecation(
        **retirement_fields(context, row),
        row=row,
        phase=row.phase,
        replacement=node_at(context, replacement) if replacement and replacement in context.view.index else None,
        deadline=None if row.status is Progress.CANCELLED else deadline,
        removal_id=strawberry.ID(row.removal) if row.removal else None,
        dependents_at_start=row.dependents_at_start,
        users_at_start=row.users_at_start,
        notice_deadline=date.fromisoformat(row.notice_deadline) if row.notice_deadline else None,
    )


def _running(context: Context, id_: str) -> records.Deprecation | None:
    return context.loader(records.deprecations_by_node).get(id_, context.node_ids)


def deprecation_at(context: Context, id_: str) -> Deprecation | None:
    """The node's running or paused deprecation."""
    row = _running(context, id_)
    return row and deprecation_of(context, row)


def deprecation_warning(context: Context, node: model.Node) -> str:
    """For a node that is not active."""
    row = _running(context, node.id) if node.state is model.State.DEPRECATED else None
    return notice_text(context.workspace, row) if row else f"{node.id} is {node.state.replace('_', ' ').lower()}."


@strawberry.input(description="Days for each phase, in place of the preset's. Fewer than the settings take an admin.")
class PhaseDaysInput:
    announcement: float | None = None
    warning: float | None = None
    migration: float | None = None
    soft_removal: float | None = None


@strawberry.type(description="The edits that would write a deprecation's notice into its files.")
class NoticePlan:
    id: strawberry.ID
    diffs: list[Diff]
