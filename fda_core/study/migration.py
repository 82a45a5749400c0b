"""The tree of an earlier format, as today's would hold the same study."""

from typing import Any

import numpy as np

from ..numerics.labels import encoded


def upgraded(tree: dict[str, Any]) -> dict[str, Any]:
    """The tree has passed the schema, and is changed in place."""
    if tree["version"] == 1:
        _from_version_1(tree)
    return tree


def _from_version_1(tree: dict[str, Any]) -> None:
    """What it left to a default is spelled out, so that the study stays as it was fitted."""
    arguments, classes = tree["arguments"], tree["predictor"]["model"]["classes"]
    arguments["preprocessing"] = {"scaling": None, "impute": "median"} | arguments["preprocessing"]
    if tree["data"]["groups"] is None:
        arguments["keep_groups"] = False

    # It sorted classes as text, with 10 before 2.
    places = encoded(classes)[1]
    if not np.array_equal(places, np.arange(len(classes))):
        _name_priors(arguments, classes)
        _reorder(tree["predictor"]["model"], places)
        if split := tree.get("split"):
            _reorder(split["model"], places)
            split["anchor"] = split["anchor"][np.argsort(places)]


def _name_priors(arguments: dict[str, Any], classes: np.ndarray) -> None:
    if arguments.get("priors") is not None:
        arguments["priors"] = dict(zip(map(str, classes), map(float, arguments["priors"]), strict=True))


def _reorder(model: dict[str, Any], places: np.ndarray) -> None:
    """Move each class of a model to its place."""
    rule, order = model["rule"], np.argsort(places)
    _name_priors(model["arguments"], model["classes"])
    model.update({key: model[key][order] for key in ("classes", "priors", "centroids")})
    rule.update({key: rule[key][order] for key in ("means", "priors", "covariances", "weights") if key in rule})
    if "codes" in rule:
        rule["codes"] = places[rule["codes"]]
        rule["cutoffs"] = -1e-12 * order  # A tied vote still goes to the class that came first.
