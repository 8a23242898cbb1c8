"""Builds requests from a text in which each reference is marked «like this»."""

import re

from excise.graph.model import Confidence, FileRole, Node, NodeKind, Reference, Strength
from excise.removal.edits.actions import CleanupAction, Request
from excise.removal.edits.files import edit_file

REDIRECT, STUB, COMMENT_OUT, REMOVE, MANUAL, LEAVE = CleanupAction
SEVERITY = {STUB: Strength.CRITICAL, REMOVE: Strength.OPTIONAL}


def node(path, name=None, kind=NodeKind.AGENT, **fields):
    return Node(
        f"r:{path}", kind, name or path.rpartition("/")[2].partition(".")[0], repository="r", path=path, **fields
    )


PILOT, CLERK = node("agents/pilot.md"), node("agents/clerk.md")


def unmarked(text):
    return re.sub("[«»]", "", text)


def requests_in(path, text, action, form="name", target=PILOT, replacement=CLERK, **fields):
    fields = {
        "severity": SEVERITY.get(action, Strength.IMPORTANT),
        "confidence": Confidence.EXACT,
        "role": FileRole.DOCS if action is REMOVE else FileRole.LIVE,
    } | fields
    requests = []
    for mark in re.finditer("«(.*?)»", text):
        lines = unmarked(text[: mark.start()]).split("\n")
        place = (path, len(lines), len(lines[-1]), mark[1], "")
        reference = Reference(
            str(mark.start()), "repository:r", f"r:{path}", target.id, "r", *place, form=form, **fields
        )
        requests.append(Request(reference, action, target, replacement if action is REDIRECT else None))
    return requests


def edit(path, text, action, *args, **kwargs):
    return edit_file(path, unmarked(text).encode(), requests_in(path, text, action, *args, **kwargs))


def check(path, text, action, expected, *args, **kwargs):
    """`expected` None means left for a person. Files as Windows saves them must come out the same."""
    for newline, encoding in (("\n", "utf-8"), ("\r\n", "utf-8-sig"), ("\r\n", "utf-16")):
        saved = text.replace("\n", newline)
        result = edit_file(path, unmarked(saved).encode(encoding), requests_in(path, saved, action, *args, **kwargs))
        wanted = unmarked(text) if expected is None else expected
        assert result.data.decode(encoding) == wanted.replace("\n", newline), result.cleanups[0].reason
        assert result.data == wanted.replace("\n", newline).encode(encoding)
        for cleanup in result.cleanups:
            assert (cleanup.action is MANUAL) == (expected is None), cleanup.reason
            assert cleanup.reason or cleanup.action is action
    return result
