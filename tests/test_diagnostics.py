"""Scores and tables against scikit-learn, pandas and their definitions."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.exceptions import NotFittedError
from sklearn.metrics import d2_tweedie_score, log_loss, mean_tweedie_deviance

from adjnet import AdjNet
from adjnet import diagnostics as dg
from adjnet.datasets import motor_portfolio

POLICIES = motor_portfolio(4000)
X = POLICIES[["driver_age", "bonus_malus", "body", "fuel"]]
CLAIMS, YEARS = POLICIES["claims"], POLICIES["exposure"]
ROWS = {"X": POLICIES, "y": "claims", "exposure": "exposure"}


@pytest.fixture(scope="module")
def model():
    return AdjNet(1e-3, family="poisson", ordinal=["driver_age"]).fit(X, CLAIMS, exposure=YEARS)


@pytest.mark.parametrize(
    "family, power", [("gaussian", 0), ("poisson", 1), ("tweedie", 1.5), ("gamma", 2)]
)
def test_deviance_is_scikit_learns(family, power):
    y, weight = CLAIMS + (family == "gamma"), np.arange(len(X)) % 3
    model = AdjNet(1e-3, family=family).fit(X, y, weight, exposure=YEARS)
    theirs = {"y_true": y / YEARS, "y_pred": model.predict(X), "sample_weight": weight * YEARS}
    for rated, options in (model, {}), (model.predict(X), {"family": family}):
        ours = {"X": X, "y": y, "sample_weight": weight, "exposure": YEARS, **options}
        assert np.isclose(dg.deviance(rated, **ours), mean_tweedie_deviance(**theirs, power=power))
        explained = d2_tweedie_score(**theirs, power=power)
        assert np.isclose(dg.deviance_explained(rated, **ours), explained)


def test_binomial_deviance_is_twice_the_log_loss():
    model = AdjNet(1e-3, family="binomial").fit(X, CLAIMS > 0)
    assert np.isclose(dg.deviance(model, X, CLAIMS > 0), 2 * log_loss(CLAIMS > 0, model.predict(X)))


def test_gini_is_its_sum_over_pairs():
    rng = np.random.default_rng(0)
    rate, years, claims = rng.integers(5, size=200), rng.uniform(size=200), rng.poisson(1, 200)
    expected = claims @ np.sign(rate[:, None] - rate) @ years / claims.sum() / years.sum()
    for order in np.arange(200), np.argsort(claims):
        found = dg.gini(rate[order], np.zeros((200, 1)), claims[order], exposure=years[order])
        assert np.isclose(found, expected, atol=1e-14)


def test_a_weight_is_a_repeated_row(model):
    times = np.arange(len(X)) % 3
    repeated = ROWS | {"X": POLICIES.loc[POLICIES.index.repeat(times)]}

    def means(*given, **named):  # to an error band, a weight is a precision
        return dg.lift(*given, **named).drop(columns=["lower", "upper"])

    for function in dg.deviance, dg.gini, dg.lorenz, means:
        assert np.allclose(
            function(model, sample_weight=times, **ROWS), function(model, **repeated)
        )


def test_actual_vs_expected_is_a_group_by(model):
    totals = POLICIES.assign(fitted=model.predict(X, exposure=YEARS))
    totals = totals.groupby("region", observed=True)[["exposure", "claims", "fitted"]].sum()
    for table in POLICIES, pl.from_pandas(POLICIES):
        found = dg.actual_vs_expected(model, table, "claims", by="region", exposure="exposure")
        assert list(found.index) == list(totals.index) and found.index.name == "region"
        assert np.allclose(found["weight"], totals["exposure"])
        assert np.allclose(found["ratio"], totals["claims"] / totals["fitted"])


def test_numbers_are_cut_at_edges_and_keep_their_gaps(model):
    age = POLICIES["driver_age"].where(POLICIES.index >= 100)
    found = dg.actual_vs_expected(model, by=age, bins=[25, 60], **ROWS)
    assert list(found.index) == ["≤24", "25–59", "≥60", "(missing)"]
    assert np.allclose(
        found["weight"].iloc[[1, 3]], [YEARS[age.between(25, 59)].sum(), YEARS[:100].sum()]
    )
    assert len(dg.actual_vs_expected(model, by=YEARS + age, **ROWS)) == 21


def test_dates_are_cut_in_order(model):
    days = pd.Series(pd.Timestamp("2020-12-31") - pd.to_timedelta(POLICIES.index % 366, "D"))
    found = dg.actual_vs_expected(model, by=days, bins=4, **ROWS)
    assert len(found) == 4 and found.index[0].startswith("2020-01-01 to")
    assert np.isclose(found["weight"].iloc[0], YEARS[days <= found.index[0][-10:]].sum())


def test_levels_follow_the_model():
    size = np.array(["small", "medium", "large"])[POLICIES.index % 3]
    table = pd.DataFrame({"size": size, "code": POLICIES.index % 30})
    order = ["medium", "small", "large"]
    model = AdjNet(ordinal={"size": order}, categorical=["code"]).fit(table, CLAIMS)
    assert list(dg.actual_vs_expected(model, table, CLAIMS, by="size").index) == order
    assert len(dg.actual_vs_expected(model, table, CLAIMS, by="code")) == 30


def test_lift_has_equal_bins_and_never_splits_a_tie(model):
    found = dg.lift(np.arange(100.0), np.zeros((100, 1)), np.arange(100.0) ** 2, bins=4)
    assert found["weight"].tolist() == [25] * 4
    assert np.allclose(found["actual"], (np.arange(100) ** 2).reshape(4, 25).mean(1))
    assert len(dg.lift(0.1, **ROWS)) == 1
    assert len(dg.double_lift(model, 1.1 * model.predict(X), **ROWS)) == 1


def test_double_lift_gives_the_offset_to_the_model_that_has_one(model):
    offset = np.log(model.predict(X))
    update = AdjNet(1e-4, family="poisson").fit(
        POLICIES[["region"]], CLAIMS, exposure=YEARS, offset=offset
    )
    found = dg.double_lift(update, model, offset=offset, **ROWS)
    same = dg.double_lift(update.predict(POLICIES, offset=offset), model.predict(X), **ROWS)
    means = ["weight", "actual", "model", "other"]
    assert np.allclose(found[means], same[means])
    assert (found["model"] / found["other"]).is_monotonic_increasing


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m: dg.gini(m, X, CLAIMS), "fitted with an exposure"),
        (lambda m: dg.gini(m, X, 0 * CLAIMS, exposure=YEARS), "must be above 0"),
        (lambda m: dg.gini(DummyRegressor(), X, CLAIMS), "Pass its predictions"),
        (lambda m: dg.gini(np.ones(5), X, CLAIMS), "the prediction has 5"),
        (lambda m: dg.lift(m, bins=0, **ROWS), "bins=0"),
        (lambda m: dg.lift(m, sample_weight=0, **ROWS), "no row to review"),
        (lambda m: dg.deviance(0.1, **ROWS), "family='poisson'"),
        (lambda m: dg.deviance(-0.1, family="poisson", **ROWS), "not a poisson mean"),
        (lambda m: dg.actual_vs_expected(m, by="regoin", **ROWS), "Did you mean 'region'"),
        (lambda m: dg.actual_vs_expected(m, by="driver_age", bins=[9, 1], **ROWS), "^bins="),
        (lambda m: dg.actual_vs_expected(m, by="body", bins=[1, 9], **ROWS), "^bins="),
        (lambda m: dg.lift(AdjNet(), **ROWS), "not fitted"),
    ],
)
def test_bad_input_is_named(model, call, message):
    with pytest.raises((ValueError, TypeError, NotFittedError), match=message):
        call(model)
