"""Why something that is due has not happened."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from ..graph.errors import Code, ExciseError
from ..graph.model import Change
from ..graph.workspace import Workspace
from .notifications.messages import message_about
from .times import days_after, now_of

_POSTPONED = "postponed"
_FAILED = "FAILED"
_PASSING = frozenset({Code.CONFLICT, Code.STALE_PLAN, Code.UNAVAILABLE})

Hold = tuple[str, str]  # A code, and a message that says what would lift it.


class Postponement(NamedTuple):
    holds: Sequence[Hold]
    since: str
    retry: str
    situation: str | None  # It is looked at before `retry` only if this has changed. None waits in any case.

    def still_stands(self, now: str, situation: str) -> bool:
        return now < self.retry and self.situation in (None, situation)

    def line(self, what: str) -> str:
        return f"{what} is postponed. {' '.join(text for _, text in self.holds)}"


def blocked(holds: Iterable[Hold]) -> ExciseError:
    blockers = [{"code": code, "message": message} for code, message in holds]
    return ExciseError(Code.BLOCKED, " ".join(blocker["message"] for blocker in blockers), blockers=blockers)


def holds_in(error: ExciseError) -> list[Hold]:
    blockers = error.extensions.get("blockers") or ()
    code = _FAILED if error.code is Code.VERIFICATION_FAILED else error.code.value
    return [(blocker["code"], blocker["message"]) for blocker in blockers] or [(code, error.message)]


def postponements(workspace: Workspace) -> dict[str, Postponement]:
    """By the id of the soft removal, deprecation or phase-out."""
    return {stored.name: Postponement(**stored.value) for stored in workspace.store.values(workspace.name, _POSTPONED)}


def postpone(
    workspace: Workspace, id_: str, nodes: Sequence[str], what: str, holds: Sequence[Hold], actor: str, situation: str
) -> str:
    """People are told when the kinds of reason change, and not at every tick. Returns a line for the log."""
    stored, now = workspace.store.value(workspace.name, _POSTPONED, id_), now_of(workspace)
    earlier = stored and Postponement(**stored.value)
    codes, title, reasons = sorted({code for code, _ in holds}), f"{what} is postponed", [text for _, text in holds]
    if not earlier or codes != sorted({code for code, _ in earlier.holds}):
        message = message_about(workspace, nodes, title, *reasons, for_admins=True)
        details = {"postponed": id_, "codes": codes, **message.details()}
        workspace.write(
            lambda revision: workspace.commit(
                Change(), revision, kind="postponed", actor=actor, subjects=nodes, details=details
            )
        )
    # A failed run may have spent minutes on the operator's checks.
    has_failed = _FAILED in codes
    retry = days_after(now, 1 if has_failed else 1 / 24 if _PASSING.isdisjoint(codes) else 0)
    value = Postponement(holds, earlier.since if earlier else now, retry, None if has_failed else situation)
    workspace.store.put_value(workspace.name, _POSTPONED, id_, value._asdict())
    return value.line(what)


def forget_postponements(workspace: Workspace, keep: Collection[str]) -> None:
    for id_ in postponements(workspace).keys() - set(keep):
        workspace.store.drop_value(workspace.name, _POSTPONED, id_)
