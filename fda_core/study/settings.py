"""A study's arguments, checked and brought into one form, so that equal choices share their results."""

from __future__ import annotations

import os
from collections.abc import Hashable, Mapping, Sequence
from inspect import signature
from numbers import Real
from typing import Any, Self, TypeAlias

import numpy as np
import pandas as pd
from sklearn.pipeline import Pipeline

from ..data import SAMPLES, Dataset, Preprocessor, read_dataset
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.checks import check_choice, check_number
from ..estimators.methods import METHODS, Method
from .design import Design
from .memory import Memory

Steps: TypeAlias = tuple[tuple[str, Any], ...]
_FROM_THE_DATA = ("categories", "words")


class Settings:
    """What a study is of, with nothing computed yet. `Study` describes the arguments."""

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
        data = pd.DataFrame(data) if isinstance(data, dict) else data
        is_file = isinstance(data, str | os.PathLike | list | tuple) or hasattr(data, "read")
        if np.ndim(method) or not (isinstance(data, Dataset | pd.DataFrame) or is_file):
            raise Refusal(
                "Give a file or a DataFrame with the classes in a column: Study(table, label='class')."
            )
        check_choice("method", method, METHODS)
        _check_split(test_size, seed)
        if not isinstance(data, Dataset):
            data = read_dataset(data, label=label)
        elif label not in (None, data.label_column):
            raise Refusal("This Dataset has its classes already. Give label to read_dataset instead.")
        self.data: Dataset = data
        self.method_key, self.memory = method, memory or Memory()
        if self.method.dimension:  # It may come by the estimator's own name for it.
            given = settings.pop(self.method.dimension.argument, "auto")
            dimension = dimension if given == "auto" else given
        check_number("dimension", dimension, whole=True, word=None)
        self.dimension: int | None = plain(dimension) if self.method.dimension else None
        self.settings = _method_settings(self.method, settings)
        steps, left_out = _preprocessing_settings(data, preprocessing), plain(np.atleast_1d(leave_out))
        self.design = Design(
            data, int(seed), plain(test_size), bool(keep_groups), steps, left_out, bool(shuffle)
        )
        self.key: Hashable = self.design, method, self.dimension, frozen(self.settings)

    def __getstate__(self) -> dict[str, Any]:
        """It takes its own results along, but not those of the studies that it shares a memory with."""
        return vars(self) | {"memory": Memory()}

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
    def arguments(self) -> dict[str, Any]:
        """`Study(data, **arguments)` is this study."""
        design = {name: value for name, value in vars(self.design).items() if name != "data"}
        design["preprocessing"] = dict(self.design.preprocessing)
        return {"method": self.method_key, "dimension": self.dimension} | design | self.settings

    def replace(self, **changes: Any) -> Self:
        """The study with other arguments. It shares every stage that they do not touch.

        None puts an estimator's setting back to its default. A new method drops those that it does not take,
        and δ if only one of the two has a kernel, since it means something else there.
        """
        kept, method = self.arguments, METHODS.get(changes.get("method", ""), self.method)
        if bool(method.kernels) != bool(self.method.kernels):
            changes.setdefault("delta", None)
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

    def pipeline(self) -> Pipeline:
        """The preprocessing and the estimator, unfitted."""
        return self.design.pipeline(self.estimator())

    @property
    def panel_size(self) -> int | None:
        """How many columns are selected. None if all are used."""
        size = self.design.preprocessor().top_k
        return size and min(size, len(self.design.selectable))


def _method_settings(method: Method, settings: Mapping[str, Any]) -> dict[str, Any]:
    """Those that differ from the estimator's defaults."""
    for name in settings:
        if name == "random_state":
            raise Refusal("A study has one source of randomness. Give seed instead of random_state.")
        if not method.takes(name) and name in signature(read_dataset).parameters:
            raise Refusal(f"{name} is an option of the reader. Write Study(read_dataset(file, {name}=...)).")
        if not method.takes(name):
            others = ", ".join(key for key, other in METHODS.items() if other.takes(name))
            hint = f" These methods do: {others}." if others else ""
            raise Refusal(f"{method.title} takes no setting {name!r}.{hint}")
    method.build(**settings)._check_parameters()
    return _changed(settings, method.build().get_params())


def _preprocessing_settings(data: Dataset, steps: Mapping[str, Any] | Preprocessor | None) -> Steps:
    """Those that differ from a study's defaults."""
    bare = {name: value for name, value in Preprocessor().get_params().items() if name not in _FROM_THE_DATA}
    steps = {name: getattr(steps, name) for name in bare} if isinstance(steps, Preprocessor) else steps or {}
    if not isinstance(steps, Mapping) or not set(steps) <= set(bare):
        raise Refusal(f"preprocessing must be a dict with some of {', '.join(bare)}, not {steps!r}.")
    defaults = Preprocessor.for_data(data, tfidf=steps.get("tfidf", False)).get_params() | {"tfidf": False}
    return tuple(_changed(steps, defaults).items())


def _check_split(test_size: float | None, seed: int) -> None:
    check_number("seed", seed, whole=True, zero=True)
    if seed >= 2**32:
        raise Refusal(f"seed must be below 2³², not {seed}.")
    if test_size is not None and not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise Refusal(f"test_size must lie between 0 and 1, not {test_size!r}.")


def plain(value: Any) -> Any:
    """Python's own numbers, tuples and dicts, which can be saved and written into a script."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping) or (
        isinstance(value, pd.Series) and type(value.index) is not pd.RangeIndex
    ):
        return {str(name): plain(part) for name, part in value.items()}
    return tuple(map(plain, value)) if np.ndim(value) else value


def frozen(settings: Mapping[str, Any]) -> Hashable:
    return frozenset((k, frozen(v) if isinstance(v, Mapping) else v) for k, v in settings.items())


def _changed(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(values[name]) for name in sorted(values) if plain(values[name]) != defaults[name]}
