"""Block conjugate gradients: all right-hand sides share one search space."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np

from ..runtime.progress import tracked
from .axes import whitening

Operator: TypeAlias = Callable[[np.ndarray], np.ndarray]


def conjugate_gradients(
    apply: Operator,
    right: np.ndarray,
    precondition: Operator,
    max_iter: int,
    tol: float,
    rounding: float = 1e-14,
) -> tuple[np.ndarray, np.ndarray]:
    """Solve apply(G) = right. Returns G and each step's relative residual, in the preconditioner's norm.

    Search directions that depend on the others to within `rounding`, that of `apply`, are dropped.
    """
    solution, residual = np.zeros_like(right), right.copy()
    search = precondition(residual)
    start = np.vdot(residual, search)
    if start <= 0:
        return solution, np.zeros(1)
    history = []
    for _ in tracked(range(max_iter)):
        image = apply(search)
        scaling = whitening(search.T @ image, rounding)
        search, image = search @ scaling, image @ scaling
        step = search.T @ residual
        solution += search @ step
        residual -= image @ step
        gradient = precondition(residual)
        history.append(np.sqrt(abs(np.vdot(residual, gradient)) / start))
        if history[-1] <= tol or scaling.size == 0:
            break
        search = gradient - search @ (image.T @ gradient)
    return solution, np.array(history)
