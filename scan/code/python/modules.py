"""Which file a module name means in one repository. Nothing is run, so `sys.path` is inferred from the layout."""

import re
import sys
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

from ...facts import Tree
from ..declared import import_names
from ..folders import is_visible, join, parent, upwards

# In the order that they are preferred when several files give one module.
_SUFFIXES = ("/__init__.py", ".py", ".pyw", ".pyx", "/__init__.pyi", ".pyi")
_COMPILED = re.compile(r"(?:\.[\w-]+)?\.(?:so|pyd)$")


class Place(NamedTuple):
    """Where a module would lie, as a path without a suffix."""

    stem: str
    rule: str


class Modules:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.files: dict[str, str] = {}  # By stem.
        sources = [path for path in tree.paths if path.endswith((".py", ".pyw", ".pyx", ".pyi", ".so", ".pyd"))]
        for suffix in _SUFFIXES:
            for path in sources:
                if f"/{path}".endswith(suffix):
                    self.files.setdefault(f"/{path}"[: -len(suffix)][1:], path)
        for path in sorted(filter(_COMPILED.search, sources)):
            self.files.setdefault(_COMPILED.sub("", path), path)
        self.packages = {stem for stem, path in self.files.items() if path.startswith(f"{stem}/") or not stem}
        self.folders = {folder for above in {parent(path) for path in sources} for folder in upwards(above)}
        self.projects = {
            parent(path): shared["python_project"]
            for path, shared in sorted(tree.shared.items())
            if "python_project" in shared
        }
        self.third_party = {
            name for project in self.projects.values() for need in project["needs"] for name in import_names(need)
        }

    def has(self, stem: str) -> bool:
        return stem in self.files or stem in self.folders

    def roots_of(self, folder: str) -> list[str]:
        """The folders that may be on `sys.path` when a file in `folder` runs, nearest first."""
        roots = []
        for above in upwards(folder):
            if above not in self.packages or not above:
                roots += [above, join(above, "src")]
            roots += self.projects.get(above, {}).get("roots", ())
        return [root for root in dict.fromkeys(roots) if root in self.folders]

    def nearby(self, folder: str, name: str) -> Iterator[Place]:
        if name.partition(".")[0] in sys.stdlib_module_names:
            # Only the script's own folder comes before the standard library.
            if not self.packages.intersection(upwards(folder)):
                yield from self._under([folder], name, "python sibling")
            return
        for above in upwards(folder):
            yield from self._mapped(above, name)
        yield from self._under(self.roots_of(folder), name, "python import root")

    def installed(self, importer: str | None, name: str) -> Iterator[Place]:
        """In the packages that this repository declares. `importer` is None for a file of another repository."""
        for folder, project in self.projects.items():
            if project["name"] and is_visible(folder, importer):
                yield from self._mapped(folder, name)
                for place in self._under(project["roots"], name, "python project"):
                    if is_visible(place.stem, importer):
                        yield place

    def anywhere(self, importer: str | None, name: str) -> Iterator[Place]:
        """In folders that only a change to `sys.path` would bring in."""
        roots = [root for root in self._roots_by_top.get(name.partition(".")[0], ()) if is_visible(root, importer)]
        return self._under(roots, name, "python module name")

    @cached_property
    def _roots_by_top(self) -> dict[str, list[str]]:
        roots = defaultdict(list)
        for stem in sorted(self.files):
            root, _, top = stem.rpartition("/")
            if not self.packages.intersection(upwards(root)):
                roots[top].append(root)
        return roots

    def _mapped(self, project: str, name: str) -> Iterator[Place]:
        for prefix, folder in self.projects.get(project, {}).get("prefixes", {}).items():
            if f"{name}.".startswith(f"{prefix}."):
                yield Place(join(folder, "." + name[len(prefix) :].replace(".", "/")), "python package-dir")

    def _under(self, roots: list[str], name: str, rule: str) -> Iterator[Place]:
        """A folder without `__init__.py` may be one part of a namespace, so it claims only the modules that it has."""
        top, relative = name.partition(".")[0], name.replace(".", "/")
        for root in roots:
            if not self.has(top_stem := f"{root}/{top}" if root else top):
                continue
            stem = f"{root}/{relative}" if root else relative
            if self.has(stem) or any(above in self.packages for above in upwards(stem) if len(above) >= len(top_stem)):
                yield Place(stem, rule)
