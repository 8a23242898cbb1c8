"""The scanner's references go in, and the scanner judges what comes out."""

import shutil
from collections import defaultdict
from pathlib import Path

import pytest

from excise.graph.model import NodeKind, Outcome
from excise.removal.edits.actions import CleanupAction, Request, default_action
from excise.removal.edits.files import edit_file
from excise.scan.snapshot import scan_roots

EXAMPLE = Path(__file__).parents[2] / "examples/agents"


def removed(root, rows, target, replacement):
    """Deletes a one-file component and edits its referrers."""
    requests = defaultdict(list)
    for reference in rows.references:
        if reference.target == target.id and reference.path != target.path:
            action = default_action(reference, replacement is not None)
            requests[reference.path].append(Request(reference, action, target, replacement))
    (root / target.path).unlink()
    cleanups = []
    for path, asked in requests.items():
        result = edit_file(path, (root / path).read_bytes(), asked)
        (root / path).write_bytes(result.data)
        cleanups += result.cleanups
    return cleanups


def broken(rows):
    return {(reference.path, reference.token) for reference in rows.references if reference.outcome is Outcome.BROKEN}


@pytest.mark.parametrize("redirects", [False, True])
def test_nothing_that_is_written_scans_as_broken(tmp_path, redirects):
    before = scan_roots({"r": EXAMPLE}).rows
    agents = [node for node in before.nodes if node.kind is NodeKind.AGENT and not node.lines]
    actions = set()
    for at, target in enumerate(agents):
        root = shutil.copytree(EXAMPLE, tmp_path / str(at), symlinks=True)
        replacement = agents[at - 1] if redirects else None
        cleanups = removed(root, before, target, replacement)
        after = scan_roots({"r": root}).rows
        left = {(c.reference.path, c.reference.token) for c in cleanups if c.action in ("MANUAL", "LEAVE")}
        assert broken(after) - broken(before) <= left
        redirected = {c.reference.path for c in cleanups if c.action is CleanupAction.REDIRECT}
        assert redirected <= {r.path for r in after.references if replacement and r.target == replacement.id}
        actions |= {cleanup.action for cleanup in cleanups}
    assert actions >= ({"REDIRECT"} if redirects else {"STUB", "REMOVE"})
