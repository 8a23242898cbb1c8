"""The file of findings that a team has accepted for now."""

from collections.abc import Iterable

import orjson

from ...graph.errors import Code, ExciseError
from ...scan.text import decode
from ..model import Finding

BASELINE_FILE = "excise-baseline.json"


def accepted_ids(data: bytes | None) -> set[str]:
    try:
        return {entry["id"] for entry in orjson.loads(decode(data).text)["accepted"]} if data is not None else set()
    except (ValueError, KeyError, TypeError) as error:
        message = f"{BASELINE_FILE} is not valid ({error}). Write it again with `excise check --write-baseline`."
        raise ExciseError(Code.INVALID_INPUT, message) from error


def baseline_of(findings: Iterable[Finding]) -> bytes:
    """Only the ids are read back. The rest is for whoever reviews the file."""
    entries = [{"id": f.id, "rule": f.rule, "message": f.message} for f in sorted(findings, key=lambda f: f.message)]
    return orjson.dumps({"accepted": entries}, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
