"""The last resort for a path: a file whose own path ends that way, if it is within the referrer's reach."""

import re
from collections.abc import Sequence

from ....graph.model import Confidence, FileRole, NodeKind, Outcome
from ...readers.shared import last_part
from ...syntax.path_words import HAS_EXTENSION
from ..catalog import UNITS, Entry, shared_depth
from .found import Found
from .index import PathIndex

_MOST_TIES = 8


class SuffixSearch:
    """The view from one file."""

    def __init__(self, index: PathIndex, path: str) -> None:
        self.index = index
        self.catalog = index.catalog
        self.path = path
        self.folder = path.rpartition("/")[0]
        self.unit = self.catalog.around(path, UNITS)
        self.scope = self.catalog.scope_of(path)
        own = self.catalog.own.get(path)
        is_prompt = self.unit or (own and own.component.searched) or (self.scope and self.scope.folder)
        # It runs in other people's projects, so a path in it may be theirs.
        self.is_shipped = bool(is_prompt) and not path.startswith(".")

    def _names_its_unit(self, path: str, parts: Sequence[str]) -> bool:
        unit = self.catalog.around(path, UNITS)
        return unit is None or unit is self.unit or last_part(unit.folder or "") in parts or not unit.folder

    def _by_suffix(self, written: str, nearby: str) -> Found | None:
        parts = written.split("/")
        paths = [path for path in self.index.ending_in(written) if self._may_mean(path, parts, nearby)]
        paths = nearest(paths, self.path, self.index) if len(paths) > 1 else paths
        if len(paths) > 1 and (named := [path for path in paths if self._owner_is_named(path, nearby)]):
            paths = named
        if len(paths) == 1:
            return Found(paths, "suffix", Confidence.LIKELY)
        is_worth_listing = len(parts) > 1 or all(path in self.catalog.own for path in paths)
        if paths and is_worth_listing and len(paths) <= _MOST_TIES:
            return Found(paths, "suffix", Confidence.POSSIBLE, Outcome.AMBIGUOUS)
        return None

    def _owner_is_named(self, path: str, nearby: str) -> bool:
        owners = self.catalog.owners_of(path.rpartition("/")[0])
        return any(
            owner.folder and re.search(rf"(?<![\w-]){re.escape(owner.component.name)}(?![\w-])", nearby)
            for owner in owners
        )

    def _may_mean(self, path: str, parts: Sequence[str], nearby: str) -> bool:
        catalog, role = self.catalog, self.catalog.roles.get(path)
        if role is None:
            is_within_reach = not self.is_shipped or catalog.scope_of(f"{path}/") is self.scope
            return path in catalog.folder_owners and (len(parts) > 1 or ("-" in parts[0] and is_within_reach))
        if role in (FileRole.TEST, FileRole.GENERATED) and not shared_depth(path, self.path):
            return False
        if role in (FileRole.DOCS, FileRole.HISTORY) and self.is_shipped and len(parts) == 1:
            return bool(self.unit) and catalog.around(path, UNITS) is self.unit
        unit, scope, entry = catalog.around(path, UNITS), catalog.scope_of(path), catalog.own.get(path)
        is_distinctive = bool(re.search(r"[^\W_][-_][^\W_]", parts[-1])) and bool(HAS_EXTENSION.search(parts[-1]))
        if unit is not None and unit is self.unit:
            return True
        if not self._names_its_unit(path, parts):
            is_named = bool(unit and re.search(rf"(?<![\w-]){re.escape(unit.component.name)}(?![\w-])", nearby))
            return is_named or (is_distinctive and not self.is_shipped and len(parts) > 1)
        if self.scope and scope and scope is not self.scope and not is_core(scope) and scope.folder:
            return len(parts) > 2 or (unit is not None and len(parts) > 1) or self._owner_is_named(path, nearby)
        is_component = entry is not None and entry.component.searched and entry.component.kind is not NodeKind.CAPSULE
        if len(parts) == 1 and self.is_shipped and self.scope and scope is not self.scope and not is_component:
            return scope is not None and is_core(scope) and is_distinctive
        if len(parts) == 1 and entry and not path.endswith(parts[0]) and entry.component.kind is NodeKind.AGENT:
            return is_distinctive
        return len(parts) > 1 or is_distinctive or is_component or shared_depth(path, self.path) > 1


def is_core(scope: Entry) -> bool:
    """Whether the other packs or modules fall back on it."""
    return scope.component.subkind in ("pack", "module") and scope.component.name.rpartition("-")[2] == "core"


def nearest(paths: Sequence[str], origin: str, index: PathIndex) -> list[str]:
    """Those in the same plugin or pack, else in the shared core; and among them the closest."""
    catalog, home = index.catalog, index.catalog.scope_of(origin)

    def closeness(path: str) -> tuple[bool, bool, bool, int]:
        scope = catalog.scope_of(path)
        is_shared = (scope is None and home is not None) or (scope is not None and is_core(scope))
        is_real = catalog.roles.get(path) is not FileRole.GENERATED and path not in index.links
        return scope is home and home is not None, is_real, is_shared, shared_depth(path, origin)

    best = max(map(closeness, paths))
    return [path for path in paths if closeness(path) == best]
