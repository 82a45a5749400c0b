"""Setting the sidebar's controls to a study, from a button or a saved file."""

from collections.abc import Mapping

from fda_core import Preprocessor, Study

from .controls import request

_STEPS = ("normalize", "impute", "log", "tfidf", "scaling", "top_k", "selection")


def request_delta(delta: float | str) -> None:
    if delta in ("auto", 0):
        request(regularization="Auto" if delta else "0")
    else:
        request(regularization="Manual", delta=float(delta))


def request_preprocessing(preprocessor: Preprocessor) -> None:
    steps = {name: getattr(preprocessor, name) for name in _STEPS}
    request(**steps | {"scaling": steps["scaling"] or "none"})


def request_method(study: Study) -> None:
    """With its settings, other than the priors and the threshold."""
    arguments = study.estimator().get_params()
    request(method=study.method_key, dimension=study.dimension)
    for option in study.method.options:
        value = arguments[option.name]
        request(**{option.name: str(value) if isinstance(option.choices, Mapping) else value})
    request_delta(study.delta)


def request_study(study: Study) -> None:
    """Everything but the choice of data."""
    design = study.design
    request(
        seed=design.seed,
        published=design.test_size is None,
        held_out=design.test_size and percent(design.test_size),
        groups=design.keep_groups,
        leave_out=list(design.leave_out),
        shuffle=design.shuffle,
    )
    request_preprocessing(design.preprocessor())
    request_method(study)
    _request_decision(study)


def request_threshold(positive: object, threshold: float | None) -> None:
    request(threshold_for=positive, threshold=threshold, sensitivity=None)


def _request_decision(study: Study) -> None:
    priors = study.settings.get("priors")
    if priors is None or isinstance(priors, str):
        request(priors=priors and "Equal")
    elif study.has_data:
        request(priors="Custom", **{f"prior_{name}": share for name, share in priors_by_name(study).items()})
    request_threshold(*next(iter(study.settings.get("threshold", {}).items()), (None, None)))


def priors_by_name(study: Study) -> dict[str, float]:
    return dict(zip(study.model.classes_.tolist(), study.model.priors_.tolist(), strict=True))


def percent(share: float) -> float:
    whole = round(100 * share)
    return whole if whole / 100 == share else 100 * share
