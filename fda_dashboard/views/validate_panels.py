"""Cross-validation of the current method: its scheme and its views."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd
import streamlit as st
from sklearn.model_selection import LeaveOneGroupOut, LeaveOneOut

from fda_core import Study, delta_path
from fda_core.evaluation import Estimate, Evaluation, usual_repeats
from fda_core.plots import scores as figures
from fda_core.study.curves import delta_steps
from fda_core.study.diagnostics import picked_size
from fda_core.study.drawing import class_looks

from ..controls import choice, segments, slider, switch
from ..requests import request_delta
from ..text import in_dashboard_terms, plain
from ..uploads import attempt
from ..work import on_request, working
from .common import download_table, interval, metric, notes, numbers, show, table_height
from .files import group_picker
from .selection import cross_validated_confusion, cross_validated_samples

_OVERHEAD_SECONDS = 0.003
_MOST_LISTED = 100
_CONTROL = re.compile(r"(?i)controls?|ctrl|healthy|normal|negative|no|none|placebo|wt|wild.?type|non[-_ ].+")


@dataclass(frozen=True)
class Scheme:
    folds: int | None
    """None leaves out one row, or one group, at a time."""
    repeats: int | str = "auto"
    rebalance: bool = False
    positive: Any = field(default=None, compare=False)
    """Of two classes. It changes no fit."""

    def arguments(self, study: Study) -> dict[str, Any]:
        data = study.split.data
        cv = self.folds or (LeaveOneOut() if data.groups is None else LeaveOneGroupOut())
        return {"X": data.X, "y": data.y, "cv": cv, "groups": data.groups, "random_state": study.design.seed}

    def fits(self, study: Study) -> int:
        data = study.split.data
        repeats = usual_repeats(data.X.shape) if self.repeats == "auto" else int(self.repeats)
        return repeats * (self.folds or len(data.y if data.groups is None else set(data.groups)))

    def seconds(self, study: Study) -> float:
        one = study.method.seconds(study.split.size, study.dimension) + _OVERHEAD_SECONDS
        return (
            self.fits(study)
            * one
            * (5 if study.split.groups_of_all is not None and study.delta == "auto" else 1)
        )


def choose_scheme(study: Study) -> Scheme:
    names, positive = ["k-fold", "Repeated k-fold", "Leave one out"], None
    with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
        name = segments("Cross-validation", "scheme", names, "k-fold", study.data.name)
        folds = None if name == names[2] else slider("Folds", "folds", [2, 3, 4, 5, 10, 20], 5, width=150)
        repeats: int | str = "auto" if folds else 1
        if name == names[1]:
            repeats = slider("Repeats", "repeats", [2, 3, 5, 10, 20], 5, width=150)
        help = (
            "Leaving a row out makes its class rarer in training, which counts against it. This also leaves "
            "out one of each other class. Turn it off to match classical packages."
        )
        is_classical = study.delta == 0 and study.split.size.n > study.split.size.p
        rebalance = not folds and switch("Rebalance", "rebalance", not is_classical, is_classical, help=help)
        if len(classes := study.split.classes.tolist()) == 2:
            help = "The class that sensitivity and the ROC curve are about, such as the disease."
            about = study.data.name, *classes
            usual = classes[0] if _CONTROL.fullmatch(str(classes[1])) else classes[1]
            positive = choice("Positive class", "positive", classes, usual, about, width=180, help=help)
        if (latest := attempt()) and latest.data is study.data:
            with st.container(width=200):
                group_picker(latest)
    return Scheme(folds, repeats, rebalance, positive)


def cross_validated(study: Study, scheme: Scheme) -> Evaluation | None:
    def compute() -> Evaluation:
        return study.cross_validate(
            scheme.arguments(study)["cv"], repeats=scheme.repeats, rebalance=scheme.rebalance
        )

    return on_request("evaluation", (study.key, scheme), compute, scheme.seconds(study), "Cross-validating")


def _qualifications(texts: list[str]) -> None:
    for text in map(in_dashboard_terms, texts):
        if "converge" in text:
            st.warning(plain(text))
        else:
            notes([text])


def _share(label: str, estimate: Estimate, help: str) -> None:
    metric(label, f"{estimate.value:.1%}", interval(estimate[1:]), help=help)


def accuracy_panel(study: Study, scheme: Scheme) -> None:
    if (result := cross_validated(study, scheme)) is None:
        return
    with st.container(horizontal=True):
        metric("Accuracy", f"{result.accuracy:.1%}", interval(result.accuracy_interval))
        metric("Baseline", f"{result.baseline:.1%}", "always the largest class")
        balanced = Estimate(result.balanced_accuracy, *result.balanced_accuracy_interval)
        help = "The mean of the classes' recalls, so that small classes count as much as large ones."
        _share("Balanced accuracy", balanced, help)
        if (positive := scheme.positive) is not None:
            name = plain(positive)
            _share("Sensitivity", result.sensitivity(positive), f"The share of {name} that was found.")
            _share(
                "Specificity", result.specificity(positive), f"The share of the rest not taken for {name}."
            )
    if not result.beats_chance:
        st.warning("The interval reaches the baseline, so this may be no better than guessing.")
    left, right = st.columns([2, 3], gap="medium")
    with left:
        if len(each := result.repeat_accuracies):
            st.markdown(
                f"Over {len(each)} shuffles of the folds, the accuracy was {each.mean():.1%} ± "
                f"{result.spread:.1%} (SD), from {each.min():.1%} to {each.max():.1%}."
                + " The other figures are those of the first."
                * (scheme.repeats == "auto")
            )
        numbers(result.per_class, "%.3f", height=table_height(len(result.classes)))
        whole = " Groups were held out whole." * (study.split.data.groups is not None)
        st.caption(
            f"Preprocessing, δ and γ were learned inside each training fold.{whole} The intervals are "
            "widened because the folds share training rows."
        )
        _qualifications([*result.notes, *picked_size(study)])
    with right:
        clicked = cross_validated_confusion(study, result)
    cross_validated_samples(study, result, clicked)


def probability_panel(study: Study, scheme: Scheme) -> None:
    if result := cross_validated(study, scheme):
        left, right = st.columns([1, 3], gap="medium")
        log_loss, brier = result.baseline_losses
        with left:
            help = "The mean of −ln P(true class). Lower is better, and sure mistakes cost most."
            metric("Log loss", f"{result.log_loss:.3f}", f"baseline {log_loss:.3f}", help=help)
            help = "The mean squared error of the probabilities. Lower is better."
            metric("Brier score", f"{result.brier:.3f}", f"baseline {brier:.3f}", help=help)
            st.caption("The baseline gives every sample the classes' shares.")
        with right:
            show(figures.reliability(result))
            st.caption(
                "Predictions made with 80% should be right 80% of the time. Points below the line are too "
                "sure of themselves. Bars are 95% intervals, and larger points hold more samples."
            )


def roc_panel(study: Study, scheme: Scheme) -> None:
    if result := cross_validated(study, scheme):
        left, right = st.columns([2, 3], gap="medium")
        area = result.auc(scheme.positive)
        with left:
            label = "Mean AUC" if scheme.positive is None else "AUC"
            metric(label, f"{area.value:.3f}", f"95% CI {area.low:.3f} to {area.high:.3f}")
            if area.low <= 0.5:
                st.warning("The interval reaches 0.5, which is what guessing gives.")
            if scheme.positive is None and len(result.classes) <= _MOST_LISTED:
                each = pd.DataFrame([result.auc(name) for name in result.classes], result.classes)
                numbers(each.rename(columns={"value": "AUC"}), "%.3f", height=table_height(len(each)))
        with right:
            show(figures.roc(result, class_looks(study), scheme.positive))
            subject = "Each class" if scheme.positive is None else f"“{plain(scheme.positive)}”"
            st.caption(f"{subject} against the rest, ranked by the held-out log odds.")


def doubtful_panel(study: Study, scheme: Scheme) -> None:
    if result := cross_validated(study, scheme):
        table = result.doubtful()
        table.insert(0, "sample", study.split.data.sample_names[table.pop("row")])
        st.caption(
            f"{len(table):,} samples were misclassified or gave their own class under 70%. The worst come "
            "first."
        )
        numbers(table.iloc[:5000], "%.3f", hide_index=True)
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
            "on these same folds. With δ on Auto, the Accuracy tab has no such bias."
            + " At large δ the priors decide, and leaving a row out counts against its class."
            * (not scheme.folds and not scheme.rebalance)
            + " The chosen δ = 0 lies off the left of this scale." * (chosen == 0)
        )
    _qualifications(path.notes)


def permutation_panel(study: Study, scheme: Scheme) -> None:
    if scheme.rebalance:
        st.caption("Here the folds are not rebalanced, for the real labels or the shuffled ones.")
    scheme, size = replace(scheme, repeats=1, rebalance=False), study.split.size
    seconds = scheme.seconds(study)
    is_label_free = study.split.groups_of_all is None and "top_k" not in dict(study.design.preprocessing)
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
    count = slider("Permutations", "permutations", counts, usual, usual, width=260)

    def compute() -> Any:
        return study.permutation_test(count, scheme.arguments(study)["cv"])

    if test := on_request(
        "permutations", (study.key, scheme, count), compute, count * seconds, "Shuffling the labels"
    ):
        left, right = st.columns([1, 3], gap="medium")
        with left:
            hits = round(test.p_value * (count + 1)) - 1
            metric("p-value", f"{test.p_value:.3g}", f"(1 + {hits}) / (1 + {count})")
            reading = (
                "Chance is an unlikely explanation."
                if test.p_value <= 0.05
                else "The result could well be chance."
            )
            st.markdown(f"{hits} of {count} shuffles did as well as the real labels. {reading}")
            _qualifications(test.notes)
        with right:
            show(figures.permutation_histogram(test))
