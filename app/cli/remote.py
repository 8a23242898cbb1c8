"""Sends an operation to a running service."""

from typing import Any

import httpx

from ...graph.errors import Code, ExciseError
from ..settings import Settings
from ..tokens import admin_secret


def post(
    server: str, settings: Settings, workspace: str | None, query: str, variables: dict[str, Any]
) -> dict[str, Any]:
    try:
        url = httpx.URL(server.rstrip("/").removesuffix("/graphql") + "/graphql")
        # The token in EXCISE_HOME is this machine's, and is not sent to any other.
        if settings.token is None and url.host not in ("127.0.0.1", "localhost", "::1"):
            raise ExciseError(Code.FORBIDDEN, f"Set EXCISE_TOKEN to a token for {server}.")
        headers = {"Authorization": f"Bearer {admin_secret(settings)}"}
        headers |= {"X-Excise-Workspace": workspace} if workspace else {}
        # A removal answers only when its checks have ended, so reading has no time limit.
        timeout = httpx.Timeout(10, read=None)
        response = httpx.post(url, json={"query": query, "variables": variables}, headers=headers, timeout=timeout)
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        raise ExciseError(Code.UNAVAILABLE, f"Cannot reach {server}: {error}") from None
    if not response.headers.get("content-type", "").startswith("application/json"):
        raise ExciseError(Code.UNAVAILABLE, f"{server} answered {response.status_code}: {response.text[:200]}")
    return response.json()
