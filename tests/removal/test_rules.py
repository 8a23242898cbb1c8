"""What may be removed, and what lifts each blocker."""

import pytest

from excise.graph.access import Role
from excise.graph.errors import ExciseError
from excise.graph.model import UsageTotal
from excise.removal.disk.changes import FileChange, read_entry
from excise.removal.pipeline.verification import require_marks_kept
from excise.removal.planning.plan import plan_removal
from excise.removal.request import Mode, RemovalRequest
from support.removals import FORCE, NEEDS_PILOT, PILOT, PLAN, REMOVE, Project, agent, skill


def use(project, ref, uses=1):
    workspace = project.workspace
    day = workspace.now().date().isoformat()
    workspace.store.add_usage(workspace.name, [UsageTotal(workspace.resolve(ref).id, day, uses=uses)])


def test_an_agent_with_only_mentions_needs_no_force(project):
    assert project().blockers("pilot") == []


@pytest.mark.parametrize(
    ("strength", "expected"),
    [
        ("CRITICAL", ["DEPENDENT_BREAKS"]),
        ("IMPORTANT", ["DEPENDENT_DEGRADES"]),
        ("OPTIONAL", []),
        ("DEVELOPMENTAL", []),
    ],
)
def test_a_direct_dependent_blocks_by_its_strength(bare, strength, expected):
    bare.api.upsert(["a", "b", "c"], [("b", "a", strength), ("c", "b")])
    assert bare.blockers("a") == expected
    assert bare.blockers("a", **FORCE) == bare.blockers("a", mode="SOFT") == bare.blockers("a", "b", "c") == []


def test_a_bidirectional_dependency_blocks_from_both_ends(bare):
    bare.api.upsert(["a", "b"], [{"source": "a", "target": "b", "bidirectional": True}])
    assert bare.blockers("a") == bare.blockers("b") == ["DEPENDENT_BREAKS"]


def test_a_softly_removed_dependent_still_blocks(bare):
    bare.api.upsert(["a", "b"], [("b", "a")])
    bare.remove("b", mode="SOFT")
    assert bare.blockers("a") == ["DEPENDENT_BREAKS"]


def test_a_stub_lifts_nothing_but_a_redirect_does(project):
    crew = project(NEEDS_PILOT)
    stubbed, redirected = crew.plan("pilot"), crew.plan("pilot", replacement="cook")
    assert [b["code"] for b in stubbed["blockers"]] == ["DEPENDENT_BREAKS"]
    assert "STUB" in {cleanup["action"] for cleanup in stubbed["cleanups"]}
    assert redirected["blockers"] == []
    assert redirected["impact"]["risk"]["level"] == "HIGH"
    assert redirected["residualRisk"]["level"] in ("LOW", "MEDIUM")


@pytest.mark.parametrize("action", ["MANUAL", "LEAVE", "STUB"])
def test_an_override_cannot_pass_for_a_redirect(project, action):
    overrides = [{"severity": "CRITICAL", "action": action}]
    assert project(NEEDS_PILOT).blockers("pilot", replacement="cook", overrides=overrides) == ["DEPENDENT_BREAKS"]


@pytest.mark.parametrize(
    ("action", "expected"), [("REMOVE", []), ("MANUAL", ["DEPENDENT_DEGRADES"]), ("LEAVE", ["DEPENDENT_DEGRADES"])]
)
def test_an_exact_important_reference_blocks_only_if_it_stays(project, action, expected):
    rule = '[[severity]]\nseverity = "IMPORTANT"\nsource = ".claude/commands/**"\n'
    crew = project(NEEDS_PILOT | {"excise.toml": rule})
    assert crew.blockers("pilot", overrides=[{"severity": "IMPORTANT", "action": action}]) == expected


def test_a_dependency_without_a_file_is_repointed_and_restored(bare):
    bare.api.upsert(["old", "new", "a", "b"], [("a", "old"), ("b", "old"), ("b", "new", "OPTIONAL")])
    before = bare.state()
    assert bare.plan("old", replacement="new")["residualRisk"]["level"] == "LOW"
    removal = bare.remove("old", replacement="new")
    assert {(*d[:2], d.strength) for d in bare.state()[1][1].values()} == {
        ("a", "new", "CRITICAL"),
        ("b", "new", "CRITICAL"),
    }
    bare.restore(removal)
    assert bare.state() == before


def test_repointing_does_not_excuse_deleting_the_files_that_a_dependent_calls(project):
    crew = project()
    crew.api.upsert(["billing"], [("billing", "pilot")])
    assert crew.blockers("pilot", replacement="cook") == ["DEPENDENT_BREAKS"]
    removal = crew.remove("pilot", replacement="cook", **FORCE)
    assert [(item["kind"], item["node"]) for item in removal["manual"]["nodes"]] == [("DEPENDENT", "billing")]
    assert ("billing", "crew:.claude/agents/cook.md") in {key[:2] for key in crew.state()[1][1]}


def test_a_replacement_that_goes_or_breaks_is_refused(bare):
    bare.api.upsert(
        ["a", "via", "far", "gone", {"id": "part", "kind": "FILE", "parent": "a"}], [("via", "a"), ("far", "via")]
    )
    bare.remove("gone", mode="SOFT")
    for replacement in ("a", "part", "far", "gone"):
        error = bare.refused("a", replacement=replacement, **FORCE)
        assert (error["code"], replacement in error["message"]) == ("INVALID_INPUT", True)


def test_use_blocks_until_time_has_passed(bare, clock):
    bare.api.upsert(["a"])
    use(bare, "a")
    assert (bare.blockers("a"), bare.blockers("a", **FORCE)) == (["RECENT_USE"], [])
    clock.advance(days=32)
    assert bare.blockers("a") == []


def test_only_a_whole_grace_period_lifts_deployed(bare, clock):
    bare.api.upsert(["app", {"id": "part", "kind": "AGENT", "stage": "DEPLOYED", "parent": "app"}])
    assert bare.blockers("app", **FORCE) == ["DEPLOYED"]
    first = bare.remove("app", mode="SOFT")
    clock.advance(days=29)
    assert bare.blockers("app", **FORCE) == ["DEPLOYED"]
    bare.restore(first)
    clock.advance(days=2)
    assert bare.blockers("app") == ["DEPLOYED"]
    bare.remove("app", mode="SOFT")
    clock.advance(days=30)
    assert bare.remove("app")["status"] == "DONE"


def test_critical_risk_takes_force_and_then_the_grace_period(bare, clock):
    users = [f"user{n}" for n in range(10)]
    bare.api.upsert(["hub", *users], [(user, "hub") for user in users])
    assert bare.refused("hub", mode="SOFT")["blockers"][0]["code"] == "CRITICAL_RISK"
    assert bare.blockers("hub", **FORCE) == ["CRITICAL_RISK"]
    bare.remove("hub", mode="SOFT", **FORCE)
    clock.advance(days=30)
    assert (bare.blockers("hub"), bare.blockers("hub", **FORCE)) == (["DEPENDENT_BREAKS"], [])


def test_nothing_but_unmarking_lifts_core(bare, clock):
    bare.api.upsert([{"id": "a", "kind": "AGENT", "core": True}])
    bare.remove("a", mode="SOFT", **FORCE)
    clock.advance(days=31)
    assert bare.blockers("a", **FORCE) == ["CORE"]
    bare.api.upsert([{"id": "a", "kind": "AGENT", "core": False}])
    assert bare.blockers("a") == []


def test_a_gap_blocks_until_it_is_ignored(project):
    crew = project({"notes.txt": b"\xff\xfe\x00\xd8broken"})
    assert (crew.blockers("pilot"), crew.blockers("pilot", **FORCE)) == (["SCAN_GAP"], [])
    crew.write({"excise.toml": 'ignore = ["notes.txt"]\n'})
    assert crew.blockers("pilot") == []


def test_nothing_lifts_a_root_or_a_nested_repository(project):
    crew = project(skill("maps") | {".claude/skills/maps/vendor/.git/HEAD": "ref: refs/heads/main\n"})
    assert (
        crew.blockers("maps", **FORCE)
        == crew.blockers("maps", mode="SOFT", quarantine=True, **FORCE)
        == ["REPOSITORY_ROOT"]
    )
    crew.write({".claude-plugin/plugin.json": '{"name": "whole"}'})
    assert crew.refused("whole", **FORCE)["blockers"][0]["code"] == "REPOSITORY_ROOT"


@pytest.mark.parametrize("how", ["quarantine", "disable"])
def test_stopping_a_softly_removed_thing_must_pass_the_blockers(project, how):
    crew = project(NEEDS_PILOT)
    use(crew, "pilot")
    assert crew.blockers("pilot", mode="SOFT") == []
    assert crew.blockers("pilot", mode="SOFT", **{how: True}) == ["DEPENDENT_BREAKS", "RECENT_USE"]


@pytest.mark.parametrize("confirm", [["Pilot"], ["pilot "], [PILOT], [], ["pilot", "pilot"], ["cook"]])
def test_only_the_exact_name_confirms(project, confirm):
    assert project().refused("pilot", confirm=confirm)["code"] == "CONFIRMATION_MISMATCH"


def test_confirmations_go_in_the_order_of_the_targets(project):
    crew = project()
    assert crew.refused("pilot", "cook", confirm=["cook", "pilot"])["code"] == "CONFIRMATION_MISMATCH"
    assert crew.remove("pilot", "cook", confirm=[f"crew:{PILOT}", "cook"])["status"] == "DONE"


def test_roles(project):
    crew = project(agent("spare"))
    viewer, editor = crew.api.as_role(Role.VIEWER), crew.api.as_role(Role.EDITOR)
    given = {"targets": ["pilot"], "mode": "HARD"}
    assert viewer("query ($i: RemovalInput!) { removalPlan(input: $i) { blockers { code } } }", i=given)
    assert viewer.error(PLAN, input=given)["code"] == "FORBIDDEN"
    patches = "query ($i: RemovalInput!) { removalPlan(input: $i) { files { nodes { patch } } } }"
    assert viewer.error(patches, i=given)["code"] == "FORBIDDEN"
    assert viewer.error(REMOVE, input=given, confirm=["pilot"])["code"] == "FORBIDDEN"
    assert editor.error(REMOVE, input=given | FORCE, confirm=["pilot"])["code"] == "FORBIDDEN"
    assert crew.refused("pilot", force=True, reason=" ")["code"] == "INVALID_INPUT"
    assert editor(REMOVE, input=given, confirm=["pilot"])["remove"]["status"] == "DONE"


@pytest.mark.parametrize(
    "given",
    [
        {"quarantine": True},
        {"mode": "SOFT", "branch": "b"},
        {"mode": "SOFT", "disable": True},
        {"overrides": [{"action": "REMOVE"}]},
        {"overrides": [{"action": "REDIRECT", "severity": "OPTIONAL"}]},
        {"overrides": [{"action": "REMOVE", "reference": "unknown"}]},
    ],
)
def test_an_input_that_makes_no_sense_is_refused(project, given):
    assert project().refused("pilot", **given)["code"] == "INVALID_INPUT"


@pytest.mark.parametrize(
    ("suffix", "importer", "removed", "fit", "unfit"),
    [
        (
            "py",
            "from util import (\n    f,\n)\nf()\n",
            "def f(): ...\ndef g(): ...\n",
            "def f(): ...\n",
            "def g(): ...\n",
        ),
        ("py", "import util as u\nu.f()\n", "f = g = 1\n", "from os import getcwd as f\n", "g = 1  # Not f.\n"),
        (
            "ts",
            'import {\n  f,\n} from "./util";\nf();\n',
            "export const f = 1, g = 2;\n",
            "export function f() {}\n",
            "function f() {}\nexport const g = 2;\n",
        ),
        (
            "ts",
            'import go from "./util";\ngo();\n',
            "export default function () {}\n",
            "export default 1;\n",
            "export const go = 1;\n",
        ),
        (
            "js",
            'const u = require("./util");\nu.f();\n',
            "module.exports = { f, g };\n",
            "exports.f = 1;\n",
            "module.exports = { g };\n",
        ),
    ],
)
def test_an_import_is_redirected_only_to_a_module_that_has_its_names(project, suffix, importer, removed, fit, unfit):
    texts = {"main": importer, "util": removed, "fit": fit, "unfit": unfit}
    crew = project({f"{name}.{suffix}": text for name, text in texts.items()})
    assert crew.blockers(f"util.{suffix}", replacement=f"fit.{suffix}") == []
    plan = crew.plan(f"util.{suffix}", replacement=f"unfit.{suffix}")
    assert [blocker["code"] for blocker in plan["blockers"]] == ["DEPENDENT_BREAKS"]
    assert "does not define" in plan["manual"]["nodes"][0]["message"]


@pytest.mark.parametrize("given", [{"mode": "HARD"}, {"mode": "SOFT", "quarantine": True}])
def test_only_an_admin_takes_away_the_file_that_declares_a_mark(project, given):
    crew = project({"excise.toml": '[[nodes]]\npath = "cook.md"\ncore = true\n'})
    editor = Project(crew.api.as_role(Role.EDITOR), crew.root.parent)
    assert editor.refused("excise.toml", **given)["code"] == "FORBIDDEN"
    assert editor.remove("pilot", **given)["status"] == "DONE"
    assert crew.workspace.resolve("cook").core
    assert crew.remove("excise.toml", **given)["status"] == "DONE"


def test_an_editors_cleanup_cannot_take_a_mark_from_a_survivor(project):
    crew = project({"excise.toml": '[[nodes]]\npath = "cook.md"\nstage = "DEPLOYED"\n'})
    plan = plan_removal(crew.workspace, crew.options, RemovalRequest(("pilot",), Mode.HARD))
    require_marks_kept(plan)
    rules = read_entry(crew.root, "excise.toml")
    plan.changes.append(FileChange("crew", "excise.toml", rules, rules.edited(b"")))
    with pytest.raises(ExciseError, match=r"cook\.md would no longer be core or DEPLOYED"):
        require_marks_kept(plan)
