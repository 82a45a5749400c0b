"""What a user can ask of a study: checks, better studies, predictions, and its outputs."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

import pandas as pd

from ..errors import Refusal
from ..evaluation import Evaluation, FeaturePath, evaluate, permutation_test
from ..evaluation.permutation import PermutationTest
from . import fitting, panel, saved, wording
from .analysis import Analysis
from .archive import File
from .classification import Classification
from .script import script
from .search import best_settings
from .settings import frozen, plain

if TYPE_CHECKING:
    import plotly.graph_objects as go

T = TypeVar("T")


class Study(Analysis):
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

    def __repr__(self) -> str:
        n, p = self.data.X.shape
        size = f"{n:,} × {p:,}" if n else f"a model of {p:,} features"
        done = f", held-out accuracy {self.held_out.accuracy:.1%}" if "held_out" in vars(self) else ""
        return f"Study({self.title}, {size}, {self.method.title}{done})"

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
        other.wanted_sensitivity = float(sensitivity)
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
        if not (self.wanted_sensitivity and "threshold" in self.settings):
            return other
        return other.with_sensitivity(self.wanted_sensitivity, *self.settings["threshold"])

    def with_panel(self, size: int | None = None) -> Self:
        """The study on a panel of this many features: by default, the size that `feature_path` suggests."""
        size = self.feature_path().suggested_size if size is None else size
        return self._as_sensitive(self._followed_by(preprocessing=panel.selector(self.design, size)))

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

    # Outputs.

    def summary(self) -> str:
        """The main figures and the warnings, as lines of text."""
        return wording.summary(self)

    def plot(self, **view: Any) -> go.Figure:
        """The embedding. The options are the fields of `View`, such as `axes=(0, 2)` or `regions=True`."""
        from .drawing import Drawing, View  # Plotly loads only for those who draw.

        return Drawing(self, View(**view)).figure(has_key=True)

    def report(self, ids: bool = False, **view: Any) -> str:
        """One HTML page that needs no network. Only `ids` names the samples. The rest is as for `plot`."""
        from .drawing import Drawing, View
        from .report import report

        if ids not in (True, False):  # A path here would otherwise name every sample.
            raise Refusal(
                f"ids must be True or False, not {ids!r}. Write the text that report() gives to a file."
            )
        return report(self, Drawing(self, View(**view)), ids=ids)

    def _repr_html_(self) -> str:
        from .report import notebook_html

        return notebook_html(self)

    def script(self) -> str:
        """A Python program that builds this study."""
        return script(self)

    def save(self, path: File, data: bool | str = True, force: bool = False) -> None:
        """Write a `.fisher` file with what was fitted. A save that fails leaves an earlier file whole.

        Parameters
        ----------
        path : path or open file
        data : True, False or "needed"
            True keeps the whole study. False keeps a model with no training row, and is refused for the
            methods that predict from such rows. "needed" keeps the model and only the rows that it needs.
        force : bool
            Also replace a file that is no study, or a whole study by a model alone.
        """
        saved.save(self, path, data, force)

    @classmethod
    def load(cls, path: File) -> Self:
        """Open a `.fisher` file, without refitting. One that is damaged, newer or too large is refused."""
        return saved.load(cls, path)
