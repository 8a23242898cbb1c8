import random
import threading
from pathlib import Path

import pytest

from excise.lifecycle.leases import LEASE_SECONDS, lease
from excise.lifecycle.scheduler import start_scheduler
from support.retirement import (
    PILOT,
    agent_repository,
    commit_all,
    deprecate,
    files_in,
    git,
    listening,
    live_through,
    outbox,
    remove,
    restore,
    state_of,
    tick,
    use,
)


@pytest.fixture
def api(embedded_settings, open_api):
    """With a grace period so short that a missed final warning delays nothing."""
    return open_api(embedded_settings, grace_days=5)


def reasons(api):
    query = "{ scheduledRemovals { nodes { targets { name } postponement { reasons { code } } } } }"
    return {
        removal["targets"][0]["name"]: [reason["code"] for reason in removal["postponement"]["reasons"]]
        for removal in api(query)["scheduledRemovals"]["nodes"]
    }


def tick_after(api, clock, days):
    clock.advance(days=days)
    result = tick(api)
    assert result["problems"] == []
    return result


@pytest.mark.parametrize(("ticks", "gone_after"), [((22, 1, 6, 1), 30), ((60, 6, 1), 67)])
def test_the_final_warning_always_comes_a_week_before(embedded_api, clock, ticks, gone_after):
    api = embedded_api
    api.upsert([{"id": "a", "kind": "AGENT", "stage": "DEPLOYED"}])
    remove(api, "a")
    for days in ticks:
        assert state_of(api, "a") == "SOFT_REMOVED"
        tick_after(api, clock, days)
    assert (state_of(api, "a"), sum(ticks)) == (None, gone_after)
    assert [message["title"] for message in outbox(api)] == [
        "a has been softly removed",
        f"Final warning: a will be removed on {clock.now:%Y-%m-%d}",
        "a has been removed",
    ]


def test_a_restore_cancels_it(api, clock):
    api.upsert(["a"])
    restore(api, remove(api, "a"))
    assert (tick_after(api, clock, 50)["done"], state_of(api, "a")) == ([], "ACTIVE")


@pytest.mark.parametrize(
    ("strength", "codes"),
    [("CRITICAL", ["DEPENDENT_BREAKS", "STILL_NEEDED"]), ("OPTIONAL", ["STILL_NEEDED"])],
)
def test_a_dependent_postpones_it_and_an_old_force_is_not_inherited(api, clock, strength, codes):
    api.upsert(["a", "b"], [("b", "a", strength)])
    remove(api, "a", force=True, reason="Decided")
    for _ in range(3):
        tick_after(api, clock, 5)
    assert reasons(api) == {"a": codes}
    assert [message["forAdmins"] for message in outbox(api) if message["kind"] == "postponed"] == [True]

    api('mutation { deleteDependencies(dependencies: [{source: "b", target: "a"}]) { revision } }')
    tick(api)
    assert state_of(api, "a") is None


def test_dead_telemetry_is_not_disuse(api, clock):
    api.upsert(["a"])
    use(api, "a")
    remove(api, "a")
    tick_after(api, clock, 40)
    assert reasons(api) == {"a": ["FEED_SILENT"]}
    live_through(api, clock, 30)
    assert reasons(api) == {"a": ["FEED_SILENT"]}
    live_through(api, clock, 5)
    assert state_of(api, "a") is None


def test_using_a_removed_node_alerts_once_a_day_and_revives_nothing(api, clock):
    api.upsert(["soft", {"id": "hard", "kind": "AGENT", "name": "Hard one"}, "caller"])
    remove(api, "soft")
    remove(api, "hard", mode="HARD")
    for _ in range(2):
        use(api, {"target": "Hard one", "caller": "caller"}, "soft")
    clock.advance(days=1)
    use(api, "hard")
    assert (state_of(api, "soft"), state_of(api, "hard")) == ("SOFT_REMOVED", None)
    assert [message["title"] for message in outbox(api) if message["forAdmins"]] == [
        "Used although removed: hard, soft",
        "Used although removed: hard",
    ]


def test_nodes_that_are_due_together_go_together(api, clock):
    api.upsert(list("abcde"), [("a", "b"), ("b", "a"), ("c", "a"), ("e", "d")])
    for id_ in "abcd":
        remove(api, id_)
    (done,) = tick_after(api, clock, 5)["done"]
    assert [state_of(api, id_) for id_ in "abcd"] == [None, None, None, "SOFT_REMOVED"], done
    assert list(reasons(api)) == ["d"]


def test_a_postponed_node_goes_the_moment_that_its_partner_falls_due(api, clock):
    api.upsert(["a", "b"], [("a", "b"), ("b", "a")])
    remove(api, "a")
    clock.advance(minutes=1)
    remove(api, "b")
    clock.advance(days=5, minutes=-1)
    assert [len(tick(api)["postponed"]) for _ in range(3)] == [1, 1, 1]
    clock.advance(minutes=1)
    tick(api)
    assert (state_of(api, "a"), state_of(api, "b")) == (None, None)


@pytest.mark.parametrize("seed", range(4))
def test_exactly_the_due_nodes_that_no_survivor_needs_are_removed(api, clock, seed):
    chance, ids = random.Random(seed), [f"n{number}" for number in range(9)]
    edges = {tuple(chance.sample(ids, 2)) for _ in range(9)}
    api.upsert([*ids, "spare"], [(*edge, chance.choice(["CRITICAL", "OPTIONAL"])) for edge in sorted(edges)])
    going = set(chance.sample(ids, 7))
    for id_ in sorted(going):
        remove(api, id_, replacement=chance.choice([None, "spare"]))
    while needed := {target for source, target in edges if target in going and source not in going}:
        going -= needed
    tick_after(api, clock, 5)
    assert {id_ for id_ in ids if state_of(api, id_) is None} == going


def test_unattended_it_scans_afresh_and_changes_files_only_on_a_branch(api, clock, tmp_path):
    pilot = agent_repository(api, tmp_path)
    command = tmp_path / ".claude/commands/trip.md"
    text = command.read_text()
    command.unlink()
    remove(api, "pilot")
    command.write_text(text)
    tick_after(api, clock, 5)
    assert "STILL_NEEDED" in reasons(api)["pilot"]

    command.write_text("---\ndescription: Plan a trip\n---\n\nLoad .claude/agents/{role}.md and follow it.\n")
    tick(api)
    assert reasons(api) == {"pilot": ["POSSIBLE_REFERENCE"]}

    command.unlink()
    commit_all(tmp_path)
    before = files_in(tmp_path)
    tick(api)
    tick(api)
    (branch,) = git(tmp_path, "branch", "--list", "excise/*").split()
    assert (files_in(tmp_path), state_of(api, pilot)) == (before, "SOFT_REMOVED")
    assert git(tmp_path, "diff", "--name-status", "main", branch).split() == ["D", PILOT, "M", "README.md"]


def test_a_withdrawn_branch_is_not_made_again_without_a_new_warning(api, clock, tmp_path):
    agent_repository(api, tmp_path)
    remove(api, "clerk")
    tick_after(api, clock, 5)
    restore(api, api("{ removals(mode: HARD) { nodes { id } } }")["removals"]["nodes"][0]["id"])
    assert tick(api)["done"] == ["Final warning: clerk will be removed on 2030-01-13."]
    assert git(tmp_path, "branch", "--list", "excise/*") == ""


def test_a_short_grace_period_has_its_warning_too(api, clock):
    api.upsert(["a"])
    remove(api, "a")
    assert tick_after(api, clock, 1)["done"] == ["Final warning: a will be removed on 2030-01-06."]
    tick_after(api, clock, 4)
    assert state_of(api, "a") is None


def test_failed_checks_are_not_run_again_at_every_tick(embedded_settings, open_api, clock, tmp_path):
    check = {"name": "tests", "command": ["test", "-e", ".claude/agents/clerk.md"]}
    api = open_api(embedded_settings, grace_days=0, checks=[check])
    agent_repository(api, tmp_path)
    remove(api, "clerk")
    for days, runs in ((0, 1), (0.5, 1), (0.5, 2)):
        tick_after(api, clock, days)
        assert reasons(api) == {"clerk": ["FAILED"]}
        assert api("{ removals(status: FAILED) { totalCount } }")["removals"]["totalCount"] == runs


def test_outside_git_it_asks_a_person(api, clock, tmp_path):
    agent_repository(api, tmp_path, in_git=False)
    before = files_in(tmp_path)
    remove(api, "clerk")
    tick_after(api, clock, 5)
    assert (reasons(api), files_in(tmp_path)) == ({"clerk": ["NEEDS_PERSON"]}, before)


def test_a_finished_deprecation_does_not_keep_backups_for_ever(api, clock):
    api.upsert(["a"])
    deprecate(api, "a", days=dict.fromkeys(("announcement", "warning", "migration", "softRemoval"), 0))
    tick(api)
    paths = [Path(row["backupPath"]) for row in api("{ removals { nodes { backupPath } } }")["removals"]["nodes"]]
    tick_after(api, clock, 364)
    assert [path.exists() for path in paths] == [True, True]
    tick_after(api, clock, 2)
    assert [path.exists() for path in paths] == [False, False]


def test_a_lease_has_one_holder_and_outlives_a_dead_one_only_briefly(settings, open_api, clock):
    one, other = open_api(settings), open_api(settings)
    one.upsert(["a"])
    with lease(one.workspace, "tick") as is_held:
        assert (is_held(), tick(other)["ran"]) == (True, False)
        clock.advance(seconds=LEASE_SECONDS)
        assert (tick(other)["ran"], is_held()) == (True, False)
    assert tick(one)["ran"]


def test_the_scheduler_ticks_and_sends_by_itself(embedded_settings, open_api):
    told = threading.Event()

    def answer(_path, _headers, body):
        if b"a has been removed" in body:
            told.set()
        return 200, b""

    with listening(answer) as address:
        api = open_api(embedded_settings, grace_days=0, tick_seconds=0.05, notify=f"json://{address}")
        api.upsert(["a"])
        stop = start_scheduler(lambda: [api.workspace], api.service.settings)
        try:
            remove(api, "a")
            assert told.wait(120)
        finally:
            stop()
    assert state_of(api, "a") is None
