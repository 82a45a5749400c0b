"""What preparing rows costs beside a fit, and what a model makes of incomplete or strange samples."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
import pandas as pd

from fda_core import FDA, Preprocessor, Study, load_sample, read_dataset
from fda_core.comparison.verdict import duration

from .measuring import Table, measure, measure_in_turns, megabytes

_SAMPLES = ("wine", "breast-cancer", "digits", "srbct", "orl-faces")


def scaling(shrink: int = 1) -> Table:
    """The default preprocessing, in place as a Study does it. `shrink` divides the longer side."""
    yield ["Data", "Size", "Standardizing", "Its peak memory", "FDA().fit"]
    for n, p, kind in (60_000, 784, np.float32), (1_000_000, 20, float), (300, 50_000, float):
        n, p = (n // shrink, p) if n > p else (n, p // shrink)
        X, y = np.random.default_rng(0).standard_normal((n, p), kind), np.arange(n) % 10
        steps = partial(Preprocessor("conditional", scaling="standard").fit_transform, X, copy=False)
        works: list[Callable[[], object]] = [steps, partial(FDA().fit, X, y)]
        ours, fit = measure_in_turns(works)
        cost = duration(ours.seconds), megabytes(ours.peak_bytes), duration(fit.seconds)
        yield [f"{n:,} × {p:,}, {X.dtype}", megabytes(X.nbytes), *cost]


def predicting(shrink: int = 1) -> Table:
    """The new file's label column has another value in every row."""
    yield ["New rows", "Complete", "Its peak memory", "With a tenth of the cells missing"]
    rng, study = np.random.default_rng(0), Study(read_dataset(_table(1000, classes=3), label="label"))
    for n in 10_000 // shrink, 100_000 // shrink:
        new = _table(n, classes=n)
        gapped = new.mask((rng.random(new.shape) < 0.1) & (new.columns != "label"))
        whole, with_gaps = (measure(partial(study.classify, rows)) for rows in (new, gapped))
        yield [f"{n:,}", duration(whole.seconds), megabytes(whole.peak_bytes), duration(with_gaps.seconds)]


def incomplete() -> Table:
    """Accuracy on the held-out rows without 45% of their columns, over five choices of those."""
    yield ["Data", "Medians", "Conditional", "Refitted on the measured columns"]
    for name in _SAMPLES:
        data, rng, hits = load_sample(name), np.random.default_rng(0), []
        split = Study(data).split
        labelled, X, y = data.take(split.train), data.X[split.test], data.y[split.test]
        studies = [Study(labelled, preprocessing={"impute": how}) for how in ("median", "conditional")]
        for _ in range(5):
            is_lost = rng.permutation(X.shape[1]) < 0.45 * X.shape[1]
            names = np.array(data.feature_names)[~is_lost].tolist()
            refit = Study(replace(labelled, X=labelled.X[:, ~is_lost], feature_names=names, image_shape=None))
            results = [study.classify(np.where(is_lost, np.nan, X)) for study in studies]
            hits.append(
                [np.mean(r.table["predicted"] == y) for r in (*results, refit.classify(X[:, ~is_lost]))]
            )
        yield [name, *(f"{share:.1%}" for share in np.mean(hits, axis=0))]


def typicality() -> Table:
    """The share below 0.01: of held-out members over five splits, and of five classes left out in turn."""
    yield ["Data", "Members called atypical", "Strangers called atypical"]
    for name in _SAMPLES:
        data, members, strangers = load_sample(name), [], []
        for seed in range(5):
            split = Study(data, seed=seed).split
            members += [*Study(data.take(split.train)).classify(data.X[split.test]).table["typicality"]]
        if len(classes := np.unique(data.y)) > 2:
            for absent in classes[:5]:
                strangers += [
                    *Study(data, leave_out=[absent]).classify(data.X[data.y == absent]).table["typicality"]
                ]
        yield [
            name,
            *(f"{np.mean(np.array(some) < 0.01):.1%}" if some else "" for some in (members, strangers)),
        ]


def _table(n: int, classes: int) -> pd.DataFrame:
    X = np.random.default_rng(n).normal(size=(n, 20)) + np.arange(n)[:, None] % 3
    return pd.DataFrame(X).add_prefix("x").assign(label=[f"c{i % classes}" for i in range(n)])
