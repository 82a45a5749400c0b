"""What a user should know before believing a study."""

from __future__ import annotations

from collections.abc import Iterable, Iterator

from ..diagnostics import Diagnostic, as_diagnostics
from ..evaluation import Evaluation


def of_accuracy(held_out: Evaluation, apparent: float) -> Iterator[Diagnostic]:
    """`apparent` is how well the training rows seem to separate."""
    if apparent > max(held_out.accuracy + 0.1, held_out.accuracy_interval[1]):
        text = (
            f"Overfitted: {apparent:.0%} of the training rows lie with their class, but new rows score only "
            f"{held_out.accuracy:.0%}. Believe the held-out rows."
        )
        yield Diagnostic(text, "overfitted", "warning")
    yield from held_out.diagnostics


def of_panel(nested: Evaluation | None) -> Diagnostic:
    """A link or a script does not say where a panel's size came from, so the doubt goes with every panel."""
    text = "If the panel's size was picked from the curve, which saw every row, this accuracy is optimistic."
    if nested:
        text += f" Nested cross-validation allows for that, and gives {nested.headline}."
    return Diagnostic(text, "picked size")


def gravest_first(notes: Iterable[str]) -> list[Diagnostic]:
    """Each sentence once."""
    return sorted(dict.fromkeys(as_diagnostics(notes)), key=lambda note: not note.is_grave)
