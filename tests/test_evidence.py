"""The arithmetic of the study of the defaults. The study itself is `make evidence`."""

import numpy as np
import pandas as pd
import pytest

from benchmarks.evidence import RESULTS, compared, equal_errors, predictions, steps
from benchmarks.evidence_data import NAMES, WIDE, Table, splits


def noise(seed=0, rows=600, per_unit=1):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"level": pd.Categorical(rng.poisson(3, rows)), "age": rng.poisson(9, rows)})
    unit = np.arange(rows) // per_unit
    return Table(X, rng.normal(size=rows), rng.uniform(1, 2, rows), unit, "gaussian", 2000)


def test_no_unit_is_on_both_sides_of_a_split_or_a_fold():
    table = noise(per_unit=5)
    for split in splits(table, 3):
        assert (len(split.train), len(split.test)) == (400, 200)
        assert not set(table.unit[split.train]) & set(table.unit[split.test])
        assert pd.Series(split.fold).groupby(table.unit[split.train]).nunique().max() == 1


def test_the_change_is_that_of_the_mean_weighted_error():
    table = noise()
    parts = list(splits(table, 4))
    means = {guess: [np.full(200, guess)] * 4 for guess in (0.0, 0.5)}
    first, second = compared(table, parts, means)
    errors = [
        np.mean(
            [np.average((table.y[p.test] - g) ** 2, weights=table.weight[p.test]) for p in parts]
        )
        for g in means
    ]
    assert (first["change"], first["se"]) == (0, 0)
    assert [first["deviance"], second["deviance"]] == pytest.approx(errors)
    assert second["change"] == pytest.approx(100 * (errors[1] / errors[0] - 1))


def test_the_standard_error_covers_the_spread_between_data_sets():
    found = []
    for seed in range(200):
        table = noise(seed)
        means = {guess: [np.full(200, guess)] * 8 for guess in (-0.1, 0.1)}
        found.append([*compared(table, list(splits(table, 8)), means)][1])
    found = pd.DataFrame(found)
    assert 0.9 < found.se.mean() / found.change.std() < 1.3


def test_the_probes_reach_the_fit():
    table = noise()
    table.y[:] += table.X.level.astype(int) + table.X.age
    parts = list(splits(table, 1))
    assert not np.allclose(equal_errors(table, parts, 1)["equal errors"], predictions(table, parts))
    table.ordered.append("age")
    means = steps(table, parts)
    assert not np.allclose(means["own errors"], means["adjusted steps"])


def test_the_results_cover_every_data_set():
    results = pd.read_csv(RESULTS)
    assert set(results.data) == {*NAMES, *WIDE} and results.notna().all(axis=None)
