"""What a `.fisher` file holds. docs/studies.md gives the format, which every later release must open."""

from __future__ import annotations

import math
import os
import warnings
from dataclasses import asdict, fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from scipy import sparse

from ..data import Dataset, Preprocessor, limits
from ..errors import Refusal
from ..estimators import BaseFDA
from ..estimators.stored import kept_rows, restore, store
from ..evaluation.panel_sizes import FeaturePath
from ..evaluation.permutation import PermutationTest
from ..evaluation.scores import Evaluation
from . import archive
from .archive import File
from .design import Partition
from .fitting import TimedFit
from .predictor import Predictor, without_rows
from .wording import describe_check

if TYPE_CHECKING:
    from .study import Study

FORMAT, VERSION = "fisher-lab study", 1
_CHECKS: dict[str, type] = {
    "cross_validation": Evaluation,
    "permutation_test": PermutationTest,
    "feature_path": FeaturePath,
}


def save(study: Study, file: File, with_data: bool) -> None:
    predictor, with_data = study.predictor, with_data and study.has_data
    tree = {
        "format": FORMAT,
        "version": VERSION,
        "arguments": study.arguments,
        "data": _fields(study.data if with_data else predictor.columns),
        "predictor": {
            "n_samples": predictor.n_samples,
            "preprocessor": predictor.preprocessor.store(),
            "model": store(predictor.model),
            "magnitudes": predictor.magnitudes,
        },
    }
    if with_data:
        split, seconds = study.split, study.fit.seconds
        tree["split"] = {
            "train": split.train,
            "test": split.test,
            "preprocessor": split.preprocessor and split.preprocessor.store(),
            "model": store(study.model),
            "seconds": None if math.isnan(seconds) else seconds,
            "anchor": study.anchor,
        }
        tree["checks"] = {name: asdict(result) for name, result in study.checks.items()}
    archive.write(tree, file)
    if not with_data and (reason := kept_rows(predictor.model)):
        warnings.warn(reason, stacklevel=3)


def load(study_class: type[Study], file: File) -> Study:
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
        _require(tree["version"] == VERSION, "it has no version")
        return _study(study_class, tree)
    except Refusal as refusal:
        raise Refusal(f"{name} cannot be opened. {refusal}") from refusal
    except Exception as error:  # Damage shows in any way at all, in the zip, the JSON or the arrays.
        raise Refusal(
            f"{name} is not a saved study, or is damaged ({str(error)[:120].rstrip('.')}). "
            "Save or download it again."
        ) from error


def _study(study_class: type[Study], tree: dict[str, Any]) -> Study:
    data = _dataset(tree["data"])
    _require("memory" not in tree["arguments"], "it has an unknown setting")
    study, whole = study_class(data, **tree["arguments"]), tree["predictor"]
    preprocessor = Preprocessor.restore(whole["preprocessor"])
    model = _model(study, whole["model"], preprocessor)
    if (usual := whole.get("magnitudes")) is not None:
        usual = np.asarray(usual, float)
        _require(usual.shape == (2, len(preprocessor.needed_columns())), "its magnitudes do not match")
    stages: dict[str, Any] = {
        "predictor": Predictor(without_rows(data), preprocessor, model, int(whole["n_samples"]), usual)
    }
    if study.has_data:
        part = tree["split"]
        rows, n = (part["train"], part["test"]), len(study.design.dataset().y)
        is_whole = np.array_equal(np.sort(np.concatenate(rows)), np.arange(n))
        _require(is_whole and all(len(side) for side in rows), "its split does not match its rows")
        learned = None if part["preprocessor"] is None else Preprocessor.restore(part["preprocessor"])
        model = _model(study, part["model"], learned)
        split = study.memory.get("split", study.design, lambda: Partition(study.design, rows, learned))
        for fitted in model, stages["predictor"].model:
            _require(np.array_equal(fitted.classes_, split.classes), "its model has other classes")
        anchor = np.asarray(part["anchor"], float)
        is_anchor = anchor.ndim == 2 and len(anchor) == len(split.classes) and np.isfinite(anchor).all()
        _require(bool(is_anchor), "its centroids do not match its classes")
        checks = {name: _check(name, values, data) for name, values in tree["checks"].items()}
        fit = TimedFit(model, float(part["seconds"] or math.nan))
        stages |= {"split": split, "fit": fit, "model": model, "anchor": anchor, "checks": checks}
    vars(study).update(stages)
    return study


def _model(study: Study, state: dict[str, Any], preprocessor: Preprocessor | None) -> BaseFDA:
    model, width = restore(state), study.data.X.shape[1]
    if preprocessor is not None:
        _require(preprocessor.n_features_in_ == width, "its preprocessing is for other columns")
        width = len(preprocessor.kept_)
    is_own = type(model) is study.method.estimator and model.n_features_in_ == width
    _require(is_own, "its model does not match its settings")
    return model


def _dataset(values: dict[str, Any]) -> Dataset:
    shape = values["image_shape"]
    values["image_shape"] = shape and tuple(shape)
    data = Dataset(**values)
    n, p = data.X.shape
    tables: list[tuple[Any, Any]] = [(data.X, data.sample_names), (data.unknown_X, data.unknown_names)]
    for X, names in tables:
        if X is not None:
            limits.check_shape(X.shape[0], X.shape[1], X.nnz if sparse.issparse(X) else None)
            is_matrix = X.dtype.kind in "biuf" and X.shape == (*np.shape(names), p)
            _require(is_matrix and isinstance(names, np.ndarray), "its samples do not match their names")
    for column in data.y, *(c for c in (data.groups, data.is_test) if c is not None):
        _require(column.shape == (n,), "its columns differ in length")
    _require(data.is_test is None or data.is_test.dtype == bool, "its published split is not true or false")
    _require(len(np.unique(data.y)) <= limits.MAX_CLASSES, "it has too many classes")
    _require(not shape or (len(shape) == 2 and all(type(s) is int and s > 0 for s in shape)), "bad images")
    _require(not shape or math.prod(shape) == p, "its images do not match its columns")

    roles = [name for name in (data.label_column, data.id_column, data.group_column) if name is not None]
    columns = data.feature_columns or data.feature_names
    for texts in data.feature_names, columns, data.notes, [data.name, *roles], *data.categories.values():
        _require(
            isinstance(texts, list) and all(isinstance(text, str) for text in texts), "a name is not text"
        )
    width = sum(len(data.categories.get(name, [name])) for name in columns)
    _require(len(data.feature_names) == width == p, "its features do not match their names")
    _require(isinstance(data.reading, dict), "its reading options have no names")
    return data


def _check(name: str, values: dict[str, Any], data: Dataset) -> Any:
    if name == "feature_path":
        values["evaluations"] = [_check("cross_validation", part, data) for part in values["evaluations"]]
        values["nested"] = values["nested"] and _check("cross_validation", values["nested"], data)
        sizes, chosen, p = values["sizes"], values["selections"], data.X.shape[1]
        is_own = values["n_features"] == p and chosen.dtype.kind == "i" and np.isin(chosen, range(p)).all()
        _require(bool(is_own) and chosen.shape[1:] == (sizes.max(),), "its panels do not match its features")
    result = _CHECKS[name](**values)
    _require(all(isinstance(note, str) for note in result.notes), "a note is not text")
    describe_check(result)  # Fails now, and not in the report, if its arrays do not fit together.
    return result


def _fields(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in fields(record)}


def _require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise ValueError(otherwise)
