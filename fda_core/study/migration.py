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
    if split := tree.get("split"):
        split["anchor"] = split["anchor"][np.argsort(encoded(classes)[1])]
        order_classes(split["model"])
    if order_classes(tree["predictor"]["model"]):
        _name_priors(arguments, classes)


def order_classes(model: dict[str, Any]) -> bool:
    """Put the classes of a stored model in the order that users see. Whether any had to move."""
    rule, places = model["rule"], encoded(model["classes"])[1]
    if np.array_equal(order := np.argsort(places), np.arange(len(places))):
        return False
    _name_priors(model["arguments"], model["classes"])
    model.update({key: model[key][order] for key in ("classes", "priors", "centroids")})
    by_class = ("means", "priors", "covariances", "weights", "cutoffs")
    rule.update({key: rule[key][order] for key in by_class if np.ndim(rule.get(key, 0))})
    if "codes" in rule:
        rule["codes"] = places[rule["codes"]]
        rule["cutoffs"] = -1e-12 * order  # A tied vote still goes to the class that came first.
    return True


def _name_priors(arguments: dict[str, Any], classes: np.ndarray) -> None:
    if np.ndim(arguments.get("priors", 0)) == 1:
        arguments["priors"] = dict(zip(map(str, classes), map(float, arguments["priors"]), strict=True))
