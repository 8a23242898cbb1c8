"""Subscriptions. A websocket carries nothing else, so no write can get round the limits of HTTP."""

import asyncio
from collections.abc import AsyncGenerator
from contextlib import suppress
from typing import Any, cast

from starlette.websockets import WebSocket
from strawberry import UNSET
from strawberry.asgi import GraphQL
from strawberry.exceptions import ConnectionRejectionError
from strawberry.schema import BaseSchema
from strawberry.subscriptions import GRAPHQL_TRANSPORT_WS_PROTOCOL

from ...graph.errors import ExciseError
from ...resolvers.root import subscribe
from ..service import Service
from .http import Routes

_RECHECK_SECONDS = 2


class Subscriptions(GraphQL[dict[str, Any], None]):
    """Strawberry speaks the protocol. The connection's payload is `{"token": ..., "workspace": ...}`."""

    def __init__(self, service: Service, routes: Routes) -> None:
        super().__init__(
            cast(BaseSchema, self),  # The protocol handler calls only its schema's `stream`.
            subscription_protocols=[GRAPHQL_TRANSPORT_WS_PROTOCOL],
            allowed_origins=service.settings.allowed_origins,
        )
        self._service, self._routes = service, routes

    async def on_ws_connect(self, context: dict[str, Any]) -> Any:
        socket, given = context["request"], context["connection_params"] or {}
        authorization = f"Bearer {given['token']}" if "token" in given else socket.headers.get("authorization", "")
        asked = given.get("workspace") or socket.headers.get("x-excise-workspace")
        try:
            caller = await asyncio.to_thread(self._routes.identify, authorization)
            workspace = await asyncio.to_thread(self._routes.workspace_for, caller, asked and str(asked))
        except ExciseError:
            raise ConnectionRejectionError from None
        socket.state.entered = workspace, caller
        socket.state.watchdog = asyncio.create_task(self._close_when_revoked(socket, authorization))
        return UNSET

    async def _close_when_revoked(self, socket: WebSocket, authorization: str) -> None:
        with suppress(ExciseError):
            while True:
                await asyncio.sleep(_RECHECK_SECONDS)
                await asyncio.to_thread(self._routes.identify, authorization)
        await socket.close(4403, "Forbidden")

    async def handle(self, socket: WebSocket) -> None:
        try:
            await self.run(socket)
        finally:
            if watchdog := getattr(socket.state, "watchdog", None):
                watchdog.cancel()

    async def stream(
        self, query: str, *, variable_values: Any, context_value: Any, operation_name: str | None, **_: Any
    ) -> AsyncGenerator[Any]:
        context = self._service.context(*context_value["request"].state.entered)
        return subscribe(context, query, variable_values, operation_name)
