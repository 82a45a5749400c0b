"""Subjects are found from the data under any name. Seeded simulations count misses and false alarms."""

import numpy as np
import pandas as pd
import pytest

from fda_core.data import read_dataset

SEEDS = range(8)


def study_of(rng, subjects, effect=1.0, classes=None):
    """Five features, in which each subject has its own offset, and by default a random class for each."""
    count = subjects.max() + 1
    X = rng.normal(size=(len(subjects), 5)) + effect * rng.normal(size=(count, 5))[subjects]
    classes = rng.permutation(np.arange(count) % 2)[subjects] if classes is None else classes
    return pd.DataFrame(X).add_prefix("x").assign(label=np.array(["a", "b", "c"])[classes])


def is_partition(groups, subjects):
    return groups is not None and (pd.factorize(groups)[0] == pd.factorize(subjects)[0]).all()


@pytest.mark.parametrize("written", ["numbers", "scattered numbers", "text"])
@pytest.mark.parametrize(("count", "size", "effect"), [(30, 6, 1), (10, 30, 1), (40, 2, 1.5), (30, 5, 0)])
def test_subjects_under_any_name_are_groups_and_no_feature(written, count, size, effect):
    for rng in map(np.random.default_rng, SEEDS[:5]):
        subjects = rng.permutation(np.repeat(np.arange(count), rng.integers(size, 2 * size, count)))
        names = {
            "numbers": np.arange(count) + 1,
            "scattered numbers": rng.choice(9000, count, replace=False),
            "text": np.array([f"k{k}" for k in range(count)]),
        }[written]
        data = read_dataset(study_of(rng, subjects, effect).assign(pot=names[subjects]))
        assert is_partition(data.groups, subjects) and "pot" not in data.columns
        assert [note.names for note in data.notes if note.kind == "groups"] == [["pot"]]


def test_callers_of_whom_many_call_once():
    for rng in map(np.random.default_rng, SEEDS[:5]):
        callers = rng.permutation(np.repeat(np.arange(100), rng.geometric(0.5, 100)))
        assert is_partition(read_dataset(study_of(rng, callers).assign(caller=callers)).groups, callers)


def test_subjects_numbered_by_class_and_nested_in_others():
    plants = np.arange(240) // 4
    table = study_of(np.random.default_rng(0), plants // 3, classes=plants // 30)
    table = table.assign(plant=plants, pot=plants // 3)
    data = read_dataset(table)
    assert is_partition(data.groups, plants // 3) and len(data.columns) == 5
    assert read_dataset(table, group=False).groups is None
    assert "pot" in read_dataset(table, add_features="pot").columns


def test_a_measurement_of_each_site_gives_groups_and_stays_a_feature():
    rng, sites = np.random.default_rng(0), np.arange(180) // 6
    facts = {"altitude": rng.choice(900, 30, replace=False)[sites], "slope": rng.random(30)[sites]}
    data = read_dataset(study_of(rng, sites).assign(**facts))
    assert is_partition(data.groups, sites) and "altitude" in data.columns


def predictor(kind, rng, n):
    """A column that truly tells the class."""
    if kind == "a score with a threshold":
        score = rng.normal(50, 12, n).round()
        return score, (score > 50).astype(int), score / 12
    levels = rng.integers(
        {"a few levels": 6, "a dozen levels": 12, "many levels, with noise": 40}[kind], size=n
    )
    classes = np.where(rng.random(n) < 0.15 * kind.endswith("noise"), 1 - levels % 2, levels % 2)
    return np.char.add("k", levels.astype(str)), classes, classes


@pytest.mark.parametrize(
    "kind", ["a few levels", "a dozen levels", "many levels, with noise", "a score with a threshold"]
)
def test_a_true_predictor_stays_a_feature(kind):
    for rng in map(np.random.default_rng, SEEDS):
        values, classes, shift = predictor(kind, rng, 300)
        table = study_of(rng, np.arange(300), 0, classes)
        data = read_dataset(table.assign(x0=table["x0"] + shift, x1=table["x1"] - shift, sign=values))
        assert data.groups is None and "sign" in data.columns


def test_a_rare_class_does_not_make_every_column_look_pure():
    for rng in map(np.random.default_rng, SEEDS):
        table = study_of(rng, np.arange(300), 0, (np.arange(300) < 3).astype(int))
        assert read_dataset(table.assign(count=rng.integers(100, size=300))).groups is None


@pytest.mark.parametrize(
    ("name", "ids"),
    [
        ("StoreID", lambda rng: rng.integers(8, size=240)),
        ("StoreID", lambda rng: np.arange(240) // 8),
        ("id", lambda rng: [f"{2000 + i // 6}_{i % 6 + 1}" for i in range(240)]),
        ("well", lambda rng: [f"P{i // 4}{'abcd'[i % 4]}" for i in range(240)]),
        ("sample name", lambda rng: [f"n{max(i, 1)}x" for i in range(240)]),
        ("subject", lambda rng: rng.choice(["art", "law", "maths", "music", "physics"], 240)),
    ],
    ids=["shops", "sorted shops", "years", "wells", "namesakes", "school subjects"],
)
def test_a_name_or_a_look_alone_makes_no_groups(name, ids):
    for rng in map(np.random.default_rng, SEEDS):
        table = study_of(rng, np.arange(240), 0, rng.integers(2, size=240))
        assert read_dataset(table.assign(**{name: ids(rng)})).groups is None


def test_shops_that_differ_but_cross_the_classes_are_no_groups():
    rng = np.random.default_rng(0)
    shops = rng.integers(8, size=240)
    assert (
        read_dataset(study_of(rng, shops, 1, rng.integers(2, size=240)).assign(StoreID=shops)).groups is None
    )


@pytest.mark.parametrize(("name", "pattern"), [("patient", "{0}"), ("id", "{0}"), ("sample", "P{0}_V{1}")])
def test_a_subject_with_samples_of_each_class_is_a_group(name, pattern):
    for rng in map(np.random.default_rng, SEEDS[:5]):
        table = study_of(rng, subjects := np.arange(80) // 2, 1.5, np.arange(80) % 2)
        ids = [pattern.format(100 + i // 2, i % 2 + 1) for i in range(80)]
        assert is_partition(read_dataset(table.assign(**{name: ids})).groups, subjects)


def test_a_measurement_that_the_classes_are_bands_of_is_no_subject():
    rng = np.random.default_rng(0)
    rings = np.sort(rng.integers(1, 30, 600))
    table = study_of(rng, np.arange(600), 0, np.digitize(rings, [8, 11])).assign(rings=rings)
    for rows in table.assign(x0=np.log(rings) + table["x0"] / 10), table.assign(rings=10 * rings):
        data = read_dataset(rows)
        assert data.groups is None and "rings" in data.columns


def test_a_few_words_that_decide_the_class_are_a_category_and_many_are_subjects():
    rng, words = np.random.default_rng(0), np.array(list("abcdefghijklmnop"))
    for count in 9, 16:
        levels = rng.integers(count, size=300)
        assert (read_dataset(study_of(rng, levels).assign(kind=words[levels])).groups is None) == (count == 9)


@pytest.mark.parametrize(
    ("name", "levels"),
    [("donor", [0, 1]), ("animal", ["cat", "dog"]), ("sample", ["blood", "urine", "hair", "saliva"])],
)
def test_a_category_that_is_named_like_an_id_is_a_feature(name, levels):
    rng = np.random.default_rng(0)
    table = study_of(rng, codes := np.arange(120) % len(levels), 2, rng.integers(2, size=120))
    data = read_dataset(table.assign(**{name: np.array(levels)[codes]}))
    assert data.groups is None and name in data.columns
