"""A bare file name proves nothing alone. Among names that are all files of one folder, it is a missing file."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from ....graph.model import Confidence, FileRole, Outcome
from ...facts import Link
from ...syntax.path_words import PathWord
from ..hits import Hit
from ..spot import Spot
from .broken import INVENTED
from .resolver import ANY_PROJECTS, PathResolver

_FILE_NAME = re.compile(r"\w[\w.-]*(\.\w+)")
_CALL = re.compile(r"""([\w.]*(?:load|read|require|include|render)\w*)\(["']$""", re.IGNORECASE)
_ITEM = re.compile(r"\s*(?:[-*+]|\d+\.) +[`*]{1,3}")
_ONLY_NAMES = re.compile(r"""(?:\s*["'][\w.-]+["'],)*\s*["']""")


def missing_among_peers(
    words: Sequence[PathWord], hits: Sequence[Hit], role: FileRole, resolver: PathResolver
) -> Iterator[Hit]:
    """`words` are those that led nowhere, and `hits` what the file's other paths found."""
    words = [word for word in words if _FILE_NAME.fullmatch(word.token)] if role is FileRole.LIVE else []
    peers: dict[tuple[str, str], list[Hit]] = {}
    for hit in hits if words else ():
        if hit.link.target and hit.link.confidence is not Confidence.POSSIBLE and (series := _series(hit.spot)):
            peers.setdefault(series, []).append(hit)
    strays = [Spot(hits[0].spot.source, word.start, word.token) for word in words] if peers else []
    counts = Counter(map(_series, strays))
    for spot in strays:
        series = _series(spot)
        found = peers.get(series, []) if series else []
        targets = {hit.link.target or "" for hit in found}
        folders = {target.rpartition("/")[0] for target in targets}
        if len(targets) > counts[series] and len(folders) == 1 and "" not in folders and _is_expected(spot, resolver):
            yield Hit(spot, found[0].usage, Link(None, "peers", Outcome.BROKEN, Confidence.LIKELY))


def _series(spot: Spot) -> tuple[str, str] | None:
    """What its peers share with it: the extension, and the function called, the array or the list."""
    name = _FILE_NAME.fullmatch(spot.token)
    if not name or spot.is_comment:
        return None
    if spot.source.is_prose:
        return (name[1], spot.headings) if _ITEM.fullmatch(spot.before) and not spot.fence else None
    if not spot.source.is_code or not spot.is_quoted:
        return None
    if call := _CALL.search(spot.before[-60:]):
        return name[1], call[1]
    opening = spot.source.text.rfind("[", max(0, spot.start - 2000), spot.start)
    is_in_array = opening >= 0 and _ONLY_NAMES.fullmatch(spot.source.text, opening + 1, spot.start)
    return (name[1], str(opening)) if is_in_array else None


def _is_expected(spot: Spot, resolver: PathResolver) -> bool:
    if ANY_PROJECTS.fullmatch(spot.token) or INVENTED.fullmatch(spot.token) or spot.may_be_absent:
        return False
    return not resolver.index.ending_in(spot.token) and not resolver.is_unscanned(spot.token)
