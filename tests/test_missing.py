"""Missing numbers, levels with no weight, and columns that are left out."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from plans import FAMILIES, design, look_up, portfolio, target
from scipy.sparse import csr_array

from adjnet import AdjNet, AdjNetCV, compare_bases, diagnostics, load

FULL, ETA = portfolio(1500)
FULL = FULL[["fuel", "size", "power", "density", "value"]].fillna({"fuel": "gas"})
ROW = np.arange(len(FULL))
X = FULL.assign(power=FULL["power"].where(ROW % 5 > 0), value=FULL["value"].where(ROW % 7 > 0))
ETA = ETA + 0.5 * (ROW % 5 == 0)
Y = target("poisson", ETA)
PAIRS = [("power", "fuel"), ("size", "power"), ("power", "density"), ("value", "power")]
FORMS = {
    "pandas": lambda table: table,
    "nullable": lambda table: table.convert_dtypes(),
    "polars": pl.from_pandas,
    "arrow": lambda table: pa.Table.from_pandas(table, preserve_index=False),
    "dask": lambda table: dd.from_pandas(table, 3),
}
each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("lam", [0, 0.01])
def test_a_missing_number_is_the_mean_and_an_indicator(family, lam):
    y, weight = target(family, ETA), 1.0 + ROW % 3
    known = X["power"].notna()
    mean = np.average(X["power"][known], weights=weight[known])
    by_hand = pd.DataFrame({"power": X["power"].fillna(mean), "gap": 1.0 * ~known})
    ours, theirs = (
        AdjNet(lam, family=family, tol=1e-10).fit(table, y, weight)
        for table in (X[["power"]], by_hand)
    )
    assert ours.coef_names_.tolist() == ["power", "power[(missing)]"]
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-7)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-6)


@pytest.mark.parametrize("intercept", [True, False])
@pytest.mark.parametrize("base", [None, {"power": 4, "value": -1, "fuel": "gas"}])
def test_the_table_the_file_and_the_workbook_hold_missing_numbers(tmp_path, base, intercept):
    model = AdjNet(0.001, family="poisson", interactions=PAIRS, fit_intercept=intercept).fit(X, Y)
    table = model.rating_table(base)
    np.testing.assert_allclose(look_up(table, X), model.predict(X), rtol=1e-10)
    totals = np.array([1 + 0 * Y, Y, model.predict(X)]) @ (design(table, X) != 0)
    np.testing.assert_allclose(table[["weight", "observed", "fitted"]].T, totals, atol=1e-8)
    model.save(tmp_path / "model.json")
    assert (load(tmp_path / "model.json").predict(X) == model.predict(X)).all()
    model.to_excel(tmp_path / "plan.xlsx")
    sheet = pd.read_excel(tmp_path / "plan.xlsx", "power", engine="calamine")
    assert sheet["power"][1] == "(missing)"
    assert "numeric, or missing" in str(model)


def test_units_and_origins_do_not_matter_with_missing_numbers():
    other = X.assign(power=1e6 - 1e3 * X["power"], value=X["value"] + 50)
    model = AdjNet(0.002, family="poisson", l1_ratio=0.5, interactions=PAIRS, tol=1e-10)
    np.testing.assert_allclose(
        model.fit(other, Y).predict(other), model.fit(X, Y).predict(X), rtol=1e-6
    )


@each_form
def test_missing_numbers_in_each_library(form):
    table = X.drop(columns="size").assign(y=Y).sort_values("power", ignore_index=True)
    table.loc[1000:, "power"] = np.nan  # a whole partition
    model = AdjNet(0.002, family="poisson", interactions=PAIRS[::2], tol=1e-10)
    expected = model.fit(table, "y").predict(table)
    found = model.fit(form(table), "y").predict(form(table))
    np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-6)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_missing_numbers_in_arrays(form):
    table = X[["power", "density", "value"]]
    model = AdjNetCV(family="poisson", cv=3, lams=8, tol=1e-9)
    expected, array = model.fit(table, Y).predict(table), table.to_numpy(copy=True)
    np.testing.assert_allclose(model.fit(form(array), Y).predict(form(array)), expected, rtol=1e-5)
    array[3, 1] = np.nan
    with pytest.raises(ValueError, match=r"'x1' is missing \(NaN\) in row 3.*in training"):
        model.predict(form(array))


def test_bounds_and_signs_are_of_the_slope_alone():
    model = AdjNet(0, family="poisson", monotone={"power": -1}).fit(X[["power"]], Y)
    assert model.coef_[0] == 0 and model.coef_[1] > 0.3


def test_suggestions_pass_over_missing_numbers():
    model = AdjNet(0.001, family="poisson").fit(X, Y)
    pairs = diagnostics.suggest_interactions(model, X, Y)
    assert np.isfinite(pairs["gain"]).all() and "power" in pairs["pair"][0]


@each_form
@pytest.mark.parametrize("pairs", [None, [("fuel", "density")]])
def test_what_only_rows_of_no_weight_have_is_unseen(form, pairs):
    table = FULL[["fuel", "density"]].assign(y=Y, w=1.0 * (ROW > 9))
    table.loc[:4, "fuel"], table.loc[5:9, "density"], table.loc[9, "fuel"] = "steam", np.nan, None
    fuels = ["coal", "diesel", "gas", "petrol", "=1+1", "steam"]
    table["fuel"] = pd.Categorical(table["fuel"], fuels)
    model = AdjNet(0.002, family="poisson", interactions=pairs, tol=1e-10)
    expected = model.fit(table[10:], "y", "w").score(table[10:], "y")
    assert model.fit(form(table), "y", "w").score(form(table), "y", "w") == pytest.approx(expected)
    for fuel, density in ("coal", 1), ("steam", 1), (None, 1), ("gas", np.nan):
        new = table[10:16].assign(fuel=pd.Categorical([fuel] * 6, fuels), density=1.0 * density)
        with pytest.raises(ValueError, match="in training"):
            np.asarray(model.predict(form(new)))
    rates = model.set_params(unseen="base").predict({"fuel": ["coal", "petrol"], "density": [1, 1]})
    assert rates[0] == rates[1] and "coal" not in model.rating_table()["level"].tolist()


def test_reviews_pass_over_rows_of_no_weight():
    table, weight = FULL.assign(fuel=FULL["fuel"].where(ROW > 4, "steam")), 1.0 * (ROW > 4)
    model = AdjNet(0.002, family="poisson").fit(table, Y, weight)
    assert len(diagnostics.actual_vs_expected(model, table, Y, weight, by="fuel")) == 4
    assert len(compare_bases(model, table, Y, "fuel", weight).scores) == 5
    assert len(diagnostics.suggest_interactions(model, table, Y, weight))
    assert len(diagnostics.bootstrap(model, table, Y, weight, samples=3))


@each_form
def test_an_infinite_penalty_factor_leaves_the_column_out(form, tmp_path):
    table = FULL.drop(columns="size").assign(y=Y)
    kept = table.drop(columns=["fuel", "value"])
    out = {"fuel": np.inf, "value": np.inf, "policy": np.inf, ("power", "density"): np.inf}
    model = AdjNet(0.002, family="poisson", penalty_factor=out, base={"fuel": "gas"})
    model.set_params(interactions=[("power", "fuel"), ("power", "density")])
    model.fit(form(table.assign(value=np.nan, policy=[f"P{k}" for k in ROW])), "y")
    model.save(tmp_path / "model.json")
    expected = AdjNet(0.002, family="poisson").fit(kept, "y").predict(kept)
    for new in kept, table.assign(fuel="steam", value=np.inf):
        found = load(tmp_path / "model.json").predict(form(new))
        np.testing.assert_allclose(np.asarray(found), expected, rtol=1e-5)
    assert model.coef_names_.tolist() == ["power", "density"]


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_an_array_keeps_the_place_of_a_column_that_is_left_out(form):
    array = FULL[["power", "density", "value"]].to_numpy()
    model = AdjNet(0.002, penalty_factor={1: np.inf}).fit(form(array), Y)
    expected = AdjNet(0.002).fit(array[:, ::2], Y).predict(array[:, ::2])
    np.testing.assert_allclose(model.predict(form(array)), expected, atol=1e-5)
    assert model.n_features_in_ == 3
    assert len(diagnostics.bootstrap(model, form(array), Y, samples=3)) == 3
    with pytest.raises(ValueError, match="leaves no predictors"):
        AdjNet(penalty_factor=dict.fromkeys(range(3), np.inf)).fit(array, Y)


@pytest.mark.parametrize("name", ["fuel", "size", "power"])
def test_a_bounded_column_is_refused_in_an_interaction(name):
    model = AdjNet(0.002, family="poisson", bounds={name: (None, 0.1)})
    pairs = diagnostics.suggest_interactions(model.fit(X, Y), X, Y, columns=[*X])["pair"]
    assert len(pairs) == 6 and not any(name in pair for pair in pairs)
    with pytest.raises(ValueError, match=f"bounds of '{name}' cannot be held"):
        model.set_params(interactions=[("density", name)]).fit(X, Y)
