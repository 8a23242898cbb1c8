"""The stages that change things: backup, apply, reconcile, the final verification and the operator's hooks."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from pathlib import Path

from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Event, Json, Node, Rows, State
from ...graph.topology.risk import counted, listed
from ...graph.workspace import stamp
from ...scan.sync import scan_workspace, take_snapshot
from ..disk.backup import Backup, backup_path, write_backup
from ..disk.changes import FileChange, Roots, read_entry, same_content, shown
from ..disk.journal import transact
from ..hooks import hook_payload, run_command
from ..manual import ItemKind, ManualItem, nodes_with_data
from ..options import RemovalOptions
from ..planning.plan import Plan
from ..records import Kind, Removal, StageStatus
from ..request import Mode, request_of
from .graph_changes import applied_record, graph_backup, hard_change, joined, soft_change
from .outcome import add_manual_item, people_of
from .run import Run
from .verification import OutdatedError, require_unblocked

_MOST_AFFECTED = 50  # In an event, worst first.
# Gives further rows for the removal's own commit. It is called again if that commit loses a race.
Also = Callable[[Removal], Change]


def back_up(run: Run, options: RemovalOptions, roots: Roots, contents: Backup) -> Backup:
    """Fills in `about`. From here on the run cannot be cancelled."""
    workspace, removal = run.workspace, run.removal
    about = removal.model_dump(mode="json", include={"id", "mode", "kind", "targets", "names", "actor", "reason"})
    about |= {"workspace": workspace.name, "at": stamp(removal.started), "replacement": removal.replacement}
    used = {c.repository for c in (*contents.changes, *contents.quarantined)}
    used |= {node.repository for node in contents.graph.before.nodes if node.repository in roots}
    backup = contents._replace(about=about | {"roots": {name: str(roots[name]) for name in used if name}})
    removal.is_applying = True
    with run.stage("backup") as evidence:
        path = backup_path(options.home, workspace.name, "".join(removal.names[:1]), about["at"], removal.id)
        write_backup(path, backup)
        removal.backup, removal.backup_expires = str(path), removal.started + timedelta(days=options.backup_days)
        files = sum(not change.is_folder for change in (*backup.changes, *backup.quarantined))
        nodes = counted(len(backup.graph.before.nodes), "node")
        evidence.append(f"Wrote {nodes} and {counted(files, 'file')}, read them back and compared every byte.")
    return backup


def backup_of(plan: Plan) -> Backup:
    workspace = plan.workspace
    usage = [] if plan.request.migrate else workspace.store.usage(workspace.name, plan.nodes)
    return Backup({}, plan.changes, plan.files.quarantined, graph_backup(plan), usage)


def apply_and_commit(run: Run, roots: Roots, backup: Backup, commit: Callable[[], Event]) -> None:
    def reconcile() -> None:
        run.end()
        with run.stage("reconcile") as evidence:
            evidence.append(f"Committed revision {commit().revision}.")

    if backup.changes:
        run.begin("apply").append(f"Changed {counted(len(backup.changes), 'path')}, each compared just before.")
    else:
        run.skip("No file changes.", "apply")
    transact(run.workspace, roots, Path(str(run.removal.backup)), backup, reconcile)
    run.end()
    run.removal.is_committed = True


def commit_plan(run: Run, plan: Plan, change_of: Callable[[Plan], Change], kind: str, also: Also | None) -> Event:
    """Judges the plan again at the very revision that it commits on, so that no other writer slips in between."""
    workspace, removal = run.workspace, run.removal

    def attempt(revision: int) -> Event:
        current = plan.rejudged()
        require_unblocked(current)
        if current is not plan and (current.id != plan.id or graph_backup(current) != graph_backup(plan)):
            raise OutdatedError
        change = joined(change_of(current), also(removal) if also else Change())
        about = {"actor": removal.actor, "reason": removal.reason, "subjects": removal.targets}
        return workspace.commit(change, revision, kind=kind, details=details, operation_id=removal.id, **about)

    details = event_details(removal, plan.consequences) | {
        "nodes": len(plan.nodes),
        "quarantine": plan.request.quarantine,
        "affected": [row.id for row in plan.impact.affected(limit=_MOST_AFFECTED)],
        "risk": plan.residual_risk.level,
        "overruled": [blocker.code for blocker in plan.overruled],
    }
    return workspace.write(attempt)


def event_details(removal: Removal, consequences: Json | None = None) -> dict[str, object]:
    fields = {"names", "replacement", "forced", "backup", "branch"}
    details = {"removal": removal.id, "due": removal.due and stamp(removal.due), **removal.model_dump(include=fields)}
    return details | {"consequences": consequences, **people_of(consequences)} if consequences else details


def apply_plan(run: Run, plan: Plan, roots: Roots, also: Also | None) -> None:
    workspace, removal = run.workspace, run.removal
    nodes = list(plan.nodes.values()) if plan.deletes_nodes else []

    def change_of(current: Plan) -> Change:
        if removal.mode is Mode.SOFT:
            return soft_change(current, removal)
        snapshot = take_snapshot(workspace) if plan.changes else None
        change = hard_change(workspace, removal.id, nodes, current.residue.repointed, snapshot)
        return joined(change, Change(put=Rows(records=[applied_record(removal.id, removal.backup, nodes)])))

    backup = back_up(run, plan.options, roots, backup_of(plan))
    kind = "migration" if plan.request.migrate else f"{removal.mode.lower()}-removal"
    apply_and_commit(run, roots, backup, lambda: commit_plan(run, plan, change_of, kind, also))
    if plan.changes and removal.mode is Mode.SOFT:
        scan_workspace(workspace, removal.actor)
    verify_end_state(run, roots, plan.changes, backup.graph.before.nodes)


def verify_end_state(run: Run, roots: Roots, changes: Sequence[FileChange], nodes: Sequence[Node]) -> None:
    """Reads the disk and the store afresh."""
    with run.stage("verify") as evidence:
        files = [change for change in changes if not change.is_folder]
        wrong = [shown(c.path) for c in files if not same_content(read_entry(roots[c.repository], c.path), c.after)]
        stored = run.workspace.nodes([node.id for node in nodes]).values()
        is_soft = run.removal.mode is Mode.SOFT
        wrong += [node.id for node in stored if not is_soft or node.state is not State.SOFT_REMOVED]
        if wrong:
            message = (
                f"The change was applied, but {listed(wrong)} is not as it left it. Something else is writing there."
            )
            raise ExciseError(Code.VERIFICATION_FAILED, f"{message} `excise restore {run.removal.id}` undoes it.")
        evidence.append(f"{counted(len(files), 'file')} and {counted(len(nodes), 'node')} are as planned.")


def run_hooks(run: Run, options: RemovalOptions, nodes: Sequence[Node]) -> None:
    """After the commit, since what they do cannot be rolled back. One that fails leaves an item for a person."""
    workspace, removal = run.workspace, run.removal
    name, command = "purge", options.purge_hook
    if removal.mode is Mode.SOFT:
        name, command = "disable", options.disable_hook if request_of(removal.request or {}).disable else None
    elif removal.kind is Kind.REMOVAL:
        nodes = nodes_with_data(nodes)
    if not command or not nodes:
        run.skip("No hook applies.", "hooks")
        return
    evidence = run.begin("hooks")
    payload = hook_payload(name, workspace.name, removal.id, nodes)
    result = run_command(command, timeout=options.hook_seconds, payload=payload)
    evidence.append(f"Ran the {name} hook for {counted(len(nodes), 'node')}. {result.output}")
    run.end(StageStatus.PASSED if result.ok else StageStatus.FAILED)
    if not result.ok:
        message = f"The {name} hook failed, so do its work by hand. {result.output}"
        add_manual_item(workspace, removal.id, ManualItem(ItemKind.HOOK, message, nodes[0].id))
