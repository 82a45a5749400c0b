import pandas as pd
import pytest
from click.testing import CliRunner

from fda_core import load_sample
from fda_core.commands import cli


@pytest.fixture
def run(tmp_path, monkeypatch):
    """Runs a command line in an empty folder. Unless it `fails`, it must succeed."""
    monkeypatch.chdir(tmp_path)

    def run(line, *more, fails=False):
        result = CliRunner().invoke(cli, [*line.split(), *map(str, more)], catch_exceptions=False)
        assert bool(result.exit_code) == fails, result.output
        return result

    return run


@pytest.fixture
def wine_file(tmp_path):
    """wine.csv, as a table."""
    wine = load_sample("wine")
    table = pd.DataFrame(wine.X, columns=wine.feature_names).assign(cultivar=wine.y)
    table.to_csv(tmp_path / "wine.csv", index=False)
    return table
