import pandas as pd
import pytest
from click.testing import CliRunner

from fda_core import compare, load_sample, read_dataset
from fda_core.commands import cli

pytestmark = pytest.mark.usefixtures("timed_once")


def test_the_command_gives_the_numbers_of_python_and_writes_each_table(tmp_path, monkeypatch, iris):
    monkeypatch.chdir(tmp_path)
    pd.DataFrame(iris[0]).add_prefix("x").assign(species=iris[1]).to_csv("flowers.csv", index=False)
    flags = (
        "--method qr --splits 2 --classifier neighbors --table a.tex --table a.md --table a.csv --out b.csv"
    )
    result = CliRunner().invoke(cli, f"compare flowers.csv penguins {flags}")

    sets = [read_dataset("flowers.csv"), load_sample("penguins")]
    expected = compare(sets, methods=["qr"], n_splits=2, classifier="neighbors")
    assert pd.read_csv("b.csv")["accuracy"].tolist() == pytest.approx(expected["accuracy"].tolist())
    assert (tmp_path / "a.md").read_text("utf-8") in result.stdout
    assert "penguins: " in result.stdout
    assert r"QR + FDA & " in (tmp_path / "a.tex").read_text("utf-8")
    assert pd.read_csv("a.csv")["fits"].tolist() == [2] * 6
    assert CliRunner().invoke(cli, f"compare iris {flags}").exit_code == 0  # Each replaces its own kind.


@pytest.mark.parametrize("flag", ["--out", "--table"])
def test_another_file_is_replaced_only_by_force(tmp_path, flag):
    (path := tmp_path / "train.csv").write_text("x,y\n1,a\n")
    words = ["compare", "iris", "--method", "exact", flag, str(path)]
    assert "--force" in CliRunner().invoke(cli, words).stderr and path.read_text() == "x,y\n1,a\n"
    assert CliRunner().invoke(cli, [*words, "--force"]).exit_code == 0 and "accuracy" in path.read_text()


def test_a_leak_is_named(tmp_path, iris):
    table = (
        pd.DataFrame(iris[0]).add_prefix("x").assign(species=iris[1], code=sorted([0.5, 150.5, 250.5] * 50))
    )
    table.to_csv(tmp_path / "a.csv", index=False)
    result = CliRunner().invoke(cli, ["compare", str(tmp_path / "a.csv"), "--method", "exact"])
    assert "'code' alone, which may be a leak" in result.stderr


@pytest.mark.parametrize(
    ("flags", "message"),
    [("--table a.pdf", "must end in"), ("--published-split", "has no split"), ("--method magic", "'svm'")],
)
def test_bad_flags_end_in_one_line(flags, message):
    result = CliRunner().invoke(cli, f"compare iris {flags}")
    assert result.exit_code != 0
    assert [message in line for line in result.stderr.splitlines()] == [True]
