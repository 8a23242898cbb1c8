"""What both stores must do alike."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from excise.graph import workspace as workspace_module
from excise.graph.errors import StaleRevisionError
from excise.graph.model import (
    Change,
    Confidence,
    Dependency,
    DependencyType,
    FileRole,
    Node,
    NodeKind,
    Outcome,
    Record,
    Reference,
    Rows,
    Stage,
    State,
    Strength,
    UsageTotal,
)
from excise.graph.stores.port import EventFilter, NodeFilter
from excise.graph.topology.impact import Impact
from support.graphs import commit

WHEN = "2029-01-01T00:00:00.000+00:00"
ODD = 'it\'s "odd" `{x}` $y \\ ; -- é 漢 🙂'
SKILL = Node(
    "r:s/SKILL.md",
    NodeKind.CAPSULE,
    "Straße",
    "repository:r",
    "skill",
    stage=Stage.DEPLOYED,
    state=State.DEPRECATED,
    core=True,
    owner="@team",
    aliases=("/s", "r:s"),
    repository="r",
    path="s/SKILL.md",
    folder="s",
    lines=(1, 9),
    role=FileRole.LIVE,
    entry_point=True,
    digest="00",
    facts={"revenue": 1.5, "features": [{"name": "x"}]},
    pinned=("core",),
    listed_by=("import:a",),
    created=WHEN,
)
CHILD = Node("r:s/a.md", NodeKind.FILE, "a.md", "repository:r", parent=SKILL.id, created=WHEN)
OTHER = Node(ODD, NodeKind.AGENT, ODD, created=WHEN)
SCANNED = Dependency(CHILD.id, ODD, DependencyType.DATA, "repository:r", Strength.OPTIONAL, 0.25, True, created=WHEN)
WRITTEN = Dependency(CHILD.id, ODD, DependencyType.DATA, facts={"frequency": 3}, pinned=("weight",), created=WHEN)
FOUND = Reference(
    "1", "repository:r", CHILD.id, ODD, "r", "s/a.md", 3, 4, ODD, ODD, Strength.CRITICAL, Confidence.POSSIBLE
)
BROKEN = FOUND._replace(id="2", target=None, outcome=Outcome.BROKEN)
RECORD = Record("note", "a", {"nested": {"list": [1, None, "x"]}})
ALL = Rows([SKILL, CHILD, OTHER], [SCANNED, WRITTEN], [FOUND, BROKEN], [RECORD])


def ordered(rows):
    return Rows(*(sorted(table, key=lambda row: row.key) for table in rows.tables()))


@pytest.fixture
def workspace(api):
    commit(api.workspace, ALL, operation_id="first")
    return api.workspace


def test_every_field_survives_a_restart(workspace, settings, open_api):
    store, name = open_api(settings).service.store, workspace.name
    assert ordered(store.rows(name)) == ordered(store.stored(name, ALL)) == ordered(ALL)
    assert ordered(store.rows(name, "repository:r")) == ordered(Rows([SKILL, CHILD], [SCANNED], [FOUND, BROKEN]))
    assert name in store.workspaces()


def test_look_ups(workspace):
    store, name = workspace.store, workspace.name
    assert store.nodes(name, [ODD, "absent", ODD]) == [OTHER]
    assert [store.nodes_called(name, label) for label in ("STRASSE", "/s", "s/SKILL.md", "s")] == [[SKILL]] * 4
    assert store.nodes_called(name, "stra") == []
    assert store.search(name, NodeFilter(), "", 2) == [OTHER, SKILL]
    assert store.search(name, NodeFilter(), SKILL.id, 9) == [CHILD]
    assert store.search(name, NodeFilter(search="R:S", kind=NodeKind.FILE), "", 9) == [CHILD]
    filters = NodeFilter(), NodeFilter(search="%"), NodeFilter(state=State.ACTIVE), NodeFilter(parent=SKILL.id)
    assert [store.count(name, where) for where in filters] == [3, 0, 2, 1]
    assert sorted(store.dependencies_from(name, [CHILD.id])) == sorted(store.dependencies_on(name, [ODD]))
    assert sorted(store.dependencies_on(name, [ODD])) == [WRITTEN, SCANNED]
    assert store.dependencies_on(name, [SKILL.id, CHILD.id]) == []
    assert sorted(store.references_from(name, [CHILD.id])) == [FOUND, BROKEN]
    assert (store.references_to(name, [ODD]), store.references_with(name, Outcome.BROKEN)) == ([FOUND], [BROKEN])
    assert (store.records(name, "note"), store.records(name, "other")) == ([RECORD], [])


def test_workspaces_share_nothing(workspace, api):
    other = api.service.workspace(workspace.name + "-other")
    commit(other, Rows([OTHER._replace(name="twin")]))
    assert ordered(other.store.rows(other.name)) == Rows([OTHER._replace(name="twin")])
    assert other.store.nodes_called(other.name, "Straße") == []
    other.store.drop_workspace(other.name)
    assert (other.revision(), other.store.rows(other.name)) == (0, Rows())
    assert ordered(workspace.store.rows(workspace.name)) == ordered(ALL)


def test_dropping_a_node_takes_both_ends_and_can_be_undone(workspace):
    store, name = workspace.store, workspace.name
    commit(workspace, drop=Rows([OTHER, SKILL]))
    dangling = FOUND._replace(target=None, outcome=Outcome.BROKEN)
    assert ordered(store.rows(name)) == Rows([CHILD._replace(parent=None)], [], [dangling, BROKEN], [RECORD])
    undo = store.images(name, 1, 2)[2].undo()
    commit(workspace, undo.put, undo.drop)
    assert ordered(store.rows(name)) == ordered(ALL)


def test_a_stale_commit_writes_nothing(workspace):
    with pytest.raises(StaleRevisionError):
        workspace.commit(Change(Rows([OTHER._replace(id="late")])), 0, kind="k", actor="a", operation_id="late")
    assert (workspace.revision(), workspace.nodes(["late"])) == (1, {})
    assert workspace.store.committed(workspace.name, "late") is None
    assert workspace.store.committed(workspace.name, "first").revision == 1


def test_racing_writers_each_get_their_own_revision(settings, open_api):
    def count_up(workspace):
        def attempt(revision):
            value = (workspace.record("count", "n") or {"n": 0})["n"] + 1
            change = Change(Rows(records=[Record("count", "n", {"n": value})]))
            return workspace.commit(change, revision, kind="k", actor="a").revision

        return [workspace.write(attempt) for _ in range(10)]

    replicas = [open_api(settings).workspace for _ in range(4)]
    with ThreadPoolExecutor(4) as pool:
        revisions = [revision for own in pool.map(count_up, replicas) for revision in own]
    assert sorted(revisions) == list(range(1, 41))
    assert replicas[0].record("count", "n") == {"n": 40}


def test_a_big_load_is_switched_in_whole(workspace, settings, open_api, monkeypatch):
    replica = open_api(settings).workspace
    assert Impact(replica.view().index, [ODD]).total() == 2
    monkeypatch.setattr(workspace_module, "MAX_IMAGE_ROWS", 5)
    nodes = [OTHER._replace(id=f"n{i}") for i in range(9)]
    load = Rows(nodes, [Dependency(node.id, ODD, created=WHEN) for node in nodes], [], [RECORD._replace(value={})])
    with pytest.raises(StaleRevisionError):
        workspace.commit(Change(load), 0, kind="k", actor="a")
    assert ordered(replica.store.rows(replica.name)) == ordered(ALL)
    assert not commit(workspace, load, Rows(references=[BROKEN])).reversible
    assert ordered(replica.store.rows(replica.name)) == ordered(ALL.without(load + Rows(references=[BROKEN])) + load)
    assert Impact(replica.view().index, [ODD]).total() == 11
    assert replica.store.images(replica.name, 1, 2) == {2: None}


def test_the_event_log(workspace, clock):
    store, name = workspace.store, workspace.name
    clock.advance(days=1)
    second = commit(workspace, Rows([OTHER._replace(core=True)]), actor="b", reason=ODD, subjects=["x"], kind="edit")

    def revisions(**where):
        found = [event.revision for event in store.events(name, EventFilter(**where))]
        assert store.count_events(name, EventFilter(**where)) == len(found)
        return found

    assert store.events(name, EventFilter(), 1) == [second]
    assert revisions() == revisions(node=ODD) == [2, 1]
    assert revisions(node="x") == revisions(actor="b") == revisions(kind="edit") == [2]
    assert revisions(since=second.at) == revisions(after_revision=1) == [2]
    assert revisions(node=CHILD.id) == revisions(until="2030-01-02") == revisions(before_revision=2) == [1]
    assert store.images(name, 1, 2) == {2: (Rows([OTHER]), Rows([OTHER._replace(core=True)]))}


def test_values_compare_and_set(api):
    store, name = api.service.store, api.workspace.name
    with ThreadPoolExecutor(4) as pool:
        assert sum(pool.map(lambda n: store.put_value(name, "lease", "a", {"n": n}, version=0), range(8))) == 1
        assert sum(pool.map(lambda n: store.put_value(name, "lease", "a", {"n": 9}, version=1), range(8))) == 1
    assert not store.put_value(name, "lease", "b", {}, version=3)
    assert store.values(name, "lease") == [("a", {"n": 9}, 2)]
    assert store.collections(name) == ["lease"]
    store.drop_value(name, "lease", "a")
    assert store.value(name, "lease", "a") is None


def test_usage_adds_up(api):
    store, name = api.service.store, api.workspace.name
    day, later = UsageTotal("a", "2030-01-01", uses=2, last_at="2"), UsageTotal("b", "2030-01-05", user=ODD)
    store.add_usage(name, [day, day._replace(last_at="3"), later])
    store.add_usage(name, [day._replace(last_at="1")])
    assert store.usage(name, ["a"]) == [day._replace(uses=6, last_at="3")]
    assert store.usage(name, since="2030-01-02") == [later]
    assert store.uses_by_node(name, "2030-01-01") == {"a": 6, "b": 1}
    store.drop_usage(name, ["a"])
    assert store.usage(name) == [later]
    assert store.head(name)[::2] == (0, 3)
