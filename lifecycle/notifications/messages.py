"""What each event tells whom. Messages are plain text, so a name from a scanned file is never read as markup."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ...graph.impact import Impact
from ...graph.model import Event, Json
from ...graph.workspace import Workspace
from ...removal.consequences import assess_consequences
from ..times import day_of

_MOST_NAMED = 20
_REMOVAL_TITLES = {
    "soft-removal": "{} has been softly removed",
    "hard-removal": "{} has been removed",
    "branch-removal": "A branch removes {}",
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


def listed(names: Collection[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(list(names)[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")


def message_about(
    workspace: Workspace, ids: Collection[str], title: str, *lines: str | None, for_admins: bool = False
) -> Message:
    """To the owners of these nodes and of their dependents, and to their recent users."""
    view = workspace.view()
    present = [id_ for id_ in ids if id_ in view.index]
    consequences = assess_consequences(workspace, view, Impact(view.index, present), []) if present else {}
    return _addressed(title, lines, consequences, for_admins)


def message_for(event: Event) -> Message | None:
    details = event.details
    if "message" in details:
        return Message(**details["message"])
    if event.kind == "revert":
        return _addressed("The workspace has been reverted to a checkpoint", [_by_whom(event)], {}, True)
    if event.kind not in _REMOVAL_TITLES:
        return None
    consequences = details.get("consequences") or {}
    names = [target["name"] for target in consequences.get("targets", ())] or event.subjects
    lines = [
        _by_whom(event),
        details.get("due") and f"It falls due for removal on {day_of(details['due'])}.",
        details.get("replacement") and f"Use {details['replacement']} instead.",
        details.get("branch") and f"Review and merge the branch {details['branch']}.",
        f"To undo it: excise restore {details['removal']}" if event.kind != "restore" and "removal" in details else "",
    ]
    return _addressed(_REMOVAL_TITLES[event.kind].format(listed(names)), lines, consequences, "branch" in event.kind)


def _by_whom(event: Event) -> str:
    return f"By {event.actor}: {event.reason}" if event.reason else f"By {event.actor}."


def _addressed(title: str, lines: Iterable[str | None], consequences: Json, for_admins: bool) -> Message:
    owners = [owner["name"] for owner in consequences.get("owners", ())]
    users = [user["name"] for user in consequences.get("recent_users", ())]
    lines = [*lines, f"Owners: {listed(owners)}" if owners else "", f"Recent users: {listed(users)}" if users else ""]
    # A title may become a mail header, so it is one line.
    return Message(" ".join(title.split()), "\n".join(filter(None, lines)), owners, users, for_admins)
