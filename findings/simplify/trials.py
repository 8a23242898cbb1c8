"""Tries fixes in the worktree, and keeps those that pass."""

from collections.abc import Sequence

from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed
from ...removal.disk.changes import read_entry
from ...removal.edits.parsing import new_parse_problem
from ...removal.edits.review import security_findings, undefined_names
from ...removal.hooks import run_command
from ...removal.options import Check
from ...scan.secrets import mask_secrets
from ...scan.sync import scan_workspace
from ..catalog import Where
from ..check.base import file_at
from ..check.gate import check
from .fixes import Bench, Fix


class Trials:
    def __init__(self, bench: Bench, checks: Sequence[Check], where: Where) -> None:
        self.bench, self.checks, self.where = bench, checks, where
        self.start = self.tree = bench.worktree.save()

    def run(self, fixes: list[Fix]) -> None:
        if fixes and (failure := self._failed_check()):
            for fix in fixes if self.bench.seconds_left() > 0 else ():
                fix.drop(f"No check can vouch for it, since one fails even without any fix. {failure}")
        else:
            self._settle(fixes)
        self._go_back(self.tree)

    def _settle(self, fixes: list[Fix]) -> None:
        """Checks are slow, so they run once for all, and on halves only after a failure."""
        tree, made = self.tree, []
        self._go_back(tree)
        for fix in fixes:
            if self.bench.seconds_left() <= 0:
                break
            try:
                tree = self._apply(fix, tree)
                made.append(fix)
            except ExciseError as error:
                if self.bench.seconds_left() > 0:
                    fix.drop(error.message)
                self._go_back(tree)
        failure = self._failed_check() if made else None
        if failure is None:
            self.tree = tree
            for fix in made:
                fix.status, fix.reason = "applied", self._passed()
        elif self.bench.seconds_left() > 0 and len(made) == 1:
            made[0].drop(failure)
        elif self.bench.seconds_left() > 0:
            self._settle(made[: len(made) // 2])
            self._settle(made[len(made) // 2 :])

    def _apply(self, fix: Fix, before: str) -> str:
        worktree = self.bench.worktree
        fix.apply(self.bench)
        after = worktree.save()
        changed = worktree.changed(before, after)
        if fix.is_foreign:
            if outside := [path for path in changed if path.startswith("../") or not self.where.has_path(path)]:
                worktree.put_back(before, outside)
                after = worktree.save()
            fix.patch = masked(worktree.patch(before, after))
            self._review(before, worktree.changed(before, after))
        fix.patch = masked(worktree.patch(before, after))
        if after == before:
            raise ExciseError(Code.INVALID_INPUT, "It changed nothing.")
        return after

    def _review(self, before: str, changed: list[str]) -> None:
        """Does for a fixer's edits what the removal pipeline does for its own."""
        bench, root = self.bench, self.bench.worktree.root
        entries = {path: read_entry(root, path) for path in changed}
        if deleted := [path for path, entry in entries.items() if entry is None]:
            message = f"It deleted {listed(deleted)}. Only a removal of dead nodes may delete files."
            raise ExciseError(Code.VERIFICATION_FAILED, message)
        for path, entry in entries.items():
            sides = path, file_at(root, before, path) or b"", entry.data if entry else b""
            if problem := new_parse_problem(*sides):
                raise ExciseError(Code.VERIFICATION_FAILED, f"{path} would not parse: {problem}")
            if faults := [*undefined_names(*sides), *security_findings(*sides)]:
                raise ExciseError(Code.VERIFICATION_FAILED, f"The review of {path} found: {listed(faults)}")
        if changed and (failures := check(root, bench.options, "HEAD").failures):
            raise ExciseError(Code.VERIFICATION_FAILED, failures[0].message)
        scan_workspace(bench.workspace, bench.caller.name)

    def _failed_check(self) -> str | None:
        for each in self.checks:
            timeout = min(self.bench.options.check_seconds, self.bench.seconds_left())
            result = run_command(each.command, timeout=timeout, cwd=self.bench.worktree.root)
            if not result.ok:
                return f"The check {each.name} failed. {result.output}"
        return None

    def _passed(self) -> str:
        names = [each.name for each in self.checks]
        return f"It passed Excise's review{f' and {listed(names)}' if names else '. No check command ran'}."

    def _go_back(self, tree: str) -> None:
        self.bench.worktree.reset(tree)
        scan_workspace(self.bench.workspace, self.bench.caller.name)


def masked(patch: bytes) -> str:
    """For showing. The patch file keeps the real bytes."""
    path, lines = "", []
    for line in patch.decode(errors="replace").split("\n"):
        if line.startswith("diff --git "):
            path = line.rpartition(" b/")[2]
        is_content = line.startswith(("+", "-", " ")) and not line.startswith(("+++ ", "--- "))
        lines.append(line[0] + mask_secrets(path, line[1:]) if is_content else line)
    return "\n".join(lines)
