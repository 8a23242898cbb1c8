"""GraphQL types made from the domain's pydantic records, so that each field is written once.

Strawberry's own support for this loads pydantic.v1, which adds a tenth of a second to every command.
"""

import inspect
from collections.abc import Callable
from enum import Enum
from types import UnionType
from typing import Any, TypeVar, get_args, get_origin

import strawberry
from pydantic import BaseModel

from . import enums  # noqa: F401  # They must be described before a derived type meets them.

T = TypeVar("T")
_TYPES: dict[Any, type] = {}


def describe_enums(*kinds: type[Enum]) -> None:
    for kind in kinds:
        strawberry.enum(kind, description=inspect.getdoc(kind))


def derived_from(model: type[BaseModel], **wider: Any) -> Callable[[type[T]], type[T]]:
    """Makes an empty class the type of a record. A resolver returns the record itself.

    `wider` gives Float to the counts that may outgrow GraphQL's Int.
    """

    def derive(shell: type[T]) -> type[T]:
        fields = model.model_fields
        shell.__annotations__ = {name: _type_of(field.annotation) for name, field in fields.items()} | wider
        for name, field in fields.items():
            setattr(shell, name, strawberry.field(description=field.description))
        _TYPES[model] = strawberry.type(shell, description=inspect.getdoc(model))
        return shell

    return derive


def _type_of(annotation: Any) -> Any:
    if get_origin(annotation) is list:
        return list[_type_of(get_args(annotation)[0])]
    if isinstance(annotation, UnionType):
        return _type_of(get_args(annotation)[0]) | None
    if isinstance(annotation, type) and issubclass(annotation, BaseModel):
        return _TYPES.get(annotation) or derived_from(annotation)(type(annotation.__name__, (), {}))
    return annotation
