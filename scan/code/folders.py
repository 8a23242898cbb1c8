"""Paths inside one repository, whose root is the empty string."""

import posixpath
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import takewhile

_SAMPLES = re.compile(r"(?:^|/)(?:_*(?:tests?|fixtures?|mocks)_*|test-?data|examples?|templates?|node_modules)/")
_PLUGIN_FOLDERS = ("plugins", "extensions", "addons", "handlers", "backends", "providers", "adapters", "drivers")


def parent(path: str) -> str:
    return path.rpartition("/")[0]


def join(folder: str, relative: str) -> str:
    """It starts with `..` if it leaves the repository."""
    joined = posixpath.normpath(f"{folder}/{relative}" if folder else relative)
    return "" if joined == "." else joined


def upwards(folder: str) -> Iterator[str]:
    """The folder, then each one above it."""
    while folder:
        yield folder
        folder = parent(folder)
    yield ""


def shared_depth(first: str, second: str) -> int:
    pairs = zip(first.split("/"), second.split("/"), strict=False)
    return sum(1 for _ in takewhile(lambda pair: pair[0] == pair[1], pairs))


def is_visible(folder: str, importer: str | None) -> bool:
    """A sample project, such as a fixture called `react`, must not capture the imports of the code around it."""
    samples = list(_SAMPLES.finditer(f"{folder}/"))
    return not samples or (importer or "").startswith(f"{folder}/"[: samples[-1].end()])


def modules_by_folder(paths: Iterable[str]) -> dict[str, list[str]]:
    """A package is a module of the folder above it."""
    by_folder: dict[str, list[str]] = {}
    for path in paths:
        by_folder.setdefault(parent(re.sub(r"/(?:__init__|index)\.\w+$", "", path)), []).append(path)
    return by_folder


def could_load(loader: str, by_folder: Mapping[str, list[str]], named: Collection[str]) -> list[str]:
    """The modules that a wholly computed name may mean.

    They lie beside the loader, one folder below it, in a folder that it names, or in a usual home of plugins.
    """
    home, names = parent(loader), {*named, *_PLUGIN_FOLDERS}
    folders = (each for each in by_folder if home in (each, parent(each)) or each.rpartition("/")[2] in names)
    return sorted(path for each in folders for path in by_folder[each] if path != loader and is_visible(path, loader))


def folder_words(text: str) -> list[str]:
    """The last word of each string that could be a folder or a package."""
    return sorted(set(re.findall(r"""["'](?:[\w.-]*+/)*+(?:\w++\.)*+([\w-]++)/?["']""", text)))
