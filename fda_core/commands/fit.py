"""`fisher-lab fit`."""

from pathlib import Path
from typing import Any

import click

from ..errors import Refusal
from ..estimators.methods import METHODS
from ..study import Study
from ..study.tables import as_csv, features
from ..study.wording import describe_check
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, read
from .large import SCHEDULER, fit_parts, is_large
from .running import Output, progress, refuse_overwriting, save, tell

_REMEDIES = {
    "leak": "--exclude-feature leaves a column out.",
    "scaling": "--scaling standard turns that scaling on.",
}


@SCHEDULER
@PARSING
@PREPROCESSING
@SETTINGS
@ROLES
@click.command()
@click.argument("data")
@click.option("--method", type=click.Choice(list(METHODS)), default="exact", show_default=True)
@click.option(
    "--dimension", type=click.IntRange(1), help="The sketch size, rank or number of random features."
)
@click.option("--out", type=Output(".fisher"), help="Save the study to this .fisher file.")
@click.option("--model-only", is_flag=True, help="Save only what prediction needs, without the data.")
@click.option("--report", type=Output(".html"), help="Write the HTML report to this file.")
@click.option("--test-size", type=float, default=0.3, show_default=True, help="The share of rows held out.")
@click.option("--published", "--published-split", is_flag=True, help="Hold out the data's own test rows.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--cv", type=click.IntRange(2), metavar="FOLDS", help="Also cross-validate.")
@click.option("--permutations", type=click.IntRange(1), metavar="COUNT", help="Also run a permutation test.")
@click.option("--panel", is_flag=True, help="Find a small panel of features, and fit that.")
@click.option(
    "--feature-table", type=Output(".csv"), help="Write each feature's F, p and q to this CSV file."
)
def fit(data: str, method: str, out: Path | None, report: Path | None, **values: Any) -> None:
    """Fit a study, and print how it does on held-out rows.

    DATA is a file, or the name of a sample such as iris. A folder or a pattern of Parquet or CSV files is
    fitted on Dask, and saved as a model only.
    """
    refuse_overwriting([out, report, values["feature_table"]], [data, values["labels"]])
    if values["model_only"] and not out:
        tell(["--model-only saves nothing without --out."])
    if values["dimension"] and not METHODS[method].dimension:
        raise Refusal(f"{METHODS[method].title} has no dimension. Leave it out, or choose another --method.")
    if values["panel"] and (values["top_k"] or values["selection"] == "anova"):
        raise Refusal(
            "--panel chooses the features stepwise, and how many. Leave out --top-k and --selection."
        )
    if is_large(data, values):
        fit_parts(data, method, out, values | {"report": report})
        return
    study = Study(
        read(data, values),
        method,
        dimension=values["dimension"],
        preprocessing=PREPROCESSING.given(values),
        test_size=None if values["published"] else values["test_size"],
        seed=values["seed"],
        **SETTINGS.given(values),
    )
    if values["panel"]:
        study = _with_panel(study)
    if folds := values["cv"]:
        with progress("Cross-validating"):
            study.cross_validate(folds)
    if values["permutations"]:
        with progress("Shuffling the labels"):
            study.permutation_test(values["permutations"], folds or 5)
    with progress(f"Fitting {study.method.title}"):
        summary = study.summary()
    click.echo("\n".join([summary, *map(describe_check, study.checks.values())]))
    tell(_REMEDIES[caution.kind] for caution in study.warnings if caution.kind in _REMEDIES)
    if out:
        save(study, out, data=not values["model_only"])
    if report:
        report.write_text(study.report(), "utf-8")
        click.echo(f"Wrote {report}")
    if table := values["feature_table"]:
        table.write_bytes(as_csv(features(study)))
        click.echo(f"Wrote {table}")


def _with_panel(study: Study) -> Study:
    with progress("Cross-validating panels"):
        path, study = study.feature_path(), study.with_panel()
    click.echo("Features  Accuracy  95% interval")
    for size, accuracy, (low, high) in zip(path.sizes, path.accuracy, path.interval, strict=True):
        mark = "  suggested" * bool(size == path.suggested_size)
        click.echo(f"{size:8}  {accuracy:8.1%}  {low:.1%} to {high:.1%}{mark}")
    table = study.panel().to_string(
        index=False, formatters={"stability": "{:.0%}".format}, float_format="%.4g"
    )
    click.echo(f"\n{table}\n")
    return study
