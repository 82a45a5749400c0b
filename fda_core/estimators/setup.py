"""All of a fit that comes before δ, and the choice of δ from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from ..diagnostics import Diagnostic
from ..numerics.axes import Axes, HeldOut, Span
from ..numerics.calibration import sample_size
from ..numerics.examples import Examples, Projection
from ..numerics.problems import DirectProblem, GramProblem, Problem, ScatterProblem
from ..numerics.rows import Matrix
from ..numerics.sampling import TUNING_ROWS
from ..numerics.tuning import STEP, Judge, LeaveOut, rests_on_contradictions, search
from ..runtime.lazy import lazy
from ..runtime.progress import tracked

INNER_FOLDS = 3
_LARGEST_GROUP = 100
"""Of those that the closed form leaves out, at a cost that is quadratic in their size."""
Selection = Callable[[np.ndarray, np.ndarray], tuple[Matrix, Matrix]]
"""Chooses features again, on some of the rows. Returns those rows, and some others, on these features."""


@dataclass(frozen=True, eq=False)
class Setup:
    """A problem with its rows.

    δ and the probabilities are judged on rows that the fit did not see. A closed form leaves out each row in
    turn and, for δ on few rows, each group. It cannot undo a selection. Where it fails, `folds` are fitted.
    """

    problem: Problem
    examples: Examples
    project: Callable[[Matrix, np.ndarray, np.ndarray], np.ndarray]
    """The scores of some rows, given the problem's mean and the weights of some axes."""
    on_other_rows: Callable[[Examples], Setup]
    selection: Selection | None = None
    """If the labels chose the features."""
    notes: tuple[Diagnostic, ...] = ()

    def scored(self, axes: Axes, size: int | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The scores and class codes of the training rows, or of so many of them."""
        return self.examples.scored(self.projection(axes.weights), size, axes.scores)

    def projection(self, weights: np.ndarray) -> Projection:
        return lambda X: self.project(X, self.problem.mean, weights)

    @property
    def n_distinct(self) -> float:
        """The rows that share the fit's degrees of freedom. Copies of a row count once."""
        return self.problem.counts.sum() - self.examples.n_copies

    @lazy
    def folds(self) -> list[Fold]:
        """Empty if the closed form will do."""
        if not (self.selection or self.examples.needs_folds):
            return []
        return [self._fold(*rows) for rows in tracked(self.examples.folds(INNER_FOLDS))]

    def _fold(self, *rows: np.ndarray) -> Fold:
        train, test = (self.examples[side] for side in rows)
        if self.selection:
            chosen = zip((train, test), self.selection(*rows), strict=True)
            train, test = (replace(side, X=X, among=None) for side, X in chosen)
        return Fold(self.on_other_rows(train), test)

    @lazy
    def _representatives(self) -> tuple[Setup, np.ndarray] | None:
        """The setup of one row of each small group, and those rows, if δ must be chosen on them."""
        has_scatter = isinstance(self.problem, ScatterProblem)
        if self.examples.needs_folds or (rows := self.examples.representatives(has_scatter)) is None:
            return None
        return self.on_other_rows(self.examples.as_independent(rows)), rows

    @lazy
    def _leave_out(self) -> tuple[LeaveOut, np.ndarray] | None:
        """With the rows' class codes. None unless there is a spectrum, and all its few rows are at hand."""
        problem, labels, n = self.problem, self.examples.labels, self.problem.counts.sum()
        groups = labels.groups if self.examples.needs_folds else None
        if groups is not None and (
            labels.weights is not None or np.bincount(groups).max() > min(_LARGEST_GROUP, n / 5)
        ):
            return None
        if isinstance(problem, GramProblem):
            is_few = n <= TUNING_ROWS and labels.weights is None
            return (
                (LeaveOut(*problem.system.spectrum.significant(), groups), labels.codes) if is_few else None
            )
        if not isinstance(problem, DirectProblem) or n > sample_size(len(problem.counts)):
            return None
        if labels.counts.sum() != n or (labels.weights is not None and np.any(labels.weights % 1)):
            return None
        values, weights = problem.principal_axes()
        scores, codes = self.examples.scored(self.projection(weights / np.sqrt(n * values)))
        return LeaveOut(values, scores, groups), codes

    def delta_by_labelling(self, whole: LeaveOut) -> Callable[[np.ndarray], np.ndarray] | None:
        """What gives `auto_delta` under other labellings of the rows, whose components `whole` holds."""
        setup, rows = self._representatives or (self, slice(None))
        if len(self.examples.contradictions):
            return None
        if found := setup._leave_out:
            return lambda labellings: found[0].best_deltas(labellings[:, rows])
        if setup is self and type(self.problem) is ScatterProblem and not self.examples.needs_folds:
            return partial(whole.best_deltas, own_leverages=False)
        return None

    @lazy
    def auto_delta(self) -> float:
        setup, pairs = (self._representatives or [self])[0], self.examples.contradictions
        if self.examples.needs_folds and not self._leave_out and self.folds:
            return self._delta_from_folds()
        found = setup._leave_out
        delta = float(found[0].best_deltas(found[1][None])[0]) if found else setup.problem.auto_delta()
        while (
            len(pairs)
            and 0 < STEP * delta < self.problem.typical_delta()
            and rests_on_contradictions(self.problem.candidates(delta).span, pairs)
        ):
            delta *= STEP
        return delta

    def _delta_from_folds(self) -> float:
        # Relatives in the fit flatter a small δ, so the δ of independent rows is the least worth trying.
        least, typical = self.problem.auto_delta(), self.problem.typical_delta()
        if least == 0:
            return 0.0
        judged = [(Judge(), fold) for fold in self.folds]
        sizes = [fold.held_out.labels.counts.sum() for fold in self.folds]

        def error(delta: float) -> float:
            errors = [judge(fold.trial(delta)) for judge, fold in tracked(judged)]
            return float(np.average(errors, weights=sizes))

        start = least * STEP ** max(np.floor(np.log(typical / least) / np.log(STEP)), 0)
        return search(error, start, least / 2, max(STEP**2 * typical, least), least)


class Fold(NamedTuple):
    setup: Setup
    held_out: Examples

    def scored(self, weights: np.ndarray) -> HeldOut:
        size = sample_size(self.held_out.labels.n_classes)
        return HeldOut(*self.held_out.scored(self.setup.projection(weights), size))

    def trial(self, delta: float) -> Span:
        found = self.setup.problem.candidates(delta)
        return replace(found.span, held_out=self.scored(found.directions))
