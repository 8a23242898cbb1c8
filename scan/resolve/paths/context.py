"""What the text around a path adds to it: earlier parts, a working folder, the rules of a link."""

import posixpath
import re

from ....graph.model import Confidence, Outcome
from ...code.folders import join
from ...facts import SCRIPTS, SourceFile
from ...syntax.path_words import HAS_EXTENSION, PathWord, word_around
from ..spot import REACH, Spot
from .broken import BESIDE_THE_FILE, EARLIER_PARTS, PAGES, is_joined_to_own_folder
from .found import Found, broken
from .resolver import PathResolver
from .suffixes import nearest

_LINK = re.compile(r"""\]\(<?$|\b(?:href|src)=["']$|^\s*\[[^]]+\]:\s*<?$""")
_WINDOWS_FOLDERS = re.compile(r"(?<![\w.-])(?:[\w.-]++\\{1,2})+$")
_OWN_FOLDER = re.compile(r"""(?:dirname\b[^/]*[)`]|\$\{(?:0|BASH_SOURCE[^%]*)%/\*\})"?$""")
_WORKING_FOLDER = re.compile(r"""(?:working-directory:|\bcd|\bpushd) +["']?([\w./-]+)""")


def whole_word(source: SourceFile, word: PathWord, resolver: PathResolver) -> tuple[int, str]:
    """Takes in what precedes a space or the like, where a file's path has the same."""
    start, end = word.start, word.start + len(word.token)
    for path in resolver.index.odd_endings.get(word.token, ()):
        parts = path.split("/")
        for tail in ("/".join(parts[skip:]) for skip in range(len(parts))):
            if len(tail) > end - start and source.text.endswith(tail, 0, end):
                start = end - len(tail)
    if start == word.start and source.text.endswith("\\", 0, start):
        folders = _WINDOWS_FOLDERS.search(source.text, max(0, start - REACH), start)
        return (folders.start(), source.text[folders.start() : end]) if folders else (start, word.token)
    if start < word.start and source.text[start - 1 : start] == "/":
        folders, _ = word_around(source.text, start - 1)
        start = folders.start if folders else start
    return start, source.text[start:end]


def find_in_context(spot: Spot, resolver: PathResolver) -> Found:
    found = _find_as_written(spot, resolver)
    if found.paths or spot.source.suffix not in PAGES or not is_link(spot):
        return found
    return _served(spot.token, resolver) or found


def _served(url: str, resolver: PathResolver) -> Found | None:
    """A server may offer any folder under any prefix, so the longest ending that fits decides."""
    parts = url.lstrip("./").split("/")
    for skip in range(len(parts) if HAS_EXTENSION.search(url) and url[0] != "." else 0):
        if paths := resolver.index.ending_in("/".join(parts[skip:])):
            paths = nearest(paths, resolver.path, resolver.index)
            if len(paths) > 1:
                return Found(paths, "served", Confidence.POSSIBLE, Outcome.AMBIGUOUS)
            return Found(paths, "served", Confidence.POSSIBLE if skip else Confidence.LIKELY)
    return None


def _find_as_written(spot: Spot, resolver: PathResolver) -> Found:
    token, nearby = spot.token, spot.source.text[max(0, spot.start - REACH) : spot.end + REACH]
    token = re.sub(r"\\+(?! )", "/", token) if "\\" in token else token
    if token[0] == "/" and _OWN_FOLDER.search(spot.before):
        return resolver.resolve(f".{token}")
    is_argument = spot.source.is_code and spot.before[:-1].rstrip().endswith((",", "/"))
    if is_argument and (beside := BESIDE_THE_FILE.search(spot.before)):
        return resolver.resolve("/".join([".", *re.findall(r"[\w./-]+", beside[1]), token]))
    if is_argument and (earlier := EARLIER_PARTS.search(spot.before)):
        parts = re.findall(r"""["']([^"']+)["']""", earlier[1])
        built = resolver.resolve(posixpath.normpath("/".join([*parts, token.lstrip("/")])), nearby)
        if built.paths:
            return built
        if is_joined_to_own_folder(spot, resolver) and not resolver.is_unscanned("/".join([*parts, token])):
            return broken("joined", Confidence.LIKELY)
    if is_link(spot) and token[0] not in "/{$":
        # A link has one meaning, and a site leaves the extension out.
        for ending in ("", ".md", ".mdx", "/index.md"):
            if (path := resolver.index.at(resolver.folder, token.replace("%20", " ").rstrip("/") + ending)) is not None:
                return Found([path], "folder")
        if token[0] != ".":
            found = resolver.resolve(token, nearby)
            return found if found.paths else resolver.resolve(f"./{token}")
    return _from_working_folder(spot, token, resolver) or resolver.resolve(token, nearby)


def _from_working_folder(spot: Spot, token: str, resolver: PathResolver) -> Found | None:
    """A command may run in any folder that its script or job moves to."""
    is_command = spot.source.suffix in SCRIPTS or (spot.field is not None and spot.field.key in ("run", "script"))
    if not is_command or token[0] in "/$~{":
        return None
    own = spot.field.group.values.get("working-directory") if spot.field else None
    if own and (path := resolver.index.at(own, token)):
        return Found([path], "working-folder")
    plain = resolver.resolve(token)
    if plain.paths and plain.confidence is Confidence.EXACT:
        return plain if plain.rule in ("folder", "ancestor") else None
    folders = _WORKING_FOLDER.findall(spot.source.text, max(0, spot.start - 5000), spot.start)
    for folder in reversed(folders):
        for base in ("", resolver.folder):
            if path := resolver.index.at(join(base, folder), token):
                return Found([path], "working-folder", Confidence.LIKELY)
    return None


def is_link(spot: Spot) -> bool:
    return spot.before.endswith(("(", "<", '"', "'", " ")) and _LINK.search(spot.before[-60:]) is not None
