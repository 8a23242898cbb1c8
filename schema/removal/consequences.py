"""The consequences of a removal."""

from typing import cast

from ...graph.model import Json
from ...removal.consequences import records
from ..derived import derived_from, describe_enums

describe_enums(records.Dimension, records.Rating, records.UseStatus)


@derived_from(records.UseSummary, total_uses=float | None, recent_uses=float | None)
class UseSummary: ...


@derived_from(records.UseShare, uses=float)
class UseShare: ...


@derived_from(records.Consequences)
class Consequences: ...


def consequences_of(record: Json) -> Consequences:
    """From what `assess_consequences` gave, fresh or stored."""
    return cast(Consequences, records.Consequences.model_validate(record))
