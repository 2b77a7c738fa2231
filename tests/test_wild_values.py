"""Cross-validation keeps its model, whatever one row holds and however far the grid must go."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from oracle import FAMILIES, draw_target
from scipy import sparse

from adjnet import AdjNet, AdjNetCV
from adjnet.passes.extrapolation import Overshoots

ROWS = 3000


def book(family, wild=9999.0, rows=ROWS):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(50, 150, rows), "kind": rng.choice(list("abc"), rows)})
    y = draw_target(family, (X["x"].to_numpy() - 100) / 60 + 0.8 * (X["kind"] == "a"), rng)
    X.loc[7, "x"] = wild
    return X, y


def effect_of_a(model):
    table = model.rating_table({"kind": "b"}).set_index(["factor", "level"])
    return table.loc[("kind", "a"), "coefficient"]


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("wild", [9999, -9999, 1e9])
@pytest.mark.parametrize("options", [{}, {"relax": True}, {"interactions": [("x", "kind")]}])
def test_one_wild_value_leaves_the_other_columns_in(family, wild, options):
    X, y = book(family, wild)
    model = AdjNetCV(family=family, lams=20, cv=5, **options).fit(X, y)
    rates = model.predict(pd.DataFrame({"x": 100, "kind": ["a", "b"]}))
    assert -np.diff(model.family_.link(rates)) > 0.45


def test_it_is_the_same_on_dask_and_with_sparse_columns():
    X, y = book("poisson")
    model = AdjNetCV(family="poisson", lams=20, cv=5)
    expected = model.fit(X, y).cv_results_
    pd.testing.assert_frame_equal(
        model.fit(dd.from_pandas(X.assign(y=y), 3), "y").cv_results_, expected, rtol=1e-4
    )
    matrix = np.column_stack([X["x"], X["kind"] == "a"])
    dense = model.fit(matrix, y).cv_results_
    pd.testing.assert_frame_equal(
        model.fit(sparse.csr_array(matrix), y).cv_results_, dense, rtol=1e-4
    )
    assert model.coef_[1] > 0.45


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_wild_value_in_wide_data(l1_ratio):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(150, 2100)) + rng.normal(size=(150, 1))
    y = X[:, :5].sum(1) + rng.normal(size=150)
    X[3, 0] = 1e5
    assert AdjNetCV(lams=15, cv=3, l1_ratio=l1_ratio).fit(X, y).score(X, y) > 0.8


@pytest.mark.parametrize("seed", range(5))
def test_a_long_tailed_sum_insured(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"sum": rng.pareto(1, ROWS), "kind": rng.choice(list("abc"), ROWS)})
    y = rng.poisson(0.5 * (1 + X["sum"]) ** 0.3 * np.exp(0.8 * (X["kind"] == "a")))
    assert effect_of_a(AdjNetCV(family="poisson").fit(X, y)) > 0.6


@pytest.mark.parametrize("family", FAMILIES)
def test_tame_data_and_true_extrapolations_are_scored_as_they_are(family, monkeypatch):
    X, y = book(family, wild=160)
    if family == "gaussian":
        X.loc[7, "x"], y = 2000, np.where(np.arange(ROWS) == 7, 1900 / 60, y)
    model = AdjNetCV(family=family, lams=20, cv=5)
    limited = model.fit(X, y).cv_results_
    monkeypatch.setattr(Overshoots, "limited", lambda self, losses, *_: losses)
    pd.testing.assert_frame_equal(limited, model.fit(X, y).cv_results_, rtol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("factor", [1e-5, 1e-12, 1e-100])
def test_a_tiny_penalty_factor_acts_like_zero(family, factor):
    X, y = book(family, wild=100)
    tiny, zero = (
        AdjNetCV(family=family, penalty_factor={"x": f}, cv=5).fit(X, y) for f in (factor, 0)
    )
    assert abs(effect_of_a(tiny) - effect_of_a(zero)) < 0.05 and len(tiny.lams_) < 600


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
def test_the_grid_ends_where_a_smaller_lam_is_always_better(family):
    x = np.r_[-np.arange(1, 51), np.arange(1, 51)][:, None] + 0.0
    y = x[:, 0] if family == "gaussian" else x[:, 0] > 0
    model = AdjNetCV(family=family, cv=5).fit(x, y)
    assert model.score(x, y) > 0.9999 and len(model.lams_) < 1000


@pytest.mark.parametrize("family", FAMILIES)
def test_the_default_lam_follows_the_data(family):
    X, y = book(family, wild=100)
    units = 1 if family == "binomial" else 1e-4
    model = AdjNet(family=family).fit(X, y * units)
    assert np.isclose(model.lam_, AdjNet(family=family).path(X, y * units, lams=2).lams[0] / 100)
    assert np.allclose(model.predict(X), AdjNet(family=family).fit(X, y).predict(X) * units)
