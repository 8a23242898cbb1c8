import json

import pytest
from typer.testing import CliRunner

from excise.app.cli.main import app


@pytest.fixture
def root(tmp_path):
    (tmp_path / "crew").mkdir()
    return tmp_path.resolve() / "crew"


@pytest.fixture
def excise(root, tmp_path, monkeypatch):
    """Runs a command in `root`. With --json it gives the parsed output."""
    monkeypatch.setenv("EXCISE_HOME", str(tmp_path / "home"))
    monkeypatch.chdir(root)

    def run(line, code=0):
        done = CliRunner().invoke(app, line.split(), catch_exceptions=False)
        assert done.exit_code == code, done.output
        return json.loads(done.stdout) if "--json" in line else done.output

    return run
