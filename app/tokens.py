"""The admin's token, named tokens, and the one-time codes that sign a dashboard in."""

import hashlib
import hmac
import os
import re
import secrets
import tempfile
from collections.abc import Sequence
from datetime import timedelta
from functools import cached_property

from ..graph.access import Caller, Role, TokenInfo
from ..graph.errors import Code, ExciseError
from ..graph.model import Json
from ..graph.stores.port import Store
from ..graph.workspace import Clock, stamp
from .settings import Settings

ADMIN = Caller("admin", Role.ADMIN)
# Tokens span workspaces, so they live under a name that no workspace can have.
_SHARED = ""
_TOKENS, _SESSIONS, _CODES = "token", "session", "code"
_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.@-]{0,63}")
_RESERVED = {ADMIN.name, "dashboard", "scheduler", "watcher"}
_CODE_LIFE, _SESSION_LIFE = timedelta(hours=1), timedelta(hours=12)


def _hashed(secret: str) -> str:
    # Secrets are long and random, so a slow hash would add nothing.
    return hashlib.sha256(secret.encode(errors="replace")).hexdigest()


def _info(name: str, stored: Json) -> TokenInfo:
    workspaces = stored["workspaces"]
    return TokenInfo(name, Role(stored["role"]), None if workspaces is None else tuple(workspaces), stored["created"])


def _within(workspaces: Sequence[str] | None, caller: Caller) -> bool:
    return caller.workspaces is None or (workspaces is not None and all(map(caller.may_enter, workspaces)))


class Tokens:
    def __init__(self, store: Store, settings: Settings, clock: Clock) -> None:
        self._store, self._settings, self._now = store, settings, clock

    @cached_property
    def admin_secret(self) -> str:
        return admin_secret(self._settings)

    def identify(self, secret: str) -> Caller | None:
        if hmac.compare_digest(_hashed(secret), _hashed(self.admin_secret)):
            return ADMIN
        name, _, _ = secret.rpartition(".")
        if name == "dashboard":
            session = self._store.value(_SHARED, _SESSIONS, _hashed(secret))
            return Caller(name, Role.ADMIN) if session and session.value["expires"] > stamp(self._now()) else None
        stored = self._store.value(_SHARED, _TOKENS, name) if _NAME.fullmatch(name) else None
        if stored and hmac.compare_digest(_hashed(secret), stored.value["hash"]):
            return Caller(*_info(name, stored.value)[:3])
        return None

    def create(self, name: str, role: Role, workspaces: Sequence[str] | None, by: Caller) -> str:
        if not _NAME.fullmatch(name) or name in _RESERVED:
            message = (
                f"A token's name is up to 64 letters, digits and _.@-, and none of {', '.join(sorted(_RESERVED))}."
            )
            raise ExciseError(Code.INVALID_INPUT, message)
        if not _within(workspaces, by):
            raise ExciseError(Code.FORBIDDEN, f"{by.name} cannot give access to workspaces that it cannot enter.")
        secret = f"{name}.{secrets.token_urlsafe(32)}"
        stored = {"hash": _hashed(secret), "role": role, "workspaces": workspaces, "created": stamp(self._now())}
        if not self._store.put_value(_SHARED, _TOKENS, name, stored, version=0):
            raise ExciseError(Code.CONFLICT, f"A token named {name!r} exists. Revoke it first.")
        return secret

    def revoke(self, name: str, by: Caller) -> None:
        if all(token.name != name for token in self.visible_to(by)):
            raise ExciseError(Code.NOT_FOUND, f"No token is named {name!r}.")
        self._store.drop_value(_SHARED, _TOKENS, name)

    def visible_to(self, caller: Caller) -> list[TokenInfo]:
        tokens = [_info(stored.name, stored.value) for stored in self._store.values(_SHARED, _TOKENS)]
        return [token for token in tokens if _within(token.workspaces, caller)]

    def new_sign_in_code(self) -> str:
        return self._issue(_CODES, secrets.token_urlsafe(24), _CODE_LIFE)

    def redeem(self, code: str) -> str | None:
        """Trades a sign-in code for a token that expires, so the admin's own never reaches a browser."""
        stored = self._store.value(_SHARED, _CODES, _hashed(code))
        if stored is None or stored.value["expires"] <= stamp(self._now()):
            return None
        if not self._store.put_value(_SHARED, _CODES, stored.name, {"expires": ""}, stored.version):
            return None
        return self._issue(_SESSIONS, f"dashboard.{secrets.token_urlsafe(32)}", _SESSION_LIFE)

    def _issue(self, collection: str, secret: str, life: timedelta) -> str:
        for old in self._store.values(_SHARED, collection):
            if old.value["expires"] <= stamp(self._now()):
                self._store.drop_value(_SHARED, collection, old.name)
        self._store.put_value(_SHARED, collection, _hashed(secret), {"expires": stamp(self._now() + life)})
        return secret


def admin_secret(settings: Settings) -> str:
    if settings.token:
        return settings.token.get_secret_value()
    path = settings.home / "token"
    if not path.exists():
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile("w", dir=settings.home) as draft:
            draft.write(secrets.token_urlsafe(32))
            draft.flush()
            try:
                os.link(draft.name, path)
            except FileExistsError:
                return admin_secret(settings)  # Another process made it first.
    if secret := path.read_text().strip():
        return secret
    raise ExciseError(Code.INVALID_INPUT, f"{path} is empty. Delete it to get a new token.")
