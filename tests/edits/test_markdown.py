import pytest
from edits.marked import COMMENT_OUT, REMOVE, STUB, check, edit

from excise.graph.model import Confidence, FileRole

STOP = "This step is unavailable because pilot was removed; stop and say so."
GONE = "This step is unavailable because pilot was removed."
NOTE = "(removed; unavailable)"
HEAD = "| Agent | Does |\n|---|---|\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (HEAD + "| `«pilot»` | Flies |\n| `clerk` | Files |\n", HEAD + "| `clerk` | Files |\n"),
        (HEAD + "| [Pilot](«agents/pilot.md»#use) | Flies |\n| x | y |", HEAD + "| x | y |"),
        (HEAD + "| `clerk` | `«pilot»` |\n", HEAD + "| `clerk` | -       |\n"),
        (HEAD + "| `clerk` | «pilot», judge |\n", HEAD + "| `clerk` | judge |\n"),
        (HEAD + "| `clerk` | Checks what `«pilot»` did |\n", None),
        ("| When | Use |\n|--|--|\n| it flies | `«pilot»` |\n| a | b |\n", "| When | Use |\n|--|--|\n| a | b |\n"),
        (HEAD + "| Pilot (Nora) | `«pilot»` |\n| x | y |\n", HEAD + "| x | y |\n"),
        ("| a | «pilot» |\n|--|--|\n| b | c |\n", None),
        ("- `clerk`\n- **«pilot»** — flies\n  far\n  - fast\n- `judge`\n", "- `clerk`\n- `judge`\n"),
        ("- Use `«pilot»` for long trips\n- Rest\n", "- Rest\n"),
        ("- Use `«pilot»` first, then pay\n- Rest\n", None),
        ("- `clerk` checks what `«pilot»` did\n", None),
        ("- `clerk`, `«pilot»` — both cheap\n", "- `clerk` — both cheap\n"),
        ("Try `a`, `b`, and `«pilot»`.\n", "Try `a` and `b`.\n"),
        ("Try `a`, `«pilot»`, and `b`.\n", "Try `a` and `b`.\n"),
        ("Try `«pilot»`, `a`, or `b`.\n", "Try `a` or `b`.\n"),
        ("Try `a`, `b`, `c` or `«pilot»`.\n", "Try `a`, `b` or `c`.\n"),
        ("Try `a`, `«pilot»`, `«pilot»`, `b`.\n", "Try `a`, `b`.\n"),
        ("Agents: «pilot» | clerk\n", "Agents: clerk\n"),
        ("Both `«pilot»` and `clerk`.\n", None),
        ("If you use `«pilot»`, `clerk` is not needed.\n", None),
        ("Run «pilot», then go.\n", None),
        ("Flights (see `«pilot»`) are long.\n", "Flights are long.\n"),
        ("It flies. See [the pilot](«agents/pilot.md») for more. Go.\n", "It flies. Go.\n"),
        ("A.\n\nSee [pilot](«agents/pilot.md»).\n\nB.\n", "A.\n\nB.\n"),
        ("Ask [the *pilot*](«agents/pilot.md») first.\n", "Ask the *pilot* first.\n"),
        ("Ask [the pilot][p].\n\n[p]: «agents/pilot.md»\n", "Ask the pilot.\n"),
        ("- [P](«pilot.md»)\n  - [clerk](clerk.md) helps\n", "- P\n  - [clerk](clerk.md) helps\n"),
        ("- [ ] Rotate keys ([how](«a.sh»))\n", "- [ ] Rotate keys (how)\n"),
        ("Hi ![map](«agents/pilot.md») there\n", "Hi there\n"),
        ("```\n├── a/\n│   └── b\n└── «pilot»/\n    └── c\n```\n", "```\n└── a/\n    └── b\n```\n"),
        ("```sh\n# Fly\npython «agents/pilot.md» \\\n  -v\n\nls\n```\n", "```sh\nls\n```\n"),
        ("```sh\nls && cat «agents/pilot.md»\n```\n", None),
        ("```sh\ngrep -c x «agents/pilot.md» | sort\nls\n```\n", "```sh\nls\n```\n"),
        ("```sh\ngit add a.md «agents/pilot.md»\n```\n", None),
        ("```mermaid\na --> «pilot»\n```\n", None),
        ("```python\nrun('«pilot»')\n```\n", None),
        ("Wir fragen den Kapitän `«pilot»` 😀 danach.\n", None),
    ],
)
def test_documentation(text, expected):
    check("README.md", text, REMOVE, expected, confidence=Confidence.LIKELY)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("# A\n\n## «pilot»\n\nFlies.\n\n## clerk\n\nFiles.\n", "# A\n\n## clerk\n\nFiles.\n"),
        ("# A\n\n## «pilot»\n\n### Other things\n\n## clerk\n", None),
        ("The rule in `«agents/pilot.md»:27` is old.\n", f"The rule in pilot file {NOTE} is old.\n"),
        ("It is not a flight (`«pilot»`).\n", f"It is not a flight (pilot {NOTE}).\n"),
        ("Run:\n\n```sh\nsh «pilot.sh»\n```\n", f"Run:\n\n```sh\n# pilot {NOTE}\n```\n"),
        ("Set `a: «pilot»`, `a: b` or `c`.\n", None),
        ("```\nfind «agents/pilot.md» src -type f\n```\n", None),
        ("```md\nAsk the `«pilot»` agent.\n```\n", None),
        ("Ask [the\npilot](«agents/pilot.md») now.\n", None),
    ],
)
def test_exact_references_in_documentation(text, expected):
    check("README.md", text, REMOVE, expected)


def test_what_may_only_be_a_role_or_a_sample_needs_a_person():
    check("a.md", "Write it for the «pilot» agent.\n", COMMENT_OUT, None, confidence=Confidence.LIKELY)
    check("docs/pilot.md", "- `«pilot»`: flies\n", REMOVE, None, confidence=Confidence.LIKELY)
    check("tests/fixtures/a.md", "- `«pilot»`: flies\n", REMOVE, None, role=FileRole.TEST)


@pytest.mark.parametrize(
    ("action", "text", "expected"),
    [
        (STUB, "1. Plan\n2. Load «agents/pilot.md» and follow it.\n3. Go\n", f"1. Plan\n2. {STOP}\n3. Go\n"),
        (STUB, "- IF A: Read fully and follow: `«agents/pilot.md»`\n", f"- IF A: {STOP}\n"),
        (
            STUB,
            "Run `sh «agents/pilot.md» -v`, then commit.\n",
            "Run pilot file (removed; this step is unavailable; stop and say so), then commit.\n",
        ),
        (STUB, "Run `make && sh «agents/pilot.md»`.\n", None),
        (COMMENT_OUT, "Hand it to the `«pilot»` agent today.\n", f"Hand it to the pilot agent {NOTE} today.\n"),
        (COMMENT_OUT, "Suggest /«pilot» next.\n", f"Suggest pilot {NOTE} next.\n"),
        (COMMENT_OUT, "1. Run `«pilot»`\n2. Repeat step 1\n", f"1. {GONE}\n2. Repeat step 1\n"),
        (COMMENT_OUT, "---\nskills:\n  - «pilot»\n  - clerk\n---\n", "---\nskills:\n  - clerk\n---\n"),
        (COMMENT_OUT, "---\nabout: a: b\nskills: [«pilot», x]\n---\n", "---\nabout: a: b\nskills: [x]\n---\n"),
        (STUB, "---\nnext: '«./pilot.md»'\n---\nLoad {next}\n", f"---\nnext: '{STOP}'\n---\nLoad {{next}}\n"),
        (STUB, "---\nagent: «pilot»\n---\n", None),
        (
            COMMENT_OUT,
            '```xml\n<menu>\n  <item exec="«agents/pilot.md»">Fly</item>\n  <item cmd="x">X</item>\n</menu>\n```\n',
            '```xml\n<menu>\n  <item cmd="x">X</item>\n</menu>\n```\n',
        ),
        (STUB, "<invoke-task>Check with «agents/pilot.md»</invoke-task>\n", f"<action>{STOP}</action>\n"),
    ],
)
def test_prompts(action, text, expected):
    check("commands/go.md", text, action, expected)


@pytest.mark.parametrize(
    "call",
    ["Task «pilot»(the brief)", 'Task(\n  subagent_type="«pilot»",\n  prompt="a :) b"\n)', 'subagent_type: "«pilot»"'],
)
def test_a_dispatch_becomes_a_stub(call):
    check("commands/go.md", f"```\n{call}\nWait\n```\n", STUB, f"```\n{STOP}\nWait\n```\n", "dispatch")


def test_a_dispatch_in_a_sentence_goes_whole():
    check("a.md", '2. Call Task(subagent_type="«pilot»") with the plan.\n', STUB, f"2. {STOP}\n", "dispatch")


def test_an_install_line_goes_unless_it_installs_more():
    check("a.md", "```sh\nkit install «pilot» --to x\nls\n```\n", REMOVE, "```sh\nls\n```\n", "install")
    check("a.md", "```sh\nkit install «pilot» clerk\n```\n", REMOVE, None, "install")


def test_an_include_goes_without_halting_the_rest_of_the_prompt():
    check("CLAUDE.md", "Be kind.\n@«agents/pilot.md»\n", STUB, "Be kind.\n", "include")
    check("CLAUDE.md", "@«agents/pilot.md»\n", STUB, f"{STOP}\n", "include")


@pytest.mark.parametrize(
    ("text", "words"),
    [
        (HEAD + "| «pilot» | Flies |\n", "no rows left"),
        ("Use:\n\n- «pilot»\n- «pilot»\n", "no items left"),
        ("1. «pilot»\n2. clerk\n", "numbers after it"),
        ("Run:\n\n```sh\nsh «pilot.sh»\n```\n", "fenced block"),
        ("# A\n\n## More\n\nSee `«pilot»`.\n\n## B\n", 'under "More"'),
    ],
)
def test_what_a_person_should_see_is_a_warning(text, words):
    (warning,) = edit("README.md", text, REMOVE).warnings
    assert warning.startswith("README.md: ") and words in warning
