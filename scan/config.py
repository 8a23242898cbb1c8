"""excise.toml: what a repository says about itself. It is data from the repository, so it never names a command."""

import re
import tomllib
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, field_validator

from ..graph.errors import Code, ExciseError
from ..graph.model import FileRole, Stage, Strength
from .forms import Form
from .text import decode, printable

CONFIG_FILE = "excise.toml"


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)


class SeverityOverride(_Table):
    """Sets the severity of the references that meet every condition. The last one that matches wins."""

    severity: Strength
    source: str = "**"
    target: str = "**"
    form: Form | None = None


class Declaration(_Table):
    """Settings for the nodes whose path matches. Later ones win."""

    path: str
    stage: Stage | None = None
    core: bool | None = None
    owner: str | None = None
    role: FileRole | None = None


class ScanConfig(_Table):
    """Paths are patterns as in .gitignore: see `path_matcher`."""

    name: str | None = None  # The first part of node ids. Default: the root folder's name.
    ignore: tuple[str, ...] = ()
    entry_points: tuple[str, ...] = ()
    lookups: tuple[str, ...] = ()  # Calls whose first string names a component: "loadPlugin", "registry.get".
    mappings: dict[str, str] = {}  # From a prefix as written to the folder where it is stored.
    severity: tuple[SeverityOverride, ...] = ()
    nodes: tuple[Declaration, ...] = ()
    # `findings` checks and interprets these three.
    layers: Any = None
    forbidden: Any = None
    findings: Any = None

    @field_validator("name")
    @classmethod
    def _plain_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch(r"[\w.-]+", name):
            raise ValueError("use only letters, digits, '.', '_' and '-'")
        return name


def parse_config(data: bytes, where: str = CONFIG_FILE) -> ScanConfig:
    try:
        return ScanConfig.model_validate(tomllib.loads(decode(data).text))
    except ValidationError as error:
        cause = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
    except (ValueError, RecursionError) as error:
        cause = str(error)
    raise ExciseError(Code.INVALID_INPUT, printable(f"{where} is not valid: {cause}"))


def load_config(root: Path) -> ScanConfig:
    """The defaults if the repository has no excise.toml."""
    file = root / CONFIG_FILE
    if file.is_symlink() and not file.resolve().is_relative_to(root.resolve()):
        raise ExciseError(Code.INVALID_INPUT, f"{file} is a link that leads out of the repository.")
    try:
        return parse_config(file.read_bytes(), str(file)) if file.is_file() else ScanConfig()
    except OSError as error:
        raise ExciseError(Code.UNAVAILABLE, f"{file} cannot be read: {error.strerror}.") from error


_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]"}


def glob_regex(pattern: str) -> str:
    """`*` stays within a folder and `**` crosses folders."""
    parts = re.split(r"(\*\*/|\*\*|\*|\?)", re.sub(r"\*{3,}", "**", re.sub(r"(\*\*/)+", "**/", pattern)))
    return "".join(_WILDCARDS.get(part) or re.escape(part) for part in parts)


def path_matcher(patterns: Iterable[str]) -> re.Pattern[str]:
    """Use its `match`. A pattern with no inner slash holds at any depth, and a folder takes in all below it."""
    return _path_matcher(tuple(patterns))


@lru_cache(maxsize=512)
def _path_matcher(patterns: tuple[str, ...]) -> re.Pattern[str]:
    choices = [
        ("" if "/" in pattern.rstrip("/") else "(?:.*/)?") + glob_regex(pattern.removeprefix("./").strip("/"))
        for pattern in patterns
    ]
    return re.compile(f"(?:{'|'.join(choices)})(?:/|$)" if choices else "(?!)", re.DOTALL)
