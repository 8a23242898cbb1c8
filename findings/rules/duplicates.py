"""Agents, prompts and modules that are the same, or nearly."""

import zlib
from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from ...graph.model import FileRole, Node
from ...graph.topology.risk import listed
from ...graph.topology.walks import Array
from ..liveness import is_module
from ..model import Finding, Severity
from ..survey import Survey

# Shorter files are alike by nature.
_LEAST_WORDS = 30
# Two files are compared if all the least hashes of one band agree. At a similarity of 0.8, 1 pair in 90,000 is missed.
_BANDS, _PER_BAND = 16, 3
_MIXERS = np.random.default_rng(0).integers(2**63, size=(_BANDS * _PER_BAND, 1), dtype=np.uint64) | np.uint64(1)


def duplicates(survey: Survey) -> Iterator[Finding]:
    copies: dict[str, list[Node]] = defaultdict(list)
    for (repository, path), node in sorted(survey.files.items()):
        is_compared = node.subkind not in (None, "launcher", "package") or is_module(path) or path.endswith(".md")
        if node.role is FileRole.LIVE and node.digest and is_compared and not survey.ignores(repository, path):
            copies[node.digest].append(node)
    phrases = {}
    for nodes in copies.values():
        if survey.is_late:
            survey.unreached.update(node.id for node in nodes)
        elif len(words := survey.text(nodes[0]).encode().split()) >= _LEAST_WORDS:
            phrases[nodes[0].id] = _phrases(words)
            if len(nodes) > 1:
                yield _finding(survey, "duplicate", [node.id for node in nodes], ("They have the same bytes.",))
    for first, others in _near_groups(survey, phrases).items():
        evidence = tuple(f"{survey.label(id_)} shares {share:.0%} of their phrases." for id_, share in others[:10])
        yield _finding(survey, "near-duplicate", [first, *(id_ for id_, _ in others)], evidence)


def _phrases(words: list[bytes]) -> Array:
    """A hash for each distinct run of three words."""
    hashes = np.fromiter(map(zlib.crc32, words), np.uint64, len(words))
    return np.unique(hashes[:-2] * _MIXERS[0] + hashes[1:-1] * _MIXERS[1] + hashes[2:] * _MIXERS[2])


def _near_groups(survey: Survey, phrases: dict[str, Array]) -> dict[str, list[tuple[str, float]]]:
    """Each file joins the earlier file that it is most like, so a family of copies makes one finding."""
    buckets: dict[tuple[int, bytes], list[str]] = defaultdict(list)
    groups = defaultdict(list)
    for id_, own in phrases.items():
        least = np.array([(own * mixer).min() for mixer in _MIXERS]) if len(own) > 10_000 else (own * _MIXERS).min(1)
        keys = [(band, part.tobytes()) for band, part in enumerate(least.reshape(_BANDS, _PER_BAND))]
        rivals = {other for key in keys for other in buckets[key]}
        share, nearest = max(((_similarity(own, phrases[other]), other) for other in rivals), default=(0, ""))
        if share >= survey.policy(survey.nodes[id_].repository).findings.min_similarity:
            groups[nearest].append((id_, share))
        else:
            for key in keys:
                buckets[key].append(id_)
    return groups


def _similarity(one: Array, other: Array) -> float:
    shared = len(np.intersect1d(one, other, assume_unique=True))
    return shared / (len(one) + len(other) - shared)


def _finding(survey: Survey, rule: str, ids: list[str], evidence: tuple[str, ...]) -> Finding:
    alike = "the same" if rule == "duplicate" else "nearly the same"
    return Finding(
        rule,
        Severity.MEDIUM if rule == "duplicate" else Severity.LOW,
        f"{listed([survey.label(id_) for id_ in ids])} are {alike}.",
        tuple(ids),
        survey.location(ids[0]),
        evidence,
        f"Keep one: excise remove {survey.label(ids[1])} --replacement {survey.label(ids[0])}",
    )
