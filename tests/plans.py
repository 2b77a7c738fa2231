"""A table with every kind of column, models of it, and a look-up that reads only a rating table."""

import re

import numpy as np
import pandas as pd

from adjnet import AdjNet

SIZES = ["tiny", "small", "mid", "large", "huge"]
FAMILIES = ["gaussian", "poisson", "gamma", "tweedie", "binomial"]
TERMS = {"categorical": ["code", "day"], "ordinal": ["age", "value"]}
PAIRS = [
    ("fuel", "code"),
    ("age", "fuel"),
    ("garage", "size"),
    ("age", "value"),
    ("power", "fuel"),
    ("size", "power"),
    ("power", "density"),
]


def portfolio(n=3000, seed=0):
    "Policies, and the linear predictor of each."
    rng = np.random.default_rng(seed)
    X = pd.DataFrame(
        {
            "fuel": rng.choice(
                np.array(["diesel", "petrol", "=1+1", None]), n, p=[0.3, 0.5, 0.1, 0.1]
            ),
            "age": np.where(rng.random(n) < 0.05, np.nan, rng.integers(18, 60, n)),
            "power": rng.normal(5, 1, n),
            "code": rng.choice(np.array([1, "A", 2.5], object), n),
            "garage": rng.random(n) < 0.3,
            "day": rng.choice(pd.to_datetime(["2020-01-01 00:00", "2021-06-30 12:30"]), n),
            "size": pd.Categorical(rng.choice(SIZES, n), SIZES, ordered=True),
            "value": rng.normal(0, 2, n),
            "density": rng.uniform(0, 3, n),
        }
    )
    young, diesel, big = X["age"] < 26, X["fuel"] == "diesel", X["size"] > "mid"
    eta = 0.5 * young + 0.3 * diesel + 0.5 * young * diesel + 0.3 * big + 0.4 * big * X["garage"]
    eta += (X["power"] - 5) * (0.1 + 0.3 * diesel - 0.2 * big + 0.1 * X["density"])
    eta += (X["value"] > 1) * (0.3 - 0.7 * young) + 0.5 * diesel * (X["code"] == 1)
    return X, eta.to_numpy(float) - 0.5


def target(family, eta, seed=1):
    rng, mean = np.random.default_rng(seed), np.exp(eta)
    return {
        "gaussian": eta + rng.normal(size=len(eta)),
        "poisson": rng.poisson(mean),
        "gamma": rng.gamma(2, mean / 2),
        "tweedie": rng.gamma(rng.poisson(mean), 1.0),
        "binomial": 1.0 * (rng.random(len(eta)) < mean / (1 + mean)),
    }[family]


def fitted(family="poisson", lam=0.004, **options):
    X, eta = portfolio()
    y = target(family, eta)
    return AdjNet(lam, family=family, **TERMS | {"interactions": PAIRS} | options).fit(X, y), X, y


def multiplier(label, column, as_text=False):
    "How often a row of the table applies to each policy, read from its label as a person would."
    if label == "(missing)":
        return column.isna().to_numpy(float)
    if match := re.fullmatch(r"\(per unit(?: from (.+))?\)", str(label)):
        return np.nan_to_num(column.to_numpy(float) - float(match[1] or 0))
    if getattr(column.dtype, "ordered", False):
        ends = label.split("–")
        return ((column >= ends[0]) & (column <= ends[-1])).to_numpy(float)
    if column.dtype.kind not in "if":
        values = column.astype(object)
        return (values.map(str) == label if as_text else values == label).to_numpy(float)
    for pattern, holds in {
        "all": lambda x: x.notna(),
        "≤(.+)": lambda x, high: x <= high,
        "<(.+)": lambda x, high: x < high,
        "≥(.+)": lambda x, low: x >= low,
        r"\[(.+), (.+)\)": lambda x, low, high: (low <= x) & (x < high),
        "(.+)–(.+)": lambda x, low, high: (low <= x) & (x <= high),
        "(.+)": lambda x, value: x == value,
    }.items():
        if match := re.fullmatch(pattern, str(label)):
            return holds(column, *map(float, match.groups())).to_numpy(float)


def design(table, X):
    "A policy × row matrix of those multipliers."
    columns = [np.ones(len(X))]
    for factor, level in zip(table["factor"][1:], table["level"][1:]):
        if factor in X:
            columns.append(multiplier(level, X[factor]))
        else:
            sides = zip(level.split(" × "), factor.split(":"))
            columns.append(np.prod([multiplier(label, X[name], True) for label, name in sides], 0))
    return np.array(columns).T


def look_up(table, X):
    "Each policy's rate, from the table alone."
    applies = design(table, X)
    if "relativity" in table:
        return np.prod(table["relativity"].to_numpy() ** applies, 1)
    if "odds_ratio" in table:
        odds = np.prod(table["odds_ratio"].to_numpy() ** applies, 1)
        return odds / (1 + odds)
    return applies @ table["coefficient"].to_numpy()
