"""Every name that a workspace's components go by, and which component a name means from where."""

import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import Enum, auto
from functools import cached_property
from typing import Any

from ....graph.model import Confidence, FileRole, NodeKind, Outcome
from ...facts import Link
from ..catalog import SCOPES, Catalog, Entry
from ..paths.index import PathIndex
from ..paths.suffixes import is_core, nearest

_MOST_TIES = 12


class Nickname(Enum):
    """A spelling that never proves a reference."""

    PERSONA = auto()  # Declared, and rare in other senses: "Nora", "Flight Planner".
    LOOSE = auto()  # Derived, or an ordinary word: "Code Review", "PM", "Architect".
    LABEL = auto()  # A menu code or a star command.


def aliases_of(entry: Entry) -> tuple[str, ...]:
    """Its other exact names, those that its plugin, module or installer gives it included."""
    component, scope = entry.component, entry.scope
    names = [component.name, *component.aliases]
    if scope and component.searched and component.subkind not in SCOPES:
        prefix, plain = scope.component.name, [name for name in names if " " not in name]
        if scope.component.subkind == "plugin":
            names += [f"{prefix}{mark}{name}" for name in plain for mark in ":-" if not name.startswith(prefix)]
        elif scope.component.subkind == "module":
            middle = ("agent-" if component.kind is NodeKind.AGENT else "") + f"{prefix}-"
            short = middle.removesuffix("core-")
            names += [
                f"bmad-{part}{name}" for name in plain for part in (middle, short) if not name.startswith("bmad-")
            ]
    if "agent-skill" in entry.sorts:
        names.append(component.name.replace("-agent-", "-"))
    return tuple(dict.fromkeys(names))[1:]


class NameIndex:
    def __init__(self, indexes: Sequence[PathIndex]) -> None:
        self.indexes = {index.catalog.name: index for index in indexes}
        self.exact: dict[str, list[Entry]] = {}
        self.nicknames: dict[str, tuple[Nickname, list[Entry]]] = {}
        self.prefixes: set[str] = set()  # What may stand before a colon: plugins, and folders of commands.
        self.families: set[str] = set()  # First words that most names share.
        for index in indexes:
            for entry in index.catalog.entries():
                self._add(entry)
        for index in indexes:
            self._add_nicknames(index.catalog)

    def _add(self, entry: Entry) -> None:
        if entry.component.kind is NodeKind.FILE and not entry.component.searched:
            return
        for name in (entry.component.name, *aliases_of(entry)):
            self.exact.setdefault(name, []).append(entry)
            if ":" in name and entry.component.searched and entry.role is FileRole.LIVE:
                self.prefixes.add(name.partition(":")[0])

    def _add_nicknames(self, catalog: Catalog) -> None:
        callers = [e for e in catalog.entries() if e.component.searched and e.component.kind is not NodeKind.FILE]
        families = Counter(entry.component.name.partition("-")[0] for entry in callers)
        self.families.update(word for word, count in families.items() if count >= max(4, len(callers) / 4))
        for entry in callers:
            for title in entry.titles:
                is_rare = " " in title or (title.lower() not in entry.component.name and title == entry.titles[0])
                self._nickname(title, Nickname.PERSONA if is_rare else Nickname.LOOSE, [entry])
            name = entry.component.name
            family, _, rest = name.partition("-")
            # Where most names start alike ("kit-audit", "kit-ship"), people leave that start out.
            short = rest.removeprefix("agent-") if rest and family in self.families else name
            spellings = {short, short.title(), short.replace("-", " ").title()}
            if len(short) <= 3 and not entry.sorts.isdisjoint(("AGENT", "agent-skill")):
                spellings.add(short.upper())
            for spelling in sorted(spellings - {name}) if entry.component.subkind not in SCOPES else ():
                self._nickname(spelling, Nickname.LOOSE, [entry])
        for path, shared in sorted(catalog.tree.shared.items()):
            for label, names in shared.get("labels", {}).items():
                meant = next(filter(None, (self.choose(self.named(name), catalog, path) for name in names)), [])
                self._nickname(label, Nickname.LABEL, meant if len(meant) == 1 else [])

    def _nickname(self, spelling: str, sort: Nickname, entries: list[Entry]) -> None:
        if entries and len(spelling) > 1 and spelling not in self.exact:
            known = self.nicknames.setdefault(spelling, (sort, []))[1]
            known += [entry for entry in entries if entry not in known]

    @cached_property
    def _automaton(self) -> Any:
        searched = [name for name, entries in self.exact.items() if any(e.component.searched for e in entries)]
        patterns = [*searched, *self.nicknames, *(f"/{prefix}:" for prefix in self.prefixes)]
        if not patterns:
            return None
        from ahocorasick_rs import AhoCorasick, MatchKind

        return AhoCorasick(patterns, matchkind=MatchKind.LeftmostLongest, store_patterns=False)

    def occurrences(self, text: str) -> Iterator[tuple[int, int]]:
        """The spans of all names in one pass, inside longer words too."""
        for _, start, end in self._automaton.find_matches_as_indexes(text) if self._automaton else ():
            yield start, end

    def named(self, token: str) -> list[Entry]:
        """The components that go by this name, which may be qualified: "ops:review:pilot"."""
        if token in self.exact or ":" not in token:
            return self.exact.get(token, [])
        parts = re.split(":+", token)
        for cut in range(1, len(parts)):
            entries = self.exact.get(":".join(parts[cut:]), ())
            if fitting := [entry for entry in entries if _qualifiers(entry).issuperset(p.lower() for p in parts[:cut])]:
                return fitting
        # A build may copy top-level skills and agents into the plugins that list them.
        if len(parts) == 2 and of_sorts(self.exact.get(parts[0], ()), ("plugin",)):
            return [entry for entry in self.exact.get(parts[1], ()) if entry.scope is None and entry.component.searched]
        return []

    def own_versions(self, entry: Entry, scope: Entry | None) -> list[Entry]:
        """A pack's own take on a core component, such as "game-audit" for "audit"."""
        ending = f"-{entry.component.name}"
        return [
            other
            for name in self.exact
            if name.endswith(ending)
            for other in self.exact[name]
            if other.scope is scope and other.sorts == entry.sorts and other.component.name == name
        ]

    def choose(self, entries: Iterable[Entry], catalog: Catalog, path: str, nearby: str = "") -> list[Entry]:
        """The nearest of them, as seen from a file. More than one is a tie."""
        entries = [entry for entry in entries if _is_visible(entry, catalog, path)]
        entries = [entry for entry in entries if entry.repository == catalog.name] or entries
        if len(entries) > 1 and entries[0].repository == catalog.name:
            named = [entry for entry in entries if _scope_is_named(entry, nearby)]
            entries = named if named and not catalog.scope_of(path) else entries
            entries = [entry for entry in entries if entry.component.subkind != "launcher"] or entries
            closest = nearest([entry.path for entry in entries], path, self.indexes[catalog.name])
            entries = [entry for entry in entries if entry.path in closest]
        return entries


def links_to(entries: Sequence[Entry], confidence: Confidence, catalog: Catalog, path: str) -> list[Link]:
    if len(entries) != 1:
        ties = entries if len(entries) <= _MOST_TIES or confidence is not Confidence.POSSIBLE else ()
        return [Link(entry.id, "tie", Outcome.AMBIGUOUS, Confidence.POSSIBLE) for entry in ties]
    return [Link(entries[0].id, rule_for(entries[0], catalog, path), Outcome.RESOLVED, confidence)]


def rule_for(entry: Entry, catalog: Catalog, path: str) -> str:
    home = catalog.scope_of(path)
    if entry.repository != catalog.name:
        return "other-repository"
    if home is None or (not home.folder and entry.scope is not home):
        return "repository"
    if entry.scope is home or entry is home or home in entry.owners:
        return "same-scope"
    return "core" if entry.scope is None or is_core(entry.scope) or not entry.scope.folder else "other-scope"


def of_sorts(entries: Iterable[Entry], sorts: Collection[str]) -> list[Entry]:
    return [entry for entry in entries if not sorts or not entry.sorts.isdisjoint(sorts)]


def _qualifiers(entry: Entry) -> set[str]:
    words = {*entry.path.lower().split("/")[:-1], entry.component.subkind, entry.component.kind.lower()}
    for owner in entry.owners:
        words.add(owner.component.name.lower())
        if owner.component.subkind in ("module", "pack"):
            words.update(("bmad", "agents", "tasks", "workflows"))
    return words


def _scope_is_named(entry: Entry, nearby: str) -> bool:
    name = entry.scope.component.name if entry.scope else ""
    return bool(name) and name in nearby and bool(re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", nearby))


def _is_visible(entry: Entry, catalog: Catalog, path: str) -> bool:
    """A fixture's names hold only inside the test data, and a crew's only inside its project."""
    if entry.role is FileRole.TEST or entry.component.subkind.startswith("crew-"):
        home = entry.scope.folder if entry.scope and entry.scope.role is FileRole.TEST else None
        home = home or re.sub(r"(?:^|/)(?:\.\w+/)?(?:src|config|agents|skills|commands)/.*", "", entry.path)
        return entry.repository == catalog.name and (not home or path == home or path.startswith(f"{home}/"))
    return True
