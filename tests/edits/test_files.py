import pytest
from edits.marked import COMMENT_OUT, LEAVE, MANUAL, REDIRECT, REMOVE, STUB, edit, requests_in, unmarked

from excise.graph.model import Confidence, FileRole, Strength
from excise.removal.edits.actions import default_action
from excise.removal.edits.counts import stale_counts
from excise.removal.edits.files import edit_file
from excise.removal.edits.parsing import new_parse_problem, parse_problem


@pytest.mark.parametrize(
    ("fields", "alone", "replaced"),
    [
        ({"severity": Strength.CRITICAL}, STUB, REDIRECT),
        ({"severity": Strength.IMPORTANT}, COMMENT_OUT, REDIRECT),
        ({"severity": Strength.OPTIONAL}, REMOVE, REDIRECT),
        ({"severity": Strength.DEVELOPMENTAL}, REMOVE, REDIRECT),
        ({"role": FileRole.HISTORY, "confidence": Confidence.POSSIBLE}, LEAVE, LEAVE),
        ({"role": FileRole.TOMBSTONE}, LEAVE, LEAVE),
        ({"role": FileRole.GENERATED}, MANUAL, MANUAL),
        ({"confidence": Confidence.POSSIBLE}, MANUAL, MANUAL),
    ],
)
def test_default_actions(fields, alone, replaced):
    reference = requests_in("a.md", "«pilot»", STUB, **fields)[0].reference
    assert (default_action(reference, False), default_action(reference, True)) == (alone, replaced)


def test_history_is_not_edited_even_when_asked():
    result = edit("CHANGELOG.md", "- «pilot»\n", REMOVE, role=FileRole.HISTORY)
    assert (result.data, result.cleanups[0].action) == (b"- pilot\n", LEAVE)


def test_an_edit_that_breaks_the_file_is_manual_and_the_others_stand():
    result = edit("a.yaml", "a: [«pilot», x]\nb:\n  - &p «pilot»\n  - y\nc: *p\nd: [«pilot», z]\n", REMOVE, "item")
    assert result.data == b"a: [x]\nb:\n  - &p pilot\n  - y\nc: *p\nd: [z]\n"
    assert [cleanup.action for cleanup in result.cleanups] == [REMOVE, MANUAL, REMOVE]
    assert "no longer parse" in result.cleanups[1].reason


@pytest.mark.parametrize(("second", "actions"), [(MANUAL, [REMOVE, REMOVE]), (LEAVE, [MANUAL, LEAVE])])
def test_a_doubt_goes_with_its_row_but_what_is_to_be_left_stays(second, actions):
    text = "- «pilot»: the «pilot» flies\n- x\n"
    requests = [
        requests_in("a.md", text, REMOVE)[0],
        requests_in("a.md", text, second, confidence=Confidence.POSSIBLE)[1],
    ]
    result = edit_file("a.md", unmarked(text).encode(), requests)
    assert [cleanup.action for cleanup in result.cleanups] == actions
    assert (result.data == b"- x\n") == (second is MANUAL)


def test_a_reference_that_has_moved_is_not_edited():
    result = edit_file("a.md", b"- clerk\n", requests_in("a.md", "- «pilot»\n\n\n- «pilot»\n", REMOVE))
    assert result.data == b"- clerk\n" and all("changed since" in cleanup.reason for cleanup in result.cleanups)


def test_lines_that_end_in_a_bare_carriage_return_are_not_cut():
    result = edit("a.md", "- «pilot»\r- clerk\r", REMOVE)
    assert (result.data, result.cleanups[0].action) == (b"- pilot\r- clerk\r", MANUAL)


def test_bytes_that_are_not_utf8_and_mixed_line_endings_stay():
    requests = requests_in("a.yaml", "- café\n- «pilot»\n", REMOVE, "item")
    assert edit_file("a.yaml", b"- caf\xe9\r\n- pilot\n- b\r\n", requests).data == b"- caf\xe9\r\n- b\r\n"


@pytest.mark.parametrize(
    ("path", "good", "bad"),
    [
        ("a.py", "x = 1", "x ="),
        ("a.ts", "let x: A = 1", "let x = (1"),
        ("run", "#!/bin/sh\nif a; then b; fi", "#!/bin/sh\nif a; then b"),
        ("a.json", '{"a": 1}', '{"a": 1,}'),
        ("a.json", '{"a": 1}', '{"a": 1, "a": 2}'),
        ("tsconfig.json", '{"a": "//", /* b */}', '{"a": }'),
        ("a.yaml", "a: !Ref b\n---\na: 1", "a: 1\na: 2"),
        ("a.toml", "a = 1", "a = "),
        ("a.xml", "<a/><b/>", "<a><b></a>"),
        ("a.csv", 'a,b\n"1,\n",2', "a,b\n1,2,3"),
        ("a.md", "---\na: 1\n---\n", "---\na: [\n---\n"),
        ("a.md", "```yaml\na: 1\n```", "```yaml\na: [\n```"),
        ("a.md", "```xml\n<a/>\n```", "```xml\n<a>\n```"),
    ],
)
def test_parse_problems(path, good, bad):
    assert parse_problem(path, good.encode("utf-16")) is None
    assert parse_problem(path, bad.encode())


def test_an_old_problem_neither_counts_nor_hides_a_new_one():
    before = b"```yaml\na: [\n```\n```json\n{}\n```\n"
    assert new_parse_problem("a.md", before, before.replace(b"a:", b"b:")) is None
    assert "json" in new_parse_problem("a.md", before, before.replace(b"{}", b"{"))


def test_stale_counts():
    text = b"Ships 14 review agents.\n| Agents | 14 |\n114 agents, 14 skills, version 1.14 agents\n"
    assert [warning.split(": ")[1] for warning in stale_counts("a.md", text, {"agent": 14})] == ["line 1", "line 2"]
