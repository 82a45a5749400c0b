import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from scipy.signal import lfilter
from sklearn.metrics import adjusted_rand_score

from fda_core import Dataset, Study, load_sample
from fda_core.commands import cli
from fda_core.data.dependence import with_groups


def dataset(X, y):
    return Dataset(X, y.astype(str), [f"x{j}" for j in range(X.shape[1])], np.arange(len(y)).astype(str))


def replicates(seed, counts, p=30, noise=0.2):
    """In any order and unlike units, with labels that are noise."""
    rng = np.random.default_rng(seed)
    subjects = rng.permutation(np.repeat(np.arange(len(counts)), counts))
    X = rng.normal(size=(len(counts), p))[subjects] + noise * rng.normal(size=(len(subjects), p))
    return dataset(X * rng.lognormal(0, 3, p), subjects % 2), subjects


def recording(seed, n=720, run=40, effect=0.0, noise=0.0):
    rng = np.random.default_rng(seed)
    y = np.repeat(rng.permutation(n // run) % 2, run)
    X = lfilter([0.14], [1, -0.99], rng.normal(size=(n, 6)), axis=0) + noise * rng.normal(size=(n, 6))
    return dataset(X + effect * y[:, None], y)


@pytest.mark.parametrize(
    ("counts", "p", "noise"),
    [
        ([4] * 30, 30, 0.4),
        ([2] * 40, 500, 0.7),
        ([20] * 16, 20, 0.2),
        ([1, 2, 3, 5] * 10, 40, 0.1),
        ([3] * 60, 4, 0.01),
        ([3] * 10 + [1] * 70, 80, 0.05),
    ],
)
def test_replicates_become_their_subjects(counts, p, noise):
    for seed in range(5):
        data, subjects = replicates(seed, counts, p, noise)
        grouped, (note,) = with_groups(data)
        assert adjusted_rand_score(subjects, grouped.groups) > 0.95
        assert note.kind == "groups"


def test_repeated_genotypes_are_near_copies_and_members_of_one_class_are_not():
    rng, subjects = np.random.default_rng(0), np.arange(120) // 3
    X = np.where(rng.random((120, 60)) < 0.04, 1.0, rng.binomial(2, 0.4, (40, 60))[subjects])
    assert adjusted_rand_score(subjects, with_groups(dataset(X, subjects % 2))[0].groups) > 0.95
    assert with_groups(dataset(X, subjects))[1] == []


def test_the_approximate_search_of_a_long_table_finds_the_subjects_too():
    data, subjects = replicates(0, [4] * 2100, 12, 0.05)
    assert adjusted_rand_score(subjects, with_groups(data)[0].groups) > 0.99


@pytest.mark.parametrize(("n", "p"), [(12, 2), (20, 300), (40, 3), (150, 10), (600, 2)])
def test_independent_rows_get_no_groups(n, p):
    """Though they be skewed, coarse, in far-apart classes, or sorted by class and by a column."""
    for seed in range(20):
        rng, y = np.random.default_rng(seed), np.arange(n) * 2 // n
        X = rng.normal(size=(n, p)) @ np.linalg.qr(rng.normal(size=(p, p)))[0] + seed % 3 * 4 * y[:, None]
        X = [X, np.exp(X), np.round(3 * X), X[np.lexsort([X[:, 0], y])]][seed % 4]
        assert with_groups(dataset(X, y))[1] == []


@pytest.mark.parametrize(
    "name", ["iris", "wine", "penguins", "breast-cancer", "digits", "srbct", "orl-faces"]
)
def test_the_samples_get_no_groups(name):
    assert with_groups(load_sample(name))[0].groups is None


@pytest.mark.parametrize(
    "make", [lambda seed: replicates(seed, [4] * 30)[0], recording, lambda seed: recording(seed, noise=0.4)]
)
def test_dependent_rows_with_labels_of_noise_read_as_chance(make):
    studies = [
        Study(make(seed), "kernel", seed=seed, delta=0.03, gamma=0.1, calibrate=False) for seed in range(16)
    ]
    assert np.mean([study.held_out.balanced_accuracy for study in studies]) == pytest.approx(0.5, abs=0.08)
    assert sum(study.held_out.beats_chance for study in studies) <= 2
    # Much noise on few runs can hide the drift.
    assert sum("groups" in [note.kind for note in study.warnings] for study in studies) >= 15
    assert studies[0].replace(keep_groups=False).held_out.accuracy > 0.7  # There was a leak to stop.


def test_a_real_difference_survives_in_a_recording():
    studies = [Study(recording(seed, effect=2.5)) for seed in range(5)]
    assert all(study.split.data.groups is not None for study in studies)
    assert np.mean([study.held_out.accuracy for study in studies]) > 0.9


def test_classes_that_were_recorded_one_after_the_other_get_a_warning():
    (note,) = with_groups(recording(0, run=360))[1]
    assert note.is_grave and "only once" in note


def test_a_folder_of_replicates_is_held_out_by_subject_too(tmp_path):
    data = replicates(0, [4] * 30)[0]
    table = pd.DataFrame(data.X).add_prefix("x").assign(label=data.y)
    for part in range(2):
        table[part::2].to_csv(tmp_path / f"{part}.csv", index=False)
    printed = CliRunner().invoke(cli, ["fit", str(tmp_path)]).output
    assert "near copies of 30" in printed and "no better than guessing" in printed


def test_texts_from_one_template_are_near_copies():
    rng = np.random.default_rng(0)
    words = np.array([f"w{a}{b}" for a in "abcdefghijklmnopqrstuvwxyz" for b in "abcdefghijklmnopqrstuvwxyz"])
    templates = rng.permutation(np.arange(160) // 4)
    texts = np.column_stack([rng.choice(words, (40, 15))[templates], rng.choice(words, 160)])
    study = Study(pd.DataFrame({"text": map(" ".join, texts), "label": templates % 2}), label="label")
    assert adjusted_rand_score(templates, study.split.data.groups) == 1


def test_subjects_that_the_reader_finds_are_told_by_the_study():
    data, subjects = replicates(0, [4] * 30)
    study = Study(pd.DataFrame(data.X).add_prefix("x").assign(pot=subjects, label=data.y), label="label")
    assert ["'pot'" in note for note in study.warnings if note.kind == "groups"] == [True]
