import pytest

from excise.graph.access import Role
from excise.scan.sync import bind_repository, scan_workspace

CONTEXT = "query ($source: ID!, $id: ID!) { referenceContext(source: $source, id: $id) { number text } }"


@pytest.fixture
def reference(embedded_api, tmp_path):
    (tmp_path / "lib.py").write_text("")
    (tmp_path / "use.py").write_bytes(b'# one\r\n# two\r\n\r\npassword = "hunter22"\r\nimport lib\r\nlib.go()\r\n')
    bind_repository(embedded_api.workspace, tmp_path, "tester")
    scan_workspace(embedded_api.workspace, "tester")
    found = embedded_api('{ impact(targets: ["lib.py"]) { references { nodes { id source { id } } } } }')
    first = found["impact"]["references"]["nodes"][0]
    return {"id": first["id"], "source": first["source"]["id"]}


def test_the_lines_around_come_with_secrets_masked(embedded_api, reference):
    lines = [(line["number"], line["text"]) for line in embedded_api(CONTEXT, **reference)["referenceContext"]]
    assert lines == [(2, "# two"), (3, ""), (4, "password = ****"), (5, "import lib"), (6, "lib.go()")]


def test_only_an_editor_reads_and_only_what_was_scanned(embedded_api, reference, tmp_path):
    assert embedded_api.as_role(Role.VIEWER).error(CONTEXT, **reference)["code"] == "FORBIDDEN"
    assert embedded_api.error(CONTEXT, **reference | {"id": "other"})["code"] == "NOT_FOUND"
    (tmp_path / "use.py").write_text("something else\n")
    assert embedded_api.error(CONTEXT, **reference)["code"] == "CONFLICT"
