"""The group lasso against its KKT conditions, in plain NumPy."""

import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from oracle import FAMILIES, draw_target

import adjnet
from adjnet import AdjNet, AdjNetCV, compare_bases, diagnostics
from adjnet.glm.registry import get_family

ROWS = 1500
rng = np.random.default_rng(0)
X = pd.DataFrame({"body": rng.choice(list("abcde"), ROWS, p=[0.5, 0.3, 0.1, 0.07, 0.03])})
X = X.assign(colour=rng.choice(list("rgb"), ROWS), x=rng.normal(size=ROWS))
X["town"] = "t" + pd.Series(rng.integers(30, size=ROWS)).astype(str)
WEIGHT = rng.uniform(0.5, 2, ROWS)
ETA = (0.5 * X["body"].isin(["b", "c"]) + 0.3 * X["x"] * (X["colour"] == "r")).to_numpy()
PAIRS = [("body", "colour"), ("colour", "x")]


def target(family):
    return draw_target(family, ETA, np.random.default_rng(1))


def column(name):
    values = np.ones(ROWS)
    for side in name.split(":"):
        label, _, level = side.partition("[")
        centre = np.average(X["x"], weights=WEIGHT) * (":" in name)
        values = values * (X[label] == level[:-1] if level else X["x"] - centre)
    return values.to_numpy(float)


def terms(names):
    return pd.Series(names).str.replace(r"\[.*?\]", "", regex=True).to_numpy()


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("l1_ratio", [1, 0.4])
@pytest.mark.parametrize("base", ["auto", "first"])
def test_a_path_meets_the_kkt_conditions(family, l1_ratio, base):
    y, options = target(family), {"family": family, "l1_ratio": l1_ratio, "base": base}
    model = AdjNet(penalty="group", scaling="standardize", interactions=PAIRS, **options)
    path = model.path(X, y, WEIGHT, lams=12)
    columns, share = np.array([*map(column, path.coef_names)]), WEIGHT / WEIGHT.sum()
    v = np.sqrt(columns**2 @ share - (columns @ share) ** 2)
    c = np.sqrt(share @ (y - share @ y) ** 2) if family == "gaussian" else 1
    owner, power = terms(path.coef_names), {"gamma": 1, "tweedie": 0.5}.get(family, 0)
    for lam, intercept, coef in zip(path.lams, path.intercepts, path.coefs):
        mu = get_family(family).mean(intercept + coef @ columns)
        slope = share * (mu - y) / mu**power
        gradient = columns @ slope / v + lam * (1 - l1_ratio) * v * coef / c
        assert abs(slope.sum()) < 1e-5
        for group in owner == np.unique(owner)[:, None]:
            limit, scaled = lam * l1_ratio * np.sqrt(group.sum()), (v * coef)[group]
            if scaled.any():
                direction = scaled / np.linalg.norm(scaled)
                assert scaled.all() and np.allclose(gradient[group], -limit * direction, atol=2e-5)
            else:
                assert np.linalg.norm(gradient[group]) < limit + 2e-5
    assert not path.coefs[0].any() and path.coefs[1].any()


def test_numeric_columns_get_the_lasso_and_no_penalty_gives_the_glm():
    numbers, y = rng.normal(size=(ROWS, 6)) + ETA[:, None], target("poisson")
    for table, lam in (numbers, 0.01), (X, 0):
        plain, group = (
            AdjNet(lam, family="poisson", penalty=penalty).fit(table, y).coef_
            for penalty in ("elastic_net", "group")
        )
        assert np.allclose(plain, group, atol=1e-5) and np.array_equal(plain == 0, group == 0)


def test_monotone_steps_and_bounds_hold():
    table = X.assign(age=(3 * X["x"]).round().clip(-6, 6))[["age", "body"]]
    limits = {"monotone": {"age": 1}, "bounds": {"body": (None, 0.2)}, "ordinal": ["age"]}
    model = AdjNet(2e-3, penalty="group", scaling="none", **limits).fit(
        table, y := target("gaussian")
    )
    coef, residual = pd.Series(model.coef_, model.coef_names_), y - model.predict(table)
    steps = coef.filter(like="age")
    assert steps.min() == 0 < steps.max() and np.isclose(coef.filter(like="body").max(), 0.2)
    descent = np.array([np.mean(residual * (table["age"] >= edge)) for edge in range(-5, 7)])
    expected = 2e-3 * np.sqrt(12) * steps / np.linalg.norm(steps)
    assert np.allclose(descent.clip(0), expected, atol=1e-6)


@pytest.mark.parametrize("family", ["gaussian", "poisson"])
def test_all_that_reads_a_model_works_with_it(family, tmp_path):
    y = target(family)
    model = AdjNetCV(family=family, penalty="group", lams=25, cv=4, select="1se").fit(X, y)
    used = pd.Series(model.coef_ != 0).groupby(terms(model.coef_names_)).mean()
    assert used["body"] == 1 and used["town"] == 0 and "group lasso" in str(model)

    model.save(tmp_path / "model.json")
    assert str(adjnet.load(tmp_path / "model.json")) == str(model)
    on_dask = AdjNetCV(**model.get_params()).fit(dd.from_pandas(X.assign(y=y), 3), "y")
    assert np.allclose(on_dask.coef_, model.coef_, atol=1e-5)
    spread = diagnostics.bootstrap(model, X, y, samples=11, progress=False)
    assert spread.query("factor == 'body'")["selected"].nunique() == 1
    assert len(compare_bases(model, X, y, "body").scores) == 6
    assert model.set_params(relax=True).fit(X, y).cv_results_["deviance"].notna().all()


def test_an_unknown_penalty_is_refused():
    with pytest.raises(ValueError, match="penalty='l1'.*'elastic_net' or 'group'"):
        AdjNet(penalty="l1").fit(X, ETA)
