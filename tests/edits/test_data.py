import json
import random
import tomllib

import pytest
import yaml
from edits.marked import COMMENT_OUT, REMOVE, STUB, check, edit, node

from excise.graph.errors import ExciseError
from excise.removal.edits.files import edit_file

STOP = "This step is unavailable because pilot was removed; stop and say so."
NOTE = "(removed; unavailable)"
WARNING = "# WARNING: pilot was removed, so this is disabled."


@pytest.mark.parametrize(
    ("path", "form", "action", "text", "expected"),
    [
        ("a.yaml", "item", REMOVE, "a:\n  - x # one\n  - «pilot» # two\nb: 1", "a:\n  - x # one\nb: 1"),
        ("a.yaml", "item", REMOVE, "a: # why\n- «pilot»\n- «pilot»\nb: é\n", "a: [] # why\nb: é\n"),
        ("a.yaml", "item", REMOVE, "a: &x\n  - «pilot»\nb: *x\n", "a: &x []\nb: *x\n"),
        ("a.yaml", "item", REMOVE, "a: [x, '«pilot»', «pilot»]\n", "a: [x]\n"),
        ("a.yaml", "item", REMOVE, "a:\n  - &p «pilot»\nb: *p\n", None),
        ("a.yaml", "key", REMOVE, "«pilot»:\n  a: |\n    b\n\n# Next\nclerk: 1\n", "# Next\nclerk: 1\n"),
        ("a.yaml", "key", REMOVE, "- «pilot»: 1\n  b: 2\n", "- b: 2\n"),
        (
            "a.yaml",
            "entry",
            COMMENT_OUT,
            "menu:\n  - trigger: F\n    exec: «agents/pilot.md»\n\n  - trigger: G\n",
            f"menu:\n  {WARNING}\n  # - trigger: F\n  #   exec: agents/pilot.md\n\n  - trigger: G\n",
        ),
        ("a.yaml", "entry", COMMENT_OUT, "- exec: x\n  data: «agents/pilot.md»\n", None),
        ("a.yaml", "entry", REMOVE, "c:\n  - fly: run «pilot.md» now\n  - x: y\n", "c:\n  - x: y\n"),
        (
            "workflows/a.yaml",
            "step",
            STUB,
            "- agent: «pilot»\n  creates: a\n",
            f"- unavailable: {STOP}\n  creates: a\n",
        ),
        ("workflows/a.yaml", "step", STUB, "- agent: «pilot»/clerk\n", "- agent: clerk\n"),
        ("config/tasks.yaml", "step", STUB, "fly:\n  agent: «pilot»\n", None),
        (".github/workflows/a.yml", "shell", STUB, "steps:\n  - run: «bin/pilot.sh»\n", None),
        ("a.yaml", "field", STUB, "main: «bin/pilot.sh»\n", None),
        ("a.yaml", "name", REMOVE, "n: |\n  Use:\n  - «pilot»\n  - clerk\n", "n: |\n  Use:\n  - clerk\n"),
        ("a.yaml", "name", REMOVE, "# ask «pilot» first\n", None),
        ("a.yaml", "item", REMOVE, "a: [\n - «pilot»\n", None),
        ("a.yaml", "mcp-tool", COMMENT_OUT, "tools: Read, mcp__«pilot»__fly, Grep\n", "tools: Read, Grep\n"),
        ("a.yaml", "mcp-tool", COMMENT_OUT, "tools: mcp__«pilot»__*\n", "tools: []\n"),
        ("a.json", "item", REMOVE, '{"a": [\n  "x",\n  "«pilot»"\n]}', '{"a": [\n  "x"\n]}'),
        ("a.json", "item", COMMENT_OUT, '{"a": [\n  "«pilot»"\n]}', '{"a": []}'),
        ("a.json", "entry", REMOVE, '[{"name": "a", "source": "«./pilot»"}, {"name": "b"}]', '[{"name": "b"}]'),
        ("a.json", "key", REMOVE, '{"«pilot»@market": true, "b": 1}', '{"b": 1}'),
        ("a.jsonc", "item", REMOVE, '[\n  "«pilot»", // a\n  "b", // b\n]\n', '[\n  "b", // b\n]\n'),
        ("a.jsonc", "item", REMOVE, '["«pilot»", /* b */ "b"]\n', '[/* b */ "b"]\n'),
        ("a.json", "item", REMOVE, '{"deny": ["Bash(«bin/pilot.sh»)"]}', None),
        ("a.json", "shell", REMOVE, '{"allow": ["Bash(«bin/pilot.sh»:*)", "Read"]}', '{"allow": ["Read"]}'),
        (
            "hooks.json",
            "hook",
            STUB,
            '{"hooks": {"Stop": [{"matcher": "", "hooks": [{"command": "sh «pilot.sh»"}]}], "B": []}}',
            '{"hooks": {"B": []}}',
        ),
        ("hooks.json", "hook", STUB, '{"hooks": {"Stop": [{"command": "a.sh && «pilot.sh»"}]}}', None),
        (
            ".mcp.json",
            "hook",
            STUB,
            '{"mcpServers": {"a": {"args": ["«pilot.js»"]}, "b": {}}}',
            '{"mcpServers": {"b": {}}}',
        ),
        (
            "a.toml",
            "entry",
            REMOVE,
            '[[a.menu]]\nskill = "«pilot»"\n[a.menu.x]\ny = 1\n\n# Next\n[[a.menu]]\nskill = "b"\n',
            '# Next\n[[a.menu]]\nskill = "b"\n',
        ),
        (
            "a.toml",
            "item",
            COMMENT_OUT,
            'a = [\n  "«pilot»",\n  "b",\n]\n',
            f'a = [\n  {WARNING}\n  # "pilot",\n  "b",\n]\n',
        ),
        ("a.toml", "package", STUB, 'dependencies = ["«pilot»>=1", "b"]\n', 'dependencies = ["b"]\n'),
        ("a.csv", "row", REMOVE, 'name,about\n«pilot»,"a\n""b"", c"\nclerk,d\n', "name,about\nclerk,d\n"),
        ("a.csv", "cell", REMOVE, "Crew\nname;next;x\nclerk;«pilot»;1\n", "Crew\nname;next;x\nclerk;;1\n"),
        ("a.csv", "name", REMOVE, "name;about;x\nclerk;Helps «pilot» out;\n", None),
        ("a.csv", "cell", REMOVE, "name;next;x\nclerk;«pilot»;1\n", "name;next;x\nclerk;;1\n"),
        ("a.csv", "cell", REMOVE, 'name,next\nclerk,"a,«pilot»:fly"\n', 'name,next\nclerk,"a"\n'),
        (
            "a.csv",
            "name",
            REMOVE,
            "name,about\nclerk,Helps «pilot» out\n",
            f"name,about\nclerk,Helps pilot {NOTE} out\n",
        ),
        ("a.xml", "entry", COMMENT_OUT, '<m><item exec="«a/pilot.md»"/> <item/></m>', "<m> <item/></m>"),
        ("a.xml", "field", COMMENT_OUT, '<m><item data="«a/pilot.md»">x</item></m>', None),
        ("tasks/a.xml", "path", STUB, '<s if="a">Load «a/pilot.md»</s>', f'<s if="a">{STOP}</s>'),
        ("a.html", "link", REMOVE, '<ul>\n<li><a href="«pilot.md»">P</a></li>\n<li>x\n</ul>', "<ul>\n<li>x\n</ul>"),
        (
            "a.html",
            "link",
            REMOVE,
            '<p>Ask <a href="«pilot.md»">the <b>pilot</b></a>.</p>',
            "<p>Ask the <b>pilot</b>.</p>",
        ),
        (
            "a.html",
            "name",
            REMOVE,
            "<table><tr><td>«pilot»</td><td>x</td></tr><tr></tr></table>",
            "<table><tr></tr></table>",
        ),
        ("a.html", "name", REMOVE, '<div class="card"><span>«pilot»</span><span>Flies</span></div>', None),
        ("a.html", "path", STUB, '<script src="«pilot.js»"></script>', None),
        (".github/CODEOWNERS", "listing", REMOVE, "* @all\n/«agents/pilot.md» @air\n", "* @all\n"),
        ("list.txt", "path", REMOVE, "a.md\n«agents/pilot.md»\nb.md\n", "a.md\nb.md\n"),
        ("requirements.txt", "path", STUB, "-r «base.txt»\n", None),
        ("pom.xml", "path", COMMENT_OUT, "<a><f>«conf/base.txt»</f></a>", None),
        ("templates/a.html", "path", COMMENT_OUT, "{% extends '«base.html»' %}", None),
        ("runs.csv", "row", REMOVE, "date,agent,cost\n2024-01-01,«pilot»,3\n", None),
        ("orders.csv", "cell", REMOVE, "id,customer,handled_by\n1,a,«pilot»\n", None),
        (".github/workflows/a.yml", "item", REMOVE, "on:\n  push:\n    paths: ['«s/a.sh»']\n", None),
        ("main.go", "code-path", STUB, 'load("«agents/pilot.md»")\n', None),
    ],
)
def test_units(path, form, action, text, expected):
    check(path, text, action, expected, form)


def test_an_ignore_rule_stays_but_an_exception_to_one_goes():
    result = edit(".gitignore", "«conf/a.yaml»\n\n!«conf/a.yaml»\nb\n", REMOVE, "listing")
    assert (result.data, result.cleanups[0].action) == (b"conf/a.yaml\n\nb\n", "LEAVE")


def test_an_emptied_allow_list_is_a_warning():
    (warning,) = edit("a.md", "---\ntools: [«pilot»]\n---\n", COMMENT_OUT, "item").warnings
    assert "empty list means none" in warning


def random_value(rng, depth):
    if depth == 0 or rng.random() < 0.3:
        return [rng.choice(["«pilot»", "«pilot»", "clerk", "é", "a, b"]) for _ in range(rng.randrange(5))]
    return {f"k{at}": random_value(rng, depth - 1) for at in range(rng.randint(1, 3))}


def without_pilot(value):
    if isinstance(value, dict):
        return {key: without_pilot(each) for key, each in value.items()}
    return [each for each in value if "pilot" not in each]


@pytest.mark.parametrize("action", [REMOVE, COMMENT_OUT])
def test_only_the_marked_items_leave_a_random_document(action):
    rng = random.Random(4)
    for _ in range(60):
        value = {"top": random_value(rng, 3)}
        as_json = json.dumps(value, ensure_ascii=False, indent=rng.choice([None, 2]))
        as_yaml = yaml.dump(value, allow_unicode=True, default_flow_style=rng.choice([False, None, True]), width=40)
        as_toml = "top = " + json.dumps(value["top"], ensure_ascii=False).replace('":', '" =').replace("[", "[\n")
        for path, text, load in (
            ("a.json", as_json, json.loads),
            ("a.yaml", as_yaml, yaml.safe_load),
            ("a.toml", as_toml, tomllib.loads),
        ):
            assert load(edit(path, text, action, "item").data.decode()) == without_pilot(value), text


def fragment(path, name, *lines):
    return node(path, name, lines=lines)._replace(id=f"r:{path}#{name}")


@pytest.mark.parametrize(
    ("path", "text", "lines", "expected"),
    [
        ("agents.yaml", "a:\n  role: pilot\n\npilot:\n  role: >\n    x\n", (4, 6), "a:\n  role: pilot\n"),
        (".mcp.json", '{"s": {"a": {"pilot": 1}, "pilot": {}}}', (1, 1), '{"s": {"a": {"pilot": 1}}}'),
        ("a.toml", "[s.pilot]\na = 1\n[s.pilot.env]\nb = 2\n[s.b]\n", (1, 4), "[s.b]\n"),
        ("a.sql", "CREATE TABLE pilot (\n a int\n);\n\nCREATE TABLE b ();\n", (1, 3), "CREATE TABLE b ();\n"),
    ],
)
def test_a_fragment_is_cut_out(path, text, lines, expected):
    assert edit_file(path, text.encode(), [], [fragment(path, "pilot", *lines)]).data.decode() == expected


def test_fragments_on_one_line_are_all_cut():
    nodes = [fragment(".mcp.json", name, 2, 2) for name in "ac"]
    assert edit_file(".mcp.json", b'{\n"a": 1, "b": 2, "c": 3\n}', [], nodes).data == b'{\n"b": 2\n}'


@pytest.mark.parametrize(
    ("path", "text"), [("a.sql", "CREATE TABLE pilot (); CREATE TABLE b ();\n"), ("a.yaml", "pilot: &p 1\nb: *p\n")]
)
def test_a_fragment_that_cannot_go_alone_is_refused(path, text):
    with pytest.raises(ExciseError, match="pilot cannot be cut out"):
        edit_file(path, text.encode(), [], [fragment(path, "pilot", 1, 1)])
