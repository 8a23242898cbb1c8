"""Bulk export."""

from typing import Annotated

import strawberry

from ..graph.errors import Code, ExciseError
from ..graph.export import formats
from ..graph.export.formats import ExportFormat
from ..schema.context import Info
from .impact import MaxDepth, Types, walk
from .operations import Operations

operations = Operations()

_EXPORT_COST = 10  # In walks.

strawberry.enum(ExportFormat, description="JSON and CSV can be imported again; the others are for drawing.")
Targets = Annotated[list[str] | None, strawberry.argument(description="Only what removing these takes and affects.")]


@operations.query()
def export(
    info: Info,
    format: ExportFormat = ExportFormat.JSON,
    targets: Targets = None,
    types: Types = None,
    max_depth: MaxDepth = None,
) -> str:
    """The workspace's nodes and dependencies, or those of one impact, as the text of one file."""
    context = info.context
    if targets is None and max_depth is not None:
        raise ExciseError(Code.INVALID_INPUT, "`maxDepth` needs `targets` to count from.")
    context.spend(_EXPORT_COST * context.WALK_COST)
    impact = None if targets is None else walk(context, targets, types, max_depth)
    return formats.export(context.workspace, format, impact, types)
