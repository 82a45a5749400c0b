"""Folds that train on equal numbers of each class, so that holding a row out does not count against it.

Holding a row out makes its class rarer in training, which moves priors and boundaries against it. On noise,
leave-one-out then gives an AUC far below 0.5, and a rule that trusts only its priors scores 0.
"""

from __future__ import annotations

import numpy as np

from .folds import Split


def holds_out_single_classes(splits: list[Split], codes: np.ndarray) -> bool:
    """Whether most rows of every class are held out with no other class, as in leave-one-out."""
    alone, held = np.zeros((2, codes.max() + 1))
    for _, test in splits:
        counts = np.bincount(codes[test], minlength=len(held))
        held += counts
        alone += counts if np.count_nonzero(counts) == 1 else 0
    return len(splits) > 1 and bool(np.all(alone > held / 2))


def rebalanced(splits: list[Split], codes: np.ndarray, groups: np.ndarray | None) -> list[Split]:
    """The same folds, with rows dropped at random until all train on the same number of each class."""
    counts = np.array([np.bincount(codes[train], minlength=codes.max() + 1) for train, _ in splits])
    fewest = counts.min(axis=0)
    rng, units = np.random.default_rng(0), np.arange(len(codes)) if groups is None else groups
    trimmed = []
    for (train, test), sizes in zip(splits, counts, strict=True):
        train = train[
            np.lexsort([rng.permutation(len(codes))[units[train]], codes[train]])
        ]  # Group by group.
        places = np.arange(len(train)) - (sizes.cumsum() - sizes)[codes[train]]
        trimmed.append((np.sort(train[places < np.where(fewest, fewest, sizes)[codes[train]]]), test))
    return trimmed
