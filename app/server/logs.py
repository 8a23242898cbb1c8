"""One JSON object a line on standard error. Queries, variables and headers are never logged."""

import logging
from datetime import UTC, datetime

import orjson

from ...graph.workspace import stamp


class _JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        entry = {
            "at": stamp(datetime.fromtimestamp(record.created, UTC)),
            "level": record.levelname.lower(),
            "logger": record.name,
            "message": record.getMessage(),
            **getattr(record, "fields", {}),
        }
        if record.exc_info:
            entry["traceback"] = self.formatException(record.exc_info)
        return orjson.dumps(entry, default=str).decode()


def log_as_json() -> None:
    handler = logging.StreamHandler()
    handler.setFormatter(_JsonFormatter())
    logging.basicConfig(level=logging.WARNING, handlers=[handler], force=True)
    logging.getLogger("excise").setLevel(logging.INFO)
    # Both log their failures with the address, and Apprise's addresses hold secrets. Excise reports them itself.
    for noisy in ("apprise", "neo4j"):
        logging.getLogger(noisy).setLevel(logging.CRITICAL)
