"""Compares Excise's cycles with dependency-cruiser's, and its dead files with knip's unused files.

Usage: findings_agreement.py DEPCRUISE KNIP PROJECT...
The first two are the tools' executables. Each project is an npm package with its code in `src`.
"""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

import networkx

from excise.findings.catalog import Catalog, Where
from excise.findings.liveness import is_module
from excise.findings.options import FindingsOptions
from excise.findings.survey import Survey
from excise.scan.snapshot import scan_roots


def printed(root, *command):
    with tempfile.TemporaryFile() as output:
        subprocess.run(command, cwd=root, stdout=output, check=False)
        output.seek(0)
        return json.load(output)


def compare(what, ours, theirs):
    print(
        f"  {what}: {len(ours & theirs)} in both, {len(ours - theirs)} only Excise, {len(theirs - ours)} only the peer"
    )
    for side, only in (("Excise", ours - theirs), ("peer", theirs - ours)):
        for item in sorted(only)[:25]:
            print(f"    only {side}: {str(item)[:200]}")


def main(depcruise, knip, root, home):
    snapshot = scan_roots({"project": root})
    survey = Survey(snapshot.rows, {"project": root}, snapshot.configs, snapshot.gaps, FindingsOptions(home=home))
    catalog = Catalog(survey)

    def found(rule):
        return [tuple(map(survey.label, finding.nodes)) for finding in catalog.select(Where(rules=[rule]))]

    print(root.name)
    options = ("--no-config", "--ts-pre-compilation-deps", "--include-only", "^src", "--output-type", "json")
    modules = printed(root, depcruise, "src", *options)["modules"]
    graph = networkx.DiGraph((m["source"], d["resolved"]) for m in modules for d in m["dependencies"])
    theirs = {tuple(sorted(group)) for group in networkx.strongly_connected_components(graph) if len(group) > 1}
    ours = {group for group in found("cycle") if any(path.startswith("src/") for path in group)}
    compare("cycle groups", ours, theirs)
    compare("files in cycles", *({path for group in groups for path in group} for groups in (ours, theirs)))
    marked = {m["source"] for m in modules if any(d["circular"] for d in m["dependencies"])}
    print(f"  of the files on cycles of its own graph, the peer marks {len(marked)} as circular")
    report = printed(root, knip, "--include", "files", "--reporter", "json")
    unused = {file["name"] for issue in report["issues"] for file in issue["files"]}
    dead, doubted = ({path for (path,) in found(rule) if is_module(path)} for rule in ("dead", "possibly-dead"))
    compare("unused files, dead", dead, unused)
    print(f"  of the peer's other files, {len(unused & doubted)} are possibly-dead")


if __name__ == "__main__":
    for project in sys.argv[3:]:
        with tempfile.TemporaryDirectory() as folder:
            main(*sys.argv[1:3], Path(project).resolve(), Path(folder))
