"""Standard errors and likelihoods, against statsmodels and R."""

import pickle

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from scipy import optimize, sparse, stats
from test_families import CASES, DUMMIES, IN_R, WEIGHT, YEARS, F, L, X, Y, named

import adjnet
from adjnet import AdjNet, AdjNetAuto, AdjNetCV
from adjnet.solvers import information

pytestmark = [
    pytest.mark.filterwarnings("ignore:The Identity link function"),
    pytest.mark.filterwarnings("ignore:cov_type not fully supported"),
]

EVERY = [
    ({"family": "gaussian"}, "gaussian", F.Gaussian()),
    ({"family": "poisson"}, "poisson", F.Poisson()),
    ({"family": "binomial"}, "binomial", F.Binomial()),
    ({"family": "gamma"}, "gamma", F.Gamma(L.Log())),
    ({"family": "tweedie"}, "tweedie", F.Tweedie(var_power=1.5)),
    *CASES,
]
GROUPS = np.arange(len(X)) % 37


def assert_agrees(ours, theirs):
    names = [name.replace("[", "_").removesuffix("]") for name in ours.index[1:]]
    expected = np.column_stack([theirs.params, theirs.bse, theirs.pvalues, theirs.conf_int()])
    expected = pd.DataFrame(expected, theirs.params.index).loc[["const", *names]].to_numpy()
    se = expected[:, 1]
    np.testing.assert_allclose(ours["se"], se, rtol=1e-5)
    np.testing.assert_allclose(ours["p"], expected[:, 2], atol=1e-5)
    np.testing.assert_allclose(
        (ours.iloc[:, [0, 3, 4]] - expected[:, [0, 3, 4]]).T / se, 0, atol=1e-4
    )


@pytest.mark.parametrize(("settings", "y", "family"), EVERY, ids=named)
def test_against_statsmodels(settings, y, family):
    data, offset = (X, Y[y], WEIGHT), Y["offset"] / 2
    model = AdjNet(0, base="first", tol=1e-9, **settings).fit(*data, offset=offset)
    glm, t = sm.GLM(Y[y], DUMMIES, family, offset, var_weights=WEIGHT), model.family_.dispersed
    plain, closely = glm.fit(tol=1e-14, maxiter=999, use_t=t), {"tol": 1e-14, "maxiter": 999}
    assert list(model.inference().index) == list(model.coef_names_)
    assert_agrees(model.inference(intercept=True), plain)
    assert model.dispersion_ == pytest.approx(plain.scale, rel=1e-6)
    given = {"offset": offset, "intercept": True}
    assert_agrees(model.inference(*data, **given), plain)
    robust = glm.fit(cov_type="HC0", use_t=t, **closely)
    assert_agrees(model.inference(*data, robust=True, **given), robust)
    clustered = glm.fit(cov_type="cluster", cov_kwds={"groups": GROUPS}, use_t=True, **closely)
    assert_agrees(model.inference(*data, groups=GROUPS, **given), clustered)

    def cost(log_scale):
        return -family.loglike(Y[y], plain.mu, WEIGHT, scale=np.exp(log_scale))

    near = np.log(plain.scale) + np.array([-1, 1])
    best = -optimize.minimize_scalar(cost, bounds=near).fun if t else plain.llf
    assert model.log_likelihood_ == pytest.approx(best, abs=1e-4)
    assert model.aic_ == pytest.approx(plain.aic + 2 * (plain.llf - best), abs=1e-3)
    assert model.bic_ == pytest.approx(plain.bic_llf + 2 * (plain.llf - best), abs=1e-3)


def test_least_squares_has_the_aic_of_statsmodels():
    model, theirs = AdjNet(0).fit(X, Y["gaussian"]), sm.OLS(Y["gaussian"], DUMMIES).fit()
    assert (model.aic_, model.bic_) == pytest.approx((theirs.aic, theirs.bic))


@pytest.mark.parametrize("weight", [None, WEIGHT], ids=["plain", "weights"])
def test_counts_with_an_exposure(weight):
    times, trials = 1 if weight is None else weight, Y["poisson"].to_numpy() + 2
    model = AdjNet(0, family="poisson").fit(X, Y["poisson"], weight, exposure=YEARS)
    expected = times * stats.poisson.logpmf(Y["poisson"], model.predict(X, exposure=YEARS))
    assert model.log_likelihood_ == pytest.approx(expected.sum())
    model = AdjNet(0, family="binomial").fit(X, Y["binomial"], weight, exposure=trials)
    expected = times * stats.binom.logpmf(Y["binomial"], trials, model.predict(X))
    assert model.log_likelihood_ == pytest.approx(expected.sum())


@pytest.mark.parametrize("case", ["plain", "exposure", "weights", "both"])
def test_against_glm_nb(case):
    given = {"sample_weight": WEIGHT if case in ("weights", "both") else None}
    given["exposure"] = YEARS if case in ("exposure", "both") else None
    model = AdjNet(0, family="negative_binomial").fit(X, Y["many"], **given)
    assert model.aic_ == pytest.approx(IN_R["aic"][case], abs=1e-5)
    for frame in model.inference(), model.inference(X, Y["many"], **given):
        assert frame["se"]["age"] == pytest.approx(IN_R["se"][case], rel=1e-4)


def test_steps_interactions_and_no_intercept():
    y, band = Y["gaussian"], pd.cut(X["age"], [0, 30, 50, 99], right=False)
    terms = {"ordinal": {"age": [30, 50]}, "interactions": [("value", "fuel")]}
    table = X[["age", "value", "fuel"]]
    design = sm.add_constant(
        pd.get_dummies(band, drop_first=True, dtype=float).iloc[:, ::-1].cumsum(axis=1)
    )
    diesel = 1.0 * (X["fuel"] == "diesel")
    design = np.column_stack([design, X["value"], diesel, diesel * X["value"]])
    model, theirs = AdjNet(0, **terms).fit(table, y), sm.OLS(y.to_numpy(), design)
    for given, options in ({}, {}), ({"robust": True}, {"cov_type": "HC0"}), (
        {"groups": GROUPS}, {"cov_type": "cluster", "cov_kwds": {"groups": GROUPS}},
    ):  # fmt: skip
        found = model.inference(table, y, **given)["se"]
        np.testing.assert_allclose(found.iloc[[1, 0, -1]], theirs.fit(**options).bse[[1, 2, 5]])
    numbers = X[["age", "value"]].to_numpy(float)
    for form in np.asarray, sparse.csr_array:
        model = AdjNet(0, family="poisson", fit_intercept=False).fit(form(numbers), Y["poisson"])
        glm = sm.GLM(Y["poisson"], numbers, F.Poisson())
        np.testing.assert_allclose(model.inference()["se"], glm.fit().bse, rtol=1e-4)
        found = model.inference(form(numbers), Y["poisson"], groups=GROUPS)["se"]
        expected = glm.fit(cov_type="cluster", cov_kwds={"groups": GROUPS}).bse
        np.testing.assert_allclose(found, expected, rtol=1e-4)


def test_aliased_and_constant_columns_have_no_error_and_cost_no_aic():
    more = X.assign(months=12 * X["age"], one=1.0, coastal=X["region"].isin(["coast", "isles"]))
    plain, model = (AdjNet(0, family="poisson").fit(table, Y["poisson"]) for table in (X, more))
    assert model.aic_ == pytest.approx(plain.aic_)
    errors = model.inference()["se"]
    assert errors[["age", "months", "one", "region[city]"]].isna().all()
    kept = ["value", "doors", "region[isles]"]
    np.testing.assert_allclose(errors[kept], plain.inference()["se"][kept], rtol=1e-5)


def test_rows_of_no_weight_are_not_counted():
    used = np.arange(len(X)) % 3 > 0
    whole = AdjNet(0, family="gamma").fit(X, Y["gamma"], 1.0 * used)
    part = AdjNet(0, family="gamma").fit(X[used], Y["gamma"][used])
    assert whole.bic_ == pytest.approx(part.bic_)
    pd.testing.assert_frame_equal(whole.inference(), part.inference(), rtol=1e-4)
    groups = np.where(used, GROUPS, -1)
    found = whole.inference(X, Y["gamma"], 1.0 * used, groups=groups)
    expected = part.inference(X[used], Y["gamma"][used], groups=groups[used])
    pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


def test_files_pickles_and_dask(tmp_path):
    table, given = X.assign(y=Y["many"], years=YEARS, id=GROUPS.astype(str)), {"exposure": "years"}
    settings = {"family": "negative_binomial", "penalty_factor": {"id": np.inf}}
    model, parts = AdjNet(0, **settings).fit(table, "y", **given), dd.from_pandas(table, 11)
    model.save(tmp_path / "model.json")
    on_dask = AdjNet(0, **settings).fit(parts, "y", **given)
    for other in adjnet.load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model)), on_dask:
        assert other.aic_ == pytest.approx(model.aic_)
        pd.testing.assert_frame_equal(other.inference(), model.inference(), rtol=1e-4)
        for kind in {"robust": True}, {"groups": "id"}:
            expected = model.inference(table, "y", **given, **kind)
            found = other.inference(parts, "y", **given, **kind)
            pd.testing.assert_frame_equal(found, expected, rtol=1e-4)


def test_a_model_keeps_no_rows():
    rng = np.random.default_rng(0)
    x, y, weight = rng.normal(size=(200_000, 2)), rng.gamma(2, size=200_000), rng.random(200_000)
    assert len(pickle.dumps(AdjNet(0, family="gamma").fit(x, y, weight))) < 30_000


def test_a_large_design_asks_for_the_rows(monkeypatch):
    expected = AdjNet(0).fit(X, Y["gaussian"]).inference()
    monkeypatch.setattr(information, "MOST_KEPT", 5)
    model = AdjNet(0).fit(X, Y["gaussian"])
    with pytest.raises(ValueError, match="needs the training rows"):
        model.inference()
    pd.testing.assert_frame_equal(model.inference(X, Y["gaussian"]), expected)


@pytest.mark.parametrize(
    ("model", "cure"),
    [
        (AdjNet(0.01), "bootstrap"),
        (AdjNet(0.01, l1_ratio=0), "bootstrap"),
        (AdjNetCV(lams=5, relax=True), "bootstrap"),
        (AdjNetCV(lams=[0.0]), r"AdjNet\(lam=0\)"),
        (AdjNetAuto(interactions=None), "predict_interval"),
    ],
    ids=repr,
)
def test_a_penalized_fit_is_refused(model, cure):
    with pytest.raises(ValueError, match=cure):
        model.fit(X, Y["gaussian"]).inference()
    assert not hasattr(model, "aic_")


def test_other_refusals():
    y, model = Y["gaussian"], AdjNet(0).fit(X, Y["gaussian"])
    with pytest.raises(ValueError, match="holds 'age'"):
        AdjNet(0, monotone={"age": 1}).fit(X, y).inference()
    assert AdjNet(0, monotone={"age": -1}).fit(X, y).aic_ == pytest.approx(model.aic_)
    assert AdjNet(1, penalty_factor=dict.fromkeys(X, 0)).fit(X, y).aic_ == pytest.approx(model.aic_)
    for arguments, options, message in [
        ((), {"robust": True}, "need the training rows"),
        ((), {"groups": GROUPS}, "need the training rows"),
        ((X[1:], y[1:]), {}, "fitted with"),
        ((X, y), {"groups": 0 * GROUPS}, "one label"),
        ((), {"coverage": 95}, "coverage=95"),
    ]:
        with pytest.raises(ValueError, match=message):
            model.inference(*arguments, **options)
