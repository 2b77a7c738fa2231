"""Error bands, importance, dislocation and stability, by their definitions and by simulation."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import d2_tweedie_score

from adjnet import AdjNet
from adjnet import diagnostics as dg
from adjnet.datasets import motor_portfolio

POLICIES = motor_portfolio(30_000)
X = POLICIES[["driver_age", "bonus_malus", "body", "fuel"]]
CLAIMS, YEARS = POLICIES["claims"], POLICIES["exposure"]
ROWS = {"X": POLICIES, "y": "claims", "exposure": "exposure"}


def fitted(family="poisson", y=CLAIMS, columns=X, **settings):
    model = AdjNet(1e-4, family=family, **{"ordinal": ["driver_age"]} | settings)
    return model.fit(columns, y, exposure=None if family == "binomial" else YEARS)


@pytest.fixture(scope="module")
def model():
    return fitted()


def draw(family, means, rng):
    "Totals that have the given means per year."
    if family == "binomial":
        return rng.binomial(1, means)
    if family == "gaussian":
        return rng.normal(means * YEARS, np.sqrt(YEARS))
    if family == "gamma":
        return rng.gamma(2 * YEARS + 1e-3, means / 2) + 1e-12
    if family == "tweedie":
        return rng.gamma(rng.poisson(YEARS * np.sqrt(means) / 30), 30 * np.sqrt(means))
    return rng.poisson(means * YEARS)


TARGETS = {"poisson": CLAIMS, "binomial": CLAIMS > 0, "gaussian": CLAIMS}
TARGETS |= {"gamma": (CLAIMS + 1) * YEARS, "tweedie": POLICIES["amount"]}


@pytest.mark.parametrize("family", TARGETS)
def test_a_true_model_is_within_95_percent_of_its_bands_and_is_seldom_accused(family):
    model, rng = fitted(family, TARGETS[family]), np.random.default_rng(7)
    exposure, inside, p = None if family == "binomial" else YEARS, [], []
    for _ in range(10):
        y = draw(family, model.predict(X), rng)
        table = dg.actual_vs_expected(model, X, y, by=X.index % 100, bins=100, exposure=exposure)
        inside += [*table["expected"].between(table["lower"], table["upper"])]
        for over in None, X.index % 4:
            p += [*dg.misfit(model, X, y, over=over, exposure=exposure)["p"]]
    assert 0.93 < np.mean(inside) < 0.97
    assert np.mean(np.array(p) < 0.05) < 0.1 and 0.4 < np.mean(p) < 0.75


def test_a_group_with_no_claims_has_a_band(model):
    none = POLICIES.index.isin(POLICIES.index[CLAIMS == 0][:20])
    row = dg.actual_vs_expected(model, by=none, **ROWS).loc["True"]
    assert row["claims"] == row["lower"] == 0 and 3.8 < row["upper"] * row["weight"] < 4


def test_a_two_way_table_is_a_group_by_with_claim_counts():
    costs = {"X": POLICIES, "y": "amount", "exposure": "exposure", "claims": "claims"}
    found = dg.actual_vs_expected(150.0, by=("body", "fuel"), **costs)
    totals = POLICIES.groupby(["body", "fuel"])[["exposure", "amount", "claims"]].sum()
    assert list(found.index) == list(totals.index) and found.index.names == ["body", "fuel"]
    assert np.allclose(found["ratio"], totals["amount"] / totals["exposure"] / 150)
    assert found["claims"].tolist() == totals["claims"].tolist()
    found = dg.actual_vs_expected(150.0, by=["fuel", "bonus_malus"], bins=(2, [60, 100]), **costs)
    assert list(found["ratio"].unstack()) == ["≤59", "60–99", "≥100"]


def test_levels_are_in_natural_order_unless_they_have_their_own():
    brands = pd.Series(["B1", "B10", "B2"] * 2)
    for by, order in (brands, "B1 B2 B10"), (pd.Categorical(brands, ordered=True), "B1 B10 B2"):
        found = dg.actual_vs_expected(1.0, brands.to_frame(), np.arange(6), by=by)
        assert list(found.index) == order.split() and found.loc["B10", "actual"] == 2.5


def test_the_indicated_relativity_is_the_one_that_a_refit_would_find(model):
    claims = CLAIMS * (1 + (X["body"] == "van"))
    found = dg.indications(model, X, claims, exposure=YEARS).query("factor == 'body'")
    refit = AdjNet(0, family="poisson")
    refit.fit(X[["body"]], claims, exposure=YEARS, offset=np.log(model.predict(X)))
    ratios = (
        found["indicated"] / found["relativity"] / refit.rating_table()["relativity"][1:].values
    )
    assert np.ptp(ratios) < 1e-5
    van = found.set_index("level").loc["van"]
    assert van["relativity"] < van["relativity_lower"] < van["indicated"] < van["relativity_upper"]


def test_importance_is_a_standard_deviation_and_a_loss_of_deviance(model):
    found = dg.importance(model, **ROWS).set_index("term")
    rates = model.predict(X)
    for name, level in ("body", "van"), ("bonus_malus", 70), ("driver_age", 40):
        without = model.predict(X.assign(**{name: level}))
        assert np.isclose(
            found.loc[name, "importance"] ** 2,
            np.cov(np.log(rates / without), aweights=YEARS, ddof=0),
        )
        without *= (rates @ YEARS) / (without @ YEARS)
        left = d2_tweedie_score(CLAIMS / YEARS, without, sample_weight=YEARS, power=1)
        assert np.isclose(found.loc[name, "deviance"], model.score(**ROWS) - left)


def test_importance_does_not_depend_on_the_base_or_the_origin():
    pairs = [("driver_age", "bonus_malus"), ("fuel", "bonus_malus"), ("fuel", "body")]
    moved = X.assign(driver_age=X["driver_age"] + 100)
    tables = [
        dg.importance(AdjNet(0, interactions=pairs, base=base).fit(rows, CLAIMS), rows, CLAIMS)
        for rows, base in [(X, "auto"), (moved, {"fuel": "electric", "body": "van"})]
    ]
    pd.testing.assert_frame_equal(*tables, rtol=1e-4, atol=1e-9)


def test_dislocation_is_a_cut_and_a_capped_move_stays_within_its_cap(model):
    new, old = model.predict(X), 0.1 * (X["bonus_malus"] / 50) ** 1.2
    found = dg.dislocation(model, old, X, bins=[-0.2, 0, 0.3])
    counts = pd.cut(new / old, [0, 0.8, 1, 1.3, 99]).value_counts(sort=False)
    assert found["policies"].tolist() == counts.tolist() and "actual" not in found
    assert list(found.index) == ["below −20%", "−20% to 0%", "0% to +30%", "above +30%"]
    capped = dg.dislocation(np.clip(new, 0.9 * old, 1.1 * old), old, X)
    assert capped["policies"].iloc[3:6].sum() == len(X)
    balanced = dg.dislocation(model, 1.4 * new, X, exposure=YEARS, balance=True)
    assert balanced.loc["−2% to +2%", "share"] == 1


def test_movers_finds_the_segment_that_was_moved_unless_it_is_tiny(model):
    old = model.predict(X) / X["body"].map({"van": 1.25, "roadster": 3}).astype(float).fillna(1)
    top = dg.movers(model, old, **ROWS).iloc[0]
    assert (top["factor"], top["level"]) == ("body", "van") and np.isclose(top["change"], 0.25)
    assert top["policies"] == (X["body"] == "van").sum()
    assert dg.movers(model, old, X, least=0).loc[0, "level"] == "roadster"


def test_stability_is_each_period_reviewed_alone(model):
    year = pd.Series(2020 + X.index % 3)
    for (_, row), (_, rows) in zip(
        dg.stability(model, over=year, **ROWS).iterrows(), POLICIES.groupby(year), strict=True
    ):
        assert np.isclose(row["gini"], dg.gini(model, **ROWS | {"X": rows}))
        assert np.isclose(
            row["ratio"], rows["claims"].sum() / model.predict(rows, exposure="exposure").sum()
        )
    cells = dg.stability(model, over=year, by="body", **ROWS)
    gaps = (cells["actual"] - cells["expected"]) * cells["weight"]
    assert np.allclose(gaps.groupby(level=1).sum(), 0)


def test_misfit_finds_a_missing_column_but_not_a_wrong_level_or_one_huge_claim(model):
    found = dg.misfit(fitted(columns=X.drop(columns="bonus_malus")), by=[*X], **ROWS)
    assert found.index[found["p"] < 0.01].tolist() == ["bonus_malus"]
    assert dg.misfit(model, X, 2 * CLAIMS, exposure=YEARS)["p"].min() > 0.05
    costs = fitted("tweedie", POLICIES["amount"])
    huge = POLICIES["amount"] + 5e6 * (X.index == X.index[X["body"] == "van"][0])
    assert dg.misfit(costs, X, huge, exposure=YEARS)["p"].min() > 0.05


@pytest.mark.parametrize(
    "call, message",
    [
        (lambda m: dg.importance(0.1, **ROWS), "not its predictions"),
        (lambda m: dg.dislocation(m, 0.0, X), "other rate is 0 or less in rows"),
        (lambda m: dg.dislocation(m, 1.0, X, bins=[0.1, -0.1]), "^bins="),
        (lambda m: dg.movers(1.0, 2.0, X), "^by=None"),
        (lambda m: dg.movers(m, 2.0, X, by=["bdy"]), "Did you mean 'body'"),
        (lambda m: dg.stability(m, over="year", **ROWS), "over needs the column 'year'"),
        (lambda m: dg.actual_vs_expected(m, by="body", claims=-1, **ROWS), "claims is negative"),
    ],
)
def test_bad_input_is_named(model, call, message):
    with pytest.raises((ValueError, TypeError), match=message):
        call(model)


def test_a_plan_is_reviewed_as_its_model_is():
    model = fitted(interactions=[("driver_age", "fuel")], unseen="average")
    plan = model.plan()
    for function, options in [
        (dg.deviance, {}),
        (dg.deviance_explained, {}),
        (dg.gini, {}),
        (dg.lorenz, {}),
        (dg.lift, {}),
        (dg.actual_vs_expected, {"by": ("driver_age", "body")}),
        (dg.double_lift, {"other": 0.1}),
        (dg.dislocation, {"other": 0.1}),
        (dg.movers, {"other": 0.1}),
        (dg.stability, {"over": "color", "by": "body"}),
        (dg.misfit, {}),
        (dg.importance, {}),
        (dg.suggest_interactions, {}),
    ]:
        ours, theirs = (function(rater, **ROWS, **options) for rater in (plan, model))
        if isinstance(ours, pd.DataFrame):
            ours, theirs = (table.select_dtypes("number") for table in (ours, theirs))
        if function is dg.suggest_interactions:  # a plan's bands are the merged ones
            assert len(ours) == len(theirs) == 5
        else:
            assert np.allclose(ours, theirs, equal_nan=True), function


def test_copies_of_a_row_are_no_more_evidence_if_they_are_one_group(model):
    copies = POLICIES.loc[POLICIES.index.repeat(4)].reset_index()
    once = dg.actual_vs_expected(0.1, by="body", **ROWS)
    grouped, apart = (
        dg.actual_vs_expected(0.1, by="body", groups=groups, **ROWS | {"X": copies})
        for groups in ("index", None)
    )
    assert np.allclose(grouped[["lower", "upper"]], once[["lower", "upper"]])
    assert (apart["upper"] - apart["lower"] < 0.55 * (once["upper"] - once["lower"])).all()
