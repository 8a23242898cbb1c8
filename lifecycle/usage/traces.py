"""Turns OpenTelemetry spans into uses, by the semantic conventions for services, databases and GenAI."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import datetime
from functools import partial
from typing import NamedTuple

from ...graph.workspace import Workspace
from .names import Names
from .recording import MAX_LABEL, Access, Use

_MOST_ANCESTORS = 200
# An endpoint is named as in OpenAPI, where Express has "/:id" and Flask "/<int:id>".
_PARAMETER = re.compile(r"(?<=/):(\w+)|<(?:\w+:)?(\w+)>")


class Span(NamedTuple):
    id: bytes  # With its trace's id, as is `parent`.
    parent: bytes | None
    serves: bool  # Of kind SERVER or CONSUMER.
    at: datetime | None
    attributes: Mapping[str, str]  # Its resource's, then its own.

    def first(self, *keys: str) -> str:
        return next((value for key in keys if (value := self.attributes.get(key))), "")


class _Party(NamedTuple):
    name: str
    kind: str = ""  # Chooses among namesakes.
    access: Access = Access.CALL


_GEN_AI = {
    "invoke_agent": ("agent", "gen_ai.agent.name", "gen_ai.agent.id"),
    "invoke_workflow": ("workflow", "gen_ai.workflow.name"),
    "execute_tool": ("capsule", "gen_ai.tool.name"),
}


def uses_in(workspace: Workspace, spans: Sequence[Span]) -> Iterator[Use]:
    refs = partial(_refs, Names(workspace))
    by_id = {span.id: span for span in spans}
    # A call that both ends report counts once, at the end that serves it.
    served = {(span.parent, _service(span).name) for span in spans if span.serves}
    for span in spans:
        for target in _targets(span):
            if (span.id, target.name) not in served:
                yield from _uses(span, target, _caller(span, target, by_id, refs), refs)


def _service(span: Span) -> _Party:
    return _Party(span.first("service.name"), "capsule")


def _invoked(span: Span) -> _Party | None:
    """The agent, workflow or tool that runs for the length of this span."""
    if name := span.first("excise.target"):
        return _Party(name)
    kind, *keys = _GEN_AI.get(span.first("gen_ai.operation.name"), ("",))
    return _Party(name, kind) if (name := span.first(*keys)) else None


def _targets(span: Span) -> list[_Party]:
    parties = [
        _invoked(span),
        _Party(span.first("gen_ai.data_source.id"), "resource", Access.KNOWLEDGE),
        _Party(span.first("db.collection.name", "db.sql.table"), "resource", Access.DATA),
    ]
    if span.serves or span.parent is None:
        parties.append(_service(span))
    if not span.serves:
        parties.append(_Party(span.first("service.peer.name", "peer.service"), "capsule"))
    elif route := span.first("http.route"):
        method, path = span.first("http.request.method", "http.method"), _PARAMETER.sub(r"{\1\2}", route)
        parties.append(_Party(f"{method} {path}".strip(), "resource"))
    # An agent that is a service of its own is one party.
    return list({party.name: party for party in reversed(parties) if party and party.name}.values())


def _caller(
    span: Span, target: _Party, by_id: Mapping[bytes, Span], refs: Callable[[_Party], list[str]]
) -> _Party | None:
    """The nearest node that was running: an enclosing agent, workflow or tool, else the calling service."""
    if name := span.first("excise.caller"):
        return _Party(name)
    start = by_id.get(span.parent or b"") if span.serves else span
    if start is None:
        return None
    enclosing: Span | None = start
    for _ in range(_MOST_ANCESTORS):
        if enclosing is None or _service(enclosing) != _service(start):
            break
        for party in (_invoked(enclosing), _Party(enclosing.first("gen_ai.agent.name"), "agent")):
            if party and party.name not in ("", target.name) and refs(party):
                return party
        enclosing = by_id.get(enclosing.parent or b"")
    return _service(start) if _service(start).name not in ("", target.name) else None


def _uses(span: Span, target: _Party, caller: _Party | None, refs: Callable[[_Party], list[str]]) -> Iterator[Use]:
    own_route = span.first("http.route", "rpc.method") if target.access is Access.CALL else ""
    details = (
        span.first("user.id", "enduser.id"),
        span.first("excise.organisation"),
        span.first("excise.feature") or own_route,
    )
    operation = span.first("db.operation.name", "db.operation", "gen_ai.operation.name", "http.request.method")
    user, organisation, feature, operation = (text[:MAX_LABEL].strip() for text in (*details, operation))
    for target_ref in refs(target) or [target.name]:
        for caller_ref in (refs(caller) or [caller.name]) if caller else [""]:
            yield Use(target_ref, caller_ref, user, organisation, feature, target.access, operation, 1, span.at)


def _refs(names: Names, party: _Party) -> list[str]:
    """An exporter cannot be asked which namesake it means, so the use counts for each."""
    found = names.candidates(party.name)
    return (names.candidates(f"{party.kind}:{party.name}") or found) if len(found) > 1 and party.kind else found
