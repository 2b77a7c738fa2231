"""Fits in which the slots outside the core are far from independent."""

import numpy as np
import pandas as pd
import pytest
from oracle import Objective, draw_target, dummy_columns

from adjnet import AdjNet, problem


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
    monkeypatch.setattr(problem, "HESSIAN_BYTES", 8 * core**2)
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))).add_prefix("x")
    y = draw_target(family, X["x0"].to_numpy() - X["x1"].to_numpy(), rng)
    assert assert_converges(X, y, family, 0.003) > 1.5 * core


def test_postcodes_within_districts(monkeypatch):
    monkeypatch.setattr(problem, "HESSIAN_BYTES", 8 * 50**2)
    rng = np.random.default_rng(0)
    code = rng.integers(1000, size=4000)
    X = pd.DataFrame({"postcode": code, "district": code // 4}).astype("category")
    y = rng.normal(size=1000)[code] + rng.normal(size=250)[code // 4] + rng.normal(size=4000)
    assert assert_converges(X, y, "gaussian", 1e-4) > 900
