"""Data that has broken other GLM libraries: each gives its right value, or names the cause."""

import numpy as np
import pandas as pd
import pytest
from oracle import FAMILIES, POLICIES, PREDICTORS, Objective, dummy_columns, policy_objective
from scipy import sparse

from adjnet import AdjNet, AdjNetCV

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
every_family = pytest.mark.parametrize("family", FAMILIES)
ROWS = np.arange(len(POLICIES))
FOLDS = [(ROWS[ROWS % 3 != k], ROWS[ROWS % 3 == k]) for k in range(3)]


def rates(family, X=PREDICTORS, weight=None, lam=0.01, **settings):
    "The model, and what it predicts for the rows that have weight."
    model = AdjNet(lam, family=family, tol=1e-9, **settings).fit(X, POLICIES[family], weight)
    return model, model.predict(X)[slice(None) if weight is None else weight > 0]


def same(ours, theirs):
    np.testing.assert_allclose(ours, theirs, rtol=1e-6, atol=1e-8)


@every_family
@pytest.mark.parametrize("lam", [0, 0.01])
def test_columns_that_do_not_vary_get_zero(family, lam):
    weight = POLICIES["weight"].to_numpy() * (ROWS % 7 > 0)
    idle = {
        "zeros": 0.0,
        "tenths": 0.1,
        "vast": 1e15 / 3,
        "still": np.where(weight > 0, 0.3, ROWS),
        "one": "only",
        "declared": pd.Categorical(["b"] * len(ROWS), ["a", "b", "c"]),
        "ranked": pd.Categorical(["b"] * len(ROWS), ["a", "b", "c"], ordered=True),
    }
    model, ours = rates(family, PREDICTORS.assign(**idle), weight, lam)
    same(ours, rates(family, weight=weight, lam=lam)[1])
    assert not model.coef_[[name.split("[")[0] in idle for name in model.coef_names_]].any()


@every_family
def test_a_constant_sparse_column_gets_zero(family):
    dense = PREDICTORS[["age", "value"]].assign(tenths=0.1, zeros=0.0).to_numpy()
    model, ours = rates(family, sparse.csr_array(dense))
    same(ours, rates(family, dense[:, :2])[1])
    assert not model.coef_[2:].any()


@every_family
@pytest.mark.parametrize("lam", [0, 0.01])
def test_duplicated_columns_leave_a_lasso_as_it_was(family, lam):
    twice = PREDICTORS.assign(again=PREDICTORS["age"], area=PREDICTORS["region"])
    model, ours = rates(family, twice, lam=lam, scaling="standardize")
    same(ours, rates(family, lam=lam, scaling="standardize")[1])
    assert np.abs(model.coef_).max() < 10


@every_family
def test_ridge_shares_between_duplicated_columns(family):
    model, _ = rates(family, PREDICTORS.assign(again=PREDICTORS["age"]), l1_ratio=0)
    coef = dict(zip(model.coef_names_, model.coef_))
    assert coef["again"] == pytest.approx(coef["age"], rel=1e-5) and coef["age"]


@every_family
@pytest.mark.parametrize("lam", [0, 0.01])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_far_means_and_spreads(family, lam, form):
    plain = PREDICTORS[["age", "value"]].to_numpy()
    plain = (plain - plain.mean(0)) / plain.std(0)
    wild = (
        plain * [1, 1e-12] + [1.7e9, 0] if form is np.asarray else plain * [1e12, 1e-12] + [1e15, 0]
    )
    expected = rates(family, plain, lam=lam)[1]
    np.testing.assert_allclose(rates(family, form(wild), lam=lam)[1], expected, 1e-5, 1e-6)


@every_family
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_whole_weights_are_repeated_rows_and_their_unit_is_nothing(family, l1_ratio):
    times, y = ROWS % 4, POLICIES[family].to_numpy()
    settings = {"family": family, "l1_ratio": l1_ratio, "ordinal": {"age": 6}, "tol": 1e-9}

    def search(rows, weight):
        folds = [[np.flatnonzero(np.isin(rows, part)) for part in fold] for fold in FOLDS]
        return AdjNetCV(lams=8, cv=folds, **settings).fit(PREDICTORS.iloc[rows], y[rows], weight)

    repeated = search(ROWS.repeat(times), None)
    for unit in 1, 1e-12, 1e12:
        weighted = search(ROWS, times * unit)
        same(weighted.lams_, repeated.lams_)
        same(weighted.cv_results_["deviance"], repeated.cv_results_["deviance"])
        same(weighted.predict(PREDICTORS), repeated.predict(PREDICTORS))


@pytest.mark.parametrize("family", ["poisson", "tweedie", "binomial"])
def test_a_level_with_no_claims(family):
    level = PREDICTORS["region"][0]
    y = POLICIES[family].where(PREDICTORS["region"] != level, 0).to_numpy(float)
    objective = Objective(dummy_columns(PREDICTORS, None), y, 1 + 0 * y, 0 * y, family)
    for lam in 1e-2, 1e-7:
        model = AdjNet(lam, family=family).fit(PREDICTORS, y)
        coef = objective.aligned(model.coef_, model.coef_names_)
        assert objective.kkt_violation(lam, model.intercept_, coef) < 1e-5
    with pytest.raises(ValueError, match=rf"region\[{level}\] has no finite.*y is 0 in all"):
        AdjNet(0, family=family).fit(PREDICTORS, y)


def test_separation():
    X, y = PREDICTORS[["age", "value"]], PREDICTORS["age"] > PREDICTORS["age"].median()
    for lam in 1e-2, 1e-5:  # at the optimum, the loss pulls the slope as hard as the penalty does
        model = AdjNet(lam, family="binomial", scaling="none").fit(X, y.to_numpy())
        assert np.mean((y - model.predict(X)) * X["age"]) == pytest.approx(lam, rel=1e-3)
    with pytest.raises(ValueError, match="age has no finite estimate.*separates"):
        AdjNet(0, family="binomial").fit(X, y.to_numpy())
    for relax in False, True:
        model = AdjNetCV(family="binomial", lams=10, cv=3, relax=relax).fit(X, y.to_numpy())
        np.testing.assert_array_equal(model.predict(X) > 0.5, y)


@pytest.mark.parametrize("family", ["poisson", "tweedie", "binomial"])
def test_folds_with_no_claims(family):
    model = AdjNetCV(family=family, lams=10, cv=FOLDS)
    model.fit(PREDICTORS, np.isin(ROWS, [0, 1]))  # the third fold holds out none
    assert np.isfinite(model.cv_results_[["deviance", "se"]]).all(axis=None)
    with pytest.raises(ValueError, match="y is 0 throughout in the training rows of fold 1"):
        model.fit(PREDICTORS, ROWS == 0)


@every_family
@pytest.mark.parametrize("estimator", [AdjNet(), AdjNet(0), AdjNetCV(lams=5, relax=True)], ids=repr)
def test_a_constant_target(family, estimator):
    estimator.set_params(family=family)
    for value in [0.3] if family != "gaussian" else [0.3, 0, -1e9 / 7]:
        model = estimator.fit(PREDICTORS, np.full(len(ROWS), value), POLICIES["weight"])
        same(model.predict(PREDICTORS), value)
        same(model.coef_, 0)
    if family != "gaussian":
        with pytest.raises(ValueError, match="y is 0 throughout|needs y to be above 0"):
            estimator.fit(PREDICTORS, 0 * ROWS)


@every_family
def test_very_few_rows(family):
    X, y = PREDICTORS[:3], [0.2, 0.5, 0.8]
    same(AdjNet(family=family).fit(X[:1], y[:1]).predict(X[:1]), 0.2)
    assert np.isfinite(AdjNetCV(family=family, cv=3, lams=5).fit(X, y).predict(X)).all()
    with pytest.raises(ValueError, match="cv=10 asks for more folds than there are rows"):
        AdjNetCV(family=family).fit(X, y)


@pytest.mark.parametrize("family", ["gamma", "tweedie"])
@pytest.mark.parametrize("seed", range(3))
def test_heavy_tailed_amounts_with_an_offset(family, seed):
    rng = np.random.default_rng(seed)
    offset = rng.normal(6, 2, len(ROWS))
    y = 1e3 * rng.pareto(0.7, len(ROWS)) * (family == "gamma" or rng.random(len(ROWS)) < 0.2)
    weight = POLICIES["weight"].to_numpy()
    objective = Objective(policy_objective(family).columns, y, weight, offset, family, 1, "none")
    model = AdjNetCV(family=family, scaling="none", lams=15, cv=FOLDS)
    model.fit(PREDICTORS, y, weight, offset=offset)
    assert np.isfinite(model.cv_results_[["deviance", "se"]]).all(axis=None)
    path = model.path_
    coefs = objective.aligned(path.coefs, path.coef_names)
    assert max(map(objective.kkt_violation, path.lams, path.intercepts, coefs)) < 1e-3


@pytest.mark.parametrize("family", ["poisson", "gamma", "tweedie"])
def test_a_premium_given_as_offset_without_its_logarithm(family):
    premium, model = 200.0 + ROWS, AdjNet(family=family)
    with pytest.raises(ValueError, match="offset is too large.*logarithm"):
        model.fit(PREDICTORS, POLICIES[family], offset=premium)
    model.fit(PREDICTORS, POLICIES[family], offset=np.log(premium))
    with pytest.raises(ValueError, match="offset is too large.*logarithm"):
        model.predict(PREDICTORS, offset=premium)
