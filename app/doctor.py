"""Checks an installation and one workspace. It changes nothing."""

import os
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from ..graph.errors import ExciseError
from ..graph.stores.port import EventFilter, NodeFilter
from ..graph.topology.risk import counted, listed
from ..graph.workspace import Workspace
from ..removal.disk.journal import journals
from ..removal.manual import reappeared
from ..removal.undo.retention import verify_backups
from ..scan.locks import root_locks
from ..scan.sync import snapshot_change, take_snapshot
from .settings import Settings


class Check(NamedTuple):
    name: str
    problems: list[str]


def examine(workspace: Workspace, settings: Settings) -> list[Check]:
    probes = {
        "settings": _settings_problems(settings),
        "store": _store_problems(workspace),
        "graph against disk": _disk_problems(workspace),
        "backups": _backup_problems(workspace, settings),
    }
    checks = []
    for name, problems in probes.items():
        try:
            checks.append(Check(name, list(problems)))
        except ExciseError as error:
            checks.append(Check(name, [error.message]))
    return checks


def _settings_problems(settings: Settings) -> Iterator[str]:
    if os.name == "posix" and settings.home.stat().st_mode & 0o077:
        yield f"Other users can enter {settings.home}. Run `chmod 700` on it."
    if shutil.which("git") is None:
        yield "git is not on PATH. Branch mode, merging restores and `simplify` need it."
    known = {f"EXCISE_{name.upper()}" for name in (*Settings.model_fields, "server")}
    for name in sorted(os.environ):
        if name.startswith("EXCISE_") and name not in known and not name.startswith("EXCISE_TEST_"):
            yield f"{name} is not a setting, so it does nothing."


def _store_problems(workspace: Workspace) -> Iterator[str]:
    store, name = workspace.store, workspace.name
    while True:
        view = workspace.view()
        events = store.count_events(name, EventFilter(before_revision=view.head.revision + 1))
        nodes = store.count(name, NodeFilter())
        if workspace.revision() == view.head.revision:
            break
    if events != view.head.revision:
        yield f"The workspace is at revision {view.head.revision}, but its log has {counted(events, 'event')}."
    if nodes != len(view.index.live_nodes()):
        yield f"The store counts {counted(nodes, 'node')}, but {len(view.index.live_nodes()):,} load from it."


def _disk_problems(workspace: Workspace) -> Iterator[str]:
    if not (repositories := workspace.repositories()):
        return
    with root_locks(workspace.options.home, [repository.root for repository in repositories]):
        for id_ in journals(workspace):
            yield f"The removal {id_} was interrupted while it wrote files. `excise recover` settles it."
        snapshot = take_snapshot(workspace)
        change = snapshot_change(workspace, snapshot)
    rows = change.put + change.drop
    if stale := sorted({node.id for node in rows.nodes} | {r.source for r in rows.dependencies + rows.references}):
        yield f"The graph differs from the disk at {listed(stale)}. `excise scan` brings it up to date."
    for gap in snapshot.gaps:
        yield f"{gap.repository}:{gap.path} cannot be read: {gap.reason}"
    for id_, removal in reappeared(workspace).items():
        yield f"{id_} is there again, although the removal {removal} deleted it."


def _backup_problems(workspace: Workspace, settings: Settings) -> Iterator[str]:
    yield from verify_backups(workspace, settings)
