"""A plan's table, predict, explain, file, workbook and SQL give the same rate on every row.

Plans come from every family and estimator, and go through random edits. Policies sit on band
edges and next to them, lack values, and have new levels. What one form refuses, all refuse.
"""

import re
from functools import cache
from itertools import product

import engines
import numpy as np
import pandas as pd
import pytest
from plans import PAIRS, TERMS, portfolio, target
from scipy.special import ndtr

from adjnet import AdjNet, AdjNetAuto, AdjNetCV, RatingPlan, load

pytestmark = pytest.mark.filterwarnings("ignore:.*extension is not supported")  # in openpyxl
TOWN = 'it\'s a "town"'
TOWNS = ["St John's", 'say "hi"', "x'); DROP TABLE t; --", "a\\b", "100%", "A*", "007", "Łódź"]
BANDED, FACTORS = ["age", "value"], ["fuel", TOWN, "size"]
MEANS = {
    "logit": lambda odds: odds / (1 + odds),
    "cloglog": lambda hazard: 1 - np.exp(-hazard),
    "probit": ndtr,
    "floored identity": lambda total: np.maximum(total, 0),
}


@cache
def book():
    X, eta = portfolio(1500)
    rng = np.random.default_rng(2)
    X[TOWN] = rng.choice(TOWNS, len(X))
    X["density"] = X["density"].mask(rng.random(len(X)) < 0.05)
    return X, eta + 0.1 * X[TOWN].map(TOWNS.index).to_numpy() - 0.4


@cache
def model(name):
    (X, eta), few = book(), {"ordinal": {"age": [22, 26, 40], "value": 5}, "interactions": PAIRS}
    options = TERMS | few | {"interactions": [*PAIRS, (TOWN, "age")]}
    family, more = name.split()[0], {}
    if name == "poisson offset":
        more = {"offset": np.linspace(-0.2, 0.2, len(X))}
    if name == "poisson learnt":
        X = X.drop(columns=["code", "day"])
        triple = [("size", "fuel", "garage"), ("age", "fuel")]
        bins = {"power": 6, "density": 6, "value": 8}
        found = AdjNetAuto(
            family=family, spatial=("power", "density"), interactions=triple, ordinal=bins
        )
    elif name == "gamma searched":
        bands = {"value": [-1, 1.5], "power": 3}
        X = X[["fuel", TOWN, "value", "power", "size", "code"]].assign(density=X["density"] * 2)
        pairs = [("fuel", "size"), ("fuel", "density")]
        found = AdjNetCV(family=family, ordinal=bands, interactions=pairs, cv=2, lams=[0.002])
        found.set_params(unseen="average")
    else:
        link = {"binomial probit": "probit", "binomial cloglog": "cloglog"}.get(name)
        link = "identity" if name == "poisson additive" else link
        rule = {"tweedie": "base", "poisson": "average", "binomial": {"fuel": "average"}}
        found = AdjNet(0.002, family=family, link=link, unseen=rule.get(name, "error"), **options)
    return found.fit(X, target(family, eta), **more)


def edited(plan, seed):
    "The plan after some random edits."
    rng, (X, eta) = np.random.default_rng(seed), book()
    for edit in rng.permutation(8)[:5]:
        have = {*plan.table()["factor"]}
        number, factor = rng.choice(BANDED).item(), rng.choice(FACTORS).item()
        edges = np.sort(rng.choice(X[number].dropna().unique(), 3, replace=False)).tolist()
        figure = rng.uniform(0.7, 1.4)
        if edit == 0 and number in have:
            plan = plan.band({number: edges if rng.random() < 0.6 else 3})
        elif edit == 1 and factor in have:
            plan = plan.band({factor: int(rng.integers(2, 4))})
        elif edit == 2 and factor in have:
            plan = plan.override({factor: {X[factor][int(rng.integers(99))]: figure}})
        elif edit == 3 and number in have:
            plan = plan.override({number: {f"({edges[0]:.2f}, {edges[2]:.2f}]": figure}})
        elif edit == 4 and factor in have:
            plan = plan.cap({factor: (None, figure)}).round(3)
        elif edit == 5 and have & {gone := rng.choice(["power", "garage", "fuel"]).item()}:
            plan = plan.without(gone)
        elif edit == 6:
            plan = plan.simplify(0.03)
        elif edit == 7 and not plan.has_offset:
            plan = plan.balance(X, target(plan.family.name, eta))
    return plan


MODELS = ["poisson", "gaussian", "tweedie", "binomial", "poisson learnt", "gamma searched"]
MODELS += ["poisson offset", "poisson additive", "binomial probit", "binomial cloglog"]
CASES = [(name, 0) for name in MODELS] + [("product", 0)]
CASES += [(name, seed) for seed, name in enumerate([*MODELS[:6], *["product"] * 3], 1)]


@cache
def case(name, seed):
    "A plan, some policies, and the rate of each on its own: NaN if it is refused."
    both = [model("tweedie"), model("gamma searched")] if name == "product" else [model(name)]
    plan = both[0].plan() * both[1].plan() if both[1:] else both[0].plan()
    plan, rng = edited(plan, seed) if seed else plan, np.random.default_rng(seed)
    X = book()[0].sample(60, random_state=seed, ignore_index=True).astype({"size": object})
    table = plan.table()
    for column in {*table["factor"]} & {*BANDED, "power", "density"} | {"value"}:
        edges = table.loc[table["factor"] == column].get("lower_edge", pd.Series()).to_numpy(float)
        edges = rng.choice(
            [*edges[np.isfinite(edges)], X[column].min() - 1, X[column].max() + 1.5], 40
        )
        X.loc[:39, column] = np.nextafter(edges, edges + np.repeat([0, 0, -1, 1], 10))
    odd = [(TOWN, "Atlantis"), (TOWN, None), (TOWN, "st john's "), ("fuel", "hydrogen")]
    odd += [("fuel", None), ("age", np.nan), ("value", np.nan), ("density", np.nan)]
    odd += [("power", np.nan), ("size", "vast"), ("size", None), ("code", "B")]
    for row, (column, value) in enumerate(odd, 45):
        X.loc[row, column] = value
    X["(offset)"] = rng.normal(size=len(X)) * plan.has_offset

    def alone(rater, policy):
        try:
            return rater.predict(policy, offset=policy["(offset)"] if plan.has_offset else None)[0]
        except ValueError:
            return np.nan

    policies = X.to_dict("records")
    rates = np.array([alone(plan, policy) for policy in policies])
    if not seed:
        same(rates, [np.prod([alone(each, policy) for each in both]) for policy in policies])
    assert np.isfinite(rates).sum() >= 48
    return plan, X, rates


def same(found, expected):
    np.testing.assert_allclose(found, expected, rtol=1e-9, atol=1e-13)


def holds(row, label, side, value):
    "How often one side of a table's row applies to a value, going by the label alone."
    if label == "(missing)":
        return pd.isna(value)
    if isinstance(levels := row.get(f"levels{side}"), tuple):
        return (None if pd.isna(value) else value) in levels
    if match := re.fullmatch(r"\(per unit(?: from (.+))?\)", label):
        return np.nan_to_num(value - float(match[1] or 0))
    if pd.isna(low := row.get(f"lower_edge{side}")):
        return label == str(value).removesuffix(" 00:00:00")
    high = row[f"upper_edge{side}"]
    assert [*map(float, re.findall(r"[-\d.e]+", label))] == [*filter(np.isfinite, (low, high))]
    above = value > low if label[0] in "(>" else value >= low
    return above and (value <= high if label[0] == "≤" or label[-1] == "]" else value < high)


def from_table(plan, X):
    link, table = plan.family.link, plan.table()
    totals = link.shown(X["(offset)"].to_numpy(float))
    for name, rows in table.groupby("factor", sort=False):
        columns, rows = re.sub(r" \(.*", "", name).split(":"), rows.to_dict("records")
        times = np.ones((len(rows), len(X)))
        for at, column in enumerate(columns if name != "(base)" else []):
            side, split = f"_{at + 1}" * bool(at), [str(row["level"]).split(" × ") for row in rows]
            labels = [own[at].removesuffix(" 00:00:00") for own in split]
            found = {}
            for label, row in dict(zip(labels, rows)).items():
                found[label] = np.array([holds(row, label, side, k) for k in X[column]], float)
            found["(any other)"] = 1 - sum(found.values())
            times *= [found[label] for label in labels]
        figures = np.array([row[link.effect] for row in rows])[:, None]
        totals = (
            totals * (figures**times).prod(0) if link.multiplies else totals + figures.T[0] @ times
        )
    return MEANS.get(link.name, np.asarray)(totals)


@pytest.mark.parametrize(("name", "seed"), CASES)
def test_table_predict_explain_and_files(name, seed, tmp_path):
    plan, X, rates = case(name, seed)
    link, refused = plan.family.link, X[np.isnan(rates)]
    X, rates = X[np.isfinite(rates)], rates[np.isfinite(rates)]
    offset = {"offset": "(offset)"} if plan.has_offset else {}
    same(plan.predict(X, **offset), rates)
    same(from_table(plan, X), rates)
    parts = plan.explain(X, **offset)
    total = parts.prod(axis=1) if link.multiplies else parts.sum(axis=1)
    same(MEANS.get(link.name, np.asarray)(total), rates)

    plan.save(tmp_path / "plan.json")
    saved = load(tmp_path / "plan.json")
    assert (saved.predict(X, **offset) == plan.predict(X, **offset)).all()
    assert saved.table().equals(plan.table()) and saved.history == plan.history

    plan.to_excel(tmp_path / "plan.xlsx")
    back = RatingPlan.read(tmp_path / "plan.xlsx")
    assert back.family == plan.family and back.history[:-1] == plan.history
    assert back.table()["level"].tolist() == plan.table()["level"].tolist()
    same(back.predict(X, **offset), rates)
    for again, row in product((saved, back), refused.index):
        with pytest.raises(ValueError, match="Column"):
            again.predict(refused.loc[[row]], **offset)


@pytest.fixture(scope="module")
def databases():
    with engines.databases() as found:
        yield found


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
@pytest.mark.parametrize(("name", "seed"), [each for each in CASES if "probit" not in each[0]])
def test_sql(name, seed, dialect, databases):
    plan, X, rates = case(name, seed)
    offset = {"offset": "(offset)"} if plan.has_offset else {}
    same(engines.rates_in_sql(databases[dialect], dialect, plan, X, **offset), rates)


def test_calculator(tmp_path):
    "A spreadsheet compares to 15 digits, so the policies a last bit from an edge are left out."
    cases = [*CASES[6:10], ("tweedie", 3), ("binomial", 4), ("poisson learnt", 5), ("product", 7)]
    paths, rows = [tmp_path / f"{at}.xlsx" for at in range(len(cases))], []
    for path, (name, seed) in zip(paths, cases):
        plan, X, _ = case(name, seed)
        rows.append([*range(6), *range(45, 57)] if seed else [0, 1, 2, 45, 52])
        plan.to_excel(path)
        engines.type_in(path, X.loc[rows[-1]])
    for each, own, found in zip(cases, rows, engines.recalculated(paths, tmp_path), strict=True):
        same(found, case(*each)[2][own])
