"""Held-out accuracy against the size of a panel of features."""

from __future__ import annotations

from dataclasses import dataclass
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
    folds = CrossValidation.of(X, y, cv, groups, random_state, repeats)
    X, y = folds.X.to_numpy() if isinstance(folds.X, pd.DataFrame) else folds.X, folds.y
    (selector, steps), asked = _parts(estimator), np.atleast_1d(sizes)
    starts = first_features(X.shape[1], selector.categories)
    p = len(starts)
    if asked.ndim != 1 or asked.dtype.kind not in "iu" or len(asked) == 0 or asked.min() < 1:
        raise Refusal(f"sizes must be a list of positive whole numbers, not {sizes!r}.")
    counts = np.minimum(asked, p).astype(int)
    selector.set_params(top_k=int(counts.max()))
    # Training may fold again, to calibrate. Given row numbers for X, it shares those selections too.
    numbers = np.arange(len(y))[:, None]

    def own_choice(train: np.ndarray) -> int | None:
        part = X[train], y[train], counts, cv if isinstance(cv, Integral) else 5
        try:
            inner = feature_path(
                *part,
                None if folds.groups is None else folds.groups[train],
                random_state,
                estimator=estimator,
            )
        except Refusal:  # The same rows were just fitted, so it is the folding that fails.
            return None
        return counts.tolist().index(inner.suggested_size)

    def work(fold: Training, test: np.ndarray) -> tuple[list[Predictions], np.ndarray, int | None]:
        shared, by_size = _Selections(selector, X, y), []
        for size in counts:
            training = Training(
                make_pipeline(_Panel(shared, size), *steps), numbers, y, fold.train, fold.groups
            )
            by_size.append(folds.predictions(training, training.model(), training.prepare(numbers[test])))
        selected, chosen = shared.learned_on(fold.train)[0].selected_, np.full(counts.max(), -1)
        columns = pd.unique(np.searchsorted(starts, selected, "right") - 1)
        chosen[: len(columns)] = columns
        return by_size, chosen, own_choice(fold.train) if nested else None

    outcomes, selections, choices = zip(*folds.each_fold(make_pipeline(selector, *steps), work), strict=True)
    evaluations = [folds.pooled(at_size) for at_size in zip(*outcomes, strict=True)]
    notes, honest = list(evaluations[0].notes), None
    if asked.max() > p:
        notes.append(Diagnostic(f"Sizes were cut to the {counted(p, 'feature')} of X.", "sizes cut"))
    if None not in choices:
        honest = folds.pooled([by_size[i] for by_size, i in zip(outcomes, choices, strict=True)])
    elif nested:
        notes.append(
            Diagnostic("There are too few rows or groups to nest the choice of the size.", "not nested")
        )
    return FeaturePath(counts, evaluations, np.array(selections), p, notes, honest)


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
