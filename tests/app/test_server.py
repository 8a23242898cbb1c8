"""The real server, over HTTP and websockets."""

import json
import re
import uuid
from contextlib import contextmanager
from random import Random

import httpx
import pytest
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from excise.app.server.application import create_application
from excise.app.server.background import Background
from excise.graph.access import Role
from excise.resolvers.root import build_schema
from support.api import UPSERT
from support.fuzzing import random_operation
from support.processes import TOKEN, environment_of, serving

FRIEND = "https://grafana.example"
# Everything else must refuse a request without a token.
PUBLIC = {"GET /", "GET /healthz", "GET /livez", "GET /graphiql", "GET /graphql"}
EVENTS = {"id": "1", "type": "subscribe", "payload": {"query": "subscription { events { kind } }"}}


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("server")
    given = {"home": folder / "home", "token": TOKEN, "allowed_origins": FRIEND, "max_body_bytes": 200_000}
    with serving(environment_of(given), folder) as running:
        yield running


def new_token(server, role, workspaces=None):
    name = f"bot-{uuid.uuid4().hex[:8]}"
    query = "mutation ($n: String!, $r: Role!, $w: [String!]) { createToken(name: $n, role: $r, workspaces: $w) }"
    return name, server(query, n=name, r=role, w=workspaces)["createToken"]


def bearer(secret, workspace=None):
    return {"Authorization": f"Bearer {secret}"} | ({"X-Excise-Workspace": workspace} if workspace else {})


@contextmanager
def open_socket(server, payload, **options):
    with connect(f"ws://127.0.0.1:{server.port}/graphql", subprotocols=["graphql-transport-ws"], **options) as socket:
        socket.send(json.dumps({"type": "connection_init", "payload": payload}))
        yield socket


def code_of(response):
    return response["errors"][0]["extensions"]["code"]


def test_every_route_is_guarded(server, embedded_api):
    routes = create_application(embedded_api.service, Background(embedded_api.service), "default").routes
    statuses = {}
    for route in routes:
        for method in sorted((getattr(route, "methods", None) or set()) - {"HEAD"}):
            for headers in ({}, bearer("wrong"), bearer("dashboard.x"), {"Authorization": TOKEN}):
                body = {"query": "{ __typename }", "code": "guess"}
                response = httpx.request(method, server.url + route.path, json=body, headers=headers)
                statuses.setdefault(f"{method} {route.path}", set()).add(response.status_code)
    assert {route for route, seen in statuses.items() if seen != {401}} == PUBLIC
    assert [route.path for route in routes if not getattr(route, "methods", None)] == ["/graphql", "/static"]
    assert server.http.get("/static/__init__.py").status_code == 404
    for payload in ({}, {"token": "wrong"}, {"token": None}):
        with open_socket(server, payload) as socket, pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(10)


def test_every_root_field_checks_the_role(embedded_api):
    schema, random = build_schema(), Random(0)
    roles = {
        (kind, name): field.extensions["strawberry-definition"].metadata["role"]
        for kind in ("query", "mutation", "subscription")
        for name, field in getattr(schema._schema, f"{kind}_type").fields.items()
    }
    assert all(role is not Role.VIEWER for (kind, _), role in roles.items() if kind == "mutation")
    assert {roles["mutation", name] for name in ("createToken", "revokeToken")} == {Role.ADMIN}
    for (kind, name), role in roles.items():
        if role is not Role.VIEWER and kind != "subscription":
            below = embedded_api.as_role(Role.EDITOR if role is Role.ADMIN else Role.VIEWER)
            operations = [random_operation(random, schema._schema, ["a"], kind, name) for _ in range(6)]
            codes = {below.error(query, **variables)["code"] for query, variables in operations}
            assert codes - {"INVALID_INPUT"} == {"FORBIDDEN"}, name
    assert embedded_api.workspace.revision() == 0


def test_a_named_token_is_scoped_audited_hashed_and_revocable(server):
    name, secret = new_token(server, "EDITOR", ["blue"])
    assert server.respond(UPSERT, bearer(secret, "blue"), nodes=[{"id": "a", "kind": "FILE"}])["data"]
    server.respond(UPSERT, bearer(TOKEN, "green"), nodes=[{"id": "b", "kind": "FILE"}])
    seen = server.respond(
        "{ caller { workspaces } nodes { nodes { id } } history { nodes { actor } } }", bearer(secret)
    )
    assert seen["data"] == {
        "caller": {"workspaces": ["blue"]},
        "nodes": {"nodes": [{"id": "a"}]},
        "history": {"nodes": [{"actor": name}]},
    }
    assert code_of(server.respond("{ nodes { totalCount } }", bearer(secret, "green"))) == "FORBIDDEN"
    kept = b"".join(path.read_bytes() for path in server.log.parent.rglob("*") if path.is_file())
    assert (name.encode() in kept, secret.encode() in kept) == (True, False)
    with open_socket(server, {"token": secret}) as socket:
        assert json.loads(socket.recv(10))["type"] == "connection_ack"
        server("mutation ($name: String!) { revokeToken(name: $name) }", name=name)
        assert server.http.post("/graphql", json={"query": "{ __typename }"}, headers=bearer(secret)).status_code == 401
        with pytest.raises(ConnectionClosed, match="4403"):
            socket.recv(30)


def test_a_scoped_admin_cannot_widen_its_reach(server):
    (outside, _), (_, secret) = new_token(server, "VIEWER"), new_token(server, "ADMIN", ["blue"])
    for query, code in (
        ('mutation { createToken(name: "wide", role: VIEWER) }', "FORBIDDEN"),
        ('mutation { createToken(name: "wide", role: VIEWER, workspaces: ["green"]) }', "FORBIDDEN"),
        (f'mutation {{ revokeToken(name: "{outside}") }}', "NOT_FOUND"),
    ):
        assert code_of(server.respond(query, bearer(secret))) == code


def test_the_sign_in_link_works_once(server):
    code = re.search(r"#code=(\S+)", server.log.read_text())[1]
    first, second = (httpx.post(f"{server.url}/session", json={"code": code}) for _ in range(2))
    assert (first.json()["token"] != TOKEN, second.status_code) == (True, 401)
    assert server.respond("{ caller { role } }", bearer(first.json()["token"]))["data"] == {"caller": {"role": "ADMIN"}}


def test_host_and_origin_are_checked(server):
    def post(**headers):
        return server.http.post("/graphql", json={"query": "{ __typename }"}, headers=headers)

    assert [post(Host="other.example").status_code, post(Origin="https://other.example").status_code] == [400, 403]
    assert post(Origin=server.url).status_code == 200
    assert post(Origin=FRIEND).headers["access-control-allow-origin"] == FRIEND
    with pytest.raises(InvalidStatus, match="403"), open_socket(server, {"token": TOKEN}, origin="https://x.example"):
        pass


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"null",
        b"7",
        b"[]",
        b"\xff\xfe",
        b"[" * 50_000,
        b'{"query": 1}',
        b'{"query": "\\ud800"}',
        b'{"query": "{", "variables": []}',
        b'{"query": "{ nothing }"}',
        b'{"query": "' + b"{ a " * 5000 + b'"}',
        b'{"query": "{ __typename }", "operationName": "absent"}',
        b'{"query": "subscription { events { kind } }"}',
        b'{"query": "query ($a: Int!) { nodes(first: $a) { totalCount } }", "variables": {"a": 1e99}}',
    ],
    ids=range(14),
)
def test_a_malformed_request_is_refused_with_its_cause(server, body):
    response = server.http.post("/graphql", content=body, headers={"Content-Type": "application/json"})
    assert (response.status_code in (200, 400), code_of(response.json())) == (True, "INVALID_INPUT")


def test_a_body_over_the_limit_is_refused(server):
    for content in (b" " * 200_001, iter([b" " * 150_000] * 2)):
        response = server.http.post("/graphql", content=content, headers={"Content-Type": "application/json"})
        assert (response.status_code, code_of(response.json())) == (413, "LIMIT_EXCEEDED")


def test_a_websocket_takes_no_mutation(server):
    with open_socket(server, {"token": TOKEN, "workspace": "quiet"}) as socket:
        socket.recv(10)
        socket.send(
            json.dumps(
                EVENTS | {"payload": {"query": 'mutation { upsert(nodes: [{id: "a", kind: FILE}]) { revision } }'}}
            )
        )
        assert "only subscriptions" in json.loads(socket.recv(10))["payload"][0]["message"]
    assert server.respond("{ nodes { totalCount } }", bearer(TOKEN, "quiet"))["data"] == {"nodes": {"totalCount": 0}}


def test_metrics_and_logs(server):
    server.respond('{ node(ref: "absent") { id } }')
    server(UPSERT, nodes=[{"id": "logged", "kind": "FILE"}])
    assert 'excise_graphql_errors_total{code="NOT_FOUND"}' in server.http.get("/metrics").text
    entries = [json.loads(line) for line in server.log.read_text().splitlines() if line.startswith("{")]
    assert {"message": "commit", "kind": "upsert", "actor": "admin"}.items() <= entries[-1].items()
    assert [entry for entry in entries if entry["level"] == "error"] == []
