import numpy as np
import pytest
from scipy import sparse

from fda_core.data import SAMPLES, DataError, load_sample

PUBLISHED = {
    "spirals": (600, 2, 2),
    "austen": (900, 6560, 6),
    "iris": (150, 4, 3),
    "wine": (178, 13, 3),
    "penguins": (344, 4, 3),
    "breast-cancer": (569, 30, 2),
    "digits": (1797, 64, 10),
    "vowel": (990, 10, 11),
    "letter": (20_000, 16, 26),
    "srbct": (83, 2308, 4),
    "orl-faces": (400, 10_304, 40),
    "fashion-mnist": (10_000, 784, 10),
}


@pytest.mark.parametrize("name", [name for name, sample in SAMPLES.items() if sample.n_samples is None])
def test_real_samples_have_their_published_sizes(name):
    dataset = load_sample(name)
    assert (*dataset.X.shape, len(set(dataset.y))) == PUBLISHED[name]
    assert (len(dataset.sample_names), len(dataset.feature_names)) == dataset.X.shape
    assert dataset.X.dtype == float
    assert dataset.image_shape is None or np.prod(dataset.image_shape) == dataset.X.shape[1]


@pytest.mark.parametrize("name", [name for name, sample in SAMPLES.items() if sample.n_samples])
def test_generators_follow_their_size_and_seed(name):
    sizes = {"n_samples": 30, "n_features": 50 if SAMPLES[name].n_features else None}
    first, again, other = (load_sample(name, **sizes, random_state=seed).X for seed in (1, 1, 2))
    assert first.shape == (30, sizes["n_features"] or 2)
    assert sparse.issparse(first) == (name == "sparse")
    assert abs(first - again).max() == 0 < abs(first - other).max()


def test_bad_requests():
    with pytest.raises(ValueError, match="Choose from: iris"):
        load_sample("irises")
    with pytest.raises(ValueError, match="fixed"):
        load_sample("iris", n_samples=20)
    with pytest.raises(DataError, match="limit"):
        load_sample("tall", n_samples=10**9)
