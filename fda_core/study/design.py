"""The data as every method gets it: which rows and labels, how they are split, and how prepared."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline, make_pipeline

from ..data import Dataset, Preprocessor
from ..data.dependence import with_groups
from ..data.wording import counted, listed
from ..diagnostics import Diagnostic, as_diagnostics
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.methods import Size
from ..evaluation.feature_tests import first_features
from ..evaluation.folds import Split, holdout, split_notes, with_duplicates
from ..numerics.labels import encoded
from ..runtime.lazy import lazy


def has_gaps(data: Dataset) -> bool:
    return any(X is not None and np.isnan(X.sum()) for X in (data.X, data.unknown_X))


@dataclass(frozen=True)
class Design:
    """Frozen, so that it can key a cache. The fields are those of `Study`."""

    data: Dataset
    seed: int = 0
    test_size: float | None = 0.3
    keep_groups: bool = True
    preprocessing: tuple[tuple[str, Any], ...] = ()
    leave_out: tuple[str, ...] = ()
    shuffle: bool = False

    def dataset(self) -> Dataset:
        """Without the classes that are left out."""
        data = self.data
        if not len(data.y):
            raise Refusal("This study was saved without its data, so it can only classify new samples.")
        if self.leave_out:
            if len(absent := [name for name in self.leave_out if name not in data.y]):
                raise Refusal(f"There is no class {listed(absent)} to leave out.")
            data = data.take(np.flatnonzero(~np.isin(data.y, self.leave_out)))
            if len(np.unique(data.y)) < 2:
                raise Refusal("At least two classes must remain. Leave out fewer.")
        return data

    def preprocessor(self) -> Preprocessor:
        """Unfitted."""
        return Preprocessor.for_data(self.data, **dict(self.preprocessing))

    @property
    def selectable(self) -> np.ndarray:
        """The first feature of each thing that a panel can take: a number, a word, a column of categories."""
        return first_features(self.data.X.shape[1], self.data.spans(self.data.categories))

    def pipeline(self, estimator: BaseFDA) -> Pipeline:
        return make_pipeline(self.preprocessor(), estimator)

    def shuffled(self, data: Dataset) -> np.ndarray:
        """Each side of a published split keeps its class sizes, as those of a stratified split do."""
        rng, y = np.random.default_rng(self.seed), data.y.copy()
        if self.test_size is not None or data.is_test is None:
            return rng.permutation(y)
        for side in data.is_test, ~data.is_test:
            y[side] = rng.permutation(y[side])
        return y


class Partition:
    """The training and held-out rows, with the preprocessing learned on the first.

    `rows` and `preprocessor` are given only when a saved study is opened.
    """

    def __init__(
        self, design: Design, rows: Split | None = None, preprocessor: Preprocessor | None = None
    ) -> None:
        self.design = design
        data = design.dataset()
        data, found = with_groups(data) if design.keep_groups else (replace(data, groups=None), [])
        self.data = data = replace(data, y=design.shuffled(data)) if design.shuffle else data
        self.classes, self.codes = encoded(data.y)
        self.has_gaps = has_gaps(data)
        self.units, copied = with_duplicates(data.X, data.groups)
        """What is held out together: a group, or the copies of a row."""
        self.train, self.test = rows or self._split()
        how = self._published_notes() if design.test_size is None else copied
        kinds = ("informative-gaps", "groups") if design.keep_groups else ("informative-gaps",)
        read = [note for note in as_diagnostics(data.notes) if note.is_grave or note.kind in kinds]
        self.notes = [*read, *found, *split_notes(data.y, self.test), *how]
        if design.test_size is not None and data.is_test is not None:
            self.notes.append(
                Diagnostic("The data has a published split, but a random one was used.", "split")
            )
        self.y, self.groups = data.y[self.train], None if self.units is None else self.units[self.train]
        self.preprocessor = preprocessor or design.preprocessor()
        prepare = (
            preprocessor.transform if preprocessor else partial(self.preprocessor.fit_transform, y=self.y)
        )
        self.X = prepare(data.X[self.train], copy=False)
        # The health report has the wild cells, by name.
        self.notes += [note for note in self.preprocessor.notes_ if note.kind != "wild"]
        self.feature_names = self.preprocessor.get_feature_names_out(data.feature_names).tolist()
        self.X_test, self.y_test = (
            self.preprocessor.transform(data.X[self.test], copy=False),
            data.y[self.test],
        )
        self.size = Size.of(self.X, self.y)

    def __repr__(self) -> str:
        return f"Partition({len(self.train):,} training rows, {len(self.test):,} held out)"

    def _split(self) -> Split:
        design, data = self.design, self.data
        if design.test_size is not None:
            return holdout(data.y, design.test_size, self.units, design.seed)
        if data.is_test is None or data.is_test.all() or not data.is_test.any():
            raise Refusal(f"{data.name} has no published split. Give the share of rows to hold out.")
        if len(unseen := np.setdiff1d(self.classes, data.y[~data.is_test])):
            raise Refusal(
                f"The published split has no training rows of {listed(unseen)}. Use a random split, or "
                "leave that class out."
            )
        return np.flatnonzero(~data.is_test), np.flatnonzero(data.is_test)

    def _published_notes(self) -> list[Diagnostic]:
        """A published split is followed to the letter, even if it parts what belongs together."""
        if self.units is None or not (count := np.isin(self.units[self.test], self.units[self.train]).sum()):
            return []
        text = (
            f"The published split holds out {counted(count, 'row')} with a duplicate or a member of the same "
            "group in training, which flatters the accuracy. A random split keeps them on one side."
        )
        return [Diagnostic(text, "split")]

    def in_row_order(self, of_train: np.ndarray, of_test: np.ndarray) -> np.ndarray:
        merged = np.empty((len(self.data.y), *of_train.shape[1:]), of_train.dtype)
        merged[self.train], merged[self.test] = of_train, of_test
        return merged

    @property
    def steps(self) -> list[str]:
        """The preprocessing in words."""
        return self.design.preprocessor().steps(self.has_gaps)

    @lazy
    def is_held_out(self) -> np.ndarray:
        return self.in_row_order(np.zeros(len(self.train), bool), np.ones(len(self.test), bool))
