"""A source replaces only what it asserted, and never what people set."""

import pytest

from excise.graph.model import Dependency, Node, NodeKind, Rows, State, UsageTotal
from excise.graph.sources import current_ids, move_usage, source_change
from support.graphs import commit

REPOSITORY = "repository:r"


@pytest.fixture
def api(embedded_api):
    return embedded_api


def assert_from(api, origin, ids, pairs=(), prune=True, **options):
    repository = "r" if origin == REPOSITORY else None
    nodes = [Node(id_, NodeKind.AGENT, id_, origin, repository=repository) for id_ in ids]
    rows = Rows(nodes, [Dependency(*pair, origin=origin) for pair in pairs])
    change = source_change(api.workspace, [origin], rows, prune=prune, **options)
    commit(api.workspace, change.put, change.drop)
    return change


def stored(api):
    rows = api.workspace.store.rows(api.workspace.name)
    return {node.id: node for node in rows.nodes}, {
        (d.source, d.target, d.origin): d.strength for d in rows.dependencies
    }


def test_the_same_assertion_changes_nothing(api):
    assert assert_from(api, REPOSITORY, "ab", ["ab"])
    api.upsert([{"id": "a", "kind": "AGENT", "stage": "DEPLOYED", "facts": {"revenue": 5}}])
    assert not assert_from(api, REPOSITORY, "ab", ["ab"])


def test_settings_and_other_sources_survive_an_absence(api):
    assert_from(api, REPOSITORY, "ab", ["ba"])
    api.upsert([{"id": "a", "kind": "AGENT", "core": True, "owner": "@ops"}, "x"], [("x", "a")])
    api('mutation { overrideDependency(dependency: {source: "b", target: "a"}, strength: OPTIONAL) { revision } }')
    assert_from(api, REPOSITORY, "b")
    assert (sorted(stored(api)[0]), stored(api)[1]) == (["b", "x"], {})
    assert_from(api, REPOSITORY, "ab", ["ba"])
    nodes, dependencies = stored(api)
    assert (nodes["a"].core, nodes["a"].owner) == (True, "@ops")
    assert dependencies == {("b", "a", REPOSITORY): "OPTIONAL", ("x", "a", "api"): "CRITICAL"}


def test_a_move_carries_settings_dependencies_and_usage(api):
    workspace = api.workspace
    assert_from(api, REPOSITORY, "a")
    api.upsert([{"id": "a", "kind": "AGENT", "core": True}, "x"], [("x", "a")])
    commit(workspace, Rows([workspace.resolve("a")._replace(state=State.SOFT_REMOVED)]))
    workspace.store.add_usage(workspace.name, [UsageTotal("a", "2030-01-01")])
    assert_from(api, REPOSITORY, "z", moves={"a": "z"})
    move_usage(workspace, {"a": "z"})
    nodes, dependencies = stored(api)
    assert (sorted(nodes), nodes["z"].core, nodes["z"].state) == (["x", "z"], True, State.SOFT_REMOVED)
    assert dependencies == {("x", "z", "api"): "CRITICAL"}
    assert (workspace.recent_uses(workspace.view()), current_ids(workspace, ["a"])) == ({"z": 1}, {"a": "z"})


def test_a_soft_removal_outlives_rescans_and_a_hard_one_leaves_nothing(api):
    assert_from(api, REPOSITORY, "ab", ["ba"])
    commit(api.workspace, Rows([api.workspace.resolve("a")._replace(state=State.SOFT_REMOVED)]))
    for ids, pairs in (("ab", ["ba"]), ("b", [])):
        assert_from(api, REPOSITORY, ids, pairs)
        assert (stored(api)[0]["a"].state, list(stored(api)[1])) == (State.SOFT_REMOVED, [("b", "a", REPOSITORY)])
    assert_from(api, REPOSITORY, "b", removed=["a"])
    assert list(stored(api)[0]) == ["b"]
    assert_from(api, REPOSITORY, "ab")
    assert stored(api)[0]["a"].state is State.ACTIVE


def test_a_replacing_import_keeps_what_is_core_needed_or_listed_elsewhere(api):
    assert_from(api, "import:one", "abcde", ["ab"])
    assert_from(api, "import:two", "cz")
    api.upsert([{"id": "d", "kind": "AGENT", "core": True}], [("z", "e")])
    assert_from(api, "import:one", "a", prune=False)
    assert sorted(stored(api)[0]) == list("abcdez")
    assert_from(api, "import:one", "a")
    nodes, dependencies = stored(api)
    assert (sorted(nodes), list(dependencies), nodes["c"].origin) == (list("acdez"), [("z", "e", "api")], "import:two")
