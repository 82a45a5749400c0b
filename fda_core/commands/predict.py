"""`fisher-lab predict`."""

from pathlib import Path
from typing import Any

import click

from ..data.writing import as_csv, write
from ..study import Study, tables
from .flags import PARSING
from .large import SCHEDULER, is_large, predict_parts
from .outputs import FORCE, Output, check_outputs, echo_accuracy, echo_csv
from .running import echo, progress, tell

_PREDICTIONS = Output("a table of predictions", "sample,(class,)?predicted,posterior,", ".csv")
_REASONS = Output("a table of reasons", "sample,(predicted,runner-up|rank,neighbor),", ".csv")


@SCHEDULER
@PARSING
@click.command()
@click.argument("study")
@click.argument("new")
@click.option("--out", type=_PREDICTIONS, help="Write to this CSV file, not to standard output.")
@click.option(
    "--explain",
    type=_REASONS,
    help="Write the reasons to this CSV file: what each column adds, or else the nearest labelled samples.",
)
@FORCE
def predict(study: str, new: str, out: Path | None, explain: Path | None, **values: Any) -> None:
    """Classify new samples by a saved study, and say how far to trust each.

    NEW is a table, whose columns are matched by name, or else an image, a text, or a folder or zip of them.
    If it has labels, its accuracy and confusion matrix are printed. A folder or a pattern of Parquet or CSV
    files is classified on Dask.
    """
    check_outputs(study, new)
    if is_large(new, values):
        predict_parts(Study.load(study), new, out, values)
        return
    with progress("Classifying"):
        opened = Study.load(study)
        samples = opened.predictor.read(Path(new), **PARSING.given(values))
        result = opened.classify(samples)
        reasons = tables.reasons(opened, samples) if explain else None
    tell(
        [
            result.summary,
            *(note for note in result.notes if note.kind != "model" and note not in result.summary),
        ]
    )
    if out:
        write(out, as_csv(result.table))
        echo(f"Wrote {len(result.table):,} predictions to {out}")
    else:
        echo_csv(as_csv(result.table))
    if explain:
        write(explain, as_csv(reasons))
        echo(f"Wrote {explain}", err=not out)
    if result.evaluation:
        echo_accuracy(result.evaluation.headline, result.confusion, err=not out)
