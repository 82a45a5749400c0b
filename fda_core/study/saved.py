"""A study as a `.fisher` file, and back. Every release opens the files of every earlier one."""

from __future__ import annotations

import math
import os
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Any, TypeAlias, TypeVar

import numpy as np
from scipy import sparse

from ..data import Dataset, Preprocessor, limits
from ..data.columns import has_gaps
from ..diagnostics import as_diagnostics
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.methods import METHODS
from ..estimators.stored import kept_rows, restore, store
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from . import archive, schema, statistics
from .analysis import Analysis
from .archive import File
from .design import Partition
from .fields import check
from .fitting import Fit
from .migration import upgraded
from .predictor import Predictor
from .schema import FORMAT, VERSION
from .search import Search
from .statistics import SavedStatistics
from .wording import describe_check

S = TypeVar("S", bound=Analysis)
_NO_PROBABILITIES = "its model gives no probabilities"
Check: TypeAlias = Evaluation | PermutationTest | FeaturePath | Search


def save(study: Analysis, file: File, data: bool | str, force: bool) -> None:
    """As `Study.save`."""
    if data not in (True, False, "needed"):
        raise Refusal(f'data must be True, False or "needed", not {data!r}.')
    with_data = study.has_data and data not in (False, "needed")
    if not force and isinstance(file, str | os.PathLike):
        _refuse_loss(Path(file), with_data)
    if not data:
        refuse_kept_rows(study.predictor.model, 'data="needed"')
    tree = _tree(study, with_data)
    try:
        _check(tree)
    except ValueError as error:
        raise Refusal(f"This study was not saved, as the file would not open ({error}).") from error
    archive.write(tree, file)


def _refuse_loss(path: Path, with_data: bool) -> None:
    """A study replaces only a study, and a model alone only another."""
    if not (path.is_file() and path.stat().st_size):
        return
    with path.open("rb") as file:
        head = file.read(100)
    is_study, remedy = archive.is_archive(head), "Give another name, or force=True to replace it."
    if not is_study and path.suffix != ".fisher":
        raise Refusal(f"{str(path)!r} exists, and is not a saved study. {remedy}")
    if is_study and not (with_data or is_model_only(path)):
        raise Refusal(f"{str(path)!r} is a study with its data, which a model alone would replace. {remedy}")


def refuse_kept_rows(model: BaseFDA, remedy: str) -> None:
    """Refuse a fitted model that is of no use without training rows."""
    if kept_rows(model):
        linear = [key for key, method in METHODS.items() if not method.kernels]
        raise Refusal(
            "This model predicts by comparing with training rows, so it cannot be saved without any. Give "
            f"{remedy} to save it with only those that it needs. These methods need no rows, unless the "
            f"classifier is neighbors: {', '.join(linear)}, and random-features (Fourier) of a set dimension."
        )


def load(study_class: type[S], file: File) -> S:
    """As `Study.load`."""
    name = Path(file).name if isinstance(file, str | os.PathLike) else getattr(file, "name", "The file")
    if isinstance(file, str | os.PathLike) and not Path(file).is_file():
        raise Refusal(f"There is no file {os.fspath(file)!r}. Check the path.")
    try:
        tree = archive.read(file)
        _require(tree["format"] == FORMAT and type(tree["version"]) is int, "it has no version")
        if tree["version"] > VERSION:
            raise Refusal(
                f"It was saved by a newer version of Fisher Lab (format {tree['version']}, where this one "
                f"reads up to {VERSION}). Upgrade to open it."
            )
        _check(tree)
        return _study(study_class, upgraded(tree))
    except Refusal as refusal:
        raise Refusal(f"{name} cannot be opened. {refusal}") from refusal
    except Exception as error:  # Damage shows in any way at all, in the zip, the JSON or the arrays.
        raise Refusal(
            f"{name} is not a saved study, or is damaged ({str(error)[:120].rstrip('.')}). "
            "Save or download it again."
        ) from error


def is_model_only(file: File) -> bool:
    """Whether it is surely a study that was saved without its data."""
    try:
        return "split" not in archive.outline(file)
    except Exception:  # Any damage, as in `load`.
        return False


def _tree(study: Analysis, with_data: bool) -> dict[str, Any]:
    predictor = study.predictor
    tree = {
        "format": FORMAT,
        "version": VERSION,
        "arguments": study.arguments,
        "data": _plain(study.data if with_data else predictor.columns),
        "predictor": {
            "preprocessor": predictor.preprocessor.store(),
            "model": store(predictor.model),
            **predictor.store(),
        },
    }
    if with_data:
        split, seconds = study.split, study.fit.seconds
        tree["split"] = {
            "train": split.train,
            "test": split.test,
            "preprocessor": split.preprocessor.store(),
            "model": store(study.model),
            "seconds": None if math.isnan(seconds) else max(seconds, 0),
            "anchor": study.reference_centroids,
        }
        tree["checks"] = {name: _plain(result) for name, result in study.checks.items()}
        tree["sensitivity"] = study.wanted_sensitivity
    elif study.has_data:
        tree["statistics"] = statistics.store(study.split, *study.refit)
    elif isinstance(kept := vars(study).get("statistics"), SavedStatistics):
        tree["statistics"] = kept.state
    return tree


def _plain(value: Any) -> Any:
    """Like `dataclasses.asdict`, but without a copy of every array."""
    if is_dataclass(value):
        return {field.name: _plain(getattr(value, field.name)) for field in fields(value)}
    return list(map(_plain, value)) if isinstance(value, list) else value


def _check(tree: dict[str, Any]) -> None:
    """The schema, and what it cannot say of the data."""
    data = tree["data"]
    n, p = data["X"].shape
    check(tree, schema.STUDY, {"n": n, "p": p, "c": len(tree["predictor"]["model"]["classes"])}, "")
    for X in data["X"], data["unknown_X"]:
        if X is not None:
            limits.check_shape(X.shape[0], p, X.nnz if sparse.issparse(X) else None)
    _require((data["unknown_X"] is None) == (data["unknown_names"] is None), "its unknowns have no names")
    _require(len(np.unique(data["y"])) <= limits.MAX_CLASSES, "it has too many classes")
    if (shape := data["image_shape"]) is not None:
        is_image = len(shape) >= 2 and list(shape[2:]) in ([], [3]) and math.prod(shape) == p
        _require(is_image, "its images do not match its columns")
    parts = data["categories"] | (data.get("vocabularies") or {})
    columns = data["feature_columns"] or data["feature_names"]
    width = sum(len(parts.get(name, [name])) for name in columns)
    _require(len(data["feature_names"]) == width == p, "its features do not match their names")


def _study(study_class: type[S], tree: dict[str, Any]) -> S:
    values, whole = tree["data"], tree["predictor"]
    for key in "X", "unknown_X":
        if values[key] is not None and values[key].dtype.kind != "f":
            values[key] = values[key].astype(float)
    data = Dataset(**values | {"image_shape": values["image_shape"] and tuple(values["image_shape"])})
    _require("memory" not in tree["arguments"], "it has an unknown setting")
    study = study_class(data, **tree["arguments"])
    preprocessor = Preprocessor.restore(whole["preprocessor"])
    model = _model(study, whole["model"], preprocessor)
    if (usual := whole.get("magnitudes")) is not None:
        _require(usual.shape[1] == len(preprocessor.needed_columns()), "its magnitudes do not match")
    predictor = Predictor.restore(data.without_rows(), preprocessor, model, whole)
    _try_out(predictor)
    stages = _stages(study, tree["split"], tree["checks"], predictor) if study.has_data else {}
    if not study.has_data and (state := tree.get("statistics")):
        names = preprocessor.get_feature_names_out(data.feature_names).tolist()
        has_rows = state.get("functions") is None or len(state["functions"]) == len(names) + 1
        _require(has_rows and state["moments"].shape[1] == len(names), "its tables are for other columns")
        stages["statistics"] = SavedStatistics(state, names, model.classes_)
    study.wanted_sensitivity = tree.get("sensitivity")
    return study.with_stages(predictor=predictor, **stages)


def _try_out(predictor: Predictor) -> None:
    """Parts that are each possible may not work together. That must show now, and not at some later use."""
    rows = np.ones((2, predictor.preprocessor.n_features_in_))
    rows[1, ::2] = np.nan
    with np.errstate(all="ignore"):
        table = predictor.classify(rows).table
    _require(bool(np.isfinite(table["posterior"]).all()), _NO_PROBABILITIES)


def _stages(
    study: Analysis, part: dict[str, Any], checks: dict[str, Any], predictor: Predictor
) -> dict[str, Any]:
    """What a study with its data has besides the predictor."""
    rows, n = (part["train"], part["test"]), len(study.design.dataset().y)
    is_whole = np.array_equal(np.sort(np.concatenate(rows)), np.arange(n))
    _require(is_whole and all(len(side) for side in rows), "its split does not match its rows")
    # Version 1 has no preprocessor where there was nothing to do.
    split = Partition(study.design, rows, part["preprocessor"] and Preprocessor.restore(part["preprocessor"]))
    _require(not (has_gaps(split.X) or has_gaps(split.X_test)), "its preprocessing leaves gaps")
    model = _model(study, part["model"], split.preprocessor)
    for fitted in model, predictor.model:
        _require(np.array_equal(fitted.classes_, split.classes), "its model has other classes")
    with np.errstate(all="ignore"):
        _require(bool(np.isfinite(model.predict_proba(split.X_test[:100])).all()), _NO_PROBABILITIES)
    return {
        "split": split,
        "fit": Fit(model, math.nan if part["seconds"] is None else part["seconds"]),
        "model": model,
        "reference_centroids": part["anchor"],
        "checks": {name: _result(name, values) for name, values in checks.items()},
    }


def _model(study: Analysis, state: dict[str, Any], preprocessor: Preprocessor) -> BaseFDA:
    _require(state["n_features_in"] == len(preprocessor.kept_), "its model is for other columns")
    model = restore(state)
    _require(type(model) is study.method.estimator, "its model does not match its settings")
    return model


def _result(name: str, values: dict[str, Any]) -> Check:
    result: Check
    match name:
        case "cross_validation":
            result = _evaluation(values)
        case "permutation_test":
            values["notes"] = as_diagnostics(values["notes"])
            result = PermutationTest(**values)
        case "search":
            result = Search(**values)
        case "feature_path":
            sizes, chosen, notes = values["sizes"], values["selections"], as_diagnostics(values["notes"])
            evaluations = list(map(_evaluation, values["evaluations"]))
            is_whole = len(evaluations) == len(sizes) and len(chosen) > 0 and chosen.shape[1] == sizes.max()
            _require(is_whole and chosen.max() < values["n_features"], "its panels do not fit together")
            nested = values["nested"] and _evaluation(values["nested"])
            result = FeaturePath(sizes, evaluations, chosen, values["n_features"], notes, nested)
    describe_check(result)  # Fails now, and not in the report, if its arrays do not fit together.
    return result


def _evaluation(values: dict[str, Any]) -> Evaluation:
    is_known = np.isin([values["truth"], values["predictions"]], values["classes"]).all()
    _require(bool(is_known), "a check has other classes")
    values = {key: values[key] for key in schema.EVALUATION} | {"notes": as_diagnostics(values["notes"])}
    return Evaluation.from_predictions(predicted=values.pop("predictions"), **values)


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
