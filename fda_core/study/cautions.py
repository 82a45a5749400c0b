"""What a user should know before believing a study."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from sklearn.pipeline import make_pipeline

from ..errors import Refusal
from ..evaluation import evaluate
from ..evaluation.notes import has_unlike_units

if TYPE_CHECKING:
    from .study import Study

_TRIAL_ROWS, _TRIAL_SECONDS = 2000, 0.2


class Caution(str):
    """A sentence. A grave one puts the result in doubt; `remedy` holds changes for `Study.replace`."""

    kind: str
    is_grave: bool
    remedy: dict[str, Any]

    def __new__(cls, text: str, kind: str = "note", is_grave: bool = False, **remedy: Any) -> Self:
        caution = super().__new__(cls, text)
        caution.kind, caution.is_grave, caution.remedy = kind, is_grave, remedy
        return caution


def cautions(study: Study) -> list[Caution]:
    """The grave ones first."""
    found = {str(caution): caution for caution in _cautions(study)}
    return sorted(found.values(), key=lambda caution: not caution.is_grave)


def _cautions(study: Study) -> Iterator[Caution]:
    held_out, split = study.held_out, study.split
    high = held_out.accuracy_interval[1]
    # A row is its own nearest neighbour, so that classifier's training accuracy says little.
    own = 0 if study.model.classifier == "neighbors" else study.training_accuracy
    if (seeming := max(own, study.apparent_accuracy)) > max(held_out.accuracy + 0.1, high):
        yield Caution(
            f"Overfitted: {seeming:.0%} of the training rows lie with their class, but new rows score only "
            f"{held_out.accuracy:.0%}. Believe the held-out rows.",
            "overfitted",
            True,
        )
    if not held_out.beats_chance:
        yield Caution("The interval reaches the baseline, so this may be no better than guessing.", "chance")
    for finding in study.findings:
        yield Caution(finding.text, finding.kind, finding.is_grave)
    if gain := study.memory.get("scaling", (study.design, study.method_key), lambda: scaling_gain(study), 8):
        yield Caution(
            "The features are in unlike units. Cross-validated on the training rows, standard scaling takes "
            f"accuracy from {gain[0]:.0%} to {gain[1]:.0%}.",
            "scaling",
            True,
            preprocessing=dict(study.design.preprocessing, scaling="standard"),
        )
    yield from picked_size(study)
    checked = [note for check in study.checks.values() for note in check.notes]
    for note in [*study.fit.model.notes_, *split.notes, *getattr(split.preprocessor, "notes_", ()), *checked]:
        is_unconverged = "converge" in note
        yield Caution(note, "convergence" if is_unconverged else "note", is_unconverged)


def picked_size(study: Study) -> Iterator[Caution]:
    """A link or a script does not say where a panel's size came from, so the doubt goes with every panel."""
    steps, path = study.design.preprocessor(), study.checks.get("feature_path")
    if not steps.top_k or not (path or steps.selection == "stepwise"):
        return
    text = "If the panel's size was picked from the curve, which saw every row, this accuracy is optimistic."
    if path and path.nested and steps.top_k == path.suggested_size:
        text += f" Nested cross-validation allows for that, and gives {path.nested.accuracy:.1%}."
    yield Caution(text, "picked size")


def scaling_gain(study: Study) -> tuple[float, float] | None:
    """Accuracy without and with standard scaling, if it clearly helps. The held-out rows play no part."""
    split, steps = study.split, dict(study.design.preprocessing)
    if steps.get("scaling") == "standard" or split.data.image_shape or not has_unlike_units(split.X):
        return None

    size = split.size
    count = min(size.n, _TRIAL_ROWS)
    while (
        count > 200 and study.method.seconds(size._replace(n=count, stored=count * size.p)) > _TRIAL_SECONDS
    ):
        count //= 2
    rows = np.sort(np.random.default_rng(0).permutation(split.train)[:count])
    groups = None if split.data.groups is None else split.data.groups[rows]
    estimator = study.method.build(random_state=study.design.seed)
    try:
        before, after = (
            evaluate(
                make_pipeline(step, estimator), split.data.X[rows], split.data.y[rows], 5, groups, repeats=1
            )
            for step in (
                study.design.preprocessor(),
                study.design.preprocessor().set_params(scaling="standard"),
            )
        )
    except Refusal:  # Too few rows to tell.
        return None
    # McNemar's test, on the rows that only one of the two gets right.
    won, lost = (np.count_nonzero(a.is_correct > b.is_correct) for a, b in [(after, before), (before, after)])
    is_clear = won - lost > max(2 * np.sqrt(won + lost), 0.02 * count)
    return (before.accuracy, after.accuracy) if is_clear else None
