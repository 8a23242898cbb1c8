"""Decides whether a path-like word is a reference, how it is used, and whether a missing one is an error."""

import re
from collections.abc import Iterator

from ....graph.model import Confidence, DependencyType, FileRole, Outcome, Strength
from ...code.folders import join, upwards
from ...facts import SCRIPTS, Link, Mention, SourceFile
from ...forms import Form
from ...readers.shared import last_part
from ...syntax.path_words import HAS_EXTENSION, PathWord
from ...syntax.usage import Usage, registered
from ..hits import Hit
from ..spot import Spot
from .broken import is_error
from .context import find_in_context, is_link, whole_word
from .found import ELSEWHERE, Found
from .resolver import PLACEHOLDER, PathResolver

_INCLUDE = re.compile(
    r"(?:^|[\s(`>])@$|#file:$|\{\{#(?:runtime-)?import\??:? +$|\[\[[\w-]+:$|\bfile:$|(?:include|literalinclude):: $"
)
_TREE_LINE = re.compile(r"[├└]─|[|`+]-- ")
_SCRIPT_TAG = re.compile(r"""<script\b[^<>]*src=["']$""")
_RUNNABLE = (".sh", ".bash", ".ps1", ".py", ".js", ".mjs", ".cjs", ".ts", ".rb")
_MAIN_FILES = ("Dockerfile", "main.tf", "Chart.yaml", "kustomization.yaml", "Makefile")
_MOST_CANDIDATES = 200


def path_hits(source: SourceFile, role: FileRole, word: PathWord, resolver: PathResolver) -> list[Hit]:
    if word.is_url:
        found = resolver.resolve_url(word.token) if "github" in word.token else ELSEWHERE
        return _url_hits(source, word, found, resolver) if found.paths else []
    spot = Spot(source, *whole_word(source, word, resolver))
    token = spot.token
    if source.is_code and "/" not in token and not (spot.is_in_string or spot.is_comment):
        return []  # An attribute, such as response.json.
    if "*" in token or PLACEHOLDER.search(token.partition("/")[2]):
        found = resolver.resolve(token) if "*" not in token else ELSEWHERE
        if not found.paths:
            return list(_pattern_hits(spot, role, resolver))
    else:
        found = find_in_context(spot, resolver)
    if found.paths:
        is_plain = HAS_EXTENSION.search(token) or token.endswith("/") or token[0] in "./${~" or token.count("/") > 1
        is_prose = not is_plain and not spot.is_quoted and not spot.is_whole_value and not spot.is_shell
        # "skills/commands" in a sentence means one or the other.
        if is_prose and found.rule == "suffix" and "-" not in token:
            return []
    elif found.outcome is Outcome.BROKEN and role not in (FileRole.LIVE, FileRole.DOCS):
        return []
    elif found.outcome is Outcome.EXTERNAL or (
        found.outcome is Outcome.BROKEN and not is_error(spot, role, found, _usage(spot, resolver), resolver)
    ):
        return _namesakes(spot, role, resolver)
    links = links_of(found, resolver) + _also_needed(spot, found, resolver)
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


def _also_needed(spot: Spot, found: Found, resolver: PathResolver) -> list[Link]:
    """A linked folder that the path leads through, and the file that a tool looks for in a folder that it is given."""
    if len(found.paths) != 1 or found.within:
        return []
    index, path, links = resolver.index, found.paths[0], []
    for link, target in index.links.items():
        if target is not None and f"{path}/".startswith(f"{target}/".lstrip("/")) and path != link:
            written = [join(folder, spot.token) for folder in upwards(resolver.folder)]
            if f"/{link}/" in f"/{spot.token}" or any(each.startswith(f"{link}/") for each in written):
                links.append(Link(index.catalog.tree.id(link), "linked-folder", found.outcome, found.confidence))
    if path and index.node_at(path) is None and (spot.is_whole_value or spot.is_quoted) and not spot.source.is_prose:
        mains = (join(path, name) for name in _MAIN_FILES)
        tree = index.catalog.tree
        links += [
            Link(tree.id(main), "folder", Outcome.DYNAMIC, Confidence.POSSIBLE) for main in mains if main in tree.paths
        ]
    return links


def _namesakes(spot: Spot, role: FileRole, resolver: PathResolver) -> list[Hit]:
    """Nothing shows where a script runs from, so a script of that name here may be the one that it calls."""
    is_command = spot.source.suffix in SCRIPTS or (spot.source.suffix in (".yml", ".yaml") and spot.field is not None)
    if role is not FileRole.LIVE or not is_command or not spot.token.endswith(_RUNNABLE) or spot.is_comment:
        return []
    paths = resolver.index.ending_in(last_part(spot.token))
    found = Found(paths, "file-name", Confidence.POSSIBLE, Outcome.AMBIGUOUS)
    return (
        [Hit(spot, _usage(spot, resolver), link) for link in links_of(found, resolver)] if 0 < len(paths) <= 8 else []
    )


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
    if _INCLUDE.search(spot.before) or (spot.before.endswith(("'", '"')) and _SCRIPT_TAG.search(spot.before)):
        return Usage(Form.INCLUDE, Strength.CRITICAL)
    is_ordered = spot.is_loaded and not spot.is_optional
    if is_link(spot):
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
    is_used = (
        spot.is_whole_value
        or spot.is_shell
        or (not is_glob and (spot.is_loaded or (spot.source.is_code and spot.is_in_string)))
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
