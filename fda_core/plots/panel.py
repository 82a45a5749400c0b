"""A panel of features: its size, its members by class, and all features at a glance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import plotly.graph_objects as go

from ..evaluation.feature_tests import FALSE_DISCOVERY_RATE, FeatureTests
from ..evaluation.panel_sizes import FeaturePath
from .style import COLOURS, GREY, LEGEND_ABOVE, Look, Trace, axis, chart_text, faded, figure, line

MOST_SAMPLES = 1000
_MOST_WITHOUT_WEBGL, _MOST_LEVELS = 2000, 8


def size_curve(path: FeaturePath, in_use: int | None = None) -> go.Figure:
    order = np.argsort(path.sizes)
    sizes, (accuracy, low, high) = path.sizes[order], path.curve[order].T
    baseline, exact, rough = (0.5, ".3f", ".2f") if path.measure == "AUC" else (path.chance, ".1%", ".0%")
    band = {"fill": "toself", "fillcolor": faded(COLOURS[4], 0.25), "hoverinfo": "skip"}
    hover = [
        f"Size {size}: {value:{exact}} ({below:{exact}} to {above:{exact}})"
        for size, value, below, above in zip(sizes, accuracy, low, high, strict=True)
    ]
    traces = [
        line(np.r_[sizes, sizes[::-1]], np.r_[low, high[::-1]], COLOURS[4], "95% interval", width=0, **band),
        line(sizes[[0, -1]], [baseline] * 2, GREY, "Baseline", "dash", 1, hoverinfo="skip"),
        line(
            sizes,
            accuracy,
            COLOURS[0],
            mode="lines+markers",
            hovertext=hover,
            hoverinfo="text",
            customdata=sizes.tolist(),
        ),
    ]
    marks = [("Suggested", path.suggested_size if path.beats_chance else None, "star", 16, COLOURS[1])]
    for name, size, symbol, width, colour in [*marks, ("In use", in_use, "circle-open", 22, COLOURS[2])]:
        if size in sizes.tolist():
            marker = {"symbol": symbol, "size": width, "color": colour}
            more: Trace = {"mode": "markers", "marker": marker, "hoverinfo": "skip"}
            traces.append(line([size], accuracy[sizes == size], colour, f"{name}: {size}", **more))
    x = axis("Features in the panel", type="log", tickvals=sizes)
    title = "Where the curve levels off, more features add little"
    return figure(
        traces, x, axis(f"Held-out {path.measure}", tickformat=rough), 380, title, legend=LEGEND_ABOVE
    )


def box_plot(
    name: str, values: np.ndarray, codes: np.ndarray, samples: np.ndarray, looks: Sequence[Look]
) -> go.Figure:
    """Boxes of all the rows by class, with up to `MOST_SAMPLES` of them drawn on top. Gaps are left out."""
    rng, traces = np.random.default_rng(0), []
    for code, look in enumerate(looks):
        rows = np.flatnonzero((codes == code) & ~np.isnan(values))
        if not len(rows):
            continue
        own = values[rows]
        q1, median, q3 = np.percentile(own, [25, 50, 75])
        inside = own[(own >= q1 - 1.5 * (q3 - q1)) & (own <= q3 + 1.5 * (q3 - q1))]
        summary = {
            "q1": q1,
            "median": median,
            "q3": q3,
            "lowerfence": inside.min(),
            "upperfence": inside.max(),
        }
        box: Trace = {"type": "box", "x": [code], "width": 0.6, "hoverinfo": "skip"}
        box |= {"line": {"color": look.colour, "width": 1.5}, "fillcolor": faded(look.colour, 0.12)}
        shown = rng.permutation(rows)[: max(MOST_SAMPLES * len(rows) // len(values), 10)]
        points = {
            "type": "scatter",
            "mode": "markers",
            "x": code + rng.uniform(-0.2, 0.2, len(shown)),
            "y": values[shown],
            "marker": {"color": faded(look.colour, 0.75), "size": 6 if len(values) < 200 else 4},
            "hovertext": [f"{chart_text(samples[row])}: {values[row]:.4g}" for row in shown],
            "hoverinfo": "text",
        }
        traces += [box | {key: [value] for key, value in summary.items()}, points]
    names = [look.name for look in looks]
    x = axis(tickvals=np.arange(len(looks)), ticktext=names, showgrid=False, ticklabeloverflow="allow")
    return figure(traces, x, axis(), 320, f"{name[:60]}, by class", showlegend=False)


def level_shares(name: str, shares: pd.DataFrame, looks: Sequence[Look]) -> go.Figure:
    """For a category or a word. `shares` has a row for each class, and a column for each level."""
    if shares.shape[1] > _MOST_LEVELS:
        common = shares.sum().nlargest(_MOST_LEVELS - 1).index
        shares = shares[common].assign(**{"all others": shares.drop(columns=common).sum(axis=1)})
    places, is_single = np.arange(len(looks)), shares.shape[1] == 1
    colours: list[Any] = (
        [[look.colour for look in looks]] if is_single else COLOURS[::-1]
    )  # Not the classes'.
    traces = [
        {"type": "bar", "orientation": "h", "x": own.to_numpy(), "y": places, "name": chart_text(level, 24)}
        | {"marker": {"color": colour}, "hovertemplate": "%{x:.1%}"}
        for (level, own), colour in zip(shares.items(), colours, strict=False)
    ]
    x = axis("Share of the class", tickformat=".1~%")
    y = axis(tickvals=places, ticktext=[look.name for look in looks], showgrid=False, autorange="reversed")
    height = max(280, 160 + 20 * len(looks))
    return figure(traces, x, y, height, f"{name[:60]}, by class", barmode="stack", showlegend=not is_single)


def volcano(tests: FeatureTests, effect: str) -> go.Figure:
    """For two classes. `effect` is a column of the table, and features that have none are left out."""
    table = tests.ranked()
    table = table[np.isfinite(table[effect]) & table["p"].notna()]
    is_found = table["q"] < FALSE_DISCOVERY_RATE
    first, second = (chart_text(name, 16) for name in tests.classes)
    traces = []
    for name, part, colour in [
        ("No clear difference", table[~is_found], GREY),
        (f"Higher in {first}", table[is_found & (table[effect] < 0)], COLOURS[0]),
        (f"Higher in {second}", table[is_found & (table[effect] >= 0)], COLOURS[1]),
    ]:
        points = {
            "type": "scattergl" if len(table) > _MOST_WITHOUT_WEBGL else "scatter",
            "mode": "markers",
            "name": name,
            "x": part[effect].to_numpy(),
            "y": -np.log10(np.maximum(part["p"].to_numpy(), 1e-300)),
            "marker": {"color": faded(colour, 0.4 if colour == GREY else 0.8), "size": 6},
            "hovertext": [f"{chart_text(feature)}: q = {q:.2g}" for feature, q in part["q"].items()],
            "hoverinfo": "text",
        }
        if len(part):
            traces.append(points)
    x = axis(f"{effect}, {second} against {first}")
    title = "Features in the top corners differ most, and most surely"
    return figure(traces, x, axis("Evidence (−log10 p)"), 420, title, legend=LEGEND_ABOVE, showlegend=True)
