"""The backup archive: all that is needed to undo one operation, on any store. docs/removal.md gives its format."""

import base64
import gzip
import hashlib
import io
import json
import re
import stat
import tarfile
import zlib
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, NamedTuple

import orjson

from ...graph.errors import Code, ExciseError
from ...graph.model import Images, Json, Rows, UsageTotal
from ...graph.stores.encoding import USAGE, dump_rows, load_rows
from .changes import Entry, FileChange, disk_error
from .writing import private_file, private_folder

FORMAT_VERSION = 1
SUFFIX = ".tar.gz"
_MANIFEST, _GRAPH, _USAGE, _EDITED = "manifest.json", "graph.json", "usage.json", "edited.json"


class Backup(NamedTuple):
    about: Json  # id, kind, workspace, at, actor, reason, targets, names, and the repositories' roots.
    changes: Sequence[FileChange] = ()
    quarantined: Sequence[FileChange] = ()  # Deleted earlier, by the soft removal that this operation completes.
    graph: Images = Images(Rows(), Rows())  # The nodes and dependencies that it took, and those that it repointed.
    usage: Sequence[UsageTotal] = ()


def backup_path(home: Path, workspace: str, label: str, at: str, operation: str) -> Path:
    name = "-".join([re.sub(r"\D", "", at)[:14], re.sub(r"[^A-Za-z0-9_.]+", "-", label)[:60], operation])
    return private_folder(home, "backups", workspace) / f"{name}{SUFFIX}"


def backups_of(home: Path, workspace: str, suffix: str = SUFFIX) -> list[Path]:
    """Oldest first."""
    return sorted((home / "backups" / workspace).glob(f"{'[0-9]' * 14}-*{suffix}"))


def time_of(backup: Path) -> datetime:
    return datetime.strptime(backup.name[:14], "%Y%m%d%H%M%S").replace(tzinfo=UTC)


def write_backup(path: Path, backup: Backup) -> None:
    """Returns only once the file has been read back and found to hold every byte."""
    members = _members(backup)
    with (
        private_file(path) as stream,
        gzip.GzipFile("", "wb", 1, stream) as packed,
        tarfile.open(fileobj=packed, mode="w|", format=tarfile.GNU_FORMAT, bufsize=2**16) as archive,
    ):
        for name, data in members.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(data), 0o600
            archive.addfile(member, io.BytesIO(data))
    if _read_members(path) != members:
        raise _damaged(path, "it does not hold what was written")


def read_backup(path: Path) -> Backup:
    """Checks every checksum. Nothing is extracted, so no name in the archive can reach the disk from here."""
    members = _read_members(path)
    try:
        manifest = json.loads(members[_MANIFEST])
        if manifest["format"] > FORMAT_VERSION:
            message = f"The backup {path} has format {manifest['format']}, which only a newer Excise reads."
            raise ExciseError(Code.INVALID_INPUT, message)
        for name in (_GRAPH, _USAGE, _EDITED):
            _checked(members[name], manifest["checksums"][name], name)
        edited = orjson.loads(members[_EDITED])
        changes, quarantined = (
            [_change_of(plain, members, edited) for plain in manifest[key]] for key in ("files", "quarantined")
        )
        graph = Images(*(load_rows(orjson.loads(members[_GRAPH])[side]) for side in Images._fields))
        usage = [USAGE.load(row) for row in orjson.loads(members[_USAGE])]
        about = {key: manifest["about"][key] for key in ("id", "kind", "targets", "names", "roots")}
        return Backup(manifest["about"] | about, changes, quarantined, graph, usage)
    except KeyError as error:
        raise _damaged(path, f"it lacks {error}") from None
    except (ValueError, TypeError, AttributeError) as error:
        raise _damaged(path, str(error)) from None


def _members(backup: Backup) -> dict[str, bytes]:
    changes = [*backup.changes, *backup.quarantined]
    edited = {c.after.digest: base64.b64encode(c.after.data).decode() for c in changes if c.after}
    documents = {
        _GRAPH: orjson.dumps({side: dump_rows(rows) for side, rows in backup.graph._asdict().items()}),
        _USAGE: orjson.dumps([USAGE.dump(total) for total in backup.usage]),
        _EDITED: orjson.dumps(edited),
    }
    manifest = {
        "format": FORMAT_VERSION,
        "about": backup.about,
        "checksums": {name: hashlib.sha256(data).hexdigest() for name, data in documents.items()},
        "files": [_plain_change(change) for change in backup.changes],
        "quarantined": [_plain_change(change) for change in backup.quarantined],
    }
    files = {_member_name(*c.key): c.before.data for c in changes if c.before and not c.is_folder}
    # Unlike orjson, json can write a file name that is not UTF-8.
    return {_MANIFEST: json.dumps(manifest).encode(), **documents, **files}


def _member_name(repository: str, path: str) -> str:
    return f"files/{repository}/{path}"


def _plain_change(change: FileChange) -> dict[str, Any]:
    sides = {
        side: entry and {"mode": entry.mode, "sha256": entry.digest, "modified": entry.modified, "owner": entry.owner}
        for side, entry in (("before", change.before), ("after", change.after))
    }
    return {"repository": change.repository, "path": change.path, **sides}


def _change_of(plain: Json, members: Mapping[str, bytes], edited: Mapping[str, str]) -> FileChange:
    repository, path, before, after = str(plain["repository"]), str(plain["path"]), plain["before"], plain["after"]

    def entry(side: Json, data: bytes) -> Entry:
        if stat.S_IFMT(side["mode"]) not in (stat.S_IFREG, stat.S_IFLNK, stat.S_IFDIR):
            raise ValueError(f"{path!r} is no file, link or folder")
        owner = side["owner"] and (int(side["owner"][0]), int(side["owner"][1]))
        modified = side["modified"] and int(side["modified"])
        return Entry(side["mode"], _checked(data, side["sha256"], path), modified, owner)

    return FileChange(
        repository,
        path,
        before and entry(before, b"" if stat.S_ISDIR(before["mode"]) else members[_member_name(repository, path)]),
        after and entry(after, base64.b64decode(edited[after["sha256"]])),
    )


def _checked(data: bytes, digest: str, name: str) -> bytes:
    if hashlib.sha256(data).hexdigest() != digest:
        raise ValueError(f"the checksum of {name!r} is wrong")
    return data


def _read_members(path: Path) -> dict[str, bytes]:
    try:
        # Whole, because gzip compares its own checksum only at the end, which tarfile never reaches.
        data = gzip.decompress(path.read_bytes())
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:") as archive:
            return {m.name: data[m.offset_data : m.offset_data + m.size] for m in archive if m.isfile()}
    except (gzip.BadGzipFile, EOFError, zlib.error, tarfile.TarError) as error:
        raise _damaged(path, f"it is no whole tar.gz archive ({error})") from None
    except FileNotFoundError:
        raise ExciseError(Code.NOT_FOUND, f"There is no backup at {path}.") from None
    except OSError as error:
        raise disk_error(path, "read", error) from error


def _damaged(path: Path, cause: str) -> ExciseError:
    return ExciseError(Code.VERIFICATION_FAILED, f"The backup {path} is damaged: {cause}. Nothing was changed.")
