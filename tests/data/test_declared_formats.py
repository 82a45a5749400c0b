"""The formats of statistics and omics tools, which declare their types and roles."""

import gzip
import io
import struct

import h5py
import numpy as np
import pandas as pd
import pyarrow as pa
import pyreadstat
import pytest
from scipy import sparse
from scipy.io import mmwrite, savemat

from fda_core.data import DataError, read_dataset, read_unknowns

X = np.array([[0, 1.5, 0], [2, 0, 0], [0, 0, 3], [4, 0, 5]])
Y = ["ill", "ill", "well", "well"]
GENES = ["g1", "g2", "g3"]


def assert_is_x(dataset, names=GENES):
    np.testing.assert_array_equal(sparse.csr_matrix(dataset.X).toarray(), X)
    assert dataset.y.tolist() == Y
    assert names is None or dataset.feature_names == names


def test_spss_labels_are_names_and_declared_missing_values_are_gaps(tmp_path):
    frame = pd.DataFrame({"age": [30, 99, 50, 60, 70], "town": [1, 2, 3, 1, 2], "diagnosis": [1, 1, 2, 2, 9]})
    labels = {"age": {99: "refused"}, "town": {1: "A", 2: "B", 3: "C"}, "diagnosis": {1: "ill", 2: "well"}}
    pyreadstat.write_sav(
        frame.assign(seen=pd.Timestamp("2024-05-01")),
        path := tmp_path / "survey",
        variable_value_labels=labels,
        missing_ranges={"age": [99], "diagnosis": [9]},
        variable_measure={"town": "nominal"},
    )
    dataset = read_dataset(path)
    np.testing.assert_array_equal(dataset.X, [[30], [np.nan], [50], [60]])
    assert (dataset.y.tolist(), dataset.unknown_X.tolist()) == (Y, [[70]])
    assert read_dataset(path, add_features=["town"]).feature_names[1:] == ["town=A", "town=B", "town=C"]


def test_spss_value_labels_apply_to_new_files(tmp_path):
    frame = pd.DataFrame({"town": [1, 2, 1, 2], "pain": [1, 2, 3, 3], "state": [1, 1, 2, 2]})
    labels = {
        "town": {1: "A", 2: "B"},
        "pain": {1: "low", 2: "some", 3: "high"},
        "state": {1: "ill", 2: "well"},
    }
    measures = {"town": "nominal", "pain": "ordinal"}
    pyreadstat.write_sav(frame, tmp_path / "a", variable_value_labels=labels, variable_measure=measures)
    dataset = read_dataset(tmp_path / "a", "state")
    for exported in frame, frame.apply(lambda column: column.map(labels[column.name])):
        new = read_unknowns(io.StringIO(exported.to_csv(index=False)), dataset)
        np.testing.assert_array_equal(new.X, dataset.X)
        assert new.labels.tolist() == Y


@pytest.mark.parametrize(
    ("write", "format"),
    [(pyreadstat.write_sav, "MOYR8"), (pyreadstat.write_dta, "%tm"), (pyreadstat.write_xport, "MONYY7")],
)
def test_any_date_format_makes_a_date(write, format, tmp_path):
    frame = pd.DataFrame(X, columns=GENES).assign(since=[700.0, 701, 705, 720], state=Y)
    write(frame, tmp_path / "a", variable_format={"since": format})
    assert_is_x(read_dataset(tmp_path / "a"))


def test_the_weight_variable_of_spss_is_no_feature(read, tmp_path):
    frame = pd.DataFrame({"id": [c * 300 for c in "pqrs"], "w": [0.5, 1.2, 0.9, 2.1]})
    pyreadstat.write_sav(frame.assign(**dict(zip(GENES, X.T, strict=True)), state=Y), tmp_path / "a")
    raw = (tmp_path / "a").read_bytes()
    assert_is_x(read(raw[:76] + struct.pack("<i", 39) + raw[80:]))  # The long text takes 38 slots.


def test_spss_in_another_encoding(read, tmp_path):
    pyreadstat.write_sav(pd.DataFrame({"x": X[:, 0], "state": ["QQ", "QQ", "no", "no"]}), tmp_path / "a")
    raw = (tmp_path / "a").read_bytes()
    assert read(raw.replace(b"QQ", "sí".encode("mac_roman")), encoding="mac_roman").y[0] == "sí"
    named = raw.replace(b"\5\0\0\0UTF-8", b"\14\0\0\0windows-1251")
    assert read(named.replace(b"QQ", "да".encode("cp1251"))).y[0] == "да"


def test_a_file_that_crashes_the_library_is_refused(read, tmp_path):
    frame = pd.DataFrame({"x": X[:, 0], "state": [1, 1, 2, 2]})
    pyreadstat.write_sav(frame, tmp_path / "a", variable_value_labels={"state": {1: "ill", 2: "well"}})
    raw = (tmp_path / "a").read_bytes()
    kind = raw.index(b"STATE") - 20  # Text, with the labels of a number.
    with pytest.raises(DataError, match="damaged"):
        read(raw[:kind] + b"\1" + raw[kind + 1 :])


@pytest.mark.parametrize("version", [114, 118])
def test_stata(version, tmp_path):
    frame = pd.DataFrame(X, columns=GENES).assign(state=pd.Categorical(Y))
    frame.to_stata(tmp_path / "a", write_index=False, version=version)
    assert_is_x(read_dataset(tmp_path / "a"))


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(pd.DataFrame(X, columns=GENES).assign(state=Y), tmp_path / "a")
    assert_is_x(read_dataset(tmp_path / "a"))


def ints(*values):
    return struct.pack(f">{len(values)}i", *values)


def r_text(text):
    return ints(9 | 8 << 12, len(text.encode())) + text.encode()


def r_pairs(pairs):
    return b"".join(ints(2 | 1024, 1) + r_text(name) + part for name, part in pairs.items()) + ints(254)


def r(values, attributes=None):
    """A vector as R serializes it, by the type of its first value. None is an S4 object."""
    codes = {int: (13, ints), float: (14, struct.Struct(">d").pack), str: (16, r_text), bytes: (19, bytes)}
    code, write = (25, None) if values is None else codes[type(values[0])]
    body = b"" if values is None else ints(len(values)) + b"".join(map(write, values))
    return ints(code | 512) + body + r_pairs(attributes) if attributes else ints(code) + body


def r_file(content):
    start = b"X\n" + ints(2, 0x040000, 0x020300)
    return gzip.compress(
        b"RDX2\n" + start + r_pairs(content) if isinstance(content, dict) else start + content
    )


def r_frame(**columns):
    about = {"names": r(list(columns)), "class": r(["data.frame"]), "row.names": r([-(2**31), -4])}
    return r(list(columns.values()), about)


FACTOR = r([2, 2, 1, 1], {"levels": r(["well", "ill"]), "class": r(["factor"])})
COLUMNS = {name: r(column) for name, column in zip(GENES, X.T.tolist(), strict=True)}
MATRIX = r(X.ravel("F").tolist(), {"dim": r([4, 3]), "dimnames": r([ints(254), r(GENES)])})
CSC = sparse.csc_matrix(X.T)
SLOTS = {
    "i": r(CSC.indices.tolist()),
    "p": r(CSC.indptr.tolist()),
    "x": r(CSC.data.tolist()),
    "Dim": r([3, 4]),
}
R_FILES = {
    "data frame": r_frame(
        **COLUMNS,
        code=r([5, 6, 7, 5], {"levels": r(list("1234567")), "class": r(["factor"])}),
        seen=r([19000.0] * 4, {"class": r(["Date"])}),
        diagnosis=FACTOR,
    ),
    "the largest of a workspace": {"small": r_frame(state=FACTOR), "large": r_frame(**COLUMNS, state=FACTOR)},
    "a matrix as a column": r_frame(spectra=MATRIX, state=FACTOR),
    "labelled by haven": r_frame(
        **COLUMNS, state=r([1, 1, 2, 2], {"labels": r([1, 2], {"names": r(["ill", "well"])})})
    ),
    "a list of matrix and factor": r([MATRIX, FACTOR], {"names": r(["x", "y"])}),
    "a list of data frame and factor": r([r_frame(**COLUMNS), FACTOR], {"names": r(["x", "y"])}),
    "sparse, as triplets": {
        "counts": r(
            None,
            {name: r(part.tolist()) for name, part in zip("ijx", sparse.find(X), strict=True)}
            | {"Dim": r([4, 3]), "Dimnames": r([ints(254), r(GENES)]), "class": r(["dgTMatrix"])},
        ),
        "state": FACTOR,
    },
    "sparse, samples in columns": {
        "counts": r(None, SLOTS | {"Dimnames": r([r(GENES), r(list("pqrs"))]), "class": r(["dgCMatrix"])}),
        "state": FACTOR,
    },
}


@pytest.mark.parametrize("how", R_FILES)
def test_r(how, read):
    assert_is_x(dataset := read(r_file(R_FILES[how])))
    assert sparse.issparse(dataset.X) == how.startswith("sparse")


def r_range(n, start, step):
    """As R keeps 4:1, by its length, start and step."""
    about = [ints(1) + r_text("compact_intseq"), ints(1) + r_text("base"), r([13])]
    return (
        ints(238) + b"".join(ints(2) + part for part in about) + ints(254) + r([n, start, step]) + ints(254)
    )


def test_r_ranges_and_missing_values_from_haven_in_zstd(read):
    frame = r_frame(
        down=r_range(4.0, 9.0, -1.0),
        coded=r([1.5, 9.0, 2.5, 3.5], {"na_values": r([9.0])}),
        ranged=r([1.5, 2.5, 7.0, 8.0], {"na_range": r([7.0, 9.0])}),
        state=FACTOR,
    )
    dataset = read(pa.compress(gzip.decompress(r_file(frame)), "zstd", asbytes=True))
    np.testing.assert_array_equal(
        dataset.X.T, [[9, 8, 7, 6], [1.5, np.nan, 2.5, 3.5], [1.5, 2.5, np.nan, np.nan]]
    )
    with pytest.raises(DataError, match="limit"):
        read(r_file(r_frame(x=r_range(2e9, 1.0, 1.0))))


def hdf5(write, matlab=False):
    with h5py.File(buffer := io.BytesIO(), "w", userblock_size=512 * matlab) as file:
        write(file)
    start = b"MATLAB 7.3 MAT-file" * matlab
    return start + buffer.getvalue()[len(start) :]


def write_anndata(file, layout="csr"):
    if layout == "dense":
        file["X"] = X
    else:
        matrix = sparse.csr_matrix(X).asformat(layout)
        file.create_group("X").attrs.update({"encoding-type": f"{layout}_matrix", "shape": X.shape})
        for part in ("data", "indices", "indptr"):
            file["X"][part] = getattr(matrix, part)
    file.create_group("var").attrs.update({"_index": "_index", "column-order": []})
    file.create_group("obs").attrs.update({"_index": "_index", "column-order": ["cell_type", "n_genes"]})
    file["var/_index"], file["obs/_index"] = GENES, list("pqrs")
    file["obs/cell_type/codes"], file["obs/cell_type/categories"] = [1, 1, 0, 0], ["well", "ill"]
    file["obs/n_genes/values"], file["obs/n_genes/mask"] = [7, 8, 0, 12], [False, False, True, False]
    file["layers/doubled"] = 2 * X


@pytest.mark.parametrize("layout", ["dense", "csr", "csc"])
def test_anndata(layout, read):
    content = hdf5(lambda file: write_anndata(file, layout))
    assert_is_x(dataset := read(content))
    assert (sparse.issparse(dataset.X), dataset.sample_names.tolist()) == (layout != "dense", list("pqrs"))
    np.testing.assert_array_equal(read(content, sheet="doubled").X, 2 * X)
    asked = read(content, features=["n_genes"]).X
    np.testing.assert_array_equal(sparse.csr_matrix(asked).toarray().ravel(), [7, 8, np.nan, 12])


def test_anndata_with_a_column_called_index(read):
    def write(file):
        write_anndata(file)
        file["obs/index"], file["obs"].attrs["column-order"] = [0, 1, 0, 1], ["index", "cell_type"]

    dataset = read(hdf5(write), "cell_type")
    assert (dataset.sample_names.tolist(), dataset.groups) == (list("pqrs"), None)


@pytest.mark.parametrize("where", ["AnnData", "NumPy", "R", "MATLAB"])
@pytest.mark.parametrize(
    ("part", "k", "value"),
    [("indptr", -1, -1), ("indptr", 1, 9), ("indptr", 2, 0), ("indices", 0, 4), ("indices", 0, -1)],
)
def test_a_damaged_sparse_matrix_is_refused(where, part, k, value, read):
    matrix = sparse.csc_matrix(X)
    savemat(file := io.BytesIO(), {"X": matrix, "y": [1, 1, 2, 2]})
    sound = getattr(matrix, part).tobytes()
    getattr(matrix, part)[k] = value
    content = file.getvalue().replace(sound, getattr(matrix, part).tobytes())

    def write(file):
        write_anndata(file, "csc")
        file["X"][part][k] = value

    if where == "AnnData":
        content = hdf5(write)
    elif where == "NumPy":
        sparse.save_npz(file := io.BytesIO(), matrix)
        content = file.getvalue()
    elif where == "R":
        slots = {
            name: r(a.tolist())
            for name, a in zip("ipx", (matrix.indices, matrix.indptr, matrix.data), strict=True)
        }
        content = r_file(r(None, slots | {"Dim": r([4, 3]), "class": r(["dgCMatrix"])}))
    with pytest.raises(DataError, match="damaged"):
        read(content)


def test_anndata_before_version_0_7(read):
    def write(file):
        file["X"], file["uns/state_categories"] = X, np.array(["well", "ill"], "S")
        file["obs"] = np.rec.fromarrays([np.array(list("pqrs"), "S"), [1, 1, 0, 0]], names="index,state")
        file["var"] = np.rec.fromarrays([np.array(GENES, "S")], names="index")

    assert_is_x(read(hdf5(write)))


@pytest.mark.parametrize("how", ["link", "storage", "virtual", "huge"])
def test_hdf5_leads_to_no_other_file_and_no_huge_array(how, read, tmp_path):
    other = str(tmp_path / "other.h5")
    with h5py.File(other, "w") as file:
        file["X"] = X

    def write(file):
        write_anndata(file)
        del file["X"]
        if how == "link":
            file["X"] = h5py.ExternalLink(other, "X")
        elif how == "storage":
            file.create_dataset("X", X.shape, float, external=[(other, 0, X.nbytes)])
        elif how == "virtual":
            layout = h5py.VirtualLayout(X.shape, float)
            layout[:] = h5py.VirtualSource(other, "X", X.shape)
            file.create_virtual_dataset("X", layout)
        else:
            file.create_dataset("X", (10**6, 10**5), float, chunks=True)

    with pytest.raises(DataError, match="limit" if how == "huge" else "another file"):
        read(hdf5(write))


@pytest.mark.parametrize("is_sparse", [False, True])
def test_matlab_7_3(is_sparse, read):
    def write(file):
        if is_sparse:
            matrix = sparse.csc_matrix(X)
            file["fea/data"], file["fea/ir"], file["fea/jc"] = matrix.data, matrix.indices, matrix.indptr
            file["fea"].attrs["MATLAB_sparse"] = len(X)
        else:
            file["fea"] = X.T
        for name in set(Y):
            file[f"#refs#/{name}"] = np.array([[ord(letter)] for letter in name], "uint16")
            file[f"#refs#/{name}"].attrs["MATLAB_class"] = np.bytes_("char")
        file["gnd"] = np.array([[file[f"#refs#/{name}"].ref for name in Y]], h5py.ref_dtype)
        file["gnd"].attrs["MATLAB_class"] = np.bytes_("cell")

    assert_is_x(dataset := read(hdf5(write, matlab=True)), names=None)
    assert sparse.issparse(dataset.X) == is_sparse


def lines(*rows):
    return "".join("\t".join(map(str, row)) + "\n" for row in rows)


BY_SAMPLE = [[*x, 7 + i % 2, 0.5 * i, y] for i, (x, y) in enumerate(zip(X, Y, strict=True))]
BY_GENE = [[name, *column] for name, column in zip(GENES, X.T, strict=True)]
GEO = lines(
    ["!Series_title", '"A study"'],
    ["!Sample_title", *(f'"mouse {i}"' for i in range(4))],
    ["!Sample_characteristics_ch1", '"age: 3"', '"state: ill"', '"age: 9"', '"age: 8"'],
    ["!Sample_characteristics_ch1", '"state: ill"', '""', '"state: well"', '"state: well"'],
    ["!series_matrix_table_begin"],
    ['"ID_REF"', *"pqrs"],
    *BY_GENE,
    ["!series_matrix_table_end"],
)
GCT = lines(["#1.2"], [3, 4], ["Name", "Description", *"pqrs"], *([g, 1, *x] for g, *x in BY_GENE))
MWTAB = lines(
    ["#METABOLOMICS WORKBENCH STUDY_ID:ST1"],
    *(
        ["SUBJECT_SAMPLE_FACTORS  ", "-", "pqrs"[i], f"Diet:fat | State:{Y[i]}", f"Mass={i}.5"]
        for i in (3, 1, 2, 0)
    ),
    ["MS_METABOLITE_DATA_START"],
    ["Samples", *"pqrs"],
    ["Factors", *(f"Diet:fat | State:{y}" for y in Y)],
    *BY_GENE,
    ["MS_METABOLITE_DATA_END"],
)
TEXTS = {
    "Orange": lines(
        [*GENES, "class", "mass", "state"],
        ["c", "continuous", "c", "7 8", "c", "d"],
        ["", "unit=g", "", "ignore", "meta", "class"],
        *BY_SAMPLE,
    ),
    "Orange on one line": lines(["C#g1", "g2", "g3", "mD#class", "i#mass", "cD#state"], *BY_SAMPLE),
    "GEO": GEO,
    "GCT 1.3": lines(
        ["#1.3"],
        [3, 4, 0, 2],
        ["id", *"pqrs"],
        ["state", *Y],
        ["mass", 1.5, 2.5, 3.5, 4.5],
        *BY_GENE,
    ),
    "mwTab": MWTAB,
}


@pytest.mark.parametrize("how", TEXTS)
@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_facts_about_the_samples_are_not_features(how, line_end, read):
    assert_is_x(read(TEXTS[how].replace("\n", line_end).encode()))


def test_geo_keeps_each_value_of_a_repeated_key(read):
    more = lines(["!Sample_characteristics_ch1", *(f'"state: {word}"' for word in ("fed", "unfed") * 2)])
    text = GEO.replace("!series_matrix_table_begin", more + "!series_matrix_table_begin")
    assert_is_x(read(text, "state"))
    assert read(text, "state (2)").y.tolist() == ["fed", "unfed"] * 2


def test_gct_descriptions_and_missing_facts(read):
    head = ["id", "symbol", "pr_gene_title", *"pqrs"], ["state", "na", "na", "a", "a", "b", -666]
    genes = ([g, "x", title, *x] for (g, *x), title in zip(BY_GENE, ["zyxin", -666, "na"], strict=True))
    dataset = read(
        lines(["#1.3"], [3, 4, 2, 2], *head, ["dose", -666, -666, 1.5, -666, 2, 3], *genes),
        add_features=["dose"],
    )
    assert (dataset.descriptions, dataset.unknown_names.tolist()) == ({"g1": "zyxin"}, ["s"])
    np.testing.assert_array_equal(dataset.X[:, 0], [1.5, np.nan, 2])


@pytest.mark.parametrize("types", [["d", "discrete", "d"], ["0 1", "0 2 4", "a b"]])
def test_orange_with_only_discrete_columns_and_gaps(types, read):
    rows = [1, 4, "a"], [0, "~", "a"], [1, 2, "b"], ["NA", 2, "b"], [0, 4, "~"], [0, 2, "NA"], [1, 2, "NA"]
    dataset = read(lines(["hair", "legs", "type"], types, ["", "", "class"], *rows))
    assert (dataset.categories, dataset.y.tolist()) == (
        {"hair": ["0", "1"], "legs": ["2", "4"]},
        list("aabb"),
    )
    assert (np.isnan(dataset.X).sum(axis=1).tolist(), len(dataset.unknown_X)) == ([0, 2, 0, 2], 3)


@pytest.mark.parametrize("text", [GEO, GCT, MWTAB], ids=["GEO", "GCT", "mwTab"])
def test_a_table_cut_short_is_refused(text, read):
    with pytest.raises(DataError, match=r"truncated|no complete table"):
        read(text[: text.index("g3")])


@pytest.mark.parametrize(
    "cls",
    ["# ill well\n0 0 1 1", "#well ill\n1 1 0 0", "# ill well\nb b a a", "# well ill\nill ill well well"],
)
def test_gct_with_cls(cls, read):
    assert_is_x(dataset := read(GCT, labels=io.StringIO("4 2 1\n" + cls)))
    assert any("by order" in note for note in dataset.notes)


@pytest.mark.parametrize("matrix", [X, X.T], ids=["rows", "columns"])
def test_matrix_market_lies_as_its_labels_tell(matrix, read):
    mmwrite(file := io.BytesIO(), sparse.coo_matrix(matrix))
    labels = "".join(f"AAC{i}-1\t{y}\n" for i, y in enumerate(Y))
    assert_is_x(dataset := read(file.getvalue(), labels=io.StringIO(labels)), names=None)
    assert (read_unknowns(file, dataset).X != dataset.X).nnz == 0


def test_a_square_matrix_is_a_question(read):
    mmwrite(file := io.BytesIO(), sparse.coo_matrix(np.triu(np.ones((4, 4)))))
    with pytest.raises(DataError, match="rows or its columns"):
        read(file.getvalue(), labels=io.StringIO("a\na\nb\nb\n"))


def test_plink(read):
    rows = [f"F{i // 2} I{i} 0 0 {1 + i % 2} {[1, 1, 2, 2][i % 4]} {i % 3} NA\n" for i in range(8)]
    dataset = read("FID IID PAT MAT SEX PHENOTYPE rs1_A rs2_G\n" + "".join(rows) + "F9 I9 0 0 1 -9 1 2\n")
    assert (dataset.feature_names, dataset.label_column) == (["rs1_A", "rs2_G"], "PHENOTYPE")
    assert (dataset.unknown_names.tolist(), dataset.group_column) == (["I9"], "FID")


def test_plink_people_are_numbered_within_their_family(read):
    rows = [f"F{i // 2} {1 + i % 2} 0 0 1 {1 + i % 2} {i % 3}\n" for i in range(8)]
    dataset = read("FID IID PAT MAT SEX PHENOTYPE rs1_A\n" + "".join(rows))
    assert (dataset.sample_names[:3].tolist(), dataset.groups[:3].tolist()) == (
        ["F0_1", "F0_2", "F1_1"],
        ["F0", "F0", "F1"],
    )
