"""What a finding is, and the order in which findings are shown."""

import hashlib
from enum import StrEnum
from typing import NamedTuple


class Severity(StrEnum):
    CRITICAL = "CRITICAL"
    HIGH = "HIGH"
    MEDIUM = "MEDIUM"
    LOW = "LOW"


class Category(StrEnum):
    """Among findings of one severity, they come in this order."""

    ARCHITECTURE = "ARCHITECTURE"
    COMPLEXITY = "COMPLEXITY"
    CODE_SMELL = "CODE_SMELL"
    OVER_ENGINEERING = "OVER_ENGINEERING"
    DEAD_CODE = "DEAD_CODE"
    LEGACY = "LEGACY"


SEVERITY_RANK = {severity: rank for rank, severity in enumerate(Severity)}

# Excise's own rules. Those of other tools are called "tool/rule".
RULE_CATEGORIES = {
    "broken-reference": Category.ARCHITECTURE,
    "removed-dependency": Category.ARCHITECTURE,
    "deprecated-dependency": Category.ARCHITECTURE,
    "layer-violation": Category.ARCHITECTURE,
    "forbidden-dependency": Category.ARCHITECTURE,
    "stale-rule": Category.ARCHITECTURE,
    "risky-deletion": Category.ARCHITECTURE,
    "unread-file": Category.ARCHITECTURE,
    "cycle": Category.ARCHITECTURE,
    "orphan": Category.ARCHITECTURE,
    "single-point-of-failure": Category.ARCHITECTURE,
    "name-collision": Category.ARCHITECTURE,
    "low-maintainability": Category.COMPLEXITY,
    "complex-function": Category.COMPLEXITY,
    "long-function": Category.COMPLEXITY,
    "duplicate": Category.CODE_SMELL,
    "near-duplicate": Category.CODE_SMELL,
    "over-engineering": Category.OVER_ENGINEERING,
    "dead": Category.DEAD_CODE,
    "unused-package": Category.DEAD_CODE,
    "possibly-dead": Category.DEAD_CODE,
    "oversized-file": Category.LEGACY,
}


class Location(NamedTuple):
    repository: str
    path: str
    line: int | None = None

    def __str__(self) -> str:
        return f"{self.path}:{self.line}" if self.line else self.path


class Finding(NamedTuple):
    rule: str
    severity: Severity
    message: str
    nodes: tuple[str, ...]  # Ids. The first is the one to change.
    location: Location | None
    evidence: tuple[str, ...]
    fix: str
    subject: str = ""  # What tells it from the rule's other findings at the same place.
    tool_category: Category | None = None  # For the rules of other tools.

    @property
    def category(self) -> Category:
        return self.tool_category or RULE_CATEGORIES[self.rule]

    @property
    def id(self) -> str:
        """It holds neither the line nor the repository's name, so it outlasts edits and other checkouts."""
        place = self.location.path if self.location else next(iter(self.nodes), "")
        key = "\0".join((self.rule, place, self.subject))
        return hashlib.sha256(key.encode("utf-8", "surrogateescape")).hexdigest()[:16]

    def plain(self) -> dict[str, object]:
        """As the API gives it, for reports in JSON."""
        fields = self._asdict() | {"location": self.location and self.location._asdict()}
        del fields["subject"], fields["tool_category"]
        return {"id": self.id, "category": self.category, **fields}
