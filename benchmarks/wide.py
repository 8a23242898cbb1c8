"""Times the everyday commands, start-up included, and the queries behind them, to find the worst gap.

    python -m benchmarks.wide REF REPOSITORY | REF FILE...

It works on a copy of the repository, or imports the files, in the embedded store.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from .speed.harness import Bench, duration, timed
from .speed.impact import REQUEST

QUERIES = {
    "impact": REQUEST,
    "nodes(search)": "query ($t: String!) { nodes(search: $t) { totalCount nodes { id usage { status } } } }",
    "suggestions": "query ($t: String!) { suggestions(text: $t) { __typename } }",
    "needs": "query ($t: String!) { needs(ref: $t) { nodes { node { name } chain { strength } } } }",
    "impact.references": "query ($t: String!) { impact(targets: [$t]) { references { nodes { path line } } } }",
    "removalPlan": "query ($t: String!) { removalPlan(input: {targets: [$t], mode: HARD}) { id diffs { patch } } }",
    "impactReport": "query ($t: String!) { impactReport(targets: [$t]) { markdown } }",
    "hotspots": "{ hotspots { node { name } breaks } }",
    "findings": "{ findings { totalCount nodes { message } } }",
    "history": "{ history { totalCount nodes { kind } } }",
    "upsert": 'mutation { upsert(nodes: [{id: "added", kind: AGENT}]) { revision } }',
    "recordUsage": 'mutation { recordUsage(events: [{target: "added"}]) { revision } }',
}


def main(ref, *inputs):
    with tempfile.TemporaryDirectory() as name:
        bench = Bench(Path(name), None)
        if Path(inputs[0]).is_dir():
            fill = ["scan", shutil.copytree(inputs[0], bench.folder / "repository", symlinks=True)]
        else:
            fill = ["import", *(Path(path).absolute() for path in inputs)]
        commands = [
            ["--help"],
            fill,
            ["log"],
            ["impact", ref],
            ["graph", ref],
            ["report", ref],
            ["hotspots"],
            ["findings"],
            ["export", "--format", "json"],
            ["remove", ref, "--confirm", ref, "--force", "--reason", "timing"],
            ["restore", ref],
            ["doctor"],
            ["dump", bench.folder / "dump.jsonl.gz"],
        ]
        for command in commands:
            print(f"| `excise {command[0]}` | {duration(bench.run('wide', *command, embedded=True))} |", flush=True)
        with bench.serving("wide", embedded=True) as client:
            for label, query in QUERIES.items():
                first, again = (duration(timed(client, query, t=ref)[0]) for _ in range(2))
                print(f"| `{label}` | {first}, then {again} |", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
