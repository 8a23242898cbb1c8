"""The consequences of a removal. The types are derived from the domain's records, so each field is written once."""

import inspect
from enum import Enum
from typing import Any, cast

import strawberry
from pydantic import BaseModel
from strawberry.experimental import pydantic as derived

from ..graph.model import Json
from ..removal.consequences import records
from . import enums  # noqa: F401  # They must be described before a derived type meets them.


def describe_enums(*kinds: type[Enum]) -> None:
    for kind in kinds:
        strawberry.enum(kind, description=inspect.getdoc(kind))


def derive(model: type[BaseModel], *, name: str | None = None, **wider: Any) -> Any:
    """The GraphQL type of a record. Derive those of its fields first. A resolver returns the record itself.

    `wider` gives Float to the counts that may outgrow GraphQL's 32-bit Int.
    """
    fields = {field: strawberry.field(description=model.model_fields[field].description) for field in wider}
    shell = type(name or model.__name__, (), {"__annotations__": wider, **fields})
    return derived.type(model, all_fields=True, description=inspect.getdoc(model))(shell)


describe_enums(records.Dimension, records.Rating, records.UseStatus)
derive(records.Consequence)
derive(records.UseSummary, total_uses=float | None, recent_uses=float | None)
derive(records.UseShare, uses=float)
derive(records.TargetFacts)
derive(records.OwnerToTell)


@derived.type(records.Consequences, all_fields=True, description=inspect.getdoc(records.Consequences))
class Consequences:
    pass


def consequences_of(record: Json) -> Consequences:
    """From what `assess_consequences` gave, fresh or stored."""
    return cast(Consequences, records.Consequences.model_validate(record))
