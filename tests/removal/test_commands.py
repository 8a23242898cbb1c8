"""The commands, as a person and a script use them."""

import json
import shutil

import pytest
from typer.testing import CliRunner

from excise.app.cli.main import app
from support.processes import run_excise, serving
from support.removals import CREW, NEEDS_PILOT, PILOT, git, tree, write


@pytest.fixture
def root(tmp_path):
    write(tmp_path / "crew", CREW | NEEDS_PILOT)
    return tmp_path / "crew"


@pytest.fixture
def excise(root, tmp_path, monkeypatch):
    monkeypatch.setenv("EXCISE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(root)

    def run(line, code=0, typed=""):
        done = CliRunner().invoke(app, line.split(), input=typed, catch_exceptions=False)
        assert done.exit_code == code, done.output
        return done.stdout if "--json" in line or "--patch" in line else done.output

    return run


def test_it_shows_the_plan_asks_for_the_name_and_restores(excise, root):
    before = tree(root)
    assert "would break" in excise("remove pilot --hard", 4)
    asked = excise("remove cook --hard", 5, "no\n")
    assert all(part in asked for part in ("Risk: MEDIUM", "Alternatives", "-- [cook]", "Type cook to confirm"))
    assert ".claude/commands/fly.md:1" in excise("remove pilot", 5)
    excise("remove pilot --hard --dry-run --override critical=manual", 4)
    git(root, "apply", "--check", input=excise("remove cook --hard --patch").encode())
    assert tree(root) == before
    assert "To undo it: excise restore" in excise("remove cook --hard", typed="cook\n")
    assert "hard  done" in excise("removals")
    assert "Restored cook" in excise("restore cook")
    assert tree(root) == before


def test_a_script_removes_and_restores_from_the_file_in_a_renamed_checkout(excise, root, tmp_path, monkeypatch):
    before = tree(root)
    removal = json.loads(excise("remove pilot --hard --replacement medic --confirm pilot --json"))
    assert excise(f"removals {removal['id']}").startswith("# Hard removal of pilot")
    moved = shutil.move(root, tmp_path / "renamed")
    monkeypatch.setenv("EXCISE_HOME", str(tmp_path / "other-home"))
    monkeypatch.chdir(tmp_path)
    assert "--root" in excise(f"restore {removal['backupPath']}", 2)
    excise(f"restore {removal['backupPath']} --root renamed")
    assert tree(moved) == before


def test_checkpoint_and_revert(excise, root):
    before = tree(root)
    assert "start  revision" in excise("checkpoint start")
    assert "falls due" in excise("remove cook --quarantine --confirm cook")
    excise("revert start", 5, "\n")
    excise("revert start --confirm start")
    assert (tree(root), excise("recover")) == (before, "Nothing is half done.\n")


def test_through_a_server(root, tmp_path, embedded_environment):
    with serving(embedded_environment, tmp_path, root) as server:
        done = run_excise(
            embedded_environment,
            "remove",
            "pilot",
            "--hard",
            "--replacement",
            "cook",
            "--server",
            server.url,
            input="pilot\n",
        )
    assert (done.returncode, "Removed pilot." in done.stdout, (root / PILOT).exists()) == (0, True, False), done.stderr
