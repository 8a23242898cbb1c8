"""Scans, and removals that edit many files. These use the embedded store, as a command in a repository does."""

import shutil
import statistics
import subprocess
import sys
import time
import uuid

from .harness import duration, report, report_faster, report_within, run_timed, timed

RUNS = 3


def _fresh(prefix):
    return f"{prefix}-{uuid.uuid4().hex[:8]}"


def _copy(bench, source, name):
    root = shutil.copytree(source, bench.folder / name)
    subprocess.run(["git", "init", "-q", root], check=True)
    subprocess.run(["git", "add", "-A"], cwd=root, check=True)
    return root


def cold_scan(bench, root):
    return statistics.median(bench.run(_fresh("scan"), "scan", root, embedded=True) for _ in range(RUNS))


def _median_run(command, folder):
    return statistics.median(run_timed(command(), folder) for _ in range(RUNS))


def _report_floor(name, root, command):
    report(f"Floor: {name}", "", duration(_median_run(lambda: command, root)), "", "", None)


def measure_effect(bench, package):
    root = _copy(bench, package / "src", "effect")
    cruise = ["depcruise", ".", "--no-config", "--ts-pre-compilation-deps", "--output-type", "json"]
    theirs = _median_run(lambda: cruise, root)
    report_faster("Cold scan, effect's `src`", cold_scan(bench, root), "dependency-cruiser", theirs, 2)
    _report_floor("ripgrep on effect", root, ["rg", "--count", "import"])


def measure_django(bench, wheel):
    root = _copy(bench, wheel, "django")
    own = cold_scan(bench, root)
    build = ["code-review-graph", "build", "--quiet", "--skip-postprocess", "--repo", root, "--data-dir"]
    environment = bench.environment("peer") | {"HOME": str(bench.folder)}  # It keeps a registry in the home folder.
    theirs = min(run_timed([*build, bench.folder / _fresh("peer")], root, environment) for _ in range(2))
    report_faster("Cold scan, Django", own, "code-review-graph, parse only", theirs, 2)
    grimp = "import grimp; grimp.build_graph('django', cache_dir=None)"
    _report_floor("grimp on Django", root, [sys.executable, "-B", "-c", grimp])
    _report_floor("ripgrep on Django", root, ["rg", "--count", "import"])
    with bench.serving(_fresh("rescan"), root, embedded=True) as client:
        times = []
        for path in sorted((root / "django/utils").glob("[a-z]*.py"))[:9]:
            time.sleep(1.5)  # Lets the watcher settle, so that the request does the work.
            before = client("{ workspace { revision } }")["workspace"]["revision"]
            path.write_text(f"import django.apps\n{path.read_text()}")
            seconds, answer = timed(client, "mutation { scan { revision } }")
            assert answer["scan"]["revision"] == before + 1
            times.append(seconds)
    report_faster("Rescan after one edit, Django", statistics.median(times), "cold scan", own, 10)


def referred_agent(root, referrers):
    """An agent named `pilot` that this many files refer to, in four forms."""
    forms = [
        (".claude/agents/crew-{n}.md", "---\nname: crew-{n}\nhandoffs:\n  - label: Fly\n    agent: pilot\n---\n{text}"),
        ("docs/page-{n}.md", "# Page {n}\n\n- [pilot](../.claude/agents/pilot.md) flies.\n- Others walk.\n\n{text}"),
        ("lists/list-{n}.json", '{{"agents": [".claude/agents/pilot.md", "other"], "number": {n}}}\n'),
        ("menus/menu-{n}.yaml", "menu:\n  - trigger: fly\n    exec: .claude/agents/pilot.md\n  - trigger: stay\n"),
    ]
    files = {".claude/agents/pilot.md": "---\nname: pilot\ndescription: Flies.\n---\nFly.\n"}
    for n in range(referrers):
        path, content = forms[n % len(forms)]
        files[path.format(n=n)] = content.format(n=n, text="Read the brief, then say what is left to do.\n" * 40)
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(content)
    return root


def measure_removal(bench):
    root, workspace = referred_agent(bench.folder / "referred", 1000), _fresh("removal")
    original = {path: path.read_bytes() for path in root.rglob("*") if path.is_file()}
    scan = cold_scan(bench, root)
    bench.run(workspace, "scan", root, embedded=True)
    steps = {
        "Plan": ["remove", "pilot", "--hard", "--dry-run", "--json"],
        "Hard removal": ["remove", "pilot", "--hard", "--confirm", "pilot", "--json"],
        "Restore": ["restore", "pilot", "--json"],
    }
    for name, arguments in steps.items():
        seconds = bench.run(workspace, *arguments, embedded=True)
        changed = sum(not path.exists() or path.read_bytes() != data for path, data in original.items())
        assert changed == (1001 if name == "Hard removal" else 0), changed
        report_within(f"{name}, 1,000 referring files (whole process)", seconds, "cold scan", scan, 4)
