"""Runs Cypher, and turns a lost server into UNAVAILABLE at once rather than after the driver's long retries."""

from collections.abc import Callable
from typing import Any, LiteralString, TypeVar, cast

import neo4j
from neo4j import exceptions

from ...errors import Code, ExciseError

T = TypeVar("T")
# Runs one statement and returns the values of its only record, or nothing if it has none.
Run = Callable[..., list[Any]]

_TRANSACTION_SECONDS = 600
_ATTEMPTS = 3
_PASSING = (exceptions.ServiceUnavailable, exceptions.SessionExpired, exceptions.TransientError)


def _runner(source: neo4j.Session | neo4j.Transaction) -> Run:
    def run(cypher: str, **parameters: Any) -> list[Any]:
        # Statements are put together only from this package's own constants; values always go as parameters.
        records = list(source.run(cast(LiteralString, cypher), parameters))
        return records[0].values() if records else []

    return run


class Connection:
    def __init__(self, uri: str, user: str, password: str | None, database: str) -> None:
        try:
            self._driver = neo4j.GraphDatabase.driver(
                uri,
                auth=(user, password) if password else None,
                connection_timeout=3,
                connection_acquisition_timeout=10,
                telemetry_disabled=True,
                notifications_min_severity="OFF",
            )
        except (exceptions.ConfigurationError, ValueError):
            # Not echoed, since the usual mistake is a password inside it.
            message = "EXCISE_NEO4J_URI must look like bolt://host:7687 or neo4j+s://host, with no user or password."
            raise ExciseError(Code.INVALID_INPUT, message) from None
        # Sessions keep the default write mode even to read: on a cluster only the leader has every process's
        # writes. Bookmarks keep that true across a change of leader.
        self._session_options: dict[str, Any] = {"database": database}
        if uri.startswith("neo4j"):
            self._session_options["bookmark_manager"] = self._driver.execute_query_bookmark_manager

    def run(self, cypher: str, **parameters: Any) -> list[Any]:
        """In a transaction of its own. The statement must be safe to repeat."""
        return self._attempt(lambda session: _runner(session)(cypher, **parameters))

    def transact(self, work: Callable[[Run], T]) -> T:
        """`work` is run again if its transaction certainly failed, so it must change nothing but the database."""

        def in_transaction(session: neo4j.Session) -> T:
            with session.begin_transaction(timeout=_TRANSACTION_SECONDS) as transaction:
                return work(_runner(transaction))

        return self._attempt(in_transaction)

    def _attempt(self, use: Callable[[neo4j.Session], T], attempts: int = _ATTEMPTS) -> T:
        try:
            with self._driver.session(**self._session_options) as session:
                return use(session)
        except exceptions.IncompleteCommit as error:
            message = "Neo4j was lost during a commit, which may or may not have taken effect."
            raise ExciseError(Code.UNAVAILABLE, message) from error
        except _PASSING as error:
            # A pooled connection from before a restart, or a deadlock, is cured by simply trying again.
            if attempts > 1 and "imed out" not in str(error):
                return self._attempt(use, attempts - 1)
            cause = error.code if isinstance(error, exceptions.Neo4jError) else "it cannot be reached"
            raise ExciseError(Code.UNAVAILABLE, f"Neo4j is not available: {cause}.") from error
        except exceptions.AuthError as error:
            raise ExciseError(Code.UNAVAILABLE, "Neo4j refused EXCISE_NEO4J_USER or EXCISE_NEO4J_PASSWORD.") from error
        except exceptions.Neo4jError as error:
            if ".Statement." in (error.code or "") and isinstance(error, exceptions.ClientError):
                raise
            raise ExciseError(Code.UNAVAILABLE, f"Neo4j is not available: {error.code}.") from error
        except (exceptions.ConnectionPoolError, OSError) as error:
            raise ExciseError(Code.UNAVAILABLE, "Neo4j is not available: it does not answer.") from error

    def close(self) -> None:
        self._driver.close()
