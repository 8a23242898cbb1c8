"""Saves sample data in the current format. Run it once for each new format version, and never again for that one.

uv run excise neo4j -- python tests/formats/make.py EMPTY_FOLDER
"""

import gzip
import json
import shutil
import sqlite3
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from excise.app.service import Service
from excise.app.settings import Settings
from excise.graph.changes.dump import dump_workspace
from excise.graph.stores.port import FORMAT_VERSION
from excise.scan.sync import bind_repository
from support.api import Api, Clock

FILES = {
    ".claude/agents/pilot.md": "---\nname: pilot\n---\nFly.\n",
    ".claude/agents/cook.md": "---\nname: cook\n---\nCook.\n",
    ".claude/commands/dine.md": 'Call Task(subagent_type="cook").\n',
    "README.md": "# Crew\r\n\r\n- [pilot](.claude/agents/pilot.md)\r\n- [cook](.claude/agents/cook.md)\r\n",
}
STEPS = [
    "scan { revision }",
    """upsert(
      nodes: [{id: "galley", kind: CAPSULE, core: true, facts: {revenue: 5}}, {id: "tray", kind: FILE}]
      dependencies: [{source: "galley", target: "dine", strength: IMPORTANT, facts: {frequency: 2}}]
    ) { revision }""",
    'recordUsage(events: [{target: "cook", user: "night-shift", count: 7}]) { revision }',
    'createCheckpoint(name: "before") { name }',
    'deprecate(ref: "cook", confirm: "cook") { id }',
    'remove(input: {targets: ["tray"]}, confirm: ["tray"]) { id }',
    'remove(input: {targets: ["pilot"], mode: HARD, reason: "Grounded."}, confirm: ["pilot"]) { id }',
]
EVERYTHING = """MATCH (n) WHERE n.workspace = 'saved' OR n:ExciseFormat
RETURN collect([elementId(n), labels(n), properties(n), [(n)-[r]->(m) | [type(r), elementId(m), properties(r)]]])"""


def filled(scratch, **settings):
    shutil.rmtree(scratch, ignore_errors=True)
    for path, text in FILES.items():
        (scratch / "crew" / path).parent.mkdir(parents=True, exist_ok=True)
        (scratch / "crew" / path).write_bytes(text.encode())
    api = Api(Service(Settings(home=scratch / "home", **settings), Clock()), "saved")
    bind_repository(api.workspace, scratch / "crew", "admin")
    for step in STEPS:
        api(f"mutation {{ {step} }}")
    return api


def main(scratch):
    scratch.mkdir()
    out = Path(__file__).parent / "fixtures" / str(FORMAT_VERSION)
    out.mkdir(parents=True)
    store = filled(scratch).service.store
    graph = json.dumps(store._connection.run(EVERYTHING)[0], default=lambda raw: {"hex": raw.hex()})
    (out / "neo4j.json.gz").write_bytes(gzip.compress(graph.encode()))
    store.drop_workspace("saved")
    api = filled(scratch, neo4j_uri=None)
    dump_workspace(api.workspace, out / "dump.jsonl.gz")
    sqlite3.connect(scratch / "home/excise.sqlite").execute("VACUUM INTO ?", [str(out / "excise.sqlite")])
    shutil.copy(next(scratch.rglob("*pilot*.tar.gz")), out / "backup.tar.gz")
    shutil.copytree(scratch / "crew", out / "crew")
    shutil.rmtree(scratch)


main(Path(sys.argv[1]).absolute())
