"""Cross-validation against a loop over folds, relaxed fits against NumPy, and threads."""

import numpy as np
import pandas as pd
import pytest
from oracle import FAMILIES, PREDICTORS, SCALINGS, draw_target, mean, policy_objective
from sklearn.model_selection import GroupKFold, KFold, TimeSeriesSplit

from adjnet import AdjNet, AdjNetCV, load

GAMMAS = [0, 0.25, 0.5, 0.75, 1]
FOLDS = list(KFold(4, shuffle=True, random_state=0).split(PREDICTORS))
every_family = pytest.mark.parametrize("family", FAMILIES)


def fitted(estimator, objective, groups=None, **more):
    names = ("family", "l1_ratio", "scaling")
    model = estimator(**{name: getattr(objective, name) for name in names} | more)
    X = PREDICTORS.loc[objective.columns.index]
    extra = {} if groups is None else {"groups": groups}
    return model.fit(X, objective.y, objective.weight, offset=objective.offset, **extra)


def solution(objective, lam, gamma=1):
    "The intercept and coefficients of one tight fit, blended with the GLM on its active columns."
    model = fitted(AdjNet, objective, lam=lam, tol=1e-9)
    penalized = model.intercept_, objective.aligned(model.coef_, model.coef_names_)
    assert objective.kkt_violation(lam, *penalized) < 1e-6
    refit = penalized if gamma == 1 else objective.unpenalized(penalized[1] != 0)
    return [gamma * ours + (1 - gamma) * free for ours, free in zip(penalized, refit)]


def held_out(objective, folds, lam, gamma=1):
    "The weighted mean of the folds' deviances, and its standard error as glmnet computes it."
    deviances, weights = [], []
    for train, test in folds:
        train, test = objective.on_rows(train), objective.on_rows(test)
        ratio = 1
        if objective.scaling == "adjusted":  # mean(se) comes from all rows; exact for the lasso
            ratio = train.standard_errors.mean() / objective.standard_errors.mean()
        deviances.append(test.deviance(test.eta(*solution(train, lam * ratio, gamma))))
        weights.append(test.weight.sum())
    deviance = np.average(deviances, weights=weights)
    spread = np.average((np.array(deviances) - deviance) ** 2, weights=weights)
    return deviance, np.sqrt(spread / (len(folds) - 1))


def some_lams(objective, shares=(0.8, 0.3, 0.1, 0.02)):
    return objective.first_lam() * max(objective.l1_ratio, 1e-3) * np.array(shares)


def assert_scores_match_the_loop(model, objective, folds):
    for row in model.cv_results_.itertuples():
        deviance, se = held_out(objective, folds, row.lam, getattr(row, "gamma", 1))
        assert row.deviance == pytest.approx(deviance, rel=1e-4)
        assert row.se == pytest.approx(se, rel=1e-3)


def assert_predicts(model, objective, intercept, coef):
    expected = mean(objective.family, objective.eta(intercept, coef))
    predicted = model.predict(PREDICTORS, offset=objective.offset)
    np.testing.assert_allclose(predicted, expected, rtol=1e-4)


@every_family
@pytest.mark.parametrize(
    ("scaling", "l1_ratio"), [("adjusted", 1), ("standardize", 0), ("standardize", 0.5)]
)
def test_scores_and_final_fit(family, scaling, l1_ratio):
    objective = policy_objective(family, scaling=scaling, l1_ratio=l1_ratio)
    lams = some_lams(objective)
    model = fitted(AdjNetCV, objective, lams=lams, cv=FOLDS)
    np.testing.assert_allclose(model.cv_results_["lam"], lams)
    assert_scores_match_the_loop(model, objective, FOLDS)
    assert model.lam_ == model.cv_results_.set_index("lam")["deviance"].idxmin()
    assert_predicts(model, objective, *solution(objective, model.lam_))


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
@pytest.mark.parametrize(
    ("splitter", "groups"),
    [
        (TimeSeriesSplit(3, test_size=40), None),
        (GroupKFold(3), np.arange(len(PREDICTORS)) // 7),
        (KFold(20, shuffle=True, random_state=1), None),
    ],
    ids=["time", "groups", "twenty"],
)
def test_splitters(family, splitter, groups):
    objective = policy_objective(family)
    model = fitted(AdjNetCV, objective, groups, lams=some_lams(objective, [0.5, 0.1]), cv=splitter)
    assert_scores_match_the_loop(model, objective, list(splitter.split(PREDICTORS, groups=groups)))


@every_family
def test_one_standard_error_rule(family):
    objective = policy_objective(family)
    model = fitted(AdjNetCV, objective, cv=FOLDS, select="1se")
    results = model.cv_results_
    best = results.loc[results["deviance"].idxmin()]
    within = results[results["deviance"] <= best["deviance"] + best["se"]]
    assert model.lam_ == within["lam"].max() > best["lam"]
    assert_predicts(model, objective, *solution(objective, model.lam_))


@pytest.mark.parametrize("family", ["gaussian", "tweedie"])
def test_lists_choose_the_best_of_the_single_searches(family):
    objective, l1_ratios = policy_objective(family), [0.2, 1]
    singles = [
        fitted(AdjNetCV, objective, lams=20, cv=FOLDS, l1_ratio=l1_ratio, scaling=scaling)
        for l1_ratio in l1_ratios
        for scaling in SCALINGS
    ]
    best = min(singles, key=lambda single: single.cv_results_["deviance"].min())
    model = fitted(AdjNetCV, objective, lams=20, cv=FOLDS, l1_ratio=l1_ratios, scaling=SCALINGS)
    assert (model.l1_ratio_, model.scaling_) == (best.l1_ratio, best.scaling)
    assert model.lam_ == pytest.approx(best.lam_)
    assert_predicts(
        model, objective, best.intercept_, objective.aligned(best.coef_, best.coef_names_)
    )


@every_family
def test_relaxed_scores_and_final_fit(family):
    objective = policy_objective(family, scaling="standardize")
    lams = some_lams(objective, [0.6, 0.35, 0.2])
    folds = FOLDS[:3] if family == "binomial" else FOLDS  # the next test has the fourth
    model = fitted(AdjNetCV, objective, lams=lams, cv=folds, relax=True)
    results = model.cv_results_
    assert sorted(results["gamma"]) == sorted(GAMMAS * len(lams))
    assert_scores_match_the_loop(model, objective, folds)
    best = results.loc[results["deviance"].idxmin()]
    assert (model.lam_, model.gamma_) == (best["lam"], best["gamma"])
    assert_predicts(model, objective, *solution(objective, model.lam_, model.gamma_))


def test_a_relaxed_fit_that_is_infinite_in_a_fold_is_passed_over():
    objective = policy_objective("binomial", scaling="standardize")
    lams, train = some_lams(objective, [0.6, 0.35]), objective.on_rows(FOLDS[3][0])
    assert np.abs(solution(train, lams[0], gamma=0)[1]).max() > 30  # a level with one outcome
    model = fitted(AdjNetCV, objective, lams=lams, cv=FOLDS, relax=True)
    results = model.cv_results_
    assert np.array_equal(results["deviance"].isna(), results["gamma"] < 1)
    assert model.gamma_ == 1


@pytest.mark.parametrize("family", ["gaussian", "poisson", "binomial"])
def test_any_number_of_threads_gives_the_same_bits(family):
    rng, rows = np.random.default_rng(4), 150_000
    X = PREDICTORS.apply(lambda column: column.sample(rows, replace=True, random_state=rng).array)
    y = draw_target(family, 0.3 * X["region"].eq("city") - 0.01 * X["age"], rng)
    first, *others = (AdjNetCV(family=family, lams=15, n_jobs=n).fit(X, y) for n in (1, 2, 5))
    for other in others:
        assert other.intercept_ == first.intercept_
        np.testing.assert_array_equal(other.coef_, first.coef_)
        pd.testing.assert_frame_equal(other.cv_results_, first.cv_results_, check_exact=True)


def test_the_default_grid_crosses_a_plateau():
    "One strong column enters decades before 300 thin levels, whose effects are real."
    rng = np.random.default_rng(3)
    level, x = rng.integers(300, size=6000), rng.normal(size=6000)
    y = rng.poisson(np.exp(3 + x + 0.2 * rng.normal(size=300)[level]))
    X = pd.DataFrame({"x": x, "level": pd.Categorical(level)})
    assert AdjNetCV(family="poisson").fit(X, y).cv_results_["deviance"].min() < 1.2


def test_no_penalty_is_passed_over_if_it_is_infinite_in_a_fold(tmp_path):
    X = pd.DataFrame({"zone": np.tile(["a", "b", "c"], 20)})
    y = np.where(X["zone"] == "c", 0, 1)
    y[2] = 1  # the only claim of zone c
    model = AdjNetCV(family="poisson", lams=[0.1, 0], cv=3).fit(X, y)
    assert model.lam_ == 0.1
    assert model.cv_results_["deviance"].isna().tolist() == [False, True]
    model.save(tmp_path / "model.json")
    pd.testing.assert_frame_equal(load(tmp_path / "model.json").cv_results_, model.cv_results_)
    with pytest.raises(ValueError, match=r"zone\[c\] has no finite estimate"):
        AdjNetCV(family="poisson", lams=[0], cv=3).fit(X, y)


@pytest.mark.parametrize("seed", range(20))
def test_heavy_tailed_gamma_fits_recover_from_wild_steps(seed):
    rng = np.random.default_rng(seed)
    X = pd.DataFrame({"size": rng.lognormal(0, 2, 200), "zone": rng.choice(list("abcdefgh"), 200)})
    y = rng.lognormal(0, 3, 200)
    model = AdjNetCV(family="gamma", lams=5, cv=3).fit(X, y)  # a warning would fail the test
    assert np.isfinite(model.cv_results_["deviance"]).all()
    assert np.mean(y / model.predict(X)) == pytest.approx(1, rel=1e-5)  # the intercept's condition


@pytest.mark.parametrize("family", ["gaussian", "poisson", "binomial"])
@pytest.mark.parametrize("relax", [False, True])
def test_the_default_grid_stops_after_the_best_lam_and_chooses_the_same(family, relax):
    lengths = []
    for rng in map(np.random.default_rng, range(3)):
        X = pd.DataFrame(rng.integers(12, size=(2000, 15))).add_prefix("f").astype("category")
        y = draw_target(family, rng.normal(0, 0.5, 12)[X["f0"]], rng)
        stopped, whole = (
            AdjNetCV(family=family, lams=60, lam_min_ratio=end, cv=5, relax=relax).fit(X, y)
            for end in (None, 1e-3)
        )
        assert np.allclose([stopped.lam_, stopped.lam_1se_], [whole.lam_, whole.lam_1se_])
        assert np.allclose(stopped.coef_, whole.coef_, atol=1e-5) and len(whole.lams_) == 60
        lengths.append(len(stopped.lams_))
    assert np.median(lengths) < 50
