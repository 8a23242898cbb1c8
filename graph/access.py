"""Who is asking, and what they may do."""

from enum import StrEnum
from typing import NamedTuple

from .errors import Code, ExciseError


class Role(StrEnum):
    VIEWER = "VIEWER"
    EDITOR = "EDITOR"
    ADMIN = "ADMIN"


_RANK = {role: rank for rank, role in enumerate(Role)}


class Caller(NamedTuple):
    name: str  # The actor in the audit log.
    role: Role
    workspaces: tuple[str, ...] | None = None  # None is all of them.

    def has(self, role: Role) -> bool:
        return _RANK[self.role] >= _RANK[role]

    def require(self, role: Role, action: str) -> None:
        if not self.has(role):
            raise ExciseError(Code.FORBIDDEN, f"It takes the role {role} to {action}, and {self.name} is {self.role}.")

    def may_enter(self, workspace: str) -> bool:
        return self.workspaces is None or workspace in self.workspaces


class TokenInfo(NamedTuple):
    name: str
    role: Role
    workspaces: tuple[str, ...] | None
    created: str
