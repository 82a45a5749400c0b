"""What many fits had to say, gathered for one result."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from sklearn.pipeline import Pipeline

from ..diagnostics import Diagnostic, as_diagnostics


def notes_of(model: Any) -> list[Diagnostic]:
    """Those of a fitted model, or of each step of a pipeline. Other solvers tell only by their count."""
    if isinstance(model, Pipeline):
        return [note for _, step in model.steps for note in notes_of(step)]
    if hasattr(model, "notes_"):
        return list(model.notes_)
    limit, steps = getattr(model, "max_iter", None), getattr(model, "n_iter_", None)
    if limit is not None and steps is not None and 1 < limit <= np.max(steps):
        text = f"{type(model).__name__} did not converge in {limit:,} steps."
        return [Diagnostic(text, "convergence", "warning")]
    return []


def once_each(notes: Iterable[str]) -> list[Diagnostic]:
    """The first note of each kind, since every fold says the same with other numbers."""
    kinds: dict[str, Diagnostic] = {}
    for note in as_diagnostics(notes):
        kinds.setdefault(note if note.kind == "note" else note.kind, note)
    return list(kinds.values())


def summary(name: str, text: str, notes: Iterable[str]) -> str:
    """A result's repr. It shows the notes, since nobody would think to ask for them."""
    return "\n  ".join([f"{name}({text})", *notes])
