import random
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest

from excise.graph.access import Role
from excise.lifecycle.usage.dependencies import lapse_dependencies
from support.retirement import RECORD, dependents, use

USAGE = """query ($ref: String!) { usage(ref: $ref) {
  status recentUses totalUses activeUsers activeOrganisations lastUsedAt trend
  features { nodes { name uses } } callers { nodes { name uses } } daily(days: 3) { day uses }
} }"""
FACTS = """query ($ref: String!) { node(ref: $ref) { dependents { nodes {
  bidirectional facts { frequency lastAccess accessPattern }
} } } }"""


def usage(api, ref):
    return api(USAGE, ref=ref)["usage"]


def lapse(api):
    return lapse_dependencies(api.workspace, api.service.settings, "scheduler")


def test_uses_are_kept_as_daily_totals_and_feed_the_risk(api, clock):
    api.upsert(["tax", "payroll", {"id": "rates", "kind": "FILE", "parent": "tax"}])
    call = {"target": "tax", "caller": "payroll", "user": "u1", "organisation": "o1", "feature": "vat"}
    use(api, call, call | {"count": 4})
    clock.advance(days=1)
    use(api, call, {"target": "rates", "caller": "cron", "user": "u2"})

    assert len(api.workspace.store.usage(api.workspace.name)) == 3
    assert usage(api, "tax") == {
        "status": "USED",
        "recentUses": 7,
        "totalUses": 7,
        "activeUsers": 2,
        "activeOrganisations": 1,
        "lastUsedAt": "2030-01-02T12:00:00+00:00",
        "trend": "RISING",
        "features": {"nodes": [{"name": "vat", "uses": 6}]},
        "callers": {"nodes": [{"name": "payroll", "uses": 6}, {"name": "cron", "uses": 1}]},
        "daily": [{"day": "2029-12-31", "uses": 0}, {"day": "2030-01-01", "uses": 5}, {"day": "2030-01-02", "uses": 2}],
    }
    assert api('{ impact(targets: ["rates"]) { risk { level } } }')["impact"]["risk"]["level"] == "HIGH"


def test_no_data_is_not_disuse(embedded_api, clock):
    api = embedded_api
    api.upsert(["a", "b"])
    assert usage(api, "b")["status"] == "NO_DATA"
    use(api, "a")
    assert usage(api, "b")["status"] == "NOT_USED"
    clock.advance(days=8)
    assert usage(api, "b")["status"] == "NO_DATA"


def test_each_kind_of_access_makes_its_dependency(api):
    api.upsert(["caller", "service", "table", "manual"])
    use(
        api,
        {"target": "service", "caller": "caller", "count": 3, "feature": "quote"},
        {"target": "table", "caller": "caller", "access": "DATA", "operation": "SELECT", "count": 5000},
        {"target": "manual", "caller": "caller", "access": "KNOWLEDGE"},
        {"target": "service", "caller": "service"},
    )
    use(api, {"target": "service", "caller": "caller", "feature": "book"})

    assert dependents(api, "service") == {("caller", "RUNTIME", "IMPORTANT")}
    assert dependents(api, "table") == {("caller", "DATA", "IMPORTANT")}
    assert dependents(api, "manual") == {("caller", "KNOWLEDGE", "IMPORTANT")}
    assert api(FACTS, ref="table")["node"]["dependents"]["nodes"][0]["bidirectional"]
    assert api(FACTS, ref="service")["node"]["dependents"]["nodes"][0]["facts"] == {
        "frequency": 4,
        "lastAccess": "2030-01-01T12:00:00+00:00",
        "accessPattern": ["book", "quote"],
    }


@pytest.mark.parametrize(
    ("criticality", "count", "strength"),
    [
        ("OPTIONAL", 99, "OPTIONAL"),
        ("OPTIONAL", 100, "IMPORTANT"),
        ("OPTIONAL", 1000, "CRITICAL"),
        ("CRITICAL", 1, "CRITICAL"),
    ],
)
def test_strength_follows_frequency_and_criticality(embedded_api, criticality, count, strength):
    facts = {"features": [{"name": "f", "criticality": criticality}]}
    embedded_api.upsert(["a", {"id": "b", "kind": "CAPSULE", "facts": facts}])
    use(embedded_api, {"target": "b", "caller": "a", "feature": "f", "count": count})
    assert dependents(embedded_api, "b") == {("a", "RUNTIME", strength)}


def test_a_dependency_weakens_and_then_lapses(api, clock):
    api.upsert(["a", "b"])
    use(api, {"target": "b", "caller": "a", "count": 1000})
    clock.advance(days=20)
    use(api, {"target": "b", "caller": "a"})
    clock.advance(days=30)
    assert (lapse(api), dependents(api, "b")) == ([], {("a", "RUNTIME", "IMPORTANT")})
    revision = api.workspace.revision()
    assert (lapse(api), api.workspace.revision()) == ([], revision)
    clock.advance(days=1)
    assert (len(lapse(api)), dependents(api, "b")) == (1, set())


def test_an_old_event_counts_and_makes_no_dependency(embedded_api):
    embedded_api.upsert(["a", "b"])
    use(embedded_api, {"target": "b", "caller": "a", "at": "2029-06-01T00:30:00+02:00"})
    assert dependents(embedded_api, "b") == set()
    assert [total.day for total in embedded_api.workspace.store.usage(embedded_api.workspace.name)] == ["2029-05-31"]


def test_an_editor_cannot_age_a_dependency_into_lapsing(embedded_api):
    embedded_api.upsert(["a", "b"])
    use(embedded_api, {"target": "b", "caller": "a"})
    embedded_api.as_role(Role.EDITOR)("""mutation { overrideDependency(
      dependency: {source: "a", target: "b"}, facts: {lastAccess: "2001-01-01T00:00:00Z", frequency: 0}
    ) { revision } }""")
    assert lapse(embedded_api) == []


@pytest.mark.parametrize(
    ("event", "code"),
    [
        ({"target": "a", "count": -1}, "INVALID_INPUT"),
        ({"target": "a", "at": "2030-01-01T13:00:00Z"}, "INVALID_INPUT"),
        ({"target": "a", "at": "0001-01-01T00:00:00+05:00"}, "INVALID_INPUT"),
        ({"target": "a", "user": "x\0"}, "INVALID_INPUT"),
        ({"target": "a", "user": "x" * 201}, "LIMIT_EXCEEDED"),
        ({"target": ""}, "INVALID_INPUT"),
        ({"target": "nothing"}, "NOT_FOUND"),
        ({"target": "twin"}, "AMBIGUOUS"),
    ],
)
def test_a_bad_event_refuses_the_whole_batch(embedded_api, event, code):
    api = embedded_api
    api.upsert(["a", *({"id": id_, "kind": "AGENT", "name": "twin"} for id_ in "xy")])
    assert api.error(RECORD, events=[{"target": "a"}, event])["code"] == code
    assert api.workspace.store.usage(api.workspace.name) == []


def test_a_retried_batch_counts_once_and_another_with_its_key_is_not_lost_in_silence(api):
    api.upsert(["a"])
    query = 'mutation ($n: Int) { recordUsage(events: [{target: "a", count: $n}], idempotencyKey: "k") { revision } }'
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda _: api(query, n=None), range(8)))
    assert api.error(query, n=5)["code"] == "CONFLICT"
    assert usage(api, "a")["totalUses"] == 1


def test_a_feed_is_trusted_only_for_the_time_that_it_covers(embedded_api, clock):
    api = embedded_api
    api.upsert(["a"])

    def silences():
        return {feed["name"]: feed["silence"] for feed in api("{ usageFeeds { name silence } }")["usageFeeds"]}

    use(api, {"target": "a", "at": "2029-12-01T00:00:00Z"}, feed="export")
    use(api.as_role(Role.EDITOR), feed="export")
    assert silences() == {
        "admin/export": "The usage feed admin/export has been silent since 2029-12-01.",
        "editor/export": None,
    }
    use(api, feed="export")
    assert "does not cover the last 30 days" in silences()["admin/export"]
    for _ in range(5):
        clock.advance(days=6)
        use(api, feed="export")
    assert silences()["admin/export"] is None

    retire = 'mutation { retireUsageFeed(name: "editor/export") { revision } }'
    assert api.as_role(Role.EDITOR).error(retire)["code"] == "FORBIDDEN"
    api(retire)
    assert silences() == {"admin/export": None}


def test_totals_equal_a_plain_count_however_events_are_batched(embedded_api, clock):
    api, chance = embedded_api, random.Random(6)
    api.upsert(list("abcd"))
    expected = Counter()
    for _ in range(20):
        events = []
        for _ in range(chance.randrange(30)):
            at = clock.now - timedelta(hours=chance.randrange(24 * 60))
            target, caller, count = chance.choice("abcd"), chance.choice("abcd"), chance.randrange(4)
            events.append({"target": target, "caller": caller, "count": count, "at": at.isoformat()})
            expected[target, caller, at.date().isoformat()] += count
        use(api, *events)
    assert {(t.node, t.caller, t.day): t.uses for t in api.workspace.store.usage(api.workspace.name)} == +expected
    for node in "abcd":
        recent = {caller for target, caller, day in +expected if target == node != caller and day >= "2029-12-02"}
        assert {source for source, *_ in dependents(api, node)} == recent
