"""How time and memory grow with the data."""

import subprocess
import sys
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from fda_core import FDA, RandomFeatureFDA, SketchedFDA
from fda_core.data.generators import tall, wide
from fda_core.evaluation.verdict import duration

from . import inputs
from .measuring import Table, measure, megabytes

# Run in a fresh process, whose peak size includes what the parsers allocate outside Python.
_READ = """
import sys, time, psutil
from fda_core import read_dataset
before, start = psutil.Process().memory_info().rss, time.perf_counter()
read_dataset(sys.argv[1])
seconds = time.perf_counter() - start
peak = [line for line in open("/proc/self/status") if line.startswith("VmHWM")][0]
print(seconds, 1024 * int(peak.split()[1]) - before)
"""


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


def reading() -> Table:
    yield ["CSV", "File", "`read_dataset`", "Extra memory"]
    rng = np.random.default_rng(0)
    with TemporaryDirectory() as folder:
        path = Path(folder) / "data.csv"
        for n, p in (200, 50_000), (1_000_000, 20):
            table = pd.DataFrame(rng.normal(size=(n, p)).round(5)).add_prefix("x")
            table.assign(label=rng.choice(["a", "b"], n)).to_csv(path, index=False)
            output = subprocess.run([sys.executable, "-c", _READ, path], capture_output=True, check=True)
            seconds, peak = map(float, output.stdout.split())
            yield [f"{n:,} × {p:,}", megabytes(path.stat().st_size), duration(seconds), megabytes(peak)]
