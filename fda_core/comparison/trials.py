"""Timed fits of several methods on one split, within a budget."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse
from scipy.linalg import subspace_angles
from sklearn.base import clone

from ..errors import Refusal
from ..estimators.checks import check_choice, check_number
from ..estimators.methods import METHODS, Size
from ..evaluation.notes import notes_of
from ..evaluation.training import Training
from ..numerics.rows import Matrix
from ..numerics.sampling import subsample
from ..runtime.capacity import TooLargeError
from ..runtime.progress import tracked
from .memory import megabytes, peer_megabytes
from .peers import PEERS, Peer, peer_seconds
from .timing import once, timed

_EMBEDDED_ROWS = 1000
_PROBE_SECONDS = 0.7
_TIME_EXPONENT = 0.9
"""Time grows as this power of the operations, as large products are more efficient than small ones."""
Turn = Callable[[], AbstractContextManager]
"""Entered around each fit, by a caller that has other timed work to keep apart from it."""


class Trial(NamedTuple):
    method: str
    dimension: int | None = None
    """None is the method's own default."""
    seed: int | None = None


@dataclass(frozen=True, eq=False)
class HeldOut:
    """The rows that a fit is judged on."""

    y: np.ndarray
    share: float
    """Of all the rows."""
    groups: np.ndarray | None = None
    data: str = "data"
    split: int = 0

    @classmethod
    def of(
        cls, y: np.ndarray, rows: np.ndarray, groups: np.ndarray | None, data: str, split: int = 0
    ) -> HeldOut:
        return cls(y[rows], len(rows) / len(y), None if groups is None else groups[rows], data, split)

    @property
    def baseline(self) -> float:
        """The best accuracy that always naming one class gives."""
        return float(np.unique(self.y, return_counts=True)[1].max() / len(self.y))


@dataclass(frozen=True, eq=False)
class Measurement:
    trial: Trial
    held_out: HeldOut = field(repr=False)
    is_correct: np.ndarray | None = field(default=None, repr=False)
    fit_seconds: float = math.nan
    predict_seconds: float = math.nan
    memory_mb: float = math.nan
    delta: float = math.nan
    settings: str = ""
    """Those chosen for a peer."""
    notes: tuple[str, ...] = ()
    scores: np.ndarray | None = field(default=None, repr=False)
    """Of the benchmark's `embedded` rows."""
    skipped: str = ""
    """Why it did not run."""
    extrapolated_seconds: float = math.nan
    """For an exact method that was too large to run: its time, from a fit on fewer rows."""

    @property
    def accuracy(self) -> float:
        return math.nan if self.is_correct is None else float(self.is_correct.mean())

    @property
    def seconds(self) -> float:
        """To fit and to predict. Nearest neighbours and an SVM do much of their work in the second."""
        return self.fit_seconds + self.predict_seconds


def title(method: str) -> str:
    return known.title if (known := METHODS.get(method) or PEERS.get(method)) else method


def reference(method: str) -> str | None:
    """The exact method that this one is or approximates. None for a peer."""
    return METHODS[method].approximates or method if method in METHODS else None


def trials_of(
    methods: Sequence[str],
    dimensions: Sequence[int] | str | None,
    seeds: Sequence[int],
    size: Size,
    peers: Mapping[str, Peer] = PEERS,
) -> list[Trial]:
    """The methods at each dimension and seed, after the exact ones and scikit-learn's LDA."""
    for key in methods:
        check_choice("method", key, [*METHODS, *peers])
    for dimension in [dimensions] if isinstance(dimensions, str) else dimensions or []:
        check_number("dimensions", dimension, whole=True, word="auto" if dimension is dimensions else "")
    trials = [
        Trial(key, dimension, seed)
        for key in dict.fromkeys(["exact", *filter(None, map(reference, methods)), "sklearn", *methods])
        for seed in (seeds if (METHODS.get(key) or peers[key]).is_random else [None])
        for dimension in _sweep(key, dimensions, size)
    ]
    return sorted(trials, key=lambda trial: 0 if trial.seed is None else 1 + seeds.index(trial.seed))


def _sweep(key: str, asked: Any, size: Size) -> Sequence[int | None]:
    if key not in METHODS or not (dimension := METHODS[key].dimension) or asked == "auto":
        return [None]
    usual = [d for d in dimension.choices(size) if d <= dimension.default(size)][-4:]
    return sorted({min(d, dimension.full(size)) for d in asked or usual})


class Benchmark:
    """One split of prepared data, shared by every fit. `groups` are those of the training rows."""

    def __init__(
        self,
        X: Matrix,
        y: np.ndarray,
        X_test: Matrix,
        held_out: HeldOut,
        groups: np.ndarray | None = None,
        settings: Mapping[str, Any] | None = None,
        peers: Mapping[str, Peer] = PEERS,
    ) -> None:
        if sparse.issparse(X) and X.nnz == np.prod(X.shape):  # `Size` would take it for dense.
            X, X_test = X.toarray(), X_test.toarray()
        self.X, self.y, self.X_test, self.held_out, self.groups = X, y, X_test, held_out, groups
        self.settings, self.peers, self.size = dict(settings or {}), peers, Size.of(X, y)
        self.embedded = subsample(len(held_out.y), _EMBEDDED_ROWS)
        self.spent = 0.0
        """Seconds of its own computing. Waiting, for memory or for a turn, costs nothing."""
        self._tuned: dict[str, tuple[str, Any]] = {}

    def run(
        self, trials: Sequence[Trial], budget: float | None = None, turn: Turn = nullcontext
    ) -> Iterator[Measurement]:
        """Yield each fit as it finishes, or with the reason that it could not run.

        The cheap ones go first, seed by seed, so that a run cut short is still a whole picture.
        """
        budget = math.inf if budget is None else budget
        limit, seeds = self.spent + budget, [trial.seed for trial in trials if trial.seed is not None]

        def place(trial: Trial) -> tuple[int, float]:
            round_ = 0 if trial.seed is None else seeds.index(trial.seed)
            return round_, np.nan_to_num(self.seconds(trial), nan=math.inf)

        for trial in tracked(sorted(trials, key=place)):
            with turn():
                measurement, seconds = once(partial(self._attempt, trial, limit - self.spent, budget))
            self.spent += seconds
            yield measurement

    def seconds(self, trial: Trial) -> float:
        """Roughly how long the trial will take."""
        if trial.method in METHODS:
            return METHODS[trial.method].seconds(self.size, trial.dimension)
        return peer_seconds(self.peers[trial.method], self.size)

    def accuracies(self, trial: Trial, deltas: Sequence[float]) -> np.ndarray:
        """Held-out accuracy at each δ, from one factorization."""
        training = Training(self._estimator(trial), self.X, self.y, np.arange(len(self.y)))
        return np.mean(training.factorization.predictions(deltas, self.X_test) == self.held_out.y, axis=1)

    def _attempt(self, trial: Trial, seconds_left: float, budget: float) -> Measurement:
        estimate = self.seconds(trial)
        if seconds_left <= 0 or estimate > seconds_left:
            is_too_long = estimate > budget > 0
            reason = (
                "It would take longer than the time budget." if is_too_long else "The time budget ran out."
            )
        else:
            try:
                return self._measure(trial)
            except TooLargeError as refusal:
                reason = str(refusal)
            except Refusal as refusal:
                return Measurement(trial, self.held_out, skipped=str(refusal))
        is_reference = trial.method == reference(trial.method)
        seconds = self._extrapolated(trial) if is_reference and budget > 0 else math.nan
        return Measurement(trial, self.held_out, skipped=reason, extrapolated_seconds=seconds)

    def _estimator(self, trial: Trial) -> Any:
        return METHODS[trial.method].build(trial.dimension, **self.settings, random_state=trial.seed)

    def _measure(self, trial: Trial) -> Measurement:
        if trial.method not in METHODS:
            return self._measure_peer(trial)
        estimator, rows = self._estimator(trial), np.arange(len(self.y))
        model, measures = self._timed(lambda: Training(estimator, self.X, self.y, rows, self.groups).model())
        measures |= {"memory_mb": megabytes(model, self.size), "delta": model.delta_}
        return Measurement(
            trial, self.held_out, **measures, scores=model.transform(self.X_test[self.embedded])
        )

    def _measure_peer(self, trial: Trial) -> Measurement:
        peer = self.peers[trial.method]
        if trial.method not in self._tuned:
            self._tuned[trial.method] = peer.tuned(self.X, self.y, self.groups)
        settings, classifier = self._tuned[trial.method]
        if peer.is_random:
            classifier = clone(classifier).set_params(random_state=trial.seed)
        _, measures = self._timed(lambda: clone(classifier).fit(self.X, self.y))
        memory = peer_megabytes(trial.method, self.size)
        return Measurement(trial, self.held_out, **measures, memory_mb=memory, settings=settings)

    def _timed(self, fit: Callable[[], Any]) -> tuple[Any, dict[str, Any]]:
        model, fit_seconds = timed(fit, repeat_for=0.05)
        predicted, predict_seconds = timed(lambda: model.predict(self.X_test), repeat_for=0.005)
        return model, {
            "is_correct": predicted == self.held_out.y,
            "notes": tuple(notes_of(model)),
            "fit_seconds": fit_seconds,
            "predict_seconds": predict_seconds,
        }

    def _extrapolated(self, trial: Trial) -> float:
        """Time a fit on fewer rows, and scale it by the method's count of operations.

        Choosing δ and γ takes a bounded sample of rows, so that part is not scaled.
        """
        method, size, part = METHODS[trial.method], self.size, self.size
        while method.seconds(part) > _PROBE_SECONDS and part.n > 100:
            part = part._replace(n=part.n * 9 // 10, stored=part.stored * 9 // 10)
        if part.n == size.n or method.seconds(part) > _PROBE_SECONDS:
            return math.nan
        rows = subsample(size.n, part.n)
        X, y, estimator = self.X[rows], self.y[rows], self._estimator(trial)
        try:
            model, whole = once(lambda: clone(estimator).fit(X, y))
            chosen = {name: getattr(model, f"{name}_") for name in ("delta", "gamma") if method.takes(name)}
            growing = min(once(lambda: estimator.set_params(**chosen).fit(X, y)).seconds for _ in range(2))
        except Refusal:
            return math.nan
        return (
            max(whole - growing, 0)
            + growing * (method.seconds(size) / method.seconds(part)) ** _TIME_EXPONENT
        )


def distances_from_exact(fits: Sequence[Measurement]) -> list[float]:
    """Of each fit's scores from those of the exact method that it approximates, where both ran."""
    scores: dict[tuple, Any] = {(fit.held_out, fit.trial.method): fit.scores for fit in fits}

    def distance(fit: Measurement) -> float:
        exact = scores.get((fit.held_out, reference(fit.trial.method)))
        return math.nan if exact is None or fit.scores is None else subspace_distance(fit.scores, exact)

    return list(map(distance, fits))


def subspace_distance(scores: np.ndarray, exact: np.ndarray) -> float:
    """The root-mean-square sine of the angles between two sets of scores: 0 if alike, 1 if unrelated."""
    if not (scores.any() and exact.any()):
        return math.nan
    cosines = np.cos(subspace_angles(scores, exact))
    return float(np.sqrt(max(1 - np.sum(cosines**2) / np.linalg.matrix_rank(exact), 0)))
