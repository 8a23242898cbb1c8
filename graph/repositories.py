"""The checkouts that a workspace is bound to, and what their last scans could not read."""

from pathlib import Path
from typing import NamedTuple

from .model import Record

REPOSITORIES = "repository"


class Gap(NamedTuple):
    """A file or folder that could not be read, so it may hide references."""

    repository: str
    path: str
    reason: str


class Repository(NamedTuple):
    name: str  # The first part of its nodes' ids.
    root: Path  # Absolute, with links resolved.
    gaps: tuple[Gap, ...] = ()

    @property
    def origin(self) -> str:
        return f"repository:{self.name}"

    def record(self) -> Record:
        gaps = [{"path": gap.path, "reason": gap.reason} for gap in self.gaps]
        return Record(REPOSITORIES, self.name, {"root": str(self.root), "gaps": gaps})


def repository_of(record: Record) -> Repository:
    gaps = tuple(Gap(record.name, gap["path"], gap["reason"]) for gap in record.value["gaps"])
    return Repository(record.name, Path(record.value["root"]), gaps)
