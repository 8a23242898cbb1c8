"""Which file a path means to Node, TypeScript and the bundlers, in one repository."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from typing import Any

from ...facts import Tree
from ..declared import npm_package
from ..folders import is_visible, join, parent, shared_depth, upwards
from ..syntax import strings_in
from .manifests import ENTRY_FIELDS

_TYPESCRIPT = (".ts", ".tsx", ".mts", ".cts")
_JAVASCRIPT = (".js", ".jsx", ".mjs", ".cjs")
_OTHERS = (".d.ts", ".json", ".vue", ".svelte", ".node")
# TypeScript is imported by the name of the file that it compiles to.
_SOURCES = {
    ".js": (".ts", ".tsx", ".jsx", ".d.ts"),
    ".jsx": (".tsx",),
    ".mjs": (".mts", ".d.mts"),
    ".cjs": (".cts", ".d.cts"),
}
_BUILT = re.compile(r"(?:dist|build|lib|out|esm|cjs|es|dts|types)(?:/(?:esm|cjs|es|dts|types|node|src))*/")


def matched(patterns: Iterable[str], name: str) -> tuple[str, str] | None:
    """The best of the patterns, which hold at most one `*`, and what that stands for."""
    for pattern in sorted(patterns, key=lambda each: ("*" in each, -each.find("*"))):
        before, star, after = pattern.partition("*")
        if pattern == name or (star and name.startswith(before) and name[len(before) :].endswith(after)):
            return pattern, name[len(before) : len(name) - len(after)]
    return None


class Modules:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.packages: dict[str, dict[str, Any]] = {}  # By folder.
        self._by_name: dict[str, list[str]] = defaultdict(list)
        self._configs: dict[str, list[str]] = defaultdict(list)
        for path, shared in sorted(tree.shared.items(), key=lambda item: (len(item[0]), item[0])):
            if "npm_package" in shared:
                self.packages[parent(path)] = shared["npm_package"]
                self._by_name[str(shared["npm_package"].get("name", ""))].append(parent(path))
            elif "tsconfig" in shared:
                self._configs[parent(path)].append(path)
        self.settings = cache(self._settings)

    def file(self, path: str, typed: bool = True) -> str | None:
        """With `typed`, TypeScript wins over JavaScript of the same name."""
        if found := self._plain_file(path, typed):
            return found
        entries = [self.packages.get(path, {}).get(field) for field in ENTRY_FIELDS]
        places = [*(join(path, entry) for entry in entries if isinstance(entry, str)), join(path, "index")]
        return next(filter(None, (self._plain_file(place, typed) for place in places)), None)

    def _plain_file(self, path: str, typed: bool) -> str | None:
        stem, dot, suffix = path.rpartition(".")
        sources = [stem + source for source in _SOURCES.get(dot + suffix, ())]
        written = [*sources[:1], path, *sources] if typed else [path, *sources]
        suffixes = (*_TYPESCRIPT, *_JAVASCRIPT, *_OTHERS) if typed else (*_JAVASCRIPT, *_TYPESCRIPT, *_OTHERS)
        return next((each for each in (*written, *(path + end for end in suffixes)) if each in self.tree.paths), None)

    def source_places(self, package: str, entry: str) -> Iterator[str]:
        """Where the source of a package's built file may lie: dist/esm/cart.js comes from src/cart.ts."""
        relative = re.sub(r"(?:\.d)?\.[cm]?[jt]s$", "", join("", entry))
        for settings in self.settings(package):
            out = settings.get("outDir")
            if out and (built := join(package, relative)).startswith(f"{out}/"):
                yield join(settings.get("rootDir", join(package, "src")), built[len(out) + 1 :])
        if built := _BUILT.match(relative):
            yield from (join(package, f"{folder}/{relative[built.end() :]}") for folder in ("src", "source", "."))

    def entry_files(self, package: str, entries: Iterable[str]) -> list[str]:
        """The files that are named, and the sources of those that are built."""
        found = []
        for entry in entries:
            found.append(self.file(join(package, entry), typed=False))
            found.append(next(filter(None, map(self.file, self.source_places(package, entry))), None))
        return list(dict.fromkeys(filter(None, found)))

    def package_called(self, name: str, importer: str | None) -> str | None:
        """Its folder. `importer` is None for a file of another repository."""
        folders = [folder for folder in self._by_name.get(name, ()) if is_visible(folder, importer)] if name else []
        return max(folders, key=lambda folder: shared_depth(folder, importer or ""), default=None)

    def exported(self, package: str, subpath: str) -> list[str]:
        """`subpath` is ".", "./cart" or "#cart". Each condition may lead to a file of its own, and any may be used."""
        manifest = self.packages[package]
        table = manifest.get("imports" if subpath.startswith("#") else "exports")
        if not (isinstance(table, dict) and any(key.startswith((".", "#")) for key in table)):
            table = {".": table}
        if match := matched(table, subpath):
            targets = [
                target.replace("*", match[1]) for target in strings_in(table[match[0]]) if target.startswith(".")
            ]
            if files := self.entry_files(package, targets):
                return files
        entries = strings_in([manifest.get(field) for field in ENTRY_FIELDS]) if subpath == "." else []
        return self.entry_files(package, entries) or self.entry_files(package, [subpath, f"src/{subpath}"])[:1]

    def aliased(self, folder: str, specifier: str) -> tuple[list[str], bool]:
        """The places that tsconfig gives for a specifier, and whether an alias claims it outright."""
        places, claimed = [], False
        for settings in self.settings(folder):
            if match := matched(settings.get("paths", ()), specifier):
                base = settings.get("baseUrl", settings["pathsBase"])
                places += [join(base, target.replace("*", match[1])) for target in settings["paths"][match[0]]]
                claimed |= match[0].startswith(("@/", "~", "#", "$"))
            if "baseUrl" in settings:
                places.append(join(settings["baseUrl"], specifier))
        return places, claimed

    def _settings(self, folder: str) -> list[dict[str, Any]]:
        """Of every tsconfig at or above the folder, nearest first: a project often splits itself over several."""
        return [self._inherited(path, ()) for above in upwards(folder) for path in self._configs.get(above, ())]

    def _inherited(self, path: str, seen: tuple[str, ...]) -> dict[str, Any]:
        own, folder = self.tree.shared.get(path, {}).get("tsconfig", {}), parent(path)
        settings: dict[str, Any] = {}
        for base in own.get("extends", ())[:5] if path not in seen and len(seen) < 6 else ():
            package = self.package_called(npm_package(base), path)
            place = join(folder, base) if package is None else join(package, "." + base[len(npm_package(base)) :])
            for candidate in (place, f"{place}.json", join(place, "tsconfig.json")):
                settings |= self._inherited(candidate, (*seen, path))
        settings |= {key: join(folder, own[key]) for key in ("baseUrl", "outDir", "rootDir") if key in own}
        return settings | ({"paths": own["paths"], "pathsBase": folder} if "paths" in own else {})
