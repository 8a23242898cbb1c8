"""Finds all that one file refers to: first what readers found, then paths, then names."""

import re
from bisect import bisect_right
from collections.abc import Callable, Sequence

from ...graph.model import Confidence, FileRole
from ..config import CONFIG_FILE
from ..disk.reading import ReadFile
from ..facts import By, Link, Linker, Mention
from ..forms import Form
from ..readers import all_readers
from ..readers.bmad6 import path_variables
from ..syntax.path_words import HAS_EXTENSION, PathWord, word_around
from ..syntax.usage import Usage
from .catalog import UNITS, Catalog
from .hits import Hit
from .names import typed
from .names import uses as name_uses
from .names.index import NameIndex
from .paths import uses as path_uses
from .paths.index import PathIndex
from .paths.peers import missing_among_peers
from .paths.resolver import PathResolver
from .spot import Spot
from .unparsed import UnparsedSources

_SURENESS = {confidence: rank for rank, confidence in enumerate(Confidence)}


class Linking:
    """The indexes of a whole workspace. They stay valid until a file appears, goes or defines something else."""

    def __init__(self, catalogs: Sequence[Catalog]) -> None:
        self.catalogs = {catalog.name: catalog for catalog in catalogs}
        self.indexes = {catalog.name: PathIndex(catalog) for catalog in catalogs}
        self.names = NameIndex(list(self.indexes.values()))
        self._unparsed = {catalog.name: UnparsedSources(catalog.tree) for catalog in catalogs}
        self._linkers: dict[tuple[str, str], Linker] = {}

    def hits(self, repository: str, file: ReadFile, role: FileRole) -> list[Hit]:
        source, catalog = file.source, self.catalogs[repository]
        if source.path == CONFIG_FILE or not (source.text or file.mentions):
            return []
        others = [index for name, index in self.indexes.items() if name != repository]
        resolver = PathResolver(self.indexes[repository], others, source.path, _variables(file, catalog))
        hits = [hit for reader, mention in file.mentions for hit in self._mention_hits(file, reader, mention, resolver)]
        taken = _Spans([(hit.spot.start, hit.spot.end) for hit in hits])
        spans = list(taken.spans)
        search = name_uses.NameSearch(source, role, self.names, catalog)
        # A bundle repeats its sources many times over, and is made again rather than edited: once is enough.
        is_new = _first_time() if role is FileRole.GENERATED else lambda _: True
        strays = []
        for word in file.words:
            if not taken.holds(word.start):
                found = []
                if is_new(word.token):
                    found = path_uses.path_hits(source, role, word, resolver) or search.hits_in_stale_path(word)
                hits += found
                strays += [] if found else [word]
                if found or _hides_names(word):
                    spans.append((word.start, word.start + len(word.token)))
        hits += list(missing_among_peers(strays, hits, role, resolver))
        for spot in search.spots(_Spans(spans).holds):
            if is_new(spot.before[-1:] + spot.token + spot.after[:3]):
                hits += self._path_in_code(spot, role, resolver) or search.hits(spot)
        return [*hits, *_variable_uses(hits), *self._unparsed[repository].hits(source)]

    def _mention_hits(self, file: ReadFile, reader: str, mention: Mention, resolver: PathResolver) -> list[Hit]:
        source, catalog = file.source, resolver.catalog
        if mention.by is By.LINKER:
            links = list(self._linker(catalog, reader)(source.path, mention))
        elif mention.by is By.PATH:
            links = path_uses.mention_links(source, mention, resolver)
        else:
            links = typed.mention_links(source, mention, self.names, catalog)
        if not links:
            return []
        spot, usage = Spot(source, mention.start, mention.token), Usage(mention.form, mention.severity, mention.type)
        if mention.by is By.NAME and spot.is_comment:
            usage = spot.structural_usage() or usage
        return [Hit(spot, usage, _at_most(link, mention), mention) for link in links]

    def _linker(self, catalog: Catalog, reader: str) -> Linker:
        if (catalog.name, reader) not in self._linkers:
            link = next(each.link for each in all_readers() if each.name == reader)
            assert link, f"The {reader} reader gave a mention for a linker that it does not have."
            others = [other.tree for other in self.catalogs.values() if other is not catalog]
            self._linkers[catalog.name, reader] = link(catalog.tree, others)
        return self._linkers[catalog.name, reader]

    def _path_in_code(self, spot: Spot, role: FileRole, resolver: PathResolver) -> list[Hit]:
        """In code a path with no extension is noticed only by the name in it: "skills/audit"."""
        if not spot.source.is_code or not re.search(r"[\w}]/$", spot.before[-2:]):
            return []
        word, _ = word_around(spot.source.text, spot.start - 1)
        is_last = word is not None and word.start + len(word.token.rstrip("/")) == spot.end
        return path_uses.path_hits(spot.source, role, word, resolver) if word and is_last else []


class _Spans:
    def __init__(self, spans: list[tuple[int, int]]) -> None:
        self.spans = sorted(spans)

    def holds(self, offset: int) -> bool:
        at = bisect_right(self.spans, (offset, 1 << 62))
        return at > 0 and offset < self.spans[at - 1][1]


def _variable_uses(hits: list[Hit]) -> list[Hit]:
    """Dropping a frontmatter key that holds a path leaves its `{key}` in the text with no value."""
    uses = []
    for hit in hits:
        field = hit.spot.field if hit.usage.form is Form.FIELD and hit.link.target else None
        if field and len(field.keys) == 1 and "/" in field.value and hit.spot.source.is_prose:
            source, link = hit.spot.source, hit.link._replace(confidence=Confidence.POSSIBLE)
            for use in re.finditer(rf"\{{{re.escape(field.key)}\}}", source.text):
                uses.append(Hit(Spot(source, use.start(), use[0]), hit.usage._replace(form=Form.VARIABLE), link))
    return uses


def _first_time() -> Callable[[str], bool]:
    seen: set[str] = set()
    return lambda text: not (text in seen or seen.add(text))


def _hides_names(word: PathWord) -> bool:
    """A path that leads nowhere is still a path, but "pilot/clerk" is two names."""
    token = word.token
    return word.is_url or token[0] in "./~${<" or token.endswith("/") or HAS_EXTENSION.search(token) is not None


def _variables(file: ReadFile, catalog: Catalog) -> dict[str, str]:
    source = file.source
    if source.is_code or not any("{" in word.token for word in file.words):
        return {}
    unit = catalog.around(source.path, UNITS)
    inherited = catalog.tree.shared.get(unit.path, {}).get("variables", {}) if unit else {}
    return inherited | path_variables(source)


def _at_most(link: Link, mention: Mention) -> Link:
    return (
        link._replace(confidence=mention.confidence)
        if _SURENESS[mention.confidence] > _SURENESS[link.confidence]
        else link
    )
