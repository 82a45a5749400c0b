"""Every figure that appears in two places is the same in both."""

import io
import re
from html import unescape

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from numpy.testing import assert_allclose

from fda_core import Study, load_sample
from fda_core.commands import cli
from fda_core.study import tables
from tests.study.test_report import table_under, text_of


def mixed():
    """Columns in unlike units, a category, gaps, and classes that are numbers."""
    data, rng = load_sample("wine"), np.random.default_rng(0)
    table = pd.DataFrame(data.X[:, [0, 2, 4, 12]], columns=list("abcd")).mask(rng.random((178, 4)) < 0.05)
    return table.assign(
        cork=rng.choice(["yes", "no"], 178), label=np.array([10, 2, 1])[pd.factorize(data.y)[0]]
    )


def uneven():
    rng = np.random.default_rng(1)
    is_rare = rng.random(200) < 0.12
    table = pd.DataFrame(rng.normal(size=(200, 4)) + 0.6 * is_rare[:, None]).add_prefix("x")
    return table.assign(label=np.where(is_rare, "rare", "usual"))


def replicates():
    """Near copies of wide rows, with no id."""
    rng, codes = np.random.default_rng(2), np.arange(120) // 3 % 2
    X = (
        np.repeat(rng.normal(size=(40, 60)), 3, axis=0)
        + 0.02 * rng.normal(size=(120, 60))
        + 0.4 * codes[:, None]
    )
    return (
        pd.DataFrame(X)
        .add_prefix("x")
        .assign(label=np.array(["a", "b"])[codes])
        .sample(frac=1, random_state=0)
    )


def after(words, text):
    return re.search(rf"{words}(\d+\.\d+%?)", text)[1]


@pytest.mark.parametrize(("make", "method"), [(mixed, "exact"), (uneven, "kernel"), (replicates, "exact")])
def test_page_summary_report_script_commands_and_file_agree(app, make, method, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    make().to_csv("table.csv", index=False)
    page = app(folds=2).upload("table.csv", (tmp_path / "table.csv").read_text())
    if method != "exact":
        page.set("selectbox", "method", method)
    shown, on_page = page.metrics, page.remembered("study")
    validated = page.go("validate").metrics

    def run(line):
        return CliRunner().invoke(cli, line.split(), catch_exceptions=False)

    printed = run(
        f"fit table.csv --cv 2 --out s.fisher --report r.html --ids --feature-table f.csv --method {method}"
    ).stdout
    exec(on_page.script(), script := {})
    study, reopened = script["study"], Study.load("s.fisher")
    checked, html = study.cross_validate(2), (tmp_path / "r.html").read_text("utf-8")
    summary, report = study.summary(), unescape(text_of(html))

    # The headline, in words.
    assert summary == on_page.summary() == reopened.summary() and summary in printed
    assert study.held_out.headline in summary and study.held_out.headline in report
    assert all(note in report for note in study.warnings)
    assert shown["Held-out accuracy"] == after("Held-out accuracy: ", summary)
    assert shown["Training"] == after("Training accuracy: ", summary) == after("against ", report)
    assert shown["Baseline"] == after("Baseline: ", summary) == after("a baseline of ", report)
    assert f"delta: {shown['δ (auto)']}\n" in summary
    if make is uneven:
        assert shown["Balanced accuracy"] == after("balanced accuracy ", summary)
        assert shown["AUC"] == after("AUC ", summary)
    assert checked.headline in printed and checked.headline in report
    assert validated["Accuracy"] == f"{checked.accuracy:.1%}"
    assert_allclose(reopened.checks["cross_validation"].probabilities, checked.probabilities, atol=1e-9)

    # The tables.
    assert unescape(text_of(reopened.report(ids=True))) == report
    for title, table in study.statistics.tables().items():
        if len(table) < 50:
            assert_allclose(table_under(title, html), table.to_numpy(float), rtol=1e-5, atol=1e-9)
    assert_allclose(table_under("Held-out confusion", html), study.held_out.confusion)
    assert_allclose(pd.read_csv("f.csv")["F"], tables.features(on_page)["F"])

    # The probabilities of held-out rows, and of new ones.
    exported = tables.predictions(on_page).query("set == 'held out'")
    assert_allclose(exported.filter(like="P("), study.held_out.probabilities, atol=1e-9)
    split = [(study.split.train, study.split.test)]
    assert_allclose(study.cross_validate(split).probabilities, study.held_out.probabilities, atol=1e-8)
    listed = table_under("Held-out samples to look at", html)
    by_name = exported.set_index(exported["sample"].astype(int))["posterior"]
    assert_allclose(listed["posterior"], by_name[listed["sample"]], atol=5e-4)
    result, expected = run("predict s.fisher table.csv"), study.classify("table.csv")
    numbers = expected.table.select_dtypes("float")
    assert_allclose(pd.read_csv(io.StringIO(result.stdout))[numbers.columns], numbers, atol=1e-8)
    assert expected.evaluation.headline in result.stderr and expected.summary in result.stderr
