"""Small pieces that several pages draw."""

from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from typing import Any, Literal

import pandas as pd
import streamlit as st

from fda_core import Diagnostic, Study
from fda_core.data import SAMPLES
from fda_core.data.wording import counted
from fda_core.data.writing import as_csv

from ..chart import show as show
from ..text import in_dashboard_terms, plain
from ..uploads import attempt


def heading(study: Study, subject: str = "") -> Any:
    """Returns its row, which has room for a button."""
    data, about = study.split, SAMPLES[study.data.name].about if study.is_sample else ""
    n, p = len(data.codes), len(study.design.selectable)
    facts = [f"{counted(n, 'sample')} in {counted(len(data.classes), 'class')}", counted(p, "feature")]
    if steps := data.steps:
        facts.append(", ".join(steps))
    if study.design.shuffle:
        facts.append("**labels shuffled**")
    if (latest := attempt()) and latest.error and not latest.is_waiting:
        st.caption(
            f":material/warning: {plain(latest.file.name)} is not in use yet. See the sidebar, or the Data "
            "page."
        )
    row = st.container(horizontal=True, vertical_alignment="center", key="heading")
    row.subheader(plain(study.title), anchor=False, width="content")
    row.caption(f"Fisher discriminant analysis (FDA) of {', '.join(facts)}. {subject or about}")
    return row


def notes(texts: Iterable[str], most: int = 2) -> None:
    """The first are shown and the rest folded, with warnings ahead of notes."""
    ranked = sorted(dict.fromkeys(texts), key=lambda text: not _is_grave(text))
    for text in ranked[:most]:
        _note(text)
    if rest := ranked[most:]:
        kind = "warning" if all(map(_is_grave, rest)) else "note"
        title = counted(len(rest), f"more {kind}" if most else kind)
        with st.expander(title, icon=":material/warning:" if _is_grave(rest[0]) else None):
            for text in rest:
                _note(text)


def _is_grave(text: str) -> bool:
    return isinstance(text, Diagnostic) and text.is_grave


def _note(text: str) -> None:
    if _is_grave(text):
        st.warning(plain(in_dashboard_terms(text)))
    else:
        st.caption(f":material/info: {plain(in_dashboard_terms(text))}")


def data_warnings(study: Study) -> None:
    """What puts every result on this data in doubt, such as a column that gives the label away."""
    notes(finding for finding in study.findings if finding.is_grave)


def numbers(table: pd.DataFrame, digits: str = "%.5g", tips: Mapping[str, str] = {}, **options: Any) -> Any:
    """Left to itself, a column keeps the width of the last table in its place, and clips its numbers."""
    columns: dict[Any, Any] = {"_index": st.column_config.Column(width=_width(table.index.name, table.index))}
    for name, values in table.items():
        if values.dtype.kind == "f":
            texts = [digits % value for value in (values.min(), values.max(), *values.iloc[:50])]
            column = st.column_config.NumberColumn(format=digits, width=_width(name, texts))
        else:
            column = st.column_config.Column(width=_width(name, values))
        columns[str(name)] = column | {"help": tips.get(str(name))}
    return st.dataframe(table, column_config=columns, placeholder="–", **options)


def table_height(rows: int) -> int | Literal["content"]:
    """For a table beside something else. A long one scrolls."""
    return "content" if rows <= 6 else 250


def _width(title: object, values: Iterable[object]) -> int:
    """In pixels. A very long text is cut, and shown whole on a double click."""
    longest = max((len(str(value)) for value in islice(values, 2000)), default=0)
    return min(24 + round(max(7.2 * longest, 6.5 * len(str(title or "")))), 400)


def download(label: str, name: str, make: Callable[[], str | bytes], **options: Any) -> None:
    """The file is made only when it is asked for."""
    st.download_button(label, make, name, on_click="ignore", icon=":material/download:", **options)


def download_table(label: str, name: str, make: Callable[[], pd.DataFrame]) -> None:
    download(label, name, lambda: as_csv(make()), mime="text/csv")


def interval(limits: tuple[float, float]) -> str:
    return f"95% interval {limits[0]:.1%} to {limits[1]:.1%}"


def metric(label: str, value: str, detail: str = "", **options: Any) -> None:
    st.metric(label, value, detail or None, delta_color="off", delta_arrow="off", **options)
