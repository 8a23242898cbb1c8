"""Past a limit comes a quick refusal, and no request crashes."""

from random import Random

import pytest
from graphql import get_introspection_query

from excise.resolvers.root import build_schema
from support.fuzzing import random_operation

BOMB = "{ ...F0 }" + "".join(f"fragment F{n} on Query {{ ...F{n + 1} ...F{n + 1} }}" for n in range(40))


@pytest.mark.parametrize(
    ("query", "cause"),
    [
        ('{ node(ref: "a") ' + "{ parent " * 20 + "{ id }" + "}" * 21, "levels"),
        ("{" + " ".join(f"a{n}: __typename" for n in range(201)) + "}", "aliases"),
        (BOMB + "fragment F40 on Query { __typename }", "fields"),
        ("{ nodes(first: 5001) { totalCount } }", "5000"),
        ('{ impact(targets: ["a", "a", "a", "a"]) { revision } }', "limit is 3"),
        ("{" + " ".join(f'a{n}: impact(targets: ["a"]) {{ revision }}' for n in range(9)) + "}", "costs more"),
    ],
)
def test_limits(embedded_settings, open_api, query, cause):
    api = open_api(embedded_settings, max_batch=3, max_cost=10_000)
    api.upsert(["a"])
    error = api.error(query)
    assert (error["code"], cause in error["message"]) == ("LIMIT_EXCEEDED", True)


def test_introspection_is_within_the_limits(embedded_api):
    assert embedded_api(get_introspection_query())["__schema"]["queryType"]["name"] == "Query"


def test_an_unexpected_error_is_masked_and_logged(embedded_api, monkeypatch, caplog):
    monkeypatch.setattr(embedded_api.service.store, "nodes", lambda *_: {}["/secret/path"])
    error = embedded_api.error('{ node(ref: "a") { id } }')
    assert (error["code"], "secret" in error["message"], "secret" in caplog.text) == ("INTERNAL", False, True)


def test_random_requests_from_the_schema_never_fail_inside(api):
    api.upsert(["a", "b", {"id": "c", "kind": "CAPSULE"}], [("a", "b"), ("c", "a", "OPTIONAL")])
    random, answered = Random(1), 0
    for _ in range(250):
        query, variables = random_operation(random, build_schema()._schema, ["a", "b", "c"])
        response = api.respond(query, **variables)
        assert all(error["extensions"]["code"] != "INTERNAL" for error in response.get("errors", ())), (
            query,
            variables,
        )
        answered += "errors" not in response
    assert answered > 40
