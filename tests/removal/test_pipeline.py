"""The stages, and running, cancelling, resuming and retrying them."""

import json
import time

import pytest

from excise.graph.errors import ExciseError
from excise.graph.model import Change
from excise.removal.disk.changes import FileChange, read_entry
from excise.removal.edits.files import edit_file
from excise.removal.remove import apply_edits, remove
from excise.removal.request import Mode, RemovalRequest
from excise.removal.undo.recovery import drain
from support.removals import FORCE, NEEDS_PILOT, PILOT, README, agent, tree

CANCEL = "mutation ($id: ID!) { cancelRemoval(removalId: $id) { status } }"
RESUME = "mutation ($id: ID!) { resumeRemoval(removalId: $id) { id status } }"
ALL_OPTIONAL = '[[severity]]\nseverity = "OPTIONAL"\n'
GUARD = {"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"type": "command", "command": "sh tools/guard.sh"}]}]}}


def check(script, **more):
    return {"checks": [{"name": "tests", "command": ["sh", "-c", script], **more}]}


def statuses(removal):
    return {stage["name"]: stage["status"] for stage in removal["stages"]}


@pytest.fixture
def paused(project, tmp_path):
    """A project whose check waits until `go()`, and a function that starts a removal and waits for that check."""
    started, gate = tmp_path / "started", tmp_path / "gate"
    crew = project(**check(f"touch {started}; until [ -e {gate} ]; do sleep 0.02; done"))

    def start(*targets, **given):
        removal = crew.remove(*targets, wait=False, **given)
        while not started.exists():
            assert crew.removal(removal["id"])["status"] == "RUNNING"
            time.sleep(0.01)
        return removal["id"]

    def go():
        gate.touch()
        drain()

    yield crew, start, go
    go()


def test_each_stage_is_stored_and_low_risk_skips_the_review(project):
    crew = project(agent("spare"))
    removal = crew.remove("pilot")
    assert statuses(crew.removal(removal["id"])) == {
        **dict.fromkeys(("build", "inspect", "review", "backup", "apply", "reconcile", "verify"), "PASSED"),
        **dict.fromkeys(("fix", "hooks"), "SKIPPED"),
    }
    assert all(stage["evidence"] for stage in removal["stages"])
    assert removal["summary"].startswith("# Hard removal of pilot\n")
    assert statuses(crew.remove("spare"))["review"] == "SKIPPED"


def test_a_summary_shows_users_text_as_text(bare):
    bare.api.upsert(["a"])
    summary = bare.remove("a", reason="<b>x</b> [y](z)\n# Heading | cell")["summary"]
    assert not any(raw in summary for raw in ("<b>", "[y](z)", "\n# Heading"))


def test_a_check_that_the_change_breaks_stops_it_and_hides_secrets(project, monkeypatch):
    monkeypatch.setenv("EXCISE_TOKEN", "the-admin-secret")
    crew = project(**check(f"echo $EXCISE_TOKEN; echo password=hunter2; test -f {PILOT}"))
    error = crew.refused("pilot", **FORCE)
    removal = crew.removal(error["removalId"])
    assert (error["code"], removal["status"], statuses(removal)["inspect"]) == (
        "VERIFICATION_FAILED",
        "FAILED",
        "FAILED",
    )
    assert [(f["category"], f["severity"]) for f in removal["findings"]["nodes"]] == [("PERFORMANCE", "CRITICAL")]
    assert "hunter2" not in str((error, removal))
    assert "the-admin-secret" not in str((error, removal))
    assert crew.remove("cook")["status"] == "DONE"
    assert list((crew.options.home / "copies").iterdir()) == []


def test_a_check_that_already_failed_is_reported_and_one_that_cannot_start_stops_it(project):
    findings = project(**check("false")).remove("pilot")["findings"]["nodes"]
    assert [finding["severity"] for finding in findings] == ["MEDIUM"]
    missing = project(checks=[{"name": "tests", "command": ["no-such-program"]}])
    assert missing.refused("cook")["code"] == "VERIFICATION_FAILED"


def test_a_check_that_hangs_is_stopped(project):
    crew = project(**check(f"test -f {PILOT} || sleep 600"), check_seconds=0.5)
    assert "stopped after" in crew.refused("pilot")["message"]


def test_high_risk_runs_every_check(project):
    crew = project(NEEDS_PILOT, **check(f"test -f {PILOT} -a -f .claude/agents/cook.md", from_risk="HIGH"))
    assert crew.refused("pilot", **FORCE)["code"] == "VERIFICATION_FAILED"
    assert crew.remove("cook")["status"] == "DONE"


def test_a_check_cannot_reach_the_original_through_a_link(project):
    crew = project({"data/log.txt": "Kept.\n"}, **check("echo lost > absolute/log.txt && echo lost > around/log.txt"))
    (crew.root / "absolute").symlink_to(crew.root / "data")
    (crew.root / "around").symlink_to(f"../../{crew.root.parent.name}/crew/data")
    assert crew.remove("pilot")["findings"]["nodes"] == []
    assert crew.read("data/log.txt") == "Kept.\n"


def test_taking_out_a_guard_needs_force(project):
    crew = project(
        {
            ".claude/settings.json": json.dumps(GUARD, indent=2),
            "tools/guard.sh": "exit 2\n",
            "excise.toml": ALL_OPTIONAL,
        }
    )
    error = crew.refused("guard.sh")
    assert (error["code"], error["findings"][0].startswith("HIGH security")) == ("VERIFICATION_FAILED", True)
    assert crew.remove("guard.sh", **FORCE)["findings"]["nodes"][0]["category"] == "SECURITY"


def test_a_redirect_that_makes_a_cycle_is_reported(project):
    crew = project(agent("medic", "Load and follow @.claude/agents/pilot.md\n"))
    crew.write(
        agent("cook", "Load and follow @.claude/agents/medic.md\n")
        | {"excise.toml": '[[severity]]\nseverity = "IMPORTANT"\nsource = "cook.md"\n'}
    )
    (finding,) = crew.remove("pilot", replacement="cook")["findings"]["nodes"]
    assert (finding["severity"], "need each other" in finding["message"]) == ("MEDIUM", True)


def test_a_long_run_blocks_nothing_and_can_be_cancelled_and_resumed(paused):
    crew, start, go = paused
    before, id_ = crew.state(), start("pilot")
    running = crew.removal(id_)
    assert (statuses(running)["inspect"], 0 < running["progress"] < 1) == ("RUNNING", True)
    assert crew.blockers("cook") == []
    assert crew.api.error(RESUME, id=id_)["code"] == "CONFLICT"
    crew.api(CANCEL, id=id_)
    drain()
    assert (crew.removal(id_)["status"], crew.state()) == ("CANCELLED", before)
    go()
    assert crew.api(RESUME, id=id_)["resumeRemoval"] == {"id": id_, "status": "DONE"}
    assert crew.api.error(CANCEL, id=id_)["code"] == crew.api.error(RESUME, id=id_)["code"] == "CONFLICT"


@pytest.mark.parametrize(("is_pinned", "status"), [(True, "FAILED"), (False, "DONE")])
def test_a_file_edited_during_the_run_is_never_overwritten(paused, is_pinned, status):
    crew, start, go = paused
    id_ = start("pilot", planId=crew.plan("pilot")["id"] if is_pinned else None)
    crew.write({"README.md": README + "More.\n"})
    go()
    removal = crew.removal(id_)
    assert (removal["status"], removal["error"] and removal["error"]["code"]) == (
        status,
        "STALE_PLAN" if is_pinned else None,
    )
    assert (crew.read("README.md").endswith("More.\n"), "pilot" in crew.read("README.md")) == (True, is_pinned)


def test_a_referrer_that_appears_during_the_run_blocks_it(paused):
    crew, start, go = paused
    id_ = start("pilot")
    crew.write(NEEDS_PILOT)
    go()
    assert (crew.removal(id_)["error"]["code"], (crew.root / PILOT).exists()) == ("BLOCKED", True)


def test_a_dependent_added_just_before_the_commit_rolls_the_files_back(crew, settings, open_api):
    other, before = open_api(settings), tree(crew.root)

    def meanwhile(_removal):
        assert not (crew.root / PILOT).exists()
        other.upsert(["billing"], [("billing", f"crew:{PILOT}")])
        return Change()

    with pytest.raises(ExciseError) as raised:
        remove(
            crew.workspace,
            crew.options,
            RemovalRequest(("pilot",), Mode.HARD),
            crew.api.caller,
            ["pilot"],
            also=meanwhile,
        )
    assert (raised.value.code, tree(crew.root), crew.state_of("pilot")) == ("BLOCKED", before, "ACTIVE")


def test_a_retry_with_the_same_key_acts_once(crew):
    first = crew.remove("pilot", key="once")
    revision = crew.workspace.revision()
    assert (crew.remove("pilot", key="once"), crew.workspace.revision()) == (first, revision)
    assert crew.refused("cook", key="once")["code"] == "CONFLICT"
    crew.restore(first)
    assert (crew.remove("pilot", key="once")["status"], crew.state_of("pilot")) == ("RESTORED", "ACTIVE")


def test_a_migration_redirects_and_removes_nothing(project):
    crew = project(NEEDS_PILOT)
    crew.api.upsert(["billing"], [("billing", "pilot")])
    before = crew.state()
    request = RemovalRequest(("pilot",), Mode.HARD, "cook", migrate=True)
    migration = remove(crew.workspace, crew.options, request, crew.api.caller, ["pilot"])
    assert ("cook.md" in crew.read(".claude/commands/fly.md"), crew.state_of("pilot")) == (True, "ACTIVE")
    assert crew.plan("pilot", replacement="cook")["blockers"][0]["message"].startswith(
        "1 dependent would break: billing"
    )
    crew.restore({"id": migration.id})
    assert crew.state() == before


def test_previewed_edits_are_applied_exactly_and_can_be_undone(project):
    crew = project()
    before, entry = crew.state(), read_entry(crew.root, PILOT)
    changes = [FileChange("crew", PILOT, entry, entry.edited(entry.data + b"Notice.\n"))]
    edit = apply_edits(crew.workspace, crew.options, changes, crew.api.caller, kind="notice")
    assert crew.read(PILOT).endswith("Notice.\n")
    crew.restore({"id": edit.id})
    assert crew.state() == before
    crew.write(agent("pilot", "Edited.\n"))
    with pytest.raises(ExciseError) as raised:
        apply_edits(crew.workspace, crew.options, changes, crew.api.caller, kind="notice")
    assert (raised.value.code, crew.read(PILOT).endswith("Edited.\n")) == ("STALE_PLAN", True)


@pytest.fixture
def faulty_editor(monkeypatch):
    """Spoils what the editor writes, so that the later stages have something to catch."""

    def spoil(old, new):
        def edit(*given):
            edited = edit_file(*given)
            return edited._replace(data=edited.data.replace(old, new)) if edited.data != given[1] else edited

        monkeypatch.setattr("excise.removal.planning.files.edit_file", edit)

    return spoil


def test_an_edit_that_does_not_parse_is_left_to_a_person_and_the_rest_goes_on(project, faulty_editor):
    team = f"agents:\n  - {PILOT}\n  - other\n"
    crew = project({"team.yaml": team})
    faulty_editor(b"- other", b"- [other")
    removal = crew.remove("pilot", **FORCE)
    assert (statuses(removal)["fix"], crew.read("team.yaml"), "pilot" in crew.read("README.md")) == (
        "PASSED",
        team,
        False,
    )
    assert [item["path"] for item in removal["manual"]["nodes"]] == ["team.yaml"]


def test_a_fix_that_was_not_previewed_is_offered_and_not_applied(project, faulty_editor):
    crew = project({"team.yaml": f"agents:\n  - {PILOT}\n  - other\n", "excise.toml": ALL_OPTIONAL})
    faulty_editor(b"- other", b"- [other")
    error = crew.refused("pilot", planId=crew.plan("pilot")["id"])
    assert (error["code"], [override["action"] for override in error["overrides"]]) == ("STALE_PLAN", ["MANUAL"])
    assert crew.remove("pilot", planId=error["planId"], overrides=error["overrides"])["status"] == "DONE"


def test_a_redirect_that_leads_nowhere_is_not_counted_as_one(project, faulty_editor):
    crew = project(NEEDS_PILOT | {"docs/old.md": "Load and follow @.claude/agents/long-gone.md\n"})
    faulty_editor(b"@.claude/agents/cook.md", b"@.claude/agents/chef.md")
    assert crew.refused("pilot", replacement="cook")["blockers"][0]["code"] == "DEPENDENT_BREAKS"
    removal = crew.remove("pilot", replacement="cook", **FORCE)
    assert ("unavailable" in crew.read(".claude/commands/fly.md"), removal["findings"]["nodes"]) == (True, [])
