"""Who answers for a node: its declared owner, else that of its nearest parent, else CODEOWNERS."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ..graph.model import Node
from ..graph.workspace import View, Workspace

# The first that exists counts. GitHub looks in the first three, in this order.
_PLACES = (".github/CODEOWNERS", "CODEOWNERS", "docs/CODEOWNERS", ".gitlab/CODEOWNERS")
_MAX_BYTES = 3 * 2**20  # GitHub loads no larger file.
_WORD = re.compile(r"(?:\\.|[^\s\\])+")
_OWNER = re.compile(r"@[\w@./-]+|[^@\s]+@[^@\s]+")
_SECTION = re.compile(r"\s*\^?\[(?P<name>[^\]]+)\](?:\[\d+\])?(?P<owners>(?:\s.*)?)")


class _Rule(NamedTuple):
    literal: str  # Every matching path holds this, which spares most rules their regular expression.
    pattern: str
    owners: tuple[str, ...]


class CodeOwners:
    """GitHub's rules, and GitLab's sections: the last matching line of each section counts."""

    def __init__(self, text: str) -> None:
        self._sections: dict[str, list[_Rule]] = {}
        self._compiled: dict[str, re.Pattern[str]] = {}
        section, defaults = "", ()
        for line in text.splitlines():
            if heading := _SECTION.fullmatch(line):
                section, defaults = heading["name"].lower(), _owners_in(_WORD.findall(heading["owners"])) or ()
                continue
            pattern, *rest = _WORD.findall(line) or ["#"]
            owners = _owners_in(rest)
            # Negation, character ranges and an escaped "#" are errors here, and a line with an error is skipped.
            if owners is None or pattern.startswith(("#", "!", "\\#")) or re.search(r"(?<!\\)\[.*\]", pattern):
                continue
            literal = max(re.split(r"[*?\\/]", pattern), key=len)
            self._sections.setdefault(section, []).append(_Rule(literal, pattern, owners or defaults))

    def of(self, path: str) -> tuple[str, ...]:
        found: list[str] = []
        for rules in self._sections.values():
            found += next((r.owners for r in reversed(rules) if r.literal in path and self._matches(r, path)), ())
        return tuple(dict.fromkeys(found))

    def _matches(self, rule: _Rule, path: str) -> bool:
        if rule.pattern not in self._compiled:
            self._compiled[rule.pattern] = re.compile(_expression(rule.pattern), re.DOTALL)
        return self._compiled[rule.pattern].fullmatch(f"{path}/") is not None


def _owners_in(words: list[str]) -> tuple[str, ...] | None:
    """None if one of them is not an owner."""
    owners = words[: next((at for at, word in enumerate(words) if word.startswith("#")), len(words))]
    return tuple(owners) if all(map(_OWNER.fullmatch, owners)) else None


def _expression(pattern: str) -> str:
    """Matches a path that has "/" after each of its parts. Atomic groups keep many stars from backtracking."""
    parts = [part for part in pattern.split("/") if part]
    if not parts:
        return "(?!)"
    if "/" not in pattern.rstrip("/"):
        parts.insert(0, "**")
    runs = [""]
    for part in parts:
        if part == "**":
            runs.append("")
        else:
            runs[-1] += _part_expression(part)
    # Unlike in an ignore file, "docs/*" does not reach into the folders of docs.
    below = ".+" if pattern.endswith("/") or parts[-1] == "**" else "" if parts[-1] == "*" else ".*"
    runs[-1] += rf"{below}\Z"
    return runs[0] + "".join(f"(?>(?:[^/]+/)*?{run})" for run in runs[1:])


def _part_expression(part: str) -> str:
    runs = [""]
    for piece in re.findall(r"\\?.", part):
        if piece == "*":
            runs.append("")
        else:
            runs[-1] += "[^/]" if piece == "?" else re.escape(piece[-1])
    runs[-1] += "/"
    return runs[0] + "".join(f"(?>[^/]*?{run})" for run in runs[1:])


def read_codeowners(root: Path) -> CodeOwners:
    for place in _PLACES:
        file = root / place
        try:
            if file.is_file() and file.resolve().is_relative_to(root) and file.stat().st_size < _MAX_BYTES:
                return CodeOwners(file.read_text("utf-8-sig", "replace"))
        except OSError:
            break  # The scan reports an unreadable file as a gap.
    return CodeOwners("")


def owners_of(workspace: Workspace, view: View, nodes: Iterable[Node]) -> dict[str, tuple[str, ...]]:
    """By id; empty for a node that nobody owns. Asks the store once, for the parents."""
    nodes, index = list(nodes), view.index
    known = {node.id: node for node in nodes}
    ancestors: set[int] = set()
    climbing = set(index.positions(node.parent for node in nodes if node.parent and not node.owner).tolist())
    while climbing := climbing - ancestors - {-1}:
        ancestors |= climbing
        climbing = set(index.nodes.parent[list(climbing)].tolist())
    known |= workspace.nodes([index.ids[position] for position in ancestors if index.ids[position] not in known])

    declared: dict[str, str | None] = {}

    def declared_owner(node: Node) -> str | None:
        passed = []
        while not node.owner and node.id not in declared and node.parent in known:
            passed.append(node.id)
            declared[node.id] = None
            node = known[node.parent]
        owner = node.owner or declared.get(node.id)
        declared.update(dict.fromkeys(passed, owner))
        return owner

    used = {node.repository for node in nodes}
    files = {name: read_codeowners(repository.root) for name, repository in view.repositories.items() if name in used}

    def owners(node: Node) -> tuple[str, ...]:
        if owner := declared_owner(node):
            return (owner,)
        return files[node.repository].of(node.path) if node.path and node.repository in files else ()

    return {node.id: owners(node) for node in nodes}
