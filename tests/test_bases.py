"""compare_bases, against separate fits and the objective in plain NumPy."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from oracle import FAMILIES, POLICIES, PREDICTORS, policy_objective
from sklearn.linear_model import Lasso

from adjnet import AdjNet, AdjNetCV, compare_bases

X, Y, WEIGHT, OFFSET = PREDICTORS, POLICIES.gaussian, POLICIES.weight, POLICIES.offset
SIZES = X.select_dtypes(exclude="number").nunique().sort_values()
PAIR, FACTOR, NUMBER = SIZES.index[0], SIZES.index[-1], X.select_dtypes("number").columns[0]


@pytest.mark.parametrize("l1_ratio", [0, 0.5, 1])
@pytest.mark.parametrize("family", FAMILIES)
def test_objectives_are_the_oracles_and_auto_has_the_least(family, l1_ratio):
    model = AdjNet(0.005, family=family, l1_ratio=l1_ratio)
    found = compare_bases(model, X, POLICIES[family], FACTOR, WEIGHT, offset=OFFSET)
    oracle = policy_objective(family, l1_ratio=l1_ratio)
    for base, row in found.coefs.fillna(0).iterrows():
        coef = oracle.aligned(row.to_numpy()[1:], row.index[1:])
        assert found.scores.objective[base] == pytest.approx(oracle.value(0.005, row.iloc[0], coef))
    gain = found.scores.objective.iloc[:-1].min() - found.scores.objective["(auto)"]
    assert abs(gain) < 1e-9 if l1_ratio == 1 else gain > -1e-9


@pytest.mark.parametrize("column", [PAIR, FACTOR])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"lam": 0},
        {"fit_intercept": False},
        {"bounds": {FACTOR: (-0.1, 0.05)}},
        {"base": "last"},
    ],
)
def test_each_row_is_the_fit_with_that_base(column, settings):
    model = AdjNet(0.02, family="poisson", scaling="standardize", tol=1e-9).set_params(**settings)
    y, before = POLICIES.poisson, dict(vars(model))
    found = compare_bases(model, X, y, column, exposure=WEIGHT, offset=OFFSET)
    assert vars(model) == before
    others = {name: X[name].max() for name in SIZES.index} if "base" in settings else {}
    for level in X[column].unique():
        model.set_params(base=others | {column: level}).fit(X, y, exposure=WEIGHT, offset=OFFSET)
        np.testing.assert_allclose(found.predictions[level], model.predict(X, offset=OFFSET), 1e-6)
        expected = pd.Series([model.intercept_, *model.coef_], ["(intercept)", *model.coef_names_])
        row = found.coefs.loc[level].dropna()
        np.testing.assert_allclose(row.sort_index(), expected.sort_index(), atol=1e-6)


def test_a_chosen_base_for_the_column_is_set_aside():
    named = AdjNet(base={FACTOR: X[FACTOR][0]})
    assert compare_bases(named, X, Y, FACTOR).scores.equals(
        compare_bases(AdjNet(), X, Y, FACTOR).scores
    )


def test_a_cross_validated_model_lends_its_choices():
    model = AdjNetCV(l1_ratio=[0.3, 1], ordinal={NUMBER: 4}).fit(X, Y)
    found = compare_bases(model, X, Y, FACTOR)
    np.testing.assert_allclose(found.predictions["(auto)"], model.predict(X), atol=1e-8)


def test_missing_and_unused_levels_and_other_tables():
    values, y = [1, 2, None, 1, 2, None, 1], [1.0, 2, 5, 1, 3, 6, 0]
    frame = pd.DataFrame({"zone": pd.Categorical(values, [1, 2, 9]), "y": y}, list("abcdefg"))
    found = compare_bases(AdjNet(0.1), frame, "y", "zone")
    assert list(found.scores.index) == [1, 2, "(missing)", "(auto)"]
    assert found.predictions.index.equals(frame.index)
    for table, key in (pl.DataFrame({"zone": values}), "zone"), (np.array([values], float).T, 0):
        other = compare_bases(AdjNet(0.1, categorical=[key], base={key: 2}), table, y, key)
        np.testing.assert_allclose(other.scores, found.scores)


@pytest.mark.parametrize(
    "model, column, message",
    [
        (AdjNet(), FACTOR.upper(), f"Did you mean '{FACTOR}'"),
        (AdjNet(), NUMBER, "no base class"),
        (AdjNet(ordinal=[NUMBER]), NUMBER, "no base class"),
        (AdjNet(categorical=["id"]), "id", "takes up to 200"),
        (AdjNet(-1), FACTOR, "lam=-1"),
        (AdjNetCV(), FACTOR, "Fit this AdjNetCV first"),
        (Lasso(), FACTOR, "not Lasso"),
    ],
)
def test_bad_input_is_named(model, column, message):
    with pytest.raises((ValueError, TypeError), match=message):
        compare_bases(model, X.assign(id=range(len(X))), Y, column)
