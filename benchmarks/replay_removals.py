"""Replays real removal commits through `excise check --base PARENT`.

Usage: replay_removals.py REMOVALS.json MIRRORS
MIRRORS holds a git directory at OWNER+NAME/repo for each repository. Each entry of the JSON list has `repo`, `commit`,
`parent`, and `missed`: the files that still referred to the removed component.
"""

import json
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from excise.findings.check.gate import check
from excise.findings.options import FindingsOptions


def git(root, *arguments, given=""):
    return subprocess.run(
        ["git", *arguments], cwd=root, input=given, stdout=subprocess.PIPE, text=True, check=True
    ).stdout


def empty_missing_files(root, commits):
    """A mirror may leave out large files, such as pictures."""
    objects = git(root, "rev-list", "--objects", "--no-walk", "--missing=print", *commits).split("\n")
    empty = git(root, "hash-object", "-w", "--stdin").strip()
    updates = "".join(f"update refs/replace/{line[1:]} {empty}\n" for line in objects if line.startswith("?"))
    git(root, "update-ref", "--stdin", given=updates)


def replay(entry, mirrors, scratch):
    root = scratch / entry["repo"].partition("/")[2]
    if not root.exists():
        mirror = mirrors / entry["repo"].replace("/", "+") / "repo"
        git(scratch, "clone", "--quiet", "--shared", "--no-checkout", mirror, root)
    empty_missing_files(root, [entry["commit"], entry["parent"]])
    git(root, "checkout", "--quiet", "--force", "--detach", entry["commit"])
    started = time.process_time()
    verdict = check(root, FindingsOptions(home=scratch / "home"), entry["parent"])
    reported = {finding.location.path for finding in verdict.failures + verdict.warnings if finding.location}
    missed = set(entry["missed"])
    print(
        f"{entry['repo']} {entry['commit'][:8]}: {'fails' if verdict.failures else 'passes'}, reports "
        f"{len(missed & reported)} of {len(missed)} missed files, {time.process_time() - started:.1f} s"
    )
    for label, findings in (("failure", verdict.failures), ("warning", verdict.warnings)):
        for finding in findings:
            known = "missed" if finding.location and finding.location.path in missed else "other"
            print(f"    {label}, {known}: {finding.rule} {finding.evidence[0][:200]}")
    for path in sorted(missed - reported):
        print(f"    not reported: {path}")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        for each in json.loads(Path(sys.argv[1]).read_text()):
            replay(each, Path(sys.argv[2]), Path(folder))
