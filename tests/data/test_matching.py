"""Ids: which columns they are, when they are groups, and how they join two files."""

import io

import numpy as np
import pandas as pd
import pytest

from fda_core.data import DataError, read_dataset

TUBES = [105, 111, 114, 120, 126, 128, 132, 140, 146, 151, 153, 160]


def with_ids(frame, ids, name="sample"):
    return frame.set_axis(pd.Index(ids, name=name)).to_csv()


@pytest.mark.parametrize("name", ["CLIENTNUM", "AcctNo", "Tree #", "barcode", "ORDERNUMBER", "patientid"])
def test_a_serial_number_is_no_feature(name, frame, read, assert_is_frame):
    numbers = np.random.default_rng(0).integers(10**8, 10**9, 12)
    assert_is_frame(read(frame.assign(**{name: numbers}).to_csv(index=False)))


@pytest.mark.parametrize("name", ["cell number", "lipid", "income", "NO2"])
def test_whole_numbers_that_happen_to_differ_are_measurements(name, frame, read):
    assert name in read(frame.assign(**{name: np.arange(12) ** 3 + 7}).to_csv(index=False)).feature_names


@pytest.mark.parametrize(
    "pattern",
    ["{0}", "T{0}", "{0}_{1}", "T{0}-rep{1}", "{0}.{1}", "P{0}_V{1}", "{0}{2}", "s{0} ({1})", "{0}_0{1}.spc"],
)
@pytest.mark.parametrize("name", ["id", "sample"])
def test_replicates_are_groups(pattern, name, frame, read, assert_is_frame):
    text = with_ids(frame, [pattern.format(300 + i // 2, i % 2 + 1, "ab"[i % 2]) for i in range(12)], name)
    assert_is_frame(dataset := read(text))
    assert pd.factorize(dataset.groups)[0].tolist() == [i // 2 for i in range(12)]
    assert [note.names for note in dataset.notes if note.kind == "groups"] == [[name]]
    assert read(text, group=False).groups is None


@pytest.mark.parametrize(
    "ids",
    [
        [f"sample_{i}" for i in range(12)],
        [f"{kind}_{i}" for kind in ("ash", "elm", "oak") for i in range(1, 5)],
        [f"{'ABCDEF'[i % 6]}_{100 + i}" for i in range(12)],
        [f"2024-0{i // 2 + 1}-0{i % 2 + 1}" for i in range(12)],
        [f"run{i}_1" for i in range(12)],
    ],
    ids=lambda ids: ids[0],
)
def test_numbered_samples_are_not_replicates(ids, frame, read):
    assert read(with_ids(frame, ids)).groups is None


def test_the_index_of_stacked_frames_is_no_group(frame):
    dataset = read_dataset(pd.concat([frame, frame]), 3)
    assert (dataset.groups, dataset.label_column) == (None, "kind")


def test_replicates_that_only_the_labels_name(frame, read):
    labels = with_ids(frame["kind"], [f"{300 + i // 2}_{i % 2}" for i in range(12)])
    assert len(set(read(frame.iloc[:, :3].to_csv(index=False), labels=io.StringIO(labels)).groups)) == 6


@pytest.mark.parametrize("name", ["Tube", "Tree no"])
def test_numbers_that_come_in_runs_under_such_a_name_are_groups(name, frame, read, assert_is_frame):
    assert_is_frame(dataset := read(frame.assign(**{name: np.repeat(TUBES[:6], 2)}).to_csv(index=False)))
    assert dataset.group_column == name


def test_numbers_padded_with_zeros_are_ids(frame, read, assert_is_frame):
    assert_is_frame(read(frame.assign(lab=[f"{tube:05}" for tube in TUBES]).to_csv(index=False)))


def test_a_repeating_id_beside_a_unique_one_is_the_group(frame, read):
    dataset = read(with_ids(frame.assign(TreeID=np.arange(12) // 2), TUBES))
    assert (dataset.id_column, dataset.group_column, dataset.X.shape) == ("sample", "TreeID", (12, 3))


@pytest.mark.parametrize(
    "names", [("Vial", "Vial"), ("Vial", "vial "), ("Vial", "Flask"), ("Vial", None), ("id", "Vial")]
)
@pytest.mark.parametrize("ids", [TUBES, range(1, 13)], ids=["sparse", "from 1"])
@pytest.mark.parametrize("is_sorted", [False, True])
def test_numeric_ids_join_under_any_name(names, ids, is_sorted, frame, read):
    frame = frame.set_axis(ids)
    shuffled = frame.sample(frac=1, random_state=0)
    data, labels = (shuffled, frame) if is_sorted else (frame, shuffled)
    second = labels["kind"].to_csv(index_label=names[1], header=names[1] is not None)
    dataset = read(data.iloc[:, :3].to_csv(index_label=names[0]), labels=io.StringIO(second))
    np.testing.assert_array_equal(dataset.X, data.iloc[:, :3])
    assert dataset.y.tolist() == data["kind"].tolist()


def test_the_shared_column_joins_wherever_it_stands(frame, read, assert_is_frame):
    frame = frame.assign(Vial=TUBES).iloc[:, [0, 4, 1, 2, 3]]
    labels = frame[["kind", "Vial"]][::-1].reset_index(drop=True).to_csv()
    assert_is_frame(read(frame.drop(columns="kind").to_csv(), labels=io.StringIO(labels)))


@pytest.mark.parametrize(
    ("here", "there"), [("00{}", "{}"), ("{}", "{}.0"), ("X{}.a", "{}-a"), ("s {}", "S_{}")]
)
def test_ids_that_another_program_has_respelled(here, there, frame, read, assert_is_frame):
    labels = with_ids(frame["kind"][::-1], map(there.format, TUBES[::-1]))
    assert_is_frame(read(with_ids(frame.iloc[:, :3], map(here.format, TUBES)), labels=io.StringIO(labels)))


@pytest.mark.parametrize("name", ["Vial", "id"])
@pytest.mark.parametrize("shared", [0, 2])
def test_ids_that_do_not_match_are_shown_and_never_joined_by_order(name, shared, frame, read):
    others = [*range(901, 913 - shared), *TUBES[:shared]]
    data = frame.iloc[:, :3].assign(**{name: TUBES}).to_csv()
    with pytest.raises(DataError, match=r"'114'.*'901'"):
        read(data, labels=io.StringIO(frame[["kind"]].assign(**{name: others}).to_csv()))


def test_replicates_share_the_label_of_their_id(frame, read, assert_is_frame):
    frame = frame.set_axis(np.repeat(TUBES[:6], 2))
    labels = frame["kind"][::-2].to_csv(index_label="Vial")
    assert_is_frame(dataset := read(frame.iloc[:, :3].to_csv(index_label="Vial"), labels=io.StringIO(labels)))
    assert len(set(dataset.groups)) == 6


def test_samples_among_many_columns_about_the_features(read):
    lists = [";".join("123"[: i % 3 + 1] * (i + 1)) for i in range(9)]
    about = {f"peptides {k}": lists for k in range(6)} | {"proteins": [f"P{i};Q{i}" for i in range(9)]}
    X = np.random.default_rng(0).integers(100, 999, (9, 4))
    text = (
        pd.DataFrame(about)
        .iloc[:, ::-1]
        .join(pd.DataFrame(X, columns=list("pqrs")))
        .to_csv(sep="\t", index=False)
    )
    dataset = read(text, labels=io.StringIO("sample,class\np,a\nq,a\nr,b\ns,b\n"))
    np.testing.assert_array_equal(dataset.X, X.T)
    assert dataset.unknown_X is None


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_labels_take_the_encoding_of_the_data_unless_they_are_unicode(encoding, read):
    labels = io.BytesIO("id,class\np,дуб\nq,дуб\nr,ель\ns,ель\n".encode(encoding))
    data = "id,рост\np,1.5\nq,2\nr,3\ns,5\n".encode("cp1251")
    assert read(data, encoding="cp1251", labels=labels).y.tolist() == ["дуб", "дуб", "ель", "ель"]


def test_a_fault_in_the_labels_is_blamed_on_them(frame, read):
    with pytest.raises(DataError, match=r"file of labels.*empty"):
        read(frame.to_csv(), labels=io.StringIO(""))
