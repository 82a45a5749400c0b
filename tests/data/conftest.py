import io

import numpy as np
import pandas as pd
import pytest

from fda_core.data import read_dataset


@pytest.fixture
def frame():
    """A clean table: three measurements, and a label sorted by class as real files often are."""
    X = np.random.default_rng(0).normal(5, 2, (12, 3)).round(2)
    return pd.DataFrame(X, columns=["length", "width", "mass"]).assign(
        kind=np.repeat(["ash", "elm", "oak"], 4)
    )


@pytest.fixture
def read():
    """read_dataset on content, given as bytes or as pasted text."""

    def read(content, *arguments, **options):
        file = io.BytesIO(content) if isinstance(content, bytes) else io.StringIO(content)
        return read_dataset(file, *arguments, **options)

    return read


@pytest.fixture
def assert_is_frame(frame):
    def check(dataset, named=True):
        np.testing.assert_array_equal(dataset.X, frame.iloc[:, :3])
        assert dataset.y.tolist() == frame["kind"].tolist()
        assert dataset.unknown_X is None
        assert not named or dataset.feature_names == ["length", "width", "mass"]

    return check
