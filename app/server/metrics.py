"""Prometheus metrics. They name no workspace or node, so any token may read them."""

from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Histogram,
    ProcessCollector,
    generate_latest,
)
from starlette.responses import Response


class Metrics:
    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self._seconds = Histogram("excise_request_seconds", "Time to answer.", ("route", "status"), registry=registry)
        self._errors = Counter("excise_graphql_errors", "GraphQL errors by code.", ("code",), registry=registry)

    def observe(self, route: str, status: int, seconds: float) -> None:
        self._seconds.labels(route, status).observe(seconds)

    def count_error(self, code: str) -> None:
        self._errors.labels(code).inc()

    def response(self) -> Response:
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)
