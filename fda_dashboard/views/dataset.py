"""A look at the current data set."""

import numpy as np
import pandas as pd
import streamlit as st

from fda_core import Dataset, Diagnostic
from fda_core.numerics import dense
from fda_core.study.design import Design

from ..text import plain
from .common import metric, numbers, table_height

_ROWS, _COLUMNS = 100, 40


def overview(data: Dataset) -> None:
    n, p = data.X.shape
    values = data.X if isinstance(data.X, np.ndarray) else data.X.data
    with st.container(horizontal=True):
        metric(
            "Samples",
            f"{n:,}",
            "" if data.unknown_X is None else f"and {data.unknown_X.shape[0]:,} unlabelled",
        )
        metric(
            "Features",
            f"{Design(data).n_selectable:,}",
            "" if values is data.X else f"sparse, {values.size / (n * p):.2%} stored",
        )
        metric("Classes", f"{len(np.unique(data.y)):,}")
        metric("Missing values", f"{np.isnan(values).sum():,}")
        if data.groups is not None:
            metric("Groups", f"{len(set(data.groups)):,}")

    rows, sizes = st.columns([3, 1])
    with rows:
        index = {"sample": data.sample_names, "class": data.y} | (
            {} if data.groups is None else {"group": data.groups}
        )
        index = {
            name if name not in data.feature_names[:_COLUMNS] else f"({name})": v[:_ROWS]
            for name, v in index.items()
        }
        corner = pd.DataFrame(dense(data.X[:_ROWS, :_COLUMNS]), columns=data.feature_names[:_COLUMNS])
        numbers(pd.concat([pd.DataFrame(index), corner], axis=1), "%.6g", height=250, hide_index=True)
        if n > _ROWS or p > _COLUMNS:
            st.caption(
                f"The first {min(n, _ROWS)} rows and {min(p, _COLUMNS)} features, before preprocessing."
            )
    with sizes:
        counts = pd.Series(data.y, name="class").value_counts().sort_index().rename("rows")
        bar = st.column_config.ProgressColumn(format="%d", max_value=int(counts.max()))
        st.dataframe(counts, column_config={"rows": bar}, height=table_height(len(counts)))


def health(findings: list[Diagnostic], notes: list[str]) -> None:
    st.markdown("**Health**")
    for finding in findings:
        (st.warning if finding.is_grave else st.info)(plain(finding.text))
    if not findings:
        st.success(
            "No constant or repeated columns, no tiny classes, and no column that gives the label away."
        )
    if notes:
        st.markdown("**What the reader did**\n" + "".join(f"\n- {plain(note)}" for note in notes))
