"""Branch mode."""

import pytest

from excise.removal.disk.git import git as safe_git
from excise.removal.records import soft_removals
from excise.removal.undo.recovery import recover
from support.removals import PILOT, README, agent, commit_all, git, tree


@pytest.fixture
def crew(project):
    made = project()
    commit_all(made.root)
    made.scan()
    return made


def test_the_commit_holds_only_the_plan_and_runs_nothing_of_the_repository(crew, tmp_path):
    trap = tmp_path / "trap.sh"
    trap.write_text(f"#!/bin/sh\ntouch {tmp_path}/ran\ncat\n")
    trap.chmod(0o755)
    crew.write({"staged.txt": "Mine.\n", ".git/info/attributes": "* filter=trap\n"})
    git(crew.root, "add", "staged.txt")
    for hook in ("reference-transaction", "post-checkout", "pre-commit", "post-index-change"):
        (crew.root / ".git/hooks" / hook).symlink_to(trap)
    for key in ("core.fsmonitor", "filter.trap.clean", "filter.trap.smudge"):
        git(crew.root, "config", key, str(trap))
    before, index = tree(crew.root), (crew.root / ".git/index").read_bytes()

    removal = crew.remove("pilot", branch="retire/pilot", reason="Nobody flies.")
    safe_git(crew.root, "worktree", "add", "--detach", str(tmp_path / "copy"), "retire/pilot")

    assert not (tmp_path / "ran").exists()
    assert (tree(crew.root), (crew.root / ".git/index").read_bytes(), crew.state_of("pilot")) == (
        before,
        index,
        "ACTIVE",
    )
    assert git(crew.root, "diff-tree", "-r", "--name-status", "main", "retire/pilot").split() == [
        "D",
        PILOT,
        "M",
        "README.md",
    ]
    assert git(crew.root, "log", "-1", "--format=%B", removal["branch"]).startswith("Remove pilot\n\nNobody flies.")


@pytest.mark.parametrize("how", ["--ff-only", "--squash"])
def test_the_graph_follows_the_merge_and_only_that(crew, how):
    before = tree(crew.root)
    crew.remove("pilot", mode="SOFT")
    removal = crew.remove("pilot", branch="retire")
    assert [soft.branch_pending for soft in soft_removals(crew.workspace)] == [True]
    for branch in ("retire", "main"):
        git(crew.root, "checkout", "-q", branch)
        assert (recover(crew.workspace, crew.options), crew.scan(), crew.state_of("pilot")) == (
            [],
            None,
            "SOFT_REMOVED",
        )
    git(crew.root, "merge", "-q", how, "retire")
    git(crew.root, "commit", "-q", "--allow-empty", "-m", "Merge")
    recover(crew.workspace, crew.options)
    assert (crew.state_of("pilot"), soft_removals(crew.workspace)) == (None, [])
    crew.restore(removal)
    assert (tree(crew.root), crew.state_of("pilot")) == (before, "ACTIVE")


def test_restoring_an_unmerged_removal_deletes_its_branch_unless_somebody_built_on_it(crew):
    first, second = crew.remove("pilot", branch="one"), crew.remove("cook", branch="two")
    git(
        crew.root,
        "update-ref",
        "refs/heads/two",
        git(crew.root, "commit-tree", "two^{tree}", "-p", "two", "-m", "More"),
    )
    assert crew.restore(first)["warnings"] == []
    assert "stays" in crew.restore(second)["warnings"][0]
    assert git(crew.root, "branch", "--format=%(refname:short)").split() == ["main", "two"]


def test_line_endings_that_git_converts_are_stored_as_git_would(crew):
    git(crew.root, "config", "core.autocrlf", "true")
    crew.write({"README.md": README.replace("\n", "\r\n")})
    crew.remove("pilot", branch="retire")
    assert git(crew.root, "diff", "--numstat", "main", "retire", "--", "README.md").split()[:2] == ["0", "1"]


def test_what_cannot_go_on_a_branch_is_refused(crew):
    for name, code in (
        ("main", "CONFLICT"),
        ("a..b", "INVALID_INPUT"),
        ("-x", "INVALID_INPUT"),
        ("a\nb", "INVALID_INPUT"),
    ):
        assert crew.refused("pilot", branch=name)["code"] == code
    crew.write(agent("untracked") | {"README.md": README + "Not committed.\n"})
    assert "README.md" in crew.refused("pilot", branch="retire")["message"]
    assert "does not track" in crew.refused("untracked", branch="retire")["message"]
    assert git(crew.root, "branch", "--format=%(refname:short)") == "main"


def test_restoring_a_soft_removal_withdraws_its_hard_removal_from_the_branch(crew):
    soft, hard = crew.remove("pilot", mode="SOFT"), crew.remove("pilot", branch="retire")
    crew.restore(soft)
    assert (crew.removal(hard["id"])["status"], git(crew.root, "branch", "--list", "retire")) == ("RESTORED", "")
