from datetime import date

import pytest
from edits.marked import CLERK, PILOT

from excise.removal.edits.notices import add_notice, notice_message, remove_notice
from excise.removal.edits.parsing import new_parse_problem

MESSAGE = notice_message(date(2030, 1, 31), CLERK)
NOTICE = "(DEPRECATED pilot will be removed on 2030-01-31; switch to clerk)"


@pytest.mark.parametrize(
    ("path", "line", "expected"),
    [
        ("a.md", None, "---\ndescription: § Flies\n---\n\n# Pilot\n\n> **§**\n\nFly.\n"),
        ("a.md", None, "---\ndescription: § Use when: flying\n---\n> **§**\n\nFly."),
        ("a.md", None, "---\ndescription: >\n  § Flies\n---\n> **§**\n\n"),
        ("a.yaml", None, '# §\nname: a\ndescription: "§ Flies"\nmenu:\n  - description: b\n'),
        ("a.json", None, '{"name": "a", "description": "§ Flies"}'),
        ("a.xml", None, '<task description="§ Flies">\n  <critical>§</critical>\n  <a/>\n</task>\n'),
        ("a.sh", None, '#!/bin/sh\necho "§" >&2\nls\n'),
        ("a.js", None, "'use strict';\nconsole.warn(\"§\");\ngo();\n"),
        ("a.py", None, '"""A."""\nimport a\n__import__("warnings").warn("§", FutureWarning, stacklevel=2)\nx = 1\n'),
        ("a.json", 2, '[{"name": "a",\n"source": "./pilot", "description": "§ Flies"}, {"description": "b"}]'),
        ("a.yaml", 2, "- trigger: a\n  exec: pilot.md\n  description: '§ [F] Fly'\n- description: b\n"),
        ("a.csv", 2, 'name,description\npilot,"§ Flies, far"\nclerk,Files\n'),
        ("a.md", 3, "| A | B |\n|--|--|\n| pilot | § Flies far |\n"),
        ("a.md", 1, "- `pilot`: § flies\n"),
        ("a.md", 2, '```xml\n<item exec="pilot.md">§ Fly</item>\n```\n'),
        ("a.json", 2, '{"description": "All", "skills": [\n"./pilot"]}'),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_notice_goes_in_once_and_comes_out_exactly(path, line, expected, newline):
    marked = expected.replace("§", NOTICE).replace("\n", newline).encode("utf-8-sig")
    original = remove_notice(path, marked, PILOT)
    assert b"DEPRECATED" not in original and new_parse_problem(path, original, marked) is None
    assert add_notice(path, original, PILOT, MESSAGE, line) == marked
    assert add_notice(path, marked, PILOT, MESSAGE, line) == marked
    assert remove_notice(path, marked, CLERK) == marked


def test_taking_a_notice_out_keeps_later_edits():
    marked = add_notice("a.md", b"# Pilot\nFly.\n", PILOT, MESSAGE)
    assert remove_notice("a.md", marked + b"More.\n", PILOT) == b"# Pilot\nFly.\nMore.\n"
