"""The stages of a study, in the order in which they follow from each other."""

from __future__ import annotations

from collections.abc import Hashable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..data import Preprocessor, health_report
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..evaluation.alignment import matching_signs, with_signs
from ..evaluation.scores import Evaluation
from ..evaluation.statistics import CanonicalAnalysis
from ..evaluation.training import Training
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from . import diagnostics, fitting, panel, statistics
from .design import Partition
from .memory import stage
from .predictor import Predictor
from .search import Search
from .settings import Settings, frozen

_REFERENCE_SECONDS = 1


class Analysis(Settings):
    """Each `stage` is computed when it is first asked for, from the few things that it needs."""

    wanted_sensitivity: float | None = None
    """What the threshold was chosen for, so that the studies that follow can choose theirs alike."""

    def with_stages(self, **stages: Any) -> Self:
        """Take these results in place of computing them, as a study that is opened from a file does."""
        if "split" in stages:  # The studies that `replace` makes of this one keep it too.
            stages["split"] = self.memory.get("split", self.design, lambda: stages["split"])
        if predictor := stages.get("predictor"):
            stages["refit"] = predictor.preprocessor, predictor.model
        vars(self).update(stages)
        return self

    # The rows, and the fit to those that train.

    split = stage(lambda study: Partition(study.design), depends="design")
    findings = stage(lambda study: health_report(study.split.data), depends="design")

    @property
    def training_key(self) -> Hashable:
        """Studies that agree on this share a factorization. Any fixed δ above 0 costs the same to fit."""
        settings = {name: value for name, value in self.settings.items() if name not in fitting.RULE_SETTINGS}
        settings["delta"] = self.delta if self.delta in ("auto", 0) else "fixed"
        return self.design, self.method_key, self.dimension, frozen(settings)

    def training(self, slot: str = "training") -> tuple[Training, fitting.Fit]:
        """The factorization of the training rows, and the first fit from it."""
        split = self.split
        return self.memory.get(slot, self.training_key, lambda: fitting.first_fit(split, self.estimator()))

    @stage
    def fit(self) -> fitting.Fit:
        return fitting.reusing(*self.training(), self.estimator())

    @property
    def dimension_used(self) -> int:
        """The sketch size, rank or number of features of the fit. 0 if the method has none."""
        if not (dimension := self.method.dimension):
            return 0
        model = self.fit.model
        return int(getattr(model, f"{dimension.argument}_", getattr(model, dimension.argument)))

    # How well that fit does.

    @stage
    def _fitted_scores(self) -> np.ndarray:
        return self.split.in_row_order(*map(self.fit.model.transform, (self.split.X, self.split.X_test)))

    @stage
    @one_blas_thread()
    def logits(self) -> np.ndarray:
        """Every row's log posteriors, up to a constant."""
        return self.fit.model.rule_.logits(self._fitted_scores)

    @stage
    def predicted(self) -> np.ndarray:
        """Every row's predicted class, as a position in `split.classes`."""
        return self.fit.model.rule_.decide(self.logits)

    @stage
    def held_out(self) -> Evaluation:
        split, test = self.split, self.split.test
        predicted, probabilities = split.classes[self.predicted[test]], softmax(self.logits[test], axis=1)
        return Evaluation.from_predictions(
            split.classes, test, split.y_test, predicted, probabilities, split.units, self.fit.model.notes_
        )

    @property
    def training_accuracy(self) -> float:
        return float(np.mean((self.predicted == self.split.codes)[self.split.train]))

    @stage
    def apparent_accuracy(self) -> float:
        """How well the training rows seem to separate. Calibration can hide that from `training_accuracy`."""
        classical, train = LinearRule(self.fit.model.centroids_, self.fit.model.priors_), self.split.train
        is_right = classical.predict(self._fitted_scores[train]) == self.split.codes[train]
        return float(is_right.mean())

    @property
    def baseline(self) -> float:
        """The best held-out accuracy that always naming one class gives."""
        return self.held_out.baseline

    @lazy
    def checks(self) -> dict[str, Any]:
        """The latest cross-validation, permutation test and feature path, for the report."""
        return self.memory.get("checks", self.key, dict, keep=8)

    @property
    def search(self) -> Search | None:
        """What `best` tried, if this study came from it."""
        return self.checks.get("search")

    @property
    def warnings(self) -> list[Diagnostic]:
        # A row is its own nearest neighbour, so that classifier's training accuracy says little.
        own = 0 if self.fit.model.classifier == "neighbors" else self.training_accuracy
        # A threshold gives up accuracy on purpose, which the classical rule knows nothing of.
        apparent = own if "threshold" in self.settings else max(own, self.apparent_accuracy)
        found = [*diagnostics.of_accuracy(self.held_out, apparent), *self.findings]
        path = self.checks.get("feature_path")
        if self.panel_size and (path or self.design.preprocessor().selection == "stepwise"):
            is_suggested = path and self.panel_size == path.suggested_size
            found.append(diagnostics.of_panel(path.nested if path and is_suggested else None))
        return diagnostics.gravest_first([*found, *self.fit.model.notes_, *self.split.notes])

    # An axis's sign means nothing, so for a steady picture each faces as it does at the automatic settings.

    @stage
    def reference_centroids(self) -> np.ndarray:
        """Of this method at its automatic δ, γ and dimension, if those are cheap to get."""
        named = [o.name for o in self.method.options if o.moves_axes and isinstance(o.choices, dict)]
        automatic = self.replace(
            dimension=None, **{name: None for name in self.settings if name not in named}
        )

        def centroids() -> np.ndarray:
            is_cheap = self.method.seconds(self.split.size) < _REFERENCE_SECONDS
            if self.training_key == automatic.training_key or not is_cheap:
                return self.fit.model.centroids_
            if self.replace(delta=None).training_key == automatic.training_key:
                return self.training()[0].model("auto").centroids_
            return fitting.first_fit(self.split, automatic.estimator())[1].model.centroids_

        return self.memory.get("references", automatic.key, centroids, keep=20)

    @property
    def _signs(self) -> np.ndarray:
        return matching_signs(self.fit.model.centroids_, self.reference_centroids)

    @stage
    def model(self) -> BaseFDA:
        return with_signs(self.fit.model, self._signs)

    @stage
    def scores(self) -> np.ndarray:
        return self._fitted_scores * self._signs

    # All labelled rows.

    feature_tests = stage(lambda study: panel.tests(study.split), depends="design")
    entry_steps = stage(lambda study: panel.steps(study.split), depends="design")

    @stage
    def refit(self) -> tuple[Preprocessor, BaseFDA]:
        """The preprocessing and the model of all labelled rows."""
        return fitting.fit_all_rows(self.split, self.estimator())

    @stage
    def predictor(self) -> Predictor:
        return Predictor.of(self.split.data, *self.refit, self.split.units)

    @stage
    def statistics(self) -> CanonicalAnalysis:
        preprocessor, model = self.refit
        signs = matching_signs(model.centroids_, self.model.centroids_)
        return statistics.of_all_rows(self.split, preprocessor, with_signs(model, signs))

    def panel(self) -> pd.DataFrame:
        """The features that `predict` uses, in order of entry, with their weights on the first three axes.

        `stability` is the share of the folds whose own panel of this size had the feature.
        """
        if not (size := self.panel_size):
            raise Refusal("This study uses every feature. Take study.with_panel() first.")
        if (path := self.checks.get("feature_path")) and size <= path.sizes.max():
            frequency = path.frequency_at(size)
        else:
            frequency = self.memory.get("frequencies", self.design, lambda: panel.frequency(self.split))
        return panel.members(self.design, self.refit[0], self.statistics, frequency)

    def placed(self, new: Matrix) -> tuple[np.ndarray, bool]:
        """New rows on the training rows' axes, and whether that is exact.

        New rows bring only the panel of all rows. Where the training rows chose another, they are placed by
        the linear map that best takes the labelled rows from the one model's scores to the other's.
        """
        split, (preprocessor, model) = self.split, self.refit
        if np.isin(split.preprocessor.needed_columns(), preprocessor.needed_columns()).all():
            return self.model.transform(split.preprocessor.transform(new)), True
        known, unknown = (
            np.insert(model.transform(preprocessor.transform(X)), 0, 1, axis=1) for X in (split.data.X, new)
        )
        return unknown @ np.linalg.lstsq(known, self.scores, rcond=None)[0], False
