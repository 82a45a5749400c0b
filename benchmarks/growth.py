"""How time and memory grow with the data."""

from functools import partial

from fda_core import FDA, RandomFeatureFDA, SketchedFDA
from fda_core.comparison.verdict import duration
from fda_core.data.generators import tall, wide

from . import inputs
from .measuring import Table, measure, megabytes


def growth() -> Table:
    yield ["Work", "Data", "Time", "Extra memory", "Ten times the long side", "Time", "Extra memory"]
    features = RandomFeatureFDA(1e-3, 2000, random_state=0)
    for name, model, generator, n, p in [
        ("`FDA`", FDA(0.1), tall, 100_000, 100),
        ("`SketchedFDA`", SketchedFDA(0.1, random_state=0), tall, 100_000, 100),
        ("`FDA`", FDA(1), wide, 500, 20_000),
        ("`SketchedFDA`", SketchedFDA(1, random_state=0), wide, 500, 20_000),
        ("`RandomFeatureFDA`, 2,000 features", features, tall, 100_000, 50),
    ]:
        fit, predict = [name], ["Its `predict`"]
        for rows, columns in (n, p), (10 * n, p) if n > p else (n, 10 * p):
            X, y = inputs.generated(generator, rows, columns, 0)[:2]
            fit += _cells(f"{rows:,} × {columns:,}", partial(model.fit, X, y))
            predict += _cells("", partial(model.predict, X)) if model is features else []
        yield fit
    yield predict


def _cells(shape: str, work: partial) -> list[str]:
    _, seconds, peak = measure(work)
    return [shape, duration(seconds), megabytes(peak)]
