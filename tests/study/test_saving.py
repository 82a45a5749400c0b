import io
import json
import os
import zipfile
from dataclasses import replace
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse

from fda_core import Dataset, Refusal, Study, feature_path, load_sample, read_dataset
from fda_core.data import limits
from fda_core.estimators.methods import METHODS
from fda_core.study import archive, schema
from fda_core.study.fields import Maybe, Where
from tests.study.damage import damaged, places, rewritten, saved

HERE = Path(__file__).parent
FUZZ = int(os.environ.get("FISHER_LAB_FUZZ", 24))
"""Damaged files for each kind of study. A long run takes 5000."""


def reopened(study, data=True):
    return Study.load(io.BytesIO(saved(study, data)))


def probabilities(study, new):
    return study.predict(new).filter(like="P(")


@pytest.fixture(scope="module")
def patients():
    """With ids, subjects, a category, gaps, and a row without a label."""
    rng, n = np.random.default_rng(0), 48
    table = pd.DataFrame(rng.normal(size=(n, 4)) + np.arange(n)[:, None] % 3, columns=list("abcd"))
    table = table.assign(
        id=[f"MRN{7919 * i % 1000}x" for i in range(n)], soil=rng.choice(["clay", "sand"], n)
    )
    table = table.assign(
        subject=[f"Person{i % 24}" for i in range(n)], kind=np.tile(["2", "10", "1"], n // 3)
    )
    table.loc[3, "a"], table.loc[5, "kind"] = np.nan, ""
    return read_dataset(table, label="kind", id="id", group="subject")


@pytest.fixture(scope="module")
def contents(patients):
    checked = Study(patients, preprocessing={"top_k": 3, "log": True}, priors="equal")
    checked.cross_validate(2, repeats=2), checked.permutation_test(3, 2)
    checked.checks["feature_path"] = feature_path(
        np.nan_to_num(patients.X), patients.y, [1, 3], 2, nested=True
    )
    counts = load_sample("sparse", n_samples=40, n_features=60)
    return {
        "checked": saved(checked),
        "sparse": saved(Study(counts, "kernel", classifier="quadratic")),
        "neighbours": saved(Study(patients, "nystroem", dimension=8, classifier="neighbors")),
        "model": saved(Study(patients, "random-features", dimension=10), data=False),
    }


@pytest.mark.parametrize(
    ("key", "name"),
    [
        *((key, "penguins") for key in METHODS),
        ("exact", "sparse"),
        ("kernel", "sparse"),
        ("nystroem", "sparse"),
    ],
)
def test_what_was_fitted_comes_back_without_a_fit(key, name, monkeypatch):
    data = load_sample(name, **{"n_samples": 60, "n_features": 200} if name == "sparse" else {})
    data = data.take(np.arange(0, len(data.y), 1 if name == "sparse" else 6))
    study = Study(data, key, dimension=30 if name == "sparse" else 3)
    whole, model = saved(study), saved(study, "needed")
    monkeypatch.setattr(study.method.estimator, "_problem", None)
    whole, model = Study.load(io.BytesIO(whole)), Study.load(io.BytesIO(model))
    assert_allclose(whole.held_out.probabilities, study.held_out.probabilities, atol=1e-9)
    assert whole.summary() == study.summary()
    pd.testing.assert_frame_equal(model.predict(data.X), study.predict(data.X), atol=1e-9)


names = st.text(st.characters() | st.sampled_from("$\0\ud800"), max_size=4) | st.sampled_from(
    ["$array", "$objects", "$pairs", "$note", "$csr"]
)


@given(
    st.lists(names, min_size=3, max_size=3, unique=True),
    st.sampled_from([["a", "b"], [10, 2], [True, False], np.array(["é", "$array"], object)]),
    st.sampled_from([np.float64, np.float32, np.int16, sparse.csr_matrix, np.asfortranarray]),
    st.sampled_from([1e-30, 1.0, 1e30]),
    st.sampled_from([{}, {"delta": 0}, {"priors": [1, 0]}, {"classifier": "neighbors"}, {"shuffle": True}]),
)
def test_whatever_can_be_saved_opens(columns, classes, form, unit, settings):
    X = np.random.default_rng(0).integers(9, size=(24, 4)).astype(float)
    X[:, 2] = X[:, 2] > 4
    X[:, 3] = 1 - X[:, 2]
    X[:, 0] *= 1 if form in (np.int16, np.float32) else unit
    data = Dataset(
        form(X),
        np.tile(classes, 12),
        [*columns, "other level"],
        np.resize(np.array(columns, object), 24),
        name=columns[0],
        feature_columns=columns,
        categories={columns[2]: columns[:2]},
        descriptions={columns[0]: columns[1]},
    )
    study = Study(data, **settings)
    again = reopened(study)
    for field in "feature_names", "categories", "descriptions", "name":
        assert getattr(again.data, field) == getattr(data, field)
    assert again.data.sample_names.tolist() == data.sample_names.tolist()
    assert_allclose(again.scores, study.scores)
    assert_allclose(probabilities(reopened(study, "needed"), data.X), probabilities(study, data.X))


def test_what_would_not_open_is_not_saved(tmp_path):
    data = replace(load_sample("iris"), image_shape=(3, 3))
    with pytest.raises(Refusal, match="would not open"):
        Study(data).save(tmp_path / "iris.fisher")
    assert not list(tmp_path.iterdir())


def test_saving_loses_neither_another_file_nor_a_studys_data(tmp_path):
    study, table, path = Study(load_sample("iris")), tmp_path / "train.csv", tmp_path / "a.fisher"
    table.write_text("a,b")
    for data in False, False, True, True:
        study.save(path, data)
    for target in table, path:
        before = target.read_bytes()
        with pytest.raises(Refusal, match="force=True"):
            study.save(target, data=False)
        assert target.read_bytes() == before
        study.save(target, data=False, force=True)
        assert not Study.load(target).has_data


def test_notes_keep_their_kind_and_severity(contents, patients):
    def described(notes):
        return [(note, note.kind, note.severity, note.names) for note in notes]

    assert described(Study.load(io.BytesIO(contents["checked"])).data.notes) == described(patients.notes)


def undeclared(value, fields, place=""):
    while isinstance(fields, Maybe | Where):
        fields = fields.schema
    if isinstance(fields, list) and value:
        yield from undeclared(value[0], fields[0], place)
    elif isinstance(fields, dict) and value and fields is not schema.ARGUMENTS:
        for key in value:
            yield from undeclared(value[key], fields[key], key) if key in fields else [f"{place}.{key}"]


def test_the_schema_declares_all_that_is_saved(contents):
    files = [*map(io.BytesIO, contents.values()), *HERE.glob(f"version-{schema.VERSION}/*.fisher")]
    trees = list(map(archive.read, files))
    assert not {key for tree in trees for key in undeclared(tree, schema.STUDY)}


# A model alone.


@pytest.mark.parametrize(
    "arguments", [{"method": "kernel"}, {"method": "nystroem", "dimension": 9}, {"classifier": "neighbors"}]
)
def test_a_model_that_needs_rows_is_not_saved_as_if_it_had_none(patients, arguments, tmp_path):
    study = Study(patients, **arguments)
    with pytest.raises(Refusal, match=r'data="needed".*need no rows.*exact'):
        study.save(tmp_path / "model.fisher", data=False)
    assert not list(tmp_path.iterdir())
    with pytest.raises(Refusal, match="without its data"):
        reopened(study, "needed").plot()


@pytest.mark.parametrize("key", ["exact", "sketched", "two-stage", "random-features"])
def test_a_model_alone_holds_no_id_and_no_row(key, patients):
    content = saved(Study(patients, key, dimension=3, preprocessing={"scaling": None}), data=False)
    with zipfile.ZipFile(io.BytesIO(content)) as members:
        raw = b"".join(map(members.read, members.namelist()))
    for text in "MRN", "Person":
        assert text.encode() not in raw and text.encode("utf-32-le") not in raw
    # A median is some row's value, so no more than a few may turn up.
    assert sum(value.tobytes() in raw for value in patients.X[:, 1:4].ravel()) <= 3
    assert len(content) < 10_000


def test_a_model_alone_has_the_classical_tables_but_not_the_mean_of_a_tiny_class():
    study = Study(iris := load_sample("iris"), delta=0)
    whole, kept = study.statistics, reopened(reopened(study, False)).statistics
    assert kept.box_m == whole.box_m
    pd.testing.assert_frame_equal(kept.classification_functions, whole.classification_functions)
    pd.testing.assert_frame_equal(kept.group_means(), whole.group_means())
    pd.testing.assert_frame_equal(kept.group_deviations(), whole.group_deviations())
    means = reopened(Study(iris.take(np.arange(102))), False).statistics.group_means()
    assert means.isna().all().tolist() == [False, False, True]


def test_a_model_alone_has_no_word_of_a_single_text_even_if_made_from_a_saved_study():
    texts = [f"the food was {['good', 'awful'][i % 2]} says caller{i} of the town" for i in range(20)]
    study = Study(pd.DataFrame({"review": texts, "label": ["yes", "no"] * 10}))
    for one in study, reopened(study):
        model = reopened(one, data=False)
        assert "caller" not in str(vars(model.data)) and "awful" in model.data.feature_names
        assert_allclose(probabilities(model, texts), probabilities(study, texts))


# Earlier formats.


@pytest.mark.parametrize(
    "path", sorted(HERE.glob("version-*/*.fisher")), ids=lambda p: f"{p.parent.name} {p.stem}"
)
def test_files_of_every_format_open_whole(path):
    expected = json.loads((path.parent / "expected.json").read_text())[path.stem]
    study, new = Study.load(path), pd.read_csv(path.parent / "new.csv")
    for one in study, reopened(study, True if study.has_data else "needed"):
        assert_allclose(probabilities(one, new), expected["probabilities"], atol=1e-6)
    arguments, steps = expected["arguments"], study.design.preprocessor().get_params()
    if path.parent.name == "version-1":
        arguments["preprocessing"] = {"scaling": None, "impute": "median"} | arguments["preprocessing"]
        arguments["keep_groups"] = study.data.groups is not None
    else:
        assert_allclose((table := study.predict(new))["typicality"], expected["typicality"], atol=1e-6)
        assert table["predicted"].tolist() == expected["predicted"]
    assert arguments.pop("preprocessing").items() <= steps.items()
    assert arguments.items() <= json.loads(json.dumps(study.arguments)).items()
    if study.has_data:
        assert_array_equal(study.split.test, expected["test"])
        assert study.held_out.accuracy == expected["accuracy"]
        assert sorted(study.checks) == expected["checks"]
        assert study.data.reading["label"] == "kind" and study.data.group_column == "plant"
        assert "Held-out accuracy" in (study.report() if path.stem == "exact" else study.summary())


@pytest.mark.parametrize("name", ["exact", "sketched", "kernel", "nystroem"])
def test_version_1_classes_that_are_numbers_take_their_order_and_predict_the_same(name):
    path, new = HERE / "version-1" / f"{name}.fisher", pd.read_csv(HERE / "version-1" / "new.csv")
    study = Study.load(path)
    numbers = dict(zip(study.split.classes, ["10", "2", "3"], strict=True))  # In the order of text.

    def rename(tree):
        for parent, key in list(places(tree)):
            if key in ("y", "classes", "truth", "predictions"):
                parent[key] = np.array([numbers[label] for label in parent[key]])

    renamed = Study.load(rewritten(path.read_bytes(), rename))
    assert renamed.split.classes.tolist() == ["2", "3", "10"]
    assert_allclose(probabilities(renamed, new), probabilities(study, new).iloc[:, [1, 2, 0]], atol=1e-9)
    assert renamed.held_out.predictions.tolist() == [numbers[label] for label in study.held_out.predictions]
    if name == "nystroem":
        assert renamed.arguments["priors"] == {"10": 0.2, "2": 0.3, "3": 0.5}


# Damage.


def test_a_newer_version_and_a_huge_file_are_refused(contents, monkeypatch):
    with pytest.raises(Refusal, match="newer version"):
        Study.load(rewritten(contents["model"], lambda tree: tree.update(version=schema.VERSION + 1)))
    monkeypatch.setattr(limits, "MAX_UNPACKED_MB", 1)
    with pytest.raises(Refusal, match="over the limit of 1 MB"):
        Study.load(rewritten(contents["model"], lambda tree: tree.update(more=np.zeros(2**18))))


def test_a_pickle_is_never_loaded(contents, tmp_path):
    class Bomb:
        def __reduce__(self):
            return Path.touch, (tmp_path / "ran",)

    with pytest.raises(Refusal, match="damaged"):
        Study.load(rewritten(contents["model"], lambda tree: tree["data"].update(y=np.array([Bomb()]))))
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("name", "place", "value"),
    [
        ("sparse", ["data", "X", "$csr", 2, -1], -1),
        ("sparse", ["data", "X", "$csr", 2, 5], 2**30),
        ("sparse", ["data", "X", "$csr", 1, 0], 60),
        ("sparse", ["predictor", "model", "landmarks", "$csr", 2, -1], -1),
        ("sparse", ["predictor", "model", "rule", "covariances", (0, 0, 0)], -1),
        ("checked", ["predictor", "model", "rule", "variance"], -1),
        ("checked", ["split", "model", "priors", 0], -0.1),
        ("checked", ["split", "model", "eigenvalues", 0], 2),
        ("checked", ["split", "model", "delta"], -1),
        ("checked", ["split", "preprocessor", "gaussian"], None),
        ("checked", ["split", "test", 0], 10**6),
        ("checked", ["data", "X", (0, 0)], np.inf),
        ("checked", ["checks", "cross_validation", "probabilities", (0, 0)], 7),
        ("neighbours", ["split", "model", "rule", "codes", 0], 3),
        ("model", ["predictor", "preprocessor", "scale", 0], 0),
        ("model", ["predictor", "n_samples"], -5),
    ],
)
def test_an_impossible_value_is_refused(contents, name, place, value):
    def change(tree):
        reduce(getitem, place[:-1], tree)[place[-1]] = value

    with pytest.raises(Refusal, match=r"damaged|cannot be opened"):
        Study.load(rewritten(contents[name], change))


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["checked", "sparse", "neighbours", "model"])
def test_any_damage_is_refused_or_harmless(contents, name):
    new = np.ones((2, Study.load(io.BytesIO(contents[name])).data.X.shape[1]))
    for seed in range(FUZZ):
        file, fault = damaged(contents[name], seed)
        try:
            study = Study.load(file)
            assert_allclose(probabilities(study, new).sum(axis=1), 1, rtol=1e-3)
            assert study.script() and study.summary() and saved(study)
        except Refusal as refusal:
            assert len(str(refusal)) < 500
        except Exception as error:
            error.add_note(f"Seed {seed}: {fault}")
            raise
