"""A fitted estimator as plain values and arrays, and back. Each estimator adds its own in `_state`."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import fields
from typing import Any

import numpy as np

from ..diagnostics import Diagnostic
from ..numerics.rules import RULES, NeighborsRule
from .base import BaseFDA
from .checks import finite, require
from .methods import ESTIMATORS

_BY_CLASS = ("priors", "threshold")


def store(model: BaseFDA) -> dict[str, Any]:
    """What prediction and the report need. `kept_rows` says if that includes training rows."""
    arguments = model.get_params()
    for name in _BY_CLASS:
        if isinstance(values := arguments[name], Mapping):
            arguments[name] = [[str(key), float(value)] for key, value in values.items()]
    return model._state() | {
        "estimator": type(model).__name__,
        "arguments": arguments,
        "classes": model.classes_,
        "rule": {field.name: getattr(model.rule_, field.name) for field in fields(model.rule_)},
        "notes": [note.text for note in model.notes_],
        "note_kinds": [[note.kind, note.severity] for note in model.notes_],
    }


def restore(state: dict[str, Any]) -> BaseFDA:
    """The state is not trusted: one that no fit could have left raises now, and not at some later use."""
    arguments = dict(state["arguments"])
    for name in _BY_CLASS:
        if isinstance(pairs := arguments.get(name), list) and all(isinstance(pair, list) for pair in pairs):
            arguments[name] = dict(pairs)
    model = {cls.__name__: cls for cls in ESTIMATORS}[state["estimator"]](**arguments)
    model._check_parameters()
    model.classes_, model.notes_ = state["classes"], _notes(state)
    require(model.classes_.ndim == 1 and len(set(model.classes_)) == len(model.classes_), "classes")
    model._restore(state)
    model._set_classes(model.classes_)
    model.rule_ = RULES[model.classifier](**{name: finite(value) for name, value in state["rule"].items()})
    require(model.rule_.is_valid(*model.centroids_.shape), "classifier")
    with np.errstate(all="ignore"):
        trial = model.predict_proba(np.zeros((1, model.n_features_in_)))
    require(trial.shape == (1, len(model.classes_)) and np.isfinite(trial).all(), "probabilities")
    return model


def _notes(state: dict[str, Any]) -> list[Diagnostic]:
    kinds = state.get("note_kinds") or [["note", "note"]] * len(state["notes"])
    require(all(severity in ("note", "warning") for _, severity in kinds), "notes")
    return [
        Diagnostic(str(text), str(kind), severity)
        for text, (kind, severity) in zip(state["notes"], kinds, strict=True)
    ]


def kept_rows(model: BaseFDA) -> int:
    """How many training rows a stored model gives away: as a kernel's landmarks, or as voters' scores."""
    return max(model._kept_rows(), len(model.rule_.points) if isinstance(model.rule_, NeighborsRule) else 0)
