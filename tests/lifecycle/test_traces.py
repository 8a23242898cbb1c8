import gzip
import json
from datetime import UTC, datetime

import pytest
from opentelemetry.exporter.otlp.proto.http import Compression
from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import Resource
from opentelemetry.sdk.trace import TracerProvider
from opentelemetry.sdk.trace.export import BatchSpanProcessor
from opentelemetry.trace import SpanKind

from excise.app.otlp import JSON, PROTOBUF, receive_traces
from excise.graph.errors import ExciseError
from support.retirement import dependents, listening


def receive(api, body, content_type, encoding=None):
    return receive_traces(api.workspace, api.service.settings, api.caller, body, content_type, encoding)


def totals(api):
    return {(t.node, t.caller, t.user, t.feature, t.uses) for t in api.workspace.store.usage(api.workspace.name)}


def as_json(service, *attribute_sets):
    def pairs(values):
        return [{"key": key, "value": {"stringValue": value}} for key, value in values.items()]

    spans = [
        {"traceId": "ab" * 16, "spanId": f"{number:016x}", "parentSpanId": "f" * 16, "attributes": pairs(attributes)}
        for number, attributes in enumerate(attribute_sets, 1)
    ]
    resource = {"resource": {"attributes": pairs({"service.name": service})}, "scopeSpans": [{"spans": spans}]}
    return json.dumps({"resourceSpans": [resource]}).encode()


@pytest.mark.parametrize("compression", [Compression.NoCompression, Compression.Gzip, Compression.Deflate])
def test_the_sdks_spans_become_uses_and_dependencies(embedded_api, clock, compression):
    clock.now = datetime.now(UTC)
    api = embedded_api
    kinds = {"payroll": "CAPSULE", "tax": "CAPSULE", "clerk": "AGENT", "lookup": "CAPSULE"}
    kinds |= {"employees": "RESOURCE", "handbook": "RESOURCE"}
    api.upsert([{"id": id_, "kind": kind} for id_, kind in kinds.items()])

    def answer(_path, headers, body):
        return 200, receive(api, body, headers["Content-Type"], headers["Content-Encoding"]).body

    with listening(answer) as address:
        processor = BatchSpanProcessor(OTLPSpanExporter(f"http://{address}/v1/traces", compression=compression))

        def spans_of(service):
            provider = TracerProvider(resource=Resource({"service.name": service}), shutdown_on_exit=False)
            provider.add_span_processor(processor)
            tracer = provider.get_tracer("test")
            return lambda kind, attributes: tracer.start_as_current_span("span", kind=kind, attributes=attributes)

        payroll, tax = spans_of("payroll"), spans_of("tax")
        with payroll(SpanKind.SERVER, {"http.route": "/run", "user.id": 7}):
            with payroll(SpanKind.CLIENT, {"peer.service": "tax"}), tax(SpanKind.SERVER, {"http.route": "/rate"}):
                pass
            with payroll(SpanKind.CLIENT, {"db.collection.name": "employees", "db.operation.name": "SELECT"}):
                pass
            with payroll(SpanKind.INTERNAL, {"gen_ai.operation.name": "invoke_agent", "gen_ai.agent.name": "clerk"}):
                for attributes in (
                    {"gen_ai.operation.name": "execute_tool", "gen_ai.tool.name": "lookup"},
                    {"gen_ai.operation.name": "retrieval", "gen_ai.data_source.id": "handbook"},
                    {"gen_ai.operation.name": "chat"},
                ):
                    with payroll(SpanKind.INTERNAL, attributes):
                        pass
        processor.shutdown()

    assert totals(api) == {
        ("payroll", "", "7", "/run", 1),
        ("tax", "payroll", "", "/rate", 1),
        ("employees", "payroll", "", "", 1),
        ("clerk", "payroll", "", "", 1),
        ("lookup", "clerk", "", "", 1),
        ("handbook", "clerk", "", "", 1),
    }
    assert dependents(api, "tax") == {("payroll", "RUNTIME", "IMPORTANT")}
    assert dependents(api, "employees") == {("payroll", "DATA", "IMPORTANT")}
    assert dependents(api, "handbook") == {("clerk", "KNOWLEDGE", "IMPORTANT")}


def test_an_unknown_name_loses_no_other_use_and_a_shared_one_counts_for_each(embedded_api):
    embedded_api.upsert([{"id": id_, "kind": "AGENT", "name": "twin"} for id_ in "xy"])
    reply = receive(embedded_api, as_json("web", {"excise.target": "twin"}, {"peer.service": "stranger"}), JSON)
    assert json.loads(reply.body) == {"partialSuccess": {"errorMessage": "No node is called: stranger"}}
    assert totals(embedded_api) == {("x", "web", "", "", 1), ("y", "web", "", "", 1)}


@pytest.mark.parametrize("route", ["/staff/{id}/leave", "/staff/:id/leave", "/staff/<int:id>/leave"])
def test_a_route_finds_its_endpoint_in_any_frameworks_spelling(embedded_api, route):
    embedded_api.upsert([{"id": "leave", "kind": "RESOURCE", "name": "GET /staff/{id}/leave"}])
    body = as_json("hr", {"http.route": route, "http.request.method": "GET"})
    receive(embedded_api, body.replace(b'"spanId"', b'"kind": 2, "spanId"'), JSON)
    assert totals(embedded_api) == {("leave", "", "", route, 1)}


def test_a_steady_stream_does_not_flood_the_audit_log(embedded_api):
    start = embedded_api.upsert(["web", "tax"])
    receive(embedded_api, as_json("web", *[{"peer.service": "tax"}] * 200), JSON)
    for _ in range(10):
        receive(embedded_api, as_json("web", {"peer.service": "tax"}), JSON)
    assert (embedded_api.workspace.revision() - start, totals(embedded_api)) == (1, {("tax", "web", "", "", 210)})


@pytest.mark.parametrize(
    ("body", "content_type", "encoding", "words"),
    [
        (b"\xff\xff", PROTOBUF, None, "not an OTLP"),
        (b"\xff\xff", JSON, None, "not an OTLP"),
        (b"7", JSON, None, "not an OTLP"),
        (b"{}", "text/plain", None, "content type"),
        (b"{}", JSON, "br", "content encoding"),
        (b"{}", JSON, "gzip", "not valid gzip"),
        (gzip.compress(b"{}")[:-4], JSON, "gzip", "one whole"),
        (gzip.compress(b" " * 2000), JSON, "gzip", "unpacks to more"),
    ],
    ids=range(8),
)
def test_a_bad_body_is_refused_with_its_cause(embedded_settings, open_api, body, content_type, encoding, words):
    with pytest.raises(ExciseError, match=words):
        receive(open_api(embedded_settings, max_body_bytes=1000), body, content_type, encoding)
