"""The rating table, checked by looking policies up in it."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from plans import FAMILIES, PAIRS, design, fitted, look_up, portfolio, target
from scipy.sparse import csr_array
from sklearn.exceptions import NotFittedError

from adjnet import AdjNet, AdjNetCV

REBASED = {"fuel": None, "age": 20, "power": 4.5, "size": "huge", "value": -3, "code": 2.5}


def rows(table, factor):
    return table[table["factor"] == factor].set_index("level")


def assert_rates(table, model, X):
    np.testing.assert_allclose(look_up(table, X), model.predict(X), rtol=1e-10, atol=1e-12)


@pytest.mark.parametrize("family", FAMILIES)
def test_look_up_is_predict_and_totals_are_the_rows(family):
    model, X, y = fitted(family, 0.002)
    new = portfolio(500, seed=5)[0].assign(age=lambda X: X["age"] * 2 - 30)
    for base in None, REBASED:
        table = model.rating_table(base)
        assert_rates(table, model, X)
        assert_rates(table, model, new)
        members = design(table, X) != 0
        for name, values in {
            "weight": 1 + 0 * y,
            "observed": y,
            "fitted": model.predict(X),
        }.items():
            np.testing.assert_allclose(table[name], values @ members, rtol=1e-9, atol=1e-8)
    assert all(rows(table, ":".join(pair))["coefficient"].any() for pair in PAIRS)


@settings(max_examples=25)
@given(
    family=st.sampled_from(FAMILIES),
    lam=st.sampled_from([0.003, 0.02, 10]),
    l1_ratio=st.sampled_from([0, 0.5, 1]),
    base=st.sampled_from(["auto", "first", {"fuel": "=1+1", "age": 19}]),
    pairs=st.lists(st.sampled_from(PAIRS + [pair[::-1] for pair in PAIRS]), max_size=3),
    fit_intercept=st.booleans(),
    moved=st.sets(st.sampled_from(list(REBASED))),
)
def test_look_up_under_any_options(pairs, moved, **options):
    model, X, _ = fitted(interactions=pairs, **options)
    table = model.rating_table({name: REBASED[name] for name in moved})
    assert_rates(table, model, X[:300])
    assert table["credibility"].dropna().between(0, 1).all()


def test_columns_and_order():
    model, X, _ = fitted()
    table = model.rating_table()
    names = "factor level weight observed fitted coefficient relativity credibility"
    names += " lower_edge upper_edge"
    assert list(table)[:10] == names.split()
    assert {*table.columns[10:]} == {"lower_edge_2", "upper_edge_2", "levels", "levels_2"}
    assert list(table["factor"].unique()) == ["(base)", *X, *map(":".join, PAIRS)]
    assert rows(table, "fuel").index.tolist() == ["=1+1", "diesel", "petrol", "(missing)"]
    assert [*map(type, rows(table, "code").index)] == [int, float, str]


def test_heaviest_row_stands_at_one_and_rates_unseen_levels():
    model, X, _ = fitted(unseen="base")
    table = model.rating_table()
    for name in "fuel", "age", "code", "garage", "day", "size", "value":
        own = rows(table, name)
        assert own["relativity"].iloc[own["weight"].argmax()] == 1
    unknown = X[:1].assign(fuel="steam", size="vast", value=np.nan, power=0, density=0)
    known = rows(table, "age")["weight"].idxmax().lstrip("≥≤").split("–")[0]
    policy = {name: [rows(table, name)["weight"].idxmax()] for name in ("code", "garage", "day")}
    rate = model.predict(unknown.assign(age=float(known), **policy))
    assert rate == pytest.approx(table["relativity"][0], rel=1e-12)


def test_merged_band_outweighs_the_heaviest_value():
    age = np.r_[np.repeat(np.arange(26, 31), 100), np.full(300, 25), np.full(50, 31)]
    X, y = pd.DataFrame({"age": age}), 2.0 * (age == 25) - (age == 31)
    own = rows(AdjNet(0.001, ordinal=["age"], scaling="none").fit(X, y).rating_table(), "age")
    assert own.index.tolist() == ["≤25", "26–30", "≥31"]
    assert own["weight"].tolist() == [300, 500, 50] and own["coefficient"]["26–30"] == 0
    named = AdjNet(0.001, ordinal=["age"], base={"age": 31}).fit(X, y)
    assert rows(named.rating_table(), "age")["coefficient"]["≥31"] == 0


def test_interactions_stand_at_one_along_the_base():
    table = fitted()[0].rating_table(REBASED)
    grid = rows(table, "fuel:code")["relativity"]
    assert (grid[grid.index.str.contains(r"\(missing\)|2\.5")] == 1).all() and (grid != 1).any()
    assert rows(table, "power").index.tolist() == ["(per unit from 4.5)"]


def test_a_label_names_a_base():
    model = fitted()[0]
    for label in rows(model.rating_table(), "age").index:
        assert rows(model.rating_table({"age": label}), "age")["relativity"][label] == 1


@pytest.mark.parametrize(
    ("base", "message"),
    [
        ({"fuel": "disel"}, "Did you mean 'diesel'"),
        ({"feul": "diesel"}, "Did you mean 'fuel'"),
        ({"power": "high"}, "a finite number"),
        ({"age": "old"}, "not a level of 'age'"),
        ({"value": None}, "not a level of 'value'"),
        ("diesel", "a dict such as"),
    ],
)
def test_bad_base(base, message):
    with pytest.raises(ValueError, match=message):
        fitted(lam=1)[0].rating_table(base)


def test_unfitted():
    with pytest.raises(NotFittedError):
        AdjNetCV().rating_table()


@pytest.mark.parametrize(
    ("family", "intercept"), [("gamma", True), ("tweedie", True), ("gaussian", False)]
)
def test_balance(family, intercept):
    model, X, y = fitted(family, 0.02, fit_intercept=intercept)
    plain, table = model.rating_table(), model.rating_table(balance=True)
    assert look_up(plain, X).sum() != pytest.approx(y.sum(), rel=1e-5)
    assert look_up(table, X).sum() == pytest.approx(y.sum(), rel=1e-10)
    assert table["coefficient"][1:].equals(plain["coefficient"][1:])
    np.testing.assert_allclose(
        table["fitted"], look_up(table, X) @ (design(table, X) != 0), atol=1e-8
    )


def test_weights_exposure_and_offset():
    X, eta = portfolio()
    rng, y = np.random.default_rng(0), target("poisson", eta)
    weight, years, offset = rng.uniform(0.5, 2, (3, len(X)))
    X = X[["fuel", "size", "power"]]
    model = AdjNet(0.005, family="tweedie").fit(X, y, weight, exposure=years, offset=offset)
    table, mean = model.rating_table(), model.predict(X, exposure=years, offset=offset)
    np.testing.assert_allclose(look_up(table, X) * years * np.exp(offset), mean, rtol=1e-10)
    totals = np.array([years, y, mean]) * weight @ design(table, X).astype(bool)
    np.testing.assert_allclose(table[["weight", "observed", "fitted"]].T, totals)


@pytest.mark.parametrize("form", [np.asarray, csr_array])
def test_arrays(form):
    X, eta = portfolio()
    X = X[["power", "density"]].set_axis(["x0", "x1"], axis=1)
    model = AdjNet(0.001, family="poisson").fit(form(X.to_numpy()), target("poisson", eta))
    np.testing.assert_allclose(look_up(model.rating_table({1: 2}), X), model.predict(X.to_numpy()))


def test_a_column_far_from_zero_is_measured_from_its_mean():
    X = pd.DataFrame({"month": np.tile(np.arange(202401, 202413), 50)})
    model = AdjNet(0, family="gamma").fit(X, np.exp(0.05 * (X["month"] - 202401)).to_numpy())
    table = model.rating_table()
    assert table["level"][1] == "(per unit from 202406)"
    assert_rates(table, model, X)


def test_awkward_labels():
    ranges = pd.Categorical(["0-5", "6-10", "11-20"] * 20, ["0-5", "6-10", "11-20"], ordered=True)
    X = pd.DataFrame({"years": ranges, "note": ["(missing)", None, "a", "a"] * 15})
    table = AdjNet(0.01).fit(X, 1.0 * (ranges == "11-20")).rating_table()
    assert table["level"][1:].tolist() == ["0-5 to 6-10", "11-20", "(missing)", "a", None]


@pytest.mark.parametrize("family", FAMILIES)
def test_credibility_is_finite_rises_with_volume_and_ignores_the_base(family):
    model = fitted(family, 0.004, l1_ratio=0.5)[0]
    table = model.rating_table()
    assert table["credibility"][1:].between(0, 1).all()
    assert table["credibility"].equals(model.rating_table(REBASED)["credibility"])
    fuel = rows(table, "fuel")["credibility"]
    assert min(fuel["diesel"], fuel["petrol"]) >= max(fuel["=1+1"], fuel["(missing)"])
    alone = rows(fitted(family, 0.002, interactions=None)[0].rating_table(), "fuel")
    assert alone["credibility"][["diesel", "petrol"]].min() > 0.8


def test_credibility_of_a_ridge_is_buhlmanns_blend():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"fleet": rng.choice(list("abcde"), 2000, p=[0.01, 0.04, 0.15, 0.3, 0.5])})
    y = rng.normal(X["fleet"].map(dict(zip("abcde", [2, -1, 1, 0, 0.5]))))
    model = AdjNet(0.05, l1_ratio=0, scaling="none", tol=1e-10).fit(X, y)
    fleets = rows(model.rating_table(), "fleet")
    z, own = fleets["credibility"], fleets["observed"] / fleets["weight"]
    blend = z * own + (1 - z) * np.average(own, weights=z)
    np.testing.assert_allclose(fleets["fitted"] / fleets["weight"], blend, rtol=1e-7)


def test_a_factor_that_the_lasso_drops_has_no_credibility():
    assert not fitted(lam=10)[0].rating_table()["credibility"][1:].any()


@pytest.mark.parametrize("extra", [[], ["size"]])
def test_credibility_of_a_slope(extra):
    X, eta = portfolio()
    X, y = X[["power", *extra]], target("gaussian", eta)
    model = AdjNet(0.05).fit(X, y)
    x = X["power"] - X["power"].mean()
    indicated = model.coef_[0] + x @ (y - model.predict(X)) / (x @ x)
    assert model.rating_table()["credibility"][1] == pytest.approx(model.coef_[0] / indicated)


def test_credibility_without_a_penalty_and_without_claims():
    X, eta = portfolio()
    X, y = X[["fuel", "size", "power"]], target("poisson", eta)
    shares = AdjNet(0, family="poisson", tol=1e-10).fit(X, y).rating_table()["credibility"]
    assert shares.isna().sum() == 1 and np.allclose(shares.dropna(), 1)
    table = (
        AdjNet(0.01, family="poisson").fit(X, y * (X["fuel"] != "=1+1").to_numpy()).rating_table()
    )
    assert 0.5 < rows(table, "fuel")["credibility"]["=1+1"] < 1


def test_current_plan_as_offset_shows_only_supported_changes():
    X, eta = portfolio(30_000)
    current = eta - 0.3 * (X["fuel"] == "diesel")
    model = AdjNetCV(family="poisson", select="1se", ordinal=["age"], cv=5)
    model.fit(X[["fuel", "age", "size", "garage"]], target("poisson", eta), offset=current)
    changes = model.rating_table()[1:].query("relativity != 1")
    assert changes["level"].tolist() == ["diesel"]
    assert 0.1 < changes["coefficient"].item() < 0.3 and 0.3 < changes["credibility"].item() < 1
