"""What can be done to a reference, and the records that go into and come out of an edit."""

import re
from enum import StrEnum
from typing import NamedTuple

from ...graph.model import Confidence, FileRole, Node, Reference, Strength
from ...scan.forms import Form


class CleanupAction(StrEnum):
    REDIRECT = "REDIRECT"
    STUB = "STUB"
    COMMENT_OUT = "COMMENT_OUT"
    REMOVE = "REMOVE"
    MANUAL = "MANUAL"
    LEAVE = "LEAVE"


class Request(NamedTuple):
    """The action wanted for one reference."""

    reference: Reference
    action: CleanupAction
    target: Node  # The removed node that the reference names: a skill's script, say, rather than the skill.
    replacement: Node | None = None  # What takes the place of `target`. REDIRECT needs it.


class Cleanup(NamedTuple):
    """The action really taken. MANUAL and LEAVE always have a reason; the others when they are not what was asked."""

    reference: Reference
    action: CleanupAction
    reason: str | None = None


class EditedFile(NamedTuple):
    data: bytes
    cleanups: list[Cleanup]  # One for each request, in their order.
    warnings: list[str]  # What a person should look at. Each starts with the file's path.


class EditedLink(NamedTuple):
    link: str | None  # What the symbolic link points at afterwards; None when it is to be deleted.
    cleanups: list[Cleanup]


_BY_SEVERITY = {
    Strength.CRITICAL: CleanupAction.STUB,
    Strength.IMPORTANT: CleanupAction.COMMENT_OUT,
    Strength.OPTIONAL: CleanupAction.REMOVE,
    Strength.DEVELOPMENTAL: CleanupAction.REMOVE,
}


def default_action(reference: Reference, has_replacement: bool) -> CleanupAction:
    if reference.role in (FileRole.HISTORY, FileRole.TOMBSTONE):
        return CleanupAction.LEAVE
    if reference.role is FileRole.GENERATED or reference.confidence is Confidence.POSSIBLE:
        return CleanupAction.MANUAL
    return CleanupAction.REDIRECT if has_replacement else _BY_SEVERITY[reference.severity]


def plain_name(node: Node) -> str:
    """A name that is no path, and that is safe in any string, comment or attribute."""
    name = node.name.rpartition("/")[2]
    if node.path and node.path.endswith(node.name):
        name = re.sub(r"(?<=.)\..*", "", name)
        if name in ("__init__", "index") and "/" in node.path:
            name = node.path.split("/")[-2]
    return re.sub(r"[^\w .-]+", "-", name).strip(" .-") or "it"


def untouched(request: Request) -> Cleanup | None:
    """The result of a request that changes nothing, whatever the file holds."""
    reference, action = request.reference, request.action
    if reference.role is FileRole.HISTORY:
        return Cleanup(reference, CleanupAction.LEAVE, "History is never rewritten.")
    if reference.role is FileRole.TOMBSTONE:
        return Cleanup(reference, CleanupAction.LEAVE, "This is a list of retired names, where it belongs.")
    if action is CleanupAction.LEAVE:
        return Cleanup(reference, action, "Left as asked.")
    if action is CleanupAction.REDIRECT and request.replacement is None:
        return Cleanup(reference, CleanupAction.MANUAL, "No replacement was named to redirect it to.")
    if action is not CleanupAction.MANUAL:
        return None
    if reference.role is FileRole.GENERATED:
        return Cleanup(reference, action, "This file is generated: regenerate it.")
    if reference.form == Form.VARIABLE:
        return Cleanup(reference, action, f"It uses a key that named {request.target.name}: check the step around it.")
    if reference.confidence is Confidence.POSSIBLE:
        return Cleanup(reference, action, f"It is not certain that this means {request.target.name}.")
    return Cleanup(reference, action, "Left for a person as asked.")
