"""Accuracy with no option set on a folder of real tables, beside scikit-learn's usual pipelines."""

from collections.abc import Callable
from io import StringIO
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

from fda_core import Study

from .measuring import Table

_LABEL, _SPLITS = "class", 5
Predict = Callable[[pd.DataFrame, pd.DataFrame], np.ndarray]


def _ours(study: Callable[[StringIO], Study]) -> Predict:
    """Both parts go in as CSV text, as a user would give them."""

    def predict(train: pd.DataFrame, new: pd.DataFrame) -> np.ndarray:
        labelled, unknown = (StringIO(part.to_csv(index=False)) for part in (train, new))
        return study(labelled).classify(unknown).table["predicted"].to_numpy()

    return predict


def _peer(classifier: Any) -> Predict:
    numbers = make_pipeline(SimpleImputer(strategy="median"), StandardScaler())
    levels = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
    prepare = make_column_transformer(
        (numbers, make_column_selector(dtype_include="number")),
        (levels, make_column_selector(dtype_exclude="number")),
    )
    pipeline = make_pipeline(prepare, classifier)
    return lambda train, new: pipeline.fit(train.drop(columns=_LABEL), train[_LABEL].to_numpy()).predict(new)


_CONTENDERS = {
    "Exact FDA": _ours(lambda file: Study(file, label=_LABEL)),
    "Shrinkage LDA": _peer(LinearDiscriminantAnalysis(solver="lsqr", shrinkage="auto")),
    "Kernel FDA": _ours(lambda file: Study(file, "kernel", label=_LABEL)),
    "SVM": _peer(SVC(C=10)),
    "best()": _ours(lambda file: Study(file, label=_LABEL).best()),
    "Forest": _peer(RandomForestClassifier(200, random_state=0, n_jobs=-1)),
}


def tables(folder: Path | None) -> Table:
    """Each CSV file, whose label is `class`, is split 70:30 five times."""
    yield ["Table", *_CONTENDERS]
    rows = []
    for path in sorted(folder.glob("*.csv*")) if folder else []:
        table = pd.read_csv(path, dtype={_LABEL: str}, keep_default_na=False, na_values=[""])
        if _LABEL in table:
            rows.append(np.mean([_accuracies(table, seed) for seed in range(_SPLITS)], axis=0))
            yield [path.name.partition(".")[0], *(f"{accuracy:.1%}" for accuracy in rows[-1])]
    if rows:
        yield ["Mean", *(f"{accuracy:.2%}" for accuracy in np.mean(rows, axis=0))]


def _accuracies(table: pd.DataFrame, seed: int) -> list[float]:
    train, test = train_test_split(table, test_size=0.3, stratify=table[_LABEL], random_state=seed)
    new, truth = test.drop(columns=_LABEL), test[_LABEL].to_numpy()
    return [np.mean(predict(train, new) == truth) for predict in _CONTENDERS.values()]
