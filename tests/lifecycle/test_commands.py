import json

import pytest
from typer.testing import CliRunner

from excise.app.cli.main import app
from support.retirement import PILOT, agent_repository, files_in, receiving, state_of


@pytest.fixture
def excise(embedded_environment, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)

    def run(*arguments, input="", status=0, **variables):
        result = CliRunner().invoke(app, list(map(str, arguments)), input, embedded_environment | variables)
        assert result.exit_code == status, (result.output, result.exception)
        run.errors = result.stderr
        return result.stdout

    return run


def test_a_deprecation_from_the_command_line(excise, embedded_api, tmp_path):
    pilot = agent_repository(embedded_api, tmp_path)
    before = files_in(tmp_path)
    assert "Dependencies" in excise("deprecate", "pilot", input="wrong\n", status=5)
    with receiving() as receiver:
        shown = excise("deprecate", "pilot", "--replacement", "clerk", input="pilot\n", EXCISE_NOTIFY=receiver.url)
    assert "Dependents: 2 now, 2 at the start" in shown
    assert "excise deprecation notice deprecation-" in shown
    assert [title for _, title, _ in receiver.got] == ["pilot is deprecated"]

    assert "+> **(DEPRECATED pilot" in excise("deprecation", "notice", "pilot", "--dry-run")
    excise("deprecation", "notice", "pilot", input="\n", status=5)
    assert files_in(tmp_path) == before
    excise("deprecation", "notice", "pilot", "--confirm", "pilot")
    assert "To update them" in excise("deprecation", "extend", "pilot", 3)
    assert "pilot: paused" in excise("deprecation", "pause", "pilot")
    excise("deprecation", "resume", "pilot")
    assert "Nobody has been told" in excise.errors
    assert excise("deprecation", "guide", "pilot").startswith("# Moving off pilot")
    assert "+Load and follow .claude/agents/clerk.md" in excise("deprecation", "migrate", "pilot", input="pilot\n")
    for phase in ("WARNING", "MIGRATION", "SOFT_REMOVAL"):
        assert json.loads(excise("deprecation", "advance", "pilot", "--json"))["phase"] == phase
    assert "soft removal" in excise("deprecation", "list")
    assert "pilot" in excise("schedule")
    excise("deprecation", "cancel", "pilot")
    assert (state_of(embedded_api, pilot), files_in(tmp_path)[PILOT]) == ("ACTIVE", before[PILOT])
    assert "pilot is no longer deprecated" in excise("outbox", "list")


def test_usage_and_a_phase_out_from_the_command_line(excise, embedded_api, tmp_path):
    embedded_api.upsert(["tax"])
    (tmp_path / "usage.jsonl").write_text('{"target": "tax", "feature": "vat", "count": 2}\n{"target": "stranger"}\n')
    excise("usage", "record", "usage.jsonl", status=3)
    (tmp_path / "empty.jsonl").touch()
    excise("usage", "record", "empty.jsonl", status=2)
    assert excise("usage", "feeds") == "Nothing has reported usage.\n"
    excise("usage", "heartbeat")
    assert excise("usage", "show", "tax") == "No usage data.\n"
    excise("usage", "record", "usage.jsonl", "--skip-unknown")
    assert "Uses in the last 30 days: 2, rising" in excise("usage", "show", "tax")
    assert "disable" in excise("phase-out", "plan", "tax")
    excise("phase-out", "start", "tax", "--confirm", "tax")
    excise("phase-out", "advance", "tax")
    assert "reduced" in excise("phase-out", "features", "tax")
    excise("phase-out", "advance", "tax", status=4)
    (feed,) = json.loads(excise("usage", "feeds", "--json"))
    excise("usage", "retire-feed", feed["name"])
    assert excise("usage", "feeds") == "Nothing has reported usage.\n"


def test_tick_from_cron_reaches_every_workspace(excise, embedded_api):
    for name in ("one", "two"):
        workspace = type(embedded_api)(embedded_api.service, name)
        workspace.upsert(["a"])
        excise("deprecate", "a", "--confirm", "a", "--days", 0, 0, 0, 0, "--workspace", name)
    printed = excise("tick", EXCISE_WORKSPACE="")
    assert [line[:14] for line in printed.splitlines() if "Removed" in line] == ["one: Removed a", "two: Removed a"]
    assert excise("tick", EXCISE_WORKSPACE="") == "Nothing is due.\n"
