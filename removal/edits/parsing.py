"""Whether a file still parses."""

import ast
import json
import tomllib
from pathlib import PurePosixPath

import yaml


def parse_problem(path: str, data: bytes) -> str | None:
    """Why the file does not parse; None when it does, or when its format has no syntax."""
    suffix = PurePosixPath(path).suffix
    try:
        if suffix == ".py":
            ast.parse(data)
        elif suffix == ".json":
            json.loads(data)
        elif suffix == ".toml":
            tomllib.loads(data.decode())
        elif suffix in (".yaml", ".yml"):
            list(yaml.compose_all(data, yaml.CSafeLoader))
    except (SyntaxError, ValueError, yaml.YAMLError) as error:
        return str(error)
    return None
