"""Stepwise selection: its time, and its accuracy beside the top features by ANOVA F."""

from functools import partial

import numpy as np
from sklearn.pipeline import make_pipeline

from fda_core import FDA, Preprocessor, feature_path, load_sample
from fda_core.comparison.verdict import duration

from .measuring import Table, measure


def selection() -> Table:
    yield ["Data", "Features kept", "Stepwise selection", "Stepwise accuracy", "ANOVA F accuracy"]
    noise = np.random.default_rng(0).normal(size=(200, 50_000)), np.arange(200) % 4
    samples = [(load_sample(name), size) for name, size in [("srbct", 5), ("digits", 10), ("orl-faces", 20)]]
    for name, X, y, size in [("noise", *noise, 20), *((d.name, d.X, d.y, size) for d, size in samples)]:
        selectors = [Preprocessor(top_k=size, selection=kind) for kind in ("stepwise", "anova")]
        seconds = measure(partial(selectors[0].fit, X, y)).seconds
        paths = [feature_path(X, y, [size], estimator=make_pipeline(s, FDA()), repeats=5) for s in selectors]
        shape = "{:,} × {:,}".format(*X.shape)
        yield [f"{name}, {shape}", str(size), duration(seconds), *(f"{p.accuracy[0]:.1%}" for p in paths)]
