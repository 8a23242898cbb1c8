"""What the scheduler is waiting for, and what it did."""

from collections.abc import Collection, Mapping
from datetime import datetime

import strawberry

from ...graph.workspace import Workspace
from ...lifecycle import postponements
from ..context import Context
from ..graph import Node, described


@strawberry.type(description="One reason to wait.")
class Hold:
    code: str
    message: str = described("The cause, and what would lift it.")


@strawberry.type(description="Why the scheduler, when it last looked, left something that was due.")
class Postponement:
    since: datetime
    reasons: list[Hold]


def _postponements(workspace: Workspace, _ids: Collection[str]) -> Mapping[str, postponements.Postponement]:
    return postponements.postponements(workspace)


def postponement_at(context: Context, id_: str) -> Postponement | None:
    found = context.loader(_postponements).get(id_)
    return found and Postponement(
        since=datetime.fromisoformat(found.since), reasons=[Hold(code=code, message=text) for code, text in found.holds]
    )


@strawberry.type(description="A soft removal that is to become a hard one. Restoring it cancels that.")
class ScheduledRemoval:
    id: strawberry.ID = described("That of the soft removal.")
    targets: list[Node]
    reason: str | None
    due_at: datetime = described("The end of its grace period.")
    not_before: datetime | None = described(
        "Null until the final warning is out. A late warning moves it past `dueAt`."
    )
    paused: bool = described("Its deprecation is paused.")
    on_branch: bool = described("Its hard removal waits on a git branch to be merged.")
    postponement: Postponement | None


@strawberry.type(description="One pass of the scheduler.")
class Tick:
    ran: bool = described("False if another process was at it.")
    done: list[str]
    postponed: list[str]
    problems: list[str]
    sent: int = described("How many notifications were delivered.")
