"""Takes in a batch of usage. It only ever adds: nothing here lowers a total or revives a node."""

from collections.abc import Iterable, Sequence
from datetime import datetime, timedelta
from enum import StrEnum
from typing import NamedTuple

from ...graph.access import Caller, Role
from ...graph.changes.integrity import require_label
from ...graph.errors import Code, ExciseError
from ...graph.lookup import not_found
from ...graph.model import DependencyType, UsageTotal
from ...graph.workspace import Workspace, stamp
from ..options import LifecycleOptions
from ..times import day_of, now_of
from .alerts import alert_on_removed, hard_removed_ids
from .dependencies import Sighting, note_dependencies
from .feeds import admission, feed_name, note_report, receipt_of
from .names import Names

MAX_COUNT = 2**31 - 1
MAX_LABEL = 200
# Nothing real is older, so such a time is a mistake of unit, and would hide a use in the distant past.
EARLIEST = "2000"
_CLOCK_SKEW = timedelta(minutes=10)


class Access(StrEnum):
    """How a node was used. The caller then has a RUNTIME, a two-way DATA or a KNOWLEDGE dependency on it."""

    CALL = "CALL"
    DATA = "DATA"
    KNOWLEDGE = "KNOWLEDGE"


_TYPES = {
    Access.CALL: DependencyType.RUNTIME,
    Access.DATA: DependencyType.DATA,
    Access.KNOWLEDGE: DependencyType.KNOWLEDGE,
}


class Use(NamedTuple):
    """The fields before `count` say what was used and by whom; "" is not reported."""

    target: str
    caller: str = ""
    user: str = ""
    organisation: str = ""
    feature: str = ""
    access: Access = Access.CALL
    operation: str = ""
    count: int = 1  # pyright: ignore[reportIncompatibleMethodOverride]
    at: datetime | None = None  # None is now.


class Recorded(NamedTuple):
    revision: int
    uses: int = 0
    unknown: Sequence[str] = ()  # Targets that were skipped.
    removed: Sequence[str] = ()  # Targets that have been removed, softly or for good.

    def warnings(self) -> list[str]:
        return [f"{id_} was used although it is removed." for id_ in self.removed] + [
            f"No node is called {ref!r}, so its uses were skipped." for ref in self.unknown
        ]


def record_usage(
    workspace: Workspace,
    options: LifecycleOptions,
    uses: Iterable[Use],
    caller: Caller,
    *,
    feed: str | None = None,
    skip_unknown: bool = False,
    streamed: bool = False,
    idempotency_key: str | None = None,
) -> Recorded:
    """All or nothing. An empty batch says that the feed is alive and has seen no use."""
    caller.require(Role.EDITOR, "record usage")
    name = feed_name(caller, feed and _label(feed, "The feed"))
    receipt = None
    if idempotency_key:
        uses = list(uses)
        receipt = receipt_of(_label(idempotency_key, "The idempotency key"), uses)
    with admission(workspace, name, receipt) as is_new:
        if not is_new:
            return Recorded(workspace.revision())
        return _record(workspace, options, uses, caller, name, receipt, skip_unknown=skip_unknown, streamed=streamed)


def _record(
    workspace: Workspace,
    options: LifecycleOptions,
    uses: Iterable[Use],
    caller: Caller,
    feed: str,
    receipt: str | None,
    *,
    skip_unknown: bool,
    streamed: bool,
) -> Recorded:
    batch = _checked(by_day(uses, workspace.now()), workspace.now())
    names, named = Names(workspace), {use.target for use, _ in batch}
    targets = names.ids(named)
    targets |= hard_removed_ids(workspace, named - targets.keys())
    unknown = sorted(named - targets.keys())
    if unknown and not skip_unknown:
        raise not_found(workspace.store, workspace.name, unknown[0])
    # A caller outside the graph is no error: its uses count, and make no dependency.
    callers = names.ids({use.caller for use, _ in batch} - {""})

    totals, sightings = [], {}
    for use, at in batch:
        if use.count and (target := targets.get(use.target)):
            source = callers.get(use.caller)
            who = source or use.caller, use.user, use.organisation
            totals.append(UsageTotal(target, day_of(at), use.feature, *who, use.count, at))
            if source and source != target:
                key = source, target, _TYPES[use.access]
                seen = sightings.get(key) or Sighting(at, set())
                seen.patterns.update(filter(None, (use.feature, use.operation)))
                sightings[key] = seen._replace(last_at=max(at, seen.last_at))
    # The totals go first, since they are what stops a removal.
    if totals:
        workspace.store.add_usage(workspace.name, totals)
    note_report(workspace, options, feed, {at for _, at in batch} or {now_of(workspace)}, receipt)
    note_dependencies(workspace, options, sightings, caller.name, exact=not streamed)
    removed = alert_on_removed(workspace, totals, caller.name)
    return Recorded(workspace.revision(), sum(total.uses for total in totals), unknown, removed)


def by_day(uses: Iterable[Use], now: datetime) -> list[tuple[Use, str]]:
    """Adds up the uses that differ only in their time of day. Each comes with its latest time."""
    sums: dict[tuple, list] = {}
    present = stamp(now)
    for use in uses:
        if not 0 <= use.count <= MAX_COUNT:
            raise _invalid(use, f"its count is {use.count}, and must be from 0 to {MAX_COUNT:,}")
        if use.at and not int(EARLIEST) <= use.at.year < 9999:
            raise _invalid(use, f"its time {use.at.isoformat()} is before {EARLIEST} or in the future")
        at = stamp(use.at) if use.at else present
        if known := sums.get(key := (use[:-2], at[:10])):
            known[1:] = known[1] + use.count, max(known[2], at)
        else:
            sums[key] = [use, use.count, at]
    return [(use._replace(count=count), at) for use, count, at in sums.values()]


def _checked(batch: list[tuple[Use, str]], now: datetime) -> list[tuple[Use, str]]:
    present, latest = stamp(now), stamp(now + _CLOCK_SKEW)
    for use, at in batch:
        if at > latest:
            raise _invalid(use, f"its time {at} is in the future. Give the time zone if it is not UTC")
    for field in ("user", "organisation", "feature", "operation"):
        for text in {getattr(use, field) for use, _ in batch} - {""}:
            _label(text, f"The {field}")
    for text in {use.target for use, _ in batch} | ({use.caller for use, _ in batch} - {""}):
        require_label(text, "The ref")
    return [(use, min(at, present)) for use, at in batch]


def _label(text: str, what: str) -> str:
    if len(text) > MAX_LABEL:
        raise ExciseError(Code.LIMIT_EXCEEDED, f"{what} {text[:40]!r}... is over {MAX_LABEL} characters long.")
    return require_label(text, what)


def _invalid(use: Use, cause: str) -> ExciseError:
    return ExciseError(Code.INVALID_INPUT, f"The use of {use.target[:200]!r}: {cause}. Nothing was recorded.")
