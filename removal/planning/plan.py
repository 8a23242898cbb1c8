"""A plan: everything that a removal would do, worked out before anything is done."""

import hashlib
from functools import cached_property

import orjson

from ...graph.errors import StaleRevisionError
from ...graph.model import Json
from ...graph.workspace import Workspace
from ...scan.sync import scan_workspace
from ..consequences import assess_consequences
from ..disk.diff import diffs_of
from ..disk.journal import file_work
from ..manual import ManualItem, manual_items
from ..options import RemovalOptions
from ..request import Mode, RemovalRequest, require_coherent
from .blockers import blockers_of
from .cascade import cascade_of
from .files import FilePlan, plan_files, stale_totals
from .residue import residue_of
from .sets import exposed_namesakes, safe_order
from .subject import Subject, read_subject

_READ_ATTEMPTS = 5


class Plan:
    def __init__(self, workspace: Workspace, options: RemovalOptions, subject: Subject, files: FilePlan) -> None:
        self.workspace, self.options, self.subject, self.files = workspace, options, subject, files
        self.request, self.view, self.impact = subject.request, subject.view, subject.impact
        self.targets, self.nodes, self.replacement = subject.targets, subject.nodes, subject.replacement
        self.cleanups, self.changes = files.cleanups, files.changes
        self.residue = residue_of(workspace, subject, files)
        self.risk = workspace.risk(self.impact, self.view)
        is_unchanged = self.residue.impact is self.impact
        self.residual_risk = self.risk if is_unchanged else workspace.risk(self.residue.impact, self.view)
        held = blockers_of(workspace, subject, files, self.residue, self.residual_risk)
        self.overruled = [blocker for blocker in held if blocker.forceable and self.request.force]
        self.blockers = [blocker for blocker in held if blocker not in self.overruled]

    @property
    def deletes_nodes(self) -> bool:
        return self.request.mode is Mode.HARD and not self.request.migrate

    @cached_property
    def id(self) -> str:
        """The reason is left out, since it changes nothing that was previewed."""
        graph = [
            self.request._replace(reason=None).stored(),
            sorted([n.id, n.kind, n.name, n.parent, n.stage, n.state, n.core, n.digest] for n in self.nodes.values()),
            [list(dependency[:7]) for dependency in self.subject.dependencies],
            [[cleanup.reference.id, cleanup.action] for cleanup in self.cleanups],
            list(self.impact.counts.values()),
        ]
        files = [
            (change.key, *(entry and (entry.mode, entry.digest) for entry in (change.before, change.after)))
            for change in self.changes
        ]
        return hashlib.sha256(orjson.dumps(graph) + ascii(files).encode()).hexdigest()[:32]

    @cached_property
    def diffs(self) -> dict[str, str]:
        return diffs_of(self.changes)

    @cached_property
    def consequences(self) -> Json:
        return assess_consequences(self.workspace, self.view, self.impact, self.files.references, self.replacement)

    @cached_property
    def manual(self) -> list[ManualItem]:
        if self.request.mode is Mode.SOFT:
            return []
        return manual_items(self.options, self.subject, self.files, self.residue.unreached)

    @cached_property
    def warnings(self) -> list[str]:
        namesakes = [] if self.request.migrate else exposed_namesakes(self.workspace, self.nodes)
        return [*namesakes, *self.files.warnings, *stale_totals(self.workspace, self.subject, self.changes)]

    @cached_property
    def order(self) -> list[list[str]]:
        return safe_order(self.view.index, self.impact.targets, self.subject.dependencies)

    @cached_property
    def cascade(self) -> list[str]:
        """What `cascade` takes along, or would if it were asked for."""
        if self.request.cascade:
            return [id_ for id_ in self.impact.targets if id_ not in self.request.targets]
        return cascade_of(self.workspace, self.view, self.request.targets, self.request.replacement)

    def rejudged(self) -> "Plan":
        """The same file changes against the graph as it is now. For when the roots have been held ever since."""
        if self.workspace.view().head == self.view.head:
            return self
        return Plan(self.workspace, self.options, read_subject(self.workspace, self.request), self.files)


def plan_removal(workspace: Workspace, options: RemovalOptions, request: RemovalRequest, actor: str = "excise") -> Plan:
    """Changes no file. It first brings the scan up to date, in the name of `actor`, so that no referrer is missed."""
    require_coherent(request)
    with file_work(workspace) as roots:
        if roots:
            scan_workspace(workspace, actor)
        for _ in range(_READ_ATTEMPTS):
            try:
                subject = read_subject(workspace, request)
            except StaleRevisionError:
                continue
            return Plan(workspace, options, subject, plan_files(workspace, options, subject))
    raise StaleRevisionError
