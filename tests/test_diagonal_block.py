"""Fits in which the slots outside the dense block are far from independent."""

import numpy as np
import pandas as pd
import pytest
from oracle import Objective, draw_target, dummy_columns

from adjnet import AdjNet, AdjNetCV
from adjnet.passes.sums import as_matrix
from adjnet.solvers import newton, strategy
from adjnet.solvers.nests import containments, find_nests
from adjnet.sources.arguments import Data
from adjnet.sources.training import prepare


def assert_converges(X, y, family, ratio):
    weight = np.ones(len(X))
    columns = dummy_columns(X, weight)
    settings = {"family": family, "l1_ratio": 1.0, "scaling": "standardize"}
    objective = Objective(columns, y, weight, 0 * weight, **settings)
    path = AdjNet(**settings).path(X, y, lams=objective.first_lam() * np.geomspace(1, ratio, 12))
    coefs = objective.aligned(path.coefs, path.coef_names)
    assert max(map(objective.kkt_violation, path.lams, path.intercepts, coefs)) < 1e-5
    return np.count_nonzero(path.coefs[-1])


@pytest.mark.parametrize("family", ["gaussian", "binomial"])
@pytest.mark.parametrize(("rows", "columns", "core"), [(500, 390, 150), (300, 200, 60)])
def test_more_correlated_columns_than_the_core_holds(family, rows, columns, core, monkeypatch):
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * core**2)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))).add_prefix("x")
    y = draw_target(family, X["x0"].to_numpy() - X["x1"].to_numpy(), rng)
    assert assert_converges(X, y, family, 0.003) > 1.5 * core


@pytest.mark.parametrize(("strays", "passes"), [(0, 400), (0.01, 5000)])
def test_postcodes_within_districts(strays, passes, monkeypatch):
    monkeypatch.setattr(newton, "MOST_PASSES", passes)
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 50**2)
    rng = np.random.default_rng(0)
    code = rng.integers(1000, size=4000)
    district = code // 4 + (rng.random(4000) < strays)
    X = pd.DataFrame({"postcode": code, "district": district}).astype("category")
    y = rng.normal(size=1000)[code] + rng.normal(size=250)[code // 4] + rng.normal(size=4000)
    assert assert_converges(X, y, "gaussian", 1e-4) > 900


@pytest.mark.parametrize(
    "settings", [{}, {"base": "first"}, {"bounds": {"district": (-9, 9)}}, {"l1_ratio": 0.5}]
)
def test_anchoring_nests_lowers_the_penalty_and_moves_no_prediction(settings):
    rng = np.random.default_rng(1)
    code = rng.integers(240, size=900)
    district = np.where((code == 7) & (np.arange(900) % 2 == 0), 9, code // 6)
    X = pd.DataFrame({"district": district, "postcode": code, "region": code // 60})
    X = X.assign(other=rng.integers(5, size=900)).astype("category")
    model = AdjNetCV(cv=3, **settings)
    _, fits = prepare(vars(model), Data(X, 1e9 + rng.normal(size=900), rng.uniform(0, 2, 900)))
    rates = fits.penalty_weights(model.l1_ratio, fits.penalty_scale("adjusted"))
    before = rng.uniform(0, 1, fits.movable.shape) * fits.movable
    after, found = before.copy(), list(find_nests(fits, rates, containments(fits)))
    for nests in found:
        nests.anchor(after, np.arange(4))

    def penalty(coef):
        return (rates[:, 0] * np.abs(coef) + rates[:, 1] * coef**2 / 2).sum(1)

    x, rows = as_matrix(fits.rows)
    assert len(found) == (1 if "bounds" in settings else 3)
    assert np.abs((after - before) @ x * fits.folds.train[:, rows.group]).max() < 1e-8
    assert (penalty(after) < 0.9 * penalty(before)).all()


def test_three_tiers_with_almost_no_penalty(monkeypatch):
    monkeypatch.setattr(newton, "MOST_PASSES", 400)
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 50**2)
    rng = np.random.default_rng(2)
    shares = rng.lognormal(size=1000)
    code = rng.choice(1000, 3500, p=shares / shares.sum())
    X = pd.DataFrame({"postcode": code, "district": code // 4, "region": code // 20})
    y = sum(rng.normal(size=1000)[X[name]] for name in X) + rng.normal(size=3500)
    assert assert_converges(X.astype("category"), y, "gaussian", 1e-5) > 700


def geography(seed):
    "Three tiers of places and two of cars. Most postcodes have no claim."
    rng = np.random.default_rng(seed)
    shares = rng.lognormal(size=800)
    code, car = rng.choice(800, 4000, p=shares / shares.sum()), rng.integers(120, size=4000)
    X = pd.DataFrame({"postcode": code, "district": code // 8, "region": code // 80})
    X = X.assign(model=car, make=car // 10)
    eta = sum(rng.normal(0, 0.3, 800)[X[name]] for name in X)
    return X.astype("category"), rng.poisson(0.2 * np.exp(eta)) * 1.0


@pytest.mark.parametrize("family", ["poisson", "binomial", "tweedie"])
def test_tiers_in_which_most_postcodes_have_no_claim(family, monkeypatch):
    monkeypatch.setattr(newton, "MOST_PASSES", 150)
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 50**2)
    X, y = geography(0)
    assert assert_converges(X, y.clip(max=1) if family == "binomial" else y, family, 1e-5) > 600


@pytest.mark.parametrize("settings", [{}, {"base": "first"}, {"fit_intercept": False}])
def test_tiers_in_folds_that_lack_some_postcodes(settings, monkeypatch):
    X, y = geography(1)
    model = AdjNetCV(family="poisson", lams=[1e-3, 1e-6], cv=3, l1_ratio=1, **settings)
    monkeypatch.setattr(newton, "MOST_PASSES", 150)
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 4 * 50**2)
    path = model.fit(X, y).path_
    monkeypatch.undo()
    monkeypatch.setattr(strategy, "SMALL", 2000)  # a full Hessian, which needs no tree
    exact = AdjNet(1e-6, family="poisson", **settings).fit(X, y)
    columns = pd.get_dummies(X, prefix_sep="[").rename(columns=lambda name: name + "]")
    rates = np.exp(
        path.intercepts[-1] + columns[[*path.coef_names]].to_numpy(float) @ path.coefs[-1]
    )
    np.testing.assert_allclose(rates, exact.predict(X), atol=2e-3)
