"""Decides whether a path-like word is a reference, how it is used, and whether a missing one is an error."""

import posixpath
import re
from collections.abc import Iterator

from ....graph.model import Confidence, DependencyType, FileRole, Outcome, Strength
from ...code.folders import join
from ...facts import Link, Mention, SourceFile
from ...forms import Form
from ...syntax.path_words import HAS_EXTENSION, PathWord, word_around
from ...syntax.usage import Usage, registered
from ..hits import Hit
from ..spot import REACH, Spot
from .broken import BESIDE_THE_FILE, is_error
from .found import ELSEWHERE, Found
from .resolver import PLACEHOLDER, PathResolver

_LINK = re.compile(r"""\]\(<?$|\b(?:href|src)=["']$|^\s*\[[^]]+\]:\s*<?$""")
_INCLUDE = re.compile(
    r"(?:^|[\s(`>])@$|#file:$|\{\{#(?:runtime-)?import\??:? +$|\[\[[\w-]+:$|\bfile:$|(?:include|literalinclude):: $"
)
_TREE_LINE = re.compile(r"[├└]─|[|`+]-- ")
_EARLIER_PARTS = re.compile(r"""((?:["'][\w.-]+(?:/[\w.-]+)*["']\s*[,/]\s*){1,8})["']$""")
_MOST_CANDIDATES = 200


def path_hits(source: SourceFile, role: FileRole, word: PathWord, resolver: PathResolver) -> list[Hit]:
    if word.is_url:
        found = resolver.resolve_url(word.token) if "github" in word.token else ELSEWHERE
        return _url_hits(source, word, found, resolver) if found.paths else []
    spot = Spot(source, *_whole_word(source, word, resolver))
    token = spot.token
    if source.is_code and "/" not in token and not (spot.is_in_string or spot.is_comment):
        return []  # An attribute, such as response.json.
    if "*" in token or PLACEHOLDER.search(token.partition("/")[2]):
        found = resolver.resolve(token) if "*" not in token else ELSEWHERE
        if not found.paths:
            return list(_pattern_hits(spot, role, resolver))
    else:
        found = _find(spot, resolver)
    if found.paths:
        is_plain = HAS_EXTENSION.search(token) or token.endswith("/") or token[0] in "./${~" or token.count("/") > 1
        is_prose = not is_plain and not spot.is_quoted and not spot.is_whole_value and not spot.is_shell
        # "skills/commands" in a sentence means one or the other.
        if is_prose and found.rule == "suffix" and "-" not in token:
            return []
    elif found.outcome is Outcome.EXTERNAL or (
        found.outcome is Outcome.BROKEN and not is_error(spot, role, found, _usage(spot, resolver), resolver)
    ):
        return []
    links = links_of(found, resolver)
    usage = _usage(spot, resolver)
    if found.paths and role is FileRole.LIVE and usage.form in (Form.PATH, Form.LINK) and spot.is_example:
        usage = Usage(usage.form, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
        links = [link._replace(confidence=Confidence.POSSIBLE) for link in links] if "/" not in token else links
    elif (
        found.rule == "suffix"
        and "/" not in token
        and resolver.is_shipped
        and not resolver.unit
        and usage.form is Form.LISTING
    ):
        links = [link._replace(confidence=Confidence.POSSIBLE) for link in links]  # It may draw the user's project.
    elif found.paths and "/" not in token and found.rule == "suffix" and not source.is_code and spot.is_written:
        return []  # An output that shares its name with a file here.
    return [Hit(spot, usage, link) for link in links]


def mention_links(source: SourceFile, mention: Mention, resolver: PathResolver) -> list[Link]:
    if mention.form is Form.SYMLINK:
        return _symlink_links(source.path, resolver)
    found = resolver.resolve(mention.key or mention.token)
    if found.paths:
        return links_of(found, resolver)
    return [Link(None, found.rule or "folder", Outcome.BROKEN)] if mention.required else []


def links_of(found: Found, resolver: PathResolver) -> list[Link]:
    if not found.paths:
        return [Link(None, found.rule, found.outcome, found.confidence)]
    targets = [(found.within or resolver.index).node_at(path) for path in found.paths]
    return [Link(target, found.rule, found.outcome, found.confidence) for target in targets if target]


def _symlink_links(path: str, resolver: PathResolver) -> list[Link]:
    index, seen = resolver.index, {path}
    end = target = index.links[path]
    while end in index.links and end not in seen:
        seen.add(end)
        end = index.links[end]
    if target is None:
        return [Link(None, "symlink", Outcome.EXTERNAL)]
    found = None if end in seen else index.at("", target)
    if found is None:
        return [Link(None, "symlink", Outcome.BROKEN)]
    return links_of(Found([found], "symlink"), resolver)


def _url_hits(source: SourceFile, word: PathWord, found: Found, resolver: PathResolver) -> list[Hit]:
    path = found.paths[0]
    written = next((each for each in (path, path.replace("/", "%2F")) if each and each in word.token), word.token)
    spot = Spot(source, word.start + word.token.rfind(written), written)
    return [
        Hit(spot, Usage(Form.LINK, Strength.OPTIONAL, DependencyType.KNOWLEDGE), link)
        for link in links_of(found, resolver)
    ]


def _whole_word(source: SourceFile, word: PathWord, resolver: PathResolver) -> tuple[int, str]:
    """Takes in what precedes a space or the like, where a file's path has the same."""
    start, end = word.start, word.start + len(word.token)
    for path in resolver.index.odd_endings.get(word.token, ()):
        parts = path.split("/")
        for tail in ("/".join(parts[skip:]) for skip in range(len(parts))):
            if len(tail) > end - start and source.text.endswith(tail, 0, end):
                start = end - len(tail)
    if start < word.start and source.text[start - 1 : start] == "/":
        folders, _ = word_around(source.text, start - 1)
        start = folders.start if folders else start
    return start, source.text[start:end]


def _find(spot: Spot, resolver: PathResolver) -> Found:
    token, nearby = spot.token, spot.source.text[max(0, spot.start - REACH) : spot.end + REACH]
    is_argument = spot.source.is_code and spot.before[:-1].rstrip().endswith((",", "/"))
    if is_argument and (beside := BESIDE_THE_FILE.search(spot.before)):
        return resolver.resolve("/".join([".", *re.findall(r"[\w./-]+", beside[1]), token]))
    if is_argument and (earlier := _EARLIER_PARTS.search(spot.before)):
        parts = re.findall(r"""["']([^"']+)["']""", earlier[1])
        built = resolver.resolve(posixpath.normpath("/".join([*parts, token.lstrip("/")])), nearby)
        if built.paths:
            return built
    if _is_link(spot) and token[0] not in "/{$":
        # A link has one meaning, and a site leaves the extension out.
        for ending in ("", ".md", ".mdx", "/index.md"):
            if (path := resolver.index.at(resolver.folder, token.replace("%20", " ").rstrip("/") + ending)) is not None:
                return Found([path], "folder")
        if token[0] != ".":
            found = resolver.resolve(token, nearby)
            return found if found.paths else resolver.resolve(f"./{token}")
    return resolver.resolve(token, nearby)


def _is_link(spot: Spot) -> bool:
    return spot.before.endswith(("(", "<", '"', "'", " ")) and _LINK.search(spot.before[-60:]) is not None


def _usage(spot: Spot, resolver: PathResolver) -> Usage:
    source = spot.source
    if source.name == "CODEOWNERS" or source.name.endswith(("ignore", ".gitattributes", "MANIFEST.in")):
        return registered(Form.LISTING)
    if _TREE_LINE.search(spot.before):
        return Usage(Form.LISTING, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
    if spot.is_comment or (source.is_code and not spot.is_in_string):
        return Usage(Form.PATH, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
    if source.is_code:
        is_whole = spot.after[:1] in "\"'`" and spot.before[-1:] in "\"'`}"
        return Usage(Form.CODE_PATH, Strength.CRITICAL if is_whole else Strength.IMPORTANT)
    if usage := spot.structural_usage():
        return usage
    if _INCLUDE.search(spot.before):
        return Usage(Form.INCLUDE, Strength.CRITICAL)
    is_ordered = spot.is_loaded and not spot.is_optional
    if _is_link(spot):
        if resolver.unit or resolver.catalog.own.get(source.path):
            return Usage(Form.LINK, Strength.CRITICAL if is_ordered else Strength.IMPORTANT)
        return Usage(Form.LINK, Strength.OPTIONAL, DependencyType.KNOWLEDGE)
    if spot.is_shell:
        return Usage(Form.SHELL, Strength.CRITICAL)
    is_definition = re.search(r"^\W*[\w-]+\W{0,3}[=:]\W{1,3}$", spot.before) and spot.token[0] in "{$"
    return Usage(Form.PATH, Strength.CRITICAL if is_ordered or is_definition else Strength.IMPORTANT)


def _pattern_hits(spot: Spot, role: FileRole, resolver: PathResolver) -> Iterator[Hit]:
    """A glob matters once it has a single match left. A computed name may be any of its candidates."""
    head, _, rest = spot.token.partition("/")
    pattern = (
        f"{head}/{PLACEHOLDER.sub('*', rest)}" if PLACEHOLDER.fullmatch(head) else PLACEHOLDER.sub("*", spot.token)
    )
    folder, _, _ = pattern.partition("*")[0].rpartition("/")
    is_glob = "*" in spot.token
    if role is not FileRole.LIVE or not folder.strip("./") or spot.is_comment or spot.is_example or spot.is_written:
        return
    is_used = spot.is_whole_value or (
        not is_glob and (spot.is_loaded or spot.is_shell or (spot.source.is_code and spot.is_in_string))
    )
    if not is_used or (not is_glob and re.search(r"[<\[]", spot.token) and not spot.is_loaded):
        return
    found = resolver.resolve(f"{folder}/")
    if len(found.paths) != 1 or found.within:
        return
    paths = resolver.index.matching(found.paths[0], join("", pattern[len(folder) + 1 :]))
    if is_glob and len(paths) == 1:
        usage, found = registered(Form.GLOB), Found(paths, "glob", Confidence.LIKELY)
    elif not is_glob and 0 < len(paths) <= _MOST_CANDIDATES:
        usage, found = (
            Usage(Form.COMPUTED, Strength.IMPORTANT),
            Found(paths, "pattern", Confidence.POSSIBLE, Outcome.DYNAMIC),
        )
    else:
        return
    yield from (Hit(spot, usage, link) for link in links_of(found, resolver))
