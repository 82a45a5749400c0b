"""The tree of an earlier format, as today's would hold the same study."""

from typing import Any


def upgraded(tree: dict[str, Any]) -> dict[str, Any]:
    """The tree has passed the schema, and is changed in place."""
    if tree["version"] == 1:
        _from_version_1(tree)
    return tree


def _from_version_1(tree: dict[str, Any]) -> None:
    """What it left to a default is spelled out, so that the study stays as it was fitted."""
    arguments = tree["arguments"]
    arguments["preprocessing"] = {"scaling": None, "impute": "median"} | arguments["preprocessing"]
    if tree["data"]["groups"] is None:
        arguments["keep_groups"] = False
