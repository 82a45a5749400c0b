"""How few features will do, and which."""

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from fda_core import Study
from fda_core.data.statistics import dense, means_by
from fda_core.data.wording import counted
from fda_core.evaluation import FeaturePath
from fda_core.plots.features import marked_image, mean_spectra, numeric_positions, spectral_loadings
from fda_core.plots.panel import MOST_SAMPLES, box_plot, level_shares, size_curve
from fda_core.study import panel, wording
from fda_core.study.drawing import class_looks

from ..controls import request
from ..glossary import tip
from ..work import on_request, remembered, working
from .common import download_table, metric, notes, numbers, show
from .scorecard import headline

_PLOTTED = 6


def panel_view(study: Study) -> None:
    seconds = panel.path_seconds(study.split, study.method)
    path = study.checks.get("feature_path") or on_request(
        "panel", study.path_key, study.feature_path, seconds, "Validating panels"
    )
    if path:
        study.checks["feature_path"] = path
        _verdict(path)
    else:
        st.caption("This cross-validates panels of several sizes, to find how few features will do.")
    _choose_size(study, path)
    if path:
        show(size_curve(path, study.panel_size), "panel sizes", lambda sizes: _adopt(study, sizes[0]))
        st.caption(
            "Each fold chose its own features. A size that is picked from this curve looks a little better "
            "on it than it is. Click a point to use its size."
        )
        notes(path.notes)
    with working("Choosing the panel from all rows"):
        if study.panel_size:
            _members(study, "The panel in use")
        elif path and path.beats_chance:
            # With a memory of its own, so that the preview does not push out the fit on the screen.
            suggested = remembered(
                "preview", study.key, lambda: Study(study.data, **study.with_panel().arguments)
            )
            suggested.checks["feature_path"] = path
            _members(suggested, "The suggested panel")
        with st.expander("Steps of the selection: Wilks' Λ and F to enter"):
            numbers(study.entry_steps, "%.7g")
            st.caption(wording.STEPS)


def _verdict(path: FeaturePath) -> None:
    if not path.beats_chance:
        st.warning("No panel is clearly better than guessing, so none is suggested.")
        return
    with st.container(horizontal=True, gap="medium"):
        help = f"{tip('panel')} This is the smallest that does about as well as the best."
        size = counted(path.suggested_size, "feature")
        metric("Suggested panel", size, f"of {path.n_features:,}", help=help, width="content")
        if path.nested:
            headline("Accuracy to expect", path.nested, tip("nested"))
        else:
            headline(
                "Accuracy, optimistic", path.honest, "The size was picked by looking at these same folds."
            )


def _choose_size(study: Study, path: FeaturePath | None) -> None:
    """The sidebar's control holds the size, so this one only shows it and asks for a change."""
    in_use, most = study.panel_size, len(study.design.selectable)
    key = f"panel size {in_use} of {most}"
    with st.container(horizontal=True, vertical_alignment="bottom"):
        st.number_input(
            "Features in the panel",
            1,
            most,
            in_use,
            key=key,
            placeholder="All",
            width=170,
            on_change=lambda: _adopt(study, st.session_state[key]),
        )
        if path and path.beats_chance and path.suggested_size not in (in_use, most):
            st.button(
                "Use the suggested panel", type="primary", on_click=_adopt, args=(study, path.suggested_size)
            )
        if in_use:
            st.button("Use all features", on_click=_adopt, args=(study, None))


def _adopt(study: Study, size: int | None) -> None:
    request(top_k=size, selection=size and panel.selector(study.design, size).selection)


def described(study: Study, table: pd.DataFrame) -> pd.DataFrame:
    """With what the file says of each feature, such as a gene's name, beside its id."""
    if study.data.descriptions and "description" not in table:
        table.insert(1, "description", table["feature"].map(study.data.descriptions).fillna(""))
    return table


def _members(study: Study, title: str) -> None:
    table, preprocessor = described(study, study.panel()), study.predictor.preprocessor
    columns = panel.entered(preprocessor)
    weights = table.select_dtypes("number").drop(columns="stability")
    st.markdown(f"**{title}**")
    formats = {name: st.column_config.NumberColumn(format="%.4g", help=tip("LD1")) for name in weights}
    stability = st.column_config.ProgressColumn(format="percent", min_value=0, max_value=1, step=0.01)
    st.dataframe(table, column_config=formats | {"stability": stability})
    step = preprocessor.whole_row_step()
    needs = (
        f"New samples still need every column, for {step}."
        if step
        else "New samples need only these columns."
    )
    st.caption(f"{wording.PANEL} {needs}")
    download_table("Panel (CSV)", "panel.csv", table.reset_index)
    _where(study, columns, weights.iloc[:, 0])
    by_class(study, columns[:_PLOTTED])
    if len(columns) > _PLOTTED:
        st.caption(f"The first {_PLOTTED} to enter. Any other can be plotted under Each feature.")


def _where(study: Study, columns: np.ndarray, weights: pd.Series) -> None:
    data = study.split.data
    if data.image_shape:
        mean = np.nan_to_num(np.asarray(data.X.mean(axis=0)).ravel())
        image = marked_image((mean - mean.min()) / (np.ptp(mean) or 1), columns, data.image_shape)
        st.image(image, "The chosen pixels, on the mean image", width=224, output_format="PNG")
    elif (positions := numeric_positions(data.feature_names)) is not None:
        class_means(study, positions, columns)
        show(spectral_loadings(positions[columns], weights.to_numpy(), str(weights.name), positions))


def class_means(study: Study, positions: np.ndarray, marked: np.ndarray) -> None:
    means = remembered(
        "class means",
        study.design,
        lambda: dense(means_by(panel.measurements(study.split), study.split.codes)),
    )
    show(mean_spectra(positions, means, class_looks(study), marked.tolist()))


def by_class(study: Study, features: np.ndarray) -> None:
    """A chart of each of these features of X: boxes for a number, and bars for a category or a word."""
    charts = remembered("by class", (study.design, *features), lambda: _charts(study, features))
    count = len(study.split.classes)
    across = min(len(charts), 3 if count <= 3 else 2 if count <= 10 else 1)
    for start in range(0, len(charts), across):
        for place, chart in zip(st.columns(across), charts[start:], strict=False):
            with place:
                show(chart)
    if len(study.split.codes) > MOST_SAMPLES and any(chart.data[0].type == "box" for chart in charts):
        st.caption(f"The boxes are of all rows, and about {MOST_SAMPLES:,} of them are drawn on top.")


def _charts(study: Study, features: np.ndarray) -> list[go.Figure]:
    split, data, looks, charts = study.split, study.split.data, class_looks(study), []
    for feature, values in zip(features, panel.measured(split, features).T, strict=True):
        name, column = data.feature_names[feature], data.columns[data.column_of_feature[feature]]
        if column in data.categories:
            indicators = pd.DataFrame(
                dense(data.X[:, slice(*data.spans([column])[0])]), columns=data.categories[column]
            )
            charts.append(level_shares(column, indicators.groupby(split.codes).mean(), looks))
        elif column in data.vocabularies:
            is_used = pd.DataFrame({name: dense(data.X[:, [feature]]).ravel() > 0})
            charts.append(level_shares(f"Texts with “{name}”", is_used.groupby(split.codes).mean(), looks))
        else:
            title = f"{name} {data.descriptions.get(name, '')}".strip()
            charts.append(box_plot(title, values, split.codes, data.sample_names, looks))
    return charts
