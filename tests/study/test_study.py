import pickle
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from PIL import Image
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from fda_core import FDA, Preprocessor, Refusal, Study, holdout, load_sample, read_dataset


@pytest.fixture
def table():
    wine = load_sample("wine")
    return pd.DataFrame(wine.X, columns=wine.feature_names).assign(cultivar=wine.y)


def standardized(estimator):
    return make_pipeline(StandardScaler(), estimator)


def mixed(n, seed, share=0.5):
    """Numbers in unlike units and a column of categories, each of which tells a little."""
    rng = np.random.default_rng(seed)
    ill = rng.random(n) < share
    site = np.where(rng.random(n) < 0.25 + 0.4 * ill, "coast", rng.choice(["hill", "town"], n))
    numbers = {"dose": 1e-3 * rng.normal(ill * 1.2), "income": 1e4 * rng.normal(5, 1, n)}
    return pd.DataFrame(numbers | {"site": site, "ill": np.where(ill, "yes", "no")})


def test_a_study_is_one_plain_fit_on_the_training_rows_and_a_new_delta_reuses_it(monkeypatch):
    data, calls, problem = load_sample("wine"), [], FDA._problem
    train, test = holdout(data.y, 0.3, random_state=4)
    expected = standardized(FDA(2.0)).fit(data.X[train], data.y[train]).predict_proba(data.X[test])
    monkeypatch.setattr(FDA, "_problem", lambda *arguments: calls.append(1) or problem(*arguments))
    study = Study(data, seed=4, delta=0.5)
    assert "accuracy" not in repr(study) and study.held_out.accuracy > 0.9 and "accuracy" in repr(study)
    assert_allclose(study.replace(delta=2.0).held_out.probabilities, expected, atol=1e-9)
    assert len(calls) == 1


def test_units_do_not_matter_unless_scaling_is_turned_off(table):
    study, other = (
        Study(table, label="cultivar"),
        Study(table.assign(hue=table["hue"] * 1e4), label="cultivar"),
    )
    assert_allclose(other.held_out.probabilities, study.held_out.probabilities, atol=1e-9)
    assert other.replace(preprocessing={"log": True}).design.preprocessor().scaling == "standard"
    for steps in {"scaling": None}, Preprocessor():
        raw = study.replace(preprocessing=steps, delta=1.0)
        plain = FDA(1.0).fit(raw.data.X[raw.split.train], raw.split.y)
        assert_allclose(abs(raw.scores), abs(plain.transform(raw.data.X)), atol=1e-9)
        assert Study(raw.data, **raw.arguments).key == raw.key


def test_new_samples_are_matched_by_name_and_classified_by_the_model_of_all_rows(table):
    study = Study(table, label="cultivar")
    X, y = table.iloc[:, :-1].to_numpy(), table["cultivar"].to_numpy(str)
    predicted, expected = study.predict(table.iloc[:, ::-1]), standardized(FDA()).fit(X, y)
    assert_allclose(predicted.filter(like="P("), expected.predict_proba(X), atol=1e-9)
    assert predicted.attrs["accuracy"] == expected.score(X, y)
    assert predicted.attrs["confusion"]["Barolo"]["Barolo"] == np.sum(
        expected.predict(X)[y == "Barolo"] == "Barolo"
    )
    assert "by order" in " ".join(study.predict(X).attrs["notes"])
    with pytest.raises(Refusal, match="alcohol"):
        study.predict(table.drop(columns="alcohol"))


def test_the_classical_tables_are_rs_for_all_rows_in_the_files_units():
    statistics = Study(load_sample("iris"), delta=0).statistics
    assert_allclose(
        abs(statistics.coefficients().iloc[:, 0]), [0.8293776, 1.5344731, 2.2012117, 2.8104603], atol=1e-6
    )


def test_delta_is_not_carried_between_a_linear_method_and_a_kernel():
    study = Study(load_sample("iris"), delta=2.0)
    assert [study.replace(method=key).delta for key in ("qr", "kernel")] == [2.0, "auto"]
    assert study.replace(method="kernel", delta=0.1).replace(method="nystroem").delta == 0.1


def test_priors_in_a_series_go_by_its_names():
    study = Study(mixed(40, 0), label="ill", priors=pd.Series({"yes": 0.2, "no": 0.8}))
    assert_allclose(study.model.priors_, [0.8, 0.2])


def test_classes_that_are_numbers_sort_as_numbers():
    rng, y = np.random.default_rng(0), np.arange(240) % 12 + 1
    frame = pd.DataFrame({"a": rng.normal(y, 0.1), "b": rng.normal(y % 3, 0.5), "class": y})
    study, order = Study(frame), [str(k) for k in range(1, 13)]
    assert study.held_out.accuracy > 0.95
    for classes in study.held_out.classes, study.model.classes_, study.cross_validate().classes:
        assert classes.tolist() == order
    assert study.predict(frame).filter(like="P(").columns.tolist() == [f"P({k})" for k in order]


def test_a_mixed_table_goes_from_a_file_to_predictions_with_no_option(tmp_path):
    mixed(400, 0).to_csv(tmp_path / "a.csv", index=False)
    (study := Study(tmp_path / "a.csv", label="ill")).save(tmp_path / "a.fisher", data=False)
    assert study.plot().data and study.warnings == []
    assert Study.load(tmp_path / "a.fisher").predict(mixed(3000, 1)).attrs["accuracy"] > 0.735  # Bayes: 0.77.
    assert study.feature_tests.ranked().index.tolist() == ["dose", "site", "income"]
    assert study.with_panel(2).panel()["feature"].tolist() == ["dose", "site"]


def test_a_study_can_be_pickled_with_or_without_its_results():
    study = Study(mixed(100, 0), label="ill", priors={"yes": 0.2, "no": 0.8})
    early = pickle.dumps(study)
    study.summary(), study.statistics.box_m, study.cross_validate()
    expected = study.predict(mixed(9, 1))
    for copy in pickle.loads(early), pickle.loads(pickle.dumps(study)):
        assert copy.summary() == study.summary()
        assert copy.predict(mixed(9, 1)).equals(expected)
    assert_allclose(study.model.priors_, [0.8, 0.2])


def test_a_threshold_reaches_its_sensitivity_on_new_rows_and_moves_no_probability():
    new, found = mixed(4000, 99, share=0.15), []
    for seed in range(12):
        study = Study(mixed(500, seed, share=0.15), label="ill")
        screening = study.with_sensitivity(0.85, "yes")
        new = screening.predictor.read(new)  # Only the first time does that take any work.
        found.append(screening.classify(new).evaluation.sensitivity("yes").value)
    assert 0.84 <= np.mean(found) <= 0.9
    assert_allclose(screening.held_out.probabilities, study.held_out.probabilities)
    assert screening.held_out.sensitivity("yes").value > study.held_out.sensitivity("yes").value + 0.3
    assert "sensitivity was" in screening.summary()
    assert screening.warnings == []


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("iris", (0.9, "setosa"), "two classes"),
        ("moons", (0.9, "C"), "no class"),
        ("moons", (85, "A"), "such as 0.85"),
    ],
)
def test_a_threshold_that_cannot_be_is_refused(name, arguments, cause):
    with pytest.raises(Refusal, match=cause):
        Study(load_sample(name)).with_sensitivity(*arguments)


def test_best_finds_a_curve_and_never_looks_at_the_held_out_rows():
    study = Study(load_sample("rings", n_samples=440), delta=3.0)
    best = study.best()
    assert best.method_key == "kernel" and best.held_out.accuracy > 0.95 and best.delta == "auto"
    assert best.search.table["chosen"].sum() == 1 and "9 combinations" in best.summary()
    X = study.data.X.copy()
    X[study.split.test] = np.random.default_rng(0).normal(size=(len(study.split.test), 2))
    assert_allclose(Study(replace(study.data, X=X)).best().search.brier, best.search.brier)


def test_best_reads_as_chance_on_noise():
    result = Study(load_sample("noise", n_samples=630, n_features=8), test_size=0.5).best().held_out
    assert result.accuracy < 0.58 and not result.beats_chance


def test_new_samples_may_be_a_dataset_a_series_or_a_dict(table):
    study = Study(read_dataset(table, label="cultivar"), preprocessing={"top_k": 5})
    expected, turned = study.predict(table), table.iloc[:, ::-1]
    for new in read_dataset(turned, label="cultivar"), turned.to_dict("list"):
        assert_allclose(study.predict(new)["posterior"], expected["posterior"])
        assert study.predict(new).attrs["accuracy"] == expected.attrs["accuracy"]
    for one in turned.iloc[70], turned.iloc[70].to_dict(), pd.Series(study.data.X[70]):
        assert_allclose(study.predict(one)["posterior"], expected["posterior"][70:71])
    with pytest.raises(Refusal, match="lacks features"):
        study.predict(load_sample("iris"))
    assert "in place of 'data'" in study.script()


def test_images_in_memory_are_classified_as_their_files_are(tmp_path):
    data = load_sample("digits").take(np.arange(100))
    study, pixels = Study(data), data.X[:3].reshape(3, 8, 8).astype(np.uint8)
    images = list(map(Image.fromarray, pixels))
    images[0].save(tmp_path / "0.png")
    expected = study.predict(data.X[:3])["posterior"]
    for new in images, pixels, images[0], images[0].convert("RGB"), pixels[0], tmp_path / "0.png":
        assert_allclose(found := study.predict(new)["posterior"], expected[: len(found)], atol=1e-6)
    with pytest.raises(Refusal, match=r"shape \(8, 8\)"):
        study.predict(np.ones((5, 7)))
    with pytest.raises(Refusal, match="not one of whole images"):
        Study(mixed(40, 0), label="ill").predict(images[0])


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
def test_a_solve_that_does_not_converge_is_a_grave_warning():
    study = Study(load_sample("sparse", n_samples=2400, n_features=2000), delta=1e-3, max_iter=2)
    assert [note.is_grave for note in study.warnings if note.kind == "convergence"] == [True]


def test_a_script_exported_by_the_first_release_gives_its_scores():
    program = """
import numpy as np
from fda_core import Preprocessor, SketchedFDA, holdout, load_sample
data = load_sample('srbct')
kept = ~np.isin(data.y, ['neuroblastoma'])
X, y = data.X[kept], data.y[kept]
train, test = holdout(y, 0.3, random_state=2)
X = Preprocessor(scaling='pareto', top_k=500).fit(X[train], y[train]).transform(X)
model = SketchedFDA(delta=0.5, sketch_size=100, random_state=2).fit(X[train], y[train])
scores = model.transform(X)
"""
    exec(program, variables := {})
    assert_allclose(variables["scores"][0], [1.863464831, -3.443502371], rtol=1e-7)


def test_a_sensitivity_is_reached_anew_by_the_studies_that_follow(tmp_path):
    study = Study(mixed(440, 0), label="ill")
    (screening := study.with_sensitivity(0.9, "yes")).save(tmp_path / "a.fisher")
    for one in screening, Study.load(tmp_path / "a.fisher"):
        assert one.with_panel(1).settings == study.with_panel(1).with_sensitivity(0.9, "yes").settings
    assert screening.best().key == study.best().with_sensitivity(0.9, "yes").key


def test_classes_and_columns_that_are_numbers_can_be_named_by_them():
    frame = mixed(80, 0).assign(ill=lambda rows: (rows["ill"] == "yes") * 1.0).set_axis([1, 2, 3, 0], axis=1)
    study = Study(frame, label=0, priors={1.0: 0.2, 0: 0.8}).with_sensitivity(0.9, 1.0)
    assert_allclose(study.model.priors_, [0.8, 0.2])
    assert study.held_out.sensitivity(1) == study.held_out.sensitivity("1")


def test_a_column_outside_the_panel_is_no_id_and_samples_may_be_a_list_of_dicts():
    new = mixed(2, 1).assign(site=["coast", "hill"]).to_dict("records")
    assert Study(mixed(200, 0), label="ill").with_panel(1).predict(new)["sample"].tolist() == ["1", "2"]


def test_the_habits_of_other_libraries_get_advice():
    X, y = (frame := mixed(40, 0)).drop(columns="ill"), frame["ill"]
    for build, advice in [
        (lambda: Study(X, y), "label="),
        (lambda: Study(X.to_numpy()), "label="),
        (lambda: Study(frame.to_dict("list"), label="ill").predict(None), "a file, a DataFrame or an array"),
        (lambda: Study(frame, label="ill").report("report.html"), "Write the text"),
        (lambda: Study(frame, label="ill").plot(axes=0), "axes must list"),
        (lambda: Study(X, label=y), "by its name"),
        (lambda: Study(frame, label="ill", group="site"), "read_dataset"),
    ]:
        with pytest.raises(Refusal, match=advice):
            build()
