"""The whole way, on both stores: from announcement to hard removal, and back by checkpoint."""

from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

from support.retirement import (
    PILOT,
    agent_repository,
    commit_all,
    control,
    deprecate,
    deprecation,
    files_in,
    git,
    outbox,
    receiving,
    revert,
    state_of,
    tick,
    use,
)


def test_a_used_and_deployed_agent_is_retired_and_brought_back(settings, open_api, clock, tmp_path):
    with receiving() as receiver:
        given = settings | {"notify": f"{receiver.url}/all", "notify_owners": {"@travel": f"{receiver.url}/travel"}}
        given |= {"feed_silence_days": 15, "outbox_days": 365}
        api = open_api(given)
        pilot = agent_repository(api, tmp_path)
        original = files_in(tmp_path)
        api.upsert([{"id": pilot, "kind": "AGENT", "stage": "DEPLOYED"}, "portal"])
        call = {"target": "pilot", "caller": "portal", "user": "support"}
        use(api, call)

        def later(days, *events):
            """The feed reports on, then two freshly started replicas rescan and tick at the same moment."""
            for left in range(days, 0, -15):
                clock.advance(days=min(15, left))
                use(api, *events)
            replicas = [open_api(given), open_api(given)]
            replicas[0]("mutation { scan { revision } }")
            with ThreadPoolExecutor() as pool:
                assert [result["problems"] for result in pool.map(tick, replicas)] == [[], []]
            found = deprecation(replicas[1], id_, "phase status postponement { reasons { code } }")
            return (
                found["phase"],
                found["status"],
                *(r["code"] for r in (found["postponement"] or {}).get("reasons", ())),
            )

        id_ = deprecate(api, "pilot", replacement="clerk")
        api(control("writeDeprecationNotice", id_))
        commit_all(tmp_path)
        announced = files_in(tmp_path)
        assert later(29, call) == ("ANNOUNCEMENT", "RUNNING")
        receiver.down.add("all")
        assert later(1, call) == ("WARNING", "RUNNING")
        receiver.down.clear()
        assert later(60, call) == ("MIGRATION", "RUNNING")

        api(control("migrateDependents", id_))
        commit_all(tmp_path)
        assert "clerk.md" in (tmp_path / ".claude/commands/trip.md").read_text()
        assert later(90) == ("SOFT_REMOVAL", "RUNNING")
        assert later(23) == ("SOFT_REMOVAL", "RUNNING")

        use(api, call | {"at": (clock.now - timedelta(days=2)).isoformat()})
        assert state_of(api, pilot) == "SOFT_REMOVED"
        assert later(7) == ("SOFT_REMOVAL", "RUNNING", "DEPENDENT_DEGRADES", "RECENT_USE", "STILL_NEEDED")
        assert later(22) == ("SOFT_REMOVAL", "RUNNING")
        assert (tmp_path / PILOT).exists()
        (branch,) = git(tmp_path, "branch", "--list", "excise/*").split()
        git(tmp_path, "merge", "-q", branch)
        assert later(1) == ("HARD_REMOVAL", "DONE")
        assert (state_of(api, pilot), (tmp_path / PILOT).exists()) == (None, False)

        checkpoints = [phase["checkpoint"] for phase in deprecation(api, id_, "phases { checkpoint }")["phases"]]
        assert checkpoints[:4] == [f"{id_}-{end}" for end in ("announcement", "warning", "migration", "soft-removal")]
        revert(api, checkpoints[3])
        assert (later(10), state_of(api, pilot)) == (("SOFT_REMOVAL", "PAUSED"), "SOFT_REMOVED")
        revert(api, checkpoints[0])
        assert (later(10), state_of(api, pilot)) == (("ANNOUNCEMENT", "PAUSED"), "DEPRECATED")
        assert files_in(tmp_path) == announced
        api(control("cancelDeprecation", id_))
        tick(api)
        assert (files_in(tmp_path), state_of(api, pilot)) == (original, "ACTIVE")

    titles = [
        "pilot is deprecated",
        "The deprecation of pilot has entered its warning phase",
        "The deprecation of pilot has entered its migration phase",
        "The dependents of pilot have been migrated",
        "pilot has been softly removed",
        "Final warning: pilot will be removed on 2030-07-30",
        f"Used although removed: {pilot}",
        "The removal of pilot is postponed",
        "A branch is ready to retire pilot",
        "pilot has been removed",
        *["The workspace has been reverted to a checkpoint"] * 2,
        "pilot is no longer deprecated",
    ]
    assert outbox(api, "title status") == [{"title": title, "status": "SENT"} for title in titles]
    assert sorted(title for name, title, _ in receiver.got if name == "all") == sorted(titles)
    assert {title for name, title, _ in receiver.got if name == "travel"} == {*titles[:4], titles[-1]}
