"""Accuracy against time, for several methods on several splits of several data sets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_array

from ..data import Dataset, Preprocessor, health_report
from ..data.wording import counted
from ..errors import Refusal
from ..estimators.checks import check_number
from ..estimators.methods import METHODS
from ..evaluation.folds import Split, checked_inputs, fitting_groups, holdout, with_duplicates
from ..evaluation.notes import has_unlike_units, once_each
from ..evaluation.training import final_step
from ..runtime.progress import tracked
from .peers import PEERS, Peer
from .trials import Arena, HeldOut, Measurement, distances_from_exact, title, trials_of
from .verdict import judge

USUAL_METHODS = ("sketched", "two-stage", "random-features")
_UNLIKE_UNITS = (
    "The features vary on very different scales, which can hold back kernels and approximations. Compare "
    "them with standard scaling too."
)
COLUMNS = [
    *("method", "dimension", "seed", "delta", "accuracy", "fit_seconds", "predict_seconds", "memory_mb"),
    *("subspace_distance", "skipped", "extrapolated_seconds", "settings", "data", "split", "baseline"),
]


def compare(
    X: Any,
    y: ArrayLike | None = None,
    methods: Sequence[Any] | Mapping[str, Any] = USUAL_METHODS,
    dimensions: Sequence[int] | str | None = None,
    n_seeds: int = 3,
    *,
    n_splits: int = 1,
    test_size: float | None = 0.3,
    is_test: ArrayLike | None = None,
    groups: ArrayLike | None = None,
    preprocessor: Any = None,
    time_budget: float | None = None,
    random_state: int = 0,
    **settings: Any,
) -> pd.DataFrame:
    """Fit each method at each dimension and seed, on the same splits.

    The exact methods that these approximate, and scikit-learn's LDA, are always included.

    Parameters
    ----------
    X, y
        Rows and their labels. Or leave out y, and give a `Dataset`, a list of them, or a dict from names to
        Datasets or (X, y) pairs.
    methods : list or dict
        Keys of `METHODS`, the peers "logistic", "svm", "knn", "pls-da", "forest" and "sklearn-shrinkage", and
        any scikit-learn classifiers. A dict names the classifiers.
    dimensions : list of int, "auto" or None
        "auto" is each method's default. None is a sweep up to that, or "auto" for several data sets.
    n_seeds : int
        How often a randomized method is fitted on each split.
    n_splits : int
        How many random splits. Groups and duplicate rows stay on one side.
    test_size : float or None
        The share of rows that is held out. None takes a Dataset's published split.
    is_test, groups : array, optional
        With X and y: a split of your own, and the group of each row.
    preprocessor : transformer, optional
        Learned on the training rows. Without one, a Dataset's missing values are filled.
    time_budget : float, optional
        Seconds of computing, shared equally among the splits.
    random_state : int
        The first split's and the first fit's seed.
    **settings
        Such as `delta`, `kernel` or `classifier`, for every method that takes them.

    Returns
    -------
    DataFrame
        One row a fit. `attrs["verdict"]` says what they come to, and `attrs["notes"]` what qualifies that.
        `comparison_table` turns it into means and standard deviations.
    """
    check_number("n_seeds", n_seeds, whole=True)
    check_number("n_splits", n_splits, whole=True)
    for name in settings:
        if name == "random_state" or not any(method.takes(name) for method in METHODS.values()):
            raise Refusal(f"No method takes the setting {name!r}.")
    if n_splits > 1 and (is_test is not None or test_size is None):
        raise Refusal("A given or published split cannot be repeated. Use random splits, or only one.")
    sets, (keys, peers) = _data_sets(X, y, groups, is_test), _contenders(methods)
    METHODS["exact"].build(**settings)._check_parameters()
    if dimensions is None:
        dimensions = "auto" if len(sets) > 1 else None
    elif not isinstance(dimensions, str):
        dimensions = list(dimensions)

    fits: list[Measurement] = []
    notes = [
        f"{name}: {finding.text}" if len(sets) > 1 else finding.text
        for name, data in sets.items()
        for finding in (health_report(data) if data.feature_names else [])
        if finding.is_grave
    ]
    left = math.inf if time_budget is None else time_budget
    rounds = [(name, split) for name in sets for split in range(n_splits)]
    for done, (name, split) in enumerate(tracked(rounds)):
        data = sets[name]
        units, copied = with_duplicates(data.X, data.groups)
        if is_test is not None or test_size is None:
            train, test = _given_split(name, data.is_test)
        else:
            train, test = holdout(data.y, test_size, units, random_state + split)
            notes += [f"{name}: {note}" if len(sets) > 1 else note for note in copied]
        X_train, X_test = _prepared(data, (train, test), preprocessor, fills_gaps=y is None)
        if not data.image_shape and has_unlike_units(X_train):
            notes.append(f"{name}: {_UNLIKE_UNITS}" if len(sets) > 1 else _UNLIKE_UNITS)
        held_out = HeldOut.of(data.y, test, units, name, split)
        training_groups = None if (fitting := fitting_groups(data.groups, units)) is None else fitting[train]
        arena = Arena(X_train, data.y[train], X_test, held_out, training_groups, settings, peers)
        trials = trials_of(keys, dimensions, range(random_state, random_state + n_seeds), arena.size, peers)
        measured = {fit.trial: fit for fit in arena.run(trials, max(left, 0) / (len(rounds) - done))}
        fits += [measured[trial] for trial in trials]
        left -= arena.spent

    table = as_table(fits)
    verdicts = {name: judge([fit for fit in fits if fit.held_out.data == name]) for name in sets}
    lines = [f"{name}: {verdict}" if len(sets) > 1 else str(verdict) for name, verdict in verdicts.items()]
    table.attrs = {"verdict": "\n".join(lines), "notes": [*dict.fromkeys(notes), *remarks(fits)]}
    return table


def _data_sets(X: Any, y: Any, groups: Any, is_test: Any) -> dict[str, Dataset]:
    if y is not None and not isinstance(X, Dataset | Mapping):
        return {"data": _checked(X, y, groups, is_test)}
    given = [X] if isinstance(X, Dataset) else X
    if isinstance(given, list | tuple) and all(isinstance(data, Dataset) for data in given):
        given = dict(zip(_numbered([data.name for data in given]), given, strict=True))
    if not (isinstance(given, Mapping) and given) or any(part is not None for part in (y, groups, is_test)):
        raise Refusal("Give X and y, or else Datasets, which bring their own labels, groups and splits.")
    return {
        str(name): replace(
            _checked(d.X, d.y, d.groups, d.is_test), feature_names=d.feature_names, image_shape=d.image_shape
        )
        if isinstance(d, Dataset)
        else _checked(*d)
        for name, d in given.items()
    }


def _checked(X: Any, y: Any, groups: Any = None, is_test: Any = None) -> Dataset:
    X, y, groups = checked_inputs(X, y, groups)
    X = check_array(X, accept_sparse="csr", dtype=[np.float64, np.float32], ensure_all_finite=False)
    if is_test is not None and len(is_test := np.asarray(is_test, bool)) != len(y):
        raise Refusal(f"is_test must have one entry for each of the {len(y):,} rows.")
    return Dataset(X, y, [], np.zeros(0), groups=groups, is_test=is_test)


def _contenders(methods: Sequence[Any] | Mapping[str, Any]) -> tuple[list[str], dict[str, Peer]]:
    """The key of each method, and the peers with the user's own classifiers among them."""
    given = [methods] if isinstance(methods, str) else methods
    values = list(given.values() if isinstance(given, Mapping) else given)
    own = [value for value in values if not isinstance(value, str)]
    for value in own:
        if isinstance(value, type) or not all(hasattr(value, need) for need in ("get_params", "predict")):
            raise Refusal(
                f"A method must be a name such as 'svm' or a classifier such as SVC(), not {value!r}."
            )
    if isinstance(given, Mapping):
        names = [str(name) for name, value in given.items() if not isinstance(value, str)]
    else:
        names = [type(final_step(value)).__name__ for value in own]
    names = _numbered(names, taken=[*METHODS, *PEERS, *map(title, [*METHODS, *PEERS])])
    peers = {name: Peer.of(name, value) for name, value in zip(names, own, strict=True)}
    return [*(value for value in values if isinstance(value, str)), *peers], PEERS | peers


def _numbered(names: Sequence[str], taken: Sequence[str] = ()) -> list[str]:
    seen = [[*taken, *names[:i]].count(name) for i, name in enumerate(names)]
    return [f"{name} ({count + 1})" if count else name for name, count in zip(names, seen, strict=True)]


def _given_split(name: str, is_test: np.ndarray | None) -> Split:
    if is_test is None or is_test.all() or not is_test.any():
        raise Refusal(f"{name} has no split into training and held-out rows. Give the share to hold out.")
    return np.flatnonzero(~is_test), np.flatnonzero(is_test)


def _prepared(data: Dataset, split: Split, preprocessor: Any, fills_gaps: bool) -> Iterator[Any]:
    if preprocessor is None and not np.isfinite(data.X.sum()):
        if not fills_gaps:
            raise Refusal("X has missing (NaN) or infinite values. Give preprocessor=Preprocessor().")
        preprocessor = Preprocessor()
    if preprocessor is None:
        return (data.X[rows] for rows in split)
    fitted = clone(preprocessor).fit(data.X[split[0]], data.y[split[0]])
    return (check_array(fitted.transform(data.X[rows]), accept_sparse="csr") for rows in split)


def as_table(fits: Sequence[Measurement]) -> pd.DataFrame:
    """One row a fit."""

    def row(fit: Measurement, distance: float) -> list[Any]:
        known = fit.trial._asdict() | {"subspace_distance": distance}
        known |= {name: getattr(fit.held_out, name) for name in ("data", "split", "baseline")}
        return [known[name] if name in known else getattr(fit, name) for name in COLUMNS]

    return pd.DataFrame(map(row, fits, distances_from_exact(fits)), columns=COLUMNS).astype(
        {"dimension": "Int64", "seed": "Int64"}
    )


def remarks(fits: Sequence[Measurement]) -> list[str]:
    """Which fits did not run, once for each reason, and what the others had to say."""
    missed: dict[str, list[str]] = {}
    for fit in fits:
        if fit.skipped:
            missed.setdefault(fit.skipped, []).append(title(fit.trial.method))
    notes = [
        f"{counted(len(names), 'fit')} did not run ({'; '.join(dict.fromkeys(names))}). {reason}"
        for reason, names in missed.items()
    ]
    return notes + once_each(f"{title(fit.trial.method)}: {note}" for fit in fits for note in fit.notes)
