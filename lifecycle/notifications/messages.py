"""What each event tells whom. Messages are plain text, so a name from a scanned file is never read as markup."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...graph.model import Event, Json
from ...graph.topology.impact import Impact
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.consequences import assess_consequences
from ...removal.pipeline.outcome import people_of
from ..times import day_of

_MOST_NAMED = 20
_MOST_DEPENDENTS = 100_000  # Whose owners are looked up.
_REMOVAL_TITLES = {
    "soft-removal": "{} has been softly removed",
    "hard-removal": "{} has been removed",
    "branch-removal": "A branch is ready to retire {}",
    "migration": "The dependents of {} have been migrated",
    "restore": "{} has been restored",
}


class Message(NamedTuple):
    title: str
    body: str
    owners: Sequence[str] = ()
    users: Sequence[str] = ()
    for_admins: bool = False

    def details(self) -> Json:
        """An event that has these in its details is sent as this message."""
        return {"message": self._asdict()}


def message_about(
    workspace: Workspace, ids: Collection[str], title: str, *lines: str | None, for_admins: bool = False
) -> Message:
    """To the owners of these nodes and of their dependents, and to their recent users."""
    view = workspace.view()
    present = [id_ for id_ in ids if id_ in view.index]
    impact = Impact(view.index, present)
    consequences = assess_consequences(workspace, view, impact, [], most_read=_MOST_DEPENDENTS) if present else {}
    people = people_of(consequences)
    return _addressed(title, (*lines, *consequences.get("omitted", ())), people, for_admins)


def message_for(event: Event) -> Message | None:
    details = event.details
    if "message" in details:
        return Message(**details["message"])
    if event.kind == "revert":
        return _addressed("The workspace has been reverted to a checkpoint", [_by_whom(event)], {}, True)
    if event.kind not in _REMOVAL_TITLES:
        return None
    if details.get("of") == "EDIT":
        return None
    lines = [
        _by_whom(event),
        details.get("due") and f"It falls due for removal on {day_of(details['due'])}.",
        details.get("replacement") and f"Use {details['replacement']} instead.",
        f"Review and merge the branch {details['branch']}." if event.kind == "branch-removal" else None,
        *details.get("consequences", {}).get("omitted", ()),
        f"To undo it: excise restore {details['removal']}" if event.kind != "restore" and "removal" in details else "",
    ]
    title = "The migration from {} has been undone" if details.get("of") == "MIGRATION" else _REMOVAL_TITLES[event.kind]
    names = listed(details.get("names") or event.subjects)
    return _addressed(title.format(names), lines, details, for_admins=event.kind == "branch-removal")


def _by_whom(event: Event) -> str:
    return f"By {event.actor}: {event.reason}" if event.reason else f"By {event.actor}."


def _addressed(title: str, lines: Iterable[str | None], people: Json, for_admins: bool) -> Message:
    owners, users = people.get("owners", []), people.get("users", [])
    groups = (("Owners", owners), ("Recent users", users))
    lines = [*lines, *(f"{label}: {listed(names, _MOST_NAMED)}" for label, names in groups if names)]
    # A title may become a mail header, so it is one line.
    return Message(" ".join(title.split()), "\n".join(filter(None, lines)), owners, users, for_admins)
