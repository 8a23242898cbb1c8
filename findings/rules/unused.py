"""Dead nodes, orphans, and declared packages that nothing uses."""

import re
from collections.abc import Iterator

import numpy as np

from ...graph.model import FileRole, Outcome
from ...graph.topology.index import ALL_TYPES
from ...graph.topology.risk import counted, listed
from ...graph.topology.walks import CONTAINS_BIT, Array
from ..liveness import Liveness
from ..model import Finding, Severity
from ..survey import Survey
from .references import RECORD_ROLES, place, quoted

_RUN_TIME_SECTIONS = ("dependencies", "requirements")
_LOCK_FILE = re.compile(r"(?:\.lockb?|-lock\.(?:json|yaml)|shrinkwrap\.json|requirements[^/]*\.(?:txt|in))$")


def unused_nodes(survey: Survey) -> Iterator[Finding]:
    liveness = Liveness(survey)
    usage = f"the last {survey.options.usage_days} days of usage" if survey.uses else "no usage, as none is recent"
    checked = (
        f"Checked: every chain from {counted(int(liveness.roots.sum()), 'entry point')} and files presumed in use, "
        f"possible and computed references in {counted(len(survey.files), 'file')}, and {usage}."
    )
    for id_ in outermost(liveness, liveness.dead):
        evidence = (_why_dead(liveness, id_), checked)
        fix = f"excise remove {survey.label(id_)}, or list it under entry_points in excise.toml."
        yield _finding(survey, "dead", Severity.HIGH, id_, "is not reached from any entry point", evidence, fix)
    for id_ in outermost(liveness, liveness.possibly_dead):
        doubt = liveness.doubts.get(id_) or _why_doubted(liveness, id_)
        fix = "Find out whether it is used. Then remove it, or list it under entry_points in excise.toml."
        yield _finding(survey, "possibly-dead", Severity.LOW, id_, "has no known use", (doubt, checked), fix)
    for id_ in outermost(liveness, _orphans(liveness)):
        evidence = ("No dependency, possible reference or recent use involves it or anything in it.",)
        fix = "Connect it to what uses it, or remove it."
        yield _finding(survey, "orphan", Severity.HIGH, id_, "needs nothing, and nothing needs it", evidence, fix)


def _finding(
    survey: Survey, rule: str, severity: Severity, id_: str, what: str, evidence: tuple[str, ...], fix: str
) -> Finding:
    fragment = id_.partition("#")[2]
    return Finding(
        rule, severity, f"{survey.label(id_)} {what}.", (id_,), survey.location(id_), evidence, fix, fragment
    )


def outermost(liveness: Liveness, flags: Array) -> list[str]:
    """The flagged nodes whose parent is not flagged, by id."""
    parents = liveness.index.nodes.parent
    return sorted(liveness.index.names(np.flatnonzero(flags & ~(flags[parents] & (parents >= 0)))))


def _dependents(liveness: Liveness, id_: str) -> list[str]:
    index = liveness.index
    return list(dict.fromkeys(index.dependency(edge).source for edge in index.direct_edges(id_, incoming=True)))


def _why_dead(liveness: Liveness, id_: str) -> str:
    label, tests = liveness.survey.label, liveness.own_tests.get(id_, [])
    if id_ in liveness.idle:
        return "A host offers it, but it had no recent use while others of its sort had."
    if tests:
        return f"The only live file that uses it is its own test, {listed([label(test) for test in tests])}."
    if users := _dependents(liveness, id_):
        return f"All that refers to it is dead too: {listed([label(user) for user in users])}."
    return "Nothing refers to it."


def _why_doubted(liveness: Liveness, id_: str) -> str:
    if users := _dependents(liveness, id_):
        return (
            f"It is only mentioned, or used by what may be dead: {listed([liveness.survey.label(u) for u in users])}."
        )
    return "Nothing names it, but what contains it may read its whole folder."


def _orphans(liveness: Liveness) -> Array:
    index, survey = liveness.index, liveness.survey
    involved = liveness.flags([*survey.uses, *(id_ for id_, sources in index.doubts.items() if sources)])
    involved[index.edges.ends.reshape(-1, 2)[index.live_edges(ALL_TYPES & ~CONTAINS_BIT)].ravel()] = True
    parents = index.nodes.parent
    involved[parents[(parents >= 0) & (index.nodes.kind > 0) & ~liveness.is_scanned]] = True
    # A file that may be in use without any link, like a stand-alone skill or script, is no orphan.
    listed_alone = ~liveness.is_scanned & (index.nodes.kind > 0) & (parents < 0)
    loose_notes = liveness.flags(
        id_ for id_ in liveness.doubts if id_.endswith(".md") and "/." not in id_.replace(":", "/")
    )
    return (liveness.dead | loose_notes | listed_alone) & ~involved & ~liveness.flags(liveness.idle)


def unused_packages(survey: Survey) -> Iterator[Finding]:
    from ...scan.code.declared import declared_packages

    declared = declared_packages(survey.references(Outcome.EXTERNAL))
    unused = [
        package
        for package in declared
        if not package.importers
        and not package.named_in_manifest
        and package.declaration.role is FileRole.LIVE
        and not package.declaration.token.startswith("@types/")
        and not package.section.startswith(("peer", "build"))
    ]
    manifests = {(package.declaration.repository, package.declaration.path) for package in declared}
    # A plugin, a command or a driver is used by being named in a setting or a script.
    texts = [
        survey.text(node).lower()
        for key, node in (survey.files.items() if unused else ())
        if key not in manifests and node.role not in (*RECORD_ROLES, FileRole.DOCS) and not _LOCK_FILE.search(key[1])
    ]
    for declaration, section, *_ in unused:
        name = declaration.token.lower()
        word = re.compile(rf"{re.escape(name)}(?![\w-])(?<![\w-].{{{len(name)}}})")
        if not any(name in text and word.search(text) for text in texts):
            yield Finding(
                "unused-package",
                Severity.MEDIUM if section in _RUN_TIME_SECTIONS else Severity.LOW,
                f"{declaration.path} declares {declaration.token}, which nothing imports or names.",
                (declaration.source,),
                place(declaration),
                (
                    *quoted([declaration]),
                    f"Checked: the imports below it, and the text of {counted(len(texts), 'file')}.",
                ),
                f"Take it out of {section}, unless another package loads it as a plugin or a peer.",
                declaration.token,
            )
