import io
import re

import numpy as np
import pandas as pd
import pytest

from fda_core.data.writing import as_csv, escaped
from fda_core.study import tables


def assert_script_reproduces(page, capsys):
    result, variables = page.remembered("study"), {}
    exec(result.script(), variables)
    printed = capsys.readouterr().out
    assert f"Held-out accuracy: {page.metrics['Held-out accuracy']}" in printed
    assert f"Training accuracy: {page.metrics['Training']}" in printed
    np.testing.assert_allclose(variables["scores"], result.scores, atol=1e-6 * np.abs(result.scores).max())


@pytest.mark.parametrize(
    "view",
    [
        {
            "data": "Palmer penguins",
            "impute": "mean",
            "log": "true",
            "leave_out": "Gentoo",
            "held_out": 20,
            "seed": 4,
        },
        {
            "data": "Childhood tumours (SRBCT)",
            "shuffle": "true",
            "top_k": 200,
            "method": "Sketch: Gaussian",
            "dimension": 100,
            "n_iter": 2,
        },
        {
            "data": "Rings",
            "rows": 200,
            "seed": 3,
            "method": "Nyström features",
            "kernel": "Polynomial",
            "degree": 2,
            "dimension": 20,
        },
        {"data": "Handwritten digits", "regularization": "Manual", "delta": 50},
    ],
)
def test_the_script_reproduces_the_screen(app, capsys, view):
    assert_script_reproduces(app(**view), capsys)


def test_the_script_reads_the_users_file_whatever_its_name(app, flowers, capsys, tmp_path, monkeypatch):
    name = 'it\'s "mine"); print(.csv'
    (tmp_path / name).write_text(flowers)
    monkeypatch.chdir(tmp_path)
    assert_script_reproduces(app().upload(name, flowers).set("multiselect", "leave_out", ["=1+1"]), capsys)


def test_no_exported_cell_is_a_formula(app, flowers):
    result = app().upload("flowers.csv", flowers).remembered("study")
    for make in (tables.scores, tables.loadings, tables.predictions):
        cells = pd.read_csv(io.BytesIO(as_csv(make(result))), header=None, dtype=str).to_numpy().ravel()
        assert not [cell for cell in cells if re.match(r"[=+@]|-\D", str(cell))]
        assert {"'=1+1", "'@a"} & set(cells)
    assert [escaped(text) for text in ("-1", "-1+A1", " =x", "a=b")] == ["-1", "'-1+A1", "' =x", "a=b"]
