import io
import sys
from pathlib import Path

import click
import pandas as pd
import pytest

from fda_core import Study, read_dataset
from fda_core.commands import cli

FIT, PREDICT = "fit wine.csv --label cultivar", "predict wine.fisher wine.csv"
OUTPUTS = {
    "study": f"{FIT} --out",
    "report": f"{FIT} --report",
    "features": f"{FIT} --feature-table",
    "predictions": f"{PREDICT} --out",
    "reasons": f"{PREDICT} --explain",
}


def test_an_output_replaces_only_its_own_kind_and_says_so_before_any_work(run, wine_file, monkeypatch):
    run(f"{FIT} --out wine.fisher")
    for kind, line in OUTPUTS.items():
        Path(kind).touch()  # An empty file holds nothing to lose.
        run(f"{line} {kind}")
    wine_file.to_csv("train.csv")
    Path("page.html").write_text("<!doctype html><p>Mine")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    with monkeypatch.context() as patch:
        patch.setattr(Study, "__init__", None), patch.setattr(Study, "load", None)
        for kind, line in OUTPUTS.items():
            for other in {*OUTPUTS, "train.csv", "page.html"} - {kind}:
                assert "add --force" in run(f"{line} {other}", fails=True).stderr
            with pytest.raises(TypeError):  # It got as far as the work.
                run(f"{line} {kind}")
            assert "in use" in run(f"{line} wine.csv --force", fails=True).stderr
    assert before == {path: path.read_bytes() for path in Path().iterdir()}
    run(f"{PREDICT} --out train.csv --force")
    assert "predicted" in pd.read_csv("train.csv")


@pytest.mark.parametrize("flag", ["--model-only", "--needed-rows"])
def test_a_model_never_replaces_a_study_with_data(run, flag):
    run(f"fit iris --out m.fisher {flag}"), run(f"fit iris --out m.fisher {flag}")
    run("fit iris --out m.fisher")
    assert "--force" in run(f"fit iris --out m.fisher {flag}", fails=True).stderr
    assert Study.load("m.fisher").has_data
    run(f"fit iris --out m.fisher {flag} --force")
    assert not Study.load("m.fisher").has_data


def test_a_model_that_needs_rows_takes_its_own_flag(run):
    refusal = run("fit iris --method kernel --model-only --out m.fisher", fails=True).stderr
    assert "--needed-rows" in refusal and "exact" in refusal and not Path("m.fisher").exists()
    run("fit iris --method kernel --needed-rows --out m.fisher")
    assert not Study.load("m.fisher").has_data


def test_a_misleading_name_or_flag_gets_a_note_and_still_works(run):
    assert "will be a .fisher file" in run("fit iris --out iris.xlsx").stderr
    assert Study.load("iris.xlsx").title == "Iris"
    assert "saves nothing" in run("fit iris --model-only").stderr


def test_no_control_character_reaches_the_terminal(run, wine_file):
    nasty = "\x1b]0;title\x07\x1b[2J\x08\x9b\u202e"
    table = wine_file.assign(cultivar=wine_file["cultivar"] + nasty).rename(columns=lambda name: name + nasty)
    table.iloc[:, 6:].assign(**{f"empty{nasty}": ""}).to_csv(name := f"w{nasty}.csv", index=False)
    results = [
        run("fit --top-k 2 --out m.fisher", name),
        run("predict m.fisher", name),
        run("predict m.fisher wine.csv", fails=True),
        run("fit --label absent", name, fails=True),
    ]
    for result in results:
        assert result.output.replace("\n", "").isprintable() and "\\x1b" in result.output


def test_a_class_that_looks_like_a_formula_is_safe_and_comes_back(run, wine_file):
    names = ["-ve", "+ve", "=1+1"]
    wine_file.assign(cultivar=wine_file["cultivar"].factorize()[0]).replace(
        {"cultivar": dict(enumerate(names))}
    ).to_csv("wine.csv", index=False)
    run(f"{FIT} --out wine.fisher"), run(f"{PREDICT} --out out.csv")
    assert set(pd.read_csv("out.csv")["predicted"]) == {f"'{name}" for name in names}
    assert set(read_dataset("out.csv", label="predicted").y) == set(names)


def test_a_windows_console_gets_help_plain_line_ends_and_its_pattern(run, wine_file, monkeypatch):
    wine_file.assign(cultivar=wine_file["cultivar"] + " δ").to_csv("wine.csv", index=False)
    run(f"{FIT} --out wine.fisher")
    console = io.TextIOWrapper(printed := io.BytesIO(), "cp1252", newline="\r\n")
    monkeypatch.setattr(sys, "stdout", console)
    for line in "fit --help", "compare --help", PREDICT, f"{PREDICT} --out out.csv":
        cli.main(line.split(), standalone_mode=False)
    text = printed.getvalue()
    assert b"--gamma" in text and b"\r\r" not in text and "Barolo δ,".encode() in text and b"\\u03b4" in text
    monkeypatch.setattr(click.Group, "main", lambda self, **options: options)
    assert cli.main() == {"windows_expand_args": False}
