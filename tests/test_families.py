"""Other links and families, θ and the Tweedie power (see reference/families.R)."""

import dask.dataframe as dd
import duckdb
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from books import assert_same
from oracle import POLICIES, PREDICTORS, REFERENCE
from scipy import optimize, stats
from sklearn.model_selection import KFold

import adjnet
from adjnet import AdjNet, AdjNetAuto, AdjNetCV, RatingPlan, diagnostics, plots
from adjnet.glm.registry import get_family

pytestmark = pytest.mark.filterwarnings("ignore:The Identity link function")

X, WEIGHT, YEARS = PREDICTORS, POLICIES["weight"], np.exp(3 * POLICIES["offset"]).rename(None)
DUMMIES = sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))
Y = POLICIES.assign(count=POLICIES["poisson"] + 1, many=(POLICIES["tweedie"] / 100).round())
IN_R = pd.read_csv(REFERENCE / "parameters.csv", index_col="case")
F, L = sm.families, sm.families.links
CASES = [
    ({"family": "gaussian", "link": "log"}, "gaussian", F.Gaussian(L.Log())),
    ({"family": "binomial", "link": "probit"}, "binomial", F.Binomial(L.Probit())),
    ({"family": "binomial", "link": "cloglog"}, "binomial", F.Binomial(L.CLogLog())),
    ({"family": "poisson", "link": "identity"}, "count", F.Poisson(L.Identity())),
    ({"family": "gamma", "link": "identity"}, "gamma", F.Gamma(L.Identity())),
    ({"family": "inverse_gaussian"}, "gamma", F.InverseGaussian(L.Log())),
    ({"family": "negative_binomial", "theta": 2}, "many", F.NegativeBinomial(alpha=0.5)),
]
SETTINGS = [
    *(case[:2] for case in CASES[:-1]),
    ({"family": "negative_binomial"}, "many"),
    ({"family": "tweedie", "power": "auto"}, "tweedie"),
]


def named(value):
    return "-".join(map(str, value.values())) if isinstance(value, dict) else ""


@pytest.mark.parametrize(("settings", "y", "family"), CASES, ids=named)
@pytest.mark.parametrize("offset", [None, POLICIES["offset"] / 2], ids=["plain", "offset"])
def test_without_a_penalty_the_fit_is_statsmodels(settings, y, family, offset):
    theirs, null = (
        sm.GLM(Y[y], design, family, offset, var_weights=WEIGHT).fit(tol=1e-14, maxiter=999)
        for design in (DUMMIES, DUMMIES["const"])
    )
    model = AdjNet(0, **settings).fit(X, Y[y], WEIGHT, offset=offset)
    np.testing.assert_allclose(model.predict(X, offset=offset), theirs.mu, rtol=2e-5)
    explained = 1 - theirs.deviance / null.deviance
    assert model.score(X, Y[y], WEIGHT, offset=offset) == pytest.approx(explained)
    assert model.rating_table()["fitted"][0] == pytest.approx(WEIGHT @ theirs.mu, rel=1e-5)


@pytest.mark.parametrize(
    ("case", "fit"), [*pd.read_csv(REFERENCE / "links.csv").groupby(["family", "link", "y", "lam"])]
)
def test_the_lasso_is_glmnets(case, fit):
    family, link, y, lam = case
    model = AdjNet(lam, family=family, link=link, scaling="standardize").fit(X, Y[y], WEIGHT)
    assert 0 < np.count_nonzero(model.coef_) < len(model.coef_)
    np.testing.assert_allclose(model.predict(X[:20]), fit["mean"], rtol=1e-4)


@pytest.mark.parametrize(("settings", "y"), SETTINGS[:1] + SETTINGS[3:6] + SETTINGS[-1:], ids=named)
@pytest.mark.parametrize("unit", [1e-9, 1e9])
def test_the_targets_units_do_not_matter(settings, y, unit):
    def predicted(unit):
        shift = POLICIES["offset"] * (unit if settings.get("link") == "identity" else 1)
        model = AdjNetCV(**settings, l1_ratio=0.5, lams=20, cv=3)
        return model.fit(X, Y[y] * unit, offset=shift).predict(X, offset=shift) / unit

    np.testing.assert_allclose(predicted(unit), predicted(1), rtol=1e-4)


@pytest.mark.parametrize(("settings", "y"), SETTINGS, ids=named)
def test_files_tables_plots_and_dask(settings, y, tmp_path):
    years = np.ceil(YEARS)
    table = X.assign(y=Y[y] * years, years=years)
    model = AdjNetCV(**settings, lams=8, cv=3).fit(table, "y", exposure="years")
    parts = dd.from_pandas(table, 3)
    on_dask = AdjNetCV(**settings, lams=8, cv=3).fit(parts, "y", exposure="years")
    np.testing.assert_allclose(on_dask.predict(X), model.predict(X), rtol=1e-4)
    score = model.score(table, "y", exposure="years")
    assert model.score(parts, "y", exposure="years") == pytest.approx(score)
    assert score == pytest.approx(
        1 - model.fitted_.sums.deviance / model.fitted_.sums.null_deviance, abs=1e-4
    )

    model.save(tmp_path / "model.json")
    again = adjnet.load(tmp_path / "model.json")
    assert again.family_ == model.family_ and str(again) == str(model)
    np.testing.assert_array_equal(again.predict(X), model.predict(X))
    plan, far = again.plan(), pd.concat([X, X.assign(age=300)], ignore_index=True)
    plan.to_excel(tmp_path / "plan.xlsx")
    plan.save(tmp_path / "plan.json")
    for read in RatingPlan.read(tmp_path / "plan.xlsx"), adjnet.load(tmp_path / "plan.json"):
        np.testing.assert_allclose(read.predict(far), model.predict(far), rtol=1e-9)
        assert read.score(table, "y", exposure="years") == pytest.approx(score)
    if settings.get("link") != "probit":  # SQL has no normal distribution function
        rates = duckdb.sql(plan.to_sql("far")).df()["rate"]
        np.testing.assert_allclose(rates, model.predict(far), rtol=1e-6, atol=1e-12)
    assert plots.relativities(again, "region") is not None
    pair = diagnostics.suggest_interactions(
        again, table, "y", exposure="years", columns=["age", "fuel"]
    )
    assert 0 <= pair["gain"].item() < 0.1
    assert len(diagnostics.bootstrap(again, table, "y", exposure="years", samples=3))


@pytest.mark.parametrize(("settings", "_"), SETTINGS, ids=named)
def test_adjnet_auto_finds_a_curve(settings, _):
    rng, family = np.random.default_rng(0), settings["family"]
    x, years = rng.uniform(0, 6, size=(6000, 2)), rng.integers(1, 4, 6000)
    mu = 0.4 + 0.25 * np.sin(x[:, 0])
    y = {
        "gaussian": rng.normal(years * mu, 0.3 * years**0.5),
        "binomial": rng.binomial(years, mu),
        "poisson": rng.poisson(years * mu),
        "gamma": rng.gamma(2 * years, mu / 2),
        "inverse_gaussian": years * rng.wald(mu, years),
        "negative_binomial": rng.poisson(years * mu * rng.gamma(2, 1 / 2, 6000)),
        "tweedie": rng.gamma(1.5 * rng.poisson(years * mu**0.6 / 0.6), 0.4 * mu**0.4),
    }[family]
    model = AdjNetAuto(**settings).fit(x, y, exposure=years)
    assert np.std(model.predict(x) - mu) < np.std(mu) / 5
    assert getattr(model, "theta_", 2) == pytest.approx(2, abs=0.3)
    assert family != "tweedie" or model.power_ == pytest.approx(1.4, abs=0.015)
    if model.family_.dispersed:
        cents = AdjNetAuto(**settings).fit(x, y * 1e6, exposure=years)
        np.testing.assert_allclose(cents.predict(x) / 1e6, model.predict(x), rtol=1e-3)


def test_an_additive_tariff_on_the_edge_is_the_best_with_no_negative_rate():
    y, design = Y["poisson"].to_numpy(), (DUMMIES / DUMMIES.abs().max()).to_numpy()
    best = optimize.minimize(
        lambda b: (design @ b).sum() - y[y > 0] @ np.log(np.maximum(design @ b, 1e-9)[y > 0]),
        np.eye(design.shape[1])[0],
        constraints=optimize.LinearConstraint(design, 0),
        options={"ftol": 1e-13, "maxiter": 999},
    )
    model = AdjNet(0, family="poisson", link="identity").fit(X, y)
    assert (design @ best.x).min() < 1e-9
    np.testing.assert_allclose(model.predict(X), design @ best.x, atol=5e-4)
    assert model.predict(X.assign(age=1000)).tolist() == [0] * len(X)
    assert model.score(X.assign(age=1000), y) < -10


def test_an_additive_tariff_gives_a_level_with_no_claims_a_rate_of_0():
    y = Y["poisson"] * (X["region"] != "isles")
    model = AdjNet(0, family="poisson", link="identity").fit(X[["region"]], y)
    np.testing.assert_allclose(
        model.predict(X), y.groupby(X["region"]).transform("mean"), atol=1e-5
    )


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
@pytest.mark.parametrize("side", [0, 1, None])
def test_separation_is_named_under_every_link(link, side):
    x = X[["age"]].assign(flag=1.0 * (X["value"] > 20_000))
    y = X["age"].to_numpy() > 40 if side is None else Y["binomial"].where(x["flag"] == 0, side)
    with pytest.raises(ValueError, match="no finite estimate"):
        AdjNet(0, family="binomial", link=link).fit(x, y)


def test_the_log_link_takes_negative_targets_but_no_negative_mean():
    model, y = AdjNet(0, link="log"), Y["gaussian"] - 16
    assert y.min() < 0
    means = y.groupby(X["brand"]).transform("mean")
    np.testing.assert_allclose(model.fit(X[["brand"]], y).predict(X), means, rtol=1e-5)
    with pytest.raises(ValueError, match="averages -.* only positive means"):
        model.fit(X, -y)
    with pytest.raises(ValueError, match="isles.* no finite estimate.* averages -"):
        model.fit(X, y.where(X["region"] != "isles", -y.abs()))


@pytest.mark.parametrize("case", ["plain", "exposure", "weights", "both"])
def test_theta_is_glm_nbs(case):
    given = {"sample_weight": WEIGHT if case in ("weights", "both") else None}
    given["exposure"] = YEARS if case in ("exposure", "both") else None
    model = AdjNet(0, family="negative_binomial").fit(X, Y["many"], **given)
    assert model.theta_ == pytest.approx(IN_R["parameter"][case], rel=1e-4)
    assert dict(zip(model.coef_names_, model.coef_))["age"] == pytest.approx(
        IN_R["age"][case], 1e-5
    )


def test_a_negative_binomial_exposure_is_a_log_offset_in_every_fold():
    settings = {"family": "negative_binomial", "theta": 1.3, "scaling": "none", "cv": KFold(3)}
    settings |= {"lams": [0.01], "tol": 1e-9}
    years = YEARS * np.concatenate(
        [np.full(80, 80 / part.sum()) for part in np.split(YEARS.values, 3)]
    )
    exposed = AdjNetCV(**settings).fit(X, Y["many"], exposure=years)
    shifted = AdjNetCV(**settings).fit(X, Y["many"], offset=np.log(years))
    assert_same(exposed, shifted)
    score = shifted.score(X, Y["many"], offset=np.log(years))
    assert exposed.score(X, Y["many"], exposure=years) == pytest.approx(score)


def test_counts_that_are_not_overdispersed_get_the_poisson_fit():
    y = np.random.default_rng(0).binomial(4, np.exp(POLICIES["offset"]) / 5)
    model = AdjNet(0, family="negative_binomial").fit(X, y)
    assert model.theta_ == pytest.approx(1e6)
    np.testing.assert_allclose(model.coef_, AdjNet(0, family="poisson").fit(X, y).coef_, atol=1e-5)


def test_the_power_is_mgcvs():
    model = AdjNet(0, family="tweedie", power="auto").fit(X, Y["tweedie"])
    assert model.power_ == pytest.approx(IN_R["parameter"]["tweedie"], abs=1e-4)


@pytest.mark.parametrize("power", [1.1, 1.5, 1.9])
def test_cross_validation_recovers_a_known_power(power):
    rng = np.random.default_rng(0)
    x, years = rng.normal(size=(8000, 3)), rng.uniform(0.2, 2, 8000)
    mu = np.exp(x[:, 0] / 2)
    claims = rng.poisson(years * mu ** (2 - power) / (2 - power) / 4)
    y = rng.gamma(claims * (2 - power) / (power - 1), 4 * (power - 1) * mu ** (power - 1))
    settings = {"family": "tweedie", "lams": 10, "cv": 3}
    model = AdjNetCV(**settings, power="auto").fit(x, y, exposure=years)
    assert model.power_ == pytest.approx(power, abs=0.015)
    assert_same(model, AdjNetCV(**settings, power=model.power_).fit(x, y, exposure=years))


@pytest.mark.parametrize("power", [1.02, 1.5, 1.98])
@pytest.mark.parametrize("precision", [1e-3, 1, 30, 3000])
def test_the_tweedie_series(power, precision):
    j = np.arange(1, 400_000)
    terms = stats.poisson.pmf(j, precision / (2 - power))
    terms *= stats.gamma.pdf(1, j * (2 - power) / (power - 1), scale=(power - 1) / precision)
    ours = get_family("tweedie", power).peak_by_precision(np.array([precision]))
    assert ours == pytest.approx(np.log(terms.sum()), abs=1e-8)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"family": "gamma", "link": "probit"}, "link='probit' .* 'log' or 'identity'"),
        ({"link": ["log"]}, "not a link"),
        ({"family": "negative_binomial", "theta": 0}, "theta=0 .* positive"),
        ({"family": "negative_binomial", "theta": np.nan}, "theta=nan"),
        ({"family": "poisson", "theta": 2}, "family='negative_binomial'"),
        ({"family": "poisson", "power": "auto"}, "family='tweedie'"),
        ({"family": "tweedie", "power": "best"}, "or 'auto'"),
        ({"family": "inverse_gaussian"}, "above 0"),
    ],
)
def test_bad_settings_name_the_cure(settings, message):
    with pytest.raises(ValueError, match=message):
        AdjNet(**settings).fit(X, Y["poisson"])
