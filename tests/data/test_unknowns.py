import io

import numpy as np
import pytest

from fda_core.data import DataError, load_sample, read_unknowns

TRAINING = "id,x,z,class\np,1,2.5,a\nq,2,3.5,a\nr,4,1.5,b\ns,3,0.5,b\n"


def test_columns_are_matched_by_name(read):
    dataset = read("id,x,sex,z,class\np,1,f,2.5,a\nq,2,m,3.5,a\nr,4,f,1.5,b\ns,3,m,0.5,b\n")
    text = "Z;note;sex;id;x\n7,5;late;M;new;8\n9,5;late;other;newer;?\n"
    unknowns = read_unknowns(io.StringIO(text), dataset)
    np.testing.assert_array_equal(unknowns.X, [[8, 0, 1, 7.5], [np.nan, np.nan, np.nan, 9.5]])
    assert unknowns.names.tolist() == ["new", "newer"]
    assert any("'note'" in note for note in unknowns.notes)
    assert any("'other'" in note for note in unknowns.notes)


@pytest.mark.parametrize("text", ["z,x\n6,5\n", "5,6\n", "5 6", "name,new\nz,6\nx,5\n"])
def test_a_single_sample_in_any_layout(text, read):
    assert read_unknowns(io.StringIO(text), read(TRAINING)).X.tolist() == [[5, 6]]


def test_a_remark_on_a_single_sample_is_not_its_name(read):
    new = read_unknowns(io.StringIO("z,x,note\n6,5,bark is wet\n"), read(TRAINING))
    assert new.names.tolist() == ["1"]


def test_missing_columns_are_named(read):
    with pytest.raises(DataError, match="lacks 1 column of the data set: 'z'"):
        read_unknowns(io.StringIO("x,w\n1,2\n"), read(TRAINING))


@pytest.mark.parametrize("text", ["5,6\n7,8\n", "?,5,6\n?,7,8\n", "a,5,6\nb,7,8\n"])
def test_files_without_headers_line_up_with_or_without_the_label(text, read):
    dataset = read("a,1,2.5\na,2,3.5\nb,4,1.5\nb,3,0.5\n")
    assert read_unknowns(io.StringIO(text), dataset).X.tolist() == [[5, 6], [7, 8]]


@pytest.mark.parametrize("text", ["red,dry\n", "red,dry\ngreen,wet\n"])
def test_categories_without_a_header_line_up_by_order(text, read):
    dataset = read("a,red,dry\nb,green,dry\na,green,wet\nb,red,wet\n", 0)
    assert read_unknowns(io.StringIO(text), dataset).X[0].tolist() == [0, 1, 1, 0]


def test_libsvm_need_not_mention_every_feature(read):
    dataset = read("1 1:1 4:2\n1 2:1\n2 3:1\n")
    assert read_unknowns(io.StringIO("0 2:7\n"), dataset).X.toarray().tolist() == [[0, 7, 0, 0]]


def test_a_built_in_sample_can_be_the_data_set():
    iris = load_sample("iris")
    text = ",".join(reversed(iris.feature_names)) + "\n4,3,2,1\n"
    assert read_unknowns(io.StringIO(text), iris).X.tolist() == [[1, 2, 3, 4]]


SPECTRA = "1800.5,1750,1700.5,type\n0.8,0.6,0.4,a\n0.2,0.4,0.6,b\n0.7,0.6,0.3,a\n0.1,0.4,0.7,b\n"


@pytest.mark.parametrize(
    "text",
    [
        "1700.5,1750,1800.5\n0.3,0.2,0.1\n",
        "1750.00,1800.50,1700.50,1650\n0.2,0.1,0.3,0.4\n",
        "1700,5;1750;1800,5\n0,3;0,2;0,1\n",
        "1700.5,0.3\n1750,0.2\n1800.5,0.1\n",
    ],
)
def test_wavelengths_are_names(text, read):
    assert read_unknowns(io.StringIO(text), read(SPECTRA)).X.tolist() == [[0.1, 0.2, 0.3]]


def test_spectra_at_other_wavelengths_are_refused(read):
    with pytest.raises(DataError, match="lacks 3 columns"):
        read_unknowns(io.StringIO("1751,1701,1801\n0.3,0.2,0.1\n"), read(SPECTRA))


def test_wavelengths_are_a_header_even_with_no_word_among_them(read):
    bare = "".join(line.rpartition(",")[0] + "\n" for line in SPECTRA.splitlines())
    assert read(bare, labels=io.StringIO("a\nb\na\nb\n")).feature_names == ["1800.5", "1750", "1700.5"]


def test_matching_by_order_is_said_aloud(read):
    assert any("by order" in note for note in read_unknowns(io.StringIO("5,6\n"), read(TRAINING)).notes)


@pytest.mark.parametrize("encoding", ["cp1251", "utf-8"])
def test_the_options_of_the_training_file_apply_where_they_can(encoding, read):
    training = ("Title\n" + TRAINING.replace("z", "рост").replace(",a\n", ",дуб\n")).encode("cp1251")
    dataset = read(training, encoding="cp1251", header=2)
    new = read_unknowns(io.BytesIO("рост,x,class\n6,5,Дуб.\n8,7,?\n".encode(encoding)), dataset)
    assert (new.X.tolist(), new.labels.tolist()) == ([[5, 6], [7, 8]], ["дуб", ""])
