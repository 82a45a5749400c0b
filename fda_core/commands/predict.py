"""`fisher-lab predict`."""

from pathlib import Path
from typing import Any

import click

from ..data.writing import as_csv, write
from ..study import Study
from .flags import PARSING
from .large import SCHEDULER, is_large, predict_parts
from .outputs import FORCE, Output, check_outputs
from .running import echo, progress, tell

_PREDICTIONS = Output("a table of predictions", "sample,(class,)?predicted,posterior,", ".csv")


@SCHEDULER
@PARSING
@click.command()
@click.argument("study")
@click.argument("new")
@click.option("--out", type=_PREDICTIONS, help="Write to this CSV file, not to standard output.")
@FORCE
def predict(study: str, new: str, out: Path | None, **values: Any) -> None:
    """Classify new samples by a saved study.

    The columns of NEW are matched by name. If it has labels, its accuracy and confusion matrix are printed.
    A folder or a pattern of Parquet or CSV files is classified on Dask.
    """
    check_outputs(study, new)
    if is_large(new, values):
        predict_parts(Study.load(study), new, out, values)
        return
    with progress("Classifying"):
        result = Study.load(study).classify(new, **PARSING.given(values))
    tell(result.notes)
    if out:
        write(out, as_csv(result.table))
        echo(f"Wrote {len(result.table):,} predictions to {out}")
    else:
        echo(as_csv(result.table).decode("utf-8-sig").rstrip())
    if result.evaluation and (confusion := result.confusion) is not None:
        low, high = result.evaluation.accuracy_interval
        lines = [
            f"Accuracy: {result.evaluation.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
            "Confusion, with true classes down:",
            confusion.rename_axis(index=None).to_string(),
        ]
        echo("\n".join(lines), err=out is None)
