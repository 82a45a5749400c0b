import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.model_selection import RepeatedStratifiedKFold

from fda_core.evaluation.folds import holdout, make_folds, split_notes, with_duplicates
from fda_core.evaluation.shuffling import Shuffling

seeded = settings(max_examples=25, derandomize=True, deadline=None)


@seeded
@given(st.integers(0, 999), st.integers(2, 6))
def test_folds_of_single_rows_are_scikit_learns(seed, count):
    y = np.random.default_rng(seed).permutation(np.repeat(["b", "10", "a"], [7, 20, 11]))
    expected = RepeatedStratifiedKFold(n_splits=count, n_repeats=2, random_state=seed).split(y, y)
    for (_, test), (_, own) in zip(expected, make_folds(y, count, None, seed, 2).splits, strict=True):
        assert np.array_equal(test, own)


@seeded
@given(st.integers(0, 999), st.sampled_from([12, 60, 900]), st.booleans())
def test_groups_stay_whole_in_stratified_folds(seed, count, is_mixed):
    rng = np.random.default_rng(seed)
    groups = rng.permutation(np.repeat(np.arange(count), rng.integers(2, 7, count)))
    y = np.where(groups < 2, 2, rng.integers(2, size=len(groups)) if is_mixed else groups % 2)
    splits = make_folds(y, 5, groups, seed).splits
    assert sorted(np.concatenate([test for _, test in splits])) == list(range(len(y)))
    assert len(splits) == 5
    for train, test in splits:
        assert not set(groups[train]) & set(groups[test])
        assert set(y[train]) == {0, 1, 2}
        assert np.all(np.abs(np.bincount(y[test], minlength=3) - np.bincount(y) / 5) <= max(7, 0.02 * len(y)))


@pytest.mark.parametrize("seed", range(5))
def test_holdout_keeps_groups_whole_and_classes_trainable(seed):
    subjects = np.arange(100) // 5
    y = np.where(subjects == 0, 2, subjects % 2)
    train, test = holdout(y, 0.3, subjects, seed)
    assert not set(subjects[train]) & set(subjects[test])
    assert (set(y[train]), len(test)) == ({0, 1, 2}, 30)
    assert split_notes(y, test)[0].names == ["2"]


def test_copies_merge_the_groups_that_they_link():
    X = np.random.default_rng(0).normal(size=(12, 3))
    X[11] = X[0]
    groups, notes = with_duplicates(X, np.arange(12) // 2)
    assert (groups.tolist(), notes[0].kind) == ([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 0, 0], "duplicates")


@seeded
@given(st.integers(0, 999))
def test_shuffles_keep_groups_pure_and_runs_long(seed):
    groups = np.arange(240) // 20
    codes = np.where(groups < 6, groups % 2, np.arange(240) % 20 < 8).astype(np.uint8)
    shuffles = Shuffling.of(codes, groups).draw(20, np.random.default_rng(seed)).reshape(20, 12, 20)
    assert not np.ptp(shuffles[:, :6], axis=2).any()
    assert (shuffles[:, :6, 0].sum(axis=1) == 3).all()
    assert (shuffles[:, 6:].sum(axis=2) == 8).all()
    assert np.count_nonzero(np.diff(shuffles[:, 6:]), axis=2).max() == 2
    assert len(np.unique(shuffles, axis=0)) == 20
