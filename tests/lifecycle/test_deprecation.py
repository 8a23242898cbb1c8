import pytest

from excise.graph.access import Role
from support.api import UPSERT
from support.retirement import (
    DEPRECATE,
    PILOT,
    agent_repository,
    control,
    dependents,
    deprecate,
    deprecation,
    files_in,
    git,
    outbox,
    remove,
    restore,
    state_of,
    tick,
    use,
)

SKIP_TO_SOFT = {"announcement": 0, "warning": 0, "migration": 0}


@pytest.fixture
def api(embedded_api):
    owned = [{"id": id_, "kind": "AGENT", "owner": f"team-{id_}"} for id_ in ("old", "new", "user")]
    embedded_api.upsert(owned)
    return embedded_api


def starts(api, ref="old"):
    return [phase["startsAt"][:10] for phase in deprecation(api, ref, "phases { startsAt }")["phases"]]


def test_it_starts_with_a_timeline_a_warning_and_a_message(api):
    api.upsert(dependencies=[("user", "old")])
    use(api, {"target": "old", "user": "ops"})
    id_ = deprecate(api, "old", replacement="new")

    assert starts(api) == ["2030-01-01", "2030-01-31", "2030-04-01", "2030-06-30", "2030-07-30"]
    assert "old is deprecated" in api.respond('{ node(ref: "old") { state } }')["extensions"]["warnings"][0]
    (message,) = outbox(api, "title body owners users")
    assert message == {
        "title": "old is deprecated",
        "owners": ["team-old", "team-user"],
        "users": ["ops"],
        "body": "It is due for removal on 2030-07-30.\nUse new instead.\n"
        "It has 1 dependent left, and had 1 use in the last 30 days.\n"
        f"The migration guide: excise deprecation guide {id_}\nBy admin: Superseded\n"
        "Owners: team-old, team-user\nRecent users: ops",
    }


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ('ref: "old", confirm: "OLD"', "CONFIRMATION_MISMATCH"),
        ('ref: "old", confirm: "old", replacement: "old"', "INVALID_INPUT"),
        ('ref: "old", confirm: "old", replacement: "nothing"', "NOT_FOUND"),
        ('ref: "old", confirm: "old", days: {warning: -1}', "INVALID_INPUT"),
        ('ref: "old", confirm: "old", days: {warning: 1e300}', "INVALID_INPUT"),
        ('ref: "user", confirm: "user"', "CONFLICT"),
    ],
)
def test_a_refusal_changes_nothing(api, arguments, code):
    deprecate(api, "user")
    revision = api.workspace.revision()
    assert api.error(f"mutation {{ deprecate({arguments}) {{ id }} }}")["code"] == code
    assert api.workspace.revision() == revision


def test_a_late_scheduler_skips_no_notice_period(api, clock):
    deprecate(api, "old")
    clock.advance(days=365)
    tick(api)
    tick(api)
    assert deprecation(api, "old") == {"phase": "WARNING", "status": "RUNNING"}
    assert starts(api)[1:3] == ["2031-01-01", "2031-03-02"]


def test_the_thirty_day_preset(api):
    deprecate(api, "old", preset="THIRTY_DAYS")
    assert starts(api)[-1] == "2030-01-31"


def test_an_editor_can_bring_nothing_forward(api, clock):
    editor = api.as_role(Role.EDITOR)
    for arguments in ({"preset": "THIRTY_DAYS"}, {"days": {"softRemoval": 29}}, {"days": {"announcement": 0}}):
        assert editor.error(DEPRECATE, ref="old", **arguments)["code"] == "FORBIDDEN"
    deprecate(editor, "old", days={"announcement": 31})
    advance = control("advanceDeprecation", "old")
    assert editor.error(control("extendDeprecation", "old", "days: -5"))["code"] == "INVALID_INPUT"
    for days in (31, 60, 90):
        clock.advance(days=days - 1)
        assert editor.error(advance)["code"] == "FORBIDDEN"
        clock.advance(days=1)
        assert editor.error(control("advanceDeprecation", "old", 'force: true reason: "x"'))["code"] == "FORBIDDEN"
        editor(advance)
    assert (state_of(api, "old"), editor.error(advance)["code"]) == ("SOFT_REMOVED", "FORBIDDEN")

    api(advance)
    assert outbox(api)[-1]["title"] == "Final warning: old is about to be removed"
    tick(api)
    assert deprecation(api, "old", "phase status node { name }") == {
        "phase": "HARD_REMOVAL",
        "status": "DONE",
        "node": {"name": "old"},
    }


def test_pausing_and_extending_move_the_one_timer(api, clock):
    deprecate(api, "old", days=SKIP_TO_SOFT)
    tick(api)
    assert api.error(UPSERT, dependencies=[{"source": "user", "target": "old"}])["code"] == "BLOCKED"
    clock.advance(days=10)
    api(control("pauseDeprecation", "old"))
    clock.advance(days=100)
    assert (tick(api)["done"], starts(api)[-1]) == ([], "2030-05-11")
    api(control("resumeDeprecation", "old"))
    api(control("extendDeprecation", "old", "days: 5"))
    (scheduled,) = api("{ scheduledRemovals { nodes { dueAt } } }")["scheduledRemovals"]["nodes"]
    assert scheduled["dueAt"][:10] == starts(api)[-1] == "2030-05-16"


def test_critical_risk_holds_the_fourth_phase_until_an_admin_forces_it(api):
    api.upsert([{"id": "old", "kind": "AGENT", "core": True}])
    assert "is core" in api.respond(DEPRECATE, ref="old", days=SKIP_TO_SOFT)["extensions"]["warnings"][0]
    tick(api)
    assert deprecation(api, "old", "phase postponement { reasons { code } }") == {
        "phase": "MIGRATION",
        "postponement": {"reasons": [{"code": "CRITICAL_RISK"}]},
    }
    assert api.error(control("advanceDeprecation", "old", "force: true"))["code"] == "INVALID_INPUT"
    api(control("advanceDeprecation", "old", 'force: true reason: "Agreed"'))
    assert state_of(api, "old") == "SOFT_REMOVED"


@pytest.mark.parametrize("days", [None, SKIP_TO_SOFT])
def test_cancelling_makes_it_active_for_good(api, clock, days):
    deprecate(api, "old", days=days)
    tick(api)
    api(control("cancelDeprecation", "old"))
    clock.advance(days=300)
    assert (tick(api)["done"], state_of(api, "old")) == ([], "ACTIVE")
    assert api.error(control("resumeDeprecation", "old"))["code"] == "CONFLICT"
    deprecate(api, "old")
    assert deprecation(api, "old") == {"phase": "ANNOUNCEMENT", "status": "RUNNING"}


@pytest.mark.parametrize("goes_hard", [False, True])
def test_a_restore_pauses_it(api, clock, goes_hard):
    deprecate(api, "old", days=SKIP_TO_SOFT | {"softRemoval": 0 if goes_hard else 30})
    tick(api)
    assert state_of(api, "old") == (None if goes_hard else "SOFT_REMOVED")
    restore(api, deprecation(api, "old", "removalId")["removalId"])
    clock.advance(days=100)
    assert (tick(api)["done"], state_of(api, "old")) == ([], "DEPRECATED")
    assert deprecation(api, "old") == {"phase": "MIGRATION", "status": "PAUSED"}


def test_it_follows_removals_by_hand_and_not_a_later_namesake(api):
    first = deprecate(api, "old")
    soft = remove(api, "old")
    assert deprecation(api, "old", "phase removalId") == {"phase": "SOFT_REMOVAL", "removalId": soft}
    remove(api, "old", mode="HARD")
    api.upsert(["old"])
    second = deprecate(api, "old")
    assert [deprecation(api, id_)["status"] for id_ in (first, second)] == ["DONE", "RUNNING"]


def test_migrating_repoints_dependents_and_removes_nothing(api):
    api.upsert(dependencies=[("user", "old")])
    deprecate(api, "old", replacement="new")
    api('mutation { migrateDependents(ref: "old") { id } }')
    assert (state_of(api, "old"), dependents(api, "new")) == ("DEPRECATED", {("user", "DIRECT", "CRITICAL")})
    progress = deprecation(api, "old", "dependentsAtStart dependentsLeft { totalCount }")
    assert progress == {"dependentsAtStart": 1, "dependentsLeft": {"totalCount": 0}}


def test_the_guide_lists_what_is_left_and_keeps_names_as_text(embedded_api, tmp_path):
    api = embedded_api
    pilot = agent_repository(api, tmp_path)
    api.upsert([{"id": "x", "kind": "AGENT", "name": "<b>|x"}], [("x", pilot)])
    deprecate(api, "pilot", replacement="clerk")
    guide = deprecation(api, "pilot", "guide")["guide"]
    assert "| trip | critical | @travel | .claude/commands/trip.md:5 |" in guide
    assert r"| \<b\>\|x | critical | unknown | no file (api) |" in guide


def test_the_notice_is_previewed_written_updated_and_taken_out(embedded_api, tmp_path):
    api = embedded_api
    agent_repository(api, tmp_path)
    before = files_in(tmp_path)
    deprecate(api, "pilot", replacement="clerk")
    preview = '{ deprecationNoticePlan(ref: "pilot") { id diffs { patch } } }'
    plan = api(preview)["deprecationNoticePlan"]
    assert "will be removed on 2030-07-30; switch to clerk" in plan["diffs"][0]["patch"]
    assert files_in(tmp_path) == before

    write = control("writeDeprecationNotice", "pilot", f'planId: "{plan["id"]}"')
    api(write)
    assert (tmp_path / PILOT).read_text().count("2030-07-30") == 2
    api(control("extendDeprecation", "pilot", "days: 1"))
    assert api.error(write)["code"] == "STALE_PLAN"
    api(control("writeDeprecationNotice", "pilot"))
    assert [(tmp_path / PILOT).read_text().count(day) for day in ("2030-07-30", "2030-07-31")] == [0, 2]

    with (tmp_path / PILOT).open("a") as file:
        file.write("Be brief.\n")
    api(control("cancelDeprecation", "pilot"))
    assert files_in(tmp_path) == before | {PILOT: before[PILOT] + b"Be brief.\n"}


def test_the_notice_marks_its_registry_entry_and_no_entry_about_something_else(embedded_api, tmp_path):
    (tmp_path / "agents.csv").write_text(f"name,description,path\npilot,Plans trips,{PILOT}\n")
    (tmp_path / "help.csv").write_text("name,agent,description\nBook a hotel,pilot,Finds a room\n")
    agent_repository(embedded_api, tmp_path)
    deprecate(embedded_api, "pilot")
    embedded_api(control("writeDeprecationNotice", "pilot"))
    assert {path for path, data in files_in(tmp_path).items() if b"DEPRECATED" in data} == {PILOT, "agents.csv"}


def test_cancelling_withdraws_a_removal_that_waits_on_a_branch(embedded_api, tmp_path):
    agent_repository(embedded_api, tmp_path)
    deprecate(embedded_api, "clerk", days=SKIP_TO_SOFT | {"softRemoval": 0})
    tick(embedded_api)
    assert git(tmp_path, "branch", "--list", "excise/*")
    embedded_api(control("cancelDeprecation", "clerk"))
    assert git(tmp_path, "branch", "--list", "excise/*") == ""


def test_it_follows_a_file_that_moves(embedded_api, tmp_path):
    api = embedded_api
    agent_repository(api, tmp_path)
    id_ = deprecate(api, "pilot")
    (tmp_path / ".claude/agents/travel").mkdir()
    (tmp_path / PILOT).rename(tmp_path / ".claude/agents/travel/pilot.md")
    api("mutation { scan { revision } }")
    assert deprecation(api, id_, "node { path state }")["node"] == {
        "path": ".claude/agents/travel/pilot.md",
        "state": "DEPRECATED",
    }
