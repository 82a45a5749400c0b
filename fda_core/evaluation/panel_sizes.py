"""Held-out accuracy against the size of a panel of features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, clone
from sklearn.pipeline import Pipeline, make_pipeline

from ..data import Preprocessor
from ..data.columns import has_gaps, on_columns
from ..data.gaussian import LazyGaussian
from ..data.statistics import dense
from ..data.wording import counted
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import FDA
from ..numerics.rows import Matrix
from ..runtime.lazy import lazy
from ..runtime.progress import share
from .engine import CrossValidation, Predictions
from .feature_tests import first_features
from .intervals import Z
from .notes import summary
from .scores import DOMINANT, Evaluation
from .training import Training


@dataclass(frozen=True, repr=False, eq=False)
class FeaturePath:
    """The result of `feature_path`.

    Attributes
    ----------
    sizes : array
    evaluations : list of Evaluation
        One for each size. That of a size which was picked from this curve is optimistic.
    selections : array, folds × largest size
        The columns that each fold chose, in order of entry, or −1 once there were none left.
    n_features : int
        How many there were to choose from. Here, as in `sizes`, a column of categories counts as one.
    nested : Evaluation or None
        Of the whole procedure: each fold takes the size that its own training rows suggest.
    notes : list of Diagnostic
    """

    sizes: np.ndarray
    evaluations: list[Evaluation]
    selections: np.ndarray
    n_features: int
    notes: list[Diagnostic]
    nested: Evaluation | None = None

    @property
    def accuracy(self) -> np.ndarray:
        """Held-out accuracy at each size, as `evaluate` would give it."""
        return np.array([result.accuracy for result in self.evaluations])

    @property
    def interval(self) -> np.ndarray:
        """The lower and upper 95% limit at each size."""
        return np.array([result.accuracy_interval for result in self.evaluations])

    @property
    def frequency(self) -> np.ndarray:
        """For each feature, the share of the folds that chose it for the largest panel."""
        return self.frequency_at(self.sizes.max())

    def frequency_at(self, size: int) -> np.ndarray:
        """For each feature, the share of the folds that chose it among the first `size`."""
        if not 0 < size <= self.sizes.max():
            raise Refusal(f"size must lie between 1 and {self.sizes.max()}, not {size!r}.")
        chosen = self.selections[:, :size]
        return np.bincount(chosen[chosen >= 0], minlength=self.n_features) / len(chosen)

    @property
    def measure(self) -> str:
        """What the sizes are judged by: "accuracy", or "AUC" where a dominant class keeps that flat."""
        return "AUC" if self.chance > DOMINANT else "accuracy"

    @lazy
    def curve(self) -> np.ndarray:
        """The `measure` at each size, with its lower and upper 95% limit: sizes × 3."""
        if self.measure == "AUC":
            return np.array([result.auc() for result in self.evaluations])
        return np.column_stack([self.accuracy, self.interval])

    @property
    def standard_error(self) -> float:
        """Of the `measure` at the best size."""
        best = self.evaluations[int(self.curve[:, 0].argmax())]
        return (best.auc().value - best.auc().low) / Z if self.measure == "AUC" else best.standard_error

    @property
    def suggested_size(self) -> int:
        """The smallest size that is within one standard error of the best."""
        values = self.curve[:, 0]
        return int(self.sizes[~(values < values.max() - self.standard_error)].min())

    @property
    def suggested(self) -> Evaluation:
        """The evaluation at the suggested size, which is optimistic."""
        return self.evaluations[self.sizes.tolist().index(self.suggested_size)]

    @property
    def chance(self) -> float:
        """The accuracy of always naming the largest class."""
        return self.evaluations[0].baseline

    @property
    def beats_chance(self) -> bool:
        """Whether the suggested panel's result is clearly above a guess's."""
        return self.honest.beats_chance

    @property
    def honest(self) -> Evaluation:
        """What to report: the nested evaluation, or failing that the one at the suggested size."""
        return self.nested or self.suggested

    def __repr__(self) -> str:
        kind = "nested" if self.nested else "optimistic"
        text = f"suggested size {self.suggested_size}, {kind} accuracy {self.honest.headline}"
        return summary(
            "FeaturePath", text if self.beats_chance else f"{text}, not clearly above chance", self.notes
        )


def feature_path(
    X: Any,
    y: ArrayLike,
    sizes: ArrayLike,
    cv: Any = 5,
    groups: ArrayLike | None = None,
    random_state: Any = 0,
    *,
    estimator: Any = None,
    repeats: int = 1,
    nested: bool = False,
) -> FeaturePath:
    """Cross-validate panels of several sizes, with one selection inside each fold.

    Parameters
    ----------
    X, y, cv, groups, random_state, repeats
        As for `evaluate`.
    sizes : list of int
        Numbers of features to keep.
    estimator : classifier or pipeline, default `FDA()`
        What is fitted to each panel. If a pipeline starts with a `Preprocessor`, its steps come before the
        selection. That is stepwise, unless the `Preprocessor` has a `top_k` and so a `selection` of its own.
    nested : bool
        Also cross-validate the choice of the size, by a path inside each fold.

    Returns
    -------
    FeaturePath
    """
    X = X.to_numpy() if isinstance(X, pd.DataFrame) else X
    folds = CrossValidation.of(X, y, cv, groups, random_state, repeats)
    (selector, steps), asked = _parts(estimator), np.atleast_1d(sizes)
    if asked.ndim != 1 or asked.dtype.kind not in "iu" or len(asked) == 0 or asked.min() < 1:
        raise Refusal(f"sizes must be a list of positive whole numbers, not {sizes!r}.")
    p = len(first_features(folds.X.shape[1], selector.categories))
    counts = np.minimum(asked, p).astype(int)
    pipeline = make_pipeline(selector.set_params(top_k=int(counts.max())), *steps)

    def own_choice(fold: Training, test: np.ndarray) -> int:
        part = folds.X[fold.train], folds.y[fold.train], cv if isinstance(cv, Integral) else 5
        inner = CrossValidation.of(
            *part, None if folds.groups is None else folds.groups[fold.train], random_state
        )
        return counts.tolist().index(_path(inner, pipeline, counts, is_inner=True)[0].suggested_size)

    with share(0, 0.3 if nested else 1):
        path, outcomes = _path(folds, pipeline, counts)
    if asked.max() > p:
        path.notes.append(Diagnostic(f"Sizes were cut to the {counted(p, 'feature')} of X.", "sizes cut"))
    if not nested:
        return path
    try:
        with share(0.3, 1):
            choices = folds.each_fold(pipeline, own_choice)
    except Refusal:  # The same rows were just fitted, so it is the folding that fails.
        text = "There are too few rows or groups to nest the choice of the size."
        return replace(path, notes=[*path.notes, Diagnostic(text, "not nested")])
    return replace(path, nested=folds.pooled([own[i] for own, i in zip(outcomes, choices, strict=True)]))


def _path(
    folds: CrossValidation, pipeline: Pipeline, sizes: np.ndarray, is_inner: bool = False
) -> tuple[FeaturePath, Sequence[list[Predictions]]]:
    """With each fold's predictions at each size.

    An inner path only ranks the sizes, so its fits spare the further folds that calibration and groups take.
    """
    selector, *steps = (step for _, step in pipeline.steps)
    starts = first_features(folds.X.shape[1], selector.categories)
    # Training selects again in folds of its own. Given row numbers for X, all sizes share those too.
    numbers = np.arange(len(folds.y))[:, None]

    def work(fold: Training, test: np.ndarray) -> tuple[list[Predictions], np.ndarray]:
        shared, by_size = _Selections(selector, folds.X, folds.y), []
        for size in sizes:
            panel, groups = make_pipeline(_Panel(shared, size), *steps), None if is_inner else folds.groups
            training = Training(panel, numbers, folds.y, fold.train, groups)
            model = training.predicting_model() if is_inner else training.model()
            by_size.append(folds.predictions(training, model, training.prepare(numbers[test])))
        columns = pd.unique(np.searchsorted(starts, shared.learned_on(fold.train)[0].selected_, "right") - 1)
        return by_size, np.pad(columns, (0, sizes.max() - len(columns)), constant_values=-1)

    outcomes, selections = zip(*folds.each_fold(pipeline, work), strict=True)
    evaluations = [folds.pooled(at_size) for at_size in zip(*outcomes, strict=True)]
    return FeaturePath(
        sizes, evaluations, np.array(selections), len(starts), [*evaluations[0].notes]
    ), outcomes


def _parts(estimator: Any) -> tuple[Preprocessor, list[Any]]:
    """The step that selects the panel, and those that follow it."""
    estimator = FDA() if estimator is None else estimator
    steps = [step for _, step in estimator.steps] if isinstance(estimator, Pipeline) else [estimator]
    selector = clone(steps.pop(0)) if isinstance(steps[0], Preprocessor) else Preprocessor()
    if not steps or not hasattr(steps[-1], "predict"):
        raise Refusal(f"estimator must be a classifier, or a pipeline that ends in one, not {estimator!r}.")
    selection = selector.selection if selector.top_k else "stepwise"
    return selector.set_params(selection=selection), steps


class _Selections:
    """Selects once for each set of training rows."""

    def __init__(self, selector: Preprocessor, X: Matrix, y: np.ndarray) -> None:
        self._selector, self._X, self._y = selector, X, y
        self._done: dict[bytes, tuple[Preprocessor, Matrix]] = {}

    def learned_on(self, rows: np.ndarray) -> tuple[Preprocessor, Matrix]:
        """The selector fitted to these rows, and every row of X as it prepares them, with any gaps open."""
        if (key := rows.astype(np.int64).tobytes()) not in self._done:
            fitted = clone(self._selector).fit(self._X[rows], self._y[rows])
            self._done[key] = fitted, fitted.with_gaps(self._X)
        return self._done[key]

    def __sklearn_clone__(self) -> _Selections:
        return self


class _Panel(BaseEstimator):
    """Turns a column of row numbers into those rows' values of the first `top_k` features."""

    def __init__(self, selections: _Selections, top_k: int) -> None:
        self.selections, self.top_k = selections, top_k

    def fit(self, numbers: np.ndarray, y: object = None) -> _Panel:
        fitted, prepared = self.selections.learned_on(rows := numbers.ravel())
        is_kept = np.isin(fitted.kept_, fitted.selected_[fitted.entry_ < self.top_k])
        self.kept_, self.n_features_in_ = (
            fitted.kept_[is_kept],
            fitted.n_features_in_,
        )  # `Training` reads these.
        self.values_ = prepared[:, is_kept]
        if has_gaps(self.values_):  # New rows bring only the panel, so it alone must fill them.
            is_number = ~fitted.is_word_[is_kept]
            gaussian = LazyGaussian(dense(self.values_[rows][:, is_number])).get()
            self.values_ = on_columns(self.values_, is_number, gaussian.fill, as_dense=True)
        return self

    def transform(self, numbers: np.ndarray) -> Matrix:
        return self.values_[numbers.ravel().astype(int)]

    def fit_transform(self, numbers: np.ndarray, y: object = None) -> Matrix:
        return self.fit(numbers).transform(numbers)
