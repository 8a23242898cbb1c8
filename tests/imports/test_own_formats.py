import gzip
import json

import pytest

from excise.graph.errors import ExciseError
from excise.graph.model import Change, Node, NodeKind, Rows
from support.processes import run_excise

NODES = "id,kind,name\nweb,CAPSULE,Shop front\ndb,RESOURCE,\n"
EDGES = "source,target,type,strength,weight\nweb,db,DATA,IMPORTANT,0.5\n"
EDGE = ("web", "db", "DATA", "IMPORTANT", 0.5)


def test_several_files_in_any_order_make_one_commit(api, load, graph):
    imported = load(api, {"edges.csv.gz": gzip.compress(EDGES.encode()), "nodes.csv": NODES})
    nodes, dependencies = graph(api)
    assert (imported.revision, imported.nodes, imported.dependencies) == (1, 2, 1)
    assert {id: node.name for id, node in nodes.items()} == {"web": "Shop front", "db": "db"}
    assert dependencies == {EDGE}
    assert not load(api, {"edges.csv": EDGES, "nodes.csv": NODES}).changed
    assert api.workspace.revision() == 1


@pytest.mark.parametrize(
    "edges",
    [
        "\ufeffSource;Target;Type;Strength;Weight\r\nweb;db;data;Important;0,5\r\n",
        "Who needs what, 2030\n\nSOURCE, TARGET, TYPE, STRENGTH, WEIGHT,,\n,,,,,,\n web , db ,DATA,IMPORTANT,50%,,\n\n",
        "sep=\t\nweight\ttarget\tsource\ttype\tstrength\tnote\r.5\tdb\tweb\tDATA\tIMPORTANT\r",
        '"source","target","type","strength","weight"\n"web","db","DATA","IMPORTANT","5E-1"',
    ],
)
def test_a_csv_as_spreadsheets_save_it_reads_like_a_clean_one(embedded_api, load, graph, edges):
    load(embedded_api, {"nodes.csv": NODES, "edges.csv": edges})
    assert graph(embedded_api)[1] == {EDGE}


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("bad.csv", "source,target\nweb,db\n\nweb,cache\n", "bad.csv, row 4: no node has the id 'cache'"),
        ("bad.csv", "source,target,weight\nweb,db,1.5\n", "bad.csv, row 2: weight must be above 0 and at most 1"),
        ("bad.csv", "source,target,weight\nweb,db,nan\n", "row 2: weight must be a number"),
        ("bad.csv", "source,target,type\nweb,db,CONTAINS\n", "row 2: type must be one of DIRECT"),
        ("bad.csv", "source,target,strenght\nweb,db,OPTIONAL\n", "row 1: there is no field 'strenght'"),
        ("bad.csv", "source,target\nweb,\n", "row 2: target is missing"),
        ("bad.csv", "id,kind,name\na,FILE,one, two\n", "row 2: it has more cells than the header"),
        ("bad.csv", 'id,kind,name\na,FILE,"open\nb,FILE,x\n', "row 2: this is not valid CSV"),
        ("bad.csv", "id,kind\nweb,AGENT\n", "nodes.csv, row 2"),
        ("bad.csv", "id,kind,parent\na,FILE,b\nb,FILE,a\n", "bad.csv, row 2: 'a' would contain itself"),
        ("bad.csv", 'id,kind,revenue\na,FILE,"1,250"\n', "row 2: revenue '1,250' is ambiguous"),
        ("bad.csv", "id,kind,revenue\na,FILE,-4\n", "row 2: revenue: Input should be greater"),
        ("bad.csv", "source,target,last_access\nweb,db,01/02/2030\n", "ambiguous: write 2030-01-02 or 2030-02-01"),
        ("bad.csv", "id,kind,name\na,FILE,café\n".encode("cp1252"), "bad.csv: it is not UTF-8"),
        ("bad.csv", "", "found no header row"),
        ("bad.csv", "x" * 1_100_000, "a line is longer than"),
        ("bad.csv.gz", gzip.compress(NODES.encode())[:-12], "bad.csv.gz: it cannot be read"),
        ("bad.json", '{"nodes": [{"id": "a", "kind": "FILE"}, {"id": ["b"]}]}', "item 2 of nodes: id must be text"),
        ("bad.json", '{"nodes": [], "edges": []}', "the list 'edges' is unknown"),
        ("bad.json", '{"nodes":\n[}', "bad.json, line 2: this is not valid JSON"),
        ("bad.yaml", "nodes:\n- {id: a, kind: FILE, id: b}", "line 2 is not valid YAML ('id' is there twice)"),
        ("bad.yaml", "[\n" * 150, "nested more than 100 deep"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_bad_row_names_its_place_and_changes_nothing(embedded_api, load, name, content, message):
    with pytest.raises(ExciseError) as refusal:
        load(embedded_api, {"nodes.csv": NODES, name: content})
    assert message in refusal.value.message
    assert embedded_api.workspace.revision() == 0


def test_supplied_facts_are_the_same_in_every_format(embedded_api, load):
    node = {"id": "007", "kind": "capsule", "revenue": 1200.5, "compliance": ["GDPR", "no"], "processes": ["Pay"]}
    edge = {"source": "007", "target": "007", "frequency": 9, "lastAccess": "2030-01-02", "created": "2020-05-06"}
    edge |= {"accessPattern": ["read"], "alternatives": ["b"], "migrationComplexity": "high"}
    files = {
        "a.json": json.dumps({"nodes": [node], "dependencies": [edge]}),
        "a.yml": "nodes: [{id: 007, kind: capsule, revenue: 1200.5, compliance: [GDPR, no], processes: [Pay]}]\n"
        f"dependencies: [{json.dumps(edge)}]",
        "a.csv": "id;kind;revenue;compliance;processes;source;target;frequency;last access;created;access pattern;"
        "alternatives;migration complexity\n"
        "007;capsule;1.200,50;GDPR|no;Pay\n;;;;;007;007;9;2030/01/02;06.05.2020;read;b;high",
    }
    for name, content in files.items():
        load(embedded_api, {name: content}, replace=True)
        rows = embedded_api.workspace.store.rows(embedded_api.workspace.name)
        assert [(n.id, n.facts) for n in rows.nodes] == [
            (
                "007",
                {
                    "revenue": 1200.5,
                    "compliance": ["GDPR", "no"],
                    "processes": [{"name": "Pay", "criticality": "IMPORTANT"}],
                },
            )
        ]
        assert rows.dependencies[0].created.startswith("2020-05-06")
        assert rows.dependencies[0].facts == {
            "frequency": 9,
            "last_access": "2030-01-02T00:00:00Z",
            "access_pattern": ["read"],
            "alternatives": ["b"],
            "migration_complexity": "HIGH",
        }
    assert embedded_api.workspace.revision() == 1


def test_only_replace_drops_and_only_its_own_rows(api, load, graph):
    load(api, {"a.csv": "id,kind,core\nweb,CAPSULE,\ndb,RESOURCE,\nold,FILE,\nvault,FILE,yes\n", "b.csv": EDGES})
    load(api, {"c.csv": "id,kind,source,target\nbot,AGENT\n,,bot,db\n"}, source="other")
    load(api, {"a.csv": "id,kind\nweb,CAPSULE\n"})
    assert len(graph(api)[0]) == 5
    load(api, {"a.csv": "id,kind\nweb,CAPSULE\n"}, replace=True)
    nodes, dependencies = graph(api)
    assert nodes.keys() == {"web", "db", "vault", "bot"}
    assert dependencies == {("bot", "db", "DIRECT", "CRITICAL", 1.0)}


def test_files_of_one_name_in_two_folders_are_two_sources(embedded_api, load, graph):
    load(embedded_api, {"one/nodes.csv": "id,kind\na,FILE\n"}, source=None, replace=True)
    load(embedded_api, {"two/nodes.csv": "id,kind\nb,FILE\n"}, source=None, replace=True)
    load(embedded_api, {"one/nodes.csv": "id,kind\nc,FILE\n"}, source=None, replace=True)
    assert graph(embedded_api)[0].keys() == {"b", "c"}


def test_parallel_rows_keep_the_strongest_in_each_direction(embedded_api, load, graph):
    edges = "source,target,strength,bidirectional\nweb,db,OPTIONAL,true\nweb,db,CRITICAL,\nweb,db,IMPORTANT,\n"
    load(embedded_api, {"nodes.csv": NODES, "edges.csv": edges})
    assert graph(embedded_api)[1] == {
        ("web", "db", "DIRECT", "CRITICAL", 1.0),
        ("db", "web", "DIRECT", "OPTIONAL", 0.25),
    }


@pytest.mark.parametrize("replace", [False, True])
def test_no_row_can_claim_a_file_or_adopt_a_scanned_one(embedded_api, load, graph, replace):
    scanned = Node("app:main.py", NodeKind.FILE, "main.py", "repository:app", repository="app", path="main.py")
    embedded_api.workspace.commit(Change(Rows([scanned])), 0, kind="scan", actor="tests")
    claim = {"repository": "app", "path": "other.py", "folder": "", "lines": [1, 9], "origin": "repository:app"}
    rows = [
        {"id": "app:other.py", "kind": "FILE", **claim},
        {"id": scanned.id, "kind": "FILE", "parent": "app:other.py", **claim},
    ]
    load(embedded_api, {"a.json": json.dumps({"nodes": rows})}, replace=replace)
    nodes, _ = graph(embedded_api)
    assert nodes["app:other.py"]._replace(created=None) == Node(
        "app:other.py", NodeKind.FILE, "app:other.py", "import:catalogue"
    )
    assert (nodes[scanned.id].parent, nodes[scanned.id].path, nodes[scanned.id].folder) == (None, "main.py", None)


def test_the_commands_import_and_export(embedded_environment, tmp_path):
    (tmp_path / "nodes.csv").write_text(NODES)
    (tmp_path / "edges.csv").write_text("source,target,remark\nweb,db,hello\n")
    done = run_excise(embedded_environment, "import", "nodes.csv", "edges.csv", "--json", cwd=tmp_path)
    assert json.loads(done.stdout)["listed"] == {"nodes": 2, "dependencies": 1}
    assert "remark" in done.stderr
    assert run_excise(embedded_environment, "export", "db", "-o", "impact.mmd", cwd=tmp_path).returncode == 0
    assert 'n1[["Shop front"]]:::breaks' in (tmp_path / "impact.mmd").read_text()
