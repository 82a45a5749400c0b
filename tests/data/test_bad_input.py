"""Every refusal is a DataError that names the cause."""

import contextlib
import gzip
import io
import pickle
import struct
import zipfile

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.io import savemat

from fda_core.data import DataError, limits, read_dataset

GOOD = "x,z,class\n1,2.5,a\n2,3.5,a\n4,1.5,b\n3,0.5,b\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (" \n\n", "empty"),
        (",,\n,,\n", "empty"),
        ("x,z,class\n", "no data"),
        (b"%PDF-1.7 ...", "PDF"),
        (b"\x89PNG\r\n", "damaged image"),
        (b"\0\0\0\x18ftypheic", "HEIC"),
        (b"7z\xbc\xaf\x27\x1c", "no zip"),
        (b"<!DOCTYPE html><p>Not found", "web page"),
        (b'[{"x": 1}]', "JSON"),
        (pickle.dumps([1]), "pickle"),
        (b"MATLAB 7.3 MAT-file", "MATLAB.*truncated"),
        (np.random.default_rng(0).bytes(2000), "not text"),
        (gzip.compress(GOOD.encode())[:-12], "truncated"),
        (GOOD + "5,1", "Row 6 has 2 fields.*truncated"),
        (GOOD.replace("2,3.5", "2,3,5"), "Row 3 has 4 fields"),
        (GOOD.replace("2,3.5", "3.5"), "Row 3 has 2 fields"),
        (GOOD.replace("2,3.5", '2,"3.5'), "Row 3.*quotation mark"),
        (GOOD.replace("b", "a"), "only one class, 'a'"),
        (GOOD.replace("3.5", "-Inf"), "infinite value.*'z' at row 3"),
        (GOOD.replace("3.5", "1e999"), "infinite"),
        (GOOD.replace("3.5", "1e300"), "limit of 1e.100.*'z' at row 3"),
        (GOOD + "1,2,a\n" * 600 + "1,2," + "b" * 20_000, "20,000 characters at row 606"),
        ("%%MatrixMarket matrix coordinate real general\n9 9 9000000000\n", "limit"),
        (GOOD.replace("z,class", "target,site"), "'target'.*continuous"),
        ("id,class\np,a\nq,a\nr,b\n", "no columns to use as features"),
        ("x,z\n1.5,2.5\n2.5,3.5\n4.5,1.5\n", "No column.*looks like a label"),
        ("1 1:2 3:1\n2 1:1 2:\n", "libsvm"),
        ("@relation r\n@attribute bag relational\n@data\n", "Relational"),
        ("@relation r\n@attribute x real\n@data\n{-1 2}\n", "line 4"),
        ("@relation r\n@attribute x real\n@attribute c {a,b}\n@data\n1,a\n2,z\n", "line 6"),
    ],
    ids=lambda value: repr(value)[:30] if isinstance(value, str) else "bytes",
)
def test_the_message_names_the_cause(content, message, read):
    with pytest.raises(DataError, match=message):
        read(content)


@pytest.mark.parametrize(
    "option",
    [
        {"separator": "::"},
        {"decimal": ";"},
        {"header": 0},
        {"header": 9},
        {"orientation": "up"},
        {"encoding": "?"},
    ],
)
def test_bad_options(option, read):
    with pytest.raises(DataError, match=next(iter(option))):
        read(GOOD.encode(), **option)


def test_a_file_that_is_not_there(tmp_path):
    with pytest.raises(DataError, match="Check the path"):
        read_dataset(tmp_path / "absent.csv")


@pytest.mark.parametrize(
    ("limit", "value"), [("MAX_UPLOAD_MB", 0), ("MAX_CELLS", 10), ("MAX_FEATURES", 2), ("MAX_CLASSES", 1)]
)
def test_limits(limit, value, read, monkeypatch):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(DataError, match=f"limit of {value}"):
        read(GOOD)


@pytest.mark.parametrize(
    "write",
    [
        lambda file, X: file.write(gzip.compress(X.tobytes())),
        lambda file, X: np.savez_compressed(file, X=X),
        lambda file, X: savemat(file, {"X": X}, do_compression=True),
    ],
)
def test_the_unpacked_size_is_limited(write, monkeypatch):
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 1)
    write(file := io.BytesIO(), np.zeros((500, 500)))
    with pytest.raises(DataError, match="unpacks"):
        read_dataset(file)


def test_small_files_that_describe_huge_tables(read):
    np.lib.format.write_array_header_1_0(
        array := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": (10**6, 10**6)}
    )
    book = openpyxl.Workbook()
    book.active["A1"] = book.active["Z1048576"] = 1
    book.save(workbook := io.BytesIO())
    ragged = "1,a\n" * 20_000 + "," * 20_000
    empty_rows = "%%MatrixMarket matrix coordinate real general\n100000000 2 1\n1 1 1\n"
    words = "@relation r\n" + "@attribute w string\n" * 3_000 + "@data\n" + "{}\n" * 3_000
    for content in (
        array.getvalue(),
        workbook.getvalue(),
        empty_rows,
        words,
        "1 2000000000:1\n2 1:1\n",
        ragged,
    ):
        with pytest.raises(DataError, match="limit"):
            read(content)


def test_a_long_string_in_many_cells_counts_as_unpacked(read, monkeypatch):
    book = openpyxl.Workbook()
    for _ in range(100):
        book.active.append(["long" * 8_000])
    book.save(file := io.BytesIO())
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 1)
    with pytest.raises(DataError, match="unpacks"):
        read(file.getvalue())


def test_any_word_of_a_matlab_file_may_be_damaged(read):
    """SciPy's reader would crash on some of these, and fill the memory on others."""
    labels = np.array(["a", "b"], object)
    savemat(file := io.BytesIO(), {"study": {"X": np.eye(2), "y": labels}})
    raw, n_refused = file.getvalue(), 0
    for place in range(128, len(raw), 4):
        for value in 0, 14, 77, 150_000_000:
            try:
                assert len(read(raw[:place] + struct.pack("<I", value) + raw[place + 4 :]).y) == 2
            except DataError:
                n_refused += 1
    assert n_refused > 100


def binary_workbook(cells, merges=()):
    """An .xlsb whose one sheet declares itself a million rows long."""

    def record(kind, content=b""):
        return (
            bytes([kind] if kind < 128 else [kind % 128 + 128, kind // 128]) + bytes([len(content)]) + content
        )

    def wide(text):
        return struct.pack("<I", len(text)) + text.encode("utf-16-le")

    sheet = record(129) + record(148, struct.pack("<4I", 0, 2**20 - 1, 0, 25)) + record(145)
    for (row, column), value in cells.items():
        sheet += record(0, struct.pack("<I13x", row))
        kind, content = (6, wide(value)) if isinstance(value, str) else (5, struct.pack("<d", value))
        sheet += record(kind, struct.pack("<2I", column, 0) + content)
    sheet += record(146)
    if merges:  # Each is its first and last row, then its first and last column.
        sheet += record(177, struct.pack("<I", len(merges)))
        sheet += b"".join(record(176, struct.pack("<4I", *merge)) for merge in merges) + record(178)
    link = '<Relationships><Relationship Id="r" Target="worksheets/sheet1.bin"/></Relationships>'
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        book = record(131) + record(156, bytes(8) + wide("r") + wide("one")) + record(144) + record(132)
        archive.writestr("xl/workbook.bin", book)
        archive.writestr("xl/_rels/workbook.bin.rels", link)
        archive.writestr("xl/worksheets/sheet1.bin", sheet + record(130))
    return file.getvalue()


def test_a_binary_workbook_is_refused_for_a_stray_cell_but_not_for_its_declared_extent(read):
    rows = [["x", "class"], *([i + 0.5, "ab"[i % 2]] for i in range(4))]
    cells = {(i, j): value for i, row in enumerate(rows) for j, value in enumerate(row)}
    assert read(binary_workbook(cells)).X.ravel().tolist() == [0.5, 1.5, 2.5, 3.5]
    with pytest.raises(DataError, match="row 1,048,576 and column 26"):
        read(binary_workbook(cells | {(2**20 - 1, 25): 1}))


def test_merged_labels_in_a_binary_workbook_are_not_taken_for_missing_ones(read):
    rows = [["x", "class"], [0.5, "a"], [1.5], [2.5, "b"], [3.5]]
    cells = {(i, j): value for i, row in enumerate(rows) for j, value in enumerate(row)}
    dataset = read(binary_workbook(cells, merges=[(1, 2, 1, 1), (3, 4, 1, 1)]))
    assert (dataset.y.tolist(), dataset.X.ravel().tolist()) == (list("aabb"), [0.5, 1.5, 2.5, 3.5])


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(
    st.lists(st.sampled_from([*',,;\t \n\n\n"#ab12', "1.5", "NA", "class", "id", "inf", "1:1"]), max_size=40)
)
def test_any_text_gives_a_sound_dataset_or_a_data_error(pieces):
    with contextlib.suppress(DataError):
        dataset = read_dataset(io.StringIO("".join(pieces)))
        assert dataset.X.shape == (len(dataset.y), len(dataset.feature_names))
        assert len(set(dataset.y)) > 1
