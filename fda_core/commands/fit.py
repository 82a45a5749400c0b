"""`fisher-lab fit`."""

from pathlib import Path
from typing import Any

import click
import pandas as pd

from ..data.writing import as_csv, write
from ..errors import Refusal
from ..estimators.methods import METHODS
from ..study import Study, tables
from ..study.saved import is_model_only, refuse_kept_rows
from ..study.wording import describe_check
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, read, shares
from .large import SCHEDULER, fit_parts, is_large
from .outputs import FORCE, Output, check_outputs, save
from .running import echo, progress, tell

_STUDY = Output("a saved study", r"PK\x03\x04.{,26}study\.json", ".fisher")
_REPORT = Output("a report", r"<!doctype html>.*function drawFigure.*<h1>Discriminant analysis", ".html")
_FEATURES = Output("a table of features", r"feature,(.*,)?F,p,q\b", ".csv")
_REMEDIES = {
    "leak": "--exclude-feature leaves a column out.",
    "groups": "--no-groups treats every row as independent.",
}


@SCHEDULER
@PARSING
@PREPROCESSING
@SETTINGS
@ROLES
@click.command()
@click.argument("data")
@click.option(
    "--method",
    type=click.Choice(["best", *METHODS]),
    default="exact",
    metavar="KEY",
    help=f"best tries several, and keeps the winner. Or one of {', '.join(METHODS)}.  [default: exact]",
)
@click.option(
    "--dimension", type=click.IntRange(1), help="The sketch size, rank or number of random features."
)
@click.option("--out", type=_STUDY, help="Save the study to this .fisher file.")
@click.option("--model-only", is_flag=True, help="Save only the model, with none of your rows.")
@click.option("--needed-rows", is_flag=True, help="Save only the model, with any rows that it predicts from.")
@click.option("--report", type=_REPORT, help="Write the HTML report to this file.")
@click.option("--ids", is_flag=True, help="Let the report name the samples.")
@click.option("--feature-table", type=_FEATURES, help="Write each feature's F, p and q to this CSV file.")
@FORCE
@click.option("--test-size", type=float, default=0.3, show_default=True, help="The share of rows held out.")
@click.option("--published", "--published-split", is_flag=True, help="Hold out the data's own test rows.")
@click.option("--no-groups", is_flag=True, help="Split rows freely, even those that depend on each other.")
@click.option("--seed", type=click.IntRange(0), default=0, show_default=True)
@click.option("--cv", type=click.IntRange(2), metavar="FOLDS", help="Also cross-validate.")
@click.option("--permutations", type=click.IntRange(1), metavar="COUNT", help="Also run a permutation test.")
@click.option("--panel", is_flag=True, help="Find a small panel of features, and fit that.")
@click.option(
    "--sensitivity",
    type=shares,
    metavar="CLASS=SHARE",
    help="Of two classes, find this share of one, as in yes=0.85.",
)
def fit(data: str, method: str, out: Path | None, **values: Any) -> None:
    """Fit a study, and print how it does on held-out rows.

    DATA is a file, a folder or zip with a subfolder of images or texts for each class, or the name of a
    sample such as iris. A folder or a pattern of Parquet or CSV files is fitted on Dask, and saved as a
    model only.
    """
    on_dask = is_large(data, values)
    kept = "needed" if values["needed_rows"] else not (values["model_only"] or on_dask)
    _check_flags(method, values)
    check_outputs(data, values["labels"])
    if out and kept is not True:
        _protect_data(out, values["force"])
    elif not out and (values["model_only"] or values["needed_rows"]):
        tell([f"{'--needed-rows' if kept else '--model-only'} saves nothing without --out."])
    if on_dask and fit_parts(data, method, out, kept, values):
        return

    study = _study(data, method, values)
    with progress(f"Fitting {study.method.title}"):
        if out and not kept:  # Before the checks, which take longer.
            refuse_kept_rows(study.model, "--needed-rows")
    if folds := values["cv"]:
        with progress("Cross-validating"):
            study.cross_validate(folds)
    if values["permutations"]:
        with progress("Shuffling the labels"):
            study.permutation_test(values["permutations"], folds or 5)
    with progress(f"Fitting {study.method.title}"):
        summary = study.summary()
    echo(summary, *(text for text in map(describe_check, study.checks.values()) if text not in summary))
    tell(tables.notes_of_checks(study))
    tell(dict.fromkeys(_REMEDIES[note.kind] for note in study.warnings if note.kind in _REMEDIES))
    if out:
        save(study, out, kept)
    if path := values["report"]:
        with progress("Writing the report"):
            write(path, study.report(ids=values["ids"]))
        echo(f"Wrote {path}")
    if path := values["feature_table"]:
        write(path, as_csv(tables.features(study)))
        echo(f"Wrote {path}")


def _check_flags(method: str, values: dict[str, Any]) -> None:
    if values["dimension"] and (method == "best" or not METHODS[method].dimension):
        raise Refusal(f"--method {method} has no dimension. Leave it out, or choose another --method.")
    if method == "best" and (chosen := sorted(SETTINGS.given(values).keys() - {"priors"})):
        flags = " and ".join(f"--{name.replace('_', '-')}" for name in chosen)
        raise Refusal(f"--method best chooses its own settings. Leave out {flags}, or name a method.")
    if values["panel"] and (values["top_k"] or values["selection"] == "anova"):
        raise Refusal(
            "--panel chooses the features stepwise, and how many. Leave out --top-k and --selection."
        )
    if len(values["sensitivity"] or ()) > 1:
        raise Refusal("--sensitivity takes one class, as in yes=0.85.")


def _protect_data(out: Path, force: bool) -> None:
    if not force and out.is_file() and out.stat().st_size and not is_model_only(out):
        raise Refusal(
            f"{str(out)!r} is a study with its data, which a model alone would replace. Give --out another "
            "name, or add --force to replace it."
        )


def _study(data: str, method: str, values: dict[str, Any]) -> Study:
    study = Study(
        read(data, values),
        "exact" if method == "best" else method,
        dimension=values["dimension"],
        preprocessing=PREPROCESSING.given(values),
        test_size=None if values["published"] else values["test_size"],
        seed=values["seed"],
        keep_groups=not values["no_groups"],
        **SETTINGS.given(values),
    )
    if method == "best":
        with progress("Trying methods"):
            study = study.best()
        echo(study.search, "")
    if values["panel"]:
        study = _with_panel(study)
    for name, share in (values["sensitivity"] or {}).items():
        with progress("Choosing the threshold"):
            study = study.with_sensitivity(share, name)
    return study


def _with_panel(study: Study) -> Study:
    with progress("Cross-validating panels"):
        path, study = study.feature_path(), study.with_panel()
    sizes = {
        "Features": path.sizes,
        "Accuracy": [f"{accuracy:.1%}" for accuracy in path.accuracy],
        "95% interval": [f"{low:.1%} to {high:.1%}" for low, high in path.interval],
        "": ["suggested" if size == path.suggested_size else "" for size in path.sizes],
    }
    panel = study.panel().to_string(
        index=False, formatters={"stability": "{:.0%}".format}, float_format="%.4g"
    )
    echo(pd.DataFrame(sizes).to_string(index=False), "", panel, "")
    return study
