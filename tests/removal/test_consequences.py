import io
import json
import random

import pytest
from rich.console import Console

from excise.app.cli.removal.consequences import CONSEQUENCES, print_consequences
from excise.graph.model import Confidence, FileRole, Reference, Strength
from excise.graph.topology.impact import Impact
from excise.removal.consequences import assess_consequences
from excise.removal.consequences.survey import Survey

RECORD = "mutation ($events: [UsageInput!]!) { recordUsage(events: $events) { revision } }"


def assess(api, *targets, references=(), replacement=None, **limits):
    workspace = api.workspace
    view = workspace.view()
    replacement = replacement and workspace.resolve(replacement)
    return assess_consequences(workspace, view, Impact(view.index, targets), references, replacement, **limits)


def ratings(record):
    return {row["dimension"]: row["rating"] for row in record["ratings"]}


def node(id_, kind="AGENT", **fields):
    return {"id": id_, "kind": kind, **fields}


def test_what_nobody_supplied_is_unknown_and_not_low(embedded_api):
    embedded_api.upsert(["alone"])
    record = assess(embedded_api, "alone")
    low, unknown = ("SCOPE", "DATA", "DEPENDENCIES", "TIME", "ALTERNATIVES"), ("CODE", "TEAM", "CLIENTS", "LEGAL")
    assert ratings(record) == dict.fromkeys(low, "LOW") | dict.fromkeys((*unknown, "OPERATIONS"), "UNKNOWN")
    assert record["usage"]["status"] == "NO_DATA"
    assert {value for key, value in record["usage"].items() if key not in ("status", "days")} == {None}


def test_a_used_capsule_with_dependents(api, clock):
    api.upsert(
        [
            node("tax", "CAPSULE", owner="finance", stage="DEPLOYED", facts={"description": "Rates"}),
            node("rates", "RESOURCE", parent="tax"),
            node("payroll", "CAPSULE", owner="people", facts={"compliance": ["wage law"]}),
            node("pay-run", "WORKFLOW", parent="payroll"),
            "stray",
        ],
        [{"source": "pay-run", "target": "rates", "type": "DATA"}, ("stray", "tax", "OPTIONAL")],
    )
    api(RECORD, events=[{"target": "tax", "user": "clerk", "count": 5}])
    clock.advance(days=40)
    api(RECORD, events=[{"target": "rates", "user": "auditor", "organisation": "north", "count": 2}])
    record = assess(api, "tax")
    assert json.loads(json.dumps(record)) == record
    high = ("DATA", "CLIENTS", "DEPENDENCIES", "TIME", "ALTERNATIVES")
    medium = ("SCOPE", "TEAM", "LEGAL", "OPERATIONS")
    assert ratings(record) == dict.fromkeys(high, "HIGH") | dict.fromkeys(medium, "MEDIUM") | {"CODE": "UNKNOWN"}
    (target,) = record["targets"]
    assert (target["role"], target["stage"], target["owners"]) == ("Rates", "DEPLOYED", ["finance"])
    assert target["created_at"] == target["modified_at"] == "2030-01-01T12:00:00Z"
    assert target["usage"] == {
        "status": "USED",
        "days": 30,
        "last_used_at": "2030-02-10T12:00:00Z",
        "total_uses": 7,
        "recent_uses": 2,
        "active_users": 1,
        "active_organisations": 1,
    }
    assert record["owners"] == [
        {"name": "finance", "removed": 2, "affected": 0, "breaks": 0, "examples": ["tax", "rates"]},
        {"name": "people", "removed": 0, "affected": 2, "breaks": 1, "examples": ["pay-run", "payroll"]},
    ]
    assert (record["unowned"], [user["name"] for user in record["recent_users"]]) == (1, ["auditor"])


def test_not_used_needs_a_live_feed_that_covers_its_kind(embedded_api, clock):
    api = embedded_api
    api.upsert(["busy", "idle", node("notes", "FILE")])
    api(RECORD, events=[{"target": "busy"}])

    def statuses():
        return [target["usage"]["status"] for target in assess(api, "busy", "idle", "notes")["targets"]]

    assert statuses() == ["USED", "NOT_USED", "NO_DATA"]
    clock.advance(days=10)
    assert statuses() == ["USED", "NO_DATA", "NO_DATA"]


@pytest.mark.parametrize(
    ("fields", "rating"),
    [
        ({}, "HIGH"),
        ({"severity": Strength.OPTIONAL}, "MEDIUM"),
        ({"confidence": Confidence.POSSIBLE}, "MEDIUM"),
        ({"role": FileRole.HISTORY}, "UNKNOWN"),
    ],
)
def test_code_follows_the_references(embedded_api, fields, rating):
    embedded_api.upsert(["a", "b"])
    reference = Reference("1", "api", "b", "a", "r", "b.md", 1, 0, "a", "a", Strength.CRITICAL, Confidence.EXACT)
    assert ratings(assess(embedded_api, "a", references=[reference._replace(**fields)]))["CODE"] == rating


def test_a_replacement_that_would_break_is_no_alternative(embedded_api):
    embedded_api.upsert(["old", "wrapper", "new"], [("wrapper", "old")])
    assert ratings(assess(embedded_api, "old", replacement="new"))["ALTERNATIVES"] == "LOW"
    assert ratings(assess(embedded_api, "old", replacement="wrapper"))["ALTERNATIVES"] == "HIGH"


def test_a_limit_keeps_direct_dependents_and_says_what_it_left_out(embedded_api):
    far = [node(f"far{n}", owner="far") for n in range(5)]
    nodes = [node("a", facts={"compliance": []}), node("hub", owner="hub"), node("near", owner="near"), *far]
    embedded_api.upsert(nodes, [("hub", "a"), ("near", "a", "OPTIONAL"), *((n["id"], "hub") for n in far)])
    record = assess(embedded_api, "a", most_read=2)
    assert [owner["name"] for owner in record["owners"]] == ["hub", "near"]
    assert record["omitted"] == ["The owners and supplied facts of 5 more distant nodes were not read."]
    assert (ratings(record)["LEGAL"], ratings(assess(embedded_api, "a"))["LEGAL"]) == ("UNKNOWN", "LOW")


def test_direct_dependents_are_those_at_depth_one(embedded_api):
    pick, ids = random.Random(3), [f"n{n}" for n in range(30)]
    pairs = sorted({tuple(pick.sample(ids, 2)) for _ in range(70)})
    embedded_api.upsert(ids, [{"source": s, "target": t, "bidirectional": pick.random() < 0.3} for s, t in pairs])
    view = embedded_api.workspace.view()
    for _ in range(20):
        impact = Impact(view.index, pick.sample(ids, 3))
        direct = Survey(embedded_api.workspace, view, impact, []).dependents()
        assert set(view.index.names(direct)) == {row.id for row in impact.affected() if row.depth == 1}


def test_a_plan_shows_them_briefly_and_the_removal_keeps_them(embedded_api):
    api = embedded_api
    api.upsert([node("old", owner="support\x1b[2J", stage="DRAFT", facts={"description": "Greets"})])
    api(RECORD, events=[{"target": "old", "user": "clerk", "count": 1200}])
    fields = "consequences { ...Consequences }"
    planned = api(f'{{ removalPlan(input: {{targets: ["old"]}}) {{ {fields} }} }}{CONSEQUENCES}')["removalPlan"]
    console = Console(file=io.StringIO(), width=200, markup=False, highlight=False)
    print_consequences(console, planned["consequences"])
    lines = console.file.getvalue().splitlines()
    assert lines[:2] == [
        "old (agent): Greets",
        "  Stage draft; known since 2030-01-01, modified 2030-01-01; uses in 30 days: 1,200, active users: 1; "
        "last used 2030-01-01, 1,200 in all",
    ]
    assert lines[12:] == ["Owners to tell: support\ufffd[2J", "Recent users: clerk"]
    given = 'input: {targets: ["old"], force: true, reason: "Unwanted"}, confirm: ["old"]'
    assert api(f"mutation {{ remove({given}) {{ {fields} }} }}{CONSEQUENCES}")["remove"] == planned
