"""The parts of excise.toml that findings interpret: `layers`, `[[forbidden]]` and `[findings]`."""

from typing import Annotated, Any, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from ..graph.errors import Code, ExciseError
from ..graph.model import RiskLevel
from ..scan.config import CONFIG_FILE, ScanConfig
from .model import RULE_CATEGORIES
from .options import Thresholds

Patterns = Annotated[tuple[str, ...], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]


class Forbidden(BaseModel):
    model_config = ConfigDict(extra="forbid")

    sources: Patterns = Field(default=("**",), alias="from")
    exempt: Patterns = Field(default=(), alias="except")
    to: Patterns = ()
    packages: Patterns = ()  # Third-party ones, as they are imported.
    reason: str = ""

    @model_validator(mode="after")
    def _forbids_something(self) -> Self:
        if not self.to and not self.packages:
            raise ValueError("give `to` or `packages`")
        return self


class FindingsTable(Thresholds):
    model_config = ConfigDict(extra="forbid")

    disable: Patterns = ()  # Rules.
    ignore: Patterns = ()  # Paths. Unlike the top-level `ignore`, what they refer to still counts as used.
    deprecated: Patterns = ()  # Paths, for a check that has no store to ask.
    library: bool | None = None  # Whether outsiders import its Python modules. Unset, the package's metadata tells.
    max_risk: RiskLevel | None = None  # The check fails on a deletion whose risk is above this.

    @field_validator("disable")
    @classmethod
    def _known_rules(cls, rules: tuple[str, ...]) -> tuple[str, ...]:
        if unknown := [rule for rule in rules if rule not in RULE_CATEGORIES and "/" not in rule]:
            raise ValueError(f"there is no rule {unknown[0]!r}; the rules are {', '.join(RULE_CATEGORIES)}")
        return rules


class Policy(BaseModel):
    layers: tuple[Patterns, ...] = ()  # From the top down. A layer may need itself and those below.
    forbidden: tuple[Forbidden, ...] = ()
    findings: FindingsTable = FindingsTable()


def policy_of(config: ScanConfig, defaults: Thresholds) -> Policy:
    table: Any = {} if config.findings is None else config.findings
    if isinstance(table, dict):
        table = {name: getattr(defaults, name) for name in Thresholds.model_fields} | table
    given = {"layers": config.layers, "forbidden": config.forbidden, "findings": table}
    try:
        return Policy.model_validate({key: value for key, value in given.items() if value is not None})
    except ValidationError as error:
        cause = "; ".join(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}" for fault in error.errors())
        raise ExciseError(Code.INVALID_INPUT, f"{CONFIG_FILE} is not valid: {cause}") from None
