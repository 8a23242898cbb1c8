import random
import shlex

import pytest

from excise.graph.access import Role
from excise.scan.sync import bind_repository

REPORT = """query ($targets: [String!]!, $replacement: String) {
  impactReport(targets: $targets, replacement: $replacement) { %s }
}"""
RECORD = "mutation ($events: [UsageInput!]!) { recordUsage(events: $events) { revision } }"
BLOCKERS = "query ($targets: [String!]!) { removalPlan(input: {targets: $targets, mode: HARD}) { blockers { code } } }"


def report(api, target, fields, replacement=None):
    return api(REPORT % fields, targets=[target], replacement=replacement)["impactReport"]


def node(id_, kind="CAPSULE", owner=None, parent=None, stage=None, core=False, **facts):
    return {"id": id_, "kind": kind, "owner": owner, "parent": parent, "stage": stage, "core": core, "facts": facts}


def features(*names):
    return [{"name": name} for name in names]


def fill(api):
    pay_run = [{"name": "Pay run", "criticality": "CRITICAL"}]
    api.upsert(
        [
            node("tax", owner="finance", features=features("rates", "filing"), alternatives=["next", "wrap", "gone"]),
            node("bands", "RESOURCE", parent="tax"),
            node("next", features=features("rates")),
            node("wrap", features=features("rates", "filing")),
            node("payroll", owner="people", revenue=1000, processes=pay_run, compliance=["Wage law"]),
            node("run", "FILE", parent="payroll"),
            node("invoice", owner="people", revenue=250.5),
        ],
        [
            ("payroll", "tax"),
            ("wrap", "tax"),
            {"source": "run", "target": "bands", "type": "DATA", "facts": {"accessPattern": ["SELECT"]}},
            {"source": "invoice", "target": "tax", "strength": "IMPORTANT", "facts": {"migrationComplexity": "HIGH"}},
        ],
    )
    uses = [{"target": "tax", "feature": "filing", "count": 3, "user": f"clerk{n}"} for n in range(10)]
    api(RECORD, events=[*uses, {"target": "payroll", "user": "manager", "organisation": "north"}])


def test_every_figure_follows_its_formula(api):
    fill(api)
    fields = """recommendation { advice command }
      technical {
        directDependents criticalDependents downtimeHours { value atMost } rollbackComplexity alternativesSufficiency
      }
      business { affectedUsers affectedOrganisations revenueStopped revenueDegraded criticalProcesses continuityRisk }
      data { assets links { dependent asset accessPattern } }
      alternatives { name sufficiency uncovered uncoveredUses }
      mitigation { effortHours { value formula } successLikelihood { value } paths { id to hours complexitySupplied } }
      timeline { totalDays criticalPath phases { name end slackDays } }"""
    found = report(api.as_role(Role.VIEWER), "tax", fields)
    assert found["recommendation"] == {"advice": "DEPRECATE", "command": "excise deprecate tax"}
    assert list(found["technical"].values()) == [4, 3, {"value": 24, "atMost": 32}, "HIGH", "PARTIAL"]
    assert list(found["business"].values()) == [11, 1, 1000, 250.5, 1, "HIGH"]
    link = {"dependent": "run", "asset": "bands", "accessPattern": ["SELECT"]}
    assert found["data"] == {"assets": ["bands (resource)"], "links": [link]}
    assert [tuple(row.values()) for row in found["alternatives"]] == [
        ("next", "PARTIAL", ["filing"], 30),
        ("gone", "NONE", ["rates", "filing"], 30),
        ("wrap", "NONE", ["rates", "filing"], 30),
    ]
    mitigation, timeline = found["mitigation"], found["timeline"]
    paths = [("payroll", "next", 24, False), ("wrap", "next", 8, False), ("invoice", "next", 24, True)]
    assert [tuple(path.values()) for path in mitigation["paths"]] == paths
    assert mitigation["effortHours"] == {"value": 56, "formula": "2 high × 24 h + 1 medium × 8 h"}
    assert mitigation["successLikelihood"]["value"] == round((0.6 + 0.8 + 0.6) / 3 * 0.75, 2)
    assert [tuple(phase.values()) for phase in timeline["phases"]] == [
        ("Planning", "2030-01-15", 0),
        ("Preparation", "2030-02-14", 0),
        ("User migration", "2030-03-02", 0),
        ("Dependent migration", "2030-02-23", 7),
        ("Soft removal", "2030-04-01", 0),
        ("Hard removal", "2030-04-08", 0),
    ]
    assert timeline["totalDays"] == 97


def test_slow_dependents_take_over_the_critical_path(embedded_settings, open_api):
    api = open_api(embedded_settings, migration_hours=(2, 8, 200))
    fill(api)
    assert report(api, "tax", "timeline { totalDays criticalPath }")["timeline"] == {
        "totalDays": 14 + 30 + 70 + 30 + 7,
        "criticalPath": ["Planning", "Preparation", "Dependent migration", "Soft removal", "Hard removal"],
    }


def test_what_nobody_supplied_is_unknown(embedded_api):
    embedded_api.upsert(["alone"])
    fields = """markdown recommendation { advice unknowns }
      business { affectedUsers revenueStopped criticalProcesses processes { name } duties { name } }"""
    found = report(embedded_api, "alone", fields)
    assert set(found["business"].values()) == {None}
    assert "| Yearly revenue that stops | unknown |" in found["markdown"]
    assert "| Risk to compliance | unknown |" in found["markdown"]
    assert found["recommendation"]["advice"] == "REMOVE"
    assert found["recommendation"]["unknowns"][0] == "There is no usage data for it, so it may be in use."


@pytest.mark.parametrize(
    ("old", "needed", "replacement", "advice"),
    [
        (node("old"), True, None, "FIX_FIRST"),
        (node("old"), True, "new", "REMOVE"),
        (node("old", features=features("a", "b")), True, "new", "FIX_FIRST"),
        (node("old", compliance=["Retention"]), False, None, "FIX_FIRST"),
        (node("old", revenue=5), False, None, "FIX_FIRST"),
        (node("old", stage="DEPLOYED"), False, None, "DEPRECATE"),
        (node("old", core=True), False, None, "FIX_FIRST"),
    ],
)
def test_advice(embedded_api, old, needed, replacement, advice):
    embedded_api.upsert([old, node("new", features=features("a")), "user"], [("user", "old")] * needed)
    assert report(embedded_api, "old", "recommendation { advice }", replacement)["recommendation"]["advice"] == advice


def test_remove_is_advised_exactly_when_nothing_blocks_it(embedded_api):
    pick, ids = random.Random(5), [f"n{n}" for n in range(30)]
    nodes = [node(id_, stage=pick.choice([None] * 5 + ["DEPLOYED"]), core=pick.random() < 0.1) for id_ in ids]
    pairs = sorted({tuple(pick.sample(ids, 2)) for _ in range(30)})
    embedded_api.upsert(nodes, [(*pair, pick.choice(["CRITICAL", "IMPORTANT", "OPTIONAL"])) for pair in pairs])
    embedded_api(RECORD, events=[{"target": id_} for id_ in pick.sample(ids, 4)])
    seen = set()
    for id_ in ids:
        advice = report(embedded_api, id_, "markdown recommendation { advice }")["recommendation"]["advice"]
        assert (advice == "REMOVE") == (not embedded_api(BLOCKERS, targets=[id_])["removalPlan"]["blockers"])
        seen.add(advice)
    assert seen == {"REMOVE", "FIX_FIRST", "DEPRECATE"}


def test_users_text_stays_text(embedded_api):
    import pyromark

    def rendered(text):
        a, b, c = (f"{text} {n}" for n in "abc")
        facts = {"description": text, "compliance": [text], "features": features(text), "alternatives": [c]}
        nodes = [node(a, owner=text, **facts), node(b, owner=text, processes=[{"name": text}]), node(c)]
        embedded_api.upsert(nodes, [(b, a)])
        embedded_api(RECORD, events=[{"target": a, "user": text, "organisation": text, "feature": text}])
        found = report(embedded_api, a, "markdown recommendation { command }")
        assert a in shlex.split(found["recommendation"]["command"])
        options = pyromark.Options.ENABLE_TABLES | pyromark.Options.ENABLE_STRIKETHROUGH | pyromark.Options.ENABLE_MATH
        events = pyromark.events(found["markdown"], options=options)
        texts = [event["Text"] for event in events if "Text" in event and isinstance(event, dict)]
        return [event for event in events if not (isinstance(event, dict) and "Text" in event)], "".join(texts)

    structure, plain = rendered("plain")
    for text in ("<b>x</b> | **y** _z_ `c` ``` ![i](u) ~~s~~ $m$ &amp; \\", "# head #", "1. one", "- item", "> quote"):
        found, shown = rendered(text)
        assert found == structure
        assert shown.count(text) == plain.count("plain")


def test_a_dependency_chooses_its_own_alternative(embedded_api):
    own = {"source": "b", "target": "old", "facts": {"alternatives": ["niche"]}}
    nodes = [node("old", features=features("x"), alternatives=["best"]), node("best", features=features("x"))]
    embedded_api.upsert([*nodes, "niche", "a", "b"], [("a", "old"), own])
    paths = report(embedded_api, "old", "mitigation { paths { id to } }")["mitigation"]["paths"]
    assert paths == [{"id": "a", "to": "best"}, {"id": "b", "to": "niche"}]


def test_a_likely_reference_that_cannot_be_edited_comes_first(embedded_api, tmp_path):
    (tmp_path / ".claude/agents").mkdir(parents=True)
    (tmp_path / ".claude/agents/route-pilot.md").write_text("---\nname: route-pilot\ndescription: Flies.\n---\nFly.\n")
    (tmp_path / "start.js").write_text("const agent = loadAgent('route-pilot');\n")
    bind_repository(embedded_api.workspace, tmp_path, "test")
    found = report(embedded_api, "route-pilot", "recommendation { advice reasons } plan { blockers { code } }")
    reasons = ["Excise cannot edit 1 important reference: start.js:1."]
    assert found == {"recommendation": {"advice": "FIX_FIRST", "reasons": reasons}, "plan": {"blockers": []}}


def test_a_list_that_is_cut_says_so_and_its_sum_is_whole(embedded_api):
    earners = [node(f"shop{n}", revenue=10) for n in range(60)]
    embedded_api.upsert(["old", *earners], [(earner["id"], "old") for earner in earners])
    document = report(embedded_api, "old", "markdown")["markdown"]
    assert "- Only 50 of 60 revenues are listed.\n" in document
    assert "| Yearly revenue that stops | 600 |\n" in document
