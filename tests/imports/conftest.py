import pytest

from excise.scan.imports import import_files


@pytest.fixture
def load(tmp_path):
    """Writes the files, given by name, and imports them together."""

    def load_(api, files, source="catalogue", replace=False):
        for name, content in files.items():
            (tmp_path / name).parent.mkdir(exist_ok=True)
            (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return import_files(api.workspace, [tmp_path / name for name in files], source, replace, "tests")

    return load_


@pytest.fixture
def graph():
    """The stored nodes by id, and the stored dependencies as (source, target, type, strength, weight)."""

    def graph_(api):
        rows = api.workspace.store.rows(api.workspace.name)
        return {n.id: n for n in rows.nodes}, {(*d[:3], d.strength, d.weight) for d in rows.dependencies}

    return graph_
