"""Receives OTLP/HTTP traces, in protobuf or JSON, and records the usage that they show."""

import zlib
from collections.abc import Iterable, Iterator
from datetime import UTC, datetime
from typing import NamedTuple

from google.protobuf import json_format
from google.protobuf.message import DecodeError
from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import (
    ExportTraceServiceRequest,
    ExportTraceServiceResponse,
)
from opentelemetry.proto.common.v1.common_pb2 import KeyValue
from opentelemetry.proto.trace.v1.trace_pb2 import Span as SpanMessage

from ..graph.access import Caller, Role
from ..graph.changes.integrity import MAX_LABEL_LENGTH
from ..graph.errors import Code, ExciseError
from ..graph.workspace import Workspace
from ..lifecycle.usage.recording import EARLIEST, record_usage
from ..lifecycle.usage.traces import Span, uses_in
from .settings import Settings

PROTOBUF, JSON = "application/x-protobuf", "application/json"
_SERVING = (SpanMessage.SPAN_KIND_SERVER, SpanMessage.SPAN_KIND_CONSUMER)


class Reply(NamedTuple):
    body: bytes
    content_type: str


def receive_traces(
    workspace: Workspace, options: Settings, caller: Caller, body: bytes, content_type: str, encoding: str | None = None
) -> Reply:
    """The answer to `POST /v1/traces`, in the request's own format."""
    caller.require(Role.EDITOR, "record usage")
    media_type = content_type.partition(";")[0].strip().lower()
    request = _parsed(_inflated(body, encoding, options.max_body_bytes), media_type)
    uses = uses_in(workspace, list(_spans(request, workspace.now())))
    recorded = record_usage(workspace, options, uses, caller, feed="otlp", skip_unknown=True, streamed=True)
    response = ExportTraceServiceResponse()
    if recorded.unknown:
        # With no span rejected, the protocol takes this as a warning, and the exporter does not retry.
        response.partial_success.error_message = f"No node is called: {', '.join(recorded.unknown[:10])}"
    if media_type == JSON:
        return Reply(json_format.MessageToJson(response).encode(), JSON)
    return Reply(response.SerializeToString(), PROTOBUF)


def _inflated(body: bytes, encoding: str | None, limit: int) -> bytes:
    encoding = (encoding or "identity").strip().lower()
    if encoding == "identity":
        return body
    if encoding not in ("gzip", "deflate"):
        raise ExciseError(Code.INVALID_INPUT, f"The content encoding {encoding[:40]!r} is not gzip or deflate.")
    inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
    try:
        data = inflater.decompress(body, limit + 1)
    except zlib.error as error:
        raise ExciseError(Code.INVALID_INPUT, f"The body is not valid {encoding}: {error}.") from None
    if len(data) > limit:
        raise ExciseError(Code.LIMIT_EXCEEDED, f"The body unpacks to more than {limit:,} bytes.")
    if not inflater.eof or inflater.unused_data:
        raise ExciseError(Code.INVALID_INPUT, f"The body is not one whole {encoding} stream.")
    return data


def _parsed(data: bytes, media_type: str) -> ExportTraceServiceRequest:
    try:
        if media_type == PROTOBUF:
            return ExportTraceServiceRequest.FromString(data)
        if media_type == JSON:
            # OTLP writes ids in hex, which this reads as base64. They are only compared, so that does no harm.
            return json_format.Parse(data, ExportTraceServiceRequest(), ignore_unknown_fields=True)
    except (DecodeError, json_format.ParseError, UnicodeDecodeError) as error:
        raise ExciseError(Code.INVALID_INPUT, f"The body is not an OTLP trace request: {error!s:.200}") from None
    raise ExciseError(Code.INVALID_INPUT, f"The content type {media_type[:60]!r} is not {PROTOBUF} or {JSON}.")


def _spans(request: ExportTraceServiceRequest, now: datetime) -> Iterator[Span]:
    for resource in request.resource_spans:
        shared = _attributes(resource.resource.attributes)
        for span in (span for scope in resource.scope_spans for span in scope.spans):
            ended = datetime.fromtimestamp(span.end_time_unix_nano / 1e9, UTC)
            yield Span(
                id=span.trace_id + span.span_id,
                parent=span.trace_id + span.parent_span_id if span.parent_span_id else None,
                serves=span.kind in _SERVING,
                # Refusing a span from a host with a wrong clock would lose a use, so it counts as now.
                at=ended if ended.year >= int(EARLIEST) and ended <= now else None,
                attributes=shared | _attributes(span.attributes),
            )


def _attributes(pairs: Iterable[KeyValue]) -> dict[str, str]:
    values = {}
    for pair in pairs:
        text = pair.value.string_value or (str(pair.value.int_value) if pair.value.HasField("int_value") else "")
        values[pair.key] = text[: MAX_LABEL_LENGTH // 2].replace("\0", "").strip()
    return values
