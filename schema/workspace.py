"""A workspace, its history and its tokens."""

from datetime import datetime

import strawberry
from strawberry.scalars import JSON

from ..graph import model
from ..graph.access import Role
from .graph import described
from .impact import Gap


@strawberry.type(description="A checkout that the workspace scans.")
class Repository:
    name: str
    gaps: list[Gap]


@strawberry.type(description="How many nodes are of one kind.")
class KindCount:
    kind: model.NodeKind
    count: int


@strawberry.type(description="One isolated graph.")
class Workspace:
    name: str
    revision: int
    node_count: int
    dependency_count: int
    kinds: list[KindCount]
    repositories: list[Repository]


@strawberry.type(description="One commit in the audit log.")
class Event:
    revision: int
    operation_id: strawberry.ID
    at: datetime
    actor: str
    kind: str = described("Such as scan, import, upsert or restore.")
    reason: str | None
    subjects: list[strawberry.ID] = described("The ids of the nodes that were named. They may no longer exist.")
    details: JSON = described("What was written and dropped, and whatever else this kind of event keeps.")
    reversible: bool


def event_of(event: model.Event) -> Event:
    fields = event._asdict()
    fields["at"] = datetime.fromisoformat(event.at)
    return Event(**fields)


@strawberry.type(description="Whoever sent this request.")
class Caller:
    name: str
    role: Role
    workspaces: list[str] = described("The workspaces that exist and that this token may enter.")


@strawberry.type(description="A named token. Only a hash of its secret is stored.")
class Token:
    name: str
    role: Role
    workspaces: list[str] | None = described("Null is all of them.")
    created_at: datetime
