"""Why one sample got its class: its largest terms, or else the labelled samples most like it."""

from dataclasses import replace
from numbers import Real

import numpy as np
import pandas as pd
import streamlit as st

from fda_core import Dataset, Study
from fda_core.data import Unknowns
from fda_core.numerics import dense
from fda_core.numerics.rows import Matrix
from fda_core.plots.images import as_images
from fda_core.plots.reasons import MOST_TERMS, term_bars
from fda_core.plots.style import looks
from fda_core.study.drawing import class_looks
from fda_core.study.predictor import Predictor

from ..text import plain
from ..work import working
from .common import numbers, show
from .dataset import as_written
from .gallery import gallery

_NEAREST = 5


def explain_labelled(study: Study, row: int) -> None:
    """By the model of the training rows, which is the one in the picture."""
    split = study.split
    predictor = Predictor(split.data.without_rows(), split.preprocessor, study.model, len(split.train))
    _explain(study, predictor, split.data.X[[row]], split.train[split.train != row])


def explain_new(study: Study, X: Matrix) -> None:
    """`X` has one row."""
    _explain(study, study.predictor, X, np.arange(len(study.split.codes) if study.has_data else 0))


def _explain(study: Study, predictor: Predictor, X: Matrix, known_rows: np.ndarray) -> None:
    sample = Unknowns(X, np.array(["sample"]), [])
    if predictor.can_explain:
        _terms(study, predictor, sample)
    if len(known_rows) and (study.data.image_shape or not predictor.can_explain):
        _nearest(predictor, sample, study.split.data.take(known_rows))
    elif not predictor.can_explain:
        st.caption("To see the labelled samples most like this one, open the study with its data.")


def _terms(study: Study, predictor: Predictor, sample: Unknowns) -> None:
    terms = predictor.explain(sample, by_feature=bool(study.data.vocabularies))
    pair = [terms.attrs[role][0] for role in ("predicted", "runner_up")]
    if shape := study.data.image_shape:  # Single pixels say little.
        images = [as_images(rows, shape)[0] for rows in (sample.X, terms.to_numpy()[:, :-1])]
        st.html(gallery(np.array(images), [["the image"], ["the evidence"]]))
        st.caption(
            f"Light parts of the evidence speak for {plain(pair[0])}, and dark ones for {plain(pair[1])}."
        )
        return
    classes = predictor.model.classes_.tolist()
    by_name = dict(
        zip(classes, class_looks(study) if study.has_data else looks(classes, classes), strict=True)
    )
    show(term_bars(_worded(terms.iloc[0], predictor, sample.X), by_name[pair[0]], by_name[pair[1]]), "terms")
    st.caption(
        "The bars add up to the log odds of the predicted class against the next likeliest: 0 is even, and "
        "2.3 is ten to one. The baseline is what an average sample gets."
    )


def _worded(terms: pd.Series, predictor: Predictor, X: Matrix) -> pd.Series:
    """Named by what the sample has. A word that it lacks counts too, and would read as if it were there."""
    data = predictor.columns
    if data.vocabularies:
        kept = predictor.preprocessor.kept_
        is_word = np.isin(data.columns, list(data.vocabularies))[data.column_of_feature[kept]]
        is_absent = np.append(is_word & (dense(X).ravel()[kept] == 0), False)
        return pd.concat([pd.Series({"the words it lacks": terms[is_absent].sum()}), terms[~is_absent]])
    largest = np.argsort(-terms.iloc[:-1].abs().to_numpy())[: MOST_TERMS + 1].tolist()
    cells = as_written(data, X, largest).items()
    texts = {
        name: f"{cell:.4g}".replace("nan", "") if isinstance(cell, Real) else cell for name, (cell,) in cells
    }
    return terms.rename(
        {name: f"{name}: {text or 'missing'}" for name, text in texts.items() if name != "baseline"}
    )


def _nearest(predictor: Predictor, sample: Unknowns, known: Dataset) -> None:
    with working("Finding the nearest samples"):
        found = predictor.nearest(sample, replace(known, sample_names=np.arange(len(known.y))), _NEAREST)
    rows = found["neighbor"].to_numpy(int)
    st.markdown("**The labelled samples most like it**")
    if known.image_shape:
        st.html(gallery(as_images(known.X[rows], known.image_shape), ([name] for name in known.y[rows])))
    table = pd.DataFrame(
        {"sample": known.sample_names[rows], "class": known.y[rows], "distance": found["distance"]}
    )
    numbers(table if known.texts is None else table.assign(text=known.texts[rows]), "%.3g", hide_index=True)
