"""Builds valid operations with awkward values from the schema itself."""

from graphql import (
    GraphQLEnumType,
    GraphQLInputObjectType,
    GraphQLList,
    GraphQLNonNull,
    GraphQLObjectType,
    Undefined,
    get_named_type,
)

TEXTS = ["", " ", "*", "../x", "a\0b", "é漢🙂", "'\"`\\", "<b>", "x" * 40_000, "WzBd", "\n", "agent:", "-x"]
SCALARS = {
    "Int": [0, 1, 2, 50, -1, 2**31 - 1, -(2**31)],
    "Float": [0, 0.5, 1, -1, 1e308, 1e-320],
    "Boolean": [True, False],
    "DateTime": ["2030-01-01T00:00:00Z", "0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-12:00", "2029-12-30", "x"],
    "Date": ["2030-01-01", "0001-01-01", "9999-12-31"],
}


def random_value(random, type_, names):
    if isinstance(type_, GraphQLNonNull):
        type_ = type_.of_type
    elif random.random() < 0.1:
        return None
    if isinstance(type_, GraphQLList):
        return [random_value(random, type_.of_type, names) for _ in range(random.choice([0, 1, 1, 1, 2]))]
    if isinstance(type_, GraphQLEnumType):
        return random.choice(list(type_.values))
    if isinstance(type_, GraphQLInputObjectType):
        return {name: random_value(random, f.type, names) for name, f in _chosen(random, type_.fields)}
    return random.choice(SCALARS.get(type_.name) or (names if random.random() < 0.8 else TEXTS))


def _chosen(random, inputs):
    def is_required(value):
        return isinstance(value.type, GraphQLNonNull) and value.default_value is Undefined and not value.default

    return [(name, value) for name, value in inputs.items() if is_required(value) or random.random() < 0.25]


def random_operation(random, schema, names, kind=None, field=None):
    """A query or mutation and its variables. `names` are ids that exist."""
    declared, variables = [], {}

    def selection(name, field, depth):
        arguments = []
        for argument, value in _chosen(random, field.args):
            variable = f"v{len(variables)}"
            variables[variable] = random_value(random, value.type, names)
            declared.append(f"${variable}: {value.type}")
            arguments.append(f"{argument}: ${variable}")
        text = name + (f"({', '.join(arguments)})" if arguments else "")
        if not isinstance(type_ := get_named_type(field.type), GraphQLObjectType):
            return text
        below = [pair for pair in type_.fields.items() if depth and random.random() < 0.6]
        return f"{text} {{ __typename {' '.join(selection(*pair, depth - 1) for pair in below)} }}"

    kind = kind or random.choice(["query", "mutation"])
    fields = getattr(schema, f"{kind}_type").fields
    name = field or random.choice(sorted(fields))
    body = selection(name, fields[name], 3)
    return f"{kind} {'(' + ', '.join(declared) + ')' if declared else ''} {{ {body} }}", variables
