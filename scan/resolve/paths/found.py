"""Where a written path leads."""

from collections.abc import Sequence
from typing import NamedTuple

from ....graph.model import Confidence, Outcome
from .index import PathIndex


class Found(NamedTuple):
    """For a BROKEN one, EXACT means that it is anchored in this repository, and LIKELY that only its folder is."""

    paths: Sequence[str] = ()
    rule: str = ""
    confidence: Confidence = Confidence.EXACT
    outcome: Outcome = Outcome.RESOLVED
    within: PathIndex | None = None  # The repository, if it may be another.


ELSEWHERE = Found(outcome=Outcome.EXTERNAL)


def broken(rule: str, confidence: Confidence = Confidence.EXACT) -> Found:
    return Found((), rule, confidence, Outcome.BROKEN)
