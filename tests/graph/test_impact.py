"""The index against an independent walk, fresh and after any number of writes."""

from itertools import pairwise
from random import Random

import pytest

from excise.graph.model import Change, Dependency, DependencyType, Effect, Node, NodeKind, Rows, Strength
from excise.graph.topology import walks
from excise.graph.topology.impact import Impact
from excise.graph.workspace import Workspace
from support import oracle
from support.graphs import commit, random_dependencies, random_node, random_rows

IMPACT = """query ($targets: [String!]!, $types: [DependencyType!], $depth: Int, $after: String) {
  impact(targets: $targets, types: $types, maxDepth: $depth) {
    counts { breaks degrades minor devOnly } risk { level score }
    affected(first: 7, after: $after) {
      totalCount pageInfo { hasNextPage endCursor }
      nodes { node { id } effect score depth chain { source { id } target { id } type strength bidirectional } }
    }
  }
}"""


def expectation(rows, targets, types=None, depth=None):
    removed = oracle.removed_set(rows.nodes, targets)
    affected = oracle.expected_impact(oracle.spreading_graph(rows.nodes, rows.dependencies, removed, types), depth)
    return removed, affected, oracle.expected_risk(rows.nodes, removed, affected)


def random_question(random, rows):
    targets = random.sample([node.id for node in rows.nodes], random.choice([1, 1, 2]))
    types = random.choice([None, None, random.sample(list(DependencyType), 4)])
    return targets, types, random.choice([None, None, 1, 2, 3])


def assert_sound_chain(row, removed, types):
    at = row["node"]["id"]
    for hop in row["chain"]:
        ends = hop["source"]["id"], hop["target"]["id"]
        assert at == ends[0] or (hop["bidirectional"] and at == ends[1])
        assert types is None or hop["type"] in types
        at = ends[1] if at == ends[0] else ends[0]
    assert at in removed
    assert oracle.EFFECTS[max(oracle.STRENGTHS.index(hop["strength"]) for hop in row["chain"])] == row["effect"]


@pytest.mark.parametrize("seed", range(3))
def test_the_api_agrees_with_networkx(api, seed):
    random = Random(seed)
    rows = random_rows(random, 45)
    commit(api.workspace, rows)
    for _ in range(12):
        targets, types, depth = random_question(random, rows)
        removed, affected, (level, score) = expectation(rows, targets, types, depth)
        found, page = [], {"hasNextPage": True, "endCursor": None}
        while page["hasNextPage"]:
            answer = api(IMPACT, targets=targets, types=types, depth=depth, after=page["endCursor"])["impact"]
            found, page = found + answer["affected"]["nodes"], answer["affected"]["pageInfo"]
        assert [(r["node"]["id"], r["effect"], r["score"], r["depth"], len(r["chain"])) for r in found] == [
            (id_, effect, pytest.approx(score), hops, length) for id_, effect, score, hops, length in affected
        ]
        for row in found:
            assert_sound_chain(row, removed, types)
        assert list(answer["counts"].values()) == [sum(row[1] == e for row in affected) for e in oracle.EFFECTS]
        assert answer["risk"] == {"level": level, "score": pytest.approx(score)}


def assert_index_agrees(workspace, index, rows, random):
    for _ in range(3):
        question = random_question(random, rows)
        _, affected, (level, score) = expectation(rows, *question)
        impact, counts_only = Impact(index, *question), Impact(index, *question)
        counts_only.needs_scores = False
        assert [row[:4] for row in impact.affected()] == [(i, e, pytest.approx(s), d) for i, e, s, d, _ in affected]
        assert workspace.risk(impact, workspace.view())[:2] == (level, pytest.approx(score))
        assert counts_only.counts == impact.counts


@pytest.mark.parametrize("seed", range(12))
def test_writes_keep_every_index_right(embedded_api, seed):
    """The writer's own index, a compiled one in another process, a what-if, and one from before the write."""
    random, writer = Random(seed), embedded_api.workspace
    replica = Workspace(writer.store, writer.name, writer.options, long_lived=True)
    commit(writer, random_rows(random, 30))
    for step in range(8):
        old_rows, old_index = writer.store.rows(writer.name), writer.view().index
        drop = Rows(random.sample(old_rows.nodes, 2), old_rows.dependencies[step::7])
        ids = [node.id for node in old_rows.without(drop).nodes]
        added = [random_node(random, f"n{random.randrange(1000)}-{step}-{n}", ids) for n in range(2)]
        put = Rows([*added, random_node(random, ids[0], [])], random_dependencies(random, [*ids, added[0].id], 8))
        what_if = old_index.what_if(writer.preview(Change(put, drop)))
        commit(writer, put, drop)
        rows = writer.store.rows(writer.name)
        for index in (writer.view().index, what_if, *([replica.view().index] if step % 3 != 1 else [])):
            assert_index_agrees(writer, index, rows, random)
        assert_index_agrees(writer, old_index, old_rows, random)


def test_the_order_of_reading_a_big_graph_changes_no_answer(embedded_api, monkeypatch):
    monkeypatch.setattr(walks, "_CACHED_NODES", 0)
    random, workspace = Random(9), embedded_api.workspace
    rows = random_rows(random, 80)
    commit(workspace, rows)
    for _ in range(5):
        assert_index_agrees(workspace, workspace.view().index, rows, random)


def test_adding_a_dependency_never_lowers_the_risk(embedded_api):
    random, workspace = Random(5), embedded_api.workspace
    rows = Rows(random_rows(random, 30).nodes)
    commit(workspace, rows)
    ids, scores = [node.id for node in rows.nodes], []
    for dependency in random_dependencies(random, ids, 70):
        commit(workspace, Rows([], [dependency]))
        scores.append(
            [workspace.risk(Impact(workspace.view().index, [id_]), workspace.view()).score for id_ in ids[:4]]
        )
    assert all(new >= old - 1e-9 for pair in pairwise(scores) for old, new in zip(*pair, strict=True))
    assert scores[-1] != scores[0]


def test_a_very_long_chain_is_ordered_whole_and_cut_openly(embedded_api):
    ids = [f"n{number}" for number in range(3000)]
    links = [Dependency(b, a, strength=Strength.IMPORTANT, weight=0.6) for a, b in pairwise(ids)]
    commit(embedded_api.workspace, Rows([Node(id_, NodeKind.FILE, id_) for id_ in ids], links))
    # Far along, the scores underflow to zero, and the order must still hold.
    assert [row.id for row in Impact(embedded_api.workspace.view().index, ["n0"]).affected(Effect.DEGRADES)] == ids[1:]
    why = embedded_api('{ why(source: "n2999", target: "n0") { depth chainLength chainCut chain { source { id } } } }')[
        "why"
    ]
    assert (why["depth"], why["chainLength"], why["chainCut"], len(why["chain"])) == (2999, 2999, True, 100)
    assert why["chain"][0]["source"]["id"] == "n2999"
