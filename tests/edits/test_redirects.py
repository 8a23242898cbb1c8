import pytest
from edits.marked import CLERK, MANUAL, PILOT, REDIRECT, REMOVE, check, edit, node, requests_in

from excise.graph.model import NodeKind
from excise.removal.edits.links import edit_link

OLD = node("src/ops/agents/pilot.agent.yaml", aliases=("ops:pilot", "bmad-agent-ops-pilot"), parent="r:src/ops/m.yaml")
NEAR = node("src/ops/agents/clerk.agent.yaml", aliases=("ops:clerk", "bmad-agent-ops-clerk"), parent=OLD.parent)
FAR = node("src/law/agents/judge.agent.yaml", aliases=("law:judge", "bmad-agent-law-judge"), parent="r:src/law/m.yaml")


@pytest.mark.parametrize(
    ("form", "token", "near", "far"),
    [
        ("path", "{p}/_bmad/ops/agents/pilot.md", "{p}/_bmad/ops/agents/clerk.md", "{p}/_bmad/law/agents/judge.md"),
        ("path", "${ROOT}/agents/pilot.agent.yaml", "${ROOT}/agents/clerk.agent.yaml", None),
        ("path", "{root}/agents/pilot", "{root}/agents/clerk", None),
        ("link", "./agents/pilot.agent.yaml", "./agents/clerk.agent.yaml", "../law/agents/judge.agent.yaml"),
        ("name", "pilot", "clerk", "judge"),
        ("dispatch", "ops:pilot", "ops:clerk", "law:judge"),
        ("slash-command", "bmad-agent-ops-pilot", "bmad-agent-ops-clerk", "bmad-agent-law-judge"),
    ],
)
def test_a_redirect_keeps_the_spelling(form, token, near, far):
    for replacement, spelling in ((NEAR, near), (FAR, far)):
        expected = spelling and f"Ask {spelling} now.\n"
        check("src/ops/a.md", f"Ask «{token}» now.\n", REDIRECT, expected, form, OLD, replacement)


@pytest.mark.parametrize(
    ("path", "form", "text", "expected"),
    [
        ("a.yaml", "item", "a: [«pilot», clerk]\nb: [«pilot», clerk-beta]\n", "a: [clerk]\nb: [clerk, clerk-beta]\n"),
        ("a.yaml", "item", "a:\n  - «pilot.md»\n  - x\n  - y\n  - «pilot.md»\n", "a:\n  - clerk.md\n  - x\n  - y\n"),
        ("a.yaml", "key", "«pilot»: 1\nclerk: 2\n", "clerk: 2\n"),
        ("a.yaml", "entry", "- {t: a, exec: «pilot»}\n- {t: b, exec: clerk}\n", "- {t: b, exec: clerk}\n"),
        ("workflows/a.yaml", "step", "- agent: «pilot»\n- agent: clerk\n", "- agent: clerk\n- agent: clerk\n"),
        (
            "a.yaml",
            "field",
            "steps:\n- {id: a, agent: «pilot»}\n- {id: b, agent: clerk}\n",
            "steps:\n- {id: a, agent: clerk}\n- {id: b, agent: clerk}\n",
        ),
        (
            "a.yaml",
            "entry",
            "- a: run «pilot» on x\n- b: run «pilot» on y\n",
            "- a: run clerk on x\n- b: run clerk on y\n",
        ),
        ("a.csv", "row", "name,mode\n«pilot»,by day\n«pilot»,by night\n", "name,mode\nclerk,by day\nclerk,by night\n"),
        (
            "a.md",
            "name",
            "|If|Use|\n|-|-|\n|it flies|«pilot»|\n|it files|clerk|\n",
            "|If|Use|\n|-|-|\n|it flies|clerk|\n|it files|clerk|\n",
        ),
        ("a.csv", "row", "name,x\n«pilot»,a\nclerk,b\n", "name,x\nclerk,b\n"),
        ("a.md", "name", "| A |\n|--|\n| «pilot» |\n| clerk |\n", "| A |\n|--|\n| clerk |\n"),
        ("a.md", "name", "- `«pilot»`: flies\n- `clerk`: files\n", "- `clerk`: files\n"),
        (
            "a.md",
            "name",
            "- `«pilot»`: flies\n- `judge`: asks `clerk`\n",
            "- `clerk`: flies\n- `judge`: asks `clerk`\n",
        ),
        ("a.md", "name", "Try `«pilot»`, `clerk` or `x`.\n", "Try `clerk` or `x`.\n"),
        ("a.md", "link", "Ask [`pilot`](«agents/pilot.md») now.\n", "Ask [`clerk`](agents/clerk.md) now.\n"),
        ("main.go", "code-path", 'load("«agents/pilot.md»")\n', 'load("agents/clerk.md")\n'),
        ("a.json", "item", '{"deny": ["«pilot»"]}', None),
        ("crew.py", "code-name", "self.«pilot»()\n", None),
    ],
)
def test_a_redirect_repeats_no_entry(path, form, text, expected):
    result = check(path, text, REDIRECT, expected, form)
    assert {cleanup.action for cleanup in result.cleanups} == {REDIRECT if expected else MANUAL}


def test_the_replacement_never_calls_itself():
    result = check(CLERK.path, "---\nagents: [«pilot», x]\n---\n", REDIRECT, "---\nagents: [x]\n---\n", "item")
    assert result.cleanups[0].action is REMOVE


def test_a_typed_name_takes_only_its_own_kind():
    workflow = node("flows/ship.md", kind=NodeKind.WORKFLOW)
    check("a.md", 'subagent_type: "«pilot»"\n', REDIRECT, None, "dispatch", PILOT, workflow)


def test_a_file_of_a_skill_is_not_redirected_to_another_skill():
    script = node("skills/a/notes.md", kind=NodeKind.FILE)
    skill = node("skills/b/SKILL.md", "b", NodeKind.CAPSULE, folder="skills/b")
    check("a.md", "Read «skills/a/notes.md».\n", REDIRECT, None, "path", script, skill)


def test_a_skill_is_redirected_by_folder_or_by_file():
    old, new = (node(f"skills/{name}/SKILL.md", name, NodeKind.CAPSULE, folder=f"skills/{name}") for name in "ab")
    text = '["«./skills/a/»", "«.claude/skills/a/SKILL.md»"]'
    check("a.json", text, REDIRECT, '["./skills/b/", ".claude/skills/b/SKILL.md"]', "item", old, new)


def test_a_dot_folder_is_not_taken_for_a_relative_path():
    old, new = node(".claude/maps/run.py"), node(".claude/charts/run.py")
    check("go.sh", "python3 «.claude/maps/run.py»\n", REDIRECT, "python3 .claude/charts/run.py\n", "shell", old, new)


def test_a_name_qualified_by_folders_takes_the_replacements():
    old, new = node("plugins/ops/agents/air/pilot.md"), node("plugins/law/agents/desk/clerk.md")
    check("a.md", "Task «ops:air:pilot»(x)\n", REDIRECT, "Task law:desk:clerk(x)\n", "dispatch", old, new)


def test_another_plugin_is_a_warning():
    (warning,) = edit("src/ops/a.md", "Ask «pilot».", REDIRECT, "name", OLD, FAR).warnings
    assert "another plugin" in warning


@pytest.mark.parametrize(
    ("action", "expected"), [(REDIRECT, "../agents/clerk.md"), (REMOVE, None), (MANUAL, "../agents/pilot.md")]
)
def test_a_symbolic_link(action, expected):
    requests = requests_in("a/b.md", "«../agents/pilot.md»", action, "symlink")
    result = edit_link("a/b.md", "../agents/pilot.md", requests)
    assert (result.link, result.cleanups[0].action) == (expected, action)
