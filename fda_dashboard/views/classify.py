"""Predictions for new samples, by the model of all labelled rows."""

from dataclasses import replace
from functools import partial

import numpy as np
import streamlit as st

from fda_core import Refusal, Study
from fda_core.data import DataError, Unknowns, counted
from fda_core.plots.confusion import confusion
from fda_core.plots.embedding import add_new_points
from fda_core.plots.style import chart_text, looks
from fda_core.study.archive import is_archive
from fda_core.study.drawing import Drawing
from fda_core.study.panel import placed
from fda_core.study.predictor import Classification

from ..text import plain
from ..uploads import File, NewSamples, Parse, keep, receive, uploads
from ..work import remembered, working
from .common import download_table, interval, metric, notes, numbers, show
from .files import file_picker, file_problem, parsing_options
from .picture import current_view

_MOST_DRAWN, _MOST_ROWS = 1000, 5000


def classify_panel(study: Study) -> None:
    file_picker("A file of new samples, with the same column names", "new_file", partial(_receive, study))
    files = _new_files(study)
    if files or study.data.unknown_X is not None:
        with working("Fitting all labelled rows"):
            _ = study.predictor
    result = (files and _of_files(study, files)) or _of_unlabelled_rows(study)
    if result is None:
        st.caption(
            "They are classified by a model of all the labelled rows. If they have labels too, they validate "
            "it." + " Rows of your data that have no label are classified here as well." * study.has_data
        )
        return
    notes(result.notes)
    if result.evaluation:
        _second_cohort(result)
    if study.has_data:
        _picture(study, result)
    numbers(result.table.iloc[:_MOST_ROWS], "%.3f", hide_index=True)
    if len(result.table) > _MOST_ROWS:
        st.caption(f"The first {_MOST_ROWS:,} are listed. The download has all.")
    download_table("Predictions (CSV)", "new-predictions.csv", lambda: result.table)


def _new_files(study: Study) -> NewSamples | None:
    files = uploads().new_samples
    return files if files and files.about == study.data.name else None


def _receive(study: Study, file: File) -> None:
    if is_archive(file.content):
        receive(file)
    else:
        earlier = _new_files(study)
        keep(new_samples=NewSamples(study.data.name, Parse(file), earlier.usable if earlier else None))


def _dismiss(files: NewSamples) -> None:
    uploads().new_samples = files.usable and replace(files, latest=replace(files.usable))


def _of_files(study: Study, files: NewSamples) -> Classification | None:
    latest = files.latest
    if result := _classified(study, latest):
        files.usable = replace(latest)
    elif latest.error:
        st.error(file_problem(latest.error, latest.file))
        st.button(
            "Dismiss",
            "dismiss_new",
            on_click=_dismiss,
            args=(files,),
            icon=":material/close:",
            type="tertiary",
        )
    with st.expander(f"How {plain(latest.file.name)} is read", expanded=result is None):
        parsing_options(latest, "new")
    if files.usable and (result := result or _classified(study, files.usable)):
        notes([f"{counted(len(result.table), 'new sample')} from {files.usable.file.name}."])
    return result


def _classified(study: Study, parse: Parse) -> Classification | None:
    def read() -> Unknowns | DataError:
        try:
            return study.predictor.read(parse.file.open(), **parse.parsing)
        except Refusal as refusal:
            return DataError(str(refusal))

    with working("Reading the file"):
        unknowns = remembered("unknowns", (study.design, parse.identity), read, keep=2)
    if isinstance(unknowns, DataError):
        parse.table = None
        parse.record(unknowns)
        return None
    parse.table = unknowns.table
    try:
        result = remembered("classified", (study.key, unknowns), lambda: study.classify(unknowns), keep=2)
    except Refusal as refusal:
        parse.record(refusal)
        return None
    parse.record(None)
    return result


def _of_unlabelled_rows(study: Study) -> Classification | None:
    X, names = study.data.unknown_X, study.data.unknown_names
    if X is None or names is None:
        return None
    st.caption(f"The {len(names):,} rows of your data that have no label.")
    return remembered("classified", study.key, lambda: study.classify(Unknowns(X, names, [])), keep=2)


def _second_cohort(result: Classification) -> None:
    if evaluation := result.evaluation:
        score, counts = st.columns([1, 2], vertical_alignment="center")
        with score:
            title = f"Accuracy on {len(evaluation.rows):,} labelled samples"
            metric(title, f"{evaluation.accuracy:.1%}", interval(evaluation.accuracy_interval))
        with counts:
            classes = evaluation.classes.tolist()
            show(confusion(evaluation.confusion, looks(classes, classes), 320), "new confusion")


def _picture(study: Study, result: Classification) -> None:
    drawing, shown = Drawing(study, current_view(study)), result.table.iloc[:_MOST_DRAWN]
    chart, (scores, is_exact) = drawing.figure(380), placed(study, result.X[:_MOST_DRAWN])
    hover = [
        f"<b>New sample {chart_text(name)}</b><br>Predicted: {chart_text(predicted)} ({posterior:.1%})"
        for name, predicted, posterior in shown[["sample", "predicted", "posterior"]].itertuples(index=False)
    ]
    codes = np.searchsorted(study.split.classes, shown["predicted"])
    add_new_points(chart, drawing.project(scores), hover, [drawing.picture.looks[code] for code in codes])
    show(chart)
    first = f"The first {_MOST_DRAWN:,} new" if len(result.table) > _MOST_DRAWN else "New"
    st.caption(f"{first} samples are placed on the axes of the Embedding tab, in their predicted colours.")
    if not is_exact:
        st.caption("Their places are approximate, since the training rows chose a somewhat different panel.")
