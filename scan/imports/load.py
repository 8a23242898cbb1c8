"""One import: every file is read and checked, and then one commit stores all of it."""

import hashlib
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NamedTuple

from ...graph.changes.integrity import require_label
from ...graph.changes.sources import source_change
from ...graph.errors import ExciseError
from ...graph.memory import paused_gc
from ...graph.model import Dependency, Node, Rows
from ...graph.workspace import Workspace
from ..text import printable
from .files import read_files
from .listing import Listing
from .tables import invalid


class Imported(NamedTuple):
    revision: int
    source: str
    nodes: int  # How many the files list, changed or not.
    dependencies: int
    changed: bool
    dropped_nodes: int
    dropped_dependencies: int
    ignored_fields: list[str]


def import_files(
    workspace: Workspace,
    paths: Sequence[Path],
    source: str | None,
    replace: bool,
    actor: str,
    progress: Callable[[str], None] | None = None,
) -> Imported:
    """Adds and updates. With `replace`, it also drops what `source` listed before and no longer does."""
    source = require_label(source, "The source") if source is not None else _default_source(paths)

    def attempt(revision: int) -> Imported:
        rows = _asserted(workspace, listing, replace)
        change = source_change(workspace, [listing.origin], rows, prune=replace)
        if change:
            details = {"source": source, "files": [printable(path.name) for path in paths], "replace": replace}
            revision = workspace.commit(change, revision, kind="import", actor=actor, details=details).revision
        listed = len(rows.nodes), len(rows.dependencies)
        dropped = len(change.drop.nodes), len(change.drop.dependencies)
        return Imported(revision, source, *listed, bool(change), *dropped, list(listing.ignored))

    with paused_gc():
        listing = read_files(paths, f"import:{source}", progress)
        if progress:
            progress(f"Storing {len(listing.nodes):,} nodes and {len(listing.dependencies):,} dependencies")
        try:
            return workspace.write(attempt)
        except ExciseError as error:
            if (node := listing.nodes.get(error.extensions.get("node", ""))) is None:
                raise
            raise invalid(listing.place_of(lambda row: row is node), error.message.rstrip(".")) from None


def _default_source(paths: Sequence[Path]) -> str:
    """The same files are the same source. Two teams' catalog-info.yaml are not, or one would replace the other."""
    files = sorted({path.resolve() for path in paths})
    digest = hashlib.sha256(b"\0".join(map(os.fsencode, files))).hexdigest()
    return printable(f"{files[0].name if files else 'nothing'}@{digest[:8]}")


def _asserted(workspace: Workspace, listing: Listing, replace: bool) -> Rows:
    """The listed rows, once every id that they name is known to be there afterwards."""
    unlisted = listing.ids.keys() - listing.nodes.keys() - {None, ""}
    staying = {
        node.id
        for node in workspace.nodes(unlisted).values()
        if not (replace and node.origin == listing.origin and not node.listed_by and not node.core)
    }
    implied = [listing.implied[id_] for id_ in sorted(unlisted - staying) if id_ in listing.implied]
    if unknown := unlisted - staying - listing.implied.keys():
        named = next(id_ for id_ in listing.ids if id_ in unknown)
        others = f" (and {len(unknown) - 1:,} more ids are unknown)" if len(unknown) > 1 else ""
        place = listing.place_of(lambda row: _names(row, named))
        raise invalid(place, f"no node has the id {named!r}{others}; list it, with its kind, in the same import")
    return Rows([*listing.nodes.values(), *implied], list(listing.dependencies.values()))


def _names(row: Node | Dependency, id_: str) -> bool:
    return row.parent == id_ if isinstance(row, Node) else id_ in (row.source, row.target)
