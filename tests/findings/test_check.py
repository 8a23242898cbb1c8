import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from support.removals import NEEDS_PILOT, PILOT, agent, commit_all, git, skill, tree, write

PROJECT = Path(__file__).parents[2]
FLY = ".claude/commands/fly.md"
OLD_FAULT = {".claude/commands/old.md": "Load @.claude/agents/ghost.md first.\n"}
BY_NAME = {".claude/commands/plan.md": "Hand the route to the `route-planner` agent.\n"}


@pytest.fixture(autouse=True)
def crew(root):
    files = agent("pilot") | agent("cook") | agent("route-planner") | NEEDS_PILOT | OLD_FAULT | BY_NAME
    write(root, files | {"CHANGELOG.md": "Added .claude/agents/cook.md\n"})
    commit_all(root)


def failures(excise, options="--base HEAD", code=1):
    return [(f["rule"], f["location"]["path"]) for f in excise(f"check {options} --json", code)["failures"]]


def test_a_deletion_is_judged_on_the_graph_as_it_was_and_only_new_faults_fail(excise, root):
    assert failures(excise, code=0) == []
    (root / PILOT).unlink()
    commit_all(root)
    before = tree(root)
    verdict = excise("check --base HEAD~1 --json", 1)
    assert [(f["rule"], f["location"]["path"]) for f in verdict["failures"]] == [("broken-reference", FLY)]
    assert verdict["affected"] == [{"id": f"crew:{FLY}", "effect": "BREAKS"}]
    assert verdict["risk"]["level"] == "HIGH"
    assert tree(root) == before


def test_a_name_left_behind_fails_after_a_deletion_or_a_renaming_but_not_after_a_move(excise, root):
    planner = root / ".claude/agents/route-planner.md"
    text = planner.read_text()
    planner.unlink()
    assert failures(excise) == [("broken-reference", *BY_NAME)]
    write(root, agent("navigator"))
    assert failures(excise) == [("broken-reference", *BY_NAME)]
    write(root, {".claude/agents/air/route-planner.md": text})
    assert failures(excise, code=0) == []


def test_a_name_that_falls_to_an_older_namesake_is_a_warning(excise, root):
    write(root, skill("route-planner") | {".claude/commands/plan.md": "Then:\n\n- **route-planner**: finds the way\n"})
    commit_all(root)
    git(root, "rm", "-q", ".claude/agents/route-planner.md")
    assert [f["location"]["path"] for f in excise("check --base HEAD --json")["warnings"]] == [*BY_NAME]


def test_a_clean_removal_a_shifted_line_and_a_moved_old_fault_pass(excise, root):
    git(root, "rm", "-q", ".claude/agents/cook.md")
    git(root, "mv", *OLD_FAULT, ".claude/commands/older.md")
    write(root, {FLY: f"First this.\n\n{NEEDS_PILOT[FLY]}"})
    assert failures(excise, code=0) == []


def test_the_branch_is_compared_with_where_it_left_the_base(excise, root):
    git(root, "branch", "topic")
    write(root, agent("ghost"))
    commit_all(root)
    git(root, "checkout", "-q", "topic")
    assert failures(excise, "--base main", 0) == []


def test_a_change_cannot_hide_its_faults_with_settings_or_a_baseline(excise, root):
    (root / PILOT).unlink()
    excise("check --write-baseline")
    write(root, {"excise.toml": 'ignore = [".claude"]\n[findings]\ndisable = "broken-reference"'})
    assert failures(excise) == [("broken-reference", FLY)]


def test_a_baseline_accepts_known_findings_wherever_their_lines_move(excise, root):
    assert failures(excise, "") == [("broken-reference", *OLD_FAULT)]
    excise("check --write-baseline")
    write(root, {path: f"\n\n{text}" for path, text in OLD_FAULT.items()})
    assert "Passed, 1 accepted" in excise("check")
    (root / PILOT).unlink()
    assert failures(excise, "") == [("broken-reference", FLY)]


@pytest.mark.parametrize("how", ["store", "settings", "notice"])
def test_only_a_new_use_of_something_deprecated_fails(excise, root, how):
    if how == "store":
        excise("deprecate pilot --confirm pilot")
    else:
        notice = agent("pilot", "> **(DEPRECATED pilot will be removed on 2031-01-01)**\n")
        write(root, notice if how == "notice" else {"excise.toml": f'[findings]\ndeprecated = "{PILOT}"'})
        commit_all(root)
    write(root, {".claude/commands/land.md": NEEDS_PILOT[FLY]})
    assert failures(excise) == [("deprecated-dependency", ".claude/commands/land.md")]


def test_a_new_layer_violation_fails(excise, root):
    write(root, {"excise.toml": 'layers = ["web", "core"]', "web/page.py": "", "core/old.py": "import web.page\n"})
    commit_all(root)
    write(root, {"core/new.py": "import web.page\n"})
    assert failures(excise) == [("layer-violation", "core/new.py")]


def test_risk_above_the_chosen_level_fails(excise, root):
    git(root, "rm", "-q", PILOT)
    write(root, {FLY: "Fly it yourself.\n"})
    assert failures(excise, "--base HEAD --max-risk high", 0) == []
    assert failures(excise, "--base HEAD --max-risk medium") == [("risky-deletion", PILOT)]


def test_an_unknown_base_is_an_error(excise):
    assert "is no commit" in excise("check --base nowhere", 3)


def test_every_output_keeps_a_files_name_as_text(excise, root):
    write(root, {".claude/commands/a,b|<i> 5%.md": NEEDS_PILOT[FLY]})
    git(root, "rm", "-q", PILOT)
    annotations = excise("check --base HEAD --format github --sarif ../out.sarif --markdown ../out.md", 1)
    assert annotations.startswith("::error file=.claude/commands/a%2Cb|<i> 5%25.md,line=1,title=broken-reference::")
    results = json.loads((root.parent / "out.sarif").read_text())["runs"][0]["results"]
    uris = [result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"] for result in results]
    assert uris == [".claude/commands/a%2Cb%7C%3Ci%3E%205%25.md", FLY]
    comment = (root.parent / "out.md").read_text()
    assert "```mermaid\nflowchart LR" in comment
    assert "n0 ==> n1" in comment
    assert "|<i>" not in comment
    assert excise("import-findings ../out.sarif --json")["placed"] == 2


def test_the_actions_script_fails_and_writes_a_summary(root, tmp_path):
    script = yaml.safe_load((PROJECT / "action.yml").read_text())["runs"]["steps"][-1]["run"]
    (tmp_path / "excise").symlink_to(sys.prefix)
    git(root, "rm", "-q", PILOT)
    given = {"BASE": "main", "FOLDER": ".", "MAX_RISK": "LOW", "RUNNER_TEMP": str(tmp_path)}
    given |= {"GITHUB_STEP_SUMMARY": str(tmp_path / "summary"), "EXCISE_HOME": str(tmp_path / "home")}
    done = subprocess.run(
        ["bash", "-eo", "pipefail", "-c", script], cwd=root, env=os.environ | given, capture_output=True
    )
    assert done.returncode == 1, done.stderr
    assert "Failed: 2 new findings" in (tmp_path / "summary").read_text()
