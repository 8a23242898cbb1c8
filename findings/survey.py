"""What the rules look at: one state of the graph and of its files. Each part is read when a rule first needs it."""

import math
import time
from collections import defaultdict
from collections.abc import Collection, Mapping
from functools import cached_property
from pathlib import Path

from ..graph.model import Images, Json, Node, NodeKind, Outcome, Reference, Rows, State
from ..graph.repositories import Gap
from ..graph.stores.port import NodeFilter
from ..graph.topology.index import Index
from ..graph.workspace import View, Workspace
from ..scan.config import ScanConfig, load_config, path_matcher
from ..scan.text import decode, printable
from .config import Policy, policy_of
from .model import Location
from .options import FindingsOptions

REPORTS = "analyser-report"
_ALL = 2**31 - 1


class Survey:
    """Of rows in hand, as a scan gives them. `StoredSurvey` reads a workspace."""

    def __init__(
        self,
        rows: Rows,
        roots: Mapping[str, Path],
        configs: Mapping[str, ScanConfig],
        gaps: Collection[Gap],
        options: FindingsOptions,
    ) -> None:
        self._rows, self.roots, self.gaps, self.options = rows, roots, gaps, options
        self.policies: dict[str, Policy] = {name: policy_of(config, options) for name, config in configs.items()}
        self.analysed: list[Json] = []  # The reports of other tools.
        self.uses: Mapping[str, int] = {}  # Recent ones, by node.
        self.deadline = math.inf  # On `time.monotonic`. Past it, no further file is measured.
        self.unreached: set[str] = set()  # The files that the deadline left unmeasured.

    @cached_property
    def index(self) -> Index:
        return Index().successor(Images(Rows(), self._rows))

    @cached_property
    def scanned(self) -> Rows:
        """All that the repositories assert."""
        return self._rows

    @cached_property
    def nodes(self) -> dict[str, Node]:
        """The scanned ones."""
        return {node.id: node for node in self.scanned.nodes}

    @cached_property
    def files(self) -> dict[tuple[str, str], Node]:
        """Each file's own node, by repository and path."""
        own = (node for node in self.scanned.nodes if node.id == f"{node.repository}:{node.path}")
        return {(node.repository or "", node.path or ""): node for node in own}

    @cached_property
    def links(self) -> dict[tuple[str, str], list[Reference]]:
        """The references behind scanned dependencies, by source and target, in the order of their lines."""
        links = defaultdict(list)
        for reference in sorted(self.references(Outcome.RESOLVED), key=lambda r: (r.line, r.column)):
            links[reference.source, reference.target].append(reference)
        return dict(links)

    def references(self, outcome: Outcome) -> list[Reference]:
        return [reference for reference in self._rows.references if reference.outcome is outcome]

    def retired(self) -> list[Node]:
        return [node for node in self._rows.nodes if node.state is not State.ACTIVE]

    def of_kind(self, kind: NodeKind) -> list[Node]:
        return [node for node in self._rows.nodes if node.kind is kind]

    def look_up(self, ids: Collection[str]) -> dict[str, Node]:
        return {id_: self.nodes[id_] for id_ in ids if id_ in self.nodes}

    def usage_since(self) -> dict[str, str]:
        """By node, the day of its first recorded use."""
        return {}

    def first_recent_day(self) -> str:
        return ""

    def reports(self) -> list[Json]:
        return self.analysed

    def policy(self, repository: str | None) -> Policy:
        return self.policies.get(repository or "") or policy_of(ScanConfig(), self.options)

    def ignores(self, repository: str, path: str) -> bool:
        return path_matcher(self.policy(repository).findings.ignore).match(path) is not None

    def label(self, id_: str) -> str:
        """The id, without the repository's name if there is only one."""
        return id_.removeprefix(f"{next(iter(self.roots))}:") if len(self.roots) == 1 else id_

    def location(self, id_: str) -> Location | None:
        node = self.nodes.get(id_)
        if node is None or node.repository is None or not (path := node.path or node.folder):
            return None
        return Location(node.repository, path, node.lines[0] if node.lines else None)

    def file_of(self, node: Node) -> Path:
        return self.roots[node.repository or ""] / (node.path or "")

    def text(self, node: Node) -> str:
        return read_text(self.file_of(node))

    @property
    def is_late(self) -> bool:
        return time.monotonic() > self.deadline


def read_text(file: Path) -> str:
    """Empty for a link, which may lead out of the repository, and for what has gone since the scan."""
    try:
        return printable(decode(file.read_bytes()).text) if file.resolve() == file and file.is_file() else ""
    except (OSError, UnicodeDecodeError):
        return ""


class StoredSurvey(Survey):
    def __init__(self, workspace: Workspace, view: View, options: FindingsOptions) -> None:
        roots = {name: repository.root for name, repository in view.repositories.items()}
        super().__init__(Rows(), roots, {name: load_config(root) for name, root in roots.items()}, view.gaps, options)
        self._view, self._first_recent_day = view, workspace.first_recent_day()
        self._store, self._name = workspace.store, workspace.name
        self.uses = workspace.recent_uses(view)

    @cached_property
    def index(self) -> Index:
        return self._view.index

    @cached_property
    def scanned(self) -> Rows:
        return sum((self._store.rows(self._name, r.origin) for r in self._view.repositories.values()), Rows())

    def references(self, outcome: Outcome) -> list[Reference]:
        if "scanned" in self.__dict__:
            return [reference for reference in self.scanned.references if reference.outcome is outcome]
        return self._store.references_with(self._name, outcome)

    def retired(self) -> list[Node]:
        states = (State.DEPRECATED, State.SOFT_REMOVED)
        return [node for state in states for node in self._store.search(self._name, NodeFilter(state=state), "", _ALL)]

    def of_kind(self, kind: NodeKind) -> list[Node]:
        return self._store.search(self._name, NodeFilter(kind=kind), "", _ALL)

    def look_up(self, ids: Collection[str]) -> dict[str, Node]:
        return {node.id: node for node in self._store.nodes(self._name, ids)} if ids else {}

    def usage_since(self) -> dict[str, str]:
        totals = sorted(self._store.usage(self._name), key=lambda total: total.day, reverse=True)
        return {total.node: total.day for total in totals}

    def first_recent_day(self) -> str:
        return self._first_recent_day

    def reports(self) -> list[Json]:
        return [record.value for record in self._store.records(self._name, REPORTS)]
