"""`fisher-lab fit`, `predict` and `compare`."""

import click

from .compare import compare
from .fit import fit
from .predict import predict
from .running import Commands

_HELP = ["-h", "--help"]


@click.group(cls=Commands, commands=[fit, predict, compare], context_settings={"help_option_names": _HELP})
@click.version_option(package_name="fisher-lab")
def cli() -> None:
    """Fisher discriminant analysis, exact and randomized.

    With no command, start the dashboard. It takes any flag of `streamlit run`, such as --server.port 8600.
    """
