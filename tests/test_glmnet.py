"""Fits at the default tolerance against fully converged glmnet (see reference/glmnet.R)."""

import numpy as np
import pandas as pd
import pytest
from oracle import POLICIES, PREDICTORS, REFERENCE, mean, policy_objective

from adjnet import AdjNet

SETTINGS = ["family", "scaling", "l1_ratio", "factors"]
PENALTY_FACTOR = {"region": 2, "brand": 0.5, "doors": 3, "age": 0}
CASES = [
    pytest.param(dict(zip(SETTINGS, key)), fits, id="-".join(map(str, key)))
    for key, fits in pd.read_csv(REFERENCE / "glmnet.csv").groupby(SETTINGS)
]


def reference(case, fits):
    "The model's settings, its objective, and glmnet's (λ, intercept, coefficients)."
    settings = {name: case[name] for name in ("family", "scaling", "l1_ratio")}
    settings["penalty_factor"] = PENALTY_FACTOR if case["factors"] else None
    objective = policy_objective(**settings)
    coefs = fits[objective.columns.columns].to_numpy()
    return settings, objective, list(zip(fits["lam"], fits["(Intercept)"], coefs))


@pytest.mark.parametrize(("case", "fits"), CASES)
def test_the_oracle_accepts_glmnet_and_rejects_a_wrong_lam(case, fits):
    _, objective, solutions = reference(case, fits)
    for lam, intercept, coef in solutions:
        assert objective.kkt_violation(lam, intercept, coef) < 1e-6
        assert objective.kkt_violation(1.5 * lam, intercept, coef) > 1e-4


@pytest.mark.parametrize(("case", "fits"), CASES)
def test_fitted_means_and_objective_match_glmnet(case, fits):
    settings, objective, solutions = reference(case, fits)
    for lam, intercept, coef in solutions:
        model = AdjNet(lam, **settings)
        model.fit(PREDICTORS, objective.y, POLICIES["weight"], offset=POLICIES["offset"])
        expected = mean(objective.family, objective.eta(intercept, coef))
        fitted = model.predict(PREDICTORS, offset=POLICIES["offset"])
        np.testing.assert_allclose(fitted, expected, rtol=1e-4)
        ours = objective.aligned(model.coef_, model.coef_names_)
        least = objective.value(lam, intercept, coef)
        assert objective.value(lam, model.intercept_, ours) == pytest.approx(least, rel=1e-6)
