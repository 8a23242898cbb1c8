"""Real deaths, full disks, lost connections and races: each ends wholly before or wholly after."""

import random

import pytest

from excise.removal.records import list_removals
from excise.removal.request import Mode, RemovalRequest
from excise.removal.undo.recovery import recover
from support.crashes import (
    PROCESSES,
    Child,
    Relay,
    bound_by_modes,
    do_depend,
    do_remove,
    do_restore,
    failing,
    killed,
    short_of_space,
    waiting_for,
)
from support.removals import CREW, PILOT, README, REMOVE, Project, commit_all, git, skill, tree
from support.sweeps import newest, restarted, sweep

MAPS = skill("maps") | {"docs/skills.md": "# Skills\n\n- [maps](../.claude/skills/maps/SKILL.md)\n- other\n"}
RESUME = "mutation ($id: ID!) { resumeRemoval(removalId: $id) { status } }"


def hard(*targets):
    return RemovalRequest(targets, Mode.HARD)


def test_kill_at_every_step_of_a_removal(api, settings, tmp_path):
    crew = Project(api, tmp_path, MAPS)
    there, back = lambda: crew.remove("maps"), lambda: crew.restore({"id": newest(crew)})
    ends = sweep(crew, settings, do_remove, lambda: hard("maps"), killed, there, back)
    assert min(ends["before"], ends["after"]) > 3


def test_kill_at_every_step_of_a_restore(api, settings, tmp_path):
    crew = Project(api, tmp_path, MAPS)
    crew.remove("maps")
    there, back = lambda: crew.restore({"id": newest(crew)}), lambda: crew.remove("maps")
    ends = sweep(crew, settings, do_restore, lambda: newest(crew), killed, there, back)
    assert min(ends["before"], ends["after"]) > 3


@pytest.mark.parametrize("step", ["after commit", "os.remove {home}/journals"])
def test_a_failure_after_the_commit_leaves_a_removal_that_can_be_restored(project, embedded_settings, step):
    crew = project()
    before = restarted(crew)
    assert (
        Child(embedded_settings, do_remove, hard("pilot"), failing, step.format(home=crew.options.home)).outcome()
        == "DONE"
    )
    assert PILOT not in restarted(crew)[0]
    crew.restore({"id": newest(crew)})
    assert restarted(crew) == before


@pytest.fixture
def interrupted(project, embedded_settings):
    """A removal that died with its files changed and nothing committed, and the files as they were."""
    crew = project()
    commit_all(crew.root)
    before = tree(crew.root)
    assert Child(embedded_settings, do_remove, hard("pilot"), killed, "before commit").outcome() == "KILLED"
    assert not (crew.root / PILOT).exists()
    return crew, before


def test_an_interrupted_removal_is_undone_exactly_and_can_be_resumed(interrupted):
    crew, before = interrupted
    assert "resume" in recover(crew.workspace, crew.options)[0]
    assert tree(crew.root) == before
    assert crew.api(RESUME, id=list_removals(crew.workspace)[0].id)["resumeRemoval"]["status"] == "DONE"


def test_a_recovery_never_overwrites_a_later_edit(interrupted):
    crew, before = interrupted
    crew.write({"README.md": "A day's work.\n"})
    left = tree(crew.root)
    assert "README.md" in recover(crew.workspace, crew.options)[0]
    assert (tree(crew.root), crew.refused("cook")["code"]) == (left, "CONFLICT")
    recover(crew.workspace, crew.options, keep_edits=True)
    assert tree(crew.root) == before | {"README.md": left["README.md"]}


def test_a_recovery_waits_for_the_branch_that_it_was_on(interrupted):
    crew, before = interrupted
    git(crew.root, "checkout", "-q", "-b", "other")
    left = tree(crew.root)
    assert ("refs/heads/main" in recover(crew.workspace, crew.options)[0], tree(crew.root)) == (True, left)
    git(crew.root, "checkout", "-q", "main")
    recover(crew.workspace, crew.options)
    assert tree(crew.root) == before


def test_a_disk_that_fills_up(api, settings, tmp_path):
    """The sizes stop it at the first write, in the backup, and at an edited file that packs well."""
    noise = random.Random(1).randbytes(1_100_000)
    padding = "\n" + " " * 1_400_000
    crew = Project(
        api, tmp_path, MAPS | {".claude/skills/maps/a.bin": noise, "docs/skills.md": MAPS["docs/skills.md"] + padding}
    )
    before = restarted(crew)
    for size, place in ((0, None), (1_000_000, ".tar.gz"), (1_300_000, "docs/skills.md")):
        assert Child(settings, do_remove, hard("maps"), short_of_space, size).outcome() == "UNAVAILABLE"
        assert restarted(crew) == before
        assert not place or f"{place} cannot be written" in list_removals(crew.workspace)[0].error["message"]
    removal = crew.remove("maps")
    after = restarted(crew)
    assert Child(settings, do_restore, removal["id"], short_of_space, 1_000_000).outcome() == "UNAVAILABLE"
    assert restarted(crew) == after


@pytest.mark.parametrize(
    ("path", "outcome"), [("README.md", "DONE"), (".", "UNAVAILABLE"), (".claude/agents", "UNAVAILABLE")]
)
def test_a_read_only_file_or_folder(crew, settings, path, outcome):
    (crew.root / path).chmod(0o555)
    before = restarted(crew)
    assert Child(settings, do_remove, hard("pilot"), bound_by_modes).outcome() == outcome
    if outcome == "DONE":
        assert (crew.root / path).stat().st_mode == 0o100555
        assert Child(settings, do_restore, newest(crew), bound_by_modes).outcome() == "DONE"
    assert restarted(crew) == before


@pytest.mark.parametrize("settings", ["neo4j"], indirect=True)
@pytest.mark.parametrize("is_delivered", [False, True])
@pytest.mark.parametrize("stays_down", [False, True])
def test_neo4j_lost_during_the_commit(settings, open_api, tmp_path, is_delivered, stays_down):
    relay = Relay(settings["neo4j_uri"])
    crew = Project(open_api(settings, neo4j_uri=relay.uri), tmp_path, CREW)
    before = restarted(crew)
    relay.cut(b"hard-removal", is_delivered=is_delivered, stays_down=stays_down)
    response = crew.api.respond(REMOVE, input={"targets": ["pilot"], "mode": "HARD"}, confirm=["pilot"])
    codes = [error["extensions"]["code"] for error in response.get("errors", ())]
    assert codes == ([] if is_delivered and not stays_down else ["UNAVAILABLE"])
    relay.close()

    crew = Project(open_api(settings), tmp_path)
    if is_delivered:
        assert (PILOT in restarted(crew)[0], "pilot" in crew.read("README.md"), crew.state_of("pilot")) == (
            False,
            False,
            None,
        )
        crew.restore({"id": newest(crew)})
    assert restarted(crew) == before


def race(settings, *work):
    barrier = PROCESSES.Barrier(len(work))
    children = [Child(settings, operation, argument, waiting_for, barrier) for operation, argument in work]
    return [child.outcome() for child in children]


def test_of_two_processes_with_overlapping_sets_one_wins(crew, settings):
    before = restarted(crew)
    for _ in range(2):
        outcomes = race(settings, (do_remove, hard("pilot", "cook")), (do_remove, hard("cook", "medic")))
        assert sorted(outcomes) == ["DONE", "NOT_FOUND"]
        survivor = "medic" if outcomes[0] == "DONE" else "pilot"
        assert [name for name in ("pilot", "cook", "medic") if name in crew.read("README.md")] == [survivor]
        crew.restore({"id": newest(crew)})
        assert restarted(crew) == before


def test_two_processes_that_edit_one_file_both_land(crew, settings):
    assert race(settings, (do_remove, hard("pilot")), (do_remove, hard("cook"))) == ["DONE", "DONE"]
    assert crew.read("README.md").splitlines() == [
        line for line in README.splitlines() if "pilot" not in line and "cook" not in line
    ]


def test_a_removal_and_a_new_dependent_never_both_win(api, settings):
    for number in range(4):
        target = f"target{number}"
        api.upsert(["user", target])
        outcomes = race(settings, (do_remove, hard(target)), (do_depend, ("user", target)))
        assert outcomes in (["DONE", "NOT_FOUND"], ["BLOCKED", "DONE"])
        assert (api.workspace.find(target) is None) == (outcomes[0] == "DONE")
