"""A study in sentences, as a paper's results and methods would give them."""

from __future__ import annotations

import math

from ..comparison.verdict import duration
from ..data.wording import counted, listed
from ..evaluation.feature_tests import FeatureTests
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from .analysis import Analysis

PANEL = (
    "Chosen from all labelled rows, in this order, as in a saved model. Stability is the share of the folds "
    "that chose the feature too: where it is low, others would do about as well. The embedding and "
    "the held-out accuracy use the training rows' own choice."
)
STEPS = "These describe the rows that made the choice, so they are not tests and have no p-values."


def summary(study: Analysis) -> str:
    low, high = study.held_out.accuracy_interval
    shares = " ".join(f"{share:.1%}" for share in study.model.explained_variance_ratio_[:10])
    lines = [
        f"Held-out accuracy: {study.held_out.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})",
        f"Training accuracy: {study.training_accuracy:.1%}",
        f"Baseline: {study.baseline:.1%}",
        f"delta: {float(f'{study.model.delta_:.2g}'):g}",
        f"Axis shares: {shares}",
    ]
    if study.panel_size:
        lines.append(describe_panel(study))
    return "\n".join(lines + [f"{note.severity.capitalize()}: {note}" for note in study.warnings])


def results(study: Analysis) -> list[str]:
    held_out, seconds = study.held_out, study.fit.seconds
    first = (
        f"Held-out accuracy was {_accuracy(held_out)}, against {study.training_accuracy:.1%} on the training "
        f"rows and a baseline of {study.baseline:.1%} from always naming one class."
    )
    timing = "" if math.isnan(seconds) else f" The fit took {duration(seconds)}."
    return [first + timing, *map(describe_check, study.checks.values())]


def describe_check(result: Evaluation | PermutationTest | FeaturePath) -> str:
    if isinstance(result, FeaturePath):
        return _describe_path(result)
    if isinstance(result, PermutationTest):
        return (
            f"A permutation test with {len(result.permuted_accuracies):,} shuffles of the labels gave "
            f"p = {result.p_value:.3g} for a cross-validated accuracy of {result.accuracy:.1%}."
        )
    return (
        f"Cross-validation of all the rows, with every step learned inside each fold, gave an accuracy of "
        f"{_accuracy(result)} against a baseline of {result.baseline:.1%}, a balanced accuracy of "
        f"{result.balanced_accuracy:.1%}, a log loss of {result.log_loss:.3f} and a Brier score of "
        f"{result.brier:.3f}."
    )


def _describe_path(path: FeaturePath) -> str:
    text = (
        f"Panels of up to {counted(path.sizes.max(), 'feature')} were cross-validated, with the selection "
        f"inside each fold. The smallest within one standard error of the best had {path.suggested_size:,}, "
        f"and an accuracy of {path.suggested.accuracy:.1%}, which is optimistic for having been picked."
    )
    if path.nested:
        text += f" With the size also chosen inside each fold, the accuracy was {_accuracy(path.nested)}."
    return text + f" That is not clearly above the baseline of {path.chance:.1%}." * (not path.beats_chance)


def describe_panel(study: Analysis) -> str:
    names = [study.data.feature_names[j] for j in study.predictor.preprocessor.selected_]
    return f"Panel, chosen from all labelled rows: {listed(names, 20)}"


def describe_tests(tests: FeatureTests) -> str:
    text = (
        f"By ANOVA on all labelled rows, the class means differ in {tests.n_discoveries:,} of "
        f"{counted(len(tests.table), 'feature')} at a false discovery rate of 5% (q < 0.05)."
    )
    if len(tests.classes) == 2:
        text += f" Effects and AUC are of {tests.classes[1]} against {tests.classes[0]}."
    return " ".join([text, *tests.notes])


def _accuracy(result: Evaluation) -> str:
    low, high = result.accuracy_interval
    return f"{result.accuracy:.1%} (95% interval {low:.1%} to {high:.1%})"


def methods(study: Analysis) -> str:
    design, split, model = study.design, study.split, study.model
    n, p = split.data.X.shape
    is_grouped = split.data.groups is not None
    kind = "the published split" if design.test_size is None else "a stratified random split"
    whole = " that kept each group whole" * (is_grouped and design.test_size is not None)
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
    offered = {"delta", *(option.name for option in study.method.options)}
    details += [f"{name} = {value}" for name, value in study.settings.items() if name not in offered]
    rule = [o.describe(model) for o in study.method.options if not o.moves_axes and o.applies(arguments)]
    how = "fixed beforehand"
    if study.delta == "auto":
        how = f"chosen by {'grouped ' * is_grouped}cross-validation within the training samples"
    count = len(model.eigenvalues_)
    sentences.append(
        "Regularized Fisher discriminant analysis was fitted in Fisher Lab by the method "
        f"“{study.method.title}”{' (' + ', '.join(details) + ')' if details else ''}, solving S_b a = λ "
        f"(S_t + δ²I) a with scatter matrices divided by n, and δ = {model.delta_:.3g} {how}. Samples were "
        f"classified on {count} discriminant {'axis' if count == 1 else 'axes'} ({', '.join(rule).lower()})"
        + ", with the training proportions as priors" * (model.priors is None)
        + "."
    )
    return " ".join(sentences)
