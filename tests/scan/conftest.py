"""Miniature repositories, written by the tests that scan them."""

from textwrap import dedent

import pytest

from excise.scan.snapshot import scan_roots
from excise.scan.text import decode, offset_of


def write_files(root, files):
    for path, content in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_bytes(content if isinstance(content, bytes) else dedent(content).lstrip("\n").encode())
    return root


def short(id_):
    return id_ and id_.removeprefix("r:")


class Scanned:
    def __init__(self, root, **options):
        self.root = root
        self.snapshot = scan_roots({"r": root}, **options)
        self.rows = self.snapshot.rows
        self.nodes = {short(node.id): node for node in self.rows.nodes}
        self.gaps = {gap.path: gap.reason for gap in self.snapshot.gaps}

    def found(self, path, *fields):
        """The token and target of each reference in a file, with these further fields."""
        references = [r for r in self.rows.references if r.path == path and r.outcome != "EXTERNAL"]
        return [(r.token, short(r.target), *(getattr(r, field) for field in fields)) for r in references]

    def needs(self, source):
        return {short(d.target): d.strength for d in self.rows.dependencies if short(d.source) == source}

    @property
    def broken(self):
        return sorted((r.path, r.token) for r in self.rows.references if r.outcome == "BROKEN")

    @property
    def components(self):
        return {id_: (n.kind, n.subkind, n.name) for id_, n in self.nodes.items() if n.kind != "FILE"}


@pytest.fixture
def write():
    return write_files


@pytest.fixture
def scan(tmp_path):
    """Adds the files to the test's repository and scans it. Each token must stand where its reference says."""

    def scan_(files=None, **options):
        (tmp_path / "r").mkdir(exist_ok=True)
        scanned = Scanned(write_files(tmp_path / "r", files or {}), **options)
        for r in scanned.rows.references if "overlay" not in options else ():
            if r.form != "symlink":
                text = decode((scanned.root / r.path).read_bytes()).text
                assert text.startswith(r.token, offset_of(text, r.line, r.column)), r
        return scanned

    return scan_
