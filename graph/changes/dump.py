"""A whole workspace with its history as one file, which either store can load.

The file is gzipped JSON Lines: a header, then lines of one key each (`rows`, `event`, `value`, `usage`).
"""

import gzip
import os
import tempfile
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import orjson

from ..errors import Code, ExciseError, StaleRevisionError
from ..memory import paused_gc
from ..model import Event, Images, Rows, UsageTotal
from ..stores.encoding import EVENT, USAGE, dump_rows, load_rows
from ..stores.port import FORMAT_VERSION, EventFilter, require_known_format
from ..workspace import Workspace

_FORMAT = "excise-dump"
_ROWS_A_LINE, _EVENTS_A_READ = 20_000, 200


def dump_workspace(workspace: Workspace, path: Path) -> int:
    """Returns the revision that was dumped. Only its owner can read the file."""
    if os.path.lexists(path):
        raise ExciseError(Code.CONFLICT, f"{path} exists. Choose another name.")

    def attempt(revision: int) -> int:
        if revision == 0:
            raise ExciseError(Code.NOT_FOUND, f"The workspace {workspace.name!r} holds nothing.")
        with tempfile.NamedTemporaryFile(dir=path.parent) as draft, paused_gc():
            with gzip.open(draft, "wb", compresslevel=3) as packed:
                packed.writelines(orjson.dumps(line) + b"\n" for line in _lines(workspace, revision))
            draft.flush()
            os.fsync(draft.fileno())
            os.link(draft.name, path)
        return revision

    try:
        return workspace.write(attempt)
    except OSError as error:
        raise ExciseError(Code.INVALID_INPUT, f"Cannot write {path}: {error.strerror}.") from None


def _lines(workspace: Workspace, revision: int) -> Iterator[dict[str, Any]]:
    store, name = workspace.store, workspace.name
    rows = store.rows(name)
    if workspace.revision() != revision:
        raise StaleRevisionError
    yield {"format": _FORMAT, "version": FORMAT_VERSION, "workspace": name, "revision": revision}
    for start in range(0, max(map(len, rows.tables())), _ROWS_A_LINE):
        yield {"rows": dump_rows(Rows(*(table[start : start + _ROWS_A_LINE] for table in rows.tables())))}
    for after in range(0, revision, _EVENTS_A_READ):
        upto = min(after + _EVENTS_A_READ, revision)
        images = store.images(name, after, upto)
        for event in reversed(store.events(name, EventFilter(after_revision=after, before_revision=upto + 1))):
            sides = images[event.revision]
            yield {"event": [EVENT.dump(event), sides and [dump_rows(side) for side in sides]]}
    for collection in store.collections(name):
        yield from ({"value": [collection, value.name, value.value]} for value in store.values(name, collection))
    yield from ({"usage": USAGE.dump(total)} for total in store.usage(name))


def load_workspace(workspace: Workspace, path: Path) -> int:
    """Into a workspace that holds nothing yet. The whole file is read and checked before anything is written."""
    store, name = workspace.store, workspace.name
    if workspace.revision() or store.usage(name):
        raise ExciseError(Code.CONFLICT, f"The workspace {name!r} is not empty. Load into another with --workspace.")
    with paused_gc():
        rows, history, values, usage = _read(path)
        store.load(name, rows, history)
    try:
        for collection, value_name, value in values:
            store.put_value(name, collection, value_name, value)
        if usage:
            store.add_usage(name, usage)
    except BaseException:
        # Without its usage, the graph would call things unused.
        store.drop_workspace(name)
        raise
    return len(history)


def dumped_workspace(path: Path) -> str:
    return next(_parsed(path))["workspace"]


def _parsed(path: Path) -> Iterator[Any]:
    try:
        with gzip.open(path) as packed:
            header = orjson.loads(packed.readline())
            if not isinstance(header, dict) or header.get("format") != _FORMAT:
                raise ValueError("it has no dump's header")
            require_known_format(header["version"], str(path))
            yield header
            yield from map(orjson.loads, packed)
    except (OSError, EOFError, ValueError, zlib.error) as error:
        raise ExciseError(Code.INVALID_INPUT, f"{path} is not a whole Excise dump: {error}.") from None


def _read(path: Path) -> tuple[Rows, list[tuple[Event, Images | None]], list[Any], list[UsageTotal]]:
    rows, history, values, usage = Rows(), [], [], []
    lines = _parsed(path)
    header = next(lines)
    for line in lines:
        match line:
            case {"rows": part}:
                for table, more in zip(rows.tables(), load_rows(part).tables(), strict=True):
                    table.extend(more)
            case {"event": [event, sides]}:
                history.append((EVENT.load(event), sides and Images(*map(load_rows, sides))))
            case {"value": value}:
                values.append(value)
            case {"usage": total}:
                usage.append(USAGE.load(total))
    if [event.revision for event, _ in history] != list(range(1, header["revision"] + 1)):
        raise ExciseError(Code.INVALID_INPUT, f"{path} is not a whole Excise dump: events are missing.")
    return rows, history, values, usage
