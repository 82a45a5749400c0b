"""A study in sentences, as a paper's results and methods would give them."""

from __future__ import annotations

import math

from ..comparison.verdict import duration
from ..data.wording import counted, listed
from ..evaluation.feature_tests import FeatureTests
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from . import panel
from .analysis import Analysis
from .search import Search

PANEL = (
    "Chosen from all labelled rows, in this order, as in a saved model. Stability is the share of the folds "
    "that chose the feature too: where it is low, others would do about as well. The embedding and "
    "the held-out accuracy use the training rows' own choice."
)
STEPS = "These describe the rows that made the choice, so they are not tests and have no p-values."


def summary(study: Analysis) -> str:
    shares = " ".join(f"{share:.1%}" for share in study.fit.model.explained_variance_ratio_[:10])
    lines = [
        f"Held-out accuracy: {study.held_out.headline}",
        f"Training accuracy: {study.training_accuracy:.1%}",
        f"Baseline: {study.baseline:.1%}",
        f"delta: {float(f'{study.fit.model.delta_:.2g}'):g}",
        f"Axis shares: {shares}",
    ]
    if study.panel_size:
        lines.append(describe_panel(study))
        if (
            (path := study.checks.get("feature_path"))
            and path.nested
            and study.panel_size == path.suggested_size
        ):
            lines.insert(
                0, f"Accuracy of choosing a panel, by nested cross-validation: {path.nested.headline}"
            )
    if study.search:
        lines.append(describe_check(study.search))
    if "threshold" in study.settings:
        lines.append(describe_threshold(study))
    return "\n".join(lines + [f"{note.severity.capitalize()}: {note}" for note in study.warnings])


def results(study: Analysis) -> list[str]:
    held_out, seconds = study.held_out, study.fit.seconds
    first = (
        f"Held-out accuracy was {held_out.headline}, against {study.training_accuracy:.1%} on the training "
        f"rows and a baseline of {study.baseline:.1%} from always naming one class."
    )
    timing = "" if math.isnan(seconds) else f" The fit took {duration(seconds)}."
    threshold = [describe_threshold(study)] if "threshold" in study.settings else []
    return [first + timing, *threshold, *map(describe_check, study.checks.values())]


def describe_threshold(study: Analysis) -> str:
    ((name, threshold),) = study.settings["threshold"].items()
    found, spared = study.held_out.sensitivity(name), study.held_out.specificity(name)
    return (
        f"Class {listed([name])} is predicted from a probability of {threshold:.3g}. On the held-out rows, "
        f"the sensitivity was {found.value:.1%} (95% interval {found.low:.1%} to {found.high:.1%}) and the "
        f"specificity {spared.value:.1%} ({spared.low:.1%} to {spared.high:.1%})."
    )


def describe_check(result: Evaluation | PermutationTest | FeaturePath | Search) -> str:
    if isinstance(result, Search):
        return (
            f"{len(result.titles)} combinations of method, kernel and classifier were cross-validated on the "
            f"training rows, and scored {result.accuracy.min():.1%} to {result.accuracy.max():.1%}. "
            f"The simplest of the best was chosen: {result.titles[result.chosen]}."
        )
    if isinstance(result, FeaturePath):
        return _describe_path(result)
    if isinstance(result, PermutationTest):
        return (
            f"A permutation test with {len(result.permuted_accuracies):,} shuffles of the labels gave "
            f"p = {result.p_value:.3g} for a cross-validated {result.measure} of {result.accuracy:.1%}."
        )
    return (
        f"Cross-validation of all the rows, with every step learned inside each fold, gave an accuracy of "
        f"{result.headline}, against a baseline of {result.baseline:.1%}, with a log loss of "
        f"{result.log_loss:.3f} and a Brier score of {result.brier:.3f}."
    )


def _describe_path(path: FeaturePath) -> str:
    sentences = [
        f"Panels of up to {counted(path.sizes.max(), 'feature')} were cross-validated, with the selection "
        f"inside each fold. The smallest within one standard error of the best {path.measure} "
        f"had {path.suggested_size:,}."
    ]
    if path.nested:
        sentences.append(
            f"With the size also chosen inside each fold, the accuracy was {path.nested.headline}."
        )
    else:
        sentences.append(f"Its accuracy, optimistic for having been picked, was {path.suggested.headline}.")
    if not path.beats_chance:
        sentences.append("That may be no better than guessing.")
    return " ".join(sentences)


def describe_panel(study: Analysis) -> str:
    names = panel.names(study.data, panel.entered(study.refit[0]))
    return f"Panel, chosen from all labelled rows: {listed(names, 20)}"


def describe_tests(tests: FeatureTests) -> str:
    text = (
        f"By ANOVA on all labelled rows, the class means differ in {tests.n_discoveries:,} of "
        f"{counted(len(tests.table), 'feature')} at a false discovery rate of 5% (q < 0.05)."
    )
    if len(tests.classes) == 2:
        text += f" Effects and AUC are of {tests.classes[1]} against {tests.classes[0]}."
    return " ".join([text, *tests.notes])


def _priors(study: Analysis) -> str:
    if study.fit.model.priors is None:
        return "the training proportions as priors"
    if isinstance(study.fit.model.priors, str):
        return "equal priors"
    pairs = zip(study.fit.model.classes_, study.fit.model.priors_, strict=True)
    return "priors of " + ", ".join(f"{prior:.3g} for {name}" for name, prior in pairs)


def methods(study: Analysis) -> str:
    design, split, model = study.design, study.split, study.fit.model
    n, p = len(split.data.y), len(design.selectable)
    is_grouped = split.data.groups is not None
    kind = "the published split" if design.test_size is None else "a stratified random split"
    whole = " that kept each group whole" if is_grouped and design.test_size is not None else ""
    sentences = [
        f"We analysed {n:,} samples with {p:,} features in {len(split.classes)} classes, holding out "
        f"{len(split.test):,} by {kind}{whole} (seed {design.seed})."
    ]
    if design.leave_out:
        sentences.append(f"These classes were left out: {', '.join(map(str, design.leave_out))}.")
    if design.shuffle:
        sentences.append("The labels were shuffled at random.")
    if split.steps:
        sentences.append(
            f"Preprocessing ({', '.join(split.steps)}) was learned on the training samples only."
        )

    details = []
    if dimension := study.method.dimension:
        details.append(f"{dimension.title.lower()} {study.dimension_used:,}")
    arguments = model.get_params()
    options = [
        option for option in study.method.options if option.applies(arguments) and arguments[option.name]
    ]
    details += [option.describe(model) for option in options if option.moves_axes]
    offered = {"delta", "priors", "threshold", *(option.name for option in study.method.options)}
    details += [f"{name} = {value}" for name, value in study.settings.items() if name not in offered]
    rule = [o.describe(model) for o in study.method.options if not o.moves_axes and o.applies(arguments)]
    how = "fixed beforehand"
    if study.delta == "auto":
        how = f"chosen by {'grouped ' if is_grouped else ''}cross-validation within the training samples"
    count = len(model.eigenvalues_)
    sentences.append(
        "Regularized Fisher discriminant analysis was fitted in Fisher Lab by the method "
        f"“{study.method.title}”{' (' + ', '.join(details) + ')' if details else ''}, solving S_b a = λ "
        f"(S_t + δ²I) a with scatter matrices divided by n, and δ = {model.delta_:.3g} {how}. Samples were "
        f"classified on {count} discriminant {'axis' if count == 1 else 'axes'} ({', '.join(rule).lower()})"
        f", with {_priors(study)}."
    )
    return " ".join(sentences)
