"""Removing and restoring."""

import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from ....graph.errors import Code, ExciseError
from ....graph.model import Strength
from ..commands import command
from ..session import EXIT_CODES, Session, printable
from .output import MANUAL, PLAN, RESULT, print_list, print_manual, print_plan, print_result

if TYPE_CHECKING:
    from rich.console import Console

app = typer.Typer()

Reason = Annotated[str | None, typer.Option(help="Why, for the audit log.")]
Key = Annotated[str | None, typer.Option("--idempotency-key", help="A retry with the same key acts only once.")]
RemovalId = Annotated[str, typer.Argument(metavar="ID", help="As `excise removals` lists it.")]

_REMOVE = """mutation ($input: RemovalInput!, $confirm: [String!]!, $plan: ID, $wait: Boolean, $key: String) {
  remove(input: $input, confirm: $confirm, planId: $plan, wait: $wait, idempotencyKey: $key) { ...Result }
}"""
_PROGRESS = "query ($id: ID!) { removal(id: $id) { status stages { name status } } }"
_RESTORE = "mutation ($id: ID!, $reason: String) { restore(removalId: $id, reason: $reason) { ...Result } }"
_LIST = """query ($limit: Int!) {
  removals(first: $limit) { totalCount nodes { id mode kind status targets names actor startedAt dueAt branch } }
  manualItems(first: 1000) { totalCount nodes { ...Manual } }
  reappeared { totalCount nodes { node { id } removalId } }
}"""


@command(app)
def remove(
    session: Session,
    targets: Annotated[list[str], typer.Argument(help="Ids, paths or names.")],
    hard: Annotated[bool, typer.Option("--hard/--soft", help="Delete it and edit its referrers, or mark it.")] = False,
    confirm: Annotated[list[str] | None, typer.Option(help="Its exact name; once for each target.")] = None,
    dry_run: Annotated[bool, typer.Option("--dry-run", help="Only show the plan.")] = False,
    patch: Annotated[bool, typer.Option("--patch", help="Only print the diff, for git apply.")] = False,
    replacement: Annotated[str | None, typer.Option(help="Redirect the references to this.")] = None,
    reason: Reason = None,
    force: Annotated[bool, typer.Option("--force", help="Pass the blockers that allow it. Needs --reason.")] = False,
    cascade: Annotated[bool, typer.Option("--cascade", help="Also take launchers and what only it uses.")] = False,
    quarantine: Annotated[bool, typer.Option("--quarantine", help="Soft: move its files into the backup.")] = False,
    disable: Annotated[bool, typer.Option("--disable", help="Soft: run the operator's disable hook.")] = False,
    branch: Annotated[str | None, typer.Option(help="Hard: commit on this new git branch instead.")] = None,
    override: Annotated[list[str] | None, typer.Option(help="SEVERITY=ACTION, or REFERENCE_ID=ACTION.")] = None,
    plan_id: Annotated[str | None, typer.Option(help="Apply exactly the plan that --dry-run showed.")] = None,
    wait: Annotated[bool, typer.Option(help="With --server, --no-wait returns once it has started.")] = True,
    key: Key = None,
) -> None:
    """Show what a removal would do, ask for the name, and remove."""
    given = {"targets": targets, "mode": "HARD" if hard else "SOFT", "replacement": replacement, "reason": reason}
    given |= {"force": force, "cascade": cascade, "quarantine": quarantine, "disable": disable, "branch": branch}
    given["overrides"] = [_override(text) for text in override or ()]
    session.bring_up_to_date()
    # A retry may find its target gone, so it has no plan to show.
    if dry_run or patch or not confirm or not (session.json or key):
        with session.progress("Planning"):
            plan = session.graphql(PLAN, input=given)["removalPlan"]
        if patch:
            sys.stdout.buffer.write("".join(diff["patch"] for diff in plan["diffs"]).encode())
        elif dry_run or not session.json:
            session.show(plan, lambda console, _: print_plan(console, plan, given, is_whole=dry_run))
        if dry_run or patch:
            raise typer.Exit(EXIT_CODES[Code.BLOCKED] if plan["blockers"] else 0)
        if blockers := plan["blockers"]:
            raise ExciseError(Code.BLOCKED, " ".join(blocker["message"] for blocker in blockers), blockers=blockers)
        if not confirm:
            confirm, plan_id = [ask_for(session, target["name"]) for target in plan["targets"]], plan_id or plan["id"]
    # Followed from here, it can show its progress and be cancelled, and no HTTP request has to last long.
    is_followed = bool(session.server) or sys.stderr.isatty()
    variables = {"input": given, "confirm": confirm, "plan": plan_id, "wait": not is_followed, "key": key}
    removal = session.graphql(_REMOVE + RESULT, **variables)["remove"]
    _show_result(session, _followed(session, removal) if wait or not session.server else removal)


def ask_for(session: Session, name: str) -> str:
    """On a terminal, a slip of the hand gets another try."""
    while True:
        session.note(f"\nType {name} to confirm, or press Enter to cancel:")
        typed = sys.stdin.readline().rstrip("\r\n")
        if typed != name and typed.lower() in ("", "cancel"):
            raise ExciseError(Code.CONFIRMATION_MISMATCH, "Cancelled without a confirmation. Nothing was changed.")
        if typed == name or not sys.stdin.isatty():
            return typed


def _show_result(session: Session, removal: dict[str, Any]) -> None:
    from ..lifecycle.common import send_notifications

    session.show(removal, print_result)
    if removal["notify"] and removal["status"] != "RUNNING":
        send_notifications(session)


def _override(text: str) -> dict[str, str]:
    subject, _, action = text.rpartition("=")
    if not subject:
        raise ExciseError(Code.INVALID_INPUT, f"--override {text} is not SEVERITY=ACTION or REFERENCE_ID=ACTION.")
    named = {"severity": subject.upper()} if subject.upper() in Strength.__members__ else {"reference": subject}
    return {"action": action.upper().replace("-", "_"), **named}


def _followed(session: Session, removal: dict[str, Any]) -> dict[str, Any]:
    """The removal once it has ended. Ctrl-C cancels it, unless it is too late for that."""
    from ....removal.pipeline.run import drain

    id_, pause, is_over = removal["id"], 0.02, removal["status"] != "RUNNING"
    with session.progress("Removing") as progress:
        while not is_over:
            try:
                progress("Removing:", *(stage["name"] for stage in removal["stages"] if stage["status"] == "RUNNING"))
                time.sleep(pause := min(0.3, pause * 1.2))
                removal = session.graphql(_PROGRESS, id=id_)["removal"]
                is_over = removal["status"] != "RUNNING" if session.server else drain(0)
            except KeyboardInterrupt:
                session.respond("mutation ($id: ID!) { cancelRemoval(removalId: $id) { id } }", {"id": id_})
    removal = session.graphql("query ($id: ID!) { removal(id: $id) { ...Result } }" + RESULT, id=id_)["removal"]
    if removal["status"] == "RUNNING":
        raise ExciseError(Code.UNAVAILABLE, f"The removal {id_} could not store its end. Run `excise recover`.")
    if error := removal["error"]:
        raise ExciseError(Code(error["code"]), error["message"], removalId=id_)
    if removal["status"] == "CANCELLED":
        raise ExciseError(Code.CONFLICT, f"The removal {id_} was cancelled, and nothing was changed.", removalId=id_)
    return removal


@command(app)
def restore(
    session: Session,
    what: Annotated[str, typer.Argument(metavar="ID|NAME|FILE", help="A removal, what it took, or its backup.")],
    root: Annotated[Path | None, typer.Option(exists=True, file_okay=False, help="Restore FILE into this.")] = None,
    reason: Reason = None,
) -> None:
    """Undo a removal. From a backup file it works on an empty store too."""
    if what.endswith((".gz", ".tgz")) or root or (Path(what).is_file() and _is_gzip(Path(what))):
        _restore_file(session, Path(what), root, reason)
        return
    if not session.server:
        from ....removal.undo import recovery

        # No scan is needed first: a restore compares the files themselves, and ends with one.
        recovery.recover(session.workspace, session.settings)
    id_ = _standing(session, what) or what
    _show_result(session, session.graphql(_RESTORE + RESULT, id=id_, reason=reason)["restore"])


def _is_gzip(file: Path) -> bool:
    with file.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def _standing(session: Session, target: str) -> str | None:
    """The id of the newest removal of this name or id that has not been restored."""
    query = "query ($target: String) { removals(target: $target, status: DONE) { nodes { id kind } } }"
    found = session.graphql(query, target=target)["removals"]["nodes"]
    return next((removal["id"] for removal in found if removal["kind"] == "REMOVAL"), None)


def _restore_file(session: Session, file: Path, root: Path | None, reason: str | None) -> None:
    from ....removal.disk.backup import read_backup
    from ....removal.undo.archives import restore_file

    service, backup = session.service, read_backup(file)
    if root:
        session.root = root = root.resolve()
    elif not session.chosen_workspace and backup.about.get("workspace") in service.store.workspaces():
        session.root, session.workspace = None, service.workspace(backup.about["workspace"])
    session.bring_up_to_date()
    done = restore_file(session.workspace, session.settings, backup, session.caller, reason=reason, into=root)
    shown = {"id": done.id, "status": "RESTORED", "names": done.names, "warnings": done.notes}

    def render(console: "Console", _: object) -> None:
        console.print(printable(f"Restored {', '.join(done.names) or 'the files'}."), style="bold")
        print_list(console, "Warnings", done.notes)

    session.show(shown, render)


@command(app)
def removals(
    session: Session,
    id_: Annotated[str | None, typer.Argument(metavar="[ID]", help="Print this one's Markdown summary.")] = None,
    limit: Annotated[int, typer.Option(help="How many to list.")] = 50,
) -> None:
    """List the removals, what they left for a person, and what has reappeared."""
    session.bring_up_to_date()
    if id_:
        query = "query ($id: ID!) { removal(id: $id) { summary ...Result } }"
        removal = session.graphql(query + RESULT, id=id_)["removal"]
        session.show(removal, lambda console, _: console.print(printable(removal["summary"]), soft_wrap=True, end=""))
    else:
        session.show(session.graphql(_LIST + MANUAL, limit=limit), _print_removals)


def _print_removals(console: "Console", data: dict[str, Any]) -> None:
    from rich.table import Table

    table = Table("Id", "Started", "By", "What", "Status", "Of", box=None)
    for r in data["removals"]["nodes"]:
        what = r["mode"] if r["kind"] == "REMOVAL" else r["kind"]
        status = r["status"].lower() + (f", due {r['dueAt'][:10]}" if r["dueAt"] else "")
        status += f", on {r['branch']}" if r["branch"] else ""
        cells = (r["startedAt"][:16].replace("T", " "), r["actor"], what.lower(), status, ", ".join(r["names"][:5]))
        table.add_row(r["id"], *map(printable, cells))
    console.print(table if table.rows else "Nothing has been removed.")
    print_manual(console, data["manualItems"], is_whole=True)
    back = [f"{row['node']['id']}, which {row['removalId']} removed" for row in data["reappeared"]["nodes"]]
    print_list(console, "Back without a restore", back, data["reappeared"]["totalCount"], style="bold red")


@command(app, "cancel-removal")
def cancel_removal(session: Session, id_: RemovalId) -> None:
    """Stop a running removal that has not begun to apply its change."""
    query = "mutation ($id: ID!) { cancelRemoval(removalId: $id) { ...Result } }"
    session.show(session.graphql(query + RESULT, id=id_)["cancelRemoval"], print_result)


@command(app, "resume-removal")
def resume_removal(session: Session, id_: RemovalId) -> None:
    """Run an interrupted, failed or cancelled removal again."""
    session.bring_up_to_date()
    query = "mutation ($id: ID!) { resumeRemoval(removalId: $id, wait: false) { ...Result } }"
    _show_result(session, _followed(session, session.graphql(query + RESULT, id=id_)["resumeRemoval"]))


@command(app, "close-item")
def close_item(session: Session, id_: RemovalId) -> None:
    """Say that something which a removal left for a person has been seen to."""
    data = session.graphql("mutation ($id: ID!) { closeManualItem(id: $id) }", id=id_)
    session.show(data, lambda console, _: console.print("Closed."))


@command(app)
def recover(
    session: Session,
    here: Annotated[bool, typer.Option("--here", help="On this branch, keeping the files edited since.")] = False,
) -> None:
    """Finish or undo what a crash interrupted. Every command tries that first; this says what is in the way."""
    from ....removal.disk.journal import journals
    from ....removal.undo import recovery

    notes = recovery.recover(session.workspace, session.settings, keep_edits=here)
    if notes and journals(session.workspace):
        raise ExciseError(Code.CONFLICT, " ".join(notes))
    session.bring_up_to_date()
    session.show(notes, lambda console, _: console.print(printable("\n".join(notes) or "Nothing is half done.")))


@command(app)
def checkpoint(
    session: Session,
    name: Annotated[str | None, typer.Argument(help="Without one, the checkpoints are listed.")] = None,
    delete: Annotated[bool, typer.Option("--delete", help="Forget it, so that its backups can expire.")] = False,
) -> None:
    """Name the present state, so that `excise revert` can go back to it."""
    session.bring_up_to_date()
    if name is not None:
        field = "deleteCheckpoint" if delete else "createCheckpoint"
        session.graphql(f"mutation ($name: String!) {{ {field}(name: $name) {{ revision }} }}", name=name)
    rows = session.graphql("{ checkpoints(first: 1000) { nodes { name revision actor at } } }")["checkpoints"]["nodes"]
    lines = [f"{row['name']}  revision {row['revision']}, {row['actor']}, {row['at'][:10]}" for row in rows]
    session.show(rows, lambda console, _: console.print(printable("\n".join(lines) or "There is no checkpoint.")))


@command(app)
def revert(
    session: Session,
    name: Annotated[str, typer.Argument(help="The checkpoint.")],
    confirm: Annotated[str | None, typer.Option(help="The checkpoint's name again.")] = None,
    reason: Reason = None,
    key: Key = None,
) -> None:
    """Undo all that was done through Excise since a checkpoint, files included."""
    session.bring_up_to_date()
    if (confirm or ask_for(session, name)) != name:
        raise ExciseError(Code.CONFIRMATION_MISMATCH, f"That is not the name {name!r}, so nothing was changed.")
    query = """mutation ($name: String!, $reason: String, $key: String) {
      revert(checkpoint: $name, reason: $reason, idempotencyKey: $key) { revision events files notes }
    }"""

    def render(console: "Console", done: dict[str, Any]) -> None:
        console.print(
            printable(f"Back at {name}. Events undone: {done['events']:,}. Files changed: {done['files']:,}.")
        )
        print_list(console, "Warnings", done["notes"])

    session.show(session.graphql(query, name=name, reason=reason, key=key)["revert"], render)
