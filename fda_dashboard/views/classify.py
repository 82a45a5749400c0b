"""Predictions for new samples, by the model of all labelled rows."""

from collections.abc import Callable, Hashable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import pandas as pd
import streamlit as st

from fda_core import Refusal, Study
from fda_core.data import DataError, Unknowns
from fda_core.plots.confusion import confusion
from fda_core.plots.embedding import add_new_points
from fda_core.plots.images import as_images
from fda_core.plots.style import chart_text, looks, titled
from fda_core.study.archive import is_archive
from fda_core.study.drawing import Drawing
from fda_core.study.predictor import Classification

from ..file_widgets import file_picker, file_problem, folder_picker, parsing_options
from ..glossary import TERMS
from ..text import in_dashboard_terms, plain
from ..uploads import File, NewSamples, Parse, keep, receive, uploads
from ..work import remembered, working
from .common import download_table, notes, numbers, show
from .gallery import MOST_IMAGES, gallery
from .picture import current_view
from .reasons import explain_new
from .scorecard import headline

_MOST_DRAWN, _MOST_ROWS = 1000, 5000


class _Classified(NamedTuple):
    unknowns: Unknowns
    result: Classification


def classify_panel(study: Study) -> None:
    data = study.data
    is_text = len(data.columns) == 1 and bool(data.vocabularies)
    _offer_files(study, is_text)
    typed = st.text_area("Or type a text", key="typed_text", height=68).strip() if is_text else ""
    files, found = _new_files(study), None
    if typed:
        found = _classified(study, typed, lambda: study.predictor.read([typed]))
    else:
        found = (files and _of_files(study, files)) or _of_unlabelled_rows(study)
    if found:
        _predictions(study, *found)
        return
    unlabelled = (
        " Rows of your data that have no label are classified here as well." if study.has_data else ""
    )
    st.caption(
        f"A model of all the labelled rows classifies them. If they have labels, they test it.{unlabelled}"
    )


def _offer_files(study: Study, is_text: bool) -> None:
    label, on_file = "A file of new samples, with the same column names", partial(_receive, study)
    if study.data.image_shape:
        label = "A new image, or a zip of them"
    elif is_text:
        label = "A file of new texts"
    with st.container(horizontal=True, vertical_alignment="bottom", key="upload_prompt"):
        file_picker(label, "new_file", on_file, help=None)
        if study.data.image_shape or is_text:
            folder_picker("new_folder", "Subfolders, if there are any, name the true classes.", on_file)


def _new_files(study: Study) -> NewSamples | None:
    files = uploads().new_samples
    return files if files and files.about == study.data.name else None


def _receive(study: Study, file: File) -> None:
    if is_archive(file.content):
        receive(file)
    else:
        earlier = _new_files(study)
        keep(new_samples=NewSamples(study.data.name, Parse(file), earlier.usable if earlier else None))


def _remove(files: NewSamples) -> None:
    """A file that could not be classified gives way to the one before it."""
    earlier = files.usable if files.usable and files.usable.file is not files.latest.file else None
    uploads().new_samples = replace(files, latest=replace(earlier)) if earlier else None


def _of_files(study: Study, files: NewSamples) -> _Classified | None:
    latest = files.latest
    if found := _of_file(study, latest):
        files.usable = replace(latest)
    elif latest.error:
        st.error(file_problem(latest.error, latest.file))
    with st.container(horizontal=True):
        label = f"Remove {plain(latest.file.name)}"
        st.button(label, "remove_new", on_click=_remove, args=(files,), icon=":material/close:")
        if not study.data.image_shape:
            with st.popover("How it is read"):
                parsing_options(latest, "new")
    if not found and files.usable and (found := _of_file(study, files.usable)):
        st.caption(f"These are still the predictions for {plain(files.usable.file.name)}.")
    return found


def _of_file(study: Study, parse: Parse) -> _Classified | None:
    def read() -> Unknowns | DataError:
        """A refusal is remembered too, but not its traceback."""
        try:
            return study.predictor.read(parse.file.open(), **parse.parsing)
        except Refusal as refusal:
            return DataError(str(refusal))

    _fit_all_rows(study)
    with working("Reading the file"):
        unknowns = remembered("unknowns", (study.design, parse.identity), read, keep=2)
    parse.table = None if isinstance(unknowns, DataError) else unknowns.table
    if isinstance(unknowns, DataError):
        parse.record(unknowns)
        return None
    try:
        found = _classified(study, unknowns, lambda: unknowns)
    except Refusal as refusal:
        parse.record(refusal)
        return None
    parse.record(None)
    return found


def _of_unlabelled_rows(study: Study) -> _Classified | None:
    X, names, texts = study.data.unknown_X, study.data.unknown_names, study.data.unknown_texts
    if X is None or names is None:
        return None
    st.caption(f"The {len(names):,} rows of your data that have no label.")
    return _classified(study, None, lambda: Unknowns(X, names, [], texts=texts))


def _fit_all_rows(study: Study) -> None:
    with working("Fitting all labelled rows"):
        _ = study.predictor


def _classified(study: Study, source: Hashable, read: Callable[[], Unknowns]) -> _Classified:
    def classify() -> _Classified:
        return _Classified(unknowns := read(), study.classify(unknowns))

    _fit_all_rows(study)
    with working("Classifying"):
        return remembered("classified", (study.key, source), classify, keep=2)


def _predictions(study: Study, unknowns: Unknowns, result: Classification) -> None:
    table, shape = result.table, study.data.image_shape
    (st.warning if result.summary.is_grave else st.markdown)(plain(in_dashboard_terms(result.summary)))
    if shape:
        first = table.iloc[:MOST_IMAGES]
        captions = zip(first["predicted"], first["doubt"], strict=True)
        st.html(gallery(as_images(result.X[:MOST_IMAGES], shape), captions))
    row = _pick_row(table if unknowns.texts is None else table.assign(text=unknowns.texts), hash(unknowns))
    download_table("Predictions (CSV)", "new-predictions.csv", lambda: table)
    notes(result.notes, most=0)
    name, predicted = table[["sample", "predicted"]].iloc[row]
    st.markdown(f"**Why sample {plain(str(name)[:60])} is taken for “{plain(predicted)}”**")
    explain_new(study, result.X[[row]])
    if result.evaluation:
        _second_cohort(result)
    if study.has_data:
        _picture(study, result)


def _pick_row(table: pd.DataFrame, identity: int) -> int:
    """Draw the table, and return the row that was clicked, or else the first."""
    shown = table.iloc[:_MOST_ROWS][sorted(table, key=lambda name: name.startswith("P("))]
    picked = numbers(
        shown,
        "%.3f",
        {name: TERMS[name] for name in ("posterior", "typicality", "doubt")},
        hide_index=True,
        key=f"predictions {identity}",
        on_select="rerun",
        selection_mode=["single-row", "single-cell"],
    ).selection
    more = (
        f" The first {_MOST_ROWS:,} are listed, and the download has all." if len(table) > _MOST_ROWS else ""
    )
    st.caption(
        "Posterior is the probability of the predicted class. Typicality below 0.01 means that a sample may "
        f"belong to none of the classes. Click a row to see the reasons.{more}"
    )
    return next(iter([*(row for row, _ in picked.cells), *picked.rows]), 0)


def _second_cohort(result: Classification) -> None:
    if evaluation := result.evaluation:
        score, counts = st.columns([1, 2], vertical_alignment="center")
        with score:
            headline(f"Accuracy on {len(evaluation.rows):,} labelled samples", evaluation, TERMS["accuracy"])
        with counts:
            classes = evaluation.classes.tolist()
            show(confusion(evaluation.confusion, looks(classes, classes), 320), "new confusion")


def _picture(study: Study, result: Classification) -> None:
    drawing, shown = Drawing(study, current_view(study)), result.table.iloc[:_MOST_DRAWN]
    chart, (scores, is_exact) = drawing.figure(380), study.placed(result.X[:_MOST_DRAWN])
    hover = [
        f"<b>New sample {chart_text(name)}</b><br>Predicted: {chart_text(predicted)} ({posterior:.1%})"
        for name, predicted, posterior in shown[["sample", "predicted", "posterior"]].itertuples(index=False)
    ]
    by_class = dict(zip(study.split.classes, drawing.picture.looks, strict=True))
    add_new_points(chart, drawing.project(scores), hover, [by_class[name] for name in shown["predicted"]])
    show(titled(chart, "Stars are the new samples, among the labelled ones"), "new samples")
    first = f"The first {_MOST_DRAWN:,} new" if len(result.table) > _MOST_DRAWN else "New"
    st.caption(f"{first} samples are placed on the axes of the Embedding tab, in their predicted colours.")
    if not is_exact:
        st.caption("Their places are approximate, since the training rows chose a somewhat different panel.")
