import json
import sys
from pathlib import Path

import pytest

from support.removals import commit_all, git, skill, tree, write

CODE = {
    "main.py": "import used\n\nif __name__ == '__main__':\n    used.go()\n",
    "used.py": "import os\n\n\ndef go():\n    pass\n",
    "ping.py": "import pong\n",
    "pong.py": "import ping\n",
    "lib/unread.py": "x = 1\n",
    "tests/test_unread.py": "import lib.unread\n",
}
RUFF = [sys.executable, "-m", "ruff", "check", "--isolated", "--no-cache", "--select", "F401"]


@pytest.fixture(autouse=True)
def code(root):
    write(root, CODE)
    commit_all(root)


def python(script):
    return [sys.executable, "-c", script]


def outcomes(report):
    return {fix["title"]: fix["status"] for fix in report["fixes"]}


def test_dead_code_goes_in_the_worktree_and_the_checkout_is_untouched(excise, root, monkeypatch):
    write(root, {".git/hooks/post-checkout": f"#!/bin/sh\ntouch {root}/ran\n"})
    (root / ".git/hooks/post-checkout").chmod(0o755)
    monkeypatch.setenv("EXCISE_PURGE_HOOK", json.dumps(["touch", f"{root}/purged"]))
    before = tree(root), git(root, "for-each-ref"), git(root, "status", "--porcelain")
    report = excise("simplify --json")
    assert (tree(root), git(root, "for-each-ref"), git(root, "status", "--porcelain")) == before
    assert report["changed"] == ["lib/unread.py", "ping.py", "pong.py", "tests/test_unread.py"]
    assert report["before"] == {"files": 6, "lines": 13, "complexity": 1, "cycles": 1}
    assert report["after"] == {"files": 2, "lines": 9, "complexity": 1, "cycles": 0}
    assert git(report["worktree"], "rev-parse", "HEAD") == git(root, "rev-parse", "HEAD")
    assert "-import pong" in Path(report["patch"]).with_name("report.md").read_text()
    git(root, "apply", report["patch"])
    assert not (root / "ping.py").exists()


def test_a_fix_that_fails_a_check_is_dropped_and_the_others_stay(excise, monkeypatch):
    monkeypatch.setenv("EXCISE_CHECKS", json.dumps([{"name": "tests", "command": python("import ping")}]))
    report = excise("simplify --json")
    assert outcomes(report) == {
        "Remove lib/unread.py, tests/test_unread.py": "applied",
        "Remove ping.py, pong.py": "dropped",
    }
    assert "No module named 'ping'" in report["fixes"][1]["reason"]
    assert report["changed"] == ["lib/unread.py", "tests/test_unread.py"]
    assert Path(report["worktree"], "ping.py").exists()


def test_a_check_that_fails_anyway_vouches_for_nothing(excise, monkeypatch):
    monkeypatch.setenv("EXCISE_CHECKS", json.dumps([{"name": "tests", "command": ["false"]}]))
    assert set(outcomes(excise("simplify --json")).values()) == {"dropped"}


def test_work_that_is_not_committed_keeps_code_alive(excise, root):
    write(root, {"used.py": "import ping\n", "lib/unread.py": "x = 2\n"})
    report = excise("simplify --fast --json")
    assert (set(outcomes(report).values()), report["changed"]) == ({"dropped"}, [])


def test_analysers_report_and_their_fixers_are_held_to_the_scope_and_the_review(excise, root, monkeypatch):
    write(root, {"other.py": "import sys\n"})
    commit_all(root)
    analysers = {
        "ruff": {"report": [*RUFF, "--output-format", "json"], "fix": [*RUFF, "--fix"]},
        "garbler": {"report": ["no-such-program"], "fix": python("open('used.py', 'a').write('def (')")},
        "unbinder": {"fix": python("open('used.py', 'w').write('def stay():\\n    go()\\n')")},
        "deleter": {"fix": ["rm", "used.py"]},
    }
    monkeypatch.setenv("EXCISE_ANALYSERS", json.dumps(analysers))
    report = excise("simplify used.py --json")
    assert [(fix["rule"], fix["status"]) for fix in report["fixes"]] == [
        ("ruff", "applied"),
        ("garbler", "dropped"),
        ("unbinder", "dropped"),
        ("deleter", "dropped"),
    ]
    assert [finding["rule"] for finding in report["findings"]] == ["ruff/F401"]
    assert (report["changed"], report["linesRemoved"], report["linesAdded"]) == (["used.py"], 1, 0)
    assert "garbler gave no report" in report["notes"][0]


def test_a_stale_registry_entry_is_taken_out(excise, root):
    manifest = '{\n  "name": "ops",\n  "skills": ["./skills/audit", "./skills/gone"]\n}\n'
    write(
        root,
        {"ops/.claude-plugin/plugin.json": manifest, "ops/skills/audit/SKILL.md": next(iter(skill("audit").values()))},
    )
    commit_all(root)
    report = excise("simplify ops --json")
    assert Path(report["worktree"], "ops/.claude-plugin/plugin.json").read_text() == manifest.replace(
        ', "./skills/gone"', ""
    )


def test_the_time_limit_says_what_was_not_reached(excise):
    report = excise("simplify --seconds 0 --json")
    assert set(outcomes(report).values()) == {"not reached"}
    assert ["unmeasured" in note for note in report["notes"]] == [True, False]


def test_only_old_worktrees_without_anybodys_work_are_pruned(excise, root, monkeypatch):
    untouched, edited = (Path(excise("simplify ping.py --fast --seconds 0 --json")["worktree"]) for _ in range(2))
    write(edited, {"notes.txt": "Mine."})
    assert untouched.exists()
    monkeypatch.setenv("EXCISE_WORKTREE_DAYS", "0")
    assert "Kept the old worktree" in excise("simplify --fast --seconds 0")
    assert (untouched.exists(), edited.exists()) == (False, True)
    assert str(untouched) not in git(root, "worktree", "list")
