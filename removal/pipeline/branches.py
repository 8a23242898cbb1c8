"""Branch mode: the change waits on a git branch, and the graph follows once that is merged."""

from pathlib import Path

from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Images, Json, Record, Rows
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...scan.sync import take_snapshot
from ..disk.backup import Backup, read_backup
from ..disk.branch import BranchCommit, create_branch, delete_branch, prepare_commit, tip_of, tracked_files
from ..disk.changes import Roots, by_repository
from ..disk.git import git_or_none, head_of
from ..disk.journal import file_work, roots_of
from ..options import RemovalOptions
from ..planning.plan import Plan
from ..records import UNMERGED, Kind, Removal, find_removal, result_of
from .application import Also, back_up, backup_of, commit_plan, event_details, run_hooks
from .graph_changes import applied_record, hard_change, joined
from .run import Run


def prepare_commits(plan: Plan) -> dict[str, BranchCommit]:
    """By repository. Raises if the branch cannot be made."""
    commits = {}
    for name, changes in by_repository(plan.changes).items():
        commit = prepare_commit(plan.view.repositories[name].root, str(plan.request.branch), changes)
        own = [node.path for node in plan.targets if node.repository == name and node.path in commit.untracked]
        if own and plan.deletes_nodes:
            raise ExciseError(Code.INVALID_INPUT, f"git does not track {own[0]}, so no branch can remove it.")
        if commit.commands:
            commits[name] = commit
    if not commits:
        raise ExciseError(Code.INVALID_INPUT, "git tracks none of the files that would change, so the branch is empty.")
    return commits


def branch_warnings(commits: dict[str, BranchCommit]) -> list[str]:
    untracked = [path for commit in commits.values() for path in commit.untracked]
    return [f"git does not track {listed(untracked, 10)}: change that by hand after the merge."] if untracked else []


def apply_to_branch(run: Run, plan: Plan, roots: Roots, commits: dict[str, BranchCommit], also: Also | None) -> None:
    """If this fails or dies before the commit, `drop_branches` takes the branches away again."""
    removal, branch = run.removal, str(plan.request.branch)
    back_up(run, plan.options, roots, backup_of(plan))
    subject = f"{'Migrate from' if plan.request.migrate else 'Remove'} {listed(removal.names)}"
    message = "\n\n".join(filter(None, [" ".join(subject.split()), removal.reason]))
    tips = {}
    with run.stage("apply") as evidence:
        for name, commit in commits.items():
            tips[name] = create_branch(
                roots[name], branch, commit, message, removal.id, int(removal.started.timestamp())
            )
            evidence.append(f"Committed {tips[name][:12]} on the branch {branch} of {name}.")
    record = applied_record(removal.id, removal.backup, plan.nodes.values() if plan.deletes_nodes else (), UNMERGED)
    waiting = {"branch": branch, "tips": tips, "bases": {name: commit.base for name, commit in commits.items()}}
    change = Change(put=Rows(records=[record._replace(value={**record.value, **waiting})]))
    with run.stage("reconcile") as evidence:
        event = commit_plan(run, plan, lambda _: change, "branch-removal", also)
        removal.is_committed = True
        evidence.append(f"Committed revision {event.revision}. The graph follows when the branch is merged.")
    with run.stage("verify") as evidence:
        for name, tip in tips.items():
            tracked = tracked_files(roots[name], tip)
            left = [c.path for c in plan.changes if c.repository == name and not c.after and c.path in tracked]
            if left or tip_of(roots[name], branch) != tip:
                raise ExciseError(Code.VERIFICATION_FAILED, f"The branch {branch} of {name} is not as it was made.")
        evidence.append("The branch ends in that commit, which holds none of the deleted files.")
    run.skip("They run when the branch is merged.", "hooks")


def drop_branches(workspace: Workspace, branch: str, removal: str) -> list[str]:
    """Says which branches stay."""
    roots = {name: root for name, root in roots_of(workspace).items() if head_of(root)}
    staying = [name for name, root in roots.items() if not delete_branch(root, branch, removal)]
    return [f"The branch {branch} of {name} is checked out or holds other commits, so it stays." for name in staying]


def follow_merges(workspace: Workspace, options: RemovalOptions) -> None:
    for id_, waiting in workspace.records(UNMERGED).items():
        roots = roots_of(workspace)
        if all(name in roots and _may_be_merged(roots[name], name, waiting) for name in waiting["tips"]):
            _follow(workspace, options, find_removal(workspace, id_), read_backup(Path(waiting["backup"])))


def _may_be_merged(root: Path, name: str, waiting: Json) -> bool:
    """A squash or a rebase leaves no trace of the commit, so any move of the base branch may be the merge."""
    commit, _, ref = (head_of(root) or "").partition(" ")
    base_commit, _, base_ref = waiting["bases"][name].partition(" ")
    if commit in ("", base_commit) or ref in ("HEAD", f"refs/heads/{waiting['branch']}"):
        return False
    if ref == base_ref and waiting["nodes"]:
        return True
    return git_or_none(root, "merge-base", "--is-ancestor", waiting["tips"][name], commit) is not None


def _follow(workspace: Workspace, options: RemovalOptions, removal: Removal, backup: Backup) -> None:
    nodes = backup.graph.before.nodes
    ids = {node.id for node in nodes}

    def attempt(revision: int) -> bool:
        if workspace.record(UNMERGED, removal.id) is None:
            return False
        present = workspace.view().index
        moved = [d for d in backup.graph.after.dependencies if d.source in present and d.target in present]
        repointed = Images(Rows([], backup.graph.before.dependencies), Rows([], moved))
        change = hard_change(workspace, removal.id, nodes, repointed, snapshot)
        done = applied_record(removal.id, removal.backup, nodes)
        change = joined(change, Change(Rows(records=[done]), Rows(records=[Record(UNMERGED, removal.id, {})])))
        kind = "hard-removal" if removal.kind is Kind.REMOVAL else "migration"
        details = event_details(removal, result_of(workspace, removal.id).get("consequences"))
        about = {"actor": removal.actor, "reason": removal.reason, "subjects": removal.targets}
        workspace.commit(change, revision, kind=kind, details=details, **about)
        return True

    with file_work(workspace) as roots:
        for name, changes in by_repository(backup.changes).items():
            tracked = tracked_files(roots[name], "HEAD") if head_of(roots[name]) else {}
            if any(change.after is None and change.path in tracked for change in changes):
                return
        snapshot = take_snapshot(workspace)
        # An untracked file of the set is on no branch, and so outlives the merge as a node of its own.
        surviving = ids.intersection(node.id for node in snapshot.rows.nodes)
        if snapshot.gaps != workspace.view().gaps or not surviving.isdisjoint(removal.targets):
            return
        nodes = [node for node in nodes if node.id not in surviving]
        if not workspace.write(attempt):
            return
    run = Run(workspace, removal)
    run_hooks(run, options, nodes)
    run.save()
