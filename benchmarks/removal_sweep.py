"""Removes and restores every component of a repository through the real pipeline, and checks each result.

    python benchmarks/removal_sweep.py ROOT... [--labels labels.json] [--every N] [--without dist] [--diffs FILE]
    python benchmarks/removal_sweep.py --removals removals.json --clones FOLDER

The first form works on a copy of each ROOT and exits with 1 if a check fails. The second compares Excise's plans with
commits in which maintainers removed a component; FOLDER holds the clones, as OWNER+NAME or OWNER+NAME/repo.
"""

import argparse
import difflib
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path

from excise.app.service import Service
from excise.app.settings import Settings
from excise.graph.access import Caller, Role
from excise.graph.errors import ExciseError
from excise.graph.model import Confidence, FileRole, NodeKind, Outcome
from excise.removal.edits.actions import CleanupAction
from excise.removal.edits.parsing import new_parse_problem
from excise.removal.planning.plan import plan_removal
from excise.removal.remove import remove
from excise.removal.request import Mode, RemovalRequest
from excise.removal.undo.restore import restore
from excise.scan.snapshot import scan_roots
from excise.scan.sync import bind_repository, scan_workspace

CALLER = Caller("sweep", Role.ADMIN)
CLEANED_AT_LEAST = 0.9
UNTOUCHED = (CleanupAction.MANUAL, CleanupAction.LEAVE)


@contextmanager
def opened(root):
    """A workspace on an embedded store of its own, with `root` scanned into it."""
    with tempfile.TemporaryDirectory() as home:
        service = Service(Settings(home=Path(home), grace_days=0, neo4j_uri=None))
        workspace = service.workspace("sweep")
        name = bind_repository(workspace, root, CALLER.name).name
        scan_workspace(workspace, CALLER.name)
        yield workspace, service.settings, name
        service.close()


def tree_of(root):
    """Each path's mode and content, read without Excise."""
    tree = {}
    for path in root.rglob("*"):
        content = bytes(path.readlink()) if path.is_symlink() else path.read_bytes() if path.is_file() else b""
        tree[path.relative_to(root).as_posix()] = path.lstat().st_mode, hashlib.sha1(content).digest()
    return tree


def broken_in(snapshot):
    return Counter((r.path, r.token) for r in snapshot.rows.references if r.outcome is Outcome.BROKEN)


def hard_removal(*targets):
    return RemovalRequest(targets, Mode.HARD, reason="sweep", force=True)


def remove_for_good(workspace, options, node, plan):
    """The removals to undo. A critical risk needs a soft removal first."""
    request, removals = hard_removal(node.id), []
    if plan.blockers:
        removals.append(remove(workspace, options, request._replace(mode=Mode.SOFT), CALLER, [node.id]))
    try:
        removals.append(remove(workspace, options, request, CALLER, [node.id]))
    except ExciseError:
        undo(workspace, options, removals)
        raise
    return removals


def undo(workspace, options, removals):
    for removal in reversed(removals):
        restore(workspace, options, removal.id, CALLER)


def faults_of_plan(plan, roles, decoys):
    for change in (change for change in plan.changes if change.before and change.after):
        path = change.path
        if not change.after.is_link and (problem := new_parse_problem(path, change.before.data, change.after.data)):
            yield f"{path} would not parse: {problem}"
        if roles.get(path) in (FileRole.HISTORY, FileRole.TOMBSTONE):
            yield f"{path} is history, and would be edited"
        if path in decoys:
            yield f"{path} is a decoy, and would be edited"


def faults_of_round_trip(workspace, options, node, plan, root, baseline):
    before = tree_of(root)
    try:
        removals = remove_for_good(workspace, options, node, plan)
    except ExciseError as error:
        yield f"refused: {error.message}"
        return
    after = tree_of(root)
    changed = {path for path in before | after if before.get(path) != after.get(path)}
    if unplanned := changed ^ {change.path for change in plan.changes}:
        yield f"the plan and the disk differ in {sorted(unplanned)}"
    listed = Counter((c.reference.path, c.reference.token) for c in plan.cleanups if c.action in UNTOUCHED)
    rescan = scan_roots(dict.fromkeys(baseline.roots, root), previous=baseline)
    for path, token in broken_in(rescan) - broken_in(baseline) - listed:
        yield f"{path} has a new broken reference: {token}"
    undo(workspace, options, removals)
    if tree_of(root) != before:
        sys.exit(f"{node.id}: the restored tree differs")


def decoys_for(labels, source, node):
    manifest = source / "package.json"
    version = json.loads(manifest.read_text()).get("version") if manifest.exists() else None
    cases = [case for case in labels if (case["version"], case["target"]) == (version, node.path)]
    return {decoy["path"] for case in cases for decoy in case["decoys"]}


def sweep(source, labels, every, without, diffs):
    actions, faults = Counter(), []
    with tempfile.TemporaryDirectory() as scratch:
        root = shutil.copytree(
            source, Path(scratch, source.name), symlinks=True, ignore=shutil.ignore_patterns(".git", *without)
        )
        with opened(root) as (workspace, options, name):
            baseline = scan_roots({name: root})
            roles = {node.path: node.role for node in baseline.rows.nodes}
            # What holds the repository's root can never be removed.
            nodes = [n for n in baseline.rows.nodes if n.kind is not NodeKind.FILE and n.folder != ""]
            nodes = sorted((n for n in nodes if n.role is FileRole.LIVE), key=lambda n: n.id)
            applied = nodes[::every] if every else []
            for node in nodes:
                plan = plan_removal(workspace, options, hard_removal(node.id))
                actions.update(cleanup.action for cleanup in plan.cleanups if is_counted(cleanup.reference))
                found = list(faults_of_plan(plan, roles, decoys_for(labels, source, node)))
                if node in applied:
                    found += faults_of_round_trip(workspace, options, node, plan, root, baseline)
                faults += (f"{node.id}: {fault}" for fault in found)
                if diffs:
                    print(f"# {node.id}", *plan.diffs.values(), sep="\n", file=diffs, flush=True)
    return report(f"{source.name}: {len(nodes)} planned, {len(applied)} removed and restored", actions, faults)


def is_counted(reference):
    return reference.confidence is Confidence.EXACT and reference.role in (FileRole.LIVE, FileRole.DOCS)


def report(title, actions, faults):
    cleaned = sum(count for action, count in actions.items() if action not in UNTOUCHED) / max(actions.total(), 1)
    counts = ", ".join(f"{count} {action}" for action, count in actions.most_common())
    print(f"{title}; {actions.total()} exact references, {cleaned:.1%} cleaned ({counts})")
    print(f"  {len(faults)} faults", *faults, sep="\n  ", flush=True)
    return not faults and cleaned >= CLEANED_AT_LEAST


def git(clone, *arguments):
    return subprocess.run(["git", "-C", clone, *arguments], capture_output=True, check=True).stdout


def check_out(clone, commit, root):
    """Leaves the clone as it is. A file that a partial clone lacks is left out."""
    with tempfile.TemporaryDirectory() as scratch:
        environment = os.environ | {"GIT_INDEX_FILE": f"{scratch}/index"}
        subprocess.run(["git", "-C", clone, "read-tree", commit], env=environment, check=True)
        subprocess.run(
            ["git", "-C", clone, f"--work-tree={root}", "checkout-index", "-a"], env=environment, capture_output=True
        )


def lines_changed_by_maintainers(clone, case, path):
    patch = git(clone, "diff", "-U0", "--no-renames", case["parent"], case["commit"], "--", path).decode()
    hunks = re.findall(r"^@@ -(\d+)(?:,(\d+))?", patch, re.M)
    return {line for start, count in hunks for line in range(int(start), int(start) + int(count or 1))}


def lines_changed_by_excise(change):
    old, new = change.before.data.split(b"\n"), change.after.data.split(b"\n")
    blocks = difflib.SequenceMatcher(None, old, new, autojunk=False).get_opcodes()
    return {at + 1 for tag, start, end, _, _ in blocks if tag != "equal" for at in range(start, end) if old[at].strip()}


def compare(case, clones):
    clone = clones / case["repo"].replace("/", "+")
    clone = clone / "repo" if (clone / "repo").exists() else clone
    with tempfile.TemporaryDirectory() as root:
        check_out(clone, case["parent"], root)
        with opened(Path(root)) as (workspace, options, name):
            ids = {f"{name}:{path}" for path in case["removed"]}
            targets = [node.id for node in workspace.nodes(ids).values() if node.parent not in ids]
            plan = plan_removal(workspace, options, hard_removal(*targets))
    edited = {c.path: lines_changed_by_excise(c) for c in plan.changes if c.before and c.after}
    referrers, listed = set(case["referrers"]), {cleanup.reference.path for cleanup in plan.cleanups}
    same = sum(len(lines & lines_changed_by_maintainers(clone, case, path)) for path, lines in edited.items())
    spared = {entry if isinstance(entry, str) else entry["path"] for entry in case["historical"] + case["decoys"]}
    return Counter(
        {
            "files that maintainers edited": len(referrers),
            "edited by Excise too": len(referrers & edited.keys()),
            "only listed": len(referrers & listed - edited.keys()),
            "lines that Excise changed": sum(map(len, edited.values())),
            "changed by maintainers too": same,
            "history and decoys edited": len(spared & edited.keys()),
        }
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("roots", nargs="*", type=Path)
    parser.add_argument("--labels", type=Path, help="labelled decoys, which no removal may edit")
    parser.add_argument("--every", type=int, default=1, help="plan all, but remove only every Nth (0: none)")
    parser.add_argument("--without", action="append", default=[], help="leave folders of this name out of the copy")
    parser.add_argument("--diffs", type=argparse.FileType("w", errors="replace"), help="write each plan's diff here")
    parser.add_argument("--removals", type=Path)
    parser.add_argument("--clones", type=Path, default=Path())
    arguments = parser.parse_args()
    labels = json.loads(arguments.labels.read_text()) if arguments.labels else []
    passed = [
        sweep(root.resolve(), labels, arguments.every, arguments.without, arguments.diffs) for root in arguments.roots
    ]
    if arguments.removals:
        total = Counter()
        for case in json.loads(arguments.removals.read_text()):
            total.update(counts := compare(case, arguments.clones))
            print(case["name"], dict(counts))
        print("total", dict(total))
        passed.append(not total["history and decoys edited"])
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
