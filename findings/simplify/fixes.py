"""The fixes that need no judgement. Each must hold both in the worktree and in the real workspace.

The worktree has only committed files, and knows nothing of usage, of other repositories or of what people marked.
"""

from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Confidence, DependencyType, FileRole, Node, NodeKind, Outcome, Reference, Strength
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...removal.disk.changes import FileChange, read_entry
from ...removal.edits.actions import CleanupAction, Request
from ...removal.edits.files import edit_file
from ...removal.hooks import run_command
from ...removal.remove import apply_edits, remove
from ...removal.request import Mode, RemovalRequest
from ..catalog import Catalog, Where
from ..liveness import Liveness
from ..options import FindingsOptions
from ..survey import Survey
from .worktree import Worktree


class Bench(NamedTuple):
    """Where fixes are made: a throwaway workspace on the worktree."""

    worktree: Worktree
    workspace: Workspace
    options: FindingsOptions
    caller: Caller
    repository: str
    seconds_left: Callable[[], float]


@dataclass
class Fix:
    rule: str
    title: str
    apply: Callable[[Bench], None]  # Raises ExciseError with the reason if it cannot.
    is_foreign: bool = False  # An operator's command makes it, and not the removal pipeline.
    status: str = "not reached"  # Or "applied" or "dropped".
    reason: str = "The time limit came first."
    patch: str = ""

    def drop(self, reason: str) -> None:
        self.status, self.reason = "dropped", reason


def dead_node_fixes(survey: Survey, real: Survey, where: Where) -> Iterator[Fix]:
    """Dead nodes that refer to each other go together, and so do their own tests."""
    import rustworkx

    def dead_in(each: Survey) -> set[str]:
        return {finding.nodes[0] for finding in Catalog(each).select(where._replace(rules=("dead",)))}

    if not (dead := sorted(dead_in(survey))):
        return
    liveness, confirmed = Liveness(survey), dead_in(real)
    members = [*dead, *sorted({test for id_ in dead for test in liveness.own_tests.get(id_, ())})]
    graph = rustworkx.PyGraph()
    number = dict(zip(members, graph.add_nodes_from(members), strict=True))
    graph.add_edges_from_no_data([(number[s], number[t]) for s, t in survey.links if s in number and t in number])
    live = set(survey.index.names(np.flatnonzero(liveness.judged & liveness.maybe_in_use)))
    uses_live_code = {source for source, target in survey.links if target in live}
    for ids in sorted(sorted(members[n] for n in group) for group in rustworkx.connected_components(graph)):
        fix = Fix("dead", f"Remove {listed([survey.label(id_) for id_ in ids])}", _removing(ids))
        tests = set(ids).difference(dead)
        if doubted := sorted(set(ids) - tests - confirmed):
            fix.drop(f"{survey.label(doubted[0])} is dead in the commit, but not in the workspace as it is now.")
        elif shared := sorted(tests & uses_live_code):
            fix.drop(f"{survey.label(shared[0])} also tests live code, so a person has to part them.")
        elif edited := [i for i in ids if i not in real.nodes or real.nodes[i].digest != survey.nodes[i].digest]:
            fix.drop(f"{survey.label(edited[0])} has changes that are not committed.")
        yield fix


def _removing(ids: list[str]) -> Callable[[Bench], None]:
    request = RemovalRequest(tuple(ids), Mode.HARD, reason="Dead code.")

    def apply(bench: Bench) -> None:
        remove(bench.workspace, bench.options, request, bench.caller, ids)

    return apply


def _is_stale_entry(reference: Reference) -> bool:
    is_listing = reference.type is DependencyType.CONFIGURATION and reference.severity is Strength.OPTIONAL
    return is_listing and reference.role is FileRole.LIVE and reference.confidence is not Confidence.POSSIBLE


def stale_entry_fixes(survey: Survey, real: Survey, where: Where) -> Iterator[Fix]:
    confirmed = {finding.id for finding in Catalog(real).select(where._replace(rules=("broken-reference",)))}
    entries = {(r.path, r.token) for r in survey.references(Outcome.BROKEN) if _is_stale_entry(r)}
    tokens = defaultdict(list)
    for finding in Catalog(survey).select(where._replace(rules=("broken-reference",))):
        if finding.id in confirmed and finding.location and (finding.location.path, finding.subject) in entries:
            tokens[finding.location.path].append(finding.subject)
    for path, names in sorted(tokens.items()):
        yield Fix("broken-reference", f"Take {listed(names)} out of {path}", _unlisting(path, names))


def _unlisting(path: str, tokens: list[str]) -> Callable[[Bench], None]:
    def apply(bench: Bench) -> None:
        broken = bench.workspace.store.references_with(bench.workspace.name, Outcome.BROKEN)
        requests = [
            Request(r, CleanupAction.REMOVE, Node(r.token, NodeKind.FILE, r.token))
            for r in broken
            if r.path == path and r.token in tokens and _is_stale_entry(r)
        ]
        entry = read_entry(bench.worktree.root, path)
        if entry is None or entry.is_link:
            raise ExciseError(Code.CONFLICT, f"{path} is no longer a file.")
        edited = edit_file(path, entry.data, requests)
        if refused := [cleanup for cleanup in edited.cleanups if cleanup.action is not CleanupAction.REMOVE]:
            raise ExciseError(Code.VERIFICATION_FAILED, refused[0].reason or "The entry cannot be taken out whole.")
        change = FileChange(bench.repository, path, entry, entry.edited(edited.data))
        apply_edits(bench.workspace, bench.options, [change], bench.caller, kind="simplify")

    return apply


def fixer_fix(name: str, command: list[str]) -> Fix:
    def apply(bench: Bench) -> None:
        result = run_command(command, timeout=bench.seconds_left(), cwd=bench.worktree.root)
        # Linters end with status 1 when they leave something unfixed.
        if not result.ok and not result.output.startswith("It ended with status 1."):
            raise ExciseError(Code.VERIFICATION_FAILED, result.output)

    return Fix(name, f"Run the fixer of {name}", apply, is_foreign=True)
