import json

import pytest

from excise.graph.access import Role
from support.retirement import control, live_through, outbox, remove, tick, use

FEATURES = [
    {"name": "export", "criticality": "OPTIONAL"},
    {"name": "search", "criticality": "OPTIONAL"},
    {"name": "filing", "criticality": "CRITICAL", "alternative": "next"},
]
START = control("startPhaseOut", "tax", 'confirm: "tax"')
START_EXPORT = control("startPhaseOut", "tax", 'confirm: "tax" features: ["export"]')


@pytest.fixture
def api(embedded_settings, open_api, tmp_path):
    """Its hook logs what it is given, and fails while the file `broken` exists."""
    hook = ["sh", "-c", 'cd "$0" && test ! -e broken && cat >> log && echo >> log', str(tmp_path)]
    api = open_api(embedded_settings, feature_hook=hook)
    api.upsert([{"id": "tax", "kind": "CAPSULE", "facts": {"features": FEATURES}}, "next", "payroll"])
    return api


def states(api):
    return {
        row["name"]: row["state"]
        for row in api('{ features(ref: "tax") { nodes { name state } } }')["features"]["nodes"]
    }


def hook_calls(folder):
    calls = map(json.loads, (folder / "log").read_text().splitlines())
    return [(call["action"], *(feature["name"] for feature in call["features"])) for call in calls]


def holds(api):
    found = api('{ phaseOut(ref: "tax") { postponement { reasons { code } } } }')["phaseOut"]["postponement"]
    return [reason["code"] for reason in found["reasons"]]


def test_features_are_grouped_by_use_and_criticality(api):
    use(api, {"target": "tax", "feature": "search"}, {"target": "tax", "feature": "undeclared", "count": 100})
    plan = api('{ phaseOutPlan(ref: "tax") { features { nodes { name importance } } } }')["phaseOutPlan"]
    assert [tuple(row.values()) for row in plan["features"]["nodes"]] == [
        ("export", "LOW"),
        ("search", "MEDIUM"),
        ("undeclared", "HIGH"),
        ("filing", "CRITICAL"),
    ]
    assert api("{ phaseOuts { totalCount } }")["phaseOuts"]["totalCount"] == 0


def test_the_least_important_go_first_and_hooks_carry_it_out(api, clock, tmp_path):
    use(api)
    api(START)
    assert states(api) == {"export": "NOTICE", "search": "NOTICE", "filing": "ACTIVE"}
    filing = {"target": "tax", "feature": "filing"}
    live_through(api, clock, 7, filing)
    assert states(api) == {"export": "DISABLED", "search": "DISABLED", "filing": "NOTICE"}
    live_through(api, clock, 30, filing)
    assert states(api)["filing"] == "REDUCED"
    live_through(api, clock, 30, filing)
    assert api('{ feature(ref: "tax", name: "filing") { state alternative archived endsAt } }')["feature"] == {
        "state": "REDIRECTED",
        "alternative": "next",
        "archived": True,
        "endsAt": "2030-03-09T12:00:00+00:00",
    }
    api(control("cancelPhaseOut", "tax"))
    assert set(states(api).values()) == {"ACTIVE"}
    assert hook_calls(tmp_path) == [
        *((action, "export", "search") for action in ("NOTICE", "DISABLE", "ARCHIVE")),
        *((action, "filing") for action in ("NOTICE", "REDUCE", "REDIRECT", "ARCHIVE")),
        ("ENABLE", "export", "search", "filing"),
    ]


def test_a_failed_action_pauses_the_plan_and_tells_the_admins(api, clock, tmp_path):
    api(START_EXPORT)
    (tmp_path / "broken").touch()
    live_through(api, clock, 7)
    message = outbox(api)[-1]
    assert (message["title"], message["forAdmins"]) == ("The phase-out of tax is paused", True)
    assert message["body"].startswith("DISABLE of export failed. It ended with status 1.")
    assert api.error(control("cancelPhaseOut", "tax"))["code"] == "UNAVAILABLE"

    (tmp_path / "broken").unlink()
    assert (tick(api)["done"], states(api)["export"]) == ([], "NOTICE")
    api(control("resumePhaseOut", "tax"))
    tick(api)
    assert states(api)["export"] == "DISABLED"


@pytest.mark.parametrize("feature", ["export", None])
def test_only_an_admin_disables_a_feature_that_may_be_in_use(api, clock, feature):
    editor = api.as_role(Role.EDITOR)
    editor(START_EXPORT)
    assert editor.error(control("advancePhaseOut", "tax"))["code"] == "FORBIDDEN"
    live_through(api, clock, 7, {"target": "tax", "feature": feature})
    assert (holds(api), editor.error(control("advancePhaseOut", "tax"))["code"]) == (["RECENT_USE"], "BLOCKED")
    forced = control("advancePhaseOut", "tax", 'force: true reason: "Agreed"')
    assert editor.error(forced)["code"] == "FORBIDDEN"
    api(forced)
    assert states(api)["export"] == "DISABLED"


def test_without_usage_data_a_dependent_holds_it(api, clock):
    api.upsert(dependencies=[("payroll", "tax")])
    api(START_EXPORT)
    clock.advance(days=7)
    tick(api)
    assert holds(api) == ["STILL_NEEDED"]


def test_it_ends_with_its_node(api, clock, tmp_path):
    api(START)
    remove(api, "tax", mode="HARD")
    live_through(api, clock, 7)
    assert (api('{ phaseOut(ref: "tax") { status } }')["phaseOut"]["status"], len(hook_calls(tmp_path))) == ("DONE", 1)


def test_nothing_is_redirected_to_a_removed_alternative(api):
    api(control("startPhaseOut", "tax", 'confirm: "tax" features: ["filing"]'))
    api(control("advancePhaseOut", "tax"))
    remove(api, "next")
    assert api.error(control("advancePhaseOut", "tax"))["blockers"][0]["code"] == "NO_ALTERNATIVE"


def test_without_a_hook_nothing_is_called_archived(embedded_api, clock):
    embedded_api.upsert([{"id": "tax", "kind": "CAPSULE", "facts": {"features": FEATURES[:1]}}])
    embedded_api(START)
    live_through(embedded_api, clock, 7)
    status = embedded_api('{ feature(ref: "tax", name: "export") { state archived } }')["feature"]
    assert status == {"state": "DISABLED", "archived": False}
    assert "left to a person" in outbox(embedded_api)[-1]["body"]


@pytest.mark.parametrize(
    ("ref", "arguments", "code"),
    [
        ("tax", 'confirm: "taxes"', "CONFIRMATION_MISMATCH"),
        ("tax", 'confirm: "tax" features: ["nothing"]', "NOT_FOUND"),
        ("next", 'confirm: "next"', "INVALID_INPUT"),
    ],
)
def test_a_refused_start_runs_no_hook(api, tmp_path, ref, arguments, code):
    assert api.error(control("startPhaseOut", ref, arguments))["code"] == code
    assert not (tmp_path / "log").exists()
