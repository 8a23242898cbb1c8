"""Keeping a stored graph in step with the disk."""

import os
import random
import shutil
import stat
import subprocess
import sys
import threading
import time
from pathlib import Path

import pytest

from excise.graph.errors import ExciseError
from excise.graph.model import Change, Rows, State
from excise.scan import snapshot
from excise.scan.locks import root_locks
from excise.scan.sync import bind_repository, scan_workspace
from excise.scan.watch import watch

EXAMPLE = Path(__file__).parents[2] / "examples/agents"
TRANSLATOR = "plugins/helpdesk/agents/translator.md"


@pytest.fixture
def root(tmp_path):
    return Path(shutil.copytree(EXAMPLE, tmp_path / "agents"))


def scanned(api, root):
    bind_repository(api.workspace, root, "test")
    scan_workspace(api.workspace, "test")
    return api.workspace


def plain(rows):
    return [
        sorted(repr(row._replace(created=None)) for row in rows.nodes + rows.dependencies),
        sorted(map(repr, rows.references)),
    ]


def stored(workspace):
    rows = workspace.store.rows(workspace.name, "repository:agents")
    return [
        sorted((row._replace(created=None) for row in table), key=lambda row: row.key) for table in rows.tables()[:2]
    ] + [sorted(rows.references)]


def fresh(root):
    rows = snapshot.scan_roots({"agents": root}).rows
    return [sorted(table, key=lambda row: row.key) for table in rows.tables()[:3]]


def update(workspace, node, **fields):
    workspace.commit(Change(Rows([node._replace(**fields)])), workspace.revision(), kind="test", actor="test")


def test_a_rescan_equals_a_fresh_scan(api, root, write):
    workspace, rng = scanned(api, root), random.Random(7)
    lines = [
        "Run /helpdesk:refund",
        "Task translator(x)",
        "Read docs/guide.md",
        "the `night-clerk` agent",
        "@../rules/privacy.md",
    ]
    new_paths = [
        "plugins/helpdesk/agents/night-clerk.md",
        "skills/tone-check/SKILL.md",
        "docs/a.md",
        "plugin.json",
        ".gitignore",
    ]
    for _ in range(40):
        file = rng.choice(sorted(path for path in root.rglob("*.*") if path.is_file() and path.name != "excise.toml"))
        match rng.choice(["edit", "edit", "edit", "add", "delete", "move"]):
            case "edit":
                file.write_text(f"{file.read_text()}\n{rng.choice(lines)}\n")
            case "add":
                path = rng.choice(new_paths)
                write(root, {path: "docs\n" if path == ".gitignore" else f"---\na: b\n---\n{rng.choice(lines)}"})
            case "delete":
                file.unlink()
            case "move":
                file.rename(file.with_name(f"x{file.name}"))
        scan_workspace(workspace, "test")
        assert stored(workspace) == fresh(root)


@pytest.fixture
def reads(monkeypatch):
    """The paths that are opened, once the stamps have had time to settle."""
    paths, read_file = [], snapshot.read_file
    monkeypatch.setattr(
        snapshot, "read_file", lambda root, path, *rest: paths.append(path) or read_file(root, path, *rest)
    )
    return paths


def test_only_what_changed_is_read(embedded_api, embedded_settings, open_api, root, reads):
    time.sleep(0.05)  # Stamps as young as the clock's tick prove nothing.
    workspace = scanned(embedded_api, root)
    revision = workspace.revision()
    reads.clear()
    assert (
        scan_workspace(workspace, "test") == scan_workspace(open_api(embedded_settings).workspace, "test") == revision
    )
    assert reads == []
    status = (root / "README.md").stat()
    (root / "README.md").write_text((root / "README.md").read_text().replace("translator", "translatoz"))
    os.utime(root / "README.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert scan_workspace(workspace, "test") == revision + 1
    assert reads == ["README.md"]


def test_an_overlay_equals_the_same_change_on_disk(root):
    before = snapshot.scan_roots({"agents": root})
    changes = {TRANSLATOR: None, "docs/new.md": (stat.S_IFREG, b"`tone-check`")}
    imagined = snapshot.scan_roots({"agents": root}, previous=before, overlay={"agents": changes})
    assert plain(snapshot.scan_roots({"agents": root}, previous=imagined).rows) == plain(before.rows)
    (root / TRANSLATOR).unlink()
    (root / "docs/new.md").write_text("`tone-check`")
    assert plain(imagined.rows) == plain(snapshot.scan_roots({"agents": root}).rows) != plain(before.rows)


def test_settings_follow_a_move_and_a_soft_removal_outlives_rescans(embedded_api, root):
    workspace = scanned(embedded_api, root)
    update(workspace, workspace.resolve("translator"), owner="languages", pinned=("owner",), state=State.SOFT_REMOVED)
    moved = root / "plugins/helpdesk/agents/extra/translator.md"
    moved.parent.mkdir()
    moved.write_text((root / TRANSLATOR).read_text() + "Edited on the way.")
    (root / TRANSLATOR).unlink()
    scan_workspace(workspace, "test")
    node = workspace.resolve("translator")
    assert (root / node.path, node.owner, node.state) == (moved, "languages", State.SOFT_REMOVED)


@pytest.mark.parametrize("leaves_a_mount_point", [False, True])
def test_a_missing_root_prunes_nothing(embedded_api, root, leaves_a_mount_point):
    workspace = scanned(embedded_api, root)
    before = stored(workspace)
    away = root.rename(root.with_name("away"))
    if leaves_a_mount_point:
        root.mkdir()
    for _ in range(2):
        scan_workspace(workspace, "test")
        assert stored(workspace) == before
        assert [gap.path for gap in workspace.view().gaps] == [""]
    away.rename(root)
    scan_workspace(workspace, "test")
    assert (stored(workspace), workspace.view().gaps) == (before, [])


def test_an_unreadable_file_keeps_what_was_known_of_it(embedded_api, root):
    workspace = scanned(embedded_api, root)
    before = stored(workspace)
    (root / "plugins/helpdesk/agents/reply-writer.md").write_bytes(b"\xff\xfea")
    scan_workspace(workspace, "test")
    assert stored(workspace) == before
    assert len(workspace.view().gaps) == 1


def test_repositories_keep_to_themselves(embedded_api, root, tmp_path, write):
    workspace = scanned(embedded_api, root)
    scanned(embedded_api, write(tmp_path / "other", {"a.md": ""}))
    assert stored(workspace) == fresh(root)
    with pytest.raises(ExciseError, match="another `name`"):
        bind_repository(workspace, write(tmp_path / "twin/other", {"a.md": ""}), "test")
    with pytest.raises(ExciseError, match="not a folder"):
        bind_repository(workspace, tmp_path / "absent", "test")


def test_watching_picks_up_a_new_file(embedded_api, root):
    workspace, stop = embedded_api.workspace, threading.Event()
    bind_repository(workspace, root, "test")
    thread = threading.Thread(target=watch, args=(workspace, stop))
    thread.start()

    def appears(ref):
        return any(workspace.find(ref) or time.sleep(0.05) for _ in range(600))

    try:
        assert appears("translator")
        (root / "docs/new.md").write_text("x")
        assert appears("docs/new.md")
    finally:
        stop.set()
        thread.join()


def test_a_root_lock_is_reentrant_and_excludes_threads_and_processes(tmp_path):
    home, refusals = tmp_path / "home", []
    (tmp_path / "alias").symlink_to(tmp_path)

    def take():
        with pytest.raises(ExciseError) as refusal, root_locks(home, [tmp_path / "alias"], timeout=0):
            pass
        refusals.append(refusal.value.code)

    script = "import sys,pathlib,excise.scan.locks as l; "
    script += "p=pathlib.Path(sys.argv[1]); l.root_locks(p/'home',[p],0).__enter__()"
    with root_locks(home, [tmp_path]), root_locks(home, [tmp_path], timeout=0):
        thread = threading.Thread(target=take)
        thread.start()
        thread.join()
        other = subprocess.run([sys.executable, "-c", script, tmp_path], capture_output=True, text=True, check=False)
    assert refusals == ["CONFLICT"]
    assert "Another scan" in other.stderr
