"""Other values of λ, out-of-fold predictions, the classifier, and scikit-learn's searches."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pytest
import sklearn
from scipy.special import expit
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    KFold,
    RepeatedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import adjnet
from adjnet import AdjNet, AdjNetAuto, AdjNetClassifier, AdjNetCV, diagnostics, plots
from adjnet.datasets import motor_portfolio

TABLE = motor_portfolio(8000)[["body", "fuel", "driver_age", "bonus_malus", "exposure", "claims"]]
X, CLAIMS, YEARS = TABLE.iloc[:, :4], TABLE["claims"], TABLE["exposure"]
LABELS = np.where(CLAIMS, "yes", "no")
TERMS = {"ordinal": {"driver_age": 8}, "interactions": [("bonus_malus", "fuel")], "l1_ratio": 0.9}


@pytest.mark.parametrize("family", ["gaussian", "poisson", "negative_binomial"])
def test_at_is_a_direct_fit(family, tmp_path):
    AdjNetCV(family=family, **TERMS).fit(X, CLAIMS, exposure=YEARS).save(tmp_path / "cv.json")
    model = adjnet.load(tmp_path / "cv.json")
    between = model.lams_[30:32].mean()
    for lam, value in ("1se", model.lam_1se_), (model.lams_[-1],) * 2, (between, between):
        found = model.at(lam)
        direct = sklearn.clone(found).fit(X, CLAIMS, exposure=YEARS)
        assert (direct.lam, direct.family_, direct.l1_ratio) == (value, model.family_, 0.9)
        np.testing.assert_allclose(found.predict(X), direct.predict(X), rtol=2e-3)
        np.testing.assert_allclose(found.plan().predict(X), found.predict(X))
    np.testing.assert_array_equal(model.at("min").predict(X), model.predict(X))
    assert model.at("min").rating_table().equals(model.rating_table())


def test_a_model_from_the_path_claims_nothing_that_needs_the_rows(tmp_path):
    model = AdjNetCV(family="poisson", **TERMS).fit(X, CLAIMS, exposure=YEARS)
    found = model.at(model.lams_[20])
    table = found.rating_table()
    assert table[["fitted", "credibility"]].isna().all(axis=None)
    assert table["observed"][0] == CLAIMS.sum() and "nan" not in str(found).lower()
    found.save(tmp_path / "model.json")
    assert adjnet.load(tmp_path / "model.json").rating_table().equals(table)
    found.to_excel(tmp_path / "model.xlsx")
    assert plots.relativities(found, "driver_age") and len(found.importance())
    plan = found.plan().band({"driver_age": 2}).balance(X, CLAIMS, exposure=YEARS)
    assert plan.predict(X, exposure=YEARS).sum() == pytest.approx(CLAIMS.sum())
    with pytest.raises(ValueError, match="balance"):
        found.rating_table(balance=True)
    for lam in "best", 0, 1e9, np.nan, [0.1]:
        with pytest.raises(ValueError, match="on the path, from"):
            model.at(lam)


@pytest.mark.parametrize(
    "cv", [KFold(13), TimeSeriesSplit(3), RepeatedKFold(n_splits=2, n_repeats=2, random_state=0)]
)
@pytest.mark.parametrize("family", ["gaussian", "negative_binomial"])
def test_out_of_fold_is_a_loop_over_the_folds(family, cv):
    offset = np.linspace(0, 0.1, len(X))
    model = AdjNetCV(family=family, cv=cv, scaling="standardize", lams=20)
    model.fit(X, CLAIMS, exposure=YEARS, offset=offset)
    held = []
    for train, test in cv.split(X):
        one = model.at("min")
        one.fit(X.iloc[train], CLAIMS[train], exposure=YEARS[train], offset=offset[train])
        held.append(pd.Series(one.predict(X.iloc[test], offset=offset[test]), test))
    expected = pd.concat(held).groupby(level=0).mean().reindex(X.index)
    found = model.out_of_fold(X, CLAIMS, exposure=YEARS, offset=offset)
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-6)


@pytest.mark.parametrize("relax", [False, True])
def test_out_of_fold_gives_the_cross_validated_deviance(relax):
    table, given = TABLE.assign(id=np.arange(len(X)) // 3), {"exposure": "exposure", "groups": "id"}
    model = AdjNetCV(family="poisson", relax=relax, lams=20, **TERMS).fit(table, "claims", **given)
    found = model.out_of_fold(table, "claims", **given)
    deviance = diagnostics.deviance(found, X, CLAIMS, exposure=YEARS, family=model.family_)
    assert deviance == pytest.approx(model.cv_results_["deviance"].min(), rel=1e-5)
    on_dask = model.out_of_fold(dd.from_pandas(table, 3), "claims", **given)
    np.testing.assert_allclose(on_dask, found, rtol=1e-6)
    with pytest.raises(ValueError, match="fitted with"):
        model.out_of_fold(table[1:], "claims", **given)


@parametrize_with_checks([AdjNetClassifier(), AdjNetClassifier(AdjNet())])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("link", ["logit", "probit", "cloglog"])
def test_the_classifier_is_the_binomial_model(link, tmp_path):
    rng, inner = np.random.default_rng(0), AdjNet(link=link)
    y = np.where(rng.random(len(X)) < expit((X["driver_age"] - 45) / 9), "old", "young")
    AdjNetClassifier(inner).fit(X, y).save(tmp_path / "model.json")
    model = adjnet.load(tmp_path / "model.json")
    p = AdjNet(family="binomial", link=link).fit(X, y == "young").predict(X)
    assert inner.family == "gaussian" and model.classes_.tolist() == ["old", "young"]
    np.testing.assert_allclose(model.predict_proba(X), np.column_stack([1 - p, p]))
    np.testing.assert_array_equal(model.predict(X), np.where(p > 0.5, "young", "old"))
    np.testing.assert_array_equal(model.decision_function(X) > 0, p > 0.5)
    assert diagnostics.gini(model, X, y == "young") == diagnostics.gini(p, X, y == "young")


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, lambda t: dd.from_pandas(t, 3)])
def test_labels_in_a_column_of_any_table(form):
    expected, table = AdjNetClassifier(AdjNet()).fit(X, LABELS), form(X.assign(outcome=LABELS))
    model = AdjNetClassifier(AdjNet()).fit(table, "outcome")
    np.testing.assert_allclose(np.asarray(model.predict_proba(table)), expected.predict_proba(X))
    np.testing.assert_array_equal(np.asarray(model.predict(table)), expected.predict(X))
    assert model.score(table, "outcome") == expected.score(X, LABELS)


def test_the_area_under_the_curve():
    found = cross_val_score(AdjNetClassifier(), X, LABELS, scoring="roc_auc", cv=KFold(2))[0]
    model = AdjNetAuto(family="binomial").fit(X[4000:], CLAIMS[4000:] > 0)
    assert found == pytest.approx(roc_auc_score(CLAIMS[:4000] > 0, model.predict(X[:4000])))


@pytest.mark.parametrize(
    ("estimator", "y", "message"),
    [
        (AdjNet(family="poisson"), LABELS, "no other family"),
        (KFold(), LABELS, "AdjNetAuto, AdjNetCV or AdjNet"),
        (None, np.where(CLAIMS, "yes", None), "missing"),
        (None, np.array([1, "a"] * 4000, object), "mixes"),
        (None, CLAIMS.to_numpy(), "Only binary"),
    ],
)
def test_the_classifier_refuses(estimator, y, message):
    with pytest.raises(ValueError, match=message):
        AdjNetClassifier(estimator).fit(X, y)


def test_a_search_needs_no_set_up_for_an_exposure():
    model, table = AdjNet(family="poisson"), TABLE.drop(columns="claims")
    one = AdjNet(1e-3, family="poisson").fit(X[4000:], CLAIMS[4000:], exposure=YEARS[4000:])
    expected = one.score(X[:4000], CLAIMS[:4000], exposure=YEARS[:4000])
    search = GridSearchCV(model, {"lam": [1e-3]}, cv=KFold(2))
    piped = GridSearchCV(make_pipeline("passthrough", model), {"adjnet__lam": [1e-3]}, cv=KFold(2))
    scores = [search.fit(table, CLAIMS, exposure="exposure").cv_results_]
    scores += [piped.fit(table, CLAIMS, adjnet__exposure="exposure").cv_results_]
    with sklearn.config_context(enable_metadata_routing=True):
        scores += [each.fit(X, CLAIMS, exposure=YEARS).cv_results_ for each in (search, piped)]
    assert [found["split0_test_score"][0] for found in scores] == pytest.approx([expected] * 4)


@pytest.mark.parametrize("kind", [AdjNet, AdjNetCV, AdjNetAuto])
def test_a_search_that_would_score_without_the_exposure_fails_at_once(kind):
    with pytest.raises(ValueError, match="exposure='name'"):
        GridSearchCV(kind(family="poisson"), {}).fit(X, CLAIMS, exposure=YEARS)
    with pytest.raises(ValueError, match="offset='name'"):
        cross_val_score(kind(family="poisson"), X, CLAIMS, params={"offset": np.log(YEARS)})


def test_a_scorer_of_ones_own_is_left_alone():
    def scoring(model, X, y):
        return model.score(X, y, exposure=YEARS[X.index])

    given = {"scoring": scoring, "params": {"exposure": YEARS}}
    assert np.isfinite(cross_val_score(AdjNet(family="poisson"), X, CLAIMS, **given)).all()
