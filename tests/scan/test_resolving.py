"""Forms of reference, the rules that resolve them, and what only looks like one."""

import pytest

from excise.graph.errors import ExciseError
from excise.scan.config import ScanConfig
from excise.scan.snapshot import scan_roots

AGENT = "---\ndescription: x\n---\n"
PILOT, AUDIT, TONE = "agents/pilot.md", "skills/audit/SKILL.md", "kit/rules/tone.md"
KIT = {
    PILOT: AGENT,
    "agents/clerk.md": AGENT,
    AUDIT: "",
    "skills/audit/scripts/go.py": "",
    TONE: "",
    "kit/my notes/año 1.md": "",
    "package.json": '{"repository": "https://github.com/team/kit.git"}',
}


@pytest.mark.parametrize(
    ("line", "token", "target", "form", "severity"),
    [
        ("@~/.claude/kit/rules/tone.md", "~/.claude/kit/rules/tone.md", TONE, "include", "CRITICAL"),
        ("{{#runtime-import kit/rules/tone.md}}", "kit/rules/tone.md", TONE, "include", "CRITICAL"),
        ("Read **rules/tone.md**.", "rules/tone.md", TONE, "path", "CRITICAL"),
        ("If in doubt, read rules/tone.md", "rules/tone.md", TONE, "path", "IMPORTANT"),
        ("请看kit/rules/tone.md文件", "kit/rules/tone.md", TONE, "path", "IMPORTANT"),
        ("Read `kit/my notes/año 1.md`", "kit/my notes/año 1.md", "kit/my notes/año 1.md", "path", "CRITICAL"),
        ("[x](../kit/rules/tone.md#use)", "../kit/rules/tone.md", TONE, "link", "IMPORTANT"),
        ("https://github.com/team/kit/blob/main/agents/pilot.md", PILOT, PILOT, "link", "OPTIONAL"),
        ("python3 .claude/skills/audit/scripts/go.py", ".claude/skills/audit/scripts/go.py",
         "skills/audit/scripts/go.py", "shell", "CRITICAL"),
        ('<item cmd="A" exec="{project-root}/kit/rules/tone.md">', "{project-root}/" + TONE,
         TONE, "entry", "IMPORTANT"),
        ("├── kit/rules/tone.md", TONE, TONE, "listing", "OPTIONAL"),
        ("See skills/audit/scripts/", "skills/audit/scripts/", AUDIT, "path", "IMPORTANT"),
        ("For jobs like this: read rules/tone.md", "rules/tone.md", TONE, "path", "CRITICAL"),
        ("Run /audit now", "audit", AUDIT, "slash-command", "CRITICAL"),
        ("You could try `/audit`", "audit", AUDIT, "slash-command", "IMPORTANT"),
        ("Hand the draft to the `pilot` agent.", "pilot", PILOT, "name", "CRITICAL"),
        ("Ask @agent-pilot", "agent-pilot", PILOT, "mention", "OPTIONAL"),
        ("Task pilot(the brief)", "pilot", PILOT, "dispatch", "CRITICAL"),
        ("| Agent | When |\n|---|---|\n| pilot | always |", "pilot", PILOT, "name", "IMPORTANT"),
    ],
)  # fmt: skip
def test_forms(scan, line, token, target, form, severity):
    found = scan(KIT | {"commands/x.md": line})
    assert found.found("commands/x.md", "form", "severity") == [(token, target, form, severity)]
    assert found.needs("commands/x.md") == {target: severity}


@pytest.mark.parametrize(
    "line",
    [
        "We audit what the pilot did.",
        "Use the `game-audit` skill or /audit-beta.",
        "GET /audit and /api/audit, and/or @scope/pilot",
        "Write {output_folder}/kit/rules/tone.md and audit.yaml",
        "Read package.json first.",
        'subagent_type: "general-purpose", then subagent_type: "elsewhere:pilot"',
        "https://github.com/other/thing/blob/main/agents/pilot.md",
        "Ask the pilot agent (removed; unavailable).",
        "Read skills/audit/scripts/cache.json if it exists.",
        "For example, load ${CLAUDE_PLUGIN_ROOT}/scripts/my-tool.sh",
    ],
)
def test_what_is_no_reference(scan, line):
    assert scan(KIT | {"commands/x.md": line}).found("commands/x.md") == []


def test_nearest_scope_wins_and_a_tie_is_never_guessed(scan):
    files = {"README.md": "The `code-judge` agent."}
    for name in ("ops", "web"):
        files[f"{name}/.claude-plugin/plugin.json"] = f'{{"name": "{name}"}}'
        files[f"{name}/agents/code-judge.md"] = AGENT
        files[f"{name}/commands/go.md"] = "Launch the code-judge agent."
    found = scan(files | {"guide/plugin.json": "{}", "guide/skills/teach/SKILL.md": "## Example\n`code-judge`"})
    assert found.found("web/commands/go.md", "rule") == [("code-judge", "web/agents/code-judge.md", "same-scope")]
    assert {each[2:] for each in found.found("README.md", "outcome", "confidence")} == {("AMBIGUOUS", "POSSIBLE")}
    assert found.needs("README.md") == {}
    assert found.found("guide/skills/teach/SKILL.md") == []


def test_the_section_tells_an_agent_from_a_skill_of_the_same_name(scan):
    readme = "## Agents\n- `copy-editor`\n## Skills\n- `copy-editor`"
    found = scan({"agents/copy-editor.md": AGENT, "skills/copy-editor/SKILL.md": "", "README.md": readme})
    assert [each[1:] for each in found.found("README.md", "line")] == [
        ("agents/copy-editor.md", 2),
        ("skills/copy-editor/SKILL.md", 4),
    ]


def test_a_short_path_does_not_reach_into_another_skill(scan):
    files = {f"skills/{name}/SKILL.md": "Read references/limits.md" for name in "ab"}
    found = scan(files | {"skills/a/references/limits.md": ""})
    assert found.needs("skills/b/SKILL.md") == {}
    assert found.broken == [("skills/b/SKILL.md", "references/limits.md")]


def test_a_plugin_may_be_built_from_top_level_skills(scan):
    manifest = '{"name": "ops", "skills": ["./skills/stock-audit/"]}'
    readme = "`/ops:stock-audit`\n"
    skill = "skills/stock-audit/SKILL.md"
    found = scan(
        {
            skill: "",
            "plugins/ops/plugin.json": manifest,
            "plugins/ops/README.md": readme,
            "README.md": "├── stock-audit/",
        }
    )
    for path in ("plugins/ops/plugin.json", "plugins/ops/README.md", "README.md"):
        assert found.needs(path) == {skill: "OPTIONAL"}


def test_a_missing_file_that_git_would_ignore_is_not_broken(scan):
    steps = "jobs:\n  a:\n    steps:\n      - run: sh bin/made.sh && sh bin/gone.sh"
    found = scan({".gitignore": "made.sh", "bin/here.sh": "", ".github/workflows/a.yml": steps})
    assert found.broken == [(".github/workflows/a.yml", "bin/gone.sh")]


def test_later_uses_of_a_path_variable_are_listed(scan):
    found = scan(KIT | {"commands/x.md": "---\ntoneRules: ../kit/rules/tone.md\n---\nApply {toneRules}."})
    assert found.found("commands/x.md", "confidence")[1:] == [("{toneRules}", TONE, "POSSIBLE")]


@pytest.mark.parametrize("above", ["", "\ufeff", "Our menu\n\n", "Our menu;;\n;;\n", "sep=;\n"])
def test_a_table_as_a_spreadsheet_saves_it(scan, above):
    found = scan(KIT | {"help.csv": f"{above}Skill; Agent ;Note\r\naudit; pilot ;a, b, c\0\r\n".encode()})
    assert found.found("help.csv", "form") == [("audit", AUDIT, "row"), ("pilot", PILOT, "cell")]


def test_a_script_needs_what_it_runs_more_than_what_it_prints(scan):
    script = '. "$SCRIPT_DIR/lib.sh"\n. "$SCRIPT_DIR/gone.sh"\necho "Run /audit next"'
    found = scan(KIT | {"bin/go.sh": script, "bin/lib.sh": ""})
    assert found.needs("bin/go.sh") == {"bin/lib.sh": "CRITICAL", AUDIT: "IMPORTANT"}
    assert found.broken == [("bin/go.sh", "$SCRIPT_DIR/gone.sh")]


def test_words_in_a_key_or_another_cell_do_not_excuse_a_missing_file(scan):
    files = {
        "skills/audit/a.csv": "name,path\nCreate it if missing,./gone.md",
        "skills/audit/a.yaml": "productPage: ./gone.md",
    }
    assert scan(KIT | files).broken == [(path, "./gone.md") for path in files]


@pytest.mark.parametrize(
    ("path", "text"),
    [
        (".github/workflows/legacy-build.yml", "jobs:\n a:\n  steps:\n  - run: ./scripts/build.sh"),
        (".github/workflows/a.yml", "jobs:\n a:\n  steps:\n  - run: ./build.sh\n    working-directory: scripts"),
        (".gitlab-ci.yml", "a:\n script:\n - scripts/build.sh"),
        ("bin/changelog", "#!/bin/sh\nscripts/build.sh"),
        ("bin/go.sh", "cd scripts\n./build.sh"),
        ("scripts/all.sh", '. "$(dirname "$0")/build.sh"'),
        ("go.ps1", "& .\\scripts\\build.sh"),
        ("prompts/plans/weekly.md", "Run `scripts/build.sh` first."),
        ("website/make.js", "run('../scripts/build.sh')"),
        ("docs/index.html", '<script src="/scripts/build.sh"></script>'),
    ],
)
def test_what_runs_a_file_needs_it_wherever_it_lies(scan, path, text):
    found = scan({"scripts/build.sh": "", "other/build.sh": "", path: text})
    assert found.needs(path) == {"scripts/build.sh": "CRITICAL"}


def test_other_spellings_of_a_path_or_name(scan):
    text = "@kit/my\\ notes/año\\ 1.md\nSee kit/my notes/an\u0303o 1.md\nUse the _pilot_ agent."
    found = scan(KIT | {"commands/x.md": text})
    assert [target for _, target in found.found("commands/x.md")] == [*["kit/my notes/año 1.md"] * 2, PILOT]


@pytest.mark.parametrize("path", ["handbook/git-workflow.md", "deploy/workflow.yaml", ".github/action.yml"])
def test_a_familiar_file_name_alone_owns_no_folder(scan, path):
    other = f"{path.partition('/')[0]}/other.txt"
    found = scan({path: "---\nname: flow\n---\n", other: ""})
    assert (found.nodes[path].folder, found.nodes[other].parent) == (None, None)


@pytest.mark.parametrize(
    ("path", "text", "target"),
    [
        ("src/main.rs", "mod util;", "src/util.rs"),
        ("a.scss", "@use 'colors';", "_colors.scss"),
        ("a.go", "package main", "helper.go"),
        ("a.c", '#include "util.h"', "util.h"),
        ("compose.yaml", "api:\n  build: ./api", "api/Dockerfile"),
        ("run.sh", "cat prompts/*.md", "prompts/only.md"),
    ],
)
def test_what_is_loaded_by_convention_is_listed(scan, path, text, target):
    assert [found for _, found in scan({path: text, target: ""}).found(path)] == [target]


def test_roles(scan):
    line, roles = (
        "Run /audit",
        {
            "README.md": ("DOCS", "OPTIONAL"),
            "docs/loaded.md": ("LIVE", "CRITICAL"),
            "CHANGELOG.md": ("HISTORY", None),
            "docs/plans/2026-01-02-x.md": ("HISTORY", None),
            "removals.txt": ("TOMBSTONE", None),
            "dist/all.txt": ("GENERATED", "OPTIONAL"),
            "tests/cases.md": ("TEST", "DEVELOPMENTAL"),
            "skills/changelog/plans.md": ("LIVE", "CRITICAL"),
        },
    )
    found = scan(KIT | dict.fromkeys(roles, line) | {"CLAUDE.md": "@docs/loaded.md", "skills/changelog/SKILL.md": ""})
    assert {path: (found.nodes[path].role, found.needs(path).get(AUDIT)) for path in roles} == roles
    assert all(found.found(path) == [("audit", AUDIT)] for path in roles)


def test_a_computed_name_is_a_doubt_on_each_candidate(scan):
    found = scan(KIT | {"commands/x.md": "Load agents/{role}.md"})
    assert [each[1:] for each in found.found("commands/x.md", "outcome", "is_doubt")] == [
        ("agents/clerk.md", "DYNAMIC", True),
        (PILOT, "DYNAMIC", True),
    ]


def test_any_language_is_searched(scan):
    code = 'x := filepath.Join(base, "agents", "pilot.md")\nteam := []string{"clerk", "pilot"}\nr.json\n'
    found = scan(KIT | {"main.go": code, "r.json": "{}"})
    assert found.found("main.go", "form") == [
        ("pilot.md", PILOT, "code-path"),
        ("clerk", "agents/clerk.md", "code-name"),
        ("pilot", PILOT, "code-name"),
    ]


def test_what_is_commented_out_is_not_broken(scan):
    found = scan(KIT | {"skills/audit/a.yaml": "# rules: ./gone.md\nnext: ./step-v-2.md\n# subagent_type: gone"})
    assert found.broken == [("skills/audit/a.yaml", "./step-v-2.md")]


def test_settings(scan):
    settings = """
        ignore = ["vendor/"]
        entry_points = ["kit/rules/*.md"]
        [mappings]
        "{vault}" = "kit/rules"
        [[severity]]
        source = "commands/**"
        target = "agents/pilot.md"
        severity = "OPTIONAL"
        [[nodes]]
        path = "agents/"
        owner = "air"
        core = true
        """
    command = "Read {vault}/tone.md\nTask pilot(x)\nRead ../vendor/a.md"
    found = scan(KIT | {"excise.toml": settings, "vendor/a.md": "/audit", "commands/x.md": command})
    assert found.needs("commands/x.md") == {TONE: "CRITICAL", PILOT: "OPTIONAL"}
    assert (found.nodes[PILOT].owner, found.nodes[PILOT].core, found.nodes[TONE].entry_point) == ("air", True, True)
    assert "vendor/a.md" not in found.nodes
    assert found.broken == []
    assert "vendor/a.md" in scan(configs={"r": ScanConfig()}).nodes


@pytest.mark.parametrize(
    ("text", "cause"), [("ignor = []", "ignor"), ("a = ", "line 1|end of"), ("ignore = 3", "ignore")]
)
def test_bad_settings_name_the_cause(scan, text, cause):
    with pytest.raises(ExciseError, match=f"excise.toml is not valid.*(?:{cause})"):
        scan({"excise.toml": text})


def test_references_across_repositories(tmp_path, write):
    user = {"commands/x.md": "Task pilot(x)\nRead ../../kit/kit/rules/tone.md\nWe audit it."}
    rows = scan_roots({"kit": write(tmp_path / "a", KIT), "app": write(tmp_path / "b", user)}).rows
    assert {(r.target, r.rule) for r in rows.references if r.repository == "app"} == {
        (f"kit:{PILOT}", "other-repository"),
        (f"kit:{TONE}", "other-repository"),
    }
