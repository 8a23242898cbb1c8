"""A scan with no store: checkouts in, rows out. It executes nothing that it reads and follows no link."""

import logging
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from ..graph.model import Confidence, FileRole, Rows, Strength
from ..graph.repositories import Gap
from .config import CONFIG_FILE, ScanConfig, load_config, parse_config, path_matcher
from .disk.listing import Listing, list_files
from .disk.reading import ReadFile, read_file
from .forms import Form
from .resolve.catalog import Catalog
from .resolve.linking import Linking
from .resolve.rows import file_rows
from .text import printable

Progress = Callable[[str], None]
# Files to scan as if they had this mode and content, by path. A link's content is its target; None is a deleted file.
Overlay = Mapping[str, tuple[int, bytes] | None]

_LOADING_FORMS = (Form.IMPORT, Form.INCLUDE, Form.PATH, Form.FIELD, Form.LINK, Form.ENTRY, Form.HOOK)

log = logging.getLogger(__name__)


@dataclass(slots=True)
class ScannedRoot:
    root: Path
    config: ScanConfig
    listing: Listing
    files: dict[str, ReadFile] = field(default_factory=dict)
    gaps: dict[str, str] = field(default_factory=dict)
    rows: dict[str, Rows] = field(default_factory=dict)  # By path. A file that a rescan spares keeps the same object.
    loads: dict[str, list[str]] = field(default_factory=dict)  # By path, the docs and tests that it would make live.

    def has_text(self, path: str) -> bool:
        return path in self.files and bool(self.files[path].source.text)


@dataclass
class Snapshot:
    roots: dict[str, ScannedRoot]
    linking: Linking

    @cached_property
    def rows(self) -> Rows:
        return joined([rows for root in self.roots.values() for rows in root.rows.values()])

    @property
    def gaps(self) -> list[Gap]:
        return [Gap(name, *gap) for name, root in self.roots.items() for gap in sorted(root.gaps.items())]

    @property
    def configs(self) -> dict[str, ScanConfig]:
        return {name: root.config for name, root in self.roots.items()}


def joined(parts: Collection[Rows]) -> Rows:
    return Rows(
        [node for part in parts for node in part.nodes],
        [dependency for part in parts for dependency in part.dependencies],
        [reference for part in parts for reference in part.references],
    )


def scan_roots(
    roots: Mapping[str, Path],
    *,
    configs: Mapping[str, ScanConfig] | None = None,
    previous: Snapshot | None = None,
    spare: Snapshot | None = None,
    overlay: Mapping[str, Overlay] | None = None,
    skip: Collection[Path] = (),
    progress: Progress | None = None,
) -> Snapshot:
    """Scans checkouts, given by repository name. A root that cannot be read is a gap with the path "".

    `configs` stand in for the repositories' own excise.toml. `previous` and `spare` make the scan faster and never
    change its result; they may be of other copies of the same repositories. `skip` names folders to leave out.
    """
    real = {name: root.resolve() for name, root in sorted(roots.items())}
    snapshots = [snapshot for snapshot in (previous, spare) if snapshot and snapshot.roots.keys() == real.keys()]
    scanned = {}
    for name, root in real.items():
        changes = (overlay or {}).get(name, {})
        config = configs[name] if configs and name in configs else _config(root, changes)
        earlier = [snapshot.roots[name] for snapshot in snapshots if snapshot.roots[name].config == config]
        stamped = earlier[0].listing if earlier and earlier[0].root == root else None
        listing = list_files(root, config, [*real.values(), *skip], stamped)
        scanned[name] = ScannedRoot(root, config, listing)
        _read_files(scanned[name], earlier, stamped, changes, progress)
    alike = next((each for each in snapshots if all(_defines_the_same(scanned[n], each.roots[n]) for n in real)), None)
    linking = alike.linking if alike else Linking([Catalog(n, root.config, root.files) for n, root in scanned.items()])
    for name, root in scanned.items():
        _link_root(linking, name, root, alike.roots[name] if alike else None)
    return Snapshot(scanned, linking)


def _config(root: Path, changes: Overlay) -> ScanConfig:
    if CONFIG_FILE not in changes:
        return load_config(root)
    given = changes[CONFIG_FILE]
    return parse_config(given[1]) if given else ScanConfig()


def _read_files(
    scanned: ScannedRoot,
    earlier: list[ScannedRoot],
    stamped: Listing | None,
    changes: Overlay,
    progress: Progress | None,
) -> None:
    stamps, ignored = scanned.listing.files, path_matcher(scanned.config.ignore).match
    scanned.gaps = {printable(path): reason for path, reason in scanned.listing.gaps.items()}
    paths = sorted(
        {*stamps, *(path for path in changes if not ignored(path) and not os.path.lexists(scanned.root / path))}
    )
    for count, path in enumerate(paths):
        if progress and count % 200 == 0:
            progress(f"{count} of {len(paths)} files")
        if printable(path) != path:
            scanned.gaps[os.fsencode(path).decode("utf-8", "backslashreplace")] = "its name is not UTF-8"
            continue
        if path in changes:
            stamps.pop(path, None)  # So that a later scan does not take this content for the disk's.
            if not (given := changes[path]):
                continue
            mode, data = given
        else:
            mode, data = stamps[path][0], None
        stamp = stamps.get(path)
        file = earlier[0].files.get(path) if stamped and stamp and stamped.vouches_for(path, stamp) else None
        if file is None or file.digest is None:
            known = [root.files[path] for root in earlier if path in root.files]
            file = read_file(scanned.root, path, mode, scanned.config, known, data)
        scanned.files[path] = file
        if file.gap:
            scanned.gaps[path] = file.gap


def _defines_the_same(now: ScannedRoot, then: ScannedRoot) -> bool:
    if now.config != then.config or now.files.keys() != then.files.keys():
        return False
    return all(
        file is then.files[path] or file.defines_the_same_as(then.files[path]) for path, file in now.files.items()
    )


def _link_root(linking: Linking, name: str, root: ScannedRoot, earlier: ScannedRoot | None) -> None:
    """Live files go first, because a doc or a test helper that one of them loads is live too."""
    catalog = linking.catalogs[name]

    def link(path: str, role: FileRole) -> None:
        is_same = earlier is not None and earlier.files[path] is root.files[path] and path not in earlier.gaps
        if earlier and is_same and earlier.rows[path].nodes[0].role is role:
            root.rows[path], root.loads[path] = earlier.rows[path], earlier.loads[path]
            return
        try:
            hits = linking.hits(name, root.files[path], role)
        except Exception as error:  # One odd file must not stop the scan, nor pass for one that refers to nothing.
            log.exception("Cannot resolve the references of %s", path)
            hits, root.gaps[path] = [], f"its references could not be resolved ({type(error).__name__})"
        root.rows[path] = file_rows(catalog, root.files[path], role, hits)
        root.loads[path] = _loaded_by(root.rows[path], catalog)

    pending = [path for path, role in catalog.roles.items() if role is FileRole.LIVE]
    while pending:
        path = pending.pop()
        if path not in root.rows:
            link(path, FileRole.LIVE)
            pending += root.loads[path]
    for path, role in catalog.roles.items():
        if path not in root.rows:
            link(path, role)


def _loaded_by(rows: Rows, catalog: Catalog) -> list[str]:
    loaded = []
    for reference in rows.references:
        if reference.severity is Strength.CRITICAL and reference.confidence is Confidence.EXACT and reference.target:
            repository, _, path = reference.target.partition(":")
            role = catalog.roles.get(path) if repository == catalog.name else None
            is_loaded = reference.form in (_LOADING_FORMS if role is FileRole.DOCS else (Form.IMPORT,))
            if (
                role in (FileRole.DOCS, FileRole.TEST)
                and is_loaded
                and not any(d.role for d in catalog.declared_for(path))
            ):
                loaded.append(path)
    return loaded
