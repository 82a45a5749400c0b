"""What the place of a file says about it: a subfolder for each class, perhaps within `train` and `test`."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np
import pandas as pd

from ...diagnostics import Diagnostic
from ..limits import DataError, Question
from ..wording import counted, listed, named
from .folders import Folder
from .options import Options
from .table import Declared, Table
from .typed import from_frame

_PARTS = {"train": "train(ing)?", "test": "test(ing)?", "validation": "val(id(ation)?)?|dev"}


def describe(folder: Folder, paths: list[str], noun: str, options: Options) -> Table:
    """A row for each of these files, with its name, and with its class and side of the split if any."""
    places = _unwrapped([path.split("/") for path in paths])
    notes, facts = [], {"file": [place[-1] for place in places]}
    if len(set(facts["file"])) < len(paths):
        facts["file"] = ["/".join(place) for place in places]

    tops = [place[0] if len(place) > 1 else "" for place in places]
    held_out: set[str] = set()
    if is_split := _is_split(places):
        places = _below_split(places, tops)
        labelled = dict.fromkeys(top for top, place in zip(tops, places, strict=True) if len(place) > 1)
        for part in ("test", "validation"):
            held_out = held_out or {top for top in labelled if _part(top) == part}
    if any(len(place) > 1 for place in places):
        facts["class"] = [place[0] if len(place) > 1 else "" for place in places]
    elif not (options.expected_columns or options.n_labels):
        raise Question(
            f"{folder.name} has {counted(len(paths), noun)}, but not in two or more subfolders. Put the "
            f"{noun}s of each class in a subfolder of its own, or give their labels in a second file."
        )
    if any(len(place) > 2 for place in places):
        facts["folder"] = ["/".join(place[:-1]) for place in places]
    frame = pd.DataFrame(facts, dtype=str)
    if is_split and held_out:
        frame["is_test"] = np.array([top in held_out for top in tops], int)
        notes.append(f"Took the {noun}s in {listed(sorted(held_out))} as the published test set.")

    at = {name: j for j, name in enumerate(frame)}
    declared = Declared(
        label=at.get("class"),
        ids=(0,),
        is_test=at.get("is_test"),
        annotations=frozenset(at.values()),
        is_complete=True,
        is_independent=True,
    )
    return replace(from_frame(frame, notes), declared=declared)


def left_out(folder: Folder, candidates: Collection[str], sound: Collection[str], noun: str) -> list[str]:
    """Notes on the files that are of another kind, and on those that could not be read."""
    notes: list[str] = []
    if others := sorted(folder.sizes.keys() - set(candidates)):
        notes.append(Diagnostic(f"Skipped {named('file', others)}: not {noun}s.", "reading", names=others))
    if damaged := sorted(set(candidates) - set(sound)):
        what = named(f"damaged {noun}", damaged)
        if not sound:
            raise DataError(f"The {what} cannot be read, and may be truncated. Use another copy.")
        notes.append(Diagnostic(f"Left out the {what}, which cannot be read.", "damaged", "warning", damaged))
    return notes


def _unwrapped(places: list[list[str]]) -> list[list[str]]:
    """Without the folders that hold everything."""
    depth = 0
    while all(len(place) > depth + 1 and place[depth] == places[0][depth] for place in places):
        depth += 1
    return [place[depth:] for place in places]


def _part(name: str) -> str | None:
    words = re.split(r"[^a-z]+", name.lower())
    return next((part for part, word in _PARTS.items() if any(re.fullmatch(word, w) for w in words)), None)


def _is_split(places: list[list[str]]) -> bool:
    """Among folders `bus`, `car` and `train` it is a class, for it has no classes within it."""
    has_classes = {place[0] for place in places if len(place) > 2}
    parts = {_part(top) for top in {place[0] for place in places if len(place) > 1}}
    return "train" in map(_part, has_classes) and bool(parts & {"test", "validation"})


def _below_split(places: list[list[str]], tops: list[str]) -> list[list[str]]:
    """Each side may have wrappers of its own, as in test/test/cat. A lone class is not one."""
    rows_of: dict[str, list[int]] = {}
    for i, top in enumerate(tops):
        rows_of.setdefault(top, []).append(i)
    below, classes = list(places), set()
    for top in sorted(rows_of, key=lambda top: _part(top) != "train"):
        for i, place in zip(rows_of[top], _unwrapped([places[i] for i in rows_of[top]]), strict=True):
            known = [k for k, name in enumerate(places[i][:-1]) if k and name in classes]
            below[i] = places[i][known[0] :] if known else place
        classes |= {below[i][0] for i in rows_of[top] if len(below[i]) > 1}
    return below
