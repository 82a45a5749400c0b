"""From a confusion cell, or a drag over the embedding, to the samples behind it."""

from collections.abc import Hashable
from typing import NamedTuple

import numpy as np
import pandas as pd
import streamlit as st
from scipy.special import softmax

from fda_core import Study
from fda_core.evaluation import Evaluation
from fda_core.plots.confusion import confusion
from fda_core.plots.images import as_images
from fda_core.study.drawing import class_looks

from ..controls import open_tab
from ..glossary import tip
from ..navigation import switch_to
from ..sidebar.decision import threshold_class
from ..text import plain
from .common import download_table, metric, numbers, show
from .gallery import MOST_IMAGES, gallery
from .reasons import explain_labelled

_MOST_LISTED, _MOST_LETTERS = 2000, 5000


class Selection(NamedTuple):
    subject: Hashable
    rows: list[int]
    cell: tuple[int, int] | None = None
    """A true and a predicted class. Its samples are those of the fit at hand, so they match its count."""


def _subject(study: Study) -> Hashable:
    """What gives row numbers their meaning. It must not keep a data set alive."""
    return study.data.name, hash(study.data), len(study.data.y), study.design.leave_out


def select(study: Study, rows: list[int], cell: tuple[int, int] | None = None) -> None:
    st.session_state.picked_samples = Selection(_subject(study), rows, cell)


def _selection(study: Study) -> Selection:
    last = st.session_state.get("picked_samples")
    return last if last and last.subject == _subject(study) else Selection(None, [])


def selected_rows(study: Study) -> np.ndarray:
    (_, rows, cell), split = _selection(study), study.split
    if cell is None:
        return np.unique(rows).astype(int)
    return np.flatnonzero(split.is_held_out & (split.codes == cell[0]) & (study.predicted == cell[1]))


def confusion_panel(study: Study) -> None:
    counts, cell = study.held_out.confusion, _selection(study).cell
    if len(counts) == 2:
        _test_figures(study)
    chart = confusion(counts, class_looks(study), marked=cell)
    show(chart, "confusion", lambda places: select(study, [], divmod(places[0], len(counts))))
    if cell:
        selection_panel(study, offers_embedding=True)
    else:
        st.caption("Held-out rows. Click a cell to list its samples and mark them in the embedding.")


def _test_figures(study: Study) -> None:
    """Of two classes, as a screening test is judged."""
    result, positive = study.held_out, threshold_class(study)
    figures = result.sensitivity(positive), result.specificity(positive), *result.predictive_values(positive)
    terms = {
        f"Sensitivity for {plain(positive)}": "sensitivity",
        "Specificity": "specificity",
        "Positive predictive value": "predictive value",
        "Negative predictive value": "predictive value",
    }
    with st.container(horizontal=True):
        for (title, term), (value, low, high) in zip(terms.items(), figures, strict=True):
            if np.isnan(value):
                metric(title, "–", help=tip(term))
            else:
                metric(title, f"{value:.1%}", f"{low:.0%} to {high:.0%}", help=tip(term, "95% interval"))


def cross_validated_confusion(study: Study, result: Evaluation) -> np.ndarray:
    """Draw it, and return which of the predictions are in the cell last clicked."""

    def in_cell(places: list[int]) -> np.ndarray:
        if not places or places[0] >= result.confusion.size:
            return np.zeros(0, int)
        true, predicted = result.classes[list(divmod(places[0], len(result.classes)))]
        return np.flatnonzero((result.truth == true) & (result.predictions == predicted))

    chart, key = confusion(result.confusion, class_looks(study), 430), f"cells {hash(study.design)}"
    return in_cell(show(chart, key, lambda places: select(study, result.rows[in_cell(places)].tolist())))


def cross_validated_samples(study: Study, result: Evaluation, which: np.ndarray) -> None:
    if not len(which):
        return
    rows = result.rows[which]
    posteriors = result.probabilities[which, result.classes.tolist().index(result.predictions[which[0]])]
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_title(len(rows), result.truth[which[0]], result.predictions[which[0]]))
        if st.button("See in the embedding"):
            select(study, rows.tolist())
            open_tab("explore_tab", "Embedding")
            switch_to("explore")
    _samples(study, rows, {"predicted": result.predictions[which], "posterior": posteriors})


def selection_panel(study: Study, offers_embedding: bool = False) -> None:
    rows, cell, split = selected_rows(study), _selection(study).cell, study.split
    if not (len(rows) or cell):
        return
    with st.container(horizontal=True, vertical_alignment="center"):
        st.markdown(_title(len(rows), *split.classes[list(cell or ())]))
        if offers_embedding and len(rows):
            st.button("See in the embedding", on_click=open_tab, args=("explore_tab", "Embedding"))
        st.button("Clear", icon=":material/close:", on_click=select, args=(study, []))
    if len(rows) == 1:
        if split.data.texts is not None:
            st.text(split.data.texts[rows[0]][:_MOST_LETTERS])
        explain_labelled(study, rows[0])
    if len(rows):
        columns = {
            "predicted": split.classes[study.predicted[rows]],
            "posterior": softmax(study.logits[rows], axis=1)[np.arange(len(rows)), study.predicted[rows]],
            "held out": split.is_held_out[rows],
        }
        _samples(study, rows, columns)


def _title(count: int, *cell: str) -> str:
    return f"**{count:,} selected**" + (f": {' predicted as '.join(map(plain, cell))}" if cell else "")


def _samples(study: Study, rows: np.ndarray, columns: dict[str, np.ndarray]) -> None:
    data = study.split.data
    table = pd.DataFrame({"sample": data.sample_names[rows], "class": data.y[rows]} | columns)
    if data.texts is not None:
        table["text"] = data.texts[rows]
    if data.image_shape:
        first = table.iloc[:MOST_IMAGES]
        captions = zip(first["class"], (f"→ {name}" for name in first["predicted"]), strict=True)
        st.html(gallery(as_images(data.X[rows[:MOST_IMAGES]], data.image_shape), captions))
        some = f"The first {MOST_IMAGES}. " if len(rows) > MOST_IMAGES else ""
        st.caption(f"{some}True class → predicted class.")
    numbers(table.iloc[:_MOST_LISTED], "%.3f", hide_index=True)
    if len(rows) > _MOST_LISTED:
        st.caption(f"The first {_MOST_LISTED:,} are listed. The download has all.")
    download_table("Samples (CSV)", "selected.csv", lambda: table)
