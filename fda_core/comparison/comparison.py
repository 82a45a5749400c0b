"""Accuracy against time, for several methods on several splits of several data sets."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.utils import check_array

from ..data import Dataset, Preprocessor, health_report
from ..data.dependence import with_groups
from ..data.wording import counted
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators.checks import check_number
from ..estimators.methods import METHODS
from ..evaluation.folds import Split, checked_inputs, holdout, with_duplicates
from ..evaluation.notes import once_each
from ..evaluation.training import final_step
from ..runtime.progress import tracked
from .peers import PEERS, Peer
from .trials import Benchmark, HeldOut, Measurement, Turn, distances_from_exact, title, trials_of
from .verdict import judge

USUAL_METHODS = ("sketched", "two-stage", "random-features")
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
    keep_groups: bool = True,
    preprocessing: Mapping[str, Any] | None = None,
    preprocessor: Any = None,
    time_budget: float | None = None,
    random_state: int = 0,
    turn: Turn = nullcontext,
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
        Keys of `METHODS`, the peers "qda", "logistic", "svm", "knn", "pls-da", "forest" and
        "sklearn-shrinkage", and any scikit-learn classifiers. A dict names the classifiers.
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
    keep_groups : bool
        False ignores a Dataset's groups, and does not look for near copies or time order.
    preprocessing : dict, optional
        As for a `Study`. A Dataset is standardized and its gaps are filled, unless this says otherwise.
        X and y are used as they are, unless this is given.
    preprocessor : transformer, optional
        One of your own, in place of that. Either is learned on the training rows.
    time_budget : float, optional
        Seconds of computing, shared equally among the splits.
    random_state : int
        The first split's and the first fit's seed.
    turn : callable, optional
        Gives a context manager to enter around each fit, such as a lock that keeps other timed work away.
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
    if preprocessing is not None and preprocessor is not None:
        raise Refusal("Give either preprocessing or a preprocessor, not both.")
    sets, (keys, peers) = _data_sets(X, y, groups, is_test), _contenders(methods)
    METHODS["exact"].build(**settings)._check_parameters()
    if dimensions is None:
        dimensions = "auto" if len(sets) > 1 else None
    elif not isinstance(dimensions, str):
        dimensions = list(dimensions)

    fits: list[Measurement] = []
    verdicts: list[str] = []
    notes: list[str] = []
    left, rounds_left = math.inf if time_budget is None else time_budget, len(sets) * n_splits
    seeds = range(random_state, random_state + n_seeds)
    for name in tracked(list(sets)):
        data, own_notes = _grouped(sets[name], keep_groups)
        steps = preprocessor if preprocessor is not None else _preprocessor(data, preprocessing)
        units, copied = with_duplicates(data.X, data.groups)
        own_fits: list[Measurement] = []
        for split in tracked(range(n_splits)):
            if is_test is not None or test_size is None:
                train, test = _given_split(name, data.is_test)
            else:
                train, test = holdout(data.y, test_size, units, random_state + split)
                own_notes += copied
            X_train, X_test = _prepared(data, (train, test), steps)
            held_out = HeldOut.of(data.y, test, units, name, split)
            training_groups = None if units is None else units[train]
            benchmark = Benchmark(X_train, data.y[train], X_test, held_out, training_groups, settings, peers)
            trials = trials_of(keys, dimensions, seeds, benchmark.size, peers)
            measured = {fit.trial: fit for fit in benchmark.run(trials, max(left, 0) / rounds_left, turn)}
            own_fits += [measured[trial] for trial in trials]
            left, rounds_left = left - benchmark.spent, rounds_left - 1
        verdict, prefix = judge(own_fits), f"{name}: " if len(sets) > 1 else ""
        fits += own_fits
        verdicts.append(prefix + verdict.text)
        notes += [_prefixed(prefix, note) for note in dict.fromkeys([*own_notes, *verdict.details])]

    table = as_table(fits)
    table.attrs = {"verdict": "\n".join(verdicts), "notes": [*notes, *remarks(fits)]}
    return table


def _prefixed(prefix: str, note: str) -> Diagnostic:
    if isinstance(note, Diagnostic):
        return Diagnostic(prefix + note, note.kind, note.severity, note.names)
    return Diagnostic(prefix + note)


def _is_bare(data: Dataset) -> bool:
    """Whether it was given as X and y, which are taken as they are."""
    return not data.feature_names


def _grouped(data: Dataset, keep_groups: bool) -> tuple[Dataset, list[str]]:
    """With the groups that a Study would find, and with what puts every result on it in doubt."""
    data = data if keep_groups else replace(data, groups=None)
    if _is_bare(data):
        return data, []
    data, found = with_groups(data) if keep_groups else (data, [])
    return data, [*(finding for finding in health_report(data) if finding.is_grave), *found]


def _preprocessor(data: Dataset, preprocessing: Mapping[str, Any] | None) -> Preprocessor | None:
    if preprocessing is not None or not _is_bare(data):
        return Preprocessor.for_data(data, **preprocessing or {})
    if not np.isfinite(data.X.sum()):
        raise Refusal("X has missing (NaN) or infinite values. Give preprocessor=Preprocessor().")
    return None


def _data_sets(X: Any, y: Any, groups: Any, is_test: Any) -> dict[str, Dataset]:
    if y is not None and not isinstance(X, Dataset | Mapping):
        return {"data": _checked(X, y, groups, is_test)}
    given = [X] if isinstance(X, Dataset) else X
    if isinstance(given, list | tuple) and all(isinstance(data, Dataset) for data in given):
        given = dict(zip(_numbered([data.name for data in given]), given, strict=True))
    if not (isinstance(given, Mapping) and given) or any(part is not None for part in (y, groups, is_test)):
        raise Refusal("Give X and y, or else Datasets, which bring their own labels, groups and splits.")
    return {
        str(name): _checked_dataset(d) if isinstance(d, Dataset) else _checked(*d)
        for name, d in given.items()
    }


def _checked_dataset(data: Dataset) -> Dataset:
    checked = _checked(data.X, data.y, data.groups, data.is_test)
    return replace(data, X=checked.X, y=checked.y, groups=checked.groups, is_test=checked.is_test)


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


def _prepared(data: Dataset, split: Split, preprocessor: Any) -> Iterator[Any]:
    if preprocessor is None:
        return (data.X[rows] for rows in split)
    fitted = clone(preprocessor)
    parts = fitted.fit_transform(data.X[split[0]], data.y[split[0]]), fitted.transform(data.X[split[1]])
    return (check_array(part, accept_sparse="csr") for part in parts)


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
        Diagnostic(
            f"{counted(len(names), 'fit')} did not run ({'; '.join(dict.fromkeys(names))}). {reason}",
            "skipped",
        )
        for reason, names in missed.items()
    ]
    said = (_prefixed(f"{title(fit.trial.method)}: ", note) for fit in fits for note in fit.notes)
    return [*notes, *once_each(said)]
