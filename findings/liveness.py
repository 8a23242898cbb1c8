"""Which nodes are in use, which may be, and which are dead.

Two walks from the entry points decide it. One follows only real uses. The other also follows every reason for doubt,
such as a mention in the docs. A node is dead only if neither reaches it.
"""

import re
from collections.abc import Iterable
from functools import cached_property

import numpy as np

from ..graph.model import DependencyType, FileRole, Node, NodeKind, Outcome, Stage, Strength
from ..graph.topology.index import ALL_TYPES, KIND_CODE, LEVEL, STAGE_CODE, TYPE_BIT
from ..graph.topology.walks import CONTAINS_BIT, Array
from ..scan.forms import Form
from .survey import Survey
from .walks import reachable, sparse_rows

_PYTHON = (".py",)
_SCRIPTS = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts")
_DECLARATIONS = (".d.ts", ".d.mts", ".d.cts")
_RUN_BY_HAND = re.compile(
    r"(?:^|/)(?:\.[^/]+|bin|docs?|scripts?|tools|examples?|samples?|bench\w*|static|public|assets"
    r"|(?:[^/]*[-_])?(?:tests?|e2e|perf)(?:[-_][^/]*)?)/"
)
_TEST_FILE = re.compile(r"(?:^|/)(?:tests?_([^/]+)\.py|([^/]+)_tests?\.py|([^/]+)\.(?:test|spec)\.\w+)$")
_PUBLISHED = re.compile(r"^\s*(?:classifiers\s*=|urls\b|\[(?:project|tool\.poetry)\.urls\])", re.MULTILINE)
_TOP_LEVEL_WORK = re.compile(r"^(?:[\w.]+\(|for |while |with )", re.MULTILINE)
_MENTIONING_ROLES = (FileRole.DOCS, FileRole.HISTORY, FileRole.TOMBSTONE, FileRole.GENERATED)


def is_module(path: str) -> bool:
    return path.endswith(_PYTHON + _SCRIPTS) and not path.endswith(_DECLARATIONS)


def _is_judged(node: Node) -> bool:
    """Whether the scan knows how such a thing is loaded. An image, a setting or a file of Go is presumed in use."""
    if node.role is not FileRole.LIVE or node.lines:
        return False
    if node.kind is not NodeKind.FILE:
        return node.kind in (NodeKind.AGENT, NodeKind.WORKFLOW) or node.subkind == "skill"
    path = node.path or ""
    return is_module(path) or path.endswith(".md") or node.subkind not in (None, "module")


class Liveness:
    """The arrays hold one flag for each position of the index."""

    def __init__(self, survey: Survey) -> None:
        self.survey, self.index = survey, survey.index
        index, nodes = self.index, survey.nodes.values()
        self.is_scanned = self.flags(survey.nodes)
        self.idle = _idle_entry_points(survey)
        listed = (index.nodes.kind > 0) & ~self.is_scanned
        listed_files = listed & (index.nodes.kind == KIND_CODE[NodeKind.FILE])
        # Outside a repository nothing marks entry points, so whatever is not a file may be called from outside.
        judged = listed_files if (listed & ~listed_files).any() else np.zeros_like(listed)
        judged = judged | self.flags(n.id for n in nodes if _is_judged(n) and not n.entry_point) | self.flags(self.idle)
        held = index.nodes.core | (index.nodes.stage == STAGE_CODE[Stage.DEPLOYED]) | self.flags(survey.uses)
        self.judged = judged & ~held
        is_part = self.flags(node.id for node in nodes if node.lines)
        # A part of a judged file, like a file of an idle skill, is no more in use than its owner.
        owned = index.nearest(np.arange(len(held)), self.judged & index.nodes.owns_files) >= 0
        owned |= is_part & self.judged[index.nodes.parent]
        self.roots = (index.nodes.kind > 0) & ((~self.judged & ~owned) | held)
        self.doubts = self._doubts()
        self.own_tests: dict[str, list[str]] = {}
        self._walk()

    def flags(self, ids: Iterable[str]) -> Array:
        flags = np.zeros(len(self.index.nodes.kind), np.bool_)
        flags[self.index.positions(ids)] = True
        return flags

    def _walk(self) -> None:
        index, nodes = self.index, self.survey.nodes.values()
        tails, heads, is_use = self._arcs()
        is_test = self.flags(node.id for node in nodes if node.role is FileRole.TEST)

        def reached(arcs: Array, roots: Array) -> Array:
            rows = index.runnable(sparse_rows)(len(roots), tails[arcs], heads[arcs])
            return index.runnable(reachable)(*rows, roots)

        untested = reached(is_use & ~is_test[tails], self.roots)
        counts = ~self._from_own_tests(tails, heads, is_test[tails] & ~is_test[heads], untested)
        self.doubts |= self._without_entry_points(untested)
        self.in_use = reached(is_use & counts, self.roots)
        self.maybe_in_use = reached(counts, self.roots | self.flags(self.doubts))

    def _arcs(self) -> tuple[Array, Array, Array]:
        """From each node to what it keeps alive, and whether that is a use or only a mention."""
        index, survey = self.index, self.survey
        edges, parents = index.live_edges(ALL_TYPES & ~CONTAINS_BIT), index.nodes.parent
        arcs = np.concatenate([2 * edges, 2 * edges[index.edges.bidirectional[edges]] + 1])
        tails, heads, edges = index.edges.ends[arcs], index.edges.ends[arcs ^ 1], arcs >> 1
        is_prose = index.edges.type_bits[edges] == TYPE_BIT[DependencyType.KNOWLEDGE]
        is_prose &= (index.edges.levels[edges] <= LEVEL[Strength.OPTIONAL]) & self.is_scanned[tails]
        mentions = self.flags(node.id for node in survey.nodes.values() if node.role in _MENTIONING_ROLES)
        children = np.flatnonzero((parents >= 0) & (index.nodes.kind > 0))
        # A model can list its skill's folder, and nothing tells how the parts of an imported capsule are used.
        owned = children[index.nodes.owns_files[parents[children]] | ~self.is_scanned[children]]
        guesses = [
            (index.position(r.source), index.position(r.target))
            for r in survey.scanned.references
            if r.target and (r.is_doubt or r.outcome is Outcome.DYNAMIC or r.form in (Form.IMPORT, Form.GLOB))
        ]
        guessed = np.array([pair for pair in guesses if None not in pair], np.int32).reshape(-1, 2)
        parts = (
            (tails, heads, ~is_prose & ~mentions[tails]),
            (children, parents[children], np.ones(len(children), np.bool_)),
            (parents[owned], owned, ~self.is_scanned[owned]),
            (guessed[:, 0], guessed[:, 1], np.ones(len(guessed), np.bool_)),
        )
        tails, heads, is_use = (np.concatenate(column) for column in zip(*parts, strict=True))
        return tails.astype(np.int32), heads.astype(np.int32), is_use

    def _from_own_tests(self, tails: Array, heads: Array, from_tests: Array, untested: Array) -> Array:
        """The arcs from a test to the code it is about: it is named after that code, or uses no live code at all."""
        ids, own = self.index.ids, np.zeros(len(tails), np.bool_)
        tests_live_code = set(tails[from_tests & untested[heads] & self.judged[heads]].tolist())
        for arc in np.flatnonzero(from_tests & ~untested[heads]).tolist():
            test, code = ids[tails[arc]], ids[heads[arc]]
            if named := _TEST_FILE.search(test.partition(":")[2]):
                is_namesake = code.rpartition("/")[2].rpartition(":")[2].partition(".")[0] in named.groups()
                if is_namesake or tails[arc] not in tests_live_code:
                    own[arc] = True
                    self.own_tests[code] = sorted({*self.own_tests.get(code, ()), test})
        return own

    def _doubts(self) -> dict[str, str]:
        """By node, why it may be in use in a way that no scan can see."""
        survey = self.survey
        loaded = {
            t.rpartition("/")[0] for (_, t), r in survey.links.items() if t.endswith(".md") and _loads(r[0].severity)
        }
        doubts = {}
        for node in survey.nodes.values():
            path = node.path or ""
            if node.entry_point or not _is_judged(node):
                continue
            if survey.gaps:
                doubts[node.id] = f"The scan could not read {next(iter(survey.gaps)).path}, which may use it."
            elif node.kind is not NodeKind.FILE or node.subkind not in (None, "module"):
                continue
            elif _RUN_BY_HAND.search(path):
                doubts[node.id] = "Files in such a folder are run by hand, served, or found by a tool."
            elif path.endswith(".md") and ("/" not in path or node.id.rpartition("/")[0] not in loaded):
                doubts[node.id] = "No file beside it is loaded by name, so the folder may be read whole."
            elif path.endswith(_SCRIPTS) and not node.id.startswith(self._npm_folders):
                doubts[node.id] = "It is in no npm package, so a page or a person may load it."
            elif path.endswith(_PYTHON) and self._is_public(node):
                doubts[node.id] = "It is a public module of a published package, which others may import."
            elif path.endswith(_PYTHON) and self._is_script(node):
                doubts[node.id] = "It is in no package and does work when started, so a person may run it."
        return doubts

    def _without_entry_points(self, untested: Array) -> dict[str, str]:
        """Where no module at all is reached, the entry points are unknown, rather than the whole project dead."""
        groups: dict[tuple[str | None, bool], list[Node]] = {}
        for node in self.survey.nodes.values():
            if node.role is FileRole.LIVE and is_module(node.path or ""):
                groups.setdefault((node.repository, node.id.endswith(_PYTHON)), []).append(node)
        reason = "No entry point leads to any code of its language. Name them under entry_points in excise.toml."
        return {
            node.id: reason
            for nodes in groups.values()
            if not untested[self.index.positions(n.id for n in nodes if not _is_scaffolding(n.path or ""))].any()
            for node in nodes
        }

    def _is_script(self, node: Node) -> bool:
        in_package = re.sub(r"[^:/]+$", "__init__.py", node.id) in self.survey.nodes
        return not in_package and _TOP_LEVEL_WORK.search(self.survey.text(node)) is not None

    def _is_public(self, node: Node) -> bool:
        declared = self.survey.policy(node.repository).findings.library
        is_library = node.id.startswith(self._published_folders) if declared is None else declared
        return is_library and "/_" not in f"/{node.path}"

    @cached_property
    def _npm_folders(self) -> tuple[str, ...]:
        return tuple(id_.removesuffix("package.json") for id_ in self.survey.nodes if id_.endswith("package.json"))

    @cached_property
    def _published_folders(self) -> tuple[str, ...]:
        folders = []
        for node in self.survey.files.values():
            mark = re.search(r"(?<=[:/])(?:setup\.py|PKG-INFO|[^/:]+\.dist-info/METADATA|(pyproject\.toml))$", node.id)
            if mark and (not mark[1] or _PUBLISHED.search(self.survey.text(node))):
                folders.append(node.id[: mark.start()])
        return tuple(folders)

    @property
    def dead(self) -> Array:
        return self.judged & ~self.maybe_in_use

    @property
    def possibly_dead(self) -> Array:
        return self.judged & self.maybe_in_use & ~self.in_use


def _loads(severity: Strength) -> bool:
    return severity in (Strength.CRITICAL, Strength.IMPORTANT)


def _is_scaffolding(path: str) -> bool:
    return (
        re.search(r"(?:^|/)(?:__init__|conftest|setup|noxfile|conf)\.py$|\.config\.\w+$|(?:^|/)\.[^/]+$", path)
        is not None
    )


def _idle_entry_points(survey: Survey) -> set[str]:
    """Silence counts only if others of its sort were reported both before and within the recent days."""
    if not survey.uses:
        return set()
    since, start = survey.usage_since(), survey.first_recent_day()
    rows = survey.look_up(since)

    def sorts(ids: Iterable[str]) -> set[tuple[NodeKind, str | None, str]]:
        return {(rows[id_].kind, rows[id_].subkind, rows[id_].origin) for id_ in ids if id_ in rows}

    watched = sorts(survey.uses) & sorts(id_ for id_, day in since.items() if day < start)
    kinds = {kind for kind, _, _ in watched} - {NodeKind.FILE, NodeKind.RESOURCE}
    return {
        node.id
        for kind in kinds
        for node in survey.of_kind(kind)
        if (node.kind, node.subkind, node.origin) in watched
        and node.id not in survey.uses
        and min(since.get(node.id, start), (node.created or start)[:10]) < start
    }
