"""What each format version saved still opens whole."""

import gzip
import json
import shutil
from pathlib import Path

import neo4j as driver_package
import pytest

from excise.graph.changes.dump import load_workspace
from excise.graph.stores.port import FORMAT_VERSION
from support.processes import run_excise

pytestmark = pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
FIXTURES = Path(__file__).parent / "fixtures"

EVERYTHING = """{
  galley: node(ref: "galley") { core facts { revenue } dependencies { nodes { strength facts { frequency } } } }
  cook: node(ref: "cook") { state usage { recentUses } deprecation { phase } }
  tray: node(ref: "tray") { state }
  impact(targets: ["cook"]) { counts { breaks degrades minor } references { nodes { path line } } }
  removals { nodes { id mode status } }
  checkpoints { nodes { name } }
  history(kind: "hard-removal") { nodes { reason } }
}"""


def assert_whole(api):
    found = api(EVERYTHING)
    removals = {removal.pop("mode"): removal for removal in found.pop("removals")["nodes"]}
    assert {mode: removal["status"] for mode, removal in removals.items()} == {"SOFT": "DONE", "HARD": "DONE"}
    assert found == {
        "galley": {
            "core": True,
            "facts": {"revenue": 5},
            "dependencies": {"nodes": [{"strength": "IMPORTANT", "facts": {"frequency": 2}}]},
        },
        "cook": {"state": "DEPRECATED", "usage": {"recentUses": 7}, "deprecation": {"phase": "ANNOUNCEMENT"}},
        "tray": {"state": "SOFT_REMOVED"},
        "impact": {
            "counts": {"breaks": 1, "degrades": 1, "minor": 1},
            "references": {
                "nodes": [{"path": ".claude/commands/dine.md", "line": 1}, {"path": "README.md", "line": 3}]
            },
        },
        "checkpoints": {"nodes": [{"name": "before"}]},
        "history": {"nodes": [{"reason": "Grounded."}]},
    }
    revision = api.workspace.revision()
    assert all(api.workspace.store.images(api.workspace.name, 0, revision)[n] for n in range(1, revision + 1))
    assert api.upsert(["later"]) == revision + 1


def test_the_embedded_store(version, embedded_settings, open_api):
    embedded_settings["home"].mkdir()
    shutil.copy(FIXTURES / str(version) / "excise.sqlite", embedded_settings["home"])
    assert_whole(open_api(embedded_settings, workspace="saved"))


@pytest.mark.parametrize("settings", ["neo4j"], indirect=True)
def test_the_graph_in_neo4j(version, api, neo4j):
    def revived(plain):
        plain = plain | {"workspace": api.workspace.name} if "workspace" in plain else plain
        return bytes.fromhex(plain["hex"]) if "hex" in plain else plain

    saved = json.loads(gzip.decompress((FIXTURES / str(version) / "neo4j.json.gz").read_bytes()), object_hook=revived)
    create = """UNWIND $saved AS row WITH row WHERE row[2].workspace IS NOT NULL
        CREATE (n:$(row[1])) SET n = row[2]
        WITH collect([row, n]) AS made
        UNWIND made AS pair UNWIND pair[0][3] AS link
        WITH pair[1] AS a, link, [other IN made WHERE other[0][0] = link[1]][0][1] AS b
        CREATE (a)-[r:$(link[0])]->(b) SET r = link[2]"""
    with driver_package.GraphDatabase.driver(neo4j.uri, auth=(neo4j.user, neo4j.password)) as driver:
        driver.execute_query(create, saved=saved)
    assert_whole(api)


def test_the_dump(version, api):
    load_workspace(api.workspace, FIXTURES / str(version) / "dump.jsonl.gz")
    assert_whole(api)


def test_the_backup_on_an_empty_store(version, embedded_environment, tmp_path):
    root = Path(shutil.copytree(FIXTURES / str(version) / "crew", tmp_path / "crew"))
    done = run_excise(embedded_environment, "restore", FIXTURES / str(version) / "backup.tar.gz", cwd=root)
    assert done.returncode == 0, done.stderr
    assert (root / ".claude/agents/pilot.md").read_bytes() == b"---\nname: pilot\n---\nFly.\n"
    assert b"\r\n- [pilot](.claude/agents/pilot.md)\r\n" in (root / "README.md").read_bytes()
