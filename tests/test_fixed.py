"""`fixed=` in the elastic net: the same fit as with the levels recoded by hand, and an offset."""

import dask.dataframe as dd
import numpy as np
import pytest
from plans import portfolio, target

from adjnet import AdjNet, AdjNetCV, diagnostics, load

X, ETA = portfolio(2000)
X, Y = X[["fuel", "age", "power"]], target("poisson", ETA)
SHARED = {"family": "poisson", "scaling": "none", "tol": 1e-10, "base": {"fuel": "petrol"}}


@pytest.mark.parametrize("lam", [0, 0.003])
@pytest.mark.parametrize("band", [(0, 22), (22, 26), (50, 99)])
def test_the_rest_is_fitted_around_the_pins(lam, band):
    edges, fixed = [22, 26, 30, 50], {"fuel": {"diesel": 1.1, None: 0.9}, "age": {band[0]: 1.7}}
    model = AdjNet(lam, ordinal={"age": edges}, fixed=fixed, **SHARED).fit(X, Y)

    inside, diesel = X["age"].between(*band, "left"), X["fuel"] == "diesel"
    offset = np.log(1.7) * inside + np.log(1.1) * diesel + np.log(0.9) * X["fuel"].isna()
    fuel = X["fuel"].mask(diesel).fillna("petrol")
    by_hand = X.assign(fuel=fuel, age=X["age"].mask(inside, 40))
    edges.remove(band[0] or 22)
    other = AdjNet(lam, ordinal={"age": edges}, **SHARED).fit(by_hand, Y, offset=offset)
    np.testing.assert_allclose(model.predict(X), other.predict(by_hand, offset=offset), rtol=1e-6)

    table = model.plan().table().set_index(["factor", "level"])
    assert table["relativity"]["fuel", "diesel"] == pytest.approx(1.1, rel=1e-13)
    assert table["weight"]["fuel", "diesel"] == diesel.sum()
    assert table["fitted"]["fuel", "diesel"] == pytest.approx(model.predict(X)[diesel].sum())
    assert np.abs(table["relativity"]["age"] - 1.7).min() < 1e-13


def test_pins_hold_along_the_path_in_a_file_and_in_the_bootstrap(tmp_path):
    model = AdjNetCV(cv=3, lams=8, fixed={"fuel": {"diesel": 1.1}}, **SHARED).fit(X, Y)
    model.save(tmp_path / "model.json")
    pair = X.head(2).assign(fuel=["diesel", "petrol"], age=30, power=5)
    for each in load(tmp_path / "model.json"), model.at(model.lams_[2]):
        assert np.divide(*each.predict(pair)) == pytest.approx(1.1, rel=1e-13)
    at = [*model.coef_names_].index("fuel[diesel]")
    np.testing.assert_allclose(model.path_.coefs[:, at], np.log(1.1))
    assert np.corrcoef(model.out_of_fold(X, Y), model.predict(X))[0, 1] > 0.95
    row = diagnostics.bootstrap(model, X, Y, samples=5).set_index("level").loc["diesel"]
    assert not abs(row["upper"] - row["lower"]) > 1e-12


def test_dask_gives_the_same_fit():
    rows = X.assign(y=Y, fuel=X["fuel"].fillna("none"))
    model = AdjNet(0.003, ordinal={"age": [26]}, fixed={"age": {20: 2}}, **SHARED)
    expected = model.fit(rows, "y").coef_
    np.testing.assert_allclose(model.fit(dd.from_pandas(rows, 3), "y").coef_, expected, atol=1e-7)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"fixed": {"fuel": {"diesl": 1.1}}}, "Did you mean 'diesel'"),
        ({"fixed": {"fuel": {"diesel": 0}}}, "above 0"),
        ({"fixed": {"power": {5: 1.1}}}, "categorical= or ordinal="),
        ({"fixed": {"fuel": {"diesel": 2}}, "interactions": [("fuel", "power")]}, "in both"),
        ({"fixed": {"fuel": {"diesel": 2}}, "bounds": {"fuel": (-1, 1)}}, "in both"),
    ],
)
def test_pins_that_cannot_hold_are_refused(options, message):
    with pytest.raises(ValueError, match=message):
        AdjNet(family="poisson", **options).fit(X, Y)
