"""`fisher-lab compare`."""

from pathlib import Path
from typing import Any

import click

from ..comparison import compare as compare_methods
from ..comparison import comparison_table, suggested
from ..comparison.comparison import USUAL_METHODS
from ..comparison.peers import PEERS, peer_settings
from ..data.writing import as_csv, write
from ..errors import Refusal
from ..estimators.methods import METHODS, Size
from .flags import PARSING, PREPROCESSING, ROLES, SETTINGS, read
from .outputs import FORCE, Output, check_outputs
from .running import echo, progress, tell

_FORMATS = {".csv": "csv", ".md": "markdown", ".tex": "latex"}
_TABLE = Output(
    "a table of methods", r"data,method,accuracy_mean,|\| Method +\||\\begin\{tabular\}.*Accuracy \("
)


@PARSING
@PREPROCESSING
@SETTINGS
@ROLES
@click.command()
@FORCE
@click.argument("data", nargs=-1, required=True)
@click.option(
    "--method",
    "methods",
    type=click.Choice([*METHODS, *PEERS]),
    multiple=True,
    metavar="KEY",
    help=f"A method or peer; repeat it. One of {', '.join([*METHODS, *PEERS])}. "
    "If left out, those that suit the data.",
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
    "--table", "tables", type=_TABLE, multiple=True, help="Write mean ± SD as .csv, .md or .tex; repeat it."
)
@click.option(
    "--out",
    type=Output("a table of fits", "method,dimension,seed,", ".csv"),
    help="Write every fit to this CSV file.",
)
def compare(data: tuple[str, ...], tables: tuple[Path, ...], out: Path | None, **values: Any) -> None:
    """Compare methods' accuracy and time, with each other and with other classifiers.

    DATA is one or more files, or names of samples such as iris.
    """
    check_outputs(*data, values["labels"])
    if any(path.suffix.lower() not in _FORMATS for path in tables):
        raise Refusal(f"The name given to --table must end in one of {', '.join(_FORMATS)}.")
    sets, budget = [read(name, values) for name in data], values["budget"]
    suited = [key for each in sets for key in suggested(Size.of(each.X, each.y))]
    methods = values["methods"] or (USUAL_METHODS if values["dimensions"] else suited)
    with progress("Timing the fits"):
        fits = compare_methods(
            sets,
            methods=methods,
            dimensions=values["dimensions"] or None,
            n_seeds=values["seeds"],
            n_splits=values["splits"],
            test_size=None if values["published"] else values["test_size"],
            preprocessing=PREPROCESSING.given(values),
            time_budget=60 * len(sets) * values["splits"] if budget is None else budget,
            random_state=values["seed"],
            **SETTINGS.given(values),
        )
    echo(comparison_table(fits, "markdown"), fits.attrs["verdict"])
    tell([*fits.attrs["notes"], *peer_settings(methods)])
    if out:
        write(out, as_csv(fits))
    for path in tables:
        format = _FORMATS[path.suffix.lower()]
        write(path, str(comparison_table(fits, format)).encode("utf-8-sig" if format == "csv" else "utf-8"))
