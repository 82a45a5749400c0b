"""Every view of data with nothing in it. None may claim a finding."""

import numpy as np
import pandas as pd
import pytest

from fda_core import load_sample
from fda_core.estimators.methods import METHODS
from tests.cases import every_path

pytestmark = pytest.mark.usefixtures("timed_once")
CHANCE = "no better than guessing"


def assert_explore_and_report_find_nothing(page):
    study = page.remembered("study")
    assert CHANCE in page.text
    splits = [study.replace(seed=seed).held_out for seed in range(5)]  # One has only a dozen rows.
    assert np.mean([held_out.probabilities.max(axis=1).mean() for held_out in splits]) < 0.65
    assert "p-values do not hold" in page.tab("Statistics").text
    report = study.report()
    assert CHANCE in report and "p-values are withheld" in report and "differ in 0 of" in report


@every_path
def test_no_method_finds_anything(app, key):
    method = METHODS[key]
    size = {"dimension": 20} if method.dimension else {}
    assert_explore_and_report_find_nothing(app(data="Pure noise", method=method.title, **size))


def repeated(with_subjects):
    data = load_sample("noise", n_features=100)
    table = pd.DataFrame(data.X).add_prefix("x").assign(label=data.y)
    if with_subjects:
        table["subject"] = [f"s{i}" for i in range(len(table))]
    again = table.assign(x0=table["x0"] + 0.01 * with_subjects)
    return pd.concat([table, again]).to_csv(index=False)


@pytest.mark.parametrize("case", ["selected", "groups", "copies"])
def test_nor_does_any_page(app, case):
    def visit(name):
        quick = {"permutations": 99, "folds": 2, "seeds": 1, "methods": "QR + FDA"}
        if case == "selected":
            return app(name, data="Pure noise", columns=200, regularization="0", top_k=10, **quick)
        page = app(**quick).upload("noise.csv", repeated(case == "groups"))
        if name != "explore":  # Choosing δ on groups for every shuffle would take a minute.
            page.set("button_group", "regularization", "Manual")
        return page.go(name)

    page = visit("explore")
    assert_explore_and_report_find_nothing(page)
    if case == "selected":  # With groups it takes long enough to wait for a click.
        assert "No panel is clearly better" in page.tab("Features").text
    page = visit("validate")
    assert CHANCE in page.text
    assert "what guessing gives" in page.tab("ROC curves").text
    assert "could well be chance" in page.tab("Permutation test").text
    assert "Nothing here is distinguishable from the baseline" in visit("compare").text
