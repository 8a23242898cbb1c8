import csv
import io
import json
import random
import re
from xml.etree import ElementTree

import networkx
import pygraphviz
import pytest

from excise.graph.model import Change, Dependency, DependencyType, Node, NodeKind, Rows, Stage, Strength
from excise.scan.imports import import_files
from support.api import Api

EXPORT = "query ($format: ExportFormat!, $targets: [String!]) { export(format: $format, targets: $targets) }"
AWKWARD = [
    "=1+1",
    "+x",
    "-x",
    "@x",
    "'=x",
    "'x",
    "\t=x",
    " x ",
    'a"b',
    "a,b;c|d",
    "a\nb",
    "a\\",
    "[x",
    "<b>&amp;",
    "é日本",
    "end",
]


def fill(api, seed):
    choose = random.Random(seed)
    nodes = [
        Node(
            id,
            choose.choice(list(NodeKind)),
            choose.choice(AWKWARD),
            parent=choose.choice([None, *AWKWARD[:index]]),
            stage=choose.choice([None, *Stage]),
            core=choose.random() < 0.3,
            owner=choose.choice([None, *AWKWARD]),
            aliases=tuple(choose.sample(AWKWARD, choose.randrange(3))),
            facts=choose.choice(
                [
                    {},
                    {"revenue": 1.125, "compliance": choose.sample(AWKWARD, 2)},
                    {"features": [{"name": id, "criticality": "OPTIONAL"}]},
                ]
            ),
        )
        for index, id in enumerate(AWKWARD)
    ]
    dependencies = [
        Dependency(
            *choose.sample(AWKWARD, 2),
            choose.choice(list(DependencyType)[:-1]),
            strength=choose.choice(list(Strength)),
            weight=choose.choice([1.0, 0.125, choose.uniform(1e-9, 1)]),
            bidirectional=choose.random() < 0.3,
            facts=choose.choice([{}, {"frequency": 0.0, "last_access": "2030-01-02T03:04:05.678901Z"}]),
        )
        for _ in range(30)
    ]
    rows = Rows(nodes, list({each.key: each for each in dependencies}.values()))
    api.workspace.commit(Change(rows), 0, kind="upsert", actor="tests")
    return rows


def stored(api):
    rows = api.workspace.store.rows(api.workspace.name)
    return [sorted(row._replace(origin="") for row in table) for table in (rows.nodes, rows.dependencies)]


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize("format", ["JSON", "CSV"])
def test_an_export_imports_to_the_same_graph(embedded_api, tmp_path, format, seed):
    fill(embedded_api, seed)
    path = tmp_path / f"graph.{format.lower()}"
    path.write_bytes(embedded_api(EXPORT, format=format)["export"].encode())
    copy = Api(embedded_api.service, "copy")
    assert import_files(copy.workspace, [path], None, False, "tests").ignored_fields == []
    assert stored(copy) == stored(embedded_api)


def test_no_cell_is_a_formula(embedded_api):
    fill(embedded_api, 0)
    cells = [cell for row in csv.reader(io.StringIO(embedded_api(EXPORT, format="CSV")["export"])) for cell in row]
    assert "'=1+1" in cells
    assert [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@"))] == []


def test_networkx_reads_the_graphml(embedded_api):
    rows = fill(embedded_api, 1)
    graph = networkx.parse_graphml(embedded_api(EXPORT, format="GRAPHML")["export"], force_multigraph=True)
    assert dict(graph.nodes(data="name")) == {node.id: node.name for node in rows.nodes}
    assert sorted(graph.edges(data="weight")) == sorted((d.source, d.target, d.weight) for d in rows.dependencies)


def test_graphviz_draws_the_names_as_they_are(embedded_api):
    embedded_api.upsert(AWKWARD)
    drawing = pygraphviz.AGraph(string=embedded_api(EXPORT, format="DOT")["export"]).draw(format="svg", prog="dot")
    drawn = {text.text.replace("\xa0", " ").strip() for text in ElementTree.fromstring(drawing).iterfind(".//{*}text")}
    assert drawn == {line.strip() for name in AWKWARD for line in name.split("\n")}


def test_mermaid_labels_hold_no_syntax(embedded_api):
    embedded_api.upsert(AWKWARD)
    lines = embedded_api(EXPORT, format="MERMAID")["export"].splitlines()[1:]
    labels = [re.fullmatch(r'  n\d+\(\["((?:[\w ,-]|#\d+;)+)"\]\)', line)[1] for line in lines]
    assert [re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label) for label in labels] == sorted(AWKWARD)


def test_an_impact_holds_only_what_is_removed_or_affected(api):
    nodes = ["db", "web", "bot", "disk", {"id": "page", "kind": "FILE", "parent": "web"}]
    api.upsert(nodes, [("web", "db"), ("bot", "web", "OPTIONAL"), ("db", "disk")])
    exported = json.loads(api(EXPORT, format="JSON", targets=["db"])["export"])
    assert {node["id"]: (node["effect"], node["depth"]) for node in exported["nodes"]} == {
        "db": ("REMOVED", 0),
        "web": ("BREAKS", 1),
        "bot": ("MINOR", 2),
    }
    assert [(each["source"], each["target"]) for each in exported["dependencies"]] == [("bot", "web"), ("web", "db")]
    assert api.error(EXPORT, format="JSON", targets=["nothing"])["code"] == "NOT_FOUND"


def test_an_empty_workspace_exports_valid_files(embedded_api):
    assert json.loads(embedded_api(EXPORT, format="JSON")["export"])["nodes"] == []
    assert len(networkx.parse_graphml(embedded_api(EXPORT, format="GRAPHML")["export"])) == 0
    assert embedded_api(EXPORT, format="CSV")["export"] == "id,kind\r\n"
