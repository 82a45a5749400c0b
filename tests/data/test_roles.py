"""Labels, ids, groups and features."""

import io

import numpy as np
import pytest

from fda_core.data import DataError, Question, read_table, to_dataset


def labelled(labels):
    return "x,class\n" + "".join(f"{i}.5,{label}\n" for i, label in enumerate(labels))


def test_an_unclear_label_is_a_question(frame, read, assert_is_frame):
    text = frame.assign(site=["north", "south"] * 6).to_csv(index=False)
    with pytest.raises(Question, match="Which column") as caught:
        read(text)
    assert set(caught.value.candidates) == {"kind", "site"}
    for label in ("kind", " KIND", 3, -2):
        assert_is_frame(read(text, label, exclude_features="site"))
    assert_is_frame(read(text.replace("kind", "Species"), exclude_features="site"))
    with pytest.raises(DataError, match="Did you mean 'kind'"):
        read(text, "kynd")


def test_a_numeric_column_is_the_label_only_if_it_runs_like_codes(frame, read):
    assert read(frame.assign(kind=[0, 1] * 6).to_csv(index=False)).label_column == "kind"
    with pytest.raises(DataError) as caught:
        read(frame.assign(kind=[2023, 2024] * 6).to_csv(index=False))
    assert caught.value.candidates == ["kind"]


@pytest.mark.parametrize(
    ("written", "classes", "n_unknown"),
    [
        (["NA", "NA", "EU", "EU"], ["NA", "NA", "EU", "EU"], 0),
        (["None", "None", "Mild", "", "Mild", "?"], ["None", "None", "Mild", "Mild"], 2),
        (["ash.", "ash", "ａｓｈ", "oak"], ["ash", "ash", "ash", "oak"], 0),
        (["TRUE", "FALSE", "TRUE", "FALSE"], ["TRUE", "FALSE", "TRUE", "FALSE"], 0),
        (["+", "-", "+", "-"], ["+", "-", "+", "-"], 0),
        (["1", "1.0", "+1", "-1", "NA", "NA", "-1"], ["1", "1", "1", "-1", "-1"], 2),
        (["Ill", "ill ", "Ill", "not ill", "not  ill"], ["Ill", "Ill", "Ill", "not ill", "not ill"], 0),
        (["AA", "Aa", "aa", "AA"], ["AA", "Aa", "aa", "AA"], 0),
        (["1", "1", "2", "2", "2b", "2b"], ["1", "1", "2", "2", "2b", "2b"], 0),
        (["0.1", "0.1", "0.5", "0.5"], ["0.1", "0.1", "0.5", "0.5"], 0),
        (["<5", "<5", ">5", ">5"], ["<5", "<5", ">5", ">5"], 0),
        (["<b>a</b>", "*b*"] * 2, ["<b>a</b>", "*b*"] * 2, 0),
    ],
)
def test_spellings_of_labels(written, classes, n_unknown, read):
    dataset = read(labelled(written))
    assert dataset.y.tolist() == classes
    assert (0 if dataset.unknown_X is None else len(dataset.unknown_X)) == n_unknown


def test_na_is_found_as_a_class_without_a_telling_name(frame, read):
    dataset = read(frame.assign(kind=["None", "NA"] * 6).to_csv(index=False))
    assert dataset.y.tolist() == ["None", "NA"] * 6


def test_a_label_cut_short_is_noted(read):
    assert any("truncated" in note for note in read(labelled(["ash", "ash", "oak", "oak", "oa"])).notes)


def test_whole_numbers_can_be_continuous_too(read):
    assert len(set(read(labelled(np.arange(90) // 3)).y)) == 30
    with pytest.raises(DataError, match="continuous"):
        read(labelled((np.arange(90) // 3) ** 2))


def test_merging_is_noted_and_optional(read):
    text = labelled(["a", "a", "A", "b", "b"])
    assert any("'A' into 'a'" in note for note in read(text).notes)
    assert set(read(text, merge_labels=False).y) == {"a", "A", "b"}
    codes = labelled(["1.1", "1.10", "1.2"] * 3)
    assert any("'1.1' and '1.10'" in note for note in read(codes).notes)
    assert set(read(codes, merge_labels=False).y) == {"1.1", "1.10", "1.2"}


def test_unlabelled_rows_are_kept_with_their_names(read):
    dataset = read("id,x,class\n007,1,a\n008,2,a\n009,5\n010,3,b\n011,4,b\n")
    assert dataset.sample_names.tolist() == ["007", "008", "010", "011"]
    assert (dataset.unknown_names.tolist(), dataset.unknown_X.tolist()) == (["009"], [[5]])


def test_ids_and_groups_can_be_guessed_chosen_or_declined(frame):
    frame = frame.assign(tag=list("abcdefghijkl"), subject=np.arange(12) // 2, plot=[7, 8, 9] * 4)
    table = read_table(io.StringIO(frame.to_csv(index=False)))
    guessed = to_dataset(table)
    assert (guessed.id_column, guessed.group_column) == ("tag", "subject")
    assert guessed.feature_names == ["length", "width", "mass", "plot"]
    chosen = to_dataset(table, id="mass", group="plot")
    assert (chosen.feature_names, chosen.groups.tolist()) == (["length", "width"], ["7", "8", "9"] * 4)
    declined = to_dataset(table, id=False, group=False)
    assert (declined.id_column, declined.groups, declined.sample_names[0]) == (None, None, "1")
    assert "subject" not in declined.feature_names


def test_a_measurement_with_an_id_like_name_stays(frame, read):
    assert read(frame.set_axis(["NO", "ID1", "index", "kind"], axis=1).to_csv(index=False)).X.shape == (12, 3)


def test_a_matrix_without_labels_is_a_question_too(read):
    np.save(file := io.BytesIO(), np.eye(3))
    with pytest.raises(Question, match="labels in a second file"):
        read(file.getvalue())


def test_chosen_features_keep_their_order(read):
    dataset = read("x,sex,class\n1,f,a\n2,m,a\n3,F,b\n4,NA,b\n5,f,b\n", features=["sex", "x"])
    assert dataset.feature_names == ["sex=f", "sex=m", "x"]
    np.testing.assert_array_equal(dataset.X[:4], [[1, 0, 1], [0, 1, 2], [1, 0, 3], [np.nan, np.nan, 4]])


def test_the_label_is_never_a_feature(frame, read):
    assert read(frame.to_csv(index=False), features=["mass", "kind"]).feature_names == ["mass"]


def test_features_can_be_added_and_excluded(frame, read):
    text = frame.assign(id=range(12), soil=["clay", "sand"] * 6).to_csv(index=False)
    dataset = read(text, "kind", add_features=["id", "soil"], exclude_features=["width"])
    assert dataset.feature_names == ["length", "mass", "id", "soil=clay", "soil=sand"]


def test_classes_can_be_left_out(frame, read):
    dataset = read(frame.to_csv(), exclude_classes=["elm"])
    np.testing.assert_array_equal(dataset.X, frame[frame.kind != "elm"].iloc[:, :3])
    assert dataset.unknown_X is None
    with pytest.raises(DataError, match="no class 'fir'"):
        read(frame.to_csv(), exclude_classes=["fir"])


@pytest.mark.parametrize("ids", [[f"tree {i}" for i in range(12)], range(101, 113)])
@pytest.mark.parametrize("in_columns", [False, True])
@pytest.mark.parametrize("header", [True, False])
def test_labels_from_a_second_file_match_by_id(ids, in_columns, header, frame, read, assert_is_frame):
    frame = frame.set_axis(ids).rename_axis("sample")
    data = frame.iloc[:, :3].T if in_columns else frame.iloc[:, :3]
    labels = frame["kind"].sample(frac=1, random_state=0).to_csv(header=header)
    assert_is_frame(read(data.to_csv(), labels=io.StringIO(labels)))


@pytest.mark.parametrize("header", [True, False])
def test_labels_from_a_second_file_match_by_order(header, frame, read, assert_is_frame):
    data, labels = frame.iloc[:, :3].to_csv(index=False), frame["kind"].to_csv(index=False, header=header)
    assert_is_frame(read(data, labels=io.StringIO(labels)))
    with pytest.raises(DataError, match="13 labels for 12 samples"):
        read(data, labels=io.StringIO(labels + "oak\n"))


def test_groups_from_a_second_file(read):
    data = "id,x\np,1\nq,2\nr,3\ns,5\nt,8\n"
    labels = "id,class,patient,run,site\ns,b,P2,u,x\nr,b,P2,,y\nq,a,P1,u,x\np,a,P1,v,y\n"

    def groups(**options):
        return read(data, labels=io.StringIO(labels), **options).groups

    assert groups().tolist() == ["P1", "P1", "P2", "P2"]
    assert groups(group="site").tolist() == ["y", "x", "y", "x"]
    assert groups(group=False) is None
    with pytest.raises(DataError, match="'run' is empty at row 3"):
        groups(group="run")
    with pytest.raises(DataError, match="'class' is the label"):
        groups(group="class")


def test_a_repeated_id_must_keep_its_group(read):
    data = "id,x\np,1\nq,2\nr,3\ns,5\n"
    labels = "id,class,patient\np,a,P1\nq,a,P1\nr,b,P2\ns,b,P2\n"
    assert read(data, labels=io.StringIO(labels + "p,a,P1\n")).groups.tolist() == ["P1", "P1", "P2", "P2"]
    with pytest.raises(DataError, match="'p' has two groups, 'P1' and 'P2'"):
        read(data, labels=io.StringIO(labels + "p,a,P2\n"), group="patient")
    assert read(data, labels=io.StringIO(labels + "p,a,P2\n"), group=False).groups is None


def test_a_list_of_labels_with_spaces(read):
    dataset = read("1.5,2\n3.5,4\n5.5,6\n7.5,9\n", labels=io.StringIO("type 1\ntype 1\ntype 2\ntype 2\n"))
    assert dataset.y.tolist() == ["type 1", "type 1", "type 2", "type 2"]


def test_second_files_that_disagree(read):
    data = "id,x\np,1\nq,2\nr,3\ns,5\n"
    assert read(data, labels=io.StringIO("id,class\nr,b\nq,a\np,a\nz,b\n")).unknown_names.tolist() == ["s"]
    with pytest.raises(DataError, match="No sample id"):
        read(data, labels=io.StringIO("id,class\nw,a\nx,a\ny,b\nz,b\n"))
    with pytest.raises(DataError, match="'p' has two labels"):
        read(data, labels=io.StringIO("id,class\np,a\np,b\nq,b\nr,b\n"))


def test_a_measurement_that_is_only_named_like_an_id_is_a_feature(frame, read):
    data = read(
        frame.assign(piID=np.random.default_rng(0).uniform(5, 500, len(frame)).round(3)).to_csv(index=False)
    )
    assert "piID" in data.feature_names and data.groups is None
