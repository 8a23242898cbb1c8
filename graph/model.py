"""The rows of the graph. They are immutable, their `facts` included: change one with `_replace`."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

# Free-form values that JSON can hold.
Json = Mapping[str, Any]

# The origin of what people write through the API. Repositories and imports are "repository:NAME" and "import:NAME".
API_ORIGIN = "api"
USAGE_ORIGIN = "usage"


class NodeKind(StrEnum):
    AGENT = "AGENT"
    CAPSULE = "CAPSULE"
    FILE = "FILE"
    WORKFLOW = "WORKFLOW"
    RESOURCE = "RESOURCE"


class Stage(StrEnum):
    DRAFT = "DRAFT"
    VALIDATED = "VALIDATED"
    DEPLOYED = "DEPLOYED"


class State(StrEnum):
    ACTIVE = "ACTIVE"
    DEPRECATED = "DEPRECATED"
    SOFT_REMOVED = "SOFT_REMOVED"


class DependencyType(StrEnum):
    DIRECT = "DIRECT"
    TRANSITIVE = "TRANSITIVE"
    DATA = "DATA"
    RUNTIME = "RUNTIME"
    KNOWLEDGE = "KNOWLEDGE"
    CONFIGURATION = "CONFIGURATION"
    CONTAINS = "CONTAINS"  # Never stored: derived from `parent`, and seen only in chains.


class Strength(StrEnum):
    CRITICAL = "CRITICAL"
    IMPORTANT = "IMPORTANT"
    OPTIONAL = "OPTIONAL"
    DEVELOPMENTAL = "DEVELOPMENTAL"


class Effect(StrEnum):
    BREAKS = "BREAKS"
    DEGRADES = "DEGRADES"
    MINOR = "MINOR"
    DEV_ONLY = "DEV_ONLY"


class RiskLevel(StrEnum):
    LOW = "LOW"
    MEDIUM = "MEDIUM"
    HIGH = "HIGH"
    CRITICAL = "CRITICAL"


class Confidence(StrEnum):
    EXACT = "EXACT"
    LIKELY = "LIKELY"
    POSSIBLE = "POSSIBLE"


class FileRole(StrEnum):
    LIVE = "LIVE"
    DOCS = "DOCS"
    HISTORY = "HISTORY"
    TOMBSTONE = "TOMBSTONE"
    GENERATED = "GENERATED"
    TEST = "TEST"


class Outcome(StrEnum):
    """What became of a reference. An ambiguous or computed one is stored once for each candidate, as POSSIBLE."""

    RESOLVED = "RESOLVED"
    AMBIGUOUS = "AMBIGUOUS"
    DYNAMIC = "DYNAMIC"
    EXTERNAL = "EXTERNAL"
    INSTALL_TIME = "INSTALL_TIME"
    BROKEN = "BROKEN"


# 0 is the strongest. An effect has the rank of the strength that causes it.
STRENGTH_RANK = {strength: rank for rank, strength in enumerate(Strength)}
DEFAULT_WEIGHT = {Strength.CRITICAL: 1.0, Strength.IMPORTANT: 0.6, Strength.OPTIONAL: 0.25, Strength.DEVELOPMENTAL: 0.1}


class Node(NamedTuple):
    id: str
    kind: NodeKind
    name: str
    origin: str = API_ORIGIN  # The source that created it, and the only one that may prune it.
    subkind: str | None = None
    parent: str | None = None
    stage: Stage | None = None
    state: State = State.ACTIVE
    core: bool = False
    owner: str | None = None
    aliases: tuple[str, ...] = ()
    repository: str | None = None
    path: str | None = None
    folder: str | None = None  # The folder that goes with it, as a skill's does; "" is the repository's root.
    lines: tuple[int, ...] = ()  # First and last line, for a thing defined inside its file.
    role: FileRole | None = None
    entry_point: bool = False  # A host finds it by convention, or the repository declares it.
    digest: str | None = None  # SHA-256 of its file at the last scan.
    facts: Json = {}  # See `facts.NodeFacts`.
    pinned: tuple[str, ...] = ()  # Fields that a person set ("stage", "facts.revenue"). No source overwrites them.
    listed_by: tuple[str, ...] = ()  # Other sources that list it too.
    created: str | None = None  # Stamped by the commit that first stores it.

    @property
    def key(self) -> str:
        return self.id


class Dependency(NamedTuple):
    """`source` needs `target`."""

    source: str
    target: str
    type: DependencyType = DependencyType.DIRECT
    origin: str = API_ORIGIN
    strength: Strength = Strength.CRITICAL
    weight: float = 1.0
    bidirectional: bool = False
    facts: Json = {}  # See `facts.DependencyFacts`.
    pinned: tuple[str, ...] = ()
    created: str | None = None

    @property
    def key(self) -> tuple[str, str, str, str]:
        return self[:4]


class Reference(NamedTuple):
    """A place in a file that names a node. It backs the dependency with its source, target, type and origin."""

    id: str
    origin: str
    source: str  # The node whose text holds it.
    target: str | None  # None unless the outcome is RESOLVED, AMBIGUOUS or DYNAMIC.
    repository: str
    path: str
    line: int  # From 1. Only "\n" ends a line.
    column: int  # Characters from the start of the line, from 0; a byte-order mark is not counted.
    token: str  # Exactly what is written there, so it also gives the span.
    text: str  # The line, shortened and with secrets masked. For showing, never for editing.
    severity: Strength
    confidence: Confidence
    type: DependencyType = DependencyType.DIRECT
    role: FileRole = FileRole.LIVE
    form: str = ""  # How it is written, such as "import" or "slash-command".
    rule: str = ""  # The resolving rule that chose the target.
    outcome: Outcome = Outcome.RESOLVED

    @property
    def key(self) -> str:
        return self.id

    @property
    def is_doubt(self) -> bool:
        """A live file may use the target, but nothing proves it: that makes no dependency, yet raises the risk."""
        return self.target is not None and self.confidence is Confidence.POSSIBLE and self.role is FileRole.LIVE


class Record(NamedTuple):
    """A document that changes in the same commit as the graph, such as a removal or a deprecation."""

    collection: str
    name: str
    value: Json

    @property
    def key(self) -> tuple[str, str]:
        return self[:2]


@dataclass(slots=True)
class Rows:
    nodes: list[Node] = field(default_factory=list)
    dependencies: list[Dependency] = field(default_factory=list)
    references: list[Reference] = field(default_factory=list)
    records: list[Record] = field(default_factory=list)

    def tables(self) -> tuple[list[Any], ...]:
        return self.nodes, self.dependencies, self.references, self.records

    def __len__(self) -> int:
        return sum(map(len, self.tables()))

    def __add__(self, other: "Rows") -> "Rows":
        return Rows(*(mine + theirs for mine, theirs in zip(self.tables(), other.tables(), strict=True)))

    def without(self, other: "Rows") -> "Rows":
        """The rows whose keys `other` does not hold."""
        kept = []
        for mine, theirs in zip(self.tables(), other.tables(), strict=True):
            keys = {row.key for row in theirs} if mine else ()
            kept.append([row for row in mine if row.key not in keys] if keys else list(mine))
        return Rows(*kept)


@dataclass(slots=True)
class Change:
    """What one commit does. Only the keys of `drop` matter, and a key that is also in `put` is put."""

    put: Rows = field(default_factory=Rows)
    drop: Rows = field(default_factory=Rows)

    def __bool__(self) -> bool:
        return bool(self.put or self.drop)


class Images(NamedTuple):
    """The rows that a commit touched, as they were and as it left them."""

    before: Rows
    after: Rows

    def undo(self) -> Change:
        return Change(put=self.before, drop=self.after.without(self.before))


class Event(NamedTuple):
    revision: int
    operation_id: str
    at: str  # Every stored time is ISO 8601 in UTC, so times sort as text.
    actor: str
    kind: str  # "scan", "upsert", "hard-removal", ...
    reason: str | None = None
    subjects: tuple[str, ...] = ()  # The nodes that the caller named.
    details: Json = {}
    reversible: bool = True


class UsageTotal(NamedTuple):
    """One day's uses of a node. The first six fields are its key; "" means not reported."""

    node: str
    day: str  # YYYY-MM-DD in UTC.
    feature: str = ""
    caller: str = ""
    user: str = ""
    organisation: str = ""
    uses: int = 1
    last_at: str = ""
