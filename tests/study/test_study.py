import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose, assert_array_equal

from fda_core import FDA, Refusal, Study, holdout, load_sample, read_dataset
from fda_core.commands import cli


@pytest.fixture
def table():
    wine = load_sample("wine")
    return pd.DataFrame(wine.X, columns=wine.feature_names).assign(cultivar=wine.y)


def run(*arguments):
    return CliRunner().invoke(cli, list(map(str, arguments)), catch_exceptions=False)


def test_a_study_is_a_plain_fit_on_the_training_rows_and_a_new_delta_reuses_it(monkeypatch):
    data = load_sample("wine")
    train, test = holdout(data.y, 0.3, random_state=4)
    study, expected = Study(data, seed=4, delta=0.5), FDA(2.0).fit(data.X[train], data.y[train])
    assert "accuracy" not in repr(study) and study.held_out.accuracy > 0.9 and "accuracy" in repr(study)
    monkeypatch.delattr(FDA, "_problem")
    assert_allclose(
        study.replace(delta=2.0).held_out.probabilities, expected.predict_proba(data.X[test]), atol=1e-9
    )


def test_new_samples_are_matched_by_name_and_classified_by_the_model_of_all_rows(table):
    study = Study(read_dataset(table, label="cultivar"))
    X, y = table.iloc[:, :-1].to_numpy(), table["cultivar"].to_numpy(str)
    predicted, expected = study.predict(table.iloc[:, ::-1]), FDA().fit(X, y)
    assert_allclose(predicted.iloc[:, -3:], expected.predict_proba(X), atol=1e-9)
    assert predicted.attrs["accuracy"] == expected.score(X, y)
    assert predicted.attrs["confusion"]["Barolo"]["Barolo"] == np.sum(
        (y == "Barolo") & (expected.predict(X) == y)
    )
    assert "by order" in " ".join(study.predict(X).attrs["notes"])
    with pytest.raises(Refusal, match="alcohol"):
        study.predict(table.drop(columns="alcohol"))


def test_new_samples_may_be_a_dataset_a_series_or_a_dict(table):
    study = Study(read_dataset(table, label="cultivar"), preprocessing={"top_k": 5})
    expected, turned = study.predict(table), table.iloc[:, ::-1]
    for new in read_dataset(turned, label="cultivar"), turned.to_dict("list"):
        assert_allclose(study.predict(new)["posterior"], expected["posterior"])
        assert study.predict(new).attrs["accuracy"] == expected.attrs["accuracy"]
    for one in turned.iloc[70], turned.iloc[70].to_dict():
        assert_allclose(study.predict(one)["posterior"], expected["posterior"][70:71])
    with pytest.raises(Refusal, match="lacks features"):
        study.predict(load_sample("iris"))
    assert "in place of 'data'" in study.script()


def test_the_report_takes_in_the_checks_and_needs_no_streamlit():
    program = """
import sys
from fda_core import Study, load_sample
study = Study(load_sample("iris"))
assert study.plot().data and "permutation test with" not in study.report()
study.cross_validate(), study.permutation_test(19)
assert "permutation test with 19" in study.report() and "Cross-validation of all" in study.report()
assert "streamlit" not in sys.modules
"""
    assert subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr == ""


def test_unlike_units_get_a_measured_remedy():
    y = np.arange(120) % 2
    X = np.random.default_rng(0).normal(size=(120, 400)) + 0.25 * y[:, None]
    X[:, :100] = 1000 * np.random.default_rng(1).normal(size=(120, 100))
    study = Study(read_dataset(pd.DataFrame(X).add_prefix("x").assign(label=y)))
    (caution,) = [caution for caution in study.warnings if caution.kind == "scaling"]
    assert study.replace(**caution.remedy).held_out.accuracy > study.held_out.accuracy + 0.2


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solve_that_does_not_converge_is_a_grave_warning():
    study = Study(load_sample("sparse", n_samples=2400, n_features=2000), delta=1e-3, max_iter=2)
    assert [caution.is_grave for caution in study.warnings if "converge" in caution] == [True]


def test_the_commands_give_pythons_numbers(table, tmp_path):
    table.to_csv(file := tmp_path / "wine.csv", index=False)
    saved, out, report = tmp_path / "wine.fisher", tmp_path / "out.csv", tmp_path / "report.html"
    flags = "--method nystroem --dimension 40 --delta 0.01 --scaling standard --classifier quadratic --seed 3"
    printed = run(
        "fit", file, "--label", "cultivar", *flags.split(), "--out", saved, "--report", report
    ).stdout
    settings = {"dimension": 40, "delta": 0.01, "classifier": "quadratic", "seed": 3}
    study = Study(
        read_dataset(file, label="cultivar"), "nystroem", preprocessing={"scaling": "standard"}, **settings
    )
    assert study.summary() in printed and f"{study.held_out.accuracy:.1%}" in report.read_text("utf-8")
    assert_allclose(Study.load(saved).scores, study.scores, atol=1e-8)
    assert "Accuracy: " in run("predict", saved, file, "--out", out).stdout
    assert_array_equal(pd.read_csv(out)["predicted"], study.predict(file)["predicted"])


def test_a_leak_can_be_left_out_and_a_text_column_put_in(table, tmp_path):
    table = table.assign(price=table["cultivar"].factorize()[0] * 1.5, cork=["yes", "no"] * 89)
    table.to_csv(file := tmp_path / "wine.csv", index=False)
    assert "--exclude-feature" in run("fit", file, "--label", "cultivar").stderr
    flags = "--label cultivar --exclude-feature price --add-feature cork --out"
    assert "may be a leak" not in run("fit", file, *flags.split(), tmp_path / "wine.fisher").output
    assert Study.load(tmp_path / "wine.fisher").data.feature_names[-3:] == [
        table.columns[12],
        "cork=no",
        "cork=yes",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit absent.csv", "absent.csv"),
        ("fit iris --delta much", "neither a number"),
        ("fit iris --gamma 2", "takes no setting 'gamma'"),
        ("fit iris --dimension 5", "no dimension"),
        ("fit iris --out nowhere/iris.fisher", "no folder"),
        ("predict absent.fisher iris.csv", "no file"),
        ("fit . --method kernel", "no Parquet or CSV"),
        ("fit irs", "The samples are iris"),
        ("fit . --exclude-feature x", "--exclude-feature cannot be used on Dask"),
        ("fitt", "No such command"),
    ],
)
def test_bad_input_ends_in_one_line(arguments, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = run(*arguments.split())
    assert result.exit_code and cause in result.stderr and result.stderr.count("\n") == 1


def test_a_misleading_name_or_flag_gets_a_note_and_still_works(tmp_path):
    assert "will be a .fisher file" in run("fit", "iris", "--out", saved := tmp_path / "iris.xlsx").stderr
    assert Study.load(saved).title == "Iris"
    assert "saves nothing" in run("fit", "iris", "--model-only").stderr
    assert "predict" in run("-h").stdout


def test_a_script_exported_by_the_first_release_gives_its_scores():
    program = """
import numpy as np
from fda_core import Preprocessor, SketchedFDA, holdout, load_sample
data = load_sample('srbct')
kept = ~np.isin(data.y, ['neuroblastoma'])
X, y = data.X[kept], data.y[kept]
train, test = holdout(y, 0.3, random_state=2)
X = Preprocessor(scaling='pareto', top_k=500).fit(X[train], y[train]).transform(X)
model = SketchedFDA(delta=0.5, sketch_size=100, random_state=2).fit(X[train], y[train])
scores = model.transform(X)
"""
    exec(program, variables := {})
    assert_allclose(variables["scores"][0], [1.863464831, -3.443502371], rtol=1e-7)
