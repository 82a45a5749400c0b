import io
import zipfile
from functools import partial

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy import sparse
from scipy.io import savemat
from sklearn.datasets import dump_svmlight_file

from fda_core.data import DataError, limits, read_dataset, read_table

X = np.array([[0, 1.5, 0], [2, 0, 0], [0, 0, 3], [4, 0, 5]])
Y = np.array([1, 1, 2, 2])


def saved(write):
    buffer = io.BytesIO()
    write(buffer)
    return buffer.getvalue()


def test_excel_takes_the_largest_sheet_unless_told(frame, read, assert_is_frame):
    def write(buffer):
        with pd.ExcelWriter(buffer, engine="openpyxl") as book:
            pd.DataFrame({"About": ["Measured in May"]}).to_excel(book, sheet_name="About", index=False)
            frame.to_excel(book, sheet_name="All", startrow=3, startcol=2)
            frame[2:6].to_excel(book, sheet_name="Some", index=False)

    content = saved(write)
    assert_is_frame(read(content))
    table = read_table(io.BytesIO(content))
    assert (table.format, table.sheets, table.sheet) == ("excel", ["About", "All", "Some"], "All")
    assert len(read(content, sheet="Some").y) == len(read(content, sheet=2).y) == 4
    with pytest.raises(DataError, match="'About', 'All' and 'Some'"):
        read(content, sheet="Other")


def test_excel_with_merged_labels_and_numbers_typed_as_text(read):
    book = openpyxl.Workbook()
    for row in (["class", "x"], ["a", 1.234], [None, "2,5"], ["b", 3], [None, "4,5"]):
        book.active.append(row)
    book.active.merge_cells("A2:A3")
    book.active.merge_cells("A4:A5")
    dataset = read(saved(book.save))
    assert dataset.X.ravel().tolist() == [1.234, 2.5, 3, 4.5]
    assert dataset.y.tolist() == ["a", "a", "b", "b"]


def test_excel_as_people_format_it(read):
    book = openpyxl.Workbook()
    rows = [["Trees"], ["class", "left", None, "right", None], [None, "share", "dry", "share", "dry"]]
    for row in [*rows, *(["ab"[i % 2], "14%" if i else 0.15, i > 1, 0.5 + i, False] for i in range(4))]:
        book.active.append(row)
    for cells in ("A1:E1", "A2:A3", "B2:C2", "D2:E2"):
        book.active.merge_cells(cells)
    book.active["XFD1048576"].number_format = "0.00"
    hidden = book.create_sheet("Lookup")
    hidden.sheet_state = "hidden"
    for _ in range(30):
        hidden.append([1, 2, "c"])
    dataset = read(saved(book.save))
    assert dataset.feature_names == ["left share", "left dry", "right share", "right dry"]
    assert dataset.X[::2].tolist() == [[0.15, 0, 0.5, 0], [0.14, 1, 2.5, 0]]


def test_excel_with_classes_merged_over_their_samples(read):
    book = openpyxl.Workbook()
    for row in (
        ["class", "a", None, "b", None],
        ["sample", *"pqrs"],
        ["g1", 1.5, 2, 3, 4],
        ["g2", 5, 6, 7, 9],
    ):
        book.active.append(row)
    book.active.merge_cells("B1:C1")
    book.active.merge_cells("D1:E1")
    dataset = read(saved(book.save))
    assert (dataset.y.tolist(), dataset.X[0].tolist()) == (["a", "a", "b", "b"], [1.5, 5])


@pytest.mark.parametrize("through_parquet", [False, True])
def test_declared_types_and_the_index_hold(through_parquet, frame):
    typed = frame.assign(kind=["1.1", "1.10", "1.2"] * 4, grade=["02", "10"] * 6, dry=[True, False] * 6)
    typed = typed.assign(site=pd.Categorical([1, 2] * 6)).set_axis(
        pd.Index(2**60 + np.arange(12) ** 2, name="plot")
    )
    dataset = read_dataset(io.BytesIO(saved(typed.to_parquet)) if through_parquet else typed, "kind")
    assert dataset.columns == ["length", "width", "mass", "grade", "dry", "site"]
    assert dataset.categories == {"grade": ["02", "10"], "site": ["1", "2"]}
    assert dataset.y.tolist() == typed["kind"].tolist()
    assert dataset.sample_names.tolist() == list(map(str, typed.index))


def test_a_frame_with_samples_in_columns(frame, assert_is_frame):
    frame = frame.set_axis([f"s{i}" for i in range(12)])
    assert_is_frame(read_dataset(frame.iloc[:, :3].T, labels=frame[["kind"]][::-1]))
    assert_is_frame(read_dataset(frame.T, "kind"))


def test_parquet(frame, read, assert_is_frame):
    awkward = frame.astype({"kind": "category"}).assign(tags=[[1]] * 12, day=pd.Timestamp("2024-05-01"))
    assert_is_frame(read(saved(awkward.set_axis(np.arange(12) ** 2).to_parquet)))


def test_parquet_floats_are_exact(read):
    values = np.random.default_rng(0).normal(size=(4, 2)) * [1e-30, 1e30]
    frame = pd.DataFrame({"a": values[:, 0], "b": values[:, 1].astype("float32"), "class": Y})
    np.testing.assert_array_equal(read(saved(frame.to_parquet)).X, frame[["a", "b"]])


MATRICES = {
    "npz": lambda f: np.savez(f, X=X, y=Y),
    "npz without names": lambda f: np.savez_compressed(f, X, Y),
    "npz of text labels": lambda f: np.savez(f, data=X, target=Y.astype("S")),
    "npz of one-hot labels": lambda f: np.savez(f, X=X, Y=np.eye(2)[Y - 1]),
    "fea and gnd": lambda f: savemat(f, {"fea": X, "gnd": Y[:, None].astype("uint8")}),
    "one-hot, samples in columns": lambda f: savemat(
        f, {"irisInputs": X.T, "irisTargets": np.eye(2)[Y - 1].T}
    ),
    "compressed, samples in columns": lambda f: savemat(f, {"X": X.T, "Y": Y}, do_compression=True),
    "cell array": lambda f: savemat(f, {"X": X, "Y": Y.astype(str).astype(object)}),
    "struct": lambda f: savemat(f, {"study": {"X": X, "Y": Y}}),
    "a struct beside a variable of the same name": lambda f: savemat(
        f, {"old": {"X": X[:, :2]}, "X": X, "Y": Y}
    ),
    "sparse MATLAB": lambda f: savemat(f, {"X": sparse.csc_matrix(X), "Y": Y}),
    "sparse libsvm": lambda f: dump_svmlight_file(X, Y, f, zero_based=False),
    "sparse libsvm from zero": lambda f: dump_svmlight_file(X, Y, f, comment="made by a test"),
}


@pytest.mark.parametrize("how", MATRICES)
def test_matrix_formats(how, read):
    dataset = read(saved(MATRICES[how]))
    assert sparse.issparse(dataset.X) == how.startswith("sparse")
    np.testing.assert_array_equal(sparse.csr_matrix(dataset.X).toarray(), X)
    assert dataset.X.dtype == float
    assert dataset.y.tolist() == ["1", "1", "2", "2"]


@pytest.mark.parametrize(
    "write",
    [
        lambda f: np.save(f, X),
        *(partial(sparse.save_npz, matrix=sparse.coo_matrix(X).asformat(k)) for k in ("csr", "csc", "coo")),
    ],
)
def test_a_bare_matrix_takes_labels_from_a_second_file(write, read):
    dataset = read(saved(write), labels=io.BytesIO(saved(lambda f: np.save(f, Y))))
    np.testing.assert_array_equal(sparse.csr_matrix(dataset.X).toarray(), X)
    assert dataset.y.tolist() == ["1", "1", "2", "2"]


@pytest.mark.parametrize("shape", [(2, 3), (1, 2, 3)])
def test_a_stack_of_images_keeps_its_shape(shape, read):
    images = np.arange(24, dtype="uint8").reshape(4, *shape)
    dataset = read(saved(lambda f: np.savez(f, images=images, labels=Y)))
    assert dataset.image_shape == shape
    np.testing.assert_array_equal(dataset.X, images.reshape(4, 6))


@pytest.mark.parametrize(
    "write",
    [
        lambda f: savemat(f, {"train": {"X": X, "y": Y}, "test": {"X": X[:2] + 9, "y": Y[:2]}}),
        lambda f: savemat(f, {"Xtest": X[:2].T + 9, "ytest": Y[:2], "Xtrain": X.T, "ytrain": Y}),
        lambda f: np.savez(f, x_test=X[:2] + 9, y_test=Y[:2], x_train=X, y_train=Y),
    ],
)
def test_training_and_test_arrays_are_the_published_split(write, read):
    dataset = read(saved(write))
    np.testing.assert_array_equal(dataset.X, np.vstack([X, X[:2] + 9]))
    assert (dataset.y.tolist(), dataset.is_test.tolist()) == (list("112211"), [0, 0, 0, 0, 1, 1])


def test_test_arrays_without_labels_are_named_and_left_out(read):
    dataset = read(saved(lambda f: savemat(f, {"test": {"X": X + 9}, "train": {"X": X, "y": Y}})))
    np.testing.assert_array_equal(dataset.X, X)
    assert any("Did not use array 'test.X'" in note for note in dataset.notes)


def test_npz_declares_its_split_its_images_and_its_groups(read):
    extras = {"is_test": [False, True, False, True], "image_shape": (1, 3), "groups": [7, 8, 8, 9]}
    dataset = read(saved(lambda f: np.savez(f, X=X, y=Y, **extras)))
    assert (dataset.is_test.tolist(), dataset.image_shape) == (extras["is_test"], (1, 3))
    assert (dataset.groups.tolist(), dataset.X.shape) == (["7", "8", "8", "9"], X.shape)


def test_arff(read):
    dataset = read(
        "% A comment\r\n@RELATION trees\r\n@attribute 'tree age' integer\r\n@attribute plot {1, 2}\r\n"
        "@attribute day date yyyy-MM-dd\r\n@attribute empty real\r\n@attribute health {None, 'very ill'}\r\n"
        "@data\r\n1.5,1,2024-05-01,?,None\r\n?,2,2024-05-01,?,None\r\n3,1,2024-05-02,?,'very ill'\r\n"
        "4,2,2024-05-02,?,?\r\n"
    )
    assert dataset.feature_names == ["tree age", "plot=1", "plot=2"]
    np.testing.assert_array_equal(dataset.X[:, 0], [1.5, np.nan, 3])
    assert dataset.y.tolist() == ["None", "None", "very ill"]
    assert dataset.unknown_X.tolist() == [[4, 0, 1]]


def test_arff_by_wekas_rules(read):
    sites = ",".join(f"s{k}" for k in range(40))
    dataset = read(
        f"@relation r\n@attribute x numeric % mm\n@attribute site{{{sites}}} % where, it's {{grown}}\n"
        "@attribute sown date 'yyyyMMdd'\n@attribute class {'5%', \"it's\", 'a\\'b'}\n@data % now\n"
        "1.5,s0,20200315,'5%' % first\n2.5 s1\t20210315 \"it's\", {2}\n"
        "{0 3.5, 2 20220315, 3 'a\\'b'}, {0.5}\n{1 s1, 2 ?}\n"
    )
    assert dataset.y.tolist() == ["5%", "it's", "a'b", "5%"]
    assert dataset.X.tolist() == [[1.5, 1, 0], [2.5, 0, 1], [3.5, 1, 0], [0, 0, 1]]
    assert (dataset.columns, dataset.groups) == (["x", "site"], None)


def test_a_large_sparse_arff_stays_sparse(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_PADDING", 200)
    header = "".join(f"@attribute w{j} {'real' if j % 2 else '{0,1}'}\n" for j in range(100))
    rows = "".join(f"{{{i} 1{', 100 b' if i % 2 else ''}}}\n" for i in range(20))
    dataset = read(f"@relation r\n{header}@attribute class {{a,b}}\n@data\n{rows}")
    np.testing.assert_array_equal(dataset.X.toarray(), np.eye(20, 100))
    assert dataset.y.tolist() == ["a", "b"] * 10


def test_open_document_with_and_without_merged_labels(read):
    def cell(value, spans=""):
        kind = f'"float" office:value="{value}"' if isinstance(value, float) else '"string"'
        return (
            f"<table:table-cell office:value-type={kind} {spans}><text:p>{value}</text:p></table:table-cell>"
        )

    merged, covered = 'table:number-rows-spanned="2"', "<table:covered-table-cell/>"
    rows = [
        "<table:table-cell/>",
        cell("class") + cell("x"),
        cell("a", merged) + cell(1.5),
        covered + cell(2.5),
    ]
    rows += [cell("b", merged) + cell(3.5), covered + cell(4.5)]
    plain = [cell("class") + cell("x"), *(cell("cd"[i % 2]) + cell(i + 0.5) for i in range(4))]
    sheets = "".join(
        f'<table:table table:name="{name}">'
        + "".join(f"<table:table-row>{row}</table:table-row>" for row in body)
        + "</table:table>"
        for name, body in (("merged", rows), ("plain", plain))
    )
    spaces = " ".join(
        f'xmlns:{n}="urn:oasis:names:tc:opendocument:xmlns:{n}:1.0"' for n in ("office", "table", "text")
    )
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest/>")
        archive.writestr(
            "content.xml", f"<office:document-content {spaces}>{sheets}</office:document-content>"
        )
    dataset = read(file.getvalue())
    assert (dataset.y.tolist(), dataset.X.ravel().tolist()) == (list("aabb"), [1.5, 2.5, 3.5, 4.5])
    assert read(file.getvalue(), sheet="plain").y.tolist() == list("cdcd")


@pytest.mark.parametrize(
    ("separator", "texts"),
    [
        ("\t", ['"Wow" she said', '"Never closed', "plain words", 'five" of rain']),
        (",", ['"One, two.\nThree, four, five, six"', '"Say ""no"", then"', "plain words", "more words"]),
    ],
    ids=["tabs with no quoting", "paragraphs"],
)
def test_quotation_marks_in_free_text_swallow_no_rows(separator, texts):
    rows = [("stars", "class", "review"), *((str(k), "ab"[k % 2], text) for k, text in enumerate(texts))]
    table = read_table(io.StringIO("".join(separator.join(row) + "\n" for row in rows)))
    expected = texts if separator == "\t" else [text.strip('"').replace('""', '"') for text in texts]
    assert table.text(2).tolist() == expected


@pytest.mark.parametrize("how", ["npz", "fea and gnd", "compressed, samples in columns", "excel", "parquet"])
@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_truncated_files_are_refused(how, share, frame, read):
    writers = MATRICES | {
        "excel": lambda f: frame.to_excel(f, engine="openpyxl"),
        "parquet": frame.to_parquet,
    }
    content = saved(writers[how])
    with pytest.raises(DataError, match="truncated"):
        read(content[: int(share * len(content))])


def test_labels_must_fit_the_matrix(read):
    with pytest.raises(DataError, match="4 samples but 'y' has 5 labels"):
        read(saved(lambda f: np.savez(f, X=X, y=np.arange(5))))


def test_pickles_are_never_loaded(read, tmp_path):
    class Trap:
        def __reduce__(self):
            return (tmp_path / "sprung").touch, ()

    with pytest.raises(DataError, match="pickled"):
        read(saved(lambda f: np.savez(f, X=X, y=np.array([Trap()] * 4))))
    assert not (tmp_path / "sprung").exists()
