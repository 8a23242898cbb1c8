import random
import subprocess

import pytest

from excise.graph.model import Change, Node, NodeKind, Rows
from excise.graph.repositories import Repository
from excise.removal.owners import CodeOwners, owners_of, read_codeowners


@pytest.mark.parametrize(
    ("pattern", "matched", "unmatched"),
    [
        ("*", ["a", "a/b/c.md"], []),
        ("*.js", ["a.js", "lib/deep/a.js"], ["a.jsx", "a.JS"]),
        ("/build/logs/", ["build/logs/a", "build/logs/old/a"], ["x/build/logs/a", "build/logs"]),
        ("docs/*", ["docs/a.md"], ["docs/deep/a.md", "x/docs/a.md"]),
        ("apps/", ["apps/a", "x/apps/y/a"], ["apps", "myapps/a"]),
        ("**/logs", ["logs/a", "x/y/logs/z/a"], ["x/blogs/a"]),
        ("/apps/github", ["apps/github", "apps/github/a/b"], ["apps/github2/a"]),
        ("a/**/b.md", ["a/b.md", "a/x/y/b.md"], ["x/a/b.md"]),
        ("a/**", ["a/b", "a/b/c"], ["a"]),
        ("file?.md", ["file1.md"], ["file.md", "file/.md"]),
        (r"my\ notes/", ["my notes/a"], ["my/a"]),
        ("c++/(x).h", ["c++/(x).h"], ["cc/x.h"]),
        ("*a" * 40 + "b", ["a" * 40 + "b"], ["b" + "a" * 200]),
    ],
)
def test_patterns(pattern, matched, unmatched):
    owners = CodeOwners(f"{pattern} @team")
    assert [path for path in matched + unmatched if owners.of(path)] == matched


def test_the_last_line_wins_and_one_without_owners_clears_them():
    owners = CodeOwners("* @all\n/apps/ @org/apps ops@example.com # why\n/apps/free\n")
    assert [owners.of(p) for p in ("a", "apps/a", "apps/free/a")] == [("@all",), ("@org/apps", "ops@example.com"), ()]


@pytest.mark.parametrize("line", ["!a.c @x", "a.[ch] @x", "a.c not-an-owner", "# a.c @x", r"\#a @x"])
def test_a_line_with_an_error_is_skipped(line):
    owners = CodeOwners(f"* @all\n{line}\n")
    assert {owners.of(path) for path in ("a.c", "!a.c", "#a", "a.[ch]")} == {("@all",)}


def test_each_section_adds_its_owners():
    owners = CodeOwners("* @all\n[Docs][2] @writers\n*.md\nlegal.md @legal\n^[Security]\nlegal.md @security\n")
    assert owners.of("a.md") == ("@all", "@writers")
    assert owners.of("legal.md") == ("@all", "@legal", "@security")


def test_patterns_agree_with_git_where_the_rules_are_the_same(tmp_path):
    subprocess.run(["git", "init", "-q", tmp_path], check=True)
    pick = random.Random(1)
    paths = sorted({"/".join(pick.choices(["a", "b", "ab", "a.b"], k=pick.randint(1, 4))) for _ in range(150)})
    for _ in range(60):
        parts = [
            *pick.choices(["a", "b", "*", "**", "a*", "?b"], k=pick.randint(0, 2)),
            pick.choice(["a", "*b", "a*b"]),
        ]
        pattern = pick.choice(["", "/"]) + "/".join(parts) + pick.choice(["", "/"])
        (tmp_path / ".gitignore").write_text(pattern)
        ask = ["git", "check-ignore", "--stdin"]
        ignored = subprocess.run(ask, cwd=tmp_path, input="\n".join(paths), capture_output=True, text=True).stdout
        owners = CodeOwners(f"{pattern} @team")
        assert [path for path in paths if owners.of(path)] == ignored.split(), pattern


def test_the_first_place_counts_as_windows_saves_it_and_no_link_leads_out(tmp_path):
    root = tmp_path / "repository"
    (root / ".github").mkdir(parents=True)
    (root / "CODEOWNERS").write_bytes("*\t@root\r\n".encode("utf-8-sig"))
    (tmp_path / "outside").write_text("* @outside")
    (root / ".github/CODEOWNERS").symlink_to(tmp_path / "outside")
    assert read_codeowners(root).of("a") == ("@root",)
    (root / ".github/CODEOWNERS").unlink()
    (root / ".github/CODEOWNERS").write_text("* @first")
    assert read_codeowners(root).of("a") == ("@first",)


def test_a_declared_owner_beats_a_parents_which_beats_codeowners(embedded_api, tmp_path):
    (tmp_path / "CODEOWNERS").write_text("*.md @writers\n")

    def node(name, **fields):
        return Node(name, NodeKind.FILE, name, repository="r", path=name, **fields)

    leaves = [node("own.md", parent="mid", owner="own"), node("heir.md", parent="mid"), node("free.md"), node("x.py")]
    nodes = [node("top", owner="platform"), node("mid", parent="top"), *leaves]
    workspace = embedded_api.workspace
    workspace.commit(Change(Rows(nodes, records=[Repository("r", tmp_path).record()])), 0, kind="upsert", actor="test")
    expected = {"own.md": ("own",), "heir.md": ("platform",), "free.md": ("@writers",), "x.py": ()}
    assert owners_of(workspace, workspace.view(), leaves) == expected
