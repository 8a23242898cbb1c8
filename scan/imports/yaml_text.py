"""YAML to plain values, for files that people write by hand. Import it when needed: PyYAML is slow to load."""

from typing import Any

import yaml

MAX_DEPTH = 100


class _Loader(yaml.CSafeLoader):
    """Leaves `no`, `1.10` and `007` as written, since each field knows its own type, and refuses a repeated key."""

    def construct_mapping(self, node: Any, deep: bool = False) -> Any:
        seen = set()
        for key, _ in node.value:
            if isinstance(key.value, str):
                if key.value in seen:
                    raise yaml.MarkedYAMLError(problem=f"{key.value!r} is there twice", problem_mark=key.start_mark)
                seen.add(key.value)
        return super().construct_mapping(node, deep)


_Loader.yaml_implicit_resolvers = {
    first: [(tag, pattern) for tag, pattern in resolvers if tag.endswith((":null", ":merge"))]
    for first, resolvers in yaml.CSafeLoader.yaml_implicit_resolvers.items()
}


def yaml_documents(text: str) -> list[Any]:
    """Raises ValueError with the line and the cause."""
    try:
        depth = 0
        # libyaml builds a document by recursion in C, so very deep nesting would end the process.
        for event in yaml.parse(text, yaml.CSafeLoader):
            depth += isinstance(event, yaml.CollectionStartEvent) - isinstance(event, yaml.CollectionEndEvent)
            if depth > MAX_DEPTH:
                raise ValueError(f"it is nested more than {MAX_DEPTH} deep")
        return [document for document in yaml.load_all(text, _Loader) if document is not None]
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), getattr(error, "problem", error)
        raise ValueError(f"{f'line {mark.line + 1}' if mark else 'it'} is not valid YAML ({problem})") from None
