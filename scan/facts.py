"""The common shape of a reader. Readers say what one file defines and mentions; `scan.resolve` decides the rest.

A reader sees one file and nothing else, so its facts can be reused for as long as that file's bytes stay the same.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from functools import cached_property
from types import MappingProxyType
from typing import Any, NamedTuple

from ..graph.model import Confidence, DependencyType, Json, NodeKind, Outcome, Stage, Strength
from .config import ScanConfig
from .forms import Form
from .syntax.layout import DATA, MARKDOWN, Layout

SCRIPTS = frozenset({"", ".sh", ".bash", ".zsh", ".ps1", ".bat", ".cmd", ".mk"})
_PROSE = MARKDOWN | {".txt", ".rst", ".adoc", ".xml", ".html", ".htm", ".svg", ".mmd", ".dot", ".tmpl", ".prompty"}


class SourceFile:
    """A text file as a reader sees it."""

    def __init__(self, path: str, text: str, config: ScanConfig) -> None:
        self.path = path  # Relative to the repository, with forward slashes.
        self.text = text
        self.config = config
        self.folder, _, self.name = path.rpartition("/")  # The root's folder is "".
        self.suffix = self.name[self.name.rfind(".") :].lower() if "." in self.name[1:] else ""
        self.is_prose = self.suffix in _PROSE
        self.is_code = not (self.is_prose or self.suffix in DATA or self.suffix in SCRIPTS)

    @cached_property
    def layout(self) -> Layout:
        return Layout(self.text, self.suffix)

    @cached_property
    def data(self) -> bytes:
        """The text as UTF-8, for tree-sitter."""
        return self.text.encode("utf-8", "surrogateescape")

    def char_offset(self, byte_offset: int) -> int:
        """The offset in `text` of an offset in `data`."""
        if len(self.data) == len(self.text):
            return byte_offset
        return len(self.data[:byte_offset].decode("utf-8", "surrogateescape"))

    def line_at(self, offset: int) -> int:
        return self.layout.line_at(offset)[0]


class Component(NamedTuple):
    """What a file defines. Without `fragment` it is the file's own node; if several readers say so, the first wins."""

    kind: NodeKind
    subkind: str
    name: str
    aliases: tuple[str, ...] = ()  # Other exact spellings.
    titles: tuple[str, ...] = ()  # Personas and display names, which prove less.
    fragment: str = ""  # For a thing defined inside the file; unique there.
    lines: tuple[int, ...] = ()  # A fragment's first and last line.
    folder: str | None = None  # The folder that goes with it. It becomes the parent of the nodes in there.
    entry_point: bool = False
    searched: bool = True  # Whether to look for its names in all text. If not, only a Mention finds it.
    facts: Json = {}  # `NodeFacts.stored()`.
    owner: str | None = None
    stage: Stage | None = None
    core: bool = False


class By(StrEnum):
    """How a mention is looked up."""

    PATH = "path"  # By the shared path rules.
    NAME = "name"  # Among components' names and aliases: nearest scope first, then other repositories.
    LINKER = "linker"  # By the `link` of the reader that found it.


class Mention(NamedTuple):
    """A place that may refer to something. Unless it is dropped, it hides what the plain search finds in its span."""

    start: int  # Offset of `token` in the text, in characters.
    token: str  # Exactly as written.
    form: Form
    by: By
    key: str = ""  # What to look up, if that is not the token.
    severity: Strength = Strength.CRITICAL  # In a live file. The resolver lowers it in docs and tests.
    type: DependencyType = DependencyType.DIRECT
    confidence: Confidence = Confidence.EXACT  # At most.
    subkinds: tuple[str, ...] = ()  # What a name may denote: subkinds, or kinds such as "CAPSULE". Empty: anything.
    required: bool = False  # If nothing matches a path or name it is BROKEN; otherwise it is dropped.
    fragment: str = ""  # The fragment that holds it. Default: the one whose lines do, else the file.
    detail: tuple[str, ...] = ()  # For the reader's own linker.
    dependency: Json = MappingProxyType({})  # Fields of the dependency that it backs, such as `weight` and `facts`.


@dataclass(slots=True)
class Facts:
    components: list[Component] = field(default_factory=list)
    mentions: list[Mention] = field(default_factory=list)
    # Plain JSON that linkers need from this file, such as tsconfig paths. When it changes, every file is linked again.
    shared: dict[str, Any] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)  # What the file meant to declare and could not. It becomes a gap.


class Link(NamedTuple):
    """Where a mention leads. Only RESOLVED, AMBIGUOUS and DYNAMIC have a target."""

    target: str | None  # A node id, from `Tree.id`.
    rule: str
    outcome: Outcome = Outcome.RESOLVED
    confidence: Confidence = Confidence.EXACT


@dataclass(slots=True)
class Tree:
    """One repository as a linker sees it. It holds no file's text, so an ordinary edit leaves it as it was."""

    name: str
    config: ScanConfig
    paths: frozenset[str]  # Every file, binary ones and links too.
    components: Mapping[str, Sequence[Component]]  # By path, for the files that define any.
    shared: Mapping[str, Mapping[str, Any]]  # By path, for the files that have any.

    def id(self, path: str, fragment: str = "") -> str:
        return f"{self.name}:{path}#{fragment}" if fragment else f"{self.name}:{path}"


# From a file's path and one of its mentions to the targets. Giving none drops the mention.
Linker = Callable[[str, Mention], Iterable[Link]]


class Reader(NamedTuple):
    """One ecosystem. Every reader that wants a file reads it; if one raises, the file is still searched as text."""

    name: str
    wants: Callable[[SourceFile], bool]  # Asked of every text file, so it must be cheap.
    read: Callable[[SourceFile], Facts]
    # Called once for a repository, with the workspace's other repositories, when the first By.LINKER mention needs it.
    link: Callable[[Tree, Sequence[Tree]], Linker] | None = None
