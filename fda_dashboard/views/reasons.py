"""Why one sample got its class: its largest terms, or else the labelled samples most like it."""

from dataclasses import replace

import numpy as np
import pandas as pd
import streamlit as st

from fda_core import Dataset, Study
from fda_core.data import Unknowns
from fda_core.numerics.rows import Matrix
from fda_core.plots.images import as_images
from fda_core.plots.reasons import term_bars
from fda_core.plots.style import looks
from fda_core.study.drawing import class_looks
from fda_core.study.predictor import Predictor

from ..glossary import TERMS
from ..work import working
from .common import numbers, show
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
    sample, columns = Unknowns(X, np.array(["sample"]), []), predictor.columns
    if predictor.can_explain:
        terms = predictor.explain(sample, by_feature=bool(columns.vocabularies))
        classes = predictor.model.classes_.tolist()
        by_name = dict(
            zip(classes, class_looks(study) if study.has_data else looks(classes, classes), strict=True)
        )
        show(
            term_bars(terms.iloc[0], *(by_name[terms.attrs[role][0]] for role in ("predicted", "runner_up"))),
            "terms",
        )
        st.caption(
            f"The bars add up to the log odds. {TERMS['log odds']} The baseline is that of an average sample."
        )
    if not predictor.can_explain or columns.image_shape:  # Single pixels say little.
        if len(known_rows):
            _nearest(predictor, sample, study.split.data.take(known_rows))
        elif not predictor.can_explain:
            st.caption(
                "The labelled samples most like this one can be shown if the study is saved with its data."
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
