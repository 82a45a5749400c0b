"""The data, the settings and their results, each stage computed when it is first asked for."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import attrgetter
from typing import TYPE_CHECKING, Any, Generic, TypeVar

import numpy as np
import pandas as pd
from scipy.special import log_softmax, softmax
from sklearn.pipeline import make_pipeline

from ..data import SAMPLES, Dataset, Preprocessor, health_report
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.checks import check_choice, check_number
from ..estimators.methods import METHODS, Method
from ..evaluation import evaluate, permutation_test
from ..evaluation.alignment import matching_signs, with_signs
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation, log_odds
from ..evaluation.statistics import CanonicalAnalysis
from ..evaluation.training import Training
from ..numerics.rules import LinearRule
from ..runtime.blas import one_blas_thread
from ..runtime.lazy import lazy
from . import fitting, panel, saved, strays
from .archive import File
from .design import Design, Partition
from .diagnostics import cautions
from .memory import Memory
from .predictor import Classification, Predictor, without_rows
from .script import script
from .settings import check_split, method_settings, plain, preprocessing_settings
from .tempering import tempered
from .wording import describe_panel

if TYPE_CHECKING:
    import plotly.graph_objects as go

T = TypeVar("T")


class stage(Generic[T]):
    """A lazy attribute that studies share through their `Memory`, for as long as they agree on `depends`.

    Unlike `cached_property`, it holds no lock that would make one visitor's fit block every other's.
    """

    def __init__(self, compute: Callable[[Study], T], depends: str = "key", keep: int = 1) -> None:
        self.compute, self.key, self.keep, self.__doc__ = compute, attrgetter(depends), keep, compute.__doc__

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, study: Study | None, owner: type) -> T:
        if study is None:
            return self  # type: ignore[return-value]
        value = study.memory.get(self.name, self.key(study), lambda: self.compute(study), self.keep)
        vars(study)[self.name] = value
        return value


class Study:
    """Fisher discriminant analysis of one data set: fitted on some rows, and judged on the rest.

    Parameters
    ----------
    data : Dataset
        From `read_dataset` or `load_sample`.
    method : str
        A key of `METHODS`, such as "exact", "sketched", "kernel" or "nystroem".
    dimension : int or None
        The sketch size, rank or number of random features, if the method has one. None is automatic.
    preprocessing : dict or None
        Arguments of `Preprocessor`, which is learned on the training rows.
    test_size : float or None
        The share of rows that is held out. None takes the data's published split.
    seed : int
        Decides the split, the folds, and any sketch or random features.
    keep_groups : bool
        Whether the rows of a group stay on one side of every split.
    leave_out : list
        Classes to do without.
    shuffle : bool
        Shuffle the labels, to see what chance looks like.
    memory : Memory or None
        Lets several studies share the stages that they have in common, as `replace` does.
    **settings
        The estimator's own arguments, such as `delta`, `gamma` or `classifier`.

    Attributes
    ----------
    split : the training and held-out rows, `split.train` and `split.test`.
    model : the estimator fitted on the training rows. It takes preprocessed rows.
    scores : every row on the discriminant axes.
    held_out : the `Evaluation` of the held-out rows.
    training_accuracy, baseline : what to set its accuracy against.
    statistics : the classical tables.
    warnings : sentences that qualify the result, the grave ones first.
    feature_tests : each feature alone, as `feature_tests.table`, with F, p and q.
    entry_steps : Wilks' Λ and F to enter at the first 20 steps of a selection from all rows.
    predictor : the preprocessing and the model refitted on all labelled rows, which `predict` uses.
    """

    def __init__(
        self,
        data: Dataset,
        method: str = "exact",
        *,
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
        if not isinstance(data, Dataset):
            raise Refusal(f"data must be a Dataset, not a {type(data).__name__}. Pass it to read_dataset.")
        check_choice("method", method, METHODS)
        check_split(test_size, seed)
        self.data, self.method_key, self.memory = data, method, memory or Memory()
        if (
            self.method.dimension
            and (given := settings.pop(self.method.dimension.argument, "auto")) != "auto"
        ):
            dimension = given
        check_number("dimension", dimension, whole=True, word=None)
        self.dimension: int | None = plain(dimension) if self.method.dimension else None
        self.settings = dict(method_settings(self.method, settings))
        steps, left_out = preprocessing_settings(preprocessing), plain(np.atleast_1d(leave_out))
        keep_groups = bool(keep_groups) or data.groups is None
        self.design = Design(data, int(seed), plain(test_size), keep_groups, steps, left_out, bool(shuffle))
        self.key: Hashable = self.design, method, self.dimension, *self.settings.items()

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
        return int(getattr(self.model, f"{dimension.argument}_", getattr(self.model, dimension.argument)))

    @property
    def arguments(self) -> dict[str, Any]:
        """`Study(data, **arguments)` is this study."""
        design = {name: value for name, value in vars(self.design).items() if name != "data"}
        design["preprocessing"] = dict(self.design.preprocessing)
        return {"method": self.method_key, "dimension": self.dimension} | design | self.settings

    def replace(self, **changes: Any) -> Study:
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
        other = Study(self.data, memory=self.memory, **kept | changes)
        return self if other.key == self.key else other

    def exact(self) -> Study | None:
        """The same study with the exact method that this one approximates."""
        return self.replace(method=self.method.approximates) if self.method.approximates else None

    def estimator(self) -> BaseFDA:
        """Unfitted."""
        return self.method.build(self.dimension, random_state=self.design.seed, **self.settings)

    def pipeline(self) -> Any:
        """Unfitted, with any preprocessing."""
        if self.split.preprocessor is None:
            return self.estimator()
        return make_pipeline(self.design.preprocessor(), self.estimator())

    split = stage(lambda study: Partition(study.design), depends="design")
    fit = stage(fitting.timed_fit)
    anchor = stage(fitting.anchor)
    feature_tests = stage(panel.tests, depends="design")
    entry_steps = stage(panel.steps, depends="design")
    findings = stage(lambda study: health_report(study.split.data), depends="design")

    @lazy
    def checks(self) -> dict[str, Any]:
        """The latest cross-validation, permutation test and feature path, for the report."""
        return self.memory.own("checks", self.key, dict, keep=8)

    @stage
    def model(self) -> BaseFDA:
        model = tempered(self.fit.model, self, self.split.train)
        return with_signs(model, matching_signs(model.centroids_, self.anchor))

    @stage
    def scores(self) -> np.ndarray:
        return self.split.in_row_order(*map(self.model.transform, (self.split.X, self.split.X_test)))

    @stage
    @one_blas_thread()
    def logits(self) -> np.ndarray:
        """Every row's log posteriors, up to a constant."""
        return self.model.rule_.log_posteriors(self.scores)

    @stage
    def predicted(self) -> np.ndarray:
        """Every row's predicted class, as a position in `split.classes`."""
        return self.logits.argmax(axis=1)

    @stage
    def held_out(self) -> Evaluation:
        split, evidence = self.split, self.logits[self.split.test]
        predicted, probabilities = split.classes[evidence.argmax(axis=1)], softmax(evidence, axis=1)
        notes, odds = list(self.fit.model.notes_), log_odds(log_softmax(evidence, axis=1), probabilities)
        return Evaluation(
            split.classes, split.test, split.y_test, predicted, probabilities, split.units, notes, odds
        )

    @property
    def training_accuracy(self) -> float:
        return float(np.mean((self.predicted == self.split.codes)[self.split.train]))

    @stage
    def apparent_accuracy(self) -> float:
        """How well the training rows seem to separate. Calibration can hide that from `training_accuracy`."""
        classical, train = LinearRule(self.model.centroids_, self.model.priors_), self.split.train
        is_right = classical.log_posteriors(self.scores[train]).argmax(axis=1) == self.split.codes[train]
        return float(is_right.mean())

    @property
    def baseline(self) -> float:
        """The best held-out accuracy that always naming one class gives."""
        return self.held_out.baseline

    @property
    def warnings(self) -> list[Diagnostic]:
        return cautions(self)

    @stage
    def statistics(self) -> CanonicalAnalysis:
        split = self.split
        return self._analysis(self.model, split.X, split.y, split.feature_names)

    @stage
    def statistics_of_all_rows(self) -> CanonicalAnalysis:
        """As a statistics package gives them."""
        data, preprocessor = self.split.data, self.predictor.preprocessor
        names = preprocessor.get_feature_names_out(data.feature_names).tolist()
        return self._analysis(self.predictor.model, preprocessor.transform(data.X), data.y, names)

    def _analysis(self, model: BaseFDA, X: Any, y: np.ndarray, names: list[str]) -> CanonicalAnalysis:
        is_selected, is_grouped = X.shape[1] < self.data.X.shape[1], self.data.groups is not None
        return CanonicalAnalysis(model, X, y, names, is_selected=is_selected, is_grouped=is_grouped)

    @stage
    def predictor(self) -> Predictor:
        data, preprocessor = self.split.data, self.design.preprocessor()
        X = preprocessor.fit_transform(data.X, data.y)
        rows = np.arange(len(data.y))
        model = Training(self.estimator(), X, data.y, rows, self.split.groups_of_all).model()
        usual = None if preprocessor.whole_row_step() else strays.magnitudes(data.X)[:, preprocessor.kept_]
        return Predictor(without_rows(data), preprocessor, tempered(model, self, rows), len(rows), usual)

    def cross_validate(self, cv: Any = 5, **options: Any) -> Evaluation:
        """`evaluate` on all the rows, with these settings. The report takes in the latest result."""
        data, seed = self.split.data, self.design.seed
        run = partial(evaluate, self.pipeline(), data.X, data.y, cv, data.groups, seed, **options)
        return self._check("cross_validation", run, cv, *options, *options.values())

    def permutation_test(self, n_permutations: int = 999, cv: Any = 5) -> PermutationTest:
        """`permutation_test` on all the rows, with these settings. The report takes in the latest result."""
        data, seed = self.split.data, self.design.seed
        run = partial(
            permutation_test, self.pipeline(), data.X, data.y, n_permutations, cv, data.groups, seed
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
            self.checks["feature_path"] = panel.size_path(self, sizes)
        return self.checks["feature_path"]

    def with_panel(self, size: int | None = None) -> Study:
        """The study on a panel of this many features: by default, the size that `feature_path` suggests."""
        size = self.feature_path().suggested_size if size is None else size
        other = self.replace(preprocessing=panel.selector(self, size))
        if "feature_path" in self.checks:
            other.checks["feature_path"] = self.checks["feature_path"]
        return other

    def panel(self) -> pd.DataFrame:
        """The features that `predict` uses, in order of entry, with their weights on the first three axes.

        `stability` is the share of the folds whose own panel of this size had the feature.
        """
        return panel.members(self, self.checks.get("feature_path"))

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
            With `sample`, `predicted`, `posterior` and a probability for each class. `attrs["notes"]` says
            what was assumed. If the samples have labels, there is also a column `class`, and `attrs` has
            `accuracy` and `confusion`, which counts by true and then by predicted class.

        Warns
        -----
        UserWarning
            If samples are far from every class, or seem to be in other units.
        """
        result = self.classify(new, **options)
        result.table.attrs["notes"] = list(map(str, result.notes))
        for note in result.notes:
            if isinstance(note, Diagnostic) and note.kind in ("far", "units"):
                warnings.warn(note, stacklevel=2)
        if result.evaluation and (confusion := result.confusion) is not None:
            result.table.attrs |= {
                "accuracy": result.evaluation.accuracy,
                "confusion": confusion.to_dict("index"),
            }
        return result.table

    def classify(self, new: Any, **options: Any) -> Classification:
        """As `predict`, with the whole `evaluation` of a labelled second cohort beside the `table`."""
        result = self.predictor.classify(new, **options)
        if result.evaluation and self.has_data:
            needed = self.predictor.preprocessor.needed_columns()
            cohort = result.X[result.evaluation.rows][:, needed]
            result.notes[:0] = strays.seen_warning(cohort, self.split.data.X[:, needed])
        return result

    def plot(self, **view: Any) -> go.Figure:
        """The embedding. The options are the fields of `View`, such as `axes=(0, 2)` or `regions=True`."""
        from .drawing import Drawing, View  # Plotly loads only for those who draw.

        return Drawing(self, View(**view)).figure(has_key=True)

    def report(self, **view: Any) -> str:
        """One HTML page that needs no network. The options are those of `plot`."""
        from .drawing import Drawing, View
        from .report import report

        return report(self, Drawing(self, View(**view)))

    def summary(self) -> str:
        """The main figures and the warnings, as lines of text."""
        low, high = self.held_out.accuracy_interval
        shares = " ".join(f"{share:.1%}" for share in self.model.explained_variance_ratio_[:10])
        lines = [
            f"Held-out accuracy: {self.held_out.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
            f"Training accuracy: {self.training_accuracy:.1%}",
            f"Baseline: {self.baseline:.1%}",
            f"delta: {float(f'{self.model.delta_:.2g}'):g}",
            f"Axis shares: {shares}",
        ]
        if panel.size_in_use(self):
            lines.append(describe_panel(self))
        return "\n".join(lines + [f"{'Warning' if c.is_grave else 'Note'}: {c}" for c in self.warnings])

    def script(self) -> str:
        """A Python program that builds this study."""
        return script(self)

    def save(self, path: File, data: bool = True) -> None:
        """Write a `.fisher` file with what was fitted. A save that fails leaves an earlier file whole.

        With `data=False` it keeps only what `predict` needs, and warns if that includes training rows.
        """
        saved.save(self, path, data)

    @classmethod
    def load(cls, path: File) -> Study:
        """Open a `.fisher` file, without refitting. One that is damaged, newer or too large is refused."""
        return saved.load(cls, path)
