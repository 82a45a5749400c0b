"""A study's arguments, checked and brought into one form, so that equal choices share their results."""

from __future__ import annotations

from collections.abc import Hashable, Mapping
from inspect import signature
from numbers import Real
from typing import Any, TypeAlias

import numpy as np

from ..data import Dataset, Preprocessor, read_dataset
from ..errors import Refusal
from ..estimators.checks import check_number
from ..estimators.methods import METHODS, Method

Steps: TypeAlias = tuple[tuple[str, Any], ...]
_FROM_THE_DATA = ("categories", "words")


def method_settings(method: Method, settings: Mapping[str, Any]) -> dict[str, Any]:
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


def preprocessing_settings(data: Dataset, steps: Mapping[str, Any] | Preprocessor | None) -> Steps:
    """Those that differ from a study's defaults."""
    bare = {name: value for name, value in Preprocessor().get_params().items() if name not in _FROM_THE_DATA}
    steps = {name: getattr(steps, name) for name in bare} if isinstance(steps, Preprocessor) else steps or {}
    if not isinstance(steps, Mapping) or not set(steps) <= set(bare):
        raise Refusal(f"preprocessing must be a dict with some of {', '.join(bare)}, not {steps!r}.")
    defaults = Preprocessor.for_data(data, tfidf=steps.get("tfidf", False)).get_params() | {"tfidf": False}
    return tuple(_changed(steps, defaults).items())


def check_split(test_size: float | None, seed: int) -> None:
    check_number("seed", seed, whole=True, zero=True)
    if seed >= 2**32:
        raise Refusal(f"seed must be below 2³², not {seed}.")
    if test_size is not None and not (isinstance(test_size, Real) and 0 < test_size < 1):
        raise Refusal(f"test_size must lie between 0 and 1, not {test_size!r}.")


def plain(value: Any) -> Any:
    """Python's own numbers, tuples and dicts, which can be saved and written into a script."""
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, Mapping):
        return {str(name): plain(part) for name, part in value.items()}
    return tuple(map(plain, value)) if np.ndim(value) else value


def frozen(settings: Mapping[str, Any]) -> Hashable:
    return frozenset((k, frozen(v) if isinstance(v, Mapping) else v) for k, v in settings.items())


def _changed(values: Mapping[str, Any], defaults: Mapping[str, Any]) -> dict[str, Any]:
    return {name: plain(values[name]) for name in sorted(values) if plain(values[name]) != defaults[name]}
