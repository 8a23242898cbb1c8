"""Refuses an oversized document before any of it runs. The limits on pages, batches and cost are settings."""

from collections.abc import Collection, Iterator
from typing import Any

from graphql import (
    FieldNode,
    FragmentSpreadNode,
    GraphQLError,
    OperationDefinitionNode,
    OperationType,
    SelectionSetNode,
    ValidationContext,
    ValidationRule,
)

from ..graph.errors import Code

MAX_DEPTH = 15
MAX_ALIASES = 200
MAX_FIELDS = 3000
MAX_TOKENS = 500_000


def _fields(context: ValidationContext, selections: SelectionSetNode) -> Iterator[tuple[FieldNode, int]]:
    """Every field with its depth, as often as fragments repeat it."""
    pending: list[tuple[SelectionSetNode, int, frozenset[str]]] = [(selections, 1, frozenset())]
    for _ in range(10 * MAX_FIELDS):
        if not pending:
            return
        selections, depth, within = pending.pop()
        for selection in selections.selections:
            if isinstance(selection, FragmentSpreadNode):
                name = selection.name.value
                # Other rules report a fragment that is unknown or that includes itself.
                if name not in within and (fragment := context.get_fragment(name)):
                    pending.append((fragment.selection_set, depth, within | {name}))
                continue
            if isinstance(selection, FieldNode):
                yield selection, depth
            if below := getattr(selection, "selection_set", None):
                pending.append((below, depth + isinstance(selection, FieldNode), within))
    raise _over("fields", MAX_FIELDS)


def _over(what: str, limit: int) -> GraphQLError:
    return GraphQLError(f"The query has more than {limit:,} {what}.", extensions={"code": Code.LIMIT_EXCEEDED.value})


def _require_within_limits(
    context: ValidationContext, operation: OperationDefinitionNode, alone: Collection[str]
) -> None:
    aliases, roots = 0, set()
    for count, (field, depth) in enumerate(_fields(context, operation.selection_set), 1):
        aliases += field.alias is not None
        for what, value, limit in (
            ("levels", depth, MAX_DEPTH),
            ("aliases", aliases, MAX_ALIASES),
            ("fields", count, MAX_FIELDS),
        ):
            if value > limit:
                raise _over(what, limit)
        if depth == 1 and field.name.value != "__typename":
            roots.add(((field.alias or field.name).value, field.name.value))
    if operation.operation is OperationType.MUTATION and len(roots) > 1:
        for _, name in roots:
            if name in alone:
                raise GraphQLError(f"`{name}` must be the only mutation in its request.")


def limits_rule(alone: Collection[str]) -> type[ValidationRule]:
    """`alone` names the mutations that may not share a request."""

    class WithinLimits(ValidationRule):
        def enter_operation_definition(self, node: OperationDefinitionNode, *_: Any) -> None:
            try:
                _require_within_limits(self.context, node, alone)
            except GraphQLError as error:
                self.report_error(error)

    return WithinLimits
