"""What the tests of removals share: a small repository, and the operations on it."""

import os
import stat
import subprocess

from excise.graph.model import Rows
from excise.scan.sync import bind_repository, scan_workspace

PLAN = """query ($input: RemovalInput!) { removalPlan(input: $input) {
  id blockers { code message forceable } impact { risk { level } counts { breaks degrades } } residualRisk { level }
  cleanups { action reason reference { id path line severity } } diffs { repository patch } warnings
  files { nodes { path deleted ignored } } manual { nodes { kind node path line message } }
  cascade { nodes { name } } order { nodes { nodes { id } } }
} }"""
RESULT = """id mode status backupPath backupExpiresAt dueAt restoreCommand branch warnings kept notify summary progress
  error { code message } stages { name status evidence } files { nodes { path deleted } }
  manual { nodes { id kind node path line } } findings { nodes { category severity message } }"""
REMOVE = f"""mutation ($input: RemovalInput!, $confirm: [String!]!, $planId: ID, $wait: Boolean = true, $key: String) {{
  remove(input: $input, confirm: $confirm, planId: $planId, wait: $wait, idempotencyKey: $key) {{ {RESULT} }}
}}"""
RESTORE = f"mutation ($id: ID!) {{ restore(removalId: $id) {{ {RESULT} }} }}"
REMOVAL = f"query ($id: ID!) {{ removal(id: $id) {{ {RESULT} }} }}"
FORCE = {"force": True, "reason": "Retired."}


def agent(name, body="Does its job.\n"):
    return {f".claude/agents/{name}.md": f"---\nname: {name}\ndescription: One of the crew.\n---\n\n{body}"}


def skill(name, body="Does its job.\n"):
    return {f".claude/skills/{name}/SKILL.md": f"---\nname: {name}\ndescription: A skill.\n---\n\n{body}"}


PILOT = ".claude/agents/pilot.md"
README = """# Crew

- [pilot](.claude/agents/pilot.md) flies.
- [cook](.claude/agents/cook.md) cooks.
- [medic](.claude/agents/medic.md) heals.

The end.
"""
CREW = agent("pilot") | agent("cook") | agent("medic") | {"README.md": README}
NEEDS_PILOT = {".claude/commands/fly.md": "Load and follow @.claude/agents/pilot.md first.\n"}


def write(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else content.encode())


def tree(root, times=True):
    """Every path but git's own, with its mode, its content and, for a file, its time."""
    found = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [name for name in folders if name != ".git"]
        for path in (root / folder / name for name in folders + files):
            status = path.lstat()
            is_file = stat.S_ISREG(status.st_mode)
            content = str(path.readlink()) if path.is_symlink() else is_file and path.read_bytes()
            found[path.relative_to(root).as_posix()] = (
                status.st_mode,
                content,
                times and is_file and status.st_mtime_ns,
            )
    return found


def graph(workspace):
    """Its nodes, dependencies and references, without the times at which they were first stored."""
    rows = workspace.store.rows(workspace.name)
    undated = Rows(*([row._replace(created=None) for row in table] for table in (rows.nodes, rows.dependencies)))
    return [{row.key: row for row in table} for table in (undated.nodes, undated.dependencies, rows.references)]


def git(root, *arguments, input=None):
    done = subprocess.run(["git", *arguments], cwd=root, input=input, capture_output=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.decode().strip()


def commit_all(root):
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", "Add the crew")


class Project:
    """A workspace, with a repository called "crew" if it is given files. Removals are HARD unless told otherwise."""

    def __init__(self, api, folder=None, files=None):
        self.api, self.workspace, self.options = api, api.workspace, api.service.settings
        if folder:
            self.root = folder.resolve() / "crew"
            write(self.root, files or {})
            bind_repository(self.workspace, self.root, "setup")
            self.scan()

    def scan(self):
        scan_workspace(self.workspace, "setup")

    def write(self, files):
        write(self.root, files)

    def read(self, path):
        return (self.root / path).read_text()

    def state(self):
        return tree(self.root) if hasattr(self, "root") else None, graph(self.workspace)

    def plan(self, *targets, **given):
        return self.api(PLAN, input={"targets": targets, "mode": "HARD", **given})["removalPlan"]

    def blockers(self, *targets, **given):
        return [blocker["code"] for blocker in self.plan(*targets, **given)["blockers"]]

    def _variables(self, targets, given):
        own = {name: given.pop(name) for name in ("confirm", "planId", "wait", "key") if name in given}
        return {"confirm": targets, **own, "input": {"targets": targets, "mode": "HARD", **given}}

    def remove(self, *targets, **given):
        return self.api(REMOVE, **self._variables(targets, given))["remove"]

    def refused(self, *targets, **given):
        """The error of a removal that must fail and change nothing."""
        before = tree(self.root) if hasattr(self, "root") else self.state()
        error = self.api.error(REMOVE, **self._variables(targets, given))
        assert (tree(self.root) if hasattr(self, "root") else self.state()) == before
        return error

    def restore(self, removal):
        return self.api(RESTORE, id=removal["id"])["restore"]

    def removal(self, id_):
        return self.api(REMOVAL, id=id_)["removal"]

    def state_of(self, ref):
        node = self.workspace.find(ref)
        return node and node.state
