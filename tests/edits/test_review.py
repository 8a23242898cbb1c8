import pytest

from excise.removal.edits.review import security_findings, undefined_names

GUARD = '{"hooks": {"%s": [{"hooks": [{"command": "guard.sh"}]}]}}'


@pytest.mark.parametrize(
    ("path", "before", "after", "words"),
    [
        ("a.json", '{"permissions": {"deny": ["A", "B"]}}', '{"permissions": {"deny": ["A"]}}', "`B` is no longer"),
        ("a.json", '{"allow": ["A"]}', '{"allow": ["A", "B"]}', "now also has `B`"),
        ("a.json", '{"allow": ["A", "B"]}', '{"allow": ["A"]}', None),
        ("a.json", GUARD % "PreToolUse", '{"hooks": {}}', "PreToolUse hook `guard.sh`"),
        ("a.json", GUARD % "PreToolUse", GUARD.replace("guard.sh", "new.sh") % "PreToolUse", None),
        ("a.json", GUARD % "Stop", '{"hooks": {}}', None),
        ("a.md", "---\nabout: a: b\ntools: A, B\n---\n", "---\nabout: a: b\n---\n", "may allow everything"),
        ("a.md", "---\ntools:\n  - A\n---\n", "---\ntools:\n---\n", "may allow everything"),
        ("a.md", "---\ntools: A\n---\n", "---\ntools: []\n---\n", None),
        ("a.yaml", "a:\n  tools: [A]\nb: 1\n", "b: 1\n", None),
        ("a.toml", 'deny = ["A"]', '# deny = ["A"]', "`A` is no longer"),
        ("a.py", "@login_required\ndef f(): ...\n", "def f(): ...\n", "login_required"),
        (
            "a.py",
            "from a import check_permission\ncheck_permission()\n",
            "def check_permission(): 1/0\ncheck_permission()\n",
            None,
        ),
        ("a.sh", "bin/check-auth.sh\n", "# bin/check-auth.sh\n", "check-auth"),
        ("a.js", "import './csrf.js';\nauthor();\n", "", "csrf"),
    ],
)
def test_security_findings(path, before, after, words):
    findings = security_findings(path, before.encode(), after.encode())
    assert [words in finding for finding in findings] == ([True] if words else [])


@pytest.mark.parametrize(
    ("path", "lost", "rest", "names"),
    [
        ("a.py", "import a, b\n", "def f(b):\n    return a.x + b + never\n", ["a"]),
        ("a.py", "from x import open\n", "open()\n", ["open"]),
        ("a.py", "from x import a\n", "x = y.a\n", []),
        ("a.js", "import a, { b as c, d } from 'x';\n", "a(); ({ c }); window.d;\n", ["a", "c"]),
        (
            "a.js",
            "const { a, b } = require('x');\n",
            "function f(a) { return a + b; }\nfunction g() { a(); }\n",
            ["a", "b"],
        ),
        ("a.js", "const a = require('x');\n", "const f = (a) => a; export { a } from 'y';\n", []),
        ("a.ts", "import type { A } from 'x';\n", "let a: A;\n", ["A"]),
    ],
)
def test_undefined_names(path, lost, rest, names):
    assert undefined_names(path, (lost + rest).encode(), rest.encode()) == names
