"""Bands, interactions, base classes and merged summaries, against columns built by hand."""

import re
from functools import reduce

import numpy as np
import pandas as pd
import pytest
from oracle import Objective

from adjnet import AdjNet
from adjnet.inputs.settings import read_settings
from adjnet.inputs.tables import read_frame
from adjnet.terms.learning import learn
from adjnet.terms.summaries import Summary, summarize

ROWS = 3000
SIZES = ["small", "medium", "large", "huge"]
rng = np.random.default_rng(1)
X = pd.DataFrame(
    {
        "region": rng.choice(list("abcd"), ROWS, p=[0.1, 0.2, 0.4, 0.3]),
        "fuel": rng.choice(["diesel", "petrol"], ROWS),
        "age": rng.integers(18, 60, ROWS),
        "power": rng.integers(1, 6, ROWS),
        "value": rng.gamma(4, size=ROWS),
        "miles": rng.normal(size=ROWS),
    }
)
WEIGHT = rng.uniform(0.5, 2, ROWS)
young, slope = X["age"].lt(27), X["region"].eq("b") * X["value"] / 8
ETA = young * X["power"] / 4 + slope + np.sin(X["age"] / 5) / 3 + X["value"] * X["miles"] / 15
Y = rng.poisson(np.exp(ETA)).astype(float)
ORDINAL = ["age", "power"]
PAIRS = [
    ("region", "fuel"),
    ("region", "age"),
    ("power", "region"),
    ("age", "power"),
    ("region", "value"),
    ("value", "age"),
    ("value", "miles"),
]


def fitted(table=X, lam=0.002, **settings):
    settings = {"family": "poisson", "ordinal": ORDINAL, "tol": 1e-9} | settings
    return AdjNet(lam, **settings).fit(table, Y, WEIGHT)


def column(name):
    "The column that a coefficient's name describes."
    if ":" in name:
        sides = [column(side) for side in name.split(":")]
        centres = [np.average(s, weights=WEIGHT) * (s.name in X) for s in sides]
        return (sides[0] - centres[0]) * (sides[1] - centres[1])
    if name in X:
        return X[name]
    factor, sign, level = re.fullmatch(r"(\w+)\[(>=|<|)(.*)\]", name).groups()
    inside = X.eval(f"{factor} {sign} {level}") if sign else X[factor] == level
    return inside.astype(float).rename(name)


@pytest.mark.parametrize("pair", PAIRS, ids=":".join)
@pytest.mark.parametrize(("scaling", "l1_ratio"), [("standardize", 1), ("none", 0.5)])
def test_an_interaction_is_optimal_for_the_columns_that_it_names(pair, scaling, l1_ratio):
    model = fitted(interactions=[pair], scaling=scaling, l1_ratio=l1_ratio)
    columns = pd.DataFrame({name: column(name) for name in model.coef_names_})
    objective = Objective(columns, Y, WEIGHT, 0 * Y, "poisson", l1_ratio, scaling)
    assert objective.kkt_violation(model.lam, model.intercept_, model.coef_) < 1e-6
    np.testing.assert_allclose(
        np.exp(objective.eta(model.intercept_, model.coef_)), model.predict(X)
    )
    assert model.coef_[[":" in name for name in model.coef_names_]].any()


@pytest.mark.parametrize("pair", PAIRS, ids=":".join)
def test_without_a_penalty_an_interaction_has_full_rank(pair):
    model = fitted(lam=0, ordinal={"age": 4, "power": None}, interactions=[pair])
    columns = pd.DataFrame({name: column(name) for name in model.coef_names_})
    objective = Objective(columns, Y, WEIGHT, 0 * Y, "poisson")
    np.testing.assert_allclose(model.coef_, objective.unpenalized(slice(None))[1], atol=1e-6)


@pytest.mark.parametrize("l1_ratio", [0.5, 1])
def test_names_orders_units_and_origins_change_no_prediction(l1_ratio):
    table = X.assign(age=X["age"].where(np.arange(ROWS) % 13 > 0))
    other = table.assign(
        region=table["region"].map(dict(zip("abcd", "zxyw"))),
        fuel=table["fuel"] == "diesel",
        age=100 - table["age"],
        power=-0.1 * table["power"],
        value=1e9 - 1e6 * table["value"],
        miles=-table["miles"],
    ).iloc[:, ::-1]
    settings = {"l1_ratio": l1_ratio, "ordinal": [*ORDINAL, "miles"]}
    ours = fitted(table, interactions=PAIRS, **settings)
    theirs = fitted(other, interactions=[pair[::-1] for pair in PAIRS], **settings)
    np.testing.assert_allclose(theirs.predict(other), ours.predict(table), rtol=1e-5)


@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("name", ["age", "value"])
def test_monotone_holds_exactly_even_in_interactions(name, sign):
    model = fitted(monotone={name: sign}, interactions=[(name, "region"), ("power", name)])
    grid = [X[:40].assign(**{name: value}) for value in np.linspace(0, 70, 71)]
    steps = np.diff(np.log([model.predict(table) for table in grid]), axis=0) * sign
    assert steps.min() > -1e-14
    assert steps.max() > 0 or (name, sign) == ("value", -1)


def test_ordered_text_is_its_rank():
    sizes = np.array(SIZES)[X["power"].clip(upper=4) - 1]
    ranks = X.assign(power=X["power"].clip(upper=4))
    expected = fitted(ranks).predict(ranks)
    ordered = X.assign(power=pd.Categorical(sizes, ["tiny", *SIZES], ordered=True))
    model = fitted(ordered, ordinal=["age"])
    assert "power[>=large]" in model.coef_names_
    np.testing.assert_allclose(model.predict(X.assign(power=sizes)), expected, rtol=1e-6)
    model = fitted(X.assign(power=sizes), ordinal={"age": None, "power": SIZES})
    np.testing.assert_allclose(model.predict(ordered), expected, rtol=1e-6)


def test_given_edges_close_on_the_left_and_empty_bands_take_a_neighbour():
    table = X[["age"]].replace(dict.fromkeys(range(30, 40), 45))
    model = fitted(table, 1e-4, ordinal={"age": [0, 25, 30, 40, 100, np.inf]})
    assert model.terms_.axes["age"].rows == ["≤-1", "0–24", "25–29", "30–39", "40–99", "≥100"]
    rate = pd.Series(
        model.predict(pd.DataFrame({"age": (ages := [-5, 24.9, 25, 35, 40, 200])})), ages
    )
    assert rate[-5] == rate[24.9] != rate[25] == rate[35] != rate[40] == rate[200]


def test_quantile_bands_narrow_in_the_tails_and_their_labels_are_exact():
    model = fitted(X[["value"]], ordinal=["value"])
    [bands] = model.terms_.members
    counts = np.bincount(np.digitize(X["value"], bands.edges))
    assert len(counts) == 64 and max(counts[0], counts[-1]) < counts[32] / 10
    for label, count in zip(bands.rows[1:-1], counts[1:-1]):
        low, high = map(float, re.fullmatch(r"\[(.{1,9}), (.{1,9})\)", label).groups())
        assert X["value"].between(low, high, "left").sum() == count


def test_a_heavy_value_costs_no_bands():
    model = fitted(X[["value"]].clip(lower=4), ordinal={"value": 10})
    assert model.terms_.members[0].count == 10


def test_float32_values_meet_their_edges():
    table = X[["power"]] / 10 + 0.4
    model = fitted(table.round(1), 1e-5, ordinal=["power"])
    assert len(set(model.predict(table.round(1)))) == 5
    np.testing.assert_array_equal(model.predict(table.astype("f4")), model.predict(table.round(1)))


@pytest.mark.parametrize(
    ("base", "level"), [("first", "a"), ("last", "d"), ("most_common", "c"), ({"region": "b"}, "b")]
)
def test_a_chosen_base_has_no_coefficient(base, level):
    model = fitted(base=base)
    assert model.base_levels_["region"] == level
    assert {f"region[{x}]" for x in "abcd"} - set(model.coef_names_) == {f"region[{level}]"}


def test_the_automatic_base_is_at_zero_and_two_levels_are_one_indicator():
    model = fitted()
    coef = dict(zip(model.coef_names_, model.coef_))
    assert coef[f"region[{model.base_levels_['region']}]"] == 0
    indicator = X.assign(fuel=X["fuel"].eq("petrol") * 1.0)
    np.testing.assert_allclose(
        fitted(indicator, l1_ratio=0).predict(indicator), fitted(l1_ratio=0).predict(X), rtol=1e-6
    )


def test_constant_columns_and_unused_levels_change_nothing():
    padded = X.assign(one="x", zero=0, tenth=0.1, nothing=None, flat=3)
    padded["fuel"] = pd.Categorical(X["fuel"], ["coal", "diesel", "petrol"])
    model = fitted(padded, ordinal=[*ORDINAL, "flat"], interactions=[("tenth", "region")])
    np.testing.assert_allclose(model.predict(padded), fitted().predict(X), rtol=1e-6)


def test_without_an_intercept_the_first_factor_stands_in():
    model = fitted(lam=0, fit_intercept=False, ordinal=None)
    np.testing.assert_allclose(model.predict(X), fitted(lam=0, ordinal=None).predict(X), rtol=1e-6)
    assert model.intercept_ == 0


def test_merged_summaries_give_the_same_terms():
    table = X.assign(flag=X["age"].gt(40) * 2.5, power=X["power"].where(X["age"] > 20))
    table, weight = table.sort_values("age"), (np.arange(ROWS) % 4).astype(float)
    params = {"ordinal": [*ORDINAL, "miles"], "interactions": PAIRS[:4]}
    settings = read_settings(params, read_frame(table), [])
    pieces = [slice(0, 1), slice(1, 3), slice(3, 3), slice(3, 1000), slice(1000, None)]
    parts = [
        summarize(read_frame(table[rows].astype({"region": "category"})), weight[rows], settings)
        for rows in pieces
    ]
    merged, merged_rules = learn(reduce(Summary.merge, parts), settings)
    whole, rules = learn(summarize(read_frame(table), weight, settings), settings)
    assert merged.parts[0] == whole.parts[0] and len(whole.parts[0]) == 9
    np.testing.assert_allclose(merged.parts[1][0].centres, whole.parts[1][0].centres)
    np.testing.assert_array_equal(merged_rules.gap, rules.gap)
    assert rules.gap[whole.slot_names.index("flag")] == 2.5


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"ordinal": ["Age"]}, "ordinal needs the column 'Age'.*Did you mean 'age'"),
        ({"ordinal": ["region"]}, "no order of their own"),
        ({"ordinal": {"region": list("abc")}}, "leaves out the levels 'd'"),
        ({"ordinal": {"age": [40, 30]}}, "rising order"),
        ({"ordinal": {"age": 1}}, "count of bands"),
        ({"monotone": ["age"]}, "a dict by column"),
        ({"monotone": {"age": "up"}}, r"\+1 for rising"),
        ({"monotone": {"region": 1}}, "no order"),
        ({"monotone": {"age": 1}, "interactions": [("age", "value")]}, "cannot be held monotone"),
        ({"monotone": {"value": 1}, "bounds": {"value": (-2, -1)}}, "agree with monotone"),
        ({"interactions": ("age", "power")}, "list of pairs"),
        ({"interactions": [("age", "age")]}, "different columns"),
        ({"interactions": [("value", "miles")], "categorical": ["value", "miles"]}, "limit is"),
        ({"penalty_factor": {"age": -1}}, "0 or more"),
        ({"penalty_factor": {("age", "power"): 2}}, "not in interactions"),
        ({"bounds": {"value": (1, 0)}}, "lower, upper"),
        ({"bounds": {"region": (0.8, 1.2)}}, "not relativities"),
        ({"base": "median"}, "most_common"),
        ({"base": {"region": "A"}}, "Did you mean 'a'"),
        ({"base": {"value": 3}}, "numeric"),
        ({"unseen": "ignore"}, "'error' or 'base'"),
    ],
)
def test_bad_settings(settings, message):
    with pytest.raises(ValueError, match=message):
        fitted(**settings)


@pytest.mark.parametrize("pair", [("age", "power"), ("power", "region")], ids=":".join)
def test_steps_through_empty_cells_are_still_fitted(pair):
    hole = X["power"].eq(3) & X["region"].eq("c") | X["power"].eq(4) & X["age"].between(40, 54)
    hole |= X["power"].eq(2) & X["age"].between(24, 30)
    y, weight = Y * np.where(X["region"].eq("c") & X["power"].lt(3), 2, 1), WEIGHT * ~hole
    settings = {"ordinal": ORDINAL, "interactions": [pair], "scaling": "none", "tol": 1e-9}
    model = AdjNet(2e-4, family="poisson", **settings).fit(X, y, weight)
    columns = pd.DataFrame({name: column(name) for name in model.coef_names_})
    objective = Objective(columns, y, weight.to_numpy(), 0 * Y, "poisson", scaling="none")
    assert objective.kkt_violation(model.lam, model.intercept_, model.coef_) < 1e-6


@pytest.mark.parametrize("l1_ratio", [0, 1])
def test_any_empty_band_takes_its_lower_neighbour(l1_ratio):
    table = X[["power"]] * 2
    model = fitted(table, l1_ratio=l1_ratio, ordinal={"power": range(3, 11)})
    even, odd = (model.predict(pd.DataFrame({"power": range(k, 12, 2)})) for k in (2, 3))
    assert np.array_equal(even, odd) and len(set(even)) == 5
