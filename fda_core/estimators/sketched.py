"""FDA from a random sketch of the rows or of the features."""

from __future__ import annotations

from functools import partial
from typing import Any, Self

import numpy as np
from scipy import sparse

from ..diagnostics import Diagnostic
from ..numerics.costs import Size
from ..numerics.exact import Centred
from ..numerics.labels import Labels
from ..numerics.problems import Problem, Solution
from ..numerics.rows import Matrix, Rows
from ..numerics.sizing import first_size, pays, sized_sketch
from ..numerics.sketched import FeatureSketchProblem, RowSketchProblem, SketchedProblem
from ..numerics.sketches import SKETCHES
from ..runtime.capacity import TooLargeError, require_memory
from .checks import Priors, Threshold, check_choice, check_number, finite, generator, require
from .linear import LinearFDA, checked_exact_problem, require_exact_fits


class SketchedFDA(LinearFDA):
    """FDA from a random sketch of the longer side of X. Other arguments and attributes are those of `FDA`.

    Parameters
    ----------
    sketch_size : "auto" or int
        How many rows or features are left. "auto" grows the sketch until under a point of accuracy is left
        to gain. Where that would save no time the fit is exact, and `notes_` says so.
    sketch : "countsketch", "sparse-sign", "gaussian" or "srht"
    n_iter : int
        Steps of conjugate gradients toward the exact answer, with the sketch as preconditioner.

    Attributes
    ----------
    sketch_size_ : the size used.
    residuals_ : if refined, the relative residual of the sketch's solution and then of each step.
    """

    def __init__(
        self,
        delta: float | str = "auto",
        sketch_size: int | str = "auto",
        sketch: str = "countsketch",
        n_iter: int = 0,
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
        self.sketch_size = sketch_size
        self.sketch = sketch
        self.n_iter = n_iter
        self.random_state = random_state
        self.n_components = n_components
        self.priors = priors
        self.threshold = threshold
        self.calibrate = calibrate
        self.classifier = classifier
        self.n_neighbors = n_neighbors

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("sketch_size", self.sketch_size, whole=True, word="auto")
        check_choice("sketch", self.sketch, SKETCHES)
        check_number("n_iter", self.n_iter, whole=True, zero=True)

    def _problem(self, X: Matrix, labels: Labels) -> Problem:
        (n, p), size, sketched = X.shape, Size.of(X, labels.n_classes), partial(self._sketched, X, labels)
        self._was_sized = self.sketch_size == "auto" and pays(size, self.sketch, first_size(size))
        if self.sketch_size != "auto":
            self.sketch_size_ = min(int(self.sketch_size), max(n, p))
            is_whole = self.sketch_size_ == max(n, p)
            return checked_exact_problem(X, labels, self.delta) if is_whole else sketched(self.sketch_size_)
        if sketch := sized_sketch(size, self.sketch, sketched):
            self.sketch_size_ = sketch.sketch.size
            return sketch
        self.sketch_size_ = max(n, p)
        try:
            exact = checked_exact_problem(X, labels, self.delta)
        except TooLargeError:  # A rough answer is better than none.
            self.sketch_size_ = min(4000 if p > n else 8 * p, max(n, p) - 1)
            text = "The exact fit is too large here, and a larger sketch may be more accurate."
            self.notes_.append(Diagnostic(text, "sketch"))
            return sketched(self.sketch_size_)
        reason = "One that saves time would lose accuracy" if self._was_sized else "None would save time"
        self.notes_.append(
            Diagnostic(f"This is the exact fit, with no sketch. {reason} on this data.", "exact")
        )
        return exact

    def _sketched(self, X: Matrix, labels: Labels, size: int) -> SketchedProblem:
        n, p = X.shape
        what = f"A sketch of size {size:,} of {n:,} rows × {p:,} features"
        instead = "a smaller sketch_size" if p > n else "FDA" if sparse.issparse(X) else "TwoStageFDA"
        require_exact_fits((n, size if p > n else p), 0 if self.n_iter else self.delta, what, instead)
        require_memory(2 * size * min(n, p) + 2 * labels.n_classes * max(n, p), what, instead)
        sketch = SKETCHES[self.sketch](size, max(n, p), generator(self.random_state))
        return (FeatureSketchProblem if p > n else RowSketchProblem)(
            Centred(Rows(X), labels), sketch, self.n_iter
        )

    def _with_settings_fixed(self) -> Self:
        return super()._with_settings_fixed().set_params(sketch_size=self.sketch_size_)

    def _uses_labels(self, n: int) -> bool:
        return self._was_sized

    def _describe(self, problem: Problem, solution: Solution) -> None:
        self.residuals_ = solution.residuals if isinstance(problem, SketchedProblem) else np.zeros(0)
        if not (isinstance(problem, SketchedProblem) and self.sketch_size == "auto" != self.delta):
            return
        if (loss := problem.loss_at(self.delta_)) > 0.02:
            best = float(f"{problem.auto_delta():.2g}")
            text = (
                f"The sketch was sized for δ near {best:g}. At this δ it loses about "
                f"{100 * loss:.0f} points of accuracy. Use the automatic δ, or the exact fit."
            )
            self.notes_.append(Diagnostic(text, "sketch", "warning"))

    def _state(self) -> dict[str, Any]:
        return super()._state() | {"sketch_size": self.sketch_size_, "residuals": self.residuals_}

    def _restore(self, state: dict[str, Any]) -> None:
        super()._restore(state)
        self.sketch_size_, self.residuals_ = int(state["sketch_size"]), finite(state["residuals"])
        require(
            self.sketch_size_ > 0 and self.residuals_.ndim == 1 and np.all(self.residuals_ >= 0), "sketch"
        )
