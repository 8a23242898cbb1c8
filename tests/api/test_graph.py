"""Looking up, writing and paging through the API."""

from pathlib import Path

import pytest

from excise.graph.access import Role
from excise.graph.model import Node, NodeKind, Rows, State
from excise.resolvers.root import build_schema
from support.api import UPSERT
from support.graphs import commit

NODE = "query ($ref: String!) { node(ref: $ref) { id } }"
DELETE = "mutation ($keys: [DependencyKeyInput!]!) { deleteDependencies(dependencies: $keys) { revision } }"


def test_the_committed_schema_is_current():
    committed = Path(__file__).parents[2] / "schema" / "schema.graphql"
    assert committed.read_text() == f"{build_schema()}\n", "Run: uv run excise schema > schema/schema.graphql"


def test_a_ref_is_an_id_then_a_path_then_a_name(api):
    def scanned(path, kind, name, fragment=""):
        return Node(f"r:{path}{fragment}", kind, name, repository="r", path=path, aliases=(f"/{name}",))

    nodes = [
        scanned("agents/review.md", NodeKind.AGENT, "review"),
        scanned("skills/review/SKILL.md", NodeKind.CAPSULE, "review"),
        scanned("crew.yaml", NodeKind.FILE, "crew.yaml"),
        scanned("crew.yaml", NodeKind.AGENT, "planner", "#planner"),
        Node("planner", NodeKind.FILE, "agents/review.md"),
    ]
    commit(api.workspace, Rows(nodes))
    refs = {
        "planner": 4,
        "agents/review.md": 0,
        "./crew.yaml": 2,
        "capsule:review": 1,
        "agent:planner": 3,
        "/planner": 3,
    }
    assert {ref: api(NODE, ref=ref)["node"]["id"] for ref in refs} == {ref: nodes[n].id for ref, n in refs.items()}
    ambiguous, unknown = api.error(NODE, ref="review"), api.error(NODE, ref="reveiw")
    assert (ambiguous["code"], ambiguous["candidates"]) == ("AMBIGUOUS", [nodes[0].id, nodes[1].id])
    assert (unknown["code"], unknown["suggestions"]) == ("NOT_FOUND", ["review"])
    assert api.error('{ impact(targets: ["planner", "nothing"]) { counts { breaks } } }')["code"] == "NOT_FOUND"


@pytest.mark.parametrize(
    ("nodes", "dependencies", "code", "cause"),
    [
        ([], [{"source": "new", "target": "absent"}], "NOT_FOUND", "absent"),
        ([], [{"source": "new", "target": "a", "weight": 0}], "INVALID_INPUT", "weight 0"),
        ([], [{"source": "new", "target": "a", "weight": 1.5}], "INVALID_INPUT", "weight 1.5"),
        ([], [{"source": "new", "target": "a", "type": "CONTAINS"}], "INVALID_INPUT", "CONTAINS"),
        ([], [{"source": "new", "target": "gone"}], "BLOCKED", "softly removed"),
        ([{"id": "a", "kind": "AGENT", "parent": "b"}], [], "INVALID_INPUT", "cycle"),
        ([{"id": "c", "kind": "AGENT", "parent": "c"}], [], "INVALID_INPUT", "cycle"),
        ([{"id": "c", "kind": "AGENT", "parent": "absent"}], [], "NOT_FOUND", "absent"),
        ([{"id": " ", "kind": "AGENT"}], [], "INVALID_INPUT", "empty"),
        ([{"id": "x" * 9000, "kind": "AGENT"}], [], "LIMIT_EXCEEDED", "1500"),
        ([{"id": "c", "kind": "AGENT", "facts": {"revenue": -1}}], [], "INVALID_INPUT", "revenue"),
    ],
)
def test_a_bad_upsert_changes_nothing(api, nodes, dependencies, code, cause):
    api.upsert(["a", {"id": "b", "kind": "FILE", "parent": "a"}])
    revision = commit(api.workspace, Rows([Node("gone", NodeKind.AGENT, "gone", state=State.SOFT_REMOVED)])).revision
    error = api.error(UPSERT, nodes=[{"id": "new", "kind": "AGENT"}, *nodes], dependencies=dependencies)
    assert (error["code"], cause in error["message"]) == (code, True)
    assert (api.workspace.revision(), api.workspace.find("new")) == (revision, None)


def test_an_update_keeps_what_it_leaves_out(api):
    facts = {"revenue": 9.5, "compliance": ["audit"], "processes": [{"name": "close", "criticality": "CRITICAL"}]}
    supplied = {
        "frequency": 4.0,
        "lastAccess": "2029-05-01T00:00:00+00:00",
        "accessPattern": ["read"],
        "alternatives": ["a"],
        "migrationComplexity": "HIGH",
    }
    dependency = {"source": "a", "target": "b", "createdAt": "2028-01-01T00:00:00Z", "facts": supplied}
    api.upsert(
        [{"id": "a", "kind": "AGENT", "name": "Ay", "stage": "DRAFT", "owner": "x", "facts": facts}, "b"], [dependency]
    )
    api.upsert(
        [{"id": "a", "kind": "WORKFLOW", "owner": None, "facts": {"description": "Does."}}], [("a", "b", "OPTIONAL")]
    )
    node = api("""{ node(ref: "Ay") {
      kind stage owner fanIn fanOut instability facts { description revenue compliance processes { name criticality } }
      dependencies { nodes {
        strength weight createdAt facts { frequency lastAccess accessPattern alternatives migrationComplexity }
      } }
    } }""")["node"]
    assert node.pop("dependencies")["nodes"] == [
        {"strength": "OPTIONAL", "weight": 0.25, "createdAt": "2028-01-01T00:00:00+00:00", "facts": supplied}
    ]
    assert node.pop("facts") == facts | {"description": "Does."}
    assert node == {"kind": "WORKFLOW", "stage": "DRAFT", "owner": None, "fanIn": 0, "fanOut": 1, "instability": 1}


def test_a_retry_with_the_same_key_acts_once(api):
    query = 'mutation ($id: ID!) { upsert(nodes: [{id: $id, kind: FILE}], idempotencyKey: "k") { revision } }'
    assert api(query, id="a") == api(query, id="a") == {"upsert": {"revision": 1}}
    assert api.error(query, id="b")["code"] == "CONFLICT"


def test_an_editor_cannot_take_away_what_blocks_a_removal(embedded_api):
    admin, editor = embedded_api, embedded_api.as_role(Role.EDITOR)
    guarded = {"id": "a", "kind": "AGENT", "core": True, "stage": "DEPLOYED"}
    admin.upsert([guarded, "b", "c"], [{"source": "b", "target": "a", "bidirectional": True}, ("c", "a", "OPTIONAL")])
    attempts = [
        editor.error(UPSERT, nodes=[guarded | {"core": False}]),
        editor.error(UPSERT, nodes=[guarded | {"stage": None}]),
        editor.error(UPSERT, nodes=[{"id": "b", "kind": "AGENT", "parent": "a"}]),
        editor.error(UPSERT, dependencies=[{"source": "b", "target": "a"}]),
        editor.error(
            UPSERT, dependencies=[{"source": "b", "target": "a", "strength": "OPTIONAL", "bidirectional": True}]
        ),
        editor.error(DELETE, keys=[{"source": "b", "target": "a"}]),
        editor.error(
            'mutation { overrideDependency(dependency: {source: "b", target: "a"}, strength: OPTIONAL) { revision } }'
        ),
    ]
    assert {attempt["code"] for attempt in attempts} == {"FORBIDDEN"}
    editor(DELETE, keys=[{"source": "c", "target": "a"}])
    admin(DELETE, keys=[{"source": "b", "target": "a"}])
    assert admin("{ workspace { dependencyCount revision } }")["workspace"] == {"dependencyCount": 0, "revision": 3}
    assert admin.error(DELETE, keys=[{"source": "b", "target": "a"}])["code"] == "NOT_FOUND"


def test_paging_nodes_and_history(api):
    for number in range(5):
        api.upsert([f"Pay-{number}", f"tax-{number}"])

    def all_of(field, selection):
        query = f"query ($after: String) {{ list: {field} first: 2, after: $after) {{ {selection} }} }}"
        query = query.replace("{ nodes", "{ totalCount pageInfo { hasNextPage endCursor } nodes")
        found, page = [], {"pageInfo": {"hasNextPage": True, "endCursor": None}}
        while page["pageInfo"]["hasNextPage"]:
            page = api(query, after=page["pageInfo"]["endCursor"])["list"]
            found += [value for row in page["nodes"] for value in row.values()]
        assert page["totalCount"] == len(found)
        return found

    assert all_of('nodes(search: "pay",', "nodes { id }") == [f"Pay-{number}" for number in range(5)]
    assert all_of("history(", "nodes { revision }") == [5, 4, 3, 2, 1]
    assert all_of('history(node: "tax-1", actor: "admin",', "nodes { revision }") == [2]
    assert api.error('{ nodes(after: "nonsense") { totalCount } }')["code"] == "INVALID_INPUT"


def test_needs_why_and_capsules(embedded_api):
    api = embedded_api
    inside = [{"id": id_, "kind": "FILE", "parent": "kit"} for id_ in ("one", "two")]
    api.upsert(["db", "app", {"id": "kit", "kind": "CAPSULE"}, *inside], [("one", "db"), ("app", "one", "OPTIONAL")])
    needs = api('{ needs(ref: "app") { nodes { node { id } effect chain { target { id } } } } }')["needs"]["nodes"]
    assert [(row["node"]["id"], row["effect"], [hop["target"]["id"] for hop in row["chain"]]) for row in needs] == [
        ("one", "MINOR", ["one"]),
        ("db", "MINOR", ["one", "db"]),
    ]
    assert api(
        '{ a: why(source: "kit", target: "db") { chain { type } } b: why(source: "db", target: "app") { depth } }'
    ) == {
        "a": {"chain": [{"type": "CONTAINS"}, {"type": "DIRECT"}]},
        "b": None,
    }
    capsules = api(
        '{ impact(targets: ["db"]) { capsules { nodes { capsule { id } counts { breaks degrades minor } } } } }'
    )
    assert capsules["impact"]["capsules"]["nodes"] == [
        {"capsule": {"id": "kit"}, "counts": {"breaks": 1, "degrades": 1, "minor": 0}},
        {"capsule": None, "counts": {"breaks": 0, "degrades": 0, "minor": 1}},
    ]


def test_a_page_with_its_chains_is_one_read(embedded_api, monkeypatch):
    api, reads = embedded_api, []
    api.upsert([f"n{n}" for n in range(40)], [(f"n{n}", f"n{n // 2}") for n in range(1, 40)])
    read = api.service.store.nodes
    monkeypatch.setattr(api.service.store, "nodes", lambda *arguments: reads.append(1) or read(*arguments))
    api(
        '{ impact(targets: ["n0"]) { affected { nodes { node { name } chain { source { name } target { kind } } } } } }'
    )
    assert len(reads) == 1


def test_a_query_that_meets_a_removal_is_answered_afresh(embedded_api, monkeypatch):
    api, read = embedded_api, embedded_api.service.store.nodes
    api.upsert(["a", "b", "c"], [("b", "a"), ("c", "a")])

    def remove_first(*arguments):
        monkeypatch.undo()
        commit(api.workspace, drop=Rows([api.workspace.resolve("b")]))
        return read(*arguments)

    monkeypatch.setattr(api.service.store, "nodes", remove_first)
    answer = api('{ impact(targets: ["a"]) { counts { breaks } affected { nodes { node { name } } } } }')["impact"]
    assert answer == {"counts": {"breaks": 1}, "affected": {"nodes": [{"node": {"name": "c"}}]}}


def test_a_time_outside_the_calendar_is_refused(embedded_api):
    assert (
        embedded_api.error('{ history(since: "0001-01-01T00:00:00+14:00") { totalCount } }')["code"] == "INVALID_INPUT"
    )
