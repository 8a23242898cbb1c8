import random

import networkx
import pytest

from excise.findings.measures import measure
from support.removals import Project, agent, skill

FINDINGS = """query (
  $rules: [String!], $paths: [String!], $severities: [FindingSeverity!], $first: Int = 500, $after: String
) {
  findings(rules: $rules, paths: $paths, severities: $severities, first: $first, after: $after) {
    totalCount pageInfo { hasNextPage endCursor }
    nodes { id rule severity category message evidence fix location { path line } nodes { id } }
  }
}"""
MAIN = {"main.py": "import used\n\nif __name__ == '__main__':\n    used.go()\n", "used.py": "def go():\n    pass\n"}
USE = "mutation ($name: String!) { recordUsage(events: [{target: $name}]) { revision } }"


def found(api, *rules, **filters):
    return api(FINDINGS, rules=rules, **filters)["findings"]["nodes"]


def paths(api, *rules):
    return sorted(finding["location"]["path"] for finding in found(api, *rules))


@pytest.fixture
def scan(embedded_api, tmp_path):
    return lambda files: Project(embedded_api, tmp_path, files).api


def test_findings_come_worst_first_in_pages_and_follow_the_graph(api):
    api.upsert(["a", "b", "c", "alone"], [("a", "b"), ("b", "c"), ("c", "a", "IMPORTANT")])
    page = api(FINDINGS, first=1)["findings"]
    rest = api(FINDINGS, after=page["pageInfo"]["endCursor"])["findings"]
    assert [(f["rule"], f["severity"]) for f in page["nodes"] + rest["nodes"]] == [
        ("cycle", "CRITICAL"),
        ("orphan", "HIGH"),
    ]
    assert page["totalCount"] == 2
    assert page["nodes"][0]["evidence"] == ["c needs a (important)"]
    assert [f["rule"] for f in found(api, severities=["HIGH"])] == ["orphan"]
    api.upsert([], [("alone", "a")])
    assert [f["rule"] for f in found(api)] == ["cycle"]
    assert api("{ hotspots(first: 1) { node { id } breaks } }")["hotspots"] == [{"node": {"id": "c"}, "breaks": 3}]
    assert api.error(FINDINGS, rules=["daed"])["code"] == "INVALID_INPUT"


def test_an_empty_workspace_has_no_findings(embedded_api):
    assert embedded_api("{ findings { totalCount } hotspots { breaks } }") == {
        "findings": {"totalCount": 0},
        "hotspots": [],
    }


@pytest.mark.parametrize("seed", range(10))
def test_cycles_are_the_strong_components_and_their_cuts_are_whole_and_minimal(embedded_api, seed):
    rng = random.Random(seed)
    ids = [f"n{number}" for number in range(12)]
    graph = networkx.DiGraph({tuple(rng.sample(ids, 2)) for _ in range(22)})
    embedded_api.upsert(ids, [(*edge, rng.choice(["CRITICAL", "OPTIONAL"])) for edge in sorted(graph.edges)])
    cycles = found(embedded_api, "cycle")
    groups = [sorted(group) for group in networkx.strongly_connected_components(graph) if len(group) > 1]
    assert sorted([node["id"] for node in cycle["nodes"]] for cycle in cycles) == sorted(groups)
    cut = [tuple(line.split()[0:3:2]) for cycle in cycles for line in cycle["evidence"]]
    graph.remove_edges_from(cut)
    assert networkx.is_directed_acyclic_graph(graph)
    assert all(networkx.has_path(graph, target, source) for source, target in cut)


def test_dead_code_includes_cycles_and_what_only_its_own_test_uses(scan):
    api = scan(
        MAIN
        | {"ping.py": "import pong\n", "pong.py": "import ping\n", "lonely.py": "x = 1\n", "logo.svg": "<svg/>"}
        | {"job.py": "print('done')\n", "docs/img/draw.py": "x = 4\n", "e2e-tests/server.py": "x = 5\n"}
        | {"tested.py": "x = 2\n", "tests/test_tested.py": "import tested, used\n"}
        | {"factory.py": "x = 3\n", "tests/test_used.py": "import used, factory\n"}
        | agent("pilot")
    )
    assert paths(api, "dead") == ["lonely.py", "ping.py", "pong.py", "tested.py"]
    assert paths(api, "orphan") == ["lonely.py"]
    (tested,) = found(api, "dead", paths=["tested.py"])
    assert "own test" in tested["evidence"][0]
    assert tested["evidence"][1].startswith("Checked:")


@pytest.mark.parametrize(
    "files",
    [
        {"used.py": "import importlib\n\ndef go(n):\n    importlib.import_module(f'lib.{n}')\n"},
        {"README.md": "See [it](lib/extra.py).\n"},
        {"excise.toml": 'entry_points = ["lib/extra.py"]'},
        {"pyproject.toml": '[project]\nname = "lib"\nclassifiers = []\n'},
        {"main.py": "", "used.py": ""},
    ],
    ids=["computed import", "documented", "declared", "published", "no entry point"],
)
def test_what_may_be_in_use_is_not_dead(scan, files):
    library = MAIN | {"lib/__init__.py": "", "lib/extra.py": "x = 1\n"}
    assert paths(scan(library), "dead") == ["lib/extra.py"]
    assert paths(scan(library | files), "dead") == []


def test_a_use_or_a_stage_keeps_a_node_alive(scan):
    api = scan(
        MAIN
        | {"one.py": "x = 1\n", "two.py": "x = 2\n", "excise.toml": '[[nodes]]\npath = "two.py"\nstage = "DEPLOYED"'}
    )
    assert paths(api, "dead") == ["one.py"]
    api(USE, name="one.py")
    assert paths(api, "dead") == []


def test_an_agent_is_dead_only_after_a_whole_window_of_reports_about_other_agents(scan, clock):
    api = scan(agent("pilot") | agent("cook") | skill("audit"))
    api(USE, name="pilot")
    assert paths(api, "dead") == []
    clock.advance(days=40)
    assert paths(api, "dead") == []
    api(USE, name="pilot")
    assert paths(api, "dead") == [".claude/agents/cook.md"]


def test_only_a_missing_file_of_this_repository_is_a_broken_reference(scan):
    body = "Load @.claude/agents/gone.md first.\nWrite {output_folder}/plan.md, see https://example.org/a.md\n"
    (finding,) = found(scan(agent("pilot", body) | {"CHANGELOG.md": "Dropped [it](old.md).\n"}), "broken-reference")
    assert (finding["severity"], finding["location"]) == ("CRITICAL", {"path": ".claude/agents/pilot.md", "line": 6})


def test_dependencies_on_retired_nodes(embedded_api):
    embedded_api.upsert(["user", "old", "gone"], [("user", "old"), ("user", "gone"), ("old", "gone")])
    embedded_api('mutation { deprecate(ref: "old", confirm: "old") { id } }')
    embedded_api('mutation { remove(input: {targets: ["gone"]}, confirm: ["gone"]) { id } }')
    assert [(f["rule"], f["severity"], [node["id"] for node in f["nodes"]]) for f in found(embedded_api)] == [
        ("removed-dependency", "CRITICAL", ["user", "gone"]),
        ("deprecated-dependency", "HIGH", ["user", "old"]),
    ]


def test_layers_forbidden_packages_and_patterns_that_match_nothing(scan):
    rules = 'layers = ["web", "core", "typo"]\n[[forbidden]]\npackages = "neo4j"\nexcept = "core/store.py"\n'
    api = scan(
        {
            "excise.toml": rules,
            "web/page.py": "import core.store\nimport neo4j.api\n",
            "core/store.py": "import neo4j\n",
        }
        | {"core/logic.py": "# See web/page.py\nx = 1\n", "core/web/bad.py": "import web.page\n"}
    )
    assert paths(api, "layer-violation") == ["core/web/bad.py"]
    assert paths(api, "forbidden-dependency") == ["web/page.py"]
    assert [f["message"] for f in found(api, "stale-rule")] == ["The pattern typo in excise.toml matches no file."]


@pytest.mark.parametrize(
    "table", ["layers = 3", "[findings]\nmax_lines = 3", "[findings]\ndisable = ['x']", "[[forbidden]]"]
)
def test_a_wrong_rule_table_is_named(scan, table):
    assert scan({"excise.toml": table}).error(FINDINGS)["message"].startswith("excise.toml is not valid")


def test_a_package_that_is_imported_or_named_in_a_setting_is_used(scan):
    manifest = '[project]\nname = "crew"\ndependencies = [\n"httpx",\n"gunicorn",\n"arrow",\n]\n'
    api = scan({"pyproject.toml": manifest, "a.py": "import httpx\nsparrow = 1\n", "Procfile": "web: gunicorn a:app\n"})
    assert [f["location"]["line"] for f in found(api, "unused-package")] == [6]


def branchy(branches):
    return "def decide(x):\n" + "".join(f"    if x == {n}:\n        return {n}\n" for n in range(branches))


def test_thresholds_severities_and_a_repositorys_own_settings(scan):
    files = {"fine.py": branchy(14), "medium.py": branchy(15), "high.py": branchy(25), "awful.py": branchy(300)}
    api = scan(files)
    assert [
        (f["rule"], f["severity"], f["location"]["path"])
        for f in found(api)
        if f["category"] in ("COMPLEXITY", "LEGACY")
    ] == [
        ("low-maintainability", "CRITICAL", "awful.py"),
        ("complex-function", "HIGH", "awful.py"),
        ("complex-function", "HIGH", "high.py"),
        ("long-function", "MEDIUM", "awful.py"),
        ("long-function", "MEDIUM", "high.py"),
        ("complex-function", "MEDIUM", "medium.py"),
        ("oversized-file", "MEDIUM", "awful.py"),
    ]
    api = scan(
        files | {"excise.toml": '[findings]\nmax_complexity = 20\nignore = "awful.py"\ndisable = "long-function"'}
    )
    assert paths(api, "complex-function", "long-function") == ["high.py"]


def test_over_engineering_takes_all_four_signs(scan):
    body = "    # Process data\n" + "".join(f"    step_{n} = wrap({n})\n" for n in range(25))
    text = "".join(f"def execute_the_abstract_request_handler_{n}():\n{body}\n" for n in range(5))
    api = scan({"padded.py": text, "plain.py": text.replace("execute_the_abstract_request_handler", "run")})
    (finding,) = found(api, "over-engineering")
    assert finding["message"] == "padded.py has an over-engineering score of 70, over 60."
    assert measure("a.py", text.replace("\n", "\r\n")) == measure("a.py", text)


def test_duplicates_and_name_collisions(scan):
    text, other = (" ".join(f"{word}{n}" for n in range(200)) for word in ("fly", "cook"))
    twin = {".claude/agents/more/pilot.md": agent("pilot", text)[".claude/agents/pilot.md"]}
    api = scan(agent("pilot", text) | twin | agent("aviator", f"{text} too") | agent("cook", other))
    assert [(f["rule"], len(f["nodes"])) for f in found(api)] == [
        ("name-collision", 2),
        ("duplicate", 2),
        ("near-duplicate", 2),
    ]


def test_a_hub_without_an_alternative_is_a_single_point_of_failure(embedded_api):
    users = [f"user{number}" for number in range(10)]
    embedded_api.upsert(["hub", *users], [(user, "hub") for user in users])
    assert [f["message"] for f in found(embedded_api)] == ["10 nodes would break without hub."]
