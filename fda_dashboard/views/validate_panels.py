"""Cross-validation of the current method: its scheme and its views."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import streamlit as st
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut

from fda_core import Study, delta_path
from fda_core.evaluation import Estimate, Evaluation, usual_repeats
from fda_core.evaluation.engine import is_classical
from fda_core.plots import scores as figures
from fda_core.plots.confusion import confusion
from fda_core.study.curves import delta_steps
from fda_core.study.drawing import class_looks

from ..controls import choice, open_tab, segments, slider, switch
from ..file_widgets import group_picker
from ..glossary import tip
from ..requests import request_delta, request_threshold
from ..sidebar.decision import threshold_class
from ..text import plain
from ..uploads import attempt
from ..work import on_request, working
from .common import download_table, interval, metric, notes, numbers, show, table_height
from .selection import cross_validated_confusion, cross_validated_samples

_OVERHEAD_SECONDS = 0.003
_MOST_LISTED = 100
_SCHEMES = (
    f"{tip('cross-validation')} *k-fold* deals the rows into a few folds once, *Repeated* does so several "
    "times, and *Leave one out* makes each row, or group, a fold of its own."
)
_ROC = (
    "A receiver operating characteristic (ROC) curve shows how many false alarms it costs to find more of a "
    "class. AUC is the area under it: 0.5 is guessing, and 1 is perfect."
)
_IN_USE = "as in use"


@dataclass(frozen=True)
class Scheme:
    folds: int | None
    """None leaves out one row, or one group, at a time."""
    repeats: int | str = "auto"
    rebalance: bool | str = "auto"
    positive: Any = field(default=None, compare=False)
    """Of two classes. It changes no fit."""

    def arguments(self, study: Study) -> dict[str, Any]:
        data = study.split.data
        cv = self.folds or (LeaveOneOut() if data.groups is None else LeaveOneGroupOut())
        return {
            "X": data.X,
            "y": data.y,
            "cv": cv,
            "groups": study.split.units,
            "random_state": study.design.seed,
        }

    def fits(self, study: Study) -> int:
        data = study.split.data
        repeats = usual_repeats(data.X.shape) if self.repeats == "auto" else int(self.repeats)
        return repeats * (self.folds or len(data.y if data.groups is None else set(data.groups)))

    def seconds(self, study: Study) -> float:
        one = study.method.seconds(study.split.size, study.dimension) + _OVERHEAD_SECONDS
        has_inner_folds = study.split.data.groups is not None or study.panel_size
        return self.fits(study) * one * (4 if has_inner_folds else 1)


def choose_scheme(study: Study) -> Scheme:
    names, positive = ["k-fold", "Repeated k-fold", "Leave one out"], None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = segments("Cross-validation", "scheme", names, "k-fold", study.data.name, help=_SCHEMES)
        folds = None if name == names[2] else slider("Folds", "folds", [2, 3, 4, 5, 10, 20], 5, width=150)
        repeats: int | str = "auto" if folds else 1
        if name == names[1]:
            repeats = slider("Repeats", "repeats", [2, 3, 5, 10, 20], 5, width=150)
        rebalance = "auto" if folds else _choose_rebalancing(study)
        if len(classes := study.split.classes.tolist()) == 2:
            help = "The class that sensitivity and the ROC curve are about, such as the disease."
            usual, about = threshold_class(study), (study.data.name, *classes)
            positive = choice("Positive class", "positive", classes, usual, about, width=180, help=help)
        if (latest := attempt()) and latest.data is study.data:
            with st.container(width=200):
                group_picker(latest)
    return Scheme(folds, repeats, rebalance, positive)


def _choose_rebalancing(study: Study) -> bool | str:
    help = (
        "Leaving a row out makes its class rarer in training, which counts against it. This also leaves "
        "out one of each other class. Turn it off to match classical packages."
    )
    usual = not is_classical(study.pipeline(), study.split.data.X.shape)
    chosen = switch("Rebalance", "rebalance", usual, usual, help=help)
    return "auto" if chosen == usual else chosen


def cross_validated(study: Study, scheme: Scheme) -> Evaluation | None:
    def compute() -> Evaluation:
        return study.cross_validate(
            scheme.arguments(study)["cv"], repeats=scheme.repeats, rebalance=scheme.rebalance
        )

    return on_request("evaluation", (study.key, scheme), compute, scheme.seconds(study), "Cross-validating")


def _share(label: str, estimate: Estimate, help: str) -> None:
    if math.isnan(estimate.value):
        metric(label, "–", "no such predictions", help=help)
    else:
        metric(label, f"{estimate.value:.1%}", interval(estimate[1:]), help=help)


def _area(label: str, area: Estimate) -> None:
    metric(
        label, f"{area.value:.3f}", f"95% interval {area.low:.3f} to {area.high:.3f}", help=tip("AUC", "ROC")
    )


def _rates(result: Evaluation, positive: Any) -> None:
    name = plain(positive)
    _share("Sensitivity", result.sensitivity(positive), f"The share of {name} that was found.")
    _share("Specificity", result.specificity(positive), f"The share of the rest not taken for {name}.")


def accuracy_panel(study: Study, scheme: Scheme) -> None:
    if (result := cross_validated(study, scheme)) is None:
        return
    with st.container(horizontal=True):
        _share(
            "Accuracy", Estimate(result.accuracy, *result.accuracy_interval), tip("accuracy", "95% interval")
        )
        metric("Baseline", f"{result.baseline:.1%}", "always the largest class", help=tip("baseline"))
        balanced = Estimate(result.balanced_accuracy, *result.balanced_accuracy_interval)
        _share("Balanced accuracy", balanced, tip("balanced accuracy"))
        if result.is_uneven:
            _area("AUC", result.auc())
    for verdict in result.diagnostics:
        st.warning(plain(verdict))
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if scheme.positive is not None:
            with st.container(horizontal=True):
                _rates(result, scheme.positive)
        if len(each := result.repeat_accuracies):
            others = "are those of the first" if scheme.repeats == "auto" else "pool them all"
            low, high = f"{each.min():.1%}", f"{each.max():.1%}"
            spread = f"{each.mean():.1%} ± {result.spread:.1%}, from {low} to {high}"
            st.markdown(
                f"Over {len(each)} shuffles of the folds, the accuracy was "
                f"{f'always {low}' if low == high else spread}. The other figures {others}."
            )
        shares = result.per_class
        shares = shares.assign(precision=100 * shares["precision"], recall=100 * shares["recall"])
        numbers(shares, "%.1f%%", height=table_height(len(shares)))
        whole = "" if study.split.data.groups is None else " Groups were held out whole."
        st.caption(
            "Precision is the share of a class's predictions that were right, and recall the share of its "
            f"members that were found. Every choice was learned inside each training fold.{whole}"
        )
        picked = [note for note in study.warnings if note.kind == "picked size"] if study.panel_size else []
        notes([*picked, *result.notes])
    with right:
        clicked = cross_validated_confusion(study, result)
    cross_validated_samples(study, result, clicked)


def probability_panel(study: Study, scheme: Scheme) -> None:
    if result := cross_validated(study, scheme):
        left, right = st.columns([1, 3], gap="medium")
        log_loss, brier = result.baseline_losses
        with left:
            help = tip("log loss")
            metric("Log loss", f"{result.log_loss:.3f}", f"baseline {log_loss:.3f}", help=help)
            help = tip("Brier score")
            metric("Brier score", f"{result.brier:.3f}", f"baseline {brier:.3f}", help=help)
            st.caption("Lower is better for both. The baseline knows only how common each class is.")
        with right:
            show(figures.reliability(result))
            st.caption(
                "Predictions made with 80% should be right 80% of the time. Points below the line are too "
                "sure of themselves. Bars are 95% intervals, and larger points hold more samples."
            )


def roc_panel(study: Study, scheme: Scheme) -> None:
    if (result := cross_validated(study, scheme)) is None:
        return
    area = result.auc(scheme.positive)
    if area.low <= 0.5:
        st.warning("The interval of the AUC reaches 0.5, which is what guessing gives.")
    if scheme.positive is not None:
        _along_the_curve(study, result, scheme.positive)
        return
    left, right = st.columns([2, 3], gap="medium")
    with left:
        _area("Mean AUC", area)
        if len(result.classes) <= _MOST_LISTED:
            each = pd.DataFrame([result.auc(name) for name in result.classes], result.classes)
            numbers(each.rename(columns={"value": "AUC"}), "%.3f", height=table_height(len(each)))
    with right:
        show(figures.roc(result, class_looks(study)))
    st.caption(_ROC)


def _along_the_curve(study: Study, result: Evaluation, positive: Any) -> None:
    """Of two classes: what another threshold would do, and a way to adopt it."""
    name, looks = plain(positive), class_looks(study)
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        label, steps = f"Find at least this share of {name} (%)", [_IN_USE, *range(1, 101)]
        percent: Any = slider(
            label, "find_share", steps, _IN_USE, study.data.name, help=tip("threshold"), width=420
        )
        if percent != _IN_USE:
            threshold = result.threshold_for(percent / 100, positive)
            result = result.at_threshold(threshold, positive)
            help = "It is found again from the training rows alone, so that the held-out rows can judge it."
            if st.button("Use this threshold", type="primary", help=help):
                _adopt_threshold(study, percent / 100, positive)
    with st.container(horizontal=True):
        _area("AUC", result.auc(positive))
        _rates(result, positive)
        right_if_named, right_if_not = result.predictive_values(positive)
        _share(
            "Positive predictive value",
            right_if_named,
            f"The share of predictions of {name} that were right.",
        )
        _share(
            "Negative predictive value", right_if_not, "The share of the other predictions that were right."
        )
    left, right = st.columns([3, 2], gap="medium")
    with left:
        show(figures.roc(result, looks, positive), "roc", lambda found: _move_to(max(int(100 * found[0]), 1)))
    with right:
        show(confusion(result.confusion, looks, 360))
    if percent == _IN_USE:
        st.caption(f"{_ROC} Click the curve, or move the slider, to try another threshold.")
    else:
        st.caption(
            f"Here {name} is predicted from a probability of {threshold:.3g} up. These rows chose that "
            "threshold, so new ones may fall a little short. Predictive values hold only where the class is "
            "as common as it is here."
        )


def _move_to(percent: int | str) -> None:
    """A request would be dropped once the sidebar is drawn, which is before this slider."""
    open_tab("find_share", str(percent))


def _adopt_threshold(study: Study, sensitivity: float, positive: Any) -> None:
    with working("Finding the threshold"):
        request_threshold(
            positive, study.with_sensitivity(sensitivity, positive).settings["threshold"][positive]
        )
    _move_to(_IN_USE)
    st.rerun()


def doubtful_panel(study: Study, scheme: Scheme) -> None:
    if result := cross_validated(study, scheme):
        table = result.doubtful()
        table.insert(0, "sample", study.split.data.sample_names[table.pop("row")])
        st.caption(
            f"{len(table):,} samples were misclassified or gave their own class under 70%. The worst come "
            "first."
        )
        numbers(
            table.iloc[:5000].rename(columns={"P(own class)": "probability of its class"}),
            "%.3f",
            hide_index=True,
        )
        download_table("List (CSV)", "doubtful.csv", lambda: table)


def curve_panel(study: Study, scheme: Scheme) -> None:
    scheme = replace(scheme, repeats=1) if scheme.repeats == "auto" else scheme
    deltas, at_any_delta = delta_steps(study)[::2], study.replace(delta=1.0)

    def compute() -> Any:
        return delta_path(
            deltas=deltas,
            **scheme.arguments(study),
            estimator=study.pipeline(),
            repeats=int(scheme.repeats),
            rebalance=scheme.rebalance,
        )

    seconds = 4 * scheme.seconds(at_any_delta)
    if (path := on_request("path", (at_any_delta.key, scheme), compute, seconds, "Trying every δ")) is None:
        return
    with working("Fitting"):
        chosen = study.model.delta_ if study.delta == "auto" else float(study.delta)
    show(figures.validation_curve(path, chosen))
    with st.container(horizontal=True, vertical_alignment="center"):
        st.button(
            f"Use δ = {path.best_delta:g}", type="primary", on_click=request_delta, args=(path.best_delta,)
        )
        st.caption(
            f"The best point, {path.accuracy.max():.1%}, is an optimistic estimate, because it was picked "
            "on these same folds. With δ on Auto, the Accuracy tab has no such bias.",
            help=tip("δ"),
        )
    if chosen == 0:
        st.caption("The chosen δ = 0 lies off the left of this scale.")
    notes(path.notes)


def permutation_panel(study: Study, scheme: Scheme) -> None:
    scheme, size = replace(scheme, repeats=1, rebalance=False), study.split.size
    seconds = scheme.seconds(study)
    is_label_free = study.split.data.groups is None and not study.panel_size
    if (
        is_label_free
        and study.method_key == "exact"
        and "classifier" not in study.settings
        and min(size.n, size.p) <= 1200
        and (study.delta or size.n > size.p)
    ):
        seconds = scheme.fits(study) * size.n * size.n_classes * (min(size.n, size.p) + 500) / 1e10
    counts = [99, 199, 499, 999, 4999]
    usual = max((count for count in counts[:-1] if count * seconds < 8), default=99)
    count = slider(
        "Shuffles of the labels",
        "permutations",
        counts,
        usual,
        usual,
        width=260,
        help=tip("permutation test"),
    )

    def compute() -> Any:
        return study.permutation_test(count, scheme.arguments(study)["cv"])

    if test := on_request(
        "permutations", (study.key, scheme, count), compute, count * seconds, "Shuffling the labels"
    ):
        left, right = st.columns([1, 3], gap="medium")
        with left:
            hits = round(test.p_value * (count + 1)) - 1
            metric("p-value", f"{test.p_value:.3g}", help=tip("p"))
            reading = (
                "Chance is an unlikely explanation."
                if test.p_value <= 0.05
                else "The result could well be chance."
            )
            st.markdown(f"{hits} of {count} shuffles did as well as the real labels. {reading}")
            notes(test.notes)
        with right:
            show(figures.permutation_histogram(test))
