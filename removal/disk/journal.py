"""Changes files and the graph as one. A journal names the backup while the two may disagree.

The commit decides: files are rolled back unless the store has the operation. A journal exists only while its
writer holds the locks of its roots, so whoever else gets those locks knows that the writer has died.
"""

import json
from collections.abc import Callable, Generator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ...graph.errors import Code, ExciseError
from ...graph.topology.risk import listed
from ...graph.workspace import Workspace
from ...scan.locks import root_locks
from .backup import Backup, read_backup
from .changes import FileChange, Roots, disk_error, read_entry, require_all_inside, same_content, shown
from .git import head_of
from .writing import apply_changes, discard, discard_spares, private_file, private_folder


class Journal(NamedTuple):
    operation: str
    store: str
    backup: str
    roots: dict[str, str]
    heads: dict[str, str | None]


def roots_of(workspace: Workspace) -> dict[str, Path]:
    return {name: repository.root for name, repository in workspace.view().repositories.items()}


@contextmanager
def file_work(workspace: Workspace) -> Generator[Roots]:
    """Holds the workspace's roots, with nothing half done in them."""
    roots = roots_of(workspace)
    with root_locks(workspace.options.home, roots.values()):
        if stuck := settle_journals(workspace):
            raise ExciseError(Code.CONFLICT, stuck[0])
        for unfinished in _folder(workspace).glob("*.partial") if roots else ():
            discard(unfinished)
        yield roots


def transact(workspace: Workspace, roots: Roots, path: Path, backup: Backup, commit: Callable[[], object]) -> None:
    """Applies the changes of the backup at `path`, then calls `commit`, which must use the backup's id as operation id.

    Call it in `file_work`. When it raises nothing has changed, or the error says that the next start will decide.
    """
    operation, touched = backup.about["id"], {change.repository for change in backup.changes}
    journal = Journal(
        operation,
        _store_of(workspace),
        str(path),
        {name: str(roots[name]) for name in touched},
        {name: head_of(roots[name]) for name in touched},
    )
    file = private_folder(workspace.options.home, "journals", workspace.name) / f"{operation}.json"
    if touched:
        with private_file(file) as stream:
            stream.write(json.dumps(journal._asdict()).encode())
    is_in_doubt = False
    try:
        apply_changes(roots, backup.changes, operation)
        is_in_doubt = True
        commit()
    except BaseException as error:
        try:
            # The commit may have landed although its answer was lost.
            has_landed = is_in_doubt and workspace.store.committed(workspace.name, operation) is not None
            if not has_landed:
                _roll_back(journal, backup.changes, keep_edits=True)
        except ExciseError as later:
            message = f"{later.message} The next start will finish or undo {operation}; its backup is {path}."
            raise InDoubtError(Code.UNAVAILABLE, message) from error
        if not has_landed or not isinstance(error, Exception):
            discard(file)
            raise
    discard(file)


class InDoubtError(ExciseError):
    """The store or the disk failed so that the operation could be neither finished nor undone."""


def journals(workspace: Workspace) -> dict[Path, Journal]:
    found = {}
    for file in sorted(_folder(workspace).glob("*.json")):
        try:
            found[file] = Journal(**json.loads(file.read_bytes()))
        except FileNotFoundError:
            continue  # Its writer has just finished.
    return found


def settle_journals(workspace: Workspace, *, keep_edits: bool = False) -> list[str]:
    """Ends what dead processes left half done. Says, for each journal that must wait for a person, why."""
    stuck = []
    for file, journal in journals(workspace).items():
        with root_locks(workspace.options.home, map(Path, journal.roots.values())):
            try:
                if file.exists():
                    _settle(workspace, journal, keep_edits)
                    file.unlink()
            except OSError as error:
                stuck.append(disk_error(file, "deleted", error).message)
            except ExciseError as error:
                stuck.append(f"The operation {journal.operation} was interrupted, and is not undone yet. {error}")
    return stuck


def _settle(workspace: Workspace, journal: Journal, keep_edits: bool) -> None:
    if journal.store != _store_of(workspace):
        raise ExciseError(Code.CONFLICT, f"Only its own store ({journal.store}) knows whether it was committed.")
    if workspace.store.committed(workspace.name, journal.operation):
        return
    for name, head in journal.heads.items():
        if not keep_edits and head_of(Path(journal.roots[name])) != head:
            message = f"{journal.roots[name]} was then at {head}. Check that out again, or run `excise recover --here`."
            raise ExciseError(Code.CONFLICT, message)
    _roll_back(journal, read_backup(Path(journal.backup)).changes, keep_edits=keep_edits)


def _roll_back(journal: Journal, changes: Sequence[FileChange], *, keep_edits: bool) -> None:
    roots = {name: Path(root) for name, root in journal.roots.items()}
    reachable, undo, edited = [], [], []
    for change in changes:
        try:
            require_all_inside(roots, [change])
        except ExciseError as error:
            if error.code is Code.UNAVAILABLE:
                raise
            edited.append(shown(change.path))
            continue
        reachable.append(change)
        now = read_entry(roots[change.repository], change.path)
        if now == change.before or (same_content(now, change.before) and not change.is_folder):
            continue
        if same_content(now, change.after) or same_content(now, change.before):
            undo.append(change._replace(before=now, after=change.before))
        else:
            edited.append(shown(change.path))
    discard_spares(roots, reachable, journal.operation)
    if edited and not keep_edits:
        message = f"{listed(edited)} changed since. `excise recover --here` keeps that, and undoes the rest."
        raise ExciseError(Code.CONFLICT, f"{message} The earlier content is in {journal.backup}.")
    apply_changes(roots, undo, journal.operation)


def _folder(workspace: Workspace) -> Path:
    return workspace.options.home / "journals" / workspace.name


def _store_of(workspace: Workspace) -> str:
    return type(workspace.store).__name__
