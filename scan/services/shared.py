"""What the readers of this package have in common."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple

from ...graph.model import Confidence, Outcome
from ..code.folders import shared_depth
from ..facts import Component, Link, SourceFile, Tree

_COMMENT = re.compile(r"\s*(?:#|//|\*\s|/\*|--\s)|.*\s(?:#|//)\s")


class Defined(NamedTuple):
    tree: Tree
    path: str
    component: Component

    def link(self, rule: str, confidence: Confidence = Confidence.EXACT, outcome: Outcome = Outcome.RESOLVED) -> Link:
        return Link(self.tree.id(self.path, self.component.fragment), rule, outcome, confidence)


def all_defined(tree: Tree, others: Sequence[Tree]) -> Iterator[Defined]:
    for each in (tree, *(other for other in others if other.name != tree.name)):
        for path, components in sorted(each.components.items()):
            yield from (Defined(each, path, component) for component in components)


def by_label(defined: Iterable[Defined], labels: Callable[[Component], Iterable[str]]) -> dict[str, list[Defined]]:
    index = defaultdict(list)
    for each in defined:
        for label in set(labels(each.component)):
            index[label].append(each)
    return dict(index)


def nearest(candidates: Sequence[Defined], tree: Tree, path: str) -> list[Defined]:
    """Those that share the most folders with `path`; another repository is farthest."""
    depths = [shared_depth(each.path, path) if each.tree is tree else -1 for each in candidates]
    deepest = max(depths, default=0)
    return [each for each, depth in zip(candidates, depths, strict=True) if depth == deepest]


def one_or_ambiguous(candidates: Sequence[Defined], rule: str, confidence: Confidence = Confidence.EXACT) -> list[Link]:
    if len(candidates) == 1:
        return [candidates[0].link(rule, confidence)]
    return [each.link(rule, Confidence.POSSIBLE, Outcome.AMBIGUOUS) for each in candidates]


def line_before(file: SourceFile, offset: int) -> str:
    """At most 200 characters, so that a minified file costs no more than another."""
    return file.text[max(0, offset - 200) : offset].rpartition("\n")[2]


def is_commented(file: SourceFile, offset: int) -> bool:
    return not file.is_prose and bool(_COMMENT.match(line_before(file, offset)))


def own_lines(file: SourceFile, start: int, end: int) -> tuple[int, ...]:
    """A span's first and last line, or nothing if it shares one: removing a fragment deletes its lines."""
    end = start + len(file.text[start:end].rstrip(" \t\r\n-"))
    rest = file.text[end : end + 200].partition("\n")[0].strip(", \t\r")
    if line_before(file, start).strip("- \t\"'") or (rest and not rest.startswith(("#", "--"))):
        return ()
    return file.layout.lines_of(start, end)
