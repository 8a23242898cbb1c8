"""Removing and putting back."""

import io
import itertools
import json
import os
import random
import shutil
import stat
import tarfile
from pathlib import Path

import pytest

from excise.graph.errors import Code, ExciseError
from excise.graph.model import UsageTotal
from excise.removal.disk.backup import read_backup
from excise.removal.undo.archives import restore_file
from excise.removal.undo.merge import merge
from support.removals import FORCE, NEEDS_PILOT, PILOT, README, RESTORE, Project, agent, skill, tree

HISTORY = "{ history(first: 2) { nodes { kind actor reason subjects reversible details } } }"


def test_a_hard_removal_and_its_restore(crew):
    crew.write(NEEDS_PILOT | {"CHANGELOG.md": f"- Added {PILOT}\n", ".github/CODEOWNERS": "* @crew/leads\n"})
    (crew.root / PILOT).chmod(0o640)
    (crew.root / "README.md").chmod(0o444)
    os.utime(crew.root / PILOT, ns=(1, 1_234_567_890_123_456_789))
    crew.scan()
    crew.api.upsert(
        [{"id": f"crew:{PILOT}", "kind": "AGENT", "stage": "VALIDATED"}, "log"], [("log", "pilot", "OPTIONAL")]
    )
    before = crew.state()

    removal = crew.remove("pilot", **FORCE)

    files = {file["path"]: file["deleted"] for file in removal["files"]["nodes"]}
    assert files == {PILOT: True, "README.md": False, ".claude/commands/fly.md": False}
    after = crew.state()
    assert {path for path, entry in before[0].items() if after[0].get(path) != entry} == files.keys()
    assert after[0]["README.md"][:2] == (
        0o100444,
        README.replace("- [pilot](.claude/agents/pilot.md) flies.\n", "").encode(),
    )
    assert crew.state_of("pilot") is None
    assert (removal["notify"], removal["kept"]) == (["@crew/leads"], ["CHANGELOG.md:1: left as it is"])
    assert (removal["restoreCommand"], removal["backupExpiresAt"][:10]) == (
        f"excise restore {removal['id']}",
        "2031-01-01",
    )
    backup = Path(removal["backupPath"])
    assert [stat.S_IMODE(path.stat().st_mode) for path in (backup, backup.parent)] == [0o600, 0o700]
    crew.scan()
    assert crew.state() == after
    event = crew.api(HISTORY)["history"]["nodes"][0]
    assert (event["kind"], event["actor"], event["reason"], event["subjects"]) == (
        "hard-removal",
        "admin",
        "Retired.",
        [f"crew:{PILOT}"],
    )
    assert (len(event["details"]["consequences"]["ratings"]), event["details"]["owners"]) == (10, ["@crew/leads"])

    assert crew.restore(removal)["status"] == "RESTORED"
    assert crew.state() == before
    revision = crew.workspace.revision()
    assert (crew.restore(removal)["status"], crew.workspace.revision()) == ("RESTORED", revision)


def test_removals_of_random_graphs_restore_in_any_order(api):
    rng, graph = random.Random(7), Project(api)
    ids = [f"n{n}" for n in range(14)]
    nodes = [
        {"id": id_, "kind": "CAPSULE", "parent": rng.choice(ids[:n]) if n > 7 else None} for n, id_ in enumerate(ids)
    ]
    edges = [
        {"source": a, "target": b, "strength": "OPTIONAL", "bidirectional": rng.random() < 0.2}
        for a, b in rng.sample(list(itertools.permutations(ids, 2)), 30)
    ]
    api.upsert(nodes, edges)
    before = graph.state()
    for _ in range(3):
        removals = []
        for _ in range(4):
            target = rng.choice(sorted(graph.state()[1][0]))
            removals.append(graph.remove(target, mode=rng.choice(["SOFT", "HARD", "HARD"])))
        for removal in rng.sample(removals, len(removals)):
            graph.restore(removal)
        assert graph.state() == before


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))))
def test_removals_that_edited_the_same_lines_restore_in_any_order(project, order):
    crew = project(
        {"team.yaml": "agents: [.claude/agents/pilot.md, .claude/agents/cook.md, .claude/agents/medic.md, x]\n"}
    )
    paths = [f"./.claude/agents/{name}.md" for name in ("pilot", "cook", "medic")]
    crew.write({"one.json": json.dumps({"agents": paths}), "many.json": json.dumps({"agents": paths}, indent=2)})
    before = tree(crew.root, times=False)
    removals = [crew.remove(name, **FORCE) for name in ("cook", "pilot", "medic")]
    assert crew.read("team.yaml") == "agents: [x]\n"
    for number in order:
        crew.restore(removals[number])
        assert json.loads(crew.read("one.json")).keys() == json.loads(crew.read("many.json")).keys()
    assert tree(crew.root, times=False) == before


def test_an_edit_is_undone_when_its_file_comes_back(project):
    crew = project(agent("medic", "Ask for help:\n\n- [pilot](pilot.md)\n- anybody\n"))
    before = tree(crew.root, times=False)
    first, second = crew.remove("pilot", **FORCE), crew.remove("medic")
    assert "medic.md has been deleted since" in str(crew.restore(first)["warnings"])
    crew.restore(second)
    assert tree(crew.root, times=False) == before


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_later_edits_are_kept(project, ending):
    crew = project()
    removal = crew.remove("pilot")
    crew.write({"README.md": crew.read("README.md").replace("cooks", "bakes").replace("\n", ending)})
    crew.restore(removal)
    assert (crew.root / "README.md").read_bytes() == README.replace("cooks", "bakes").replace("\n", ending).encode()


def test_a_real_conflict_or_a_taken_path_changes_nothing(project):
    crew = project(NEEDS_PILOT)
    removal = crew.remove("pilot", **FORCE)
    stub = crew.read(".claude/commands/fly.md")
    for path, text in ((".claude/commands/fly.md", stub.rstrip() + " Really.\n"), (PILOT, "Somebody else.\n")):
        crew.write({".claude/commands/fly.md": stub} | {path: text})
        before = tree(crew.root)
        error = crew.api.error(RESTORE, id=removal["id"])
        assert (error["code"], path in error["message"], tree(crew.root)) == ("CONFLICT", True, before)
    crew.write(agent("pilot"))
    assert crew.restore(removal)["status"] == "RESTORED"


def test_a_taken_id_is_refused_and_a_lost_dependency_reported(bare):
    bare.api.upsert(["a", "b", "c"], [("a", "b")])
    first, _, third = bare.remove("a"), bare.remove("b"), bare.remove("c")
    assert bare.restore(first)["warnings"] == ["The dependency of a on b is not back, because b is gone."]
    bare.api.upsert([{"id": "c", "kind": "RESOURCE"}])
    assert bare.api.error(RESTORE, id=third["id"])["code"] == "CONFLICT"
    assert bare.api.error(RESTORE, id="unknown")["code"] == "NOT_FOUND"


def test_a_restore_writes_through_no_link(project, tmp_path):
    crew = project()
    removal = crew.remove("pilot")
    outside = shutil.move(crew.root / ".claude/agents", tmp_path / "outside")
    (crew.root / ".claude/agents").symlink_to(outside)
    assert crew.api.error(RESTORE, id=removal["id"])["code"] == "CONFLICT"
    assert not (outside / "pilot.md").exists()


def test_edits_to_different_lines_merge_and_to_one_line_conflict():
    rng = random.Random(2)
    for _ in range(300):
        base = [b"line %d\n" % n for n in range(12)]
        mine, yours = (set(rng.sample(range(12), 2)) for _ in range(2))

        def edited(*sides, base=base):
            return b"".join(next((mark + line for at, mark in sides if n in at), line) for n, line in enumerate(base))

        merged = merge(edited(), edited((mine, b"my ")), edited((yours, b"your ")))
        assert merged == (None if mine & yours else edited((mine, b"my "), (yours, b"your ")))


@pytest.fixture
def archived(project, embedded_settings, open_api, tmp_path):
    """A removal's backup, the state before it, and the same repository on an empty store."""
    crew = project(skill("maps") | {".claude/skills/maps/run.sh": "echo\n", "go.sh": "sh .claude/skills/maps/run.sh\n"})
    crew.workspace.store.add_usage(
        crew.workspace.name, [UsageTotal(crew.workspace.resolve("maps").id, "2020-01-01", uses=3)]
    )
    before = crew.state()
    backup = shutil.copy(crew.remove("maps", **FORCE)["backupPath"], tmp_path / "backup.tar.gz")
    shutil.rmtree(crew.options.home / "backups")
    return backup, before, Project(open_api(embedded_settings, home=tmp_path / "new-home"), tmp_path)


def from_file(project, path):
    return restore_file(project.workspace, project.options, read_backup(path), project.api.caller)


def test_the_archive_alone_restores_on_an_empty_store(archived):
    backup, before, fresh = archived
    for _ in range(2):
        from_file(fresh, backup)
        assert fresh.state() == before
        assert [total.uses for total in fresh.workspace.store.usage(fresh.workspace.name)] == [3]


def repacked(path, change):
    with tarfile.open(path) as archive:
        members = {member.name: archive.extractfile(member).read() for member in archive}
    manifest = json.loads(members["manifest.json"])
    change(members, manifest)
    with tarfile.open(path, "w:gz") as archive:
        for name, data in (members | {"manifest.json": json.dumps(manifest).encode()}).items():
            member = tarfile.TarInfo(name)
            member.size = len(data)
            archive.addfile(member, io.BytesIO(data))


def moved_to(path):
    def change(members, manifest):
        file = next(file for file in manifest["files"] if file["path"].endswith("run.sh"))
        members[f"files/crew/{path}"], file["path"] = members[f"files/crew/{file['path']}"], path

    return change


def test_a_damaged_or_straying_archive_is_refused(archived, tmp_path):
    backup, _, fresh = archived
    whole, before = backup.read_bytes(), (fresh.state(), sorted(tmp_path.iterdir()))
    middle = len(whole) // 2
    damages = [
        (lambda: backup.write_bytes(whole[:-5]), "VERIFICATION_FAILED"),
        (
            lambda: backup.write_bytes(whole[:middle] + bytes([whole[middle] ^ 1]) + whole[middle + 1 :]),
            "VERIFICATION_FAILED",
        ),
        (lambda: backup.write_text("not an archive"), "VERIFICATION_FAILED"),
        (lambda: repacked(backup, lambda m, _: m.update({"files/crew/go.sh": b"other"})), "VERIFICATION_FAILED"),
        (lambda: repacked(backup, lambda m, _: m.pop("graph.json")), "VERIFICATION_FAILED"),
        (lambda: repacked(backup, lambda _, manifest: manifest.update(format=2)), "INVALID_INPUT"),
        (lambda: repacked(backup, moved_to("../escaped")), "INVALID_INPUT"),
        (lambda: repacked(backup, moved_to(str(tmp_path / "escaped"))), "INVALID_INPUT"),
        (lambda: repacked(backup, moved_to(".git/config")), "INVALID_INPUT"),
    ]
    for damage, code in damages:
        backup.write_bytes(whole)
        damage()
        with pytest.raises(ExciseError) as raised:
            from_file(fresh, backup)
        assert (raised.value.code, fresh.state(), sorted(tmp_path.iterdir())) == (code, *before)


def test_a_restore_keeps_what_was_set_on_a_node_that_came_back_by_itself(project):
    crew = project()
    removal = crew.remove("pilot")
    crew.write(agent("pilot"))
    crew.scan()
    crew.api.upsert([{"id": f"crew:{PILOT}", "kind": "AGENT", "core": True}])
    crew.restore(removal)
    assert (crew.workspace.resolve("pilot").core, crew.read("README.md")) == (True, README)


def test_a_backup_still_serves_after_its_removal_was_restored(project):
    crew = project()
    removal = crew.remove("pilot")
    crew.restore(removal)
    (crew.root / PILOT).unlink()
    crew.scan()
    from_file(crew, Path(removal["backupPath"]))
    assert crew.state_of("pilot") == "ACTIVE"


def test_a_restore_does_not_weaken_a_newer_dependency(api):
    graph = Project(api)
    api.upsert(["a", "b"], [("b", "a", "OPTIONAL")])
    removal = graph.remove("a")
    api.upsert(["a"], [("b", "a", "CRITICAL")])
    graph.restore(removal)
    assert graph.blockers("a") == ["DEPENDENT_BREAKS"]


def test_a_store_that_fills_up_after_the_commit_says_that_the_restore_is_done(project, monkeypatch):
    crew = project()
    before, removal = crew.state(), crew.remove("pilot")

    def full(*_):
        raise ExciseError(Code.UNAVAILABLE, "The disk is full.")

    monkeypatch.setattr(crew.workspace.store, "put_value", full)
    assert crew.api.error(RESTORE, id=removal["id"])["message"].startswith("The restore is done, but its notes")
    assert crew.state() == before
