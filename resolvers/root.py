"""The assembled schema, and the one way that every door runs an operation on it."""

import logging
from collections.abc import AsyncGenerator, Mapping
from contextlib import aclosing
from functools import cache, lru_cache
from typing import Any

import strawberry
from graphql import (
    DocumentNode,
    GraphQLError,
    OperationType,
    execute_sync,
    get_operation_ast,
    parse,
    specified_rules,
    validate,
)
from strawberry.tools import create_type
from strawberry.types.execution import ExecutionResult, PreExecutionError
from strawberry.utils.str_converters import to_camel_case

from ..graph.errors import Code, ExciseError, StaleRevisionError
from ..schema.context import Context
from ..schema.enums import ENUMS
from . import access, findings, graph, impact, lifecycle, picture, removal, transfer, workspace
from .execution import PlainFieldExecutor
from .limits import MAX_TOKENS, limits_rule

logger = logging.getLogger("excise")

_MODULES = (graph, impact, removal, lifecycle, findings, picture, transfer, workspace, access)
_LONGEST_CACHED_QUERY = 20_000
# A query is run again when a node in its answer is removed before that node's row is read.
_QUERY_TRIES = 4


@cache
def build_schema() -> strawberry.Schema:
    def root(name: str, kind: str, description: str) -> type | None:
        fields = [field for module in _MODULES for field in getattr(module.operations, kind)]
        return create_type(name, fields, description=description) if fields else None

    query = root("Query", "queries", 'A "ref" is the id, path or name of a node. Failures carry `extensions.code`.')
    assert query is not None
    return strawberry.Schema(
        query,
        root("Mutation", "mutations", "Each mutation is all or nothing."),
        root("Subscription", "subscriptions", "Streams, over a websocket."),
        types=ENUMS,
    )


@cache
def _rules() -> tuple[Any, Any]:
    mutations = [field for module in _MODULES for field in module.operations.mutations]
    alone = {to_camel_case(field.python_name) for field in mutations if field.metadata["destructive"]}
    return [limits_rule(alone)], specified_rules


def checked_document(query: str) -> tuple[DocumentNode | None, list[GraphQLError]]:
    try:
        document = parse(query, max_tokens=MAX_TOKENS)
    except GraphQLError as error:
        if "tokens. Parsing aborted" in error.message:
            error.extensions = {"code": Code.LIMIT_EXCEEDED.value}
        return None, [error]
    # The limits go first, since the standard rules take long on a huge document.
    for rules in _rules():
        if errors := validate(build_schema()._schema, document, rules):
            return None, errors
    return document, []


_cached_document = lru_cache(256)(checked_document)


def execute(
    context: Context, query: str, variables: Mapping[str, Any] | None = None, operation_name: str | None = None
) -> dict[str, Any]:
    """Runs a query or a mutation, and returns the response as plain JSON."""
    document, errors = (_cached_document if len(query) <= _LONGEST_CACHED_QUERY else checked_document)(query)
    response: dict[str, Any] = {"data": None}
    if document is not None:
        response["data"], errors = _executed(context, document, dict(variables or {}), operation_name)
    if errors:
        response["errors"] = [public_error(error).formatted for error in errors[:100]]
    if context.warnings:
        response["extensions"] = {"warnings": list(context.warnings)[:100]}
    return response


def _executed(
    context: Context, document: DocumentNode, variables: dict[str, Any], name: str | None
) -> tuple[Any, list[GraphQLError] | None]:
    operation = get_operation_ast(document, name)
    kind = operation and operation.operation
    if kind is OperationType.SUBSCRIPTION:
        raise ExciseError(Code.INVALID_INPUT, "A subscription needs a websocket.")
    tries = _QUERY_TRIES if kind is OperationType.QUERY else 1
    while True:
        options = {"variable_values": variables, "operation_name": name, "executor_class": PlainFieldExecutor}
        result = execute_sync(build_schema()._schema, document, context_value=context, **options)
        tries -= 1
        if not tries or not any(isinstance(e.original_error, StaleRevisionError) for e in result.errors or ()):
            return result.data, result.errors
        context.forget()


async def subscribe(
    context: Context, query: str, variables: dict[str, Any] | None, operation_name: str | None
) -> AsyncGenerator[ExecutionResult]:
    document, errors = checked_document(query)
    operation = document and get_operation_ast(document, operation_name)
    if not operation or operation.operation is not OperationType.SUBSCRIPTION:
        errors = errors or [GraphQLError("A websocket takes only subscriptions. Post the rest to /graphql.")]
        yield PreExecutionError(None, [public_error(error) for error in errors])
        return
    results = await build_schema().subscribe(query, variables, context, operation_name=operation_name)
    async with aclosing(results):
        async for result in results:
            result.errors = result.errors and [public_error(error) for error in result.errors]
            yield result


def public_error(error: GraphQLError) -> GraphQLError:
    """Gives every error a code, and hides the text of those that nobody expected."""
    cause = error.original_error
    if isinstance(cause, ExciseError):
        return error
    if error.path is None or isinstance(cause, GraphQLError):
        extensions = {"code": Code.INVALID_INPUT.value, **(error.extensions or {})}
        return GraphQLError(
            error.message[:2000], error.nodes, error.source, error.positions, error.path, None, extensions
        )
    logger.error("Internal error in %s", error.path, exc_info=cause or error)
    message = "Internal error. The details are in the service's log."
    return GraphQLError(message, error.nodes, path=error.path, extensions={"code": "INTERNAL"})
