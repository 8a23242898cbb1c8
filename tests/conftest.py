"""Real stores for the tests. Each test has a workspace of its own, and only that is ever wiped."""

import os
import uuid
from types import SimpleNamespace

import pytest

from excise.app.local_neo4j import LocalNeo4j, free_port
from excise.app.service import Service
from excise.app.settings import Settings
from excise.graph.errors import ExciseError
from support.api import Api, Clock
from support.processes import TOKEN, environment_of, unavailable

# A developer's own settings must not point the tests at real data.
for name in [name for name in os.environ if name.startswith("EXCISE_") and not name.startswith("EXCISE_TEST_")]:
    del os.environ[name]
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # The tests start Excise many times.
os.environ["JDK_JAVA_OPTIONS"] = "-XX:TieredStopAtLevel=1"  # Optimising costs a short-lived Neo4j more than it saves.
os.environ |= {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}
for who in ("AUTHOR", "COMMITTER"):
    os.environ |= {f"GIT_{who}_NAME": "Excise tests", f"GIT_{who}_EMAIL": "tests@example.invalid"}


def started_neo4j(folder):
    try:
        return LocalNeo4j(folder, free_port(), heap="1g").start()
    except ExciseError as error:
        unavailable(str(error))


@pytest.fixture(scope="session")
def own_neo4j(tmp_path_factory):
    """A server that a test may kill (`.process.kill()`), if it calls `.start()` again before it ends."""
    server = started_neo4j(tmp_path_factory.mktemp("neo4j"))
    yield server
    server.stop()


@pytest.fixture(scope="session")
def neo4j(request):
    if uri := os.environ.get("EXCISE_TEST_NEO4J_URI"):
        user = os.environ.get("EXCISE_TEST_NEO4J_USER", "neo4j")
        return SimpleNamespace(uri=uri, user=user, password=os.environ["EXCISE_TEST_NEO4J_PASSWORD"])
    return request.getfixturevalue("own_neo4j")


@pytest.fixture
def clock():
    return Clock()


@pytest.fixture
def embedded_settings(tmp_path_factory):
    """Keyword arguments for Settings."""
    home = tmp_path_factory.mktemp("excise") / "home"
    return {"home": home, "token": TOKEN, "workspace": f"test-{uuid.uuid4().hex[:12]}"}


@pytest.fixture(params=["sqlite", "neo4j"])
def settings(request, embedded_settings):
    """Keyword arguments for Settings, once for each store."""
    if request.param == "sqlite":
        yield embedded_settings
        return
    server = request.getfixturevalue("neo4j")
    given = embedded_settings | {"neo4j_uri": server.uri, "neo4j_user": server.user, "neo4j_password": server.password}
    yield given
    service = Service(Settings(**given))
    for workspace in service.store.workspaces():
        if workspace.startswith(given["workspace"]):
            service.store.drop_workspace(workspace)
    service.close()


@pytest.fixture
def open_api(clock):
    """Opens a service on these settings, as a restart or another replica would, and closes it after the test."""
    services = []

    def open_(given, **overrides):
        services.append(Service(Settings(**given | overrides), clock))
        return Api(services[-1], services[-1].settings.workspace)

    yield open_
    for service in services:
        service.close()


@pytest.fixture
def api(settings, open_api):
    """On both stores. It has `.workspace` and `.service` too."""
    return open_api(settings)


@pytest.fixture
def embedded_api(embedded_settings, open_api):
    return open_api(embedded_settings)


@pytest.fixture
def environment(settings):
    """For `run_excise` and `serving`, on both stores. It names the same workspace as `api`."""
    return environment_of(settings)


@pytest.fixture
def embedded_environment(embedded_settings):
    return environment_of(embedded_settings)
