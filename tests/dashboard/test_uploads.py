import io

import openpyxl
import pytest

ROWS = "".join(f"{i % 7}.5,{i * i % 11},{i % 3},{'ab'[i % 2]}\n" for i in range(24))
TABLE = "x,y,dose,class\n" + ROWS


def shown(page, label):
    return next(box for box in page.test.selectbox if box.label == label).value


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, text in sheets.items():
        sheet = book.create_sheet(name)
        for line in text.splitlines():
            sheet.append(line.split(","))
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_an_upload_becomes_the_data_and_its_unlabelled_rows_are_classified(app, flowers):
    page = app().upload("flowers.csv", flowers)
    assert "flowers.csv" in page.text
    assert {trace.name for trace in page.charts[0].data} >= {"&lt;b&gt;bold&lt;/b&gt;"}
    assert page.tab("Classify").test.dataframe[0].value["predicted"].tolist() == [
        "=1+1",
        "**x** [a](b) :smile:",
    ]


def test_a_second_file_is_matched_by_name(app):
    columns = "petal width (cm),petal length (cm),sepal width (cm),sepal length (cm)"
    page = app().tab("Classify").upload("new.csv", f"{columns}\n0.2,1.4,3.5,5.1\n2.3,6,NA,7\n", "new_file")
    assert page.test.dataframe[0].value["predicted"].tolist() == ["setosa", "virginica"]
    assert page.charts[-1].data[-1].name == "new samples"
    assert "sepal length" in page.upload("bad.csv", "petal width (cm),z\n1,2\n3,4\n", "new_file").errors[0]


@pytest.mark.parametrize(
    "content",
    ["\0\1\2", "a,b,class\n1,2,x\n3,4,y\n"],
    ids=["binary", "two rows"],
)
def test_a_failed_upload_leaves_the_earlier_data_and_settings(app, flowers, content):
    page = app().upload("flowers.csv", flowers).set("selectbox", "method", "kernel")
    before = page.metrics["Held-out accuracy"]
    page.upload("bad.csv", content)
    assert "bad.csv" in page.errors[0]
    assert (page.metrics["Held-out accuracy"], page.remembered("study").method_key) == (
        before,
        "kernel",
    )
    assert page.click("Dismiss").errors == []


def test_an_unclear_label_is_asked_for(app):
    rows = [f"{i % 7 + 0.5},{i * i % 11},{'ab'[i % 2]},{'uvw'[i % 3]}" for i in range(30)]
    page = app().upload("two.csv", "\n".join(["x,y,colour,shape", *rows]))
    assert "colour" in page.text
    assert "3 classes" in page.override("Label column", "shape").text


def test_small_inputs_are_explained(app):
    rows = [f"{i % 7},{i % 7},0.1,{i % 2},{'ab'[i % 2]}" for i in range(40)]
    page = app(regularization="0").upload("leak.csv", "\n".join(["x,twin,still,tell,class", *rows]))
    assert page.metrics["Held-out accuracy"] == "100.0%"
    assert "tell" in page.test.warning[0].value
    assert all(word in page.text for word in ("twin", "still"))


def test_guesses_can_be_overridden(app):
    rows = [f"{i % 7},5;{i * i % 11};{'ab'[i % 2]};{'uvw'[i % 3]};p{i // 4}" for i in range(40)]
    page = app("data").upload("t.csv", "\n".join(["x;y;class;kind;who", *rows]), "data_file")
    assert page.override("Columns left out", ["who"], "multiselect").metrics["Features"] == "3"
    assert page.override("Columns left out", ["y", "who"], "multiselect").metrics["Features"] == "2"
    assert page.override("Group column", "who").metrics["Groups"] == "10"
    assert page.override("Label column", "kind").metrics["Classes"] == "3"
    assert "Dismiss" in [button.label for button in page.override("Separator", "|").test.button]
    assert page.click("Dismiss").override("Label column", "class").metrics["Classes"] == "2"


def test_pasted_cells_with_labels_in_a_second_file(app):
    page = app("data")
    page.test.text_area(key="pasted").set_value(
        "id\tx\ty\n" + "".join(f"s{i}\t{i}.5\t{i * i}.1\n" for i in range(12))
    )
    labels = "".join(f"s{i},{'ab'[i < 4]},d{i // 2}\n" for i in range(11, -1, -1))
    page.click("Read it").upload("labels.csv", "id,class,day\n" + labels, "label_file")
    assert page.test.dataframe[0].value["class"].tolist() == ["b"] * 4 + ["a"] * 8
    assert page.override("Group column", "day").metrics["Groups"] == "6"


def test_a_bad_file_of_labels_is_the_one_blamed(app):
    page = app("data").upload("trees.csv", TABLE, "data_file").upload("labels.csv", "%PDF-1.7", "label_file")
    assert "labels.csv" in page.errors[0]
    assert "trees.csv" not in page.errors[0]


def test_the_boxes_show_how_a_workbook_was_read(app):
    page = app("data").upload("b.xlsx", workbook(blank="", trees="Trees\n\n" + TABLE), "data_file")
    assert (shown(page, "Sheet"), shown(page, "Header")) == ("trees", 3)
    assert "empty" in page.override("Sheet", "blank").errors[0]
    assert page.override("Sheet", "trees").errors == []


def test_a_column_tried_as_the_label_is_a_feature_again(app):
    page = app("data").upload("t.csv", TABLE, "data_file").override("Label column", "dose")
    assert page.override("Columns left out", ["y", "class"], "multiselect").metrics["Features"] == "1"
    assert page.override("Label column", "class").metrics["Features"] == "2"
    assert page.override("Label column", "dose").override("Label column", "class").metrics["Features"] == "2"
    assert page.override("Columns left out", [], "multiselect").metrics["Features"] == "3"


def test_viewing_a_sample_keeps_the_settings_of_the_upload(app):
    page = app().upload("t.csv", TABLE).set("selectbox", "method", "kernel")
    assert page.set("selectbox", "data", "wine").remembered("study").method_key == "exact"
    assert page.set("selectbox", "data", "upload").remembered("study").method_key == "kernel"


def test_classify_has_reading_options_and_keeps_its_predictions(app):
    page = app().upload("t.csv", TABLE.replace("dose", "доза")).tab("Classify")
    assert "lacks" in page.upload("ru.csv", "x,y,доза\n1,2,0\n".encode("cp1251"), "new_file").errors[0]
    assert len(page.override("Encoding", "cp1251").test.dataframe[0].value) == 1
    book = workbook(notes="a,b,c\n" * 9, new="x,y,доза\n1,2,0\n3,4,1")
    assert "new.xlsx" in page.upload("new.xlsx", book, "new_file").errors[0]
    assert len(page.test.dataframe[0].value) == 1
    assert len(page.override("Sheet", "new").test.dataframe[0].value) == 2


def test_a_file_that_needs_its_labels_is_a_prompt_in_place_of_the_page(app):
    rows = "".join(f"s{i},{i}.5,{i * i}.1\n" for i in range(12))
    page = app().upload("genes.csv", "id,g1,g2\n" + rows)
    assert (page.errors, page.charts, page.metrics) == ([], [], {})
    assert "second file" in page.test.info[0].value and "Iris" not in page.text
    labels = "id,class\n" + "".join(f"s{i},{'ab'[i < 6]}\n" for i in range(12))
    assert "12 samples in 2 classes" in page.upload("labels.csv", labels, "label_file").text


def test_a_group_column_that_stops_the_fit_can_be_declined(app):
    rows = "".join(f"{i % 7}.5,{i * i % 11}.2,p{i % 2},{'ab'[i % 2]}\n" for i in range(24))
    page = (
        app("data")
        .upload("t.csv", "x,y,subject,class\n" + rows, "data_file")
        .override("Group column", "subject")
    )
    assert page.errors
    assert page.override("Group column", False).errors == []
    page.upload("few.csv", "id,x,class\na,1.5,u\nb,2.5,v\n", "data_file")
    assert page.errors and (shown(page, "Group column"), shown(page, "Sample id column")) == (None, None)
