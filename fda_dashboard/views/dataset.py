"""A look at the current data set."""

from collections.abc import Sequence
from itertools import compress

import numpy as np
import pandas as pd
import streamlit as st

from fda_core import Dataset, Diagnostic
from fda_core.data.wording import counted
from fda_core.numerics import dense
from fda_core.numerics.labels import encoded
from fda_core.numerics.rows import Matrix
from fda_core.study.design import Design

from .common import metric, notes, numbers, table_height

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
            f"{len(Design(data).selectable):,}",
            "" if values is data.X else f"{values.size / (n * p):.2%} are not zero",
        )
        metric("Classes", f"{len(np.unique(data.y)):,}")
        metric("Missing values", f"{_gaps(data):,}")
        if data.groups is not None:
            metric("Groups", f"{len(set(data.groups)):,}")

    rows, sizes = st.columns([5, 2])
    with rows:
        numbers(_first_rows(data), "%.6g", height=250, hide_index=True)
        if n > _ROWS or len(data.columns) > _COLUMNS:
            shown = f"{min(n, _ROWS)} rows and {counted(min(len(data.columns), _COLUMNS), 'column')}"
            st.caption(f"The first {shown}, before preprocessing.")
    with sizes:
        classes, codes = encoded(data.y)
        counts = pd.DataFrame(
            {"rows": np.bincount(codes), "class": classes}
        )  # A long name is cut, not a count.
        numbers(counts, height=table_height(len(counts)), hide_index=True)


def _gaps(data: Dataset) -> int:
    """A gap in a column of categories counts once, though all of its indicators have it."""
    X = data.X
    if isinstance(X, np.ndarray):
        counts = np.isnan(X).sum(axis=0)
    else:
        counts = np.bincount(X.indices[np.isnan(X.data)], minlength=X.shape[1])
    return int(counts[np.unique(data.column_of_feature, return_index=True)[1]].sum())


def _first_rows(data: Dataset) -> pd.DataFrame:
    roles = {"sample": data.sample_names, "class": data.y, "group": data.groups, "text": data.texts}
    features = as_written(data, data.X[:_ROWS], range(min(len(data.columns), _COLUMNS)))
    columns = {
        f"({role})" if role in features else role: values[:_ROWS]
        for role, values in roles.items()
        if values is not None
    }
    return pd.DataFrame(columns | features)


def as_written(data: Dataset, X: Matrix, places: Sequence[int]) -> dict[str, np.ndarray]:
    """The file's columns at these places, for the rows of X: a category by its level. A text is left out."""
    columns = {}
    for place, start in zip(places, np.searchsorted(data.column_of_feature, places), strict=True):
        if levels := data.categories.get(name := data.columns[place]):
            indicators = dense(X[:, start : start + len(levels)])
            columns[name] = np.array(["/".join(compress(levels, row > 0)) for row in indicators], object)
        elif name not in data.vocabularies:
            columns[name] = dense(X[:, [start]]).ravel()
    return columns


def health(findings: list[Diagnostic], reading: list[Diagnostic]) -> None:
    st.markdown("**Checks of the data**")
    notes(findings)
    if not findings:
        st.success(
            "No constant or repeated columns, no tiny classes, and no column that gives the label away."
        )
    if reading:
        st.markdown("**How it was read**")
        notes(reading)
