"""From axes to a rule: the classifier that was asked for, and the one step that calibrates it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from ..numerics.axes import Axes, HeldOut, residual_share
from ..numerics.calibration import LEAST_RESIDUAL_SHARE, OutOfSample, sample_size, temperature
from ..numerics.rules import LinearRule, NeighborsRule, QuadraticRule, Rule
from ..runtime.progress import tracked
from .setup import Fold, Setup

Logits = tuple[np.ndarray, np.ndarray]
"""Of rows that a rule never saw, with their class codes."""


@dataclass(frozen=True)
class Classifier:
    """Its rules are fitted to the classes as often as they come in the data. Priors then only shift them."""

    kind: str
    n_neighbors: int
    n_components: int | None
    delta: float
    is_calibrated: bool

    def rule(self, setup: Setup, axes: Axes, with_temperature: bool) -> Rule:
        """Only probabilities need the temperature, which is the dear part."""
        rule, left_out_logits = self._fitted(setup, axes)
        if not with_temperature:
            return rule
        if setup.folds:
            logits, codes = zip(*map(self._held_out_logits, tracked(setup.folds)), strict=True)
            return replace(rule, temperature=temperature(np.vstack(logits), np.concatenate(codes)))
        return replace(rule, temperature=temperature(*left_out_logits())) if left_out_logits else rule

    def _held_out_logits(self, fold: Fold) -> Logits:
        axes = fold.setup.problem.solve(self.delta).axes.leading(self.n_components)
        held_out = fold.scored(axes.weights)
        return self._fitted(fold.setup, axes)[0].logits(held_out.scores), held_out.codes

    def _fitted(self, setup: Setup, axes: Axes) -> tuple[Rule, Callable[[], Logits] | None]:
        """The rule without its temperature, and the closed form's logits for finding that, if it has one."""
        counts = setup.problem.counts
        linear = LinearRule(axes.centroids, counts / counts.sum())
        if self.kind == "neighbors":
            points, codes = setup.scored(axes)
            neighbors = NeighborsRule(points, codes, min(self.n_neighbors, len(points)), np.ones(len(counts)))
            if self.is_calibrated:
                _, left_out = _out_of_sample(setup, replace(axes, scores=points), self.delta)
                neighbors = neighbors.smoothed(left_out(None))
            return neighbors, None
        if not self.is_calibrated:
            return linear if self.kind == "linear" else QuadraticRule.of(linear, *setup.scored(axes)), None

        new_rows, left_out = _out_of_sample(setup, axes, self.delta)
        linear = LinearRule.calibrated(new_rows, linear.priors)
        if self.kind == "linear":
            return linear, lambda: _logits(linear, left_out(sample_size(len(counts))))
        scores, codes, _ = left_out(None)
        quadratic = QuadraticRule.of(linear, scores, codes)
        return quadratic, lambda: quadratic.left_out_logits(scores, codes)


def _logits(rule: Rule, rows: HeldOut) -> Logits:
    return rule.logits(rows.scores), rows.codes


def _out_of_sample(
    setup: Setup, axes: Axes, delta: float
) -> tuple[OutOfSample, Callable[[int | None], HeldOut]]:
    """Where new rows score, and a function that gives so many such scores, or all for None."""
    if (held_out := axes.held_out) is not None:
        return OutOfSample.measured(axes, held_out), lambda size: held_out

    problem, n, source = setup.problem, setup.n_distinct, axes
    kept = residual_share(axes.degrees_of_freedom(), n)
    # A fit through every row leaves 0/0 of a row's residual, so there the limit is taken on nearby axes.
    is_exact = kept < LEAST_RESIDUAL_SHARE or axes.eigenvalues[0] > 1 - 1e-7
    if is_exact and (small := problem.small_delta()) > delta:
        source = problem.solve(small).axes
        kept = residual_share(source.degrees_of_freedom(), n)
    moments = source.centroids, problem.counts / problem.counts.sum(), source.targets, source.within
    new_rows = OutOfSample.leave_one_out(*moments, kept, n, problem.optimism(source))
    back = None if source is axes else np.linalg.lstsq(source.centroids, axes.centroids)[0]

    def left_out(size: int | None) -> HeldOut:
        scores, codes = setup.scored(source, size)
        scores = new_rows.means[codes] + (scores - source.centroids[codes]) / kept
        return HeldOut(
            scores if back is None else scores @ back, codes, None if size else np.arange(len(codes))
        )

    return new_rows if back is None else new_rows.transformed(back), left_out
