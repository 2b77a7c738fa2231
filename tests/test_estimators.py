"""The scikit-learn contracts, scores, help and the demo."""

import pickle
import pydoc
import runpy
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import sklearn
from oracle import FAMILIES, PREDICTORS, policy_objective
from sklearn.compose import make_column_transformer
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from adjnet import AdjNet, AdjNetCV
from adjnet.datasets import motor_portfolio

POLICIES = motor_portfolio(5000)
X, CLAIMS, YEARS = POLICIES.iloc[:, :7], POLICIES["claims"], POLICIES["exposure"]


@parametrize_with_checks([AdjNet(), AdjNetCV()])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("family", FAMILIES)
def test_score_is_deviance_explained(family):
    objective = policy_objective(family)
    data = PREDICTORS, objective.y, objective.weight
    model = AdjNet(family=family).fit(*data, offset=objective.offset)
    eta = objective.eta(model.intercept_, objective.aligned(model.coef_, model.coef_names_))
    expected = 1 - objective.deviance(eta) / objective.deviance(objective.null_eta)
    assert model.score(*data, offset=objective.offset) == pytest.approx(expected)


def test_exposure_is_routed_through_a_pipeline_and_a_search():
    columns, lams = ["body", "driver_age"], [1e-4, 1e-3]
    with sklearn.config_context(enable_metadata_routing=True):
        model = AdjNet(family="poisson").set_fit_request(exposure=True)
        model.set_score_request(exposure=True).set_predict_request(exposure=True)
        keep = make_column_transformer(("passthrough", columns)).set_output(transform="pandas")
        search = GridSearchCV(make_pipeline(keep, model), {"adjnet__lam": lams}, cv=KFold(2))
        best = search.fit(X, CLAIMS, exposure=YEARS).best_estimator_
        assert best.predict(X, exposure=YEARS).sum() == pytest.approx(CLAIMS.sum(), rel=1e-4)
    for lam, score in zip(lams, search.cv_results_["split0_test_score"]):
        model = AdjNet(lam, family="poisson")
        model.fit(X[columns][2500:], CLAIMS[2500:], exposure=YEARS[2500:])
        assert score == pytest.approx(model.score(X[:2500], CLAIMS[:2500], exposure=YEARS[:2500]))


def test_a_pickle_holds_no_rows_and_predicts_the_same():
    model = AdjNetCV(family="poisson", lams=5, ordinal={"driver_age": 9}, cv=3)
    many = motor_portfolio(100_000)
    model.set_params(interactions=[("driver_age", "fuel")]).fit(many[X.columns], many["claims"])
    expected, saved = model.predict(X), pickle.dumps(model)
    assert len(saved) < 40_000
    np.testing.assert_array_equal(pickle.loads(saved).predict(X), expected)


def test_fits_in_several_threads_at_once():
    def coef(seed):
        return AdjNetCV(family="poisson", lams=10, random_state=seed).fit(X, CLAIMS).coef_

    with ThreadPoolExecutor(4) as pool:
        np.testing.assert_array_equal([*pool.map(coef, range(4))], [*map(coef, range(4))])


@pytest.mark.parametrize(
    "model",
    [
        AdjNet(lam=-1),
        AdjNet(lam=np.nan),
        AdjNet(l1_ratio=[0.5, 1]),
        AdjNet(scaling="standardise"),
        AdjNet(family="Poisson"),
        AdjNet(fit_intercept="no"),
        AdjNet(tol=0),
        AdjNet(n_jobs=0),
        AdjNetCV(lams=0),
        AdjNetCV(lams=0.1),
        AdjNetCV(lams=[1, -1]),
        AdjNetCV(lam_min_ratio=2),
        AdjNetCV(l1_ratio=[]),
        AdjNetCV(scaling=[]),
        AdjNetCV(select="best"),
        AdjNetCV(random_state=-1),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_named(model):
    name = repr(model).split("(")[1].split("=")[0]
    with pytest.raises(ValueError, match=f"{name}=.* Use "):
        model.fit(X, CLAIMS)


@pytest.mark.parametrize("estimator", [AdjNet, AdjNetCV])
def test_help_explains_every_parameter(estimator):
    text = pydoc.render_doc(estimator)
    assert [name for name in estimator().get_params() if f"- `{name}`: " not in text] == []


def test_importing_loads_no_optional_library():
    code = "import sys; from adjnet import AdjNetCV; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"statsmodels", "seaborn", "matplotlib", "dask", "polars"} & set(loaded)


def test_the_demo(capsys, monkeypatch):
    monkeypatch.setattr(sys, "argv", ["adjnet"])
    runpy.run_module("adjnet", run_name="__main__")
    lines = capsys.readouterr().out.splitlines()
    assert any(line.split()[:2] == ["health", "poor"] for line in lines)
    ours, *rivals = (
        line.replace("plain GLM", "GLM").replace("%", "").split() for line in lines[-3:]
    )
    for _, explained, lead, _, _ in rivals:
        assert 3 < float(explained) < 20
        assert float(lead) == pytest.approx(float(ours[1]) - float(explained), abs=0.016)
