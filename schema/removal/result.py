"""Removals that have been started, and checkpoints."""

from datetime import datetime
from functools import cached_property

import strawberry

from ...graph.model import Json, RiskLevel
from ...removal import records
from ...removal.manual import open_items, reappeared
from ...removal.pipeline.outcome import restore_command, summary_of, whom_to_tell
from ...removal.request import Mode
from ..context import Context
from ..graph import Node, described, node_at
from ..paging import After, Connection, First, page
from .consequences import Consequences, consequences_of
from .plan import ManualItem, manual_item_of

strawberry.enum(records.Status, name="RemovalStatus", description="A FAILED or CANCELLED removal can be resumed.")
strawberry.enum(
    records.Kind, name="RemovalKind", description="A migration or an edit changes files and removes nothing."
)
strawberry.enum(records.StageStatus, description="How one stage of a removal stands.")
strawberry.enum(records.Category, name="ReviewCategory", description="PERFORMANCE is the operator's check commands.")


@strawberry.type(description="One stage of the pipeline.")
class RemovalStage:
    name: str = described("build, inspect, review, fix, backup, apply, reconcile, verify or hooks.")
    status: records.StageStatus
    started_at: datetime | None
    seconds: float | None
    evidence: list[str] = described("What it did and found, or why it was skipped.")


@strawberry.type(description="Something that the inspection or the review found in the change.")
class ReviewFinding:
    category: records.Category
    severity: RiskLevel
    message: str
    repository: str | None
    path: str | None


@strawberry.type(description="A file that a removal deleted, quarantined or edited.")
class ChangedFile:
    repository: str
    path: str
    deleted: bool


@strawberry.type(description="Why a removal failed.")
class RemovalError:
    code: str = described("As in a GraphQL error's `extensions.code`.")
    message: str


@strawberry.type(description="One removal: how far it has come, and what it did.")
class Removal:
    context: strawberry.Private[Context]
    row: strawberry.Private[records.Removal]
    id: strawberry.ID
    mode: Mode
    kind: records.Kind
    status: records.Status
    targets: list[strawberry.ID] = described("A cascade included. They may no longer exist.")
    names: list[str] = described("The targets' names.")
    replacement: strawberry.ID | None
    actor: str
    reason: str | None
    forced: bool
    started_at: datetime
    ended_at: datetime | None
    due_at: datetime | None = described("When a soft removal's grace period is over.")
    branch: str | None = described("The git branch that holds the change.")
    backup_path: str | None = described("On the service's machine.")
    backup_expires_at: datetime | None = described("It stays longer while a quarantine or a checkpoint needs it.")
    restore_command: str | None
    stages: list[RemovalStage]
    progress: float = described("The share of the stages that have ended, from 0 to 1.")
    error: RemovalError | None

    @cached_property
    def _result(self) -> Json:
        return records.result_of(self.context.workspace, self.id)

    @strawberry.field(description="How many nodes it took or marked.")
    def node_count(self) -> int:
        return self._result.get("node_count", 0) if self.row.is_committed else 0

    @strawberry.field(description="The files that it deleted or edited.")
    def files(self, first: First = 50, after: After = None) -> Connection[ChangedFile]:
        rows = self._result.get("files", ()) if self.row.is_committed else ()
        return page(self.context, rows, first, after, lambda f: ChangedFile(repository=f[0], path=f[1], deleted=f[2]))

    @strawberry.field(description="What it left as it was, such as history. At most 1,000.")
    def kept(self) -> list[str]:
        return self._result.get("kept", [])[:1000]

    @strawberry.field(description="What is still left for a person.")
    def manual(self, first: First = 50, after: After = None) -> Connection[ManualItem]:
        return manual_page(self.context, self.id, first, after)

    @strawberry.field(description="The findings of the last inspection and review, worst first.")
    def findings(self, first: First = 50, after: After = None) -> Connection[ReviewFinding]:
        def convert(row: list[str]) -> ReviewFinding:
            rated = {"category": records.Category(row[0]), "severity": RiskLevel(row[1])}
            return ReviewFinding(**rated, message=row[2], repository=row[3], path=row[4])

        return page(self.context, self._result.get("findings", ()), first, after, convert)

    @strawberry.field(description="What a person should look at; once it is restored, about that. At most 1,000.")
    def warnings(self) -> list[str]:
        planned = () if self.status is records.Status.RESTORED else self._result.get("warnings", ())
        return [*self.row.notes, *planned][:1000]

    @strawberry.field(description="Whom to tell: the owners of the nodes and their dependents, and recent users.")
    def notify(self) -> list[str]:
        return whom_to_tell(self._result)

    @strawberry.field(description="As they were rated before the removal.")
    def consequences(self) -> Consequences | None:
        return consequences_of(stored) if (stored := self._result.get("consequences")) else None

    @strawberry.field(description="All of this, in Markdown.")
    def summary(self) -> str:
        return summary_of(self.context.workspace, self.row)


def removal_of(context: Context, row: records.Removal) -> Removal:
    stages = [
        RemovalStage(name=s.name, status=s.status, started_at=s.started, seconds=s.seconds, evidence=s.evidence)
        for s in row.stages
    ]
    unfinished = (records.StageStatus.PENDING, records.StageStatus.RUNNING)
    return Removal(
        context=context,
        row=row,
        **row.model_dump(include={"id", "mode", "kind", "status", "targets", "names", "replacement"}),
        **row.model_dump(include={"actor", "reason", "forced", "branch"}),
        started_at=row.started,
        ended_at=row.ended,
        due_at=row.due,
        backup_path=row.backup,
        backup_expires_at=row.backup_expires,
        restore_command=restore_command(row),
        stages=stages,
        progress=sum(stage.status not in unfinished for stage in stages) / len(stages),
        error=RemovalError(code=row.error["code"], message=row.error["message"]) if row.error else None,
    )


def manual_page(context: Context, removal: str | None, first: int, after: str | None) -> Connection[ManualItem]:
    context.spend(context.WALK_COST // 10)
    rows = open_items(context.workspace, removal)
    return page(context, rows, first, after, lambda row: manual_item_of(row.item, row.id, row.removal))


@strawberry.type(description="A hard-removed node that is there again, although nobody restored it.")
class Reappeared:
    node: Node
    removal_id: strawberry.ID


def reappeared_page(context: Context, first: int, after: str | None) -> Connection[Reappeared]:
    def convert(row: tuple[str, str]) -> Reappeared:
        return Reappeared(node=node_at(context, row[0]), removal_id=strawberry.ID(row[1]))

    return page(context, sorted(reappeared(context.workspace).items()), first, after, convert)


@strawberry.type(description="A named point in the history.")
class Checkpoint:
    name: str
    revision: int = described("The last revision that a revert keeps.")
    actor: str
    at: datetime


@strawberry.type(description="The result of going back to a checkpoint.")
class Reverted:
    revision: int = described("The workspace's revision afterwards.")
    events: int = described("How many were undone.")
    files: int = described("How many were changed.")
    notes: list[str] = described("What a person should know.")
