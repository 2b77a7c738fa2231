"""The edits of a plan, each checked against the rows or against brute force."""

import json
from functools import cache
from itertools import combinations, product
from pathlib import Path

import dask.dataframe as dd
import engines
import numpy as np
import pandas as pd
import polars as pl
import pytest
from plans import fitted, portfolio

from adjnet import AdjNet, RatingPlan, load
from adjnet.datasets import motor_portfolio
from adjnet.results import algebra

BOOK = motor_portfolio(30_000)
X, YEARS = BOOK[["driver_age", "vehicle_age", "fuel", "body"]], BOOK["exposure"]
FILES = Path(__file__).parent / "plan_format1"


@cache
def frequency(**options):
    model = AdjNet(2e-5, family="poisson", ordinal=["driver_age", "vehicle_age"], **options)
    return model.fit(X, BOOK["claims"], exposure=YEARS)


@cache
def severity(**options):
    rows = BOOK[BOOK["claims"] > 0]
    model = AdjNet(1e-3, family="gamma", ordinal={"driver_age": [26, 41.5]}, **options)
    return model.fit(rows[[*X]], rows["amount"], exposure=rows["claims"])


def rows(plan, factor):
    return plan.table().query("factor == @factor").set_index("level")


def test_a_product_has_the_edges_of_both_and_the_frequencys_weights():
    a, b = frequency().plan(), severity().plan()
    for plan in a * b, b * a:
        np.testing.assert_allclose(plan.predict(X), a.predict(X) * b.predict(X), rtol=1e-12)
        age = rows(plan, "driver_age")
        assert {*age["lower_edge"]} == {
            k for p in (a, b) for k in rows(p, "driver_age")["lower_edge"]
        }
        assert age["weight"].sum() == pytest.approx(YEARS.sum())
        assert age["weight"].iloc[0] == pytest.approx(
            YEARS[X["driver_age"] < age["upper_edge"].iloc[0]].sum()
        )
        assert {"vehicle_age", "vehicle_age (slope)"} < {*plan.explain(X)}


def test_plans_that_cannot_be_multiplied(monkeypatch):
    plan, some = frequency().plan(), X["body"] != "van"
    with pytest.raises(ValueError, match="identity link cannot be multiplied"):
        plan * AdjNet().fit(X, YEARS).plan()
    with pytest.raises(ValueError, match="'body' has a row for 'van'.*unseen='average'"):
        plan * AdjNet(family="gamma").fit(X[some], YEARS[some]).plan()
    with pytest.raises(TypeError, match="plan.scale"):
        plan * 1.25
    with pytest.raises(TypeError, match=r"model.plan\(\)"):
        plan * severity()

    wide = frequency(interactions=(("driver_age", "vehicle_age"),)).plan()
    a = wide.band({"driver_age": np.linspace(18, 90, 3000)})
    b = wide.band({"vehicle_age": np.linspace(0, 20, 3000)})
    monkeypatch.setattr(algebra, "spare_bytes", lambda: 10**9)
    monkeypatch.setattr(algebra, "cut", None)  # it is refused before any work
    with pytest.raises(MemoryError, match=r"driver_age:vehicle_age would have 3,0.. × 3,0.. cells"):
        a * b


@pytest.mark.parametrize("column", ["fuel", "age", "power", "size"])
def test_without_is_the_average_over_the_column(column):
    model, X, _ = fitted()
    policies, values = X.head(20), X[column].value_counts(dropna=False, normalize=True)
    if column == "power":  # the effect is a line, so its average is at the mean
        values = pd.Series([1.0], [X[column].mean()])
    each = [np.log(model.predict(policies.assign(**{column: value}))) for value in values.index]
    plan = model.plan().without(column)
    found = plan.predict(policies.drop(columns=column))
    np.testing.assert_allclose(np.log(found), values.to_numpy() @ each, atol=1e-11)
    at = model.plan().without({column: values.index[0]}).predict(policies)
    np.testing.assert_allclose(np.log(at), each[0], atol=1e-11)


def test_override_cap_round_and_scale_change_what_they_name_and_no_more():
    plan = frequency().plan()
    before, table = plan.explain(X), plan.table()
    edited = plan.override({"body": {"van": 1.1}, "driver_age": {"[30, 33)": 0.7}})
    after, thirty = edited.explain(X), X["driver_age"].between(30, 32)
    assert (after["body"] == before["body"].mask(X["body"] == "van", 1.1)).all()
    assert (after["driver_age"] == before["driver_age"].mask(thirty, 0.7)).all()
    assert np.isnan(rows(edited, "body")["credibility"]["van"]) and "fitted" not in edited.table()

    capped = plan.cap({"driver_age": (0.9, 1.5)}).explain(X)
    np.testing.assert_allclose(
        capped, before.assign(driver_age=before["driver_age"].clip(0.9, 1.5))
    )
    figures = plan.round(2).table()["relativity"]
    assert figures[0] == table["relativity"][0] and figures[1:].equals(
        table["relativity"][1:].round(2)
    )
    np.testing.assert_allclose(plan.scale(1.25).predict(X), 1.25 * plan.predict(X))
    additive = AdjNet().fit(X, BOOK["amount"]).plan()
    np.testing.assert_allclose(additive.scale(1.25).predict(X), 1.25 * additive.predict(X))
    assert plan.table().equals(table) and not plan.history
    assert plan.round().scale(np.float64(2)).history == ["round(2)", "scale(2.0)"]


def test_a_level_is_overridden_apart_from_its_group():
    plan = frequency().plan().band({"body": [["van", "suv"]]})
    assert ("suv", "van") in [tuple(sorted(levels)) for levels in rows(plan, "body")["levels"]]
    before, after = plan.explain(X)["body"], plan.override({"body": {"van": 2}}).explain(X)["body"]
    assert (after == before.mask(X["body"] == "van", 2)).all()


@pytest.mark.parametrize("column", ["vehicle_age", "body"])
def test_band_finds_the_grouping_that_brute_force_does(column):
    model = frequency()
    plan, mass = model.plan(), model.predict(X, exposure=YEARS)
    effect = np.log(plan.explain(X)[column])
    sums = (
        pd.DataFrame({"h": mass, "s": mass * effect, "q": mass * effect**2})
        .groupby(X[column])
        .sum()
    )

    def loss(group):
        h, s, q = (np.bincount(group, sums[name], 3) for name in "hsq")
        return (q - s**2 / (h + 1e-300)).sum()

    places = np.arange(len(sums))
    runs = (np.digitize(places, cuts) for cuts in combinations(places[1:], 2))
    best = min(map(loss, product(range(3), repeat=len(sums)) if column == "body" else runs))
    banded = plan.band({column: 3})
    assert len(rows(banded, column)) == 3
    assert mass @ np.log(banded.predict(X) / plan.predict(X)) ** 2 == pytest.approx(best, rel=1e-7)


def test_given_edges_hold_in_interactions_too():
    model, X, _ = fitted()
    plan = model.plan().band({"age": [25, 40]})
    assert rows(plan, "age").index.tolist() == ["<25", "[25, 40)", "≥40", "(missing)"]
    assert rows(plan, "age")["weight"]["<25"] == (X["age"] < 25).sum()
    young = [plan.predict(X.assign(age=age)) for age in (18, 24.9)]
    assert (young[0] == young[1]).all()


@pytest.mark.parametrize("most", [0, 0.01, 0.1])
def test_simplify_loses_about_what_it_may(most):
    model = frequency(interactions=(("driver_age", "body"),))
    plan, given = model.plan(), {"y": BOOK["claims"], "exposure": YEARS}
    simple = plan.simplify(most)
    lost = 1 - simple.score(X, **given) / model.score(X, **given)
    assert 0.5 * most - 1e-9 <= lost <= 1.15 * most + 1e-9
    assert len(simple.table()) < len(plan.table()) + (most == 0)


@pytest.mark.parametrize("family", ["tweedie", "gaussian", "binomial"])
def test_balance_makes_the_totals_agree(family):
    model, X, y = fitted(family)
    plan = model.plan().cap({"fuel": (None, 0.9)}).balance(X, y)
    assert plan.predict(X).sum() == pytest.approx(y.sum(), rel=1e-10)
    diesel = plan.predict(X)[X["fuel"] == "diesel"].sum()
    assert rows(plan, "fuel")["fitted"]["diesel"] == pytest.approx(diesel)


def test_a_balanced_table_is_that_of_a_plan_which_charges_it():
    model, X, y = fitted("tweedie", 0.05)
    with pytest.warns(UserWarning, match=r"model.plan\(balance=True\)"):
        table = model.rating_table(balance=True)
    plan = model.plan(balance=True)
    np.testing.assert_allclose(plan.table()["relativity"], table["relativity"], rtol=1e-13)
    assert plan.predict(X).sum() == pytest.approx(y.sum(), rel=1e-10)


@pytest.mark.parametrize(
    ("edit", "argument", "message"),
    [
        ("override", {"bodi": {"van": 1}}, "'bodi', which is not a table.*Did you mean 'body'"),
        ("override", {"body": {"vann": 1}}, "'vann', which is not a level.*Did you mean 'van'"),
        ("override", {"body": {"van": -1}}, "above 0"),
        ("override", {"body": 1.1}, "a dict by level"),
        ("cap", {"body": (2, 1)}, r"\(lowest, highest\)"),
        ("cap", {"vehicle_age": (0.5, 2)}, "per unit"),
        ("band", {"vehicle_age": 3}, "per unit.*ordinal="),
        ("band", {"driver_age": [40, 25]}, "rising order"),
        ("band", {"body": [["van", "lorry"]]}, "'lorry', which is not a level"),
        ("band", {"body": 0}, "a count of bands"),
        ("without", "year", "'year', which is not a column"),
        ("round", -1, "would make .* 0"),
        ("scale", 0, "above 0"),
        ("simplify", 2, "a share from 0 to 1"),
        ("to_sql", "", "schema.name"),
    ],
)
def test_a_bad_edit_says_what_is_wrong(edit, argument, message):
    with pytest.raises(ValueError, match=message):
        getattr(severity().plan(), edit)(argument)


def test_any_table_is_rated_and_a_plan_of_no_tables_too(tmp_path):
    plan, rates = frequency().plan(), frequency().predict(X)
    np.testing.assert_allclose(plan.predict(pl.from_pandas(X), YEARS.to_numpy()), rates * YEARS)
    np.testing.assert_allclose(plan.predict(dd.from_pandas(X, 2)).compute(), rates)
    numbers = X.iloc[:, :2].to_numpy()
    model = AdjNet(ordinal=[0]).fit(numbers, BOOK["amount"])
    model.plan().to_excel(tmp_path / "array.xlsx")
    np.testing.assert_allclose(
        RatingPlan.read(tmp_path / "array.xlsx").predict(numbers), model.predict(numbers)
    )
    flat = plan.without(*X)
    flat.to_excel(tmp_path / "flat.xlsx")
    assert RatingPlan.read(tmp_path / "flat.xlsx").predict(X) == pytest.approx(flat.predict(X))


def test_sql_of_many_columns_runs_and_a_missing_column_is_an_error():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(5, 1100))).add_prefix("x")
    plan = AdjNet(1.0, l1_ratio=0).fit(X, np.arange(5.0)).plan()
    with engines.closing(engines.sqlite3.connect(":memory:")) as lite:
        np.testing.assert_allclose(engines.rates_in_sql(lite, "sqlite", plan, X), plan.predict(X))
        with pytest.raises(engines.sqlite3.OperationalError, match="no such column"):
            engines.rates_in_sql(lite, "sqlite", plan, X.iloc[:, 1:])
    with pytest.raises(ValueError, match="no function for the probit link"):
        fitted("binomial", link="probit")[0].plan().to_sql("book")


@pytest.mark.parametrize("name", ["edited.json", "edited.xlsx", "additive.json"])
def test_stored_plans_open_whole(name):
    "These files are never written again."
    expected = json.loads((FILES / "expected.json").read_text("utf-8"))[Path(name).stem]
    plan = (load if name.endswith("json") else RatingPlan.read)(FILES / name)
    policies = portfolio()[0].head(5).assign(fuel=["diesel", "hydrogen", None, "=1+1", "petrol"])
    np.testing.assert_allclose(plan.predict(policies), expected["predictions"], rtol=1e-12)
    assert [*map(str, plan.table()["level"])] == expected["level"]
    assert plan.history[: len(expected["history"])] == expected["history"]
    if name.endswith("json"):
        np.testing.assert_allclose(plan.table()["weight"], expected["weight"])
        assert len(plan.simplify(0.2).without("age").table()) < len(plan.table())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda d: d.update(sha256="0"), "no longer match"),
        (lambda d: d.update(version=2), "Upgrade adjnet"),
        (lambda d: d["tables"][1]["effects"].pop(), r"tables\[1\].effects should be"),
        (lambda d: d["tables"][2]["axes"][0]["edges"].reverse(), "finite and rising"),
        (lambda d: d["tables"][1]["axes"][0].update(other=False), "effects should be"),
        (lambda d: d["tables"].pop(0), "empty in the first table alone"),
    ],
)
def test_a_damaged_plan_is_refused(change, message, tmp_path):
    document = json.loads((FILES / "edited.json").read_text("utf-8")) | {"sha256": None}
    change(document)
    (tmp_path / "plan.json").write_text(json.dumps(document))
    with pytest.raises(ValueError, match=message):
        load(tmp_path / "plan.json")
