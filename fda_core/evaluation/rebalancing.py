"""Folds that train on equal numbers of each class, so that holding a row out does not count against it."""

from __future__ import annotations

import numpy as np
import pandas as pd
from scipy.stats import rankdata

Split = tuple[np.ndarray, np.ndarray]
_TOLERATED_AUC_BIAS = 0.03


def evened_splits(splits: list[Split], y: np.ndarray, groups: np.ndarray | None) -> list[Split]:
    """The same folds, trimmed so that all train on the same number of each class. Empty if there is no need.

    Holding a row out makes its class rarer in training, which moves priors and boundaries against it. On
    noise, leave-one-out then gives an AUC far below 0.5, and a rule that trusts only its priors scores 0.
    """
    classes, codes = np.unique(y, return_inverse=True)
    counts = np.array([np.bincount(codes[train], minlength=len(classes)) for train, _ in splits])
    truth = np.concatenate([codes[test] for _, test in splits])
    shares, sizes = counts / counts.sum(axis=1, keepdims=True), [len(test) for _, test in splits]
    fewest, biases = counts.min(axis=0), [0.0]
    for k in np.flatnonzero(fewest):
        if 0 < (is_own := truth == k).sum() < len(truth):  # How far the priors alone would move its AUC.
            ranks = rankdata(np.repeat(shares[:, k], sizes))
            biases.append((ranks[~is_own].mean() - ranks[is_own].mean()) / len(truth))
    if np.sum(biases) <= _TOLERATED_AUC_BIAS * (len(biases) - 1):
        return []

    rng, units = np.random.default_rng(0), np.arange(len(y)) if groups is None else groups
    evened = []
    for train, test in splits:
        train = train[np.argsort(rng.permutation(len(y))[units[train]], kind="stable")]  # Group by group.
        places = pd.Series(train).groupby(codes[train]).cumcount().to_numpy()
        evened.append((np.sort(train[(places < fewest[codes[train]]) | (fewest[codes[train]] == 0)]), test))
    return evened
