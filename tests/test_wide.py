"""Designs that outgrow a full Hessian: the dual, the short list of levels, and screening."""

import numpy as np
import pandas as pd
import pytest
from oracle import FAMILIES, Objective, draw_target, dummy_columns
from sklearn.linear_model import Ridge
from sklearn.model_selection import KFold, TimeSeriesSplit

from adjnet import AdjNet, AdjNetCV
from adjnet.diagnostics import bootstrap
from adjnet.solvers import active_set, dual, screening, strategy
from adjnet.tuning import curves
from adjnet.tuning.path import Descent

SETTINGS = "family", "l1_ratio", "scaling", "fit_intercept", "penalty_factor", "bounds"
every_family = pytest.mark.parametrize("family", FAMILIES)


@pytest.fixture
def calls(monkeypatch):
    "Counts the calls of a function, so that a test can show which strategy it has checked."

    def count(owner, name):
        made, function = [], getattr(owner, name)
        monkeypatch.setattr(owner, name, lambda *given: made.append(given) or function(*given))
        return made

    return count


def wide_frame(rows, columns, rng):
    numbers = rng.normal(size=(rows, columns)) + rng.normal(size=(rows, 1))
    frame = pd.DataFrame(numbers * rng.lognormal(0, 1, columns)).add_prefix("x")
    return frame.assign(colour=rng.permutation(np.resize(list("rgby"), rows)))


def objective_for(X, family, rng, ordered=(), **settings):
    weight, offset = rng.uniform(0.5, 2, len(X)), rng.normal(0, 0.2, len(X))
    intercept = settings.get("fit_intercept", True)
    columns = dummy_columns(X, weight, intercept=intercept, ordered=ordered)
    signal = (columns.iloc[:, :40] / columns.iloc[:, :40].std()) @ rng.normal(size=40)
    y = draw_target(family, 0.7 * signal.to_numpy() / signal.std() + offset, rng)
    return Objective(columns, y, weight, offset, family, **{"scaling": "standardize"} | settings)


def fitted(kind, objective, X, rows=slice(None), method="fit", given=(), **options):
    model = kind(**{name: getattr(objective, name) for name in SETTINGS} | options)
    data = X.iloc[rows], objective.y[rows], objective.weight[rows]
    return getattr(model, method)(*data, offset=objective.offset[rows], **dict(given))


def assert_optimal(objective, path):
    coefs = objective.aligned(path.coefs, path.coef_names)
    assert max(map(objective.kkt_violation, path.lams, path.intercepts, coefs)) < 1e-5


def assert_scores_are_those_of_single_fits(objective, X, lams, **options):
    folds = list(KFold(3, shuffle=True, random_state=0).split(X))
    model = fitted(AdjNetCV, objective, X, lams=lams, cv=folds, **options)
    coef = objective.aligned(model.coef_, model.coef_names_)
    assert objective.kkt_violation(model.lam_, model.intercept_, coef) < 1e-5
    options["unseen"] = "base"
    deviances, weights = [], []
    for train, test in folds:
        path = fitted(AdjNet, objective, X, train, "path", {"lams": lams}, **options)
        coefs = pd.DataFrame(path.coefs, columns=path.coef_names)
        coefs = coefs.reindex(columns=objective.columns.columns, fill_value=0).to_numpy()
        held = objective.on_rows(test)
        deviances.append([held.deviance(held.eta(*fit)) for fit in zip(path.intercepts, coefs)])
        weights.append(held.weight.sum())
    expected = np.average(deviances, 0, weights)
    np.testing.assert_allclose(model.cv_results_["deviance"], expected, rtol=1e-3)


@every_family
@pytest.mark.parametrize("l1_ratio", [0, 0.05])
@pytest.mark.parametrize(
    "settings",
    [
        {},
        {"fit_intercept": False},
        {"scaling": "none"},
        {"penalty_factor": {"x0": 0, "x1": 5}, "bounds": {"x0": (-0.01, 0.01), "x2": (0.01, 1)}},
    ],
)
def test_the_duals_path_is_optimal(family, l1_ratio, settings, calls):
    rng, runs = np.random.default_rng(0), calls(dual.DualFitter, "run")
    X = wide_frame(50, 700, rng)
    objective = objective_for(X, family, rng, l1_ratio=l1_ratio, **settings)
    assert_optimal(objective, fitted(AdjNet, objective, X, method="path", given={"lams": 25}))
    assert runs


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_the_dual_takes_steps(family):
    rng = np.random.default_rng(1)
    X = wide_frame(60, 600, rng).assign(age=rng.integers(20, 26, 60))
    objective = objective_for(X, family, rng, ["age"], l1_ratio=0.02, scaling="none")
    path = fitted(AdjNet, objective, X, method="path", given={"lams": 15}, ordinal=["age"])
    assert_optimal(objective, path)


@pytest.mark.parametrize("lam", [1e3, 1, 1e-5])
def test_wide_ridge_is_scikit_learns(lam):
    rng = np.random.default_rng(2)
    X = rng.normal(size=(40, 900)) + rng.normal(size=(40, 1))
    y = 1e6 + X[:, 0] + rng.normal(size=40)
    ours = AdjNet(lam, l1_ratio=0, scaling="none").fit(X, y)
    theirs = Ridge(40 * lam / y.std(), solver="svd").fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-6 * np.abs(theirs.coef_).max())


@pytest.mark.parametrize("family", ["gaussian", "binomial", "tweedie"])
@pytest.mark.parametrize("l1_ratio", [0, 0.1, 1])
def test_wide_cross_validation(family, l1_ratio):
    rng = np.random.default_rng(3)
    X = wide_frame(60, 2200, rng)
    objective = objective_for(X, family, rng, l1_ratio=l1_ratio)
    lams = objective.first_lam() * np.geomspace(1, 0.02, 15)
    assert_scores_are_those_of_single_fits(objective, X, lams)


def test_the_dual_is_the_same_on_any_number_of_threads_and_can_be_resampled():
    rng = np.random.default_rng(4)
    X = wide_frame(300, 600, rng)
    y = X["x0"].to_numpy() + rng.normal(size=300)
    one, two = (AdjNetCV(l1_ratio=0, lams=8, cv=3, n_jobs=n).fit(X, y) for n in (1, 2))
    pd.testing.assert_frame_equal(one.cv_results_, two.cv_results_, check_exact=True)
    assert one.coef_.tobytes() == two.coef_.tobytes()
    table = bootstrap(two, X, y, samples=20).set_index("factor")
    assert 0 < table.loc["x0", "lower"] < table.loc["x0", "upper"]


@pytest.mark.parametrize("family", ["gaussian", "poisson", "binomial"])
@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_levels_join_the_list_when_they_should(family, l1_ratio):
    rng = np.random.default_rng(5)
    towns = np.r_[np.arange(1500).repeat(2), rng.zipf(1.3, 3000) % 1500]
    X = pd.DataFrame({"make": rng.integers(60, size=6000).astype(str), "town": towns.astype(str)})
    objective = objective_for(X, family, rng, l1_ratio=l1_ratio)
    lams, options = objective.first_lam() * np.geomspace(1, 0.04, 20), {"categorical": list(X)}
    path = fitted(AdjNet, objective, X, method="path", given={"lams": lams}, **options)
    assert_optimal(objective, path)
    assert np.count_nonzero(path.coefs[2]) < 50 < np.count_nonzero(path.coefs[-1])
    assert_scores_are_those_of_single_fits(objective, X, lams, **options)


def test_screening_gives_way_to_all_columns_only_once(calls):
    rng, lists = np.random.default_rng(6), calls(screening, "narrowed")
    X = rng.normal(size=(1000, 2100)) + rng.normal(size=(1000, 1))
    AdjNet().path(X, X[:, 0] + 3 * rng.normal(size=1000), lams=120, lam_min_ratio=0.003)
    assert [len(slots) for _, slots in lists].count(2101) == 1


@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize(
    ("family", "shape", "l1_ratio"),
    [
        ("gaussian", (90, 2100), 1),
        ("poisson", (90, 2100), 1),
        ("gamma", (90, 2100), 0.5),
    ],
)
def test_folds_score_the_same_apart_as_together(family, shape, l1_ratio, relax, calls, monkeypatch):
    rng, parts = np.random.default_rng(7), calls(Descent, "apart")
    X = wide_frame(*shape, rng)
    objective = objective_for(X, family, rng, l1_ratio=l1_ratio)
    options = {"lams": objective.first_lam() * np.geomspace(1, 0.6, 15), "cv": 4}
    options |= {"relax": relax, "tol": 1e-10}
    one, two = (fitted(AdjNetCV, objective, X, n_jobs=n, **options) for n in (1, 2))
    pd.testing.assert_frame_equal(one.cv_results_, two.cv_results_, check_exact=True)
    monkeypatch.setattr(curves, "apart_at_once", lambda *_: 0)
    together = fitted(AdjNetCV, objective, X, **options)
    assert len(parts) == 10
    pd.testing.assert_frame_equal(one.cv_results_, together.cv_results_, rtol=1e-6)


def test_a_relaxed_wide_lasso_is_least_squares_on_its_columns():
    rng = np.random.default_rng(8)
    X = rng.normal(size=(100, 2500))
    y = X[:, :3] @ [3, -2, 2] + rng.normal(size=100)
    train, test, lams = np.arange(80), np.arange(80, 100), np.geomspace(2, 0.3, 30)
    settings = {"scaling": "none", "tol": 1e-9}
    model = AdjNetCV(lams=lams, cv=[(train, test)], relax=True, **settings).fit(X, y)
    expected = []
    for coef in AdjNet(**settings).path(X[train], y[train], lams=lams).coefs:
        chosen = np.column_stack([np.ones(100), X[:, coef != 0]])
        fit = chosen[test] @ np.linalg.lstsq(chosen[train], y[train], rcond=None)[0]
        expected.append(np.mean((y[test] - fit) ** 2))
    np.testing.assert_allclose(model.cv_results_.query("gamma == 0")["deviance"], expected)


def test_an_elastic_net_can_be_relaxed_after_it_outgrows_the_rows():
    rng = np.random.default_rng(9)
    X = rng.normal(size=(40, 700))
    y = 3 * X[:, 0] + rng.normal(size=40)
    plain, relaxed = (AdjNetCV(l1_ratio=0.05, lams=30, cv=3, relax=r) for r in (False, True))
    scores = relaxed.fit(X, y).cv_results_.query("gamma == 1")
    assert scores["nonzero"].max() > 80
    np.testing.assert_allclose(
        scores["deviance"][:30], plain.fit(X, y).cv_results_["deviance"][:30]
    )


def test_a_grid_grows_while_folds_are_apart():
    rng = np.random.default_rng(10)
    X = rng.normal(size=(80, 2100))
    y = X[:, :3] @ [3e3, -1, 1] + rng.normal(0, 0.1, 80)
    grown = AdjNetCV(lams=30, cv=4).fit(X, y)
    given = AdjNetCV(lams=grown.lams_, cv=4).fit(X, y)
    assert len(grown.lams_) > 30
    pd.testing.assert_frame_equal(grown.cv_results_, given.cv_results_, rtol=1e-6)


@pytest.mark.parametrize("relax", [False, True])
@pytest.mark.parametrize("cv", [4, TimeSeriesSplit(4)])
@pytest.mark.parametrize("wild", [0, 1e5])
def test_folds_with_gram_matrices_apart_score_as_they_would_together(
    wild, cv, relax, calls, monkeypatch
):
    rng = np.random.default_rng(9)
    X = rng.normal(size=(600, 60)) + rng.normal(size=(600, 1))
    y = rng.normal(X @ np.resize([0.1, -0.1], 60))
    X[17, 5] += wild
    options = {"lams": 30, "lam_min_ratio": 1e-3, "cv": cv, "relax": relax, "tol": 1e-10}
    together = AdjNetCV(**options).fit(X, y)
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 70**2)
    parts = calls(Descent, "apart")
    one, two = (AdjNetCV(n_jobs=n, **options).fit(X, y) for n in (1, 2))
    assert len(parts) == 10
    pd.testing.assert_frame_equal(one.cv_results_, two.cv_results_, check_exact=True)
    pd.testing.assert_frame_equal(one.cv_results_, together.cv_results_, rtol=1e-6)
    np.testing.assert_allclose(one.coef_, together.coef_, atol=1e-7)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize("l1_ratio", [0, 0.05])
def test_a_large_factor_that_outlives_its_ridge_penalty_gives_the_optimum(family, l1_ratio):
    rng = np.random.default_rng(10)
    X = wide_frame(900, 380, rng)
    objective = objective_for(X, family, rng, l1_ratio=l1_ratio)
    path = fitted(AdjNet, objective, X, method="path", given={"lams": np.geomspace(0.05, 2e-3, 40)})
    assert np.count_nonzero(path.coefs[-10]) > active_set.LARGE
    assert_optimal(objective, path)
