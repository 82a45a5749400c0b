"""The built-in data sets, each with the settings that suit it."""

from __future__ import annotations

import string
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np
from sklearn import datasets

from ..errors import Refusal
from . import generators
from .dataset import Dataset
from .limits import check_shape
from .reading import read_dataset
from .reading.formats.images import pixel_names

_INSTALLED = Path(__file__).parent / "sample_data"
SAMPLE_FOLDER = _INSTALLED if _INSTALLED.is_dir() else Path(__file__).parents[2] / "sample_data"
MIN_SAMPLES = 10


@dataclass(frozen=True)
class Sample:
    title: str
    about: str
    loader: Callable[..., Dataset]
    method: str = "exact"
    dimension: int | None = None
    """What the dashboard starts with, where the automatic one would keep a visitor waiting."""
    n_samples: int | None = None
    """The default number of rows of a generator; None for real data."""
    n_features: int | None = None
    """The default number of features; None where it cannot be changed."""


def load_sample(
    name: str, *, n_samples: int | None = None, n_features: int | None = None, random_state: int | None = 0
) -> Dataset:
    """Load a built-in data set.

    Parameters
    ----------
    name : str
        A key of `fda_core.data.SAMPLES`, such as "iris", "srbct" or "tall".
    n_samples, n_features : int, optional
        The size of a generated sample. A size that the sample fixes is refused.
    random_state : int or None
        The seed of a generated sample.

    Returns
    -------
    Dataset
    """
    key = name.strip().lower().replace("_", "-")
    if key not in SAMPLES:
        raise Refusal(f"There is no sample named {name!r}. Choose from: {', '.join(SAMPLES)}.")
    sample = SAMPLES[key]
    sizes = {}
    for option, asked, default, least in (
        ("n_samples", n_samples, sample.n_samples, MIN_SAMPLES),
        ("n_features", n_features, sample.n_features, 1),
    ):
        if asked is not None and default is None:
            raise Refusal(f"{option} is fixed for the sample {key!r}. Leave it out.")
        if asked is not None and asked < least:
            raise Refusal(f"{option} must be at least {least}, not {asked}.")
        if default is not None:
            sizes[option] = int(asked or default)
    data = sample.loader(**sizes, seed=random_state) if sizes else sample.loader()
    return replace(
        data,
        name=key,
        label_column=None,
        notes=[],
        reading=sizes | {"random_state": random_state} if sizes else {},
    )


def _dataset(X: np.ndarray, y: np.ndarray, feature_names: list[str], **fields: object) -> Dataset:
    names = np.arange(1, len(y) + 1).astype(str)
    return Dataset(X.astype(float, copy=False), y, feature_names, names, **fields)  # type: ignore[arg-type]


def _from_scikit_learn(load: Callable, classes: list[str] | None = None) -> Dataset:
    bunch = load()
    y = np.array(classes or bunch.target_names, str)[bunch.target]
    if "images" in bunch:
        shape = bunch.images.shape[1:]
        return _dataset(bunch.data, y, pixel_names(shape), image_shape=shape)
    return _dataset(bunch.data, y, [str(name) for name in bunch.feature_names])


def _shipped(name: str) -> Dataset:
    with np.load(SAMPLE_FOLDER / f"{name}.npz") as file:
        shape = tuple(file["image_shape"].tolist()) if "image_shape" in file else None
        names = pixel_names(shape) if shape else file["feature_names"].tolist()
        return _dataset(
            file["X"], file["y"], names, groups=file.get("groups"), is_test=file["is_test"], image_shape=shape
        )


def _penguins() -> Dataset:
    import pandas as pd

    measurements = ["bill_length_mm", "bill_depth_mm", "flipper_length_mm", "body_mass_g"]
    table = pd.read_csv(SAMPLE_FOLDER / "penguins.csv")
    return _dataset(table[measurements].to_numpy(), table["species"].to_numpy(str), measurements)


def _generated(generate: Callable, *, n_samples: int, n_features: int = 2, seed: int | None) -> Dataset:
    is_text = generate is generators.documents
    check_shape(n_samples, n_features, stored=100 * n_samples if is_text else None)
    X, codes = generate(n_samples, n_features, np.random.default_rng(seed))
    prefix = "word " if is_text else "x"
    names = [f"{prefix}{j + 1}" for j in range(n_features)]
    return _dataset(X, np.array(list(string.ascii_uppercase))[codes], names)


def _spirals() -> Dataset:
    """Fixed, with a fixed split, so that a study's seed changes nothing but its random features."""
    return replace(_generated(generators.spirals, n_samples=600, seed=0), is_test=np.arange(600) >= 400)


SAMPLES: dict[str, Sample] = {
    "iris": Sample(
        "Iris",
        "Fisher's own example: three species of flower, nearly separated by one axis.",
        partial(_from_scikit_learn, datasets.load_iris),
    ),
    "wine": Sample(
        "Wine",
        "Thirteen chemical measurements in unlike units; two axes separate three cultivars.",
        partial(_from_scikit_learn, datasets.load_wine, ["Barolo", "Grignolino", "Barbera"]),
    ),
    "penguins": Sample(
        "Palmer penguins",
        "An everyday CSV file with text columns and missing values: three species by body size.",
        _penguins,
    ),
    "breast-cancer": Sample(
        "Breast cancer",
        "Two classes give a single axis: benign and malignant tumours by the shape of their nuclei.",
        partial(_from_scikit_learn, datasets.load_breast_cancer),
    ),
    "digits": Sample(
        "Handwritten digits",
        "Ten classes of 8 × 8 images need more than two axes to come apart.",
        partial(_from_scikit_learn, datasets.load_digits),
    ),
    "vowel": Sample(
        "Spoken vowels",
        "Eleven vowels, tested on new speakers: two axes predict better than all ten.",
        partial(_shipped, "vowel"),
    ),
    "letter": Sample(
        "Letter recognition",
        "20,000 printed capitals with curved class boundaries, where random features pay off.",
        partial(_shipped, "letter"),
        method="random-features",
        dimension=1000,
    ),
    "srbct": Sample(
        "Childhood tumours (SRBCT)",
        "2,308 genes but only 83 samples: the case for regularization.",
        partial(_shipped, "srbct"),
    ),
    "orl-faces": Sample(
        "ORL faces",
        "Forty people in 10,304 pixels; the axes are themselves images, the Fisherfaces.",
        partial(_shipped, "orl-faces"),
    ),
    "fashion-mnist": Sample(
        "Fashion-MNIST",
        "10,000 pictures of clothes: large enough to weigh speed against accuracy.",
        partial(_shipped, "fashion-mnist"),
    ),
    "austen": Sample(
        "Jane Austen's novels",
        "900 paragraphs of real text: which words tell six novels apart?",
        lambda: read_dataset(SAMPLE_FOLDER / "austen.csv.gz", "novel"),
    ),
    "cigars": Sample(
        "Cigars",
        "Two long, parallel clouds: the direction of most variance is not the one that separates them.",
        partial(_generated, generators.cigars),
        n_samples=300,
    ),
    "rings": Sample(
        "Rings",
        "Three rings that no straight line separates, but a kernel does.",
        partial(_generated, generators.rings),
        method="kernel",
        n_samples=600,
    ),
    "moons": Sample(
        "Moons",
        "Two interlocking arcs: a line gets most points right, and a kernel nearly all.",
        partial(_generated, generators.moons),
        method="kernel",
        n_samples=600,
    ),
    "spirals": Sample(
        "Spirals",
        "Two arms that wind round each other: a hard test of a curved boundary.",
        _spirals,
        method="kernel",
    ),
    "masked": Sample(
        "Masked signal",
        "A small difference under strong, irrelevant variation: too little δ fails, and so does too much.",
        partial(_generated, generators.masked),
        n_samples=300,
        n_features=200,
    ),
    "replicates": Sample(
        "Replicated noise",
        "Pure noise, with each subject measured three times: a careless split scores nearly 100%.",
        partial(_generated, generators.replicates),
        n_samples=300,
        n_features=200,
    ),
    "tall": Sample(
        "Very tall",
        "Far more rows than features: a small sketch of the rows finds the same axes.",
        partial(_generated, generators.tall),
        method="sketched",
        n_samples=30_000,
        n_features=1_000,
    ),
    "wide": Sample(
        "Very wide",
        "Far more features than rows: a random projection keeps the classes apart.",
        partial(_generated, generators.wide),
        method="sketched",
        n_samples=2_000,
        n_features=10_000,
    ),
    "sparse": Sample(
        "Sparse text",
        "Simulated documents on five topics: almost all zeros, and never made dense.",
        partial(_generated, generators.documents),
        n_samples=3_000,
        n_features=20_000,
    ),
    "noise": Sample(
        "Pure noise",
        "Nothing to find: the training rows separate perfectly, and the held-out rows do not.",
        partial(_generated, generators.noise),
        n_samples=40,
        n_features=500,
    ),
}
