"""A repository's files and folders, by every way that their paths get written."""

import re
import unicodedata
from functools import cached_property

from ....graph.model import NodeKind
from ...code.folders import join, upwards
from ...config import glob_regex
from ...readers.shared import last_part, stem_of
from ...syntax.path_words import NOT_IN_PATHS
from ..catalog import SCOPES, UNITS, Catalog

_MAX_LINKS = 16


def _odd_spellings(path: str) -> list[str]:
    """Accents come composed or apart, and a shell or an include escapes a space."""
    if path.isascii() and not NOT_IN_PATHS.search(path):
        return []
    forms = (path, unicodedata.normalize("NFC", path), unicodedata.normalize("NFD", path))
    return [spelling for form in forms for spelling in (form, form.replace(" ", "\\ "))]


class PathIndex:
    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self.links = {path: shared["link"] for path, shared in catalog.tree.shared.items() if "link" in shared}
        self._linked_folders = tuple(f"{path}/" for path, target in self.links.items() if target is not None)
        self.homes = {home.lower() for shared in catalog.tree.shared.values() for home in shared.get("homes", ())}
        self.scopes = {e.component.name: e for e in catalog.folder_owners.values() if e.component.subkind in SCOPES}
        # From a spelling to the file or folder that it means. Later ones win.
        self.stored = {folder: folder for folder in catalog.folders}
        for path in catalog.own:
            self.stored.update(dict.fromkeys(self._other_spellings(path), path))
        self._odd = {spelling: path for path in sorted(catalog.tree.paths) for spelling in _odd_spellings(path)}
        self.stored.update(self._odd)
        self.stored.update((path, path) for path in catalog.tree.paths)
        self._by_last_part: dict[str, list[str]] = {}
        for spelling in sorted(self.stored):
            self._by_last_part.setdefault(last_part(spelling), []).append(spelling)

    def _other_spellings(self, path: str) -> list[str]:
        entry = self.catalog.own[path]
        component = entry.component
        if component.folder is not None and component.kind is not NodeKind.AGENT:
            return []
        folder, _, name = path.rpartition("/")
        bare = join(folder, stem_of(name))
        if component.kind is NodeKind.AGENT:
            # Agents are compiled, or renamed for a host, on the way to where they are installed.
            return [bare, f"{bare}.md", *([f"{folder}.md"] if entry.folder == folder else [])]
        is_resource = component.subkind in ("template", "checklist", "data", "task", "utility")
        if is_resource and not name.endswith(".xml"):
            return [bare, f"{bare}.md", f"{bare}.yaml"]
        return [bare] if component.searched and bare not in self.stored else []

    def at(self, folder: str, rest: str) -> str | None:
        """The file or folder there, through any linked folder on the way."""
        path = join(folder, rest)
        for _ in range(_MAX_LINKS):
            found = self.stored.get(path)
            if found is not None or not path.startswith(self._linked_folders):
                return found if found is not None or not path.endswith(".js") else self.stored.get(f"{path[:-2]}ts")
            link = next((above for above in upwards(path) if self.links.get(above) is not None), None)
            if link is None:
                return None
            path = join(self.links[link], path[len(link) + 1 :])
        return None

    def ending_in(self, rest: str) -> list[str]:
        spellings = self._by_last_part.get(last_part(rest), ())
        if "/" in rest:
            spellings = [spelling for spelling in spellings if spelling == rest or spelling.endswith(f"/{rest}")]
        return list(dict.fromkeys(self.stored[spelling] for spelling in spellings))

    def matching(self, folder: str, pattern: str) -> list[str]:
        """The files and folders below `folder` that fit a glob."""
        prefix, matches = f"{folder}/" if folder else "", re.compile(glob_regex(pattern)).fullmatch
        found = (
            path
            for spelling, path in self.stored.items()
            if spelling.startswith(prefix) and matches(spelling, len(prefix))
        )
        return sorted(set(found))

    def node_at(self, path: str) -> str | None:
        """A folder stands for the component that owns it, or for the skill or workflow that it is part of."""
        if path in self.catalog.tree.paths:
            return self.catalog.tree.id(path)
        unit = self.catalog.around(f"{path}/", UNITS)
        owner = self.catalog.folder_owners.get(path) or (unit if unit and unit.folder else None)
        return owner.id if owner else None

    @cached_property
    def odd_endings(self) -> dict[str, list[str]]:
        """A space or the like ends a word, so a path that holds one is seen only by what follows it."""
        endings: dict[str, list[str]] = {}
        for path in self._odd:
            parts = NOT_IN_PATHS.split(path)
            if len(parts) > 1 and parts[-1]:
                endings.setdefault(parts[-1], []).append(path)
        return endings
