import pytest

from support.removals import CREW, Project


@pytest.fixture
def project(embedded_settings, open_api, tmp_path):
    """Makes a repository of the crew and these files. Keyword arguments are the operator's settings."""
    return lambda files=None, **settings: Project(
        open_api(embedded_settings, **settings), tmp_path, CREW | (files or {})
    )


@pytest.fixture
def crew(api, tmp_path):
    """On both stores."""
    return Project(api, tmp_path, CREW)


@pytest.fixture
def bare(embedded_api):
    """A workspace with no repository."""
    return Project(embedded_api)
