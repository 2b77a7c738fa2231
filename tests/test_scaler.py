"""SEScaler, against plain regressions and against the estimators' closed form."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
import statsmodels.api as sm
from oracle import FAMILIES, POLICIES, policy_objective, variance
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder
from sklearn.utils import estimator_checks as checks

from adjnet import AdjNet, SEScaler, paper

X, Y = policy_objective("gaussian").columns, POLICIES.gaussian
WEIGHT, OFFSET = POLICIES.weight, POLICIES.offset


@checks.parametrize_with_checks([SEScaler(), SEScaler(literal=True)])
def test_scikit_learn(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        checks.check_dataframe_column_names_consistency,
        checks.check_transformer_get_feature_names_out_pandas,
        checks.check_set_output_transform,
        checks.check_set_output_transform_pandas,
        checks.check_set_output_transform_polars,
    ],
)
@pytest.mark.filterwarnings("ignore:X (has|does not have valid) feature names")
def test_names_and_output(check):
    check("SEScaler", SEScaler())


@pytest.mark.parametrize("offset", [None, OFFSET])
@pytest.mark.parametrize("family", FAMILIES)
def test_the_estimators_closed_form_agrees(family, offset):
    y = POLICIES[family]
    scaler = SEScaler(family=family).fit(X, y, WEIGHT, offset=offset)
    closed = AdjNet(family=family).fit(X, y, WEIGHT, offset=offset).penalty_scale_[1:]
    np.testing.assert_allclose(scaler.scale_, closed, rtol=1e-8)
    np.testing.assert_allclose(scaler.unit_ * scaler.se_ / scaler.se_.mean(), closed, rtol=1e-8)


def test_literal_is_the_papers_factor():
    se = np.array([sm.WLS(Y, sm.add_constant(X[j]), WEIGHT).fit().bse[j] for j in X])
    scaler = SEScaler(literal=True).fit(X, Y, WEIGHT)
    np.testing.assert_allclose(scaler.se_, se, rtol=1e-10)
    np.testing.assert_allclose(scaler.transform(X), X * se.mean() / se, rtol=1e-10)


def test_units_and_origins_do_not_matter():
    factors = np.geomspace(1e-9, 1e9, X.shape[1])
    moved = SEScaler().fit((X + 1000) * factors, Y * 1e6 + 1e9)
    np.testing.assert_allclose(moved.scale_ / factors, SEScaler().fit(X, Y).scale_, rtol=1e-8)


def test_exposure_and_a_level_with_no_claims():
    columns = X.assign(none=(POLICIES.poisson == 0) & (X.index < 40), rare=np.eye(len(X))[3] * 7)
    scaler = SEScaler(family="poisson").fit(columns, POLICIES.poisson, exposure=WEIGHT)
    model = AdjNet(family="poisson").fit(columns.astype(float), POLICIES.poisson, exposure=WEIGHT)
    np.testing.assert_allclose(scaler.scale_, model.penalty_scale_[1:], rtol=1e-8)


def test_a_constant_target_leaves_only_the_columns_spread():
    scaler = SEScaler(literal=True).fit(X, np.full(len(X), 0.1), WEIGHT)
    errors = variance(X.to_numpy(), WEIGHT) ** -0.5
    np.testing.assert_allclose(scaler.scale_, errors / errors.mean())


def test_constant_columns_and_perfect_fits():
    y = 3.0 * X.iloc[:, 0].to_numpy()
    scaler = SEScaler().fit(X.assign(zero=0.0, one=1.0), y, WEIGHT)
    assert np.isnan(scaler.se_[-2:]).all() and (scaler.scale_[-2:] == 1).all()
    closed = AdjNet().fit(X, y, WEIGHT).penalty_scale_[1:]
    np.testing.assert_allclose(scaler.scale_[:-2], closed, rtol=1e-8)


def test_rows_of_no_weight_count_for_nothing():
    wild = X.where(pd.Series(X.index >= 10), 55.0, axis=0)
    found = SEScaler().fit(wild, Y, X.index >= 10)
    np.testing.assert_allclose(found.se_, SEScaler().fit(X[10:], Y[10:]).se_)


@pytest.mark.parametrize("kind", [sparse.csr_matrix, sparse.csc_array, pl.DataFrame, np.array])
def test_every_kind_of_table_goes_there_and_back(kind):
    table, scaler = kind(X.to_numpy()), SEScaler()
    scaled = scaler.fit_transform(table, Y.to_numpy())
    back = scaler.inverse_transform(scaled)
    assert sparse.issparse(scaled) == sparse.issparse(back) == sparse.issparse(table)
    np.testing.assert_allclose(scaler.scale_, SEScaler().fit(X, Y).scale_)
    np.testing.assert_allclose(back.toarray() if sparse.issparse(back) else back, X)


def test_a_pipeline_from_raw_columns_is_adjnet():
    cars = paper.car_prices()
    X, y = cars.drop(columns="price"), cars.price
    dummies = make_column_transformer(("passthrough", ["suv"]), (OneHotEncoder(), ["dealer"]))
    ridge = make_pipeline(dummies, SEScaler(), Ridge(200 * 500 / y.std(ddof=0), tol=1e-14)).fit(
        X, y
    )
    model = AdjNet(500, l1_ratio=0).fit(X, y)
    np.testing.assert_allclose(ridge[1].original_coef(ridge[2].coef_), model.coef_, rtol=1e-7)


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda: SEScaler().fit(X.assign(make="Fiat"), Y), "'make' must hold numbers.*Fiat"),
        (lambda: SEScaler().fit(X.assign(km=np.nan), Y), "'km' is missing"),
        (lambda: SEScaler().fit(X.assign(cost=Y), "cost"), "Drop 'cost'"),
        (lambda: SEScaler().fit(X, Y, -WEIGHT), "sample_weight is negative"),
        (lambda: SEScaler().fit(X[:2], Y[:2]), "needs 3 rows"),
        (lambda: SEScaler(family="poisson").fit(X, 0 * Y), "y is -?0 throughout"),
        (lambda: SEScaler(family="normal").fit(X, Y), "family='normal'"),
        (lambda: SEScaler().fit(X, Y).original_coef([1.0]), "one entry for each"),
        (lambda: SEScaler().fit(X, Y).inverse_transform(np.ones((2, 1))), "one entry for each"),
        (lambda: SEScaler().fit(X, Y).inverse_transform(X.iloc[:, ::-1]), "same order"),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(ValueError, match=message):
        call()
