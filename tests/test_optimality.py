"""The optimality conditions along whole paths, the first λ, and λ = 0 against statsmodels."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from oracle import (
    FAMILIES,
    PREDICTORS,
    SCALINGS,
    Objective,
    draw_target,
    dummy_columns,
    policy_objective,
)
from scipy import sparse

from adjnet import AdjNet

KKT_LIMIT = 1e-5
every_family = pytest.mark.parametrize("family", FAMILIES)


def model_for(objective, **more):
    names = ("family", "l1_ratio", "scaling", "fit_intercept", "penalty_factor", "bounds")
    return AdjNet(**{name: getattr(objective, name) for name in names} | more)


def optimal_path(objective, X=PREDICTORS, lams=30, **more):
    "The path's λ values and coefficients, once every point of it has been found optimal."
    model = model_for(objective, **more)
    data = {"X": X, "y": objective.y, "sample_weight": objective.weight, "offset": objective.offset}
    path = model.path(**data, lams=lams)
    names = model.set_params(lam=path.lams[0]).fit(**data).coef_names_
    coefs = objective.aligned(path.coefs, names)
    violations = list(map(objective.kkt_violation, path.lams, path.intercepts, coefs))
    assert np.max(violations) < KKT_LIMIT
    assert coefs[-1].any()
    return path.lams, coefs


def random_objective(columns, effects, family, rng, **settings):
    weight, offset = rng.uniform(0.5, 2, len(columns)), rng.normal(0, 0.2, len(columns))
    y = draw_target(family, columns.to_numpy() @ effects + offset, rng)
    return Objective(columns, y, weight, offset, family, **settings)


def numbered(matrix):
    return pd.DataFrame(matrix).add_prefix("x")


@every_family
@pytest.mark.parametrize("scaling", SCALINGS)
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_path_is_optimal_and_starts_at_the_first_lam(family, scaling, l1_ratio):
    objective = policy_objective(family, scaling=scaling, l1_ratio=l1_ratio)
    lams, coefs = optimal_path(objective, lams=100)
    assert lams[0] == pytest.approx(objective.first_lam(), rel=1e-6)
    assert np.all(np.diff(lams) < 0)
    if l1_ratio:
        assert not coefs[0].any() and coefs[1].any()


@every_family
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_penalty_factors(family, l1_ratio):
    factors = {"region": 0, "age": 0, "brand": 2.5, "value": 0.2}
    objective = policy_objective(family, drop=["region"], penalty_factor=factors, l1_ratio=l1_ratio)
    lams, coefs = optimal_path(objective)
    assert lams[0] == pytest.approx(objective.first_lam(), rel=1e-5)
    assert np.array_equal(coefs[0] != 0, objective.factors == 0)


@every_family
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_bounds(family, l1_ratio):
    bounds = {"region": (-0.1, 0.2), "age": (-0.004, np.inf), "value": (-np.inf, 0)}
    objective = policy_objective(family, drop=["region"], bounds=bounds, l1_ratio=l1_ratio)
    _, coefs = optimal_path(objective)
    last = pd.Series(coefs[-1], objective.columns.columns)
    assert last["region[city]"] == pytest.approx(0.2)
    assert last["value"] == 0


@every_family
@pytest.mark.parametrize("scaling", ["standardize", "none"])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_no_intercept(family, scaling, l1_ratio):
    optimal_path(policy_objective(family, fit_intercept=False, scaling=scaling, l1_ratio=l1_ratio))


@every_family
def test_most_common_base(family):
    optimal_path(policy_objective(family, drop=["region", "brand"]), base="most_common")


@every_family
@pytest.mark.parametrize("scaling", ["standardize", "none"])
@pytest.mark.parametrize("monotone", [None, {"age": -1}])
def test_ordered_steps(family, scaling, monotone):
    X = PREDICTORS.drop(columns="value").assign(age=PREDICTORS["age"] // 5 * 5)
    plain = policy_objective(family)
    columns = dummy_columns(X, plain.weight, ordered=["age"])
    bounds = {"age": (-np.inf, 0)} if monotone else None
    data = columns, plain.y, plain.weight, plain.offset
    objective = Objective(*data, family, scaling=scaling, bounds=bounds)
    optimal_path(objective, X, ordinal=["age"], monotone=monotone, bounds=None)


@every_family
@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
def test_more_columns_than_rows(family, l1_ratio):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(60, 600)) + rng.normal(size=(60, 1))
    effects = np.r_[0.6, -0.6, 0.4, -0.4, np.zeros(596)]
    optimal_path(random_objective(numbered(X), effects, family, rng, l1_ratio=l1_ratio), X)


@pytest.mark.parametrize("family", ["gaussian", "binomial", "poisson"])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
@pytest.mark.parametrize("kind", ["dense", "sparse"])
def test_screened_paths(family, l1_ratio, kind):
    rng = np.random.default_rng(5)
    X = rng.normal(size=(120, 2500)) + rng.normal(size=(120, 1))
    if kind == "sparse":
        X *= rng.random(X.shape) < 0.2
    effects = np.r_[0.6, -0.6, 0.4, -0.4, np.zeros(2496)]
    settings = {"penalty_factor": {"x7": 0}, "bounds": {"x1": (0, 1), "x2": (-1, 0.1)}}
    objective = random_objective(numbered(X), effects, family, rng, l1_ratio=l1_ratio, **settings)
    given = sparse.csr_array(X) if kind == "sparse" else X
    lams, coefs = optimal_path(objective, given)
    model = model_for(objective, lam=lams[15])
    model.fit(given, objective.y, objective.weight, offset=objective.offset)
    np.testing.assert_allclose(model.coef_, coefs[15], atol=1e-3)


def test_a_constant_target_with_collinear_columns_converges():
    objective = policy_objective("gaussian")
    model = AdjNet().fit(objective.columns, np.full(len(objective.y), 0.1), objective.weight)
    assert not model.coef_.any() and model.intercept_ == pytest.approx(0.1)


@every_family
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_sparse_columns(family, l1_ratio):
    rng = np.random.default_rng(2)
    X = sparse.random(400, 500, density=0.05, format="csc", random_state=rng)
    effects = np.r_[rng.normal(0, 1.5, 20), np.zeros(480)]
    columns = numbered(X.toarray())
    optimal_path(random_objective(columns, effects, family, rng, l1_ratio=l1_ratio), X)


@pytest.mark.parametrize(
    ("family", "l1_ratio"), [("gaussian", 1), ("poisson", 1), ("poisson", 0), ("gamma", 0.5)]
)
def test_a_factor_of_thousands_of_levels(family, l1_ratio):
    rng = np.random.default_rng(3)
    towns = np.r_[np.arange(2000), rng.zipf(1.3, 4000) % 2000]
    X = pd.DataFrame(
        {
            "town": [f"t{town}" for town in towns],
            "brand": rng.choice(list("abcd"), len(towns)),
            "age": rng.normal(size=len(towns)),
        }
    )
    columns = dummy_columns(X, None)
    effects = rng.normal(0, 0.4, columns.shape[1])
    objective = random_objective(columns, effects, family, rng, l1_ratio=l1_ratio)
    optimal_path(objective, X, lams=10, categorical=["town"])


@every_family
@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_no_penalty_is_the_glm_of_statsmodels(family, l1_ratio):
    objective = policy_objective(family, drop=["region", "brand"], l1_ratio=l1_ratio)
    log = sm.families.links.Log()
    theirs = {
        "gaussian": sm.families.Gaussian(),
        "poisson": sm.families.Poisson(),
        "gamma": sm.families.Gamma(log),
        "tweedie": sm.families.Tweedie(log, var_power=1.5),
        "binomial": sm.families.Binomial(),
    }[family]
    y, weight, offset = objective.y, objective.weight, objective.offset
    glm = sm.GLM(y, sm.add_constant(objective.x), theirs, offset=offset, var_weights=weight)
    expected = glm.fit(tol=1e-12, tol_criterion="params")

    model = model_for(objective, lam=0).fit(PREDICTORS, y, weight, offset=offset)
    np.testing.assert_allclose(model.predict(PREDICTORS, offset=offset), expected.mu, rtol=1e-4)
    ours = np.r_[model.intercept_, objective.aligned(model.coef_, model.coef_names_)]
    np.testing.assert_allclose(ours / expected.bse, expected.tvalues, atol=1e-3)
