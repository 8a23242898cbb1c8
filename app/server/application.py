"""Puts the routes behind the checks that every request passes."""

from collections.abc import AsyncIterator, Collection
from contextlib import asynccontextmanager
from pathlib import Path

from starlette.applications import Starlette
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.cors import CORSMiddleware
from starlette.middleware.trustedhost import TrustedHostMiddleware
from starlette.requests import Request
from starlette.responses import FileResponse, HTMLResponse, RedirectResponse, Response
from starlette.routing import BaseRoute, Mount, Route, WebSocketRoute
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, Receive, Scope, Send
from strawberry.http.ides import get_graphql_ide_html

from ... import dashboard
from ...graph.errors import Code, ExciseError
from ..service import Service
from .background import Background
from .http import Routes, error_response, json_response
from .websocket import Subscriptions

LOOPBACK_HOSTS = ("127.0.0.1", "localhost", "[::1]")
_PAGE_HEADERS = {
    "content-security-policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data: blob:; "
    "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "x-content-type-options": "nosniff",
    "referrer-policy": "no-referrer",
    "cache-control": "no-cache",
}


class _DashboardFiles(StaticFiles):
    async def get_response(self, path: str, scope: Scope) -> Response:
        if not path.endswith((".js", ".css", ".svg")):
            raise HTTPException(404)
        response = await super().get_response(path, scope)
        response.headers.update(_PAGE_HEADERS)
        return response


class _OriginCheck:
    """Refuses what another site's page sends. Strawberry does the same for websockets."""

    def __init__(self, app: ASGIApp, allowed: Collection[str]) -> None:
        self._app, self._allowed = app, allowed

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = self._app
        if scope["type"] == "http" and self._is_foreign(Headers(scope=scope)):
            app = error_response(ExciseError(Code.FORBIDDEN, "This origin is not in EXCISE_ALLOWED_ORIGINS."))
        await app(scope, receive, send)

    def _is_foreign(self, headers: Headers) -> bool:
        origin = headers.get("origin")
        return origin is not None and origin not in self._allowed and origin.partition("://")[2] != headers.get("host")


async def _live(_request: Request) -> Response:
    return json_response({"status": "live"})


def _page_routes(graphiql: bool) -> list[BaseRoute]:
    folder = Path(dashboard.__file__).parent
    routes: list[BaseRoute] = [
        Route("/", lambda _: FileResponse(folder / "index.html", headers=_PAGE_HEADERS)),
        Mount("/static", _DashboardFiles(directory=folder)),
    ]
    if graphiql:
        routes.append(Route("/graphiql", lambda _: HTMLResponse(get_graphql_ide_html())))
        routes.append(Route("/graphql", lambda _: RedirectResponse("graphiql")))
    return routes


def create_application(service: Service, background: Background, default_workspace: str) -> Starlette:
    settings, routes = service.settings, Routes(service, background, default_workspace)
    graphql, ready = routes.endpoint(routes.graphql), routes.endpoint(routes.ready)

    @asynccontextmanager
    async def lifespan(_app: Starlette) -> AsyncIterator[None]:
        yield
        routes.close()

    middleware = [
        Middleware(TrustedHostMiddleware, allowed_hosts=[*LOOPBACK_HOSTS, *settings.allowed_hosts]),
        Middleware(_OriginCheck, allowed=settings.allowed_origins),
    ]
    if settings.allowed_origins:
        headers = ["authorization", "x-excise-workspace"]
        cors = Middleware(CORSMiddleware, settings.allowed_origins, allow_methods=["POST"], allow_headers=headers)
        middleware.append(cors)
    return Starlette(
        routes=[
            Route("/graphql", graphql, methods=["POST"]),
            Route("/graphiql", graphql, methods=["POST"]),  # Its page posts to its own address.
            WebSocketRoute("/graphql", Subscriptions(service, routes).handle),
            Route("/session", routes.endpoint(routes.session), methods=["POST"]),
            Route("/v1/traces", routes.endpoint(routes.traces), methods=["POST"]),
            Route("/healthz", ready),
            Route("/livez", _live),
            Route("/metrics", routes.endpoint(routes.metrics)),
            *_page_routes(settings.graphiql),
        ],
        middleware=middleware,
        lifespan=lifespan,
    )
