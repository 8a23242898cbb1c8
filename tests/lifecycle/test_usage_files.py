import gzip
from datetime import UTC, datetime

import pytest

from excise.graph.errors import ExciseError
from excise.lifecycle.usage.lines import read_uses
from excise.lifecycle.usage.recording import Access, Use

LINES = '{"target": "tax"}\n{"target": "täx", "user": 7, "access": "data", "count": 3, "at": "2030-01-01T10:00:00Z"}\n'


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("plain.jsonl", LINES.encode()),
        ("windows.jsonl", ("\n" + LINES + " \n").replace("\n", "\r\n").encode("utf-8-sig")),
        ("offset.jsonl", LINES.replace("T10:00:00Z", " 11:00:00+01:00").rstrip().encode()),
        ("epoch.jsonl", LINES.replace('"2030-01-01T10:00:00Z"', "1893492000000").encode()),
        ("packed.jsonl.gz", gzip.compress(LINES.encode())),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_files_as_people_save_them_read_the_same(tmp_path, name, data):
    (tmp_path / name).write_bytes(data)
    assert list(read_uses(tmp_path / name)) == [
        Use("tax"),
        Use("täx", user="7", access=Access.DATA, count=3, at=datetime(2030, 1, 1, 10, tzinfo=UTC)),
    ]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (b'{"target": "a", "timestamp": 1}', "line 3: the key 'timestamp' is unknown"),
        (b'{"caller": "a"}', "line 3: the key 'target' is missing"),
        (b'{"target": "a", "count": -1}', "line 3: count is -1"),
        (b'{"target": "a", "count": "1.000"}', "without separators"),
        (b'{"target": "a", "at": "01/02/2030"}', "Write it like"),
        (b'{"target": "a", "at": 20300101}', "a time in 1970"),
        (b'[{"target": "a"}]', "not one JSON object"),
        (b'{"target": "\xe4"}', "not UTF-8"),
    ],
)
def test_a_bad_line_is_named(tmp_path, line, words):
    (tmp_path / "usage.jsonl").write_bytes(LINES.encode() + line)
    with pytest.raises(ExciseError, match=words):
        list(read_uses(tmp_path / "usage.jsonl"))
