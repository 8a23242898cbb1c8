"""Refs, keys and roles at the edges of what people write."""

from excise.graph.access import Role
from support.api import UPSERT

NODE = "query ($ref: String!) { node(ref: $ref) { id } }"
KEYED = 'mutation ($key: String) { upsert(nodes: [{id: "a", kind: FILE}], idempotencyKey: $key) { revision } }'


def test_a_name_that_looks_like_a_path_is_found_and_a_longer_ref_is_not(api):
    names = {"a": "GET /users/", "b": "./run"}
    api.upsert([{"id": id_, "kind": "RESOURCE", "name": name} for id_, name in names.items()])
    assert [api(NODE, ref=name)["node"]["id"] for name in names.values()] == ["a", "b"]
    assert api.error(NODE, ref="a\0b")["code"] == "NOT_FOUND"


def test_an_idempotency_key_is_bounded_and_never_passes_for_an_operation(api):
    assert api.error(KEYED, key="k" * 40_000)["code"] == "LIMIT_EXCEEDED"
    api(KEYED, key="09df5df44cc14b25")
    assert api.workspace.store.committed(api.workspace.name, "09df5df44cc14b25") is None


def test_an_editor_cannot_make_many_breaking_nodes_count_as_one(embedded_api):
    admin, editor = embedded_api, embedded_api.as_role(Role.EDITOR)
    nodes = ["target", "folder", "peer", "idle", {"id": "file", "kind": "FILE", "parent": "folder"}]
    admin.upsert(nodes, [("file", "target"), {"source": "target", "target": "peer", "bidirectional": True}])
    for id_ in ("folder", "peer"):
        assert editor.error(UPSERT, nodes=[{"id": id_, "kind": "WORKFLOW"}])["code"] == "FORBIDDEN"
    assert editor.upsert([{"id": "idle", "kind": "WORKFLOW"}]) == 2
