"""What groups add to the time of each check, and how that time grows with ten times the rows."""

from collections.abc import Callable
from functools import partial

import numpy as np

from fda_core import FDA, delta_path, evaluate, feature_path, holdout, permutation_test
from fda_core.comparison import duration

from .coverage import Case
from .measuring import Table, measure_in_turns

_REPLICATES = 4
_CHECKS: dict[str, Callable] = {
    "holdout": lambda X, y, groups: holdout(y, groups=groups),
    "evaluate": lambda X, y, groups: evaluate(FDA(), X, y, groups=groups, repeats=1).headline,
    "delta_path": lambda X, y, groups: delta_path(X, y, np.geomspace(0.01, 10, 12), groups=groups),
    "feature_path": lambda X, y, groups: feature_path(X, y, [1, 3, 10], groups=groups).interval,
    "permutation_test": lambda X, y, groups: permutation_test(FDA(), X, y, 99, groups=groups),
}


def groups(
    shapes: tuple[tuple[int, int], ...] = ((4000, 20), (40_000, 20), (120, 500), (1200, 500)),
) -> Table:
    yield ["Check", "Data", "Without groups", f"In groups of {_REPLICATES}", "Ratio"]
    for name, check in _CHECKS.items():
        for n, p in shapes:
            X, y, subjects = Case("", n // _REPLICATES, p, _REPLICATES).draw(0, 2)
            plain, grouped = measure_in_turns([partial(check, X, y, each) for each in (None, subjects)])
            times = duration(plain.seconds), duration(grouped.seconds)
            yield [f"`{name}`", f"{n:,} × {p:,}", *times, f"{grouped.seconds / plain.seconds:.1f}"]
