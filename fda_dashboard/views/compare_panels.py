"""The views of a finished comparison."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
import streamlit as st

from fda_core import Study
from fda_core.comparison import (
    Benchmark,
    Measurement,
    Significance,
    Trial,
    as_table,
    describe,
    judge,
    peer_settings,
    remarks,
    title,
)
from fda_core.estimators import METHODS
from fda_core.evaluation import matching_rotation
from fda_core.plots.embedding import Picture, embedding, without_legend
from fda_core.plots.style import titled
from fda_core.plots.trade_offs import against_dimension, heat_map, trade_off
from fda_core.study.curves import delta_steps
from fda_core.study.drawing import class_looks

from ..controls import choice, segments, slider
from ..glossary import tip
from ..sidebar import open_in_explore
from ..text import in_dashboard_terms
from ..work import on_request
from .common import download_table, notes, show
from .compare_run import Run

_MEASURES = {"accuracy": "Accuracy", "fit_seconds": "Time to fit", "subspace_distance": "Distance from exact"}
_COLUMNS = {
    "method": ("Method", None),
    "dimension": ("Size", "%,d"),
    "seed": ("Seed", "%d"),
    "accuracy": ("Held-out accuracy", "%.1f%%"),
    "fit_seconds": ("Fit (s)", "%.3g"),
    "predict_seconds": ("Predict (s)", "%.3g"),
    "memory_mb": ("Memory (MB, estimated)", "%.1f"),
    "delta": ("δ", "%.3g"),
    "subspace_distance": ("Distance from exact", "%.3f"),
    "settings": ("Peer's settings", None),
    "extrapolated_seconds": ("Extrapolated fit (s)", "%.0f"),
    "skipped": ("Why it did not run", None),
}
_NO_SIZES = "Add a sketch, random features or Nyström above, to see what its size does."


def preview(fits: list[Measurement]) -> None:
    show(trade_off(Significance(fits)), f"preview {len(fits)}")


def trade_off_panel(study: Study, run: Run, fits: list[Measurement]) -> None:
    words, significance = st.container(), Significance(fits)
    if not (summary := significance.table).empty:
        clicked = show(trade_off(significance), "trade-off", "rerun")
        st.caption(
            "A ringed point is more accurate than every faster one. Numbers are sizes, and bars span the "
            "seeds. Points in the band may trail the best only by luck. Click one to open it in Explore.",
            help=tip("held out", "baseline", "seed"),
        )
        if clicked and clicked[0] in summary.index:
            _open(study, summary.loc[clicked[0]])
    with st.container(horizontal=True, vertical_alignment="center", gap="medium"):
        label, steps = "Points of accuracy to give up for speed", [0.0, 0.5, 1.0, 2.0, 5.0]
        verdict = judge(fits, slider(label, "tolerance", steps, 1.0, width=260) / 100)
        words.info(verdict.text)
        if (trial := verdict.extrapolated) and trial not in run.unlimited:
            st.button(f"Measure {title(trial.method)}", on_click=run.insist_on, args=(trial,))
        if (best := verdict.choice) is not None:
            if st.button("Open in Explore", type="primary"):
                _open(study, best)
            opened = run.done.get(Trial(best.method, _dimension(best), study.design.seed))
            is_one_of_many = best.seeds > 1 and opened and not opened.skipped
            seed = f", whose seed {study.design.seed} scored {opened.accuracy:.1%}" if opened else ""
            st.caption(f"That is {describe(best)}{seed if is_one_of_many else ''}.")
    notes([*verdict.details, *map(in_dashboard_terms, remarks(fits))])


def _open(study: Study, row: pd.Series) -> None:
    if row.method in METHODS:
        open_in_explore(study.replace(method=row.method, dimension=_dimension(row), reduction=None))
    else:
        st.info(f"{title(row.method)} is only here to compare with. Explore shows the FDA methods.")


def _dimension(row: pd.Series) -> int | None:
    return None if pd.isna(row.dimension) else int(row.dimension)


def dimension_panel(fits: list[Measurement]) -> None:
    significance = Significance(fits)
    if significance.table["dimension"].isna().all():
        st.info(_NO_SIZES)
        return
    # A distance needs the exact method to have run, which it cannot on large data.
    has_distances = not significance.with_distances().dropna(subset=["dimension", "subspace_distance"]).empty
    measures = [key for key in _MEASURES if key != "subspace_distance" or has_distances]
    more: dict[str, Any] = {"format_func": _MEASURES.get, "label_visibility": "collapsed"}
    measure = segments("Measure", "measure", measures, "accuracy", **more)
    show(against_dimension(significance, measure))
    if measure == "subspace_distance":
        st.caption(
            "0 if a method draws the held-out rows just as the exact one does, and 1 if quite unlike it."
        )
    else:
        st.caption("Dashed lines are methods that have no size.")


def heat_map_panel(study: Study, benchmark: Benchmark, fits: list[Measurement]) -> None:
    swept = Significance(fits).table.dropna(subset="dimension")
    if swept.empty:
        st.info(_NO_SIZES)
        return
    keys = [key for key in METHODS if key in set(swept["method"])]
    key = choice("Method", "map_method", keys, keys[0], format_func=title, width=280)
    rows = swept[swept["method"] == key].sort_values("dimension")
    dimensions, steps = rows["dimension"].astype(int).tolist(), delta_steps(study.replace(method=key))
    deltas = steps[:: -(-len(steps) // 12)]

    def compute() -> np.ndarray:
        return np.array([benchmark.accuracies(Trial(key, d, study.design.seed), deltas) for d in dimensions])

    identity = study.key, key, *dimensions
    accuracies = on_request("heat map", identity, compute, 4 * rows["fit_seconds"].sum(), "Fitting")
    if accuracies is not None:
        show(heat_map(accuracies, deltas, dimensions))
        st.caption(
            "Held-out accuracy for one seed. The best cell is an optimistic estimate, being the best of many."
        )


def embeddings_panel(study: Study, benchmark: Benchmark, fits: list[Measurement]) -> None:
    """Each method at its largest dimension, turned to match the most accurate."""
    drawn = (fit for fit in fits if fit.scores is not None and fit.trial.seed in (None, study.design.seed))
    latest = {fit.trial.method: fit for fit in drawn}
    data, reference = study.split, None
    rows = data.test[benchmark.embedded]
    # Row by row, so that they keep their order where columns stack.
    cells = [cell for _ in range(0, len(latest), 3) for cell in st.columns(min(len(latest), 3))]
    for i, fit in enumerate(sorted(latest.values(), key=lambda fit: -fit.accuracy)):
        points = np.asarray(fit.scores)[:, :2]
        if reference is not None and reference.shape == points.shape:
            points = points @ matching_rotation(points, reference)
        reference = points if reference is None else reference
        held_out, titles = np.ones(len(rows), bool), [""] * points.shape[1]
        picture = Picture(
            points,
            titles,
            data.codes[rows],
            class_looks(study),
            held_out,
            data.data.sample_names[rows],
            units=None if data.units is None else data.units[rows],
        )
        with cells[i]:
            chart = without_legend(embedding(picture, height=340, width=260))
            show(titled(chart, f"{describe(fit.trial)}: {fit.accuracy:.1%}"), f"side by side {i}")
    st.caption(
        "Held-out points on each method's two best axes, turned to match the first picture. The less the "
        "classes overlap, the fewer the mistakes."
    )


def table_panel(fits: list[Measurement]) -> None:
    table = as_table(fits).drop(columns=["data", "split"])
    named = table.assign(method=table["method"].map(title), skipped=table["skipped"].map(in_dashboard_terms))
    shown = named.assign(accuracy=100 * named["accuracy"])[list(_COLUMNS)].replace("", None)
    formats = {
        heading: st.column_config.NumberColumn(format=format)
        for heading, format in _COLUMNS.values()
        if format
    }
    shown = shown.dropna(axis=1, how="all").rename(columns=lambda name: _COLUMNS[name][0])
    st.dataframe(shown, column_config=formats, hide_index=True, placeholder="–")
    download_table("Table (CSV)", "comparison.csv", lambda: named)
    notes(peer_settings(table["method"]), most=0)
