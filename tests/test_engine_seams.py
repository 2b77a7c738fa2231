"""A family, a link and a penalty that the package has never heard of."""

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
from oracle import FAMILIES, draw_target

import adjnet
from adjnet import AdjNet, AdjNetCV
from adjnet.glm import registry
from adjnet.glm.families import Family
from adjnet.glm.links import LOG, Link
from adjnet.glm.penalties import ElasticNet
from adjnet.glm.tweedie import Poisson
from adjnet.solvers import strategy
from adjnet.solvers.problem import from_matrix
from adjnet.tuning.path import trace


class Cubic(Family):
    name, default_link, lowest, reaches_ends = "cubic", LOG, 0.0, False

    @staticmethod
    def unit_loss(y, mu, parameter):
        return y / (2 * mu**2) - 1 / mu

    @staticmethod
    def unit_variance(mu, parameter):
        return mu**3


def squared(eta):
    return eta * eta, 2 * eta


class RootPoisson(Poisson):
    name = "root_poisson"

    @classmethod
    def make(cls, power):
        return cls(Link("sqrt", np.sqrt, np.square, squared), 1.0)


@pytest.mark.filterwarnings("ignore:The Sqrt link")
@pytest.mark.parametrize(
    ("kind", "theirs"),
    [
        (Cubic, sm.families.InverseGaussian(sm.families.links.Log())),
        (RootPoisson, sm.families.Poisson(sm.families.links.Sqrt())),
    ],
)
def test_a_new_family_or_link(kind, theirs, monkeypatch, tmp_path):
    monkeypatch.setitem(registry.FAMILIES, kind.name, kind)
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=600), "kind": rng.choice(list("abc"), 600)})
    y, offset = rng.wald(np.exp(1 + X["x"] / 4 + (X["kind"] == "a") / 2), 20), X["x"] ** 2 / 50
    dummies = sm.add_constant(pd.get_dummies(X, drop_first=True, dtype=float))
    expected = sm.GLM(y, dummies, theirs, offset=offset).fit(tol=1e-12)
    null = sm.GLM(y, dummies["const"], theirs, offset=offset).fit(tol=1e-12)

    model = AdjNet(0, family=kind.name).fit(X, y, offset=offset)
    assert np.allclose(model.predict(X, offset=offset), expected.mu, rtol=1e-5)
    assert np.isclose(model.score(X, y, offset=offset), 1 - expected.deviance / null.deviance)
    assert np.isclose(model.rating_table()["fitted"][0], expected.mu.sum())

    chosen = AdjNetCV(family=kind.name, lams=10, cv=3).fit(X, y, offset=offset)
    chosen.save(tmp_path / "model.json")
    again = adjnet.load(tmp_path / "model.json")
    assert np.allclose(again.predict(X, offset=offset), expected.mu, rtol=0.1)
    assert str(again) == str(chosen)


class Unknown(ElasticNet):
    elastic = False


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("levels", [8, 500])
def test_a_penalty_needs_only_its_proximal_operator(family, levels, monkeypatch):
    monkeypatch.setattr(strategy, "HESSIAN_BYTES", 8 * 40**2)
    rng = np.random.default_rng(1)
    x = rng.normal(size=(2000, 5)) + rng.normal(size=(2000, 1))
    level = rng.permutation(2000) % levels
    y = draw_target(family, (x[:, 0] - x[:, 1]) / 3 + (level < 3), rng)
    paths = []
    for penalty in ElasticNet(), Unknown():
        given = x, y, registry.get_family(family), (level,)
        problem = from_matrix(*given, penalty=penalty, tol=1e-8)
        paths.append(trace(problem, 8, 0.02, 0.7, problem.penalty_scale("standardize"))[1])
    assert np.allclose(*paths, atol=1e-4)
