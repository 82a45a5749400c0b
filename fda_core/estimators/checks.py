"""Checks of constructor arguments, each naming the argument and what it accepts."""

from collections.abc import Iterable, Mapping
from numbers import Integral, Real
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy import sparse
from scipy.special import logit
from sklearn.utils import check_random_state

from ..data.wording import listed
from ..diagnostics import Diagnostic
from ..errors import Refusal
from ..numerics.labels import place_of

Priors: TypeAlias = ArrayLike | Mapping[Any, float] | None
Threshold: TypeAlias = Mapping[Any, float] | None


def check_choice(name: str, value: object, choices: Iterable[object]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        raise Refusal(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")


def check_number(
    name: str, value: Any, *, whole: bool = False, zero: bool = False, word: str | None = ""
) -> None:
    """Accept a finite positive number, zero if so stated, or the given word ("auto" or None)."""
    if isinstance(value, str | None) and value == word != "":
        return
    is_number = isinstance(value, Integral if whole else Real) and not isinstance(value, bool)
    if not (is_number and (value >= 0 if zero else value > 0) and _plain(value) < 1e150):
        kind = f"a {'non-negative' if zero else 'positive'} {'whole' if whole else 'finite'} number"
        raise Refusal(f"{name} must be {kind}{'' if word == '' else f' or {word!r}'}, not {value!r}.")


def _plain(number: Any) -> Any:
    return number.item() if isinstance(number, np.generic) else number


def check_magnitude(X: Any) -> list[Diagnostic]:
    """Refuse values whose squares vanish. If only some columns have such values, return a note."""
    least = 1e-17 if X.dtype == np.float32 else 1e-140
    sample = np.abs(X.data[:: X.nnz // 10_000 + 1, None] if sparse.issparse(X) else X[:: len(X) // 8 + 1])
    largest = sample.max(axis=0, initial=0)
    if not len(suspects := np.flatnonzero((largest > 0) & (largest < least))):
        return []
    if largest.max() < least and abs(X).max() < least:
        raise Refusal(f"X has only values below {least:g}, so small that their products vanish. Rescale it.")
    count = 0 if sparse.issparse(X) else np.sum(np.abs(X[:, suspects]).max(axis=0) < least)
    text = f"{count:,} of the features have only values below {least:g}, and count as zero. Rescale them."
    return [Diagnostic(text, "magnitude", "warning")] if count else []


def checked_priors(priors: Any, classes: np.ndarray) -> np.ndarray:
    """One probability a class, from "equal", a dict by class name, or an array in the classes' order."""
    if isinstance(priors, str) and priors == "equal":
        return np.full(len(classes), 1 / len(classes))
    if isinstance(priors, pd.Series) and not priors.index.equals(pd.RangeIndex(len(priors))):
        priors = priors.to_dict()  # `value_counts` is in order of size.
    given = priors
    if isinstance(priors, Mapping):
        by_code = _by_code("priors", priors, classes)
        if missing := [name for code, name in enumerate(classes) if code not in by_code]:
            raise Refusal(f"priors has no entry for {_listed(missing)}. Give one for each class.")
        given = [by_code[code] for code in range(len(classes))]
    try:
        values = np.asarray(given, dtype=float)
    except (TypeError, ValueError):
        raise Refusal(f"priors must be 'equal', or a number for each class, not {priors!r}.") from None
    if values.shape != classes.shape:
        raise Refusal(f"priors must have one entry for each of the {len(classes)} classes, not {priors!r}.")
    if not (np.all(values >= 0) and 0 < values.sum() < np.inf):
        raise Refusal(f"priors must be non-negative with a positive sum, not {priors!r}.")
    return values / values.sum()


def checked_cutoffs(threshold: Any, classes: np.ndarray) -> np.ndarray | float:
    """What to add to the logits, so that the class named wins where its probability reaches the threshold."""
    if threshold is None:
        return 0.0
    if len(classes) != 2:
        raise Refusal(f"threshold is for two classes, and there are {len(classes)}. Use priors instead.")
    values = list(threshold.values()) if isinstance(threshold, Mapping) else []
    if not (len(values) == 1 and isinstance(values[0], Real) and 0 < float(values[0]) < 1):
        raise Refusal(
            f"threshold must give one class a probability between 0 and 1, as in {{'{classes[1]}': 0.2}}, "
            f"not {threshold!r}."
        )
    ((code, probability),) = _by_code("threshold", threshold, classes).items()
    # A probability that equals the threshold reaches it, whatever the rounding.
    return np.where(np.arange(2) == code, 1e-12 - logit(float(probability)), 0)


def _by_code(argument: str, values: Mapping[Any, Any], classes: np.ndarray) -> dict[int, Any]:
    found = {key: place_of(key, classes) for key in values}
    if unknown := [key for key, code in found.items() if code is None]:
        raise Refusal(f"{argument} names {_listed(unknown)}, but the classes are {_listed(list(classes))}.")
    return {code: values[key] for key, code in found.items() if code is not None}


def _listed(names: list[Any]) -> str:
    return listed([str(name) for name in names])


def checked_groups(groups: Any, n: int) -> np.ndarray | None:
    """A code for each row."""
    if groups is None:
        return None
    if np.shape(groups) != (n,):
        raise Refusal(f"groups must have one entry for each of the {n:,} rows.")
    return pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]


def require(condition: object, part: str) -> None:
    """Of a model that is read from a file."""
    if not condition:
        raise ValueError(f"no fit could have given its model's {part}")


def finite(values: Any) -> Any:
    if not np.isfinite(values.data if sparse.issparse(values) else values).all():
        raise ValueError("its model has a value that is not a number")
    return values


def generator(random_state: Any) -> np.random.Generator:
    if isinstance(random_state, np.random.Generator):
        return random_state
    return np.random.default_rng(check_random_state(random_state).randint(2**31, size=4))


def checked_weights(sample_weight: Any, n: int) -> np.ndarray | None:
    """Weights count rows, so those that average below 1, zeros apart, are scaled up to it."""
    if sample_weight is None:
        return None
    weights = np.asarray(sample_weight, dtype=float)
    weights = np.full(n, weights) if weights.ndim == 0 else weights
    if weights.shape != (n,) or not np.all((weights >= 0) & np.isfinite(weights)):
        raise Refusal(f"sample_weight must be {n:,} non-negative finite numbers, one for each row.")
    if not weights.any():
        raise Refusal("sample_weight must not be all zero.")
    return weights / min(weights[weights > 0].mean(), 1)
