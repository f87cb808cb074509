import os
import signal
import tempfile

import pytest
from hypothesis import settings

from rlcore.algorithms import ALGORITHMS
from rlcore.envs.catalogue import ENVIRONMENTS

settings.register_profile("quick", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("quick")

signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job is started ignoring Ctrl-C

# No test, and no server that one starts, may touch the user's own saved runs.
_STORE = tempfile.TemporaryDirectory(prefix="rlcore-tests-")
os.environ["RLCORE_RUNS"] = _STORE.name
os.environ.pop("RLCORE_CHECKPOINT_SECONDS", None)


@pytest.fixture(autouse=True, scope="module")
def catalogues_as_shipped():
    """What one file's tests load, such as a user's algorithm, would otherwise be the next one's default."""
    before = [(catalogue, dict(catalogue)) for catalogue in (ALGORITHMS, ENVIRONMENTS)]
    yield
    for catalogue, entries in before:
        for name in catalogue.keys() - entries.keys():
            del catalogue[name]


@pytest.fixture
def empty_store(tmp_path, monkeypatch):
    monkeypatch.setenv("RLCORE_RUNS", str(tmp_path / "store"))
    return tmp_path / "store"


def pytest_unconfigure():
    _STORE.cleanup()
