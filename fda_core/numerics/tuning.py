"""Choosing δ, by cross-validating the ridge regression on the class targets in closed form.

With Xc = √n U diag(√values) Vᵀ and orthonormal targets Y, `fitted` is UᵀY. Any leading dimensions of
`fitted` and `targets` hold other labellings of the same rows, and each gets its own δ.
"""

import numpy as np

_STEPS_PER_DECADE = 4
_LEAST_DIRECTIONS = 10


def generalized_cv_delta(
    values: np.ndarray, fitted: np.ndarray, n: int, n_classes: np.ndarray | int
) -> np.ndarray:
    """Needs no rows, only their scatter, because it takes every row to have the same leverage."""
    if len(values) == 0:
        return np.zeros(fitted.shape[:-2])
    ridges, shrunk = _candidates(values, n)
    explained = np.sum(fitted**2, axis=-1)
    unexplained = np.maximum(n_classes - 1 - explained.sum(axis=-1), 0) * (len(values) < n - 1)
    freedom = max(n - 1 - len(values), 0) + shrunk.sum(axis=0)
    return _largest_good(ridges, (unexplained[..., None] + explained @ shrunk**2) / freedom**2, n)


def leave_one_out_delta(
    values: np.ndarray, fitted: np.ndarray, n: int, U: np.ndarray, targets: np.ndarray, tie: float = 0
) -> np.ndarray:
    """Exact leave-one-out error on some rows of U and Y. Kernels need it, as their leverages vary widely."""
    if len(values) == 0:
        return np.zeros(fitted.shape[:-2])
    ridges, shrunk = _candidates(values, n)
    is_interpolating = len(values) >= n - 1
    # One matrix product for all labellings.
    fitted, targets = np.moveaxis(fitted, -2, 0), np.moveaxis(targets, -2, 0)
    columns = fitted.reshape(len(values), -1)
    rest = 0 if is_interpolating else targets.reshape(len(U), -1) - U @ columns
    slack = U**2 @ shrunk + (0 if is_interpolating else np.maximum(1 - 1 / n - np.sum(U**2, 1), 0)[:, None])
    errors = []
    for kept, left in zip(shrunk.T, slack.T, strict=True):
        residuals = U * kept @ columns if len(U) < columns.shape[1] else U @ (kept[:, None] * columns)
        residuals += rest
        errors.append(left**-2 @ np.square(residuals, out=residuals))
    return _largest_good(ridges, np.stack(errors, -1).reshape(*fitted.shape[1:], -1).sum(axis=-2), n, tie)


def _candidates(values: np.ndarray, n: int) -> tuple[np.ndarray, np.ndarray]:
    """Values of δ², falling, and the share of each principal component that each leaves unfitted."""
    # Far above the typical eigenvalue, δ only washes the posteriors out into the priors. The plain mean
    # would stop short where a few strong factors stand over much noise, as in a sketch of the features.
    shares = values / values.sum()
    limits = 1 / np.array([np.sqrt(np.mean(shares**2)), shares[-1] / 1000])
    top, bottom = np.ceil(_STEPS_PER_DECADE * np.log10(limits) - 1e-6)
    ridges = values.sum() * 10 ** (-np.arange(top, bottom + 1) / _STEPS_PER_DECADE)
    shrunk, spare = ridges / (values[:, None] + ridges), max(n - 1 - len(values), 0)
    # An error that rests on a few directions of the residual can be tiny by luck.
    directions = (spare + shrunk.sum(axis=0)) ** 2 / (spare + np.sum(shrunk**2, axis=0))
    is_sound = directions >= min(_LEAST_DIRECTIONS * (4 if spare else 1), directions[0] * 0.7)
    return ridges[is_sound], shrunk[:, is_sound]


def _largest_good(ridges: np.ndarray, errors: np.ndarray, n: int, tie: float = 0) -> np.ndarray:
    """Of the values that the data cannot tell from the best, the largest is the safest."""
    is_good = errors <= errors.min(axis=-1, keepdims=True) * (1 + max(0.25 / n, tie))
    return np.sqrt(ridges[is_good.argmax(axis=-1)])
