"""Restoring from a backup file alone, as on a new machine or after the store was lost."""

import re
from pathlib import Path
from typing import NamedTuple

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ...graph.model import Change, Images, Rows
from ...graph.workspace import Workspace
from ..disk.backup import Backup
from ..disk.journal import roots_of
from ..options import RemovalOptions
from ..pipeline.run import at_work
from ..records import RUNS, records_of
from .restore import Act, restore, restore_backup


class Restored(NamedTuple):
    id: str
    names: list[str]
    notes: list[str]


def restore_file(
    workspace: Workspace,
    options: RemovalOptions,
    backup: Backup,
    caller: Caller,
    *,
    reason: str | None = None,
    into: Path | None = None,
) -> Restored:
    """Writes only into the workspace's own repositories, whatever roots the archive names.

    `into` is the root of one of them, for an archive of a single repository that goes by another name here.
    """
    id_, names = str(backup.about["id"]), list(backup.about["names"])
    is_known = re.fullmatch(r"\w{1,64}", id_) and workspace.store.value(workspace.name, RUNS, id_)
    if is_known and records_of(workspace, [id_]):
        return Restored(id_, names, restore(workspace, options, id_, caller, reason=reason, backup=backup).notes)
    if is_known and len(workspace.nodes(backup.about["targets"])) == len(backup.about["targets"]):
        return Restored(id_, names, ["It had been restored already, or never applied."])
    roots, archived = roots_of(workspace), backup.about["roots"]
    if into is not None and len(archived) == 1:
        backup = _renamed(backup, next(iter(archived)), _name_at(roots, into))
    elif unknown := sorted(archived.keys() - roots.keys()):
        message = f"This backup is of the repository {unknown[0]}, which was at {archived[unknown[0]]}."
        raise ExciseError(Code.INVALID_INPUT, f"{message} Run the command in that repository, or name it with --root.")
    act = Act("restore", caller.name, reason, backup.about["targets"], {"removal": id_, "names": names})
    with at_work():
        return Restored(id_, names, restore_backup(workspace, options, backup, act, Change))


def _name_at(roots: dict[str, Path], root: Path) -> str:
    for name in (name for name in roots if roots[name] == root):
        return name
    raise ExciseError(Code.INVALID_INPUT, f"{root} is not a repository of this workspace. Scan it first.")


def _renamed(backup: Backup, old: str, new: str) -> Backup:
    def moved(id_: str) -> str:
        return new + id_.removeprefix(old) if id_.startswith(f"{old}:") else id_

    def origin(name: str) -> str:
        return f"repository:{new}" if name == f"repository:{old}" else name

    def rows(side: Rows) -> Rows:
        nodes = [
            n._replace(id=moved(n.id), parent=n.parent and moved(n.parent), origin=origin(n.origin))._replace(
                repository=n.repository and new
            )
            for n in side.nodes
        ]
        dependencies = [
            d._replace(source=moved(d.source), target=moved(d.target), origin=origin(d.origin))
            for d in side.dependencies
        ]
        return Rows(nodes, dependencies)

    return Backup(
        {**backup.about, "targets": [moved(id_) for id_ in backup.about["targets"]]},
        [change._replace(repository=new) for change in backup.changes],
        [change._replace(repository=new) for change in backup.quarantined],
        Images(*map(rows, backup.graph)),
        [total._replace(node=moved(total.node)) for total in backup.usage],
    )
