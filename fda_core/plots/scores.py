"""The reliability diagram, ROC curves, the validation curve and the permutation histogram."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import plotly.graph_objects as go

from ..evaluation.path import DeltaPath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from .style import COLOURS, GREY, LEGEND_ABOVE, Look, axis, faded, figure, line, log_axis


def reliability(evaluation: Evaluation) -> go.Figure:
    bins = evaluation.reliability()
    spread = {"array": bins["high"] - bins["accuracy"], "arrayminus": bins["accuracy"] - bins["low"]}
    points = {
        "mode": "markers",
        "marker": {
            "size": 6 + 14 * np.sqrt(bins["predictions"] / bins["predictions"].max()),
            "opacity": 1,
            "color": COLOURS[0],
        },
        "error_y": spread | {"color": faded(COLOURS[0], 0.5), "width": 0},
        "hovertext": [
            f"{row.predictions:,} predictions at {row.confidence:.0%}: {row.accuracy:.0%} right"
            for row in bins.itertuples()
        ],
        "hoverinfo": "text",
    }
    traces = [
        line([0, 1], [0, 1], GREY, "As promised", "dot", 1, hoverinfo="skip"),
        line(bins["confidence"], bins["accuracy"], COLOURS[0], "Held out") | points,
    ]
    scale: dict[str, Any] = {"range": [-0.02, 1.04], "tickformat": ".0%"}
    x, y = axis("Probability of the predicted class", **scale), axis("Share that was right", **scale)
    title = "Points on the dotted line are right as often as their probability says"
    return figure(traces, x, y, 440, title, legend=LEGEND_ABOVE)


def roc(evaluation: Evaluation, looks: Sequence[Look], positive: Any = None) -> go.Figure:
    """Of each class against the rest, or only of the `positive` one.

    That one has a ring where the predictions stand, and the `customdata` of its points is their sensitivity.
    """
    by_class = dict(zip(evaluation.classes, looks, strict=True))
    traces = [line([0, 1], [0, 1], GREY, "Guessing", "dot", 1, hoverinfo="skip")]
    for i, (name, (false, true, area)) in enumerate(evaluation.roc_curves().items()):
        if positive is not None and name != positive:
            continue
        kept = np.unique(np.linspace(0, len(false) - 1, 400).astype(int))
        look, dash = by_class[name], ["solid", "dash", "dot"][i // len(COLOURS) % 3]
        hover = {
            "customdata": true[kept].tolist(),
            "hovertemplate": "%{y:.0%} found, with %{x:.0%} false alarms<extra></extra>",
        }
        traces.append(
            line(false[kept], true[kept], look.colour, f"{look.name} (AUC {area:.3f})", dash) | hover
        )
    if positive is not None:
        point = [1 - evaluation.specificity(positive).value], [evaluation.sensitivity(positive).value]
        ring = {"symbol": "circle-open", "size": 16, "color": COLOURS[5], "line": {"width": 3}}
        traces.append(line(*point, COLOURS[5], "Threshold", mode="markers", marker=ring, hoverinfo="skip"))
    scale: dict[str, Any] = {"range": [-0.03, 1.03], "tickformat": ".0%"}
    x, y = axis("False alarms (1 − specificity)", **scale), axis("Members found (sensitivity)", **scale)
    title = "The nearer the top left corner, the better a class is told from the rest"
    return figure(traces, x, y, 440, title, hoverdistance=100)


def validation_curve(path: DeltaPath, chosen: float) -> go.Figure:
    is_near = bool(path.accuracy.min() < path.baseline + 0.25)  # Far below, it would flatten the curve.
    traces = [
        line(path.deltas, path.training_accuracy, GREY, "Training", "dash"),
        line(path.deltas[[0, -1]], [path.baseline] * 2, GREY, "Baseline", "dot", 1, visible=is_near),
        line(path.deltas, path.accuracy, COLOURS[0], "Held out", mode="lines+markers", cliponaxis=False),
        {
            "type": "scatter",
            "x": [path.best_delta],
            "y": [path.accuracy.max()],
            "name": f"Best δ = {path.best_delta:g}",
        }
        | {
            "mode": "markers",
            "cliponaxis": False,
            "marker": {"symbol": "star", "size": 16, "color": COLOURS[1]},
        },
    ]
    if chosen > 0:
        both = np.concatenate([path.accuracy, path.training_accuracy])
        ends = [both.min() - 0.01, both.max() + 0.005]
        traces.append(line([chosen] * 2, ends, COLOURS[2], f"Chosen δ = {chosen:.3g}", "dot"))
    x, y = log_axis("Regularization δ", path.deltas), axis("Accuracy", tickformat=".1~%")
    y["autorangeoptions"] = {"clipmin": 0, "clipmax": 1.002}
    title = "Choose δ by the held-out curve, as the training curve flatters a small δ"
    return figure(traces, x, y, 400, title, legend=LEGEND_ABOVE)


def permutation_histogram(test: PermutationTest) -> go.Figure:
    values, counts = np.unique(test.permuted_accuracies, return_counts=True)
    if len(values) > 30:  # Accuracies come in steps, so each bar must span a whole number of them.
        step = np.diff(values).min()
        width = step * np.ceil(np.ptp(values) / step / 30)
        counts = np.bincount(((test.permuted_accuracies - values[0] + step / 2) // width).astype(int))
        values = values[0] + width * np.arange(len(counts)) + (width - step) / 2
    bars = {
        "type": "bar",
        "x": values,
        "y": counts,
        "name": "Shuffled labels",
        "marker": {"color": faded(GREY, 0.8)},
    }
    real = line(
        [test.accuracy] * 2, [0, counts.max()], COLOURS[5], f"Real labels: {test.accuracy:.1%}", width=3
    )
    real |= {"mode": "lines+markers", "marker": {"size": [0, 9], "opacity": 1, "line": {"width": 0}}}
    x = axis(f"Cross-validated {test.measure}", tickformat=".1~%")
    title = "Real labels should score to the right of nearly all the shuffled ones"
    return figure([bars, real], x, axis("Shuffles"), 380, title, legend=LEGEND_ABOVE, bargap=0.05)
