"""Soft removal, quarantine, hooks, and what outlasts a removal."""

import json
import sys
from pathlib import Path

from excise.removal.records import due_soft_removals
from excise.removal.undo.retention import expire_backups, verify_backups
from support.api import UPSERT
from support.removals import FORCE, NEEDS_PILOT, PILOT, README, agent, tree

OPEN = "{ manualItems { nodes { id kind path line } } }"


def recording(file, status=0):
    return [
        sys.executable,
        "-S",
        "-c",
        f"import sys; print(sys.stdin.read(), file=open({str(file)!r}, 'a')); sys.exit({status})",
    ]


def calls(file):
    return [
        (call["hook"], [node["id"] for node in call["nodes"]])
        for call in map(json.loads, file.read_text().splitlines())
    ]


def test_a_soft_removal_marks_and_touches_no_file(crew, clock):
    crew.api.upsert(["other"])
    before = crew.state()
    removal = crew.remove("pilot", mode="SOFT")
    assert (tree(crew.root), removal["dueAt"][:10]) == (before[0], "2030-01-31")
    crew.write(agent("pilot", "Edited.\n"))
    crew.scan()
    node = crew.api('{ node(ref: "pilot") { state dependents { nodes { orphaned } } } }')["node"]
    assert node == {"state": "SOFT_REMOVED", "dependents": {"nodes": [{"orphaned": True}]}}
    assert crew.api.error(UPSERT, dependencies=[{"source": "other", "target": "pilot"}])["code"] == "BLOCKED"
    assert crew.remove("pilot", mode="SOFT")["id"] == removal["id"]
    assert due_soft_removals(crew.workspace) == []
    clock.advance(days=30)
    assert [soft.id for soft in due_soft_removals(crew.workspace)] == [removal["id"]]
    assert crew.restore(removal)["dueAt"] is None
    assert (crew.state_of("pilot"), due_soft_removals(crew.workspace)) == ("ACTIVE", [])


def test_restoring_either_removal_undoes_both(project, clock):
    crew = project()
    before = crew.state()
    for chosen in range(2):
        both = crew.remove("pilot", mode="SOFT"), crew.remove("pilot")
        clock.advance(days=31)
        assert due_soft_removals(crew.workspace) == []
        crew.restore(both[chosen])
        assert (crew.state(), due_soft_removals(crew.workspace)) == (before, [])
        assert [crew.removal(removal["id"])["status"] for removal in both] == ["RESTORED"] * 2


def test_a_soft_removal_follows_its_file_when_that_moves(project):
    crew = project()
    removal = crew.remove("pilot", mode="SOFT")
    (crew.root / ".claude/agents/air").mkdir()
    (crew.root / PILOT).rename(crew.root / ".claude/agents/air/pilot.md")
    crew.scan()
    assert crew.state_of("pilot") == "SOFT_REMOVED"
    crew.restore(removal)
    assert crew.state_of("pilot") == "ACTIVE"


def test_a_quarantine_takes_the_files_and_gives_them_back(crew):
    before = crew.state()
    removal = crew.remove("pilot", mode="SOFT", quarantine=True)
    crew.scan()
    assert ((crew.root / PILOT).exists(), crew.read("README.md"), crew.state_of("pilot")) == (
        False,
        README,
        "SOFT_REMOVED",
    )
    crew.restore(removal)
    assert crew.state() == before


def test_a_hard_removal_after_a_quarantine_still_cleans_and_backs_up(project):
    crew = project(NEEDS_PILOT)
    before, direct = crew.state(), crew.plan("pilot")
    soft = crew.remove("pilot", mode="SOFT", quarantine=True, **FORCE)
    plan = crew.plan("pilot")
    assert (plan["cleanups"], plan["blockers"]) == (direct["cleanups"], direct["blockers"])
    hard = crew.remove("pilot", **FORCE)
    assert "pilot" not in crew.read("README.md")
    Path(soft["backupPath"]).unlink()
    crew.restore(hard)
    assert crew.state() == before


def test_hooks_disable_enable_and_purge(project, tmp_path):
    log = tmp_path / "hooks.log"
    crew = project(**dict.fromkeys(("disable_hook", "enable_hook", "purge_hook"), recording(log)))
    crew.api.upsert([{"id": "pay", "kind": "CAPSULE"}, {"id": "wages", "kind": "RESOURCE", "parent": "pay"}])
    crew.restore(crew.remove("pay", mode="SOFT"))
    crew.remove("pilot")
    assert not log.exists()
    crew.restore(crew.remove("pay", mode="SOFT", disable=True))
    removal = crew.remove("pay")
    assert [(hook, sorted(ids)) for hook, ids in calls(log)] == [
        (hook, ["pay", "wages"]) for hook in ("disable", "enable", "purge")
    ]
    assert removal["manual"]["nodes"] == []
    assert "purge hook" in crew.restore(removal)["warnings"][0]


def test_data_is_left_for_a_person_without_a_hook_or_when_it_fails(project, tmp_path):
    for settings, kind in (({}, "DATA"), ({"purge_hook": recording(tmp_path / "log", 3)}, "HOOK")):
        crew = project(**settings)
        crew.api.upsert([{"id": kind, "kind": "RESOURCE"}])
        (item,) = crew.remove(kind)["manual"]["nodes"]
        assert (item["kind"], item["node"]) == (kind, kind)
        crew.api("mutation ($id: ID!) { closeManualItem(id: $id) }", id=item["id"])
        assert crew.api(OPEN)["manualItems"]["nodes"] == []


def test_a_manual_item_stays_until_its_file_shows_it_fixed(project):
    crew = project()
    removal = crew.remove("pilot", overrides=[{"severity": "OPTIONAL", "action": "MANUAL"}])
    assert "Left for a person" in removal["summary"]

    def lines(text):
        crew.write({"README.md": text})
        crew.scan()
        return {item["line"] for item in crew.api(OPEN)["manualItems"]["nodes"]}

    assert lines(README) == {3}
    assert lines("New.\n\n" + README) == {5}
    assert lines(README.replace("flies", "lands")) == {3}
    assert lines(README.replace("- [pilot](.claude/agents/pilot.md) flies.\n", "")) == set()


def test_a_removed_file_that_reappears_is_reported(project):
    crew, query = project(), "{ reappeared { nodes { node { name } removalId } } }"
    removal = crew.remove("pilot")
    assert crew.api(query)["reappeared"]["nodes"] == []
    crew.write(agent("pilot"))
    crew.scan()
    assert crew.api(query)["reappeared"]["nodes"] == [{"node": {"name": "pilot"}, "removalId": removal["id"]}]


def test_backups_expire_unless_something_needs_them(project, clock):
    crew = project()
    plain = Path(crew.remove("cook")["backupPath"])
    held = Path(crew.remove("pilot", mode="SOFT", quarantine=True)["backupPath"])
    crew.api('mutation { createCheckpoint(name: "then") { name } }')
    later = Path(crew.remove("medic")["backupPath"])
    clock.advance(days=364)
    assert expire_backups(crew.workspace, crew.options.model_copy(update={"backup_days": 1})) == []
    clock.advance(days=2)
    assert expire_backups(crew.workspace, crew.options) == [plain]
    crew.api('mutation { deleteCheckpoint(name: "then") { revision } }')
    assert expire_backups(crew.workspace, crew.options) == [later]
    assert verify_backups(crew.workspace, crew.options) == []
    held.write_bytes(held.read_bytes()[:-1])
    assert "damaged" in verify_backups(crew.workspace, crew.options)[0]
    held.unlink()
    assert verify_backups(crew.workspace, crew.options) == [f"The backup {held.name} is missing."]


def test_a_quarantined_file_is_not_lost_to_a_newcomer_at_its_path(project):
    crew = project()
    crew.remove("pilot", mode="SOFT", quarantine=True)
    crew.write(agent("pilot", "Somebody else.\n"))
    assert crew.refused("pilot", **FORCE)["code"] == "CONFLICT"
    crew.write(agent("pilot"))
    assert crew.remove("pilot")["status"] == "DONE"
