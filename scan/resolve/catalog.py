"""What one repository defines, and what contains what. It holds no text, so an ordinary edit leaves it valid."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

from ...graph.model import FileRole, NodeKind
from ..code.folders import upwards
from ..config import Declaration, ScanConfig, path_matcher
from ..disk.listing import HOST_FOLDERS
from ..facts import Component, Tree
from .roles import role_within

if TYPE_CHECKING:
    from ..disk.reading import ReadFile

# Names hold within these.
SCOPES = ("plugin", "module", "pack")
# These keep their files to themselves: a short path never reaches into one from another.
UNITS = ("skill", "workflow", "agent", "action")
# Who gets a folder that several claim. Other subkinds come after "skill".
_CLAIM_RANK = {"plugin": 0, "module": 1, "pack": 2, "skill": 3, "action": 5, "package": 6, "agent": 7, "workflow": 8}


@dataclass(slots=True, eq=False)
class Entry:
    """A component in its place."""

    id: str
    repository: str
    path: str
    component: Component
    folder: str | None = None  # The folder that it owns.
    owners: tuple["Entry", ...] = ()  # Innermost first.
    scope: "Entry | None" = None
    role: FileRole = FileRole.LIVE
    titles: tuple[str, ...] = ()
    sorts: frozenset[str] = frozenset()  # What `Mention.subkinds` is matched against.


class Catalog:
    def __init__(self, name: str, config: ScanConfig, files: Mapping[str, "ReadFile"]) -> None:
        components = {path: file.components for path, file in files.items() if file.components}
        shared = {path: file.shared for path, file in files.items() if file.shared}
        self.name = name
        self.config = config
        self.tree = Tree(name, config, frozenset(files), components, shared)
        self.own: dict[str, Entry] = {}  # By path, the files that are components.
        self.fragments: dict[str, list[Entry]] = {}
        self.folders = frozenset(
            above for folder in {path.rpartition("/")[0] for path in files} for above in upwards(folder)
        )
        self.folder_owners: dict[str, Entry] = {}
        self._owners: dict[str, tuple[Entry, ...]] = {}
        self._declarations = [(path_matcher([each.path]).match, each) for each in config.nodes]
        for path in sorted(components):
            self._add(path, files[path])
        self._share_out_folders()
        self.roles = {path: self._role(path, file.role) for path, file in files.items()}
        for entry in self.entries():
            self._place(entry)

    def entries(self) -> list[Entry]:
        return [*self.own.values(), *(entry for entries in self.fragments.values() for entry in entries)]

    def owners_of(self, folder: str) -> tuple[Entry, ...]:
        """The components that own this folder or one above it, innermost first."""
        pending = []
        while folder not in self._owners:
            pending.append(folder)
            if not folder:
                break
            folder = folder.rpartition("/")[0]
        owners = self._owners.get(folder, ())
        for folder in reversed(pending):
            owner = self.folder_owners.get(folder)
            owners = self._owners[folder] = (owner, *owners) if owner else owners
        return owners

    def around(self, path: str, subkinds: tuple[str, ...]) -> Entry | None:
        """The nearest component of these subkinds whose folder holds the file."""
        owners = self.owners_of(path.rpartition("/")[0])
        return next((owner for owner in owners if owner.component.subkind in subkinds), None)

    def scope_of(self, path: str) -> Entry | None:
        return self.around(path, SCOPES)

    def declared_for(self, path: str) -> list[Declaration]:
        return [declaration for matches, declaration in self._declarations if matches(path)]

    def _add(self, path: str, file: "ReadFile") -> None:
        # Where two readers define the same thing, the earlier one stands.
        for component in reversed({each.fragment: each for each in reversed(file.components)}.values()):
            entry = Entry(self.tree.id(path, component.fragment), self.name, path, component, titles=component.titles)
            if component.fragment:
                self.fragments.setdefault(path, []).append(entry)
            else:
                self.own[path] = entry

    def _share_out_folders(self) -> None:
        claims: dict[str, list[Entry]] = {}
        for entry in self.entries():
            is_hosts = (entry.component.folder or "").rpartition("/")[2] in HOST_FOLDERS
            if is_hosts and entry.component.subkind not in ("pack", "module"):
                continue  # Such a folder holds everything else that the host reads.
            if entry.component.folder in self.folders:
                claims.setdefault(entry.component.folder or "", []).append(entry)
            elif entry.component.fragment and entry.component.folder is not None:
                self.fragments[entry.path].remove(entry)  # A marketplace entry whose folder is gone.
        for folder, entries in claims.items():
            self._share_out(folder, sorted(entries, key=_claim_order))
        for path, entry in list(self.own.items()):
            unit = self.around(path, ("skill",))
            # A skill's workflow.md or commands/ folder is its content, and no host offers it by name.
            if unit and unit.folder and entry.component.subkind in ("workflow", "task", "command") and not entry.folder:
                del self.own[path]

    def _share_out(self, folder: str, entries: list[Entry]) -> None:
        winner = entries[0]
        rivals = Counter((entry.component.subkind, entry.path) for entry in entries if entry.component.fragment)
        entry_files = (e for e in self.own.values() if e.component.subkind == "workflow")
        workflows = (
            sum(e.path.rpartition("/")[0] == folder for e in entry_files)
            if winner.component.subkind == "workflow"
            else 0
        )
        is_shared = workflows > 1 if winner.component.subkind == "workflow" else max(rivals.values(), default=0) > 1
        if not (is_shared and (winner.component.fragment or winner.component.subkind == "workflow")):
            winner.folder = folder
            self.folder_owners[folder] = winner
        for entry in entries[1:]:
            # The same plugin, described again for another host or in a marketplace.
            if entry.component.subkind == winner.component.subkind == "plugin":
                if not entry.component.fragment:
                    twin = Component(NodeKind.FILE, "settings", "plugin.json", entry_point=True, searched=False)
                    entry.component = twin
                elif winner.folder is not None or entry.component.name == winner.component.name:
                    self.fragments[entry.path].remove(entry)

    def _role(self, path: str, role: FileRole) -> FileRole:
        entry = self.own.get(path)
        if role in (FileRole.HISTORY, FileRole.DOCS, FileRole.TOMBSTONE):
            if entry and (entry.component.searched or entry.component.subkind == "instructions"):
                role = FileRole.LIVE
            elif (unit := self.around(path, UNITS)) and unit.folder:
                role = role_within(unit.folder, path, role)
        return next((each.role for each in reversed(self.declared_for(path)) if each.role), role)

    def _place(self, entry: Entry) -> None:
        component = entry.component
        home = entry.path.rpartition("/")[0] if entry.folder is None else entry.folder
        entry.owners = tuple(owner for owner in self.owners_of(home) if owner is not entry)
        entry.scope = next((owner for owner in entry.owners if owner.component.subkind in SCOPES), None)
        entry.role = self.roles[entry.path]
        sorts = {component.kind.value, component.subkind}
        if component.subkind == "skill":
            for sidecar in ("customize.toml", "bmad-skill-manifest.yaml"):
                entry.titles += tuple(self.tree.shared.get(f"{entry.folder}/{sidecar}", {}).get("titles", ()))
            if entry.titles or "-agent-" in component.name:
                sorts.add("agent-skill")
        entry.sorts = frozenset(sorts)


def _claim_order(entry: Entry) -> tuple[int, bool, bool, str]:
    component = entry.component
    return _CLAIM_RANK.get(component.subkind, 4), bool(component.fragment), ".claude" not in entry.path, entry.path


def shared_depth(one: str, other: str) -> int:
    """How many leading folders two paths have in common."""
    depth = 0
    for mine, theirs in zip(one.split("/")[:-1], other.split("/")[:-1], strict=False):
        if mine != theirs:
            break
        depth += 1
    return depth
