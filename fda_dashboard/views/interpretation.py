"""Which features matter: as a panel, each alone, and on the axes."""

import numpy as np
import streamlit as st

from fda_core import Study
from fda_core.evaluation import axis_names
from fda_core.plots.features import axis_image, numeric_positions, ranking, spectral_loadings

from ..controls import choice, segments
from ..glossary import tip
from ..work import working
from .common import show
from .each_feature import each_feature_view
from .panel import class_means, panel_view


def features_panel(study: Study) -> None:
    views = {"Panel": panel_view, "Each feature": each_feature_view, "On the axes": _weights}
    views[segments("Features", "features", list(views), "Panel", label_visibility="collapsed")](study)


def _weights(study: Study) -> None:
    with working("Fitting all rows"):
        statistics, data = study.statistics, study.split.data
    drivers, kept, shape = statistics.drivers(), study.predictor.preprocessor.kept_, data.image_shape
    if shape:
        weights = (statistics.coefficients() if statistics.is_linear else drivers).iloc[:, :6]
        pixels = np.zeros((data.X.shape[1], weights.shape[1]))
        pixels[kept] = weights
        images = [axis_image(column, shape) for column in pixels.T]
        st.image(images, list(weights), width=110, output_format="PNG")
        st.caption("The axes as pictures. Light pixels raise the score, dark ones lower it.")
    name = choice(
        "Axis",
        "weights_axis",
        axis_names(drivers.shape[1]),
        "LD1",
        study.data.name,
        width=120,
        help=tip("LD1"),
    )
    if not shape and (positions := numeric_positions(study.data.feature_names)) is not None:
        class_means(study, positions, np.zeros(0, int))
        show(spectral_loadings(positions[kept], drivers[name].to_numpy(), f"Loading on {name}", positions))
    values = drivers[name].rename(lambda feature: f"{feature} {data.descriptions.get(feature, '')}".strip())
    what, sides = "words" if data.vocabularies else "features", statistics.centroids()[name]
    title = f"The {what} that point toward {sides.idxmin()} (left) or {sides.idxmax()} (right)"
    if statistics.is_linear:
        show(ranking(values, f"Change in {name} per standard deviation", title))
        st.caption("Correlated features share their weight. Statistics has the structure coefficients.")
    else:
        show(ranking(values, f"Correlation with {name}", title))
        st.caption("A kernel has no weights on the features, so these are their correlations with the axis.")
