"""`fisher-lab compare`."""

from pathlib import Path
from typing import Any

import click

from ..comparison import compare as compare_methods
from ..comparison import comparison_table
from ..comparison.comparison import USUAL_METHODS
from ..comparison.peers import PEERS, peer_settings
from ..data import Preprocessor
from ..errors import Refusal
from ..estimators.methods import METHODS
from ..study.tables import as_csv
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, read
from .running import Output, progress, refuse_overwriting, tell

_FORMATS = {".csv": "csv", ".md": "markdown", ".tex": "latex"}


@PARSING
@PREPROCESSING
@SETTINGS
@ROLES
@click.command()
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--method",
    "methods",
    type=click.Choice([*METHODS, *PEERS]),
    multiple=True,
    default=USUAL_METHODS,
    show_default=True,
    metavar="KEY",
    help=f"A method or peer; repeat it. One of {', '.join([*METHODS, *PEERS])}.",
)
@click.option(
    "--dimension",
    "dimensions",
    type=click.IntRange(1),
    multiple=True,
    help="Repeat it. If left out, a sweep for one data set, and each method's default for several.",
)
@click.option("--seeds", type=click.IntRange(1), default=3, show_default=True, help="Of a randomized method.")
@click.option("--splits", type=click.IntRange(1), default=1, show_default=True, help="Of each data set.")
@click.option(
    "--test-size",
    type=click.FloatRange(0, 1, min_open=True, max_open=True),
    default=0.3,
    show_default=True,
    help="The share of rows that is held out.",
)
@click.option("--published", "--published-split", is_flag=True, help="Hold out the data's own test rows.")
@click.option("--seed", type=click.IntRange(0, 2**31), default=0, show_default=True, help="The first one.")
@click.option("--budget", type=click.FloatRange(0), help="Seconds of fitting in all.  [default: 60 a split]")
@click.option(
    "--table", "tables", type=Output(), multiple=True, help="Write mean ± SD as .csv, .md or .tex; repeat it."
)
@click.option("--out", type=Output(".csv"), help="Write every fit to this CSV file.")
def compare(data: tuple[str, ...], tables: tuple[Path, ...], out: Path | None, **values: Any) -> None:
    """Compare methods' accuracy and time, with each other and with other classifiers.

    DATA is one or more files, or names of samples such as iris.
    """
    refuse_overwriting([out, *tables], [*data, values["labels"]])
    if any(path.suffix.lower() not in _FORMATS for path in tables):
        raise Refusal(f"The name given to --table must end in one of {', '.join(_FORMATS)}.")
    sets, steps, budget = [read(name, values) for name in data], PREPROCESSING.given(values), values["budget"]
    with progress("Timing the fits"):
        fits = compare_methods(
            sets,
            methods=values["methods"],
            dimensions=values["dimensions"] or None,
            n_seeds=values["seeds"],
            n_splits=values["splits"],
            test_size=None if values["published"] else values["test_size"],
            preprocessor=Preprocessor(**steps) if steps else None,
            time_budget=60 * len(sets) * values["splits"] if budget is None else budget,
            random_state=values["seed"],
            **SETTINGS.given(values),
        )
    click.echo(comparison_table(fits, "markdown"))
    click.echo(fits.attrs["verdict"])
    tell([*fits.attrs["notes"], *peer_settings(values["methods"])])
    if out:
        out.write_bytes(as_csv(fits))
    for path in tables:
        format = _FORMATS[path.suffix.lower()]
        path.write_text(str(comparison_table(fits, format)), "utf-8-sig" if format == "csv" else "utf-8")
