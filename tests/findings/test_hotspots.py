import random

import pytest

from excise.findings.hotspots import hotspots
from excise.graph.model import Dependency, DependencyType, Effect, Images, Node, NodeKind, Rows, Strength
from excise.graph.topology.impact import Impact
from excise.graph.topology.index import Index


def index_of(rows):
    return Index().successor(Images(Rows(), rows))


def random_rows(seed):
    rng = random.Random(seed)
    size = rng.choice([1, 5, 30, 150])
    ids = [f"n{number}" for number in rng.sample(range(1000), size)]
    nested, acyclic = rng.choice([0, 0.3, 0.9]), rng.random() < 0.5
    nodes = [
        Node(id_, rng.choice(list(NodeKind)), id_, parent=rng.choice(ids[:n]) if n and rng.random() < nested else None)
        for n, id_ in enumerate(ids)
    ]
    dependencies = {}
    for _ in range(int(size * rng.choice([0.5, 1.5, 4]))):
        ends = rng.choices(ids, k=2)
        dependency = Dependency(
            *(sorted(ends) if acyclic else ends),
            rng.choice([DependencyType.DIRECT, DependencyType.DATA]),
            strength=rng.choices(list(Strength), [6, 1, 1, 1])[0],
            bidirectional=rng.random() < 0.04,
        )
        dependencies[dependency.key] = dependency
    return Rows(nodes, list(dependencies.values()))


def ranked_by_impact(index, nodes):
    counts = [(node.id, Impact(index, [node.id]).counts[Effect.BREAKS]) for node in nodes]
    return sorted(counts, key=lambda pair: (-pair[1], pair[0]))


@pytest.mark.parametrize("seed", range(40))
def test_every_prefix_of_the_ranking_equals_one_impact_per_node(seed):
    rows = random_rows(seed)
    index = index_of(rows)
    expected = ranked_by_impact(index, rows.nodes)
    for first in (0, 1, 7, 1000):
        assert hotspots(index, first) == expected[:first]
    agents = {node.id for node in rows.nodes if node.kind is NodeKind.AGENT}
    assert hotspots(index, 3, NodeKind.AGENT) == [pair for pair in expected if pair[0] in agents][:3]


@pytest.mark.parametrize("seed", range(8))
def test_nodes_and_dependencies_that_have_gone_do_not_count(seed):
    rows = random_rows(seed)
    parents = {node.parent for node in rows.nodes}
    gone = [node for node in rows.nodes if node.id not in parents][::3]
    ids = {node.id for node in gone}
    dropped = Rows(gone, [d for d in rows.dependencies if ids.intersection(d[:2])])
    index = index_of(rows).successor(Images(dropped, Rows()))
    assert hotspots(index, 1000) == ranked_by_impact(index, rows.without(dropped).nodes)


def test_a_long_chain_needs_no_recursion():
    ids = [f"n{number:05}" for number in range(5000)]
    rows = Rows([Node(id_, NodeKind.FILE, id_) for id_ in ids], list(map(Dependency, ids[1:], ids)))
    assert hotspots(index_of(rows), 2) == [("n00000", 4999), ("n00001", 4998)]
