"""`fisher-lab predict`."""

from pathlib import Path
from typing import Any

import click

from ..study import Study
from ..study.tables import as_csv
from .flags import PARSING
from .large import SCHEDULER, is_large, predict_parts
from .running import Output, progress, refuse_overwriting, tell


@SCHEDULER
@PARSING
@click.command()
@click.argument("study")
@click.argument("new")
@click.option("--out", type=Output(".csv"), help="Write to this CSV file, not to standard output.")
def predict(study: str, new: str, out: Path | None, **values: Any) -> None:
    """Classify new samples by a saved study.

    The columns of NEW are matched by name. If it has labels, its accuracy and confusion matrix are printed.
    A folder or a pattern of Parquet or CSV files is classified on Dask.
    """
    refuse_overwriting([out], [study, new])
    if is_large(new, values):
        predict_parts(Study.load(study), new, out, values)
        return
    with progress("Classifying"):
        result = Study.load(study).classify(new, **PARSING.given(values))
    tell(result.notes)
    if out:
        out.write_bytes(as_csv(result.table))
        click.echo(f"Wrote {len(result.table):,} predictions to {out}")
    else:
        click.echo(as_csv(result.table).decode("utf-8-sig"), nl=False)
    if result.evaluation and (confusion := result.confusion) is not None:
        low, high = result.evaluation.accuracy_interval
        lines = [
            f"Accuracy: {result.evaluation.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
            "Confusion, with true classes down:",
            confusion.rename_axis(index=None).to_string(),
        ]
        click.echo("\n".join(lines), err=out is None)
