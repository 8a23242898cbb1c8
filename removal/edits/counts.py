"""Totals in prose that a removal makes wrong, such as "ships 14 agents"."""

import re
from collections.abc import Mapping

from ...scan.text import decode


def stale_counts(path: str, data: bytes, noun_totals: Mapping[str, int]) -> list[str]:
    """A warning for each place that states an old total. `noun_totals` is like {"agent": 14}."""
    text, warnings = decode(data).text, []
    for noun, total in noun_totals.items():
        plural = rf"{re.escape(noun)}s\b"
        stated = rf"(?<![\w.,-]){total}\**(?: [\w-]+){{0,2}} {plural}|\b{plural}\**\s*[|:(]\s*{total}(?![\w.,]\w|\w)"
        for match in re.finditer(stated, text, re.I):
            line = text.count("\n", 0, match.start()) + 1
            warnings.append(f"{path}: line {line}: It counts {total} {noun}s, which is no longer so.")
    return warnings
