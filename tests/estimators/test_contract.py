import gc
import pickle
import subprocess
import sys
import weakref

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import sparse
from sklearn import config_context
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from fda_core import FDA, KernelFDA, RandomFeatureFDA, SketchedFDA, TwoStageFDA, load_sample
from fda_core.estimators import Factorization
from fda_core.runtime import capacity
from tests.cases import (
    assert_same_model,
    blobs,
    build,
    every_method,
    every_path,
    peak_bytes,
    tall_and_wide,
)


@parametrize_with_checks(
    [
        FDA(),
        SketchedFDA(sketch_size=15, n_iter=3),
        KernelFDA(),
        RandomFeatureFDA(n_features=30, features="nystroem", reduction="svd-qr", rank=10),
        TwoStageFDA(reduction="qr"),
    ]
)
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@every_path
def test_grid_search_over_a_pipeline_of_data_frames(iris, key):
    X, y = pd.DataFrame(iris[0], columns=list("abcd")), iris[1]
    pipeline = make_pipeline(StandardScaler(), build(key)).set_output(transform="pandas")
    search = GridSearchCV(pipeline, {f"{pipeline.steps[1][0]}__delta": [0.05, 1e3]}, cv=3).fit(X, y)
    restored = pickle.loads(pickle.dumps(search.best_estimator_))
    assert restored.score(X, y) > 0.9
    assert restored.transform(X).columns.tolist() == restored.get_feature_names_out().tolist()


@every_method
@tall_and_wide
def test_input_is_untouched_and_a_seed_repeats(key, shape):
    X, y = blobs(*shape)
    X.flags.writeable = y.flags.writeable = False
    assert np.array_equal(build(key).fit(X, y).transform(X), build(key).fit(X, y).transform(X))


@every_path
@tall_and_wide
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_matrix])
@pytest.mark.parametrize(("value", "cause"), [(np.nan, "NaN"), (np.inf, "infinity"), (1e200, "overflow")])
@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_bad_values_are_named(key, shape, form, value, cause):
    X, y = blobs(*shape)
    X[17, 2] = value
    with pytest.raises(ValueError, match=cause):
        build(key).fit(form(X), y)


@pytest.mark.parametrize(
    ("model", "cause"),
    [
        (FDA(-1), "delta"),
        (FDA("best"), "delta"),
        (FDA(np.nan), "delta"),
        (FDA(n_components=3), "at most 2"),
        (FDA(priors=[0.5, 0.5]), "priors"),
        (SketchedFDA(sketch="fast"), "sketch must be one of"),
        (SketchedFDA(sketch_size=0), "sketch_size"),
        (SketchedFDA(n_iter=1.5), "n_iter"),
        (KernelFDA(kernel="sigmoid"), "kernel"),
        (KernelFDA(gamma=0), "gamma"),
        (RandomFeatureFDA(kernel="poly"), "nystroem"),
        (RandomFeatureFDA(features="orthogonal", kernel="laplacian"), "cannot approximate"),
        (TwoStageFDA(reduction="ica"), "reduction"),
    ],
    ids=repr,
)
def test_bad_arguments_are_named(iris, model, cause):
    with pytest.raises(ValueError, match=cause):
        model.fit(*iris)


@every_path
def test_one_class_is_named(iris, key):
    with pytest.raises(ValueError, match="one class"):
        build(key).fit(iris[0][:50], iris[1][:50])


def test_a_global_setting_gives_data_frames(iris):
    X = pd.DataFrame(iris[0], range(5, 155), list("abcd"))
    with config_context(transform_output="pandas"):
        model = FDA().fit(X, iris[1], groups=np.arange(150) // 5)
        scores, predicted = model.transform(X), model.predict(X)
    assert scores.index.equals(X.index) and scores.columns.tolist() == ["fda0", "fda1"]
    assert_allclose(scores, model.transform(X))
    assert np.array_equal(predicted, model.predict(X))


@every_path
@tall_and_wide
def test_a_factorization_gives_what_refitting_gives(key, shape):
    X, y = blobs(*shape)
    factorization = Factorization.of(build(key), X, y)
    for delta in (0.5, "auto", 0.01, 3):
        assert_same_model(factorization.at(delta), build(key, delta=delta).fit(X, y), X, 1e-6)


@pytest.mark.parametrize(
    ("model", "shape", "message"),
    [
        (KernelFDA(), (60_000, 2), "60,000 rows.*RandomFeatureFDA"),
        (KernelFDA(0), (16_000, 2), "16,000.*δ above 0.*RandomFeatureFDA"),
        (FDA(), (30_000, 90_000), "30,000 rows × 90,000 features.*SketchedFDA"),
        (SketchedFDA(sketch_size=40_000), (50_000, 90_000), "smaller sketch_size"),
        (RandomFeatureFDA(n_features=10**9), (100, 2), "GB.*fewer n_features"),
        (TwoStageFDA(reduction="pca"), (30_000, 30_000), "svd-qr"),
    ],
    ids=repr,
)
def test_impossible_fits_are_refused_with_a_way_out(model, shape, message):
    with pytest.raises(MemoryError, match=message):
        model.fit(np.broadcast_to(1.0, shape), np.arange(shape[0]) % 2)


def test_a_fit_is_refused_when_memory_is_short(monkeypatch):
    monkeypatch.setattr(capacity, "available_memory", lambda: 10**8)
    with pytest.raises(ValueError, match=r"0\.1 GB is free.*RandomFeatureFDA"):
        KernelFDA().fit(*blobs(5000, 2))


@pytest.mark.parametrize("key", ["exact", "sketched", "srht", "two-stage", "pca"])
def test_sparse_data_is_never_made_dense(key):
    data = load_sample("sparse", n_samples=2000, n_features=60_000)
    assert (
        peak_bytes(lambda: build(key, delta=0.01).fit(data.X, data.y).predict(data.X)) < 8 * 2000 * 60_000 / 3
    )


def test_random_features_are_never_held_whole():
    X, y = blobs(400_000, 3)
    model = RandomFeatureFDA(0.01, 300, random_state=0)
    assert peak_bytes(lambda: model.fit(X, y).predict(X)) < 4 * 400_000 * 300 / 2


def test_predicting_many_rows_never_holds_all_their_scores():
    X, y = blobs(500_000, 30, 20)
    model = FDA(0.01).fit(X[::50], y[::50])
    assert peak_bytes(lambda: model.predict(X)) < model.transform(X).nbytes / 2
    assert np.array_equal(model.predict(X), model.classes_[model.decision_function(X).argmax(axis=1)])


@every_method
@pytest.mark.parametrize("shape", [(200, 8), (30, 90)])
def test_a_fit_lets_go_of_the_data_without_the_garbage_collector(key, shape):
    X, y = blobs(*shape)
    data = weakref.ref(X)
    gc.disable()
    try:
        build(key).fit(X, y).predict(X)
        del X
        assert data() is None
    finally:
        gc.enable()


def test_the_core_imports_no_dashboard_library():
    code = "import sys, fda_core; sys.exit('streamlit' in sys.modules or 'plotly' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0
