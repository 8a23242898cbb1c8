"""A quicker way through the plain parts of an answer.

graphql-core spends several microseconds on each field, and a page of impact has hundreds that only copy an attribute.
Where a whole selection is of that kind, this reads it in one go. Anything unusual, an error included, is left to
graphql-core, so the answers are the same.
"""

from collections.abc import Callable
from functools import cached_property
from typing import Any

from graphql import Executor, GraphQLEnumType, GraphQLList, GraphQLNonNull, GraphQLObjectType, GraphQLScalarType

Reader = Callable[[Any], Any]


class PlainFieldExecutor(Executor[Any]):
    @cached_property
    def _readers(self) -> dict[int, tuple[Any, Reader | None]]:
        return {}

    def complete_object_value(
        self, return_type: Any, field_details_list: Any, info: Any, path: Any, result: Any, position_context: Any
    ) -> Any:
        if read := self._object_reader(return_type, field_details_list):
            try:
                return read(result)
            except Exception:
                self._readers[id(field_details_list)] = field_details_list, None
        return super().complete_object_value(return_type, field_details_list, info, path, result, position_context)

    def _object_reader(self, type_: GraphQLObjectType, details: Any) -> Reader | None:
        if id(details) not in self._readers:
            # The entry holds `details`, so that no other list can get its id.
            self._readers[id(details)] = details, self._new_object_reader(type_, details)
        return self._readers[id(details)][1]

    def _new_object_reader(self, type_: GraphQLObjectType, details: Any) -> Reader | None:
        fields = []
        for name, below in self.collect_subfields(type_, details)[0].items():
            field = type_.fields.get(below[0].node.name.value)
            definition = field and field.extensions.get("strawberry-definition")
            if not (field and definition and definition.is_basic_field and (read := self._reader(field.type, below))):
                return None
            fields.append((name, definition.python_name, read))
        done: dict[int, tuple[Any, dict[str, Any]]] = {}

        def read_object(source: Any) -> dict[str, Any]:
            # Chains share their hops, so the same object comes many times.
            if id(source) not in done:
                done[id(source)] = source, {name: read(getattr(source, attribute)) for name, attribute, read in fields}
            return done[id(source)][1]

        return read_object

    def _reader(self, type_: Any, details: Any) -> Reader | None:
        is_required = isinstance(type_, GraphQLNonNull)
        if (read := self._value_reader(type_.of_type if is_required else type_, details)) is None:
            return None
        return lambda value: read(value) if value is not None else _refuse_null() if is_required else None

    def _value_reader(self, type_: Any, details: Any) -> Reader | None:
        if isinstance(type_, GraphQLList):
            read = self._reader(type_.of_type, details)
            return read and (lambda values: [read(value) for value in values])
        if isinstance(type_, GraphQLObjectType):
            return self._object_reader(type_, details)
        if isinstance(type_, GraphQLEnumType):
            return {value.value: name for name, value in type_.values.items()}.__getitem__
        return type_.coerce_output_value if isinstance(type_, GraphQLScalarType) else None


def _refuse_null() -> None:
    raise TypeError("null in a required field")
