import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

settings.register_profile(
    "quick",
    derandomize=True,
    deadline=None,
    max_examples=25,
    database=None,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def _no_downloads(tmp_path_factory):
    """No test fetches a dataset from its real address, or touches the user's cache."""
    empty = tmp_path_factory.mktemp("offline")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PYAGC_MIRROR", (empty / "mirror").as_uri())
        patch.setenv("PYAGC_CACHE", str(empty / "cache"))
        yield


@pytest.fixture(scope="session")
def data_dir():
    """The folder of real graphs, with planetoid/, npz/ and wild/ in it."""
    folder = os.environ.get("PYAGC_TEST_DATA")
    if not folder:
        pytest.skip("PYAGC_TEST_DATA is not set")
    return Path(folder).resolve()
