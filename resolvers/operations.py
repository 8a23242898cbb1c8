"""Declares root fields. Each one names the role that it takes, and its docstring becomes its description."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import strawberry

from ..graph.access import Role
from ..graph.errors import Code, ExciseError
from ..schema.context import Context

Resolver = TypeVar("Resolver", bound=Callable[..., Any])


class Operations:
    """A module's root fields. `resolvers.root` joins them. A resolver's first parameter is `info: Info`."""

    def __init__(self) -> None:
        self.queries: list[Any] = []
        self.mutations: list[Any] = []
        self.subscriptions: list[Any] = []

    def query(self, role: Role = Role.VIEWER) -> Callable[[Resolver], Resolver]:
        return _declaring(self.queries, strawberry.field, role)

    def mutation(self, role: Role = Role.EDITOR, *, destructive: bool = False) -> Callable[[Resolver], Resolver]:
        """A `destructive` one must be alone in its request, or a later field's failure would hide its result."""
        return _declaring(self.mutations, strawberry.mutation, role, writes=True, destructive=destructive)

    def subscription(self, role: Role = Role.VIEWER) -> Callable[[Resolver], Resolver]:
        """For an async generator. It runs on the event loop, so it must read the store through a thread."""
        return _declaring(self.subscriptions, strawberry.subscription, role)


def _declaring(
    fields: list[Any], make_field: Callable[..., Any], role: Role, *, writes: bool = False, destructive: bool = False
) -> Callable[[Resolver], Resolver]:
    def declare(resolver: Resolver) -> Resolver:
        @functools.wraps(resolver)
        def guarded(info: Any, **arguments: Any) -> Any:
            info.context.caller.require(role, f"use `{info.field_name}`")
            _require_bounded(info.context, arguments)
            if writes:
                info.context.forget()
            return resolver(info, **arguments)

        metadata = {"role": role, "destructive": destructive}
        fields.append(make_field(guarded, description=inspect.getdoc(resolver), metadata=metadata))
        return resolver

    return declare


def _require_bounded(context: Context, arguments: dict[str, Any]) -> None:
    for name, value in arguments.items():
        if isinstance(value, list) and len(value) > context.options.max_batch:
            message = f"`{name}` has {len(value):,} items, and the limit is {context.options.max_batch:,}."
            raise ExciseError(Code.LIMIT_EXCEEDED, message)
