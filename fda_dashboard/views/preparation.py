"""The data before and after preprocessing."""

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.numerics import dense
from fda_core.plots.features import numeric_positions
from fda_core.plots.preparation import spectra, spreads
from fda_core.study.drawing import class_looks

from ..work import working
from .common import notes, show

_BOXES, _MOST_ROWS, _MOST_CELLS = 30, 2000, 2_000_000


def before_and_after(study: Study) -> None:
    with working("Preprocessing"):
        split = study.split
    if not split.steps:
        st.caption("Choose a preprocessing step in the sidebar to see the data before and after it.")
        return
    data, kept = split.data, split.preprocessor.kept_
    picked = _spread_over(len(split.y), max(min(_MOST_ROWS, _MOST_CELLS // data.X.shape[1]), _BOXES))
    rows, samples, features = (
        split.train[picked],
        *(_spread_over(n, _BOXES) for n in (len(picked), len(kept))),
    )
    positions, looks = numeric_positions(data.feature_names), class_looks(study)
    sides = {"Before": data.X[rows][:, kept], "After": split.X[picked]}
    st.markdown(f"**Preprocessing:** {', '.join(split.steps)}")
    for column, (title, X) in zip(st.columns(2, gap="large"), sides.items(), strict=True):
        with column:
            by_sample, names = dense(X[samples]), [split.feature_names[j] for j in features]
            show(spreads(dense(X[:, features]), names, "Features", f"{title}: the range of each feature"))
            if positions is not None and len(kept) == len(positions):
                own = [looks[code] for code in split.codes[rows[samples]]]
                show(spectra(positions, by_sample, own, f"{title}: each line is one sample"))
            elif len(kept) > _BOXES or split.preprocessor.normalize:  # Else it would pool unlike units.
                ids = data.sample_names[rows[samples]].tolist()
                show(spreads(by_sample.T, ids, "Samples", f"{title}: the range of values in each sample"))
    some = f" At most {_BOXES} features and samples are drawn." if len(kept) > _BOXES else ""
    st.caption(
        "A box holds the middle half of the training values, and its whiskers reach the extremes. Scaling "
        f"makes the features' boxes alike, so that none counts for more because of its units.{some}"
    )
    notes(split.preprocessor.notes_)


def _spread_over(total: int, most: int) -> np.ndarray:
    return np.linspace(0, total - 1, min(total, most)).round().astype(int)
