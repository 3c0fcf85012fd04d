import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=25, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def corpus():
    """A folder of other people's profiler files, which cannot be part of this project."""
    folder = os.environ.get("REPORTGEN_CORPUS")
    if not folder:
        pytest.skip("REPORTGEN_CORPUS is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def hostile_site(tmp_path_factory):
    """The folder of a site that has every page, and names that must stay text."""
    from tests.render.experiment import build_hostile

    return build_hostile(tmp_path_factory.mktemp("hostile"))


@pytest.fixture(scope="session")
def showcase_site(tmp_path_factory):
    from tests.render.experiment import build_showcase

    return build_showcase(tmp_path_factory.mktemp("showcase") / "site")
