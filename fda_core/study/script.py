"""A short program that builds a study. Users' text enters it only through `repr`."""

from __future__ import annotations

import inspect
from typing import Any

from .analysis import Analysis


def script(study: Analysis) -> str:
    data, defaults = study.data, inspect.signature(type(study)).parameters
    arguments = {
        name: value
        for name, value in study.arguments.items()
        if name not in defaults or value not in (defaults[name].default, {})
    }
    loader = "load_sample" if study.is_sample else "read_dataset"
    lines = [f"from fda_core import Study, {loader}", ""]
    if data.name == "data":  # It came from memory.
        lines += ["# Put your own file or DataFrame in place of 'data'."]
    elif not study.is_sample:
        lines += ["# Run this in the folder that holds the data."]
    lines += [f"data = {loader}({', '.join([repr(data.name), *_keywords(data.reading)])})"]
    lines += [f"study = Study({', '.join(['data', *_keywords(arguments)])})"]
    return "\n".join([*lines, "scores = study.scores", "print(study.summary())", ""])


def _keywords(arguments: dict[str, Any]) -> list[str]:
    # A name may come from a saved file, so anything but a plain word is quoted like a value.
    return [f"{k}={v!r}" if k.isidentifier() else f"**{ {k: v}!r}" for k, v in arguments.items()]
