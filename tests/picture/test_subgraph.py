import json
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from xml.etree import ElementTree

import networkx as nx
import pytest

from excise.graph.model import Dependency, DependencyType, Node, NodeKind, Rows, Strength
from excise.graph.picture.model import MAX_NODES, MORE_STEP, Request, SubgraphView
from excise.graph.picture.views import select_picture
from support.graphs import commit, random_rows
from support.oracle import expected_impact, removed_set, spreading_graph
from support.processes import run_excise

SVG = "{http://www.w3.org/2000/svg}"
SUBGRAPH = """query ($input: SubgraphInput!) {
  subgraph(input: $input) { note svg nodes { id title subtitle effect size } edges { source target strength size } }
}"""


def drawn(api, **given):
    return api(SUBGRAPH, input=given)["subgraph"]


def sizes(subgraph):
    return {node["id"]: node["size"] for node in subgraph["nodes"]}


def random_graph(open_api, settings, seed):
    random = Random(seed)
    rows = random_rows(random, random.randint(5, 70))
    api = open_api(settings, workspace=f"w{seed}")
    commit(api.workspace, rows)
    return random, rows, api


@pytest.mark.parametrize("seed", range(25))
def test_an_impact_holds_every_affected_node_once_on_a_tree(open_api, embedded_settings, seed):
    random, rows, api = random_graph(open_api, embedded_settings, seed)
    index = api.workspace.view().index
    for _ in range(6):
        targets = [node.id for node in random.sample(rows.nodes, random.randint(1, 2))]
        types = random.choice([None, random.sample(list(DependencyType), 4)])
        request = Request(
            SubgraphView.IMPACT,
            targets,
            fold_capsules=random.random() < 0.5,
            kinds=random.choice([None, random.sample(list(NodeKind), 2)]),
            types=types,
            max_depth=random.choice([None, 2]),
            limit=random.choice([2, 8, 100]),
        )
        picture = select_picture(index, request)
        removed = removed_set(rows.nodes, targets)
        expected = expected_impact(spreading_graph(rows.nodes, rows.dependencies, removed, types), request.max_depth)

        members = [id_ for box in picture.boxes for id_ in index.names(box.members)]
        assert sorted(members) == sorted([*removed, *(row[0] for row in expected)])
        assert sum((Counter(box.effects) for box in picture.boxes), Counter()) == Counter(row[1] for row in expected)
        tree = nx.DiGraph((link.target, link.source) for link in picture.links)
        assert sorted(link.source for link in picture.links) == sorted(b.id for b in picture.boxes if not b.is_focus)
        assert nx.is_directed_acyclic_graph(tree)
        assert set(tree) <= {box.id for box in picture.boxes}


@pytest.mark.parametrize("seed", range(25, 35))
def test_a_neighbourhood_loses_no_neighbour_and_every_view_can_be_drawn(open_api, embedded_settings, seed):
    random, rows, api = random_graph(open_api, embedded_settings, seed)
    index, focus = api.workspace.view().index, random.choice(rows.nodes).id
    pairs = [d[:2] for d in rows.dependencies] + [(node.parent, node.id) for node in rows.nodes if node.parent]

    picture = select_picture(index, Request(SubgraphView.NEIGHBOURS, [focus], limit=2))
    members = {id_ for box in picture.boxes for id_ in index.names(box.members)}
    assert members == {focus}.union(*(pair for pair in pairs if focus in pair))
    assert sum(sizes(drawn(api, view="CAPSULES", limit=3)).values()) == len(rows.nodes)
    for view in ("NEIGHBOURS", "IMPACT"):
        subgraph = drawn(api, view=view, focus=[focus], expand=sorted(members), allEdges=True, limit=60)
        boxes = ElementTree.fromstring(subgraph["svg"]).findall(f"{SVG}g[@data-box]")
        assert len({box.get("transform") for box in boxes}) == len(subgraph["nodes"])


def test_a_hub_is_grouped_and_says_so_and_its_group_opens(embedded_api):
    ids = [f"user-{number:04}" for number in range(3000)]
    strengths = [Strength.CRITICAL] * 2900 + [Strength.OPTIONAL] * 100
    dependencies = [Dependency(id_, "hub", strength=strength) for id_, strength in zip(ids, strengths, strict=True)]
    commit(embedded_api.workspace, Rows([Node(id_, NodeKind.AGENT, id_) for id_ in ["hub", *ids]], dependencies))

    subgraph = drawn(embedded_api, focus=["hub"])
    groups = subgraph["nodes"][9:]
    assert [(g["title"], g["subtitle"], g["effect"]) for g in groups] == [
        ("2,892 more", "critical dependents", "BREAKS"),
        ("100 more", "optional dependents", "MINOR"),
    ]
    assert subgraph["note"] == "2,992 nodes are in groups."
    optional = groups[1]["id"]
    assert sizes(drawn(embedded_api, focus=["hub"], more=[optional]))[optional] == 100 - MORE_STEP
    members = "members(id: $id, first: 2) { totalCount nodes { id } }"
    listed = embedded_api('query ($id: ID!) { subgraph(input: {focus: ["hub"]}) { ' + members + " } }", id=optional)
    assert listed["subgraph"]["members"] == {"totalCount": 100, "nodes": [{"id": id_} for id_ in ids[2900:2902]]}
    for view in ("NEIGHBOURS", "IMPACT"):
        group = drawn(embedded_api, view=view, focus=["hub"])["nodes"][-2]["id"]
        full = sizes(drawn(embedded_api, view=view, focus=["hub"], more=[group] * 1000))
        assert (len(full), sum(full.values())) == (MAX_NODES + 2, 3001)


@pytest.fixture
def shop(embedded_api):
    nodes = [{"id": "cart", "kind": "CAPSULE"}, *({"id": id_, "kind": "FILE", "parent": "cart"} for id_ in "ab")]
    dependencies = [("a", "tax"), ("b", "tax", "OPTIONAL"), ("clerk", "a"), ("tax", "rates", "IMPORTANT")]
    embedded_api.upsert([*nodes, "tax", "clerk", "rates"], dependencies)
    return embedded_api


def test_folding_expanding_and_filtering(shop):
    folded = drawn(shop, focus=["tax"], foldCapsules=True)
    assert sizes(folded) == {"tax": 1, "cart": 3, "rates": 1}
    assert {"source": "cart", "target": "tax", "strength": "CRITICAL", "size": 2} in folded["edges"]
    assert set(sizes(drawn(shop, focus=["tax"], foldCapsules=True, unfold=["cart"]))) == {"tax", "a", "b", "rates"}
    assert set(sizes(drawn(shop, focus=["a"], fold=["cart"]))) == {"a", "tax", "clerk", "cart"}
    assert set(sizes(drawn(shop, focus=["tax"], expand=["a"], minStrength="CRITICAL"))) == {"tax", "a", "clerk"}
    assert set(sizes(drawn(shop, focus=["tax"], kinds=["AGENT"]))) == {"tax", "rates"}


def test_a_node_in_two_groups_is_counted_once(embedded_api):
    others = [f"n{number}" for number in range(9)]
    embedded_api.upsert(["hub", *others], [pair for id_ in others for pair in ((id_, "hub"), ("hub", id_))])
    assert drawn(embedded_api, focus=["hub"], limit=2)["note"] == "7 nodes are in groups."


def test_an_empty_workspace_has_an_empty_map(embedded_api):
    assert drawn(embedded_api, view="CAPSULES")["nodes"] == []


@pytest.mark.parametrize(
    ("given", "code"),
    [
        ({}, "INVALID_INPUT"),
        ({"view": "CAPSULES", "focus": ["tax"]}, "INVALID_INPUT"),
        ({"focus": ["nothing"]}, "NOT_FOUND"),
        ({"focus": ["tax"], "types": []}, "INVALID_INPUT"),
        ({"focus": ["tax"], "maxDepth": 0}, "INVALID_INPUT"),
        ({"focus": ["tax"], "limit": MAX_NODES + 1}, "LIMIT_EXCEEDED"),
    ],
)
def test_a_bad_request_is_refused(shop, given, code):
    assert shop.error(SUBGRAPH, input=given)["code"] == code


def test_names_stay_text(embedded_api):
    names = ["<script>x()</script>", '"]; a -> b; \\N', "&amp; ]]>", "<<b>bold</b>>", "日本語"]
    nodes = [Node(name, NodeKind.AGENT, name) for name in [*names, "bell\a"]]
    commit(embedded_api.workspace, Rows(nodes, [Dependency(node.id, names[0]) for node in nodes[1:]]))

    svg = ElementTree.fromstring(drawn(embedded_api, focus=names[:1])["svg"])
    assert {*names, "bell\ufffd"} <= {text.text for text in svg.iter(f"{SVG}text")}
    assert {e.tag.removeprefix(SVG) for e in svg.iter()} == {"svg", "rect", "g", "title", "path", "polygon", "text"}


def test_threads_draw_the_same_picture(shop):
    with ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(lambda _: drawn(shop, view="IMPACT", focus=["rates"])["svg"], range(32)))) == 1


def test_the_command_writes_the_picture_of_the_api(shop, embedded_environment, tmp_path):
    done = run_excise(embedded_environment, "graph", "rates", "--impact", "-o", tmp_path / "out.svg")
    assert (done.returncode, done.stdout, done.stderr) == (0, "", "1 further link is not drawn.\n")
    assert (tmp_path / "out.svg").read_text() == drawn(shop, view="IMPACT", focus=["rates"])["svg"]


def test_the_documented_queries_give_a_closed_graph(shop):
    manual = (Path(__file__).parents[2] / "docs" / "dashboard.md").read_text()
    queries = re.findall(r"```graphql\n(.*?)```", manual, re.DOTALL)
    assert len(queries) == 2
    for query in queries:
        subgraph = shop(query, focus=["tax"])["subgraph"]
        ends = {edge[end] for edge in subgraph["edges"] for end in ("source", "target")}
        assert ends == {node["id"] for node in subgraph["nodes"]}, json.dumps(subgraph)


def test_suggestions_put_the_meant_node_first(api):
    files = [{"id": f"a-plan-{number}", "kind": "FILE"} for number in range(300)]
    api.upsert([*files, {"id": "z1", "kind": "AGENT", "name": "planner"}, {"id": "z2", "kind": "FILE", "name": "Plan"}])

    found = api('{ suggestions(text: "plan", first: 3) { name } }')["suggestions"]
    assert [node["name"] for node in found] == ["Plan", "planner", "a-plan-0"]
