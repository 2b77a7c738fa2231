"""Suggested interactions against planted ones, and against what refitting gains."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import mean_poisson_deviance

from adjnet import AdjNet, AdjNetCV
from adjnet.diagnostics import suggest_interactions


def table(count, seed):
    rng = np.random.default_rng(seed)
    columns = {name: rng.choice(list("abcdef"), count) for name in ("f", "g")}
    columns |= {name: rng.integers(40, size=count) for name in ("o", "p")}
    return pd.DataFrame(columns | {name: rng.normal(5, 1, count) for name in ("x", "z")})


def signals(X):
    "A standardized effect for each column."
    coded = {name: np.where(X[name] < "d", 1, -1) for name in "fg"}
    ordered = {name: np.where(X[name] < 20, 1, -1) for name in "op"}
    return coded | ordered | {name: X[name] - 5 for name in "xz"}


def target(X, family, pair, seed):
    rng, signal = np.random.default_rng(seed), signals(X)
    eta = 0.15 * sum(signal.values()) + (0.15 * signal[pair[0]] * signal[pair[1]] if pair else 0)
    if family == "gaussian":
        return 1000 * rng.normal(eta)
    if family == "binomial":
        return rng.binomial(1, 1 / (1 + np.exp(-2 * eta)))
    return rng.poisson(np.exp(eta)) if family == "poisson" else rng.gamma(1, 500 * np.exp(eta))


TRAIN, TEST = table(10_000, 0), table(50_000, 1)


@pytest.mark.parametrize(
    "family, pair",
    [("poisson", tuple(pair)) for pair in ("fg", "fo", "op", "fx", "ox", "xz")]
    + [(family, ("g", "p")) for family in ("gaussian", "gamma", "binomial")],
)
def test_a_planted_pair_comes_first_and_keeps_its_promise(family, pair):
    y, new = target(TRAIN, family, pair, 2), target(TEST, family, pair, 3)
    model = AdjNetCV(family=family, ordinal=["o", "p"], lams=20, cv=3).fit(TRAIN, y)
    found, before = suggest_interactions(model, TRAIN, y), model.score(TEST, new)
    assert len(found) == 15 and found["pair"][0] == pair and found["gain"][1] < found["gain"][0] / 5
    model.set_params(interactions=[pair]).fit(TRAIN, y)
    assert 0.6 < found["gain"][0] / (model.score(TEST, new) - before) < 1.5
    assert pair not in list(suggest_interactions(model, TRAIN, y)["pair"])


def test_shrunken_main_effects_promise_nothing():
    y = target(TRAIN, "poisson", None, 2)
    model = AdjNet(0.08, family="poisson", ordinal=["o", "p"]).fit(TRAIN, y)
    assert suggest_interactions(model, TRAIN, y, columns=list(TRAIN))["gain"].max() < 0.002


def test_one_huge_claim_promises_little_of_its_score_statistic():
    y = np.r_[2000, target(TRAIN, "poisson", None, 2)[1:]]
    model = AdjNet(0.001, family="poisson", ordinal=["o", "p"]).fit(TRAIN, y)
    cells = TRAIN.assign(y=y, mu=model.predict(TRAIN)).groupby(["f", "g"])[["y", "mu"]].sum()
    score = ((cells["y"] - cells["mu"]) ** 2 / cells["mu"]).sum()
    null = len(y) * mean_poisson_deviance(y, np.full(len(y), y.mean()))
    assert suggest_interactions(model, TRAIN, y)["gain"].max() < 0.1 * score / null


def test_only_pairs_that_the_model_uses_and_can_fit():
    y = target(TRAIN, "poisson", None, 2)
    model = AdjNet(family="poisson", ordinal=["o"], monotone={"o": -1}, penalty_factor={"g": 1e6})
    X = TRAIN[["f", "g", "o", "x"]]
    found = suggest_interactions(model.fit(X, y), X, y)
    assert set(found["pair"]) == {("f", "o"), ("f", "x")}
    assert suggest_interactions(model.set_params(lam=100).fit(X, y), X, y).empty
    with pytest.raises(ValueError, match="columns names 'p'"):
        suggest_interactions(model, TRAIN, y, columns=["f", "p"])


def test_a_wide_model_is_refused():
    X = np.random.default_rng(0).normal(size=(300, 101))
    model = AdjNet(l1_ratio=0).fit(X, X[:, 0] * X[:, 1])
    with pytest.raises(ValueError, match="limit is 100"):
        suggest_interactions(model, X, X[:, 0] * X[:, 1])
    found = suggest_interactions(model, X, X[:, 0] * X[:, 1], columns=range(5))
    assert found["pair"][0] == ("x0", "x1")
