"""The routes that answer over plain HTTP."""

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import orjson
from starlette.requests import Request
from starlette.responses import Response

from ...graph.access import Caller
from ...graph.errors import Code, ExciseError
from ..service import Service
from .background import Background
from .metrics import Metrics

logger = logging.getLogger("excise")

Endpoint = Callable[[Request], Awaitable[Response]]
Handler = Callable[[Request, bytes], Response]

_STATUS = {
    Code.FORBIDDEN: 403,
    Code.UNAVAILABLE: 503,
    Code.LIMIT_EXCEEDED: 413,
    Code.NOT_FOUND: 404,
    Code.CONFLICT: 503,
}
_THREADS = 64


class UnknownTokenError(ExciseError):
    def __init__(self, message: str = "Send a valid token as `Authorization: Bearer TOKEN`.") -> None:
        super().__init__(Code.FORBIDDEN, message)


def json_response(content: Any, status: int = 200) -> Response:
    return Response(orjson.dumps(content), status, {"cache-control": "no-store"}, "application/json")


def error_response(error: ExciseError) -> Response:
    status = 401 if isinstance(error, UnknownTokenError) else _STATUS.get(error.code, 400)
    response = json_response({"errors": [{"message": error.message, "extensions": error.extensions}]}, status)
    if status == 401:
        response.headers["www-authenticate"] = "Bearer"
    return response


def _json_object(request: Request, body: bytes) -> dict[str, Any]:
    if request.headers.get("content-type", "").partition(";")[0].strip().lower() != "application/json":
        raise ExciseError(Code.INVALID_INPUT, "Send the body with `Content-Type: application/json`.")
    try:
        content = orjson.loads(body.removeprefix(b"\xef\xbb\xbf"))
    except orjson.JSONDecodeError as error:
        raise ExciseError(Code.INVALID_INPUT, f"The body is not JSON: {error}.") from None
    if not isinstance(content, dict):
        raise ExciseError(Code.INVALID_INPUT, "The body must be one JSON object.")
    return content


class Routes:
    """Each handler runs whole in a worker thread, so that no store call or scan blocks another request."""

    def __init__(self, service: Service, background: Background, default_workspace: str) -> None:
        self._service, self._background, self._default_workspace = service, background, default_workspace
        self._metrics = Metrics()
        self._threads = ThreadPoolExecutor(_THREADS, "request")

    def endpoint(self, handler: Handler) -> Endpoint:
        async def handle(request: Request) -> Response:
            # Counted here, since Starlette's own limit answers in plain text and clients expect an error code.
            body, limit = bytearray(), self._service.settings.max_body_bytes
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    return error_response(ExciseError(Code.LIMIT_EXCEEDED, f"The body is over {limit:,} bytes."))
            return await asyncio.get_running_loop().run_in_executor(
                self._threads, self._answer, handler, request, bytes(body)
            )

        return handle

    def _answer(self, handler: Handler, request: Request, body: bytes) -> Response:
        started = time.perf_counter()
        try:
            response = handler(request, body)
        except ExciseError as error:
            response = error_response(error)
        except Exception:
            logger.exception("Internal error in %s", handler.__name__)
            masked = {"message": "Internal error. The details are in the log.", "extensions": {"code": "INTERNAL"}}
            response = json_response({"errors": [masked]}, 500)
        self._metrics.observe(handler.__name__, response.status_code, time.perf_counter() - started)
        return response

    def close(self) -> None:
        self._threads.shutdown()

    def identify(self, authorization: str) -> Caller:
        scheme, _, secret = authorization.partition(" ")
        if scheme.lower() != "bearer" or (caller := self._service.tokens.identify(secret.strip())) is None:
            raise UnknownTokenError
        return caller

    def workspace_for(self, caller: Caller, asked: str | None) -> str:
        """A token that is for other workspaces than the default one gets its first."""
        name = asked or self._default_workspace
        if not asked and caller.workspaces and not caller.may_enter(name):
            name = caller.workspaces[0]
        self._background.attend(self._service.context(name, caller).workspace)
        return name

    def _enter(self, request: Request) -> tuple[str, Caller]:
        caller = self.identify(request.headers.get("authorization", ""))
        return self.workspace_for(caller, request.headers.get("x-excise-workspace")), caller

    def graphql(self, request: Request, body: bytes) -> Response:
        workspace, caller = self._enter(request)
        content = _json_object(request, body)
        query, variables, name = content.get("query"), content.get("variables"), content.get("operationName")
        if not (isinstance(query, str) and isinstance(variables, dict | None) and isinstance(name, str | None)):
            message = "`query` must be a string, `variables` an object and `operationName` a string."
            raise ExciseError(Code.INVALID_INPUT, message)
        response = self._service.execute(workspace, caller, query, variables, name)
        for error in response.get("errors", ()):
            self._metrics.count_error(error["extensions"]["code"])
        return json_response(response)

    def traces(self, request: Request, body: bytes) -> Response:
        from ..otlp import receive_traces

        workspace, caller = self._enter(request)
        service, described = (
            self._service,
            (request.headers.get(f"content-{name}", "") for name in ("type", "encoding")),
        )
        reply = receive_traces(service.workspace(workspace), service.settings, caller, body, *described)
        return Response(reply.body, media_type=reply.content_type)

    def session(self, request: Request, body: bytes) -> Response:
        code = _json_object(request, body).get("code")
        if not isinstance(code, str) or (token := self._service.tokens.redeem(code)) is None:
            raise UnknownTokenError("This link was used or has expired. `excise token link` prints a new one.")
        return json_response({"token": token})

    def ready(self, _request: Request, _body: bytes) -> Response:
        self._service.store.head(self._default_workspace)
        return json_response({"status": "ready"})

    def metrics(self, request: Request, _body: bytes) -> Response:
        self.identify(request.headers.get("authorization", ""))
        return self._metrics.response()
