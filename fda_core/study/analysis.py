"""The data, the settings and their results, each stage computed when it is first asked for."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import Any, Generic, Self, TypeVar

import numpy as np
import pandas as pd
from scipy.special import softmax

from ..data import SAMPLES, Dataset, Preprocessor, health_report, read_dataset
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.checks import check_choice, check_number
from ..estimators.methods import METHODS, Method
from ..evaluation import evaluate, permutation_test
from ..evaluation.alignment import matching_signs, with_signs
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from ..evaluation.statistics import CanonicalAnalysis
from ..evaluation.training import Training
from ..numerics.copies import RARE, surplus
from ..numerics.rows import Matrix
from ..numerics.rules import LinearRule
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from . import diagnostics, fitting, panel
from .design import Design, Partition
from .memory import Memory
from .predictor import Classification, Predictor
from .search import Search, best_settings
from .settings import check_split, frozen, method_settings, plain, preprocessing_settings

T = TypeVar("T")
_REFERENCE_SECONDS = 1


class stage(Generic[T]):
    """A lazy attribute that studies share through their `Memory`, for as long as they agree on `depends`.

    Unlike `cached_property`, it holds no lock that would make one visitor's fit block every other's.
    """

    def __init__(self, compute: Callable[[Analysis], T], depends: str = "key", keep: int = 1) -> None:
        self.compute, self.key, self.keep, self.__doc__ = compute, attrgetter(depends), keep, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, study: Analysis | None, owner: type) -> T:
        if study is None:
            return self  # type: ignore[return-value]
        value = study.memory.get(self.name, self.key(study), lambda: self.compute(study), self.keep)
        vars(study)[self.name] = value
        return value


class Analysis:
    """Fisher discriminant analysis of one data set: fitted on some rows, and judged on the rest.

    Parameters
    ----------
    data : path, open file, DataFrame or Dataset
        The labelled samples. To give the reader other options than `label`, call `read_dataset` yourself.
    method : str
        A key of `METHODS`, such as "exact", "sketched", "kernel" or "nystroem".
    label : str, optional
        The column of classes. Guessed if left out.
    dimension : int or None
        The sketch size, rank or number of random features, if the method has one. None is automatic.
    preprocessing : dict or None
        Arguments of `Preprocessor`, which is learned on the training rows. Unless they say otherwise,
        numbers are standardized and gaps filled from the rest of their row. `{"scaling": None}` keeps units.
    test_size : float or None
        The share of rows that is held out. None takes the data's published split.
    seed : int
        Decides the split, the folds, and any sketch or random features.
    keep_groups : bool
        Whether rows that depend on each other stay on one side of every split: the data's groups, or else
        any near copies or stretches of time that are found.
    leave_out : list
        Classes to do without.
    shuffle : bool
        Shuffle the labels, to see what chance looks like.
    memory : Memory or None
        Lets several studies share the stages that they have in common, as `replace` does.
    **settings
        The estimator's own arguments, such as `delta`, `gamma`, `classifier` or `priors`.

    Attributes
    ----------
    split : the training and held-out rows, `split.train` and `split.test`.
    model : the estimator fitted on the training rows. It takes preprocessed rows.
    scores : every row on the discriminant axes.
    held_out : the `Evaluation` of the held-out rows.
    training_accuracy, baseline : what to set its accuracy against.
    statistics : the classical tables, of all labelled rows and in the units of the file.
    warnings : sentences that qualify the result, the grave ones first.
    feature_tests : each feature alone, as `feature_tests.table`, with F, p and q.
    entry_steps : Wilks' Λ and F to enter at the first 20 steps of a selection from all rows.
    predictor : the preprocessing and the model refitted on all labelled rows, which `predict` uses.
    """

    _wanted_sensitivity: tuple[float, Any] | None = None

    def __init__(
        self,
        data: Any,
        method: str = "exact",
        *,
        label: str | None = None,
        dimension: int | None = None,
        preprocessing: Mapping[str, Any] | Preprocessor | None = None,
        test_size: float | None = 0.3,
        seed: int = 0,
        keep_groups: bool = True,
        leave_out: Sequence[Any] = (),
        shuffle: bool = False,
        memory: Memory | None = None,
        **settings: Any,
    ) -> None:
        if np.ndim(method):
            raise Refusal(
                "Give one table that has the classes in a column, as in Study(table, label='class')."
            )
        check_choice("method", method, METHODS)
        check_split(test_size, seed)
        if not isinstance(data, Dataset):
            data = read_dataset(data, label=label)
        elif label not in (None, data.label_column):
            raise Refusal("This Dataset has its classes already. Give label to read_dataset instead.")
        self.data: Dataset = data
        self.method_key, self.memory = method, memory or Memory()
        if (
            self.method.dimension
            and (given := settings.pop(self.method.dimension.argument, "auto")) != "auto"
        ):
            dimension = given
        check_number("dimension", dimension, whole=True, word=None)
        self.dimension: int | None = plain(dimension) if self.method.dimension else None
        self.settings = method_settings(self.method, settings)
        steps, left_out = preprocessing_settings(data, preprocessing), plain(np.atleast_1d(leave_out))
        self.design = Design(
            data, int(seed), plain(test_size), bool(keep_groups), steps, left_out, bool(shuffle)
        )
        self.key: Hashable = self.design, method, self.dimension, frozen(self.settings)

    def __getstate__(self) -> dict[str, Any]:
        """It takes its own results along, but not those of the studies that it shares a memory with."""
        return vars(self) | {"memory": Memory()}

    def with_stages(self, **stages: Any) -> Self:
        """Take these results in place of computing them, as a study that is opened from a file does."""
        if "split" in stages:  # The studies that `replace` makes of this one keep it too.
            stages["split"] = self.memory.get("split", self.design, lambda: stages["split"])
        if predictor := stages.get("predictor"):
            stages["refit"] = predictor.preprocessor, predictor.model
        vars(self).update(stages)
        return self

    def __repr__(self) -> str:
        n, p = self.data.X.shape
        size = f"{n:,} × {p:,}" if n else f"a model of {p:,} features"
        done = f", held-out accuracy {self.held_out.accuracy:.1%}" if "held_out" in vars(self) else ""
        return f"Study({self.title}, {size}, {self.method.title}{done})"

    @property
    def title(self) -> str:
        return SAMPLES[self.data.name].title if self.is_sample else self.data.name

    @property
    def is_sample(self) -> bool:
        return self.data.name in SAMPLES and self.data.label_column is None

    @property
    def has_data(self) -> bool:
        return len(self.data.y) > 0

    @property
    def method(self) -> Method:
        return METHODS[self.method_key]

    @property
    def delta(self) -> float | str:
        return self.settings.get("delta", "auto")

    @property
    def dimension_used(self) -> int:
        """The sketch size, rank or number of features of the fit. 0 if the method has none."""
        if not (dimension := self.method.dimension):
            return 0
        model = self.fit.model
        return int(getattr(model, f"{dimension.argument}_", getattr(model, dimension.argument)))

    @property
    def arguments(self) -> dict[str, Any]:
        """`Study(data, **arguments)` is this study."""
        design = {name: value for name, value in vars(self.design).items() if name != "data"}
        design["preprocessing"] = dict(self.design.preprocessing)
        return {"method": self.method_key, "dimension": self.dimension} | design | self.settings

    def replace(self, **changes: Any) -> Self:
        """The study with other arguments. It shares every stage that they do not touch.

        None puts an estimator's setting back to its default. A new method drops those that it does not take.
        """
        kept, method = self.arguments, METHODS.get(changes.get("method", ""), self.method)
        for name in {*self.settings, *changes}:
            if changes.get(name, ...) is None and name not in ("dimension", "test_size", "preprocessing"):
                kept.pop(name, None)
                del changes[name]
            elif name in self.settings and not method.takes(name):
                del kept[name]
        other = type(self)(self.data, memory=self.memory, **kept | changes)
        return self if other.key == self.key else other

    def exact(self) -> Self | None:
        """The same study with the exact method that this one approximates."""
        return self.replace(method=self.method.approximates) if self.method.approximates else None

    def estimator(self) -> BaseFDA:
        """Unfitted."""
        return self.method.build(self.dimension, random_state=self.design.seed, **self.settings)

    def pipeline(self) -> Any:
        """The preprocessing and the estimator, unfitted."""
        return self.design.pipeline(self.estimator())

    # The stages, in the order in which they follow from each other.

    split = stage(lambda study: Partition(study.design), depends="design")
    findings = stage(lambda study: health_report(study.split.data), depends="design")
    feature_tests = stage(lambda study: panel.tests(study.split), depends="design")
    entry_steps = stage(lambda study: panel.steps(study.split), depends="design")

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

    @lazy
    def checks(self) -> dict[str, Any]:
        """The latest cross-validation, permutation test and feature path, for the report."""
        return self.memory.get("checks", self.key, dict, keep=8)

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

    # An axis's sign means nothing, so for a steady picture each faces as it does with every slider at rest.

    @stage
    def reference_centroids(self) -> np.ndarray:
        """Of this method at its automatic δ, γ and dimension, if those are cheap to get."""
        named = [o.name for o in self.method.options if o.moves_axes and isinstance(o.choices, dict)]
        at_rest = self.replace(dimension=None, **{name: None for name in self.settings if name not in named})

        def centroids() -> np.ndarray:
            is_cheap = self.method.seconds(self.split.size) < _REFERENCE_SECONDS
            if self.training_key == at_rest.training_key or not is_cheap:
                return self.fit.model.centroids_
            if self.replace(delta=None).training_key == at_rest.training_key:
                return self.training()[0].model("auto").centroids_
            return fitting.first_fit(self.split, at_rest.estimator())[1].model.centroids_

        return self.memory.get("references", at_rest.key, centroids, keep=20)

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

    @stage
    def refit(self) -> tuple[Preprocessor, BaseFDA]:
        """The preprocessing and the model of all labelled rows."""
        return fitting.fit_all_rows(self.split, self.estimator())

    @stage
    def predictor(self) -> Predictor:
        return Predictor.of(self.split.data, *self.refit, self.split.units)

    @stage
    def statistics(self) -> CanonicalAnalysis:
        data, (preprocessor, model) = self.split.data, self.refit
        return CanonicalAnalysis(
            with_signs(model, matching_signs(model.centroids_, self.model.centroids_)),
            preprocessor.transform(data.X),
            data.y,
            preprocessor.get_feature_names_out(data.feature_names).tolist(),
            units=preprocessor.scale_of_output(),
            is_selected=(self.panel_size or np.inf) < len(self.design.selectable),
            is_grouped=data.groups is not None or surplus(self.split.units) > RARE,
        )

    # Checks on all the rows.

    def cross_validate(self, cv: Any = 5, **options: Any) -> Evaluation:
        """`evaluate` on all the rows, with these settings. The report takes in the latest result."""
        data, seed = self.split.data, self.design.seed
        run = partial(evaluate, self.pipeline(), data.X, data.y, cv, self.split.units, seed, **options)
        return self._check("cross_validation", run, cv, *options, *options.values())

    def permutation_test(self, n_permutations: int = 999, cv: Any = 5) -> PermutationTest:
        """`permutation_test` on all the rows, with these settings. The report takes in the latest result."""
        data, seed = self.split.data, self.design.seed
        run = partial(
            permutation_test, self.pipeline(), data.X, data.y, n_permutations, cv, self.split.units, seed
        )
        return self._check("permutation_test", run, cv, n_permutations)

    def _check(self, name: str, run: Callable[[], T], *arguments: Any) -> T:
        is_plain = all(isinstance(argument, int | str | None) for argument in arguments)
        self.checks[name] = self.memory.get(name, (self.key, arguments), run, keep=2) if is_plain else run()
        return self.checks[name]

    def feature_path(self, sizes: Sequence[int] | None = None) -> FeaturePath:
        """`feature_path` on all the rows, with these settings. The report takes in the latest result.

        Without `sizes` it gives that result, or else tries sizes from 1 to 100.
        """
        if sizes is not None or "feature_path" not in self.checks:
            run = partial(panel.size_path, self.split, self.estimator(), sizes)
            self.checks["feature_path"] = self.memory.get("paths", (self.path_key, plain(sizes)), run, keep=4)
        return self.checks["feature_path"]

    @property
    def path_key(self) -> Hashable:
        """The same at every size of panel, so that adopting one keeps the curve."""
        return self.replace(preprocessing=panel.selector(self.design, 1)).key

    @property
    def panel_size(self) -> int | None:
        """How many columns are selected. None if all are used."""
        size = self.design.preprocessor().top_k
        return size and min(size, len(self.design.selectable))

    # Studies that follow from this one.

    def best(self) -> Self:
        """The study with the method, kernel and classifier that do best on the training rows.

        They are cross-validated there, so the held-out accuracy stays honest. Among near ties the simplest
        wins. Its `search` lists what was tried. δ, γ and the dimension are automatic again.
        """
        kept = {name: value for name, value in self.settings.items() if name == "priors"}
        key = self.design, frozen(kept)
        arguments, search = self.memory.get("searches", key, lambda: best_settings(self.split, kept))
        other = self.replace(**dict.fromkeys(self.settings) | {"dimension": None} | kept | arguments)
        other.checks["search"] = search
        return self._as_sensitive(other)

    @property
    def search(self) -> Search | None:
        """What `best` tried, if this study came from it."""
        return self.checks.get("search")

    def with_sensitivity(self, sensitivity: float, positive: Any) -> Self:
        """The study of two classes whose threshold finds this share of the class `positive`.

        The threshold is chosen by cross-validation on the training rows, so `held_out` judges it fairly.
        `best` and `with_panel` find it anew. `replace` keeps it, so ask for a sensitivity after that.
        """
        plain_rule = self.replace(threshold=None)
        run = partial(fitting.cross_validated, self.split, plain_rule.pipeline())
        if len(self.split.classes) != 2:
            raise Refusal(
                f"A threshold needs two classes, not {len(self.split.classes)}. Set priors instead."
            )
        result = self.memory.get("training folds", plain_rule.key, run)
        other = self._followed_by(threshold=fitting.threshold(result, sensitivity, positive))
        other._wanted_sensitivity = sensitivity, positive
        return other

    def _followed_by(self, **changes: Any) -> Self:
        """`replace`, with the record of how the method and the panel's size were chosen."""
        other = self.replace(**changes)
        other.checks.update(
            {name: self.checks[name] for name in self.checks.keys() & {"search", "feature_path"}}
        )
        return other

    def _as_sensitive(self, other: Self) -> Self:
        """Another model needs another threshold to reach the sensitivity that was asked of this one."""
        return other.with_sensitivity(*self._wanted_sensitivity) if self._wanted_sensitivity else other

    def with_panel(self, size: int | None = None) -> Self:
        """The study on a panel of this many features: by default, the size that `feature_path` suggests."""
        size = self.feature_path().suggested_size if size is None else size
        return self._as_sensitive(self._followed_by(preprocessing=panel.selector(self.design, size)))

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

    # New samples.

    def predict(self, new: Any, **options: Any) -> pd.DataFrame:
        """Classify new samples by the model refitted on all labelled rows.

        Parameters
        ----------
        new : path, open file, DataFrame, Dataset or array
            Columns are matched by name, and those of an array by order. A Series or a dict is one sample.
        **options
            Those of `read_table`, where the training file's own do not suit.

        Returns
        -------
        DataFrame
            With `sample`, `predicted`, `posterior`, a probability for each class, `typicality` (the chance
            that a true member of the predicted class lies this far out) and `doubt` (why not to trust the
            row, if at all). `attrs["notes"]` says what was assumed. If the samples have labels, there is also
            a column `class`, and `attrs` has `accuracy` and `confusion`, by true and then predicted class.

        Warns
        -----
        UserWarning
            If samples are far from every class, or seem to be in other units.
        """
        return self.classify(new, **options).reported()

    def classify(self, new: Any, **options: Any) -> Classification:
        """As `predict`, with the whole `evaluation` of a labelled second cohort beside the `table`."""
        return self.predictor.classify(new, labelled=self.split.data if self.has_data else None, **options)

    def explain(self, new: Any, **options: Any) -> pd.DataFrame:
        """Why each new sample got its class, for a linear method. The arguments are those of `predict`.

        Returns
        -------
        DataFrame of shape (n_new, n_columns + 1)
            A term for each column of the file, and `baseline`. A row sums to the log odds of the predicted
            class against the runner-up.
        """
        return self.predictor.explain(new, **options)

    def nearest(self, new: Any, count: int = 5, **options: Any) -> pd.DataFrame:
        """The `count` labelled samples that are most like each new one: what explains a kernel's choice."""
        return self.predictor.nearest(new, self.split.data, count, **options)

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
