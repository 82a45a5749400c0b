import gc
import os

import pytest
from hypothesis import settings

from fda_core import load_sample

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=15, database=None)
settings.load_profile("seeded")
# For the processes that start from here: idle BLAS threads would spin on the core that another test needs.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")


def pytest_collection_finish():
    gc.freeze()  # Collections then skip the libraries' objects, which are most of their cost.


@pytest.fixture
def iris():
    data = load_sample("iris")
    return data.X, data.y


@pytest.fixture
def wine():
    data = load_sample("wine")
    return data.X, data.y


@pytest.fixture
def timed_once(monkeypatch):
    """Short fits are not repeated for a steadier time."""
    monkeypatch.setattr("fda_core.comparison.timing._LONG_SECONDS", 0)
