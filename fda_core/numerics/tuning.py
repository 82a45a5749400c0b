"""Choosing δ: the value with the least error in predicting the class targets of rows that were left out.

There is one criterion, `prediction_error`, and one selector, `best_delta`. Problems differ only in what they
can afford: a spectrum gives the error at every δ at once (`scan`), and other solvers try a few (`search`).
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from .axes import Span, leading_eigenpairs, residual_share
from .labels import by_size, indicator_targets

_STEPS_PER_DECADE = 8
_STRIDE = 4
STEP = 10 ** (_STRIDE / _STEPS_PER_DECADE)
"""The factor between the values of δ that a search tries."""
TIE = 1e-3
"""Errors that differ by less than this share are as good as each other."""
LEAST_DIRECTIONS = 40
"""A sum of this many squares is known to about a fifth. One of far fewer can be tiny by luck."""
_UNEVEN = 4
"""Where the rows' 1 − h differ by less than this factor, the mean leverage chooses as well as their own."""


class Sums(NamedTuple):
    """Over rows, of the targets y and their out-of-sample residuals r. The last dimension is the axis."""

    rr: np.ndarray
    ry: np.ndarray
    yy: np.ndarray | float

    def about_fixed_intercept(self, n: float) -> Sums:
        """Leaving a row out moves the intercept away from it by y/(n − 1), which is no error of the axes."""
        shift = 1 / (n - 1)
        return Sums(self.rr - 2 * shift * self.ry + shift**2 * self.yy, self.ry - shift * self.yy, self.yy)

    def error(self, n_classes: np.ndarray | int) -> np.ndarray:
        """The log of Wilks' Λ out of sample: the product over axes of the share of the target that is missed.

        Missing only 1/c² holds even c classes in a row apart, so less than that counts for little.
        """
        rr, ry, yy = self
        fit, size = yy - ry, np.maximum(yy - 2 * ry + rr, 1e-12 * np.max(yy))
        # Calibration undoes the shrinkage that all the axes share, and an axis of mere noise can be muted.
        shared = fit.sum(axis=-1, keepdims=True) / size.sum(axis=-1, keepdims=True)
        scale = np.clip(fit / size, 0, np.maximum(shared, 1))
        missed = 1 - scale * (2 * fit - scale * size) / np.maximum(yy, 1e-300)
        return np.log(np.maximum(missed, 0) + 1 / np.asarray(n_classes)[..., None] ** 2.0).sum(axis=-1)


def prediction_error(span: Span, turn: np.ndarray | None = None) -> float:
    """The error of a ridge fit on its held-out rows or, if it has none, on each row left out in turn.

    `turn` takes the targets to the axes along which they are judged.
    """
    n, shares, targets = span.counts.sum(), span.counts / span.counts.sum(), span.class_targets()
    turn = np.eye(targets.shape[1]) if turn is None else turn
    targets = targets @ turn
    if span.held_out is not None:
        y = targets[span.held_out.codes]
        r = y - span.held_out.scores @ turn
        return float(Sums(np.mean(r * r, 0), np.mean(r * y, 0), np.mean(y * y, 0)).error(len(shares)))
    r, kept = targets - span.centroids @ turn, residual_share(span.degrees_of_freedom(), n)
    rr = shares @ r**2 + np.sum(turn * (span.within @ turn), axis=0)
    sums = Sums(rr / kept**2, shares @ (r * targets) / kept, 1)
    return float(sums.about_fixed_intercept(n).error(len(shares)))


class Judge:
    """Gives the `prediction_error` of one problem's trials, all along the axes of the first.

    On axes of its own, each would be credited with what those owe to chance.
    """

    turn: np.ndarray | None = None

    def __call__(self, span: Span | None) -> float:
        if span is None:
            return np.inf
        if self.turn is None:
            self.turn = np.linalg.eigh(span.class_targets().T @ (span.counts[:, None] * span.centroids))[1]
        return prediction_error(span, self.turn)


def rests_on_contradictions(span: Span, pairs: np.ndarray) -> bool:
    """Whether the residual is mostly that of a few equal rows in different classes, which no fit can part.

    They would then set the scale of the axes. `pairs` holds the two class codes of each.
    """
    n, targets = span.counts.sum(), span.class_targets()
    theirs = np.sum((targets[pairs[:, 0]] - targets[pairs[:, 1]]) ** 2) / 2
    residual = span.counts @ np.sum((targets - span.centroids) ** 2, axis=1) + n * span.within.trace()
    return bool(len(pairs) * residual**2 < LEAST_DIRECTIONS * theirs**2)


def best_delta(deltas: np.ndarray, errors: np.ndarray) -> np.ndarray:
    """The δ with the least error. `deltas` fall, so a tie goes to the largest, whose fit is the steadiest."""
    return deltas[np.argmax(errors <= errors.min(axis=-1, keepdims=True) + TIE, axis=-1)]


class LeaveOut(NamedTuple):
    """The principal components of all of a fit's rows, Xc = √n U diag(√values) Vᵀ. No label enters them."""

    values: np.ndarray
    U: np.ndarray
    groups: np.ndarray | None = None

    def best_deltas(self, labellings: np.ndarray, own_leverages: bool = True) -> np.ndarray:
        """For each row of class codes in `labellings`."""
        targets, counts = indicator_targets(labellings, int(labellings.max()) + 1)
        fitted, n_classes = np.tensordot(targets, self.U, (1, 0)).mT, np.count_nonzero(counts, axis=1)
        rows = (self.U, targets) if own_leverages else None
        return scan(self.values, fitted, len(self.U), n_classes, rows, self.groups)


def scan(
    values: np.ndarray,
    fitted: np.ndarray,
    n: int,
    n_classes: np.ndarray | int,
    rows: tuple[np.ndarray, np.ndarray] | None = None,
    groups: np.ndarray | None = None,
) -> np.ndarray:
    """The best δ of all, in closed form from the spectrum Xc = √n U diag(√values) Vᵀ.

    Parameters
    ----------
    values : ndarray of shape (r,)
    fitted : ndarray of shape (..., r, k)
        UᵀY for the orthonormal targets Y. Leading dimensions hold other labellings, and each gets its own δ.
    n, n_classes : int
    rows : (ndarray of shape (m, r), ndarray of shape (..., m, k)), optional
        Some rows of U and of Y, each of which is then left out with its own leverage. Without them all have
        the mean leverage, which is generalized cross-validation.
    groups : ndarray of shape (m,), optional
        Each group of those rows is left out whole.
    """
    if len(values) == 0:
        return np.zeros(fitted.shape[:-2])
    # Groups hold less than their rows suggest, and can need a larger δ than independent rows ever do.
    deltas, unfitted = _grid(values, n, reach=1 if groups is None else STEP**2)
    # The targets are turned to the axes of the largest δ, which owe the least to chance.
    turn = leading_eigenpairs(np.sqrt(1 - unfitted[:, :1]) * fitted, np.max(n_classes) - 1)[1]
    sums = None
    if rows is not None and groups is not None:
        sums = _without_groups(unfitted, fitted @ turn, n, rows[0], rows[1] @ turn, groups)
    elif rows is not None:
        kept = _residual_shares(unfitted, n, rows[0])
        if kept[:, -1].max() > _UNEVEN * kept[:, -1].min():
            sums = _with_own_leverages(unfitted, fitted @ turn, n, rows[0], rows[1] @ turn, kept)
    sums = sums or _with_mean_leverage(unfitted, fitted @ turn, n)
    return best_delta(deltas, sums.error(np.asarray(n_classes)[..., None]))


def _grid(values: np.ndarray, n: int, reach: float = 1) -> tuple[np.ndarray, np.ndarray]:
    """Values of δ, falling, and the share of each principal component that each leaves unfitted."""
    # Far above the typical eigenvalue, δ only washes the posteriors out into the priors. The plain mean
    # would stop short where a few strong factors stand over much noise.
    shares = values / values.sum()
    limits = np.sqrt([reach**2 * np.sqrt(np.mean(shares**2)), shares[-1] / 1000])
    top, bottom = np.ceil(-_STEPS_PER_DECADE * np.log10(limits) - 1e-6)
    deltas = np.sqrt(values.sum()) * 10 ** (-np.arange(top, bottom + 1) / _STEPS_PER_DECADE)
    unfitted, spare = deltas**2 / (values[:, None] + deltas**2), max(n - 1 - len(values), 0)
    # Satterthwaite's count of the directions that the residual rests on.
    directions = (spare + unfitted.sum(axis=0)) ** 2 / (spare + np.sum(unfitted**2, axis=0))
    is_sound = directions >= min(LEAST_DIRECTIONS, directions[0] / 2)
    return deltas[is_sound], unfitted[:, is_sound]


def _with_mean_leverage(unfitted: np.ndarray, fitted: np.ndarray, n: int) -> Sums:
    spare, explained = max(n - 1 - len(unfitted), 0), fitted**2
    out_of_reach = np.maximum(1 - explained.sum(axis=-2, keepdims=True), 0) if spare else 0
    kept = (spare + unfitted.sum(axis=0)[:, None]) / n
    rr, ry = (out_of_reach + np.tensordot(explained, unfitted**power, (-2, 0)).mT for power in (2, 1))
    return Sums(rr / kept**2, ry / kept, 1).about_fixed_intercept(n)


def _residual_shares(unfitted: np.ndarray, n: int, U: np.ndarray) -> np.ndarray:
    """1 − h for each row and δ."""
    out_of_reach = np.maximum(1 - 1 / n - np.sum(U**2, axis=1), 0) if U.shape[1] < n - 1 else np.zeros(1)
    return U**2 @ unfitted + out_of_reach[:, None]


def _with_own_leverages(
    unfitted: np.ndarray, fitted: np.ndarray, n: int, U: np.ndarray, targets: np.ndarray, kept: np.ndarray
) -> Sums:
    def leave_out(step: int, residuals: np.ndarray) -> None:
        residuals /= kept[:, step, None]

    return _summed(unfitted, fitted, n, U, targets, leave_out).about_fixed_intercept(n)


def _without_groups(
    unfitted: np.ndarray, fitted: np.ndarray, n: int, U: np.ndarray, targets: np.ndarray, groups: np.ndarray
) -> Sums:
    """Left out, a group's residuals are multiplied by the inverse of its block of I − H."""
    aims, blocks = np.moveaxis(targets, -2, 0).reshape(len(U), -1), []
    for rows in by_size(groups):
        own, size = U[rows], rows.shape[1]
        out_of_reach = np.eye(size) - 1 / n - own @ own.mT if U.shape[1] < n - 1 else 0
        blocks.append((rows, own, out_of_reach, aims[rows].sum(axis=1, keepdims=True) / (n - size)))

    def leave_out(step: int, residuals: np.ndarray) -> None:
        for rows, own, out_of_reach, intercept_shift in blocks:
            inverse = np.linalg.inv(own * unfitted[:, step] @ own.mT + out_of_reach)
            residuals[rows] = inverse @ residuals[rows] - intercept_shift

    return _summed(unfitted, fitted, n, U, targets, leave_out)


def _summed(
    unfitted: np.ndarray,
    fitted: np.ndarray,
    n: int,
    U: np.ndarray,
    targets: np.ndarray,
    leave_out: Callable[[int, np.ndarray], None],
) -> Sums:
    """`leave_out` turns the residuals at one δ, in place, into those of rows that the fit did not see."""
    # One matrix product for all labellings.
    fitted = np.moveaxis(fitted, -2, 0)
    columns, aims = fitted.reshape(len(fitted), -1), np.moveaxis(targets, -2, 0).reshape(len(U), -1)
    out_of_reach = aims - U @ columns if len(fitted) < n - 1 else 0
    squares, products = [], []
    for step, left in enumerate(unfitted.T):
        residuals = U * left @ columns if len(U) < columns.shape[1] else U @ (left[:, None] * columns)
        residuals += out_of_reach
        leave_out(step, residuals)
        squares.append(np.einsum("ij,ij->j", residuals, residuals))
        products.append(np.einsum("ij,ij->j", residuals, aims))

    def by_labelling(sums: list[np.ndarray]) -> np.ndarray:
        return np.stack(sums, -1).reshape(*fitted.shape[1:], -1).mT

    return Sums(*map(by_labelling, [squares, products, [np.sum(aims**2, axis=0)]]))


def search(
    error: Callable[[float], float], start: float, least: float, most: float, narrowest: float = np.inf
) -> float:
    """The best δ from a few trials, walking downhill from `start`.

    Parameters
    ----------
    error : callable
        The `prediction_error` of a fit at a δ, or infinity where its matrix is singular.
    start, least, most : float
    narrowest : float
        The least spread of a direction that may be useful. If that is far below the δ found, the bottom of
        the range is tried too, since such a direction can hide a second, deeper valley.
    """
    errors: dict[int, float] = {}

    def at(step: int) -> float:
        if step not in errors:
            errors[step] = error(start * STEP**step)
        return errors[step]

    lowest, highest = (int(np.log(bound / start) / np.log(STEP)) for bound in (least, most))
    best = _downhill(at, 0, min(lowest, 0), max(highest, 0))
    if narrowest < start * STEP ** (best - 1):
        deep = range(lowest, min(errors) - 1, 2)
        floor = next((step for step in deep if at(step) < np.inf), best)
        if at(floor) < at(best):
            best = _downhill(at, min(deep, key=at), floor, best)
    # Between the trials the error is read off a parabola, on a grid as fine as a scan's.
    below, above = (errors.get(best + side, np.inf) - at(best) for side in (-1, 1))
    if not 0 < below + above < np.inf:
        return float(start * STEP**best)
    shifts = np.arange(_STRIDE // 2, -_STRIDE // 2 - 1, -1) / _STRIDE
    parabola = at(best) + (above - below) / 2 * shifts + (above + below) / 2 * shifts**2
    return float(best_delta(start * STEP ** (best + shifts), parabola))


def _downhill(error: Callable[[int], float], step: int, lowest: int, highest: int) -> int:
    for direction in (-1, 1):
        first = step
        while lowest <= step + direction <= highest and (
            error(step + direction) < error(step) or (direction > 0 and error(step) == np.inf)
        ):
            step += direction
        if step != first:
            break
    return step
