import io
import re
from dataclasses import replace
from html import unescape
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest

from fda_core import Study, load_sample, read_dataset
from fda_core.data.wording import named
from fda_core.diagnostics import Diagnostic
from fda_core.study.report import figure_page
from tests.study.damage import saved


def text_of(html):
    return "".join(part.partition("<script")[0] for part in html.split("</script>"))


def table_under(title, html):
    """The cells as numbers where they are, with the first column as the index."""
    rows = re.findall(
        r"<tr.*?</tr>", unescape(text_of(html)).split(f"<h3>{title}</h3>")[1].split("</table>")[0], re.S
    )
    head, *body = [re.findall(r"<t[hd]>(.*?)</t[hd]>", row) for row in rows]
    table = pd.DataFrame([row for row in body if any(row[1:])], columns=head)
    return pd.read_csv(io.StringIO(table.to_csv(index=False)), index_col=0)


@pytest.fixture(scope="module")
def patients():
    rng, n = np.random.default_rng(0), 90
    table = pd.DataFrame(rng.normal(size=(n, 3)) + np.arange(n)[:, None] % 3, columns=["<i>a", "b", "c"])
    table = table.assign(
        id=[f"MRN{7919 * i % 1000}x" for i in range(n)], kind=np.tile(["<b>", "y", "z"], n // 3)
    )
    data = read_dataset(table, label="kind", id="id")
    note = Diagnostic(f"Something is odd about {named('sample', data.sample_names[:2])} in 'b'.")
    return replace(data, name="<img src=x>", notes=[note])


@pytest.mark.parametrize(
    ("method", "view"), [("exact", {"axes": (0,), "pca": True}), ("kernel", {"marked": [1]})]
)
def test_names_stay_text_nothing_is_fetched_and_no_sample_is_named_unless_asked(patients, method, view):
    study = Study(patients, method)
    report = study.report(**view)
    assert "about samples '…' and '…' in 'b'" in unescape(text_of(report))
    assert not re.search("<img|<b>|<i>|<link", text_of(report + study._repr_html_()))
    assert not re.search("<script[^>]* src=", report)
    chart = study.plot(**view)
    for page in report, figure_page(chart), study._repr_html_():
        assert not re.search(r"MRN\d+x", page)
    for page in study.report(ids=True, **view), figure_page(chart, ids=True):
        assert set(re.findall(r"MRN\d+x", page)) == set(patients.sample_names)


def test_the_classical_tables_are_of_all_rows_in_the_files_units():
    data = load_sample("iris")
    html = Study(data, delta=0).report()
    means = pd.DataFrame(data.X, columns=data.feature_names).groupby(data.y).mean()
    np.testing.assert_allclose(table_under("Group means", html), means.T, rtol=1e-5)
    functions = table_under("Classification functions", html)
    # SPSS prints these for setosa, and gets 147 of the 150 right.
    np.testing.assert_allclose(functions.iloc[:, 0], [23.544, 23.588, -16.431, -17.398, -86.308], atol=1e-3)
    totals = data.X @ functions.to_numpy()[:-1] + functions.to_numpy()[-1]
    assert np.sum(functions.columns[totals.argmax(axis=1)] == data.y) == 147
    assert "146.66" in html.split("<h3>Box")[1].split("</table>")[0]


def test_the_report_has_the_checks_the_search_the_priors_the_threshold_and_the_mistakes():
    study = Study(load_sample("cigars", n_samples=450), priors="equal").best()
    assert study.arguments == Study(study.data, priors="equal").arguments  # A line does as well as any.
    study = study.with_sensitivity(0.9, "A")
    study.cross_validate(2), study.permutation_test(19, 2)
    html = study.report()
    assert "permutation test with 19" in html and "Cross-validation of all" in html
    assert table_under("What was tried", html).index.tolist() == study.search.titles
    assert f"from a probability of {study.model.threshold['A']:.3g}" in html
    assert table_under("Each class", html)["prior"].tolist() == [0.5, 0.5]
    listed = table_under("Held-out samples to look at", html)
    assert (listed["class"] != listed["predicted"]).sum() == min(15, np.sum(~study.held_out.is_correct))


@pytest.mark.parametrize("name", ["iris", "breast-cancer"])
def test_a_notebook_gets_the_summary_and_a_small_picture(name):
    study = Study(load_sample(name))
    page = ElementTree.fromstring(html := study._repr_html_())
    assert page.find("pre").text == study.summary() and len(html) < 60_000
    assert len(page.findall("svg/g/circle")) == len(study.data.y)
    assert "a model of" in Study.load(io.BytesIO(saved(study, data=False)))._repr_html_()
