from pathlib import Path

import pytest

from excise.scan.snapshot import scan_roots
from excise.scan.sync import bind_repository, scan_workspace
from support.scanning import links, scanned, written

EXAMPLE = Path(__file__).parents[2] / "examples" / "payroll"
TAX = {"tax/capsule.yaml": "name: tax"}
API = """openapi: 3.0.0
servers: [{url: "https://staff.example.com/api/v1"}]
paths:
  /people:
    get: {operationId: listPeople}
    post:
      summary: Hires.

  /people/me:
    get: {}
  /people/{id}/leave:
    get: {}
"""


def pairs(rows):
    return {(each.source.removeprefix("app:"), each.target.removeprefix("app:")) for each in rows.dependencies}


def test_the_example_says_what_breaks_without_tax(api):
    bind_repository(api.workspace, EXAMPLE, "tests")
    scan_workspace(api.workspace, "tests")
    impact = api('{ impact(targets: ["tax"]) { gaps { path } affected { nodes { effect node { id } } } } }')["impact"]
    broken = {row["node"]["id"].partition(":")[2] for row in impact["affected"]["nodes"] if row["effect"] == "BREAKS"}
    assert broken == {
        "invoice/capsule.yaml",
        "invoice/issue.js",
        "payroll/capsule.yaml",
        "payroll/run.py",
        "payroll/schema.sql#payslips",
    }
    assert impact["gaps"] == []


def test_a_manifest_supplies_settings_and_facts(tmp_path):
    manifest = """
        name: pay
        Owner: team-pay
        stage: deployed
        core: yes
        revenue: 1200
        features: [run, {name: archive, criticality: optional}]
        dependencies:
          - gone
          - {name: "table:bands", type: data, strength: important, weight: 0.5, created: 2020-01-02, frequency: 3}
    """
    rows = scanned(tmp_path, {"pay/capsule.yml": manifest, "a.sql": "create table bands (a int);"})
    pay = next(node for node in rows.nodes if node.name == "pay")
    assert (pay.kind, pay.folder, pay.owner, pay.stage, pay.core) == ("CAPSULE", "pay", "team-pay", "DEPLOYED", True)
    assert pay.facts["revenue"] == 1200
    assert [each["criticality"] for each in pay.facts["features"]] == ["IMPORTANT", "OPTIONAL"]
    [need] = rows.dependencies
    assert (need.target, need.type, need.strength, need.weight) == ("app:a.sql#bands", "DATA", "IMPORTANT", 0.5)
    assert (need.facts, need.created[:10]) == ({"frequency": 3}, "2020-01-02")
    assert links(rows, "item") == {("gone", "BROKEN")}


@pytest.mark.parametrize(
    ("fault", "cause"),
    [
        ("stage: live", "stage must be one of"),
        ("dependancies: [tax]", "the nearest is 'dependencies'"),
        ("dependencies: {tax: 1}", "dependencies must be a list"),
        ("dependencies: [{name: tax, weight: 2}]", "dependency 1: weight must be above 0"),
    ],
)
def test_a_faulty_field_is_a_gap_and_the_rest_still_counts(tmp_path, fault, cause):
    snapshot = scan_roots({"app": written(tmp_path, {"capsule.yaml": f"name: pay\ncore: true\n{fault}"})})
    assert cause in snapshot.gaps[0].reason
    assert snapshot.rows.nodes[0].core


@pytest.mark.parametrize(
    ("path", "source", "expected"),
    [
        ("a.ts", "host.getCapsule<Tax>('tax')", ("lookup", "CRITICAL", "EXACT")),
        ("a.go", 'host.capsules["tax"]', ("lookup", "CRITICAL", "EXACT")),
        ("a.rb", "registry.fetch('tax')", ("lookup", "CRITICAL", "EXACT")),
        ("a.py", "get_capsule(f'ta{x}')", ("computed", "CRITICAL", "POSSIBLE")),
        ("a.js", "import t from 'tax'", ("import", "CRITICAL", "LIKELY")),
        ("a.yaml", "capsules:\n  tax: {replicas: 2}", ("key", "OPTIONAL", "EXACT")),
        ("a.json", '{"rates": {"capsule": "tax"}}', ("field", "IMPORTANT", "EXACT")),
        ("prod.env", "RATES=http://tax:8080/v1", ("field", "IMPORTANT", "LIKELY")),
    ],
)
def test_code_and_configuration_name_a_capsule_of_another_repository(tmp_path, path, source, expected):
    rows = scanned(tmp_path, {path: source, "excise.toml": 'lookups = ["registry.fetch"]'}, other=TAX)
    assert [(r.form, r.severity, r.confidence) for r in rows.references if r.target] == [expected]


def test_only_a_live_lookup_of_a_missing_capsule_is_broken(tmp_path):
    source = "getCapsule('gone')\n// getCapsule('old')\nforgetCapsule('x')\ncapsules['key']"
    assert links(scanned(tmp_path, TAX | {"a.js": source}), "lookup") == {("gone", "BROKEN")}


def test_tables_and_foreign_keys(tmp_path):
    schema = """-- create table ghost (a int);
CREATE TABLE IF NOT EXISTS hr."People" (note text DEFAULT 'a; from slips');
CREATE TABLE slips (
  who int
);
ALTER TABLE ONLY slips ADD FOREIGN KEY (who) REFERENCES hr."People" (id);
create table a (x int); create table b (x int references a);
CREATE VIEW v AS WITH b AS (SELECT 1) SELECT * FROM b, a x JOIN slips ON a = 1;
"""
    rows = scanned(tmp_path, {"s.sql": schema, "m.sql": "CREATE TABLE `m` (x int COMMENT 'it\\'s' REFERENCES `b`(x));"})
    assert {n.name: n.lines for n in rows.nodes if n.kind == "RESOURCE"} == {
        "People": (2, 2), "slips": (3, 5), "a": (), "b": (), "v": (8, 8), "m": (1, 1)
    }  # fmt: skip
    assert pairs(rows) == {
        ("s.sql#slips", "s.sql#hr.People"),
        ("s.sql#b", "s.sql#a"),
        ("s.sql#v", "s.sql#a"),
        ("s.sql#v", "s.sql#slips"),
        ("m.sql#m", "s.sql#b"),
    }


@pytest.mark.parametrize(
    ("source", "used"),
    [
        ('run("select id "\n    "from slips where a = ?")', True),
        ('run("""\n  UPDATE slips SET a = 1""")', True),
        ("class Slip:\n  __tablename__ = 'slips'", True),
        ("db.from('slips').select()", True),
        ("# We select a row from slips here.\nfrom slips import x", False),
        ("run('SELECT 1')\nfrom slips import x", False),
    ],
)
def test_queries_in_code(tmp_path, source, used):
    rows = scanned(tmp_path, {"s.sql": "create table slips (a int);", "a.py": source})
    assert pairs(rows) == ({("a.py", "s.sql#slips")} if used else set())


@pytest.mark.parametrize(
    ("source", "endpoint"),
    [
        ("fetch('/api/v1/people')", "GET /people"),
        ("fetch(`${base}/v1/people?x=1`, { method: 'POST' })", "POST /people"),
        ("http.get(\n  'https://staff.example.com/api/v1/people/me')", "GET /people/me"),
        ("http.get('/people/' + person.id + '/leave')", "GET /people/{id}/leave"),
        ("staffApi.list_people()", "GET /people"),
        ("http.get('https://other.example.org/people')", None),
        ("http.delete('/people')", None),
        ("// http.get('/people')", None),
    ],
)
def test_callers_of_endpoints(tmp_path, source, endpoint):
    rows = scanned(tmp_path, {"api.yaml": API, "a.js": source})
    assert pairs(rows) == ({("a.js", f"api.yaml#{endpoint}")} if endpoint else set())


def test_an_endpoint_needs_its_handler(tmp_path):
    rows = scanned(tmp_path, {"api.yaml": API, "a.js": "router.post('/people', hire)"})
    assert [each[:2] for each in rows.dependencies if each.strength == "CRITICAL"] == [
        ("app:api.yaml#POST /people", "app:a.js")
    ]
    assert {n.name: n.lines for n in rows.nodes}["POST /people"] == (6, 7)


def test_embeddings_need_their_assets_and_assets_their_files(tmp_path):
    manifest = (
        '{"assets": [{"name": "rules", "path": "r.md"}], "embeddings": [{"name": "rule-index", "sources": ["rules"]}]}'
    )
    rows = scanned(tmp_path, {"knowledge.json": manifest, "r.md": "", "a.py": "search('rule-index')"})
    asset, index = "knowledge.json#knowledge-asset:rules", "knowledge.json#embedding:rule-index"
    assert pairs(rows) == {(asset, "r.md"), (index, asset), ("a.py", index)}
    assert {node.lines for node in rows.nodes} == {()}
