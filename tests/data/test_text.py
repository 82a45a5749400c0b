"""Delimited text, however it was saved, reads as the clean table does."""

import bz2
import gzip
import io
import lzma
import zipfile

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from fda_core.data import DataError, read_dataset, read_table
from fda_core.data.reading.layout import splitting
from fda_core.runtime.progress import reporting


def csv(frame, **options):
    return frame.to_csv(**{"index": False, "lineterminator": "\n"} | options)


def transposed(frame):
    return frame.set_axis([f"S{i}" for i in range(len(frame))]).T


def inserted(text, at, line):
    lines = text.splitlines()
    return "\n".join([*lines[:at], line, *lines[at:]]) + "\n"


def zipped(text):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in {"a/data.csv": text, "a/.DS_Store": "\0", "__MACOSX/a/._data.csv": "\0"}.items():
            archive.writestr(name, content)
    return buffer.getvalue()


SAVED = {
    "tabs": lambda f: csv(f, sep="\t"),
    "bars": lambda f: csv(f, sep="|"),
    "semicolons and decimal commas": lambda f: csv(f, sep=";", decimal=","),
    "quoted decimal commas": lambda f: csv(f, decimal=","),
    "spaces and decimal commas": lambda f: csv(f, sep=" ", decimal=","),
    "aligned with spaces": lambda f: f.to_string(index=False),
    "aligned with tabs": lambda f: csv(f, sep="\t").replace("\telm", "\t\telm"),
    "all quoted": lambda f: csv(f, quoting=1),
    "stray spaces": lambda f: csv(f).replace(",", " , "),
    "trailing separators": lambda f: csv(f).replace("\n", ",\n"),
    "trailing separators below the header": lambda f: csv(f).replace("\n", ",\n").replace("kind,", "kind"),
    "CRLF": lambda f: csv(f).replace("\n", "\r\n").encode(),
    "CR": lambda f: csv(f).replace("\n", "\r").encode(),
    "CR CR LF": lambda f: csv(f).replace("\n", "\r\r\n").encode(),
    "BOM": lambda f: csv(f).encode("utf-8-sig"),
    "UTF-16": lambda f: csv(f, sep="\t").encode("utf-16"),
    "gzip": lambda f: gzip.compress(csv(f).encode()),
    "bzip2": lambda f: bz2.compress(csv(f).encode()),
    "xz": lambda f: lzma.compress(csv(f).encode()),
    "zip": lambda f: zipped(csv(f)),
    "titles": lambda f: "Trees, measured in May\nOperator:,Ann\n\n" + csv(f),
    "padded titles": lambda f: "Trees;;;\nYear;2024;;\n;;;\n" + csv(f, sep=";", decimal=","),
    "more titles than rows": lambda f: "".join(f"setting {i},on\n" for i in range(20)) + csv(f),
    "a long title over spaces": lambda f: "Trees that were measured in the north wood\n" + csv(f, sep=" "),
    "a title one field short": lambda f: "Trees,north wood,May\n" + csv(f),
    "Excel's hint": lambda f: "sep=;\n" + csv(f, sep=";"),
    "comments": lambda f: "# a, b, c, d\n" + inserted(csv(f), 5, "# second day"),
    "NumPy's header": lambda f: "# " + csv(f, sep=" "),
    "units": lambda f: inserted(csv(f), 1, "cm,cm,kg,"),
    "no units": lambda f: inserted(csv(f), 1, "-,-,,"),
    "numbered columns": lambda f: "1,2,3,4\n" + csv(f),
    "columns numbered below the header": lambda f: inserted(csv(f), 1, "1,2,3,4"),
    "R's names above the header": lambda f: "V1,V2,V3,V4\n" + csv(f),
    "dates under any name": lambda f: csv(f.assign(felled=45400 + np.arange(12) ** 2)),
    "groups of columns": lambda f: "Size,Size,Weight,Tree\n" + csv(f),
    "groups of columns, named once": lambda f: "Size,,Weight,Tree\n" + csv(f),
    "dates as serial numbers": lambda f: csv(f.assign(**{"Sampling date": 45400 + np.arange(12) // 3})),
    "lists in a column": lambda f: csv(f.assign(tags=[";".join("123456789" * (i + 1)) for i in range(12)])),
    "a remark of two lines": lambda f: csv(f.assign(remark=["bent,\ndry"] + [None] * 11)),
    "header repeated": lambda f: inserted(csv(f), 7, "length,width,mass,kind"),
    "Markdown": lambda f: inserted(csv(f, sep="|"), 1, "---|---|---|---"),
    "a sum in the margin": lambda f: csv(f.assign(**{"": [3.5] + [None] * 11})),
    "a column of remarks": lambda f: csv(f.assign(remark=["bent", "dry"] + [None] * 10)),
    "footnote": lambda f: csv(f) + "\nSource: field notes\n",
    "totals": lambda f: csv(f[["kind", "length", "width", "mass"]]) + "Total,60.1,55.3,61.2\n",
    "empty rows and columns": lambda f: ",,,,,\n" + "".join(f",{line},\n\n" for line in csv(f).splitlines()),
    "pandas index": lambda f: csv(f, index=True),
    "pandas index saved twice": lambda f: csv(f.reset_index(names="Unnamed: 0"), index=True),
    "filtered index": lambda f: csv(f.set_axis(np.arange(12) ** 2), index=True),
    "row numbers under any name": lambda f: csv(f.assign(tree=range(1, 13))),
    "numeric ids": lambda f: csv(f.assign(SampleID=np.arange(12) * 37 + 1000)),
    "R row names": lambda f: csv(
        f.set_axis(np.arange(12) * 7 + 2001), index=True, index_label=False, sep=" "
    ),
    "ids with spaces": lambda f: csv(f.set_axis([f"tree {i}" for i in range(12)]), index=True, sep="\t"),
    "samples in columns": lambda f: csv(transposed(f[["kind", "length", "width", "mass"]]), index=True),
    "labels in the last row": lambda f: csv(transposed(f), index=True),
    "labels as the header": lambda f: csv(f.set_index("kind").T, index=True),
    "R samples in columns": lambda f: csv(
        transposed(f).iloc[::-1].iloc[[0, 3, 2, 1]], index=True, index_label=False
    ),
    "numbers about the samples": lambda f: csv(
        transposed(f.assign(age=range(40, 52))[["age", "kind", "length", "width", "mass"]]), index=True
    ),
    "annotated features": lambda f: csv(transposed(f).assign(note=["a", "b", "c", ""]), index=True),
}


@pytest.mark.parametrize("how", SAVED)
def test_reads_as_the_clean_table(how, frame, read, assert_is_frame):
    assert_is_frame(read(SAVED[how](frame)))


@pytest.mark.parametrize("order", [[0, 1, 2, 3], [3, 0, 1, 2]])
@pytest.mark.parametrize("options", [{}, {"sep": ";", "decimal": ","}, {"sep": " "}])
def test_without_a_header_no_row_is_lost(order, options, frame, read, assert_is_frame):
    assert_is_frame(read(csv(frame.iloc[:, order], header=False, **options)), named=False)


@pytest.mark.parametrize("names", [["400", "402.5", "405", "oil"], ["0", "1", "2", "class"]])
def test_numbers_can_be_column_names(names, frame, read, assert_is_frame):
    dataset = read(csv(frame.set_axis(names, axis=1)))
    assert_is_frame(dataset, named=False)
    assert dataset.feature_names == names[:3]


def test_numeric_labels_in_a_row(read):
    dataset = read("Sample,a,b,c,d\nLabel,0,0,1,1\ng1,1.5,2.5,3.5,4.5\ng2,5,6,7,9\n")
    assert dataset.y.tolist() == ["0", "0", "1", "1"]
    assert dataset.X.T.tolist() == [[1.5, 2.5, 3.5, 4.5], [5, 6, 7, 9]]


def test_annotations_of_both_the_samples_and_the_features(read):
    about = ",subtype,a,b,c,d,e,f\nsite,,u,u,v,v,u,v\nER,,0,0,0,1,1,1\ngrade,,1,2,1,2,1,2\n"
    dataset = read(about + "".join(f"g{k},{'xy'[k % 2]},{k}.5,2,3,4,5,6\n" for k in range(8)))
    assert (dataset.label_column, dataset.feature_names) == ("site", [f"g{k}" for k in range(8)])


def test_a_named_row_of_units_is_no_row_of_classes(read):
    rows = "".join(f"t{i},1,1,2,2,2,{i % 3},{'ab'[i % 2]}\n" for i in range(8))
    assert read("tree,a,b,c,d,e,f,kind\nunit,cm,cm,cm,kg,kg,kg,\n" + rows).X.shape == (8, 6)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "cp1252"])
def test_accents_survive(encoding, frame, read):
    text = csv(frame.rename(columns={"kind": "Variété", "mass": "g/m²"})).replace("oak", "chêne")
    dataset = read(text.encode(encoding), "Variété")
    assert (dataset.y[-1], dataset.feature_names[-1]) == ("chêne", "g/m²")


def test_guesses_are_recorded_and_can_be_given_back(frame):
    file = io.BytesIO(("Arbres mesurés en été\n" + csv(frame, sep=";", decimal=",")).encode("cp1252"))
    table = read_table(file)
    options = {"encoding": "cp1252", "separator": ";", "decimal": ",", "header": True, "orientation": "rows"}
    assert {name: getattr(table, name) for name in options} == options
    assert table.header_row == 2
    assert table.kinds == ["number", "number", "number", "text"]
    assert table.preview(rows=2).equals(read_table(file, **options).preview(rows=2))
    assert table.preview(rows=2).shape == (2, 4)
    assert any("row 1" in note for note in table.notes)


def test_guesses_can_be_overridden(frame, read, assert_is_frame):
    assert_is_frame(read(csv(frame, sep="~"), separator="~"))
    assert_is_frame(read("a,b,c,d\n1,2,3,x\n" + csv(frame), header=3))
    assert read(csv(frame).replace("oak", "дуб").encode("cp1251"), encoding="cp1251").y[-1] == "дуб"
    assert len(read_table(io.StringIO(csv(frame)), header=False)) == 13
    assert read_table(io.StringIO(csv(frame)), orientation="columns").numbers.shape == (4, 13)


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["1,234.5", "12,000", "−3", "4e-1"], [1234.5, 12000, -3, 0.4]),
        (["1.234,5", "12 000", ",5", "+4"], [1234.5, 12000, 0.5, 4]),
        (["1.5", "2,5", "1.250", "1,125"], [1.5, 2.5, 1.25, 1.125]),
        (["12%", "$3.50", "1'000", "7."], [12, 3.5, 1000, 7]),
        (["(1.5)", "2.5-", "１４.５", "1,23,456"], [-1.5, -2.5, 14.5, 123456]),
        (["14%", "0.2", "0.35", "8 %"], [0.14, 0.2, 0.35, 0.08]),
        (["TRUE", "false", "", "True"], [1, 0, np.nan, 1]),
        (["1.5", "10²", "2.5", "3"], [1.5, np.nan, 2.5, 3]),
        (["1.5", "NA", "?", "#DIV/0!"], [1.5, np.nan, np.nan, np.nan]),
    ],
)
def test_numbers_as_people_write_them(cells, numbers, read):
    dataset = read("x;class\n" + "".join(f"{cell};{'ab'[i % 2]}\n" for i, cell in enumerate(cells)))
    np.testing.assert_array_equal(dataset.X[:, 0], numbers)


def test_an_ambiguous_comma_is_noted(read):
    text = "x;class\n1,234;a\n2,500;a\n3,100;b\n"
    assert read(text).X[0, 0] == 1.234
    assert any("'1,234'" in note for note in read(text).notes)
    assert read(text, decimal=".").X[0, 0] == 1234


def test_words_in_a_numeric_column_are_reported(frame, read):
    frame["mass"] = ["<LOD"] * 7 + ["lost", 1, 2, 3, 4.5]
    dataset = read(csv(frame))
    np.testing.assert_array_equal(dataset.X[:, 2], [np.nan] * 8 + [1, 2, 3, 4.5])
    assert any(all(part in note for part in ("8 cells", "<LOD", "lost", "mass")) for note in dataset.notes)


def test_a_measurement_that_is_mostly_one_word(frame, read):
    dataset = read(csv(frame.assign(zinc=["below"] * 8 + [1.5, 2.5, 3.5, 4.5])))
    np.testing.assert_array_equal(dataset.X[:, 3], [np.nan] * 8 + [1.5, 2.5, 3.5, 4.5])


def test_numbers_with_mixed_units_are_named_as_the_cause(frame, read):
    dataset = read(csv(frame.assign(depth=[f"{i}.5 {'mc'[i % 2]}m" for i in range(12)])))
    assert any("'depth'" in note and "'0.5 mm'" in note for note in dataset.notes)


def test_each_column_has_its_own_evidence_for_the_decimal_mark(read):
    rows = [f"{i // 2 + 1}.{i % 2 + 1};{i},25;1.70{i};{i}.5;2,50{i};{'ab'[i % 2]}\n" for i in range(6)]
    assert read("plot;height;mass;pasted;girth;class\n" + "".join(rows)).X[1].tolist() == [
        1.25,
        1701,
        1.5,
        2.501,
    ]


def test_many_ids_with_points_stay_ids_among_decimal_commas(read):
    rows = [f"{i // 3 + 1}.{i % 3 + 1};{i},25;{i},5;{'ab'[i // 9]}\n" for i in range(18)]
    dataset = read("plot;height;mass;class\n" + "".join(rows))
    assert (dataset.id_column, dataset.columns) == ("plot", ["height", "mass"])


def test_a_tie_between_the_marks_goes_by_the_separator(read):
    rows = [f"{i},25;{i}.5;1.70{i};{'ab'[i % 2]}\n" for i in range(6)]
    assert read("height;pasted;mass;class\n" + "".join(rows)).X[1].tolist() == [1.25, 1.5, 1701]


@pytest.mark.parametrize(("sign", "encoding"), [("°C", "cp1252"), ("µ±²", "cp1252"), ("−°", "utf-8")])
def test_short_files_full_of_signs(sign, encoding, read):
    text = "t,class\n" + f"1,20{sign}\n2,30{sign}\n" * 6
    assert set(read(text.encode(encoding)).y) == {f"20{sign}", f"30{sign}"}


def test_repeated_names_take_the_name_of_their_group(frame, read):
    text = "left,,right,,tree\n" + csv(frame.iloc[:, [0, 1, 0, 1, 3]])
    assert read(text).feature_names[1:3] == ["left width", "right length"]


@pytest.mark.parametrize("separator", [",", " "])
def test_a_file_of_many_blocks(separator, frame, read, assert_is_frame, monkeypatch):
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", 40)
    text = csv(frame.assign(remark=["a\nb\nc", "", '5" nail'] * 4), sep=separator, na_rep="NA")
    done = []
    with reporting(done.append):
        assert_is_frame(
            read(
                "Trees\n" + text.replace(f"{separator}\n", f"{separator}NA\n"),
                "kind",
                exclude_features="remark",
            )
        )
    assert done == sorted(done)
    assert len(set(done)) > 5


def test_a_quotation_mark_left_open_in_the_last_column(frame, read):
    with pytest.raises(DataError, match=r"Row 10.*never closed"):
        read(csv(frame).replace("oak", '"oak', 1))


def test_repeated_names_are_numbered(frame, read):
    dataset = read(csv(frame.set_axis(["a", "a", "a (2)", "kind"], axis=1)))
    assert dataset.feature_names == ["a", "a (3)", "a (2)"]


def test_paths_and_open_files(frame, tmp_path, assert_is_frame):
    path = tmp_path / "trees.xlsx"  # The extension does not matter.
    path.write_text(csv(frame))
    with path.open("rb") as binary, path.open() as text:
        for source in (path, str(path), binary, binary, text):
            assert_is_frame(dataset := read_dataset(source))
            assert dataset.name == "trees.xlsx"


@settings(derandomize=True, deadline=None, max_examples=40, database=None)
@given(
    rows=st.lists(st.tuples(*[st.floats(-1e12, 1e12)] * 3), min_size=4, max_size=7),
    separator=st.sampled_from(",;\t| "),
    decimal=st.sampled_from(".,"),
    header=st.booleans(),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
)
def test_what_pandas_writes_is_read_back_exactly(rows, separator, decimal, header, encoding, line_end):
    y = [["red, dark", "blue"][i % 2] for i in range(len(rows))]
    frame = pd.DataFrame(rows, columns=["a", "b", "c"]).assign(colour=y)
    text = csv(frame, sep=separator, decimal=decimal, header=header, lineterminator=line_end)
    dataset = read_dataset(io.BytesIO(text.encode(encoding)))
    np.testing.assert_array_equal(dataset.X, rows)
    assert dataset.y.tolist() == y
