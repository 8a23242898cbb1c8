"""From JavaScript and TypeScript mentions to files and packages."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property

from ....graph.model import Confidence, Outcome, Strength
from ...config import glob_regex
from ...facts import Link, Linker, Mention, Tree
from ..declared import declaration_link, npm_package
from ..folders import could_load, join, modules_by_folder, parent, upwards
from ..ignored import is_git_ignored
from .modules import Modules

# What a build or an install writes, so a checkout lacks it.
_BUILT = re.compile(
    r"(?:^|/)(?:\.\.|\.(?:next|nuxt|astro|svelte-kit)|dist|build|out|node_modules|_*generated_*|[$+]types)(?:/|$)|\.(?:gen|generated|node|wasm)\b"
)
_LOADABLE = (".js", ".cjs", ".mjs", ".jsx", ".ts", ".cts", ".mts", ".tsx")
_MODULE_SUFFIX = r"(?:/index)?(?:\.(?:[cm]?[jt]sx?|json|vue|svelte))?"


class _JavaScriptLinker:
    def __init__(self, tree: Tree, others: Sequence[Tree]) -> None:
        self._own = Modules(tree)
        self._all = [self._own, *(Modules(other) for other in others if other.name != tree.name)]
        self._imported = cache(self._resolve)

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return modules_by_folder(path for path in self._own.tree.paths if path.endswith(_LOADABLE))

    def __call__(self, path: str, mention: Mention) -> Iterable[Link]:
        kind, folder = mention.detail[0], parent(path)
        if kind == "declared":
            return [self._declared(path, mention)]
        if kind == "run":
            return [link for link in self._imported(folder, mention.key, False) if link.target]
        if kind == "entry":
            return self._entry(folder, mention.key)
        if kind == "any":
            paths = could_load(path, self._by_folder, mention.detail[1:])
            return [
                Link(self._own.tree.id(each), "computed import", Outcome.DYNAMIC, Confidence.POSSIBLE) for each in paths
            ]
        if kind == "pattern":
            links = list(self._matching(self._pattern_places(folder, mention.key)))
            # join(root, "lib/cart.js"): only the folder is unknown, and one file fits.
            if len(links) == 1 and "*" not in mention.key.lstrip("*"):
                return [Link(links[0].target, "computed folder", confidence=Confidence.LIKELY)]
            return links
        links = self._imported(folder, mention.key, not path.endswith(("js", "jsx")))
        if mention.severity is Strength.IMPORTANT:  # The code expects that it may be absent.
            return [
                link._replace(outcome=Outcome.INSTALL_TIME) if link.outcome is Outcome.BROKEN else link
                for link in links
            ]
        return links

    def _pattern_places(self, folder: str, pattern: str) -> list[str]:
        if pattern.startswith("."):
            return [join(folder, pattern)]
        if pattern.startswith(("*", "/")):
            return [f"**/{pattern.lstrip('*/')}"]
        return [*self._own.aliased(folder, pattern)[0], pattern]

    def _resolve(self, folder: str, specifier: str, typed: bool) -> list[Link]:
        own = self._own
        specifier = specifier.rpartition("!")[2].partition("?")[0]  # Webpack's loaders and Vite's queries.
        if specifier in (".", "..") or specifier.startswith(("./", "../")):
            place = join(folder, specifier)
            is_folder = specifier.endswith(("/", "."))
            file = (is_folder and own.file(join(place, "index"), typed)) or own.file(place, typed)
            return [Link(own.tree.id(file), "relative import")] if file else self._absent(place, "relative import")
        if ":" in specifier or not specifier:
            return []
        places, claimed = own.aliased(folder, specifier)
        if file := next(filter(None, (own.file(place, typed) for place in places)), None):
            return [Link(own.tree.id(file), "tsconfig paths")]
        if links := self._in_package(folder, specifier):
            return links
        if claimed and places:
            return self._absent(places[0], "tsconfig paths")
        if alias := re.match(r"[@~]?/|\$lib/", specifier):
            # Bundlers are configured in code, which is never run, but these aliases nearly always mean the same.
            rest = ("lib/" if alias[0] == "$lib/" else "") + specifier[alias.end() :]
            guesses = (
                own.file(join(above, f"{source}/{rest}"), typed) for above in upwards(folder) for source in ("src", ".")
            )
            file = next(filter(None, guesses), None)
            return [Link(own.tree.id(file), "usual alias", confidence=Confidence.LIKELY)] if file else []
        return [Link(None, "npm package", Outcome.EXTERNAL)]

    def _absent(self, place: str, rule: str) -> list[Link]:
        own = self._own
        package = next((above for above in upwards(parent(place)) if above in own.packages), "")
        if sources := own.entry_files(package, [place[len(package) :].lstrip("/")]):
            return [Link(own.tree.id(sources[0]), "source of a built file", confidence=Confidence.LIKELY)]
        built = _BUILT.search(place) or is_git_ignored(own.tree, place, f"{place}.js", f"{place}.ts")
        return [Link(None, rule, Outcome.INSTALL_TIME if built else Outcome.BROKEN)]

    def _in_package(self, folder: str, specifier: str) -> list[Link]:
        if specifier.startswith("#"):
            package = next((above for above in upwards(folder) if above in self._own.packages), None)
            files = self._own.exported(package, specifier) if package is not None else []
            return [Link(self._own.tree.id(file), "package imports") for file in files]
        name = npm_package(specifier)
        for modules, package in self._packages_called(name, f"{folder}/"):
            files = modules.exported(package, f".{specifier[len(name) :]}") or [join(package, "package.json")]
            return [Link(modules.tree.id(file), "workspace package") for file in files]
        return [Link(id_, "capsule name", confidence=Confidence.LIKELY) for id_ in self._capsules.get(name, ())]

    @cached_property
    def _capsules(self) -> dict[str, list[str]]:
        """By name, those that have a capsule manifest."""
        capsules = defaultdict(list)
        for tree in (modules.tree for modules in self._all):
            for path, components in tree.components.items():
                for component in components:
                    if component.subkind == "capsule":
                        capsules[component.name].append(tree.id(path))
        return capsules

    def _packages_called(self, name: str, importer: str) -> Iterator[tuple[Modules, str]]:
        for modules in self._all:
            if (package := modules.package_called(name, importer if modules is self._own else None)) is not None:
                yield modules, package

    def _declared(self, path: str, mention: Mention) -> Link:
        _, section, named, version = mention.detail
        protocol, _, place = version.partition(":")
        if protocol in ("file", "link") and (package := join(parent(path), place)) in self._own.packages:
            return Link(self._own.tree.id(join(package, "package.json")), "workspace package")
        for modules, package in self._packages_called(mention.key, path) if protocol != "npm" else ():
            return Link(modules.tree.id(join(package, "package.json")), "workspace package")
        if protocol == "workspace" and "@" not in place:
            return Link(None, "workspace package", Outcome.BROKEN)
        return declaration_link(section, bool(named))

    def _entry(self, package: str, entry: str) -> Iterable[Link]:
        own = self._own
        if "*" in entry:
            pattern = entry.replace("*", "**")
            return self._matching([join(package, pattern), *own.source_places(package, pattern)])
        if files := own.entry_files(package, [entry]):
            written = own.file(join(package, entry), typed=False)
            return [
                Link(own.tree.id(file), "package entry") if file == written
                else Link(own.tree.id(file), "source of a built file", confidence=Confidence.LIKELY)
                for file in files
            ]  # fmt: skip
        # `npm init` writes "main": "index.js" whether or not there is one.
        built = _BUILT.search(join(package, entry)) or any(own.source_places(package, entry)) or entry == "index.js"
        built = built or is_git_ignored(own.tree, join(package, entry))
        return [Link(None, "package entry", Outcome.INSTALL_TIME if built else Outcome.BROKEN)]

    def _matching(self, patterns: list[str]) -> Iterator[Link]:
        stems = [re.sub(r"\.(?:[cm]?js|\{.*\})$", "", pattern) for pattern in patterns]
        expression = re.compile("|".join(f"(?:{glob_regex(stem)}){_MODULE_SUFFIX}" for stem in stems) or "(?!)")
        for path in sorted(filter(expression.fullmatch, self._own.tree.paths)):
            yield Link(self._own.tree.id(path), "computed import", Outcome.DYNAMIC, Confidence.POSSIBLE)


def javascript_linker(tree: Tree, others: Sequence[Tree]) -> Linker:
    return _JavaScriptLinker(tree, others)
