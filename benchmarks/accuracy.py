"""Scores the scanner against labelled referrers, with grep beside it. docs/scanner.md gives the method.

    python benchmarks/accuracy.py --labels labels.json --releases FOLDER
    python benchmarks/accuracy.py --removals removals.json --git OWNER/NAME=GIT_DIR ...
    python benchmarks/accuracy.py --broken CHECKOUT

FOLDER holds each labelled release unpacked as PACKAGE-VERSION.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
from collections import Counter
from functools import cache
from pathlib import Path

from excise.graph.model import Confidence, FileRole, Outcome
from excise.scan.snapshot import scan_roots

UNSCORED_TIERS = ("history", "generated")
UNSCORED_ROLES = (FileRole.HISTORY, FileRole.GENERATED)


@cache
def scanned(root):
    return scan_roots({root.name: root})


def removed_set(rows, paths):
    """The nodes of these files, and all that they contain."""
    ids = {node.id for node in rows.nodes if node.path in paths}
    while more := {node.id for node in rows.nodes if node.parent in ids} - ids:
        ids |= more
    return ids


def referrers(rows, ids):
    """The files with any reference, those with an EXACT or LIKELY one, and those that depend on the set directly."""
    references = [r for r in rows.references if r.target in ids and r.source not in ids]
    path_of = {node.id: node.path for node in rows.nodes}
    return (
        {r.path for r in references},
        {r.path for r in references if r.confidence is not Confidence.POSSIBLE},
        {path_of[d.source] for d in rows.dependencies if d.target in ids and d.source not in ids},
    )


def grep(root, name):
    found = subprocess.run(["grep", "-rlIF", "--", name, "."], cwd=root, capture_output=True, text=True, check=False)
    return {line.removeprefix("./") for line in found.stdout.splitlines()}


class Tally:
    def __init__(self, verbose):
        self.right, self.total, self.verbose = Counter(), Counter(), verbose

    def add(self, tool, measure, case, files, wanted):
        """Counts how many of `files` are among `wanted`."""
        self.right[measure, tool] += len(files & wanted)
        self.total[measure, tool] += len(files)
        for path in sorted(files - wanted) if self.verbose and tool == "excise" else ():
            print(f"  fails {measure}: {case}: {path}")

    def cell(self, *key):
        return (
            f"{self.right[key]}/{self.total[key]} ({self.right[key] / self.total[key]:.0%})" if self.total[key] else "-"
        )

    def show(self):
        print(f"{'':34}{'excise':>16}{'grep':>16}")
        for measure in dict.fromkeys(measure for measure, _ in self.total):
            print(f"{measure:34}{self.cell(measure, 'excise'):>16}{self.cell(measure, 'grep'):>16}")


def score_labels(cases, releases, tally):
    for case in cases:
        root, name = releases / f"{case['package']}-{case['version']}", case["name"]
        rows = scanned(root).rows
        wanted = {each["path"] for each in case["referrers"] if each["tier"] not in UNSCORED_TIERS}
        structural = {each["path"] for each in case["referrers"] if each["tier"] == "structural"}
        left_out = {each["path"] for each in case["referrers"] + case["unsure"]} - wanted
        left_out |= {node.path for node in rows.nodes if node.path.startswith(case["own_files"])}
        # Neither tool is blamed for a changelog or a bundle that the labels pass over.
        left_out |= {node.path for node in rows.nodes if node.role in UNSCORED_ROLES} - wanted
        found, sure, direct = (files - left_out for files in referrers(rows, removed_set(rows, {case["target"]})))
        hits = grep(root, name) - left_out
        for tool, (all_found, claimed, depending) in (("excise", (found, sure, direct)), ("grep", (hits,) * 3)):
            tally.add(tool, "structural referrers found", name, structural, depending)
            tally.add(tool, "all referrers found", name, wanted, all_found)
            tally.add(tool, "precision", name, claimed, wanted)
        tally.add("excise", "POSSIBLE files that are right", name, found - sure, wanted)


def check_out(git_dir, commit, folder):
    """A partial clone may lack some large files; the rest is still written."""
    folder.mkdir(parents=True)
    environment = os.environ | {"GIT_INDEX_FILE": f"{folder}.index", "GIT_DIR": git_dir, "GIT_WORK_TREE": str(folder)}
    subprocess.run(["git", "read-tree", commit], env=environment, check=True)
    subprocess.run(["git", "checkout-index", "--all"], env=environment, check=False, stderr=subprocess.DEVNULL)


def score_removals(cases, git_dirs, scratch, tally):
    for case in cases:
        root, name = scratch / case["parent"] / case["repo"].partition("/")[2], case["name"]
        if not root.exists():
            check_out(git_dirs[case["repo"]], case["parent"], root)
        rows = scanned(root).rows
        found = referrers(rows, removed_set(rows, set(case["removed"])))[0]
        for tool, files in (("excise", found), ("grep", grep(root, name))):
            tally.add(tool, "referrers that maintainers edited", name, set(case["referrers"]), files)
            tally.add(tool, "referrers that maintainers missed", name, set(case["missed"]), files)


def broken_in(snapshot):
    return {(r.path, r.line, r.token) for r in snapshot.rows.references if r.outcome is Outcome.BROKEN}


def score_broken(root, samples, seed, tally):
    """Lists what is called broken, for a reader to judge, then deletes files that a live file depends on."""
    before = scanned(root)
    broken = broken_in(before)
    print(f"{len(broken)} broken references in {root.name}:")
    for path, line, token in sorted(broken):
        print(f"  {path}:{line}  {token}")
    live = [r for r in before.rows.references if r.role is FileRole.LIVE and r.confidence is not Confidence.POSSIBLE]
    needed, exact = {r.target for r in live}, {r.target for r in live if r.confidence is Confidence.EXACT}
    paths = sorted({node.path for node in before.rows.nodes if node.id in needed})
    chosen = set(random.Random(seed).sample(paths, min(samples, len(paths))))
    reported = {
        path
        for path in chosen
        if broken_in(scan_roots({root.name: root}, previous=before, overlay={root.name: {path: None}})) - broken
    }
    tally.add("excise", "deletions reported", root.name, chosen, reported)
    chosen &= {node.path for node in before.rows.nodes if node.id in exact}
    tally.add("excise", "  of files with an EXACT reference", root.name, chosen, reported)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--labels", type=Path)
    parser.add_argument("--releases", type=Path, default=Path())
    parser.add_argument("--removals", type=Path)
    parser.add_argument("--git", action="append", default=[], metavar="OWNER/NAME=GIT_DIR")
    parser.add_argument("--broken", type=Path, metavar="CHECKOUT")
    parser.add_argument("--samples", type=int, default=100, help="how many files to delete, one at a time")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--verbose", action="store_true", help="name each file that is missed or wrong")
    given = parser.parse_args()
    if not (given.labels or given.removals or given.broken):
        parser.error("give --labels, --removals or --broken")
    tally = Tally(given.verbose)
    if given.labels:
        score_labels(json.loads(given.labels.read_bytes()), given.releases, tally)
    if given.removals:
        cases, git_dirs = json.loads(given.removals.read_bytes()), dict(each.split("=", 1) for each in given.git)
        if missing := {case["repo"] for case in cases} - git_dirs.keys():
            parser.error(f"give --git for {', '.join(sorted(missing))}")
        with tempfile.TemporaryDirectory() as scratch:
            score_removals(cases, git_dirs, Path(scratch), tally)
    if given.broken:
        score_broken(given.broken.resolve(), given.samples, given.seed, tally)
    tally.show()


if __name__ == "__main__":
    main()
