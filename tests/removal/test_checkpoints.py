"""Going back to a checkpoint."""

from excise.graph.access import Role
from support.removals import FORCE, NEEDS_PILOT, PILOT, agent, tree

CREATE = 'mutation { createCheckpoint(name: "start") { revision } }'
REVERT = 'mutation ($key: String) { revert(checkpoint: "start", idempotencyKey: $key) { revision events files } }'


def test_a_revert_undoes_every_decision_and_keeps_what_people_wrote(crew):
    crew.write(agent("spare"))
    crew.scan()
    crew.api.upsert(["billing"], [("billing", "cook", "OPTIONAL")])
    earlier = crew.remove("spare")
    crew.api(CREATE)
    files, graph = crew.state()
    removals = [crew.remove("pilot"), crew.remove("cook", mode="SOFT", quarantine=True), crew.remove("cook")]
    crew.restore(earlier)
    crew.api.upsert(["new", {"id": "crew:.claude/agents/medic.md", "kind": "AGENT", "core": True}], [("new", "medic")])
    crew.write({"notes.txt": "Mine.\n"})
    crew.scan()

    assert crew.api(REVERT)["revert"]["events"] == 5

    now = crew.state()
    assert now[0].pop("notes.txt") and now[1][0].pop("crew:notes.txt")
    assert now == (files, graph)
    assert [crew.removal(each["id"])["status"] for each in (earlier, *removals)] == ["DONE", *["RESTORED"] * 3]
    assert crew.restore(earlier)["status"] == "RESTORED"


def test_a_conflict_in_one_file_stops_the_whole_revert(project):
    crew = project(NEEDS_PILOT)
    crew.api(CREATE)
    crew.remove("cook")
    crew.remove("pilot", **FORCE)
    crew.write({PILOT: "Somebody else.\n"})
    crew.scan()
    before = crew.state()
    error = crew.api.error(REVERT)
    assert (error["code"], PILOT in error["message"], crew.state()) == ("CONFLICT", True, before)


def test_a_revert_deletes_no_file_that_was_edited_since(project):
    crew = project()
    removal = crew.remove("pilot")
    crew.api(CREATE)
    crew.restore(removal)
    crew.write(agent("pilot", "A day's work.\n"))
    before = tree(crew.root)
    assert (crew.api.error(REVERT)["code"], tree(crew.root)) == ("CONFLICT", before)


def test_only_an_admin_reverts_and_a_retry_acts_once(bare):
    assert bare.api.error(REVERT)["code"] == "NOT_FOUND"
    bare.api(CREATE)
    bare.api.upsert(["a"])
    assert bare.api.error(CREATE)["code"] == "CONFLICT"
    assert bare.api.as_role(Role.EDITOR).error(REVERT)["code"] == "FORBIDDEN"
    first = bare.api(REVERT, key="once")
    bare.api.upsert(["b"])
    assert (bare.api(REVERT, key="once"), set(bare.state()[1][0])) == (first, {"b"})
    bare.api(REVERT)
    assert bare.state()[1][0] == {}
