"""What a caller asks to have removed, and how."""

from enum import StrEnum
from typing import Any, NamedTuple

from ..graph.access import Caller, Role
from ..graph.errors import Code, ExciseError
from ..graph.model import Json, Strength
from .edits.actions import CleanupAction


class Mode(StrEnum):
    SOFT = "SOFT"
    HARD = "HARD"


class Override(NamedTuple):
    """Another action for one reference, or for all of one severity. The one for a reference wins."""

    action: CleanupAction
    severity: Strength | None = None
    reference: str | None = None


class RemovalRequest(NamedTuple):
    targets: tuple[str, ...]
    mode: Mode = Mode.SOFT
    replacement: str | None = None
    reason: str | None = None
    force: bool = False
    cascade: bool = False  # Also take the launchers, and whatever only the targets use.
    quarantine: bool = False  # Soft only: move the files into the backup.
    disable: bool = False  # Soft only: run the operator's disable hook.
    branch: str | None = None  # Hard only: commit the change on this new branch, and leave the working tree.
    overrides: tuple[Override, ...] = ()
    migrate: bool = False  # Hard only: redirect the referrers, and remove nothing.

    @property
    def takes_away(self) -> bool:
        """The targets stop working."""
        return self.quarantine or self.disable or (self.mode is Mode.HARD and not self.migrate)

    def stored(self) -> dict[str, Any]:
        return self._asdict() | {"targets": list(self.targets), "overrides": [list(o) for o in self.overrides]}


def request_of(stored: Json) -> RemovalRequest:
    overrides = tuple(Override(CleanupAction(a), s and Strength(s), r) for a, s, r in stored["overrides"])
    revived = {"targets": tuple(stored["targets"]), "mode": Mode(stored["mode"]), "overrides": overrides}
    return RemovalRequest(**{**stored, **revived})


def require_coherent(request: RemovalRequest) -> None:
    soft, overrides = request.mode is Mode.SOFT, request.overrides
    faults = (
        (not request.targets, "`targets` is an empty list."),
        (request.force and not (request.reason or "").strip(), "`force` needs a reason."),
        (not soft and (request.quarantine or request.disable), "Only a soft removal can quarantine or disable."),
        (soft and request.branch is not None, "A soft removal edits no file, so it has nothing to put on a branch."),
        (soft and bool(overrides), "A soft removal edits no reference, so there is no action to override."),
        (request.migrate and (soft or not request.replacement), "A migration needs a replacement and the mode HARD."),
        (request.migrate and request.cascade, "A migration removes nothing, so it cannot cascade."),
        (
            any((o.severity is None) == (o.reference is None) for o in overrides),
            "An override names either a severity or a reference.",
        ),
        (
            request.replacement is None and any(o.action is CleanupAction.REDIRECT for o in overrides),
            "REDIRECT needs a replacement.",
        ),
    )
    for is_faulty, message in faults:
        if is_faulty:
            raise ExciseError(Code.INVALID_INPUT, message)


def require_allowed(request: RemovalRequest, caller: Caller) -> None:
    if request.force:
        caller.require(Role.ADMIN, "force a removal")
