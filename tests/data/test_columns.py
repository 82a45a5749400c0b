"""Columns as people write them, in the training file and in a new one."""

import io

import numpy as np
import pandas as pd
import pyreadstat
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

from fda_core.data import DataError, read_dataset, read_unknowns
from fda_core.data.writing import as_csv
from fda_core.diagnostics import Diagnostic

nan = np.nan


def table_with(**columns):
    n = len(next(iter(columns.values())))
    x = np.random.default_rng(0).normal(size=n).round(3)
    return pd.DataFrame({"x": x, **columns, "class": np.resize(["a", "b"], n)})


@pytest.fixture(params=["file", "frame"])
def given_as(request):
    """What pandas makes of a file must read as the file does."""

    def source(table):
        file = io.StringIO(table.to_csv(index=False))
        return file if request.param == "file" else pd.read_csv(file, keep_default_na=False, na_values=[""])

    return source


def kinds(result):
    return {note.kind: note.names for note in result.notes}


def test_a_table_of_categories_alone(given_as):
    table = pd.DataFrame({"cap": list("xbxbxx"), "odour": list("nnffnf"), "class": list("eeppep")})
    data = read_dataset(given_as(table))
    assert data.feature_names == ["cap=b", "cap=x", "odour=f", "odour=n"]
    assert_array_equal(data.X, pd.get_dummies(table[["cap", "odour"]]))
    assert (data.columns, data.spans(data.categories)) == (["cap", "odour"], ((0, 2), (2, 4)))
    assert all(isinstance(note, Diagnostic) for note in data.notes) and "gaps" not in kinds(data)
    assert_array_equal(read_unknowns(given_as(table[["odour", "cap"]][:1]), data).X, data.X[:1])
    footnoted = io.StringIO(f"```\n{table.to_csv(index=False)}Source: field notes\n```\n")
    assert_array_equal(read_dataset(footnoted).X, data.X)


@pytest.mark.parametrize(
    "column",
    [
        {"name": [f"w{i}" for i in range(24)]},
        {"town": [f"t{min(i, 19)}" for i in range(24)]},
        {"seen": ["2024-05-01", "2024-05-02"] * 12},
        {"seen": [None, "3/14/24", "3/15/24"] * 8},
        {"seen": ["14 Mar 2024", "2 April 2024", "9 May 2024"] * 8},
        {"Date": ["2024-05", "2024-06", "2024-07"] * 8},
        {"remark": [f"the tree number {i} leans to the east" for i in range(24)]},
        {"is_test": [0, 0, 1] * 8},
        {"CV fold": [1, 3, 2] * 8},
        {"part": ["train", "train", "test"] * 8},
        {"n": np.arange(24) // 2 + 1},
        {"ClassCode": ["A1", "B2"] * 12},
        {"unit": ["mg"] * 24},
    ],
    ids=lambda column: next(iter(column)),
)
def test_what_is_no_feature_unless_it_is_added(column, given_as):
    assert read_dataset(given_as(table_with(**column)), "class").columns == ["x"]
    assert read_dataset(given_as(table_with(**column)), "class", add_features=column).columns == [
        "x",
        *column,
    ]


def test_a_counter_that_starts_again_is_found_in_any_order():
    y = np.repeat(["a", "b"], [30, 50])
    table = table_with(n=np.r_[1:31, 1:51], age=np.random.default_rng(1).integers(1, 60, 80))
    table["class"] = y
    for rows in table, table.sample(frac=0.7, random_state=0):
        assert read_dataset(rows).columns == ["x", "age"]


def test_a_test_result_is_a_feature_and_a_split_is_no_label():
    assert "test" in read_dataset(table_with(test=[0, 1, 1] * 4)).columns
    table = table_with(set=["train", "train", "test"] * 4).rename(columns={"class": "kind"})
    assert read_dataset(table).label_column == "kind"


def test_number_codes_can_be_declared_categories(read):
    data = read(
        "soil,x,class\n10,1.5,a\n2,2.5,a\n2.0,3.5,b\n,4.5,b\n", categories=["soil"], add_features=None
    )
    assert data.feature_names == ["soil=2", "soil=10", "x"]
    assert_array_equal(data.X[:, :2], [[0, 1], [1, 0], [1, 0], [nan, nan]])
    assert read_unknowns(pd.DataFrame({"x": [1], "soil": [10.0]}), data).X.tolist() == [[0, 1, 1]]


def test_a_level_that_training_never_saw_is_a_gap(given_as):
    data = read_dataset(table_with(soil=["clay", "Dry sand"] * 4))
    new = read_unknowns(given_as(table_with(soil=["peat", "dry  SAND", None])), data)
    assert_array_equal(new.X[:, 1:], [[nan, nan], [1, 0], [nan, nan]])
    assert {name: rows.tolist() for name, rows in new.unseen.items()} == {"soil": [True, False, False]}
    assert kinds(new)["unseen"] == ["soil"]
    assert read_unknowns(given_as(table_with(soil=["peat"])), data).unseen["soil"].tolist() == [True]


def test_a_column_with_no_known_level_is_refused_with_both_spellings():
    data = read_dataset(table_with(sex=["f", "m"] * 4))
    with pytest.raises(DataError, match=r"'sex'.*'female' and 'male'.*'f' and 'm'"):
        read_unknowns(table_with(sex=["female", "male"]), data)


def test_spellings_that_are_both_common_stay_apart():
    cells = ["MM"] * 20 + ["Mm"] * 30 + ["mm"] * 10 + ["Oo"] * 19 + ["oo"]
    table = table_with(genotype=cells)
    as_feature, as_label = read_dataset(table), read_dataset(table, "genotype")
    assert as_feature.categories["genotype"] == sorted(set(as_label.y)) == ["MM", "Mm", "Oo", "mm"]
    assert as_feature.X[:, 1:].sum(axis=0).tolist() == [20, 30, 20, 10]
    new = read_unknowns(table_with(genotype=["mm", "OO", "mM"]), as_feature)
    assert_array_equal(new.X[:, 1:], [[0, 0, 0, 1], [0, 0, 1, 0], [nan] * 4])


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["0", "1", "2", "3", "4+", "4+"], [0, 1, 2, 3, 4, 4]),
        (["0", "1", "2+"], [0, 1, 2]),
        (["2", "3", "4", "5more"], [2, 3, 4, 5]),
        (["3", "10", ">10"], [3, 10, 11]),
        (["2.5", "7.5", "> 1,000"], [2.5, 7.5, 1000]),
        (["under 18", "18", "40", "95 or older"], [17, 18, 40, 95]),
        (["<0.01", "0.5", "0.25", "≥9.5"], [nan, 0.5, 0.25, 9.5]),
        (["1.5", "?", "2.5", "3.25"], [1.5, nan, 2.5, 3.25]),
    ],
)
def test_open_ends_are_ordered_values(cells, numbers, given_as):
    data = read_dataset(given_as(table_with(v=cells * 4)))
    assert_array_equal(data.X[:, 1], numbers * 4)
    for cell, number in zip(cells, numbers, strict=True):
        assert_array_equal(read_unknowns(given_as(table_with(v=[cell])), data).X[:, 1], [number])


def test_a_short_scale_with_a_word_is_a_category(given_as):
    data = read_dataset(given_as(table_with(children=["1", "2", "3", "more"] * 5)))
    assert data.categories == {"children": ["1", "2", "3", "more"]}
    assert read_unknowns(given_as(table_with(children=[2])), data).X[0, 1:].tolist() == [0, 1, 0, 0]


@pytest.mark.parametrize(
    ("code", "low", "high"),
    [
        (-999, -3, 3),
        (-99, 40, 150),
        (9999, 100, 900),
        (99, 1, 5),
        (-999, 0, 90_000),
        (999.9, -20, 40),
        (1e30, 0, 1),
    ],
)
def test_a_code_for_a_missing_value(code, low, high, given_as):
    values = np.linspace(low, high, 30).round(2)
    coded = np.where(np.arange(30) % 10 == 4, code, values)
    data = read_dataset(given_as(table_with(v=coded, w=values[::-1])))
    assert_array_equal(data.X[:, 1], np.where(coded == code, nan, values))
    assert kinds(data)["missing-code"] == ["v"]
    # A file that has the code in one column may have it in another next time.
    assert_array_equal(read_unknowns(given_as(table_with(v=[code], w=[code])), data).X[:, 1:], [[nan, nan]])


@pytest.mark.parametrize(
    "values",
    [
        [0] * 6 + [1990, 2001, 2005, 2019],
        [0, 0, 0, 2174, 14084, 41310, 99999, 99999],
        [18, 35, 62, 80, 99, 99],
        [0, 0.1, 1, 1000, 1000, 0.1],
        [-9, -9, -4, 0, 12, 25],
        [0, 0, 0, 99, 99, 99],
        [1, 2, 3, 4, 5, 999],
    ],
    ids=["zeros", "a cap", "an age", "a dose", "a frost", "two values", "once"],
)
def test_a_real_value_is_no_code(values):
    assert read_dataset(table_with(v=values)).X[:, 1].tolist() == values


def test_value_labels_apply_to_new_files(tmp_path):
    table = table_with(region=[1, 2, 3] * 4, grade=[1, 1, 2] * 4).assign(**{"class": [0, 1] * 6})
    labels = {
        "region": {1: "north", 2: "south", 3: "west"},
        "grade": {1: "low", 2: "high"},
        "class": {0: "well", 1: "ill"},
    }
    measures = {"region": "nominal", "grade": "ordinal"}
    pyreadstat.write_sav(table, tmp_path / "t.sav", variable_value_labels=labels, variable_measure=measures)
    data = read_dataset(tmp_path / "t.sav")
    assert data.feature_names == ["x", "region=north", "region=south", "region=west", "grade"]
    for source in tmp_path / "t.sav", table, io.StringIO(table.replace(labels).to_csv(index=False)):
        new = read_unknowns(source, data)
        assert_array_equal(new.X, data.X)
        assert new.labels.tolist() == ["well", "ill"] * 6


@pytest.mark.parametrize("name", ["Mittelwert", "平均", None])
@pytest.mark.parametrize("statistics", [["mean"], ["sum"], ["mean", "std"]])
def test_closing_rows_of_means_are_known_by_their_values(name, statistics, frame, given_as):
    closing = frame.iloc[:, :3].agg(statistics).round(2).assign(kind=[name, "s"][: len(statistics)])
    data = read_dataset(given_as(pd.concat([frame, closing])), "kind")
    assert (len(data.y), data.unknown_X) == (12, None)
    assert len(read_unknowns(given_as(pd.concat([frame, closing])), data).X) == 12


def test_an_average_sample_stays(frame):
    average = frame.iloc[:, :3].agg(["mean"]).round(2).assign(kind="oak")
    assert len(read_dataset(pd.concat([frame, average], ignore_index=True)).y) == 13
    rng = np.random.default_rng(0)
    for _ in range(15):
        table = pd.DataFrame(rng.integers(1, 6, (20, 2))).assign(label=[0, 1] * 10)
        assert len(read_dataset(table).y) == 20


def test_gaps_that_are_tied_to_the_class_are_named_and_random_ones_are_not():
    alarms = 0
    for seed in range(15):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(rng.normal(size=(200, 10))).add_prefix("v").mask(rng.random((200, 10)) < 0.15)
        table = table.assign(soil=rng.choice(["clay", "sand", None], 200), label=rng.choice(list("abc"), 200))
        alarms += "informative-gaps" in kinds(read_dataset(table))
        table.loc[(table["label"] == "b") & (rng.random(200) < 0.8), ["v3", "soil"]] = None
        assert kinds(read_dataset(table))["informative-gaps"] == ["v3", "soil"]
    assert alarms <= 1


@settings(derandomize=True, deadline=None, max_examples=25, database=None)
@given(st.lists(st.from_regex(r"'?[-+=@][a-z]{2}", fullmatch=True), min_size=2, max_size=2, unique=True))
def test_text_that_was_made_safe_for_a_spreadsheet_comes_back(names):
    table = table_with(**{names[0]: [names[0], names[0], names[1]] * 4}).assign(**{"class": names * 6})
    data = read_dataset(io.BytesIO(as_csv(table)))
    assert (data.y.tolist(), data.categories) == (names * 6, {names[0]: sorted(names)})


def test_one_long_name_does_not_widen_the_others():
    ids = [f"s{i // 2}" for i in range(2000)]
    ids[:2] = ["s" * 50_000] * 2
    data = read_dataset(table_with(subject=ids))
    assert data.sample_names[0] == ids[0] and len(set(data.groups)) == 1000
    assert data.sample_names.nbytes + data.groups.nbytes < 1e6


@pytest.mark.parametrize("tick", ["x", 1.0])
def test_a_blank_in_a_tick_box_means_no(tick, given_as):
    data = read_dataset(given_as(table_with(smoker=[tick, None, None] * 4)))
    assert data.columns == ["x", "smoker"]
    is_blank = np.array(data.categories["smoker"]) == "(blank)"
    assert sorted(is_blank) == [False, True]
    for cell, indicators in (tick, list(~is_blank)), (None, list(is_blank)):
        assert read_unknowns(given_as(table_with(smoker=[cell])), data).X[0, 1:].tolist() == indicators


@pytest.mark.parametrize(("written", "mark"), [("{} mg/dL", "."), ("{}°C", ",")])
def test_numbers_with_one_unit_throughout(written, mark, given_as):
    values = np.arange(-3, 9) * 1.125
    cells = [written.format(value).replace(".", mark) for value in values]
    data = read_dataset(given_as(table_with(v=[*cells, None])))
    assert_array_equal(data.X[:, 1], [*values, nan])
    new = read_unknowns(given_as(table_with(v=[cells[1], "7", "7 ft"])), data)
    assert_array_equal(new.X[:, 1], [values[1], 7, nan])
    with pytest.raises(DataError, match="'7 ft'"):
        read_unknowns(given_as(table_with(v=["7 ft"])), data)


def test_shares_and_prices_are_numbers_and_names_with_a_letter_are_not(given_as):
    columns = {"rate": "{}.5%", "price": "${},000", "tree": "{}b"}
    table = table_with(
        **{name: [cell.format(k % 23 + 1) for k in range(24)] for name, cell in columns.items()}
    )
    data = read_dataset(given_as(table))
    assert data.X[1, 1:].tolist() == read_unknowns(table, data).X[1, 1:].tolist() == [2.5, 2000]


def test_measurements_whose_names_recall_a_split_a_date_or_an_id():
    numbers = np.random.default_rng(0).permutation(12) * 1000 + 11_000
    columns = {"training": [0, 1, 1] * 4, "steps per day": numbers, "users": numbers + 7}
    assert read_dataset(table_with(**columns)).columns == ["x", *columns]
