"""One set of individuals, as each program of population genetics writes it."""

import io

import numpy as np
import openpyxl
import pytest

from fda_core.data import DataError, read_table, read_unknowns

# Name, population, and the two alleles at each of three loci. 0 is missing.
VOLES = [
    ("n1", 1, [(90, 128), (201, 201), (5, 5)]),
    ("n2", 1, [(128, 90), (0, 0), (5, 6)]),
    ("s1", 2, [(124, 124), (201, 207), (6, 6)]),
    ("s2", 2, [(124, 128), (207, 207), (6, 5)]),
]
SHARES = {
    "A=90": [0.5, 0.5, 0, 0],
    "A=124": [0, 0, 1, 0.5],
    "A=128": [0.5, 0.5, 0, 0.5],
    "B=201": [1, np.nan, 0.5, 0],
    "B=207": [0, np.nan, 0.5, 1],
    "C=5": [1, 0.5, 0, 0.5],
    "C=6": [0, 0.5, 1, 0.5],
}
GENALEX = [
    [3, 4, 2, 2, 2],
    ["Voles", None, None, 1, 2],
    ["Sample", "Pop", "A", None, "B", None, "C", None, None, "X"],
    *([name, pop, *np.ravel(loci).tolist(), None, 50.5 + pop] for name, pop, loci in VOLES),
]


def delimited(rows, separator):
    return "".join(separator.join("" if c is None else str(c) for c in row) + "\n" for row in rows)


def workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(file := io.BytesIO())
    return file.getvalue()


def genepop(loci, between=" "):
    rows = [f"{name} , " + between.join(f"{a:03}{b:03}" for a, b in pairs) for name, _, pairs in VOLES]
    return "\n".join(["Voles, 2024", loci, "POP", *rows[:2], "pop ", *rows[2:], ""])


def structure(flags=()):
    rows = [
        [name, pop, *flags, *(pair[k] or -9 for pair in loci)] for name, pop, loci in VOLES for k in (0, 1)
    ]
    return delimited(rows, " ")


ONE_ROW = delimited([[name, pop, *(a or -9 for a in np.ravel(loci))] for name, pop, loci in VOLES], "\t")
FILES = {
    "GenAlEx": delimited(GENALEX, ","),
    "GenAlEx with tabs": delimited(GENALEX, "\t"),
    "GenAlEx with both columns named": delimited(GENALEX, ";").replace("A;;B;;C;", "A;A2;B;B2;C;C2"),
    "GenAlEx in a workbook": workbook(GENALEX),
    "Genepop": genepop("A\nB\nC"),
    "Genepop over several lines": genepop("A, B, C", "\n"),
    "STRUCTURE": "A B C\n" + structure(),
    "STRUCTURE with distances and a flag": "A B C\n-1 2.5 -1\n" + structure([1]),
    "STRUCTURE from Stacks": "# Stacks v2\n\t\tA\tB\tC\n" + structure().replace("-9", "0"),
    "STRUCTURE with one row each": "A B C\n" + ONE_ROW,
}


@pytest.mark.parametrize("how", FILES)
def test_alleles_are_categories(how, read):
    dataset = read(FILES[how])
    assert (dataset.columns, dataset.groups) == (["A", "B", "C"], None)
    np.testing.assert_equal(dict(zip(dataset.feature_names, dataset.X.T.tolist(), strict=True)), SHARES)
    assert dataset.sample_names.tolist() == ["n1", "n2", "s1", "s2"]
    assert dataset.y.tolist() == (["n2", "n2", "s2", "s2"] if "Genepop" in how else ["1", "1", "2", "2"])


def test_individuals_are_assigned_from_a_file_of_another_program(read):
    dataset = read(FILES["GenAlEx"])
    new = read_unknowns(io.StringIO("Strays\nC, B, A\nPop\nq, 0505 000000 090999\n"), dataset)
    shares = dict(zip(dataset.feature_names, new.X[0], strict=True))
    np.testing.assert_equal([shares[name] for name in ("A=90", "B=201", "C=5")], [1, np.nan, 1])
    assert (list(new.unseen), new.labels) == (["A"], None)


def test_in_binary_data_zero_is_an_allele(read):
    dataset = read("2,4,2,2,2\nBands,,,N,S\nId,Pop,A,B\na,,1,0\nb,,0,-1\nc,,1,1\nd,,1,1\n")
    assert (dataset.feature_names, dataset.y.tolist()) == (["A=0", "A=1", "B=0", "B=1"], list("NNSS"))
    np.testing.assert_array_equal(dataset.X[1], [1, 0, np.nan, np.nan])


def test_structure_without_loci_is_known_by_its_name_or_its_gaps(tmp_path):
    (path := tmp_path / "voles.str").write_text(ONE_ROW)
    assert read_table(path).text(2).tolist() == ["90/128", "90/128", "124/124", "124/128"]
    assert read_table(io.StringIO(structure([1]))).declared.genotypes == {3, 4, 5}
    assert len(read_table(io.StringIO(structure()), header=False)) == 8


@pytest.mark.parametrize(
    "text",
    [
        "id class x z\n" + "".join(f"p{i // 2} {i // 6} {i} {2 * i}\n" for i in range(12)),
        "class x z\n" + "".join(f"p{i} {i // 6} {i} {2 * i}\n" for i in range(12)),
        "1,2,1,2\n" + "3,4,2,1\n" * 5,
    ],
    ids=["replicates", "row names", "counts"],
)
def test_ordinary_tables_are_not_genotypes(text):
    assert read_table(io.StringIO(text)).format == "text"


@pytest.mark.parametrize(("how", "cut"), [("GenAlEx", "s2"), ("Genepop", " 006005")])
def test_a_file_cut_short_is_refused(how, cut, read):
    with pytest.raises(DataError, match="truncated"):
        read(FILES[how][: FILES[how].rindex(cut)])
