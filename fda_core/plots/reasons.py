"""Why one sample was given its class."""

import pandas as pd
import plotly.graph_objects as go

from .style import GREY, Look, axis, chart_text, figure

MOST_TERMS = 10


def largest_terms(terms: pd.Series, most: int = MOST_TERMS) -> pd.Series:
    """One row of `Study.explain`, by size. The small terms are pooled, so the sum stays the log odds."""
    own, baseline = terms.iloc[:-1], terms.iloc[-1:]
    ranked = own[own != 0].sort_values(key=abs, ascending=False)
    if len(ranked) > most + 1:
        rest = pd.Series({f"the other {len(ranked) - most:,}": ranked.iloc[most:].sum()})
        ranked = pd.concat([ranked.iloc[:most], rest])
    return pd.concat([ranked, baseline])


def term_bars(terms: pd.Series, predicted: Look, runner_up: Look) -> go.Figure:
    """A bar for each of the largest terms, in the colour of the class that it speaks for.

    Parameters
    ----------
    terms : Series of shape (n_columns + 1,)
        They sum to the log odds of `predicted` against `runner_up`. The baseline comes last.
    """
    shown = largest_terms(terms)
    names, places = [chart_text(name, 44) for name in shown.index], list(range(len(shown)))
    colours = [predicted.colour if value > 0 else runner_up.colour for value in shown]
    bars = {
        "type": "bar",
        "orientation": "h",
        "x": shown.to_numpy(float),
        "y": places,
        "marker": {"color": [*colours[:-1], GREY]},
        "hovertext": [f"{name}: {value:+.2f}" for name, value in zip(names, shown, strict=True)],
        "hoverinfo": "text",
    }
    x = axis(f"← {runner_up.name} · log odds · {predicted.name} →", zeroline=True, zerolinecolor=GREY)
    y = axis(tickvals=places, ticktext=names, range=[len(shown) - 0.5, -0.5], showgrid=False)
    title = "What decided it: a longer bar speaks louder for the class on its side"
    return figure([bars], x, y, 110 + 22 * len(shown), title, showlegend=False)
