"""The consequences of a removal. The types are derived from the domain's records, so each field is written once."""

import inspect
from collections.abc import Callable
from enum import Enum
from typing import Any, TypeVar, cast

import strawberry
from pydantic import BaseModel
from strawberry.experimental import pydantic as derived

from ..graph.model import Json
from ..removal.consequences import records
from . import enums  # noqa: F401  # They must be described before a derived type meets them.

T = TypeVar("T")


def describe_enums(*kinds: type[Enum]) -> None:
    for kind in kinds:
        strawberry.enum(kind, description=inspect.getdoc(kind))


def derived_from(model: type[BaseModel]) -> Callable[[type[T]], type[T]]:
    """Makes a class the GraphQL type of a record, after those of its fields. A resolver returns the record itself."""
    return cast(Any, derived.type(model, all_fields=True, description=inspect.getdoc(model)))


def derive(model: type[BaseModel], *, name: str | None = None, **wider: Any) -> Any:
    """For a type that no annotation names. `wider` gives Float to the counts that may outgrow GraphQL's Int."""
    fields = {field: strawberry.field(description=model.model_fields[field].description) for field in wider}
    return derived_from(model)(type(name or model.__name__, (), {"__annotations__": wider, **fields}))


describe_enums(records.Dimension, records.Rating, records.UseStatus)
derive(records.Consequence)
derive(records.UseSummary, total_uses=float | None, recent_uses=float | None)
derive(records.UseShare, uses=float)
derive(records.TargetFacts)
derive(records.OwnerToTell)


@derived_from(records.Consequences)
class Consequences: ...


def consequences_of(record: Json) -> Consequences:
    """From what `assess_consequences` gave, fresh or stored."""
    return cast(Consequences, records.Consequences.model_validate(record))
