"""Which missing files are errors, and what a computed name may load."""

import pytest

SKILL = "---\nname: {}\ndescription: d\n---\n{}"
HEAD = "kit/parts/head-part.txt"
PARTS = {f"kit/parts/{name}-part.txt": "x" for name in ("head", "body", "foot")}
TOOLS = {f"lib/{name}.js": "" for name in ("saw", "drill", "plane")}
MODULE = {"src/ops/module.yaml": "code: ops", "src/ops/data/form.md": "x"}


@pytest.mark.parametrize(
    ("files", "referrer", "text", "gone"),
    [
        (PARTS, "a.js", "load('head-part.txt')\nload('body-part.txt')\nload('foot-part.txt')", HEAD),
        (TOOLS, "lib/a.js", "const all = [\n 'saw.js',\n 'drill.js', 'plane.js']", "lib/saw.js"),
        (PARTS, "kit/SKILL.md", "- **head-part.txt**\n- **body-part.txt**\n- `foot-part.txt`", HEAD),
        (PARTS, "a.js", "read(getSourcePath('kit', 'parts', 'head-part.txt'))", HEAD),
        (PARTS, "a.py", "(ROOT / 'kit' / 'parts' / 'head-part.txt').read_text()", HEAD),
        (TOOLS, "site.config.mjs", "export default {head: './lib/saw.js'}", "lib/saw.js"),
        (PARTS, ".claude/commands/a.md", "Read `kit/parts/head-part.txt` first.", HEAD),
        (MODULE, "src/ops/a.yaml", "data: '{project-root}/_bmad/ops/data/form.md'", "src/ops/data/form.md"),
    ],
)
def test_a_deleted_file_is_reported(scan, files, referrer, text, gone):
    found = scan(files | {referrer: text})
    assert found.broken == []
    (found.root / gone).unlink()
    [(path, token)] = scan().broken
    assert (path, token.rpartition("/")[2]) == (referrer, gone.rpartition("/")[2])


@pytest.mark.parametrize(
    ("referrer", "text"),
    [
        ("a.js", "load('head-part.txt')\nload('theirs.txt')\nload('also-theirs.txt')"),
        ("a.js", "load('head-part.txt')\nload('body-part.txt')\nsave('made.txt')"),
        ("instructions/tone.instructions.md", "Follow ./tone.md again."),
        ("skills/a/run.py", "page = repo_dir / 'kit' / 'parts' / 'theirs.txt'"),
        ("a.py", "page = root / 'kit' / 'parts' / 'new.txt'"),
        ("kit/SKILL.md", SKILL.format("kit", "Write links as `[T1](report.md#t1)`.")),
        ("kit/SKILL.md", SKILL.format("kit", "Read `parts/partN.txt`.")),
        ("kit/SKILL.md", SKILL.format("kit", "Save it to `./run/a.json`.\n\nLoad `./run/b.json`.")),
        ("kit/SKILL.md", SKILL.format("kit", "Load `.github/skills/SKILL.md`.")),
    ],
)
def test_what_need_not_be_here_is_not_broken(scan, referrer, text):
    assert scan(PARTS | {"skills/a/SKILL.md": "x", referrer: text}).broken == []


def test_a_guide_to_authoring_answers_only_for_what_it_loads_or_lists(scan):
    text = "Patterns go in `references/patterns.md`.\nRead `references/one.md`.\n## Resources\n- `references/two.md`"
    found = scan({"skill-creator/SKILL.md": text, "skill-creator/references/here.md": "x"})
    assert [token for _, token in found.broken] == ["references/one.md", "references/two.md"]


@pytest.mark.parametrize(
    ("suffix", "code"),
    [
        ("py", "importlib.import_module(name)"),
        ("py", "importlib.import_module(f'{package}.{name}')"),
        ("py", "__import__(sys.argv[1])"),
        ("py", "import_module(settings['module'])"),
        ("py", "spec_from_file_location('plugin', path)"),
        ("js", "require(name)"),
        ("js", "await import(path.join(folder, `${name}.js`))"),
    ],
)
def test_a_wholly_computed_name_casts_doubt_on_the_modules_within_reach(scan, suffix, code):
    reached = [f"{stem}.{suffix}" for stem in ("app/near", "app/steps/below", "lib/jobs/named", "plugins/usual")]
    found = scan(dict.fromkeys([*reached, f"lib/far.{suffix}"], "") | {f"app/load.{suffix}": f"x = 'jobs'\n{code}"})
    assert {target for _, target, doubt in found.found(f"app/load.{suffix}", "is_doubt") if doubt} == set(reached)


def test_a_scripts_own_package_beats_a_guess_at_a_dependency(scan):
    project = "[project]\nname = 'crew'\ndependencies = ['crewai-tools']"
    files = dict.fromkeys(("src/crew/__init__.py", "src/crew/tools/__init__.py", "src/crew/tools/add.py"), "")
    found = scan(files | {"pyproject.toml": project, "src/crew/main.py": "from tools.add import add"})
    assert "src/crew/tools/add.py" in found.needs("src/crew/main.py")


def test_settings_need_their_output_style(scan):
    style = ".claude/output-styles/terse-mode.md"
    found = scan({style: "---\nname: Terse\n---\n", ".claude/settings.json": '{"outputStyle": "Terse"}'})
    assert found.needs(".claude/settings.json") == {style: "IMPORTANT"}


@pytest.mark.parametrize(("suffix", "call"), [("js", "require('./a')"), ("py", "import_module('a')")])
def test_every_call_of_a_long_chain_is_found(scan, suffix, call):
    found = scan({f"a.{suffix}": "", f"b.{suffix}": "x = " + " + ".join([call] * 300)})
    assert len(found.found(f"b.{suffix}")) == 300


def test_a_served_url_is_matched_by_its_ending_and_never_broken(scan):
    page = '<script src="static/main.js"></script><link href="/assets/x.css"><script src="built/app.js"></script>'
    found = scan({"web/pages/index.html": page, "web/files/main.js": "", "public/assets/x.css": ""})
    assert found.found("web/pages/index.html", "confidence") == [
        ("static/main.js", "web/files/main.js", "POSSIBLE"),
        ("/assets/x.css", "public/assets/x.css", "LIKELY"),
    ]


def test_an_include_is_no_comment(scan):
    assert scan({"src/a.c": '#include "util.h"', "src/util.h": ""}).needs("src/a.c") == {"src/util.h": "CRITICAL"}


def test_a_host_folder_that_links_out_is_a_gap(scan, tmp_path):
    root = scan({".claude/agents/a.md": "x"}).root
    (root / ".claude/commands").symlink_to(tmp_path)
    (root / "data").symlink_to(tmp_path)
    assert list(scan().gaps) == [".claude/commands"]


def test_a_prompt_is_live_though_named_like_a_page(scan):
    nodes = scan({"prompts/security.md": "x", "prompts/README.md": "x"}).nodes
    assert (nodes["prompts/security.md"].role, nodes["prompts/README.md"].role) == ("LIVE", "DOCS")


@pytest.mark.parametrize(
    ("text", "strength"),
    [
        ("<output>Done.\n\nRun stock-audit\n</output>", "IMPORTANT"),
        ("**Options:**\n1. Stop\n2. Run stock-audit", "IMPORTANT"),
        ("<output>Done.</output>\nRun stock-audit", "CRITICAL"),
        ("<ask>Ready?\n<action>Run stock-audit</action></ask>", "CRITICAL"),
        ("Options:\n- Stop\n\nSteps:\n1. Run stock-audit", "CRITICAL"),
    ],
)
def test_what_a_prompt_only_offers_is_not_critical(scan, text, strength):
    found = scan({"commands/stock-audit.md": "x", "commands/go.md": text})
    assert found.needs("commands/go.md") == {"commands/stock-audit.md": strength}
