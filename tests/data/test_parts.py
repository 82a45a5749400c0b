"""A folder of parts, read lazily, has the roles and the values of the same rows in one file."""

import numpy as np
import pandas as pd
import pytest

from fda_core.data import DataError, parts, read_dataset
from fda_core.data.parts import Parts, is_many

pytest.importorskip("dask")


@pytest.fixture
def table():
    rng = np.random.default_rng(0)
    return pd.DataFrame(
        {
            "mass": np.where(np.arange(60) % 20 == 3, -999, rng.normal(20, 2, 60).round(2)),
            "soil": rng.choice(["clay", "sand", "peat"], 60),
            "stems": rng.choice(["1", "2", "3", "4+"], 60),
            "subject": np.arange(60) // 3,
            "class": np.repeat(["-ve", "oak"], 30),
        }
    )


def computed(folder, **roles):
    source = Parts(str(folder), {})
    data = source.sample(**roles)
    return data, source.labelled(data).compute(scheduler="sync")


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("index_name", [None, "Unnamed: 0"])
def test_a_folder_reads_as_one_file(kind, index_name, table, tmp_path):
    getattr(table[:0], f"to_{kind}")(tmp_path / f"0.{kind}")
    for k in range(3):
        part = table[20 * k : 20 * k + 20].reset_index(drop=True).rename_axis(index_name)
        getattr(part, f"to_{kind}")(tmp_path / f"{k + 1}.{kind}", index=True)
    whole, (data, rows) = read_dataset(table), computed(tmp_path)
    assert (
        data.feature_names == whole.feature_names == ["mass", "soil=clay", "soil=peat", "soil=sand", "stems"]
    )
    np.testing.assert_array_equal(rows[data.feature_names], whole.X)
    assert rows["class"].tolist() == whole.y.tolist()
    assert rows[data.group_column].tolist() == whole.groups.tolist()


def test_a_part_with_a_gap_has_the_same_classes_and_groups(tmp_path):
    first = pd.DataFrame({"x": [1.5, 2.5, 3.5, 4.5], "plot": [7, 7, 8, 8], "class": [1, 1, 2, 2]})
    first.to_parquet(tmp_path / "0.parquet")
    first.assign(plot=[7.0, 7, 8, None], **{"class": [1.0, 1, 2, None]}).to_parquet(tmp_path / "1.parquet")
    rows = computed(tmp_path, group="plot")[1]
    assert rows["plot"].tolist() == ["7", "7", "8", "8", "7", "7", "8", ""]
    assert rows["class"].tolist() == ["1", "1", "2", "2", "1", "1", "2", ""]


def test_what_r_writes_for_a_gap(tmp_path):
    (tmp_path / "0.csv").write_text("")
    for k in 1, 2:
        (tmp_path / f"{k}.csv").write_text('"","x","class"\n"1",1.5,0\n"2",NA,1\n"3",2.5,NA\n')
    data, rows = computed(tmp_path)
    np.testing.assert_array_equal(rows[data.feature_names].T, [[1.5, np.nan, 2.5] * 2])
    assert rows["class"].tolist() == ["0", "1", ""] * 2


@pytest.mark.parametrize("kind", ["csv", "parquet"])
def test_hive_folders_give_a_column(kind, table, tmp_path):
    for name, part in table.groupby("class"):
        (folder := tmp_path / f"class={name}").mkdir()
        getattr(part.drop(columns="class"), f"to_{kind}")(folder / f"part-0.{kind}", index=False)
    assert is_many(str(tmp_path))
    assert computed(tmp_path)[1]["class"].tolist() == table["class"].tolist()


@pytest.mark.parametrize("kind", ["csv", "parquet"])
@pytest.mark.parametrize("n_rare", [1, 500])
def test_sorted_or_rare_classes_are_found_by_a_small_sample(kind, n_rare, tmp_path, monkeypatch):
    monkeypatch.setattr(parts, "_SAMPLED_CELLS", 200)
    rows = pd.DataFrame({"x": np.random.default_rng(0).normal(size=2000), "class": "a"})
    rows.loc[1234 : 1233 + n_rare, "class"] = "b"
    getattr(rows, f"to_{kind}")(tmp_path / f"0.{kind}", index=False)
    data, every = computed(tmp_path)
    assert len(data.y) < 150 and set(data.y) == {"a", "b"}
    assert every["class"].tolist() == rows["class"].tolist()


def test_a_part_that_lacks_a_column_is_named(table, tmp_path):
    table.to_csv(tmp_path / "0.csv", index=False)
    table.drop(columns="soil").to_csv(tmp_path / "1.csv", index=False)
    with pytest.raises(DataError, match=r"1\.csv lacks column 'soil'"):
        computed(tmp_path)


def test_replicates_are_held_together_by_their_stem(table, tmp_path):
    ids = [f"T{300 + i // 3}_{i % 3 + 1}" for i in range(60)]
    table.drop(columns="subject").assign(id=ids).to_csv(tmp_path / "0.csv", index=False)
    assert computed(tmp_path)[1]["id"].tolist() == [name[:4] for name in ids]


def test_cells_as_people_write_them_mean_what_they_do_in_one_file(table, tmp_path):
    table = table.assign(rate=[f"{k % 7},5%" for k in range(60)], zinc=["<LOD", "1,5", "2,5"] * 20)
    table.to_csv(file := tmp_path / "0.csv", sep=";", decimal=",", index=False)
    source = Parts(str(tmp_path), {"decimal": ","})
    rows = source.labelled(data := source.sample()).compute(scheduler="sync")
    np.testing.assert_array_equal(rows[data.feature_names], read_dataset(file).X)
    table.assign(mass="heavy").to_csv(file, sep=";", index=False)
    with pytest.raises(DataError, match="'mass' has text such as 'heavy'"):
        source.new_samples(data).compute(scheduler="sync")
