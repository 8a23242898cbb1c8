"""What a plan shows, and that exactly that is applied."""

import random
import shutil

import pytest

from excise.removal.disk.changes import FileChange, read_entry
from excise.removal.disk.diff import diffs_of
from support.removals import FORCE, NEEDS_PILOT, PILOT, README, agent, commit_all, git, skill, tree, write

MAPS = ".claude/skills/maps"


def files_only(root):
    return {path: entry for path, entry in tree(root, times=False).items() if entry[1] is not False}


def test_a_plan_changes_nothing_and_is_the_same_twice(crew):
    before, revision = crew.state(), crew.workspace.revision()
    assert crew.plan("pilot") == crew.plan(PILOT, reason="Any.")
    assert (crew.state(), crew.workspace.revision()) == (before, revision)


def test_git_applies_the_diff_to_the_same_result(project, tmp_path):
    awkward = {
        f"{MAPS}/.env": "API_KEY=hunter2hunter2\n",
        f"{MAPS}/logo.png": b"\x89PNG\0\1\2",
        f"{MAPS}/empty": "",
        f'{MAPS}/say "höi" now.txt': "no line end",
        ".gitignore": ".env\n",
        "docs/crlf.md": f"# Skills\r\n\r\n- [maps](../{MAPS}/SKILL.md)\r\n- other",
        "docs/latin 1.md": f"# Caf\xe9\n\n- [maps](../{MAPS}/SKILL.md)\n- other\n".encode("latin-1"),
        "docs/wide.md": f"# Skills\n\n- [maps](../{MAPS}/SKILL.md)\n- other\n".encode("utf-16"),
    }
    crew = project(skill("maps") | awkward)
    (crew.root / MAPS / "link").symlink_to("logo.png")
    (crew.root / MAPS / "empty").chmod(0o755)
    plan = crew.plan("maps")
    copy = shutil.copytree(crew.root, tmp_path / "copy", symlinks=True)
    git(copy, "apply", input=plan["diffs"][0]["patch"].encode())
    crew.remove("maps", planId=plan["id"])
    assert files_only(copy) == files_only(crew.root)
    assert [file["path"] for file in plan["files"]["nodes"] if not file["deleted"]] == sorted(awkward)[-3:]
    assert "hunter2" not in str(plan)


def test_git_applies_the_diff_of_any_edit(tmp_path):
    rng, changes = random.Random(4), []
    lines = [b"a\n", b"b\r\n", b"\n", b"-- c\n", b"\\ d\n", b"e\x0cf\n", b"g\rh\n", "ü\n".encode(), b"no end"]
    for number in range(200):
        old = rng.choices(lines, k=rng.randrange(30))
        new = [part for line in old for part in rng.choices([[line], [], [line, rng.choice(lines)]], [8, 1, 1])[0]]
        write(tmp_path, {f"f{number}": b"".join(old)})
        before = read_entry(tmp_path, f"f{number}")
        if before.data != b"".join(new):
            changes.append(FileChange("r", f"f{number}", before, before.edited(b"".join(new))))
    git(tmp_path, "apply", "--whitespace=nowarn", input=diffs_of(changes)["r"].encode())
    assert [(tmp_path / change.path).read_bytes() for change in changes] == [change.after.data for change in changes]


@pytest.mark.parametrize(
    "edit",
    [
        {"README.md": README + "More.\n"},
        {PILOT: agent("pilot", "Changed.\n")[PILOT]},
        {"docs/new.md": "See [pilot](../.claude/agents/pilot.md).\n"},
    ],
)
def test_a_file_edited_after_the_preview_makes_the_plan_stale(crew, edit):
    plan = crew.plan("pilot")
    crew.write(edit)
    assert crew.refused("pilot", planId=plan["id"])["code"] == "STALE_PLAN"


def test_only_what_the_plan_rests_on_makes_it_stale(project):
    crew = project()
    plan = crew.plan("pilot")
    assert crew.refused("pilot", planId=plan["id"], replacement="cook")["code"] == "STALE_PLAN"
    crew.api.upsert(["other"], [("other", "pilot", "OPTIONAL")])
    assert crew.refused("pilot", planId=plan["id"])["code"] == "STALE_PLAN"
    plan = crew.plan("pilot")
    crew.api.upsert(["unrelated"])
    crew.write({"notes.txt": "Unrelated.\n"})
    assert crew.remove("pilot", planId=plan["id"])["status"] == "DONE"


def test_ignored_files_are_shown_backed_up_and_restored(project):
    crew = project(skill("maps") | {f"{MAPS}/__pycache__/a.pyc": b"\0"})
    plan = crew.plan("maps")
    assert [file["path"] for file in plan["files"]["nodes"] if file["ignored"]] == [f"{MAPS}/__pycache__/a.pyc"]
    assert "a.pyc" in plan["warnings"][0]
    crew.write({f"{MAPS}/__pycache__/b.pyc": b"\0\0"})
    assert crew.refused("maps", planId=plan["id"])["code"] == "STALE_PLAN"
    before = crew.state()
    removal = crew.remove("maps")
    assert not (crew.root / MAPS).exists()
    crew.restore(removal)
    assert crew.state() == before


def test_a_folder_past_the_limit_is_refused(project):
    crew = project(skill("maps") | {f"{MAPS}/big.bin": bytes(2000)}, max_removal_bytes=1000)
    assert crew.refused("maps")["code"] == "LIMIT_EXCEEDED"


def test_links_are_unlinked_and_never_followed(project, tmp_path):
    write(tmp_path, {"outside/keep.txt": "Mine.\n"})
    crew = project(skill("maps") | {"docs/use.md": "# Use\n\n- [atlas](../atlas.md)\n- other\n"})
    (crew.root / MAPS / "outside").symlink_to(tmp_path / "outside")
    (crew.root / "atlas.md").symlink_to(f"{MAPS}/SKILL.md")
    crew.scan()
    before, outside = crew.state(), tree(tmp_path / "outside")
    removal = crew.remove("maps", **FORCE)
    assert not (crew.root / "atlas.md").is_symlink()
    assert "atlas" not in crew.read("docs/use.md")
    assert tree(tmp_path / "outside") == outside
    crew.restore(removal)
    assert crew.state() == before


def test_a_reference_override_beats_one_for_its_severity(project):
    crew = project({"docs/more.md": "# More\n\n- [pilot](../.claude/agents/pilot.md)\n- other\n"})
    kept = [c["reference"]["id"] for c in crew.plan("pilot")["cleanups"] if c["reference"]["path"] == "README.md"]
    overrides = [{"reference": id_, "action": "REMOVE"} for id_ in kept] + [
        {"severity": "OPTIONAL", "action": "MANUAL"}
    ]
    removal = crew.remove("pilot", overrides=overrides)
    assert "pilot" not in crew.read("README.md")
    assert {item["path"] for item in removal["manual"]["nodes"]} == {"docs/more.md"}


def test_a_file_in_a_skill_is_redirected_to_its_counterpart(project):
    scripts = {f"{MAPS}/run.py": "", ".claude/skills/charts/run.py": "", "go.sh": f"python3 {MAPS}/run.py\n"}
    crew = project(skill("maps") | skill("charts") | scripts)
    crew.remove("maps", replacement="charts")
    assert crew.read("go.sh") == "python3 .claude/skills/charts/run.py\n"


def test_the_order_puts_dependents_first_and_groups_cycles(bare):
    nodes = ["base", "x", "y", "top", {"id": "part", "kind": "FILE", "parent": "top"}]
    bare.api.upsert(nodes, [("x", "y"), ("y", "x"), ("x", "base"), ("part", "y")])
    groups = bare.plan("base", "y", "top", "x")["order"]["nodes"]
    assert [[node["id"] for node in group["nodes"]] for group in groups] == [["top"], ["x", "y"], ["base"]]


def test_a_cascade_takes_only_what_no_survivor_needs(bare):
    nodes = ["a", "b", "own", "deep", "ring1", "ring2", "both", "shared", "under", "stays", "read"]
    edges = [("a", "own"), ("own", "deep"), ("a", "ring1"), ("ring1", "ring2"), ("ring2", "ring1"), ("a", "both")]
    edges += [("b", "both"), ("a", "shared"), ("stays", "shared", "OPTIONAL"), ("shared", "under"), ("a", "core")]
    bare.api.upsert([*nodes, {"id": "core", "kind": "AGENT", "core": True}], [*edges, ("a", "read", "OPTIONAL")])

    def offered(*targets):
        return {node["name"] for node in bare.plan(*targets)["cascade"]["nodes"]}

    assert offered("a") == {"own", "deep", "ring1", "ring2"}
    assert offered("a", "b") == {"own", "deep", "ring1", "ring2", "both"}
    bare.remove("a", cascade=True)
    assert set(bare.state()[1][0]) == {"b", "both", "shared", "under", "stays", "read", "core"}


def test_a_cascade_takes_launchers_but_no_other_dependent(project):
    crew = project({".claude/commands/pilot.md": "Load and follow @.claude/agents/pilot.md\n"})
    assert (crew.blockers(PILOT), crew.blockers(PILOT, cascade=True)) == (["DEPENDENT_BREAKS"], [])
    crew.write(NEEDS_PILOT)
    assert crew.blockers(PILOT, cascade=True) == ["DEPENDENT_BREAKS"]


def test_a_namesake_that_comes_out_from_behind_is_named(project):
    other = {
        "plugins/ops/agents/pilot.md": agent("pilot")[PILOT],
        "plugins/ops/.claude-plugin/plugin.json": '{"name": "ops"}',
    }
    assert "crew:plugins/ops/agents/pilot.md" in project(other).plan(PILOT)["warnings"][0]


def test_a_cascade_takes_a_plugins_file_but_not_a_skills_file_or_an_entry_point(project):
    loads = ["plugins/ops/notes/only.md", f"{MAPS}/table.md", ".claude/agents/cook.md"]
    files = {"plugins/ops/.claude-plugin/plugin.json": '{"name": "ops"}', loads[0]: "Notes.\n", loads[1]: "Table.\n"}
    crew = project(files | skill("maps") | agent("pilot", "".join(f"Load and follow @{path}\n" for path in loads)))
    assert crew.plan("pilot")["cascade"]["nodes"] == [{"name": "only.md"}]


@pytest.mark.parametrize("prepare", [commit_all, lambda root: git(root, "init", "-q"), lambda root: None])
@pytest.mark.parametrize("rules", [".gitignore", f"{MAPS}/.gitignore"])
def test_an_ignored_file_in_a_hosts_folder_is_named_but_not_shown(project, prepare, rules):
    ignored = [f"{MAPS}/config.local.json", f"{MAPS}/own/notes.md"]
    files = {rules: "[z-a\n*.local.*\nown/\n!shared.local.md\n", f"{MAPS}/shared.local.md": "For all.\n"}
    crew = project(skill("maps") | files | dict.fromkeys(ignored, '{"pin": "hunter2"}'))
    prepare(crew.root)
    plan = crew.plan("maps")
    assert ("hunter2" in str(plan), "For all." in str(plan)) == (False, True)
    assert all(path in plan["warnings"][0] for path in ignored)


ONLY_SKILL = {".agents/skills/maps/SKILL.md": skill("maps")[f"{MAPS}/SKILL.md"]}


@pytest.mark.parametrize("how", [{}, {"mode": "SOFT", "quarantine": True}, {"branch": "retire"}])
def test_an_emptied_folder_is_kept_for_what_links_to_it(project, tmp_path, how):
    crew = project(ONLY_SKILL)
    (crew.root / ".claude/skills").symlink_to("../.agents/skills")
    commit_all(crew.root)
    crew.scan()
    before = files_only(crew.root)
    removal = crew.remove("maps", **how)
    git(crew.root, *(["merge", "retire"] if "branch" in how else ["add", "-A"]))
    git(crew.root, "checkout-index", "-a", f"--prefix={tmp_path}/clone/")
    assert [path.name for path in (tmp_path / "clone/.claude/skills").iterdir()] == [".gitkeep"]
    assert not (crew.root / ".agents/.gitkeep").exists()
    crew.restore(removal)
    assert files_only(crew.root) == before


def test_an_emptied_folder_is_kept_only_while_a_reference_needs_it(project):
    manifest = {"ops/.claude-plugin/plugin.json": '{"name": "ops", "skills": "./more/"}'}
    crew = project(
        ONLY_SKILL | manifest | {"ops/more/charts/SKILL.md": "---\nname: charts\ndescription: A skill.\n---\n"}
    )
    plan = crew.plan("maps", "charts")
    assert [file["path"] for file in plan["files"]["nodes"] if not file["deleted"]] == ["ops/more/.gitkeep"]
    git(crew.root, "apply", input=plan["diffs"][0]["patch"].encode())
    assert crew.read("ops/more/.gitkeep") == ""


def test_a_reference_that_no_line_holds_is_manual_for_that_reason(project):
    crew = project({"tests/conftest.py": "", "tests/test_a.py": "def test_a(db): pass\n"})
    [cleanup] = crew.plan("tests/conftest.py")["cleanups"]
    assert (cleanup["action"], cleanup["reason"].partition(":")[0]) == ("MANUAL", "No line names it")


@pytest.mark.parametrize("path", ["README.md", PILOT])
def test_a_file_with_several_hard_links_is_warned_of(project, tmp_path, path):
    crew = project()
    assert crew.plan("pilot")["warnings"] == []
    (tmp_path / "twin").hardlink_to(crew.root / path)
    [warning] = crew.plan("pilot")["warnings"]
    assert f"hard links are split off: {path}." in warning


def test_the_plan_of_a_notice_warns_of_hard_links_too(project, tmp_path):
    crew = project()
    (tmp_path / "twin").hardlink_to(crew.root / PILOT)
    crew.api('mutation { deprecate(ref: "pilot", confirm: "pilot") { id } }')
    [warning] = crew.api.respond('{ deprecationNoticePlan(ref: "pilot") { id } }')["extensions"]["warnings"]
    assert PILOT in warning
