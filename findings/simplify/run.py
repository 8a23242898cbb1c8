"""One run of simplify: survey, fix, survey again."""

import shutil
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import FileRole
from ...graph.stores.sqlite import SqliteStore
from ...graph.topology.risk import counted, listed
from ...graph.workspace import Workspace
from ...removal.hooks import run_command
from ...scan.sync import bind_repository, scan_workspace, take_snapshot
from ..analysers.formats import Issue, read_report
from ..analysers.reports import placed_reports
from ..catalog import Catalog, Where
from ..measures import measured_files
from ..model import RULE_CATEGORIES
from ..options import FindingsOptions
from ..rules.size import RULES as SIZE_RULES
from ..survey import StoredSurvey, Survey, read_text
from .fixes import Bench, dead_node_fixes, fixer_fix, stale_entry_fixes
from .report import Figures, Report, write_report
from .trials import Trials, masked
from .worktree import add_worktree, prune_worktrees, seal

_SLOW_RULES = (*SIZE_RULES, "duplicate", "near-duplicate")


def simplify(
    workspace: Workspace,
    options: FindingsOptions,
    root: Path,
    caller: Caller,
    scope: Sequence[str] = (),
    *,
    fast: bool = False,
) -> Report:
    """`workspace` holds the checkout at `root`, freshly scanned. Neither is changed."""
    deadline, where = time.monotonic() + options.simplify_seconds, Where(paths=tuple(scope))
    real = StoredSurvey(workspace, workspace.view(), options)
    name = next((name for name, each in real.roots.items() if each == root), None)
    if name is None:
        raise ExciseError(Code.NOT_FOUND, f"{root} is no repository of this workspace. Scan it first.")
    for pattern in scope:
        if not any(Where(paths=(pattern,)).has_path(path) for repository, path in real.files if repository == name):
            raise ExciseError(Code.NOT_FOUND, f"{pattern} matches no file, counted from {root}.")
    notes = list(prune_worktrees(options.home, options.worktree_days, workspace.now()))
    worktree = add_worktree(root, options.home, workspace.now())
    # Hooks would reach real systems, and the checks run once for many fixes.
    hooks = dict.fromkeys(("disable_hook", "enable_hook", "purge_hook"))
    own = options.model_copy(update={"home": worktree.folder / "state", "checks": [], **hooks})
    own.home.mkdir(mode=0o700)
    try:
        with closing(SqliteStore(own.home / "excise.sqlite")) as store:
            scratch = Workspace(store, "simplify", own, workspace.now)
            repository = bind_repository(scratch, worktree.root, caller.name).name
            scan_workspace(scratch, caller.name)
            bench = Bench(worktree, scratch, own, caller, repository, lambda: max(0, deadline - time.monotonic()))
            return _work(bench, options, real, where, fast, notes)
    finally:
        shutil.rmtree(own.home, ignore_errors=True)
        seal(worktree, workspace.now())


def _work(bench: Bench, options: FindingsOptions, real: Survey, where: Where, fast: bool, notes: list[str]) -> Report:
    analysers = {name: each for name, each in options.analysers.items() if not (fast and each.slow)}
    checks = [c for c in options.checks if c.repository in (None, bench.repository)]
    trials = Trials(bench, [c for c in checks if not fast or c.from_risk == "LOW"], where)
    if fast:
        skipped = [*options.analysers.keys() - analysers.keys(), *(c.name for c in checks if c not in trials.checks)]
        notes.append(f"Left out by --fast: {', '.join(['size, complexity and duplicates', *sorted(skipped)])}.")
    survey = _survey(bench, options)
    with ThreadPoolExecutor(len(analysers) or 1) as pool:
        runs = {n: pool.submit(_analyse, bench, each.report) for n, each in analysers.items() if each.report}
    for name, run in runs.items():
        try:
            records, _ = placed_reports(survey, bench.repository, {name: run.result()})
            survey.analysed += [record.value for record in records]
        except ExciseError as error:
            notes.append(f"The analyser {name} gave no report. {error.message}")
    rules = [rule for rule in RULE_CATEGORIES if not (fast and rule in _SLOW_RULES)]
    # Measuring may take half of the time that is left, so that fixes get their turn.
    survey.deadline = time.monotonic() + bench.seconds_left() / 2
    findings = list(Catalog(survey).select(where._replace(rules=[*rules, *(r["tool"] for r in survey.analysed)])))
    before = _figures(bench, survey, where, fast)
    fixes = [*dead_node_fixes(survey, real, where), *stale_entry_fixes(survey, real, where)]
    fixes += [fixer_fix(name, each.fix) for name, each in analysers.items() if each.fix]
    trials.run([fix for fix in fixes if fix.status != "dropped"])
    last = _survey(bench, options)
    if survey.unreached:
        paths = sorted(map(survey.label, survey.unreached))
        notes.append(f"The time limit left {counted(len(paths), 'file')} unmeasured: {listed(paths)}.")
    if waiting := sum(fix.status == "not reached" for fix in fixes):
        notes.append(f"The time limit left {waiting:,} of the fixes untried.")
    patch = bench.worktree.patch(trials.start, trials.tree)
    after = _figures(bench, last, where, fast or before.complexity is None)
    moment, changed = bench.workspace.now(), bench.worktree.changed(trials.start, trials.tree)
    report = Report(
        moment, where.paths, fast, bench.worktree, findings, fixes, before, after, changed, masked(patch), notes
    )
    write_report(report, patch)
    return report


def _survey(bench: Bench, options: FindingsOptions) -> Survey:
    snapshot = take_snapshot(bench.workspace)
    return Survey(snapshot.rows, {bench.repository: bench.worktree.root}, snapshot.configs, snapshot.gaps, options)


def _analyse(bench: Bench, command: list[str]) -> list[Issue]:
    """Its status says only whether it found something, so what it prints decides."""
    output = bench.options.home / f"report-{id(command)}.json"
    redirected = ["sh", "-c", 'exec "$@" >"$0"', str(output), *command]
    result = run_command(redirected, timeout=bench.seconds_left() / 2, cwd=bench.worktree.root)
    try:
        return [issue for issues in read_report(read_text(output)).values() for issue in issues]
    except ExciseError as error:
        raise ExciseError(error.code, error.message if result.ok else result.output) from error


def _figures(bench: Bench, survey: Survey, where: Where, unmeasured: bool) -> Figures:
    files = take_snapshot(bench.workspace).roots[bench.repository].files
    kept = [
        node for (_, path), node in survey.files.items() if where.has_path(path) and node.role is not FileRole.GENERATED
    ]
    lines = sum(len(files[node.path].source.text.splitlines()) for node in kept if node.path in files)
    measures = [] if unmeasured else [each for _, each in measured_files(survey, where.has_path)]
    complexity = None if unmeasured or survey.unreached else sum(f.complexity for m in measures for f in m.functions)
    return Figures(len(kept), lines, complexity, len(list(Catalog(survey).select(where._replace(rules=("cycle",))))))
