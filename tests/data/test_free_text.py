"""Free text as counts of words, and raw text as new samples."""

import io

import numpy as np
import pandas as pd
import pytest

from fda_core.data import DataError, read_dataset, read_unknowns
from fda_core.data.reading.roles.words import words

REVIEWS = [
    "Good food, good wine, and a view",
    'The "soup" was cold; so was the room',
    "Good staff.\nWe came back, twice, gladly, soon",
    "# 1 on my list of bad places",
    "// a good start",
    "Total waste of a cold evening",
]
MOODS = ["up", "down"] * 3


@pytest.fixture
def reviews():
    return pd.DataFrame({"review": REVIEWS, "mood": MOODS})


def counts(data, X, row):
    return {data.feature_names[j]: n for j, n in zip(X[row].indices, X[row].data, strict=True)}


@pytest.mark.parametrize("separator", [",", ";", "\t", None])
@pytest.mark.parametrize("layout", [["review", "mood"], ["mood", "review"], ["id", "review", "mood"]])
def test_text_is_used_when_there_is_nothing_else(separator, layout, reviews):
    table = reviews.assign(id=range(6))[layout]
    data = read_dataset(io.StringIO(table.to_csv(sep=separator, index=False)) if separator else table)
    assert counts(data, data.X, 0) == {"good": 2, "food": 1, "wine": 1, "and": 1, "a": 1, "view": 1}
    assert (data.columns, data.texts.tolist(), data.y.tolist()) == (["review"], REVIEWS, MOODS)
    assert data.id_column == ("id" if "id" in layout else None) and data.without_rows().texts is None


def test_text_can_be_added_to_other_features(reviews):
    table = reviews.assign(price=[1.5, 2, np.nan, 4, 5, 6], town=list("ppqqpq"))
    assert read_dataset(table, "mood").columns == ["price", "town"]
    data = read_dataset(table, "mood", add_features="review")
    assert counts(data, data.X, 4) == {
        "review: a": 1,
        "review: good": 1,
        "review: start": 1,
        "price": 5,
        "town=p": 1,
    }
    np.testing.assert_array_equal(read_unknowns(table.iloc[:, ::-1], data).X.toarray(), data.X.toarray())


def test_short_titles_and_unlabelled_texts(reviews):
    titles = ["red wine", "cold soup", "white wine", "cold room", "warm room", "warm soup"]
    data = read_dataset(pd.DataFrame({"title": titles, "label": [*MOODS[:5], None]}))
    assert (data.unknown_texts.tolist(), data.unknown_X.sum(), data.id_column) == (["warm soup"], 2, None)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Größe, ÉTÉ; ｗｉｄｅ", ["grösse", "été", "wide"]),
        ("Очень хорошо!", ["очень", "хорошо"]),
        ("बहुत अच्छा है।", ["बहुत", "अच्छा", "है"]),
        ("很好吃，OK", ["很", "好", "吃", "很好", "好吃", "ok"]),
        ("win £5 👍", ["win", "£", "5", "👍"]),
    ],
)
def test_words_in_any_script(text, expected):
    assert words(text) == expected


def test_a_script_without_spaces_is_free_text():
    texts = ["这家餐厅很好吃", "服务太差了", "味道很好", "太难吃了", "环境很好我喜欢", "价格太贵了"]
    data = read_dataset(io.StringIO(pd.DataFrame({"评论": texts, "label": MOODS}).to_csv(index=False)))
    assert data.X[:, data.feature_names.index("很好")].toarray().ravel().tolist() == [1, 0] * 3


NEW = ["Cold, cold wine", 'A "good" view']


@pytest.mark.parametrize(
    "source",
    [
        NEW,
        np.array(NEW),
        pd.Series(NEW),
        pd.DataFrame({"Review": NEW}),
        io.StringIO("\n\n".join(NEW)),
        io.StringIO("review\n" + "\n".join(NEW)),
        io.BytesIO(pd.DataFrame({"review": NEW}).to_csv(index=False).encode("utf-16")),
        io.StringIO(pd.DataFrame({"id": ["p", "q"], "review": NEW}).to_csv(index=False, sep=";")),
    ],
)
def test_new_texts_in_any_form(source, reviews):
    new = read_unknowns(source, data := read_dataset(reviews))
    assert new.texts.tolist() == NEW and counts(data, new.X, 0) == {"cold": 2, "wine": 1}


def test_a_missing_text_is_an_empty_one(reviews):
    assert read_unknowns(["cold soup", None, np.nan], read_dataset(reviews)).X.getnnz(1).tolist() == [2, 0, 0]


def test_one_string_is_a_text_unless_it_names_a_file(reviews, tmp_path):
    data = read_dataset(reviews)
    (path := tmp_path / "new.txt").write_text("cold soup")
    assert read_unknowns("good food. " * 500, data).X.sum() == 1000
    assert read_unknowns(str(path), data).texts.tolist() == ["cold soup"]
    assert read_unknowns([str(path)], data).texts.tolist() == [str(path)]
    with pytest.raises(DataError, match=r"absent\.txt"):
        read_unknowns("absent.txt", data)
    with pytest.raises(DataError, match="lacks 1 column of the data set: 'review'"):
        read_unknowns(io.StringIO("id,remark,mood\n1,cold soup,down\n2,good wine,up\n"), data)


def test_after_a_folder_of_documents_a_file_is_one_document(tmp_path):
    for k, (text, mood) in enumerate(zip(REVIEWS, MOODS, strict=True)):
        (tmp_path / "all" / mood).mkdir(parents=True, exist_ok=True)
        (tmp_path / "all" / mood / f"{k}.txt").write_text(text)
    data = read_dataset(tmp_path / "all")
    (tmp_path / "new.txt").write_text("Good wine,\ncold soup")
    assert read_unknowns(tmp_path / "new.txt", data).texts.tolist() == ["Good wine,\ncold soup"]
    assert (read_unknowns(tmp_path / "all", data).X != data.X).nnz == 0


@pytest.mark.parametrize(("above", "below"), [("Details,Values\n", ""), ("", "Total,4\n")])
def test_texts_with_a_second_header_row_or_a_total(above, below, read):
    rows = "".join(f"The soup on day {k} was as cold as ever,{k % 2}\n" for k in range(8))
    data = read(f"{above}review,label\n{rows}{below}")
    assert (data.columns, data.y.tolist()) == (["review"], ["0", "1"] * 4)
