"""A comparison as the table of a paper: mean ± SD, in CSV, Markdown or LaTeX."""

from __future__ import annotations

import re
from collections.abc import Callable

import numpy as np
import pandas as pd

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
            some = f" ({row.fits} of {row.fits_planned} fits)" * (row.fits < row.fits_planned)
            accuracy[row.method] = _plus_minus(100 * row.accuracy_mean, 100 * row.accuracy_sd, 1) + some
            decimals = int(np.clip(2 - np.floor(np.log10(row.fit_seconds_mean)), 0, 4))
            seconds[row.method] = _plus_minus(row.fit_seconds_mean, row.fit_seconds_sd, decimals)
    order = [*dict.fromkeys(table["method"]), "Baseline"]
    return pd.DataFrame(columns, order).fillna("–").rename_axis("Method").reset_index()


def _plus_minus(mean: float, sd: float, decimals: int) -> str:
    return f"{mean:.{decimals}f}" + ("" if np.isnan(sd) else f" ± {sd:.{decimals}f}")


def _escaped_rows(table: pd.DataFrame, escape: Callable[[str], str]) -> list[list[str]]:
    cells = _cells(table)
    return [[escape(" ".join(cell.split())) for cell in row] for row in [cells.columns, *cells.to_numpy()]]


def _markdown(table: pd.DataFrame) -> str:
    rows = _escaped_rows(table, lambda text: re.sub(r"[\\`*_\[\]<>|&$~]", r"\\\g<0>", text))
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    rows.insert(1, ["-" * first, *("-" * (width - 1) + ":" for width in rest)])
    padded = ([row[0].ljust(first), *map(str.rjust, row[1:], rest)] for row in rows)
    return "".join(f"| {' | '.join(row)} |\n" for row in padded)


def _latex(table: pd.DataFrame) -> str:
    _, *rows = _escaped_rows(table, _latex_text)
    names = [_latex_text(" ".join(name.split())) for name in dict.fromkeys(table["data"])]
    spans = ["", *(rf"\multicolumn{{2}}{{c}}{{{name}}}" for name in names)]
    heads = ["Method", *[r"Accuracy (\%)", "Fit (s)"] * len(names)]
    lines = [" & ".join(row) + r" \\" for row in [spans, heads, *rows]]
    opening = rf"\begin{{tabular}}{{l{'rr' * len(names)}}}"
    return "\n".join(
        [opening, r"\toprule", *lines[:2], r"\midrule", *lines[2:], r"\bottomrule", "\\end{tabular}\n"]
    )


def _latex_text(text: str) -> str:
    return text.translate(str.maketrans(_LATEX))


def _csv(table: pd.DataFrame) -> str:
    # A spreadsheet runs a cell that starts like a formula.
    names = {
        name: table[name].str.replace(r"^(\s*[=+@-])", r"'\1", regex=True) for name in ("data", "method")
    }
    return table.assign(**names).to_csv(index=False, lineterminator="\n")


FORMATS = {"csv": _csv, "markdown": _markdown, "latex": _latex}
