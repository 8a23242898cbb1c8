"""A verdict as JSON, SARIF, GitHub annotations and Markdown."""

from collections.abc import Iterator
from importlib.metadata import version
from typing import Any
from urllib.parse import quote

import orjson

from ...graph import markdown as blocks
from ...graph.export.diagrams import as_mermaid
from ...graph.export.excerpt import Excerpt
from ...graph.model import DependencyType
from ...graph.topology.impact import Impact
from ...graph.topology.risk import counted
from ..model import Finding
from .gate import Verdict

_MOST_ROWS = 50
_MOST_DRAWN = 20
COMMENT_MARK = "<!-- excise-check -->"


def headline(verdict: Verdict) -> str:
    noun = "new finding" if verdict.base else "finding"
    parts = [f"Failed: {counted(len(verdict.failures), noun)}" if verdict.failures else "Passed"]
    parts += [counted(len(verdict.warnings), "warning")] if verdict.warnings else []
    parts += [f"{len(verdict.accepted):,} accepted by the baseline"] if verdict.accepted else []
    return f"{', '.join(parts)}."


def about_the_change(verdict: Verdict) -> Iterator[str]:
    if verdict.impact and verdict.base:
        breaks, degrades, minor, dev_only = verdict.impact.counts.values()
        yield (
            f"Since {verdict.base[:12]}: {counted(len(verdict.changed), 'path')} changed, "
            f"{counted(len(verdict.deleted), 'node')} deleted. Of what depended on them, {breaks:,} could break, "
            f"{degrades:,} could degrade and {minor + dev_only:,} could be affected slightly."
        )
    if verdict.risk:
        yield f"Risk of the deletions: {verdict.risk.level}. {' '.join(verdict.risk.reasons)}"
    for gap in verdict.gaps:
        yield f"Not read: {gap.path}, as {gap.reason}."


def as_plain(verdict: Verdict) -> dict[str, Any]:
    impact = verdict.impact
    return {
        "passed": not verdict.failures,
        "base": verdict.base,
        "failures": [finding.plain() for finding in verdict.failures],
        "warnings": [finding.plain() for finding in verdict.warnings],
        "accepted": len(verdict.accepted),
        "changed": verdict.changed,
        "deleted": verdict.deleted,
        "counts": impact and {effect.value: count for effect, count in impact.counts.items()},
        "affected": [{"id": row.id, "effect": row.effect} for row in impact.affected()] if impact else [],
        "risk": verdict.risk and verdict.risk._asdict(),
        "gaps": [gap._asdict() for gap in verdict.gaps],
    }


def _levelled(verdict: Verdict) -> list[tuple[str, Finding]]:
    return [("error", f) for f in verdict.failures] + [("warning", f) for f in verdict.warnings]


def as_sarif(verdict: Verdict, prefix: str) -> str:
    """`prefix` is the checked folder's path in its git repository, from whose top the viewers count."""

    def result(level: str, finding: Finding) -> dict[str, Any]:
        places = [
            {"artifactLocation": {"uri": quote(prefix + at.path)}, "region": {"startLine": at.line or 1}}
            for at in filter(None, [finding.location])
        ]
        return {
            "ruleId": finding.rule,
            "level": level,
            "message": {"text": f"{finding.message} {finding.fix}"},
            "locations": [{"physicalLocation": place} for place in places],
            "partialFingerprints": {"excise/v1": finding.id},
            "properties": {"severity": finding.severity, "evidence": finding.evidence},
        }

    found = _levelled(verdict)
    rules = [
        {"id": rule, "shortDescription": {"text": rule.replace("-", " ").capitalize()}}
        for rule in sorted({finding.rule for _, finding in found})
    ]
    run = {
        "tool": {"driver": {"name": "Excise", "version": version("excise"), "rules": rules}},
        "results": [result(*pair) for pair in found],
    }
    log = {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}
    return orjson.dumps(log, option=orjson.OPT_INDENT_2).decode()


def as_annotations(verdict: Verdict, prefix: str) -> str:
    def escaped(text: str, special: str = "") -> str:
        return "".join(f"%{ord(char):02X}" if char in f"%\r\n{special}" else char for char in text)

    lines = []
    for level, finding in _levelled(verdict):
        at = finding.location
        place = f"file={escaped(prefix + at.path, ':,')},line={at.line or 1}," if at else ""
        lines.append(f"::{level} {place}title={finding.rule}::{escaped(f'{finding.message} {finding.fix}')}")
    summary = " ".join([headline(verdict), *about_the_change(verdict)])
    return "\n".join([*lines, f"::notice title=Excise::{escaped(summary)}"])


def as_markdown(verdict: Verdict) -> str:
    found = _levelled(verdict)
    rows = [(level, f.rule, str(f.location or ""), f.message, f.fix) for level, f in found[:_MOST_ROWS]]
    parts = [
        COMMENT_MARK,
        blocks.heading(3, f"Excise check. {headline(verdict)}"),
        *map(blocks.paragraph, about_the_change(verdict)),
        blocks.table(("Level", "Rule", "Where", "What", "Fix"), rows, len(found)),
    ]
    if verdict.impact and verdict.impact.total():
        parts.append(f"```mermaid\n{as_mermaid(_picture(verdict, verdict.impact))}```")
    return "\n\n".join(filter(None, parts))


def _picture(verdict: Verdict, impact: Impact) -> Excerpt:
    """The worst affected nodes, each with the next link of its chain."""
    rows = impact.affected(limit=_MOST_DRAWN)
    links = [impact.index.dependency(chain.edges[0]) for chain in impact.chains(rows, 1)]
    ids = list(dict.fromkeys(end for link in links for end in link[:2]))
    measures = dict.fromkeys(ids, ("REMOVED", 1.0, 0))
    measures |= {row.id: (row.effect.value, row.score, row.depth) for row in impact.affected(among=ids)}
    parents = {link.target: link.source for link in links if link.type is DependencyType.CONTAINS}
    nodes = [verdict.survey.nodes[id_]._replace(parent=parents.get(id_)) for id_ in ids]
    return Excerpt(nodes, [link for link in links if link.type is not DependencyType.CONTAINS], measures)
