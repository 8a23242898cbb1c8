"""Opens import files and hands each to the reader of its format."""

import gzip
import zlib
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

from .csv_tables import csv_tables
from .documents import json_tables, yaml_tables
from .listing import Listing
from .tables import Table, invalid

_READERS = {".json": json_tables, ".yaml": yaml_tables, ".yml": yaml_tables}


def read_files(paths: Sequence[Path], origin: str, progress: Callable[[str], None] | None = None) -> Listing:
    listing = Listing(origin)
    for path in paths:
        if progress:
            progress(f"Reading {path}")
        for table in _tables(path):
            listing.add(table)
    return listing


def _tables(path: Path) -> Iterator[Table]:
    plain_name = path.name.lower().removesuffix(".gz")
    read = _READERS.get(Path(plain_name).suffix, csv_tables)
    opener = open if plain_name == path.name.lower() else gzip.open
    try:
        with opener(path, "rt", encoding="utf-8-sig", newline="") as stream:
            yield from read(str(path), stream)
    except UnicodeDecodeError:
        raise invalid(str(path), "it is not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)") from None
    except (OSError, EOFError, zlib.error) as error:
        raise invalid(str(path), f"it cannot be read ({getattr(error, 'strerror', None) or error})") from None
