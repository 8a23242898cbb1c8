"""From Python mentions to files, in this repository first and then in the workspace's others."""

import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import cache, cached_property
from typing import NamedTuple

from ....graph.model import Confidence, Outcome, Strength
from ...facts import Link, Linker, Mention, Tree
from ..declared import declaration_link
from ..folders import could_load, is_visible, join, modules_by_folder, parent, shared_depth, upwards
from ..ignored import is_git_ignored
from .modules import Modules, Place

# Modules that a build writes, so a checkout lacks them.
_BUILT = re.compile(r"(?:^|/)(?:_[^/]*|version|local_settings|[^/]*_pb2(?:_grpc)?)$")
_SCRIPTS = ("main", "run", "server")
_FILE_NAME = re.compile(r"\.(?:py[ci]?|jsonl?|ya?ml|toml|txt|md|html|xml|csv|js|ts|sql|db|log|ini|cfg|sh|com|org|io)$")


class _Found(NamedTuple):
    modules: Modules
    place: Place
    confidence: Confidence = Confidence.EXACT

    def link(self, member: str = "") -> Link | None:
        path = self.modules.files.get(join(self.place.stem, member) if member else self.place.stem)
        return Link(self.modules.tree.id(path), self.place.rule, confidence=self.confidence) if path else None


class _PythonLinker:
    def __init__(self, tree: Tree, others: Sequence[Tree]) -> None:
        self._own = Modules(tree)
        self._other_trees = [other for other in others if other.name != tree.name]
        self._find = cache(self._search)

    @cached_property
    def _others(self) -> list[Modules]:
        return [Modules(tree) for tree in self._other_trees]

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        return modules_by_folder(self._own.files.values())

    def __call__(self, path: str, mention: Mention) -> Iterable[Link]:
        kind, folder = mention.detail[0], parent(path)
        if kind == "member":
            return _links(self._find(folder, mention.key), mention.detail[1]) or self._missing_member(folder, mention)
        if kind in ("import", "from"):
            return self._imported(path, mention)
        if kind == "package":
            return self._package_of(path)
        if kind in ("conftest", "migration"):
            return self._loaded_by_framework(folder, mention)
        if kind == "declared":
            return self._declared(path, mention)
        if not self._own.files and not self._other_trees:
            return ()
        if kind == "pattern":
            return self._matching(folder, mention.key)
        if kind == "any":
            paths = could_load(path, self._by_folder, mention.detail[1:])
            return [
                Link(self._own.tree.id(each), "python computed", Outcome.DYNAMIC, Confidence.POSSIBLE) for each in paths
            ]
        if kind == "run":
            found = self._find(folder, mention.key)
            return _links(found, "__main__") or _links(found)
        return self._named(folder, mention.key)

    def _search(self, folder: str, name: str) -> list[_Found]:
        """Several answers only for a namespace package, which has a part in each, or for a guess."""
        own, top = self._own, name.partition(".")[0]
        if not top:
            bare = name.lstrip(".")
            stem = join(folder, "../" * (len(name) - len(bare) - 1) + (bare.replace(".", "/") or "."))
            return [_Found(own, Place(stem, "python relative"))]
        found = [_Found(own, place) for place in own.nearby(folder, name)]
        if top not in sys.stdlib_module_names and not any(each.place.stem in own.files for each in found):
            found += [_Found(own, place) for place in own.installed(f"{folder}/", name)]
            found += [_Found(other, place) for other in self._others for place in other.installed(None, name)]
            if not any(each.link() for each in found):
                guesses = self._guesses(folder, name)
                found = found if not guesses or (found and guesses[0].confidence is Confidence.POSSIBLE) else guesses
        real = [each for each in found if each.link()]
        return real[:1] if real and real[0].confidence is Confidence.EXACT else real or found

    def _guesses(self, folder: str, name: str) -> list[_Found]:
        own, importer = self._own, f"{folder}/"
        has_script = any(join(folder, script) in own.files for script in _SCRIPTS)
        sibling = join(folder, name.replace(".", "/"))
        # A script's own folder comes first, and "tools" is only a guess at what "crewai-tools" installs.
        if name.partition(".")[0].lower() in own.third_party and not (
            has_script and "." in name and sibling in own.files
        ):
            return []
        if sibling in own.files:
            # Inside a package that is right only if the file is run as a script.
            runs = "." in name or has_script
            return [_Found(own, Place(sibling, "python sibling"), Confidence.LIKELY if runs else Confidence.POSSIBLE)]
        places = [(own, place) for place in own.anywhere(importer, name)]
        places += [(other, place) for other in self._others for place in other.anywhere(None, name)]
        places = [(modules, place) for modules, place in places if place.stem in modules.files]
        # A lone module may share its name with an installed one; a whole package rarely does.
        sure = len(places) == 1 and ("." in name or places[0][1].stem in places[0][0].packages)
        return [_Found(modules, place, Confidence.LIKELY if sure else Confidence.POSSIBLE) for modules, place in places]

    def _imported(self, path: str, mention: Mention) -> Iterator[Link]:
        found, members = self._find(parent(path), mention.key), mention.detail[1:]
        if members and all(_links(found, member) for member in members):
            return
        links = [link for link in _links(found) if link.target != self._own.tree.id(path)]
        yield from links
        top = mention.key.partition(".")[0]
        sure = [each for each in found if each.confidence is not Confidence.POSSIBLE]
        if sure and not any(each.modules.has(each.place.stem) for each in sure):
            yield from _missing(sure[0], sure[0].place.stem, mention)
        elif top and top not in sys.stdlib_module_names and not _links(sure):
            yield Link(None, "python package", Outcome.EXTERNAL)

    def _missing_member(self, folder: str, mention: Mention) -> Iterable[Link]:
        found, member = self._find(folder, mention.key), mention.detail[1]
        if len(found) != 1 or found[0].confidence is not Confidence.EXACT:
            return ()
        modules, stem = found[0].modules, found[0].place.stem
        if stem in modules.files:
            words = modules.tree.shared.get(modules.files[stem], {}).get("python_words")
            absent = words is not None and member not in words
        else:
            absent = stem in modules.folders and mention.key.startswith(".")
        return _missing(found[0], join(stem, member), mention) if absent and not modules.has(join(stem, member)) else ()

    def _package_of(self, path: str) -> list[Link]:
        """Only one that holds code: without an empty one, the folder still imports as a namespace."""
        tree, folder = self._own.tree, parent(path.removesuffix("/__init__.py"))
        opening = join(folder, "__init__.py")
        if opening == path or opening not in tree.paths or tree.shared.get(opening, {}).get("python_words") == []:
            return []
        return [Link(tree.id(opening), "python package of the file", Outcome.DYNAMIC, Confidence.POSSIBLE)]

    def _loaded_by_framework(self, folder: str, mention: Mention) -> list[Link]:
        tree = self._own.tree
        if mention.detail[0] == "conftest":
            paths = [join(above, "conftest.py") for above in upwards(folder)]
        else:
            ending = f"/{mention.detail[1]}/migrations"
            paths = [f"{each}/{mention.key}.py" for each in sorted(self._own.folders) if f"/{each}".endswith(ending)]
        return [Link(tree.id(path), f"python {mention.detail[0]}") for path in paths if path in tree.paths]

    def _named(self, folder: str, written: str) -> list[Link]:
        """`shop.cart`, `shop.cart.Cart.total` or `shop.cart:main`."""
        name, colon, _ = written.partition(":")
        parts = name.split(".")
        if parts[0] not in self._tops:
            return []
        # `shop.title` is more often a message key, a table or a file than an attribute of the package `shop`.
        shortest = len(parts) if colon or _FILE_NAME.search(name) else min(len(parts), 2)
        for size in range(len(parts), max(shortest, len(parts) - 2) - 1, -1):
            if links := _links(self._importable(folder, ".".join(parts[:size]))):
                return links
        if len(parts) == 2 and parts[1][:1].isupper():
            return [
                link._replace(confidence=Confidence.POSSIBLE) for link in _links(self._importable(folder, parts[0]))
            ]
        return []

    def _importable(self, folder: str, name: str) -> list[_Found]:
        """A string that may not even be a module name does not also earn the guess that its file runs as a script."""
        return [each for each in self._find(folder, name) if each.place.rule != "python sibling"]

    @cached_property
    def _tops(self) -> set[str]:
        """Every word that a module name can start with, so that most dotted strings cost one look-up."""
        everywhere = [self._own, *self._others]
        prefixes = (
            prefix for each in everywhere for project in each.projects.values() for prefix in project["prefixes"]
        )
        stems = (stem.rpartition("/")[2] for each in everywhere for stem in (*each.files, *each.folders))
        return {*stems, *(prefix.partition(".")[0] for prefix in prefixes)}

    def _matching(self, folder: str, pattern: str) -> Iterator[Link]:
        fixed = pattern[: pattern.index("*")]
        package = fixed[: fixed.rfind(".") + 1]
        rest = ".+".join(map(re.escape, pattern[len(package) :].replace(".", "/").split("*")))
        if package:
            found = self._find(folder, package.rstrip(".") or package)
            searches = [(each.modules, re.escape(f"{each.place.stem}/".lstrip("/")) + rest) for each in found]
        else:
            searches = [(self._own, f"(?:.*/)?{rest.replace('.+', '.*', 1)}")]
        for modules, expression in searches:
            for stem in sorted(filter(re.compile(expression).fullmatch, modules.files)):
                yield Link(
                    modules.tree.id(modules.files[stem]), "python computed", Outcome.DYNAMIC, Confidence.POSSIBLE
                )

    def _declared(self, path: str, mention: Mention) -> list[Link]:
        _, section, named, local = mention.detail
        for modules in (self._own, *self._others):
            importer = path if modules is self._own else None
            folders = [
                f
                for f, project in modules.projects.items()
                if project["name"] == mention.key and is_visible(f, importer)
            ]
            if folders:
                nearest = max(folders, key=lambda folder: shared_depth(folder, path))
                return [Link(modules.tree.id(join(nearest, "pyproject.toml")), "python project")]
        return [Link(None, "uv workspace", Outcome.BROKEN) if local else declaration_link(section, bool(named))]


def _links(found: list[_Found], member: str = "") -> list[Link]:
    links = [link for each in found if (link := each.link(member))]
    return (
        links
        if len(links) < 2
        else [link._replace(outcome=Outcome.AMBIGUOUS, confidence=Confidence.POSSIBLE) for link in links]
    )


def _missing(found: _Found, stem: str, mention: Mention) -> list[Link]:
    # `six.moves` and the like: a plain module can make up its own submodules.
    for above in list(upwards(stem))[1:-1]:
        if above in found.modules.files and above not in found.modules.packages and above not in found.modules.folders:
            return [
                Link(found.modules.tree.id(found.modules.files[above]), found.place.rule, confidence=Confidence.LIKELY)
            ]
    expected = mention.severity is Strength.IMPORTANT or _BUILT.search(stem) or stem.startswith("..")
    expected = expected or is_git_ignored(found.modules.tree, stem, f"{stem}.py")
    return [Link(None, found.place.rule, Outcome.INSTALL_TIME if expected else Outcome.BROKEN)]


def python_linker(tree: Tree, others: Sequence[Tree]) -> Linker:
    return _PythonLinker(tree, others)
