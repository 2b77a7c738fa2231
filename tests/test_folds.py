"""Counts, splitters and index pairs as groups of rows."""

import numpy as np
import pandas as pd
import pytest
from sklearn import model_selection as ms

from adjnet.inputs.columns import read_column
from adjnet.inputs.folds import make_folds
from adjnet.inputs.tables import read_frame


def folds_of(cv, rows=60, groups=None, seed=0):
    groups = None if groups is None else read_column(pd.Series(groups), "groups")
    frame = read_frame(np.zeros((rows, 1)))
    return make_folds(cv, frame, np.arange(rows) % 2.0, np.ones(rows), groups, seed)


@pytest.mark.parametrize("rows", [7, 1000, 200_003])
def test_a_count_is_balanced_shuffled_and_seeded(rows):
    group, folds = folds_of(7, rows)
    assert np.ptp(np.bincount(group)) <= 1 and folds.train.shape == (8, 7)
    assert np.array_equal(group, folds_of(7, rows)[0])
    assert not np.array_equal(group, folds_of(7, rows, seed=1)[0])
    if rows > 100_000:
        for lag in 1, 2, 7:
            assert np.mean(group[lag:] == group[:-lag]) == pytest.approx(1 / 7, abs=0.01)


def test_a_group_stays_in_one_fold_in_any_order_of_rows():
    labels = np.array([f"g{k % 13}" for k in range(60)])
    group, _ = folds_of(5, groups=labels)
    assert pd.Series(group).groupby(labels).nunique().max() == 1 and len(set(group)) == 5
    assert np.array_equal(folds_of(5, groups=labels[::-1])[0], group[::-1])


@pytest.mark.parametrize("count", [50, 30_000])
def test_groups_are_balanced_seeded_and_alike_as_integers_and_floats(count):
    labels = np.arange(60_000) % count * 10
    group, _ = folds_of(5, 60_000, labels)
    assert np.array_equal(group, np.tile(group[:count], 60_000 // count))
    np.testing.assert_allclose(np.bincount(group), 12_000, rtol=0.05)
    assert np.array_equal(group, folds_of(5, 60_000, labels.astype(float))[0])
    assert np.mean(group == folds_of(5, 60_000, labels, seed=1)[0]) < 0.5


@pytest.mark.parametrize(
    "cv",
    [
        ms.KFold(4),
        ms.StratifiedKFold(3),
        ms.RepeatedKFold(n_splits=3, n_repeats=4, random_state=0),
        ms.ShuffleSplit(5, train_size=0.5, test_size=0.2, random_state=0),
        ms.TimeSeriesSplit(4, max_train_size=20, gap=2),
        ms.LeaveOneOut(),
        [([0, 0, 0, 1, 5], [1, 2, 2]), ([3, 4], [4])],
    ],
)
def test_any_splits_are_kept_exactly(cv):
    splits = cv if isinstance(cv, list) else list(cv.split(np.zeros(60), np.arange(60) % 2))
    group, folds = folds_of(cv)
    assert folds.train[0].min() == 1 and not folds.test[0].any()
    for table, indexes in zip((folds.train, folds.test), zip(*splits)):
        assert np.array_equal(table[1:, group], [np.bincount(i, minlength=60) for i in indexes])
    assert np.unique(np.vstack([folds.train, folds.test]), axis=1).shape[1] == group.max() + 1


@pytest.mark.parametrize(
    ("cv", "groups", "message"),
    [
        (61, None, "more folds than there are rows"),
        (3, [1, 2] * 30, "more folds than there are groups"),
        (2, [1, 2, None] * 20, "groups is missing in rows 2, 5"),
        (1, None, "2 or more"),
        ("ten", None, "2 or more"),
        (np.arange(60) % 3, None, "PredefinedSplit"),
        (iter([]), None, "no splits"),
        ([([0, 1], [60])], None, "positions from 0 to 59"),
        ([([0, 1], [])], None, "test rows of split 1 are none"),
    ],
)
def test_bad_folds(cv, groups, message):
    with pytest.raises(ValueError, match=message):
        folds_of(cv, groups=groups)
