"""A fitted estimator as plain values and arrays, and back. docs/studies.md lists the fields."""

from __future__ import annotations

from dataclasses import fields
from typing import Any

import numpy as np
from scipy import sparse

from ..numerics.feature_maps import FEATURE_MAPS, Nystroem
from ..numerics.kernels import Kernel, KernelColumns
from ..numerics.rules import RULES, NeighborsRule
from .base import BaseFDA
from .factorization import ESTIMATORS
from .kernel import KernelBase, KernelFDA, RandomFeatureFDA
from .linear import FDA, SketchedFDA, TwoStageFDA

_ESTIMATORS = {cls.__name__: cls for cls in ESTIMATORS}
_NUMBERS = {
    "n_features_in": int,
    "delta": float,
    "gamma": float,
    "sketch_size": int,
    "rank": int,
    "n_iter": int,
}
_ARRAYS = ("priors", "centroids", "eigenvalues", "explained_variance_ratio", "residuals")


def store(model: BaseFDA) -> dict[str, Any]:
    """What prediction and the report need. `kept_rows` says if that includes training rows."""
    state = {name: vars(model)[f"{name}_"] for name in (*_NUMBERS, *_ARRAYS) if f"{name}_" in vars(model)} | {
        "estimator": type(model).__name__,
        "arguments": model.get_params(),
        "classes": model.classes_,
        "mean": model._mean,
        "weights": model._weights,
        "rule": {field.name: getattr(model.rule_, field.name) for field in fields(model.rule_)},
        "notes": list(model.notes_),
    }
    if isinstance(model, KernelFDA) and (columns := model._columns):
        state |= {"origin": columns.kernel.origin, "landmarks": columns.X}
    elif isinstance(model, RandomFeatureFDA) and isinstance(features := model.feature_map_, Nystroem):
        # Folding the whitening into the axes saves a square matrix. Any mean with the same scores will do.
        weights = features.whitening @ model._weights
        mean = np.linalg.lstsq(weights.T, model._mean @ model._weights)[0]
        state |= {"origin": features.columns.kernel.origin, "landmarks": features.columns.X}
        state |= {"mean": mean, "weights": weights}
    elif isinstance(model, RandomFeatureFDA):
        waves = vars(model.feature_map_)
        state |= {
            "origin": waves["kernel"].origin,
            "frequencies": waves["frequencies"],
            "phases": waves["phases"],
        }
    return state


def restore(state: dict[str, Any]) -> BaseFDA:
    """The state is not trusted: one that does not hold together raises now, and not at some later use."""
    model = _ESTIMATORS[state["estimator"]](**state["arguments"])
    model._check_parameters()
    optional = {"gamma": isinstance(model, KernelBase), "rank": isinstance(model, TwoStageFDA)}
    optional |= {"n_iter": isinstance(model, FDA)}
    optional |= dict.fromkeys(["sketch_size", "residuals"], isinstance(model, SketchedFDA))
    for name in (*_NUMBERS, *_ARRAYS):
        if optional.get(name, True):
            setattr(model, f"{name}_", _NUMBERS.get(name, np.asarray)(_finite(state[name])))
    model.classes_, model.notes_ = state["classes"], [str(note) for note in state["notes"]]
    model._mean, model._weights = _finite(state["mean"]), _finite(state["weights"])
    model.rule_ = RULES[model.classifier](**{name: _finite(value) for name, value in state["rule"].items()})
    model._n_features_out = q = model._weights.shape[1]
    if isinstance(model, KernelBase):
        _restore_kernel(model, state)

    (c,), shapes = model.classes_.shape, (model.eigenvalues_.shape, model.explained_variance_ratio_.shape)
    is_whole = shapes == ((q,), (q,)) and model.centroids_.shape == (c, q) and model.priors_.shape == (c,)
    is_whole &= model._mean.shape == model._weights.shape[:1] and 0 < q < c and model.rule_.temperature > 0
    if isinstance(rule := model.rule_, NeighborsRule):
        is_whole &= (
            rule.codes.shape == rule.points.shape[:1] and 0 <= rule.codes.min() <= rule.codes.max() < c
        )
    if not is_whole or model.n_features_in_ != len(state.get("origin", model._mean)):
        raise ValueError("its model's arrays do not fit together")
    with np.errstate(all="ignore"):
        trial = model.predict_proba(np.zeros((1, model.n_features_in_)))
    if trial.shape != (1, c) or not np.isfinite(trial).all():
        raise ValueError("its model gives no probabilities")
    return model


def _restore_kernel(model: KernelBase, state: dict[str, Any]) -> None:
    if isinstance(model, KernelFDA) and model.kernel == "linear":
        model._columns = None
        return
    kernel = Kernel(
        model.kernel, model.gamma_, int(model.degree), float(model.coef0), _finite(state["origin"])
    )
    if isinstance(model, KernelFDA):
        model._columns = KernelColumns.of_prepared(kernel, _finite(state["landmarks"]))
    elif isinstance(model, RandomFeatureFDA):
        model.feature_map_ = features = object.__new__(FEATURE_MAPS[model.features])
        features.width = len(model._mean)
        if isinstance(features, Nystroem):
            features.columns = KernelColumns.of_prepared(kernel, _finite(state["landmarks"]))
            features.whitening = sparse.identity(features.width, format="csr")
        else:
            waves = {name: _finite(state[name]) for name in ("frequencies", "phases")}
            vars(features).update(waves, kernel=kernel, dtype=waves["phases"].dtype.type)


def _finite(values: Any) -> Any:
    if not np.isfinite(values.data if sparse.issparse(values) else values).all():
        raise ValueError("its model has a value that is not a number")
    return values


def kept_rows(model: BaseFDA) -> str | None:
    """What a model gives away of its training data, beyond class means and axes."""
    columns = getattr(model, "_columns", None) or getattr(
        getattr(model, "feature_map_", None), "columns", None
    )
    if columns is not None:
        return (
            f"This method predicts by comparing with training rows, so the file still holds "
            f"{columns.width:,} of them, without their names. Linear methods and Fourier features keep none."
        )
    if isinstance(model.rule_, NeighborsRule):
        return (
            "The neighbours classifier votes among the training rows, so the file still holds their scores "
            "and classes, though not their features or names. The other classifiers keep none."
        )
    return None
