"""A source replaces only what it asserted, and never what people set."""

import pytest

from excise.graph.access import Role
from excise.graph.changes.sources import current_ids, move_usage, source_change
from excise.graph.model import Dependency, Node, NodeKind, Rows, Stage, State, UsageTotal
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


def import_node(api, id_, **fields):
    rows = Rows([Node(id_, NodeKind.AGENT, id_, "import:one", **fields)])
    commit(api.workspace, source_change(api.workspace, ["import:one"], rows, prune=False).put)


def test_an_import_updates_what_an_import_said_of_a_scanned_node_but_not_what_a_person_said(api):
    assert_from(api, REPOSITORY, "a")
    import_node(api, "a", stage=Stage.DRAFT, owner="@old", facts={"revenue": 1})
    api.upsert([{"id": "a", "kind": "AGENT", "owner": "@ops"}])
    import_node(api, "a", stage=Stage.DEPLOYED, owner="@new", facts={"revenue": 2})
    assert not assert_from(api, REPOSITORY, "a")
    node = stored(api)[0]["a"]
    assert (node.stage, node.owner, node.facts) == (Stage.DEPLOYED, "@ops", {"revenue": 2})


def test_settings_given_with_a_new_node_survive_a_source_that_lists_it_later(api):
    api.upsert([{"id": id_, "kind": "AGENT", "core": True, "stage": "DEPLOYED"} for id_ in "ab"])
    assert_from(api, REPOSITORY, "a")
    import_node(api, "b", stage=Stage.DRAFT)
    assert {(node.core, node.stage) for node in stored(api)[0].values()} == {(True, Stage.DEPLOYED)}


def test_writing_under_the_id_of_an_absent_file_takes_none_of_its_guards(api):
    assert_from(api, REPOSITORY, "ab")
    api.upsert([{"id": "a", "kind": "AGENT", "core": True, "stage": "DEPLOYED", "facts": {"revenue": 5}}])
    assert_from(api, REPOSITORY, "b")
    api.as_role(Role.EDITOR).upsert([{"id": "a", "kind": "AGENT", "stage": "DRAFT", "owner": "@ops"}])
    assert_from(api, REPOSITORY, "ab")
    node = stored(api)[0]["a"]
    assert (node.core, node.stage, node.owner, node.facts) == (True, Stage.DEPLOYED, "@ops", {"revenue": 5})


def test_saying_that_a_node_is_not_core_does_not_outvote_a_later_declaration(api):
    assert_from(api, REPOSITORY, "a")
    api.as_role(Role.EDITOR).upsert([{"id": "a", "kind": "AGENT", "core": False}])
    import_node(api, "a", core=True)
    assert stored(api)[0]["a"].core


def test_what_a_person_put_inside_a_file_follows_its_moves_and_absences(api):
    assert_from(api, REPOSITORY, "a")
    api.upsert([{"id": "prompt", "kind": "RESOURCE", "parent": "a"}])
    assert_from(api, REPOSITORY, "z", moves={"a": "z"})
    assert stored(api)[0]["prompt"].parent == "z"
    assert_from(api, REPOSITORY, "b")
    assert stored(api)[0]["prompt"].parent is None
    assert not assert_from(api, REPOSITORY, "b")
    assert_from(api, REPOSITORY, "bz")
    assert stored(api)[0]["prompt"].parent == "z"


def test_a_deprecation_that_is_cancelled_while_its_file_is_absent_leaves_no_mark(api):
    assert_from(api, REPOSITORY, "ab")
    api('mutation { deprecate(ref: "a", confirm: "a") { id } }')
    assert_from(api, REPOSITORY, "b")
    api('mutation { cancelDeprecation(ref: "a") { status } }')
    assert_from(api, REPOSITORY, "ab")
    assert stored(api)[0]["a"].state is State.ACTIVE
