"""The batch of bootstrap fits against single fits and textbook standard errors."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm

from adjnet import AdjNet, AdjNetCV, compare_bases, load
from adjnet.datasets import motor_portfolio
from adjnet.diagnostics import bootstrap, resampling

POLICIES = motor_portfolio(3000)
X = POLICIES[["driver_age", "bonus_malus", "body", "fuel"]]
CLAIMS, YEARS = POLICIES["claims"], POLICIES["exposure"]


@pytest.mark.parametrize("family", ["gaussian", "poisson", "tweedie", "binomial"])
@pytest.mark.parametrize("pairs", [None, [("driver_age", "region"), ("bonus_malus", "fuel")]])
def test_samples_are_fits_to_reweighted_rows(monkeypatch, family, pairs):
    counts = np.random.default_rng(0).multinomial(50, np.full(50, 0.02), 3) + 0.5
    group = POLICIES.index.to_numpy() % 50
    monkeypatch.setattr(resampling, "draw", lambda *_: counts)
    monkeypatch.setattr(resampling, "make_folds", lambda *_: (group, None))
    table = X.assign(region=POLICIES["region"], bonus_malus=X["bonus_malus"] / 100)
    settings = {"ordinal": {"driver_age": list(range(20, 80, 10))}, "monotone": {"driver_age": -1}}
    if pairs:  # a slope for each level is measured from the mean, which a sample would move
        settings["ordinal"]["bonus_malus"] = [0.7, 0.9]
    model = AdjNet(5e-4, family=family, scaling="none", interactions=pairs, **settings)
    model.set_params(l1_ratio=1.0 if family == "gaussian" else 0.8)
    y = CLAIMS.clip(upper=1)
    model.fit(table, y)
    found = resampling.Rated.of([model], resampling.Data(table, y))
    samples = resampling._samples(model.fitted_, found, group, 3, 0, False)
    for sample, times in zip(samples, counts):
        single = AdjNet(**model.get_params()).fit(table, y, times[group])
        assert np.allclose(sample[1:], single.fitted_.coef[1:], atol=2e-3)
        assert np.isclose(model.terms_.as_shown(sample)[0], single.intercept_, atol=2e-3)


def test_unpenalized_intervals_are_the_sandwich_ones():
    policies = motor_portfolio(20_000)
    table, claims = policies[["bonus_malus", "vehicle_age"]], policies["claims"]
    model = AdjNet(0, family="poisson").fit(table, claims)
    found = bootstrap(model, table, claims, samples=1000, coverage=0.9, progress=False)
    theirs = sm.GLM(claims, sm.add_constant(table), sm.families.Poisson()).fit(cov_type="HC0")
    assert np.allclose(found["coefficient"], theirs.params, rtol=1e-4)
    assert np.allclose(found["upper"] - found["lower"], 2 * 1.645 * theirs.bse, rtol=0.1)


def test_groups_are_drawn_whole():
    rng = np.random.default_rng(0)
    once = pd.DataFrame({"x": rng.normal(size=300), "y": rng.normal(size=300), "id": range(300)})
    rows = pd.concat([once] * 9, ignore_index=True)
    model = AdjNet(0).fit(rows[["x"]], rows["y"])
    apart, whole = (bootstrap(model, rows, "y", groups=g, samples=1000) for g in (None, "id"))
    assert np.allclose(
        (whole["upper"] - whole["lower"]) / (apart["upper"] - apart["lower"]), 3, 0.15
    )


@pytest.mark.parametrize("relax", [False, True])
def test_the_table_matches_the_rating_table(relax):
    model = AdjNetCV(family="poisson", ordinal=["driver_age"], relax=relax, lams=20, cv=3)
    model.set_params(interactions=[("fuel", "body")]).fit(X, CLAIMS, exposure=YEARS)
    found = bootstrap(model, POLICIES, "claims", exposure="exposure", samples=30)
    both = model.rating_table().merge(found, on=["factor", "level"])
    assert set(both["factor"]) >= {"(base)", "bonus_malus", "body", "fuel", "fuel:body"}
    assert np.allclose(both["relativity_x"], both["relativity_y"])
    assert found["selected"].dropna().between(0, 1).all() and found["selected"].nunique() > 3
    assert found.equals(bootstrap(model, X, CLAIMS, exposure=YEARS, samples=30))


def test_other_rows_are_refused():
    model = AdjNet(1e-3, family="poisson").fit(X, CLAIMS)
    with pytest.raises(ValueError, match="added up to 3,000 there, and adds up to 100 here"):
        bootstrap(model, X[:100], CLAIMS[:100])
    with pytest.raises(ValueError, match="fitted total"):
        bootstrap(model, X, CLAIMS, offset=1.0)


def test_a_sample_with_no_finite_estimate_names_the_level():
    table = pd.DataFrame({"area": ["town"] * 90 + ["isle"] * 10})
    claims = np.r_[np.arange(90) % 2, 1, np.zeros(9)]
    model = AdjNet(0, family="poisson").fit(table, claims)
    with pytest.raises(ValueError, match=r"area\[isle\].*in a bootstrap sample. Penalize it"):
        bootstrap(model, table, claims)


def test_rows_are_the_rating_tables():
    gaps = X.assign(bonus_malus=X["bonus_malus"].where(np.arange(len(X)) % 7 > 0))
    pairs = [("driver_age", "fuel"), ("bonus_malus", "fuel")]
    model = AdjNet(5e-4, family="poisson", ordinal=["driver_age"], interactions=pairs)
    table = model.fit(gaps, CLAIMS, exposure=YEARS).rating_table()
    found = bootstrap(model, gaps, CLAIMS, exposure=YEARS, samples=20)
    shared = ["factor", "level", "weight", "coefficient", "relativity"]
    pd.testing.assert_frame_equal(found[shared], table[shared])
    ages = found[found["factor"] == "driver_age"]
    assert 1 < len(ages) < 40 and (ages["upper"] == ages["lower"]).sum() == 1


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_a_thin_level_has_a_wide_interval_or_none(l1_ratio):
    shops = X[["fuel"]].assign(shop=np.array([*"aaabbbxx", *"xxyz" * 748]))
    claims = np.random.default_rng(0).poisson(shops["shop"].map({"y": 0.1, "z": 0.6}).fillna(0.3))
    model = AdjNet(0.005, family="poisson", l1_ratio=l1_ratio).fit(shops, claims)
    found = bootstrap(model, shops, claims, samples=50).set_index("level")
    width = (found["upper"] - found["lower"])[["a", "b"]]
    assert width.isna().all() if l1_ratio else (width > 1).all()
    assert found.loc["x", "lower"] == found.loc["x", "upper"] == 0
    assert found.loc["y", "lower"] < found.loc["y", "coefficient"] < found.loc["y", "upper"]


def test_later_parameters_do_not_reach_a_refit(tmp_path):
    factors = {"body": 0.5}
    model = AdjNet(1e-4, family="poisson", penalty_factor=factors).fit(X, CLAIMS)
    before = bootstrap(model, X, CLAIMS, samples=5), compare_bases(model, X, CLAIMS, "body").scores
    factors["body"] = 50
    model.set_params(lam=1.0, l1_ratio=0, ordinal=["driver_age"]).save(tmp_path / "model.json")
    for later in model, load(tmp_path / "model.json"):
        assert later.lam == 1 and bootstrap(later, X, CLAIMS, samples=5).equals(before[0])
        assert compare_bases(later, X, CLAIMS, "body").scores.equals(before[1])
