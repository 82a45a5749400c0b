"""The choices of γ and of the number of features, the landmarks, and the iterative solve."""

import io

import numpy as np
import pandas as pd
import pytest
from scipy import linalg
from sklearn.metrics.pairwise import rbf_kernel

from fda_core import KernelFDA, RandomFeatureFDA, Study, load_sample, read_dataset
from fda_core.estimators import random_features as estimators
from fda_core.numerics import bandwidth, feature_problems
from fda_core.numerics.feature_maps import FEATURE_MAPS
from fda_core.numerics.kernels import Kernel
from fda_core.numerics.labels import Labels, by_size
from fda_core.numerics.landmarks import placed
from fda_core.runtime import reporting
from fda_core.runtime.budget import BUDGET


@pytest.fixture(params=["direct", "iterative"])
def solver(request, monkeypatch):
    """Small data takes the way of large data."""
    monkeypatch.setattr(estimators, "FEW_ROWS", 500)
    monkeypatch.setattr(estimators, "is_iterative", lambda *_: request.param == "iterative")
    return request.param


def checkerboard(n, squares, seed=0):
    X = np.random.default_rng(seed).random((n, 2))
    return X, (X * squares).astype(int).sum(axis=1) % 2


def shells(n, p=8, seed=0):
    """Three overlapping classes, by distance from the centre."""
    rng = np.random.default_rng(seed)
    y = rng.integers(3, size=n)
    return rng.normal(size=(n, p)) * (1 + 0.6 * y[:, None]), y


@pytest.mark.parametrize("name", ["fourier", "nystroem"])
def test_conjugate_gradients_reach_the_direct_solution_with_any_memory(name, monkeypatch):
    (X, y), delta, rng = shells(1500), 0.01, np.random.default_rng(0)
    features = FEATURE_MAPS[name].drawn(Kernel.for_data(X, "rbf", 0.05), X, 120, rng, np.float32)
    labels, validation = Labels.of(y), np.arange(0, 1500, 5)
    F = features(X).astype(float)
    F -= F.mean(axis=0)
    penalty = rbf_kernel(features.columns.X, gamma=0.05) if name == "nystroem" else np.eye(120)

    def fitted(rows):
        system = F[rows].T @ F[rows] + 1500 * delta**2 * penalty
        return F @ linalg.solve(system, F[rows].T @ labels.targets(rows) * np.sqrt(1500))

    def solved():
        return feature_problems.IterativeFeatureProblem(features, X, labels, validation).candidates(delta)

    monkeypatch.setattr(feature_problems, "TOLERANCE", 1e-5)
    monkeypatch.setattr("fda_core.runtime.parallel.BLOCK_CELLS", 50_000)
    found = solved()
    np.testing.assert_allclose(F @ found.directions, fitted(np.arange(1500)), atol=2e-3)
    without = fitted(np.setdiff1d(np.arange(1500), validation))[validation]
    np.testing.assert_allclose(found.span.held_out.scores, without, atol=2e-3)
    monkeypatch.setattr(feature_problems, "spare_memory", lambda wanted, beside: wanted / 3)
    np.testing.assert_array_equal(solved().directions, found.directions)


def test_both_solvers_give_one_model(monkeypatch):
    X, y = shells(4000)
    model, new = RandomFeatureFDA(0.01, 150, "nystroem", gamma=0.05, random_state=0), shells(500, seed=1)[0]
    direct = model.fit(X, y).predict_proba(new)
    monkeypatch.setattr(estimators, "is_iterative", lambda *_: True)
    np.testing.assert_allclose(model.fit(X, y).predict_proba(new), direct, atol=0.03)


@pytest.mark.parametrize("copies", [1, 2])
@pytest.mark.parametrize("delta", ["auto", 0.003])
def test_landmarks_that_the_labels_placed_leave_noise_unsure(solver, delta, copies):
    rng = np.random.default_rng(0)
    X, y = (
        np.tile(rng.normal(size=(1200 // copies, 40)), (copies, 1)),
        np.tile(rng.integers(2, size=1200 // copies), copies),
    )
    model = RandomFeatureFDA(delta, 300, "nystroem", gamma=0.05, random_state=0).fit(X, y)
    assert model.eigenvalues_[0] > 0.3 or delta == "auto"  # The training rows do come apart.
    assert model.predict_proba(rng.normal(size=(1000, 40))).max(axis=1).mean() < 0.56


def test_probabilities_are_as_sure_as_they_are_right(solver):
    model = RandomFeatureFDA(n_features=200, features="nystroem", random_state=0).fit(*shells(4000))
    X, y = shells(4000, seed=1)
    assert model.score(X, y) > 0.68
    assert model.predict_proba(X).max(axis=1).mean() == pytest.approx(model.score(X, y), abs=0.04)


def test_a_low_dimensional_kernel_survives_single_precision(solver):
    """Its features are so nearly dependent that their square is indefinite."""
    data = load_sample("moons", n_samples=2000)
    model = RandomFeatureFDA(1e-4, 600, "nystroem", gamma=0.3, random_state=0).fit(data.X, data.y)
    assert (
        model.score(data.X, data.y) > KernelFDA().fit(data.X[:500], data.y[:500]).score(data.X, data.y) - 0.02
    )


def test_each_class_gets_landmarks_at_the_means_of_its_own_rows():
    codes = np.repeat([0, 1, 2], [300, 97, 3])
    X = np.column_stack([codes, np.random.default_rng(0).normal(size=400) * 100])
    landmarks = placed(X, 23, np.random.default_rng(0), codes)
    assert len(landmarks) == 23 and np.unique(landmarks[:, 0]).tolist() == [0, 1, 2]


def test_landmarks_gather_where_the_classes_meet():
    X = np.random.default_rng(0).random((6000, 2))
    kernel, codes = Kernel.for_data(X, "rbf", 5), (X[:, 0] > 0.5).astype(int)
    features = FEATURE_MAPS["nystroem"].drawn(
        kernel, X, 900, np.random.default_rng(0), np.float64, None, codes
    )
    assert np.mean(np.abs(features.columns.X[:, 0]) < 0.05) > 0.3  # A tenth of the rows lie there.


@pytest.mark.parametrize("features", ["fourier", "nystroem"])
def test_the_automatic_size_is_exact_on_few_rows_and_a_given_one_stays(features, wine):
    model = RandomFeatureFDA(features=features).fit(*wine)
    np.testing.assert_array_equal(model.predict_proba(wine[0]), KernelFDA().fit(*wine).predict_proba(wine[0]))
    assert [note.kind for note in model.notes_] == ["exact"]
    assert model.set_params(n_features=20).fit(*wine).feature_map_(wine[0]).shape == (178, 20)
    assert not model.notes_


def test_the_automatic_size_grows_only_where_that_gains():
    X, y = checkerboard(6000, 2)
    letters = load_sample("letter")

    def size(X, y):
        model = RandomFeatureFDA(features="nystroem")
        return model._chosen(X, model._examples(X, y, None).labels)[1]

    assert size(X, y) == 500 and size(letters.X[:6000], letters.y[:6000]) == 3000


def test_gamma_follows_the_structure_in_either_direction():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 10))
    plane = KernelFDA().fit(X, X.sum(axis=1) + 2 * rng.normal(size=300) > 0)
    assert plane.gamma_ <= Kernel.for_data(X, "rbf", "auto").gamma / 4
    assert KernelFDA().fit(*checkerboard(500, 6)).score(*checkerboard(1000, 6, seed=1)) > 0.82


def test_leaving_groups_out_equals_refitting():
    X, y = shells(40)
    K, targets, groups = rbf_kernel(X, gamma=0.05), Labels.of(y).targets(), np.arange(40) ** 2 % 11

    def squares(ridge):
        total = 0
        for test in groups == np.unique(groups)[:, None]:
            dual = linalg.solve(K[~test][:, ~test] + 1 + ridge * np.eye(sum(~test)), targets[~test])
            total += np.sum((targets[test] - (K[test][:, ~test] + 1) @ dual) ** 2)
        return total

    found = bandwidth._left_out_squares(K, targets[:, None], by_size(groups))
    assert found == pytest.approx([min(map(squares, bandwidth._RIDGES))])


@pytest.mark.parametrize("method", ["nystroem", "random-features"])
def test_a_projected_model_reports_progress_and_is_saved_whole(solver, method):
    rng, (Z, y), fractions = np.random.default_rng(0), shells(1500), []
    X = Z @ rng.normal(size=(8, 250)) + 0.1 * rng.normal(size=(1500, 250))
    data = read_dataset(pd.DataFrame(X).add_prefix("x").assign(label=y), label="label")
    study, file = Study(data, method, dimension=100), io.BytesIO()
    with reporting(fractions.append):
        assert study.held_out.accuracy > 0.55
    assert study.model._features.kernel.basis.shape == (250, 8) and len(fractions) > 3
    study.save(file, data="needed")
    file.seek(0)
    new = data.X[:50]
    np.testing.assert_allclose(
        Study.load(file).predict(new).select_dtypes(float), study.predict(new).select_dtypes(float), atol=1e-3
    )


def test_many_features_stay_in_single_precision(monkeypatch):
    monkeypatch.setattr(estimators, "is_iterative", lambda *_: True)
    X, y = shells(3100)
    model = RandomFeatureFDA(0.01, 20, "nystroem").fit(X, y)
    assert model._features(X).dtype == np.float32 and model._features.width == 20


@pytest.mark.parametrize("width", [1, 3])
def test_the_solve_takes_more_classes_than_features(width, monkeypatch):
    X = np.random.default_rng(0).normal(size=(3100, 2))
    y = np.digitize(X[:, 0], [-1, -0.5, 0, 0.5, 1])
    model = RandomFeatureFDA(0.01, width, "nystroem", gamma=0.1, random_state=0)
    direct = model.fit(X, y).eigenvalues_
    monkeypatch.setattr(estimators, "is_iterative", lambda *_: True)
    assert model.fit(X, y).eigenvalues_[0] == pytest.approx(direct[0], rel=0.01)


def test_a_fit_keeps_within_the_budget_and_can_be_stopped(monkeypatch):
    monkeypatch.setattr(estimators, "is_iterative", lambda *_: True)
    monkeypatch.setattr(BUDGET, "size", 2e7)
    monkeypatch.setattr("fda_core.runtime.capacity.SMALL", 0)
    X, y = shells(60_000, 2)
    model = RandomFeatureFDA(0.01, 200, gamma=0.1)
    problem = model._setup(model._examples(X, y, None)).problem
    assert 0 < sum(block.nbytes for block in problem._blocks.values()) <= 1e7

    def stop(fraction):
        if fraction > 0.5:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt), reporting(stop):
        model.fit(X, y)
    assert BUDGET.reserved == 0
