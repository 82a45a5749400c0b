"""All of a fit that comes before δ, and the choice of δ from it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..diagnostics import Diagnostic
from ..numerics.axes import Axes, HeldOut, Span
from ..numerics.calibration import sample_size
from ..numerics.examples import Examples, Projection
from ..numerics.problems import Problem, ScatterProblem
from ..numerics.rows import Matrix
from ..numerics.tuning import STEP, Judge, rests_on_contradictions, search
from ..runtime.lazy import lazy
from ..runtime.progress import tracked

INNER_FOLDS = 3
Selection = Callable[[np.ndarray, np.ndarray], tuple[Matrix, Matrix]]
"""Chooses features again, on some of the rows. Returns those rows, and some others, on these features."""


@dataclass(frozen=True, eq=False)
class Setup:
    """A problem with its rows.

    δ and the probabilities are judged on rows that the fit did not see. For independent rows a closed form
    leaves each out in turn. It cannot leave out a group, or undo a selection, so there `folds` are fitted.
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

    @property
    def tunes_on_its_problem(self) -> bool:
        examples = self.examples
        return not (examples.needs_folds or len(examples.contradictions) or self._representatives)

    @lazy
    def _representatives(self) -> Examples | None:
        return self.examples.representatives(isinstance(self.problem, ScatterProblem))

    @lazy
    def auto_delta(self) -> float:
        if self.examples.needs_folds and self.folds:
            return self._delta_from_folds()
        rows, pairs = self._representatives, self.examples.contradictions
        delta = (self.on_other_rows(rows) if rows else self).problem.auto_delta()
        while (
            len(pairs)
            and 0 < STEP * delta < self.problem.typical_delta()
            and rests_on_contradictions(self.problem.candidates(delta).span, pairs)
        ):
            delta *= STEP
        return delta

    def _delta_from_folds(self) -> float:
        # Relatives in the fit flatter a small δ, so the closed form gives the least that is worth trying.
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
