"""The command line end to end, also as it is once installed."""

import json
import shutil
import sqlite3
import subprocess
import zipfile
from pathlib import Path

import pytest

from excise.app.local_neo4j import free_port
from excise.graph.changes.dump import dump_workspace, load_workspace
from excise.graph.errors import ExciseError
from excise.graph.stores.port import EventFilter
from excise.scan.sync import bind_repository
from support.processes import run_excise, serving, unavailable

ROOT = Path(__file__).parents[2]
REMOVE = 'mutation { remove(input: {targets: ["translator"], mode: HARD}, confirm: ["translator"]) { id } }'


@pytest.fixture
def repository(tmp_path):
    return Path(shutil.copytree(ROOT / "examples/agents", tmp_path / "agents"))


def tree(root):
    return {path: (path.read_bytes(), path.stat().st_mode) for path in root.rglob("*") if path.is_file()}


def test_ask_remove_restart_and_restore(environment, repository, tmp_path):
    (repository / "README.md").chmod(0o640)
    before = tree(repository)
    with serving(environment, tmp_path, repository) as server:

        def excise(*arguments):
            done = run_excise(environment, *arguments, "--json", "--server", server.url)
            return done.returncode, json.loads(done.stdout)

        code, answer = excise("impact", "translatr")
        assert (code, answer["errors"][0]["extensions"]["suggestions"][0]) == (3, "translator")
        assert excise("remove", "translator", "--hard", "--confirm", "Translator")[0] == 5
        assert excise("remove", "refund-checker", "--hard", "--confirm", "refund-checker")[0] == 4
        assert tree(repository) == before
        removal = server(REMOVE)["remove"]["id"]
    assert b"translator" not in (repository / "README.md").read_bytes()
    assert run_excise(environment, "restore", removal, cwd=repository).returncode == 0
    assert tree(repository) == before


def test_doctor_names_what_is_wrong(embedded_environment, repository):
    def problems(environment):
        done = run_excise(environment, "doctor", "--json", cwd=repository)
        return done.returncode, {check["name"] for check in json.loads(done.stdout) if check["problems"]}

    run_excise(embedded_environment, "query", REMOVE, cwd=repository)
    assert problems(embedded_environment) == (0, set())
    (repository / "new.md").write_text("New.\n")
    (backup,) = Path(embedded_environment["EXCISE_HOME"]).rglob("*.tar.gz")
    backup.write_bytes(backup.read_bytes()[:-40])
    misspelt = embedded_environment | {"EXCISE_GRACE_DAY": "1"}
    assert problems(misspelt) == (1, {"settings", "graph against disk", "backups"})


def test_a_dump_moves_everything_between_stores(settings, embedded_settings, open_api, repository, tmp_path):
    def everything(workspace):
        store, name = workspace.store, workspace.name
        rows = [sorted(table, key=lambda row: row.key) for table in store.rows(name).tables()]
        values = [value[:2] for collection in store.collections(name) for value in store.values(name, collection)]
        return rows, store.events(name, EventFilter()), store.images(name, 0, 99), values, store.usage(name)

    name, file, before = embedded_settings["workspace"], tmp_path / "dump.jsonl.gz", tree(repository)
    source, target = open_api(embedded_settings, workspace=f"{name}-source"), open_api(settings)
    bind_repository(source.workspace, repository, "test")
    removal = source(REMOVE)["remove"]["id"]
    source('mutation { recordUsage(events: [{target: "dispatcher", count: 3}]) { revision } }')
    dump_workspace(source.workspace, file)
    (cut := tmp_path / "cut.gz").write_bytes(file.read_bytes()[:-30])
    with pytest.raises(ExciseError, match="not a whole"):
        load_workspace(target.workspace, cut)
    load_workspace(target.workspace, file)
    assert everything(target.workspace) == everything(source.workspace)
    assert file.stat().st_mode & 0o077 == 0
    with pytest.raises(ExciseError, match="not empty"):
        load_workspace(target.workspace, file)
    target("mutation ($id: ID!) { restore(removalId: $id) { status } }", id=removal)
    assert tree(repository) == before


def test_a_store_that_cannot_be_used_is_an_error(embedded_environment):
    unreachable = run_excise(embedded_environment | {"EXCISE_NEO4J_URI": f"bolt://127.0.0.1:{free_port()}"}, "log")
    assert (unreachable.returncode, "Neo4j is not available" in unreachable.stderr) == (9, True)
    store = Path(embedded_environment["EXCISE_HOME"]) / "excise.sqlite"
    assert not store.exists()
    sqlite3.connect(store).execute("PRAGMA user_version = 99").connection.close()
    assert "format version 99" in run_excise(embedded_environment, "log").stderr


def test_the_wheel_holds_every_source_file_and_runs(embedded_environment, repository, tmp_path):
    if shutil.which("uv") is None:
        unavailable("uv is not on PATH")
    packages = ["app", "dashboard", "findings", "graph", "lifecycle", "removal", "resolvers", "scan", "schema"]
    source = tmp_path / "source"
    for package in packages:
        shutil.copytree(ROOT / package, source / package, ignore=shutil.ignore_patterns("__pycache__"))
    expected = {f"excise/{path.relative_to(source)}" for path in source.rglob("*") if path.is_file()}
    for name in ("pyproject.toml", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    subprocess.run(["uv", "build", "--quiet", "--wheel", source], check=True)
    with zipfile.ZipFile(next((source / "dist").glob("*.whl"))) as wheel:
        assert {name for name in wheel.namelist() if name.startswith("excise/")} == expected
        wheel.extractall(tmp_path / "installed")
    done = run_excise(
        embedded_environment | {"PYTHONPATH": str(tmp_path / "installed")}, "impact", "translator", cwd=repository
    )
    assert "Risk: HIGH" in done.stdout
