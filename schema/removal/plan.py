"""What a caller asks to have removed, and the plan that answers it."""

from typing import TYPE_CHECKING, Any

import strawberry

from ...graph.access import Role
from ...graph.model import Strength
from ...removal import manual
from ...removal.disk.changes import FileChange, shown
from ...removal.disk.diff import patch_of
from ...removal.edits.actions import CleanupAction
from ...removal.request import Mode, Override, RemovalRequest
from ..context import Context
from ..graph import Node, Reference, described, node_at, node_of, reference_of
from ..impact import Impact, Risk, risk_of
from ..paging import After, Connection, First, page
from .consequences import Consequences, consequences_of

if TYPE_CHECKING:
    from ...removal.planning.plan import Plan

strawberry.enum(Mode, name="RemovalMode", description="SOFT marks and starts a timer. HARD deletes and edits.")
strawberry.enum(CleanupAction, description="What is done to a reference.")
strawberry.enum(manual.ItemKind, name="ManualItemKind", description="What a person has to see to.")


@strawberry.input(description="Another action for one reference, or for all of one severity. Give one of the two.")
class CleanupOverride:
    action: CleanupAction
    severity: Strength | None = None
    reference: strawberry.ID | None = None


@strawberry.input(description="What to remove, and how.")
class RemovalInput:
    targets: list[str] = described("Refs.")
    mode: Mode | None = Mode.SOFT
    replacement: str | None = strawberry.field(default=None, description="A ref. References are redirected to it.")
    reason: str | None = None
    force: bool | None = strawberry.field(default=False, description="Admins only, and only with a reason.")
    cascade: bool = strawberry.field(default=False, description="Also take launchers, and what only the targets use.")
    quarantine: bool = strawberry.field(default=False, description="SOFT: move the files into the backup.")
    disable: bool = strawberry.field(default=False, description="SOFT: run the operator's disable hook.")
    branch: str | None = strawberry.field(default=None, description="HARD: commit on this new git branch instead.")
    overrides: list[CleanupOverride] | None = None


def request_from(given: RemovalInput) -> RemovalRequest:
    overrides = tuple(Override(o.action, o.severity, o.reference) for o in given.overrides or ())
    stated = {name: value for name, value in vars(given).items() if value is not None}
    return RemovalRequest(**stated | {"targets": tuple(given.targets), "overrides": overrides})


@strawberry.type(description="Something that stops a removal.")
class Blocker:
    code: str = described(
        "DEPENDENT_BREAKS, DEPENDENT_DEGRADES, RECENT_USE, SCAN_GAP, DEPLOYED, CRITICAL_RISK, CORE or REPOSITORY_ROOT."
    )
    message: str = described("The cause, then what would lift it.")
    cause: str
    lifted_by: str
    forceable: bool = described("`force` lifts it.")


@strawberry.type(description="`patch` is a unified diff that `git apply` accepts.")
class Diff:
    repository: str
    patch: str


@strawberry.type(description="What is really done to one reference.")
class Cleanup:
    reference: Reference
    action: CleanupAction
    reason: str | None = described("Why it is left alone, or gets another action than was asked for.")


@strawberry.type(description="A file that a plan deletes or edits.")
class PlannedFile:
    context: strawberry.Private[Context]
    change: strawberry.Private[FileChange]
    repository: str
    path: str
    deleted: bool
    ignored: bool = described("Git or the scan ignores it, but it lies in a removed folder.")

    @strawberry.field(description="Its part of the diff. Only for those who may remove.")
    def patch(self) -> str:
        self.context.caller.require(Role.EDITOR, "read a diff")
        return patch_of(self.change)


@strawberry.type(description="Something that is left for a person.")
class ManualItem:
    id: strawberry.ID | None = described("Null in a plan.")
    removal_id: strawberry.ID | None
    kind: manual.ItemKind
    message: str
    node: strawberry.ID | None
    repository: str | None
    path: str | None
    line: int | None
    text: str | None = described("The line, shortened, with secrets masked.")


def manual_item_of(item: manual.ManualItem, id_: str | None = None, removal: str | None = None) -> ManualItem:
    fields: dict[str, Any] = item._asdict() | {"id": id_, "removal_id": removal}
    del fields["token"], fields["mark"], fields["occurrences"]
    return ManualItem(**fields)


@strawberry.type(description="Targets that need each other, and so can only go together. Most groups hold one.")
class RemovalGroup:
    nodes: list[Node]


@strawberry.type(description="Everything that a removal would do.")
class RemovalPlan:
    context: strawberry.Private[Context]
    plan: strawberry.Private["Plan"]

    @strawberry.field(
        description="A digest of the input, the part of the graph it rests on, and the files it would touch."
    )
    def id(self) -> strawberry.ID:
        return strawberry.ID(self.plan.id)

    @strawberry.field(description="One for each ref of the input: `confirm` needs their names.")
    def targets(self) -> list[Node]:
        return [node_of(self.context, node) for node in self.plan.targets]

    @strawberry.field(description="What would happen with no cleanup at all.")
    def impact(self) -> Impact:
        return Impact(context=self.context, impact=self.plan.impact, view=self.plan.view)

    @strawberry.field(description="The risk that is left after this plan's redirects.")
    def residual_risk(self) -> Risk:
        return risk_of(self.plan.residual_risk)

    @strawberry.field(description="What would stop this input, its `force` taken into account.")
    def blockers(self) -> list[Blocker]:
        return [Blocker(message=blocker.message, **blocker._asdict()) for blocker in self.plan.blockers]

    @strawberry.field(description="What would stop it but for its `force`.")
    def overruled(self) -> list[Blocker]:
        return [Blocker(message=blocker.message, **blocker._asdict()) for blocker in self.plan.overruled]

    @strawberry.field(description="One for each reference into the removed set. A soft removal has none.")
    def cleanups(self) -> list[Cleanup]:
        self.context.spend(len(self.plan.cleanups))
        return [
            Cleanup(reference=reference_of(self.context, reference), action=action, reason=reason)
            for reference, action, reason in self.plan.cleanups
        ]

    @strawberry.field(description="One for each repository that changes. Only for those who may remove.")
    def diffs(self) -> list[Diff]:
        self.context.caller.require(Role.EDITOR, "read a diff")
        return [Diff(repository=repository, patch=patch) for repository, patch in self.plan.diffs.items()]

    @strawberry.field(description="The files that it deletes or edits, by path.")
    def files(self, first: First = 50, after: After = None) -> Connection[PlannedFile]:
        def convert(c: FileChange) -> PlannedFile:
            place = {"repository": c.repository, "path": shown(c.path)}
            return PlannedFile(context=self.context, change=c, deleted=c.after is None, ignored=c.private, **place)

        return page(self.context, [c for c in self.plan.changes if not c.is_folder], first, after, convert)

    @strawberry.field(description="What it leaves for a person.")
    def manual(self, first: First = 50, after: After = None) -> Connection[ManualItem]:
        return page(self.context, self.plan.manual, first, after, manual_item_of)

    @strawberry.field(description="What a person should look at, such as a namesake that it exposes. At most 1,000.")
    def warnings(self) -> list[str]:
        return [*self.plan.warnings, *(f"Kept {kept}." for kept in self.plan.files.kept)][:1000]

    @strawberry.field(description="The targets in a safe order: dependents before what they need.")
    def order(self, first: First = 50, after: After = None) -> Connection[RemovalGroup]:
        def convert(group: list[str]) -> RemovalGroup:
            return RemovalGroup(nodes=[node_at(self.context, id_) for id_ in group])

        return page(self.context, self.plan.order, first, after, convert)

    @strawberry.field(description="Launchers, and what only the targets use. They go only if the input says `cascade`.")
    def cascade(self, first: First = 50, after: After = None) -> Connection[Node]:
        self.context.spend(self.context.WALK_COST)
        return page(self.context, self.plan.cascade, first, after, lambda id_: node_at(self.context, id_))

    @strawberry.field(description="The ten ratings, the targets' facts, and whom to tell.")
    def consequences(self) -> Consequences:
        return consequences_of(self.plan.consequences)


def plan_of(context: Context, plan: "Plan") -> RemovalPlan:
    context.forget()  # Planning may have brought the scan up to date.
    return RemovalPlan(context=context, plan=plan)
