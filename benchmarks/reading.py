"""What reading a file costs, beside a plain parse."""

import subprocess
import sys
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import openpyxl
import pandas as pd

from fda_core import read_dataset
from fda_core.comparison.verdict import duration
from fda_core.data import read_unknowns

from .measuring import Table, measure_in_turns, megabytes

# Run in a fresh process, whose peak size includes what the parsers allocate outside Python.
_READ = """
import sys, time
from fda_core import Refusal, read_dataset
start, outcome = time.perf_counter(), "read"
try:
    read_dataset(sys.argv[1])
except Refusal:
    outcome = "refused"
seconds = time.perf_counter() - start
peak = [line for line in open("/proc/self/status") if line.startswith("VmHWM")][0]
print(outcome, seconds, 1024 * int(peak.split()[1]))
"""


def reading() -> Table:
    yield ["File", "Size", "`read_dataset`", "`pandas.read_csv`", "Ratio", "Peak memory"]
    with TemporaryDirectory() as folder:
        for title, path in _large_files(Path(folder) / "data.csv"):
            works = partial(read_dataset, path), partial(pd.read_csv, path)
            ours, plain = (run.seconds for run in measure_in_turns(works))
            times = duration(ours), duration(plain), f"{ours / plain:.1f}×"
            yield [title, megabytes(path.stat().st_size), *times, _in_fresh_process(path)[2]]
        for title, path in _small_files(Path(folder)):
            outcome, time, peak = _in_fresh_process(path)
            yield [title, f"{path.stat().st_size / 1e3:,.0f} kB", f"{outcome} in {time}", "", "", peak]


def new_samples(sizes: tuple[int, int] = (20_000, 200_000)) -> Table:
    """Each must take about ten times as long on ten times the rows."""
    yield ["Work", *(f"{n:,} rows" for n in sizes), "Ratio"]
    works = [_growing_works(n) for n in sizes]
    for title in works[0]:
        small, large = (run.seconds for run in measure_in_turns([of_size[title] for of_size in works]))
        yield [title, duration(small), duration(large), f"{large / small:.1f}×"]


def _growing_works(n: int) -> dict[str, Callable[[], object]]:
    rng = np.random.default_rng(0)
    numbers = pd.DataFrame(rng.normal(size=(n, 5))).add_prefix("x")
    mixed = numbers.assign(soil=rng.choice(list("abcdef"), n), label=rng.choice(["a", "b"], n))
    data, distinct = read_dataset(mixed[:1000]), [f"v{i}" for i in range(n)]
    subjects = numbers.assign(pot=np.arange(n) // 4, label=np.arange(n) // 4 % 2)
    texts = [" ".join(f"w{k}" for k in row) for row in rng.zipf(1.5, (n, 12))]
    return {
        "New samples, each with a label of its own": partial(
            read_unknowns, mixed.assign(label=distinct), data
        ),
        "Finding subjects of four samples each": partial(read_dataset, subjects),
        "Counting the words of texts": partial(read_dataset, mixed[["label"]].assign(text=texts)),
    }


def _large_files(path: Path) -> Iterator[tuple[str, Path]]:
    rng = np.random.default_rng(0)
    for n, p, has_ids in (200, 50_000, False), (500_000, 20, False), (500_000, 20, True):
        table = pd.DataFrame(rng.normal(size=(n, p)).round(5)).add_prefix("x")
        table = table.assign(label=rng.choice(["a", "b"], n)).rename(index="s{}".format)
        table.to_csv(path, index=has_ids)
        yield f"CSV, {n:,} × {p:,}" + (", with text ids" if has_ids else ""), path


def _small_files(folder: Path) -> Iterator[tuple[str, Path]]:
    """Each would fill gigabytes if it were laid out naively."""
    rows = [[i % 97, "ab"[i % 2]] for i in range(50_000)]
    table = pd.DataFrame([*rows[1:], [0, "c" * 20_000]], columns=["x", "label"])
    table.to_csv(folder / "long.csv", index=False)
    yield "CSV, 50,000 rows, one label of 20,000 characters", folder / "long.csv"

    book = openpyxl.Workbook()
    for row in ["x", "label"], *rows[:20]:
        book.active.append(row)
    book.active["Z1048576"] = "stray"
    book.save(folder / "stray.xlsx")
    yield "Workbook with a stray cell at Z1048576", folder / "stray.xlsx"


def _in_fresh_process(path: Path) -> tuple[str, str, str]:
    output = subprocess.run([sys.executable, "-c", _READ, path], capture_output=True, check=True, text=True)
    outcome, seconds, peak = output.stdout.split()
    return outcome, duration(float(seconds)), megabytes(float(peak))
