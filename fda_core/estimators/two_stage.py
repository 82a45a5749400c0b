"""FDA inside a small subspace that is found first."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..numerics.exact import Centred, is_direct
from ..numerics.labels import Labels
from ..numerics.problems import Problem
from ..numerics.rows import Matrix, Rows
from ..numerics.subspaces import REDUCTIONS, SubspaceProblem
from ..runtime.capacity import require_memory, require_order
from .checks import Priors, Threshold, check_choice, check_number, generator, require
from .linear import LinearFDA, checked_exact_problem


class TwoStageFDA(LinearFDA):
    """Exact FDA inside a small subspace. Other arguments and attributes are those of `FDA`.

    Parameters
    ----------
    reduction : "svd-qr", "pca" or "qr"
        The subspace: leading principal directions by randomized SVD plus those of the class means that
        they miss; the exact leading principal directions; or the span of the class means.
    rank : "auto" or int
        Its dimension. "auto" is the larger of 100 and 2c, but at most n − c and 2n/3. "qr" has no use for it.

    Attributes
    ----------
    rank_ : the dimension used.
    """

    def __init__(
        self,
        delta: float | str = "auto",
        reduction: str = "svd-qr",
        rank: int | str = "auto",
        random_state: Any = None,
        *,
        n_components: int | None = None,
        priors: Priors = None,
        threshold: Threshold = None,
        calibrate: bool | str = "auto",
        classifier: str = "linear",
        n_neighbors: int = 5,
    ) -> None:
        self.delta = delta
        self.reduction = reduction
        self.rank = rank
        self.random_state = random_state
        self.n_components = n_components
        self.priors = priors
        self.threshold = threshold
        self.calibrate = calibrate
        self.classifier = classifier
        self.n_neighbors = n_neighbors

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("reduction", self.reduction, REDUCTIONS)
        check_number("rank", self.rank, whole=True, word="auto")

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        rng = generator(self.random_state)
        problem = two_stage_problem(Rows(X), labels, self.reduction, self.rank, rng)
        self.rank_ = problem.basis.shape[1] if problem else min(X.shape[0] - 1, X.shape[1])
        return problem or checked_exact_problem(X, labels, self.delta)

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"rank": self.rank_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.rank_ = int(state["rank"])
        require(0 < self.rank_ <= self.n_features_in_, "rank")


def two_stage_problem(
    rows: Rows, labels: Labels, reduction: str, rank: int | str, rng: np.random.Generator
) -> SubspaceProblem | None:
    """None if the subspace would hold all of the data, so that the exact problem is the same one."""
    (n, p), c = rows.shape, labels.n_classes
    size = c - 1 if reduction == "qr" else auto_rank(n, c) if rank == "auto" else int(rank)
    if reduction != "qr" and size >= min(n - 1, p):
        return None
    what = f"A {reduction} reduction of {n:,} rows × {p:,} features to rank {size:,}"
    if reduction == "pca" and (not rows.is_sparse or is_direct(rows.X)):
        require_order(min(n, p), True, what, 'TwoStageFDA(reduction="svd-qr")')
    require_order(min(size, p), True, what, "a smaller rank")
    require_memory(4 * (size + c) * (p + n * (reduction != "qr")), what, "a smaller rank")
    data = Centred(rows, labels)
    return SubspaceProblem(data, *REDUCTIONS[reduction](data, size, rng))


def auto_rank(n: int, n_classes: int) -> int:
    """A subspace of nearly all n dimensions leaves too few to judge the fit by."""
    return max(min(n - n_classes, 2 * n // 3, max(100, 2 * n_classes)), n_classes - 1)
