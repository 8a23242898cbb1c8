"""Lets a new process see that nothing has changed since the last scan, without reading a file."""

import hashlib
from collections.abc import Iterable
from functools import cache
from pathlib import Path

from ..disk.listing import Listing


@cache
def _scanner_stamp() -> int:
    """Another version of the scanner may find other references in the same files."""
    return sum(file.stat().st_mtime_ns for file in Path(__file__).parents[1].rglob("*.py"))


def fingerprint(listings: Iterable[Listing]) -> str | None:
    """None if the stamps cannot vouch for the files."""
    digest = hashlib.sha256(str(_scanner_stamp()).encode())
    for listing in listings:
        if listing.gaps or not all(map(listing.is_settled, listing.files.values())):
            return None
        digest.update(ascii(sorted(listing.files.items())).encode())
    return digest.hexdigest()
