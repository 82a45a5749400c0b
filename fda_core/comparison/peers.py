"""The classifiers that ours are compared with, from scikit-learn, with settings that do them justice."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.cross_decomposition import PLSRegression
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from ..data.wording import counted
from ..errors import Refusal
from ..estimators.methods import Size
from ..evaluation import CrossValidation
from ..numerics.rows import Matrix
from ..numerics.rules import QuadraticRule
from ..numerics.sampling import subsample
from ..runtime.capacity import require_memory, require_order
from ..runtime.progress import tracked

TUNING_ROWS = 1000
Candidates = dict[str, Any]
"""Unfitted classifiers, each under the wording of its settings."""


@dataclass(frozen=True)
class Peer:
    title: str
    about: str
    candidates: Callable[[Size], Candidates]
    seconds: Callable[[Size], float]
    """Roughly, for one fit. NaN if unknown."""
    is_random: bool = False

    @classmethod
    def of(cls, title: str, classifier: Any) -> Peer:
        """A user's own classifier, which is fitted just as it was given."""
        settings = " ".join(repr(classifier).split())
        return cls(title, f"{settings}.", lambda size: {settings: classifier}, lambda size: math.nan)

    def tuned(self, X: Matrix, y: np.ndarray, groups: np.ndarray | None) -> tuple[str, Any]:
        """The candidate that does best on three folds of some training rows. The first wins a tie."""
        rows = subsample(len(y), TUNING_ROWS)
        candidates = self.candidates(Size.of(X, y))
        if len(candidates) == 1:
            return next(iter(candidates.items()))
        folds = CrossValidation.of(X[rows], y[rows], 3, None if groups is None else groups[rows], 0)
        accuracies = [folds.evaluations(each)[0].accuracy for each in tracked(list(candidates.values()))]
        return list(candidates.items())[int(np.argmax(accuracies))]


def peer_seconds(peer: Peer, size: Size) -> float:
    """Roughly, with the search for its settings. One that refuses the data takes no time."""
    rows = min(size.n, TUNING_ROWS) * 2 // 3
    part = size._replace(n=rows, stored=size.stored * rows // size.n)
    try:
        count = len(peer.candidates(size))
    except Refusal:
        return 0
    return peer.seconds(size) + (3 * count * peer.seconds(part) if count > 1 else 0)


class UnitScaler(TransformerMixin, BaseEstimator):
    """Brings the total variance to 1, so that one grid of settings suits data in any units."""

    def __init__(self, standardize: bool = True) -> None:
        self.standardize = standardize

    def fit(self, X: Matrix, y: object = None) -> Self:
        self.scaler_ = StandardScaler(with_mean=not sparse.issparse(X)).fit(X)
        spread = self.scaler_.scale_ if self.standardize else np.ones(X.shape[1])
        self.scaler_.scale_ = spread * (np.sqrt(np.sum(self.scaler_.var_ / spread**2)) or 1)
        return self

    def transform(self, X: Matrix) -> Matrix:
        return self.scaler_.transform(X)


class SpreadLDA(LinearDiscriminantAnalysis):
    """Refuses the data on which scikit-learn's svd solver would crash."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        if not any(np.ptp(X[y == name], axis=0).any() for name in np.unique(y)):
            raise Refusal("scikit-learn's LDA needs a feature that varies within the classes.")
        return super().fit(X, y)


class PLSDA(ClassifierMixin, BaseEstimator):
    """Partial least squares on the class indicators. The class with the largest fitted value is named."""

    def __init__(self, n_components: int = 2) -> None:
        self.n_components = n_components

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_ = np.unique(y)
        # Components beyond the rank would be NaN. A thin random projection shows whether there are any.
        probe = X @ np.random.default_rng(0).normal(size=(X.shape[1], self.n_components))
        count = int(np.linalg.matrix_rank(probe - probe[0], rtol=1e-6))
        if not count:
            raise Refusal("PLS-DA needs a feature that varies.")
        self.regression_ = PLSRegression(count, scale=False).fit(X, 1.0 * (y[:, None] == self.classes_))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.regression_.predict(X).argmax(axis=1)]


class RegularizedQDA(ClassifierMixin, BaseEstimator):
    """A Gaussian for each class, whose covariance is shrunk by this share toward a round one.

    scikit-learn's own refuses a class with one row or no spread, and cannot shrink a class that has fewer
    rows than features. Here the round covariance is that of all classes, so that neither matters.
    """

    def __init__(self, shrinkage: float = 0.1) -> None:
        self.shrinkage = shrinkage

    def fit(self, X: np.ndarray, y: np.ndarray) -> Self:
        self.classes_, codes, counts = np.unique(y, return_inverse=True, return_counts=True)
        members = [X[codes == k] for k in range(len(counts))]
        covariances = np.array([np.atleast_2d(np.cov(rows.T, bias=True)) for rows in members])
        variance = counts @ covariances.trace(axis1=1, axis2=2) / X.size or 1.0
        covariances = (1 - self.shrinkage) * covariances + self.shrinkage * variance * np.eye(X.shape[1])
        means = np.array([rows.mean(axis=0) for rows in members])
        self.rule_ = QuadraticRule(means, counts / len(y), covariances)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.classes_[self.rule_.predict(X)]


def _both_scalings(classifiers: Candidates) -> Candidates:
    """Standardizing rescues features in unlike units, and harms pixels and word counts."""
    return {
        f"{wording}, {scaling}": make_pipeline(UnitScaler(standardize), classifier)
        for scaling, standardize in {"standardized": True, "not standardized": False}.items()
        for wording, classifier in classifiers.items()
    }


def _require_dense(size: Size, what: str) -> None:
    if size.stored < size.n * size.p:
        raise Refusal(f"{what} does not accept sparse data.")


def _require_lda(size: Size) -> None:
    _require_dense(size, "scikit-learn's LDA")
    if size.n <= size.n_classes:
        raise Refusal("scikit-learn's LDA needs more training rows than classes.")


def _fastest_lda(size: Size) -> Candidates:
    _require_lda(size)
    if size.n <= size.p:
        require_memory(6 * size.stored, "scikit-learn's LDA", "FDA")
        return {"svd solver": SpreadLDA(solver="svd")}
    require_order(size.p, True, "scikit-learn's LDA", "TwoStageFDA")
    return {"lsqr solver": LinearDiscriminantAnalysis(solver="lsqr")}


def _shrunk_lda(size: Size) -> Candidates:
    _require_lda(size)
    require_order(size.p, False, "scikit-learn's LDA with shrinkage", "FDA")
    return {"Ledoit–Wolf shrinkage": LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")}


def _lsqr_seconds(size: Size) -> float:
    return (size.n * size.p**2 + 10 * size.p**3) / 3e10 + size.n_classes * size.p**2 / 1e8


def _qda(size: Size) -> Candidates:
    _require_dense(size, "QDA")
    require_memory(4 * size.n_classes * size.p**2, "QDA", "LDA")
    return _both_scalings({f"shrinkage {share:g}": RegularizedQDA(share) for share in (0.1, 0.001, 0.5, 0.9)})


def _logistic(size: Size) -> Candidates:
    return _both_scalings({f"C = {C}": LogisticRegression(C=C, max_iter=1000) for C in (30, 1, 1000)})


def _svm(size: Size) -> Candidates:
    return _both_scalings({f"C = 10, γ = {gamma:g}": SVC(C=10, gamma=gamma) for gamma in (0.5, 0.1, 2.0)})


def _neighbours(size: Size) -> Candidates:
    counts = [k for k in (5, 1, 15) if k == 1 or k <= size.n // 5]
    return _both_scalings({f"k = {k}": KNeighborsClassifier(k) for k in counts})


def _pls(size: Size) -> Candidates:
    _require_dense(size, "PLS-DA")
    # With fewer components than classes, some classes can never be named.
    counts = sorted({min(size.n_classes - 1 + extra, size.p) for extra in (1, 4, 15)})
    return _both_scalings({counted(count, "component"): PLSDA(count) for count in counts})


PEERS = {
    "sklearn": Peer(
        "scikit-learn LDA",
        "Its fastest solver for the shape of the data.",
        _fastest_lda,
        lambda size: _lsqr_seconds(size) if size.n > size.p else size.n**2 * size.p / 3e9,
    ),
    "sklearn-shrinkage": Peer(
        "scikit-learn LDA, shrinkage",
        "Ledoit–Wolf shrinkage, with the lsqr solver.",
        _shrunk_lda,
        lambda size: 2 * _lsqr_seconds(size),
    ),
    "qda": Peer(
        "Regularized QDA",
        "A covariance for each class, shrunk by 0.1%, 10%, 50% or 90% toward a round one.",
        _qda,
        lambda size: size.p**2 * (size.n * (1 + size.n_classes / 2) + 6 * size.n_classes * size.p) / 3e10,
    ),
    "logistic": Peer(
        "Logistic regression",
        "Multinomial with a ridge penalty, at C = 1, 30 or 1,000.",
        _logistic,
        lambda size: size.stored * (size.n_classes + 10) / 5e7,
    ),
    "svm": Peer(
        "SVM",
        "RBF kernel at C = 10, and γ = 0.1, 0.5 or 2.",
        _svm,
        lambda size: size.n * (size.stored + 100 * size.n) / 8e9,
    ),
    "knn": Peer(
        "Nearest neighbours",
        "1, 5 or 15 neighbours, by Euclidean distance.",
        _neighbours,
        lambda size: size.n * size.stored / 5e10,
    ),
    "pls-da": Peer(
        "PLS-DA",
        "As many components as classes, or 3 or 14 more.",
        _pls,
        lambda size: size.stored * (size.n_classes + 5) / 3e7,
    ),
    "forest": Peer(
        "Random forest",
        "200 trees at scikit-learn's defaults, on all cores.",
        lambda size: {"200 trees": RandomForestClassifier(200, n_jobs=-1)},
        lambda size: 0.3 + size.n * math.sqrt(size.p) / 2.6e4,
        is_random=True,
    ),
}


def peer_settings(methods: Iterable[str]) -> list[str]:
    """How the peers among these methods were set up, for a paper's methods."""
    keys = [key for key in dict.fromkeys(methods) if key in PEERS]
    search = (
        f"Where a peer has several settings, the best was found on three folds of up to {TUNING_ROWS:,} "
        "training rows, with and without standardizing, at a total variance of 1. That search is left out of "
        "its time, while the FDA methods' times include their automatic choices."
    )
    is_searched = any(len(PEERS[key].candidates(Size(100, 10, 2, 1000))) > 1 for key in keys)
    lines = [f"{PEERS[key].title}: {PEERS[key].about}" for key in keys]
    return [*lines, search] if is_searched else lines
