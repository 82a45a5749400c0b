"""What a user should know before believing a study."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING

from ..diagnostics import Diagnostic

if TYPE_CHECKING:
    from .study import Study


def cautions(study: Study) -> list[Diagnostic]:
    """The grave ones first."""
    found = {str(caution): caution for caution in _cautions(study)}
    return sorted(found.values(), key=lambda caution: not caution.is_grave)


def _cautions(study: Study) -> Iterator[Diagnostic]:
    held_out, split = study.held_out, study.split
    high = held_out.accuracy_interval[1]
    # A row is its own nearest neighbour, so that classifier's training accuracy says little.
    own = 0 if study.model.classifier == "neighbors" else study.training_accuracy
    if (seeming := max(own, study.apparent_accuracy)) > max(held_out.accuracy + 0.1, high):
        yield Diagnostic(
            f"Overfitted: {seeming:.0%} of the training rows lie with their class, but new rows score only "
            f"{held_out.accuracy:.0%}. Believe the held-out rows.",
            "overfitted",
            "warning",
        )
    if not held_out.beats_chance:
        yield Diagnostic(
            "The interval reaches the baseline, so this may be no better than guessing.", "chance"
        )
    yield from study.findings
    yield from picked_size(study)
    checked = [note for check in study.checks.values() for note in check.notes]
    for note in [*study.fit.model.notes_, *split.notes, *getattr(split.preprocessor, "notes_", ()), *checked]:
        is_unconverged = "converge" in note
        yield Diagnostic(
            note, "convergence" if is_unconverged else "note", "warning" if is_unconverged else "note"
        )


def picked_size(study: Study) -> Iterator[Diagnostic]:
    """A link or a script does not say where a panel's size came from, so the doubt goes with every panel."""
    steps, path = study.design.preprocessor(), study.checks.get("feature_path")
    if not steps.top_k or not (path or steps.selection == "stepwise"):
        return
    text = "If the panel's size was picked from the curve, which saw every row, this accuracy is optimistic."
    if path and path.nested and steps.top_k == path.suggested_size:
        text += f" Nested cross-validation allows for that, and gives {path.nested.accuracy:.1%}."
    yield Diagnostic(text, "picked size")
