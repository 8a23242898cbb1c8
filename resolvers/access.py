"""The caller and the named tokens."""

from datetime import datetime

from ..graph.access import Role
from ..schema.context import Info
from ..schema.workspace import Caller, Token
from .operations import Operations

operations = Operations()


@operations.query()
def caller(info: Info) -> Caller:
    """Whoever sent this request."""
    who = info.context.caller
    workspaces = [name for name in info.context.workspace.store.workspaces() if who.may_enter(name)]
    return Caller(name=who.name, role=who.role, workspaces=workspaces)


@operations.query(Role.ADMIN)
def tokens(info: Info) -> list[Token]:
    """The named tokens that reach no further than the caller's own."""
    return [
        Token(
            name=token.name,
            role=token.role,
            workspaces=None if token.workspaces is None else list(token.workspaces),
            created_at=datetime.fromisoformat(token.created),
        )
        for token in info.context.tokens.visible_to(info.context.caller)
    ]


@operations.mutation(Role.ADMIN)
def create_token(info: Info, name: str, role: Role, workspaces: list[str] | None = None) -> str:
    """Makes a token and returns its secret, this once. Without `workspaces` it may enter all of them."""
    return info.context.tokens.create(name, role, workspaces, info.context.caller)


@operations.mutation(Role.ADMIN)
def revoke_token(info: Info, name: str) -> bool:
    """Ends a token at once, on every replica."""
    info.context.tokens.revoke(name, info.context.caller)
    return True
