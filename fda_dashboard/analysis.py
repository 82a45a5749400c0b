"""From a setup to a fitted model and its results, redoing only the stages that a change touches."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import streamlit as st
from scipy.special import softmax

from fda_core import holdout, load_sample
from fda_core.data import SAMPLES, Finding, health_report
from fda_core.data.statistics import column_moments
from fda_core.estimators import BaseFDA
from fda_core.estimators.methods import Size
from fda_core.evaluation.alignment import matching_signs, with_signs
from fda_core.evaluation.folds import split_notes
from fda_core.evaluation.scores import Evaluation
from fda_core.evaluation.statistics import CanonicalAnalysis
from fda_core.evaluation.timing import my_turn, timed, wait_until_quiet
from fda_core.evaluation.training import Training
from fda_core.numerics.axes import log_posteriors
from fda_core.numerics.parallel import one_blas_thread
from fda_core.numerics.rows import Matrix

from .setup import Design, Setup, Source
from .work import is_remembered, remembered

AFFORDABLE_SECONDS = 4
"""The most that is spent on a fit that the visitor did not ask for."""


@st.cache_resource(max_entries=3, show_spinner="Loading the sample")
def sample_source(name: str, **arguments: int) -> Source:
    sample = SAMPLES[name]
    data = load_sample(name, **arguments)
    return Source("load_sample", name, tuple(arguments.items()), data, sample.title, sample.about)


class Prepared:
    """The split, with the preprocessing learned on its training rows."""

    def __init__(self, design: Design) -> None:
        self.data = data = design.dataset()
        self.classes = np.unique(data.y)
        if design.test_size is None and data.is_test is not None:
            self.train, self.test = np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test)
        else:
            self.train, self.test = holdout(data.y, design.test_size or 0.3, data.groups, design.seed)
        self.notes = split_notes(data.y, self.test)
        self.X, self.y, self.feature_names = data.X[self.train], data.y[self.train], data.feature_names
        self.preprocessor = design.preprocessor()
        if self.preprocessor is not None:
            self.X = self.preprocessor.fit_transform(self.X, self.y)
            self.feature_names = self.preprocessor.get_feature_names_out(data.feature_names).tolist()
        self.X_test = self.prepare(data.X[self.test])
        self.size = Size.of(self.X, self.y)

    def prepare(self, X: Matrix) -> Matrix:
        return X if self.preprocessor is None else self.preprocessor.transform(X)

    def in_row_order(self, of_train: np.ndarray, of_test: np.ndarray) -> np.ndarray:
        merged = np.empty((len(self.data.y), *of_train.shape[1:]), of_train.dtype)
        merged[self.train], merged[self.test] = of_train, of_test
        return merged

    @cached_property
    def is_held_out(self) -> np.ndarray:
        return self.in_row_order(np.zeros(len(self.train), bool), np.ones(len(self.test), bool))

    @cached_property
    def codes(self) -> np.ndarray:
        return np.searchsorted(self.classes, self.data.y)

    @cached_property
    def findings(self) -> list[Finding]:
        return health_report(self.data)

    @cached_property
    def has_unlike_units(self) -> bool:
        """Whether one δ, or one kernel, would treat the features very unequally."""
        variances = column_moments(self.X[:: len(self.y) // 500 + 1])[1]
        if self.data.image_shape or not isinstance(self.X, np.ndarray) or not variances.any():
            return False
        return bool(variances.max() > 1000 * np.percentile(variances[variances > 0], 25))

    @property
    def baseline(self) -> float:
        """The held-out accuracy of always naming the largest training class."""
        return float(np.mean(self.codes[self.test] == np.bincount(self.codes[self.train]).argmax()))


def prepared(design: Design) -> Prepared:
    return remembered("prepared", design, lambda: Prepared(design))


@dataclass(frozen=True)
class Fit:
    model: BaseFDA
    seconds: float
    """Of a whole fit from the start. NaN if the server was too busy to time one."""
    is_reused: bool = False


def fit(setup: Setup, slot: str = "fit") -> Fit:
    """A new δ reuses the factorization, and reports the time of the whole fit that made it."""
    data = prepared(setup.design)
    fresh: list[BaseFDA] = []

    def from_scratch() -> Training:
        groups = None if data.data.groups is None else data.data.groups[data.train]
        training = Training(setup.estimator(), data.X, data.y, np.arange(len(data.y)), groups)
        fresh[:] = [training.model()]
        return training

    def measure() -> tuple[Training, float]:
        with my_turn(patience=1.5) as is_alone:
            return timed(from_scratch, repeat_for=0.03)[:2] if is_alone else (from_scratch(), np.nan)

    training, seconds = remembered(slot, _timing_key(setup), measure)
    return Fit(fresh[0], seconds) if fresh else Fit(training.model(setup.delta), seconds, is_reused=True)


def _timing_key(setup: Setup) -> Setup:
    """Every fixed δ above 0 costs the same. Choosing δ, and the pseudo-inverse, have costs of their own."""
    return setup if setup.delta in ("auto", 0) else replace(setup, delta=1.0)


class Result:
    def __init__(self, setup: Setup) -> None:
        self.setup, self.data = setup, prepared(setup.design)
        self.fit = fit(setup)
        self.anchor = _anchor(setup, self.fit.model)
        self.signs = matching_signs(self.fit.model.centroids_, self.anchor)
        self.model = with_signs(self.fit.model, self.signs)
        self.scores = self.data.in_row_order(*map(self.model.transform, (self.data.X, self.data.X_test)))
        evidence = self.evidence(self.scores)
        self.predicted = evidence.argmax(axis=1)
        """Class codes, for every row."""
        data, test = self.data, self.data.test
        self.training_accuracy = float(np.mean((self.predicted == data.codes)[data.train]))
        predictions, posteriors = data.classes[self.predicted[test]], softmax(evidence[test], axis=1)
        self.held_out = Evaluation(
            data.classes, test, data.data.y[test], predictions, posteriors, data.data.groups
        )

    @one_blas_thread()
    def evidence(self, scores: np.ndarray) -> np.ndarray:
        return log_posteriors(scores, self.model.centroids_, self.model.priors_)

    def posteriors(self, scores: np.ndarray) -> np.ndarray:
        return softmax(self.evidence(scores), axis=1)

    @cached_property
    def statistics(self) -> CanonicalAnalysis:
        return CanonicalAnalysis(self.model, self.data.X, self.data.y, self.data.feature_names)

    @property
    def is_overfitted(self) -> bool:
        return self.training_accuracy > max(self.held_out.accuracy + 0.1, self.held_out.accuracy_interval[1])


def analyse(setup: Setup) -> Result:
    return remembered("result", setup, lambda: Result(setup))


def _anchor(setup: Setup, model: BaseFDA) -> np.ndarray:
    """The centroids that the picture is turned to match: those of this method with every slider at rest."""
    settings = tuple(
        (name, value) for name, value in setup.settings if name not in ("gamma", "n_iter", "degree")
    )
    at_rest = replace(setup, delta="auto", dimension=None, settings=settings)
    data = prepared(setup.design)
    is_cheap = setup.method.seconds(data.size) < AFFORDABLE_SECONDS
    if setup == at_rest or not (is_cheap or is_remembered("anchor", at_rest)):
        return remembered("anchor", at_rest, lambda: model.centroids_, keep=20)
    return remembered("anchor", at_rest, lambda: at_rest.estimator().fit(data.X, data.y).centroids_, keep=20)


def exact_counterpart(setup: Setup) -> tuple[float, float]:
    """The held-out accuracy and the fit time of this exact setup."""

    def compute() -> tuple[float, float]:
        if not is_remembered("exact fit", _timing_key(setup)):
            wait_until_quiet(1.0)  # The browser is drawing the embedding just now.
        data, exact = prepared(setup.design), fit(setup, slot="exact fit")
        return exact.model.score(data.X_test, data.data.y[data.test]), exact.seconds

    return remembered("exact result", setup, compute, keep=20)
