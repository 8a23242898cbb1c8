"""Languages with no parser here load a file by its stem, so the stem in a sibling's text is a doubt, never a proof."""

import re
from collections.abc import Iterator

from ...graph.model import Confidence, Outcome, Strength
from ..facts import Link, SourceFile, Tree
from ..forms import Form
from ..readers.shared import last_part, stem_of
from ..syntax.usage import Usage
from .hits import Hit
from .spot import Spot

_SUFFIXES = frozenset(
    {".go", ".rs", ".rb", ".java", ".kt", ".scala", ".swift", ".cs", ".php", ".lua", ".dart", ".scss", ".less", ".tf"}
)
# In these, all the files of a folder are one unit, and use each other with no import.
_PACKAGE_LINE = {
    ".go": re.compile(r"^package (\w+)", re.MULTILINE),
    ".tf": re.compile(r"\b((?:var|local|module)\.\w+)"),
}
_MOST_CANDIDATES = 40


class UnparsedSources:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.by_stem: dict[tuple[str, str], list[str]] = {}
        self.by_folder: dict[tuple[str, str], list[str]] = {}
        for path in sorted(tree.paths):
            if (suffix := path[path.rfind(".") :]) in _SUFFIXES:
                self.by_stem.setdefault((suffix, stem_of(last_part(path)).lstrip("_")), []).append(path)
                self.by_folder.setdefault((suffix, path.rpartition("/")[0]), []).append(path)

    def hits(self, source: SourceFile) -> Iterator[Hit]:
        if source.suffix not in _SUFFIXES:
            return
        if source.suffix in _PACKAGE_LINE:
            if found := _PACKAGE_LINE[source.suffix].search(source.text):
                yield from self._doubts(
                    source, found.start(1), found[1], self.by_folder.get((source.suffix, source.folder), [])
                )
            return
        first_uses = {word[0]: word.start() for word in reversed(list(re.finditer(r"\w[\w-]*", source.text)))}
        for word, start in first_uses.items():
            yield from self._doubts(source, start, word, self.by_stem.get((source.suffix, word), []))

    def _doubts(self, source: SourceFile, start: int, token: str, paths: list[str]) -> Iterator[Hit]:
        # Counted on from the file itself, so that in a long list every file is still someone's candidate.
        ordered = sorted(paths, key=lambda path: path <= source.path)
        for path in ordered[:_MOST_CANDIDATES]:
            link = Link(self.tree.id(path), "file-name", Outcome.DYNAMIC, Confidence.POSSIBLE)
            yield Hit(Spot(source, start, token), Usage(Form.COMPUTED, Strength.IMPORTANT), link)
