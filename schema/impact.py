"""Impact and risk. Each field works out only what it needs."""

from collections.abc import Mapping, Sequence
from functools import cached_property

import strawberry
from graphql import FieldNode, FragmentSpreadNode, SelectionSetNode

from ..graph import model, repositories
from ..graph.model import STRENGTH_RANK, Confidence, Effect, FileRole, RiskLevel
from ..graph.topology import impact as domain
from ..graph.topology import risk
from ..graph.workspace import View
from .context import Context, Info
from .graph import Dependency, Node, Reference, dependency_of, described, node_at, reference_of
from .paging import After, Connection, First, keyset_page, page, page_size, read_cursor

MAX_CHAIN = 100
_ROLE_RANK = {FileRole.GENERATED: 1, FileRole.TOMBSTONE: 2, FileRole.HISTORY: 2}


@strawberry.type(description="How many nodes suffer each effect.")
class EffectCounts:
    breaks: int
    degrades: int
    minor: int
    dev_only: int


def counts_of(counts: Mapping[Effect, int]) -> EffectCounts:
    return EffectCounts(**{effect.lower(): count for effect, count in counts.items()})


@strawberry.type(description="How risky a removal is.")
class Risk:
    level: RiskLevel
    score: float = described("From 0 to 100; each level has a quarter of that range.")
    reasons: list[str] = described("Each condition that held, worst first.")


def risk_of(assessed: risk.Risk) -> Risk:
    return Risk(**assessed._asdict())


@strawberry.type(description="A file or folder that the scan could not read, so it may hide references.")
class Gap:
    repository: str
    path: str
    reason: str


def gaps_of(gaps: Sequence[repositories.Gap]) -> list[Gap]:
    return [Gap(**gap._asdict()) for gap in gaps]


@strawberry.type(description="A node that a removal reaches.")
class Affected:
    node: Node
    effect: Effect
    score: float = described("The largest product of weights over all chains.")
    depth: int = described("The fewest hops.")
    chain: list[Dependency] = described(
        f"From this node to a removed one: the shortest chain that has this effect. Cut after {MAX_CHAIN} hops."
    )
    chain_length: int = described("The hops of the whole chain.")
    chain_cut: bool = described("`chain` holds only the first hops.")


def affected_of(
    context: Context, impact: domain.Impact, rows: Sequence[domain.Affected], chains: bool
) -> list[Affected]:
    """Chains are made along with the page, so that one query fetches the nodes of both."""
    found = impact.chains(rows, MAX_CHAIN) if chains else [domain.Chain([], 0)] * len(rows)
    context.spend(sum(len(chain.edges) for chain in found))
    edges = {edge for chain in found for edge in chain.edges}
    hops = {edge: dependency_of(context, impact.index.dependency(edge)) for edge in edges}
    return [
        Affected(
            node=node_at(context, row.id),
            effect=row.effect,
            score=row.score,
            depth=row.depth,
            chain=[hops[edge] for edge in chain.edges],
            chain_length=chain.length,
            chain_cut=chain.length > len(chain.edges),
        )
        for row, chain in zip(rows, found, strict=True)
    ]


def selected(info: Info) -> set[str]:
    """The names of all fields asked for below this one."""
    raw = info._raw_info
    names: set[str] = set()
    spread: set[str] = set()
    pending: list[SelectionSetNode | None] = [node.selection_set for node in raw.field_nodes]
    while pending:
        for selection in selections.selections if (selections := pending.pop()) else ():
            if isinstance(selection, FieldNode):
                names.add(selection.name.value)
            if not isinstance(selection, FragmentSpreadNode):
                pending.append(getattr(selection, "selection_set", None))
            elif selection.name.value not in spread:
                spread.add(selection.name.value)
                pending.append(raw.fragments[selection.name.value].selection_set)
    return names


def affected_page(
    info: Info, impact: domain.Impact, effect: Effect | None, first: int, after: str | None
) -> Connection[Affected]:
    context = info.context
    rows = impact.affected(effect, page_size(context, first) + 1, read_cursor(after, int, int, str))
    chains = not selected(info).isdisjoint({"chain", "chainLength", "chainCut"})
    return keyset_page(
        context,
        rows,
        first,
        lambda row: (row.badness, row.depth, row.id),
        lambda shown: affected_of(context, impact, shown, chains),
        lambda: impact.total(effect),
    )


@strawberry.type(description="The affected nodes of one capsule.")
class CapsuleImpact:
    capsule: Node | None = described("Null gathers the nodes that are in no capsule.")
    counts: EffectCounts


@strawberry.type(description="What happens if the targets, and all they contain, go at once.")
class Impact:
    context: strawberry.Private[Context]
    impact: strawberry.Private[domain.Impact]
    view: strawberry.Private[View]

    @cached_property
    def _references(self) -> list[model.Reference]:
        found = self.context.workspace.references_into(self.impact.removed_ids)
        return sorted(
            found,
            key=lambda r: (_ROLE_RANK.get(r.role, 0), r.confidence is Confidence.POSSIBLE, STRENGTH_RANK[r.severity]),
        )

    @strawberry.field(description="The revision that this answer is about.")
    def revision(self) -> int:
        return self.view.head.revision

    @strawberry.field(description="The nodes that were named.")
    def targets(self) -> list[Node]:
        return [node_at(self.context, id_) for id_ in self.impact.targets]

    @strawberry.field(description="The targets, then all that they contain.")
    def removed(self, first: First = 50, after: After = None) -> Connection[Node]:
        return page(self.context, self.impact.removed_ids, first, after, lambda id_: node_at(self.context, id_))

    @strawberry.field(description="The affected nodes, by effect.")
    def counts(self) -> EffectCounts:
        return counts_of(self.impact.counts)

    @strawberry.field(description="The risk, with its reasons.")
    def risk(self) -> Risk:
        return risk_of(self.context.workspace.risk(self.impact, self.view))

    @strawberry.field(description="Worst first: by effect, then score descending, then depth, then id.")
    def affected(
        self, info: Info, effect: Effect | None = None, first: First = 50, after: After = None
    ) -> Connection[Affected]:
        return affected_page(info, self.impact, effect, first, after)

    @strawberry.field(description="The affected nodes rolled up by their nearest capsule, worst first.")
    def capsules(self, first: First = 50, after: After = None) -> Connection[CapsuleImpact]:
        def convert(row: domain.CapsuleImpact) -> CapsuleImpact:
            capsule = node_at(self.context, row.capsule) if row.capsule else None
            return CapsuleImpact(capsule=capsule, counts=counts_of(row.counts))

        return page(self.context, self.impact.by_capsule(), first, after, convert)

    @strawberry.field(
        description="Every place outside the removed set that refers into it, at any confidence. Worst first."
    )
    def references(self, first: First = 50, after: After = None) -> Connection[Reference]:
        return page(self.context, self._references, first, after, lambda row: reference_of(self.context, row))

    @strawberry.field(description="What the scan could not read. With any gap, this answer may be incomplete.")
    def gaps(self) -> list[Gap]:
        return gaps_of(self.view.gaps)
