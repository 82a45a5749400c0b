"""A comparison as the table of a paper: mean ± SD, in CSV, Markdown or LaTeX."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

from ..data.writing import as_csv
from ..estimators.checks import check_choice
from .verdict import describe

_LATEX = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}", "±": r"$\pm$"}
_LATEX |= {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "–": "--", "ö": r"\"o"}
_LATEX |= {"[": "{[}", "*": "{*}"} | {sign: f"\\{sign}" for sign in "&%$#_{}"}


def comparison_table(fits: pd.DataFrame, format: str | None = None) -> pd.DataFrame | str:
    """The mean ± SD of each method's accuracy and fit time on each data set, over its splits and seeds.

    Parameters
    ----------
    fits : DataFrame
        From `compare`.
    format : None, "csv", "markdown" or "latex"
        None gives a DataFrame of the cells. CSV has a row for each data set and method, and plain numbers.
        LaTeX needs the booktabs package.

    Returns
    -------
    DataFrame or str
    """
    check_choice("format", format, [None, *FORMATS])
    return _cells(means(fits)) if format is None else FORMATS[format](means(fits))


def means(fits: pd.DataFrame) -> pd.DataFrame:
    """One row for each data set and setting. The SD is NaN where there was only one fit."""
    named = fits.assign(method=[describe(fit) for fit in fits.itertuples()])
    return (
        named.groupby(["data", "method"], sort=False)
        .agg(
            accuracy_mean=("accuracy", "mean"),
            accuracy_sd=("accuracy", "std"),
            fit_seconds_mean=("fit_seconds", "mean"),
            fit_seconds_sd=("fit_seconds", "std"),
            baseline=("baseline", "mean"),
            fits=("accuracy", "count"),
            fits_planned=("accuracy", "size"),
        )
        .reset_index()
    )


def _cells(table: pd.DataFrame) -> pd.DataFrame:
    columns: dict[str, dict[str, str]] = {}
    for row in table.itertuples():
        accuracy = columns.setdefault(f"{row.data}: accuracy (%)", {"Baseline": f"{100 * row.baseline:.1f}"})
        seconds = columns.setdefault(f"{row.data}: fit (s)", {"Baseline": ""})
        accuracy[row.method] = seconds[row.method] = "not run"
        if row.fits:
            some = f" ({row.fits} of {row.fits_planned} fits)" if row.fits < row.fits_planned else ""
            accuracy[row.method] = _plus_minus(100 * row.accuracy_mean, 100 * row.accuracy_sd, 1) + some
            decimals = int(np.clip(2 - np.floor(np.log10(row.fit_seconds_mean)), 0, 4))
            seconds[row.method] = _plus_minus(row.fit_seconds_mean, row.fit_seconds_sd, decimals)
    order = [*dict.fromkeys(table["method"]), "Baseline"]
    return pd.DataFrame(columns, order).fillna("–").rename_axis("Method").reset_index()


def _plus_minus(mean: float, sd: float, decimals: int) -> str:
    return f"{mean:.{decimals}f}" + ("" if np.isnan(sd) else f" ± {sd:.{decimals}f}")


def _escaped_cells(table: pd.DataFrame, escape: Callable[[str], str]) -> pd.DataFrame:
    def escaped(text: str) -> str:
        return escape(" ".join(text.split()))

    return _cells(table).map(escaped).rename(columns=escaped)


def _markdown(table: pd.DataFrame) -> str:
    cells = _escaped_cells(table, lambda text: re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text))
    sides = ["left"] + ["right"] * (cells.shape[1] - 1)
    return cells.to_markdown(index=False, colalign=sides, disable_numparse=True) + "\n"


def _latex(table: pd.DataFrame) -> str:
    cells = _escaped_cells(table, _latex_text)
    names = [_latex_text(" ".join(name.split())) for name in dict.fromkeys(table["data"])]
    heads = [(name, measure) for name in names for measure in (r"Accuracy (\%)", "Fit (s)")]
    style = cells.set_axis(pd.MultiIndex.from_tuples([("", "Method"), *heads]), axis=1).style.hide()
    return style.to_latex(column_format="l" + "rr" * len(names), hrules=True, multicol_align="c")


def _latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _csv(table: pd.DataFrame) -> str:
    return as_csv(table).decode("utf-8-sig")


FORMATS = {"csv": _csv, "markdown": _markdown, "latex": _latex}
